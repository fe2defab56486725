"""Measures each call's peak memory beyond its input, in a process of its own (Linux only)."""

import re
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import vsfcm
from families import topics
from timing import generate, print_table

SHAPES = [(3_000_000, 3, 5), (300_000, 64, 16), (20_000, 1_024, 20), (1_500, 20_000, 5)]
#: Rows, terms, words a row, and c.
CORPORA = [(20_000, 100_000, 110, 20), (200_000, 100_000, 110, 20)]
#: Exact density peaks take quadratic time in many dimensions.
MOST_PEAK_WORK = 5e11
ALLOWANCE = 100e6

CALLS = {
    "default": vsfcm.fit,
    "fcm": lambda X, c: vsfcm.fit(X, c, method="fcm", init=X[:c], m=2, max_iter=3),
    "two views": lambda X, c: vsfcm.fit_multiview(np.array_split(X, 2, axis=1), c),
    "paper": lambda X, c: vsfcm.fit(X, c, preset="paper", max_iter=3),
    "cdci": vsfcm.cdci,
}


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def peak(call, X, c):
    warnings.simplefilter("ignore")
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident("VmRSS")
    call(X, c)
    return f"{(resident('VmHWM') - before) / 1e6:.0f}"


def measure(name, shape):
    n, d, c = shape
    if name in ("paper", "cdci") and n * n * d > MOST_PEAK_WORK:
        return ""
    return peak(CALLS[name], generate("blobs", n, d, c), c)


def of_corpus(n, d, words, c):
    X = topics(np.random.default_rng(0), n, d, words, c)[0]
    bound = X.data.nbytes + X.indices.nbytes + 8 * n * (c + 1) + ALLOWANCE
    name = f"counts, {n:,} x {d:,}, {c}"
    return {"n x d, c": name, "bound": f"{bound / 1e6:.0f}", "default": peak(vsfcm.fit, X, c)}


def main():
    rows = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for n, d, c in SHAPES:
            bound = 8 * n * (d + c + 1) + ALLOWANCE
            peaks = {name: pool.submit(measure, name, (n, d, c)).result() for name in CALLS}
            rows.append({"n x d, c": f"{n:,} x {d:,}, {c}", "bound": f"{bound / 1e6:.0f}"} | peaks)
        rows += [pool.submit(of_corpus, *corpus).result() for corpus in CORPORA]
    print_table("Peak megabytes beyond the input; the bound is X, the outputs and 100", rows)


if __name__ == "__main__":
    main()
