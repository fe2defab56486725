"""Reads the columns of any data frame as numbers, times or text, and writes their values back.

narwhals serves polars, Arrow and the rest. pandas is read directly, since narwhals refuses its
repeated column names and calls a column of number objects text.
"""

from collections.abc import Hashable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.objects import as_floats, is_missing

#: Times are in seconds: since 1970 in UTC, or for ``"time"`` since midnight. ``"text"`` has not
#: been declared a category, and may yet turn out to be dates, numbers or names.
Kind = Literal["number", "date", "datetime", "time", "duration", "category", "text"]

DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Column(NamedTuple):
    name: Hashable
    kind: Kind
    #: Numbers with NaN for a missing value; for text, indices into ``texts`` with -1 for one.
    values: NDArray[Any]
    #: The distinct values. They are made Python strings only by `spellings`.
    texts: Any = ()

    @property
    def is_text(self) -> bool:
        return self.kind in ("category", "text")

    def spellings(self, step: int = 1) -> list[str]:
        texts = self.texts[::step]
        return [_spelt(x) for x in (texts.to_list() if hasattr(texts, "to_list") else texts)]

    def counts(self) -> NDArray[np.intp]:
        """How many rows have each text."""
        return np.bincount(self.values + 1, minlength=len(self.texts) + 1)[1:]

    def cell(self, text: int) -> str:
        """Names the first cell that holds one of the ``texts``."""
        row = int(np.argmax(self.values == text))
        return f"{_spelt(self.texts[text])!r:.60} in row {row}"


class Unreadable(NamedTuple):
    name: Hashable
    #: Completes "the column ...".
    problem: str


def pandas_columns(frame: Any) -> Iterator[Column | Unreadable]:
    import pandas as pd

    for name, column in frame.items():
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.to_timestamp()
        dtype = column.dtype
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            yield Column(name, "number", column.to_numpy())
        elif dtype.kind in "biuf":
            # Nullable and Arrow dtypes have a NumPy twin, and sparse ones a subtype.
            twin = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))
            floats = np.float32 if twin == np.float32 else np.float64
            yield Column(name, "number", column.to_numpy(floats, na_value=np.nan))
        elif isinstance(dtype, pd.CategoricalDtype):
            yield Column(name, "category", column.cat.codes.to_numpy(np.int32), dtype.categories)
        elif isinstance(dtype, pd.ArrowDtype):
            import narwhals.stable.v2 as nw
            import pyarrow as pa

            table = nw.from_native(pa.table({"": pa.array(column)}))
            yield next(narwhals_columns(table))._replace(name=name)
        elif dtype.kind in "mM":
            naive = column.dt.tz_convert(None) if getattr(dtype, "tz", None) else column
            yield array_column(name, naive.to_numpy())
        elif isinstance(dtype, pd.StringDtype) or pd.api.types.infer_dtype(column) == "string":
            yield Column(name, "text", *column.factorize())
        else:
            yield array_column(name, column.to_numpy(object))


def narwhals_columns(frame: Any) -> Iterator[Column | Unreadable]:
    import narwhals.stable.v2 as nw

    for column in frame.iter_columns():
        name, dtype = column.name, column.dtype
        if dtype.is_numeric() or dtype == nw.Boolean:
            # Arrow refuses to round integers above 2^53, which NumPy does.
            is_plain = frame.implementation.is_pyarrow() or not column.null_count()
            exact = dtype == nw.Float32 or (dtype.is_integer() and dtype != nw.Int128 and is_plain)
            yield Column(name, "number", (column if exact else column.cast(nw.Float64)).to_numpy())
        elif dtype == nw.Categorical and (coded := _arrow_dictionary(column)):
            yield Column(name, "category", *coded)
        elif dtype in (nw.String, nw.Categorical, nw.Enum):
            column = column.cast(nw.String)
            texts = column.drop_nulls().unique(maintain_order=True)
            yield Column(name, "text" if dtype == nw.String else "category", *_coded(column, texts))
        elif dtype in (nw.Date, nw.Datetime, nw.Duration):
            yield array_column(name, column.to_numpy())
        elif dtype in (nw.Time, nw.Object, nw.Unknown):
            yield array_column(name, np.fromiter(column.to_list(), object))
        else:
            yield Unreadable(name, f"has the type {dtype!s:.60}; {_UNUSABLE}")


