"""Draws the rows on a plane, coloured by cluster."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from vsfcm import _core, metrics
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._input.arguments import whole_number
from vsfcm._results.result import Result
from vsfcm.plot._style import GRAY, LITERAL, as_result, as_text, axes, cluster_colors, number_points

#: A sample of a wide table has fewer rows, so that the projection stays quick.
_MAX_CELLS = 10_000_000
#: However small a cluster is, a sample has this many of its rows.
_MIN_PER_CLUSTER = 30

Points = NDArray[np.float64]


def clusters(
    result: Result,
    X: object,
    *,
    projection: Literal["auto", "pca", "sammon"] = "auto",
    max_points: int = 10_000,
    ax: Axes | None = None,
) -> Axes:
    """Maps the rows of ``X``, coloured by cluster and fading to gray as membership falls.

    Centres are numbered plus signs, and rows in no cluster are gray crosses.

    Parameters
    ----------
    X : table, or views after `fit_multiview`
        The training rows or new ones.
    projection : {"auto", "pca", "sammon"}
        Of the scaled space. ``"auto"`` draws two columns as they are, one column against the
        membership, and more by PCA.
    max_points : int
        About this many rows are drawn of a longer table, with some of every cluster.
    """
    result = as_result(result)
    if projection not in ("auto", "pca", "sammon"):
        raise ValueError(f"projection must be 'auto', 'pca' or 'sammon', got {projection!r}")
    layout, count = result._state.layout, len(result._state.centers)
    table, width = layout.conform(X), sum(layout.widths)
    labels = result.predict(layout.by_view(table.arrays))
    most = min(whole_number("max_points", max_points, 1), _MAX_CELLS // width + 1)
    drawn = _sample(labels, most)
    views, labels = [values[drawn] for values in table.arrays], labels[drawn]
    sample = layout.conform(layout.by_view(views))
    shares = (
        write(result._state.predictor, sample, call := Call(sample)).tables[0].astype(np.float64)
    )
    top = shares[np.arange(len(labels)), labels]

    as_given = width <= 2 and not result._state.predictor.stored()[1]["row_scalings"].any()
    if projection == "auto" and as_given:
        points, centers = np.hstack(views, dtype=np.float64), result._state.centers
        names = [as_text(name) for name in layout.feature_labels()]
        _core.fill_missing(call, points, shares, centers)
        if width == 1:
            points, centers = np.c_[points, top], np.c_[centers, np.ones(count)]
            names.append("membership")
    else:
        rows, centers = result.scaled(layout.by_view(views)), result.scaled_centers
        _core.fill_missing(call, rows, shares, centers)
        both = np.pad(np.vstack([rows, centers]), [(0, 0), (0, 1)])
        if projection == "sammon":
            plane, names = metrics.sammon(both), ["Sammon axis 1", "Sammon axis 2"]
        else:
            plane, names = _principal(both, len(rows), call)
        points, centers = plane[: len(rows)], plane[len(rows) :]

    ax = axes(ax)
    _draw(ax, points, labels, top, centers)
    ax.set_xlabel(names[0], **LITERAL)
    ax.set_ylabel(names[1], **LITERAL)
    if len(drawn) < table.n_rows:
        ax.set_title(f"{len(drawn):,} of {table.n_rows:,} rows", loc="right", fontsize="small")
    return ax


def _sample(labels: NDArray[np.int64], count: int) -> NDArray[np.intp]:
    """About ``count`` rows, each cluster in proportion but none without a few."""
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels + 1)
    least = min(_MIN_PER_CLUSTER, max(count // int(np.count_nonzero(sizes)), 1))
    drawn = [
        rows[_core.spread_rows(len(rows), (max(len(rows) * count // len(labels), least), 0))]
        for rows in np.split(order, np.cumsum(sizes)[:-1])
    ]
    return np.sort(np.concatenate(drawn))


def _principal(points: Points, n_rows: int, call: Call) -> tuple[Points, list[str]]:
    """On the components of the first ``n_rows`` points; the others are centres."""
    points = points / (size := np.abs(points).max() or 1.0)
    plane = _core.principal_plane(call, points, n_rows)
    shares = plane[:n_rows].var(axis=0) / (points[:n_rows].var(axis=0).sum() or 1.0)
    names = [f"principal component {k} ({share:.0%})" for k, share in enumerate(shares, 1)]
    return plane * (size if 1e-100 < size < 1e100 else 1.0), names


def _draw(
    ax: Axes, points: Points, labels: NDArray[np.int64], top: NDArray[Any], centers: Points
) -> None:
    count, colors = len(centers), cluster_colors(len(centers))
    # From 0 for a row shared evenly to 1 for a row that is its cluster's alone.
    sureness = np.clip((count * top - 1) / (count - 1), 0, 1) if count > 1 else np.ones_like(top)
    shades = GRAY + (0.15 + 0.85 * sureness[:, np.newaxis]) * (colors[labels] - GRAY)
    size = float(np.clip(600 / np.sqrt(len(points) + 1), 4, 32))
    (x, y), noise, many = points.T, labels < 0, len(points) > 2000
    ax.scatter(x[~noise], y[~noise], s=size, c=shades[~noise], linewidths=0, rasterized=many)
    if noise.any():
        ax.scatter(x[noise], y[noise], s=size, c="0.4", marker="x", linewidths=0.7, rasterized=many)
    area = 80 if count <= 10 else 35
    x, y = centers.T
    ax.scatter(x, y, s=area, c=colors, marker="P", edgecolors="black", linewidths=0.8)
    number_points(ax, centers)
