"""The estimators for one table."""

from typing import Any, ClassVar, Literal

from vsfcm._api.docstrings import with_keywords
from vsfcm._calls.call import Progress
from vsfcm._estimators.base import FuzzyClusterer
from vsfcm._input.table import INPUT_KEYWORDS, as_table
from vsfcm._input.types import Covariance, Missing, NamesLike, Preset, Seed, TableLike
from vsfcm._results.result import Result


class _OneTable(FuzzyClusterer):
    _method: ClassVar[str]

    def _fit(self, X: Any, c: int, keywords: dict[str, Any]) -> Result:
        table = as_table(self._checked(X), **{name: keywords.pop(name) for name in INPUT_KEYWORDS})
        result = self._run(table, c, keywords | {"method": self._method})
        header = table.views[0].header
        names = header.all_columns or header.columns
        self._remember_columns(len(names) if names else table.widths[0], names)
        return result


@with_keywords(multiview=False)
class VSFCM(_OneTable):
    """`fit` as a scikit-learn estimator: fuzzy clustering that learns each cluster's shape.

    It takes 2-D input in memory. Its fitted arrays are read-only.

    Parameters
    ----------
    n_clusters : int, default=3
        The number of clusters.
    {keywords}

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's cluster.
    memberships_ : ndarray of shape (n, n_clusters)
        Each row's membership of each cluster.
    cluster_centers_ : ndarray of shape (n_clusters, d)
        In the input's units.
    feature_weights_ : ndarray of shape (n_clusters, d)
        As `Result.feature_weights`.
    m_ : float
        The fuzzifier that was used.
    n_iter_ : int
        The number of iterations.
    n_features_in_ : int
        The number of columns that ``fit`` was given.
    feature_names_in_ : ndarray of str
        Only after a fit on a frame whose column names are all text.
    result_ : Result
        The whole result, with ``summary``, ``typicality`` and ``save``.

    Examples
    --------
    >>> import vsfcm
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> vsfcm.VSFCM(3).fit(X).predict([[5.0, 3.4, 1.5, 0.2]]).tolist()
    [0]
    """

    _method = "vsfcm"

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        preset: Preset = "auto",
        covariance: Covariance | None = "auto",
        m: float | Literal["auto"] = "auto",
        scale: str | None = "auto",
        init: str | TableLike | Result = "auto",
        viewpoints: str | TableLike | None = "auto",
        weight_exponent: float | Literal["auto"] = "auto",
        weight_penalty: float | Literal["auto"] = "auto",
        separation: float | Literal["auto"] | None = "auto",
        ignore: NamesLike | None = None,
        feature_names: NamesLike | None = None,
        missing: Missing = "raise",
        max_iter: int = 300,
        tol: float | Literal["auto"] = "auto",
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self._store(locals())


@with_keywords(multiview=False)
class FuzzyCMeans(_OneTable):
    """Fuzzy c-means as a scikit-learn estimator: `fit` with ``method="fcm"``.

    The columns are scaled and ``m`` is chosen from the data; ``scale=None`` and ``m=2`` give the
    textbook's settings. Its attributes and methods are those of `VSFCM`.

    Parameters
    ----------
    n_clusters : int, default=3
        The number of clusters.
    {keywords}

    Examples
    --------
    >>> import vsfcm
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> vsfcm.FuzzyCMeans(3, m=2, scale=None).fit(X).cluster_centers_[0].round(1)
    array([5. , 3.4, 1.5, 0.3])
    """

    _method = "fcm"

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        preset: Preset = "auto",
        m: float | Literal["auto"] = "auto",
        scale: str | None = "auto",
        init: str | TableLike | Result = "auto",
        ignore: NamesLike | None = None,
        feature_names: NamesLike | None = None,
        missing: Missing = "raise",
        max_iter: int = 300,
        tol: float | Literal["auto"] = "auto",
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self._store(locals())
