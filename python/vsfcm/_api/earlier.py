"""Turns ``init=result`` into keywords, and into a model to go on from."""

from typing import Any

import numpy as np

from vsfcm import _core
from vsfcm._input.layout import Layout
from vsfcm._results.state import State

#: Keywords that may change without changing the model.
_FREE = ("m", "init", "max_iter", "tol", "random_state", "missing")
_DECIDING = ("method", "preset", "scale")


def centers_of(earlier: State, layout: Layout) -> Any:
    """Its centres, as the ``init`` of a fit with ``layout``: by name, if both have names."""
    before = earlier.layout
    if before.multiview != layout.multiview or len(before.widths) != len(layout.widths):
        raise ValueError(
            f"init is a fit of {len(before.widths)} view(s), but this call has "
            f"{len(layout.widths)} or is of the other kind; give its centres as arrays"
        )
    parts = np.split(earlier.centers, np.cumsum(before.widths)[:-1], axis=1)
    views = list(range(len(parts)))
    if before.keys and layout.keys and set(before.keys) == set(layout.keys):
        views = [before.keys.index(key) for key in layout.keys]
    centers = []
    for view, header in zip(views, layout.headers, strict=True):
        known, names = before.headers[view].feature_names, header.feature_names
        if known and names and known != names:
            # A level that is new had the share 0.
            levels = {x.name for x in header.schema.features if x.level} if header.schema else set()
            places = {name: -1 for name in levels} | {name: k for k, name in enumerate(known)}
            fitted = set(before.headers[view].columns or ())
            if lacking := [name for name in header.columns or () if name not in fitted]:
                raise ValueError(f"init was fitted without the columns {lacking}")
            if lacking := [name for name in names if name not in places]:
                raise ValueError(f"init was fitted with categories in {lacking}")
            parts[view] = np.pad(parts[view], [(0, 0), (0, 1)])[:, [places[x] for x in names]]
        centers.append(parts[view])
    return layout.by_view(centers)


def go_on(earlier: State, keywords: dict[str, Any], layout: Layout) -> _core._Earlier | None:
    """Fills in the ``keywords`` that are ``"auto"``. Gives the model, if it is still the same."""
    params = earlier.params
    declared = _core.keywords(layout.multiview)
    keywords |= {name: x for name, x, *_ in declared if name in _DECIDING} | keywords
    if _is_auto(keywords["scale"]):
        keywords["scale"] = _plain(params["scale"])
    before = earlier.layout
    names = zip(
        (before.keys, *before.feature_names), (layout.keys, *layout.feature_names), strict=True
    )
    is_renamed = any(known and given and known != given for known, given in names)
    if is_renamed or any(not _equal(keywords[name], _plain(params[name])) for name in _DECIDING):
        return None
    settings = {name: _plain(value) for name, value in params.items() if name not in _FREE}
    if any(
        not _is_auto(x) and not _equal(x, settings.get(name, x)) for name, x in keywords.items()
    ):
        return None
    if any(not _is_auto(x) and name not in params for name, x in keywords.items() if x is not None):
        return None
    keywords |= {name: x for name, x in settings.items() if _is_auto(keywords.get(name, "auto"))}
    return earlier.predictor, layout.to_core(earlier.feature_weights)


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.array_equal(a, b, equal_nan=True)
    return not isinstance(a, np.ndarray) and not isinstance(b, np.ndarray) and bool(a == b)
