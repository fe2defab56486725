"""Recognises Dask collections without importing Dask, so that none is gathered by accident."""

import sys


def is_dask_array(X: object) -> bool:
    return isinstance(X, getattr(sys.modules.get("dask.array"), "Array", ()))


def refuse_lazy(X: object, argument: str) -> None:
    """For callers that need all of ``X`` in memory."""
    dask = sys.modules.get("dask")
    if dask is None or isinstance(X, type) or not dask.is_dask_collection(X):
        return
    if is_dask_array(X):
        raise TypeError(
            f"{argument} is a Dask array, but this needs all of it in memory; pass "
            f"{argument}.compute() or a sample of its rows. fit, fit_multiview, scan and "
            "a result's predictions take a Dask array of rows as it is"
        )
    raise TypeError(
        f"{argument} is a lazy {type(X).__name__}; pass {argument}.compute(), or give vsfcm.fit "
        "the Dask array inside it (.to_dask_array() of a frame, .data of an xarray)"
    )
