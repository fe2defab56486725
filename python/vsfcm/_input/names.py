"""Matches columns by their names, and rows by their index."""

import math
import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import Any

Names = tuple[Hashable, ...]


def find_columns(names: Names, wanted: Names, argument: str) -> list[int]:
    """Where each of the ``wanted`` names is among ``names``."""
    names, wanted = _comparable(names), _comparable(wanted)
    if names == wanted:
        return list(range(len(names)))
    counts, wanted_counts = Counter(names), Counter(wanted)
    if lacking := [name for name in wanted if name not in counts]:
        raise ValueError(
            f"{argument} lacks the columns {_listed(lacking, 100)}; it has {_listed(names)}. "
            "A frame's columns are matched by name, an array's by position"
        )
    if repeated := [name for name, count in wanted_counts.items() if count * counts[name] > 1]:
        raise ValueError(
            f"the columns of {argument} cannot be matched by name, since {_listed(repeated)} "
            "repeat; rename them, or pass exactly the fitted columns in their order"
        )
    indices = {name: position for position, name in enumerate(names)}
    return [indices[name] for name in wanted]


def as_names(given: Any, width: int, argument: str) -> Names | None:
    """The keyword ``feature_names``."""
    if given is None:
        return None
    if isinstance(given, str | Mapping | Set) or not isinstance(given, Iterable):
        raise TypeError(f"feature_names must list a name for each column, got {given!r:.60}")
    names = _as_tuple(given)
    if len(names) != width:
        raise ValueError(
            f"feature_names has {len(names)} names, but {argument} has {width} columns"
        )
    return names


def ignored_names(ignore: Any) -> Names:
    """The keyword ``ignore``: one name or several."""
    if ignore is None:
        return ()
    return (
        _as_tuple(ignore)
        if isinstance(ignore, Iterable) and not isinstance(ignore, str)
        else (ignore,)
    )


def kept_columns(names: Names, ignore: Any, argument: str) -> list[int]:
    """Where the ``names`` that are not ignored lie."""
    if not (ignored := set(ignored_names(ignore))):
        return list(range(len(names)))
    if lacking := ignored.difference(names):
        raise ValueError(
            f"ignore names {_listed(sorted(lacking, key=str))}, which {argument} lacks; "
            f"it has {_listed(names)}"
        )
    if not (kept := [k for k, name in enumerate(names) if name not in ignored]):
        raise ValueError(f"ignore names every column of {argument}, so nothing is left to cluster")
    return kept


def _as_tuple(names: Any) -> Names:
    """Of Python's own strings and numbers, which print plainly."""
    lister = getattr(names, "tolist", None) or getattr(names, "to_pylist", None)
    return tuple(lister() if lister else names)


def refuse_misaligned(first: tuple[str, Any], second: tuple[str, Any]) -> None:
    """Each is an argument's name and its pandas index; they are equally long."""
    (argument, index), (other_argument, other) = first, second
    if index.equals(other):
        return
    # `equals` also tells dtypes apart, such as int64 from Int64.
    pairs = enumerate(zip(_comparable(index), _comparable(other), strict=True))
    for row, (label, other_label) in pairs:
        if label not in {other_label}:
            raise ValueError(
                f"{argument} and {other_argument} have different indexes: row {row} is "
                f"{label!r:.60} in one and {other_label!r:.60} in the other. Align them with "
                f"{other_argument}.loc[{argument}.index], or pair rows by position with "
                f"{other_argument}.to_numpy()"
            )


def _comparable(labels: Sequence[Hashable]) -> Names:
    """Makes every NaN one object, which containers take as equal to itself."""
    return tuple(math.nan if isinstance(x, float) and math.isnan(x) else x for x in labels)


def _listed(names: Sequence[Hashable], most: int = 8) -> str:
    shortener = reprlib.Repr()
    shortener.maxlist, shortener.maxstring, shortener.maxother = most, 80, 80
    return shortener.repr(list(names))
