"""What the readers of numbers and dates share."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


class CellError(Exception):
    """A cell that cannot be read. Its column and row are added by whoever knows them."""

    def __init__(self, cell: str, problem: str, may_be_gap: bool = False) -> None:
        super().__init__(cell, problem)
        self.cell, self.problem, self.may_be_gap = cell, problem, may_be_gap


def distinct(column: Any) -> tuple[Any, NDArray[np.int32]]:
    """The distinct texts as they first appear, and each cell's index among them; -1 if missing."""
    coded = column.dictionary_encode()
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    return coded.dictionary, coded.indices.fill_null(-1).to_numpy()


def first_cell(texts: Any, mask: Any) -> str:
    return str(texts.filter(mask)[0].as_py())
