"""Generated tables, each with one trait that troubles clustering. Each gives ``X`` and ``y``."""

from functools import partial

import numpy as np
from scipy import sparse

N, C = 1000, 5


def blobs(rng, d, apart, y=None):
    """Unit Gaussians about centres whose coordinates have the deviation ``apart``."""
    y = rng.permutation(N) % C if y is None else y
    return apart * rng.normal(size=(C, d))[y] + rng.normal(size=(len(y), d)), y


def subspace_with_features(rng, d, k):
    """Uniform rows; each cluster is tight in its own ``k`` features, which come third."""
    X, y = rng.random((N, d)), rng.permutation(N) % C
    features = np.array([rng.choice(d, k, replace=False) for _ in range(C)])
    for i, own in enumerate(features):
        X[np.ix_(y == i, own)] = rng.normal(rng.uniform(0.1, 0.9, k), 0.03, (N // C, k))
    return X, y, features


def subspace(rng, d, k):
    return subspace_with_features(rng, d, k)[:2]


def uniform_noise(rng):
    X, y = blobs(rng, 4, 3)
    return np.c_[X, rng.random((N, 20))], y


def gaussian_noise(rng):
    X, y = blobs(rng, 6, 2)
    return np.c_[X, rng.normal(size=(N, 100))], y


def uneven_sizes(rng):
    return blobs(rng, 5, 2.5, rng.choice(C, N, p=[0.6, 0.25, 0.08, 0.04, 0.03]))


def uneven_spreads(rng):
    y = rng.permutation(N) % C
    spreads = np.geomspace(0.3, 2.5, C)[y, None]
    return 3 * rng.normal(size=(C, 4))[y] + spreads * rng.normal(size=(N, 4)), y


def skewed(rng):
    X, y = blobs(rng, 6, 2)
    return np.exp(0.6 * X), y


def random_codes(rng, n):
    """A binary column, a one-hot category and an ordinal column from 1 to 9."""
    return np.c_[rng.integers(0, 2, n), np.eye(4)[rng.integers(0, 4, n)], rng.integers(1, 10, n)]


def mixed_types(rng):
    X, y = blobs(rng, 5, 3)
    return np.c_[X, random_codes(rng, N)], y


def outliers(rng):
    X, y = blobs(rng, 6, 2.5)
    X[: N // 50] = rng.uniform(-30, 30, (N // 50, 6))
    return X, y


def correlated(rng):
    X, y = blobs(rng, 8, 2)
    return X @ rng.normal(size=(8, 20)), y


SUBSPACES = [(30, 4), (100, 6)]
FAMILIES = {
    **{f"subspace, {k} of {d}": partial(subspace, d=d, k=k) for d, k in SUBSPACES},
    "20 uniform noise features": uniform_noise,
    "100 Gaussian noise features": gaussian_noise,
    "uneven sizes": uneven_sizes,
    "uneven spreads": uneven_spreads,
    "log-normal": skewed,
    "random binary and ordinal columns": mixed_types,
    "2% outliers": outliers,
    "correlated features": correlated,
    "blobs, 2 features": partial(blobs, d=2, apart=4),
    "blobs, 20 features": partial(blobs, d=20, apart=0.7),
    "blobs, 2,000 features": partial(blobs, d=2000, apart=0.15, y=np.arange(200) % C),
}


def separated_blobs(rng, c, d, rows=40):
    """Unit Gaussians whose centres are at least 8 apart."""
    centers, reach = [], 8 * c ** (1 / d) * (1 if d < 10 else 0.5)
    while len(centers) < c:
        center = rng.uniform(-reach, reach, d)
        if all(np.linalg.norm(center - other) > 8 for other in centers):
            centers.append(center)
    y = rng.permutation(rows * c) % c
    return np.array(centers)[y] + rng.normal(size=(len(y), d)), y


def topics(rng, n, d, words, c, own=0.25):
    """Sparse counts of words that follow Zipf's law; a share of each text is its topic's own."""
    y, odds = rng.integers(c, size=n), 1 / (np.arange(d) + 10)
    terms = np.searchsorted(np.cumsum(odds / odds.sum()), rng.random((n, words))).clip(max=d - 1)
    moved = (terms + 50 + y[:, None] * (d // (c + 1))) % d
    terms = np.where(rng.random((n, words)) < own, moved, terms).astype(np.int32)
    starts = np.arange(n + 1, dtype=np.int32) * words
    X = sparse.csr_array((np.ones(n * words, np.float32), terms.ravel(), starts), (n, d))
    X.sum_duplicates()
    return X, y


def customers(rng, n, numbers, texts, values, c, own=0.6):
    """A pandas frame. In each text column, a share of a cluster's rows has its favourite value."""
    import pandas as pd

    y = rng.integers(c, size=n)
    frame = pd.DataFrame(rng.normal(size=(c, numbers))[y] + rng.normal(size=(n, numbers)))
    frame = frame.add_prefix("number ")
    for k in range(texts):
        favourites = rng.permutation(max(c, values))[y] % values
        codes = np.where(rng.random(n) < own, favourites, rng.integers(values, size=n))
        frame[f"text {k}"] = pd.Series([f"value {v}" for v in range(values)]).array.take(codes)
    return frame, y
