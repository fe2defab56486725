"""Generated images with a known segmentation, for the tests and benchmarks of `segment`."""

import numpy as np
from scipy.ndimage import gaussian_filter

#: Of three tissues, about as in a T1 scan.
GREYS = np.array([45.0, 95.0, 130.0])


def chart(sigma=0.0, seed=0):
    """Four greys, 1 apart: two fields, a ring, thin lines straight and slanted, and small dots."""
    rows, columns = np.indices((150, 171))
    truth = (rows > 75).astype(int)
    radius = np.hypot(rows - 36, columns - 40)
    truth[radius < 28], truth[radius < 11] = 3, 2
    truth[100:140, 15:70] = 2
    truth[10:66, [90, 100, 101, 112, 113, 114]] = 2
    truth[(rows - columns == -115) & (rows > 10) & (rows < 50)] = 3
    truth[(rows > 95) & (columns > 95) & (rows % 12 < 2) & (columns % 12 < 2)] = 3
    return truth + 1 + np.random.default_rng(seed).normal(0, sigma, truth.shape), truth


def head(shape, noise=0.0, bias=0.0, seed=0):
    """An ellipsoid of three folded tissues in a field of zeros: the image, its truth and its gain.

    ``noise`` is a share of the brightest tissue, and ``bias`` the range of a gain around 1. The
    truth is -1 outside.
    """
    rng = np.random.default_rng(seed)
    axes = np.meshgrid(*[np.linspace(-1, 1, n, dtype="f4") for n in shape], indexing="ij")
    inside = sum(axis**2 for axis in axes) < 0.95
    folds = gaussian_filter(rng.standard_normal(shape, "f4"), 2.5)
    truth = np.digitize(folds, np.quantile(folds, [0.17, 0.62])).astype(np.int8)
    wave = np.sin(sum(rng.uniform(0.5, 1.2) * axis for axis in axes) + 0.4)
    gain = 1 + bias * ((wave - wave[inside].min()) / np.ptp(wave[inside]) - 0.5)
    image = gaussian_filter(GREYS.astype("f4")[truth], 0.5) * gain
    image += float(noise * GREYS[-1]) * rng.standard_normal(shape, "f4")
    return np.where(inside, image, 0).astype("f4"), np.where(inside, truth, -1), gain
