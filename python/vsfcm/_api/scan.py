"""Chooses the number of clusters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.evaluated import Evaluated
from vsfcm._api.run import run
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._calls.warnings import emit
from vsfcm._input.arguments import whole_number
from vsfcm._input.arrays import as_numbers
from vsfcm._input.keywords import row_weights
from vsfcm._input.lazy import is_dask_array, refuse_lazy
from vsfcm._input.table import Table, as_table
from vsfcm._results.result import Result

#: Fits are judged on this many cells, but at least on as many rows as the silhouette compares.
_CELLS = 2**21
_SILHOUETTE_ROWS = 3000
#: The likelihood alone goes on splitting clusters that are not Gaussian.
_SILHOUETTE_WEIGHT = 2.0
_INDICES = (
    "fuzzy_silhouette",
    "xie_beni",
    "fukuyama_sugeno",
    "partition_coefficient",
    "partition_entropy",
)


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """What `scan` found.

    Attributes
    ----------
    best : Result
        The fit with the lowest ``score``.
    criterion : str
        The column of `table` that chose.
    """

    best: Result
    _columns: Mapping[str, tuple[float, ...]]
    criterion: ClassVar[str] = "score"

    @property
    def best_c(self) -> int:
        """The number of clusters in `best`."""
        return len(self.best.scaled_centers)

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        """``c``, ``m`` and each index, a value for each c; ``pandas.DataFrame`` takes it."""
        return {name: np.array(values) for name, values in self._columns.items()}

    def __repr__(self) -> str:
        names = list(self._columns)[:5]
        cells = [[name, *(f"{x:.4g}" for x in self._columns[name])] for name in names]
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in cells]
        lines = ["  ".join(row) for row in zip(*padded, strict=True)]
        lines[1 + self._columns["c"].index(self.best_c)] += "  <- best"
        return "\n".join([f"Scan(best_c={self.best_c})", *lines])


def scan(X: object, cs: Iterable[int] = range(2, 11), **keywords: Any) -> Scan:
    """Fit ``X`` with each number of clusters in ``cs``, and choose one.

    The lowest ``score`` wins: ``icl - 2 * fuzzy_silhouette``, where ``icl`` is the integrated
    completed likelihood of the labels, for each cell. A long table is judged on a seeded sample
    of its rows. Only the chosen fit's warnings are given.

    Parameters
    ----------
    X : array or data frame of shape (n, d)
        As for `fit`.
    cs : integers of at least 2
        The numbers of clusters to try.
    **keywords
        Those of `fit`.
    """
    table = as_table(X, streamed=True)
    counts = _counts(cs, table.n_rows)
    refuse_lazy(keywords.get("sample_weight"), "sample_weight")
    sample, weights = _sample(table, keywords.get("sample_weight"))
    rows: list[dict[str, float]] = []
    # Largest first: if the data has too few rows for it, that shows at once.
    for c in reversed(counts):
        result, warnings = run(table, c, keywords)
        with Call(sample, keywords.get("n_threads"), False) as call:
            scores = _judge(result, sample, weights, call)
        rows.insert(0, {"c": c, "m": result.params["m"], **scores})
        if rows[0]["score"] <= min(row["score"] for row in rows):
            best, best_warnings = result, warnings
    emit(best_warnings, stacklevel=2)
    return Scan(best, {name: tuple(row[name] for row in rows) for name in rows[0]})


def _counts(cs: Iterable[int], n_rows: int) -> list[int]:
    if not np.iterable(cs):
        raise TypeError(f"cs must be several numbers of clusters, such as range(2, 11); got {cs!r}")
    counts = set()
    for c in cs:
        counts.add(whole_number("each of cs", c, 2))
        if c > n_rows:
            raise ValueError(f"cs holds {c}, but X has only {n_rows} rows (rows are samples)")
    if not counts:
        raise ValueError(f"cs must hold a number of clusters, as range(2, 11) does; got {cs!r}")
    return sorted(counts)


def _sample(table: Table, sample_weight: object) -> tuple[Table, NDArray[np.float64]]:
    """Rows of positive weight, in memory, and their weights."""
    given = row_weights(sample_weight, table)
    weights = np.broadcast_to(1.0, table.n_rows) if given is None else np.asarray(given, np.float64)
    present = None if given is None else np.flatnonzero(weights > 0)
    n_rows = table.n_rows if present is None else len(present)
    count = max(_SILHOUETTE_ROWS, _CELLS // table.widths[0])
    positions = _core.spread_rows(n_rows, (count, 0)).astype(np.intp)
    positions = positions if present is None else present[positions]
    view = table.views[0]
    rows: Any = view.values[positions]
    rows = as_numbers(rows.compute() if is_dask_array(rows) else rows, view.argument)
    return Table((view._replace(values=rows),)), weights[positions]


def _judge(
    result: Result, sample: Table, weights: NDArray[np.float64], call: Call
) -> dict[str, float]:
    judged = Evaluated.of(
        result, sample, write(result._state.predictor, sample, call).tables[0], call
    )
    indices = judged.indices((_SILHOUETTE_ROWS, 0), call)
    weights = np.delete(weights, judged.left_out)
    icl = _core.completed_likelihood(call, judged.rows, judged.memberships, weights)
    score = icl - _SILHOUETTE_WEIGHT * indices["fuzzy_silhouette"]
    return {"score": score, "icl": icl} | {name: indices[name] for name in _INDICES}
