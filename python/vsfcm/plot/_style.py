"""What the pictures share: axes, numbers beside points, and users' text."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from vsfcm._input.printable import printable

#: Text properties under which `as_text` is drawn as it was given.
LITERAL: dict[str, Any] = {"parse_math": True, "usetex": False}

_MAX_NAME = 30
_MAX_NUMBERED = 60
#: About the share of the axes that a number covers.
_NUMBER_SIZE = 0.03


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes or None, got a {type(ax).__name__}")
    return ax


def number_points(ax: Axes, points: NDArray[Any]) -> None:
    """Writes each point's number beside it, unless that would cover an earlier one."""
    halo = [withStroke(linewidth=3.5, foreground="white")]
    clearance = _NUMBER_SIZE * np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    written: list[int] = []
    for number, point in enumerate(points[:_MAX_NUMBERED]):
        is_covered = (np.abs(points[written] - point) < clearance).all(axis=1).any()
        if not (is_covered or np.isnan(point).any()):
            written.append(number)
            ax.annotate(
                str(number),
                point,
                (5, 5),
                textcoords="offset points",
                weight="bold",
                path_effects=halo,
            )


def as_text(name: str) -> str:
    """A user's name as text. Unlike a text property, an escape survives when ticks are rebuilt."""
    return printable(name, _MAX_NAME).replace("$", r"\$")
