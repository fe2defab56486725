"""A file's cells as they came, and what it takes to write them back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import pyarrow as pa

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass
class Source:
    #: Text with null for an empty cell; from Parquet, any type. The names are `unique_names`.
    table: Any
    #: As it was written; ``None`` if the file has none.
    header: list[str] | None
    #: The number of the table's first row, as a spreadsheet shows it.
    first_row: int = 1
    #: The rows above the header that are not blank, by their numbers.
    titles: dict[int, str] = field(default_factory=dict)
    #: ``None`` unless the file is delimited text.
    separator: str | None = None
    encoding: str = "utf-8"
    #: Columns whose numbers the file holds as numbers, so that their point is beyond doubt.
    numeric: frozenset[str] = frozenset()
    #: Parquet has no units, totals or notes among its rows.
    is_typed: bool = False

    def forget_rows(self) -> None:
        """Their text is the larger part of the memory."""
        self.table = self.table.schema.empty_table()


def unique_names(header: Iterable[str]) -> list[str]:
    """Without stray space. Blank and repeated names become what pandas would make them."""
    names = [" ".join(name.split()) or f"Unnamed: {k}" for k, name in enumerate(header)]
    taken, seen = set(names), set()
    for k, name in enumerate(names):
        if name in seen:
            names[k] = next(new for n in count(1) if (new := f"{name}.{n}") not in taken)
            taken.add(names[k])
        seen.add(name)
    return names


def text_table(rows: Sequence[Sequence[str]], names: list[str]) -> Any:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pa.table([pa.array([x or None for x in own], pa.string()) for own in columns], names)


def may_hold(column: Any, characters: str) -> bool:
    """Searches the bytes behind a column of text, which is far quicker than a search by cell."""
    needles = [character.encode() for character in characters]
    buffers = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    return any(needle in buffer for buffer in buffers for needle in needles)
