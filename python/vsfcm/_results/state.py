"""The data behind a result, which summaries, plots and files read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._input.layout import Layout


@dataclass(frozen=True, eq=False, repr=False)
class Frozen:
    """Its arrays are read-only, also in a copy and one level down in a dict or a tuple."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
            elif type(value) in (dict, tuple):
                for item in value.values() if type(value) is dict else value:
                    if type(item) is np.ndarray:
                        item.setflags(write=False)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        self.__post_init__()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class State(Frozen):
    labels: NDArray[np.int64]
    memberships: NDArray[Any]
    history: NDArray[np.float64]
    converged: bool
    params: dict[str, Any]
    predictor: _core.Predictor
    layout: Layout
    #: These three have all views' columns side by side. A contrast is ``(centre - mean) / sd``.
    centers: NDArray[np.float64]
    feature_weights: NDArray[np.float64]
    contrasts: NDArray[np.float64]
    #: The centre of all rows. Files of format version 1 lack it.
    means: NDArray[np.float64] | None
    row_index: Any
    #: Empty for one table.
    view_weights: NDArray[np.float64]
    #: Empty if every view has the consensus.
    view_memberships: tuple[NDArray[Any], ...]
