"""Indices that judge a clustering, and the Sammon map.

``memberships`` has a row per sample and a column per cluster. What a row lacks of summing to 1 is
the noise's share. ``y`` and ``labels`` hold hashable values, not nulls; -1 is a label like others.
"""

from numbers import Real

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.evaluated import Evaluated, memberships_of
from vsfcm._api.overlap import MAX_MATCHING_CELLS, dice
from vsfcm._api.points import as_points
from vsfcm._calls.call import Call, Progress
from vsfcm._calls.outputs import clipping_warnings, write
from vsfcm._calls.warnings import emit
from vsfcm._input.arguments import as_float, whole_number
from vsfcm._input.arrays import as_numbers
from vsfcm._input.keywords import center_rows
from vsfcm._input.labels import label_codes
from vsfcm._input.sparse import is_sparse
from vsfcm._input.table import Table, as_table
from vsfcm._results.result import Result

__all__ = [
    "classification_rate",
    "dice",
    "evaluate",
    "extended_adjusted_rand",
    "fukuyama_sugeno",
    "fuzzy_silhouette",
    "modified_partition_coefficient",
    "partition_coefficient",
    "partition_entropy",
    "sammon",
    "xie_beni",
]

_SAMPLE_SIZE = 5000


def evaluate(
    result: Result,
    X: object,
    y: object = None,
    *,
    sample_size: int | None = _SAMPLE_SIZE,
    random_state: int = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> dict[str, float]:
    """Every index of a fitted ``result`` on the rows ``X``, in the model's scaled space.

    ``X`` is the training data or new rows, in the form that the fit took. Gaps in it are filled
    with the row's membership-weighted mean of the centres; rows without any value are left out
    of the indices that need no ``y``.

    Returns
    -------
    dict
        ``xie_beni``, ``fukuyama_sugeno``, ``fuzzy_silhouette``, ``calinski_harabasz``,
        ``partition_coefficient``, ``modified_partition_coefficient`` and ``partition_entropy``.
        With the true classes ``y``, also ``classification_rate``, ``normalized_mutual_info``
        (geometric), ``rand``, ``adjusted_rand`` and ``extended_adjusted_rand``. An index that is
        undefined, as several are for one cluster, is left out.
    """
    if not isinstance(result, Result):
        raise TypeError(
            f"result must come from vsfcm.fit or fit_multiview, got a {type(result).__name__}"
        )
    sampling = _sampling(sample_size, random_state)
    table = result._state.layout.conform(X)
    classes = None if y is None else label_codes(y, "y")
    if classes is not None and len(classes) != table.n_rows:
        raise ValueError(f"y has {len(classes)} labels, but X has {table.n_rows} rows")
    if not result._state.predictor.allows_missing:
        table.refuse_missing_categories()
    indices: dict[str, float] = {}
    with Call(table, n_threads, progress) as call:
        labels, _, clipped = write(result._state.predictor, table, call, "labels")
        u = memberships_of(result, table, call)
        if classes is not None:
            indices |= _agreement(classes, labels.astype(np.int32) + 1)
            eari = _core.extended_adjusted_rand(call, classes, u, sampling)
            indices["extended_adjusted_rand"] = eari
        del labels
        indices |= Evaluated.of(result, table, u, call).indices(sampling, call)
    emit(clipping_warnings(clipped, table), stacklevel=2)
    return indices


def classification_rate(y: object, labels: object) -> float:
    """The share of rows that the best one-to-one matching of clusters to classes gets right."""
    return _classification_rate(label_codes(y, "y"), label_codes(labels, "labels"))


def extended_adjusted_rand(
    y: object,
    memberships: object,
    *,
    sample_size: int | None = _SAMPLE_SIZE,
    random_state: int = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> float:
    """The fuzzy extension of the adjusted Rand index, EARI (Campello 2007). Higher is better.

    Exact for up to ``sample_size`` rows, or any number with ``None``. A longer table is judged by
    about as many pairs as ``sample_size`` rows have, drawn evenly from all its rows.
    """
    classes, shares = label_codes(y, "y"), _as_memberships(memberships)
    sampling = _sampling(sample_size, random_state)
    with Call(shares, n_threads, progress) as call:
        return _core.extended_adjusted_rand(call, classes, shares.arrays[0], sampling)


def xie_beni(
    X: object, memberships: object, centers: object, m: float = 2.0, *, n_threads: int | None = None
) -> float:
    """``sum u^m |x - v|^2 / (n min |v_i - v_l|^2)`` (Xie and Beni 1991). Lower is better.

    Coincident centres give infinity.
    """
    return _defined(_scatter_indices(X, memberships, centers, m, n_threads), "xie_beni")


def fukuyama_sugeno(
    X: object, memberships: object, centers: object, m: float = 2.0, *, n_threads: int | None = None
) -> float:
    """``sum u^m (|x - v|^2 - |v - mean|^2)`` (Fukuyama and Sugeno 1989). Lower is better."""
    return _defined(_scatter_indices(X, memberships, centers, m, n_threads), "fukuyama_sugeno")


def fuzzy_silhouette(
    X: object,
    memberships: object,
    *,
    sample_size: int | None = _SAMPLE_SIZE,
    random_state: int = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> float:
    """The fuzzy silhouette (Campello and Hruschka 2006), from -1 to 1. Higher is better.

    Each row's silhouette is weighted by the gap between its two largest memberships. Noise rows
    are left out, and fewer than two crisp clusters give 0. Exact for up to ``sample_size`` rows,
    or any number with ``None``; a longer table is sampled, cluster by cluster.
    """
    table, shares = _as_complete(X), _as_memberships(memberships)
    sampling, means = _sampling(sample_size, random_state), None
    if is_sparse(table.arrays[0]) and shares.n_rows == table.n_rows:
        means = (table.arrays[0].T @ shares.arrays[0]).T
    with Call(table, n_threads, progress) as call:
        return _core.fuzzy_silhouette(
            call, as_points(table.views[0], means)[0], shares.arrays[0], sampling
        )


def partition_coefficient(memberships: object, *, n_threads: int | None = None) -> float:
    """``sum u^2 / n`` (Bezdek), from ``1 / c`` to 1. Higher is crisper."""
    return _defined(_partition_indices(memberships, n_threads), "partition_coefficient")


def modified_partition_coefficient(memberships: object, *, n_threads: int | None = None) -> float:
    """The partition coefficient, stretched to run from 0 to 1 (Dave 1996)."""
    return _defined(_partition_indices(memberships, n_threads), "modified_partition_coefficient")


def partition_entropy(memberships: object, *, n_threads: int | None = None) -> float:
    """``-sum u ln u / n``, from 0 to ``ln c``. Lower is crisper."""
    return _defined(_partition_indices(memberships, n_threads), "partition_entropy")


def sammon(
    X: object,
    *,
    max_iter: int = 500,
    sample_size: int | None = 1000,
    random_state: int = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> NDArray[np.float64]:
    """Sammon's map (1969): n x 2 places whose distances match the rows', short ones above all.

    Starts from the two principal components, and stops after ``max_iter`` steps or once a step
    lowers the stress by less than a billionth. Of a table longer than ``sample_size`` (``None`` is
    no limit), that many rows are mapped and the others placed among them.
    """
    table, steps = _as_complete(X), whole_number("max_iter", max_iter, 0)
    sampling = _sampling(sample_size, random_state)
    with Call(table, n_threads, progress) as call:
        return _core.sammon(call, as_points(table.views[0])[0], steps, sampling)


def _agreement(classes: NDArray[np.int32], clusters: NDArray[np.int32]) -> dict[str, float]:
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, rand_score

    return {
        "classification_rate": _classification_rate(classes, clusters),
        "normalized_mutual_info": float(
            normalized_mutual_info_score(classes, clusters, average_method="geometric")
        ),
        "rand": float(rand_score(classes, clusters)),
        "adjusted_rand": float(adjusted_rand_score(classes, clusters)),
    }


def _classification_rate(classes: NDArray[np.int32], clusters: NDArray[np.int32]) -> float:
    from scipy.optimize import linear_sum_assignment

    if len(classes) != len(clusters) or not len(classes):
        raise ValueError(
            f"y has {len(classes)} rows and labels {len(clusters)}; "
            "both need a label for each row, and at least one"
        )
    shape = int(classes.max()) + 1, int(clusters.max()) + 1
    if shape[0] * shape[1] > MAX_MATCHING_CELLS:
        raise ValueError(
            f"y has {shape[0]} distinct values and labels {shape[1]}, but their product may be at "
            f"most {MAX_MATCHING_CELLS:,}; pass classes, not measurements or row names"
        )
    cells = classes * shape[1] + clusters
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(classes))


def _scatter_indices(
    X: object, memberships: object, centers: object, m: object, n_threads: int | None
) -> "_core._Indices":
    if not isinstance(m, Real):
        raise TypeError(f"m must be a finite number above 1, got {m!r}")
    table, shares = _as_complete(X), _as_memberships(memberships)
    given = center_rows("centers", centers, table.widths[0], table.views[0].header)
    rows, positions = as_points(table.views[0], given)
    with Call(table, n_threads, progress=False) as call:
        return _core.scatter_indices(call, rows, shares.arrays[0], positions, as_float(m))


def _partition_indices(memberships: object, n_threads: int | None) -> "_core._Indices":
    shares = _as_memberships(memberships)
    with Call(shares, n_threads, progress=False) as call:
        return _core.partition_indices(call, shares.arrays[0])


def _defined(indices: "_core._Indices", name: str) -> float:
    if (index := dict(indices)[name]) is None:
        raise ValueError("memberships has one column, but this index needs two clusters or more")
    return index


def _sampling(sample_size: object, random_state: object) -> tuple[int, int]:
    size = 2**62 if sample_size is None else whole_number("sample_size", sample_size, 3)
    return size, whole_number("random_state", random_state, 0)


def _as_memberships(memberships: object) -> Table:
    return as_table(as_numbers(memberships, "memberships"), "memberships")


def _as_complete(X: object) -> Table:
    table = as_table(X)
    table.refuse_missing_categories()
    return table
