"""Gives many sparse rows as their leading components, which no clustering has shaped."""

import math

import numpy as np

from vsfcm._api.points import Points
from vsfcm._calls.call import Call
from vsfcm._input.table import Table
from vsfcm._results.result import Result

#: Up to this many cells, sparse rows are made dense instead.
_DENSE_CELLS = 2**21
#: The rows are not centred, so the first is mostly their mean.
_COMPONENTS = 33


def sparse_components(result: Result, table: Table, call: Call) -> tuple[Points, Points] | None:
    """The scaled rows and centres; ``None`` unless the rows are sparse, and many or wide.

    The space of the indices will not do for tests and maps. It is built on the centres, so it
    shows dips in any data, and its other columns are noise.
    """
    centers = result.scaled_centers
    shape = table.n_rows, centers.shape[1]
    is_large = shape[1] > _COMPONENTS and math.prod(shape) > _DENSE_CELLS
    if not (found := is_large and result._state.predictor.scaled_cells(table.arrays, call)):
        return None
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    baselines, *cells = found
    rows = sparse.csr_array(tuple(cells), shape)
    axes = randomized_svd(rows, _COMPONENTS, n_iter=3, random_state=0)[2].T
    return np.asarray(rows @ axes, np.float64), (centers - baselines) @ axes
