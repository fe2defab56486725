"""Tables: one or several views of the same rows, with the names that messages give them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.coded import MISSING, Coded
from vsfcm._input.columns import Kind
from vsfcm._input.frames import as_frame
from vsfcm._input.lazy import is_dask_array
from vsfcm._input.names import ignored_names, refuse_misaligned
from vsfcm._input.view import Header, View, as_new_rows, as_view

#: The keywords of a fit that say how to read its input.
INPUT_KEYWORDS = ("ignore", "feature_names")

_MAX_NAMED = 100


class Table(NamedTuple):
    """One or several views of the same rows."""

    views: tuple[View, ...]
    #: The views' names, if they came as a dict.
    keys: tuple[Hashable, ...] | None = None

    @property
    def n_rows(self) -> int:
        return int(self.views[0].values.shape[0])

    @property
    def widths(self) -> list[int]:
        return [view.values.shape[1] for view in self.views]

    @property
    def is_lazy(self) -> bool:
        """Whether a view is a Dask array, which only a ``streamed`` table can hold."""
        return any([type(x) is not np.ndarray and is_dask_array(x) for x in self.arrays])

    @property
    def arrays(self) -> list[Any]:
        return [view.values for view in self.views]

    def take(self, rows: slice | NDArray[np.intp]) -> Self:
        """Some of the rows, in memory and without their index."""

        def part(view: View) -> View:
            values = view.values[rows]
            if is_dask_array(values):
                values = as_view(values.compute(), view.argument).values
            return view._replace(values=values, row_index=None, may_copy=True)

        return self._replace(views=tuple(map(part, self.views)))

    def column(self, column: int) -> tuple[View, Hashable, Kind]:
        """The view, name and kind of one of the core's columns, which count across the views."""
        for view in self.views:
            if column < view.values.shape[1]:
                break
            column -= view.values.shape[1]
        if schema := view.header.schema:
            field = schema.features[schema.core_features[column]].field
            return view, field.name, field.kind
        return view, view.header.columns[column] if view.header.columns else column, "number"

    def locate(self, row: int | None, column: int) -> str:
        """Names a cell, or without ``row`` a column."""
        view, name, _ = self.column(column)
        if row is None:
            return f"column {name!r} of {view.argument}"
        return f"{view.argument}[{row}, {name!r}] (row {row}, column {name!r})"

    def explain(self, row: int | None, column: int, problem: str) -> str:
        """The message for a bad cell or column, which also names the other columns like it."""
        tests: dict[str, Any] = {
            "is missing": lambda x: np.isnan(x).any(axis=0),
            "is inf": lambda x: np.isinf(x).any(axis=0),
            "is -inf": lambda x: np.isinf(x).any(axis=0),
            "has no value": lambda x: np.isnan(x).all(axis=0),
        }
        test = next((test for words, test in tests.items() if problem.startswith(words)), None)
        others, first = [], 0
        for view in self.views:
            numbers = view.values.numbers if isinstance(view.values, Coded) else view.values
            if test and view.header.columns and isinstance(numbers, np.ndarray):
                others += (first + np.flatnonzero(test(numbers))).tolist()
            first += view.values.shape[1]
        if problem.startswith("is missing"):
            others += [column for _, column in self._missing_categories(None)]
        names = [self.column(other)[1] for other in others if other != column]
        listed = f"{names[:_MAX_NAMED]}{' and more' * (len(names) > _MAX_NAMED)}"
        return f"{self.locate(row, column)} {problem}" + f". The same goes for {listed}" * bool(
            names
        )

    def refuse_missing_categories(self, weights: NDArray[np.float64] | None = None) -> None:
        """The core refuses missing numbers, but passes over any code that is no level."""
        if cells := self._missing_categories(weights):
            problem = 'is missing; fill or drop such cells, or pass missing="ignore"'
            raise ValueError(self.explain(*min(cells), problem))

    def _missing_categories(self, weights: NDArray[np.float64] | None) -> list[tuple[int, int]]:
        """The first such row of each category that has one, and the category's first column."""
        cells, end = [], 0
        for values in self.arrays:
            end += values.shape[1]
            if isinstance(values, Coded) and values.codes.min() < 0:
                firsts = end - np.cumsum(values.levels[::-1])[::-1]
                for codes, column in zip(values.codes.T, firsts.tolist(), strict=True):
                    rows = np.flatnonzero((codes == MISSING) & (weights is None or weights > 0))
                    cells += [(int(row), column) for row in rows[:1]]
        return cells


