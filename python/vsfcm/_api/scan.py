"""Chooses the number of clusters, which may be one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from textwrap import fill
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from vsfcm._api.earlier import centers_of
from vsfcm._api.evaluated import Evaluated
from vsfcm._api.run import run
from vsfcm._api.sample import Sample, Weights, gathered, overlaps, sample_size
from vsfcm._api.structure import Judged, Structure
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._calls.warnings import emit
from vsfcm._input.arguments import whole_number
from vsfcm._input.keywords import row_weights
from vsfcm._input.lazy import refuse_lazy
from vsfcm._input.table import INPUT_KEYWORDS, Table, as_table
from vsfcm._input.types import TableLike
from vsfcm._results.display import render
from vsfcm._results.result import Result

_STRUCTURE_WORDS: dict[Structure, str] = {
    "gaps": (
        "The data has real groups: rows thin out between some clusters, in at least one of the "
        "fits that were tried."
    ),
    "overlap": (
        "The scan found no clear gap between clusters, but the data is more lopsided than one "
        "simple cloud. It holds groups that overlap, or it is one curved cloud."
    ),
    "none": (
        "The scan found no sign of separate groups. The data looks like one cloud, or has too few "
        "rows to tell, so any clusters may be only slices of it."
    ),
}

#: The silhouette compares all pairs of this many rows; the wider they are, the fewer.
_SILHOUETTE_ROWS = (500, 1500)
_SILHOUETTE_CELLS = 2**28
#: The likelihood alone goes on splitting clusters that are not ellipsoids.
_CONFIDENCE_WEIGHT = 0.3
_CONSENSUS_WEIGHT = 0.1
#: The highest that the default's memberships aim at.
_PARTED_CONFIDENCE = 0.95
#: One cluster's score is the best other one, plus this times the logarithm of the evidence.
_EVIDENCE_WEIGHT = 0.2
#: Scores within this of the best are about as good.
_CLOSE = 0.015
_INDICES = (
    "fuzzy_silhouette",
    "xie_beni",
    "fukuyama_sugeno",
    "partition_coefficient",
    "partition_entropy",
)
_SHOWN = ("c", "score", "icl", "confidence", "consensus", "fuzzy_silhouette")
#: Keywords that the sample and the call stand in for.
_NOT_FOR_REFITS = ("sample_weight", "n_threads", "progress")


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """What `scan` found.

    Attributes
    ----------
    best : Result
        The fit with the lowest ``score``.
    structure : {"gaps", "overlap", "none"}
        ``"gaps"`` if the density dips between some clusters of any fit that was tried.
        ``"overlap"`` if it does not, but the rows are more lopsided than one cloud can be.
        Otherwise ``"none"``, and one cluster wins if it was among ``cs``.
    criterion : str
        The column of `table` that chose.
    """

    best: Result
    _columns: Mapping[str, tuple[float, ...]]
    structure: Structure
    criterion: ClassVar[str] = "score"

    @property
    def best_c(self) -> int:
        """The number of clusters in ``best``."""
        return self.best._state.predictor.clusters

    @property
    def close_cs(self) -> list[int]:
        """The numbers of clusters that are about as good as `best_c`, including it, in order."""
        table = self.table
        return [int(c) for c in table["c"][table["score"] <= table["score"].min() + _CLOSE]]

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        """Columns of ``c``, ``m`` and each index, which ``pandas.DataFrame`` takes as they are."""
        return {name: np.array(values) for name, values in self._columns.items()}

    @property
    def verdict(self) -> str:
        """The finding in plain words."""
        return f"{self._choice_words} {self._structure_words}".rstrip()

    @property
    def _structure_words(self) -> str:
        """Empty if only one cluster was tried, which cannot show a gap."""
        return "" if self._columns["c"] == (1,) else _STRUCTURE_WORDS[self.structure]

    @property
    def _choice_words(self) -> str:
        words = f"The best number of clusters is {self.best_c}"
        if others := [str(c) for c in self.close_cs if c != self.best_c]:
            words += f"; about as good: {', '.join(others)}"
        if self._columns["c"] == (1,):
            return f"{words}, the only one that was tried."
        if len(self._columns["c"]) > 1 and self.best_c == self._columns["c"][-1]:
            words += ". That is the most that were tried, so try more"
        return f"{words}."

    def _rows(self) -> list[list[str]]:
        cells = [[name, *(f"{x:.4g}" for x in self._columns[name])] for name in _SHOWN]
        notes = dict.fromkeys(self.close_cs, "close") | {self.best_c: "best"}
        cells.append(["", *(notes.get(int(c), "") for c in self._columns["c"])])
        return [list(row) for row in zip(*cells, strict=True)]

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(map(str.rjust, cells, widths[:-1], strict=True)) + f"  <- {note}" * bool(note)
            for *cells, note in rows
        ]
        return "\n".join([f"Scan(best_c={self.best_c})", *lines, fill(self.verdict, 80)])

    def _repr_html_(self) -> str:
        return render(f"Scan: best c = {self.best_c}", self._rows(), self.verdict)


def scan(X: TableLike, cs: Iterable[int] = range(1, 11), **keywords: Any) -> Scan:
    """Fits ``X`` with each number of clusters in ``cs``, and chooses one.

    One cluster wins unless the density dips between some clusters, or the rows are more lopsided
    than one cloud can be. Otherwise the fit with the likeliest labels wins, with a bonus for
    agreeing with the other fits and, under the default method, for high memberships. A long table
    is compared on a seeded sample, and then fitted whole with the chosen number. Only that fit's
    warnings are given.

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        As for `fit`.
    cs : integers of at least 1, default=range(1, 11)
        The numbers of clusters to try. Leave out 1 to get segments of any data.
    **keywords
        Those of `fit`.

    Returns
    -------
    Scan
        ``best`` is what `fit` gives for ``best_c``. ``close_cs`` lists the numbers that are about
        as good, ``table`` has the indices, and ``verdict`` says it in words.

    Examples
    --------
    >>> import numpy as np, vsfcm
    >>> cloud = np.random.default_rng(0).normal(size=(300, 2))
    >>> vsfcm.scan(cloud).best_c
    1
    >>> vsfcm.scan(np.vstack([cloud, cloud + 8])).best_c
    2
    """
    reading = {name: keywords.pop(name, None) for name in INPUT_KEYWORDS}
    table = as_table(X, streamed=True, **reading)
    counts = _counts(cs, table.n_rows)
    refuse_lazy(keywords.get("sample_weight"), "sample_weight")
    weights = row_weights(keywords.get("sample_weight"), table)
    with Call(table, keywords.get("n_threads"), keywords.get("progress", "auto")) as call:
        finest, sample = _survey(table, weights, counts[-1], keywords, call)
        columns, structure = _compare(
            _fits(finest, sample, table, counts, keywords, call), sample, call
        )
    best, warnings = run(table, int(columns["c"][np.argmin(columns["score"])]), keywords)
    emit(warnings, stacklevel=2)
    return Scan(best, {name: tuple(x.tolist()) for name, x in columns.items()}, structure)


def _counts(cs: Iterable[int], n_rows: int) -> list[int]:
    if not np.iterable(cs):
        raise TypeError(f"cs must be several numbers of clusters, such as range(1, 11); got {cs!r}")
    counts = set()
    for c in cs:
        counts.add(whole_number("each of cs", c, 1))
        if c > n_rows:
            raise ValueError(f"cs holds {c}, but X has only {n_rows} rows (rows are samples)")
    if not counts:
        raise ValueError(f"cs must hold a number of clusters, as range(1, 11) does; got {cs!r}")
    return sorted(counts)


def _survey(
    table: Table, weights: Weights | None, c: int, keywords: dict[str, Any], call: Call
) -> tuple[Result, Sample]:
    """A rough fit with the most clusters, and a sample with some rows of each."""
    part, own = gathered(table, weights, c)
    rough = keywords | ({"max_iter": 1} if part.n_rows > sample_size(part, c) else {})
    try:
        finest = run(part, c, rough | {"sample_weight": own})[0]
    except ValueError:
        # Only a fit of all rows can name the right cell, or knows that too few are distinct.
        finest = run(table, c, rough)[0]
    return finest, Sample.of(finest, part, own, call)


def _fits(
    finest: Result,
    sample: Sample,
    table: Table,
    counts: list[int],
    keywords: dict[str, Any],
    call: Call,
) -> list[Result]:
    """Of the sample; or of all rows, where it lacks what a fit needs."""
    own = {name: x for name, x in keywords.items() if name not in _NOT_FOR_REFITS}
    if isinstance(init := own.get("init"), Result):
        own["init"] = centers_of(init._state, finest._state.layout)
    known = [finest] if table.n_rows <= sample_size(table, counts[-1]) else []
    # The slowest first, so that the threads end together.
    jobs = [(sample.weights, c, own) for c in counts[::-1][len(known) :]]
    fits = [*known, *sample.refit(finest, jobs, call)][::-1]
    return [fit or run(table, c, keywords)[0] for fit, c in zip(fits, counts, strict=True)]


def _compare(
    fits: list[Result], sample: Sample, call: Call
) -> tuple[dict[str, NDArray[Any]], Structure]:
    """The columns of a scan's table."""
    rows, partitions = [], []
    for fit in fits:
        memberships = write(fit._state.predictor, sample.table, call).tables[0]
        judged = Evaluated.of(fit, sample.table, memberships, call)
        compared = np.sqrt(_SILHOUETTE_CELLS / max(judged.rows.shape[1], 1))
        indices = judged.indices((int(np.clip(compared, *_SILHOUETTE_ROWS)), 0), call)
        if memberships.shape[1] == 1:
            del indices["fuzzy_silhouette"]
        confidence = np.average(memberships.max(axis=1), weights=sample.weights)
        row = {"c": memberships.shape[1], "m": fit.params["m"], "confidence": confidence}
        rows.append(row | {name: indices.get(name, np.nan) for name in _INDICES})
        partitions.append(memberships.argmax(axis=1))
    found = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    evidence, icl, is_parted = Judged.of(fits[-1], sample, partitions, call)
    several = int(found["c"][0] == 1)
    consensus = np.r_[[np.nan] * several, _consensus(partitions[several:], sample.weights)]
    score = icl - _CONSENSUS_WEIGHT * consensus
    # Only the default's memberships say how well rival fits agree. The others' follow m.
    if fits[-1].params["covariance"] is not None:
        # Where gaps part all the clusters, rivals that missed some of them count for nothing.
        found["confidence"] = np.maximum(found["confidence"], _PARTED_CONFIDENCE * is_parted)
        score -= _CONFIDENCE_WEIGHT * found["confidence"]
    if several:
        score[0] = min(score[1:], default=0) + _EVIDENCE_WEIGHT * np.log(max(*evidence, 0.1))
    first = {"c": found["c"], "m": found["m"], "score": score, "icl": icl, "consensus": consensus}
    return first | found, evidence.structure


def _consensus(partitions: list[NDArray[np.int64]], weights: Weights) -> NDArray[np.float64]:
    """Each partition's mean adjusted Rand index with the others."""
    sums, shares = np.zeros(len(partitions)), weights / weights.sum()
    for (i, first), (j, second) in combinations(enumerate(partitions), 2):
        table = overlaps(first, second, shares, int(max(first.max(), second.max())) + 1)
        both, a, b = (np.square(x).sum() for x in (table, table.sum(axis=0), table.sum(axis=1)))
        sums[[i, j]] += (both - a * b) / max((a + b) / 2 - a * b, 1e-12)
    return sums / max(len(partitions) - 1, 1)
