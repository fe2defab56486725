"""Reads every column of a table as it stands, whether it was fitted or not."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.columns import Column, Kind, Unreadable
from vsfcm._input.frames import as_frame
from vsfcm._input.layout import Layout
from vsfcm._input.names import Names, as_names
from vsfcm._input.schema import Schema, is_index_name, is_saved_index, learn_field
from vsfcm._input.sparse import is_sparse
from vsfcm._input.text import is_free_text, settle
from vsfcm._input.view import Header, as_view


@dataclass(frozen=True, eq=False)
class Sheet:
    """One view. Columns that cannot be read are left out."""

    names: list[Hashable]
    kinds: list[Kind]
    #: An array, or compressed sparse rows, with a column for each name. Those of text are NaN.
    numbers: Any
    #: By position.
    texts: dict[int, Column]
    row_index: Any
    library: str | None
    #: The names of the columns that the fit had, if they had any.
    fitted: Names | None
    #: What its names are led by, if there are several views.
    prefix: str = ""

    @classmethod
    def of(cls, X: object, argument: str, header: Header, feature_names: Any = None) -> Self:
        """A matrix without names has those of the ``header``, if it is as wide."""
        if (frame := as_frame(X, argument)) is None:
            view = as_view(X, argument, feature_names=feature_names)
            width, known = view.values.shape[1], (header.columns, header.all_columns)
            names = view.header.columns or next((x for x in known if x and len(x) == width), None)
            names = names or tuple(f"feature {k}" for k in range(width))
            return cls(
                [*names],
                ["number"] * width,
                view.values,
                {},
                view.row_index,
                view.library,
                header.columns,
            )
        frame = frame._replace(
            names=as_names(feature_names, len(frame.names), argument) or frame.names
        )
        if block := frame.block():
            kinds: list[Kind] = ["number"] * len(frame.names)
            return cls(
                [*frame.names], kinds, block[0], {}, frame.row_index, frame.library, header.columns
            )
        columns = [_settled(x) for x in frame.columns() if isinstance(x, Column)]
        if not columns:
            raise ValueError(f"{argument} has no column of numbers, times or text")
        numbers = np.full((len(columns), len(columns[0].values)), np.nan).T
        for out, column in zip(numbers.T, columns, strict=True):
            if not column.is_text:
                out[:] = column.values
        texts = {k: column for k, column in enumerate(columns) if column.is_text}
        names, kinds = tuple(x.name for x in columns), [x.kind for x in columns]
        return cls([*names], kinds, numbers, texts, frame.row_index, frame.library, header.columns)

    def label(self, position: int) -> str:
        return f"{self.prefix}{self.names[position]}"

    def cells(self, rows: Any, position: int) -> NDArray[np.float64]:
        """Of one column of numbers or times."""
        if is_sparse(self.numbers):
            return np.asarray(self.numbers[rows][:, [position]].toarray()[:, 0], np.float64)
        return np.asarray(self.numbers[rows, position], np.float64)

    def category(self, position: int) -> tuple[tuple[str, ...], NDArray[np.int32]]:
        """The values of a column of text, as a fit would merge them, and each row's.

        Free text has none. A missing value's code is negative.
        """
        column = self.texts[position]
        if is_free_text(column) or not (field := learn_field(column)).levels:
            return (), np.full(len(column.values), -1, np.int32)
        return field.levels, Schema((field,)).encode([column], "X").codes[:, 0]

    @cached_property
    def identifiers(self) -> list[int]:
        """The columns that name the rows: free text, and unfitted whole numbers that all differ."""
        fitted = set(self.fitted or self.names)

        def identifies(k: int) -> bool:
            if k in self.texts:
                return is_free_text(self.texts[k])
            if self.names[k] in fitted or self.kinds[k] != "number" or is_sparse(self.numbers):
                return False
            values = self.numbers[:, k]
            return bool((values == np.rint(values)).all()) and len(np.unique(values)) == len(values)

        return list(filter(identifies, range(len(self.names))))

    def is_saved_index(self, position: int) -> bool:
        name = self.names[position]
        if not is_index_name(name) or self.kinds[position] != "number":
            return False
        return is_saved_index(Column(name, "number", self.cells(slice(None), position)))


def read_sheets(X: object, layout: Layout, feature_names: Any = None) -> list[Sheet]:
    """One for each view, if ``X`` holds the views of a fit that had them."""
    if not layout.multiview:
        return [Sheet.of(X, "X", layout.headers[0], feature_names)]
    if not isinstance(X, Mapping | list | tuple):
        return [Sheet.of(X, "X", Header(), feature_names)]
    views, names = layout.in_view_order(X, "views"), [None] * len(layout.widths)
    if feature_names is not None:
        names = layout.in_view_order(feature_names, "feature_names")
    return [
        replace(Sheet.of(view, label, header, own), prefix=f"{label}: ")
        for view, label, header, own in zip(
            views, layout.view_labels(), layout.headers, names, strict=True
        )
    ]


def _settled(column: Column) -> Column:
    """Numbers and dates that are held as ambiguous text stay text."""
    settled = settle(column)
    return column if isinstance(settled, Unreadable) else settled
