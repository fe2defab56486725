"""Segments images and volumes."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsfcm import _core
from vsfcm._calls.call import Call, Progress
from vsfcm._calls.warnings import ClippingWarning, ConvergenceWarning, emit
from vsfcm._input.arguments import whole_number
from vsfcm._input.images import read_image, read_spacing
from vsfcm._input.table import Table
from vsfcm._input.view import View
from vsfcm._results.state import Frozen

#: The start's time grows with the square of the count, and every cluster takes two images' memory.
_MAX_CLUSTERS = 1024


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segmentation(Frozen):
    """What `segment` found. The grid is the image's shape without its channel axis."""

    #: The grid, with each pixel's cluster: numbered from dark to bright, and -1 outside.
    labels: NDArray[np.int32]
    #: The grid by ``c``. A pixel's sum to 1, or are 0 outside.
    memberships: NDArray[np.float32]
    #: ``c`` by channels, in the units of ``corrected``.
    centers: NDArray[np.float64]
    #: The grid, with the gain: 1 on average, 1 outside, and 1 everywhere without ``bias``.
    bias_field: NDArray[np.float32]
    #: The image divided by the gain, in its own shape.
    corrected: NDArray[np.floating[Any]]
    #: The objective after each iteration.
    history: NDArray[np.float64]
    #: Whether it stopped falling before ``max_iter``.
    converged: bool
    #: The settings as used; each channel's ``noise`` and weight; each axis's penalty ``beta``.
    params: dict[str, Any]

    @property
    def n_iter(self) -> int:
        """The number of iterations."""
        return len(self.history)

    def __repr__(self) -> str:
        return (
            f"Segmentation(grid={self.labels.shape}, c={len(self.centers)}, "
            f"bias={self.params['bias']}, n_iter={self.n_iter})"
        )


def segment(
    image: ArrayLike,
    c: int,
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    smooth: float | Literal["auto"] = "auto",
    bias: bool = False,
    m: float = 1.5,
    max_iter: int = 300,
    tol: float | Literal["auto"] = "auto",
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> Segmentation:
    """Segments an image or a volume into ``c`` classes, by its values and its pixels' neighbours.

    This is Pham's robust fuzzy c-means (2001), smoothing as much as the image's noise calls for.

    Parameters
    ----------
    image : array
        2-D or 3-D, with one more axis if it has channels. Pixels with a NaN are outside.
    c : int
        The number of classes, up to 1,024. Without a mask, count the background as one.
    mask : array, optional
        True, or not zero, for the pixels to segment. It has no channel axis.
    channel_axis : int, optional
        The axis of the colours or contrasts: -1 for an RGB picture. By default there is none.
    spacing : sequence of float, optional
        The distance between pixels along each axis of the grid. Far neighbours count less.
    smooth : float or "auto", default "auto"
        Multiplies the smoothing; "auto" is 1. With 0, this is plain fuzzy c-means.
    bias : bool, default False
        Whether to fit a smooth gain too, such as MRI's bias field or uneven lighting.
    m : float, default 1.5
        The fuzzifier, above 1; larger is softer.
    max_iter : int, default 300
        The maximum number of iterations.
    tol : float or "auto", default "auto"
        Stop once the objective falls by less than this share; "auto" is 1e-5, or 1e-8 with
        ``smooth=0``. 0 runs every iteration, without a warning.
    n_threads : int, optional
        By default every CPU that the process may use. Any number gives the same bits.
    progress : bool or "auto", default "auto"
        "auto" shows a bar on a terminal or in a notebook once the call has run for 2 seconds.

    Returns
    -------
    Segmentation
        With ``labels``, ``memberships``, ``centers``, ``bias_field``, ``corrected`` and ``params``.

    Examples
    --------
    >>> import numpy as np, vsfcm
    >>> image = np.random.default_rng(0).normal(0, 0.3, (40, 60))
    >>> image[:, 30:] += 1
    >>> found = vsfcm.segment(image, 2)
    >>> found.labels[20, 26:34].tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]
    >>> found.memberships.shape
    (40, 60, 2)
    """
    clusters = whole_number("c", c, 1)
    if clusters > _MAX_CLUSTERS:
        raise ValueError(f"c must be at most {_MAX_CLUSTERS:,} for an image, got {clusters:,}")
    if not isinstance(bias, bool | np.bool_):
        raise TypeError(f"bias must be True or False, got {bias!r:.60}")
    values, inside = read_image(image, mask, channel_axis, spacing is not None)
    grid, gaps = inside.shape, read_spacing(spacing, inside.ndim)
    labels, memberships = np.full(grid, -1, np.int32), np.zeros((*grid, clusters), np.float32)
    gain = np.ones(grid, np.float32) if bias else np.broadcast_to(np.float32(1), grid)

    # The core takes a picture as a volume of one slice.
    added = 3 - len(grid)
    volume = (None,) * added
    buffers = labels[volume], memberships[volume], gain[volume] if bias else None
    given = {"smooth": smooth, "m": m, "max_iter": max_iter, "tol": tol}
    keywords = {name: x.item() if isinstance(x, np.generic) else x for name, x in given.items()}
    table = Table((View(values.reshape(inside.size, -1), "image"),))
    with Call(table, n_threads, progress) as call:
        found = _core.segment(
            values[volume], inside[volume], (1.0,) * added + gaps, keywords, buffers, call
        )
    if bias:
        values /= gain[..., None]
    emit(_warnings(found), stacklevel=2)

    params = {name: found[name] for name in (*keywords, "blend", "background")}
    params |= {"c": clusters, "channel_axis": channel_axis, "spacing": gaps, "bias": bool(bias)}
    params |= {name: tuple(found[name]) for name in ("noise", "channel_weights")}
    return Segmentation(
        labels=labels,
        memberships=memberships,
        centers=found["centers"],
        bias_field=gain,
        corrected=values[..., 0] if channel_axis is None else np.moveaxis(values, -1, channel_axis),
        history=found["history"],
        converged=found["converged"],
        params=params | {"beta": tuple(found["beta"][added:])},
    )


def _warnings(found: dict[str, Any]) -> list[Warning]:
    warnings: list[Warning] = []
    if spikes := found["spikes"]:
        message = (
            f"clipped {spikes:,} lone {'value' if spikes == 1 else 'values'} far beyond the rest "
            "of the image, as hot or dead pixels; smooth=0 keeps them"
        )
        warnings.append(ClippingWarning(message))
    if not found["converged"] and found["tol"] > 0:
        message = f"the objective was still falling after {found['max_iter']} iterations"
        warnings.append(ConvergenceWarning(f"{message}; raise max_iter or tol"))
    return warnings
