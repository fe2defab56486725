"""Turns what users hold into arrays that the core reads in place."""

from __future__ import annotations

import mmap
import sys
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm._lazy import is_dask_array, refuse_lazy


class View(NamedTuple):
    """One 2-D block of columns."""

    values: NDArray[Any]
    #: How messages call it, such as ``X`` or ``views['genes']``.
    argument: str
    #: A frame's column names and row index.
    columns: tuple[Hashable, ...] | None = None
    row_index: Any = None
    #: Whether the core may keep a working copy: not of a copy, and not of a memory map.
    may_copy: bool = False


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


def as_table(X: object, argument: str = "X", streamed: bool = False) -> Table:
    """``streamed`` is for callers that read rows a block at a time, wherever they lie."""
    return Table((as_view(X, argument, streamed),))


def as_views(views: object, streamed: bool = False) -> Table:
    """A list or dict of tables with equal row counts."""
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
    table = Table(tuple(as_view(view, f"views[{key!r}]", streamed) for key, view in items), keys)
    if any(len(view.values) != table.n_rows for view in table.views):
        counts = ", ".join(f"{view.argument} has {len(view.values)}" for view in table.views)
        raise ValueError(f"every view needs the same rows in the same order, but {counts} rows")
    return table


def as_view(X: object, argument: str, streamed: bool = False) -> View:
    values = _where_it_lies(X, argument) if streamed else as_numbers(X, argument)
    if values.ndim == 1:
        values = values[:, np.newaxis]
    if values.ndim != 2 or values.size == 0:
        raise ValueError(_shape_problem(values.shape, argument))
    in_place = isinstance(X, np.ndarray) and np.may_share_memory(X, values)
    return View(values, argument, may_copy=in_place and not _is_mapped(values))


def _where_it_lies(X: Any, argument: str) -> NDArray[Any]:
    if type(X) is not np.ndarray and is_dask_array(X):
        from vsfcm._dask.blocks import sized

        return sized(X, argument)
    return as_numbers(X, argument)


def as_numbers(X: object, argument: str) -> NDArray[Any]:
    """An aligned, native array of booleans, integers or floats, with NaN for gaps."""
    if type(X) is not np.ndarray:
        X = _as_array(X, argument)
    if X.dtype.kind not in "biuf":
        return _parse_objects(X, argument)
    if X.dtype.kind == "b":
        return X.view(np.uint8)
    if X.dtype.itemsize > 8:
        return X.astype(np.float64)
    if not (X.dtype.isnative and X.flags.aligned):
        return X.astype(X.dtype.newbyteorder("="))
    return X


def _as_array(X: Any, argument: str) -> NDArray[Any]:
    refuse_lazy(X, argument)
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(X):
        raise TypeError(f"{argument} is a sparse matrix; pass {argument}.toarray()")
    if hasattr(X, "mask") and isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        fits_gaps = X.dtype if X.dtype.kind == "f" else float if X.dtype.kind in "biu" else object
        return np.asarray(X.astype(fits_gaps, copy=False).filled(np.nan))
    try:
        values = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"{argument} must have rows of equal length: {error}") from None
    # NumPy turns a list's numbers into text when one item is text, which would hide the column.
    return np.array(X, dtype=object) if values.dtype.kind in "US" else values


def _parse_objects(values: NDArray[Any], argument: str) -> NDArray[np.float64]:
    if values.dtype.names is not None:
        raise TypeError(
            f"{argument} is a structured array; pass a data frame, or use "
            "numpy.lib.recfunctions.structured_to_unstructured"
        )
    if values.ndim == 0:
        raise TypeError(f"{argument} must be a table of numbers, got {values.item()!r:.60}")
    gap = getattr(sys.modules.get("pandas"), "NA", None)
    numbers = np.empty(values.shape)
    for place, item in np.ndenumerate(values):
        try:
            if isinstance(item, str | bytes | np.complexfloating | np.datetime64 | np.timedelta64):
                raise TypeError
            numbers[place] = np.nan if item is None or item is gap else float(item)
        except (TypeError, ValueError, OverflowError):
            raise TypeError(
                f"column {place[-1] if values.ndim > 1 else 0} of {argument} holds {item!r:.60} "
                f"in row {place[0]}, but every value must be a real number; "
                "drop or encode text, dates and complex numbers"
            ) from None
    return numbers


def _shape_problem(shape: tuple[int, ...], argument: str) -> str:
    if len(shape) > 2:
        return (
            f"{argument} has shape {shape}, but must be rows by features; to cluster an image's "
            f"pixels, pass {argument}.reshape(-1, {shape[-1]})"
        )
    return f"{argument} has shape {shape}, but needs at least one row and one column"


def _is_mapped(values: object) -> bool:
    while isinstance(values, np.ndarray):
        values = values.base
    return isinstance(values, mmap.mmap)
