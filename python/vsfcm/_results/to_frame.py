"""Puts labels and memberships into a data frame."""

from importlib import import_module
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from vsfcm._calls.call import Call
from vsfcm._calls.outputs import clipping_warnings, write
from vsfcm._calls.warnings import emit
from vsfcm._input.frames import LIBRARIES
from vsfcm._input.lazy import is_dask_array
from vsfcm._results.predict import predict, predictor_for
from vsfcm._results.state import State


def to_frame(
    state: State, X: object, library: str | None, runner_up: bool, missing: str | None
) -> Any:
    labels, memberships, row_index, own = state.labels, state.memberships, state.row_index, None
    if X is not None:
        table = state.layout.conform(X, streamed=True)
        row_index, own = table.views[0].row_index, table.views[0].library
        if table.is_lazy:
            labels = predict(state, table, "labels", missing=missing)
            memberships = predict(state, table, "memberships", missing=missing)
        else:
            with Call(table) as call:
                predictor = predictor_for(state, table, missing)
                labels, (memberships,), clipped = write(predictor, table, call, labels=True)
            emit(clipping_warnings(clipped, table), stacklevel=3)
    if is_dask_array(labels):
        if library not in (None, "pandas"):
            raise ValueError(f"library must be 'pandas' for a Dask array, got {library!r}")
        return _lazy_frame(labels, memberships, runner_up)
    # Copies, since the frame is the caller's to change.
    by_cluster = memberships.T.copy()
    columns = {"label": labels.copy(), "membership": by_cluster.max(axis=0)}
    if runner_up:
        columns |= runners_up(memberships, labels)
    columns |= zip(cluster_names(len(by_cluster)), by_cluster, strict=True)
    return as_library_frame(columns, chosen_library(library, own, state), row_index)


def chosen_library(given: str | None, own: str | None, state: State) -> str:
    """The ``given`` one, or that of the table at hand, or that of the fit."""
    if given is not None and given not in LIBRARIES:
        raise ValueError(f"library must be one of {LIBRARIES}, got {given!r}")
    return given or (own if own and own in LIBRARIES else state.layout.library)


def as_library_frame(columns: dict[str, Any], library: str, index: Any = None) -> Any:
    """Only pandas has an index."""
    frame = nw.from_dict(columns, backend=import_module(library)).to_native()
    if library == "pandas" and index is not None:
        frame.index = index.copy()
    return frame


def cluster_names(clusters: int) -> list[str]:
    return [f"cluster_{i}" for i in range(clusters)]


def runners_up(memberships: Any, labels: Any) -> dict[str, Any]:
    """The cluster of highest membership other than the label. Dask arrays stay lazy."""
    others = np.where(labels[:, np.newaxis] == np.arange(memberships.shape[1]), -1, memberships)
    highest = others.max(axis=1)
    return {
        "runner_up": np.where(highest < 0, -1, others.argmax(axis=1)),
        "runner_up_membership": np.maximum(highest, 0),
    }


def _lazy_frame(labels: Any, memberships: Any, runner_up: bool) -> Any:
    names = cluster_names(memberships.shape[1])
    frame = import_module("dask.dataframe").from_dask_array(memberships, names)
    first = {"label": labels, "membership": frame.max(axis=1)}
    if runner_up:
        first |= runners_up(memberships, labels)
    return frame.assign(**first)[[*first, *names]]
