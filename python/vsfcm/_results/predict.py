"""Applies a fitted model to new rows, in memory or lazily."""

from typing import Any

from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import Output, clipping_warnings, write
from vsfcm._calls.warnings import emit
from vsfcm._input.table import Table
from vsfcm._results.state import State


def predict(
    state: State,
    X: object,
    output: Output,
    n_threads: int | None = None,
    missing: str | None = None,
) -> NDArray[Any]:
    """``X`` is as the user gave it, or a table that already conforms to the fit."""
    table = X if isinstance(X, Table) else state.layout.conform(X, streamed=True)
    predictor = predictor_for(state, table, missing)
    if table.is_lazy:
        from vsfcm._dask.blocks import Reader, aligned
        from vsfcm._dask.outputs import lazy_output

        return lazy_output(predictor, aligned(table.arrays), Reader.of(table), output)
    with Call(table, n_threads) as call:
        labels, tables, clipped = write(predictor, table, call, output)
    emit(clipping_warnings(clipped, table), stacklevel=3)
    return tables[0] if tables else labels


def predictor_for(state: State, table: Table, missing: str | None = None) -> _core.Predictor:
    """The one that treats missing values as ``missing`` says, or else as the fit did."""
    if missing not in (None, "raise", "ignore"):
        raise ValueError(f'missing must be "raise", "ignore" or None, got {missing!r:.60}')
    predictor = state.predictor
    if missing is not None and (missing == "ignore") != predictor.allows_missing:
        predictor = predictor.allowing_missing(missing == "ignore")
    if not predictor.allows_missing:
        table.refuse_missing_categories()
    return predictor
