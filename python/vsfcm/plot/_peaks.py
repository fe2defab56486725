"""Draws the decision graph of density peaks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from vsfcm._api.density import Peaks
from vsfcm._results.colors import cluster_colors
from vsfcm.plot._style import axes, number_points

#: Of rows that share a cell of a grid this fine, and so would hide each other, one is drawn.
_GRID = 500


def decision_graph(peaks: Peaks, *, ax: Axes | None = None) -> Axes:
    """Draws each row's distance to a denser row against its density, and numbers the centres.

    Clear clusters stand apart at the upper right.

    Parameters
    ----------
    peaks : Peaks
        From `~vsfcm.cdci`, `~vsfcm.hdcci` or `~vsfcm.density_peaks`.
    ax : matplotlib Axes, default=None
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import vsfcm
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris(as_frame=True).data
    >>> ax = vsfcm.plot.decision_graph(vsfcm.cdci(X, 3))
    """
    if not isinstance(peaks, Peaks):
        raise TypeError(
            f"peaks must come from vsfcm.cdci, hdcci or density_peaks, got a {type(peaks).__name__}"
        )
    ax, rho, delta, chosen = axes(ax), peaks.rho, peaks.delta, peaks.indices
    x, y = ((v / (v.max() or 1) * (_GRID - 1)).astype(np.intp) for v in (rho, delta))
    grid = np.full((_GRID, _GRID), -1)
    grid[x, y] = np.arange(len(rho))
    drawn = grid[grid >= 0]
    ax.scatter(rho[drawn], delta[drawn], s=12, c="0.6", linewidths=0, rasterized=len(drawn) > 2000)
    colors = cluster_colors(len(chosen))
    ax.scatter(rho[chosen], delta[chosen], s=45, c=colors, edgecolors="black", linewidths=0.5)
    number_points(ax, np.c_[rho[chosen], delta[chosen]])
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.set_xlabel(f"density: rows within {peaks.cutoff:.3g} (rho)")
    ax.set_ylabel("distance to a denser row (delta)")
    return ax
