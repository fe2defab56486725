"""A block of numbers beside the codes of categories, which the core reads as indicator columns."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

#: The model passes over both, but only the first needs ``missing="ignore"``.
MISSING = -1
UNSEEN = -2


@dataclass(frozen=True)
class Coded:
    numbers: NDArray[np.float64]
    #: A column for each category.
    codes: NDArray[np.int32]
    #: How many levels each has.
    levels: list[int]
    dtype = np.dtype(np.float64)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), self.numbers.shape[1] + sum(self.levels)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.numbers[rows], self.codes[rows], self.levels)

    def toarray(self) -> NDArray[np.float64]:
        """With NaN for the cells that are passed over."""
        indicators = (
            np.where(codes < 0, np.nan, codes == np.arange(levels))
            for codes, levels in zip(self.codes.T[..., np.newaxis], self.levels, strict=True)
        )
        return np.hstack([self.numbers, *indicators])
