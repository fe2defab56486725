"""What a result remembers of its input's columns and views."""

from collections.abc import Hashable, Mapping
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from vsfcm._input.frames import LIBRARIES
from vsfcm._input.table import Table, as_table, as_views


class Layout(NamedTuple):
    widths: tuple[int, ...]
    #: Each view's column names, if it was a frame.
    columns: tuple[tuple[Hashable, ...] | None, ...]
    #: The views' names, if they came as a dict.
    keys: tuple[Hashable, ...] | None
    multiview: bool
    #: The library of the frames that came; pandas if there were none, or one was its.
    library: str

    @classmethod
    def of(cls, table: Table, multiview: bool) -> Self:
        columns = tuple([view.columns for view in table.views])
        known = [str(view.library) for view in table.views if view.library in LIBRARIES]
        library = known[0] if known and "pandas" not in known else "pandas"
        return cls(tuple(table.widths), columns, table.keys, multiview, library)

    def view_labels(self) -> list[str]:
        return list(map(str, self.keys or (f"view {s}" for s in range(len(self.widths)))))

    def feature_labels(self) -> list[str]:
        """A name for every column, led by its view's if there are views."""
        views = self.view_labels()
        return [
            f"{view}: {name}" if self.multiview else str(name)
            for view, width, columns in zip(views, self.widths, self.columns, strict=True)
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
        if not isinstance(given, Mapping):
            items = list(given)
        elif self.keys is not None and set(given) == set(self.keys):
            items = [given[key] for key in self.keys]
        else:
            names = "have no names; use a list" if self.keys is None else f"are {list(self.keys)}"
            raise ValueError(f"{argument} has the keys {list(given)}, but the views {names}")
        if len(items) != len(self.widths):
            raise ValueError(
                f"{argument} has {len(items)} items, but needs one for each of the "
                f"{len(self.widths)} views"
            )
        return items

    def conform(self, X: object, streamed: bool = False) -> Table:
        """New rows, with their views and columns as in the fit."""
        if not self.multiview:
            table = as_table(X, "X", streamed, self.columns[0])
        elif isinstance(X, Mapping | list | tuple):
            views = self.in_view_order(X, "views")
            table = as_views(self.by_view(views), streamed, self.columns)
        else:
            table = as_views(X)
        for view, width in zip(table.views, self.widths, strict=True):
            if view.values.shape[1] != width:
                raise ValueError(
                    f"{view.argument} has shape {view.values.shape}, but the fit needs "
                    f"(n, {width}); rows are samples, so pass a single row as [row]"
                )
        return table
