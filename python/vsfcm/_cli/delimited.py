"""Reads CSV and its kin as text, so that every cell stays as it came."""

import codecs
import csv
import io
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vsfcm._cli.header import HEAD_ROWS, Top, find_top, with_row_names
from vsfcm._cli.messages import InputError
from vsfcm._cli.source import Source, may_hold, text_table

#: In a tie the earlier wins, since text and numbers hold commas more often than tabs.
_SEPARATORS = "\t;|,"
_HEAD_BYTES = 1 << 18
_BLOCK_BYTES = 1 << 22
_BATCH_CELLS = 1 << 20
_ENCODINGS = "pass --encoding, such as cp1252 for Excel's CSV or utf-16 for its Unicode text"


def read_delimited(options: Namespace) -> Source:
    stream, encoding = _opener(options.file), options.encoding or "utf-8"
    try:
        is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}; {_ENCODINGS}") from None

    def lines() -> io.TextIOWrapper:
        return io.TextIOWrapper(stream(), "utf-8-sig" if is_utf8 else encoding, newline="")

    csv.field_size_limit(2**31 - 1)
    try:
        # Fewer rows of a wide table are enough.
        n_head = (options.skip or 0) + min(HEAD_ROWS, 10 + len(lines().readlines(_HEAD_BYTES)))
        head = list(islice(lines(), n_head))
        if "\0" in "".join(head[:1]):
            raise UnicodeError
        separator = options.sep or _separator(head[options.skip or 0 :])
        first_rows = list(islice(_rows(lines(), separator), n_head))
        top = find_top(first_rows, options)
        # With commas, a cell more in every row may as well come from a decimal comma.
        top = top if separator == "," else with_row_names(top, first_rows)
        above = _rows(lines(), separator)
        list(islice(above, top.n_rows))
        table = _regular(stream(), "utf8" if is_utf8 else encoding, separator, above.line_num, top)
        if table is None:
            table = _irregular(lines(), separator, top, options)
    except UnicodeError:
        raise InputError(f"the file is not text in {encoding}; {_ENCODINGS}") from None
    except OSError as error:
        raise InputError(f"{options.file} cannot be read: {error}") from None
    # Excel needs the byte-order mark back.
    encoding = "utf-8-sig" if stream().read(3) == codecs.BOM_UTF8 else encoding
    return Source(table, top.header, top.n_rows + 1, top.titles, separator, encoding)


def _opener(file: str) -> Callable[[], Any]:
    if file != "-" and Path(file).is_file():
        return lambda: pa.input_stream(file)
    # A pipe can be read only once.
    data = pa.py_buffer(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    return lambda: pa.input_stream(data)


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, strict=strict)


def _separator(lines: list[str]) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def agreeing(separator: str) -> int:
        widths = Counter(len(row) for row in _rows(lines, separator) if len(row) > 1)
        # Commas in one column of numbers cut every row but the header.
        is_lone = separator == "," and len(next(_rows(lines, ","), [])) == 1 and set(widths) == {2}
        numbers = all(row[-1].strip().isdigit() for row in _rows(lines[1:], ",") if row)
        return -1 if is_lone and numbers else max(widths.values(), default=0)

    best = max(_SEPARATORS, key=agreeing)
    if agreeing(best) > 0:
        return best
    widths = {len(line.split()) for line in lines if line.strip()}
    if len(lines) > 1 and min(widths, default=0) > (1 if len(widths) == 1 else 2):
        raise InputError("no comma, semicolon or tab separates the cells; pass --sep, as --sep ' '")
    return "," if agreeing(",") == 0 else ";"


def _regular(stream: Any, encoding: str, separator: str, skip: int, top: Top) -> Any:
    """``None`` if a row has the wrong length, or a quote may have swallowed some rows."""
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=top.names,
                skip_rows=skip,
                encoding=encoding,
                block_size=max(_BLOCK_BYTES, 4096 * len(top.names)),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(top.names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        if not any(_may_hold_rows(x, separator, len(top.names)) for x in table.columns):
            return table
    return None


def _may_hold_rows(column: Any, separator: str, width: int) -> bool:
    if not may_hold(column, "\n\r"):
        return False
    broken = column.filter(pc.match_substring_regex(column, "[\n\r]"))
    return (pc.max(pc.count_substring(broken, separator)).as_py() or 0) >= width - 1


def _irregular(lines: Iterable[str], separator: str, top: Top, options: Namespace) -> Any:
    """Row by row, which is slower, but can name the row at fault and fill up a note."""
    rows, size = _evened(lines, separator, top, options), _BATCH_CELLS // len(top.names) + 1
    batches = iter(lambda: list(islice(rows, size)), [])
    return pa.concat_tables(
        [text_table([], top.names), *(text_table(x, top.names) for x in batches)]
    )


def _evened(
    lines: Iterable[str], separator: str, top: Top, options: Namespace
) -> Iterator[list[str]]:
    width, number = len(top.names), top.n_rows
    # A header may end in a separator that the rows lack.
    named = max(k + 1 for k, name in enumerate(top.header or top.names) if name.strip())
    try:
        for row in islice(_rows(lines, separator, strict=True), top.n_rows, None):
            number += 1
            is_excluded = any(number in span for span in options.exclude)
            is_lone = not any(cell.strip() for cell in row[1:])
            problem = f"row {number} has {len(row)} cells, but the table has {width} columns"
            if len(row) < named and not (is_lone or is_excluded or options.pad):
                raise InputError(
                    f"{problem}; pass --pad if the last ones are missing, or --exclude {number}"
                )
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                if not is_excluded:
                    raise InputError(
                        f"{problem}; put quotes around a cell that holds {separator!r}, name every "
                        f"column, or pass --sep, --skip or --exclude {number}"
                    )
                row = [*row[: width - 1], separator.join(row[width - 1 :])]
            yield row[:width] + [""] * (width - len(row))
    except csv.Error:
        raise InputError(
            f'a quote in row {number + 1} is not closed at the end of its cell; write a " within '
            'a cell as "", and put quotes around the whole cell'
        ) from None
