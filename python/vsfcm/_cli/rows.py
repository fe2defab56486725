"""Finds the rows that are no samples: blank ones, units, repeated headers, totals and notes."""

import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from vsfcm._cli.messages import InputError
from vsfcm._cli.source import Source, may_hold
from vsfcm._input.text import is_quantity

#: For each reason, positions in the table.
Aside = dict[str, NDArray[np.intp]]

_TOTAL = (
    r"(?i)^\s*((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt\w*|insgesamt|average|mean"
    r"|median|total .*|.* total)\s*:?\s*$"
)
_COMMENT = re.compile(r"#\s|//|\*|```")
_SPACES = " \t\r\n\u00a0"
_SAMPLE_ROWS = 50
#: Of a wide table fewer rows are looked at: about this many cells, but at least this many rows.
_SAMPLE_CELLS = 100_000
_MIN_SAMPLE_ROWS = 10
#: A row's label, such as "Total", stands in one of so many first columns.
_LABEL_COLUMNS = 3
#: Below the header, a survey's export may have the questions, and then their codes.
_MAX_LABEL_ROWS = 3
#: A sum of fewer numbers may be chance.
_MIN_TERMS = 10


def rows_aside(source: Source, options: Namespace, markers: set[str]) -> Aside:
    table, first = source.table, source.first_row
    for span in options.exclude + options.keep:
        if not first <= span[0] <= span[-1] < first + len(table):
            raise InputError(
                f"there is no row {span[0] if span[0] < first else span[-1]} to exclude or keep: "
                f"the data are rows {first} to {first + len(table) - 1}"
            )
    excluded, kept = (
        np.array([number - first for span in spans for number in span], np.intp)
        for spans in (options.exclude, options.keep)
    )
    aside = {"excluded": np.unique(excluded)}
    if not source.is_typed:
        for reason, rows in _suspects(source, markers):
            aside[reason] = np.setdiff1d(rows, np.concatenate([kept, *aside.values()])).astype(int)
    return {reason: rows for reason, rows in aside.items() if len(rows)}


def find_sums(columns: list[NDArray[np.float64]]) -> list[int]:
    """The first or last row, if it holds the sums of the others, whatever it is called."""

    def is_sum(values: NDArray[np.float64], row: int) -> bool:
        # The first test spares a pass over nearly every column.
        if not 2 * np.fmax.reduce(values[1:-1][:_SAMPLE_ROWS], initial=0) < values[row] < np.inf:
            return False
        is_equal = np.isclose(2 * values[row], np.nansum(values), rtol=1e-4, atol=0)
        return bool(is_equal and np.count_nonzero(values > 0) > _MIN_TERMS)

    ends = (0, len(columns[0]) - 1) if columns else ()
    return [row for row in ends if any(is_sum(values, row) for values in columns)]


