"""Density peaks: the CDCI and HDCCI starts, and DPC clustering."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vsfcm import _core
from vsfcm._api.points import MAX_DENSE_CELLS, as_points, is_reduced
from vsfcm._calls.call import Call, Progress
from vsfcm._input.arguments import as_float, whole_number
from vsfcm._input.sparse import is_sparse
from vsfcm._input.table import as_table
from vsfcm._input.types import TableLike
from vsfcm._results.state import Frozen


@dataclass(frozen=True, eq=False, repr=False)
class Peaks(Frozen):
    """The rows chosen as centres, and the decision graph that they were chosen from.

    It is immutable and picklable. Its distances are in the units of ``X``.
    """

    #: The ``c`` chosen rows, best first. The first is the densest row: the viewpoint.
    indices: NDArray[np.int64]
    #: Their values, c x d.
    centers: NDArray[np.float64]
    #: The distance within which rows count as neighbours.
    cutoff: float
    #: For each row, the number of other rows nearer than ``cutoff``.
    rho: NDArray[np.int64]
    #: For each row, the distance to the nearest denser row; for the densest, to the farthest row.
    delta: NDArray[np.float64]
    #: ``rho * delta``.
    tau: NDArray[np.float64]

    def __repr__(self) -> str:
        indices = reprlib.repr(self.indices.tolist())
        name = type(self).__name__
        return f"{name}(rows={len(self.rho)}, cutoff={self.cutoff:.6g}, indices={indices})"


@dataclass(frozen=True, eq=False, repr=False)
class PeakClusters(Peaks):
    """Density peaks, and the cluster of every row."""

    #: For each row, its centre's position in ``indices``.
    labels: NDArray[np.int64]
    #: For each row, whether it is less dense than its cluster's border, and so may be noise.
    halo: NDArray[np.bool_]


def cdci(
    X: TableLike, c: int, *, n_threads: int | None = None, progress: Progress = "auto"
) -> Peaks:
    """Chooses ``c`` dense, well-separated rows: the start of VSFCM.

    The cut-off is the distance within which 2% of the pairs lie, lowered if it exceeds the largest
    distance divided by ``2 c``. Rows are taken in descending order of ``tau``, each at least the
    cut-off from those before it. The result is exact.

    See Algorithm 1 of the VSFCM paper, Applied Sciences 13(10), 6342 (2023).

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Used as given, so scale its columns first if their units differ.
    c : int
        The number of centres.
    n_threads : int, default=None
        As for `~vsfcm.fit`.
    progress : "auto", True or False, default="auto"
        As for `~vsfcm.fit`.

    Returns
    -------
    Peaks

    Examples
    --------
    >>> import numpy as np, vsfcm
    >>> cloud = np.random.default_rng(0).normal(size=(200, 2))
    >>> X = np.vstack([cloud, cloud + 10])
    >>> (vsfcm.cdci(X, 2).indices // 200).tolist()  # one centre from each cloud
    [0, 1]
    """
    return Peaks(**_find(_core.cdci, X, c, n_threads, progress))


def hdcci(
    X: TableLike, c: int, *, n_threads: int | None = None, progress: Progress = "auto"
) -> Peaks:
    """Chooses ``c`` dense rows with a wider cut-off than `cdci`: the start of DVPFCM.

    The cut-off is the largest distance divided by ``c``. After Tang et al. (2019), reconstructed
    from the VSFCM paper's account of it.

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Used as given, so scale its columns first if their units differ.
    c : int
        The number of centres.
    n_threads : int, default=None
        As for `~vsfcm.fit`.
    progress : "auto", True or False, default="auto"
        As for `~vsfcm.fit`.

    Returns
    -------
    Peaks

    Examples
    --------
    >>> import vsfcm
    >>> vsfcm.hdcci([0, 1, 2, 10, 11, 12], 2).cutoff
    6.0
    """
    return Peaks(**_find(_core.hdcci, X, c, n_threads, progress))


def density_peaks(
    X: TableLike,
    c: int,
    cutoff: float | Literal["auto"] = "auto",
    *,
    n_threads: int | None = None,
    progress: Progress = "auto",
) -> PeakClusters:
    """Clusters by density peaks (DPC): each row joins its nearest denser row.

    The centres are the ``c`` rows of largest ``tau``. See Rodriguez and Laio, Science 344, 1492
    (2014).

    Parameters
    ----------
    X : array, data frame, sparse matrix or AnnData of shape (n, d)
        Used as given, so scale its columns first if their units differ.
    c : int
        The number of centres.
    cutoff : float or "auto", default="auto"
        The distance within which rows are neighbours, in the units of ``X``. ``"auto"`` is the
        one within which 2% of the pairs lie.
    n_threads : int, default=None
        As for `~vsfcm.fit`.
    progress : "auto", True or False, default="auto"
        As for `~vsfcm.fit`.

    Returns
    -------
    PeakClusters

    Examples
    --------
    >>> import numpy as np, vsfcm
    >>> cloud = np.random.default_rng(0).normal(size=(200, 2))
    >>> X = np.vstack([cloud, cloud + 10])
    >>> np.bincount(vsfcm.density_peaks(X, 2).labels).tolist()
    [200, 200]
    """
    if isinstance(cutoff, str) and cutoff == "auto":
        distance = None
    elif isinstance(cutoff, Real) and not isinstance(cutoff, bool):
        distance = as_float(cutoff)
    else:
        error = ValueError if isinstance(cutoff, str) else TypeError
        raise error(f'cutoff must be "auto" or a finite distance above 0, got {cutoff!r}')
    return PeakClusters(**_find(_core.dpc, X, c, n_threads, progress, distance))


def _find(
    method: Callable[..., dict[str, Any]],
    X: TableLike,
    c: int,
    n_threads: int | None,
    progress: Progress,
    *settings: object,
) -> dict[str, Any]:
    clusters = whole_number("c", c, 1)
    table = as_table(X)
    table.refuse_missing_categories()
    if is_sparse(table.arrays[0]) and is_reduced(table.arrays[0].shape, 0):
        raise ValueError(
            f"exact density peaks need dense rows, and X is a sparse matrix of over "
            f"{MAX_DENSE_CELLS:,} cells; pass its leading singular vectors, or X.toarray()"
        )
    rows = np.ascontiguousarray(as_points(table.views[0])[0], dtype=np.float64)
    with Call(table, n_threads, progress) as call:
        fields = method(rows, clusters, call, *settings)
    fields["centers"] = rows.take(fields["indices"], axis=0)
    return fields
