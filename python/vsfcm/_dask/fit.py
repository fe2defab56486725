"""Runs the core's fit over the blocks of Dask arrays."""

from functools import partial
from typing import Any

import numpy as np

from vsfcm import _core
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import precision
from vsfcm._dask.blocks import Reader, aligned
from vsfcm._dask.outputs import lazy_output
from vsfcm._dask.transport import exchange, scheduler_options
from vsfcm._input.table import Table


def fit_lazily(
    table: Table, weights: Any, request: _core._Request, call: Call, n_threads: int | None
) -> tuple[_core.Fit, Any, list[Any]]:
    """The fit, and its lazy labels, and its memberships followed by the views' own."""
    arrays = aligned(table.arrays if weights is None else [*table.arrays, weights[:, np.newaxis]])
    reader = Reader.of(table, n_threads and call.n_threads)
    shape = (table.n_rows, table.widths, precision(table) is np.float32)
    with scheduler_options() as options:
        transport = partial(exchange, arrays, reader, options)
        fit = _core.fit_blocks(shape, arrays[0].numblocks[0], transport, request, call)
    views = arrays[: len(table.views)]
    output = partial(lazy_output, fit.predictor, views, reader, fitted=True)
    own = range(len(views) if fit.predictor.views_differ else 0)
    tables = [output("memberships"), *(output("memberships", view=s) for s in own)]
    return fit, output("labels"), tables
