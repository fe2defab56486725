"""Tables: one or several views of the same rows, with the names that messages give them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.arrays import as_numbers, as_streamed, is_mapped
from vsfcm._input.frames import is_frame, read_frame
from vsfcm._input.names import Names, find_columns, refuse_misaligned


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
    return View(values, argument, may_copy=in_place and not is_mapped(values))


def _read_records(X: NDArray[Any], argument: str, wanted: Names) -> View:
    """A structured array's fields are named columns."""
    names = X.dtype.names or ()
    fields = [names[index] for index in find_columns(names, wanted, argument)]
    columns = [np.atleast_1d(as_numbers(X[name], f"{argument}[{name!r}]")) for name in fields]
    for name, column in zip(fields, columns, strict=True):
        if column.ndim != 1:
            raise ValueError(
                f"{argument}[{name!r}] has shape {column.shape}; it must be one column"
            )
    single = all(column.dtype == np.float32 for column in columns)
    values = np.array(columns, np.float32 if single else np.float64).T
    return View(as_view(values, argument).values, argument, wanted)


def _shape_problem(shape: tuple[int, ...], argument: str) -> str:
    if len(shape) > 2:
        return (
            f"{argument} has shape {shape}, but must be rows by features; to cluster an image's "
            f"pixels or voxels, pass {argument}.reshape(-1, {shape[-1] if shape[-1] <= 4 else 1})"
        )
    return f"{argument} has shape {shape}, but needs at least one row and one column"
