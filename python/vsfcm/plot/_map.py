"""Draws the rows on a plane, coloured by cluster."""

from __future__ import annotations

import warnings
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from vsfcm import _core, metrics
from vsfcm._arguments import whole_number
from vsfcm._call import Call
from vsfcm._result import Result
from vsfcm._summary import feature_labels
from vsfcm._warnings import ClippingWarning
from vsfcm.plot._style import (
    GRAY,
    LITERAL,
    as_result,
    axes,
    cluster_colors,
    number_points,
    shortened,
)

#: A sample of a wide table has fewer rows, so that the projection stays quick.
_MOST_CELLS = 10_000_000
#: However small a cluster is, a sample has this many of its rows.
_LEAST_PER_CLUSTER = 30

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
    layout, count = result._layout, len(result._centers)
    table, width = layout.conform(X), sum(layout.widths)
    labels = result.predict(layout.by_view(table.arrays))
    most = min(whole_number("max_points", max_points, 1), _MOST_CELLS // width + 1)
    drawn = _sample(labels, most)
    views, labels = [values[drawn] for values in table.arrays], labels[drawn]
    with warnings.catch_warnings(action="ignore", category=ClippingWarning):
        shares = result.predict_proba(layout.by_view(views)).astype(np.float64)
    top = shares[np.arange(len(labels)), labels]

    as_given = width <= 2 and not result._predictor.stored()[1]["row_scalings"].any()
    if projection == "auto" and as_given:
        points, centers = np.hstack(views, dtype=np.float64), result._centers
        names = [shortened(name) for name in feature_labels(layout)]
        _core.fill_gaps(Call(table), points, shares, centers)
        if width == 1:
            points, centers = np.c_[points, top], np.c_[centers, np.ones(count)]
            names.append("membership")
    else:
        rows, centers = result.scaled(layout.by_view(views)), result.scaled_centers
        _core.fill_gaps(Call(table), rows, shares, centers)
        project = _sammon if projection == "sammon" else _principal
        points, centers, names = project(rows, centers)

    ax = axes(ax)
    _draw(ax, points, labels, top, centers)
    ax.set_xlabel(names[0], **LITERAL)
    ax.set_ylabel(names[1], **LITERAL)
    if len(drawn) < table.n_rows:
        ax.set_title(f"{len(drawn):,} of {table.n_rows:,} rows", loc="right", fontsize="small")
    return ax


def _sample(labels: NDArray[np.int64], most: int) -> NDArray[np.intp]:
    if len(labels) <= most:
        return np.arange(len(labels))
    sizes = np.maximum(np.bincount(labels + 1), 1)
    least = min(_LEAST_PER_CLUSTER, most / len(sizes))
    chances = np.maximum(most / len(labels), least / sizes)
    return np.flatnonzero(np.random.default_rng(0).random(len(labels)) < chances[labels + 1])


def _principal(rows: Points, centers: Points) -> tuple[Points, Points, list[str]]:
    from sklearn.utils.extmath import randomized_svd

    # Spare columns of zeros give a table of fewer than two features its second direction.
    both = np.pad(np.vstack([rows, centers]), [(0, 0), (0, 2)])
    both /= (size := np.abs(both).max() or 1.0)
    both -= both[: max(len(rows), 1)].mean(axis=0)
    fitted = both[: max(len(rows), 2)]
    _, lengths, directions = randomized_svd(fitted, 2, n_iter=4, random_state=0, transpose=False)
    shares = lengths**2 / (np.vdot(fitted, fitted) or 1.0)
    places = both @ directions.T * (size if 1e-100 < size < 1e100 else 1.0)
    names = [f"principal component {k} ({share:.0%})" for k, share in enumerate(shares, 1)]
    return places[: len(rows)], places[len(rows) :], names


def _sammon(rows: Points, centers: Points) -> tuple[Points, Points, list[str]]:
    places = metrics.sammon(np.pad(np.vstack([rows, centers]), [(0, 0), (0, 1)]))
    return places[: len(rows)], places[len(rows) :], ["Sammon axis 1", "Sammon axis 2"]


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
    ax.scatter(
        centers[:, 0],
        centers[:, 1],
        s=area,
        c=colors,
        marker="P",
        edgecolors="black",
        linewidths=0.8,
    )
    number_points(ax, centers)
