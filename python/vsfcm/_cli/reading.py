"""Reads a file of any format, which its name tells."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from vsfcm._cli.delimited import read_delimited
from vsfcm._cli.header import HEAD_ROWS, find_top
from vsfcm._cli.messages import InputError, listed, quoted
from vsfcm._cli.source import PARQUET, WORKBOOKS, Source, text_table, unique_names


def read(options: Namespace) -> Source:
    suffix = Path(options.file).suffix.lower()
    if suffix in PARQUET:
        return _parquet(options.file)
    return _workbook(options) if suffix in WORKBOOKS else read_delimited(options)


def _parquet(file: str) -> Source:
    import pyarrow.parquet as pq

    try:
        with open(file, "rb") as opened:
            table = pq.ParquetFile(opened).read()
    except pa.ArrowInvalid as error:
        raise InputError(f"{file} cannot be read as Parquet: {error}") from None
    names = unique_names(table.column_names)
    renamed = table.rename_columns(names).replace_schema_metadata(table.schema.metadata)
    return Source(renamed, table.column_names, is_typed=True)


def _workbook(options: Namespace) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open(options.file, "rb") as opened:
            sheet = _sheet(CalamineWorkbook.from_filelike(opened), options.sheet)
            cells = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{options.file} cannot be read as a workbook: {error}") from None
    rows = [[_text(cell) for cell in row] for row in cells]
    top = find_top(rows[: (options.skip or 0) + HEAD_ROWS], options)
    numeric = frozenset(
        name
        for name, *column in zip(top.names, *cells[top.n_rows :], strict=True)
        if any(type(cell) in (int, float) for cell in column)
    )
    table = text_table(rows[top.n_rows :], top.names)
    return Source(table, top.header, top.n_rows + 1, top.titles, None, "utf-8-sig", numeric)


def _sheet(book: Any, wanted: str | None) -> Any:
    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        sheets = [*map(load, names)]
        filled = [sheet for sheet in sheets if sheet.height]
        # A sheet of one column beside a table holds notes.
        tables = [sheet for sheet in filled if sheet.width > 1] or filled or sheets[:1]
        if len(tables) == 1:
            return tables[0]
    elif wanted in names:
        return load(wanted)
    elif wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return load(names[int(wanted) - 1])
    raise InputError(f"the workbook's sheets are {listed(map(quoted, names))}; pass one as --sheet")


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
