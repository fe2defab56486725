"""Draws awkward arrays and parameters from a seed."""

import random
from fractions import Fraction

import numpy as np

NAN, INF = float("nan"), float("inf")
EXTREMES = [0.0, -0.0, 1.0, -1.0, 5e-324, 1e-310, 1e-200, 1e-38, 1e-20, 1e19, 3e38, 1e154, 1e200]
EXTREMES += [1.7e308, -1.7e308, -9999.0]
TYPES = ["f8"] * 8 + ["f4"] * 5 + ["f2", "?", "u1", "i1", "i8", "u8", ">f8", ">i2", "g", "O"]
NONSENSE = [
    *(
        None,
        True,
        0,
        -1,
        2.5,
        NAN,
        INF,
        -INF,
        1j,
        2**63,
        10**400,
        Fraction(3, 2),
        "",
        "\ud800",
        b"x",
    ),
    *([], [[]], [1, [2]], {}, {"a": 1}, {1, 2}, (1, 2), range(3), object(), int, np.float32(1.5)),
    *(np.array(2), np.array([]), np.array([1, 2]), np.ones((2, 2)), np.ones((1, 1, 1))),
    *(np.ma.masked, np.array(["a"]), np.datetime64("2020"), np.longdouble(2), np.True_),
]
ABOVE_ONE = [1 + 2e-16, 1 + 1e-9, 1.001, 1.1, 1.5, 2, 3, 30, 1000, 1e9, 1e300]
POSITIVE = [5e-324, 1e-300, 1e-40, 1e-9, 0.1, 1, 10, 1e9, 1e40, 1e300, 1.7e308]
BELOW_ONE = [0, 1e-300, 0.01, 0.5, 0.99, 1 - 2e-16]
SCALES = ["auto", "minmax", "standard", "log", "row-l2", "row-zscore", None]
PARAMETERS = {
    "vsfcm": {
        "weight_exponent": ABOVE_ONE,
        "weight_penalty": [0, *POSITIVE],
        "separation": BELOW_ONE,
    },
    "fcm": {},
    "vfcm": {},
    "scad1": {"weight_penalty": POSITIVE},
    "scad2": {"weight_exponent": ABOVE_ONE},
    "essc": {"weight_penalty": POSITIVE, "separation": BELOW_ONE},
    "frfcm": {},
    "dvpfcm": {},
    "gk": {},
    "gath-geva": {},
    "pcm": {},
    "pfcm": {
        "membership_weight": [0, *POSITIVE],
        "typicality_weight": POSITIVE,
        "typicality_exponent": ABOVE_ONE,
    },
    "noise": {"noise_distance": POSITIVE},
    "co-mvfcm": {"weight_exponent": ABOVE_ONE, "collaboration": [0, 1e-300, 0.1, 0.5]},
    "co-fkm": {"collaboration": [0, 1e-300, 0.1, 0.5]},
}


