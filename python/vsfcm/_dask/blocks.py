"""Cuts Dask arrays into blocks of whole rows, and reads those blocks inside tasks."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple
from uuid import uuid4

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from vsfcm._call import Call
from vsfcm._table import Table, View, as_view


def sized(X: Any, argument: str) -> NDArray[Any]:
    """``X`` with known chunk sizes, which takes a pass over it if they were unknown."""
    if X.dtype.kind not in "biuf":
        raise TypeError(
            f"{argument} is a Dask array of {X.dtype}, but every value must be a real number; "
            f"drop or encode text, dates and complex numbers, then pass {argument}.astype(float)"
        )
    if np.isnan(X.size):
        X = X.copy().compute_chunk_sizes()
    return X  # type: ignore[no-any-return]


def aligned(arrays: Sequence[Any]) -> list[Any]:
    """Dask arrays with the same row chunks, none empty, and one chunk across the columns.

    The largest Dask array keeps its row chunks, so that the fewest bytes move.
    """
    arrays = [_without_empty_chunks(x) if isinstance(x, da.Array) else x for x in arrays]
    rows = max((x for x in arrays if isinstance(x, da.Array)), key=lambda x: x.nbytes).chunks[0]
    return [
        x.rechunk((rows, -1), method="tasks") if isinstance(x, da.Array) else _sliced(x, rows)
        for x in arrays
    ]


def _without_empty_chunks(x: Any) -> Any:
    for axis, sizes in enumerate(x.chunks):
        if 0 in sizes:
            x = x.blocks[(slice(None),) * axis + (np.flatnonzero(sizes).tolist(),)]
    return x


def _sliced(x: NDArray[Any], rows: tuple[int, ...]) -> Any:
    """Unlike ``da.from_array``, neither copies nor hashes ``x``, which may be a memory map."""
    name = f"vsfcm-rows-{uuid4().hex}"
    bounds = enumerate(pairwise(accumulate(rows, initial=0)))
    blocks = {(name, index, 0): x[start:end] for index, (start, end) in bounds}
    return da.Array(blocks, name, (rows, (x.shape[1],)), x.dtype)


class Reader(NamedTuple):
    """What a task needs in order to read its block and to name its cells."""

    #: The table without its rows.
    outline: Table
    n_threads: int

    @classmethod
    def of(cls, table: Table, n_threads: int | None = None) -> Reader:
        """Dask runs tasks side by side, so each gets one thread unless the caller says more."""
        views = (
            View(
                np.empty((0, view.values.shape[1]), view.values.dtype), view.argument, view.columns
            )
            for view in table.views
        )
        return cls(Table(tuple(views)), n_threads or 1)

    def call(self) -> Call:
        return Call(self.outline, self.n_threads, progress=False)

    def read(self, blocks: Sequence[Any], rows: tuple[int, int]) -> Table:
        views = zip(blocks, self.outline.views, self.outline.widths, strict=True)
        return Table(tuple(read(block, view.argument, rows, d) for block, view, d in views))


def read(block: Any, argument: str, rows: tuple[int, int], width: int) -> View:
    """Dask takes a chunk's shape on trust, and a wrong one would shift every later row."""
    start, end = rows
    if np.shape(block) != (end - start, width):
        raise ValueError(
            f"the chunk of {argument} at row {start} has shape {np.shape(block)}, but the array's "
            f"chunks promise {(end - start, width)}; correct the chunks that it was made with"
        )
    return as_view(block, argument, streamed=True)
