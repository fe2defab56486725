"""What the core asks of Python during one call: threads, progress and the names of cells."""

import os
import sys
import threading
import time
from functools import cache
from typing import Any, Literal, Self

import numpy as np

from vsfcm._input.table import Table

Progress = bool | Literal["auto"]

QUIET_SECONDS = 2.0
#: Up to this many rows run on one thread anyway.
_FEW_ROWS = 32

# No time left is shown: a fit's total is `max_iter`, which it seldom reaches. The bar is short,
# so that the terminal's "^C" does not wrap its line, which could then not be wiped.
_COUNTED = "{desc}: {n_fmt}/{total_fmt} |{bar:24}| {elapsed}"
_UNCOUNTED = "{desc}: {elapsed}"


class Call:
    """Passed to each function of the core; as a context manager, closes the progress bar."""

    def __init__(
        self, table: Table, n_threads: int | None = None, progress: Progress = "auto"
    ) -> None:
        if progress not in ("auto", True, False):
            raise ValueError(f"progress must be 'auto', True or False, got {progress!r}")
        if n_threads is None and "threadpoolctl" in sys.modules and table.n_rows > _FEW_ROWS:
            n_threads = _thread_limit()
        self.n_threads = int(n_threads) if isinstance(n_threads, np.integer) else n_threads
        self.explain = table.explain
        self._show_at = time.monotonic() + QUIET_SECONDS if progress == "auto" else None
        self._bar = _new_bar() if progress != "auto" and progress else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def report(self, stage: str, done: int, total: int) -> None:
        if self._show_at is not None and time.monotonic() >= self._show_at:
            self._show_at = None
            if "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)():
                self._bar = _new_bar()
        if self._bar is not None and not self._bar.disable:
            if (stage, total or None) != (self._bar.desc, self._bar.total) or done < self._bar.n:
                self._bar.desc, self._bar.total = stage, total or None
                self._bar.bar_format = _COUNTED if total else _UNCOUNTED
                self._bar.reset()
            self._bar.update(done - self._bar.n)


def _new_bar() -> Any:
    # Not `tqdm.auto`, which warns in a notebook that lacks widgets.
    from tqdm import tqdm

    # tqdm's own lock would fix the start method of multiprocessing.
    bar: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
    bar.set_lock(threading.RLock())
    return bar(desc="vsfcm", leave=False, miniters=0, bar_format=_UNCOUNTED)


@cache
def _native_pools() -> tuple[list[Any], int]:
    return sys.modules["threadpoolctl"].ThreadpoolController().lib_controllers, os.cpu_count() or 1


def _thread_limit() -> int | None:
    """threadpoolctl cannot see our threads, so we follow a limit that it has put on all others."""
    pools, cpus = _native_pools()
    limit: int = max([pool.num_threads or cpus for pool in pools], default=cpus)
    return limit if limit < cpus else None
