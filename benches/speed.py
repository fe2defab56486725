"""Times whole Python calls beside the fastest peers, in one run, and prints Markdown tables."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from sklearn.cluster import KMeans

import vsfcm
from cases import ITERATIONS, main
from peers import seconds_an_iteration
from timing import best_times, milliseconds

METHODS = ["vfcm", "scad1", "scad2", "essc", "frfcm", "dvpfcm", "pcm", "pfcm", "noise"]
#: The n (d + c) from which an input counts as large.
LARGE = 1_500_000


def relative_to_fcm(case, calls, **changes):
    times = best_times({"fcm": case.iterate(**changes)} | calls, seconds=0.6, rounds=4)
    return {name: f"{times[name] / times['fcm']:.2f}" for name in calls}


def with_avx2(call):
    os.environ["VSFCM_SIMD"] = "avx2"
    call()
    del os.environ["VSFCM_SIMD"]


def iterations(case):
    """Milliseconds an iteration of FCM, and how many times faster than the fastest peer"""
    row = {}
    for m in 2.0, 1.3:
        peers = seconds_an_iteration(case.X, case.start, m, ITERATIONS)
        fastest = min(peers, key=peers.get)
        calls = {"best": case.iterate(m=m)}
        if m != 2:
            calls["weighted"] = case.iterate(m=m, method="vsfcm", weight_exponent=2)
        if "avx512" in vsfcm._core.simd_levels():
            calls["AVX2"] = partial(with_avx2, calls["best"])
        ours = {name: time / ITERATIONS for name, time in best_times(calls, 1, rounds=4).items()}
        row |= {
            f"m = {m:g}: peer": f"{milliseconds(peers[fastest])} ({fastest})",
            f"m = {m:g}: ours": milliseconds(ours["best"]),
        }
        row |= {f"m = {m:g}: {name}": f"{peers[fastest] / t:.1f}x" for name, t in ours.items()}
    return row


def methods(case):
    """Each method's time for twenty iterations, over FCM's (min-max scaling, m = 2)"""
    calls = {name: case.iterate(method=name, scale="minmax") for name in METHODS}
    calls["vsfcm, paper"] = case.iterate(
        method="vsfcm", scale="minmax", preset="paper", viewpoints=None
    )
    return relative_to_fcm(case, calls, scale="minmax")


def inputs(case):
    """Time over plain FCM's, for other inputs and settings"""
    X, rng = case.X, np.random.default_rng(1)
    calls = {
        "float32": case.iterate(X.astype(np.float32)),
        "Fortran order": case.iterate(np.asfortranarray(X)),
        "row weights": case.iterate(sample_weight=rng.random(len(X))),
        "10% missing": case.iterate(
            np.where(rng.random(X.shape) < 0.1, np.nan, X), missing="ignore"
        ),
    }
    for method, count in ("co-mvfcm", 2), ("co-fkm", 2), ("co-mvfcm", 8):
        if X.shape[1] >= count:
            views = [*map(np.ascontiguousarray, np.array_split(X, count, axis=1))]
            start = np.array_split(case.start, count, axis=1)
            call = case.iterate(views, vsfcm.fit_multiview, method=method, init=start)
            calls[f"{method}, {count} views"] = call
    return relative_to_fcm(case, calls)


def threads(case):
    """What a second thread gains, and what the machine gains by running two whole calls at once"""
    if len(case.X) * (case.X.shape[1] + case.c) < LARGE:
        return None
    alone = case.iterate(n_threads=1)
    with ThreadPoolExecutor(2) as pool:
        calls = {
            "one": alone,
            "two": case.iterate(n_threads=2),
            "side by side": lambda: [job.result() for job in [pool.submit(alone) for _ in "ab"]],
        }
        times = best_times(calls, seconds=1, rounds=5)
    return {
        "two threads": f"{times['one'] / times['two']:.2f}x",
        "two calls": f"{2 * times['one'] / times['side by side']:.2f}x",
    }


def predict(case):
    """Microseconds to label one row, and milliseconds to label all, beside KMeans.predict"""
    ours = case.iterate(method="vsfcm", weight_exponent=2, scale="minmax")()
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


if __name__ == "__main__":
    main(__doc__, [iterations, methods, inputs, threads, predict, limits])
