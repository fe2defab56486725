"""The two functions that cluster: ``fit`` and ``fit_multiview``."""

from collections.abc import Callable
from textwrap import fill
from typing import Any, Literal, TypeVar, cast

from vsfcm import _core
from vsfcm._api.run import run
from vsfcm._calls.call import Progress
from vsfcm._calls.warnings import emit
from vsfcm._input.table import INPUT_KEYWORDS, as_table, as_views
from vsfcm._results.result import MultiviewResult, Result

Preset = Literal["auto", "paper"]
Covariance = Literal["auto", "spherical", "diagonal", "full"]
Missing = Literal["raise", "ignore"]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _documented(multiview: bool) -> Callable[[_Function], _Function]:
    """Ends a docstring's parameters with the keywords, as the core declares them."""

    def document(function: _Function) -> _Function:
        text = (function.__doc__ or "").rstrip()
        # Python 3.13 and later strip a docstring's indentation.
        margin = "    " if "\n    Parameters" in text else ""
        for name, default, values, words in _core.keywords(multiview):
            lines = fill(words, 92).replace("\n", f"\n{margin}    ")
            text += f"\n{margin}{name} : {values}, default={default!r}\n{margin}    {lines}"
        function.__doc__ = text
        return function

    return document


@_documented(multiview=False)
def fit(
    X: object,
    c: int,
    *,
    method: str = "vsfcm",
    preset: Preset = "auto",
    covariance: Covariance | None = "auto",
    m: float | Literal["auto"] = "auto",
    scale: str | None = "auto",
    init: object = "auto",
    viewpoints: object = "auto",
    ignore: object = None,
    feature_names: object = None,
    sample_weight: object = None,
    missing: Missing = "raise",
    max_iter: int = 300,
    tol: float | Literal["auto"] = "auto",
    random_state: object = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
    **method_parameters: Any,
) -> Result:
    """Cluster the rows of ``X`` into ``c`` fuzzy clusters.

    ``"auto"`` means "as the preset says", and ``None`` means "off". A keyword that the method lacks
    is a ``TypeError``.

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Rows are samples; a 1-D array is one feature. A frame may have text, categories and dates.
        It is never written. A memory map is read in place.
        A Dask array is read on the active scheduler, and gives lazy labels and memberships.
    c : int
        The number of clusters. `scan` can choose it.
    """
    keywords = dict(locals())
    del keywords["X"], keywords["c"], keywords["method_parameters"]
    table = as_table(X, streamed=True, **{name: keywords.pop(name) for name in INPUT_KEYWORDS})
    result, warnings = run(table, c, method_parameters | keywords)
    emit(warnings, stacklevel=2)
    return result


@_documented(multiview=True)
def fit_multiview(
    views: object,
    c: int,
    *,
    method: str = "co-mvfcm",
    preset: Preset = "auto",
    collaboration: float | Literal["auto"] | None = "auto",
    view_weights: object = "auto",
    m: float | Literal["auto"] = "auto",
    scale: object = "auto",
    init: object = "auto",
    viewpoints: object = "auto",
    ignore: object = None,
    feature_names: object = None,
    sample_weight: object = None,
    missing: Missing = "raise",
    max_iter: int = 300,
    tol: float | Literal["auto"] = "auto",
    random_state: object = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
    **method_parameters: Any,
) -> MultiviewResult:
    """Find one clustering of several tables about the same rows, and weigh the tables.

    Give one ``init`` and one ``viewpoints`` per view, in a list or a dict; ``scale`` may also
    differ by view. Co-MVFCM learns the views' weights, and Co-FKM does not.

    Parameters
    ----------
    views : list or dict of arrays, data frames, sparse matrices or AnnData
        V tables of any widths, with the same rows in the same order.
    c : int
        The number of clusters.
    """
    keywords = dict(locals())
    del keywords["views"], keywords["c"], keywords["method_parameters"]
    table = as_views(views, streamed=True, **{name: keywords.pop(name) for name in INPUT_KEYWORDS})
    result, warnings = run(table, c, method_parameters | keywords, True)
    emit(warnings, stacklevel=2)
    return cast(MultiviewResult, result)
