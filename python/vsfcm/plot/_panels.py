"""Draws each cluster's rows as lines across the columns, in a panel of its own."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import FigureBase
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.points import Points
from vsfcm._calls.call import Call
from vsfcm._input.arguments import whole_number
from vsfcm._input.sparse import is_sparse
from vsfcm._input.table import Table
from vsfcm._input.types import RowsLike, TableLike
from vsfcm._plane import Drawn
from vsfcm._results.ranking import leading
from vsfcm._results.result import Result, result_of, scales_rows
from vsfcm.plot._style import LITERAL, as_text

#: Lines are drawn for at most this many cells, and at most this many are read for them.
_MAX_CELLS = 2_000_000
_MAX_READ_CELLS = 100_000_000
#: Of more sparse columns than this, the most telling are drawn.
_MAX_SPARSE = 50
#: Columns whose spreads or levels differ more than this are taken to have different units.
_MAX_RATIO = 10
_MAX_PANELS = 100
_MAX_TICKS = 14
#: Pale for a doubtful row, and dark for a sure one.
_COLORS = ListedColormap(colormaps["plasma_r"](np.linspace(0.05, 0.92, 256)))


def panels(
    result: Result,
    X: RowsLike,
    x: TableLike | None = None,
    min_membership: float = 0,
    *,
    standardize: bool | None = None,
    max_rows: int = 20_000,
    figure: FigureBase | None = None,
) -> list[Axes]:
    """A panel for each cluster, in which each row is a line coloured by its membership.

    It is the figure of Mfuzz (Kumar and Futschik 2007), for time courses and spectra. The surest
    rows lie on top, and the centre is black. If the fit scaled the rows, they are drawn scaled.

    Parameters
    ----------
    result : Result or fitted estimator
        The clustering to draw.
    X : table, or views after `~vsfcm.fit_multiview`
        The fitted rows or new ones. Of a wide sparse matrix, 50 telling columns are drawn.
    x : numbers or names, one for each column, default=None
        Where the columns lie, such as their times. By default evenly, under their names.
    min_membership : float, default=0
        Rows with less membership in their cluster are left out.
    standardize : bool, default=None
        Whether to draw each column in standard deviations from its mean. By default only if the
        columns seem to have different units.
    max_rows : int, default=20_000
        About this many rows are drawn of a longer table, and fewer if it is wide.
    figure : Figure or SubFigure, default=None
        An empty one to fill; by default a new one.

    Returns
    -------
    list of Axes
        One for each cluster.

    Examples
    --------
    >>> import numpy as np, vsfcm
    >>> hours, rng = np.arange(0, 24, 2), np.random.default_rng(0)
    >>> genes = np.sin(hours / 4 + rng.choice([0, 2, 4], (300, 1))) + rng.normal(0, 0.3, (300, 12))
    >>> result = vsfcm.fit(genes, 3, scale="row-zscore")
    >>> len(vsfcm.plot.panels(result, genes, x=hours, min_membership=0.5))
    3
    """
    result = result_of(result)
    layout, count = result._state.layout, result._state.predictor.clusters
    if not (isinstance(min_membership, int | float | np.number) and 0 <= min_membership <= 1):
        raise ValueError(f"min_membership must be from 0 to 1, got {min_membership!r:.60}")
    if count > _MAX_PANELS:
        raise ValueError(f"panels draws up to {_MAX_PANELS} clusters, not {count}; try profiles")
    table = layout.conform(X)
    is_wide = any(map(is_sparse, table.arrays)) and sum(table.widths) > _MAX_SPARSE
    shown = leading(result._state.contrasts, _MAX_SPARSE if is_wide else None)
    positions, names = _positions(x, result, shown)
    most = min(_MAX_CELLS // len(shown), _MAX_READ_CELLS // sum(table.widths)) + 1
    most = min(whole_number("max_rows", max_rows, 1), most)
    drawn = Drawn.of(result, table, most, call := Call(table))
    rows, centers = _values(result, drawn.table, shown, call), result._state.centers[:, shown]
    meaning = "value, with rows scaled" if scales_rows(result) else "value"
    whole = np.ma.masked_invalid(rows)
    means, spreads = whole.mean(axis=0).filled(0), whole.std(axis=0).filled(0)
    if _have_own_units(result, means, spreads) if standardize is None else standardize:
        spreads[spreads == 0] = 1
        rows, centers = (rows - means) / spreads, (centers - means) / spreads
        meaning = "standard deviations from the mean"

    figure, grid = _grid(figure, count)
    along, top = np.argsort(positions, kind="stable"), drawn.top
    # Most rows are sure, so the colours begin where the memberships do.
    least = min(math.floor(10 * max(np.quantile(top, 0.02), min_membership)) / 10, 0.9)
    scale = ScalarMappable(Normalize(least, 1), _COLORS)
    for label, ax in enumerate(grid):
        own = np.flatnonzero(drawn.labels == label)
        kept = own[top[own] >= min_membership]
        kept = kept[np.argsort(top[kept], kind="stable")]
        _draw(
            ax,
            positions[along],
            rows[kept][:, along],
            scale.to_rgba(top[kept]),
            centers[label, along],
        )
        tally = f"{len(kept):,} of " * (len(kept) < len(own)) + f"{len(own):,}"
        ax.set_title(f"cluster {label}: {tally} row{'s' * (len(own) != 1)}", size="medium")
    _frame(grid, positions, names, np.vstack([rows[top >= min_membership], centers]))
    figure.supylabel(meaning, size="medium")
    if len(rows) < table.n_rows:
        figure.suptitle(f"a sample of {len(rows):,} of {table.n_rows:,} rows", size="medium")
    figure.colorbar(
        scale,
        ax=grid,
        label="membership",
        extend="min" if top.min() < least > min_membership else "neither",
        shrink=min(1, 3 / math.sqrt(count)),
        aspect=30,
    )
    return grid


def _positions(x: Any, result: Result, shown: NDArray[np.intp]) -> tuple[Points, list[str]]:
    """Where the ``shown`` columns lie, and their names if those are to label them."""
    layout, evenly = result._state.layout, np.arange(len(shown), dtype=np.float64)
    if x is None:
        is_named = layout.multiview or any(layout.feature_names)
        x = layout.feature_labels() if is_named else [*map(str, range(sum(layout.widths)))]
    given = np.asarray(x)
    if given.shape != (sum(layout.widths),):
        raise ValueError(
            f"x has shape {given.shape}, but needs ({sum(layout.widths)},): one for each feature"
        )
    if given.dtype.kind not in "iuf":
        return evenly, [str(name) for name in given[shown]]
    if not np.isfinite(given).all():
        raise ValueError("x must be finite")
    return given[shown].astype(np.float64), []


def _values(result: Result, table: Table, shown: NDArray[np.intp], call: Call) -> Points:
    """The ``shown`` features, in the units of the result's centres."""
    state, step = result._state, max(1, _MAX_CELLS // sum(table.widths))

    def dense(part: Table) -> Points:
        if not scales_rows(result):
            views = [x if isinstance(x, np.ndarray) else x.toarray() for x in part.arrays]
            return state.layout.from_core(np.hstack(views, dtype=np.float64))[:, shown]
        return state.layout.from_core(_core.unscaled(call, state.predictor, part.arrays))[:, shown]

    starts = range(0, table.n_rows, step)
    return np.vstack([dense(table.take(slice(start, start + step))) for start in starts])


def _have_own_units(result: Result, means: Points, spreads: Points) -> bool:
    if any(header.schema for header in result._state.layout.headers):
        return True
    if scales_rows(result) or result._state.params["scale"] is None or not spreads.any():
        return False
    # In a spectrum, too, levels differ; but from column to column they differ little.
    means, spreads = means[spreads > 0], spreads[spreads > 0]
    ratios = np.exp(np.abs(np.diff(np.log(spreads))))
    jumps = np.abs(np.diff(means)) / np.minimum(spreads[1:], spreads[:-1])
    return len(spreads) > 1 and bool(np.quantile(np.maximum(ratios, jumps), 0.75) > _MAX_RATIO)


def _grid(figure: FigureBase | None, count: int) -> tuple[FigureBase, list[Axes]]:
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(2.7 * columns + 1.3, 2 * rows + 0.8), layout="constrained")
    elif not isinstance(figure, FigureBase):
        raise TypeError(
            f"figure must be a matplotlib Figure or None, got a {type(figure).__name__}"
        )
    grid = [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
    for k, ax in enumerate(grid):
        ax.tick_params(labelleft=k % columns == 0, labelbottom=k + columns >= count, labelsize=8)
    return figure, grid


def _draw(ax: Axes, x: Points, rows: Points, colors: Points, center: Points) -> None:
    if len(x) == 1:
        # One point would draw no line.
        x, rows, center = x + np.array([-0.5, 0.5]), rows.repeat(2, axis=1), center.repeat(2)
    segments: Any = np.stack(np.broadcast_arrays(x, rows), axis=-1)
    width, many = float(np.clip(5 / math.sqrt(len(rows) + 1), 0.3, 1.2)), rows.size > 10_000
    lines = LineCollection(segments, colors=colors, linewidths=width, rasterized=many)
    lines.set(joinstyle="bevel", snap=False)
    ax.add_collection(lines, autolim=False)
    ax.plot(x, center, "k", linewidth=1.5, path_effects=[withStroke(linewidth=3, foreground="w")])


def _frame(grid: list[Axes], positions: Points, names: list[str], values: Points) -> None:
    """All panels have the same limits, which a few far cells do not stretch."""
    low, high = np.nanquantile(values, [0.001, 0.999] if values.size > 5000 else [0, 1])
    margin, step = (high - low) / 12 or 1.0, math.ceil(len(positions) / _MAX_TICKS)
    labels = [as_text(name) for name in names[::step]]
    rotation = 90 if sum(map(len, labels)) > 30 else 0
    for ax in grid:
        ax.set_ylim(low - margin, high + margin)
        ax.margins(x=0)
        if names:
            ax.set_xticks(positions[::step], labels, rotation=rotation, **LITERAL)
