"""Writes the names of columns, views and rows as JSON, keeping their types.

A tuple is a JSON array. A type that JSON lacks is an object of one entry, such as
``{"$date": "2024-01-31"}``.
"""

import json
import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from importlib import import_module
from typing import Any
from uuid import UUID

import numpy as np


def _pandas() -> Any:
    return import_module("pandas")


_READERS: dict[str, Callable[[Any], Any]] = {
    "$bytes": bytes.fromhex,
    "$date": date.fromisoformat,
    "$datetime": datetime.fromisoformat,
    "$time": time.fromisoformat,
    "$timedelta": lambda parts: timedelta(*parts),
    "$decimal": Decimal,
    "$uuid": UUID,
    "$datetime64": np.datetime64,
    "$pandas.NA": lambda _: _pandas().NA,
    "$pandas.NaT": lambda _: _pandas().NaT,
    "$pandas.Timestamp": lambda text: _pandas().Timestamp(text),
    "$pandas.Timedelta": lambda text: _pandas().Timedelta(text),
    "$pandas.Period": lambda parts: _pandas().Period(ordinal=parts[0], freq=parts[1]),
    "$pandas.Interval": lambda parts: _pandas().Interval(*parts),
}


def to_json(header: dict[str, Any]) -> bytes:
    return json.dumps(header, default=_tagged).encode()


def from_json(text: bytes) -> Any:
    return json.loads(text, object_hook=_untagged)


def _tagged(label: Any) -> Any:
    if pandas := sys.modules.get("pandas"):
        if label is pandas.NA or label is pandas.NaT:
            return {"$pandas.NA" if label is pandas.NA else "$pandas.NaT": None}
        match label:
            case pandas.Timestamp():
                return {"$pandas.Timestamp": label.isoformat()}
            case pandas.Timedelta():
                return {"$pandas.Timedelta": str(label)}
            case pandas.Period():
                return {"$pandas.Period": (label.ordinal, label.freqstr)}
            case pandas.Interval():
                return {"$pandas.Interval": (label.left, label.right, label.closed)}
    match label:
        case np.datetime64():
            return {"$datetime64": str(label)}
        case np.generic() if label.dtype.kind in "biuf" and label.itemsize <= 8:
            return label.item()
        case bytes():
            return {"$bytes": label.hex()}
        case datetime():
            return {"$datetime": label.isoformat()}
        case date():
            return {"$date": label.isoformat()}
        case time():
            return {"$time": label.isoformat()}
        case timedelta():
            return {"$timedelta": (label.days, label.seconds, label.microseconds)}
        case Decimal():
            return {"$decimal": str(label)}
        case UUID():
            return {"$uuid": str(label)}
    raise TypeError(
        f"cannot save {label!r:.60}, a {type(label).__name__}, as the name of a column, view or "
        "row; fit with names that are text, numbers, dates or tuples of them, or pickle the result"
    )


def _untagged(entries: dict[str, Any]) -> Any:
    entries = {key: _tuples(value) for key, value in entries.items()}
    if len(entries) == 1 and (tag := next(iter(entries))) in _READERS:
        return _READERS[tag](entries[tag])
    return entries


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
