"""Reads the model of a file in format version 1, which told kinds by the arrays that it had."""

from typing import Any

import numpy as np

from vsfcm._results.saving.archive import Arrays

#: The first of these arrays that a model has gives its assignment.
_ASSIGNMENTS = {
    "noise_distance": "noise",
    "membership_weight": "possibilistic",
    "collaboration": "collaborative",
    "m": "fuzzy",
}


def upgrade(header: dict[str, Any], model: Arrays) -> dict[str, str]:
    """Gives ``header`` and ``model`` the entries of version 2, and returns the model's kinds."""
    header["encodings"] = header["all_columns"] = (None,) * model["widths"].size
    model["indicators"] = np.zeros(model["widths"].shape)
    widths = model.pop("log_width")
    model["curves"] = (widths != 0).astype(np.float64)
    model["curve_width"] = np.where(widths != 0, widths, 1.0)
    model["curve_shift"] = model.pop("log_shift")
    model["idf"] = np.ones(widths.shape)
    model["high_fence"] = np.full(widths.shape, np.inf)
    model["low_fence"] = -model["high_fence"]
    model["factors"] = np.ones(model["spreads"].shape)
    model.setdefault("offsets", np.zeros(model["spreads"].shape))
    return {
        "features": "columns",
        "geometry": "diagonal" if "distance_weights" in model else "euclidean",
        "assignment": next((kind for name, kind in _ASSIGNMENTS.items() if name in model), "crisp"),
        "rule": "printed",
    }
