"""How well ``scan`` counts clusters, also where there are none, and what ``stability`` tells."""

from itertools import product

import numpy as np
from sklearn.metrics import adjusted_rand_score, roc_auc_score, silhouette_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import minmax_scale

import families
import vsfcm
from quality import k_means, main, tables
from timing import print_table

SCANNED_ROWS = 1200
#: Sets whose count is plain to the eye. They are used whole.
PLAIN = ("r15", "s2", "a1", "unbalance")
#: A cluster matches a class from this Jaccard index on.
MATCH = 0.75


def mixed(draw):
    return lambda rng, n, d: draw(rng, n, d) @ rng.normal(size=(d, d))


def curved(rng, n, d):
    X = rng.normal(size=(n, d))
    X[:, -1] += X[:, 0] ** 2
    return X


CLOUDS = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "log-normal": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "Student-t": lambda rng, n, d: rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(3, (n, 1))),
    "correlated normal": mixed(lambda rng, n, d: rng.normal(size=(n, d))),
    "correlated uniform": mixed(lambda rng, n, d: rng.random((n, d))),
    "ratings from 1 to 5": lambda rng, n, d: np.clip(
        np.rint(3 + 0.8 * rng.normal(size=(n, d)) + 0.7 * rng.normal(size=(n, 1))), 1, 5
    ),
    "curved": curved,
    "sums of log-normals": mixed(lambda rng, n, d: rng.lognormal(size=(n, d))),
}


def by_scan(X, cs):
    return vsfcm.scan(X, cs).best.labels


def by_silhouette(X, cs):
    X = minmax_scale(X)
    found = (k_means(X, c) for c in cs if c > 1)
    return max(found, key=lambda labels: silhouette_score(X, labels))


def by_bic(X, cs):
    X = minmax_scale(X)
    models = (GaussianMixture(c, covariance_type="diag", random_state=0).fit(X) for c in cs)
    return min(models, key=lambda model: model.bic(X)).predict(X)


def clouds(_):
    rows, rng = [], np.random.default_rng(100)
    for name, draw in CLOUDS.items():
        cases = [draw(rng, n, d) for n, d in product((200, 1000, 5000), (1, 2, 3, 5, 10, 20, 50))]
        most = [min(10, len(np.unique(X, axis=0))) for X in cases]
        ones = sum(not by_scan(X, range(1, c + 1)).any() for X, c in zip(cases, most, strict=True))
        rows.append({"": name, "scan": f"{ones} of {len(cases)}"})
    print_table("One cloud: how often the choice is one cluster", rows)


def labelled(folder):
    return [data.take(data.y >= 0) for data in tables(folder)]


def counts(args):
    rules = {
        "scan": by_scan,
        "scan from 2": lambda X, cs: by_scan(X, cs[1:]),
        "silhouette on k-means": by_silhouette,
        "BIC on a mixture": by_bic,
    }
    rng, sets = np.random.default_rng(0), labelled(args.data)
    groups = {
        "separated blobs": [
            families.separated_blobs(rng, c, d)
            for c, d in product((2, 3, 5, 9, 14, 20), (2, 3, 10, 200))
        ],
        ", ".join(PLAIN): [(data.X, data.y) for data in sets if data.name in PLAIN],
        "generated tables": [family(rng) for family in families.FAMILIES.values()],
        "sets of up to ten classes": [
            data.at_most(SCANNED_ROWS)[1:3] for data in sets if data.c <= 10
        ],
    }
    rows = []
    for name, cases in groups.items():
        if cases:
            rows.append({"": name})
            for rule, choose in rules.items():
                found = [(y, choose(X, range(1, max(11, len(set(y)) + 5)))) for X, y in cases]
                hits = sum(len(set(y)) == len(set(labels)) for y, labels in found)
                score = np.mean([adjusted_rand_score(*pair) for pair in found])
                rows[-1][rule] = f"{hits} of {len(cases)}, {score:.3f}"
    print_table("Choosing c: how often it is the true one, and the mean ARI", rows)


def judged(X, c):
    """The labels, and each cluster's Jaccard index and mean top membership."""
    result = vsfcm.fit(X, c)
    tops = [cluster.mean_membership for cluster in result.summary(0)]
    return result.labels, vsfcm.stability(result, X).jaccard, np.array(tops)


def stability(args):
    rng = np.random.default_rng(0)
    cases = {
        "separated blobs": [
            (families.separated_blobs(rng, c, d)[0], c) for c, d in product((2, 5, 9), (2, 10, 200))
        ],
        "four cuts of a normal cloud, 25 features": [
            (rng.normal(size=(n, 25)), 4) for n in (200, 500, 1000, 5000, 50_000) for _ in range(2)
        ],
    }
    rows = []
    for name, own in cases.items():
        found = np.concatenate([judged(*case)[1] for case in own])
        figures = {"mean": found.mean(), "least": found.min(), "greatest": found.max()}
        rows.append({"": name} | {key: f"{x:.3f}" for key, x in figures.items()})
    print_table("Jaccard indices", rows)

    clusters = []
    for data in (data.at_most(SCANNED_ROWS) for data in labelled(args.data)):
        labels, jaccard, tops = judged(data.X, data.c)
        shared, used = contingency_matrix(labels, data.y), np.unique(labels)
        unions = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        clusters.append(np.c_[(shared / unions).max(axis=1) >= MATCH, jaccard[used], tops[used]])
    matches, jaccard, tops = np.vstack(clusters).T
    grades = {"stable": (0.75, 2), "doubtful": (0.6, 0.75), "unstable": (0, 0.6)}
    print_table(
        f"Clusters that match a class. AUC: Jaccard {roc_auc_score(matches, jaccard):.3f}, "
        f"mean top membership {roc_auc_score(matches, tops):.3f}",
        [
            {"": grade, "clusters": len(own), "match": f"{own.sum() / max(len(own), 1):.0%}"}
            for grade, (low, high) in grades.items()
            for own in [matches[(low <= jaccard) & (jaccard < high)]]
        ],
    )


if __name__ == "__main__":
    main(__doc__, {part.__name__: part for part in (clouds, counts, stability)})
