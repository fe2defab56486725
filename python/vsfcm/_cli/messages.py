"""Words errors and warnings for somebody who has a file and options, not a frame and keywords."""

import re
import sys
from collections.abc import Callable, Iterable

from vsfcm import _core
from vsfcm._input.printable import printable

_MAX_LINE = 600
_MAX_LISTED = 8


class InputError(Exception):
    """Its message names the cause, and the option that cures it."""


def option(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def quoted(text: object) -> str:
    return repr(printable(str(text), 50))


def listed(items: Iterable[object]) -> str:
    words = [*map(str, items)]
    more = len(words) - _MAX_LISTED
    return ", ".join(words[:_MAX_LISTED]) + f" and {more:,} more" * (more > 0)


def say(text: str) -> None:
    print(printable(text, _MAX_LINE), file=sys.stderr)


def plain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"there is not enough memory. {error}"
    is_expected = isinstance(error, InputError | OSError | ValueError | TypeError)
    return " ".join(str(error).splitlines()) if is_expected else f"unexpected {error!r}"


def reworded(message: object, row_number: Callable[[int], int]) -> str:
    """A message of the library's, with options for its keywords and the file's row numbers."""
    keywords = "|".join(name for name, *_ in _core.keywords(False))
    text = re.sub(r"X\[\d+, .*?\] \((row \d+, column .*?)\)(?!['\"])", r"\1", str(message))
    text = re.sub(r"\brow (\d+)", lambda found: f"row {row_number(int(found[1]))}", text)
    text = re.sub(
        rf"\b({keywords})=(\"([\w-]+)\")?", lambda x: f"{option(x[1])} {x[3] or ''}", text
    )
    text = text.replace(
        "replace or drop infinite values",
        "correct such cells, or read them as missing by their spelling, as in --na=-Inf",
    )
    text = re.sub(rf"^({keywords})\b", lambda found: option(found[1]), text)
    return re.sub(r"(?<!['\"])\bX\b(?!['\"])", "the table", text)
