"""Turns columns of text into numbers, dates and categories."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from shlex import quote
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vsfcm._cli.cells import CellError, distinct
from vsfcm._cli.dates import is_compact_date, read_dates
from vsfcm._cli.messages import InputError, listed, quoted
from vsfcm._cli.missing import missing_texts
from vsfcm._cli.numbers import (
    are_answers,
    are_plain,
    assumed_mark,
    dressed_numbers,
    plain_numbers,
    proven_mark,
)
from vsfcm._cli.source import Source
from vsfcm._input.schema import Field
from vsfcm._input.text import guess_kind

#: A column's kind is judged on runs of cells from all over it; fewer in a wide table.
_RUNS = 10
_RUN_CELLS = (3, 200)
_JUDGED_CELLS = 100_000
_TRUTHS = ("false", "true")
_REGION = re.compile("[A-Z]{2,5}")


class Typed(NamedTuple):
    values: Any
    #: How it was read, where there was a choice: its unit, decimal comma or order of dates.
    reading: str = ""


class Typist:
    """``fields`` has the kinds that a model or the user has fixed."""

    def __init__(
        self,
        source: Source,
        table: Any,
        options: Namespace,
        fields: Mapping[str, Field],
        row_number: Callable[[int], int],
    ) -> None:
        self._source, self._options, self._fields = source, options, fields
        self._columns = dict(zip(table.column_names, table.columns, strict=True))
        self._row_number, self._gaps = row_number, missing_texts(options.na, is_text=False)
        self._gap_array = pa.array(self._gaps)
        self._run = int(np.clip(_JUDGED_CELLS // _RUNS // len(self._columns), *_RUN_CELLS))
        for name, column in self._columns.items():
            if _is_text(column.type) or (name in fields and fields[name].kind == "category"):
                self._columns[name] = column.cast(pa.string())
        texts = {name: x for name, x in self._columns.items() if x.type == pa.string()}
        self._samples = {name: self._sample(column) for name, column in texts.items()}
        self._kinds = {name: self._kind(name) for name in texts}
        self._marks = {
            name: "." if name in source.numeric else proven_mark(self._samples[name])
            for name, kind in self._kinds.items()
            if kind == "number"
        }
        proven = {x for name, x in self._marks.items() if x and name not in source.numeric}
        #: The file's decimal mark, if it has one.
        self.decimal: str | None = options.decimal or (proven.pop() if len(proven) == 1 else None)

    def read(self, needed: list[str], wanted: list[str]) -> dict[str, Typed]:
        """Of the columns that are merely ``wanted``, one that cannot be read stays text.

        It lets go of each column's text, so that the next column can reuse that memory.
        """
        errors: dict[str, CellError] = {}

        def one(name: str) -> Typed:
            try:
                typed = self._typed(name)
            except CellError as error:
                errors[name] = error
                return Typed(self._category(name))
            del self._columns[name]
            return typed

        chosen = {*needed, *wanted}
        self._columns = {name: x for name, x in self._columns.items() if name in chosen}
        names = list(self._columns)
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            columns = dict(zip(names, pool.map(one, names), strict=True))
        if bad := [name for name in needed if name in errors]:
            others = f". Also unreadable: {listed(map(quoted, bad[1:]))}" * (len(bad) > 1)
            raise InputError(self._explained(bad[0], errors[bad[0]]) + others)
        return columns

    def _sample(self, column: Any) -> list[str]:
        cells = self._runs(column)
        if 2 * len(cells) < _RUNS * self._run < len(column):
            # The runs may have missed the few values.
            cells = self._runs(self._cleaned(column).drop_null())
        return cells

    def _runs(self, column: Any) -> list[str]:
        step = max(self._run, -(-len(column) // _RUNS))
        runs = (column.slice(start, self._run).to_pylist() for start in range(0, len(column), step))
        cells = (cell.strip() for run in runs for cell in run if cell)
        return [cell for cell in cells if cell not in self._gaps]

    def _kind(self, name: str) -> str:
        counts, field = Counter(self._samples[name]), self._fields.get(name)
        if field and field.kind != "number":
            return {"category": "text", "duration": "number"}.get(field.kind, "date")
        if counts and all(text.lower() in _TRUTHS for text in counts):
            return "truth"
        if field or are_plain(counts):
            return "number"
        if counts and all(map(is_compact_date, counts)):
            return "date"
        kind = guess_kind(list(counts), np.array(list(counts.values()), np.intp))
        return "text" if kind == "number" and are_answers(list(counts)) else kind

    def _typed(self, name: str) -> Typed:
        column, kind = self._columns[name], self._kinds.get(name)
        if kind is None:
            return Typed(column)
        if kind == "text":
            return Typed(self._category(name))
        if kind == "number":
            return self._numbers(name)
        if kind == "date":
            return self._dates(name)
        truths = pc.index_in(pc.utf8_lower(cleaned := self._cleaned(column)), pa.array(_TRUTHS))
        is_whole = truths.null_count == cleaned.null_count
        return Typed(truths.cast(pa.float64()) if is_whole else self._category(name))

    def _cleaned(self, column: Any) -> Any:
        column = pc.utf8_trim_whitespace(column)
        return pc.if_else(pc.is_in(column, self._gap_array), None, column)

    def _dates(self, name: str) -> Typed:
        column, order = self._columns[name], self._options.dates
        if any(":" in text for text in self._samples[name]):
            return Typed(*read_dates(self._cleaned(column), order))
        # Days repeat, so each is read once.
        texts, codes = distinct(column)
        days, reading = read_dates(self._cleaned(texts), order)
        return Typed(days.take(pa.array(codes, mask=codes < 0)), reading)

    def _numbers(self, name: str) -> Typed:
        column, source = self._columns[name], self._source
        mark = "." if name in source.numeric else self._options.decimal or self._marks[name]
        mark = mark or self.decimal or assumed_mark(self._samples[name], source.separator)
        # The user's own markers of missing values may be numbers, such as -999.
        values, unit = None if self._options.na else plain_numbers(column, mark), ""
        if (
            values is None
            and (values := plain_numbers(column := self._cleaned(column), mark)) is None
        ):
            values, unit = dressed_numbers(column, mark)
        has_comma = mark == "," and any("," in text for text in self._samples[name])
        notes = [f"in {unit}"] * bool(unit) + ["decimal comma"] * has_comma
        return Typed(pa.array(values), ", ".join(notes))

    def _category(self, name: str) -> Any:
        texts, codes = distinct(self._columns[name])
        markers, field = missing_texts(self._options.na, is_text=True), self._fields.get(name)
        if field and field.levels:
            markers -= {*field.levels, *field.rare, *map(str.upper, field.rare)}
        elif "NA" not in self._options.na and all(
            map(_REGION.fullmatch, self._samples[name] or "-")
        ):
            # Among codes, it is North America or Namibia.
            markers.remove("NA")
        is_missing = pc.is_in(pc.utf8_trim_whitespace(texts), pa.array(markers))
        mask = np.append(is_missing.to_numpy(zero_copy_only=False), True)[codes]
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=mask), texts)

    def _explained(self, name: str, error: CellError) -> str:
        position = pc.index(pc.utf8_trim_whitespace(self._columns[name]), error.cell).as_py()
        row, problem = self._row_number(position), error.problem
        if error.may_be_gap:
            problem += (
                f"; pass --na={quote(error.cell[:50])} if it means missing, or --exclude {row}"
            )
        if name not in self._fields:
            problem += f". For the whole column there are --category and --ignore {quote(name)}"
        return f"column {quoted(name)} has {quoted(error.cell)} in row {row}, {problem}"


def _is_text(kind: Any) -> bool:
    return bool(pa.types.is_large_string(kind) or pa.types.is_string_view(kind))
