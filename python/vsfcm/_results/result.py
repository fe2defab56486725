"""What a fit returns."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm._calls.call import Call
from vsfcm._results.predict import predict
from vsfcm._results.state import State
from vsfcm._results.summary import Summary, summarize


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A fitted clustering. It is immutable and does not keep the data.

    After ``fit_multiview``, whatever has a column for each feature comes one per view, in a list or
    a dict as the views did, and new rows are given as views too.
    """

    _state: State

    @property
    def labels(self) -> NDArray[np.int64]:
        """Each row's cluster; -1 for noise and for rows without any value."""
        return self._state.labels

    @property
    def memberships(self) -> NDArray[Any]:
        """n x c. Rows sum to 1, less the noise's share in noise clustering."""
        return self._state.memberships

    @property
    def history(self) -> NDArray[np.float64]:
        """The objective after each iteration."""
        return self._state.history

    @property
    def converged(self) -> bool:
        """Whether the fit came to rest within ``tol``."""
        return self._state.converged

    @property
    def centers(self) -> Any:
        """c x d, in the input's units; after row scaling, in those."""
        return self._state.layout.split(self._state.centers)

    @property
    def feature_weights(self) -> Any:
        """c x d: each feature's share in what sets each cluster apart. Rows sum to 1.

        Under a printed rule, they are that rule's weights in the distances.
        """
        return self._state.layout.split(self._state.feature_weights)

    @property
    def feature_names(self) -> Any:
        """A frame's column names, or ``None``."""
        return self._state.layout.by_view(self._state.layout.feature_names)

    @property
    def params(self) -> dict[str, Any]:
        """Each setting as it was used, with what the preset filled in. It is a copy."""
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
        """Iterations over the whole data."""
        return len(self.history)

    @property
    def scaled_centers(self) -> NDArray[np.float64]:
        """The centres in the space of `scaled`."""
        return self._state.predictor.scaled_centers()

    def predict(self, X: object) -> NDArray[np.int64]:
        """The labels of new rows."""
        return predict(self._state, X, "labels")

    def predict_proba(self, X: object) -> NDArray[Any]:
        """The memberships of new rows, n x c."""
        return predict(self._state, X, "memberships")

    def distances(self, X: object) -> NDArray[Any]:
        """The model's dissimilarities, n x c. A row's label is the cluster with the least."""
        return predict(self._state, X, "distances")

    def typicality(self, X: object) -> NDArray[Any]:
        """How usual each row is for each cluster, from 0 to 1, n x c.

        Unlike memberships, these need not sum to 1: a row that fits nowhere is low everywhere.
        A row at a cluster's mean distance gets 0.5.
        """
        return predict(self._state, X, "typicality")

    def scaled(self, X: object) -> NDArray[np.float64]:
        """Rows as the fit saw them: scaled, centred, views joined, constant columns left out."""
        table = self._state.layout.conform(X)
        with Call(table) as call:
            return self._state.predictor.scaled(table.arrays, call)

    def summary(self, n_features: int = 3) -> Summary:
        """Each cluster's size, mean membership and the features that set it apart most."""
        return summarize(self._state, n_features)

    def to_frame(self, library: str | None = None) -> Any:
        """Each row's ``label``, its top ``membership``, and ``cluster_0``, ``cluster_1``, ...

        ``library`` is ``"pandas"``, ``"polars"`` or ``"pyarrow"``: by default the input's, or for
        an array pandas. A pandas frame has the input's index. After a fit on a Dask array, it is
        a lazy Dask frame.
        """
        from vsfcm._results.to_frame import to_frame

        library = self._state.layout.library if library is None else library
        return to_frame(self.labels, self.memberships, self._state.row_index, library)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the result to exactly ``path``, as an ``.npz`` archive that `load` reads.

        A file already there is replaced only once the new one is whole. Of a fit on a Dask array,
        the model is saved without labels and memberships.
        """
        from vsfcm._results.saving import save

        save(self._state, path)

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
    """A fitted clustering of several views; ``memberships`` is their consensus."""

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


def load(path: str | os.PathLike[str]) -> Result:
    """Reads what `Result.save` wrote. It predicts the same bits as the saved result did.

    Nothing in the file is unpickled or run. A truncated, damaged, foreign or newer file is a
    ``ValueError`` that says which it is.
    """
    from vsfcm._results.saving import read

    return as_result(read(path))
