"""Labels, memberships and the like as lazy Dask arrays."""

import sys
import warnings
from typing import Any, cast
from uuid import uuid4

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._calls.outputs import Output, clipping_warnings, precision, write
from vsfcm._dask.blocks import Reader, shared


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
    job, name = shared((predictor, reader, output, view, fitted)), f"vsfcm-{output}-{uuid4().hex}"
    lazy = da.map_blocks(_write, job, *views, name=name, dtype=shape["meta"].dtype, **shape)
    return cast("NDArray[Any]", lazy)


def _write(job: NDArray[Any], *chunks: Any, block_info: Any = None) -> NDArray[Any]:
    predictor, reader, output, view, fitted = job[0, 0]
    rows = block_info[1]["array-location"][0]
    table = reader.read(chunks, rows)
    count = 1 if view is None else 2 + view
    labels, tables, clipped = write(
        predictor, table, reader.call(), output, fitted=fitted, tables=count, first_row=rows[0]
    )
    # A fit has already warned of its own rows.
    for warning in [] if fitted else clipping_warnings(clipped, table):
        # On a worker, this passes the warning on to the client.
        getattr(sys.modules.get("distributed"), "warn", warnings.warn)(str(warning), type(warning))
    return tables[-1].astype(precision(reader.outline), copy=False) if tables else labels
