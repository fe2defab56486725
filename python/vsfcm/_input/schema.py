"""How a frame's columns become features: learned in a fit, and applied to every later frame."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.coded import MISSING, UNSEEN, Coded
from vsfcm._input.columns import Column, Kind, Unreadable
from vsfcm._input.names import Names
from vsfcm._input.text import is_free_text, offending_cell, settle

OTHER = "other"
#: A value is rare with fewer rows than this share of all, held within these bounds; or if it is
#: not among this many commonest.
_RARE_SHARE = 0.005
_RARE_ROWS = (2, 50)
_MAX_LEVELS = 100
_MAX_PROBLEMS = 50


class Field(NamedTuple):
    """One column of the input."""

    name: Hashable
    kind: Kind
    #: A category's values, each in its commonest spelling.
    levels: tuple[str, ...] = ()
    #: The values that count as the level `OTHER`.
    rare: tuple[str, ...] = ()


class Feature(NamedTuple):
    """One column of the centres: a field, or one level of it."""

    field: Field
    level: str | None

    @property
    def name(self) -> Hashable:
        return self.field.name if self.level is None else f"{self.field.name}={self.level}"


@dataclass(frozen=True)
class Schema:
    """Only a table with categories or times has one."""

    fields: tuple[Field, ...]

    @cached_property
    def features(self) -> list[Feature]:
        return [Feature(field, level) for field in self.fields for level in field.levels or [None]]

    @cached_property
    def has_categories(self) -> bool:
        return any(field.levels for field in self.fields)

    @cached_property
    def core_fields(self) -> list[int]:
        """The fields in the core's order: numbers, then categories.

        Categories make distances tie, and rounding breaks the ties. So the fields are sorted, and
        the frame's own order cannot change the clusters.
        """
        keys = [(bool(field.levels), str(field.name)) for field in self.fields]
        positions = list(range(len(keys)))
        return sorted(positions, key=keys.__getitem__) if self.has_categories else positions

    @cached_property
    def core_features(self) -> NDArray[np.intp]:
        """The feature behind each of the core's columns."""
        ends = np.cumsum([0, *(len(field.levels) or 1 for field in self.fields)])
        return np.concatenate([np.arange(ends[k], ends[k + 1]) for k in self.core_fields])

    @cached_property
    def _codes(self) -> list[dict[str, int]]:
        codes = [{_key(level): k for k, level in enumerate(field.levels)} for field in self.fields]
        for own, field in zip(codes, self.fields, strict=True):
            own |= {key: own[OTHER] for key in field.rare} | {"": MISSING}
        return codes

    def encode(self, columns: Iterable[Column | Unreadable], argument: str) -> Any:
        """An array, or a `Coded`, of one column for each field."""
        pairs = zip(columns, self.fields, strict=True)
        read = usable([_conformed(column, field.kind) for column, field in pairs], argument)
        numbers = [read[k].values for k in self.core_fields if not self.fields[k].levels]
        if not self.has_categories:
            return stacked(numbers)
        categories = self.core_fields[len(numbers) :]
        codes = np.empty((len(read[0].values), len(categories)), np.int32, order="F")
        for out, k in zip(codes.T, categories, strict=True):
            known = [self._codes[k].get(_key(text), UNSEEN) for text in read[k].spellings()]
            np.array([*known, MISSING], np.int32).take(read[k].values, out=out, mode="wrap")
        block = stacked(numbers, np.float64) if numbers else np.empty((len(codes), 0))
        return Coded(block, codes, [len(self.fields[k].levels) for k in categories])


class Encoded(NamedTuple):
    """A frame as the core takes it."""

    values: Any
    columns: Names
    schema: Schema | None = None
    #: Columns that were left out unasked, and why.
    left_out: tuple[Unreadable, ...] = ()

    @classmethod
    def learn(cls, columns: Iterable[Column | Unreadable], argument: str) -> Self:
        kept, left_out = [], []
        for column in usable(map(settle, columns), argument):
            if is_empty(column):
                left_out.append(Unreadable(column.name, "has no values"))
            elif is_saved_index(column):
                left_out.append(Unreadable(column.name, "looks like a saved index"))
            elif is_free_text(column):
                left_out.append(Unreadable(column.name, "is text that differs in nearly every row"))
            else:
                kept.append(column)
        if not kept:
            raise ValueError(f"{argument} has no column to cluster by: {listed(left_out)}")
        names = tuple(column.name for column in kept)
        if all(column.kind == "number" for column in kept):
            return cls(stacked([column.values for column in kept]), names, None, tuple(left_out))
        schema = Schema(tuple(map(learn_field, kept)))
        return cls(schema.encode(kept, argument), names, schema, tuple(left_out))


