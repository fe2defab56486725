"""Generated data, a stopwatch and Markdown tables for the speed benchmarks."""

import time

import numpy as np
from tabulate import tabulate


def blobs(n, d, c, rng):
    centers = rng.uniform(-10, 10, (c, d))
    rows = rng.standard_normal((n, d))
    rows += centers[rng.permutation(n) % c]
    return rows


def overlapping(n, d, c, rng):
    return rng.standard_normal((c, d))[rng.permutation(n) % c] + rng.standard_normal((n, d))


def pixels(n, d, c, rng):
    return np.clip(128 + 11 * blobs(n, d, c, rng), 0, 255).astype(np.uint8)


def duplicates(n, d, c, rng):
    """About a hundred copies of each row."""
    distinct = blobs(min(n, max(2 * c, n // 100)), d, c, rng)
    return distinct[rng.permutation(n) % len(distinct)]


KINDS = {
    "blobs": blobs,
    "overlapping": overlapping,
    "uniform": lambda n, d, c, rng: rng.random((n, d)),
    "pixels": pixels,
    "duplicates": duplicates,
}


def generate(kind, n, d, c):
    return KINDS[kind](n, d, c, np.random.default_rng(0))


def best_times(calls, seconds=0.5, rounds=2):
    """Each call's fastest run. The calls take turns, so that a busy spell hits them all."""
    time.sleep(0.25)  # BLAS and OpenMP threads go on spinning for a while after their last call.
    best = dict.fromkeys(calls, np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            end = time.perf_counter() + seconds / rounds
            while (start := time.perf_counter()) < end:
                call()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def milliseconds(seconds):
    return np.format_float_positional(1000 * seconds, 3, fractional=False, trim="-")


def print_table(title, rows):
    table = tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True)
    print(f"\n### {title}\n\n{table}", flush=True)
