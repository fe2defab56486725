"""Describes a pandas index in plain values and arrays, and builds it again."""

from datetime import timezone
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm._results.saving.archive import Arrays


def describe_index(index: Any, arrays: Arrays) -> dict[str, Any]:
    """Adds the index's numbers to ``arrays``, where the description names them."""
    description = _describe(index, arrays)
    try:
        rebuilt = _build(description, dict(arrays))
        # A text type or a time zone may come back from another library.
        is_faithful = rebuilt.equals(index) or list(rebuilt.values) == list(index.values)
    except TypeError, ValueError, KeyError, NotImplementedError:
        is_faithful = False
    if not is_faithful:
        raise TypeError(
            f"cannot save the frame's index, of type {index.dtype}; fit on "
            "frame.reset_index(drop=True), or pickle the result"
        )
    return description


def build_index(description: dict[str, Any], arrays: Arrays, rows: int) -> Any:
    """``None`` without pandas: only a pandas frame has a use for the index."""
    if find_spec("pandas") is None:
        return None
    index = _build(description, arrays)
    if len(index) != rows:
        raise ValueError(f"the index has {len(index)} labels for {rows} rows")
    return index


def _describe(index: Any, arrays: Arrays) -> dict[str, Any]:
    import pandas as pd

    def put(values: NDArray[Any]) -> str:
        name = f"index/{sum(name.startswith('index/') for name in arrays)}"
        arrays[name] = np.asarray(values)
        return name

    def part(inner: Any) -> dict[str, Any]:
        # A range within an index would not be bounded by the file's size.
        is_range = isinstance(inner, pd.RangeIndex)
        return _describe(pd.Index(inner.to_numpy()) if is_range else inner, arrays)

    entries: dict[str, Any]
    if isinstance(index, pd.RangeIndex):
        entries = {"kind": "range", "range": (index.start, index.stop, index.step)}
    elif isinstance(index, pd.MultiIndex):
        levels, codes = list(map(part, index.levels)), list(map(put, index.codes))
        entries = {"kind": "multi", "levels": levels, "codes": codes}
    elif isinstance(index, pd.CategoricalIndex):
        entries = {"kind": "category", "categories": part(index.categories)}
        entries |= {"codes": put(index.codes), "ordered": bool(index.ordered)}
    elif isinstance(index, pd.IntervalIndex):
        entries = {"kind": "interval", "left": part(index.left), "right": part(index.right)}
        entries["closed"] = index.closed
    elif isinstance(index, pd.PeriodIndex):
        entries = {"kind": "period", "values": put(index.asi8), "dtype": str(index.dtype)}
    elif isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        zone = getattr(index, "tz", None)
        times = index if zone is None else index.tz_convert(None)
        entries = {"kind": "time", "values": put(times.to_numpy()), "zone": zone and _zone(zone)}
        entries["regular"] = index.freq is not None
    elif isinstance(index.dtype, np.dtype) and index.dtype.kind in "biuf":
        entries = {"kind": "numbers", "values": put(index.values)}
    else:
        entries = {"kind": "labels", "labels": index.tolist(), "dtype": str(index.dtype)}
    return {**entries, "names": tuple(index.names)}


def _zone(zone: Any) -> str:
    """A name that pandas reads. dateutil's zones know only the file that they came from."""
    if (offset := zone.utcoffset(None)) is not None:
        return str(timezone(offset))
    return str(getattr(zone, "_filename", zone)).rpartition("zoneinfo/")[2]


def _build(entries: dict[str, Any], arrays: Arrays) -> Any:
    import pandas as pd

    def part(inner: dict[str, Any]) -> Any:
        if inner["kind"] == "range":
            raise ValueError("a range lies within the index")
        return _build(inner, arrays)

    def get(name: str) -> NDArray[Any]:
        if arrays[name].ndim != 1:
            raise ValueError(f"{name} has shape {arrays[name].shape}")
        # Each serves once, so that a small file cannot describe a huge index.
        return arrays.pop(name)

    match entries["kind"]:
        case "range":
            index = pd.RangeIndex(*entries["range"])
        case "multi":
            levels, codes = map(part, entries["levels"]), map(get, entries["codes"])
            index = pd.MultiIndex(list(levels), list(codes))
        case "category":
            parts = get(entries["codes"]), part(entries["categories"]), entries["ordered"]
            index = pd.CategoricalIndex(pd.Categorical.from_codes(*parts))
        case "interval":
            ends = part(entries["left"]), part(entries["right"])
            index = pd.IntervalIndex.from_arrays(*ends, entries["closed"])
        case "period":
            index = pd.Index(pd.arrays.PeriodArray(get(entries["values"]), dtype=entries["dtype"]))
        case "time":
            index = pd.Index(get(entries["values"]))
            if entries["zone"] is not None:
                index = index.tz_localize("UTC").tz_convert(entries["zone"])
            if entries["regular"]:
                index = type(index)(index, freq="infer")
        case "numbers":
            index = pd.Index(get(entries["values"]))
        case "labels":
            dtype = pd.api.types.pandas_dtype(entries["dtype"])
            # Before pandas 3, "str" names NumPy's text. A width in its name could claim gigabytes.
            dtype = object if isinstance(dtype, np.dtype) else dtype
            index = pd.Index(np.fromiter(entries["labels"], object), dtype, tupleize_cols=False)
        case kind:
            raise ValueError(f"no index is of the kind {kind!r}")
    return index.set_names(list(entries["names"]))
