"""Gives data frames, Series and structured arrays one face, with their names and row index."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.columns import Column, Unreadable, array_column, narwhals_columns, pandas_columns
from vsfcm._input.lazy import refuse_lazy
from vsfcm._input.names import Names, find_columns

#: Those that a result can answer in.
LIBRARIES = ("pandas", "polars", "pyarrow")


class Frame(NamedTuple):
    #: A pandas or narwhals frame, or a list of arrays.
    data: Any
    names: Names
    row_index: Any = None
    #: ``"pandas"``, ``"polars"``, ...; ``None`` for arrays.
    library: str | None = None
    is_series: bool = False
    #: A Series may have no name.
    is_named: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.data[0] if isinstance(self.data, list) else self.data), len(self.names)

    def select(self, wanted: Names, argument: str) -> Self:
        """The ``wanted`` columns, in that order."""
        if wanted == self.names:
            return self
        return self.take(find_columns(self.names, wanted, argument))._replace(names=wanted)

    def take(self, positions: list[int]) -> Self:
        if isinstance(self.data, list):
            data = [self.data[k] for k in positions]
        else:
            data = (self.data.iloc if self.library == "pandas" else self.data)[:, positions]
        return self._replace(data=data, names=tuple(self.names[k] for k in positions))

    def columns(self) -> Iterator[Column | Unreadable]:
        if isinstance(self.data, list):
            read: Any = map(array_column, self.names, self.data, strict=True)
        else:
            read = (pandas_columns if self.library == "pandas" else narwhals_columns)(self.data)
        return (x._replace(name=name) for x, name in zip(read, self.names, strict=True))

    def block(self) -> tuple[NDArray[Any], bool] | None:
        """Plain numbers as one array, if they come so, and whether it is the frame's memory."""
        if isinstance(self.data, list):
            return None
        if self.library == "pyarrow":
            columns = self.data.to_native().columns
            if {str(x.type) for x in columns} not in ({"float"}, {"double"}):
                return None
            # Arrow's columns lie apart, and are joined faster one after the other than by rows.
            return np.stack([x.to_numpy() for x in columns]).T, False
        if self.library == "pandas":
            dtypes = set(self.data.dtypes.tolist())
            if not all(isinstance(x, np.dtype) and x.kind in "biuf" for x in dtypes):
                return None
            if len(dtypes) != 1:
                return self.data.to_numpy(np.float64), False
            values = self.data.to_numpy()
            return values, np.may_share_memory(values, self.data.iloc[:, 0].to_numpy())
        import narwhals.stable.v2 as nw

        dtypes = self.data.schema.dtypes()
        if not any(all(x == floats for x in dtypes) for floats in (nw.Float32, nw.Float64)):
            return None
        values = self.data.to_numpy() if dtypes else np.empty(self.data.shape)
        # polars lends its memory read-only, and makes copies writable.
        return values, not values.flags.writeable


def is_frame(X: object) -> bool:
    """Whether ``X`` looks like a frame or a Series. It imports nothing."""
    return hasattr(type(X), "columns") or hasattr(type(X), "to_frame")


def as_frame(X: Any, argument: str, wanted: Names | None = None) -> Frame | None:
    """``None`` if ``X`` has no named columns. ``wanted`` tells a pandas row from a column."""
    if isinstance(X, np.ndarray):
        return _of_records(X, argument) if X.dtype.names else None
    if not is_frame(X):
        return None
    if _is_pandas(X):
        if X.ndim == 1 and wanted and len(X) >= len(wanted) > 1 and X.index.isin(wanted).any():
            # A row, such as `frame.iloc[0]` or `frame.mean()`.
            X = X.to_frame().T
        read = _of_pandas
    elif (X := _wrapped(X, argument)) is None:
        return None
    else:
        read = _of_narwhals
    if len(X.shape) > 1:
        return read(X)
    is_named = X.name is not None and str(X.name) != ""
    return read(X.to_frame())._replace(is_series=True, is_named=is_named)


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


def _of_pandas(data: Any) -> Frame:
    return Frame(data, column_names(data), data.index.copy(), "pandas")


def _of_narwhals(data: Any) -> Frame:
    frame = Frame(data, tuple(data.columns), None, data.implementation.value)
    # Arrow and Parquet store a pandas index as columns, and Arrow's metadata names them.
    stored = getattr(getattr(data.to_native(), "schema", None), "pandas_metadata", None) or {}
    marked = stored.get("index_columns", [])
    index = [name for name in data.columns if name in marked or name.startswith("__index_level_")]
    if not index:
        return frame
    if marked and find_spec("pandas"):
        frame = frame._replace(row_index=data.to_native().select(index).to_pandas().index)
    return frame.take([k for k, name in enumerate(frame.names) if name not in index])


def _of_records(X: NDArray[Any], argument: str) -> Frame:
    names, columns = X.dtype.names or (), []
    for name in names:
        column: Any = np.atleast_1d(X[name])
        if column.ndim != 1:
            raise ValueError(
                f"{argument}[{name!r}] has shape {column.shape}; it must be one column"
            )
        if np.ma.is_masked(column):
            column = np.array(column.tolist(), object)
        columns.append(np.asarray(column))
    return Frame(columns, names)
