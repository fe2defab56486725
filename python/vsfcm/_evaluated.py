"""Prepares the rows and memberships that ``evaluate`` judges, a block at a time."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm._call import Call
from vsfcm._predict import new_table
from vsfcm._result import Result
from vsfcm._table import Table

BLOCK_CELLS = 1 << 19


def memberships_of(result: Result, table: Table, call: Call) -> NDArray[Any]:
    """The memberships of ``table``; for the training rows, without a second n x c array."""

    def predict(rows: slice) -> NDArray[Any]:
        block = Table(tuple(view._replace(values=view.values[rows]) for view in table.views))
        u = new_table(block, result._predictor.clusters)
        result._predictor.write(block.arrays, rows.start, "memberships", None, [u], call)
        return u

    known = result.memberships
    if table.n_rows == len(known) and all(
        abs(predict(rows) - known[rows]).max() < 1e-12 for rows in _blocks(*known.shape)
    ):
        return known
    return predict(slice(0, None))


def fill_gaps(
    rows: NDArray[np.float64], u: NDArray[Any], centers: NDArray[np.float64]
) -> list[int]:
    """Fills gaps in place from the rows' centres, and returns the rows that had no value at all."""
    empty: list[int] = []
    for block in _blocks(len(rows), max(centers.shape)):
        if (gaps := np.isnan(rows[block])).any():
            # A row that is all noise has no shares to go by, and gets the centres' mean.
            shares = u[block].astype(np.float64) + 1e-300
            np.copyto(rows[block], shares / shares.sum(axis=1, keepdims=True) @ centers, where=gaps)
            empty.extend(block.start + np.flatnonzero(gaps.all(axis=1)))
    return empty


def _blocks(n_rows: int, width: int) -> list[slice]:
    step = max(1, BLOCK_CELLS // width)
    return [slice(start, start + step) for start in range(0, n_rows, step)]
