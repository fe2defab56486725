"""Reads an image or a volume, its mask and its spacing, and says what to pass if they are amiss."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.lazy import is_dask_array

#: The axis of a colour picture, or of one with transparency, is no longer than this.
_MAX_COLORS = 4
#: Few enough that Ctrl-C is heard between blocks.
_BLOCK_CELLS = 1 << 21


class Image(NamedTuple):
    #: A copy in floats: the grid's axes, and then the channels.
    values: NDArray[np.floating[Any]]
    #: Which pixels are in the mask and have every channel.
    inside: NDArray[np.bool_]


def as_pixels(image: object, argument: str) -> NDArray[Any]:
    """An array of real numbers, without a copy. A masked array stays one."""
    if is_dask_array(image):
        raise TypeError(f"{argument} is a Dask array; pass {argument}.compute()")
    if hasattr(image, "get_fdata"):
        raise TypeError(f"{argument} is a nibabel image; pass {argument}.get_fdata()")
    pixels = image if isinstance(image, np.ma.MaskedArray) else np.asarray(image)
    if pixels.dtype.kind == "c":
        raise TypeError(f"{argument} is complex; pass its magnitude, abs({argument})")
    if pixels.dtype.kind not in "biuf":
        got = f"an array of {pixels.dtype}" if pixels.ndim else f"{image!r:.60}"
        raise TypeError(f"{argument} must be an array of real numbers, got {got}")
    return pixels


def channels_last(pixels: NDArray[Any], channel_axis: object) -> NDArray[Any]:
    """A view with a last axis for the channels, of length 1 if ``channel_axis`` is None."""
    if channel_axis is None:
        return pixels[..., None]
    if isinstance(channel_axis, bool) or not isinstance(channel_axis, int | np.integer):
        raise TypeError(f"channel_axis must be an integer or None, got {channel_axis!r}")
    if not -pixels.ndim <= channel_axis < pixels.ndim:
        raise ValueError(
            f"channel_axis is {channel_axis}, but image has shape {pixels.shape}; "
            "pass the axis that holds the channels, such as -1 for the last"
        )
    return np.moveaxis(pixels, channel_axis, -1)


def read_image(image: object, mask: object, channel_axis: object, has_spacing: bool) -> Image:
    """``has_spacing`` says that a short axis is known to be one of space."""
    given = as_pixels(image, "image")
    pixels = channels_last(given, channel_axis)
    _check_shape(given.shape, channel_axis is not None, has_spacing)
    inside = _read_mask(mask, pixels.shape[:-1])
    if np.ma.is_masked(pixels):
        inside &= ~np.ma.getmaskarray(pixels).any(axis=-1)
    pixels = np.ma.getdata(pixels)
    values = np.empty(pixels.shape, np.float32 if np.can_cast(pixels.dtype, "f4") else np.float64)
    step = max(1, _BLOCK_CELLS // math.prod(pixels.shape[1:]))
    for start in range(0, len(pixels), step):
        block, kept = values[start : start + step], inside[start : start + step]
        block[...] = pixels[start : start + step]
        if pixels.dtype.kind == "f" and not np.isfinite(block).all():
            kept &= ~np.isnan(block).any(axis=-1)
            if (infinite := kept & np.isinf(block).any(axis=-1)).any():
                first, *rest = map(int, np.unravel_index(infinite.argmax(), infinite.shape))
                raise ValueError(
                    f"image is infinite at pixel {(start + first, *rest)}; "
                    "set such pixels to NaN, or leave them out of the mask"
                )
    return Image(values, inside)


def read_spacing(spacing: Any, axes: int) -> tuple[float, ...]:
    """One distance for each axis of the grid."""
    try:
        steps = np.broadcast_to(np.asarray(1 if spacing is None else spacing, float), axes)
    except TypeError, ValueError:
        steps = np.zeros(axes)
    if not (np.isfinite(steps) & (steps > 0)).all():
        raise ValueError(
            f"spacing must be {axes} numbers above 0, one for each axis of the image but the "
            f"channels', such as {(1.0, 1.0, 2.5)[-axes:]}; got {spacing!r:.60}"
        )
    return tuple(steps.tolist())


def _check_shape(shape: tuple[int, ...], has_channels: bool, has_spacing: bool) -> None:
    axes = len(shape) - has_channels
    if 0 in shape:
        raise ValueError(f"image has shape {shape}, and so no pixels")
    if axes not in (2, 3):
        if axes == 4 and not has_channels:
            advice = "if one axis holds colours, contrasts or times, pass it as channel_axis"
        elif axes == 1 and has_channels:
            advice = "leave channel_axis out for a grey image, or give a table to vsfcm.fit"
        else:
            advice = "reshape it to its grid, or give a table to vsfcm.fit"
        raise ValueError(
            f"image has shape {shape}, but needs 2 or 3 axes besides any channel_axis; {advice}"
        )
    if axes == 3 and not has_channels and not has_spacing:
        for axis in -1, 0:
            if 1 < shape[axis] <= _MAX_COLORS < shape[1]:
                raise ValueError(
                    f"image has shape {shape}, which looks like a picture with {shape[axis]} "
                    f"channels; pass channel_axis={axis}. If it is a volume of {shape[axis]} "
                    "slices, pass its spacing, such as spacing=(1, 1, 1)"
                )


def _read_mask(mask: object, grid: tuple[int, ...]) -> NDArray[np.bool_]:
    if mask is None:
        return np.ones(grid, bool)
    given = np.ma.filled(as_pixels(mask, "mask"), 0)
    if given.shape != grid:
        raise ValueError(
            f"mask has shape {given.shape}, but the image's grid is {grid}; pass one value for "
            "each pixel, without a channel axis, that is true where it is to be segmented"
        )
    inside = given.astype(bool, order="C")
    if given.dtype.kind == "f":
        inside &= ~np.isnan(given)
    return inside
