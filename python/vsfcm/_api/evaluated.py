"""Prepares rows and memberships for the indices, in the space of a result."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.points import Points, is_reduced, reduced
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._input.table import Table
from vsfcm._results.result import Result

BLOCK_CELLS = 1 << 19


class Evaluated(NamedTuple):
    """Scaled rows with their missing values filled. Rows that had no value at all are left out."""

    result: Result
    rows: Points
    #: In the space of ``rows``.
    centers: Points
    memberships: NDArray[Any]
    left_out: list[int]

    @classmethod
    def of(cls, result: Result, table: Table, memberships: NDArray[Any], call: Call) -> Self:
        rows, centers = scaled_points(result, table, call)
        empty = _core.fill_missing(call, rows, memberships, centers)
        if len(empty) == len(rows):
            raise ValueError("every row of X is wholly missing, so there is nothing to judge")
        if empty:
            rows, memberships = np.delete(rows, empty, 0), np.delete(memberships, empty, 0)
        return cls(result, rows, centers, memberships, empty)

    def indices(self, sampling: tuple[int, int], call: Call) -> dict[str, float]:
        """Those that need no true classes, and are defined."""
        centers, m = self.centers, self.result.params["m"]
        found = _core.internal_indices(call, self.rows, self.memberships, centers, m, sampling)
        return {name: value for name, value in found if value is not None}


def scaled_points(result: Result, table: Table, call: Call) -> tuple[Points, Points]:
    """The scaled rows and centres; if the rows are sparse and wide, `reduced`."""
    predictor, centers = result._state.predictor, result.scaled_centers
    shape = table.n_rows, centers.shape[1]
    if is_reduced(shape, len(centers)) and (found := predictor.scaled_cells(table.arrays, call)):
        from scipy import sparse

        baselines, *cells = found
        return reduced(sparse.csr_array(tuple(cells), shape), centers - baselines)
    return predictor.scaled(table.arrays, call), centers


def memberships_of(result: Result, table: Table, call: Call) -> NDArray[Any]:
    """The memberships of ``table``; for the training rows, without a second n x c array."""

    def predict(rows: slice) -> NDArray[Any]:
        block = table if rows.stop is None else table.take(rows)
        return write(result._state.predictor, block, call, first_row=rows.start).tables[0]

    known = result.memberships
    step = max(1, BLOCK_CELLS // known.shape[1])
    blocks = (slice(start, start + step) for start in range(0, len(known), step))
    if table.n_rows == len(known) and all(np.array_equal(predict(at), known[at]) for at in blocks):
        return known
    return predict(slice(0, None))
