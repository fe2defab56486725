"""Indices that judge a clustering, and the Sammon map.

Except for `evaluate`, these functions take plain arrays, so they also judge another package's
result. If a row of memberships sums to less than 1, the rest is taken as the noise's share.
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
from vsfcm._input.types import RowsLike, TableLike
from vsfcm._results.result import Result, result_of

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
    X: RowsLike,
    y: TableLike | None = None,
    *,
    sample_size: int | None = _SAMPLE_SIZE,
    random_state: int = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> dict[str, float]:
    """Computes every index of a fitted result, in the model's scaled space.

    Parameters
    ----------
    result : Result or fitted estimator
        The clustering to judge.
    X : table, or views after `~vsfcm.fit_multiview`
        The fitted rows or new ones. A missing value is filled with the row's membership-weighted
        mean of the centres. Rows without any value count only in the indices that use ``y``.
    y : array of shape (n,), default=None
        The true classes, if they are known.
    sample_size : int or None, default=5000
        For `fuzzy_silhouette` and `extended_adjusted_rand`.
    random_state : int, default=0
        Seeds the sample.
    n_threads : int, default=None
        As for `~vsfcm.fit`.
    progress : "auto", True or False, default="auto"
        As for `~vsfcm.fit`.

    Returns
    -------
    dict
        ``xie_beni``, ``fukuyama_sugeno``, ``fuzzy_silhouette``, ``calinski_harabasz``,
        ``partition_coefficient``, ``modified_partition_coefficient`` and ``partition_entropy``.
        With ``y``, also ``classification_rate``, ``normalized_mutual_info`` (geometric), ``rand``,
        ``adjusted_rand`` and ``extended_adjusted_rand``. An index that is undefined, as several
        are for one cluster, is left out.

    Examples
    --------
    >>> import vsfcm
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> round(vsfcm.metrics.evaluate(vsfcm.fit(X, 3), X, y)["adjusted_rand"], 1)
    0.9
    """
    result = result_of(result)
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


def classification_rate(y: TableLike, labels: TableLike) -> float:
    """The share of rows that the best one-to-one matching of clusters to classes gets right.

    Parameters
    ----------
    y : array of shape (n,)
        The true classes: any hashable values, but no missing ones.
    labels : array of shape (n,)
        Each row's cluster. -1 counts as one more cluster.

    Returns
    -------
    float
        From 0 to 1; higher is better.

    Examples
    --------
    >>> from vsfcm.metrics import classification_rate
    >>> classification_rate(["a", "a", "b", "b"], [1, 1, 0, 1])
    0.75
    """
    return _classification_rate(label_codes(y, "y"), label_codes(labels, "labels"))


def extended_adjusted_rand(
    y: TableLike,
    memberships: TableLike,
    *,
    sample_size: int | None = _SAMPLE_SIZE,
    random_state: int = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> float:
    """The fuzzy extension of the adjusted Rand index, EARI (Campello 2007).

    Parameters
    ----------
    y : array of shape (n,)
        The true classes: any hashable values, but no missing ones.
    memberships : array of shape (n, c)
        A row for each sample, so transpose scikit-fuzzy's ``u``.
    sample_size : int or None, default=5000
        The index is exact for up to this many rows, or for any number with ``None``. A longer
        table is judged by about as many pairs as this many rows have, drawn from all its rows.
    random_state : int, default=0
        Seeds the sample.
    n_threads : int, default=None
        As for `~vsfcm.fit`.
    progress : "auto", True or False, default="auto"
        As for `~vsfcm.fit`.

    Returns
    -------
    float
        1 for crisp memberships that match the classes, and about 0 for chance.

    Examples
    --------
    >>> from vsfcm.metrics import extended_adjusted_rand
    >>> extended_adjusted_rand(["a", "a", "b"], [[1, 0], [1, 0], [0, 1]])
    1.0
    """
    classes, shares = label_codes(y, "y"), _as_memberships(memberships)
    sampling = _sampling(sample_size, random_state)
    with Call(shares, n_threads, progress) as call:
        return _core.extended_adjusted_rand(call, classes, shares.arrays[0], sampling)


def xie_beni(
    X: TableLike,
    memberships: TableLike,
    centers: TableLike,
    m: float = 2.0,
    *,
    n_threads: int | None = None,
) -> float:
    """The scatter within clusters, relative to the closest two centres (Xie and Beni 1991).

    It is ``sum u^m |x - v|^2 / (n min |v_i - v_l|^2)``.

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Used as given. It may have no missing values.
    memberships : array of shape (n, c)
        A row for each sample, so transpose scikit-fuzzy's ``u``.
    centers : array of shape (c, d)
        In the units of ``X``.
    m : float, default=2.0
        The fuzzifier that the memberships were made with.
    n_threads : int, default=None
        As for `~vsfcm.fit`.

    Returns
    -------
    float
        Lower is better. Coincident centres give infinity.

    Examples
    --------
    >>> from vsfcm.metrics import xie_beni
    >>> X, u = [[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> round(xie_beni(X, u, centers=[[1], [11]]), 3)
    0.01
    """
    return _defined(_scatter_indices(X, memberships, centers, m, n_threads), "xie_beni")


def fukuyama_sugeno(
    X: TableLike,
    memberships: TableLike,
    centers: TableLike,
    m: float = 2.0,
    *,
    n_threads: int | None = None,
) -> float:
    """The scatter within clusters, minus that between them (Fukuyama and Sugeno 1989).

    It is ``sum u^m (|x - v|^2 - |v - mean|^2)``.

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Used as given. It may have no missing values.
    memberships : array of shape (n, c)
        A row for each sample, so transpose scikit-fuzzy's ``u``.
    centers : array of shape (c, d)
        In the units of ``X``.
    m : float, default=2.0
        The fuzzifier that the memberships were made with.
    n_threads : int, default=None
        As for `~vsfcm.fit`.

    Returns
    -------
    float
        Lower is better.

    Examples
    --------
    >>> from vsfcm.metrics import fukuyama_sugeno
    >>> X, u = [[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> round(fukuyama_sugeno(X, u, centers=[[1], [11]]), 3)
    -96.0
    """
    return _defined(_scatter_indices(X, memberships, centers, m, n_threads), "fukuyama_sugeno")


def fuzzy_silhouette(
    X: TableLike,
    memberships: TableLike,
    *,
    sample_size: int | None = _SAMPLE_SIZE,
    random_state: int = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> float:
    """The fuzzy silhouette (Campello and Hruschka 2006).

    Each row's silhouette is weighted by the difference between its two largest memberships. Noise
    rows are left out.

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Used as given. It may have no missing values.
    memberships : array of shape (n, c)
        A row for each sample, so transpose scikit-fuzzy's ``u``.
    sample_size : int or None, default=5000
        The index is exact for up to this many rows, or for any number with ``None``. A longer
        table is sampled, cluster by cluster.
    random_state : int, default=0
        Seeds the sample.
    n_threads : int, default=None
        As for `~vsfcm.fit`.
    progress : "auto", True or False, default="auto"
        As for `~vsfcm.fit`.

    Returns
    -------
    float
        From -1 to 1; higher is better. It is 0 if one cluster takes every row.

    Examples
    --------
    >>> from vsfcm.metrics import fuzzy_silhouette
    >>> X, u = [[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> round(fuzzy_silhouette(X, u), 2)
    0.8
    """
    table, shares = _as_complete(X), _as_memberships(memberships)
    sampling, means = _sampling(sample_size, random_state), None
    if is_sparse(table.arrays[0]) and shares.n_rows == table.n_rows:
        means = (table.arrays[0].T @ shares.arrays[0]).T
    with Call(table, n_threads, progress) as call:
        return _core.fuzzy_silhouette(
            call, as_points(table.views[0], means)[0], shares.arrays[0], sampling
        )


def partition_coefficient(memberships: TableLike, *, n_threads: int | None = None) -> float:
    """How crisp the memberships are: Bezdek's ``sum u^2 / n``.

    Parameters
    ----------
    memberships : array of shape (n, c)
        A row for each sample, so transpose scikit-fuzzy's ``u``.
    n_threads : int, default=None
        As for `~vsfcm.fit`.

    Returns
    -------
    float
        From ``1 / c`` to 1; higher is crisper.

    Examples
    --------
    >>> from vsfcm.metrics import partition_coefficient
    >>> round(partition_coefficient([[1, 0], [0.5, 0.5]]), 2)
    0.75
    """
    return _defined(_partition_indices(memberships, n_threads), "partition_coefficient")


def modified_partition_coefficient(
    memberships: TableLike, *, n_threads: int | None = None
) -> float:
    """The partition coefficient, rescaled so that its range does not depend on c (Dave 1996).

    Parameters
    ----------
    memberships : array of shape (n, c)
        A row for each sample, so transpose scikit-fuzzy's ``u``.
    n_threads : int, default=None
        As for `~vsfcm.fit`.

    Returns
    -------
    float
        From 0 to 1; higher is crisper.

    Examples
    --------
    >>> from vsfcm.metrics import modified_partition_coefficient
    >>> round(modified_partition_coefficient([[1, 0], [0.5, 0.5]]), 2)
    0.5
    """
    return _defined(_partition_indices(memberships, n_threads), "modified_partition_coefficient")


def partition_entropy(memberships: TableLike, *, n_threads: int | None = None) -> float:
    """How soft the memberships are: ``-sum u ln u / n``.

    Parameters
    ----------
    memberships : array of shape (n, c)
        A row for each sample, so transpose scikit-fuzzy's ``u``.
    n_threads : int, default=None
        As for `~vsfcm.fit`.

    Returns
    -------
    float
        From 0 to ``ln c``; lower is crisper.

    Examples
    --------
    >>> from vsfcm.metrics import partition_entropy
    >>> round(partition_entropy([[1, 0], [0.5, 0.5]]), 2)
    0.35
    """
    return _defined(_partition_indices(memberships, n_threads), "partition_entropy")


def sammon(
    X: TableLike,
    *,
    max_iter: int = 500,
    sample_size: int | None = 1000,
    random_state: int = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> NDArray[np.float64]:
    """Sammon's map (1969): points in a plane that keep the rows' distances, short ones above all.

    It starts from the two principal components.

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Used as given. It may have no missing values.
    max_iter : int, default=500
        The maximum number of steps. It stops sooner once a step lowers the stress by less than a
        billionth.
    sample_size : int or None, default=1000
        Of a longer table, this many rows are mapped and the others are placed among them.
        ``None`` maps all.
    random_state : int, default=0
        Seeds the sample.
    n_threads : int, default=None
        As for `~vsfcm.fit`.
    progress : "auto", True or False, default="auto"
        As for `~vsfcm.fit`.

    Returns
    -------
    ndarray of shape (n, 2)
        In the units of ``X``.

    Examples
    --------
    >>> import math
    >>> from vsfcm.metrics import sammon
    >>> points = sammon([[0, 0, 0], [3, 0, 4], [0, 1, 0]])
    >>> round(math.dist(points[0], points[1]), 3)
    5.0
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
    X: TableLike, memberships: TableLike, centers: TableLike, m: object, n_threads: int | None
) -> _core._Indices:
    if not isinstance(m, Real):
        raise TypeError(f"m must be a finite number above 1, got {m!r}")
    table, shares = _as_complete(X), _as_memberships(memberships)
    given = center_rows("centers", centers, table.widths[0], table.views[0].header)
    rows, positions = as_points(table.views[0], given)
    with Call(table, n_threads, progress=False) as call:
        return _core.scatter_indices(call, rows, shares.arrays[0], positions, as_float(m))


def _partition_indices(memberships: TableLike, n_threads: int | None) -> _core._Indices:
    shares = _as_memberships(memberships)
    with Call(shares, n_threads, progress=False) as call:
        return _core.partition_indices(call, shares.arrays[0])


def _defined(indices: _core._Indices, name: str) -> float:
    if (index := dict(indices)[name]) is None:
        raise ValueError("memberships has one column, but this index needs two clusters or more")
    return index


def _sampling(sample_size: object, random_state: object) -> tuple[int, int]:
    size = 2**62 if sample_size is None else whole_number("sample_size", sample_size, 3)
    return size, whole_number("random_state", random_state, 0)


def _as_memberships(memberships: TableLike) -> Table:
    return as_table(as_numbers(memberships, "memberships"), "memberships")


def _as_complete(X: TableLike) -> Table:
    table = as_table(X)
    table.refuse_missing_categories()
    return table
