"""Finds the header among a sheet's first rows."""

from argparse import Namespace
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from vsfcm._cli.messages import InputError, quoted
from vsfcm._cli.source import unique_names
from vsfcm._input.text import is_quantity

#: How many rows, after those that are skipped, show the layout.
HEAD_ROWS = 200
#: So many rising numbers are no chance: they name the columns, as times or wavelengths do.
_RISING = 6

Rows = Sequence[Sequence[str]]


class Top(NamedTuple):
    header: list[str] | None
    names: list[str]
    #: How many rows lie above the data, the header among them.
    n_rows: int
    titles: dict[int, str]


def find_top(rows: Rows, options: Namespace) -> Top:
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    start = options.skip or 0
    counts = sorted(filter(None, filled[start:]))
    if not counts:
        raise InputError("there are no rows" + f" after --skip {start}" * bool(start))
    # A title fills at most half as many cells as the fuller rows do.
    is_given = options.skip is not None or options.header is False
    most = 0 if is_given else counts[len(counts) * 3 // 4] / 2
    at = next(k for k in range(start, len(rows)) if filled[k] > most and not _is_comment(rows, k))
    titles = {k + 1: " ".join(filter(None, rows[k])) for k in range(at) if filled[k]}
    first, below = list(rows[at]), rows[at + 1 :]
    if options.header is False:
        return Top(None, [f"column_{k + 1}" for k in range(len(first))], at, titles)
    if options.header is None and (cell := _data_cell(first, below)):
        raise InputError(
            f"row {at + 1} should name the columns, but holds {quoted(cell)}; pass --no-header if "
            "it is data, --header if these are the names, or --skip N if they come after row N"
        )
    return Top(first, unique_names(first), at + 1, titles)


def with_row_names(top: Top, rows: Rows) -> Top:
    """R writes a name before each row, but no cell above those names. This adds the cell."""
    below = [row for row in rows[top.n_rows :] if row]
    if not top.header or {len(row) for row in below} != {len(top.header) + 1}:
        return top
    # Rows that merely end in a separator have nothing in their last cell.
    if len({row[0] for row in below}) < len(below) or not any(row[-1].strip() for row in below):
        return top
    header = ["", *top.header]
    return top._replace(header=header, names=unique_names(header))


def _is_comment(rows: Rows, k: int) -> bool:
    """A header may begin with # too, but then it is as long as the row below."""
    is_marked = rows[k][0].startswith("#") and k + 1 < len(rows)
    return is_marked and len(rows[k]) != len(rows[k + 1])


def _data_cell(first: list[str], below: Rows) -> str | None:
    """A cell which shows that the row is no header."""
    if quantities := [cell for cell in first if is_quantity(cell.strip()) and _is_bare(cell)]:
        return None if _is_series(quantities) else quantities[0]
    others = [row for row in below if len(row) == len(first) and list(row) != first]
    recurring = [x for k, x in enumerate(first) if x and any(row[k] == x for row in others)]
    return recurring[0] if 2 * len(recurring) > len(first) else None


def _is_bare(cell: str) -> bool:
    """Names such as ``24h`` or ``2023 sales`` end in a letter."""
    return not cell.strip()[-1].isalpha()


def _is_series(cells: list[str]) -> bool:
    try:
        steps = [b - a for a, b in pairwise(map(float, cells))]
    except ValueError:
        return False
    is_even = len(steps) > 1 and len(set(steps)) == 1
    return (is_even or len(cells) >= _RISING) and min(steps) > 0
