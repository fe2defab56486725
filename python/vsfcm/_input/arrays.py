"""Turns what users hold into an array of numbers, without a copy where that can be."""

import mmap
import sys
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.frames import is_frame, read_frame
from vsfcm._input.lazy import is_dask_array, refuse_lazy
from vsfcm._input.objects import parse_objects


def as_streamed(X: Any, argument: str) -> NDArray[Any]:
    """As `as_numbers`, but a Dask array stays lazy. Unknown chunk sizes take a pass to find."""
    if type(X) is np.ndarray or not is_dask_array(X):
        return as_numbers(X, argument)
    if X.dtype.kind not in "biuf":
        raise TypeError(
            f"{argument} is a Dask array of {X.dtype}, but every value must be a real number; "
            f"drop or encode text, dates and complex numbers, then pass {argument}.astype(float)"
        )
    return cast("NDArray[Any]", X.copy().compute_chunk_sizes() if np.isnan(X.size) else X)


def as_numbers(X: object, argument: str) -> NDArray[Any]:
    """Integers or floats, with NaN for missing values. The core decodes any width or byte order."""
    if type(X) is not np.ndarray:
        X = _as_array(X, argument)
    if X.dtype.kind not in "biuf":
        return parse_objects(X, argument)
    return X.view(np.uint8) if X.dtype.kind == "b" else X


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
        holds_nan = X.dtype if X.dtype.kind == "f" else float if X.dtype.kind in "biu" else object
        return np.asarray(np.ma.filled(X.astype(holds_nan, copy=False), np.nan))
    try:
        values = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"{argument} must have rows of equal length: {error}") from None
    # NumPy turns a list's numbers into text when one item is text, which would hide the column.
    return np.array(X, dtype=object) if values.dtype.kind in "US" else values


def is_mapped(values: object) -> bool:
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    return isinstance(values, mmap.mmap)
