"""Brings a fit's keywords into the plain types that the core checks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.arrays import as_numbers, as_streamed
from vsfcm._input.coded import Coded
from vsfcm._input.frames import as_frame, is_frame
from vsfcm._input.layout import Layout
from vsfcm._input.lazy import is_dask_array
from vsfcm._input.names import refuse_misaligned
from vsfcm._input.table import Table
from vsfcm._input.view import Header, as_new_rows

_PLAIN = (str, int, float, type(None))


def plain_keywords(keywords: dict[str, Any], layout: Layout) -> dict[str, Any]:
    if keywords.get("random_state", 0) is None:
        keywords["random_state"] = np.random.default_rng()
    for name, value in keywords.items():
        if type(value) not in _PLAIN:
            keywords[name] = _plain(name, value, layout)
    return keywords


def row_weights(sample_weight: object, table: Table) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    n_rows, first = table.n_rows, table.views[0]
    index = getattr(as_frame(sample_weight, "sample_weight"), "row_index", None)
    if first.row_index is not None and index is not None and len(index) == n_rows:
        refuse_misaligned((first.argument, first.row_index), ("sample_weight", index))
    weights = as_streamed(sample_weight, "sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but needs ({n_rows},): one weight a row"
        )
    is_dense = table.is_lazy or all(isinstance(x, np.ndarray) for x in table.arrays)
    return (
        weights
        if is_dask_array(weights) and is_dense
        else np.require(weights, np.float64, ["C", "A"])
    )


def _plain(name: str, value: Any, layout: Layout) -> Any:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 0):
        return value.item()
    if name in ("init", "viewpoints"):
        return layout.to_core(_centers(name, value, layout))
    if name == "random_state" and isinstance(value, np.random.Generator | np.random.RandomState):
        return int.from_bytes(value.bytes(7))
    if layout.multiview and is_frame(value):
        # A pandas Series names its items, as a dict does.
        value = value.to_dict() if layout.keys and hasattr(value, "index") else np.asarray(value)
    if layout.multiview and isinstance(value, Mapping | list | tuple | np.ndarray):
        items = layout.in_view_order(value, name)
        return [item.item() if isinstance(item, np.generic) else item for item in items]
    return value


def _centers(name: str, given: Any, layout: Layout) -> NDArray[np.float64]:
    """Rows of centres, with the views side by side."""
    if not layout.multiview:
        return center_rows(name, given, layout.widths[0], layout.headers[0])
    if not isinstance(given, Mapping | list | tuple):
        raise TypeError(
            f"{name} needs a list or dict with one array of centres a view, "
            f"got one {type(given).__name__}; split it by columns as the views are"
        )
    items = zip(layout.in_view_order(given, name), layout.widths, layout.headers, strict=True)
    parts = [center_rows(name, *item) for item in items]
    shapes = [part.shape for part in parts]
    wanted = [(len(parts[0]), width) for width in layout.widths]
    if shapes != wanted:
        raise ValueError(f"{name} has the shapes {shapes}, but the views need {wanted}")
    return np.concatenate(parts, axis=1)


def center_rows(name: str, given: Any, width: int, header: Header) -> NDArray[np.float64]:
    """A frame may have the features' names, or the input's own columns."""
    names = header.feature_names
    if frame := as_frame(given, name, names):
        is_raw = header.schema and set(header.columns or ()) <= set(frame.names)
        values = as_new_rows(given, name, header if is_raw else Header(names)).values
        if header.schema and isinstance(values, Coded):
            values = values.toarray()[:, np.argsort(header.schema.core_features)]
        given = values[:, 0] if frame.is_series else values
    rows = np.asarray(as_numbers(given, name), dtype=np.float64)
    if rows.ndim == 1:
        return rows[:, np.newaxis] if width == 1 else rows[np.newaxis]
    if rows.ndim != 2:
        raise ValueError(f"{name} has shape {rows.shape}, but needs (c, {width}): a row a centre")
    return rows
