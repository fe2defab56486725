"""What a result remembers of its input's columns and views."""

from collections.abc import Hashable, Mapping
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.frames import LIBRARIES
from vsfcm._input.names import Names
from vsfcm._input.schema import Feature, Field
from vsfcm._input.table import Table, as_new_views, as_views, in_view_order
from vsfcm._input.view import Header, as_new_rows

_SCHEMA = attrgetter("schema")


class Layout(NamedTuple):
    #: Each view's number of features, among which a category has one for each level.
    widths: tuple[int, ...]
    headers: tuple[Header, ...]
    #: The views' names, if they came as a dict.
    keys: tuple[Hashable, ...] | None
    multiview: bool
    #: The library of the frames that came; pandas if there were none, or one was its.
    library: str

    @classmethod
    def of(cls, table: Table, multiview: bool) -> Self:
        headers = tuple([view.header for view in table.views])
        known = [str(view.library) for view in table.views if view.library in LIBRARIES]
        library = known[0] if known and "pandas" not in known else "pandas"
        return cls(tuple(table.widths), headers, table.keys, multiview, library)

    @property
    def feature_names(self) -> list[Names | None]:
        """For each view."""
        return [header.feature_names for header in self.headers]

    def features(self) -> list[Feature]:
        """Of all views, side by side."""
        plain = Feature(Field(None, "number"), None)
        views = zip(self.headers, self.widths, strict=True)
        return [x for h, d in views for x in (h.schema.features if h.schema else [plain] * d)]

    def to_core(self, table: NDArray[Any]) -> NDArray[Any]:
        """A table over all features, with its columns in the core's order."""
        order = self._core_order()
        return table if order is None or table.shape[1] != len(order) else table[:, order]

    def from_core(self, table: NDArray[Any]) -> NDArray[Any]:
        order = self._core_order()
        return table if order is None else table[:, np.argsort(order)]

    def _core_order(self) -> NDArray[np.intp] | None:
        if not any(map(_SCHEMA, self.headers)):
            return None
        views = zip(self.headers, self.widths, accumulate((0, *self.widths)), strict=False)
        return np.concatenate(
            [
                first + (h.schema.core_features if h.schema else np.arange(d))
                for h, d, first in views
            ]
        )

    def view_labels(self) -> list[str]:
        return list(map(str, self.keys or (f"view {s}" for s in range(len(self.widths)))))

    def feature_labels(self) -> list[str]:
        """A name for every column, led by its view's if there are views."""
        views = self.view_labels()
        return [
            f"{view}: {name}" if self.multiview else str(name)
            for view, width, columns in zip(views, self.widths, self.feature_names, strict=True)
            for name in columns or (f"feature {k}" for k in range(width))
        ]

    def by_view(self, items: list[Any]) -> Any:
        """One item per view, held as the views were: alone, in a list or in a dict."""
        if not self.multiview:
            return items[0]
        return items if self.keys is None else dict(zip(self.keys, items, strict=True))

    def split(self, joined: NDArray[Any]) -> Any:
        """A table over all views' columns, cut into one per view."""
        if not self.multiview:
            return joined
        return self.by_view([joined[:, a:b] for a, b in pairwise((0, *accumulate(self.widths)))])

    def in_view_order(self, given: Any, argument: str) -> list[Any]:
        """One item per view, from a list or from a dict by the views' names."""
        return in_view_order(given, self.keys, len(self.widths), argument)

    def conform(self, X: object, streamed: bool = False) -> Table:
        """New rows, with their views and columns as in the fit."""
        if isinstance(X, Table):
            table = X
        elif not self.multiview:
            table = Table((as_new_rows(X, "X", self.headers[0], streamed),))
        elif isinstance(X, Mapping | list | tuple):
            views = self.in_view_order(X, "views")
            table = as_new_views(self.by_view(views), self.headers, streamed)
        else:
            table = as_views(X)
        for view, width in zip(table.views, self.widths, strict=True):
            if view.values.shape[1] != width:
                raise ValueError(
                    f"{view.argument} has shape {view.values.shape}, but the fit needs "
                    f"(n, {width}); rows are samples, so pass a single row as [row]"
                )
        return table
