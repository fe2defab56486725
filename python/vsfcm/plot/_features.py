"""Draws what each feature means to each cluster."""

from itertools import accumulate

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from vsfcm._results.colors import cluster_colors
from vsfcm._results.ranking import leading
from vsfcm._results.result import Result, result_of
from vsfcm.plot._style import LITERAL, as_text, axes

#: As many as have room for their names.
_MAX_NAMED = 40
#: Beyond this, lines cannot be told apart, and a heat map takes over.
_MAX_LINES = 9


def weights(result: Result, *, max_features: int | None = 25, ax: Axes | None = None) -> Axes:
    """Draws the feature weights as a heat map: a row per feature, a column per cluster.

    After `~vsfcm.fit_multiview`, each weight is multiplied by its view's.

    Parameters
    ----------
    result : Result or fitted estimator
        The clustering to draw.
    max_features : int or None, default=25
        Of a wider table, each cluster's heaviest features are shown. ``None`` shows all.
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
    >>> ax = vsfcm.plot.weights(vsfcm.fit(X, 3))
    """
    result = result_of(result)
    shares = result._state.view_weights.tolist() or [1.0]
    values = result._state.feature_weights * np.repeat(shares, result._state.layout.widths)
    shown = leading(values, max_features)
    ax = axes(ax)
    _heat_map(ax, values[:, shown], "weight", "Blues", 0)
    _name_features(ax, result, shown, "heaviest")
    return ax


def profiles(result: Result, *, max_features: int | None = 25, ax: Axes | None = None) -> Axes:
    """Draws how far each centre lies from the mean of each feature, in standard deviations.

    Each cluster is a line. Ten clusters or more are drawn as a heat map.

    Parameters
    ----------
    result : Result or fitted estimator
        The clustering to draw.
    max_features : int or None, default=25
        Of a wider table, the features that set each cluster apart most are shown. ``None``
        shows all.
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
    >>> ax = vsfcm.plot.profiles(vsfcm.fit(X, 3))
    """
    result = result_of(result)
    shown = leading(np.abs(result._state.contrasts), max_features)
    values, meaning = (
        result._state.contrasts[:, shown],
        "centre minus the mean, in standard deviations",
    )
    ax = axes(ax)
    if len(values) > _MAX_LINES:
        _heat_map(ax, values, meaning, "RdBu_r", None)
    else:
        style = "o-" if len(shown) <= _MAX_NAMED else "-"
        ax.axvline(0, color="0.6", linewidth=0.8)
        for label, (line, color) in enumerate(
            zip(values, cluster_colors(len(values)), strict=True)
        ):
            ax.plot(line, range(len(shown)), style, color=color, lw=1, ms=5, label=str(label))
        ax.set(xlabel=meaning, ylim=(len(shown) - 0.5, -0.5))
        ax.grid(axis="y", color="0.92")
        ax.legend(title="cluster", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    _name_features(ax, result, shown, "most telling")
    return ax


def _heat_map(
    ax: Axes, values: NDArray[np.float64], meaning: str, colors: str, low: float | None
) -> None:
    """Without ``low``, the colours are centred on zero."""
    high = float(np.abs(values).max()) or 1.0
    clusters, features = values.shape
    # More features than pixels are averaged; repeats keep that from blurring the clusters too.
    cells, smoothing = (values.T, "nearest")
    if features > 200:
        cells, smoothing = np.repeat(cells, 1 + 400 // clusters, axis=1), "antialiased"
    extent = (-0.5, clusters - 0.5, features - 0.5, -0.5)
    image = ax.imshow(cells, colors, aspect="auto", interpolation=smoothing, extent=extent)
    image.set_clim(-high if low is None else low, high)
    ax.figure.colorbar(image, ax=ax, label=meaning)
    ax.xaxis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1))
    ax.set_xlabel("cluster")


def _name_features(ax: Axes, result: Result, shown: NDArray[np.intp], chosen_as: str) -> None:
    layout = result._state.layout
    names, step = layout.feature_labels(), 1 if len(shown) <= _MAX_NAMED else -(-len(shown) // 20)
    labels = [as_text(names[k]) for k in shown[::step]]
    size = 9 if len(labels) <= 25 else 7
    ax.set_yticks(range(0, len(shown), step), labels, size=size, **LITERAL)
    for border in set(np.searchsorted(shown, list(accumulate(layout.widths)))) - {0, len(shown)}:
        ax.axhline(border - 0.5, color="0.2", linewidth=0.8)
    if len(shown) < len(names):
        ax.set_title(f"the {len(shown)} {chosen_as} of {len(names):,} features", size="medium")
