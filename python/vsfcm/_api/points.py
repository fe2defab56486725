"""Gives any table as the dense rows that indices, maps and density peaks work on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.coded import Coded
from vsfcm._input.sparse import is_sparse
from vsfcm._input.view import View

Points = NDArray[np.float64]

#: Sparse rows are made dense up to this many cells, and beyond it reduced.
MAX_DENSE_CELLS = 1 << 23
_FOLDED_COLUMNS = 128
_BLOCK_ROWS = 1 << 13


def is_reduced(shape: tuple[int, int], clusters: int) -> bool:
    return shape[0] * shape[1] > MAX_DENSE_CELLS and shape[1] > 2 * (clusters + _FOLDED_COLUMNS)


def as_points(view: View, centers: Points | None = None) -> tuple[NDArray[Any], Points]:
    """The rows, with an indicator for each level, and the ``centers`` in the same space."""
    values, schema = view.values, view.header.schema
    centers = np.empty((0, values.shape[1])) if centers is None else centers
    if isinstance(values, Coded) and schema:
        return values.toarray()[:, np.argsort(schema.core_features)], centers
    if not is_sparse(values):
        return values, centers
    is_usable = centers.shape[1] == values.shape[1] and np.isfinite(centers).all()
    if is_usable and is_reduced(values.shape, len(centers)):
        return reduced(values, centers)
    return values.toarray(), centers


def reduced(rows: Any, centers: Points) -> tuple[Points, Points]:
    """Sparse ``rows`` in a few dense columns, with their exact distances to the ``centers``.

    The first columns are coordinates in the centres' span. The rest of each row is folded into the
    others with random signs, at its true length, which roughly keeps distances between rows.
    """
    from scipy import sparse

    if not np.isfinite(rows.data).all():
        row, column = (int(x[np.argmin(np.isfinite(rows.data))]) for x in rows.tocoo().nonzero())
        raise ValueError(f"X[{row}, {column}] is {rows[row, column]}; every value must be finite")
    (count, width), rng = rows.shape, np.random.default_rng(0)
    cells = rng.choice([-1.0, 1.0], width), rng.integers(_FOLDED_COLUMNS, size=width)
    fold = sparse.csr_array((*cells, np.arange(width + 1)), (width, _FOLDED_COLUMNS))
    axes = np.linalg.qr(centers.T)[0]
    folded_axes = axes.T @ fold
    points = np.empty((count, axes.shape[1] + _FOLDED_COLUMNS))
    for first in range(0, count, _BLOCK_ROWS):
        block = rows[first : first + _BLOCK_ROWS].astype(np.float64)
        within = block @ axes
        rest = (block @ fold).toarray() - within @ folded_axes
        squares = np.maximum(block.power(2).sum(axis=1) - (within**2).sum(axis=1), 0)
        rest *= np.sqrt(squares / np.maximum((rest**2).sum(axis=1), 1e-300))[:, np.newaxis]
        points[first : first + _BLOCK_ROWS] = np.hstack([within, rest])
    return points, np.pad(centers @ axes, [(0, 0), (0, _FOLDED_COLUMNS)])
