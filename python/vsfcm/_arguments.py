"""Checks of scalar arguments whose Python type matters."""

from __future__ import annotations

import numpy as np

LARGEST_WHOLE_NUMBER = 2**63 - 1


def whole_number(name: str, got: object, least: int) -> int:
    """``got`` as an ``int``; booleans and floats are refused, since they are usually mistakes."""
    if isinstance(got, bool) or not isinstance(got, int | np.integer):
        raise TypeError(f"{name} must be an integer of at least {least}, got {got!r}")
    if not least <= got <= LARGEST_WHOLE_NUMBER:
        raise ValueError(f"{name} must be an integer of at least {least}, below 2**63; got {got}")
    return int(got)
