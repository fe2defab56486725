"""Describes a result's columns and their encoding in a file's header, and reads them back."""

from typing import Any, get_args

import numpy as np

from vsfcm._input.columns import Kind
from vsfcm._input.frames import LIBRARIES
from vsfcm._input.layout import Layout
from vsfcm._input.schema import OTHER, Field, Schema
from vsfcm._input.view import Header
from vsfcm._results.saving.archive import Arrays, checked


def describe_layout(layout: Layout) -> dict[str, Any]:
    schemas = [x.schema and [field[1:] for field in x.schema.fields] for x in layout.headers]
    return {
        "multiview": layout.multiview,
        "columns": [header.columns for header in layout.headers],
        "all_columns": [header.all_columns for header in layout.headers],
        "encodings": schemas,
        "view_keys": layout.keys,
        "library": layout.library,
    }


def build_layout(header: dict[str, Any], model: Arrays) -> Layout:
    widths, multiview = tuple(map(int, model["widths"])), checked(header, "multiview", bool)
    parts = [checked(header, name, tuple) for name in ("columns", "encodings", "all_columns")]
    keys = checked(header, "view_keys", tuple | None)
    hash((*parts, keys))
    if any(len(part) != len(widths) for part in parts) or not (multiview or len(widths) == 1):
        raise ValueError(f"the header does not describe the model's {len(widths)} views")
    if keys is not None and not len(keys) == len(set(keys)) == len(widths):
        raise ValueError("the header does not name each view once")
    headers = tuple(map(_header, *parts, strict=True))
    for own, width, indicators in zip(headers, widths, model["indicators"], strict=True):
        if own.feature_names is not None and len(own.feature_names) != width:
            raise ValueError(f"the header does not name a view's {width} columns")
        if indicators != np.sum([len(x.levels) for x in own.schema.fields] if own.schema else 0):
            raise ValueError("the header and the model disagree on the categories")
    if header["library"] not in LIBRARIES:
        raise ValueError(f"no frame library is called {header['library']!r:.60}")
    return Layout(widths, headers, keys, multiview, header["library"])


def _header(columns: Any, encodings: Any, all_columns: Any) -> Header:
    if not all(isinstance(names, tuple | None) for names in (columns, all_columns)):
        raise ValueError("the header does not name a view's columns")
    if encodings is None:
        return Header(columns, None, all_columns)
    fields = tuple(Field(name, *x) for name, x in zip(columns, encodings, strict=True))
    for name, kind, levels, rare in fields:
        are_texts = all(isinstance(text, str) for text in levels + rare)
        if (
            kind not in set(get_args(Kind)) - {"text"}
            or bool(levels) != (kind == "category")
            or not are_texts
            or (rare and OTHER not in map(str.casefold, levels))
        ):
            raise ValueError(f"the encoding of the column {name!r:.60} makes no sense")
    return Header(columns, Schema(fields), all_columns)