def _suspects(source: Source, markers: set[str]) -> Iterator[tuple[str, Any]]:
    table = source.table
    lone = _blank(table.columns[1:] or table.columns)
    blank = np.intersect1d(lone, _blank(table.columns[:1])) if len(lone) else lone
    yield "blank", blank
    if source.header:
        k = next(k for k, name in enumerate(source.header) if name.strip())
        same = _where(pc.equal(table[k], source.header[k]))
        rows = zip(same, _cells(table, same), strict=True)
        yield "the header again", [k for k, row in rows if row == [*map(str.strip, source.header)]]
    n_head = np.clip(_SAMPLE_CELLS // table.num_columns, _MIN_SAMPLE_ROWS, _SAMPLE_ROWS)
    head = np.setdiff1d(np.arange(min(len(table), n_head + len(blank))), blank)[:n_head]
    sample = _cells(table, head)
    columns = _values(sample[1:], markers)
    measured = [2 * sum(map(is_quantity, own[:9])) > len(own[:9]) for own in columns]
    yield "units or labels", head[: _count_label_rows(sample, measured, markers)]
    if any(measured):
        yield "totals", _totals(table, measured, markers)
    if table.num_columns > 2:
        yield "a note", _notes(table, lone, blank)


def _notes(table: Any, lone: NDArray[np.intp], blank: NDArray[np.intp]) -> list[int]:
    """Of the rows with a first cell alone: comments, and several words below the last full row."""
    below = lone[lone == np.arange(len(table) - len(lone), len(table))]
    end, rows = below[0] if len(below) else len(table), np.setdiff1d(lone, blank)
    return [
        int(k)
        for k, (cell,) in zip(rows, _cells(table.select([0]), rows), strict=True)
        if not is_quantity(cell) and (_COMMENT.match(cell) or (k >= end and " " in cell))
    ]


def _where(mask: Any) -> NDArray[np.intp]:
    return np.asarray(pc.indices_nonzero(mask.combine_chunks()), np.intp)


def _blank(columns: list[Any]) -> NDArray[np.intp]:
    """The rows that have nothing in any of the columns."""
    if not all(column.null_count or may_hold(column, _SPACES) for column in columns):
        return np.empty(0, np.intp)
    mask = True
    for column in sorted(columns, key=lambda column: column.null_count):
        mask = pc.and_(mask, pc.utf8_is_space(column).fill_null(True))
        if not pc.any(mask).as_py():
            break
    return _where(mask)


def _cells(table: Any, rows: NDArray[np.intp]) -> list[list[str]]:
    if not len(rows):
        return []
    # `take` would first join all the chunks of each column.
    wanted = np.zeros(rows[-1] + 1 - rows[0], bool)
    wanted[rows - rows[0]] = True
    columns = table.slice(rows[0], len(wanted)).filter(wanted).to_pydict().values()
    return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]


def _values(rows: list[list[str]], markers: set[str]) -> list[list[str]]:
    """Each column's cells that are not missing."""
    return [[cell for cell in column if cell not in markers] for column in zip(*rows, strict=True)]


def _count_label_rows(rows: list[list[str]], measured: list[bool], markers: set[str]) -> int:
    count, limit = 0, min(_MAX_LABEL_ROWS, len(rows) - 1)
    while count < limit and _is_units(
        rows[count], _values(rows[count + 1 :], markers), measured, markers
    ):
        count += 1
    return count


def _is_units(
    row: list[str], columns: list[list[str]], measured: list[bool], markers: set[str]
) -> bool:
    """Words of its own above the numbers, and no number."""
    above = [(x, own) for x, own, is_so in zip(row, columns, measured, strict=True) if is_so]
    if any(is_quantity(cell) for cell, _ in above):
        return False
    words = sum(cell not in markers and cell not in own for cell, own in above)
    # One word, or only dashes, needs the rest of the row to be empty.
    is_bare = words == sum(cell not in markers for cell in row) and "" in row
    return words > 1 or is_bare or words == len(row)


def _totals(table: Any, measured: list[bool], markers: set[str]) -> list[int]:
    """Rows that are called a total, and have no other words. They are few, unlike a brand."""
    found = []
    for k, column in enumerate(table.columns[:_LABEL_COLUMNS]):
        # Subtotals show near an end too, so a long table without any is not searched.
        ends = column[:1000], column[max(len(column) - 1000, 0) :]
        if not any(pc.any(pc.match_substring_regex(end, _TOTAL)).as_py() for end in ends):
            continue
        called = _where(pc.match_substring_regex(column, _TOTAL))
        has_words = not all(is_so for j, is_so in enumerate(measured) if j != k)
        bare = [
            position
            for position, row in zip(called, _cells(table, called), strict=True)
            if all(x in markers or is_quantity(x) for x in row[:k] + row[k + 1 :])
        ]
        # Without other text to lack, only the place at the end tells a total from a value.
        is_at_end = called[0] >= len(table) - 2 * len(called) - 3 and len(called) <= 4
        is_subtotal = pc.all(pc.match_substring(column.take(called), "total", ignore_case=True))
        is_rare = len(called) == 1 or called[-1] == len(table) - 1
        if 2 * len(bare) > len(called) and (
            has_words or is_at_end or (is_subtotal.as_py() and is_rare)
        ):
            found += bare
    return found
