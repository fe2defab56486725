"""The two functions that cluster: ``fit`` and ``fit_multiview``."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

from vsfcm._api.docstrings import with_keywords
from vsfcm._api.run import run
from vsfcm._calls.call import Progress
from vsfcm._calls.warnings import emit
from vsfcm._input.table import INPUT_KEYWORDS, as_table, as_views
from vsfcm._input.types import Covariance, Missing, NamesLike, Preset, Seed, TableLike, ViewsLike
from vsfcm._results.result import MultiviewResult, Result


@with_keywords(multiview=False)
def fit(
    X: TableLike,
    c: int,
    *,
    method: str = "vsfcm",
    preset: Preset = "auto",
    covariance: Covariance | None = "auto",
    m: float | Literal["auto"] = "auto",
    scale: str | None = "auto",
    init: str | TableLike | Result = "auto",
    viewpoints: str | TableLike | None = "auto",
    ignore: NamesLike | None = None,
    feature_names: NamesLike | None = None,
    sample_weight: TableLike | None = None,
    missing: Missing = "raise",
    max_iter: int = 300,
    tol: float | Literal["auto"] = "auto",
    random_state: Seed = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
    **method_parameters: Any,
) -> Result:
    """Clusters the rows of ``X`` into ``c`` fuzzy clusters.

    By default this is adaptive VSFCM, which takes its scaling, start, cluster shapes and fuzzifier
    from the data. ``preset="paper"`` runs a method as it was published. In every keyword,
    ``"auto"`` means "as the preset says" and ``None`` means "off". A keyword that the method lacks
    is a ``TypeError``.

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Rows are samples; a 1-D array is one feature. A frame may have text, categories and dates.
        It is never modified. A memory map is read in place. A Dask array is read on the active
        scheduler, and gives lazy labels and memberships.
    c : int
        The number of clusters. `scan` can choose it.
    {keywords}

    Returns
    -------
    Result
        Cluster i is the one that started at row i of ``init`` or ``viewpoints``, or at the paper
        preset's i-th density peak. Otherwise clusters are numbered in the order of their centres,
        first feature first.

    Examples
    --------
    >>> import vsfcm
    >>> from sklearn.datasets import load_iris
    >>> result = vsfcm.fit(load_iris().data, 3)
    >>> result.labels[[0, 50, 100]].tolist()
    [0, 1, 2]
    >>> result.memberships.shape
    (150, 3)

    Textbook fuzzy c-means:

    >>> vsfcm.fit([0, 1, 2, 10, 11, 12], 2, method="fcm", m=2, scale=None).centers.round(3)
    array([[ 0.998],
           [11.002]])
    """
    keywords = dict(locals())
    del keywords["X"], keywords["c"], keywords["method_parameters"]
    table = as_table(X, streamed=True, **{name: keywords.pop(name) for name in INPUT_KEYWORDS})
    result, warnings = run(table, c, method_parameters | keywords)
    emit(warnings, stacklevel=2)
    return result


@with_keywords(multiview=True)
def fit_multiview(
    views: ViewsLike,
    c: int,
    *,
    method: str = "co-mvfcm",
    preset: Preset = "auto",
    collaboration: float | Literal["auto"] | None = "auto",
    view_weights: Literal["auto"] | TableLike | Mapping[Any, float] = "auto",
    m: float | Literal["auto"] = "auto",
    scale: str | Sequence[str | None] | Mapping[Any, str | None] | None = "auto",
    init: str | ViewsLike | Result = "auto",
    viewpoints: str | ViewsLike | None = "auto",
    ignore: NamesLike | None = None,
    feature_names: ViewsLike | None = None,
    sample_weight: TableLike | None = None,
    missing: Missing = "raise",
    max_iter: int = 300,
    tol: float | Literal["auto"] = "auto",
    random_state: Seed = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
    **method_parameters: Any,
) -> MultiviewResult:
    """Finds one clustering of several tables about the same rows, and weighs the tables.

    Give ``init``, ``viewpoints`` and ``feature_names`` as a list or a dict with an entry for each
    view; ``scale`` may be given so too. Co-MVFCM learns the views' weights, and Co-FKM does not.

    Parameters
    ----------
    views : list or dict of arrays, data frames, sparse matrices or AnnData
        V tables of any widths, with the same rows in the same order.
    c : int
        The number of clusters.
    {keywords}

    Returns
    -------
    MultiviewResult

    Examples
    --------
    >>> import vsfcm
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> result = vsfcm.fit_multiview({"sepal": X[:, :2], "petal": X[:, 2:]}, 3)
    >>> result.view_weights["petal"] > result.view_weights["sepal"]
    True
    >>> result.centers["petal"].shape
    (3, 2)
    """
    keywords = dict(locals())
    del keywords["views"], keywords["c"], keywords["method_parameters"]
    table = as_views(views, streamed=True, **{name: keywords.pop(name) for name in INPUT_KEYWORDS})
    result, warnings = run(table, c, method_parameters | keywords, True)
    emit(warnings, stacklevel=2)
    return cast(MultiviewResult, result)
