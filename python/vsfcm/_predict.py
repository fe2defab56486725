"""Has the core write a value for every row."""

from __future__ import annotations

import warnings
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._call import Call
from vsfcm._table import Table
from vsfcm._warnings import ClippingWarning

Output = Literal["labels", "memberships", "distances", "typicality", "costs"]


class Written(NamedTuple):
    labels: Any
    tables: list[NDArray[Any]]
    clipped: _core._Clipped


def precision(table: Table) -> type[np.floating[Any]]:
    """What the kernels use for ``table``."""
    single = all([view.values.dtype.type is np.float32 for view in table.views])
    return np.float32 if single else np.float64


def write(
    predictor: _core.Predictor,
    table: Table,
    call: Call,
    output: Output = "memberships",
    *,
    fitted: bool = False,
    labels: bool = False,
    tables: int = 1,
    first_row: int = 0,
) -> Written:
    """Tables after the first hold the views' own memberships.

    ``fitted`` asks for the labels or memberships of the rows that were fitted.
    """
    if output == "labels":
        output, labels, tables = "memberships", True, 0
    room = np.empty(table.n_rows, np.int64) if labels else None
    rooms = [np.empty((table.n_rows, predictor.clusters), precision(table)) for _ in range(tables)]
    kind = "fitted" if fitted else output
    return Written(room, rooms, predictor.write(table.arrays, first_row, kind, room, rooms, call))


def predict(predictor: _core.Predictor, table: Table, output: Output) -> NDArray[Any]:
    if table.is_lazy:
        from vsfcm._dask.blocks import Reader, aligned
        from vsfcm._dask.outputs import lazy_output

        return lazy_output(predictor, aligned(table.arrays), Reader.of(table), output)
    with Call(table) as call:
        labels, tables, clipped = write(predictor, table, call, output)
    warn_of_clipping(clipped, table, stacklevel=4)
    return tables[0] if tables else labels


def warn_of_clipping(clipped: _core._Clipped, table: Table, stacklevel: int) -> None:
    if clipped[0]:
        warnings.warn(clipping_message(clipped, table), ClippingWarning, stacklevel=stacklevel)


def clipping_message(clipped: _core._Clipped, table: Table) -> str:
    count, cells = clipped
    named = "; ".join(f"{table.locate(row, column)} = {x:g}" for row, column, x in cells)
    return (
        f"set aside {count} {'cell' if count == 1 else 'cells'} far beyond the other "
        f"values in the column: {named}{'; ...' if count > len(cells) else ''}. "
        'They look like typos or sentinels; scale="minmax" keeps them'
    )
