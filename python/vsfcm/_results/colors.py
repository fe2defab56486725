"""The clusters' colours, which plots, notebooks and reports share."""

from colorsys import hsv_to_rgb

import numpy as np
from numpy.typing import NDArray

GRAY = (0.8, 0.8, 0.8)
#: Tableau's ten, without its gray.
_FIRST = "1f77b4 ff7f0e 2ca02c d62728 9467bd 8c564b e377c2 bcbd22 17becf"
_SHADES = (0.85, 0.85), (0.95, 0.55), (0.55, 0.95)


def cluster_colors(clusters: int) -> NDArray[np.float64]:
    """RGB rows. None is gray, which marks uncertainty and noise."""
    first = np.frombuffer(bytes.fromhex(_FIRST), np.uint8).reshape(-1, 3) / 255
    if clusters <= len(first):
        return first[:clusters]
    # Steps of the golden ratio keep neighbouring numbers apart in hue.
    hues = (0.58 + 0.618034 * np.arange(clusters)) % 1
    return np.array([hsv_to_rgb(hue, *_SHADES[i % 3]) for i, hue in enumerate(hues)])


def row_colors(
    labels: NDArray[np.int64], top: NDArray[np.float64], clusters: int
) -> NDArray[np.float64]:
    """Each row's cluster's, fading to gray as its ``top`` membership falls to an even share."""
    sureness = np.clip((clusters * top - 1) / (clusters - 1), 0, 1) if clusters > 1 else top
    strength = 0.15 + 0.85 * sureness[:, np.newaxis]
    return np.asarray(GRAY + strength * (cluster_colors(clusters)[labels] - GRAY))


def css(colors: NDArray[np.float64]) -> list[str]:
    return [f"#{bytes(row).hex()}" for row in np.rint(255 * colors).astype(np.uint8).tolist()]
