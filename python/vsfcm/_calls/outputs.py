"""Makes the core write a value for every row."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._calls.call import Call
from vsfcm._calls.warnings import ClippingWarning
from vsfcm._input.columns import show
from vsfcm._input.table import Table

Output = Literal["labels", "memberships", "distances", "typicality", "costs"]
#: How many cells were set aside, and the row, column and value of the first few.
_Clipped = tuple[int, list[tuple[int, int, float]]]


class Written(NamedTuple):
    labels: Any
    tables: list[NDArray[Any]]
    clipped: _Clipped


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
    label_buffer = np.empty(table.n_rows, np.int64) if labels else None
    buffers = [
        np.empty((table.n_rows, predictor.clusters), precision(table)) for _ in range(tables)
    ]
    kind = "fitted" if fitted else output
    return Written(
        label_buffer,
        buffers,
        predictor.write(table.arrays, first_row, kind, label_buffer, buffers, call),
    )


def clipping_warnings(clipped: _Clipped, table: Table) -> list[Warning]:
    """One warning that names the cells which were set aside, or none."""
    count, cells = clipped
    if not count:
        return []
    shown = (
        f"{x:g}" if (kind := table.column(k)[2]) == "number" else show(x, kind) for _, k, x in cells
    )
    named = "; ".join(
        f"{table.locate(j, k)} = {x}" for (j, k, _), x in zip(cells, shown, strict=True)
    )
    message = (
        f"set aside {count} {'cell' if count == 1 else 'cells'} far beyond the other "
        f"values in the column: {named}{'; ...' if count > len(cells) else ''}. "
        'They look like typos or sentinels; scale="minmax" keeps them'
    )
    return [ClippingWarning(message)]
