"""Saves a result as named arrays and loads it again. ``docs/saving.md`` describes the format."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._input.frames import LIBRARIES
from vsfcm._input.layout import Layout
from vsfcm._input.lazy import is_dask_array
from vsfcm._results.saving import version_1
from vsfcm._results.saving.archive import (
    Arrays,
    read_archive,
    reporting_damage,
    take,
    write_archive,
)
from vsfcm._results.saving.index import build_index, describe_index
from vsfcm._results.state import State

_TABLES = ("centers", "feature_weights", "contrasts")


def save(state: State, path: str | os.PathLike[str]) -> None:
    layout, is_lazy = state.layout, is_dask_array(state.labels)

    def rows(values: NDArray[Any]) -> NDArray[Any]:
        return np.empty((0, *values.shape[1:]), values.dtype) if is_lazy else values

    arrays = {"labels": rows(state.labels), "memberships": rows(state.memberships)}
    arrays["history"] = state.history
    arrays |= {name: getattr(state, name) for name in _TABLES}
    kinds, model = state.predictor.stored()
    arrays |= {f"model/{name}": values for name, values in model.items()}
    if layout.multiview:
        arrays["view_weights"] = state.view_weights
        for view, shares in enumerate(state.view_memberships):
            arrays[f"view_memberships/{view}"] = rows(shares)
    tables = {name: x for name, x in state.params.items() if isinstance(x, np.ndarray)}
    arrays |= {f"params/{name}": table for name, table in tables.items()}
    index = None if is_lazy else state.row_index
    header = {
        "written_by": _core.__version__,
        "kinds": list(kinds.items()),
        "multiview": layout.multiview,
        "converged": state.converged,
        "params": [(name, None if name in tables else x) for name, x in state.params.items()],
        "columns": layout.columns,
        "view_keys": layout.keys,
        "library": layout.library,
        "index": None if index is None else describe_index(index, arrays),
    }
    write_archive(path, header, arrays)


def read(path: str | os.PathLike[str]) -> State:
    version, header, arrays = read_archive(path)
    with reporting_damage(path):
        model = {name[6:]: x for name, x in arrays.items() if name.startswith("model/")}
        kinds = version_1.upgrade(model) if version == 1 else dict(header["kinds"])
        return _assemble(header, arrays, kinds, model)


def _assemble(
    header: dict[str, Any], arrays: Arrays, kinds: dict[str, str], model: Arrays
) -> State:
    predictor = _core.Predictor(kinds, model)
    layout = _layout(header, tuple(map(int, model["widths"])))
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
        converged=_checked(header, "converged", bool),
        params=_params(header, arrays, d),
        predictor=predictor,
        layout=layout,
        **{name: take(arrays, name, (c, d), np.float64) for name in _TABLES},
        row_index=None if header["index"] is None else build_index(header["index"], arrays, n),
        view_weights=take(arrays, "view_weights", (views,), np.float64) if views else np.empty(0),
        view_memberships=tuple(take(arrays, f"view_memberships/{s}", (n, c), *floats) for s in own),
    )


def _layout(header: dict[str, Any], widths: tuple[int, ...]) -> Layout:
    columns, keys = _checked(header, "columns", tuple), _checked(header, "view_keys", tuple | None)
    multiview = _checked(header, "multiview", bool)
    hash((columns, keys))
    if len(columns) != len(widths) or not (multiview or len(widths) == 1):
        raise ValueError(f"the header does not describe the model's {len(widths)} views")
    if keys is not None and not len(keys) == len(set(keys)) == len(widths):
        raise ValueError("the header does not name each view once")
    for names, width in zip(columns, widths, strict=True):
        if names is not None and not (isinstance(names, tuple) and len(names) == width):
            raise ValueError(f"the header does not name a view's {width} columns")
    if header["library"] not in LIBRARIES:
        raise ValueError(f"no frame library is called {header['library']!r:.60}")
    return Layout(widths, columns, keys, multiview, header["library"])


def _params(header: dict[str, Any], arrays: Arrays, width: int) -> dict[str, Any]:
    hash(header["params"])
    params = dict(header["params"])
    for name in ("init", "viewpoints"):
        if (table := arrays.get(f"params/{name}")) is not None:
            params[name] = take(arrays, f"params/{name}", (len(table), width), np.float64)
        _checked(params, name, np.ndarray | str | None)
    for name, kind in (("method", str), ("preset", str), ("m", float | int)):
        _checked(params, name, kind)
    return params


def _checked(entries: dict[str, Any], name: str, kind: Any) -> Any:
    if not isinstance(entries[name], kind):
        raise ValueError(f"{name} is {entries[name]!r:.60}")
    return entries[name]
