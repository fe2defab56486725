"""Has the core write a value for every row."""

from __future__ import annotations

import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._call import Call
from vsfcm._table import Table
from vsfcm._warnings import ClippingWarning

Output = Literal["labels", "memberships", "distances", "typicality"]


def precision(table: Table) -> type[np.floating[Any]]:
    """What the kernels use for ``table``."""
    single = all([view.values.dtype.type is np.float32 for view in table.views])
    return np.float32 if single else np.float64


def new_table(table: Table, clusters: int) -> NDArray[Any]:
    """Room for n x c values."""
    return np.empty((table.n_rows, clusters), precision(table))


def predict(predictor: _core.Predictor, table: Table, output: Output) -> NDArray[Any]:
    if table.is_lazy:
        from vsfcm._dask.blocks import Reader, aligned
        from vsfcm._dask.outputs import lazy_output

        return lazy_output(predictor, aligned(table.arrays), Reader.of(table), output)
    with Call(table) as call:
        if output == "labels":
            values = np.empty(table.n_rows, np.int64)
            clipped = predictor.write(table.arrays, 0, "memberships", values, [], call)
        else:
            values = new_table(table, predictor.clusters)
            clipped = predictor.write(table.arrays, 0, output, None, [values], call)
    warn_of_clipping(clipped, table, stacklevel=4)
    return values


def warn_of_clipping(clipped: _core._Clipped, table: Table, stacklevel: int) -> None:
    if clipped[0]:
        warnings.warn(clipping_message(clipped, table), ClippingWarning, stacklevel=stacklevel)


def clipping_message(clipped: _core._Clipped, table: Table) -> str:
    count, cells = clipped
    named = "; ".join(f"{table.locate(row, column)} = {x:g}" for row, column, x in cells)
    return (
        f"clipped {count} {'cell' if count == 1 else 'cells'} to the range of the other "
        f"values in the column: {named}{'; ...' if count > len(cells) else ''}. "
        'They look like typos or sentinels; scale="minmax" keeps them'
    )
