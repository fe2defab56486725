"""The two functions that cluster: ``fit`` and ``fit_multiview``."""

from __future__ import annotations

from typing import Any, Literal, cast

from vsfcm._call import Progress
from vsfcm._result import MultiviewResult, Result
from vsfcm._run import run
from vsfcm._table import as_table, as_views

Preset = Literal["auto", "paper"]
Covariance = Literal["auto", "spherical", "diagonal", "full"]
Missing = Literal["raise", "ignore"]


def fit(
    X: object,
    c: int,
    *,
    method: str = "vsfcm",
    preset: Preset = "auto",
    covariance: Covariance | None = "auto",
    m: float | Literal["auto"] = "auto",
    scale: str | None = "auto",
    init: object = "auto",
    viewpoints: object = "auto",
    sample_weight: object = None,
    missing: Missing = "raise",
    max_iter: int = 300,
    tol: float | Literal["auto"] = "auto",
    random_state: object = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
    **method_parameters: Any,
) -> Result:
    """Cluster the rows of ``X`` into ``c`` fuzzy clusters.

    ``"auto"`` means "as the preset says", and ``None`` means "off".

    Parameters
    ----------
    X : array or data frame of shape (n, d)
        Rows are samples; a 1-D array is one feature. It is never written. A memory map is read in
        place. A Dask array is read on the active scheduler, and gives lazy labels and memberships.
    c : int
        The number of clusters. `scan` can choose it.
    method : str
        ``"vsfcm"`` (Appl. Sci. 2023, 13(10), 6342), ``"fcm"``, ``"vfcm"``, ``"scad1"``,
        ``"scad2"``, ``"essc"``, ``"frfcm"``, ``"dvpfcm"``, ``"pcm"``, ``"pfcm"``, ``"noise"``,
        ``"gk"`` or ``"gath-geva"``.
    preset : {"auto", "paper"}
        Fills in what you leave unset: from the data, or as the method was printed.
    covariance : {"auto", "spherical", "diagonal", "full"}
        The clusters' shape under the default: balls of one size as in k-means, stretched along
        the columns, or tilted. The printed rules have none.
    m : float above 1
        The fuzzifier; larger is softer. Under the default it does not change the labels.
    scale : {"auto", "minmax", "standard", "log", "row-l2", "row-zscore", None}
        ``"log"`` is ``log1p``, then min-max. ``"row-l2"`` suits embeddings, and
        ``"row-zscore"`` time courses.
    init : {"auto", "cdci", "hdcci", "k-means++", "random"}, array of shape (c, d) or Result
        The starting centres, in the input's units; cluster i starts at row i. An earlier result
        is gone on from, with its scaling, shapes and numbers.
    viewpoints : {"auto", "density", None} or array of up to c rows
        Known centres in the input's units, with NaN for a free coordinate. ``"density"`` pins one
        centre on the highest density peak.
    sample_weight : array of shape (n,)
        0 is an absent row, and 2 a repeated one.
    missing : {"raise", "ignore"}
        ``"ignore"`` clusters rows by the cells that they have.
    max_iter, tol : int, float
        Stop once the centres move less than ``tol`` times the widest scaled feature's range.
        ``"auto"`` is 1e-5, but the default stops when a step is well within the sampling error.
        ``tol=0`` runs every iteration, without a warning.
    random_state : int, NumPy generator or None
        The same call gives the same bits on any number of threads. ``None`` draws a new seed.
    n_threads : int
        By default ``OMP_NUM_THREADS``, or else every CPU that the process may use. For a Dask
        array, the threads of each task; by default 1.
    progress : "auto" or bool
        ``"auto"`` shows a bar on a terminal or in a notebook once a call has run for 2 seconds.
    **method_parameters
        ``weight_exponent``, ``weight_penalty``, ``separation``, ``membership_weight``,
        ``typicality_weight``, ``typicality_exponent`` or ``noise_distance``. One that the method
        lacks is a ``TypeError``.
    """
    arguments = dict(locals())
    return run(as_table(arguments.pop("X"), streamed=True), arguments, multiview=False)


def fit_multiview(
    views: object,
    c: int,
    *,
    method: str = "co-mvfcm",
    preset: Preset = "auto",
    collaboration: float | Literal["auto"] | None = "auto",
    view_weights: object = "auto",
    m: float | Literal["auto"] = "auto",
    scale: object = "auto",
    init: object = "auto",
    viewpoints: object = "auto",
    sample_weight: object = None,
    missing: Missing = "raise",
    max_iter: int = 300,
    tol: float | Literal["auto"] = "auto",
    random_state: object = 0,
    n_threads: int | None = None,
    progress: Progress = "auto",
    **method_parameters: Any,
) -> MultiviewResult:
    """Find one clustering of several tables about the same rows, and weigh the tables.

    The keywords are those of `fit`. ``init``, ``viewpoints`` and, if wanted, ``scale`` come one a
    view, in a list or a dict.

    Parameters
    ----------
    views : list or dict of arrays or data frames
        V tables of any widths, with the same rows in the same order.
    method : {"co-mvfcm", "co-fkm"}
        Co-MVFCM (Wirel. Commun. Mob. Comput. 2021, 9963133; its equations are reconstructed from
        the paper's prose) learns view weights. Co-FKM (Cleuziou et al. 2009) does not.
    collaboration : float from 0 to (V - 1) / V
        How far each view follows the others. At the most, Co-MVFCM's default, all views share one
        set of memberships. Co-FKM's default is half of that.
    view_weights : one number a view
        Fixes the weights, in these proportions.
    **method_parameters
        Co-MVFCM's ``weight_exponent``, above 1: larger makes the view weights more even.
    """
    arguments = dict(locals())
    table = as_views(arguments.pop("views"), streamed=True)
    return cast(MultiviewResult, run(table, arguments, multiview=True))
