"""Measures fits on Dask, from disk and on long tables: the figures of docs/scale.md.

Clusters run on loopback. Needs about 6 GB of memory, and 4 GB in the temporary folder.
"""

import argparse
import gc
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster, wait

import vsfcm
from timing import best_times, milliseconds, print_table

D, C = 16, 8
CENTERS = np.random.default_rng(0).uniform(-10, 10, (C, D))
FCM = {"method": "fcm", "m": 2, "init": CENTERS + 1, "scale": None, "tol": 0}
METHODS = "vsfcm fcm vfcm scad1 scad2 essc frfcm dvpfcm pcm pfcm noise co-mvfcm co-fkm"
MB = 10**6


def lazy_blobs(n, chunk):
    """The same rows however often a chunk is made."""

    def make(block_info):
        start, end = block_info[None]["array-location"][0]
        rng = np.random.default_rng(start)
        return CENTERS[rng.integers(C, size=end - start)] + 3 * rng.standard_normal(
            (end - start, D)
        )

    return da.map_blocks(make, chunks=da.empty((n, D), chunks=(chunk, D)).chunks, dtype=float)


def blobs(n, out=None):
    """Made a little at a time, so that the peak memory is that of the rows."""
    out = np.empty((n, D)) if out is None else out
    da.store(lazy_blobs(n, 20_000), out, lock=False, scheduler="threads")
    return out


@contextmanager
def two_workers(memory_limit=0):
    with (
        tempfile.TemporaryDirectory() as folder,
        dask.config.set({"temporary-directory": folder}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs="CRITICAL",
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def alone(function, *arguments):
    """Runs in a new process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / MB


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def iteration_seconds(X, iterations=25, **keywords):
    """Leaves out scaling, the start and the outputs."""
    fits = {k: lambda k=k: vsfcm.fit(X, C, max_iter=k, **keywords) for k in (1, 1 + iterations)}
    times = best_times(fits, seconds=0.01, rounds=3)
    return (times[1 + iterations] - times[1]) / iterations


def agreement():
    """The largest gap between Dask's and in-memory centres, on uneven and empty chunks."""
    X = blobs(50_000)
    lazy = da.from_array(X, ((0, 1, 20_000, 0, 7, 29_992), (5, 11)))

    def centers(rows, method):
        keywords = {"method": method, "m": 1.5, "max_iter": 20, "tol": 0}
        if not method.startswith("co-"):
            return vsfcm.fit(rows, C, init=CENTERS + 1, **keywords).centers
        views, init = [rows[:, :6], rows[:, 6:]], np.hsplit(CENTERS + 1, [6])
        return np.hstack(vsfcm.fit_multiview(views, C, init=init, **keywords).centers)

    gaps = {name: np.abs(centers(lazy, name) - centers(X, name)).max() for name in METHODS.split()}
    return [{"method": name, "largest gap": f"{gap:.1e}"} for name, gap in gaps.items()]


def killed_worker():
    """One of two workers is killed half-way through a fit of 1,000,000 rows."""
    with two_workers() as client:
        wait(X := lazy_blobs(1_000_000, 125_000).persist())
        whole, seconds = timed(lambda: vsfcm.fit(X, C, max_iter=40, **FCM))
        victim, process = next(iter(client.run(os.getpid).items()))
        threading.Timer(seconds / 2, os.kill, (process, signal.SIGKILL)).start()
        hurt, longer = timed(lambda: vsfcm.fit(X, C, max_iter=40, **FCM))
        row = {
            "worker died": victim not in client.nthreads(),
            "same bits": np.array_equal(whole.centers, hurt.centers),
        }
    return [row | {"undisturbed, s": f"{seconds:.1f}", "with the kill, s": f"{longer:.1f}"}]


def from_disk():
    """The default fit of files four times as large as the workers' total memory limit."""
    limit = 400 * MB
    n = 4 * 2 * limit // (8 * D)
    with tempfile.TemporaryDirectory() as folder, two_workers(limit) as client:
        da.to_npy_stack(folder, lazy_blobs(n, 250_000))
        X = da.from_npy_stack(folder, mmap_mode=None)
        result, seconds = timed(lambda: vsfcm.fit(X, C))
        sizes = [cluster.size for cluster in result.summary()]
        workers = max(client.run(peak_megabytes).values())
    error = np.linalg.norm(result.centers[:, np.newaxis] - CENTERS, axis=2).min(axis=0).max()
    row = {
        "rows labelled": f"{sum(sizes):,}",
        "data, MB": X.nbytes // MB,
        "fit, s": f"{seconds:.1f}",
        "iterations": result.n_iter,
        "worst centre's error": f"{error:.3f}",
        "client's peak, MB": f"{peak_megabytes():.0f}",
        "worker's peak, MB": f"{workers:.0f}",
    }
    return [row]


def iteration():
    """An FCM iteration on 10,000,000 x 16 rows, c = 8: two threads, or two one-thread workers."""
    n = 10_000_000
    times = {"in memory": iteration_seconds(blobs(n), n_threads=2, **FCM)}
    with two_workers() as client:
        for chunks in (2, 10):
            wait(X := lazy_blobs(n, n // chunks).persist())
            client.rebalance()
            times[f"workers, {chunks} chunks"] = iteration_seconds(X, **FCM)
            del X
    return [
        {"rows held": name, "ms": milliseconds(t), "ratio": f"{t / times['in memory']:.2f}"}
        for name, t in times.items()
    ]


def overhead():
    """An iteration on chunks of 100 rows, which is all scheduling."""
    rows = []
    with two_workers():
        for chunks in (2, 16, 256):
            wait(X := lazy_blobs(100 * chunks, 100).persist())
            rows.append({"chunks": chunks, "ms": milliseconds(iteration_seconds(X, 5, **FCM))})
    return rows


def default_fit(n):
    X = blobs(n)
    before = psutil.Process().memory_info().rss / MB
    iterations = vsfcm.fit(X, C).n_iter
    extra = peak_megabytes() - before
    seconds = best_times({n: lambda: vsfcm.fit(X, C)}, seconds=0.01)[n]
    return {
        "rows": f"{n:,}",
        "iterations": iterations,
        "ms": milliseconds(seconds),
        "ns a row": f"{seconds / n * 1e9:.0f}",
        "MB beyond the input": f"{extra:.0f}",
        "bytes a row": f"{extra * MB / n:.0f}",
    }


def growth():
    """The whole default fit in memory, on 16 features with c = 8."""
    return [alone(default_fit, n) for n in (1_000_000, 3_000_000, 10_000_000)]


def memory_maps():
    """An FCM iteration on a mapped file of 4,000,000 x 16 values, c = 8."""
    X, rows = blobs(4_000_000), []
    for dtype in ("<f8", ">f8", "<f4", "<i2", ">i2"):
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "rows.npy"), X.astype(dtype))
            seconds = iteration_seconds(np.load(path, mmap_mode="r"), 5, **FCM)
        rows.append({"type": dtype, "ms": milliseconds(seconds)})
    return rows


def many_fits():
    """The process's size as default fits of 2,000 x 16 rows follow each other."""
    X, rows = blobs(2000), []
    for count in range(1, 1001):
        vsfcm.fit(X, C)
        if count in (10, 100, 500, 1000):
            gc.collect()
            rows.append({"fits": count, "MB": f"{psutil.Process().memory_info().rss / MB:.1f}"})
    return rows


PARTS = [agreement, killed_worker, from_disk, iteration, overhead, growth, memory_maps, many_fits]


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().only:
        print_table(parts[name].__doc__, alone(parts[name]))


if __name__ == "__main__":
    main()
