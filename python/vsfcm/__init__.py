"""Fast fuzzy clustering with feature weights and a density-peak start."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vsfcm._core import __version__
from vsfcm._density import PeakClusters, Peaks, cdci, density_peaks, hdcci
from vsfcm._fit import fit, fit_multiview
from vsfcm._result import MultiviewResult, Result
from vsfcm._warnings import ClippingWarning, CollapseWarning, ConvergenceWarning, VSFCMWarning

if TYPE_CHECKING:
    from vsfcm import metrics as metrics
    from vsfcm import plot as plot
    from vsfcm._estimators import VSFCM, CoMVFCM, FuzzyCMeans
    from vsfcm._saving import load
    from vsfcm._scan import Scan, scan

__all__ = [
    "VSFCM",
    "ClippingWarning",
    "CoMVFCM",
    "CollapseWarning",
    "ConvergenceWarning",
    "FuzzyCMeans",
    "MultiviewResult",
    "PeakClusters",
    "Peaks",
    "Result",
    "Scan",
    "VSFCMWarning",
    "__version__",
    "cdci",
    "density_peaks",
    "fit",
    "fit_multiview",
    "hdcci",
    "load",
    "scan",
]

_LAZY_MODULES = ("metrics", "plot")
#: Each name's module.
_LAZY_NAMES = {
    "load": "_saving",
    **dict.fromkeys(["scan", "Scan"], "_scan"),
    **dict.fromkeys(["VSFCM", "FuzzyCMeans", "CoMVFCM"], "_estimators"),
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f"vsfcm.{name}")
    if name in _LAZY_NAMES:
        return getattr(import_module(f"vsfcm.{_LAZY_NAMES[name]}"), name)
    raise AttributeError(f"module 'vsfcm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_MODULES, *_LAZY_NAMES})
