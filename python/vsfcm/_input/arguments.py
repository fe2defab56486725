"""Checks of scalar arguments whose Python type matters."""

import math
from typing import Any

import numpy as np

MAX_WHOLE_NUMBER = 2**63 - 1
_WHOLE = int | np.integer


def whole_number(name: str, got: object, least: int) -> int:
    """``got`` as an ``int``; booleans and floats are refused, since they are usually mistakes."""
    if isinstance(got, bool) or not isinstance(got, _WHOLE):
        raise TypeError(f"{name} must be an integer of at least {least}, got {got!r}")
    if not least <= got <= MAX_WHOLE_NUMBER:
        raise ValueError(f"{name} must be an integer of at least {least}, below 2**63; got {got}")
    return int(got)


def as_float(number: Any) -> float:
    """An integer too large for a float becomes infinite, and so is refused like infinity."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
