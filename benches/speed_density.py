"""Times exact ``vsfcm.cdci(X, 8)`` beside pydpc in one run, and prints a Markdown table."""

import argparse
import time
from functools import partial

import numpy as np
import pydpc
from sklearn.datasets import make_blobs
from tabulate import tabulate

import vsfcm

CLUSTERS = 8
SHAPES = [(2_000, 7), (10_000, 16), (10_000, 2), (10_000, 256), (1_000_000, 2)]
#: pydpc holds the n x n matrix and a sorted half of it.
MOST_PYDPC_ROWS = 20_000

DATA = {
    "blobs": lambda n, d: make_blobs(n, d, centers=CLUSTERS, random_state=0)[0],
    "uniform": lambda n, d: np.random.default_rng(0).random((n, d)),
}


def best_time(call, seconds=1.0):
    """The fastest of as many runs as start within ``seconds``."""
    times = []
    while sum(times) < seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(X):
    ours = best_time(partial(vsfcm.cdci, X, CLUSTERS, progress=False))
    alone = best_time(partial(vsfcm.cdci, X, CLUSTERS, progress=False, n_threads=1))
    peer = None
    if len(X) <= MOST_PYDPC_ROWS:
        peer = best_time(partial(pydpc.Cluster, X, fraction=0.02, autoplot=False))
    return {
        "n x d": f"{X.shape[0]:,} x {X.shape[1]:,}",
        "pydpc, s": f"{peer:.2f}" if peer else "too large",
        "vsfcm, s": f"{ours:.3g}",
        "ratio": f"{peer / ours:.0f}x" if peer else "",
        "gain over one thread": f"{alone / ours:.2f}x",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=DATA, default="blobs", help="the data to generate")
    parser.add_argument(
        "--shape",
        nargs=2,
        type=int,
        action="append",
        metavar=("N", "D"),
        help="rows and features, in place of the usual shapes; may be repeated",
    )
    options = parser.parse_args()
    rows = [compare(DATA[options.kind](n, d)) for n, d in options.shape or SHAPES]
    print(tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
