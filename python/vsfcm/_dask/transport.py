"""Takes the core's requests to the blocks on the active scheduler, and merges the responses."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._dask.blocks import Reader, read, shared

#: How many responses one task, or at last the client, merges.
FAN_IN = 16


def exchange(
    arrays: list[Any], reader: Reader, options: dict[str, Any], tasks: list[tuple[bytes, int, int]]
) -> list[bytes]:
    """``arrays`` are the aligned views and then, if there are any, the weights as a column."""
    requests = {block: request for request, first, end in tasks for block in range(first, end)}
    responses = _per_block(_respond, shared((requests, reader)), *arrays)
    if len(requests) < responses.numblocks[0]:
        blocks = np.array(list(requests))
        runs = np.split(blocks, np.flatnonzero(np.diff(blocks) > 1) + 1)
        responses = da.concatenate([responses[int(run[0]) : int(run[-1]) + 1] for run in runs])
    # The tree's shape depends on the number of blocks alone, and so does the sums' rounding.
    while len(responses) > FAN_IN:
        responses = _per_block(_merge, responses.rechunk((FAN_IN, 1), method="tasks"))
    # Optimising would take time in every pass, and drop the input's annotations.
    return list(responses.compute(optimize_graph=False, **options)[:, 0])


@contextmanager
def scheduler_options() -> Iterator[dict[str, Any]]:
    """Left alone, the processes scheduler would start new processes for every pass."""
    setting = dask.config.get
    is_configured = setting("pool", None) or setting("multiprocessing.initializer", None)
    if is_configured or setting("scheduler", None) not in ("processes", "multiprocessing"):
        yield {}
        return
    context = get_context(setting("multiprocessing.context", "spawn"))
    pool = ProcessPoolExecutor(setting("num_workers", None), context)
    try:
        yield {"pool": pool, "chunksize": 1}
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _per_block(function: Any, *arrays: Any) -> Any:
    name, meta = f"vsfcm{function.__name__}-{uuid4().hex}", np.empty((0, 0), object)
    return da.map_blocks(function, *arrays, name=name, chunks=(1, 1), meta=meta)


def _respond(job: NDArray[Any], *chunks: Any, block_info: Any = None) -> Any:
    (requests, reader), block = job[0, 0], block_info[1]
    rows, views, weights = block["array-location"][0], len(reader.outline.views), None
    if len(chunks) > views:
        column = read(chunks[views], "sample_weight", rows, 1).values[:, 0]
        weights = np.require(column, np.float64, ["C", "A"])
    request, table = requests[block["chunk-location"][0]], reader.read(chunks[:views], rows)
    response = _core.respond(request, table.arrays, weights, rows[0], reader.call())
    return np.array([[response]], object)


def _merge(responses: NDArray[Any]) -> NDArray[Any]:
    return np.array([[_core.merge_responses(list(responses[:, 0]))]], object)
