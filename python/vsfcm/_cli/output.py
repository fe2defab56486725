"""Writes a file's rows back as they came, with their labels and memberships."""

import codecs
import gzip
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vsfcm._cli.messages import InputError
from vsfcm._cli.numbers import plain_numbers
from vsfcm._cli.samples import Samples
from vsfcm._cli.source import PARQUET, WORKBOOKS, may_hold
from vsfcm._results.saving.archive import replacing

_BATCH_CELLS = 1 << 19
#: Each column of a batch takes several calls, which must be worth it in a wide table too.
_MIN_BATCH_ROWS = 500
#: Memberships are written to four decimals, which are looked up.
_STEPS = 10_000
_FORMULA = r"^(\s*[-+=@]|[\t\r])"
#: Signed numbers, and dashes that stand for a missing value.
_HARMLESS = r"^\s*(-+|[-+][$€£¥₹]?[\d.,'\x{2019}\p{Z}]+([eE][-+]?\d+)?([%$€£¥₹]|[°\pL]{1,3})?)\s*$"


def check_outputs(outputs: dict[str, str | None], inputs: list[str]) -> None:
    """Refuses before any work what could not be written, or would replace another file in use."""
    taken: dict[str, str] = {}
    for flag, name in outputs.items():
        if name is None or (flag, name) == ("--out", "-"):
            continue
        path = Path(os.path.realpath(name))
        if path.exists() and any(os.path.samestat(path.stat(), _stat(x)) for x in inputs):
            raise InputError(f"{flag} {name} would replace an input; choose another name")
        if (other := taken.setdefault(str(path), flag)) != flag:
            raise InputError(f"{other} and {flag} both name {name}; choose another name")
        if name == "-" or (path.exists() and not path.is_file()):
            raise InputError(f"{flag} must name a file, which {name} is not")
        if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
            raise InputError(f"{flag} {name}: the folder does not exist, or cannot be written to")
        if flag == "--out" and path.suffix.lower() in (*WORKBOOKS, ".json", ".zip", ".bz2", ".zst"):
            raise InputError(f"--out writes .csv, .tsv, .gz or .parquet, not {path.suffix}")


def _stat(name: str) -> os.stat_result:
    return os.fstat(0) if name == "-" else os.stat(name)


def write_rows(samples: Samples, found: Any, name: str) -> list[str]:
    """``found`` has a row for each sample. Returns what the user should know."""
    source, notes = samples.source, []
    if samples.aside:
        rows = np.full(len(source.table), -1)
        rows[samples.positions] = np.arange(len(found))
        found = found.take(pa.array(rows, mask=rows < 0))
    taken = {name.casefold() for name in source.table.column_names}
    suffixes = (f"_{n}" * (n > 1) for n in count(1))
    suffix = next(x for x in suffixes if taken.isdisjoint(own + x for own in found.column_names))
    added = [own + suffix for own in found.column_names]
    if suffix:
        notes.append(f"the file has such columns already, so the new ones are {added[0]} and so on")
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer if name == "-" else stack.enter_context(replacing(name))
        if name.lower().endswith(PARQUET):
            _write_parquet(samples, found, added, file)
            return notes
        if name.lower().endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0))
        own = source.separator if name == "-" or source.separator != "\t" else None
        separator = "\t" if ".tsv" in Path(name.lower()).suffixes else own or ","
        if escaped := _write_text(samples, found, added, separator, file):
            notes.append(f"{escaped:,} cells got a ' in front, so that no spreadsheet runs them")
    return notes


def _write_parquet(samples: Samples, found: Any, added: list[str], file: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    table, header = samples.source.table, samples.source.header
    names = header if header and len(set(header)) == len(header) else table.column_names
    columns = [*table.columns, *found.columns]
    pq.write_table(pa.table(columns, [*names, *added], metadata=table.schema.metadata), file)


def _write_text(
    samples: Samples, found: Any, added: list[str], separator: str, file: IO[bytes]
) -> int:
    """Arrow's own writer would put quotes around every cell, since all of them are text."""
    source, mark = samples.source, (samples.source.separator and samples.decimal) or "."
    shares = pa.array([f"{k / _STEPS:.4f}".replace(".", mark) for k in range(_STEPS + 1)])
    size = max(_BATCH_CELLS // (source.table.num_columns + len(added)), _MIN_BATCH_ROWS)

    def batch(start: int) -> tuple[Any, int]:
        labels, *memberships = found.slice(start, size).columns
        steps = (pc.add(pc.multiply(x, _STEPS), 0.5).cast("int32", safe=False) for x in memberships)
        columns = [*source.table.slice(start, size).columns, labels, *map(shares.take, steps)]
        return _lines(columns, separator, mark)

    def batches() -> Iterator[tuple[Any, int]]:
        if source.header:
            names, formulas = _written(pa.chunked_array([source.header + added]), separator, mark)
            yield f"{separator.join(names.to_pylist())}\n".encode(), formulas
        starts, ahead = range(0, len(found), size), 4 * pa.cpu_count()
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            for first in range(0, len(starts), ahead):
                yield from pool.map(batch, starts[first : first + ahead])

    encoder, escaped = codecs.getincrementalencoder(source.encoding)(), 0
    for lines, formulas in batches():
        file.write(lines if source.encoding == "utf-8" else encoder.encode(str(lines, "utf-8")))
        escaped += formulas
    return escaped


def _lines(columns: list[Any], separator: str, mark: str) -> tuple[Any, int]:
    """In UTF-8; and how many cells were formulas."""
    cells, counts = zip(*(_written(x, separator, mark) for x in columns), strict=True)
    last = pc.binary_join_element_wise(cells[-1], "\n", "", null_handling="replace")
    lines = pc.binary_join_element_wise(*cells[:-1], last, separator, null_handling="replace")
    return lines.chunk(0).buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()], sum(counts)


def _written(column: Any, separator: str, mark: str) -> tuple[Any, int]:
    """The cells as they stand in the file, and how many of them were formulas."""
    try:
        texts = column.cast(pa.string())
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        # Lists, records and bytes from Parquet.
        cells = [None if x is None else str(x) for x in column.to_pylist()]
        texts = pa.chunked_array([cells], pa.string())
    # A slice shares the bytes of its whole chunk, so it is copied before they are searched.
    texts, escaped = pa.chunked_array([pa.concat_arrays(texts.chunks)]), 0
    if may_hold(texts, "-+=@\t\r") and plain_numbers(texts, mark) is None:
        is_formula = pc.match_substring_regex(texts, _FORMULA)
        if pc.any(is_formula).as_py():
            is_formula = pc.and_not(is_formula, pc.match_substring_regex(texts, _HARMLESS))
            texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
            escaped = pc.sum(is_formula).as_py()
    if may_hold(texts, f'{separator}"\r\n'):
        inner = pc.replace_substring(texts, '"', '""')
        is_special = pc.match_substring_regex(texts, rf'[\x{ord(separator):02x}"\r\n]')
        texts = pc.if_else(is_special, pc.binary_join_element_wise('"', inner, '"', ""), texts)
    return texts, escaped
