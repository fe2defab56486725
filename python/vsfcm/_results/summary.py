"""Describes each cluster in a few lines."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm._input import schema
from vsfcm._input.arguments import whole_number
from vsfcm._input.columns import show
from vsfcm._input.printable import printable
from vsfcm._results.state import State

_BLOCK_CELLS = 1 << 17
_MAX_NAME = 60
_AGAINST = " against "


class Feature(NamedTuple):
    name: str
    #: The centre's coordinate, in the input's units: for a level its share, for a time seconds.
    center: float
    #: ``(centre - mean) / sd``, in the scaled space.
    contrast: float
    weight: float


class Cluster(NamedTuple):
    label: int
    size: int
    #: Of the cluster's own rows; 0 if it has none.
    mean_membership: float
    features: tuple[Feature, ...]


class Summary(tuple[Cluster, ...]):
    """A `Cluster` for each label. It prints as a report."""

    #: By the views' names; empty for one table.
    view_weights: dict[str, float]
    #: Rows labelled -1: noise, and rows without any value.
    unassigned: int
    #: For each cluster's features: a name and the centre in words, such as ``city = Graz`` and
    #: ``81% against 33%``.
    phrases: tuple[tuple[tuple[str, str], ...], ...]

    def __repr__(self) -> str:
        texts = _aligned({phrase for own in self.phrases for phrase in own})
        width = max(map(len, texts.values()), default=0)
        # A Dask fit is saved without its rows.
        lines, has_rows = [], any(cluster.size for cluster in self) or self.unassigned
        if self.view_weights:
            weights = (f"{printable(k, _MAX_NAME)} {w:.2f}" for k, w in self.view_weights.items())
            lines.append(f"view weights: {', '.join(weights)}")
        for label, size, membership, features in self:
            tally = f": {_rows(size)}, mean membership {membership:.2f}" if has_rows else ""
            lines.append(f"cluster {label}{tally}")
            lines += [
                f"  {texts[phrase]:<{width}}  {feature.contrast:+.2f} sd"
                for feature, phrase in zip(features, self.phrases[label], strict=True)
            ]
        if self.unassigned:
            lines.append(f"in no cluster: {_rows(self.unassigned)}")
        return "\n".join(lines)


def summarize(state: State, n_features: int) -> Summary:
    n_features = whole_number("n_features", n_features, 0)
    clusters, names = len(state.centers), state.layout.feature_labels()
    sizes, totals = _tallies(state.labels, state.memberships)[:, 1:]

    features = state.layout.features()
    are_terms = np.repeat(state.predictor.counts, state.layout.widths)
    ranked = [_ranked(own, features, are_terms, n_features) for own in state.contrasts]

    def phrase(i: int, k: int) -> tuple[str, str]:
        (field, level), name = features[k], names[k]
        if level is None or state.means is None:
            return name, show(state.centers[i, k], field.kind)
        values = state.centers[i, k], state.means[k]
        shares = (f"{x:.1%}" if 0.0005 <= x < 0.01 else f"{abs(x):.0%}" for x in values)
        return f"{name[: -len(level) - 1]} = {level}", _AGAINST.join(shares)

    def describe(i: int) -> Cluster:
        columns = state.centers[i], state.contrasts[i], state.feature_weights[i]
        own = (Feature(names[k], *(float(column[k]) for column in columns)) for k in ranked[i])
        return Cluster(i, int(sizes[i]), float(totals[i] / max(sizes[i], 1)), tuple(own))

    summary = Summary(describe(i) for i in range(clusters))
    summary.phrases = tuple(tuple(phrase(i, k) for k in own) for i, own in enumerate(ranked))
    summary.unassigned = len(state.labels) - sum(cluster.size for cluster in summary)
    weights = zip(state.layout.view_labels(), state.view_weights.tolist(), strict=False)
    summary.view_weights = dict(weights)
    return summary


def _tallies(labels: Any, memberships: Any) -> NDArray[np.float64]:
    """For each label from -1 on: its rows, and the sum of their top memberships."""
    n_bins = memberships.shape[1] + 1

    def counted(own: Any, tops: Any) -> Any:
        # Stacked, so that a Dask array is read once.
        return np.stack([np.bincount(own + 1, weights, n_bins) for weights in (None, tops)])

    if not isinstance(labels, np.ndarray):
        return np.asarray(counted(labels, memberships.max(axis=1)))
    tallies, step = np.zeros((2, n_bins)), _BLOCK_CELLS // n_bins + 1
    for start in range(0, len(labels), step):
        # NumPy is slow to take the maximum of each short row.
        by_cluster = np.ascontiguousarray(memberships[start : start + step].T)
        tallies += counted(labels[start : start + step], by_cluster.max(axis=0))
    return tallies


def _ranked(
    contrasts: NDArray[np.float64],
    features: list[schema.Feature],
    are_terms: NDArray[np.bool_],
    count: int,
) -> list[int]:
    """By contrast, since weights alone would name features that are blank everywhere.

    A cluster is known by the terms and levels that it has, not by those that it lacks. One level
    speaks for its category.
    """
    ranked: list[int] = []
    named: set[int] = set()
    for k in np.argsort(-np.where(are_terms, contrasts, np.abs(contrasts)), kind="stable"):
        field, level = features[k]
        if len(ranked) == count:
            break
        if level is None or (contrasts[k] >= 0 and id(field) not in named):
            ranked.append(int(k))
            named.add(id(field))
    return ranked


def _aligned(phrases: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Numbers and times stand in a column, and shares follow their level."""
    names = {name: printable(name, _MAX_NAME) for name, _ in phrases}
    shares = {(name, x): f"{names[name]}, {x}" for name, x in phrases if _AGAINST in x}
    others = phrases - set(shares)
    left = max([len(names[name]) for name, _ in others], default=0)
    right = max([10, *(len(x) for _, x in others)])
    return shares | {(name, x): f"{names[name]:<{left}}  {x:>{right}}" for name, x in others}


def _rows(count: int) -> str:
    return f"{count:,} {'row' if count == 1 else 'rows'}"
