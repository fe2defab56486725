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


def new_table(table: Table, clusters: int) -> NDArray[Any]:
    """Room for n x c values, in the precision that the kernels use for ``table``."""
    single = all([view.values.dtype == np.float32 for view in table.views])
    return np.empty((table.n_rows, clusters), np.float32 if single else np.float64)


def predict(predictor: _core.Predictor, table: Table, output: Output) -> NDArray[Any]:
    with Call(table) as call:
        if output == "labels":
            values = np.empty(table.n_rows, np.int64)
            clipped = predictor.write(table.arrays, 0, "memberships", values, [], call)
        else:
            values = new_table(table, predictor.clusters)
            clipped = predictor.write(table.arrays, 0, output, None, [values], call)
    warn_of_clipping(clipped, table, stacklevel=4)
    return values


def warn_of_clipping(
    clipped: tuple[int, list[tuple[int, int, float]]], table: Table, stacklevel: int
) -> None:
    count, cells = clipped
    if count:
        named = "; ".join(f"{table.locate(row, column)} = {x:g}" for row, column, x in cells)
        warnings.warn(
            f"clipped {count} {'cell' if count == 1 else 'cells'} to the range of the other "
            f"values in the column: {named}{'; ...' if count > len(cells) else ''}. "
            'They look like typos or sentinels; scale="minmax" keeps them',
            ClippingWarning,
            stacklevel=stacklevel,
        )
