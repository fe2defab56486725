"""Describes each cluster in a few lines."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vsfcm._arguments import whole_number

if TYPE_CHECKING:
    from vsfcm._layout import Layout
    from vsfcm._result import Result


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
        width = max((len(f.name) for cluster in self for f in cluster.features), default=0)
        # A Dask fit is saved without its rows.
        lines, has_rows = [], any(cluster.size for cluster in self) or self.unassigned
        if self.view_weights:
            weights = (f"{name} {weight:.2f}" for name, weight in self.view_weights.items())
            lines.append(f"view weights: {', '.join(weights)}")
        for label, size, membership, features in self:
            tally = f": {_rows(size)}, mean membership {membership:.2f}" if has_rows else ""
            lines.append(f"cluster {label}{tally}")
            lines += [
                f"  {f.name:<{width}}  {f.center:>10.4g}  {f.contrast:+.2f} sd" for f in features
            ]
        if self.unassigned:
            lines.append(f"in no cluster: {_rows(self.unassigned)}")
        return "\n".join(lines)


def summarize(result: Result, n_features: int) -> Summary:
    n_features = whole_number("n_features", n_features, 0)
    clusters, names = len(result._centers), feature_labels(result._layout)
    # Bin 0 takes the label -1.
    bins = result.labels + 1
    tops = result.memberships.max(axis=1)
    sums = [np.bincount(bins, weights, clusters + 1) for weights in (None, tops)]
    # Stacked, so that a Dask array is read once.
    sizes, totals = np.asarray(np.stack(sums))[:, 1:]

    def describe(i: int) -> Cluster:
        columns = result._centers[i], result._contrasts[i], result._feature_weights[i]
        # Weights alone would name features that are blank everywhere.
        ranked = np.argsort(-np.abs(result._contrasts[i]), kind="stable")[:n_features]
        features = (Feature(names[k], *(float(column[k]) for column in columns)) for k in ranked)
        return Cluster(i, int(sizes[i]), float(totals[i] / max(sizes[i], 1)), tuple(features))

    summary = Summary(describe(i) for i in range(clusters))
    summary.unassigned = len(result.labels) - sum(cluster.size for cluster in summary)
    weights = map(float, getattr(result, "_view_weights", ()))
    summary.view_weights = dict(zip(view_labels(result._layout), weights, strict=False))
    return summary


def view_labels(layout: Layout) -> list[str]:
    return list(map(str, layout.keys or (f"view {s}" for s in range(len(layout.widths)))))


def feature_labels(layout: Layout) -> list[str]:
    """A name for every column, led by its view's if there are views."""
    views = zip(view_labels(layout), layout.widths, layout.columns, strict=True)
    return [
        f"{view}: {name}" if layout.multiview else str(name)
        for view, width, columns in views
        for name in columns or (f"feature {k}" for k in range(width))
    ]


def _rows(count: int) -> str:
    return f"{count:,} {'row' if count == 1 else 'rows'}"
