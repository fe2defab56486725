"""Applies a fitted model to new rows, in memory or lazily."""

from typing import Any

from numpy.typing import NDArray

from vsfcm._calls.call import Call
from vsfcm._calls.outputs import Output, clipping_warnings, write
from vsfcm._calls.warnings import emit
from vsfcm._input.table import Table
from vsfcm._results.state import State


def predict(state: State, X: object, output: Output, n_threads: int | None = None) -> NDArray[Any]:
    """``X`` is as the user gave it, or a table that already conforms to the fit."""
    table = X if isinstance(X, Table) else state.layout.conform(X, streamed=True)
    if table.is_lazy:
        from vsfcm._dask.blocks import Reader, aligned
        from vsfcm._dask.outputs import lazy_output

        return lazy_output(state.predictor, aligned(table.arrays), Reader.of(table), output)
    with Call(table, n_threads) as call:
        labels, tables, clipped = write(state.predictor, table, call, output)
    emit(clipping_warnings(clipped, table), stacklevel=3)
    return tables[0] if tables else labels
