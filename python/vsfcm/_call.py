"""What the core asks of Python during one call: threads, progress and the names of cells."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING, Any, Literal, Self

from vsfcm._arguments import whole_number

if TYPE_CHECKING:
    from vsfcm._table import Table

Progress = bool | Literal["auto"]

QUIET_SECONDS = 2.0

# No time left is shown: a fit's total is `max_iter`, which it seldom reaches. The bar is short,
# so that the terminal's "^C" does not wrap its line, which could then not be wiped.
_COUNTED = "{desc}: {n_fmt}/{total_fmt} |{bar:24}| {elapsed}"
_UNCOUNTED = "{desc}: {elapsed}"


class Call:
    """Passed to each function of the core; as a context manager, closes the progress bar."""

    __slots__ = ("_bar", "_show_at", "_table", "n_threads")

    def __init__(
        self, table: Table, n_threads: int | None = None, progress: Progress = "auto"
    ) -> None:
        if progress not in ("auto", True, False):
            raise ValueError(f"progress must be 'auto', True or False, got {progress!r}")
        self.n_threads = None if n_threads is None else whole_number("n_threads", n_threads, 1)
        self._table = table
        self._bar: Any = None
        self._show_at = time.monotonic() + QUIET_SECONDS if progress == "auto" else None
        if progress != "auto" and progress:
            self._bar = _new_bar()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def locate(self, row: int | None, column: int) -> str:
        return self._table.locate(row, column)

    def report(self, stage: str, done: int, total: int) -> None:
        if self._show_at is not None and time.monotonic() >= self._show_at:
            self._show_at = None
            if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
                self._bar = _new_bar()
        if self._bar is not None:
            if (stage, total or None) != (self._bar.desc, self._bar.total) or done < self._bar.n:
                self._bar.desc, self._bar.total = stage, total or None
                self._bar.bar_format = _COUNTED if total else _UNCOUNTED
                self._bar.reset()
            self._bar.update(done - self._bar.n)


def _new_bar() -> Any:
    # Not `tqdm.auto`, which warns in a notebook that lacks widgets.
    from tqdm import tqdm

    return tqdm(desc="vsfcm", leave=False, miniters=0, bar_format=_UNCOUNTED)
