"""Carries out one fit: hands the table to the core, and names what comes back."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._arguments import whole_number
from vsfcm._call import Call
from vsfcm._earlier import centers_of, go_on
from vsfcm._keywords import plain_keywords, row_weights
from vsfcm._layout import Layout
from vsfcm._lazy import is_dask_array
from vsfcm._predict import precision, warn_of_clipping, write
from vsfcm._result import MultiviewResult, Result
from vsfcm._table import Table
from vsfcm._warnings import CollapseWarning, ConvergenceWarning


def run(table: Table, arguments: dict[str, Any], multiview: bool) -> Result:
    """``arguments`` are those of ``fit``; all but a few go to the core as they are."""
    c = whole_number("c", arguments.pop("c"), 1)
    weights = row_weights(arguments.pop("sample_weight"), table)
    layout = Layout.of(table, multiview)
    with Call(table, arguments.pop("n_threads"), arguments.pop("progress")) as call:
        earlier = arguments["init"] if isinstance(arguments["init"], Result) else None
        if earlier is not None:
            arguments["init"] = centers_of(earlier, layout)
        keywords = plain_keywords(arguments.pop("method_parameters") | arguments, layout)
        request = (c, keywords, multiview, earlier and go_on(earlier, keywords, layout))
        if table.is_lazy or (weights is not None and is_dask_array(weights)):
            from vsfcm._dask.fit import fit_lazily

            fit, labels, memberships, own = fit_lazily(table, weights, request, call)
        else:
            fit, labels, memberships, own = _fit_in_memory(table, weights, request, call)
    _warn(fit, table)
    fields = (
        *(labels, memberships, fit.history, fit.converged, fit.parameters, fit.predictor, layout),
        *(fit.centers, fit.feature_weights, fit.contrasts, table.views[0].row_index),
    )
    if multiview:
        return MultiviewResult(*fields, np.array(fit.view_weights), tuple(own))
    return Result(*fields)


def _fit_in_memory(
    table: Table, weights: NDArray[np.float64] | None, request: _core._Request, call: Call
) -> tuple[_core.Fit, Any, Any, list[Any]]:
    c, may_copy = request[0], all([view.may_copy for view in table.views])
    # Outputs too large for memory fail here, before any work. The core refuses c > n.
    np.empty((table.n_rows, c if c <= table.n_rows else 0), precision(table))
    fit = _core.fit(table.arrays, weights, may_copy, request, call)
    tables = 1 + fit.predictor.views_differ * len(table.views)
    written = write(fit.predictor, table, call, fitted=True, labels=True, tables=tables)
    return fit, written.labels, written.tables[0], written.tables[1:]


def _warn(fit: _core.Fit, table: Table) -> None:
    warn_of_clipping(fit.clipped, table, stacklevel=5)
    parameters = fit.parameters
    if fit.safer_m is not None:
        # Rounded down to two digits of m - 1, which errs on the safe side.
        excess = max(fit.safer_m - 1, 1e-14)
        digits = 1 - math.floor(math.log10(excess))
        warnings.warn(
            f"the clusters collapsed at m={parameters['m']:.4g}: centres coincide, or every "
            f"membership is near 1/c. Try m={1 + math.floor(excess * 10**digits) / 10**digits:.15g}"
            "; if they still coincide, another init or fewer clusters",
            CollapseWarning,
            stacklevel=4,
        )
    if not fit.converged and parameters["tol"] != 0:
        warnings.warn(
            f"the centres were still moving after max_iter={parameters['max_iter']} iterations; "
            "raise max_iter or tol",
            ConvergenceWarning,
            stacklevel=4,
        )
