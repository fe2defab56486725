"""Draws the rows on which a clustering is judged, and fits them again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._input.keywords import plain_keywords
from vsfcm._input.table import Table
from vsfcm._results.result import Result, as_result

#: A sample has this many rows for each coordinate of the centres, within these bounds.
_ROWS_PER_COORDINATE = 10
_ROWS = (3000, 20_000)
_ROWS_PER_CLUSTER = 50
#: However small a cluster is, a sample has this many of its rows.
_MIN_PER_CLUSTER = 30
_GATHERED_CELLS = 2**20
_CHECKED_ROWS = 20_000

Weights = NDArray[np.float64]
#: The rows' weights, the number of clusters, and the keywords.
Job = tuple[Weights, int, dict[str, Any]]


class Sample(NamedTuple):
    """Rows of positive weight, in memory."""

    table: Table
    #: Those of a small cluster count for less, since more than their share were drawn.
    weights: Weights
    labels: NDArray[np.int64]

    @classmethod
    def of(cls, result: Result, table: Table, weights: Weights | None, call: Call) -> Self:
        """All rows of a short table; of a long one, some of each of the result's clusters."""
        size = sample_size(table, clusters := result._state.predictor.clusters)
        if table.is_lazy:
            table, weights = gathered(table, weights, clusters)
        labels = _labels(result, table, call)
        if weights is None:
            drawn, n_present = by_cluster(labels, size), table.n_rows
        else:
            present = np.flatnonzero(weights > 0)
            drawn, n_present = present[by_cluster(labels[present], size)], len(present)
        own, bins = np.ones(len(drawn)) if weights is None else weights[drawn], labels[drawn] + 1
        if len(drawn) < n_present:
            own *= np.bincount(labels + 1, weights)[bins] / np.bincount(bins, own)[bins]
            own /= own.mean()
        part = table.take(drawn)
        return cls(part, own, write(result._state.predictor, part, call, "labels").labels)

    def refit(self, like: Result, jobs: Sequence[Job], call: Call) -> list[Result | None]:
        """Only their models and ``m`` are their own. ``None`` where the rows cannot be fitted."""
        state = like._state
        plain = [(w, c, plain_keywords(dict(given), state.layout)) for w, c, given in jobs]
        return [
            found
            and as_result(replace(state, predictor=found[0], params=state.params | {"m": found[1]}))
            for found in _core.refit(call, self.table.arrays, plain, state.layout.multiview)
        ]


def _labels(result: Result, table: Table, call: Call) -> NDArray[np.int64]:
    """Good enough to draw by: the fit's own, if some rows show that these are the fitted ones."""

    def predicted(rows: Table) -> Any:
        return write(result._state.predictor, rows, call, "labels").labels

    known, some = result.labels, slice(0, None, table.n_rows // _CHECKED_ROWS + 1)
    is_alike = isinstance(known, np.ndarray) and len(known) == table.n_rows > _CHECKED_ROWS
    return (
        known
        if is_alike and np.array_equal(predicted(table.take(some)), known[some])
        else predicted(table)
    )


def sample_size(table: Table, clusters: int) -> int:
    wanted = np.clip(_ROWS_PER_COORDINATE * clusters * sum(table.widths), *_ROWS)
    return max(int(wanted), _ROWS_PER_CLUSTER * clusters)


def gathered(table: Table, weights: Weights | None, clusters: int) -> tuple[Table, Weights | None]:
    """Evenly spread rows to draw a sample from, in memory, and their weights."""
    count = max(sample_size(table, clusters), _GATHERED_CELLS // sum(table.widths))
    present = None if weights is None else np.flatnonzero(weights > 0)
    rows = _core.spread_rows(table.n_rows if present is None else len(present), (count, 0))
    rows = rows.astype(np.intp) if present is None else present[rows]
    return table.take(rows), None if weights is None else weights[rows]


def by_cluster(labels: NDArray[np.int64], count: int) -> NDArray[np.intp]:
    """About ``count`` positions, each cluster in proportion but none without a few."""
    if count >= len(labels):
        return np.arange(len(labels))
    sizes = np.bincount(labels + 1)
    # NumPy sorts short integers in linear time.
    order = np.argsort(labels.astype(np.min_scalar_type(-len(sizes))), kind="stable")
    least = min(_MIN_PER_CLUSTER, max(count // int(np.count_nonzero(sizes)), 1))
    drawn = [
        rows[_core.spread_rows(len(rows), (max(len(rows) * count // len(labels), least), 0))]
        for rows in np.split(order, np.cumsum(sizes)[:-1])
    ]
    return np.sort(np.concatenate(drawn))


def overlaps(
    first: NDArray[np.int64], second: NDArray[np.int64], weights: Weights, clusters: int
) -> Weights:
    """The weight in each pair of clusters. The last row and column are for the label -1."""
    side = clusters + 1
    pairs = first % side * side + second % side
    return np.bincount(pairs, weights, side * side).astype(np.float64).reshape(side, side)