def as_table(
    X: object,
    argument: str = "X",
    streamed: bool = False,
    *,
    ignore: Any = None,
    feature_names: Any = None,
) -> Table:
    """``streamed`` is for callers that read rows a block at a time, wherever they lie."""
    if isinstance(X, Table):
        return X
    return Table((as_view(X, argument, streamed, ignore, feature_names),))


def as_views(
    views: object, streamed: bool = False, *, ignore: Any = None, feature_names: Any = None
) -> Table:
    """A list or dict of tables with the same rows. An ignored name may be in any of them."""
    keys, items = _listed_views(views)
    names = [None] * len(items)
    if feature_names is not None:
        names = in_view_order(feature_names, keys, len(items), "feature_names")
    unfound, read = set(ignored := ignored_names(ignore)), []
    for (argument, view), own in zip(items, names, strict=True):
        known = set(_names_of(view, argument) if own is None else own) if ignored else set()
        read.append(as_view(view, argument, streamed, known.intersection(ignored) or None, own))
        unfound -= known
    if unfound:
        raise ValueError(f"ignore names {sorted(unfound, key=str)}, which no view has")
    return _joined(read, keys)


def as_new_views(views: object, headers: Sequence[Header], streamed: bool = False) -> Table:
    keys, items = _listed_views(views)
    pairs = zip(items, headers, strict=True)
    return _joined([as_new_rows(x, name, header, streamed) for (name, x), header in pairs], keys)


def in_view_order(
    given: Any, keys: tuple[Hashable, ...] | None, count: int, argument: str
) -> list[Any]:
    """One item per view, from a list or from a dict by the views' names."""
    if not isinstance(given, Mapping):
        items = list(given)
    elif keys is not None and set(given) == set(keys):
        items = [given[key] for key in keys]
    else:
        names = "have no names; use a list" if keys is None else f"are {list(keys)}"
        raise ValueError(f"{argument} has the keys {list(given)}, but the views {names}")
    if len(items) != count:
        raise ValueError(
            f"{argument} has {len(items)} items, but needs one for each of the {count} views"
        )
    return items


def _names_of(view: Any, argument: str) -> Any:
    frame = as_frame(view, argument)
    return frame.names if frame else getattr(view, "var_names", ())


def _listed_views(views: object) -> tuple[tuple[Hashable, ...] | None, list[tuple[str, Any]]]:
    """Their keys, and each with the name that messages give it."""
    if isinstance(views, Mapping):
        keys, items = tuple(views), list(views.items())
    elif isinstance(views, list | tuple):
        keys, items = None, list(enumerate(views))
    else:
        raise TypeError(
            f"views must be a list or a dict of tables, got one {type(views).__name__}; "
            "split it by columns, as in [X[:, :2], X[:, 2:]]"
        )
    if not items:
        raise ValueError("views is empty; pass at least one table")
    return keys, [(f"views[{key!r}]", view) for key, view in items]


def _joined(views: list[View], keys: tuple[Hashable, ...] | None) -> Table:
    """The first view gets the rows' index."""
    if len({view.values.shape[0] for view in views}) > 1:
        counts = ", ".join(f"{view.argument} has {view.values.shape[0]}" for view in views)
        raise ValueError(f"every view needs the same rows in the same order, but {counts} rows")
    if indexed := [(x.argument, x.row_index) for x in views if x.row_index is not None]:
        for other in indexed[1:]:
            refuse_misaligned(indexed[0], other)
        views[0] = views[0]._replace(row_index=indexed[0][1])
    table = Table(tuple(views), keys)
    for view in views if table.is_lazy else ():
        if not (isinstance(view.values, np.ndarray) or is_dask_array(view.values)):
            raise TypeError(
                f"{view.argument} is sparse or has categories, so the other views must be in "
                "memory too; call .compute() on the Dask arrays"
            )
    return table
