"""Asks whether another sample would give the same clusters (Hennig 2007)."""

from dataclasses import dataclass, field
from functools import cached_property
from textwrap import fill
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.sample import Sample, overlaps
from vsfcm._api.structure import Judged, Structure, with_codes
from vsfcm._calls.call import Call, Progress
from vsfcm._calls.outputs import write
from vsfcm._input.arguments import whole_number
from vsfcm._input.keywords import plain_keywords, row_weights
from vsfcm._input.layout import Layout
from vsfcm._input.lazy import refuse_lazy
from vsfcm._input.sparse import is_sparse
from vsfcm._input.table import Table
from vsfcm._input.types import RowsLike, Seed, TableLike
from vsfcm._results.display import render
from vsfcm._results.result import Result, result_of
from vsfcm._results.state import Frozen

#: Hennig's bounds on the mean Jaccard index.
_STABLE = 0.75
_DOUBTFUL = 0.6
_MAX_LISTED = 8
#: They speak of this clustering alone, since a scan may find a gap that it misses.
_STRUCTURE_WORDS: dict[Structure, str] = {
    "gaps": "Rows thin out between at least some of these clusters.",
    "overlap": (
        "These clusters touch, with no clear gap between them, but the data is more lopsided than "
        "one simple cloud."
    ),
    "none": (
        "These clusters touch, with no clear gap between them, so they may be only slices of a "
        "larger group."
    ),
}

#: A refitted model, and the Jaccard index of each of the result's clusters with each of its own.
_Refit = tuple[_core.Predictor, NDArray[np.float64]]


class TooFewRowsError(ValueError):
    """No resample could be fitted."""


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Frozen):
    """What `stability` found. It keeps a reference to the rows, for `agreement`.

    Attributes
    ----------
    jaccard : array of shape (c,)
        For each cluster, its mean overlap with the most similar cluster of a refit, from 0 to 1.
        From 0.75 on a cluster is stable, and under 0.6 it is not. NaN if it has no rows.
    structure : {"gaps", "overlap", "none"}
        As in `Scan`, but for this clustering alone. Slices of one long cloud can be stable, and
        yet are no groups.
    n_resamples : int
        How many refits were made.
    n_rows : int
        How many rows they were drawn from: all, or a sample of a long table.
    """

    jaccard: NDArray[np.float64]
    structure: Structure
    n_resamples: int
    n_rows: int
    _predictor: _core.Predictor = field(kw_only=True)
    _refits: tuple[_Refit, ...] = field(kw_only=True)
    _table: Table = field(kw_only=True)
    _n_threads: int | None = field(kw_only=True)

    @cached_property
    def agreement(self) -> NDArray[np.float64]:
        """For each row of ``X``, the share of the refits that keep it in its cluster.

        It is computed on first use, with a pass over the rows for each refit. It is not available
        for a Dask array.
        """
        for view in self._table.views:
            refuse_lazy(view.values, view.argument)
        labels = self._labels(self._predictor)
        kept = sum(_matching(x)[self._labels(model)] == labels for model, x in self._refits)
        shares = np.asarray(kept / len(self._refits))
        shares.setflags(write=False)
        return shares

    def _labels(self, model: _core.Predictor) -> NDArray[np.int64]:
        with Call(self._table, self._n_threads) as call:
            return np.asarray(write(model, self._table, call, "labels").labels)

    @property
    def grades(self) -> list[str]:
        """For each cluster ``"stable"``, ``"doubtful"``, ``"unstable"`` or ``"empty"``."""
        bounds = (_STABLE, "stable"), (_DOUBTFUL, "doubtful"), (0, "unstable")
        return [next((word for low, word in bounds if x >= low), "empty") for x in self.jaccard]

    @property
    def verdict(self) -> str:
        """The finding in plain words."""
        return f"{self._grade_words} {self._structure_words}".rstrip()

    @property
    def _structure_words(self) -> str:
        """Empty for one cluster, which cannot show a gap."""
        return "" if len(self.jaccard) == 1 else _STRUCTURE_WORDS[self.structure]

    @property
    def _grade_words(self) -> str:
        grades = self.grades
        if len(grades) == 1:
            return "There is one cluster, which every sample gives again."
        endings = {
            "stable": "would come back in another sample",
            "doubtful": "would come back only roughly",
            "unstable": "would not come back in another sample",
            "empty": "got no rows",
        }
        sentences = [
            f"{_named([i for i, own in enumerate(grades) if own == grade], len(grades))} {ending}."
            for grade, ending in endings.items()
            if grade in grades
        ]
        return " ".join(sentences)

    def _rows(self) -> list[list[str]]:
        pairs = enumerate(zip(self.jaccard, self.grades, strict=True))
        return [["cluster", "jaccard", ""], *([str(i), f"{x:.2f}", word] for i, (x, word) in pairs)]

    def __repr__(self) -> str:
        lines = [f"{label:>7}  {x:>7}  {word}".rstrip() for label, x, word in self._rows()]
        head = f"Stability(n_resamples={self.n_resamples}, n_rows={self.n_rows})"
        return "\n".join([head, *lines, fill(self.verdict, 80)])

    def _repr_html_(self) -> str:
        title = f"Stability in {self.n_resamples} resamples of {self.n_rows:,} rows"
        return render(title, self._rows(), self.verdict, colored=True)