def numbers_of(columns: Iterable[Column | Unreadable], argument: str) -> NDArray[Any]:
    """For a table that may hold nothing else."""
    read = usable([_conformed(column, "number") for column in columns], argument)
    return stacked([column.values for column in read])


def learn_field(column: Column) -> Field:
    if not column.is_text:
        return Field(column.name, column.kind)
    totals: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    # Commonest first, and then in an order that the rows' order cannot change.
    for negated, text in sorted(zip((-column.counts()).tolist(), column.spellings(), strict=True)):
        if negated and (key := _key(text)):
            totals[key] -= negated
            spellings.setdefault(key, text.strip())
    counts = sorted(totals.values(), reverse=True)
    least = max(
        [np.clip(_RARE_SHARE * sum(counts), *_RARE_ROWS), *np.add(counts[_MAX_LEVELS:], 1)[:1]]
    )
    rare = sorted(key for key, count in totals.items() if count < least)
    if len(rare) == 1:
        rare = []
    levels = sorted(set(totals) - set(rare) | ({OTHER} if rare else set()))
    shown = tuple(spellings.get(key, OTHER) for key in levels)
    return Field(column.name, "category", shown, tuple(rare))


def is_empty(column: Column) -> bool:
    if column.is_text:
        if (first := int(column.values[0])) >= 0 and str(column.texts[first]).strip():
            return False
        return not any(str(column.texts[int(k)]).strip() for k in np.flatnonzero(column.counts()))
    return bool(np.isnan(column.values[:1]).any() and np.isnan(column.values).all())


def is_index_name(name: Hashable) -> bool:
    """What pandas and polars call a column that has no header."""
    return isinstance(name, str) and (
        name == "" or (name.startswith("Unnamed: ") and bool(re.fullmatch(r"[\d.]+", name[9:])))
    )


def is_saved_index(column: Column) -> bool:
    if column.kind != "number" or not is_index_name(column.name):
        return False
    # The first column's may repeat, as after `concat`. Elsewhere a header may just be lacking.
    is_first = str(column.name).partition(".")[0] in ("", "Unnamed: 0")
    is_whole = bool((column.values % 1 == 0).all())
    return is_whole and (is_first or len(np.unique(column.values)) == len(column.values))


def usable(columns: Iterable[Column | Unreadable], argument: str) -> list[Column]:
    """Refuses all the unreadable columns at once."""
    columns = list(columns)
    if bad := [column for column in columns if isinstance(column, Unreadable)]:
        if len(bad) == 1:
            raise TypeError(f"column {bad[0].name!r} of {argument} {bad[0].problem}")
        lines = [f"  column {name!r} {problem}" for name, problem in bad[:_MAX_PROBLEMS]]
        others = [f"  and {[name for name, _ in bad[_MAX_PROBLEMS:]]}"][: len(bad) - len(lines)]
        raise TypeError(
            "\n".join([f"{len(bad)} columns of {argument} cannot be used:", *lines, *others])
        )
    return [column for column in columns if isinstance(column, Column)]


def listed(columns: Iterable[Unreadable]) -> str:
    return "; ".join(f"{name!r} {problem}" for name, problem in columns)


def stacked(columns: Sequence[NDArray[Any]], floats: type | None = None) -> NDArray[Any]:
    single = all(column.dtype == np.float32 for column in columns)
    return np.stack(columns, dtype=floats or (np.float32 if single else np.float64)).T


def _key(text: str) -> str:
    key = unicodedata.normalize("NFKC", text).strip().casefold()
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def _conformed(column: Column | Unreadable, kind: Kind) -> Column | Unreadable:
    """The column as the kind that it had in the fit."""
    if isinstance(column, Unreadable):
        return column
    if kind == "category":
        return column if column.is_text else _as_category(column)
    if column.is_text:
        text = column._replace(kind="text")
        if isinstance(column := settle(text), Unreadable) and kind != "number":
            return column
        if isinstance(column, Unreadable) or column.is_text:
            return Unreadable(text.name, f"holds the text {offending_cell(text)}, not a {kind}")
    if column.kind == kind or {column.kind, kind} == {"date", "datetime"}:
        return column
    if np.isnan(column.values).all():
        return column
    return Unreadable(column.name, f"holds {column.kind}s, but the fit had {kind}s there")


def _as_category(column: Column) -> Column:
    """Codes that were read as numbers."""
    numbers, indices = np.unique(column.values, return_inverse=True)
    return Column(
        column.name, "category", np.where(np.isnan(column.values), -1, indices), numbers.tolist()
    )
