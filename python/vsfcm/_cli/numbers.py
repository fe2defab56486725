"""Reads numbers as people write them: ``1.234,50 €``, ``($12)``, ``5%``, ``70 kg``."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vsfcm._cli.cells import CellError, distinct, first_cell
from vsfcm._cli.messages import quoted
from vsfcm._cli.source import may_hold

_SPACES = " \u00a0\u202f\u2009"
_GROUPING = f"'\u2019{_SPACES}"
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹]|[A-Z]{3}|kr\.?|Fr\.?"
_MINUS = "[-\u2212]"
#: As a spreadsheet's accounting format shows it.
_ZERO = rf"^([$€£¥₹][{_SPACES}]*-|-[{_SPACES}]*[$€£¥₹])$"
_BAND = re.compile(r"[<>≤≥]|\d\+|\d ?[-\u2013] ?\W?\d")
#: Such as "5+", "4 or more", "1 (not at all)" and "7 = very much".
_SCALE_POINT = re.compile(r"\d+(\+| (or|and) .+| ?[-\u2013=:(] ?[^\W\d].*)")
_MAX_ANSWERS = 12
#: Too short to be dates such as 20240131.
_PLAIN = re.compile(r"(-?(0|[1-9]\d{0,6})(\.\d+)?(\n|$))+")
#: Its mark may set off decimals or thousands.
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DIGITS = re.compile(rf"[.,]?\d[\d.,{_GROUPING}]*(?<=\d)")


def _digits(mark: str) -> str:
    group = f"[{',' if mark == '.' else '.'}{_GROUPING}]"
    # Groups of two are Indian.
    whole = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}|\d+"
    return rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


def _pattern(mark: str) -> str:
    space = f"[{_SPACES}]*"
    return (
        rf"^'?(?P<before>{_MINUS}|\(|\+)?{space}(?P<currency>{_CURRENCY})?{space}"
        rf"(?P<within>{_MINUS}|\()?{space}(?P<digits>{_digits(mark)})(?:(?P<after>-)|[.,]-)?\)?"
        rf"{space}(?P<unit>[%‰$€£¥₹]|[°\pL][\pL/.²³]*[23]?)?\)?$"
    )


_VALID = {mark: re.compile(_digits(mark)) for mark in ".,"}


def _digit_runs(texts: list[str]) -> list[str]:
    return [found[0] for found in map(_DIGITS.search, texts) if found]


def are_plain(texts: Iterable[str]) -> bool:
    """Such as ``-12.5``. One match spares each column of a wide table a closer look."""
    return bool(_PLAIN.fullmatch("\n".join(texts)))


def are_answers(texts: list[str]) -> bool:
    """A survey's few choices: bands such as ``<18`` and ``18-64``, or a scale with some labels."""
    if len(texts) > _MAX_ANSWERS:
        return False
    is_scale = all(x.isdigit() or _SCALE_POINT.fullmatch(x) for x in texts)
    is_labelled = is_scale and not all(map(str.isdigit, texts))
    return is_labelled or 2 * sum(bool(_BAND.search(x)) for x in texts) > len(texts)


def proven_mark(texts: list[str]) -> str | None:
    """The decimal mark under which more of the texts are numbers."""
    if are_plain(texts):
        return (
            "." if any("." in x and not _EITHER.fullmatch(x.lstrip("-")) for x in texts) else None
        )
    runs = [run for run in _digit_runs(texts) if not run.isdigit()]
    points, commas = (sum(bool(_VALID[mark].fullmatch(run)) for run in runs) for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def assumed_mark(texts: list[str], separator: str | None) -> str:
    """For a column that proves nothing, in a file that does not either."""
    runs = _digit_runs(texts)
    doubtful = [run for run in runs if _EITHER.fullmatch(run)]
    # Three decimals in every cell are usual. Beside whole numbers, they may be thousands.
    is_usual = len(doubtful) == len(runs) and "," not in "".join(runs) and separator != ";"
    if doubtful and not is_usual:
        cell = next(text for text in texts if doubtful[0] in text)
        raise CellError(
            cell, "which may have decimals or thousands; pass --decimal . or --decimal ,"
        )
    return "."


def plain_numbers(column: Any, mark: str) -> NDArray[np.float64] | None:
    """The quick way, for a column that has nothing but digits, signs and the decimal mark."""
    if mark == ",":
        if may_hold(column, "."):
            return None
        column = pc.replace_substring(column, ",", ".")
    try:
        # A cast that fails is slow, so it is tried on a few cells first.
        column[:200].cast(pa.float64())
        return np.asarray(column.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        return None


def dressed_numbers(column: Any, mark: str) -> tuple[NDArray[np.float64], str]:
    """Also returns the one currency or unit that they have."""
    texts, codes = distinct(column)
    parts = pc.extract_regex(pc.replace_substring_regex(texts, _ZERO, "0"), _pattern(mark))
    if parts.null_count:
        cell = first_cell(texts, parts.is_null())
        if pc.match_substring_regex(cell, _pattern("," if mark == "." else ".")).as_py():
            raise CellError(
                cell, f"but the decimal mark is {mark!r}; correct the cell, or pass --decimal"
            )
        raise CellError(cell, "which is no number", may_be_gap=True)
    digits = pc.replace_substring_regex(parts.field("digits"), rf"[^\d{mark}eE+-]", "")
    values = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
    signs = pc.binary_join_element_wise(*map(parts.field, ("before", "within", "after")), "")
    is_positive = pc.is_in(signs, pa.array(["", "+"])).to_numpy(zero_copy_only=False)
    unit = _unit(texts, parts, values)
    values = np.where(is_positive, values, -values) / {"%": 100, "‰": 1000}.get(unit, 1)
    return np.append(values, np.nan)[codes], unit


def _unit(texts: Any, parts: Any, values: NDArray[np.float64]) -> str:
    units = pc.binary_join_element_wise(parts.field("currency"), parts.field("unit"), "")
    found = units.filter(pa.array(values != 0)).unique().to_pylist()
    # A bare number among dollars is dollars; among percentages or thousands, nobody knows.
    if all(re.fullmatch(_CURRENCY, unit) for unit in found if unit):
        found = [unit for unit in found if unit]
    if len(found) > 1:
        one, other = (first_cell(texts, pc.equal(units, unit)) for unit in found[:2])
        raise CellError(other, f"but also {quoted(one)}; give all its cells one unit")
    return str(found[0]) if found else ""
