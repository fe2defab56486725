"""What a fit returns."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from vsfcm._calls.call import Call
from vsfcm._input.names import Names
from vsfcm._input.printable import printable
from vsfcm._input.types import Missing, NamesLike, Projection, RowsLike, TableLike
from vsfcm._results.display import render
from vsfcm._results.predict import predict
from vsfcm._results.state import State
from vsfcm._results.summary import Summary, summarize

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A fitted clustering of n rows and d features into c clusters, from `fit` or `load`.

    It is immutable and picklable, and does not keep the data.
    """

    _state: State

    @property
    def labels(self) -> NDArray[np.int64]:
        """Each row's cluster; -1 for noise and for rows without any value."""
        return self._state.labels

    @property
    def memberships(self) -> Floats:
        """The memberships, n x c. Each row sums to 1, minus the noise's share if there is one."""
        return self._state.memberships

    @property
    def history(self) -> NDArray[np.float64]:
        """The objective after each iteration."""
        return self._state.history

    @property
    def converged(self) -> bool:
        """Whether the fit met ``tol`` before ``max_iter``."""
        return self._state.converged

    @property
    def centers(self) -> NDArray[np.float64]:
        """The clusters' centres, c x d, in the input's units.

        After a row scaling they are in the units of the scaled rows. A category has a share for
        each of its values, and a time is in seconds.
        """
        return cast("NDArray[np.float64]", self._state.layout.split(self._state.centers))

    @property
    def feature_weights(self) -> NDArray[np.float64]:
        """c x d: each feature's share in what sets each cluster apart. Rows sum to 1.

        Under a printed rule, they are that rule's weights in the distances.
        """
        return cast("NDArray[np.float64]", self._state.layout.split(self._state.feature_weights))

    @property
    def feature_names(self) -> Names | None:
        """The names of the d features, with ``column=value`` for a category; or ``None``."""
        return cast("Names | None", self._state.layout.by_view(self._state.layout.feature_names))

    @property
    def params(self) -> dict[str, Any]:
        """Each setting as it was used, with what the preset filled in. It is a copy.

        ``covariance`` is the shape that the default chose, or ``None`` if a printed rule ran.
        """
        params = dict(self._state.params)
        for name in ("init", "viewpoints"):
            if isinstance(params[name], np.ndarray):
                params[name] = self._state.layout.split(params[name])
        return params

    @property
    def objective(self) -> float:
        """The method's objective at the final centres, in the scaled space."""
        return float(self.history[-1])

    @property
    def n_iter(self) -> int:
        """The number of iterations over all rows."""
        return len(self.history)

    @property
    def scaled_centers(self) -> NDArray[np.float64]:
        """The centres in the space of `scaled`."""
        return self._state.predictor.scaled_centers()

    def predict(self, X: RowsLike, *, missing: Missing | None = None) -> NDArray[np.int64]:
        """The labels of new rows.

        Parameters
        ----------
        X : table, or views after `fit_multiview`
            Raw rows with the fitted columns. A frame is matched by name, and an array by
            position.
        missing : {"raise", "ignore"}, default=None
            ``"ignore"`` places a row with missing values by its other values. By default, as in
            the fit.

        Returns
        -------
        ndarray of shape (n,)
            -1 for noise and for rows without any value.

        Examples
        --------
        >>> import vsfcm
        >>> result = vsfcm.fit([0, 1, 2, 10, 11, 12], 2)
        >>> result.predict([3, 9]).tolist()
        [0, 1]
        """
        return predict(self._state, X, "labels", missing=missing)

    def predict_proba(self, X: RowsLike, *, missing: Missing | None = None) -> Floats:
        """The memberships of new rows.

        Parameters
        ----------
        X : table, or views after `fit_multiview`
            Raw rows with the fitted columns.
        missing : {"raise", "ignore"}, default=None
            As for `predict`.

        Returns
        -------
        ndarray of shape (n, c)

        Examples
        --------
        >>> import vsfcm
        >>> result = vsfcm.fit([0, 1, 2, 10, 11, 12], 2)
        >>> result.predict_proba([6]).round(2)
        array([[0.5, 0.5]])
        """
        return predict(self._state, X, "memberships", missing=missing)

    def distances(self, X: RowsLike, *, missing: Missing | None = None) -> Floats:
        """The model's dissimilarity D of each row to each cluster.

        Parameters
        ----------
        X : table, or views after `fit_multiview`
            Raw rows with the fitted columns.
        missing : {"raise", "ignore"}, default=None
            As for `predict`.

        Returns
        -------
        ndarray of shape (n, c)
            A row's label is the cluster with the smallest. For fuzzy c-means, these are squared
            Euclidean distances in the scaled space.

        Examples
        --------
        >>> import vsfcm
        >>> result = vsfcm.fit([0, 1, 2, 10, 11, 12], 2)
        >>> result.distances([3, 9]).argmin(axis=1).tolist()
        [0, 1]
        """
        return predict(self._state, X, "distances", missing=missing)

    def typicality(self, X: RowsLike, *, missing: Missing | None = None) -> Floats:
        """How usual each row is for each cluster.

        Unlike memberships, these need not sum to 1: a row that fits nowhere is low everywhere.

        Parameters
        ----------
        X : table, or views after `fit_multiview`
            Raw rows with the fitted columns.
        missing : {"raise", "ignore"}, default=None
            As for `predict`.

        Returns
        -------
        ndarray of shape (n, c)
            From 0 to 1. A row at a cluster's mean distance gets 0.5.

        Examples
        --------
        >>> import vsfcm
        >>> result = vsfcm.fit([0, 1, 2, 10, 11, 12], 2)
        >>> (result.typicality([1, 100]).max(axis=1) > 0.5).tolist()
        [True, False]
        """
        return predict(self._state, X, "typicality", missing=missing)

    def scaled(self, X: RowsLike) -> NDArray[np.float64]:
        """Rows as the fit saw them: scaled, centred, and with any views joined.

        Parameters
        ----------
        X : table, or views after `fit_multiview`
            Raw rows with the fitted columns.

        Returns
        -------
        ndarray
            A dense row for each of ``X``, without the constant columns. A cell that was set aside
            is 0, or NaN after a fit with ``missing="ignore"``.

        Examples
        --------
        >>> import vsfcm
        >>> vsfcm.fit([0, 1, 9, 10], 2, scale="minmax").scaled([0, 10]).round(2)
        array([[-0.5],
               [ 0.5]])
        """
        table = self._state.layout.conform(X)
        with Call(table) as call:
            return self._state.predictor.scaled(table.arrays, call)

    def summary(self, n_features: int = 3) -> Summary:
        """Each cluster's size, mean membership and the features that set it apart most.

        Parameters
        ----------
        n_features : int, default=3
            How many features to list for each cluster. They are ranked by their ``contrast``,
            ``(centre - mean) / sd``, whatever its sign. Counts and categories are listed only
            where the cluster has more of them.

        Returns
        -------
        tuple of clusters
            It prints as a report. Each cluster has a ``label``, ``size``, ``mean_membership`` and
            ``features``. Each feature has a ``name``, ``center``, ``contrast`` and ``weight``.

        Examples
        --------
        >>> import vsfcm
        >>> result = vsfcm.fit([0, 1, 2, 10, 11, 12], 2)
        >>> [cluster.size for cluster in result.summary()]
        [3, 3]
        """
        return summarize(self._state, n_features)

    def profile(
        self,
        X: RowsLike,
        *,
        statistic: Literal["median", "mean"] = "median",
        feature_names: NamesLike | None = None,
        library: str | None = None,
    ) -> Any:
        """Describes each cluster in the table's own words and units.

        Parameters
        ----------
        X : array, data frame, sparse matrix or AnnData; or views after `fit_multiview`
            The fitted rows, in their order. It may have other columns, such as an outcome that was
            ignored. A model that was saved without its rows takes any rows with the fitted columns.
        statistic : {"median", "mean"}, default="median"
            What is given for numbers and times. Most medians of sparse counts are 0, so ask for
            their means.
        feature_names : list of names, default=None
            Names for columns that have none. An array as wide as the fitted table gets that
            table's names.
        library : {"pandas", "polars", "pyarrow"}, default=None
            By default that of ``X``, or else that of the fit.

        Returns
        -------
        data frame
            The columns ``cluster_0``, ``cluster_1``, ... and ``all``. The rows are ``size``, and
            each column's statistic, or for a category the share of each ``column=value``. A column
            of 0 and 1 has its share of ones. Missing values, free text and columns of other objects
            are passed over. A pandas frame has the rows' names as its index. Other frames have
            them in the column ``feature``, and hold text if there are times among the numbers.

        Examples
        --------
        >>> import pandas as pd, vsfcm
        >>> people = pd.DataFrame({"age": [20, 22, 24, 70, 72], "city": list("AABBB")})
        >>> vsfcm.fit(people[["age"]], 2).profile(people).round(2)
                cluster_0  cluster_1   all
        size         3.00        2.0   5.0
        age         22.00       71.0  24.0
        city=A       0.67        0.0   0.4
        city=B       0.33        1.0   0.6
        """
        from vsfcm._results.profile import profile

        return profile(self._state, X, statistic, feature_names, library)

    def to_frame(
        self,
        X: RowsLike | str | None = None,
        library: str | None = None,
        *,
        runner_up: bool = False,
        missing: Missing | None = None,
    ) -> Any:
        """Each row's ``label``, its top ``membership``, and ``cluster_0``, ``cluster_1``, ...

        Parameters
        ----------
        X : table, or views after `fit_multiview`, default=None
            New rows; by default the fitted ones. A string here is taken as the ``library``.
        library : {"pandas", "polars", "pyarrow"}, default=None
            By default the input's, or for an array pandas.
        runner_up : bool, default=False
            Adds the cluster with the next highest membership, as ``runner_up`` and
            ``runner_up_membership``; -1 and 0 if there is no other.
        missing : {"raise", "ignore"}, default=None
            As for `predict`.

        Returns
        -------
        data frame
            A pandas frame has the input's index. For a Dask array, it is a lazy Dask frame.

        Examples
        --------
        >>> import vsfcm
        >>> result = vsfcm.fit([0, 1, 2, 10, 11, 12], 2, method="fcm")
        >>> result.to_frame([4, 9], runner_up=True)[["label", "runner_up"]]
           label  runner_up
        0      0          1
        1      1          0
        """
        from vsfcm._results.to_frame import to_frame

        if isinstance(X, str) and library is None:
            X, library = None, X
        return to_frame(self._state, X, library, runner_up, missing)

    def report(
        self,
        X: RowsLike,
        path: str | os.PathLike[str],
        *,
        title: str = "Cluster report",
        projection: Projection = "auto",
        scan: object = None,
        n_resamples: int = 20,
        sample_weight: TableLike | None = None,
        n_threads: int | None = None,
    ) -> None:
        """Writes one HTML page that explains the clusters to somebody who did not fit them.

        It has a verdict, each cluster's size and traits, a map, the profile, and the most typical
        and most doubtful rows. It runs no script and loads nothing. It shows some rows of ``X``, so
        share it as you would the data.

        Parameters
        ----------
        X : table in memory, or views after `fit_multiview`
            Rows with the fitted columns. Any other columns are described too.
        path : str or path
            A file already there is replaced only once the new one is whole.
        title : str, default="Cluster report"
            The page's heading.
        projection : str, two column names, or array of shape (n, 2), default="auto"
            How the map is drawn, as for `plot.clusters`.
        scan : Scan, default=None
            The scan that chose the number of clusters, to show beside them. The page then gives
            its finding on whether the data has groups, in place of that of `stability`.
        n_resamples : int, default=20
            For `stability`; 0 leaves that check out.
        sample_weight : array of shape (n,), default=None
            For `stability`. Sizes and profiles count each row once.
        n_threads : int, default=None
            As for `fit`.

        Examples
        --------
        >>> import vsfcm
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).data
        >>> vsfcm.fit(flowers, 3).report(flowers, "iris.html")
        """
        from vsfcm._report import report

        report(
            self,
            X,
            path,
            title,
            scan,
            n_threads,
            projection=projection,
            n_resamples=n_resamples,
            sample_weight=sample_weight,
        )

    def save(self, path: str | os.PathLike[str], *, rows: bool = True) -> None:
        """Writes the result to exactly ``path``, as an ``.npz`` archive that `load` reads.

        Parameters
        ----------
        path : str or path
            A file already there is replaced only once the new one is whole.
        rows : bool, default=True
            ``False`` saves the model alone, without labels, memberships or index. A fit on a Dask
            array is always saved so.

        Examples
        --------
        >>> import vsfcm
        >>> vsfcm.fit([0, 1, 2, 10, 11, 12], 2).save("model.npz", rows=False)
        """
        from vsfcm._results.saving import save

        save(self._state, path, rows)

    def _repr_html_(self) -> str:
        # Counting the rows of a Dask array would start a computation.
        state = self._state
        if not isinstance(state.labels, np.ndarray):
            state = replace(state, labels=np.empty(0, np.int64), memberships=np.empty((0, 1)))
        summary, has_rows = summarize(state, 3), len(state.labels) > 0
        rows = [["cluster", *["rows", "mean membership"] * has_rows, "set apart by"]]
        for (label, size, membership, _), phrases in zip(summary, summary.phrases, strict=True):
            traits = "; ".join(f"{printable(name, 60)}: {values}" for name, values in phrases)
            rows.append([str(label), *[f"{size:,}", f"{membership:.2f}"] * has_rows, traits])
        note = f"Rows in no cluster: {summary.unassigned:,}." if summary.unassigned else ""
        return render(repr(self), rows, note, colored=True)

    def __repr__(self) -> str:
        (n, c), params = self.memberships.shape, self._state.params
        # Files of format version 1 do not say which rule ran.
        rule = "rule='printed', " if "covariance" in params else ""
        if covariance := params.get("covariance"):
            rule = f"rule='adaptive', {covariance=}, "
        return (
            f"{type(self).__name__}(method={params['method']!r}, preset={params['preset']!r}, "
            f"m={params['m']:.4g}, {rule}n={n}, c={c}, n_iter={self.n_iter}, "
            f"converged={self.converged})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class MultiviewResult(Result):
    """A `Result` for several views, from `fit_multiview`. Its memberships are their consensus.

    ``centers``, ``feature_weights`` and ``feature_names`` have an entry for each view, in a list or
    a dict as the views were given. New rows are given as views too.
    """

    if TYPE_CHECKING:
        # These are lists or dicts here, as the views were.
        @property
        def centers(self) -> Any: ...
        @property
        def feature_weights(self) -> Any: ...
        @property
        def feature_names(self) -> Any: ...

    @property
    def view_weights(self) -> Any:
        """How much each view counts, summing to 1: an array, or a dict by the views' names."""
        if self._state.layout.keys is None:
            return self._state.view_weights
        return self._state.layout.by_view(self._state.view_weights.tolist())

    @property
    def view_memberships(self) -> Any:
        """Each view's own n x c memberships. At the greatest collaboration they are all equal."""
        shared = [self.memberships] * len(self._state.layout.widths)
        return self._state.layout.by_view(list(self._state.view_memberships) or shared)


def as_result(state: State) -> Result:
    return (MultiviewResult if state.layout.multiview else Result)(_state=state)


def result_of(result: object) -> Result:
    """A result, or a fitted estimator's."""
    result = getattr(result, "result_", result)
    if not isinstance(result, Result):
        raise TypeError(
            "result must come from vsfcm.fit or fit_multiview, or be a fitted vsfcm estimator; "
            f"got a {type(result).__name__}"
        )
    return result


def scales_rows(result: Result) -> bool:
    """Whether each row is brought to one length before the columns are scaled."""
    return bool(result._state.predictor.stored()[1]["row_scalings"].any())


def load(path: str | os.PathLike[str]) -> Result:
    """Reads what `Result.save` wrote. It predicts the same bits as the saved result did.

    Nothing in the file is unpickled or run. A truncated, damaged, foreign or newer file is a
    ``ValueError`` that says which it is.

    Parameters
    ----------
    path : str or path
        A file from this version of vsfcm or an earlier one.

    Returns
    -------
    Result or MultiviewResult

    Examples
    --------
    >>> import vsfcm
    >>> vsfcm.fit([0, 1, 2, 10, 11, 12], 2).save("model.npz")
    >>> vsfcm.load("model.npz").predict([3, 9]).tolist()
    [0, 1]
    """
    from vsfcm._results.saving import read

    return as_result(read(path))
