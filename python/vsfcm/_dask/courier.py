"""Takes the core's questions to the blocks on the active scheduler, and brings back the answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import dask.multiprocessing
import numpy as np
from dask.base import get_scheduler
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.optimization import cull
from dask.system import CPU_COUNT
from dask.task_spec import DataNode, Task, TaskRef

from vsfcm import _core
from vsfcm._dask.blocks import Reader, read

#: How many answers one task, or at last the client, merges.
FAN_IN = 16
#: A longer question travels once to each worker, rather than inside each task.
LONGEST_INLINE = 1 << 15

Scheduler = Callable[..., Any]


class Courier:
    """``arrays`` are the aligned views and then, if there are any, the weights as a column."""

    def __init__(self, arrays: list[Any], reader: Reader, get: Scheduler) -> None:
        self._get = get
        self._reader = reader
        self._rows = list(pairwise(accumulate(arrays[0].chunks[0], initial=0)))
        self._keys = [[(x.name, block, 0) for x in arrays] for block in range(len(self._rows))]
        # Its futures keep the data on the cluster; the optimised graph has only their keys.
        self._held = _with_data_sent(HighLevelGraph.merge(*(x.dask for x in arrays)), get)
        # Optimised once: each question only adds its own tasks.
        optimize = dask.config.get("array_optimize", None) or da.optimize
        self._graph = dict(optimize(self._held, self._keys))

    def __call__(self, errands: list[tuple[bytes, int, int]]) -> list[bytes]:
        token, graph = uuid4().hex, dict(self._graph)
        keys: list[Any] = []
        for question, first, end in errands:
            text: Any = question
            if len(question) > LONGEST_INLINE and end - first > 1:
                text = TaskRef(f"vsfcm-question-{token}")
                graph[text.key] = DataNode(text.key, question)
            for block in range(first, end):
                keys.append(key := (f"vsfcm-answer-{token}", block))
                chunks = map(TaskRef, self._keys[block])
                graph[key] = Task(key, _answer, text, self._reader, self._rows[block], *chunks)
        is_partial = len(keys) < len(self._rows)
        # The tree's shape depends on the number of blocks alone, and so does the sums' rounding.
        while len(keys) > FAN_IN:
            groups = [keys[start : start + FAN_IN] for start in range(0, len(keys), FAN_IN)]
            keys = [(f"vsfcm-merge-{token}", len(keys), index) for index in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                graph[key] = Task(key, _merge, *map(TaskRef, group))
        return list(self._get(cull(graph, keys)[0] if is_partial else graph, keys))


@contextmanager
def active_scheduler(arrays: list[Any]) -> Iterator[Scheduler]:
    get = get_scheduler(collections=arrays)
    configured = any(dask.config.get(key, None) for key in ("pool", "multiprocessing.initializer"))
    if get is not dask.multiprocessing.get or configured:
        yield get
        return
    # Left alone, this scheduler would start new processes for every iteration.
    pool = ProcessPoolExecutor(
        dask.config.get("num_workers", None) or CPU_COUNT,
        dask.multiprocessing.get_context(),
        dask.multiprocessing.initialize_worker_process,
    )
    try:
        yield partial(get, pool=pool, chunksize=1)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _with_data_sent(graph: HighLevelGraph, get: Scheduler) -> HighLevelGraph:
    """Sends a cluster the NumPy arrays inside ``graph`` once, rather than with every question."""
    if not hasattr(getattr(get, "__self__", None), "scatter"):
        return graph
    layers = dict(graph.layers)
    for name, layer in layers.items():
        if isinstance(layer, MaterializedLayer) and all(
            isinstance(value, np.ndarray) for value in layer.values()
        ):
            # Unlike scattered data, these come back if their worker dies.
            futures = get(dict(layer), list(layer), sync=False)
            layers[name] = MaterializedLayer(dict(zip(layer, futures, strict=True)))
    return HighLevelGraph(layers, graph.dependencies)


def _answer(question: bytes, reader: Reader, rows: tuple[int, int], *chunks: Any) -> bytes:
    views, weights = len(reader.outline.views), None
    if len(chunks) > views:
        column = read(chunks[views], "sample_weight", rows, 1).values[:, 0]
        weights = np.require(column, np.float64, ["C", "A"])
    table = reader.read(chunks[:views], rows)
    return _core.answer(question, table.arrays, weights, rows[0], reader.call())


def _merge(*answers: bytes) -> bytes:
    return _core.merge_answers(list(answers))
