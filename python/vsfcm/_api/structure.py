"""Tells a table with clusters from one cloud. ``docs/trust.md`` gives the statistics."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.components import sparse_components
from vsfcm._api.sample import Sample
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import write
from vsfcm._input.coded import Coded
from vsfcm._input.sparse import is_sparse
from vsfcm._input.table import Table
from vsfcm._results.result import Result

Structure = Literal["gaps", "overlap", "none"]

WORDS: dict[Structure, str] = {
    "gaps": "The data has real groups: rows thin out between at least some of the clusters.",
    "overlap": (
        "No gap parts the clusters, but the data is more lopsided than one simple cloud. "
        "It holds groups that overlap, or it is one curved cloud."
    ),
    "none": (
        "There is no sign of separate groups. The data looks like one cloud, or has too few rows "
        "to tell, so any clusters are only slices of it."
    ),
}

#: A dip counts if its statistic exceeds this, plus twice the logarithm of the pairs searched.
_DIP = 15.0
#: Lopsidedness counts from this many standard deviations, as this many rows would show it.
_LEAD = 3.0
_LEAD_ROWS = 1000
#: With this many rows to the power of the columns, any dip would show, and only dips count.
_ROWS_PER_AXIS = 6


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

    @classmethod
    def of(
        cls, result: Result, sample: Sample, partitions: Sequence[NDArray[np.int64]], call: Call
    ) -> Self:
        """All ``partitions`` of the sample are judged in the space of the one ``result``."""
        rows, weights = _points(result, sample.table, call), sample.weights / sample.weights.max()
        kept = ~np.isnan(rows[:, :1]).any(axis=1)
        rows, weights, labels = rows[kept], weights[kept], np.array(partitions)[:, kept]
        icl, dips = np.array(_core.score_partitions(call, rows, labels, weights)).T
        # Earlier partitions have fewer clusters, and are not charged for the later ones' pairs.
        pairs = np.cumsum([max(len(np.unique(own)) - 1, 0) for own in labels])
        dip = math.sqrt(max(dips / (_DIP + 2 * np.log(np.maximum(pairs, 1)))))
        # A category's indicators would be lopsided on their own.
        views = sample.table.arrays
        if any(isinstance(values, Coded) for values in views) and not any(map(is_sparse, views)):
            rows = np.hstack([with_codes(values) for values in views])[kept]
        lead = 0.0
        if len(rows) < _ROWS_PER_AXIS ** min(rows.shape[1], 20):
            lead = _core.lopsidedness(call, rows, weights, _LEAD_ROWS) / _LEAD
        return cls(Evidence(dip, lead), icl)


def _points(result: Result, table: Table, call: Call) -> NDArray[np.float64]:
    """The scaled rows, with NaN for those that have no value at all."""
    if found := sparse_components(result, table, call):
        return found[0]
    predictor = result._state.predictor
    rows = predictor.scaled(table.arrays, call)
    memberships = write(predictor, table, call).tables[0]
    rows[_core.fill_missing(call, rows, memberships, result.scaled_centers)] = np.nan
    return rows


def with_codes(values: Any) -> NDArray[np.float64]:
    """Dense rows with one column for each category, and NaN for a missing value."""
    if isinstance(values, Coded):
        return np.hstack([values.numbers, np.where(values.codes < 0, np.nan, values.codes)])
    return np.asarray(values, np.float64)
