"""Draws the rows on a plane, coloured by cluster."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ticks

from vsfcm._input.columns import show
from vsfcm._input.types import Projection, RowsLike
from vsfcm._plane import Axis, Plane
from vsfcm._results.colors import cluster_colors, row_colors
from vsfcm._results.result import Result, result_of
from vsfcm.plot._style import LITERAL, as_text, axes, number_points


def clusters(
    result: Result,
    X: RowsLike,
    *,
    projection: Projection = "auto",
    max_points: int = 10_000,
    ax: Axes | None = None,
) -> Axes:
    """Maps the rows of ``X``, coloured by cluster and fading to grey as membership falls.

    Centres are numbered plus signs, and rows in no cluster are grey crosses.

    Parameters
    ----------
    result : Result or fitted estimator
        The clustering to draw.
    X : table, or views after `~vsfcm.fit_multiview`
        The fitted rows or new ones.
    projection : {"auto", "pca", "sammon"}, two column names, or n x 2 array, default="auto"
        ``"pca"`` and ``"sammon"`` project the scaled space. ``"auto"`` draws two columns as they
        are, one column against the membership, and more by PCA. Named columns need not have been
        fitted, and an array's are given by position. Coordinates, such as a UMAP, need a row for
        each row of ``X``. With names or coordinates, a plus sign marks the median of its cluster.
    max_points : int, default=10_000
        About this many rows are drawn of a longer table, with some of every cluster.
    ax : matplotlib Axes, default=None
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import vsfcm
    >>> from sklearn.datasets import load_wine
    >>> wines = load_wine(as_frame=True).data
    >>> ax = vsfcm.plot.clusters(vsfcm.fit(wines, 3), wines, projection=["alcohol", "hue"])
    """
    result = result_of(result)
    plane = Plane.of(result, X, result._state.layout.conform(X), projection, max_points)
    ax = axes(ax)
    _draw(ax, plane)
    _label(ax.xaxis, plane.axes[0])
    _label(ax.yaxis, plane.axes[1])
    if plane.axes[0].kind != "number":
        ax.tick_params(axis="x", labelrotation=30)
    if len(plane.points) < plane.n_rows:
        title = f"{len(plane.points):,} of {plane.n_rows:,} rows"
        ax.set_title(title, loc="right", fontsize="small")
    return ax


def _draw(ax: Axes, plane: Plane) -> None:
    count = len(plane.centers)
    shades = row_colors(plane.labels, plane.top, count)
    size = float(np.clip(600 / np.sqrt(len(plane.points) + 1), 4, 32))
    (x, y), noise, many = plane.points.T, plane.labels < 0, len(plane.points) > 2000
    ax.scatter(x[~noise], y[~noise], s=size, c=shades[~noise], linewidths=0, rasterized=many)
    if noise.any():
        ax.scatter(x[noise], y[noise], s=size, c="0.4", marker="x", linewidths=0.7, rasterized=many)
    area, (x, y) = 80 if count <= 10 else 35, plane.centers.T
    ax.scatter(x, y, s=area, c=cluster_colors(count), marker="P", edgecolors="k", linewidths=0.8)
    number_points(ax, plane.centers)


def _label(ticks: Ticks, axis: Axis) -> None:
    ticks.set_label_text(as_text(axis.name), **LITERAL)
    if axis.levels:
        ticks.set_ticks(range(len(axis.levels)), [as_text(x) for x in axis.levels], **LITERAL)
    elif axis.kind != "number":
        ticks.set_major_formatter(lambda value, _: show(value, axis.kind))
