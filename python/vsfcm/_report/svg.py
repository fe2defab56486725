"""Turns a map into the numbers of an SVG picture."""

from typing import NamedTuple

import numpy as np

from vsfcm._input.columns import show
from vsfcm._input.printable import printable
from vsfcm._plane import Axis, Plane
from vsfcm._results.colors import css, row_colors

#: The share of each side that is left free.
_MARGIN = 0.04
_MAX_TICKS = 6
_MAX_NUMBERED = 60

Tick = tuple[float, str]


class Map(NamedTuple):
    """Places are percentages from the left and from the top."""

    points: list[tuple[float, float, str]]
    radius: float
    centers: list[tuple[float, float, int]]
    names: list[str]
    #: From the left, and from the bottom.
    ticks: list[list[Tick]]


def draw_map(plane: Plane) -> Map:
    known = np.vstack([plane.points, plane.centers]) / 2
    known = known[~np.isnan(known).any(axis=1)]
    # Halved, so that no difference overflows.
    low, high = (known.min(axis=0), known.max(axis=0)) if len(known) else np.zeros((2, 2))
    span = np.where(high > low, high - low, 1)

    def placed(values: np.ndarray, axis: int) -> list[float]:
        shares = _MARGIN + (values / 2 - low[axis]) / span[axis] * (1 - 2 * _MARGIN)
        return list((100 * shares).round(2).tolist())

    def spots(points: np.ndarray) -> list[tuple[float, float]]:
        pairs = zip(placed(points[:, 0], 0), placed(points[:, 1], 1), strict=True)
        return [(x, round(100 - y, 2)) for x, y in pairs]

    def ticks(axis: int) -> list[Tick]:
        values, texts = _ticks(plane.axes[axis], 2 * low[axis], 2 * high[axis])
        return [
            pair for pair in zip(placed(values, axis), texts, strict=True) if 0 <= pair[0] <= 100
        ]

    colors = row_colors(plane.labels, plane.top, len(plane.centers))
    colors[plane.labels < 0] = 0.4
    points = zip(spots(plane.points), css(colors), strict=True)
    centers = enumerate(spots(plane.centers[:_MAX_NUMBERED]))
    return Map(
        [(x, y, color) for (x, y), color in points if not np.isnan(x + y)],
        round(float(np.clip(22 / len(plane.points) ** 0.32, 1.6, 4.5)), 1),
        [(x, y, label) for label, (x, y) in centers if not np.isnan(x + y)],
        [printable(axis.name, 60) for axis in plane.axes],
        [ticks(0), ticks(1)],
    )


def _ticks(axis: Axis, low: float, high: float) -> tuple[np.ndarray, list[str]]:
    if axis.levels:
        return np.arange(len(axis.levels)), [printable(level, 12) for level in axis.levels]
    if axis.kind != "number" or not (rough := high / _MAX_TICKS - low / _MAX_TICKS) > 1e-300:
        values = np.unique(low + (high - low) * np.array([0.1, 0.5, 0.9]))
    else:
        steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
        step = steps[np.argmax(steps >= rough)]
        values = (np.ceil(low / step) + np.arange(_MAX_TICKS + 1)) * step + 0.0
    return values, [show(value, axis.kind) for value in values]
