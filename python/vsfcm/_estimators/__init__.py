"""scikit-learn estimators: thin layers over `vsfcm.fit` and `vsfcm.fit_multiview`."""

from vsfcm._estimators.multiview import CoMVFCM
from vsfcm._estimators.single import VSFCM, FuzzyCMeans

__all__ = ["VSFCM", "CoMVFCM", "FuzzyCMeans"]
