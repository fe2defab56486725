"""Labels, memberships and the like as lazy Dask arrays."""

from __future__ import annotations

import sys
import warnings
from typing import Any, cast

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._dask.blocks import Reader
from vsfcm._predict import Output, clipping_message, precision, write
from vsfcm._warnings import ClippingWarning


def lazy_output(
    predictor: _core.Predictor,
    views: list[Any],
    reader: Reader,
    output: Output,
    *,
    view: int | None = None,
    fitted: bool = False,
) -> NDArray[Any]:
    """``views`` are aligned. With ``view``, gives that view's own memberships."""
    shape: dict[str, Any]
    if output == "labels":
        shape = {"drop_axis": 1, "meta": np.empty(0, np.int64)}
    else:
        chunks = (views[0].chunks[0], (predictor.clusters,))
        shape = {"chunks": chunks, "meta": np.empty((0, 0), precision(reader.outline))}
    # As a task of its own, the model travels once to each worker.
    job = delayed((predictor, reader, output, view, fitted), traverse=False)
    dtype = shape["meta"].dtype
    lazy = da.map_blocks(_write, *views, job=job, token=f"vsfcm-{output}", dtype=dtype, **shape)
    return cast("NDArray[Any]", lazy)


def _write(
    *chunks: Any,
    job: tuple[_core.Predictor, Reader, Output, int | None, bool],
    block_info: Any = None,
) -> NDArray[Any]:
    predictor, reader, output, view, fitted = job
    rows = block_info[0]["array-location"][0]
    table = reader.read(chunks, rows)
    count = 1 if view is None else 2 + view
    labels, tables, clipped = write(
        predictor, table, reader.call(), output, fitted=fitted, tables=count, first_row=rows[0]
    )
    # A fit has already warned of its own rows.
    if clipped[0] and not fitted:
        # On a worker, this passes the warning on to the client.
        warn = getattr(sys.modules.get("distributed"), "warn", warnings.warn)
        warn(clipping_message(clipped, table), ClippingWarning)
    return tables[-1].astype(precision(reader.outline), copy=False) if tables else labels
