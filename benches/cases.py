"""The tables that the speed benchmarks run on, and their shared command line."""

import argparse
import warnings
from functools import cached_property, partial

import numpy as np

import vsfcm
from timing import KINDS, generate, print_table

SHAPES = [(150, 4, 3), (100_000, 8, 8), (1_000_000, 3, 5), (50_000, 64, 16), (5_000, 1_024, 20)]
#: With --grid: from 50 to 10^7 rows, 1 to 20,000 features and 2 to 500 clusters.
GRID = [
    ("blobs", 50, 2, 2),
    ("uniform", 60, 20_000, 4),
    ("duplicates", 700, 33, 7),
    ("blobs", 2_000, 6_000, 3),
    ("uniform", 3_000, 13, 500),
    ("pixels", 9_000, 784, 10),
    ("blobs", 20_000, 384, 100),
    ("duplicates", 30_000, 1, 6),
    ("uniform", 200_000, 100, 2),
    ("pixels", 400_000, 3, 32),
    ("duplicates", 2_000_000, 12, 4),
    ("uniform", 10_000_000, 1, 2),
]
ITERATIONS = 20


class Case:
    def __init__(self, kind, n, d, c):
        self.name = f"{n:,} x {d:,}, {c}" + ("" if kind == "blobs" else f" ({kind})")
        self.spec, self.c = (kind, n, d, c), c

    @cached_property
    def X(self):
        return generate(*self.spec)

    @cached_property
    def start(self):
        """Off the rows themselves, where one peer divides by zero."""
        rows = np.array([*{row.tobytes(): row for row in self.X[: 50 * self.c]}.values()], float)
        return rows[np.linspace(0, len(rows) - 1, self.c).astype(int)] + 1e-3

    def fit(self, X=None):
        """The default fit, ready to be called."""
        return partial(vsfcm.fit, self.X if X is None else X, self.c, progress=False)

    def iterate(self, X=None, fit=vsfcm.fit, **changes):
        """Twenty iterations from a given start, ready to be called."""
        keywords = {"method": "fcm", "m": 2.0, "init": self.start, "scale": None} | changes
        X = self.X if X is None else X
        return partial(fit, X, self.c, max_iter=ITERATIONS, tol=0, progress=False, **keywords)


def drawn(count, seed, most_cells):
    """Shapes from the grid's ranges, evenly in their logarithms, and of each kind in turn."""
    rng, specs = np.random.default_rng(seed), []
    while len(specs) < count:
        n, d, c = map(round, np.exp(rng.uniform(np.log([50, 1, 2]), np.log([1e7, 20_000, 500]))))
        kind = list(KINDS)[len(specs) % len(KINDS)]
        # Narrow pixels have too few colours for many clusters.
        if n * (d + c) <= most_cells and 4 * c <= n and (kind != "pixels" or c <= 20**d):
            specs.append((kind, n, d, c))
    return sorted(specs, key=lambda spec: spec[1:])


def main(description, tables, shapes=SHAPES):
    """Each of ``tables`` makes a row from a case, or ``None``; its docstring is the title."""
    tables = {table.__name__: table for table in tables}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--table", choices=tables, action="append", help="by default, all")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--grid", action="store_true", help="a wider range of shapes and data")
    where.add_argument("--random", type=int, metavar="COUNT", help="shapes drawn from that range")
    where.add_argument("--shape", nargs=3, type=int, action="append", metavar=("N", "D", "C"))
    parser.add_argument("--seed", type=int, default=0, help="for --random")
    parser.add_argument("--cells", type=float, default=1e7, help="the most n (d + c) for --random")
    parser.add_argument("--kind", choices=KINDS, default="blobs", help="the data to generate")
    options = parser.parse_args()
    if options.random:
        specs = drawn(options.random, options.seed, options.cells)
    else:
        specs = GRID if options.grid else [(options.kind, *s) for s in options.shape or shapes]
    warnings.simplefilter("ignore")
    for table in map(tables.get, options.table or tables):
        cases = (Case(*spec) for spec in specs)
        rows = [{"n x d, c": case.name} | row for case in cases if (row := table(case))]
        print_table(table.__doc__, rows)
