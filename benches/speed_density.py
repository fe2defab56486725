"""Times exact ``vsfcm.cdci(X, 8)`` beside pydpc in one run, and prints a Markdown table."""

import argparse
from functools import partial

import pydpc

import vsfcm
from timing import KINDS, best_times, generate, milliseconds, print_table

CLUSTERS = 8
SHAPES = [(2_000, 7), (10_000, 16), (10_000, 2), (10_000, 256), (1_000_000, 2)]
#: pydpc holds the n x n matrix and a sorted half of it.
MOST_PYDPC_ROWS = 20_000


def compare(X):
    ours = partial(vsfcm.cdci, X, CLUSTERS, progress=False)
    calls = {"ours": ours, "alone": partial(ours, n_threads=1)}
    if len(X) <= MOST_PYDPC_ROWS:
        calls["peer"] = partial(pydpc.Cluster, X.astype(float), fraction=0.02, autoplot=False)
    times = best_times(calls, seconds=1.0, rounds=1)
    peer = times.get("peer")
    return {
        "n x d": f"{X.shape[0]:,} x {X.shape[1]:,}",
        "pydpc, ms": milliseconds(peer) if peer else "too large",
        "vsfcm, ms": milliseconds(times["ours"]),
        "ratio": f"{peer / times['ours']:.0f}x" if peer else "",
        "gain over one thread": f"{times['alone'] / times['ours']:.2f}x",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, default="blobs", help="the data to generate")
    parser.add_argument(
        "--shape",
        nargs=2,
        type=int,
        action="append",
        metavar=("N", "D"),
        help="rows and features, in place of the usual shapes; may be repeated",
    )
    options = parser.parse_args()
    rows = [compare(generate(options.kind, n, d, CLUSTERS)) for n, d in options.shape or SHAPES]
    print_table(f"Density peaks on {options.kind}", rows)


if __name__ == "__main__":
    main()
