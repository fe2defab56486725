"""Reads the columns of data frames and Series, by name where a fit has named them.

narwhals serves polars, Arrow and the rest. pandas is read directly, since narwhals refuses its
repeated column names and calls a column of number objects text.
"""

import sys
from collections.abc import Hashable
from importlib.util import find_spec
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.lazy import refuse_lazy
from vsfcm._input.names import Names, find_columns
from vsfcm._input.objects import ADVICE, parse_objects

#: Those that a result can answer in.
LIBRARIES = ("pandas", "polars", "pyarrow")


class Frame(NamedTuple):
    #: 1-D for a Series.
    values: NDArray[Any]
    #: ``None`` for a Series without a name.
    columns: Names | None
    row_index: Any
    #: ``"pandas"``, ``"polars"``, ...
    library: str
    #: Whether ``values`` is the frame's own memory.
    in_place: bool


def is_frame(X: object) -> bool:
    """Whether ``X`` looks like a frame or a Series. It imports nothing."""
    return hasattr(type(X), "columns") or hasattr(type(X), "to_frame")


def read_frame(X: Any, argument: str, wanted: Names | None = None) -> Frame | None:
    """The ``wanted`` columns, or all. ``None`` if ``X`` is not a frame after all."""
    if _is_pandas(X):
        is_series, read = X.ndim == 1, _read_pandas
        if is_series and wanted and len(X) == len(wanted) > 1 and X.index.isin(wanted).any():
            # A row, such as `frame.iloc[0]` or `frame.mean()`.
            return read(X.to_frame().T, argument, wanted)
    else:
        if (X := _wrapped(X, argument)) is None:
            return None
        is_series, read = len(X.shape) == 1, _read_narwhals
    if not is_series:
        return read(X, argument, wanted)
    is_named = X.name is not None and str(X.name) != ""
    frame = read(X.to_frame(), argument, wanted if is_named and len(wanted or ()) == 1 else None)
    return frame._replace(values=frame.values[:, 0], columns=frame.columns if is_named else None)


def column_names(frame: Any) -> Names:
    return tuple(frame.columns.tolist() if _is_pandas(frame) else _wrapped(frame, "X").columns)


def take_columns(frame: Any, indices: slice | list[int]) -> Any:
    return frame.iloc[:, indices] if _is_pandas(frame) else _wrapped(frame, "X")[:, indices]


def _is_pandas(X: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(X, pandas.DataFrame | pandas.Series)


def _wrapped(X: Any, argument: str) -> Any:
    import narwhals.stable.v2 as nw

    refuse_lazy(X, argument)
    if isinstance(X, getattr(arrow := sys.modules.get("pyarrow"), "RecordBatch", ())):
        X = cast(Any, arrow).Table.from_batches([X])
    X = nw.from_native(X, pass_through=True, allow_series=True)
    if isinstance(X, nw.LazyFrame):
        raise TypeError(f"{argument} is a lazy frame; pass {argument}.collect()")
    return X if isinstance(X, nw.DataFrame | nw.Series) else None


def _read_pandas(frame: Any, argument: str, wanted: Names | None) -> Frame:
    names = column_names(frame)
    if wanted is not None and wanted != names:
        frame, names = frame.iloc[:, find_columns(names, wanted, argument)], wanted
    dtypes = frame.dtypes.tolist()
    distinct = set(dtypes)
    if len(distinct) == 1 and isinstance(dtypes[0], np.dtype) and dtypes[0].kind in "biuf":
        values = frame.to_numpy()
        in_place = np.may_share_memory(values, frame.iloc[:, 0].to_numpy())
        return Frame(values, names, frame.index.copy(), "pandas", in_place)
    if distinct and all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in distinct):
        return Frame(frame.to_numpy(np.float64), names, frame.index.copy(), "pandas", False)
    # Nullable and Arrow dtypes have a NumPy twin, and sparse ones a subtype.
    twins = [getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype)) for dtype in distinct]
    values = _buffer(frame.shape, all(twin == np.float32 for twin in twins))
    for position, (name, column) in enumerate(frame.items()):
        dtype = dtypes[position]
        if dtype.kind in "biuf":
            values[:, position] = column.to_numpy(values.dtype, na_value=np.nan)
        elif dtype.kind in "mM" or dtype.name == "category":
            raise _wrong_type(name, dtype, argument)
        else:
            values[:, position] = parse_objects(column.to_numpy(object), argument, [name])
    return Frame(values, names, frame.index.copy(), "pandas", False)


def _read_narwhals(frame: Any, argument: str, wanted: Names | None) -> Frame:
    import narwhals.stable.v2 as nw

    names: Names = tuple(frame.columns)
    # Arrow and Parquet store a pandas index as columns, and Arrow's metadata names them.
    stored = getattr(getattr(frame.to_native(), "schema", None), "pandas_metadata", None) or {}
    marked = stored.get("index_columns", [])
    index = [name for name in frame.columns if name in marked or name.startswith("__index_level_")]
    row_index = None
    if index and wanted is None:
        wanted = tuple(name for name in names if name not in index)
        if marked and find_spec("pandas"):
            row_index = frame.to_native().select(index).to_pandas().index
    if wanted is not None and wanted != names:
        frame, names = frame[:, find_columns(names, wanted, argument)], wanted
    dtypes, library = frame.schema.dtypes(), frame.implementation.value
    single = all(dtype == nw.Float32 for dtype in dtypes)
    if names and (single or all(dtype == nw.Float64 for dtype in dtypes)):
        values = frame.to_numpy()
        # polars lends its memory read-only, and makes copies writable.
        return Frame(values, names, row_index, library, not values.flags.writeable)
    values = _buffer(frame.shape, single)
    for position, (column, dtype) in enumerate(zip(frame.iter_columns(), dtypes, strict=True)):
        if dtype.is_numeric() or dtype == nw.Boolean:
            # Arrow refuses to round integers above 2^53, which NumPy does.
            exact = dtype.is_integer() and library == "pyarrow"
            values[:, position] = (column if exact else column.cast(nw.Float64)).to_numpy()
        elif dtype in (nw.Object, nw.Unknown):
            cells = np.fromiter(column.to_list(), object)
            values[:, position] = parse_objects(cells, argument, [column.name])
        else:
            raise _wrong_type(column.name, dtype, argument)
    return Frame(values, names, row_index, library, False)


def _buffer(shape: tuple[int, int], single: bool) -> NDArray[Any]:
    return np.empty(shape, np.float32 if single else np.float64, order="F")


def _wrong_type(name: Hashable, dtype: object, argument: str) -> TypeError:
    return TypeError(f"column {name!r} of {argument} has the type {dtype!s:.60}, but {ADVICE}")
