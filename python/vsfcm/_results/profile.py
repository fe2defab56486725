"""Describes each cluster by its medians and shares, in the table's own units."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.columns import DAY, Kind, show
from vsfcm._input.names import refuse_misaligned
from vsfcm._input.sparse import is_sparse
from vsfcm._results.predict import predict
from vsfcm._results.sheet import Sheet, read_sheets
from vsfcm._results.state import State
from vsfcm._results.to_frame import as_library_frame, chosen_library, cluster_names

_BLOCK_CELLS = 1 << 21
#: From this many rows on, selecting each median is faster than one sort of all columns.
_LONG_COLUMN = 1000
#: A normal column's standard deviation, over its mean absolute deviation.
_SD_PER_DEVIATION = 1.2533

Figures = NDArray[np.float64]


class Line(NamedTuple):
    """A column of numbers or times, or one value of a category."""

    sheet: Sheet
    position: int
    level: str | None
    is_share: bool
    #: For each cluster, and last for all rows.
    values: Figures
    #: Of all rows, about a standard deviation.
    spread: float

    @property
    def kind(self) -> Kind:
        return "number" if self.is_share else self.sheet.kinds[self.position]

    def name(self, equals: str = "=") -> str:
        name = self.sheet.label(self.position)
        return name if self.level is None else f"{name}{equals}{self.level}"

    def shown(self, label: int) -> str:
        if np.isnan(value := float(self.values[label])):
            return ""
        if self.is_share:
            return f"{value:.1%}" if 0.0005 <= min(value, 1 - value) < 0.01 else f"{value:.0%}"
        if self.kind == "number" and 1e-300 < self.spread < np.inf:
            # Digits below a hundredth of the spread tell nothing.
            value = round(value, 2 - math.floor(math.log10(3 * self.spread))) + 0.0
        return show(value, self.kind)


def profile(
    state: State, X: object, statistic: str, feature_names: Any, library: str | None
) -> Any:
    if statistic not in ("median", "mean"):
        raise ValueError(f'statistic must be "median" or "mean", got {statistic!r:.60}')
    sheets, clusters = read_sheets(X, state.layout, feature_names), state.predictor.clusters
    library = chosen_library(library, sheets[0].library, state)
    labels = _labels(state, X, sheets)
    lines = [line for sheet in sheets for line in describe(sheet, labels, clusters, statistic)]
    sizes = np.r_[np.bincount(labels + 1, minlength=clusters + 1)[1:], len(labels)]
    names = ["size", *(f"size ({statistic})" if x == "size" else x for x in map(Line.name, lines))]
    headers = [*cluster_names(clusters), "all"]
    table: Any = np.array([sizes, *(line.values for line in lines)], np.float64)
    has_times = any(line.kind != "number" for line in lines)
    if library == "pandas":
        import pandas as pd

        from vsfcm._results.mixed_frame import MixedFrame

        if has_times:
            return MixedFrame([sizes.tolist(), *map(_with_times, lines)], names, headers, object)
        return pd.DataFrame(table, names, headers)
    if has_times:
        table = np.array([[*map(str, sizes)], *map(_as_text, lines)], object)
    columns = dict(zip(headers, table.T.tolist(), strict=True))
    return as_library_frame({"feature": names} | columns, library)


def describe(
    sheet: Sheet, labels: NDArray[np.int64], clusters: int, statistic: str
) -> Iterator[Line]:
    """In the order of the columns."""
    if is_sparse(sheet.numbers):
        values, spreads, are_flags = _of_sparse(sheet.numbers, labels, clusters, statistic)
    else:
        values, spreads, are_flags = _of_dense(sheet.numbers, labels, clusters, statistic)
    for k, kind in enumerate(sheet.kinds):
        if k in sheet.texts:
            levels, codes = sheet.category(k)
            for level, shares in zip(
                levels, _shares(codes, len(levels), labels, clusters), strict=True
            ):
                yield Line(sheet, k, level, True, shares, np.sqrt(shares[-1] * (1 - shares[-1])))
        elif not sheet.is_saved_index(k):
            yield Line(sheet, k, None, are_flags[k] and kind == "number", values[:, k], spreads[k])


def _labels(state: State, X: object, sheets: list[Sheet]) -> NDArray[np.int64]:
    if not len(state.labels):
        return predict(state, X, "labels")
    for sheet in sheets:
        if (n_rows := sheet.numbers.shape[0]) != len(state.labels):
            raise ValueError(
                f"X has {n_rows:,} rows, but must have the {len(state.labels):,} that were fitted, "
                "in their order; to_frame(X) labels other rows"
            )
        if state.row_index is not None and sheet.row_index is not None:
            refuse_misaligned(("fitted", state.row_index), ("X", sheet.row_index))
    return np.asarray(state.labels)


def _of_dense(
    numbers: Any, labels: NDArray[np.int64], clusters: int, statistic: str
) -> tuple[Figures, Figures, NDArray[np.bool_]]:
    """The statistics, the spreads, and which columns hold only 0 and 1. It may be sparse."""
    order, width = (
        np.argsort(labels.astype(np.min_scalar_type(-clusters)), kind="stable"),
        numbers.shape[1],
    )
    edges = np.searchsorted(labels[order], np.arange(clusters + 1))
    groups = [*map(slice, edges[:-1], edges[1:], strict=True), slice(None)]
    values, spreads, are_flags = (
        np.empty((clusters + 1, width)),
        np.empty(width),
        np.empty(width, bool),
    )
    step = max(1, _BLOCK_CELLS // len(labels))
    for at in (slice(start, start + step) for start in range(0, width, step)):
        block = numbers[:, at].toarray() if is_sparse(numbers) else numbers[:, at]
        block = np.ascontiguousarray(block.T, np.float64).take(order, axis=1)
        block[np.isinf(block)] = np.nan
        are_flags[at] = ((block == 0) | (block == 1) | np.isnan(block)).all(axis=1)
        for out, group in zip(values, groups, strict=True):
            out[at] = _means(block[:, group])
            if statistic == "median":
                out[at] = np.where(are_flags[at], out[at], _medians(block[:, group]))
        spreads[at] = _SD_PER_DEVIATION * _means(np.abs(block - values[-1, at, np.newaxis]))
    spreads[are_flags] = np.sqrt((shares := values[-1, are_flags]) * (1 - shares))
    return values, spreads, are_flags


def _of_sparse(
    numbers: Any, labels: NDArray[np.int64], clusters: int, statistic: str
) -> tuple[Figures, Figures, NDArray[np.bool_]]:
    """Calls `_of_dense` only for columns with missing values, or whose median may not be 0."""
    from scipy import sparse

    (n_rows, width), rows = numbers.shape, np.flatnonzero(labels >= 0)
    groups = np.r_[labels[rows], np.full(n_rows, clusters)], np.r_[rows, np.arange(n_rows)]
    adder = sparse.csr_array((np.ones(len(groups[0])), groups), (clusters + 1, n_rows))
    sizes, cells = adder.sum(axis=1)[:, np.newaxis], numbers.data.astype(np.float64)
    sizes[sizes == 0] = np.nan
    values = (adder @ numbers).toarray() / sizes
    are_flags = np.bincount(numbers.indices, (cells != 0) & (cells != 1), width) == 0
    spreads = np.sqrt(
        np.abs(np.bincount(numbers.indices, cells**2, width) / n_rows - values[-1] ** 2)
    )
    is_hard = ~np.isfinite(values[-1])
    if statistic == "median":
        is_hard |= ((adder @ (numbers != 0)).toarray() >= sizes / 2).any(axis=0) & ~are_flags
        values[:, ~are_flags] *= 0
    hard = np.flatnonzero(is_hard)
    values[:, hard], spreads[hard], are_flags[hard] = _of_dense(
        numbers[:, hard].tocsc(), labels, clusters, statistic
    )
    # Among counts, a rare term is not a binary column, though it too gets its mean.
    return values + 0.0, spreads, are_flags & are_flags.all()


def _means(columns: Figures) -> Figures:
    counts = (~np.isnan(columns)).sum(axis=1)
    return np.asarray(np.nansum(columns, axis=1) / np.where(counts > 0, counts, np.nan))


def _medians(columns: Figures) -> Figures:
    """Unlike ``nanmedian``, it is quick on many columns, and silent on an empty one."""
    if not columns.shape[1]:
        return np.full(len(columns), np.nan)
    counts = (~np.isnan(columns)).sum(axis=1, keepdims=True)
    middles = np.hstack([(counts - 1) // 2, counts // 2])
    if columns.shape[1] < _LONG_COLUMN:
        return np.asarray((np.take_along_axis(np.sort(columns), middles, axis=1) / 2).sum(axis=1))
    parted = (np.partition(x, high) for x, (_, high) in zip(columns, middles, strict=True))
    return np.array(
        [
            x[: low + 1].max(initial=-np.inf) / 2 + x[high] / 2
            for x, (low, high) in zip(parted, middles, strict=True)
        ]
    )


def _shares(
    codes: NDArray[np.int32], levels: int, labels: NDArray[np.int64], clusters: int
) -> Figures:
    """A row for each level, of the rows that have a value."""
    pairs = (labels % (clusters + 1) * levels + codes)[codes >= 0]
    counts = np.bincount(pairs, minlength=(clusters + 1) * levels).reshape(clusters + 1, levels)
    counts[-1] = counts.sum(axis=0)
    totals = counts.sum(axis=1)
    return np.asarray(counts.T / np.where(totals > 0, totals, np.nan))


def _with_times(line: Line) -> list[Any]:
    """Timestamps, dates, times of day or durations."""
    import pandas as pd

    if line.kind == "number":
        return list(line.values.tolist())
    seconds = (
        np.floor(line.values / DAY + 0.5) * DAY if line.kind == "date" else line.values.round(6)
    )
    if line.kind == "duration":
        return list(pd.to_timedelta(seconds, "s"))
    times = pd.to_datetime(seconds.round(), unit="s")
    return list(times if line.kind == "datetime" else getattr(times, line.kind))


def _as_text(line: Line) -> list[str]:
    return [line.shown(label) for label in range(len(line.values))]
