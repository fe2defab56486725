"""Draws a number against the iteration, or against the number of clusters."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from vsfcm._api.scan import Scan
from vsfcm._results.result import Result, result_of
from vsfcm.plot._style import axes


def convergence(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draws the objective after each iteration.

    Parameters
    ----------
    result : Result or fitted estimator
        The clustering to draw.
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
    >>> ax = vsfcm.plot.convergence(vsfcm.fit(X, 3, method="fcm"))
    """
    result = result_of(result)
    ax, steps = axes(ax), result.n_iter
    ax.plot(np.arange(1, steps + 1), result.history, marker="o" if steps <= 50 else "", ms=4)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    if ax.get_yscale() == "linear":
        ax.ticklabel_format(axis="y", useOffset=False)
    ax.set(xlabel="iteration", ylabel="objective")
    outcome = "converged after" if result.converged else "stopped after"
    ax.set_title(f"{outcome} {steps} iteration{'s' * (steps != 1)}", size="medium")
    return ax


def scan(scanned: Scan, index: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draws one index against c, and marks the best c and those about as good.

    Parameters
    ----------
    scanned : Scan
        What `vsfcm.scan` returned.
    index : str, default=None
        A column of the scan's table. By default the one that chose.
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
    >>> ax = vsfcm.plot.scan(vsfcm.scan(X, range(1, 6)))
    """
    if not hasattr(scanned, "best_c"):
        raise TypeError(f"scanned must come from vsfcm.scan, got a {type(scanned).__name__}")
    table, index = scanned.table, scanned.criterion if index is None else index
    if index not in (choices := [name for name in table if name != "c"]):
        raise ValueError(f"index must be one of {choices}, got {index!r}")
    ax, order = axes(ax), np.argsort(table["c"])
    ax.plot(np.asarray(table["c"])[order], np.asarray(table[index])[order], marker="o", ms=4)
    ax.axvline(scanned.best_c, color="0.4", linestyle="--", label=f"best c = {scanned.best_c}")
    if close := [c for c in scanned.close_cs if c != scanned.best_c]:
        values = table[index][np.isin(table["c"], close)]
        ax.scatter(close, values, s=90, facecolors="none", edgecolors="0.4", label="about as good")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel="clusters (c)", ylabel=index.replace("_", " "))
    ax.legend(frameon=False)
    return ax
