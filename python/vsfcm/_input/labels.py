"""Numbers the distinct values of a sequence of labels."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.lazy import refuse_lazy
from vsfcm._input.objects import is_missing


def label_codes(labels: object, argument: str) -> NDArray[np.int32]:
    """Codes from 0 that are equal where ``labels``, which may be any hashable values, are."""
    refuse_lazy(labels, argument)
    if isinstance(labels, str | bytes | Mapping | Set) or not isinstance(labels, Iterable):
        raise TypeError(f"{argument} must be a sequence of labels, got {labels!r:.60}")
    if hasattr(labels, "__array__"):
        column = _as_column(labels, argument)
        if column.dtype.kind in "biufmM":
            _refuse_missing(np.flatnonzero(column != column), argument)
            return np.unique(column, return_inverse=True)[1].astype(np.int32)
        labels = column.tolist()
    # Not through NumPy, which would make text of [1, "1"] and a table of a list of tuples.
    codes: dict[object, int] = {}
    try:
        coded = np.fromiter((codes.setdefault(label, len(codes)) for label in labels), np.int32)
    except TypeError as error:
        raise TypeError(f"{argument} must hold one hashable label a row: {error}") from None
    missing = [code for label, code in codes.items() if is_missing(label)]
    _refuse_missing(np.flatnonzero(np.isin(coded, missing)), argument)
    return coded


def _as_column(labels: object, argument: str) -> NDArray[Any]:
    column = np.asanyarray(labels)
    if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        raise ValueError(f"{argument} has shape {column.shape}, but must hold one label a row")
    _refuse_missing(np.flatnonzero(np.ma.getmask(column)), argument)
    return np.asarray(column).reshape(-1)


def _refuse_missing(rows: NDArray[np.intp], argument: str) -> None:
    if len(rows):
        raise ValueError(
            f"{argument}[{rows[0]}] is missing; drop the rows without a label, or give them one"
        )
