"""The part of a file that is clustered: its rows of samples, with typed columns."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any
from warnings import catch_warnings, simplefilter

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vsfcm._calls.warnings import LeftOutWarning, VSFCMWarning
from vsfcm._cli.columns import Typed, Typist
from vsfcm._cli.messages import InputError, listed, quoted, reworded
from vsfcm._cli.missing import missing_texts
from vsfcm._cli.rows import Aside, find_sums, rows_aside
from vsfcm._cli.source import Source
from vsfcm._input.schema import Field

_NO_ROWS = "there are no rows of data below the header"


@dataclass(frozen=True)
class Samples:
    source: Source
    #: Where they lie in the source's table.
    positions: NDArray[np.intp]
    aside: Aside
    columns: dict[str, Typed]
    decimal: str | None

    def frame(self, names: list[str] | None = None) -> Any:
        return pa.table({name: self.columns[name].values for name in names or self.columns})

    def row_number(self, row: int) -> int:
        return self.source.first_row + int(self.positions[min(row, len(self.positions) - 1)])

    @contextmanager
    def in_own_words(self, notes: list[str]) -> Iterator[None]:
        """Rewords the library's errors, and adds its warnings to the ``notes``."""
        with catch_warnings(record=True) as caught:
            simplefilter("ignore")
            simplefilter("always", VSFCMWarning)
            # The list of columns says so already.
            simplefilter("ignore", LeftOutWarning)
            try:
                yield
            except (ValueError, TypeError) as error:
                raise InputError(reworded(error, self.row_number)) from None
        notes += dict.fromkeys(reworded(x.message, self.row_number) for x in caught)


def read_samples(
    source: Source,
    options: Namespace,
    fields: Mapping[str, Field],
    needed: list[str],
    wanted: list[str],
) -> Samples:
    """``needed`` columns must be readable, and ``wanted`` ones may stay text.

    The ``source`` keeps its rows only if they are to be written back.
    """
    if not len(source.table):
        raise InputError(_NO_ROWS)
    aside = rows_aside(source, options, missing_texts(options.na, is_text=False))
    is_sample = np.ones(len(source.table), bool)
    for rows in aside.values():
        is_sample[rows] = False
    positions, first_row = np.flatnonzero(is_sample), source.first_row
    if not len(positions):
        raise InputError(_NO_ROWS)
    typist = Typist(
        source,
        source.table.filter(is_sample) if aside else source.table,
        options,
        fields,
        lambda k: first_row + int(positions[k]),
    )
    if not options.out:
        source.forget_rows()
    samples = Samples(source, positions, aside, typist.read(needed, wanted), typist.decimal)
    return _without_sums(samples, needed, options.keep)


def _without_sums(samples: Samples, needed: list[str], keep: list[range]) -> Samples:
    typed = [samples.columns[name].values for name in needed]
    sums = find_sums([np.asarray(x) for x in typed if x.type == pa.float64()])
    rows = [k for k in sums if not any(samples.row_number(k) in span for span in keep)]
    if not rows:
        return samples
    positions, aside = samples.positions, samples.aside
    is_sample = np.ones(len(positions), bool)
    is_sample[rows] = False
    return replace(
        samples,
        positions=positions[is_sample],
        aside=aside | {"totals": np.union1d(aside.get("totals", positions[:0]), positions[rows])},
        columns={
            k: x._replace(values=x.values.filter(is_sample)) for k, x in samples.columns.items()
        },
    )


def find_names(source: Source, given: list[str], asker: str, split: bool = True) -> list[str]:
    """The file's columns by these names, whatever their case. Commas may separate several."""
    names, found = source.table.column_names, []
    exact, by_key = set(names), dict[str, list[str]]()
    for name in names:
        by_key.setdefault(_key(name), []).append(name)
    for text in given:
        for part in text.split(",") if split and _key(text) not in by_key else [text]:
            matches = [part] if part in exact else by_key.get(_key(part), [])
            if len(matches) != 1:
                close = get_close_matches(part, names, 1)
                has = (
                    f"is it {quoted(*close)}?" if close else f"it has {listed(map(quoted, names))}"
                )
                raise InputError(f"{asker} the column {quoted(part)}, which the file lacks; {has}")
            found += matches
    return found


def _key(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
