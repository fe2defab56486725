"""Times exact density peaks beside pydpc in one run, and prints a Markdown table."""

from functools import partial

import pydpc

import vsfcm
from cases import main
from timing import best_times, milliseconds

SHAPES = [(2_000, 7, 8), (10_000, 16, 8), (10_000, 2, 8), (10_000, 256, 8), (1_000_000, 2, 8)]
#: pydpc holds the n x n matrix and a sorted half of it.
MOST_PYDPC_ROWS = 10_000
#: In more than a few features, exact peaks take quadratic time.
MOST_WORK = 1e12


def peaks(case):
    """Milliseconds for exact density peaks, and how many times faster than pydpc"""
    X, (n, d) = case.X, case.X.shape
    if d > 3 and n * n * d > MOST_WORK:
        return None
    finders = vsfcm.cdci, vsfcm.hdcci, vsfcm.density_peaks
    calls = {find.__name__: partial(find, X, case.c, progress=False) for find in finders}
    times = best_times(calls | {"alone": partial(calls["cdci"], n_threads=1)}, 0.5, rounds=1)
    row = {"pydpc": "too large"} | {name: milliseconds(times[name]) for name in calls}
    if n <= MOST_PYDPC_ROWS:
        peer = partial(pydpc.Cluster, X.astype(float), fraction=0.02, autoplot=False)
        peer = best_times({"peer": peer}, rounds=1)["peer"]
        row |= {name: f"{row[name]} ({peer / times[name]:.1f}x)" for name in calls}
        row["pydpc"] = milliseconds(peer)
    return row | {"second thread": f"{times['alone'] / times['cdci']:.2f}x"}


if __name__ == "__main__":
    main(__doc__, [peaks], SHAPES)
