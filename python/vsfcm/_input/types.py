"""The types of public arguments, written so that no optional package has to be imported."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, Protocol, TypeAlias, Union

import numpy as np


class Shaped(Protocol):
    """An array, a data frame, a sparse matrix or AnnData."""

    @property
    def shape(self) -> Any: ...


class SupportsArray(Protocol):
    """Anything else that NumPy can convert."""

    def __array__(self) -> Any: ...


#: Lists and tuples are named apart, since ``Sequence`` would admit a file's name.
TableLike: TypeAlias = Shaped | SupportsArray | list[Any] | tuple[Any, ...] | range
ViewsLike: TypeAlias = list[Any] | tuple[TableLike, ...] | Mapping[Any, TableLike]
#: Rows for a fitted model: a table, or views if it was fitted on views.
RowsLike: TypeAlias = TableLike | ViewsLike
NamesLike: TypeAlias = Iterable[Hashable] | Shaped
#: In quotes, so that importing vsfcm does not load ``numpy.random``.
Seed: TypeAlias = Union[
    int, "np.integer[Any]", "np.random.Generator", "np.random.RandomState", None
]

Preset: TypeAlias = Literal["auto", "paper"]
Covariance: TypeAlias = Literal["auto", "spherical", "diagonal", "full"]
Missing: TypeAlias = Literal["raise", "ignore"]
#: A name of a projection, two column names, or n x 2 coordinates.
Projection: TypeAlias = Literal["auto", "pca", "sammon"] | TableLike
