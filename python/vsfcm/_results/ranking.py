"""Picks the features to show, when there are too many."""

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.arguments import whole_number


def leading(scores: NDArray[np.float64], most: int | None) -> NDArray[np.intp]:
    """Every cluster's best feature, then its second best, and so on; in the table's order."""
    if most is None or whole_number("max_features", most, 1) >= scores.shape[1]:
        return np.arange(scores.shape[1])
    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1).min(axis=0)
    return np.sort(np.lexsort((-scores.max(axis=0), ranks))[:most])
