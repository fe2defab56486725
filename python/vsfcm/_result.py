"""What a fit returns."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._call import Call
from vsfcm._layout import Layout
from vsfcm._predict import predict

if TYPE_CHECKING:
    from vsfcm._summary import Summary


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A fitted clustering. It is immutable and does not keep the data.

    After ``fit_multiview``, whatever has a column for each feature comes one a view, in a list or
    a dict as the views did, and new rows are given as views too.

    Attributes
    ----------
    labels : ndarray of shape (n,)
        Each row's cluster; -1 for noise and for rows without any value.
    memberships : ndarray of shape (n, c)
        Rows sum to 1, less the noise's share in noise clustering.
    history : ndarray of shape (n_iter,)
        The objective after each iteration.
    converged : bool
        Whether the centres came to rest within ``tol``.
    """

    labels: NDArray[np.int64]
    memberships: NDArray[Any]
    history: NDArray[np.float64]
    converged: bool
    _params: dict[str, Any]
    _predictor: _core.Predictor
    _layout: Layout
    #: These three have all views' columns side by side. A contrast is ``(centre - mean) / sd``.
    _centers: NDArray[np.float64]
    _feature_weights: NDArray[np.float64]
    _contrasts: NDArray[np.float64]
    _row_index: Any

    def __post_init__(self) -> None:
        for value in (*vars(self).values(), *self._params.values()):
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, so that a copy's arrays are read-only too.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @property
    def centers(self) -> Any:
        """c x d, in the input's units; after row scaling, in those."""
        return self._layout.split(self._centers)

    @property
    def feature_weights(self) -> Any:
        """c x d: each feature's share in what sets each cluster apart. Rows sum to 1.

        Under a printed rule, they are that rule's weights in the distances.
        """
        return self._layout.split(self._feature_weights)

    @property
    def feature_names(self) -> Any:
        """A frame's column names, or ``None``."""
        return self._layout.by_view(list(self._layout.columns))

    @property
    def params(self) -> Mapping[str, Any]:
        """Each setting as it was used, with what the preset filled in."""
        params = dict(self._params)
        for name in ("init", "viewpoints"):
            if isinstance(params[name], np.ndarray):
                params[name] = self._layout.split(params[name])
        return MappingProxyType(params)

    @property
    def objective(self) -> float:
        """The method's objective at the final centres, in the scaled space."""
        return float(self.history[-1])

    @property
    def n_iter(self) -> int:
        """Iterations over the whole data."""
        return len(self.history)

    @property
    def scaled_centers(self) -> NDArray[np.float64]:
        """The centres in the space of `scaled`."""
        return self._predictor.scaled_centers()

    def predict(self, X: object) -> NDArray[np.int64]:
        """The labels of new rows."""
        return predict(self._predictor, self._layout.conform(X, streamed=True), "labels")

    def predict_proba(self, X: object) -> NDArray[Any]:
        """The memberships of new rows, n x c."""
        return predict(self._predictor, self._layout.conform(X, streamed=True), "memberships")

    def distances(self, X: object) -> NDArray[Any]:
        """The model's dissimilarities, n x c. A row's label is the cluster with the least."""
        return predict(self._predictor, self._layout.conform(X, streamed=True), "distances")

    def typicality(self, X: object) -> NDArray[Any]:
        """How usual each row is for each cluster, from 0 to 1, n x c.

        Unlike memberships, these need not sum to 1: a row that fits nowhere is low everywhere.
        A row at a cluster's mean distance gets 0.5.
        """
        return predict(self._predictor, self._layout.conform(X, streamed=True), "typicality")

    def scaled(self, X: object) -> NDArray[np.float64]:
        """Rows as the fit saw them: scaled, centred, views joined, constant columns left out."""
        table = self._layout.conform(X)
        with Call(table) as call:
            return self._predictor.scaled(table.arrays, call)

    def summary(self, n_features: int = 3) -> Summary:
        """Each cluster's size, mean membership and the features that set it apart most."""
        from vsfcm._summary import summarize

        return summarize(self, n_features)

    def to_frame(self, library: str | None = None) -> Any:
        """Each row's ``label``, its top ``membership``, and ``cluster_0``, ``cluster_1``, ...

        ``library`` is ``"pandas"``, ``"polars"`` or ``"pyarrow"``: by default the input's, or for
        an array pandas. A pandas frame has the input's index. After a fit on a Dask array, it is
        a lazy Dask frame.
        """
        from vsfcm._to_frame import to_frame

        library = self._layout.library if library is None else library
        return to_frame(self.labels, self.memberships, self._row_index, library)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the result to exactly ``path``, as an ``.npz`` archive that `load` reads.

        A file already there is replaced only once the new one is whole. Of a fit on a Dask array,
        the model is saved without labels and memberships.
        """
        from vsfcm._saving import save

        save(self, path)

    def __repr__(self) -> str:
        (n, c), params = self.memberships.shape, self._params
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
    """A fitted clustering of several views; ``memberships`` is their consensus."""

    _view_weights: NDArray[np.float64]
    #: Empty if every view has the consensus.
    _view_memberships: tuple[NDArray[Any], ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        for table in self._view_memberships:
            if isinstance(table, np.ndarray):
                table.setflags(write=False)

    @property
    def view_weights(self) -> Any:
        """How much each view counts, summing to 1: an array, or a dict by the views' names."""
        if self._layout.keys is None:
            return self._view_weights
        return self._layout.by_view(self._view_weights.tolist())

    @property
    def view_memberships(self) -> Any:
        """Each view's own n x c memberships. At the greatest collaboration they are all equal."""
        shared = [self.memberships] * len(self._layout.widths)
        return self._layout.by_view(list(self._view_memberships) or shared)
