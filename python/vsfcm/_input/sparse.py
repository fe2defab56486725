"""Recognises SciPy's sparse matrices without importing SciPy, and brings them to one format."""

import sys
from typing import Any

import numpy as np

#: What the core reads in place.
_TYPES = tuple(np.dtype(name) for name in ("float32", "float64", "int32", "int64"))


def is_sparse(X: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def as_csr(X: Any, argument: str) -> Any:
    """Compressed rows, sorted and without repeated cells. ``X`` itself is never changed."""
    if X.dtype.kind not in "biuf":
        raise TypeError(f"{argument} is a sparse matrix of {X.dtype}, not of real numbers")
    sparse = sys.modules["scipy.sparse"]
    rows = sparse.csr_array(X.reshape(-1, 1) if X.ndim == 1 else X)
    is_small = rows.dtype.kind in "biu" and rows.dtype.itemsize < 4
    dtype = rows.dtype if rows.dtype in _TYPES else np.int32 if is_small else np.float64
    parts = np.require(rows.data, dtype, ["C", "A"]), rows.indices, rows.indptr
    rows = sparse.csr_array(tuple(np.require(x, None, ["C", "A"]) for x in parts), rows.shape)
    if not rows.has_canonical_format:
        rows = rows.copy() if X.format == "csr" else rows
        rows.sum_duplicates()
    return rows
