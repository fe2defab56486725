"""Times the whole default fit beside ``KMeans(c)`` as its users call it, with each side's ARI."""

import argparse
import warnings
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import vsfcm
from timing import best_times, milliseconds, print_table

#: Rows, features, c, the number of blobs, and the deviation of their centres beside unit noise.
TABLES = [
    (100_000, 8, 8, 8, 1),
    (1_000_000, 3, 5, 5, 3),
    (1_000_000, 10, 10, 10, 1),
    (1_000_000, 10, 11, 10, 4),
    (200_000, 16, 8, 1, 0),
    (50_000, 64, 16, 16, 3),
    (100_000, 384, 100, 100, 0.3),
    (30_000, 10, 1_000, 1_000, 4),
]


def compare(n, d, c, blobs, deviation, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(blobs, size=n)
    X = rng.normal(0, deviation, (blobs, d))[y] + rng.standard_normal((n, d))
    ours, peer = partial(vsfcm.fit, X, c, progress=False), KMeans(c, random_state=seed)
    seconds = best_times({"ours": ours}) | best_times({"peer": partial(peer.fit, X)})
    return {
        "n x d, c": f"{n:,} x {d:,}, {c:,}",
        "blobs; deviation": f"{blobs:,}; {deviation:g}",
        "KMeans, ms": milliseconds(seconds["peer"]),
        "ours, ms": milliseconds(seconds["ours"]),
        "ratio": f"{seconds['peer'] / seconds['ours']:.1f}x",
        "its ARI": f"{adjusted_rand_score(y, peer.labels_):.3f}",
        "our ARI": f"{adjusted_rand_score(y, ours().labels):.3f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    warnings.simplefilter("ignore")
    print_table("The default fit beside KMeans(c)", [compare(*table, seed) for table in TABLES])
