"""Reads numbers out of an array of Python objects, and names the first cell that is not one."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: Few enough that Ctrl-C is heard between blocks, and a bad cell is soon found within one.
_BLOCK_CELLS = 1 << 14
#: NumPy would convert these, but they are not measurements.
_NOT_NUMBERS = (str, bytes, np.complexfloating, np.datetime64, np.timedelta64)

_ADVICE = "an array must hold real numbers; pass text, categories and dates in a data frame"


def parse_objects(values: NDArray[Any], argument: str) -> NDArray[np.float64]:
    """``None`` and pandas' ``NA`` become NaN."""
    if values.dtype.names is not None:
        raise TypeError(
            f"{argument} is a structured array; pass a data frame, or use "
            "numpy.lib.recfunctions.structured_to_unstructured"
        )
    if values.ndim == 0:
        advice = "; read a file first, as with pandas.read_csv" * isinstance(values.item(), str)
        raise TypeError(f"{argument} must be a table of numbers, got {values.item()!r:.60}{advice}")
    if values.dtype.kind != "O" and values.size:
        cell = int(np.argmax(values.imag != 0)) if values.dtype.kind == "c" else 0
        raise _refusal(values, cell, argument)
    numbers = np.empty(values.size)
    for start in range(0, values.size, _BLOCK_CELLS):
        block = values.flat[start : start + _BLOCK_CELLS]
        if (parsed := _floats(block)) is None:
            cell = next(k for k in range(len(block)) if _floats(block[k : k + 1]) is None)
            raise _refusal(values, start + cell, argument)
        numbers[start : start + _BLOCK_CELLS] = parsed
    return numbers.reshape(values.shape)


def as_floats(cells: NDArray[np.object_]) -> NDArray[np.float64] | None:
    """``None`` unless every cell is a number or missing."""
    try:
        return parse_objects(cells, "")
    except TypeError:
        return None


def is_missing(cell: object) -> bool:
    """A null becomes None. NaN and NaT differ from themselves; pandas' NA refuses to say."""
    try:
        return cell is None or bool(cell != cell)
    except TypeError:
        return True
    except ValueError:
        return False


def _floats(cells: NDArray[np.object_]) -> NDArray[np.float64] | None:
    types = set(map(type, cells.tolist()))
    if any(issubclass(kind, _NOT_NUMBERS) for kind in types):
        return None
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    if missing is not None and type(missing) in types:
        cells = cells.copy()
        cells[np.array([cell is missing for cell in cells.tolist()])] = None
    try:
        return cells.astype(np.float64)
    except TypeError, ValueError, OverflowError:
        return None


def _refusal(values: NDArray[Any], cell: int, argument: str) -> TypeError:
    index = np.unravel_index(cell, values.shape)
    column = int(index[-1]) if values.ndim > 1 else 0
    return TypeError(
        f"column {column} of {argument} holds {values[index]!r:.60} in row {index[0]}, "
        f"but {_ADVICE}"
    )
