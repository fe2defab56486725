"""Times whole Python calls beside the fastest peers, in one run, and prints Markdown tables."""

import argparse
import os
import warnings
from functools import partial

import numpy as np
from sklearn.cluster import KMeans

import vsfcm
from peers import seconds_an_iteration
from timing import KINDS, best_times, generate, milliseconds, print_table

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
METHODS = ["vsfcm", "vfcm", "scad1", "scad2", "essc", "frfcm", "dvpfcm", "pcm", "pfcm", "noise"]
ITERATIONS = 20


class Case:
    def __init__(self, kind, n, d, c):
        self.name = f"{n:,} x {d:,}, {c}" + ("" if kind == "blobs" else f" ({kind})")
        self.X, self.c = generate(kind, n, d, c), c
        # Off the rows themselves, where one peer divides by zero.
        self.start = np.unique(self.X[: 50 * c], axis=0).astype(float) + 1e-3
        self.start = self.start[np.linspace(0, len(self.start) - 1, c).astype(int)]

    def iterate(self, X=None, fit=vsfcm.fit, **changes):
        keywords = {"method": "fcm", "m": 2.0, "init": self.start, "scale": None} | changes
        X = self.X if X is None else X
        return partial(fit, X, self.c, max_iter=ITERATIONS, tol=0, progress=False, **keywords)

    def relative_to_fcm(self, calls, **changes):
        times = best_times({"fcm": self.iterate(**changes)} | calls, seconds=0.6, rounds=4)
        return {name: f"{times[name] / times['fcm']:.2f}" for name in calls}


def with_avx2(call):
    os.environ["VSFCM_SIMD"] = "avx2"
    call()
    del os.environ["VSFCM_SIMD"]


def iterations(case):
    """Milliseconds an iteration of FCM, and how many times faster than the fastest peer"""
    row = {}
    for m in 2.0, 1.3:
        # A peer's set-up weighs little, so on large inputs a few iterations give its pace.
        peers = seconds_an_iteration(case.X, case.start, m, ITERATIONS if case.X.size < 1e5 else 4)
        fastest = min(peers, key=peers.get)
        calls = {"best": case.iterate(m=m)}
        if "avx512" in vsfcm._core.simd_levels():
            calls["AVX2"] = partial(with_avx2, calls["best"])
        ours = {name: time / ITERATIONS for name, time in best_times(calls, 1, rounds=4).items()}
        row |= {
            f"m = {m:g}: peer": f"{milliseconds(peers[fastest])} ({fastest})",
            f"m = {m:g}: ours": milliseconds(ours["best"]),
        }
        row |= {f"m = {m:g}: {name}": f"{peers[fastest] / t:.1f}x" for name, t in ours.items()}
    return row


def default(case):
    """The whole default fit beside KMeans(c, n_init=10), in milliseconds"""
    k_means = KMeans(case.c, n_init=10, random_state=0)
    ours = best_times({"ours": partial(vsfcm.fit, case.X, case.c, progress=False)})["ours"]
    peer = best_times({"peer": partial(k_means.fit, case.X)}, rounds=1)["peer"]
    return {
        "KMeans": milliseconds(peer),
        "ours": milliseconds(ours),
        "ratio": f"{peer / ours:.1f}x",
    }


def methods(case):
    """Each method's time for twenty iterations, over FCM's (min-max scaling, m = 2)"""
    calls = {name: case.iterate(method=name, scale="minmax") for name in METHODS}
    calls["vsfcm, paper"] = case.iterate(
        method="vsfcm", scale="minmax", preset="paper", viewpoints=None
    )
    return case.relative_to_fcm(calls, scale="minmax")


def inputs(case):
    """Time over plain FCM's, for other inputs and settings"""
    X, rng = case.X, np.random.default_rng(1)
    calls = {
        "one thread": case.iterate(n_threads=1),
        "float32": case.iterate(X.astype(np.float32)),
        "Fortran order": case.iterate(np.asfortranarray(X)),
        "row weights": case.iterate(sample_weight=rng.random(len(X))),
        "10% gaps": case.iterate(np.where(rng.random(X.shape) < 0.1, np.nan, X), missing="ignore"),
    }
    if X.shape[1] > 1:
        views, start = (
            [*map(np.ascontiguousarray, np.array_split(a, 2, 1))] for a in (X, case.start)
        )
        for name in "co-mvfcm", "co-fkm":
            calls[f"{name}, 2 views"] = case.iterate(
                views, vsfcm.fit_multiview, method=name, init=start
            )
    return case.relative_to_fcm(calls)


def predict(case):
    """Microseconds to label one row, and milliseconds to label all, beside KMeans.predict"""
    ours = case.iterate(method="vsfcm", scale="minmax")()
    peer = KMeans(case.c, init=case.start, n_init=1, max_iter=2).fit(case.X)
    row = {}
    for name, rows, unit in ("one", case.X[:1], 1000), ("all", case.X, 1):
        calls = {"KMeans": partial(peer.predict, rows), "ours": partial(ours.predict, rows)}
        times = best_times(calls, seconds=0.3, rounds=3)
        row |= {f"{name}: {who}": milliseconds(unit * time) for who, time in times.items()}
    return row


def limits(case):
    """A pass at m = 2 beside what OpenBLAS reaches in a matrix product and a dot product"""
    square, long = np.ones((1500, 1500)), np.ones(1 << 25)
    calls = {"all": case.iterate(), "one": partial(case.iterate(), max_iter=1)}
    ours = best_times(calls, seconds=1, rounds=4)
    machine = best_times({"product": lambda: square @ square, "read": lambda: long @ long})
    seconds = (ours["all"] - ours["one"]) / (ITERATIONS - 1)
    flops, most_flops = 4 * case.X.size * case.c / seconds, 2 * 1500**3 / machine["product"]
    bandwidth, most_bandwidth = case.X.nbytes / seconds, long.nbytes / machine["read"]
    return {
        "ms a pass": milliseconds(seconds),
        "GFLOP/s": f"{flops / 1e9:.0f} of {most_flops / 1e9:.0f}",
        "GB/s": f"{bandwidth / 1e9:.0f} of {most_bandwidth / 1e9:.0f}",
    }


TABLES = {f.__name__: f for f in (iterations, default, methods, inputs, predict, limits)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=TABLES, action="append", help="by default, all")
    parser.add_argument("--grid", action="store_true", help="a wider range of shapes and data")
    parser.add_argument("--shape", nargs=3, type=int, action="append", metavar=("N", "D", "C"))
    parser.add_argument("--kind", choices=KINDS, default="blobs", help="the data to generate")
    options = parser.parse_args()
    specs = GRID if options.grid else [(options.kind, *shape) for shape in options.shape or SHAPES]
    warnings.simplefilter("ignore")
    for name in options.table or TABLES:
        cases = (Case(*spec) for spec in specs)
        rows = [{"n x d, c": case.name} | TABLES[name](case) for case in cases]
        print_table(TABLES[name].__doc__, rows)


if __name__ == "__main__":
    main()
