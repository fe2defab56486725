"""Carries out one fit: hands the table to the core, and names what comes back."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.earlier import centers_of, go_on
from vsfcm._calls.call import Call
from vsfcm._calls.outputs import clipping_warnings, precision, write
from vsfcm._calls.warnings import CollapseWarning, ConvergenceWarning, LeftOutWarning
from vsfcm._input.arguments import whole_number
from vsfcm._input.keywords import plain_keywords, row_weights
from vsfcm._input.layout import Layout
from vsfcm._input.lazy import is_dask_array
from vsfcm._input.schema import listed
from vsfcm._input.table import Table
from vsfcm._results.result import Result, as_result
from vsfcm._results.state import State


def run(
    table: Table, c: int, keywords: dict[str, Any], multiview: bool = False
) -> tuple[Result, list[Warning]]:
    """The result, and the warnings to give. The core checks the keywords and fills in the rest."""
    c, keywords, layout = whole_number("c", c, 1), dict(keywords), Layout.of(table, multiview)
    weights = row_weights(keywords.pop("sample_weight", None), table)
    n_threads, init = keywords.pop("n_threads", None), keywords.get("init")
    with Call(table, n_threads, keywords.pop("progress", "auto")) as call:
        if earlier := init._state if isinstance(init, Result) else None:
            keywords["init"] = centers_of(earlier, layout)
        keywords = plain_keywords(keywords, layout)
        if str(keywords.get("missing", "raise")) == "raise":
            table.refuse_missing_categories(weights)
        request = (c, keywords, multiview, go_on(earlier, keywords, layout) if earlier else None)
        if table.is_lazy or (weights is not None and is_dask_array(weights)):
            from vsfcm._dask.fit import fit_lazily

            fit, labels, tables = fit_lazily(table, weights, request, call, n_threads)
        else:
            fit, labels, tables = _fit_in_memory(table, weights, request, call)
    params = fit.parameters
    for name in "init", "viewpoints":
        if isinstance(params.get(name), np.ndarray):
            params[name] = layout.from_core(params[name])
    state = State(
        labels=labels,
        memberships=tables[0],
        history=fit.history,
        converged=fit.converged,
        params=params,
        predictor=fit.predictor,
        layout=layout,
        centers=layout.from_core(fit.centers),
        feature_weights=layout.from_core(fit.feature_weights),
        contrasts=layout.from_core(fit.contrasts),
        means=layout.from_core(fit.means)[0],
        row_index=table.views[0].row_index,
        view_weights=np.array(fit.view_weights),
        view_memberships=tuple(tables[1:]),
    )
    return as_result(state), _warnings(fit, params, table)


def _fit_in_memory(
    table: Table, weights: NDArray[np.float64] | None, request: _core._Request, call: Call
) -> tuple[_core.Fit, Any, list[Any]]:
    c, may_copy = request[0], all([view.may_copy for view in table.views])
    # Outputs too large for memory fail here, before any work. The core refuses c > n.
    np.empty((table.n_rows, c if c <= table.n_rows else 0), precision(table))
    fit = _core.fit(table.arrays, weights, may_copy, request, call)
    tables = 1 + fit.predictor.views_differ * len(table.views)
    return fit, *write(fit.predictor, table, call, fitted=True, labels=True, tables=tables)[:2]


def _warnings(fit: _core.Fit, params: dict[str, Any], table: Table) -> list[Warning]:
    found = clipping_warnings(fit.clipped, table)
    for view in table.views:
        if view.left_out:
            message = f"left out of {view.argument}: {listed(view.left_out)}"
            found.append(LeftOutWarning(f"{message}. Name such columns in ignore="))
    if fit.safer_m is not None:
        # Rounded down to two digits of m - 1, which errs on the safe side.
        excess = max(fit.safer_m - 1, 1e-14)
        digits = 1 - math.floor(math.log10(excess))
        message = (
            f"the clusters collapsed at m={params['m']:.4g}: centres coincide, or every "
            f"membership is near 1/c. Try m={1 + math.floor(excess * 10**digits) / 10**digits:.15g}"
            "; if they still coincide, another init or fewer clusters"
        )
        found.append(CollapseWarning(message))
    if not fit.converged and params["tol"] != 0:
        message = f"the centres were still moving after max_iter={params['max_iter']} iterations"
        found.append(ConvergenceWarning(f"{message}; raise max_iter or tol"))
    return found
