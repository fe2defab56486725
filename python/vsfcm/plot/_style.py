"""What the pictures share: axes, the clusters' colours, and users' text."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from vsfcm._input.names import printable
from vsfcm._results.result import Result

GRAY = (0.8, 0.8, 0.8)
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


def as_result(result: object) -> Result:
    """A result, or a fitted estimator's."""
    result = getattr(result, "result_", result)
    if not isinstance(result, Result):
        raise TypeError(
            "result must come from vsfcm.fit or fit_multiview, or be a fitted vsfcm estimator; "
            f"got a {type(result).__name__}"
        )
    return result


def cluster_colors(clusters: int) -> NDArray[np.float64]:
    """RGB rows. None is gray, which marks uncertainty and noise."""
    tableau = np.delete(mpl.colormaps["tab10"](np.arange(10)), 7, axis=0)
    if clusters <= len(tableau):
        return np.asarray(tableau[:clusters, :3])
    # Steps of the golden ratio keep neighbouring numbers apart in hue.
    steps = np.arange(clusters)
    shades = np.array([[0.85, 0.85], [0.95, 0.55], [0.55, 0.95]])[steps % 3]
    return np.asarray(mpl.colors.hsv_to_rgb(np.c_[(0.58 + 0.618034 * steps) % 1, shades]))


def number_points(ax: Axes, points: NDArray[Any]) -> None:
    """Writes each point's number beside it, unless that would cover an earlier one."""
    halo = [withStroke(linewidth=3.5, foreground="white")]
    clearance = _NUMBER_SIZE * np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    written: list[int] = []
    for number, point in enumerate(points[:_MAX_NUMBERED]):
        if not (np.abs(points[written] - point) < clearance).all(axis=1).any():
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
