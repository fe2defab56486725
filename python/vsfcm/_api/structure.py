"""Tells a table with clusters from one cloud. ``docs/trust.md`` gives the statistics."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.components import sparse_components
from vsfcm._api.points import Points
from vsfcm._api.sample import Sample, Weights
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._input.coded import Coded
from vsfcm._input.sparse import is_sparse
from vsfcm._input.table import Table
from vsfcm._results.result import Result, scales_rows

Structure = Literal["gaps", "overlap", "none"]

#: A dip counts if its statistic exceeds this, plus twice the logarithm of the pairs searched. The
#: direction was fitted too, so each component that `score_partitions` uses adds its share.
_DIP = 14.0
_DIP_PER_COMPONENT = 0.5
#: Lopsidedness counts from this many standard deviations, as this many rows would show it.
_LEAD = 3.0
_LEAD_ROWS = 1000
#: With this many rows to the power of the columns, any dip would show, and only dips count.
_ROWS_PER_AXIS = 6
#: A column is fine if it has a value of its own for this share of at least so many distinct rows.
_FINE_SHARE = 0.9
_MIN_DISTINCT = 20
_MAX_TIED = 0.25


class Evidence(NamedTuple):
    """For clusters. Each figure is over its threshold, so that it counts from 1 on."""

    dip: float
    lead: float

    @property
    def structure(self) -> Structure:
        return "gaps" if self.dip >= 1 else "overlap" if self.lead >= 1 else "none"


class Judged(NamedTuple):
    evidence: Evidence
    #: Of each partition.
    icl: NDArray[np.float64]
    #: Whether dips part all its clusters.
    is_parted: NDArray[np.bool_]

    @classmethod
    def of(
        cls, result: Result, sample: Sample, partitions: Sequence[NDArray[np.int64]], call: Call
    ) -> Self:
        """All ``partitions`` of the sample are judged in the space of the one ``result``."""
        table, labels = sample.table, np.array(partitions)
        rows, weights = _scaled(result, table, call), sample.weights / sample.weights.max()
        kept, tested_weights = _distinct(rows, weights)
        tested = _unshaped(rows[kept], scales_rows(result))
        scores = _core.score_partitions(call, tested, labels[:, kept], tested_weights)
        icl, weakest, dips = np.array(scores).T
        if not np.array_equal(tested, rows):
            icl = _likelihoods(result, sample, rows, labels, call)
        # Earlier partitions have fewer clusters, and are not charged for the later ones' pairs.
        pairs = np.cumsum([max(len(np.unique(own)) - 1, 0) for own in labels])
        least = _DIP + _DIP_PER_COMPONENT * min(tested.shape[1], len(tested) / 20, 32)
        dip = math.sqrt(max(dips / (least + 2 * np.log(np.maximum(pairs, 1)))))
        # A category's indicators would be lopsided on their own.
        views = table.arrays
        if any(isinstance(values, Coded) for values in views) and not any(map(is_sparse, views)):
            tested = np.hstack([with_codes(values) for values in views])[kept]
        lead = 0.0
        if len(tested) < _ROWS_PER_AXIS ** min(tested.shape[1], 20):
            lead = _core.lopsidedness(call, tested, tested_weights, _LEAD_ROWS) / _LEAD
        return cls(Evidence(dip, lead), icl, weakest > least)


def _scaled(result: Result, table: Table, call: Call) -> Points:
    found = sparse_components(result, table, call)
    return found[0] if found else result._state.predictor.scaled(table.arrays, call)


def _distinct(rows: Points, weights: Weights) -> tuple[NDArray[np.intp], Weights]:
    """The rows to test, and their weights. A copy of a row adds weight, but no evidence.

    Rows are taken for copies only if some column is too fine for them to be equal by chance.
    """
    everything = np.arange(len(rows)), weights
    if rows.shape[1] < 2:
        return everything
    keys = (np.nan_to_num(rows) * np.sqrt(np.arange(2, rows.shape[1] + 2))).sum(axis=1)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    if not _MIN_DISTINCT <= len(firsts) < len(rows):
        return everything
    values = np.count_nonzero(np.diff(np.sort(rows[firsts], axis=0), axis=0) > 0, axis=0)
    if values.max() < _FINE_SHARE * len(firsts):
        return everything
    return firsts, np.bincount(groups, weights).astype(np.float64)


def _unshaped(rows: Points, is_on_sphere: bool) -> Points:
    """Overwrites what would make dips in one cloud: missing values, and the hollow of a sphere."""
    rng = np.random.default_rng(0).spawn(1)[0]
    for k in np.flatnonzero(np.isnan(rows).any(axis=0)):
        # Not from the centres, which would pile the rows up there.
        is_missing = np.isnan(column := rows[:, k])
        known = np.zeros(1) if is_missing.all() else column[~is_missing]
        column[is_missing] = rng.choice(known, is_missing.sum())
    # Rows with many zeros are left alone, since their ties get noise of their own.
    if is_on_sphere and rows.size and (rows == np.median(rows, axis=0)).mean() < _MAX_TIED:
        freedom = max(rows.shape[1] - 1, 1)
        rows *= np.sqrt(rng.chisquare(freedom, (len(rows), 1)) / freedom)
    return rows


def _likelihoods(
    result: Result, sample: Sample, rows: Points, labels: NDArray[np.int64], call: Call
) -> NDArray[np.float64]:
    """Of the rows as they are, with missing values filled from the centres."""
    kept = np.ones(len(rows), bool)
    if np.isnan(rows).any():
        memberships = write(result._state.predictor, sample.table, call).tables[0]
        kept[_core.fill_missing(call, rows, memberships, result.scaled_centers)] = False
    weights = sample.weights[kept] / sample.weights.max()
    return np.array(_core.score_partitions(call, rows[kept], labels[:, kept], weights))[:, 0]


def with_codes(values: Any) -> NDArray[np.float64]:
    """Dense rows with one column for each category, and NaN for a missing value."""
    if isinstance(values, Coded):
        return np.hstack([values.numbers, np.where(values.codes < 0, np.nan, values.codes)])
    return np.asarray(values, np.float64)
