"""Reads dates and times as people write them. All of a column's dates have one order."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vsfcm._cli.cells import CellError, distinct

_PARTS = r"^(?P<date>.*?)[T, ]*(?P<time>\d\d?:\d\d.*)?$"
_NUMERIC = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCKS = [
    f"{hour}:%M{seconds}{half}{zone}"
    for hour, half in (("%H", ""), ("%I", "%p"))
    for zone in ("", "%z")
    for seconds in (":%S", "", ":%S.%f")
]
#: A year of two digits lies at most this far ahead.
_YEARS_AHEAD = 10


def is_compact_date(text: str) -> bool:
    return bool(_COMPACT.fullmatch(text))


def read_dates(column: Any, order: str | None) -> tuple[Any, str]:
    """Timestamps in UTC, or times of day; and the order, where it had to be found."""
    for kind in pa.timestamp("us"), pa.timestamp("us", "UTC"):
        with suppress(pa.ArrowInvalid):
            # A cast that fails is slow, so it is tried on a few cells first.
            column[:200].cast(kind)
            return column.cast(kind).cast(pa.timestamp("us")), ""
    texts, codes = distinct(column)
    parts = pc.extract_regex(pc.replace_substring_regex(texts, r"[\s\p{Z}]+", " "), _PARTS)
    (days, day_codes), (clocks, clock_codes) = (distinct(parts.field(x)) for x in ("date", "time"))

    def cell(own_codes: Any, index: int) -> str:
        return str(texts[int(np.argmax(own_codes == index))].as_py())

    times = [_microseconds(text) for text in clocks.to_pylist()]
    if None in times:
        raise CellError(cell(clock_codes, times.index(None)), "which is no time", may_be_gap=True)
    ticks, days = np.array(times, np.int64)[clock_codes], days.to_pylist()
    if days == [""]:
        return pa.array(ticks[codes] % 86_400_000_000, pa.time64("us"), mask=codes < 0), ""
    readings = {own: [_date(x, own, bool(order)) for x in days] for own in _orders(order)}
    whole = {own: dates for own, dates in readings.items() if None not in dates}
    if not whole:
        own = min(readings, key=lambda own: readings[own].count(None))
        index = readings[own].index(None)
        is_other = any(_date(days[index], other, True) for other in _orders(None))
        problem = "which is no date" + f" in the order {own}" * is_other
        raise CellError(cell(day_codes, index), problem, may_be_gap=not is_other)
    (found, dates), *others = whole.items()
    for other, rival in others:
        if rival != dates:
            index = next(k for k, x in enumerate(dates) if x != rival[k])
            raise CellError(
                cell(day_codes, index),
                f"which may be {dates[index]} or {rival[index]}; "
                f"pass --dates {found} or --dates {other}",
            )
    ticks += np.array(dates, "M8[us]").astype(np.int64)[day_codes]
    is_found = len(whole) < len(readings)
    return pa.array(ticks[codes], pa.timestamp("us"), mask=codes < 0), found * is_found


def _orders(given: str | None) -> list[str]:
    return [given] if given else ["dmy", "mdy", "ymd"]


def _date(text: str, order: str, is_given: bool) -> date | None:
    if found := _COMPACT.fullmatch(text):
        order, fields = "ymd", list(found.groups())
    elif found := _NUMERIC.fullmatch(text):
        fields = [found[1], found[3], found[4]]
        if len(fields[0]) == 4:
            order = "ymd"
        elif found[2] == "." and order != "dmy" and not is_given:
            # Where dates have dots, the day comes first.
            return None
    else:
        months = [x[:3] for x in re.findall("[a-z]{3,}", text.lower()) if x[:3] in _MONTHS]
        fields = re.findall(r"\d+", text)
        if len(months) != 1 or len(fields) != 2:
            return None
        order = "ydm" if len(fields[0]) == 4 else "dym"
        fields.append(str(_MONTHS.index(months[0]) + 1))
    year, month, day = (fields[order.index(part)] for part in "ymd")
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    last = date.today().year + _YEARS_AHEAD
    with suppress(ValueError):
        full = int(year) if len(year) == 4 else last - (last - int(year)) % 100
        return date(full, int(month), int(day))
    return None


def _microseconds(text: str) -> int | None:
    """Since midnight in UTC."""
    text = re.sub(r"(\.\d{6})\d+", r"\1", re.sub("UTC|GMT| ", "", text)) or "0:00"
    for clock in _CLOCKS:
        with suppress(ValueError):
            time = datetime.strptime(text, clock)
            since = time.replace(tzinfo=None) - datetime(1900, 1, 1)
            offset = time.utcoffset()
            return round((since - offset if offset else since).total_seconds() * 1e6)
    return None
