"""The pandas frame of a profile that has times among its numbers."""

from typing import Any

import pandas as pd


class MixedFrame(pd.DataFrame):  # type: ignore[misc]
    """Its columns hold objects, which pandas' own ``round`` passes over without a word."""

    @property
    def _constructor(self) -> type[MixedFrame]:
        return MixedFrame

    def round(self, decimals: Any = 0, *args: Any, **kwargs: Any) -> Any:
        """Rounds the numbers, and leaves the times as they are."""
        is_float = self.map(lambda cell: isinstance(cell, float))
        numbers = pd.DataFrame(self.astype(object).where(is_float), dtype=float)
        return self.mask(is_float, numbers.round(decimals, *args, **kwargs))
