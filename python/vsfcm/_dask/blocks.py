"""Cuts Dask arrays into blocks of whole rows, and reads those blocks inside tasks."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from vsfcm._calls.call import Call
from vsfcm._input.table import Table
from vsfcm._input.view import View, as_view


def aligned(arrays: Sequence[Any]) -> list[Any]:
    """Dask arrays with the same row chunks, none empty, and one chunk across the columns.

    The largest Dask array keeps its row chunks, so that the fewest cells move.
    """
    arrays = [_without_empty_chunks(x) if isinstance(x, da.Array) else x for x in arrays]
    rows = max((x for x in arrays if isinstance(x, da.Array)), key=lambda x: x.size).chunks[0]
    return [
        x.rechunk((rows, -1), method="tasks") if isinstance(x, da.Array) else _sliced(x, rows)
        for x in arrays
    ]


def _without_empty_chunks(x: Any) -> Any:
    return x.rechunk(tuple(tuple(filter(None, sizes)) for sizes in x.chunks), method="tasks")


class _Uncopied(np.ndarray[Any, Any]):
    """``da.from_array`` copies its input, which here may be a memory map larger than memory."""

    def copy(self, order: Any = "C") -> Self:
        return self


def _sliced(x: NDArray[Any], rows: tuple[int, ...]) -> Any:
    lazy = da.from_array(x.view(_Uncopied), (rows, -1), name=False, asarray=True, meta=x[:0])
    # A cluster then gets the rows once, and not with every pass.
    return lazy.persist()


def shared(job: object) -> Any:
    """``job`` as an array of one cell, which travels once to each worker and joins every block."""
    cell = np.empty((1, 1), object)
    cell[0, 0] = job
    return da.from_array(cell, (1, 1), name=False)


class Reader(NamedTuple):
    """What a task needs in order to read its block and to name its cells."""

    #: The table without its rows.
    outline: Table
    n_threads: int

    @classmethod
    def of(cls, table: Table, n_threads: int | None = None) -> Self:
        """Dask runs tasks side by side, so each gets one thread unless the caller says more."""
        views = (
            View(np.empty((0, view.values.shape[1]), view.values.dtype), view.argument, view.header)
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
