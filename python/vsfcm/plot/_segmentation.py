"""Draws a segmentation over its image."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray

from vsfcm._api.segment import Segmentation
from vsfcm._input.arguments import whole_number
from vsfcm._input.images import as_pixels, channels_last
from vsfcm._results.colors import cluster_colors
from vsfcm.plot._style import axes

_MAX_LEGEND = 16


def segmentation(
    found: Segmentation,
    image: ArrayLike | None = None,
    *,
    axis: int | None = None,
    index: int | None = None,
    alpha: float = 0.5,
    ax: Axes | None = None,
) -> Axes:
    """Each cluster in its colour, over the image in grey. Of a volume, one slice.

    Parameters
    ----------
    found : Segmentation
        What `vsfcm.segment` returned.
    image : array, optional
        The image that was segmented, or a grey one on its grid. By default ``found.corrected``.
    axis : int, optional
        The axis that a volume is cut across. By default the one with the fewest slices.
    index : int, optional
        The slice along ``axis``. By default the middle one of those that were segmented.
    alpha : float, default 0.5
        How opaque the colours are, from 0 to 1.
    ax : matplotlib Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import numpy as np, vsfcm
    >>> image = np.random.default_rng(0).normal(0, 0.3, (40, 60)) + (np.arange(60) > 30)
    >>> ax = vsfcm.plot.segmentation(vsfcm.segment(image, 2), image)
    """
    if not isinstance(found, Segmentation):
        raise TypeError(f"found must come from vsfcm.segment, got a {type(found).__name__}")
    pixels, labels, spacing = _on_the_grid(found, image), found.labels, [*found.params["spacing"]]
    title = None
    if labels.ndim == 3:
        axis, index = _slice(found, axis, index)
        cut = (slice(None),) * axis + (index,)
        pixels, labels, title = pixels[cut], labels[cut], f"slice {index} of axis {axis}"
        del spacing[axis]
    elif axis is not None or index is not None:
        raise ValueError("axis and index choose a volume's slice, but found is of a 2-D image")

    colors = cluster_colors(len(found.centers))
    # The last row is for -1.
    palette = np.vstack([np.c_[colors, np.ones(len(colors))], np.zeros(4)])
    grey = np.ma.masked_invalid(pixels.mean(axis=-1, dtype=float))
    shown = grey[labels >= 0].compressed()
    low, high = np.percentile(shown, [0.5, 99.5]) if shown.size else (0, 1)
    ax, aspect = axes(ax), spacing[0] / spacing[1]
    ax.imshow(grey, cmap="gray", vmin=low, vmax=high, aspect=aspect)
    overlay = (255 * palette).astype(np.uint8)[labels]
    ax.imshow(overlay, alpha=alpha, aspect=aspect, interpolation="nearest")
    ax.set_axis_off()
    if title:
        ax.set_title(title)
    if len(colors) <= _MAX_LEGEND:
        patches = [Patch(color=tuple(color), label=str(i)) for i, color in enumerate(colors)]
        ax.legend(
            handles=patches, title="cluster", loc="upper left", bbox_to_anchor=(1, 1), frameon=False
        )
    return ax


def _on_the_grid(found: Segmentation, image: ArrayLike | None) -> NDArray[Any]:
    """The image, with its channels last."""
    pixels = found.corrected if image is None else as_pixels(image, "image")
    if pixels.shape not in (found.corrected.shape, found.labels.shape):
        raise ValueError(
            f"image has shape {pixels.shape}, but the one that was segmented had "
            f"{found.corrected.shape}; pass that one, or leave image out"
        )
    is_grey = pixels.shape == found.labels.shape
    return channels_last(pixels, None if is_grey else found.params["channel_axis"])


def _slice(found: Segmentation, axis: int | None, index: int | None) -> tuple[int, int]:
    grid = found.labels.shape
    axis = 2 - int(np.argmin(grid[::-1])) if axis is None else _position("axis", axis, 3)
    if index is not None:
        return axis, _position("index", index, grid[axis])
    segmented = found.labels >= 0
    if found.params["background"] is not None:
        segmented &= found.labels != found.params["background"]
    slices = np.flatnonzero(np.moveaxis(segmented, axis, 0).any(axis=(1, 2)))
    return axis, int(slices[len(slices) // 2])


def _position(name: str, got: object, length: int) -> int:
    position = whole_number(name, got, -length)
    if position >= length:
        raise ValueError(f"{name} must be from {-length} to {length - 1}, got {position}")
    return position % length
