"""Reads one table of any kind into what the core takes, with the names of its columns and rows."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from vsfcm._input.arrays import as_numbers, as_streamed, is_anndata, is_mapped
from vsfcm._input.columns import Unreadable
from vsfcm._input.frames import Frame, as_frame
from vsfcm._input.names import Names, as_names, find_columns, kept_columns
from vsfcm._input.schema import Encoded, Schema, is_index_name, numbers_of
from vsfcm._input.sparse import as_csr, is_sparse


class Header(NamedTuple):
    """What a table's columns are. A fit remembers it, and reads new rows by it."""

    #: The names of the columns that are clustered, if they have any.
    columns: Names | None = None
    schema: Schema | None = None
    #: With those that were ignored or left out, if there are any.
    all_columns: Names | None = None

    @property
    def feature_names(self) -> Names | None:
        return tuple(x.name for x in self.schema.features) if self.schema else self.columns


class View(NamedTuple):
    """One 2-D block of columns."""

    #: An array, a Dask array, SciPy's compressed rows, or a `Coded`.
    values: Any
    #: How messages call it, such as ``X`` or ``views['genes']``.
    argument: str
    header: Header = Header()
    row_index: Any = None
    #: Whether the core may keep a working copy: not of a copy, and not of a memory map.
    may_copy: bool = False
    #: A frame's library.
    library: str | None = None
    #: Columns that were left out unasked, and why.
    left_out: tuple[Unreadable, ...] = ()


def as_view(
    X: Any,
    argument: str,
    streamed: bool = False,
    ignore: Iterable[Hashable] | None = None,
    feature_names: Iterable[Hashable] | None = None,
) -> View:
    """A table to be fitted. ``streamed`` is for callers that read it a block at a time."""
    frame = None if type(X) is np.ndarray and not X.dtype.names else as_frame(X, argument)
    if frame is None:
        view = _matrix(X, argument, streamed)
        if ignore is None and feature_names is None:
            return view
        width = view.values.shape[1]
        names = as_names(feature_names, width, argument) or view.header.columns
        kept = kept_columns(names or tuple(range(width)), ignore, argument)
        if len(kept) == width:
            return view._replace(header=Header(names))
        names = names or tuple(range(width))
        header = Header(tuple(names[k] for k in kept), None, names)
        return view._replace(values=_columns_of(view.values, kept), header=header, may_copy=False)
    if names := as_names(feature_names, len(frame.names), argument):
        frame = frame._replace(names=names, is_named=True)
    everything, is_named = frame.names, frame.is_named
    if len(kept := kept_columns(everything, ignore, argument)) < len(everything):
        frame = frame.take(kept)
    _require_table(frame.shape, argument)
    if not is_named:
        frame = frame._replace(names=(0,))
    block = None if any(map(is_index_name, frame.names)) else frame.block()
    if block and not _has_empty_column(block[0]):
        (values, in_place), encoded = block, Encoded(None, frame.names)
    else:
        encoded, in_place = Encoded.learn(frame.columns(), argument), False
        values = encoded.values
    columns = encoded.columns if is_named or encoded.schema else None
    is_whole = len(encoded.columns) == len(everything)
    header = Header(columns, encoded.schema, None if is_whole else everything)
    return _of_frame(frame, values, in_place, argument, header)._replace(left_out=encoded.left_out)


def as_new_rows(X: Any, argument: str, header: Header, streamed: bool = False) -> View:
    """A table with the columns of an earlier one: by name, or where it has none, by position."""
    columns, schema, all_columns = header
    frame = None if type(X) is np.ndarray and not X.dtype.names else as_frame(X, argument, columns)
    if frame is None and schema and (schema.has_categories or not _is_numeric(X)):
        frame = _of_cells(X, argument, header)
    if frame is None:
        view = _matrix(X, argument, streamed)
        names = view.header.columns
        if names is None and all_columns and view.values.shape[1] == len(all_columns):
            names = all_columns
        if columns and names and names != columns:
            values = _columns_of(view.values, find_columns(names, columns, argument))
            view = view._replace(values=values, may_copy=False)
        return view._replace(header=header if columns else view.header)
    if columns and frame.is_named and (not frame.is_series or len(columns) == 1):
        frame = frame.select(columns, argument)
    if schema and len(frame.names) != len(schema.fields):
        raise ValueError(f"{argument} has one column, but the fit needs {len(schema.fields)}")
    _require_table(frame.shape, argument)
    if schema:
        values, in_place = schema.encode(frame.columns(), argument), False
    else:
        values, in_place = frame.block() or (numbers_of(frame.columns(), argument), False)
    header = Header(frame.names if frame.is_named else None, schema)
    return _of_frame(frame, values, in_place, argument, header)


def _of_frame(frame: Frame, values: Any, in_place: bool, argument: str, header: Header) -> View:
    if isinstance(values, np.ndarray):
        view = _matrix(values, argument, False)
        values, in_place = view.values, in_place and view.may_copy
    return View(values, argument, header, frame.row_index, in_place, frame.library)


def _has_empty_column(values: Any) -> bool:
    suspects = np.flatnonzero(np.isnan(values[:1]))
    return any(np.isnan(values[:, k]).all() for k in suspects)


def _is_numeric(X: Any) -> bool:
    return getattr(getattr(X, "dtype", None), "kind", "O") in "biuf" or is_anndata(X)


def _of_cells(X: Any, argument: str, header: Header) -> Frame:
    """Rows of raw values in a list or an array, by position."""
    cells = np.array(X, object) if isinstance(X, list | tuple | np.ndarray) else np.empty(0)
    for names in header.columns, header.all_columns:
        if names and cells.ndim == 2 and cells.shape[1] == len(names):
            return Frame(list(cells.T), names)
    raise ValueError(
        f"{argument} must be a data frame with the fitted columns, or rows of their "
        f"{len(header.columns or ())} raw values; the model does the encoding"
    )


def _matrix(X: Any, argument: str, streamed: bool) -> View:
    if type(X) is not np.ndarray and is_anndata(X):
        if X.X is None:
            raise ValueError(f"{argument}.X is None; pass one of its layers, or of its obsm")
        # A file-backed sparse matrix has no array interface.
        view = _matrix(X.X.to_memory() if hasattr(X.X, "to_memory") else X.X, argument, streamed)
        header = Header(tuple(X.var_names.tolist()))
        return view._replace(header=header, row_index=X.obs_names.copy(), library="pandas")
    if is_sparse(X):
        _require_table((*X.shape, 1) if X.ndim == 1 else X.shape, argument)
        return View(as_csr(X, argument), argument)
    values = as_streamed(X, argument) if streamed else as_numbers(X, argument)
    if values.ndim == 1:
        values = values[:, np.newaxis]
    _require_table(values.shape, argument)
    in_place = values is X or (isinstance(X, np.ndarray) and np.may_share_memory(X, values))
    return View(values, argument, may_copy=in_place and not is_mapped(values))


def _columns_of(values: Any, positions: list[int]) -> Any:
    return as_csr(values[:, positions], "X") if is_sparse(values) else values[:, positions]


def _require_table(shape: tuple[int, ...], argument: str) -> None:
    if len(shape) > 2:
        raise ValueError(
            f"{argument} has shape {shape}, but must be rows by features; for an image or a "
            f"volume call vsfcm.segment, or to cluster its values alone, pass "
            f"{argument}.reshape(-1, {shape[-1] if shape[-1] <= 4 else 1})"
        )
    if len(shape) < 2 or 0 in shape:
        raise ValueError(f"{argument} has shape {shape}, but needs at least one row and one column")
