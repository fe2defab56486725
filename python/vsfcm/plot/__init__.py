"""Pictures of a clustering, drawn with matplotlib.

Each function draws on ``ax``, or on a new figure, and returns the axes. `panels` fills a figure.
"""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("vsfcm.plot needs matplotlib: pip install matplotlib") from error

from vsfcm.plot._curves import convergence, scan
from vsfcm.plot._features import profiles, weights
from vsfcm.plot._map import clusters
from vsfcm.plot._panels import panels
from vsfcm.plot._peaks import decision_graph
from vsfcm.plot._segmentation import segmentation

__all__ = [
    "clusters",
    "convergence",
    "decision_graph",
    "panels",
    "profiles",
    "scan",
    "segmentation",
    "weights",
]