def _arrow_dictionary(column: Any) -> tuple[NDArray[np.int32], Any] | None:
    """Its own codes, which spare hashing every cell."""
    import narwhals.stable.v2 as nw

    if not column.implementation.is_pyarrow() or column.to_native().num_chunks != 1:
        return None
    coded = column.to_native().chunk(0)
    if coded.type.value_type != "string" or coded.dictionary.null_count:
        return None
    texts = nw.from_native(
        nw.get_native_namespace(column).chunked_array([coded.dictionary]), series_only=True
    )
    return coded.indices.cast("int32").fill_null(-1).to_numpy(), texts


def _coded(column: Any, texts: Any) -> tuple[NDArray[np.int32], Any]:
    """narwhals has no `factorize`, and its `replace_strict` goes through Python lists."""
    native, distinct = column.to_native(), texts.to_native()
    if column.implementation.is_pyarrow():
        import pyarrow.compute as pc

        return pc.index_in(native, distinct).fill_null(-1).to_numpy(), texts
    indices = np.arange(len(texts), dtype=np.int32)
    if column.implementation.is_polars():
        return native.replace_strict(distinct, indices, default=-1).to_numpy(), texts
    return column.replace_strict(texts.to_list(), indices.tolist(), default=-1).to_numpy(), texts


_UNUSABLE = "only real numbers, times and text can be clustered, so convert or ignore it"


def array_column(name: Hashable, cells: NDArray[Any]) -> Column | Unreadable:
    if cells.dtype.kind in "biuf":
        return Column(name, "number", cells)
    if cells.dtype.kind == "m":
        return Column(name, "duration", cells / np.timedelta64(1, "s"))
    if cells.dtype.kind == "M":
        cells = cells.astype("M8[D]") if np.datetime_data(cells.dtype)[0] in "YM" else cells
        return instants(name, (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if (numbers := as_floats(cells := cells.astype(object, copy=False))) is not None:
        return Column(name, "number", numbers)
    codes: dict[Any, int] = {}
    usable = str | bytes | date | time | timedelta | np.datetime64 | np.timedelta64
    for row, cell in enumerate(cells):
        if not (isinstance(cell, usable) or is_missing(cell) or _is_number(cell)):
            return Unreadable(name, f"holds {cell!r:.60} in row {row}; {_UNUSABLE}")
    indices = (-1 if is_missing(x) else codes.setdefault(x, len(codes)) for x in cells)
    column = Column(name, "text", np.fromiter(indices, np.int32), list(codes))
    return as_times(column, column.texts) or column


def as_times(column: Column, times: Sequence[Any]) -> Column | None:
    """The column, if the ``times`` that stand for its texts are of one kind. None is missing."""
    times = [_python_time(x) for x in times]
    kinds = {_time_kind(x) for x in times if x is not None}
    kind: Kind | None = next(iter(kinds)) if kinds else "number"
    if len(kinds) > 1 or kind is None:
        return None
    seconds = np.array([*map(_seconds, times), np.nan])[column.values]
    return instants(column.name, seconds) if kind == "date" else Column(column.name, kind, seconds)


def instants(name: Hashable, seconds: NDArray[np.float64]) -> Column:
    has_clock = (np.floor(seconds / DAY) * DAY < seconds).any()
    return Column(name, "datetime" if has_clock else "date", seconds)


def show(value: float, kind: Kind = "number") -> str:
    """A value as people write it: to four digits but never rounded to tens, or as a time."""
    if kind == "number" or not abs(value) < 6e10:
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    if kind == "duration":
        units = (DAY, "days"), (3600, "h"), (60, "min"), (1, "s")
        length, unit = next((pair for pair in units if abs(value) >= pair[0]), units[-1])
        return f"{show(value / length)} {unit}"
    text = str(np.datetime64(round(value + DAY / 2 * (kind == "date")), "s")).replace("T", " ")
    return text[:10] if kind == "date" else text[11:] if kind == "time" else text


def _is_number(cell: object) -> bool:
    return as_floats(np.fromiter([cell], object)) is not None


def _python_time(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    return value


def _time_kind(value: object) -> Kind | None:
    kinds: dict[type, Kind] = {date: "date", time: "time", timedelta: "duration"}
    return next((kind for known, kind in kinds.items() if isinstance(value, known)), None)


def _seconds(value: date | time | timedelta | None) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, time):
        value = datetime.combine(_EPOCH, value, UTC)
    elif value is None:
        return np.nan
    elif not isinstance(value, datetime):
        value = datetime.combine(value, time())
    return ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH).total_seconds()


def _spelt(value: Any) -> str:
    """A code is the same whether it was read as 1, 1.0 or "1"."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
