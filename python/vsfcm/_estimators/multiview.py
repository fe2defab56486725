"""The estimator for several views, given apart or as groups of one table's columns."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

import numpy as np

from vsfcm._api.docstrings import with_keywords
from vsfcm._calls.call import Progress
from vsfcm._estimators.base import FuzzyClusterer
from vsfcm._input.frames import column_names, is_frame, take_columns
from vsfcm._input.names import Names, find_columns
from vsfcm._input.table import INPUT_KEYWORDS, as_views
from vsfcm._input.types import Missing, NamesLike, Preset, Seed, TableLike, ViewsLike
from vsfcm._results.result import MultiviewResult, Result


@with_keywords(multiview=True)
class CoMVFCM(FuzzyClusterer):
    """`fit_multiview` as a scikit-learn estimator: one clustering of several views.

    It has the attributes and methods of `VSFCM`, with centres and feature weights for each view.

    Parameters
    ----------
    n_clusters : int, default=3
        The number of clusters.
    views : list or dict of column groups, default=None
        Makes ``X`` one table, as pipelines and cross-validation need. A group is a slice, a list
        of positions or a list of column names; columns in no group are left out. Without it, ``X``
        is a list or a dict of tables.
    {keywords}

    Attributes
    ----------
    view_weights_ : ndarray of shape (V,), or dict
        As `MultiviewResult.view_weights`.
    view_memberships_ : list or dict of ndarray
        As `MultiviewResult.view_memberships`.

    Examples
    --------
    >>> import vsfcm
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> model = vsfcm.CoMVFCM(3, views={"sepal": [0, 1], "petal": [2, 3]}).fit(X)
    >>> max(model.view_weights_, key=model.view_weights_.get)
    'petal'
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        views: Sequence[Any] | Mapping[Any, Any] | None = None,
        preset: Preset = "auto",
        collaboration: float | Literal["auto"] | None = "auto",
        view_weights: Literal["auto"] | TableLike | Mapping[Any, float] = "auto",
        weight_exponent: float | Literal["auto"] = "auto",
        m: float | Literal["auto"] = "auto",
        scale: str | Sequence[str | None] | Mapping[Any, str | None] | None = "auto",
        init: str | ViewsLike | Result = "auto",
        viewpoints: str | ViewsLike | None = "auto",
        ignore: NamesLike | None = None,
        feature_names: ViewsLike | None = None,
        missing: Missing = "raise",
        max_iter: int = 300,
        tol: float | Literal["auto"] = "auto",
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self._store(locals())

    def _fit(self, X: Any, c: int, keywords: dict[str, Any]) -> Result:
        reading = {name: keywords.pop(name) for name in INPUT_KEYWORDS}
        if self.views is None:
            result = self._run(
                as_views(self._checked_views(X), **reading), c, keywords, multiview=True
            )
            self._groups = self._names = None
            self._remember_columns(sum(result._state.layout.widths), None)
        else:
            X = self._checked(X)
            names = column_names(X) if is_frame(X) else None
            width = X.shape[1] if names is None else len(names)
            if not isinstance(self.views, Mapping | list | tuple):
                raise TypeError(
                    f"views must be a list or dict of column groups, got {self.views!r:.60}"
                )
            groups = _each(self.views, lambda group: _positions(group, width, names))
            result = self._run(as_views(_split(X, groups), **reading), c, keywords, multiview=True)
            self._groups, self._names = groups, names
            self._remember_columns(width, names)
        result = cast(MultiviewResult, result)
        self.view_weights_, self.view_memberships_ = result.view_weights, result.view_memberships
        return result

    def _new_rows(self, X: Any) -> Any:
        self._require_fit()
        if self._groups is None:
            return self._checked_views(X)
        X = super()._new_rows(X)
        if self._names is not None and is_frame(X) and column_names(X) != self._names:
            # Each view finds its columns by name.
            return _each(self._groups, lambda _: X)
        return _split(X, self._groups)

    def _checked_views(self, X: Any) -> Any:
        if not isinstance(X, Mapping | list | tuple):
            raise TypeError(
                f"X must be a list or a dict of tables, got one {type(X).__name__}; to cluster "
                "one table, group its columns, as in CoMVFCM(views=[[0, 1], [2, 3]])"
            )
        return _each(X, self._checked)


def _each(views: Any, change: Any) -> Any:
    if isinstance(views, Mapping):
        return {key: change(view) for key, view in views.items()}
    return [change(view) for view in views]


def _split(X: Any, groups: Any) -> Any:
    return _each(groups, lambda group: take_columns(X, group) if is_frame(X) else X[:, group])


def _positions(group: Any, width: int, names: Names | None) -> slice | list[int]:
    """A slice where it can be, which copies nothing."""
    try:
        if isinstance(group, slice):
            indices = np.arange(width)[group]
        else:
            items: list[Any] = [group] if isinstance(group, str | int) else list(group)
            if all(isinstance(item, int | np.integer | np.bool_) for item in items):
                indices = np.arange(width)[items]
            else:
                indices = np.array(find_columns(names or (), tuple(items), "X"))
    except IndexError, TypeError:
        indices = np.arange(0)
    if not len(indices):
        raise ValueError(
            f"views holds the group {group!r:.80}, but each must pick some of the {width} columns "
            "of X, by a slice or a list of positions or names"
        )
    if (np.diff(indices) == 1).all():
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return list(map(int, indices))
