"""What the estimators share: scikit-learn's contract, kept by way of a `Result`."""

import sys
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import exceptions, get_config
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_array, check_is_fitted

from vsfcm._api.run import run
from vsfcm._calls import warnings
from vsfcm._input.arguments import whole_number
from vsfcm._input.arrays import is_anndata
from vsfcm._input.frames import is_frame
from vsfcm._input.keywords import row_weights
from vsfcm._input.lazy import refuse_lazy
from vsfcm._input.names import Names
from vsfcm._input.sparse import as_csr, is_sparse
from vsfcm._input.table import Table
from vsfcm._input.types import RowsLike, TableLike
from vsfcm._results.predict import predict
from vsfcm._results.result import Result


class ConvergenceWarning(warnings.ConvergenceWarning, exceptions.ConvergenceWarning):  # type: ignore[misc]
    """What the estimators give, so that a filter on either package's warning catches it."""


class FuzzyClusterer(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    ClusterMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """A subclass's parameters are keywords of the function that its `_fit` calls."""

    missing: str
    n_clusters: int
    n_threads: int | None
    result_: Result
    labels_: NDArray[np.int64]
    memberships_: NDArray[np.floating[Any]]
    m_: float
    n_iter_: int

    def _fit(self, X: Any, c: int, keywords: dict[str, Any]) -> Result:
        raise NotImplementedError

    def fit(self, X: RowsLike, y: object = None, sample_weight: TableLike | None = None) -> Self:
        """Clusters the rows of ``X``.

        Parameters
        ----------
        X : table of shape (n, d), or views for `CoMVFCM`
            The rows to cluster.
        y : object, default=None
            Ignored.
        sample_weight : array of shape (n,), default=None
            As for `vsfcm.fit`.

        Returns
        -------
        self

        Examples
        --------
        >>> import vsfcm
        >>> X = [[0], [1], [2], [10], [11], [12]]
        >>> vsfcm.VSFCM(2).fit(X).labels_.tolist()
        [0, 0, 0, 1, 1, 1]
        """
        keywords = {name: getattr(self, name) for name in self._keywords}
        refuse_lazy(sample_weight, "sample_weight")
        keywords["sample_weight"] = sample_weight
        self.result_ = result = self._fit(
            X, whole_number("n_clusters", self.n_clusters, 1), keywords
        )
        self.labels_, self.memberships_ = result.labels, result.memberships
        self.cluster_centers_, self.feature_weights_ = result.centers, result.feature_weights
        self.m_, self.n_iter_ = result.params["m"], result.n_iter
        self._n_features_out = result.memberships.shape[1]
        return self

    def fit_predict(
        self, X: RowsLike, y: object = None, sample_weight: TableLike | None = None
    ) -> NDArray[np.int64]:
        """Clusters the rows of ``X``, and returns their labels.

        Parameters
        ----------
        X : table of shape (n, d), or views for `CoMVFCM`
            The rows to cluster.
        y : object, default=None
            Ignored.
        sample_weight : array of shape (n,), default=None
            As for `vsfcm.fit`.

        Returns
        -------
        ndarray of shape (n,)
            A writable copy of ``labels_``.

        Examples
        --------
        >>> import vsfcm
        >>> X = [[0], [1], [2], [10], [11], [12]]
        >>> vsfcm.VSFCM(2).fit_predict(X).tolist()
        [0, 0, 0, 1, 1, 1]
        """
        return self.fit(X, sample_weight=sample_weight).labels_.copy()

    def predict(self, X: RowsLike) -> NDArray[np.int64]:
        """The labels of new rows.

        Parameters
        ----------
        X : table of shape (n, d), or views for `CoMVFCM`
            Rows with the fitted columns.

        Returns
        -------
        ndarray of shape (n,)

        Examples
        --------
        >>> import vsfcm
        >>> X = [[0], [1], [2], [10], [11], [12]]
        >>> vsfcm.VSFCM(2).fit(X).predict([[3], [9]]).tolist()
        [0, 1]
        """
        table = self._conformed(X)
        return predict(self.result_._state, table, "labels", self.n_threads)

    def predict_proba(self, X: RowsLike) -> NDArray[Any]:
        """The memberships of new rows.

        Parameters
        ----------
        X : table of shape (n, d), or views for `CoMVFCM`
            Rows with the fitted columns.

        Returns
        -------
        ndarray of shape (n, n_clusters)

        Examples
        --------
        >>> import vsfcm
        >>> X = [[0], [1], [2], [10], [11], [12]]
        >>> vsfcm.VSFCM(2).fit(X).predict_proba([[6]]).round(2)
        array([[0.5, 0.5]])
        """
        table = self._conformed(X)
        return predict(self.result_._state, table, "memberships", self.n_threads)

    def transform(self, X: RowsLike) -> Any:
        """The dissimilarity of each row to each cluster, as `Result.distances` gives it.

        Parameters
        ----------
        X : table of shape (n, d), or views for `CoMVFCM`
            Rows with the fitted columns.

        Returns
        -------
        ndarray of shape (n, n_clusters)
            Or a data frame, after ``set_output``.

        Examples
        --------
        >>> import vsfcm
        >>> X = [[0], [1], [2], [10], [11], [12]]
        >>> vsfcm.VSFCM(2).fit(X).transform(X).shape
        (6, 2)
        """
        table = self._conformed(X)
        distances = predict(self.result_._state, table, "distances", self.n_threads)
        # scikit-learn copies the index of one frame, but not that of a list of frames.
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform")
        index = table.views[0].row_index
        if index is not None and (wanted or get_config()["transform_output"]) == "pandas":
            return sys.modules["pandas"].DataFrame(distances, index)
        return distances

    def score(self, X: RowsLike, y: object = None, sample_weight: TableLike | None = None) -> float:
        """``-sum u^m D`` over the rows and clusters, as KMeans gives minus its inertia.

        It rises with ``n_clusters`` and with ``m``, so it cannot choose them. Use `vsfcm.scan`, or
        give the search a ``scoring``.

        Parameters
        ----------
        X : table of shape (n, d), or views for `CoMVFCM`
            Rows with the fitted columns.
        y : object, default=None
            Ignored.
        sample_weight : array of shape (n,), default=None
            As for `vsfcm.fit`.

        Returns
        -------
        float
            Higher is better.

        Examples
        --------
        >>> import vsfcm
        >>> X = [[0], [1], [2], [10], [11], [12]]
        >>> model = vsfcm.VSFCM(2).fit(X)
        >>> model.score([[1]]) > model.score([[5]])
        True
        """
        table = self._conformed(X)
        refuse_lazy(sample_weight, "sample_weight")
        weights = row_weights(sample_weight, table)
        if weights is not None and not weights.all():
            table, weights = table.take(np.flatnonzero(weights)), weights[weights != 0]
        costs = predict(self.result_._state, table, "costs", self.n_threads)
        with np.errstate(over="ignore"):
            if weights is None:
                return -float(costs.sum(dtype=np.float64))
            return -float(weights @ costs.sum(1, dtype=np.float64))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        # scikit-learn reads this of any estimator that takes sparse input and has `predict_proba`.
        tags.classifier_tags = ClassifierTags(multi_class=self.n_clusters != 2)
        tags.input_tags.allow_nan = self.missing == "ignore"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Read once, since `get_params` is slower than a small fit. A user's subclass may add
        # parameters that are no keywords.
        if cls.__module__.startswith("vsfcm."):
            cls._keywords = set(cls._get_param_names()) - {"n_clusters", "views"}

    def _store(self, parameters: dict[str, Any]) -> None:
        """Keeps a constructor's ``locals()`` unchanged, as scikit-learn requires."""
        self.__dict__.update({name: x for name, x in parameters.items() if name != "self"})

    def _run(
        self, table: Table, c: int, keywords: dict[str, Any], multiview: bool = False
    ) -> Result:
        result, found = run(table, c, keywords, multiview)
        ours = warnings.ConvergenceWarning
        warnings.emit([ConvergenceWarning(*w.args) if type(w) is ours else w for w in found], 4)
        return result

    def _conformed(self, X: Any) -> Table:
        rows = self._new_rows(X)
        return self.result_._state.layout.conform(rows)

    def _remember_columns(self, width: int, names: Names | None) -> None:
        self.n_features_in_ = width
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _new_rows(self, X: Any) -> Any:
        self._require_fit()
        if any([header.schema for header in self.result_._state.layout.headers]):
            return X
        X = self._checked(X)
        # Named columns are matched by name.
        if not is_frame(X) and not is_anndata(X) and X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return X

    def _require_fit(self) -> None:
        if not hasattr(self, "result_"):
            check_is_fitted(self, "result_")

    def _checked(self, X: Any, argument: str = "X") -> Any:
        """A 2-D table. One that the core can take as it is skips scikit-learn's slower checks."""
        if type(X) is not np.ndarray:
            refuse_lazy(X, argument)
            if (is_frame(X) and hasattr(type(X), "columns")) or is_anndata(X):
                return X
            if is_sparse(X) and X.ndim == 2:
                return as_csr(X, argument)
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
            return X
        checked = check_array(X, ensure_all_finite=False, estimator=self, input_name=argument)
        return np.ma.array(checked, mask=X.mask) if np.ma.isMaskedArray(X) else checked
