"""Turns what users hold into arrays that the core reads in place."""

from __future__ import annotations

import mmap
import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm._frames import Names, find_columns, is_frame, read_frame, refuse_misaligned
from vsfcm._lazy import is_dask_array, refuse_lazy
from vsfcm._objects import parse_objects


class View(NamedTuple):
    """One 2-D block of columns."""

    values: NDArray[Any]
    #: How messages call it, such as ``X`` or ``views['genes']``.
    argument: str
    #: A frame's column names and row index.
    columns: Names | None = None
    row_index: Any = None
    #: Whether the core may keep a working copy: not of a copy, and not of a memory map.
    may_copy: bool = False
    #: A frame's library.
    library: str | None = None


class Table(NamedTuple):
    """One or several views of the same rows."""

    views: tuple[View, ...]
    #: The views' names, if they came as a dict.
    keys: tuple[Hashable, ...] | None = None

    @property
    def n_rows(self) -> int:
        return len(self.views[0].values)

    @property
    def widths(self) -> list[int]:
        return [view.values.shape[1] for view in self.views]

    @property
    def is_lazy(self) -> bool:
        """Whether a view is a Dask array, which only a ``streamed`` table can hold."""
        return not all([isinstance(view.values, np.ndarray) for view in self.views])

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [view.values for view in self.views]

    def locate(self, row: int | None, column: int) -> str:
        """Names a cell, or without ``row`` a column; columns count across the views."""
        for view in self.views:
            if column < view.values.shape[1]:
                break
            column -= view.values.shape[1]
        name = column if view.columns is None else view.columns[column]
        if row is None:
            return f"column {name!r} of {view.argument}"
        return f"{view.argument}[{row}, {name!r}] (row {row}, column {name!r})"


def as_table(
    X: object, argument: str = "X", streamed: bool = False, wanted: Names | None = None
) -> Table:
    """``streamed`` is for callers that read rows a block at a time, wherever they lie.

    Of a frame, only the ``wanted`` columns are read, in that order.
    """
    return Table((as_view(X, argument, streamed, wanted),))


def as_views(views: object, streamed: bool = False, wanted: Sequence[Names | None] = ()) -> Table:
    """A list or dict of tables with the same rows. The first view gets their index."""
    if isinstance(views, Mapping):
        keys, items = tuple(views), list(views.items())
    elif isinstance(views, list | tuple):
        keys, items = None, list(enumerate(views))
    else:
        raise TypeError(
            f"views must be a list or a dict of tables, got one {type(views).__name__}; "
            "split it by columns, as in [X[:, :2], X[:, 2:]]"
        )
    if not items:
        raise ValueError("views is empty; pass at least one table")
    read = [
        as_view(view, f"views[{key!r}]", streamed, names)
        for (key, view), names in zip(items, wanted or [None] * len(items), strict=True)
    ]
    if len({len(view.values) for view in read}) > 1:
        counts = ", ".join(f"{view.argument} has {len(view.values)}" for view in read)
        raise ValueError(f"every view needs the same rows in the same order, but {counts} rows")
    if indexed := [(view.argument, view.row_index) for view in read if view.row_index is not None]:
        for other in indexed[1:]:
            refuse_misaligned(indexed[0], other)
        read[0] = read[0]._replace(row_index=indexed[0][1])
    return Table(tuple(read), keys)


def as_view(X: object, argument: str, streamed: bool = False, wanted: Names | None = None) -> View:
    if type(X) is not np.ndarray and is_frame(X) and (frame := read_frame(X, argument, wanted)):
        view = as_view(frame.values, argument)
        may_copy = frame.in_place and view.may_copy
        return View(view.values, argument, frame.columns, frame.row_index, may_copy, frame.library)
    if isinstance(X, np.ndarray) and X.dtype.names:
        return _read_records(X, argument, wanted or X.dtype.names)
    values = as_streamed(X, argument) if streamed else as_numbers(X, argument)
    if values.ndim == 1:
        values = values[:, np.newaxis]
    if values.ndim != 2 or values.size == 0:
        raise ValueError(_shape_problem(values.shape, argument))
    in_place = values is X or (isinstance(X, np.ndarray) and np.may_share_memory(X, values))
    return View(values, argument, may_copy=in_place and not _is_mapped(values))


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


def _read_records(X: NDArray[Any], argument: str, wanted: Names) -> View:
    """A structured array's fields are named columns."""
    names = X.dtype.names or ()
    fields = [names[place] for place in find_columns(names, wanted, argument)]
    columns = [np.atleast_1d(as_numbers(X[name], f"{argument}[{name!r}]")) for name in fields]
    for name, column in zip(fields, columns, strict=True):
        if column.ndim != 1:
            raise ValueError(
                f"{argument}[{name!r}] has shape {column.shape}; it must be one column"
            )
    single = all(column.dtype == np.float32 for column in columns)
    values = np.array(columns, np.float32 if single else np.float64).T
    return View(as_view(values, argument).values, argument, wanted)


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


def _shape_problem(shape: tuple[int, ...], argument: str) -> str:
    if len(shape) > 2:
        return (
            f"{argument} has shape {shape}, but must be rows by features; to cluster an image's "
            f"pixels, pass {argument}.reshape(-1, {shape[-1]})"
        )
    return f"{argument} has shape {shape}, but needs at least one row and one column"


def _is_odd_map(X: NDArray[Any]) -> bool:
    """Whether `as_numbers` would copy a memory map, whose cells the core can decode in place."""
    is_odd = not (X.dtype.isnative and X.flags.aligned) or X.itemsize > 8
    return is_odd and X.dtype.kind in "iuf" and _is_mapped(X) and not hasattr(X, "mask")


def _is_mapped(values: object) -> bool:
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    return isinstance(values, mmap.mmap)
