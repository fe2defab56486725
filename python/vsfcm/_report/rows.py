"""Finds the most typical and the most doubtful rows, and writes out their cells."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._input.columns import show
from vsfcm._input.printable import printable
from vsfcm._input.table import Table
from vsfcm._report.traits import MAX_TEXT, Traits
from vsfcm._results.result import Result
from vsfcm._results.sheet import Sheet
from vsfcm._results.to_frame import runners_up

_BLOCK_CELLS = 1 << 19
_TYPICAL = 3
_DOUBTFUL = 10
#: So many columns are shown that may name a row, and so many in all.
_MAX_NAMING = 2
_MAX_COLUMNS = 7
#: A row is torn between two clusters if the second has more than this of the first's membership.
_TORN = 0.5


class Placed(NamedTuple):
    """A value for each row, so that no n x c array is held."""

    labels: NDArray[np.int64]
    memberships: NDArray[np.float64]
    distances: NDArray[np.float64]
    runners_up: NDArray[np.int64]
    runner_up_memberships: NDArray[np.float64]

    @classmethod
    def of(cls, result: Result, table: Table, n_threads: int | None) -> Self:
        predictor, parts = result._state.predictor, []
        step = max(1, _BLOCK_CELLS // predictor.clusters)
        with Call(table, n_threads) as call:
            for start in range(0, table.n_rows, step):
                block = table.take(slice(start, start + step))
                labels, (shares,), _ = write(predictor, block, call, labels=True)
                distances = write(predictor, block, call, "distances").tables[0]
                own = np.arange(len(labels)), labels
                parts.append(
                    (labels, shares[own], distances[own], *runners_up(shares, labels).values())
                )
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def torn_share(self) -> float:
        is_torn = self.runner_up_memberships > _TORN * self.memberships
        return float((is_torn & (self.labels >= 0)).mean())


class Example(NamedTuple):
    row: str
    label: int
    membership: float
    runner_up: int
    runner_up_membership: float
    cells: list[str]


class Examples(NamedTuple):
    names: list[str]
    typical: list[Example]
    doubtful: list[Example]


def examples(sheets: list[Sheet], traits: Traits, placed: Placed, shown: list[int]) -> Examples:
    naming = [(sheet, k) for sheet in sheets for k in sheet.identifiers][:_MAX_NAMING]
    columns = [*naming, *((line.sheet, line.position) for line in traits.ranked)][:_MAX_COLUMNS]
    index = next((sheet.row_index for sheet in sheets if sheet.row_index is not None), None)

    def example(row: int) -> Example:
        return Example(
            printable(str(row if index is None else index[row]), MAX_TEXT),
            int(placed.labels[row]),
            float(placed.memberships[row]),
            int(placed.runners_up[row]),
            float(placed.runner_up_memberships[row]),
            [_cell(sheet, row, k) for sheet, k in columns],
        )

    def typical(label: int) -> list[Example]:
        # A row with missing values is nearer than it should be, and shows less.
        nearest = map(example, _least(placed.distances, placed.labels == label, 4 * _TYPICAL))
        return sorted(nearest, key=lambda row: row.cells[len(naming) :].count(""))[:_TYPICAL]

    leads = placed.memberships - placed.runner_up_memberships
    doubtful = _least(leads, (placed.labels >= 0) & (placed.runners_up >= 0), _DOUBTFUL)
    return Examples(
        [printable(sheet.label(k), MAX_TEXT) for sheet, k in columns],
        [row for label in shown for row in typical(label)],
        [example(row) for row in doubtful],
    )


def _least(values: NDArray[np.float64], among: NDArray[np.bool_], count: int) -> list[int]:
    rows = np.flatnonzero(among)
    if len(rows) > count:
        rows = rows[~(values[rows] > np.partition(values[rows], count)[count])]
    return list(rows[np.argsort(values[rows], kind="stable")[:count]].tolist())


def _cell(sheet: Sheet, row: int, position: int) -> str:
    if column := sheet.texts.get(position):
        code = int(column.values[row])
        return "" if code < 0 else printable(str(column.texts[code]), MAX_TEXT)
    value = float(sheet.cells([row], position)[0])
    if np.isnan(value):
        return ""
    # A year or a customer's number must keep its digits.
    is_whole = sheet.kinds[position] == "number" and value.is_integer() and abs(value) < 2**53
    return str(int(value)) if is_whole else show(value, sheet.kinds[position])
