"""Fast fuzzy clustering with feature weights and a density-peak start."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vsfcm._api.density import PeakClusters, Peaks, cdci, density_peaks, hdcci
from vsfcm._api.fit import fit, fit_multiview
from vsfcm._api.scan import Scan, scan
from vsfcm._api.segment import Segmentation, segment
from vsfcm._calls.warnings import (
    ClippingWarning,
    CollapseWarning,
    ConvergenceWarning,
    LeftOutWarning,
    VSFCMWarning,
)
from vsfcm._core import __version__
from vsfcm._results.result import MultiviewResult, Result, load

if TYPE_CHECKING:
    from vsfcm import metrics as metrics
    from vsfcm import plot as plot
    from vsfcm._estimators import VSFCM, CoMVFCM, FuzzyCMeans

__all__ = [
    "VSFCM",
    "ClippingWarning",
    "CoMVFCM",
    "CollapseWarning",
    "ConvergenceWarning",
    "FuzzyCMeans",
    "LeftOutWarning",
    "MultiviewResult",
    "PeakClusters",
    "Peaks",
    "Result",
    "Scan",
    "Segmentation",
    "VSFCMWarning",
    "__version__",
    "cdci",
    "density_peaks",
    "fit",
    "fit_multiview",
    "hdcci",
    "load",
    "scan",
    "segment",
]

_LAZY_MODULES = ("metrics", "plot")
_ESTIMATORS = ("VSFCM", "FuzzyCMeans", "CoMVFCM")


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f"vsfcm.{name}")
    if name in _ESTIMATORS:
        return getattr(import_module("vsfcm._estimators"), name)
    raise AttributeError(f"module 'vsfcm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_MODULES, *_ESTIMATORS})
