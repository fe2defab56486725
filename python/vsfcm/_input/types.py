"""The types of public arguments, written so that no optional package has to be imported."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, Protocol

import numpy as np


class Shaped(Protocol):
    """An array, a data frame, a sparse matrix or AnnData."""

    @property
    def shape(self) -> Any: ...


class SupportsArray(Protocol):
    """Anything else that NumPy can convert."""

    def __array__(self) -> Any: ...


#: Lists and tuples are named apart, since ``Sequence`` would admit a file's name.
type TableLike = Shaped | SupportsArray | list[Any] | tuple[Any, ...] | range
type ViewsLike = list[Any] | tuple[TableLike, ...] | Mapping[Any, TableLike]
#: Rows for a fitted model: a table, or views if it was fitted on views.
type RowsLike = TableLike | ViewsLike
type NamesLike = Iterable[Hashable] | Shaped
type Seed = int | np.integer[Any] | np.random.Generator | np.random.RandomState | None

type Preset = Literal["auto", "paper"]
type Covariance = Literal["auto", "spherical", "diagonal", "full"]
type Missing = Literal["raise", "ignore"]
#: A name of a projection, two column names, or n x 2 coordinates.
type Projection = Literal["auto", "pca", "sammon"] | TableLike
