"""Brings a fit's keywords into the plain types that the core checks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.arrays import as_numbers, as_streamed
from vsfcm._input.frames import is_frame, read_frame
from vsfcm._input.layout import Layout
from vsfcm._input.lazy import is_dask_array
from vsfcm._input.names import Names, refuse_misaligned
from vsfcm._input.table import Table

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
    if is_frame(sample_weight) and (frame := read_frame(sample_weight, "sample_weight")):
        sample_weight = frame.values
        if (
            first.row_index is not None
            and frame.row_index is not None
            and len(frame.values) == n_rows
        ):
            refuse_misaligned((first.argument, first.row_index), ("sample_weight", frame.row_index))
    weights = as_streamed(sample_weight, "sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but needs ({n_rows},): one weight a row"
        )
    return weights if is_dask_array(weights) else np.require(weights, np.float64, ["C", "A"])


def _plain(name: str, value: Any, layout: Layout) -> Any:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 0):
        return value.item()
    if name in ("init", "viewpoints"):
        return _centers(name, value, layout)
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
        return _center_rows(name, given, layout.widths[0], layout.columns[0])
    if not isinstance(given, Mapping | list | tuple):
        raise TypeError(
            f"{name} needs a list or dict with one array of centres a view, "
            f"got one {type(given).__name__}; split it by columns as the views are"
        )
    items = zip(layout.in_view_order(given, name), layout.widths, layout.columns, strict=True)
    parts = [_center_rows(name, *item) for item in items]
    shapes = [part.shape for part in parts]
    wanted = [(len(parts[0]), width) for width in layout.widths]
    if shapes != wanted:
        raise ValueError(f"{name} has the shapes {shapes}, but the views need {wanted}")
    return np.concatenate(parts, axis=1)


def _center_rows(name: str, given: Any, width: int, columns: Names | None) -> NDArray[np.float64]:
    if is_frame(given) and (frame := read_frame(given, name, columns)):
        given = frame.values
    rows = np.asarray(as_numbers(given, name), dtype=np.float64)
    if rows.ndim == 1:
        return rows[:, np.newaxis] if width == 1 else rows[np.newaxis]
    if rows.ndim != 2:
        raise ValueError(f"{name} has shape {rows.shape}, but needs (c, {width}): a row a centre")
    return rows
