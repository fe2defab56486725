"""Fast fuzzy clustering with feature weights and a density-peak start."""

from vsfcm._core import __version__
from vsfcm._warnings import ClippingWarning, CollapseWarning, ConvergenceWarning, VSFCMWarning

__all__ = [
    "ClippingWarning",
    "CollapseWarning",
    "ConvergenceWarning",
    "VSFCMWarning",
    "__version__",
]
