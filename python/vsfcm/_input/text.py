"""Tells what a column of text really holds: dates, numbers, names or categories."""

import re
from datetime import datetime, time
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.columns import Column, Unreadable, as_times

#: Text is an identifier or free text if it has more distinct values than this share of its cells.
_MAX_DISTINCT = 0.9
#: Its kind is judged on at most about this many distinct values.
_JUDGED = 2000

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?")
_ISO_TIME = re.compile(r"\d\d:\d\d(:\d\d(\.\d+)?)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d[\d:.]*( ?[ap]m)?"
_DATE = re.compile(
    rf"""( (\d{{4}}|\d\d?) (?P<mark>[-/.]) \ ?\d\d? (?P=mark) \ ?(\d{{4}}|\d\d?)
         | \d\d?(st|nd|rd|th|\.)? [-\ ]? {_MONTH} [-,\ ]* \d{{2,4}}
         | ([a-z]+,\ )? {_MONTH} \ \d\d?(st|nd|rd|th)? ,?\ \d{{4}}
        ) ([T,\ ]+ \d\d?:\d\d.*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_CLOCK = re.compile(_TIME, re.IGNORECASE)
_NUMBER = re.compile(
    r"""[-+\u2212(<>≤≥~'\s]* ([A-Z]{0,2}[$€£¥₹] | (?!ID)[A-Z]{3}\s | (kr|Fr)\.?)? [-+\u2212(\s]*
        (\d+([.,'\u2019]\d+ | \s\d{3})* \.? | [.,]\d+) ([eE][-+]?\d+)? (,-)? [-)]?
        ( \s?[%‰$€£¥₹°"'] [A-Z]?                      # 5%, 20 °C
        | \s [^\W\d][\w/.]{0,11}                      # 12 kg
        | (?!(st|nd|rd|th)$) ([a-zµ][\w/]{0,4} | [KM])  # 12kg, but not 1st or 4WD
        )? \)?""",
    re.VERBOSE,
)


def settle(column: Column | Unreadable) -> Column | Unreadable:
    """Parses ISO dates, and refuses numbers and other dates. What stays text has no such values."""
    if not isinstance(column, Column) or column.kind != "text":
        return column
    step = len(column.texts) // _JUDGED + 1
    texts, counts = [text.strip() for text in column.spellings(step)], column.counts()[::step]
    if not any(texts):
        return as_times(column, [None] * len(column.texts)) or column
    kind = guess_kind(texts, counts)
    if kind == "date":
        return _parse_times(column)
    if kind == "number":
        advice = "convert it to numbers, or if they are codes, to a category"
        return Unreadable(column.name, f"has numbers as text: {offending_cell(column)}; {advice}")
    return column


def guess_kind(texts: list[str], counts: NDArray[np.intp]) -> Literal["date", "number", "text"]:
    """What most of the distinct ``texts``, or of the cells, look like. Times count as dates."""
    filled = np.array([text != "" for text in texts], bool)

    def mostly(*patterns: re.Pattern[str]) -> bool:
        fits = np.array([any(p.fullmatch(text) for p in patterns) for text in texts], bool)
        return bool(2 * fits.sum() > filled.sum() or 2 * (counts @ fits) > counts @ filled)

    if mostly(_DATE, _CLOCK):
        return "date"
    # Leading zeros show a code, such as a postcode.
    is_code = any(len(x) > 1 and x[0] == "0" and x.isdigit() for x in texts) and not any(
        _NUMBER.fullmatch(text) for text in texts if not text.isdigit()
    )
    return "number" if not is_code and mostly(_NUMBER) else "text"


def is_quantity(text: str) -> bool:
    """Whether it looks like a number, a date or a time."""
    return any(pattern.fullmatch(text) for pattern in (_NUMBER, _DATE, _CLOCK))


def is_free_text(column: Column) -> bool:
    """Whether it differs in nearly every row."""
    if not column.is_text:
        return False
    counts = column.counts()
    distinct, commonest = np.count_nonzero(counts), int(counts.argmax()) if len(counts) else 0
    # Blanks, as in a column of remarks, do not count.
    is_blank = distinct > 0 and not str(column.texts[commonest]).strip()
    blanks = counts[commonest] if is_blank else 0
    return bool(distinct - is_blank > max(_MAX_DISTINCT * (counts.sum() - blanks), 1))


def offending_cell(column: Column) -> str:
    """The first cell that is no plain number, or else the first."""
    plain = re.compile(r"\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?\s*")
    texts = enumerate(column.spellings())
    return column.cell(next((k for k, text in texts if not plain.fullmatch(text)), 0))


def _parse_times(column: Column) -> Column | Unreadable:
    times: list[datetime | time | None] = []
    for text in map(str.strip, column.spellings()):
        try:
            if _ISO_DATE.fullmatch(text):
                times.append(datetime.fromisoformat(text))
            elif _ISO_TIME.fullmatch(text):
                times.append(time.fromisoformat(text))
            elif text:
                break
            else:
                times.append(None)
        except ValueError:
            break
    if len(times) == len(column.texts) and (parsed := as_times(column, times)):
        return parsed
    cell = column.cell(len(times) % len(column.texts))
    advice = "parse it, as with pandas.to_datetime; only text like 2024-01-31 is unambiguous"
    return Unreadable(column.name, f"has dates or times as text: {cell}; {advice}")
