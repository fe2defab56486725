"""Turns what users hold into an array of numbers, without a copy where that can be."""

import mmap
from array import array
from collections import deque
from numbers import Number
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.frames import as_frame
from vsfcm._input.lazy import is_dask_array, refuse_lazy
from vsfcm._input.objects import parse_objects
from vsfcm._input.schema import numbers_of
from vsfcm._input.sparse import is_sparse

#: NumPy would take any other object with a length apart item by item, which can take hours.
_SEQUENCES = list, tuple, range, deque, array, memoryview, str, bytes, Number, type(None)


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
    if frame := as_frame(X, argument):
        values = (frame.block() or [numbers_of(frame.columns(), argument)])[0]
        return values[:, 0] if frame.is_series else values
    if is_sparse(X):
        return np.asarray(X.toarray())
    for item in X, *(X[:1] if isinstance(X, list | tuple) else ()):
        is_array = hasattr(item, "__array__") or hasattr(item, "__array_interface__")
        is_walked = item is X or hasattr(item, "__len__")
        if is_walked and (is_anndata(item) or not (is_array or isinstance(item, _SEQUENCES))):
            raise TypeError(
                f"{argument} must be a table of numbers: an array, a data frame, a sparse matrix "
                f"or AnnData; got {'' if item is X else 'a list of '}{type(item).__name__}"
            )
    if isinstance(X, list | tuple) and X and hasattr(X[0], "mask") and np.ma.isMaskedArray(X[0]):
        X = np.ma.array(X)
    if hasattr(X, "mask") and isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        holds_nan = X.dtype if X.dtype.kind == "f" else float if X.dtype.kind in "biu" else object
        return np.asarray(np.ma.filled(X.astype(holds_nan, copy=False), np.nan))
    try:
        values = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"{argument} must have rows of equal length: {error}") from None
    # NumPy turns a list's numbers into text when one item is text, which would hide the column.
    return np.array(X, dtype=object) if values.dtype.kind in "US" else values


def is_anndata(X: object) -> bool:
    return all(hasattr(type(X), name) for name in ("X", "var_names", "obs_names"))


def is_mapped(values: object) -> bool:
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    return isinstance(values, mmap.mmap)
