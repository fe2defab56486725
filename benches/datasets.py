"""Loads the labelled data sets that the benchmarks run on.

A data folder holds ``paper/``, ``tables/`` and ``multiview/``, each with ``NAME.npz`` files of the
arrays ``X`` (NaN if missing), ``y`` (classes from 0; -1 for a row that is not scored) and, for
several views, ``view_sizes``. Without a folder, the
sets that scikit-learn ships stand in.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import datasets

BUNDLED = {
    "paper": {
        "breast": datasets.load_breast_cancer,
        "iris": datasets.load_iris,
        "wine": datasets.load_wine,
    },
    "tables": {"digits": datasets.load_digits},
    "multiview": {},
}
GROUPS = tuple(BUNDLED)


class Dataset(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray
    #: The width of each view; one width for a plain table.
    view_sizes: tuple[int, ...]

    @property
    def c(self):
        return len(np.unique(self.y[self.y >= 0]))

    @property
    def views(self):
        return np.split(self.X, np.cumsum(self.view_sizes)[:-1], axis=1)

    def take(self, rows):
        return self._replace(X=self.X[rows], y=self.y[rows])

    def filled(self):
        """With each missing value replaced by its column's median."""
        return self._replace(X=np.where(np.isnan(self.X), np.nanmedian(self.X, axis=0), self.X))

    def at_most(self, n_rows):
        """With a seeded choice of ``n_rows`` rows, if there are more."""
        if len(self.y) <= n_rows:
            return self
        return self.take(np.random.default_rng(0).choice(len(self.y), n_rows, replace=False))


def add_data_option(parser):
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="a folder with paper/, tables/ and multiview/ of .npz files "
        "(default: the sets that scikit-learn ships)",
    )


def load(folder, groups=GROUPS, names=None):
    """The sets in ``groups`` by name; with ``names``, those of them that exist, in that order."""
    if folder is None:
        sources = {name: source for group in groups for name, source in BUNDLED[group].items()}
    else:
        files = [file for group in groups for file in sorted(Path(folder, group).glob("*.npz"))]
        if not files:
            raise SystemExit(f"--data {folder}: no .npz files in its folders {', '.join(groups)}")
        sources = {file.stem: file for file in files}
    return {name: _read(name, sources[name]) for name in names or sources if name in sources}


def _read(name, source):
    if callable(source):
        X, y = source(return_X_y=True)
        return Dataset(name, X, y, (X.shape[1],))
    with np.load(source) as arrays:
        X = arrays["X"].astype(np.float64)
        view_sizes = arrays.get("view_sizes", [X.shape[1]])
        return Dataset(name, X, arrays["y"].astype(np.int64), tuple(map(int, view_sizes)))
