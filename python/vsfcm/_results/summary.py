"""Describes each cluster in a few lines."""

from typing import NamedTuple

import numpy as np

from vsfcm._input.arguments import whole_number
from vsfcm._input.names import printable
from vsfcm._results.state import State

_MAX_NAME = 60


class Feature(NamedTuple):
    name: str
    #: The centre's coordinate, in the input's units.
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

    def __repr__(self) -> str:
        names = {f.name: printable(f.name, _MAX_NAME) for cluster in self for f in cluster.features}
        width = max(map(len, names.values()), default=0)
        # A Dask fit is saved without its rows.
        lines, has_rows = [], any(cluster.size for cluster in self) or self.unassigned
        if self.view_weights:
            weights = (f"{printable(k, _MAX_NAME)} {w:.2f}" for k, w in self.view_weights.items())
            lines.append(f"view weights: {', '.join(weights)}")
        for label, size, membership, features in self:
            tally = f": {_rows(size)}, mean membership {membership:.2f}" if has_rows else ""
            lines.append(f"cluster {label}{tally}")
            lines += [
                f"  {names[f.name]:<{width}}  {f.center:>10.4g}  {f.contrast:+.2f} sd"
                for f in features
            ]
        if self.unassigned:
            lines.append(f"in no cluster: {_rows(self.unassigned)}")
        return "\n".join(lines)


def summarize(state: State, n_features: int) -> Summary:
    n_features = whole_number("n_features", n_features, 0)
    clusters, names = len(state.centers), state.layout.feature_labels()
    # Bin 0 takes the label -1.
    bins = state.labels + 1
    tops = state.memberships.max(axis=1)
    sums = [np.bincount(bins, weights, clusters + 1) for weights in (None, tops)]
    # Stacked, so that a Dask array is read once.
    sizes, totals = np.asarray(np.stack(sums))[:, 1:]

    def describe(i: int) -> Cluster:
        columns = state.centers[i], state.contrasts[i], state.feature_weights[i]
        # Weights alone would name features that are blank everywhere.
        ranked = np.argsort(-np.abs(state.contrasts[i]), kind="stable")[:n_features]
        features = (Feature(names[k], *(float(column[k]) for column in columns)) for k in ranked)
        return Cluster(i, int(sizes[i]), float(totals[i] / max(sizes[i], 1)), tuple(features))

    summary = Summary(describe(i) for i in range(clusters))
    summary.unassigned = len(state.labels) - sum(cluster.size for cluster in summary)
    weights = zip(state.layout.view_labels(), state.view_weights.tolist(), strict=False)
    summary.view_weights = dict(weights)
    return summary


def _rows(count: int) -> str:
    return f"{count:,} {'row' if count == 1 else 'rows'}"
