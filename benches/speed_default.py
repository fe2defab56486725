"""Times the whole default fit beside the peers as their users call them, with each side's ARI."""

import argparse
import warnings

import faiss
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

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
#: Up to this many rows, KMeans gets ten starts.
SMALL = 5000
#: A Gaussian mixture with more clusters takes minutes.
MAX_MIXTURE_CLUSTERS = 50


def with_faiss(X, c, seed):
    k_means = faiss.Kmeans(X.shape[1], c, seed=seed, min_points_per_centroid=1)
    k_means.train(X)
    return k_means.index.search(X, 1)[1][:, 0]


def compare(n, d, c, blobs, deviation, peers, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(blobs, size=n)
    X = rng.normal(0, deviation, (blobs, d))[y] + rng.standard_normal((n, d))
    single, starts = X.astype(np.float32), 10 if n <= SMALL else "auto"
    calls = {
        "vsfcm": lambda: vsfcm.fit(X, c, progress=False).labels,
        "KMeans": lambda: KMeans(c, n_init=starts, random_state=seed).fit(X).labels_,
        "faiss": lambda: with_faiss(single, c, seed),
        "mixture": lambda: GaussianMixture(c, random_state=seed).fit_predict(X),
    }
    row = {"n x d, c": f"{n:,} x {d:,}, {c:,}", "blobs; deviation": f"{blobs:,}; {deviation:.2g}"}
    seconds, labels = {}, {}
    for name in "vsfcm", *peers:
        if name == "mixture" and c > MAX_MIXTURE_CLUSTERS:
            row[name] = ""
            continue
        seconds |= best_times({name: lambda x=name: labels.update({x: calls[x]()})}, rounds=1)
        ari = adjusted_rand_score(y, labels[name])
        row[name] = f"{milliseconds(seconds[name])} ({ari:z.3f})"
    return row | {"over KMeans": f"{seconds['KMeans'] / seconds['vsfcm']:.1f}x"}


def drawn(count, rows, rng):
    """Tables of up to ten million cells, from no structure to well-separated blobs."""
    tables = []
    while len(tables) < count:
        n, d, c = map(round, np.exp(rng.uniform(*np.log([[rows[0], 2, 2], [rows[1], 500, 200]]))))
        if n * (d + c) <= 1e7 and 10 * c <= n:
            tables.append((n, d, c, c, rng.choice([0, 3, 5, 10]) / np.sqrt(d)))
    return sorted(tables)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--also", nargs="*", default=["faiss", "mixture"], help="other peers")
    parser.add_argument("--random", type=int, metavar="COUNT", help="tables of random shapes")
    parser.add_argument(
        "--rows", nargs=2, type=int, default=[20_000, 2_000_000], help="their range"
    )
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    tables = drawn(options.random, options.rows, rng) if options.random else TABLES
    warnings.simplefilter("ignore")
    rows = [compare(*table, ["KMeans", *options.also], options.seed) for table in tables]
    print_table("The default fit: milliseconds (ARI)", rows)
