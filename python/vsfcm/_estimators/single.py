"""The estimators for one table."""

from typing import Any, ClassVar

from vsfcm._calls.call import Progress
from vsfcm._estimators.base import FuzzyClusterer
from vsfcm._input.table import INPUT_KEYWORDS, as_table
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


class VSFCM(_OneTable):
    """Fuzzy clustering that learns each cluster's feature weights.

    ``n_clusters`` is the ``c`` of `vsfcm.fit`, which describes the other parameters.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
    memberships_ : ndarray of shape (n, n_clusters)
    cluster_centers_, feature_weights_ : ndarray of shape (n_clusters, d)
    m_ : float
        The fuzzifier that was used.
    n_iter_, n_features_in_ : int
    feature_names_in_ : ndarray of shape (d,)
        Only after a fit on a frame whose column names are all text.
    result_ : Result
        The whole result, with ``summary``, ``typicality`` and ``save``.
    """

    _method = "vsfcm"

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        preset: str = "auto",
        covariance: str | None = "auto",
        m: float | str = "auto",
        scale: str | None = "auto",
        init: object = "auto",
        viewpoints: object = "auto",
        weight_exponent: float | str = "auto",
        weight_penalty: float | str = "auto",
        separation: float | str | None = "auto",
        ignore: object = None,
        feature_names: object = None,
        missing: str = "raise",
        max_iter: int = 300,
        tol: float | str = "auto",
        random_state: object = 0,
        n_threads: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self._store(locals())


class FuzzyCMeans(_OneTable):
    """Fuzzy c-means: `vsfcm.fit` with ``method="fcm"``. Its attributes are those of `VSFCM`.

    The columns are scaled and ``m`` is chosen from the data, unless ``scale=None`` and ``m=2``
    ask for the textbook's settings.
    """

    _method = "fcm"

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        preset: str = "auto",
        m: float | str = "auto",
        scale: str | None = "auto",
        init: object = "auto",
        ignore: object = None,
        feature_names: object = None,
        missing: str = "raise",
        max_iter: int = 300,
        tol: float | str = "auto",
        random_state: object = 0,
        n_threads: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self._store(locals())