def stability(
    result: Result,
    X: RowsLike,
    n_resamples: int = 20,
    *,
    sample_weight: TableLike | None = None,
    random_state: Seed = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> Stability:
    """Refits on resampled rows, to see which clusters another sample would give again.

    Each refit has the result's settings, a bootstrap sample of the rows and a start of its own,
    even if the result was given its starting centres. A long table is judged on a sample of a few
    thousand rows, with some of every cluster.

    Parameters
    ----------
    result : Result or fitted estimator
        The clustering to check.
    X : table, or views after `fit_multiview`
        The fitted rows.
    n_resamples : int, default=20
        The number of refits.
    sample_weight : array of shape (n,), default=None
        The rows' weights, if the fit had any.
    random_state : int, NumPy generator or None, default=0
        Seeds the resamples.
    n_threads : int, default=None
        As for `fit`. The refits run side by side, and any number gives the same answer.
    progress : "auto", True or False, default="auto"
        As for `fit`.

    Returns
    -------
    Stability
        ``jaccard`` for each cluster, ``agreement`` for each row, and a ``verdict`` in words.

    Examples
    --------
    >>> import numpy as np, vsfcm
    >>> cloud = np.random.default_rng(0).normal(size=(200, 2))
    >>> X = np.vstack([cloud, cloud + 10])
    >>> vsfcm.stability(vsfcm.fit(X, 2), X).jaccard
    array([1., 1.])
    """
    result, n_resamples = result_of(result), whole_number("n_resamples", n_resamples, 1)
    model, table = result._state.predictor, result._state.layout.conform(X, streamed=True)
    refuse_lazy(sample_weight, "sample_weight")
    weights, clusters = row_weights(sample_weight, table), model.clusters
    rng = _rng(random_state, result._state.layout)
    if weights is not None and not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise ValueError("sample_weight must be finite and not negative, and not all zero")
    if not model.allows_missing:
        table.refuse_missing_categories(weights)
    with Call(table, n_threads, progress) as call:
        sample = Sample.of(result, table, weights, call)
        n_rows = len(sample.weights)
        draws = rng.multinomial(n_rows, np.full(n_rows, 1 / n_rows), n_resamples)
        if model.allows_missing:
            _cover_columns(draws, sample.table)
        jobs = [(sample.weights * drawn, clusters, _settings(result, rng)) for drawn in draws]
        fits = sample.refit(result, jobs, call)
        structure = Judged.of(result, sample, [sample.labels], call).evidence.structure
        bests, refits = [], []
        for fit, drawn in zip(fits, draws, strict=True):
            if fit is not None:
                labels = write(fit._state.predictor, sample.table, call, "labels").labels
                shared = overlaps(sample.labels, labels, sample.weights * (drawn > 0), clusters)
                indices = _jaccard(shared)
                bests.append(indices.max(axis=1))
                refits.append((fit._state.predictor, indices))
    if not refits:
        raise TooFewRowsError(f"X has too few distinct rows to fit c={clusters} to any resample")
    counted = np.isfinite(np.array(bests)).sum(axis=0)
    return Stability(
        np.nansum(bests, axis=0) / np.where(counted > 0, counted, np.nan),
        structure,
        len(refits),
        n_rows,
        _predictor=model,
        _refits=tuple(refits),
        _table=table,
        _n_threads=n_threads,
    )


def _rng(random_state: object, layout: Layout) -> np.random.Generator:
    seed = plain_keywords({"random_state": random_state}, layout)["random_state"]
    # A stream of its own, since generated data often comes from the same seed.
    return np.random.default_rng(whole_number("random_state", seed, 0)).spawn(1)[0]


def _cover_columns(draws: NDArray[np.int64], table: Table) -> None:
    """Adds a row to a resample for each nearly empty column of which it has no value."""
    for values in table.arrays:
        if not is_sparse(values):
            has_value = ~np.isnan(with_codes(values))
            for drawn in draws:
                drawn[has_value[:, ~has_value[drawn > 0].any(axis=0)].argmax(axis=0)] += 1


def _settings(result: Result, rng: np.random.Generator) -> dict[str, Any]:
    params = result.params | {"random_state": int(rng.integers(2**31))}
    # Starting from the answer would flatter it.
    return params if isinstance(params["init"], str) else params | {"init": "auto"}


def _jaccard(shared: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of each cluster with each refitted one; NaN for a cluster of which no row was drawn."""
    own, other = shared.sum(axis=1, keepdims=True), shared.sum(axis=0)
    unions = np.where(own > 0, own + other - shared, np.nan)
    return (shared / unions)[:-1, :-1]


def _matching(jaccard: NDArray[np.float64]) -> NDArray[np.int64]:
    """For each refitted cluster its counterpart, one to one, and last -1 for the label -1."""
    from scipy.optimize import linear_sum_assignment

    return np.append(linear_sum_assignment(np.nan_to_num(jaccard).T, maximize=True)[1], -1)


def _named(labels: list[int], clusters: int) -> str:
    if len(labels) == clusters:
        return "Both clusters" if clusters == 2 else f"All {clusters} clusters"
    if len(labels) > _MAX_LISTED:
        return f"{len(labels)} of the {clusters} clusters"
    *others, last = map(str, labels)
    return f"Clusters {', '.join(others)} and {last}" if others else f"Cluster {last}"
