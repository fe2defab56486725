"""Runs the core's fit over the blocks of Dask arrays."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from vsfcm import _core
from vsfcm._call import Call
from vsfcm._dask.blocks import Reader, aligned
from vsfcm._dask.courier import Courier, active_scheduler
from vsfcm._dask.outputs import lazy_output
from vsfcm._predict import precision
from vsfcm._table import Table


def fit_lazily(
    table: Table, weights: Any, request: _core._Request, call: Call
) -> tuple[_core.Fit, Any, Any, list[Any]]:
    """The fit, and its lazy labels, memberships and views' own memberships."""
    arrays = aligned(table.arrays if weights is None else [*table.arrays, weights[:, np.newaxis]])
    reader = Reader.of(table, call.n_threads)
    shape = (table.n_rows, table.widths, precision(table) is np.float32)
    with active_scheduler(arrays) as get:
        courier = Courier(arrays, reader, get)
        fit = _core.fit_blocks(shape, arrays[0].numblocks[0], courier, request, call)
    views = arrays[: len(table.views)]
    output = partial(lazy_output, fit.predictor, views, reader, fitted=True)
    own = range(len(views) if fit.predictor.views_differ else 0)
    return (
        fit,
        output("labels"),
        output("memberships"),
        [output("memberships", view=s) for s in own],
    )
