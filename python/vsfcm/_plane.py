"""Places rows and centres on a plane, for the maps of plots and reports."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core, metrics
from vsfcm._api.components import sparse_components
from vsfcm._api.evaluated import scaled_points
from vsfcm._api.points import Points
from vsfcm._api.sample import by_cluster
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._input.arguments import whole_number
from vsfcm._input.columns import Kind
from vsfcm._input.names import find_columns, refuse_misaligned
from vsfcm._input.sparse import is_sparse
from vsfcm._input.table import Table
from vsfcm._input.view import Header
from vsfcm._results.predict import predictor_for
from vsfcm._results.result import Result, scales_rows
from vsfcm._results.sheet import Sheet, read_sheets

#: A sample of a wide table has fewer rows, so that the projection stays quick.
_MAX_CELLS = 10_000_000
_NAMED = ("auto", "pca", "sammon")
_CHOICES = "projection must be 'auto', 'pca', 'sammon', two column names or n x 2 coordinates"


class Axis(NamedTuple):
    name: str
    kind: Kind = "number"
    #: Of a category, which lies at 0, 1, ...
    levels: tuple[str, ...] = ()


class Drawn(NamedTuple):
    """The rows that a picture shows."""

    positions: NDArray[np.intp]
    table: Table
    labels: NDArray[np.int64]
    memberships: Points

    @classmethod
    def of(cls, result: Result, table: Table, count: int, call: Call) -> Self:
        """About ``count`` rows, with some of every cluster."""
        predictor = predictor_for(result._state, table)
        labels = write(predictor, table, call, "labels").labels
        positions = by_cluster(labels, count)
        table = table.take(positions)
        memberships = write(predictor, table, call).tables[0].astype(np.float64)
        return cls(positions, table, labels[positions], memberships)

    @property
    def top(self) -> Points:
        return self.memberships[np.arange(len(self.labels)), self.labels]


class Plane(NamedTuple):
    points: Points
    labels: NDArray[np.int64]
    #: Each point's membership in its cluster.
    top: Points
    #: NaN for a cluster that has no place.
    centers: Points
    axes: tuple[Axis, Axis]
    #: Of the whole table.
    n_rows: int

    @classmethod
    def of(cls, result: Result, X: object, table: Table, projection: Any, max_points: int) -> Self:
        """``table`` is ``X`` as the model reads it."""
        if (is_named := isinstance(projection, str)) and projection not in _NAMED:
            raise ValueError(f"{_CHOICES}, got {projection!r:.60}")
        count, call = whole_number("max_points", max_points, 1), Call(table)
        if is_named and not any(map(is_sparse, table.arrays)):
            count = min(count, _MAX_CELLS // sum(table.widths) + 1)
        drawn = Drawn.of(result, table, count, call)
        if not is_named:
            points, centers, axes = _given(result, X, table, projection, drawn)
        elif projection == "auto" and _is_plane(result, table):
            points, centers, axes = _as_it_is(result, drawn, call)
        else:
            points, centers, axes = _projected(result, drawn, projection, call)
        return cls(points, drawn.labels, drawn.top, centers, (axes[0], axes[1]), table.n_rows)


def _is_plane(result: Result, table: Table) -> bool:
    is_dense = all(isinstance(values, np.ndarray) for values in table.arrays)
    return is_dense and sum(table.widths) <= 2 and not scales_rows(result)


def _as_it_is(result: Result, drawn: Drawn, call: Call) -> tuple[Points, Points, list[Axis]]:
    points, centers = np.hstack(drawn.table.arrays, dtype=np.float64), result._state.centers
    layout = result._state.layout
    features = zip(layout.feature_labels(), layout.features(), strict=True)
    axes = [Axis(name, feature.field.kind) for name, feature in features]
    _core.fill_missing(call, points, drawn.memberships, centers)
    if len(axes) == 2:
        return points, centers, axes
    return (
        np.c_[points, drawn.top],
        np.c_[centers, np.ones(len(centers))],
        [*axes, Axis("membership")],
    )


def _projected(
    result: Result, drawn: Drawn, projection: str, call: Call
) -> tuple[Points, Points, list[Axis]]:
    reduced = sparse_components(result, drawn.table, call)
    rows, centers = reduced or scaled_points(result, drawn.table, call)
    _core.fill_missing(call, rows, drawn.memberships, centers)
    both, n_rows = np.pad(np.vstack([rows, centers]), [(0, 0), (0, 1)]), len(rows)
    if projection == "sammon":
        plane, names = metrics.sammon(both), ["Sammon axis 1", "Sammon axis 2"]
    else:
        both /= (size := np.abs(both).max() or 1.0)
        plane = _core.principal_plane(call, both, n_rows)
        shares = plane[:n_rows].var(axis=0) / (both[:n_rows].var(axis=0).sum() or 1.0)
        # Rows that were reduced no longer have all their variance.
        is_whole = rows.shape[1] == result.scaled_centers.shape[1]
        names = [
            f"principal component {k}" + f" ({x:.0%})" * is_whole for k, x in enumerate(shares, 1)
        ]
        plane *= size if 1e-100 < size < 1e100 else 1.0
    return plane[:n_rows], plane[n_rows:], [Axis(name) for name in names]


def _given(
    result: Result, X: object, table: Table, projection: Any, drawn: Drawn
) -> tuple[Points, Points, list[Axis]]:
    """A cluster is marked at the median of its rows."""
    if _are_names(projection):
        columns = [_find(read_sheets(X, result._state.layout), name) for name in projection]
    else:
        sheet = Sheet.of(projection, "projection", Header(("axis 1", "axis 2")))
        if sheet.numbers.shape != (table.n_rows, 2):
            raise ValueError(
                f"{_CHOICES} with n={table.n_rows}; got the shape {sheet.numbers.shape}"
            )
        if sheet.row_index is not None and table.views[0].row_index is not None:
            refuse_misaligned(("X", table.views[0].row_index), ("projection", sheet.row_index))
        columns = [(sheet, 0), (sheet, 1)]
    values, axes = zip(*(_coordinate(*column, drawn.positions) for column in columns), strict=True)
    points = np.column_stack(values)
    points[~np.isfinite(points).all(axis=1)] = np.nan
    labels = np.where(np.isnan(points[:, 0]), -1, drawn.labels)
    centers = np.full((drawn.memberships.shape[1], 2), np.nan)
    for label in np.unique(labels[labels >= 0]):
        centers[label] = np.median(points[labels == label], axis=0)
    return points, centers, list(axes)


def _are_names(projection: Any) -> bool:
    is_pair = isinstance(projection, list | tuple) and len(projection) == 2
    return is_pair and all(np.ndim(name) == 0 for name in projection)


def _find(sheets: list[Sheet], name: Hashable) -> tuple[Sheet, int]:
    """By name; or by position, if no column has that number for its name."""
    columns = [(sheet, k) for sheet in sheets for k in range(len(sheet.names))]
    names = tuple(sheet.names[k] for sheet, k in columns)
    if name not in names and isinstance(name, int | np.integer) and 0 <= name < len(columns):
        return columns[name]
    return columns[find_columns(names, (name,), "X")[0]]


def _coordinate(sheet: Sheet, position: int, rows: NDArray[np.intp]) -> tuple[Points, Axis]:
    name = sheet.label(position)
    if position not in sheet.texts:
        return sheet.cells(rows, position), Axis(name, sheet.kinds[position])
    levels, codes = sheet.category(position)
    if not levels:
        raise ValueError(f"the column {name!r} is free text, so it cannot be an axis of a map")
    # Or else all rows of a value would hide each other.
    jitter = np.random.default_rng([position, 1]).uniform(-0.3, 0.3, len(rows))
    return np.where(codes[rows] < 0, np.nan, codes[rows] + jitter), Axis(name, "category", levels)
