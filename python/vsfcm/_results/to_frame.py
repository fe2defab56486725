"""Puts labels and memberships into a data frame."""

from importlib import import_module
from typing import Any

import narwhals.stable.v2 as nw

from vsfcm._input.frames import LIBRARIES
from vsfcm._input.lazy import is_dask_array


def to_frame(labels: Any, memberships: Any, row_index: Any, library: str) -> Any:
    if library not in LIBRARIES:
        raise ValueError(f"library must be one of {LIBRARIES}, got {library!r}")
    if is_dask_array(labels):
        if library != "pandas":
            raise ValueError(
                f"library must be 'pandas' after a fit on a Dask array, got {library!r}"
            )
        return _lazy_frame(labels, memberships)
    # Copies, since the frame is the caller's to change.
    by_cluster = memberships.T.copy()
    columns = {"label": labels.copy(), "membership": by_cluster.max(axis=0)}
    columns |= zip(_names(memberships), by_cluster, strict=True)
    frame = nw.from_dict(columns, backend=import_module(library)).to_native()
    if library == "pandas" and row_index is not None:
        frame.index = row_index.copy()
    return frame


def _lazy_frame(labels: Any, memberships: Any) -> Any:
    names = _names(memberships)
    frame = import_module("dask.dataframe").from_dask_array(memberships, names)
    frame = frame.assign(label=labels, membership=frame.max(axis=1))
    return frame[["label", "membership", *names]]


def _names(memberships: Any) -> list[str]:
    return [f"cluster_{i}" for i in range(memberships.shape[1])]
