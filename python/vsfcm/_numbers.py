"""Turns what users hold into an array of numbers, without a copy where that can be."""

from __future__ import annotations

import mmap
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm._frames import is_frame, read_frame
from vsfcm._lazy import is_dask_array, refuse_lazy
from vsfcm._objects import parse_objects


def as_streamed(X: Any, argument: str) -> NDArray[Any]:
    """As `as_numbers`, but a Dask array or a memory map stays where it is."""
    if type(X) is not np.ndarray and is_dask_array(X):
        from vsfcm._dask.blocks import sized

        return sized(X, argument)
    if isinstance(X, np.ndarray) and _is_odd_map(X):
        return np.asarray(X)
    return as_numbers(X, argument)


def as_numbers(X: object, argument: str) -> NDArray[Any]:
    """An aligned, native array of booleans, integers or floats, with NaN for gaps."""
    if type(X) is not np.ndarray:
        X = _as_array(X, argument)
    if X.dtype.kind not in "biuf":
        return parse_objects(X, argument)
    if X.dtype.kind == "b":
        return X.view(np.uint8)
    if X.dtype.itemsize > 8:
        return X.astype(np.float64)
    if not (X.dtype.isnative and X.flags.aligned):
        return X.astype(X.dtype.newbyteorder("="))
    return X


def _as_array(X: Any, argument: str) -> NDArray[Any]:
    refuse_lazy(X, argument)
    if is_frame(X) and (frame := read_frame(X, argument)):
        return frame.values
    if isinstance(X, list | tuple) and X and hasattr(X[0], "mask") and np.ma.isMaskedArray(X[0]):
        X = np.ma.array(X)
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(X):
        raise TypeError(f"{argument} is a sparse matrix; pass {argument}.toarray()")
    if hasattr(X, "mask") and isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        fits_gaps = X.dtype if X.dtype.kind == "f" else float if X.dtype.kind in "biu" else object
        return np.asarray(np.ma.filled(X.astype(fits_gaps, copy=False), np.nan))
    try:
        values = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"{argument} must have rows of equal length: {error}") from None
    # NumPy turns a list's numbers into text when one item is text, which would hide the column.
    return np.array(X, dtype=object) if values.dtype.kind in "US" else values


def _is_odd_map(X: NDArray[Any]) -> bool:
    """Whether `as_numbers` would copy a memory map, whose cells the core can decode in place."""
    is_odd = not (X.dtype.isnative and X.flags.aligned) or X.itemsize > 8
    return is_odd and X.dtype.kind in "iuf" and is_mapped(X) and not hasattr(X, "mask")


def is_mapped(values: object) -> bool:
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    return isinstance(values, mmap.mmap)