class Hostile(random.Random):
    """Most draws are legal, so that they reach the numerics; a few are nonsense."""

    def __init__(self, seed):
        super().__init__(seed)
        self.numpy = np.random.default_rng(seed)

    def chance(self, probability):
        return self.random() < probability

    def rows(self):
        if self.chance(0.02):
            return self.choice([1100, 2600, 6000])
        return self.choice([1, 2, 3, 4, 5, 8, 13, 31, 32, 33, 64, 65, 129, 300])

    def width(self):
        return self.choice([1, 1, 2, 2, 3, 4, 5, 9, 17, 70])

    def values(self, n, d, gaps=False):
        rng = self.numpy
        X = self.choice(
            [
                lambda: rng.normal(size=(n, d)),
                lambda: rng.normal(size=(n, d)) + 8 * rng.integers(0, 3, (n, 1)),
                lambda: rng.integers(0, self.choice([2, 3, 9]), (n, d)).astype(float),
                lambda: rng.normal(size=(3, d))[rng.integers(0, 3, n)],
                lambda: rng.normal(size=(3, d))[rng.integers(0, 3, n)] + 1e-15 * rng.random((n, d)),
                lambda: np.exp(self.choice([3, 30, 200]) * rng.normal(size=(n, d))),
                lambda: np.outer(np.arange(n), np.ones(d)),
                lambda: np.eye(n, d),
                lambda: rng.choice(EXTREMES, (n, d)),
            ]
        )()
        for _ in range(self.choice([0, 0, 1, 1, 2, 3])):
            row, column, every = self.randrange(n), self.randrange(d), slice(None)
            where = self.choice([(row, column), (row, every), (every, column), (every, every)])
            change = self.choice([np.multiply, np.multiply, np.add, lambda _, value: value])
            X[where] = change(X[where], self.choice(EXTREMES))
        X = np.nan_to_num(X)
        if gaps:
            X[rng.random((n, d)) < self.choice([0.02, 0.3, 0.8])] = NAN
        if self.chance(0.02):
            X[self.randrange(n), self.randrange(d)] = self.choice([NAN, INF, -INF])
        return X

    def held(self, X):
        """``X`` in one of the types and layouts that users hold."""
        dtype = np.dtype(self.choice(TYPES))
        if dtype.kind == "f" and dtype.itemsize < 8:
            X = np.clip(X, np.finfo(dtype).min, np.finfo(dtype).max)
        X = X.astype(dtype)
        return self.choice(
            [
                *[lambda: X] * 4,
                lambda: np.asfortranarray(X),
                lambda: np.repeat(X, 2, axis=1)[::-1, ::2],
                lambda: np.ma.masked_array(X, np.isnan(X.astype(float))),
                lambda: X.tolist(),
                lambda: X[:, 0] if X.shape[1] == 1 else X,
            ]
        )()

    def table(self, n, d, gaps=False):
        return self.choice(NONSENSE) if self.chance(0.02) else self.held(self.values(n, d, gaps))

    def memberships(self, n, c):
        u = self.numpy.dirichlet(np.full(c, self.choice([0.01, 1, 1e6])), n)
        return self.choice(
            [
                *[lambda: u] * 3,
                lambda: u.astype(np.float32),
                lambda: np.eye(c)[u.argmax(axis=1)],
                lambda: np.eye(c)[np.zeros(n, int)],
                lambda: np.full((n, c), 1 / c),
                lambda: u * self.choice([0, 1e-320, 0.5]),
                lambda: self.table(n, c),
            ]
        )()

    def labels(self, n):
        codes = self.numpy.integers(-1, self.choice([0, 1, 3, n]), n)
        return self.choice([codes, codes, codes.astype(str), codes.tolist(), codes / 2])

    def clusters(self, n):
        return min(n, self.choice([1, 2, 2, 2, 3, 3, 3, 4, 7, 17, 40]))

    def keywords(self, method, views, c):
        """For a fit of ``views``. Centres come one a view."""
        n, rng = len(views[0]), self.numpy

        def centers(count, free):
            rows = rng.choice(n, count, replace=self.chance(0.2))
            near = self.chance(0.8)
            parts = [
                np.nan_to_num(x[rows] if near else self.values(count, x.shape[1])) for x in views
            ]
            return [np.where(rng.random(part.shape) < free, NAN, part) for part in parts]

        choices = {
            "preset": ["paper"],
            "m": ABOVE_ONE,
            "scale": SCALES,
            "init": ["cdci", "hdcci", "k-means++", "random", centers(c, 0), centers(c, 0)],
            "viewpoints": ["density", None, centers(self.randint(1, c), self.choice([0, 0.5, 1]))],
            "sample_weight": [
                rng.integers(0, 3, n),
                rng.random(n) * self.choice([1e-320, 1e-100, 1, 1e140]),
                np.minimum(np.exp(self.choice([5, 40, 200]) * rng.normal(size=n)), 1e150),
            ],
            "tol": [0, 5e-324, 1e300],
            "random_state": [1, 2**63 - 1],
            "n_threads": [1, 3],
            **PARAMETERS[method],
        }
        if method == "vsfcm":
            choices["covariance"] = ["spherical", "diagonal", "full"]
        if method.startswith("co-"):
            choices["scale"] = [*SCALES, self.choices(SCALES, k=len(views))]
            choices["view_weights"] = [self.choices([0, *POSITIVE], k=len(views))]
        share = self.choice([0, 0.15, 0.3, 0.5])
        keywords = {name: self.choice(of) for name, of in choices.items() if self.chance(share)}
        return keywords | {"method": method, "max_iter": self.choice([1, 5, 30])}

    def spoiled(self, keywords, others=()):
        """Now and then, with nonsense for one of them or for one of ``others``."""
        if not self.chance(0.12):
            return keywords
        return keywords | {self.choice([*keywords, *others]): self.choice(NONSENSE)}
