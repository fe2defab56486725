"""Saves a result as named arrays and loads it again. ``docs/file-format.md`` has the format."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._input.lazy import is_dask_array
from vsfcm._results.saving import version_1
from vsfcm._results.saving.archive import (
    Arrays,
    checked,
    read_archive,
    reporting_damage,
    take,
    write_archive,
)
from vsfcm._results.saving.index import build_index, describe_index
from vsfcm._results.saving.layout import build_layout, describe_layout
from vsfcm._results.state import State

_TABLES = ("centers", "feature_weights", "contrasts")


def save(state: State, path: str | os.PathLike[str], rows: bool = True) -> None:
    layout, rows = state.layout, rows and not is_dask_array(state.labels)

    def kept(values: NDArray[Any]) -> NDArray[Any]:
        return values if rows else np.empty((0, *values.shape[1:]), values.dtype)

    arrays = {"labels": kept(state.labels), "memberships": kept(state.memberships)}
    if state.means is not None:
        arrays["means"] = state.means
    arrays["history"] = state.history
    arrays |= {name: getattr(state, name) for name in _TABLES}
    kinds, model = state.predictor.stored()
    arrays |= {f"model/{name}": values for name, values in model.items()}
    if layout.multiview:
        arrays["view_weights"] = state.view_weights
        for view, shares in enumerate(state.view_memberships):
            arrays[f"view_memberships/{view}"] = kept(shares)
    tables = {name: x for name, x in state.params.items() if isinstance(x, np.ndarray)}
    arrays |= {f"params/{name}": table for name, table in tables.items()}
    index = state.row_index if rows else None
    header = {
        "written_by": _core.__version__,
        "kinds": list(kinds.items()),
        "converged": state.converged,
        "params": [(name, None if name in tables else x) for name, x in state.params.items()],
        **describe_layout(layout),
        "index": None if index is None else describe_index(index, arrays),
    }
    write_archive(path, header, arrays)


def read(path: str | os.PathLike[str]) -> State:
    version, header, arrays = read_archive(path)
    with reporting_damage(path):
        model = {name[6:]: x for name, x in arrays.items() if name.startswith("model/")}
        kinds = version_1.upgrade(header, model) if version == 1 else dict(header["kinds"])
        return _assemble(header, arrays, kinds, model)


def _assemble(
    header: dict[str, Any], arrays: Arrays, kinds: dict[str, str], model: Arrays
) -> State:
    predictor = _core.Predictor(kinds, model)
    layout = build_layout(header, model)
    if layout.multiview != (kinds["assignment"] == "collaborative"):
        raise ValueError("the header and the model disagree on whether there are views")
    n, c, d = arrays["labels"].size, predictor.clusters, sum(layout.widths)
    labels = take(arrays, "labels", (n,), np.int64)
    if n and not -1 <= labels.min() <= labels.max() < c:
        raise ValueError(f"labels are not all from -1 to {c - 1}")
    views = len(layout.widths) * layout.multiview
    own = range(views if predictor.views_differ else 0)
    floats = np.float64, np.float32
    return State(
        labels=labels,
        memberships=take(arrays, "memberships", (n, c), *floats),
        history=take(arrays, "history", (max(arrays["history"].size, 1),), np.float64),
        converged=checked(header, "converged", bool),
        params=_params(header, arrays, d),
        predictor=predictor,
        layout=layout,
        **{name: take(arrays, name, (c, d), np.float64) for name in _TABLES},
        means=take(arrays, "means", (d,), np.float64) if "means" in arrays else None,
        row_index=None if header["index"] is None else build_index(header["index"], arrays, n),
        view_weights=take(arrays, "view_weights", (views,), np.float64) if views else np.empty(0),
        view_memberships=tuple(take(arrays, f"view_memberships/{s}", (n, c), *floats) for s in own),
    )


def _params(header: dict[str, Any], arrays: Arrays, width: int) -> dict[str, Any]:
    hash(header["params"])
    params = dict(header["params"])
    for name in ("init", "viewpoints"):
        if (table := arrays.get(f"params/{name}")) is not None:
            params[name] = take(arrays, f"params/{name}", (len(table), width), np.float64)
        checked(params, name, np.ndarray | str | None)
    for name, kind in (("method", str), ("preset", str), ("m", float | int)):
        checked(params, name, kind)
    return params
