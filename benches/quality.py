"""How good the defaults' clusters are, beside other packages' on min-max scaled data."""

import argparse
import time
import warnings

import numpy as np
import skfuzzy
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import (
    adjusted_rand_score,
    normalized_mutual_info_score,
    roc_auc_score,
    silhouette_score,
)
from sklearn.metrics.cluster import contingency_matrix
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import minmax_scale, normalize

import datasets
import families
import vsfcm
from timing import print_table

MOST_ROWS = 2500
ONLY_AS_VIEWS = ("mfeat", "wtp")
ALSO_AS_VIEWS = ("iris", "mfeat", "segment", "wtp")


def k_means(X, c, seed=0):
    return KMeans(c, n_init=10, random_state=seed).fit_predict(X)


def mixture(c, seed=0):
    return GaussianMixture(c, covariance_type="diag", random_state=seed)


def scikit_fuzzy(X, c, seed):
    return skfuzzy.cmeans(X.T, c, 2, error=1e-5, maxiter=300, seed=seed)[1].argmax(axis=0)


METHODS = {
    "vsfcm": lambda X, c, seed: vsfcm.fit(X, c, random_state=seed).labels,
    "k-means": lambda X, c, seed: k_means(minmax_scale(X), c, seed),
    "Ward": lambda X, c, seed: AgglomerativeClustering(c).fit_predict(minmax_scale(X)),
    "mixture": lambda X, c, seed: mixture(c, seed).fit_predict(minmax_scale(X)),
    "scikit-fuzzy": lambda X, c, seed: scikit_fuzzy(minmax_scale(X), c, seed),
}


def tables(folder):
    sets = datasets.load(folder, groups=("paper", "tables")).values()
    return [data.filled().at_most(MOST_ROWS) for data in sets if data.name not in ONLY_AS_VIEWS]


def print_scores(title, scores, *footers):
    """``scores`` maps each row's name to its numbers by column; their means follow."""
    columns = next(iter(scores.values()))
    means = {key: np.nanmean([row[key] for row in scores.values()]) for key in columns}
    rows = [*scores.items(), ("mean", means), *footers]
    print_table(
        title, [{"": name} | {key: f"{x:.3f}" for key, x in row.items()} for name, row in rows]
    )


def compare(title, cases):
    """``cases`` maps a name to its runs, each ``(X, y)`` and with its place as its seed."""
    scores, seconds = {name: {} for name in cases}, dict.fromkeys(METHODS, 0.0)
    for name, runs in cases.items():
        for method, cluster in METHODS.items():
            start = time.perf_counter()
            found = [(y, cluster(X, len(set(y)), seed)) for seed, (X, y) in enumerate(runs)]
            seconds[method] += (time.perf_counter() - start) / len(runs)
            scores[name][method] = np.mean([adjusted_rand_score(*pair) for pair in found])
    print_scores(title, scores, ("seconds for all", seconds))


def real_sets(args):
    cases = {data.name: [(data.X, data.y)] * args.seeds for data in tables(args.data)}
    compare(f"ARI, mean of {args.seeds} seeds", cases)


def generated(args):
    cases = {
        name: [family(np.random.default_rng(seed)) for seed in range(args.seeds)]
        for name, family in families.FAMILIES.items()
    }
    compare(f"ARI on generated tables, mean of {args.seeds}", cases)


def classes_of(labels, y):
    """The class that each cluster stands for, by the best one-to-one matching."""
    table = np.zeros((len(set(y)),) * 2)
    table[np.unique(labels)] = contingency_matrix(labels, y)
    return np.unique(y)[linear_sum_assignment(table, maximize=True)[1]]


def memberships(args):
    scores = {}
    for data in tables(args.data):
        result = vsfcm.fit(data.X, data.c)
        right = classes_of(result.labels, data.y)[result.labels] == data.y
        top = result.memberships.max(axis=1)
        scores[data.name] = {
            "m": result.params["m"],
            "accuracy": right.mean(),
            "top membership": top.mean(),
            "AUC, right from wrong": np.nan if right.all() else roc_auc_score(right, top),
        }
    print_scores("Memberships", scores)


def subspaces(_):
    rows = []
    for d, k in families.SUBSPACES:
        scores, found = [], []
        for seed in range(20):
            X, y, features = families.subspace_with_features(np.random.default_rng(seed), d, k)
            result = vsfcm.fit(X, families.C)
            scores.append(adjusted_rand_score(y, result.labels))
            heaviest = np.argsort(result.feature_weights)[:, -k:]
            own = features[classes_of(result.labels, y)]
            found.extend((np.sort(heaviest) == np.sort(own)).all(axis=1))
        rows.append(
            {
                "features": f"{k} of {d}",
                "mean ARI": f"{np.mean(scores):.3f}",
                "least": f"{min(scores):.3f}",
                "clusters whose own features weigh most": f"{sum(found)} of {len(found)}",
            }
        )
    print_table("Subspace clusters, 20 tables each", rows)


def balanced(view):
    view = normalize(view) if (view == 0).mean() > 0.8 else minmax_scale(view)
    return view / np.sqrt(view.var(axis=0).sum())


def views(args):
    methods = {
        "co-mvfcm": lambda views, c, seed: vsfcm.fit_multiview(views, c, random_state=seed).labels,
        "co-fkm": lambda views, c, seed: (
            vsfcm.fit_multiview(views, c, method="co-fkm", random_state=seed).labels
        ),
        "k-means, joined": lambda views, c, seed: k_means(minmax_scale(np.hstack(views)), c, seed),
        "k-means, balanced": lambda views, c, seed: k_means(
            np.hstack([balanced(view) for view in views]), c, seed
        ),
    }
    sets = datasets.load(args.data, ("multiview",)) | datasets.load(args.data, names=ALSO_AS_VIEWS)
    scores = {name: {} for name in sets}
    for name, data in sets.items():
        data = data.filled().at_most(MOST_ROWS)
        parts = data.views if len(data.views) > 1 else np.hsplit(data.X, data.X.shape[1])
        for method, cluster in methods.items():
            runs = [cluster(parts, data.c, seed) for seed in range(args.seeds)]
            nmi = [
                normalized_mutual_info_score(data.y, run, average_method="geometric")
                for run in runs
            ]
            scores[name][method] = np.mean(nmi)
    print_scores(f"NMI on several views, mean of {args.seeds} seeds", scores)


def by_silhouette(X, cs):
    X = minmax_scale(X)
    return max((k_means(X, c) for c in cs), key=lambda labels: silhouette_score(X, labels))


def by_bic(X, cs):
    X = minmax_scale(X)
    return min((mixture(c).fit(X) for c in cs), key=lambda model: model.bic(X)).predict(X)


def scan(args):
    rules = {
        "scan": lambda X, cs: vsfcm.scan(X, cs).best.labels,
        "silhouette on k-means": by_silhouette,
        "BIC on a mixture": by_bic,
    }
    rng, sets = np.random.default_rng(0), [(data.X, data.y) for data in tables(args.data)]
    groups = {
        "separated blobs": [
            families.separated_blobs(rng, c, d)
            for c in (2, 3, 5, 9, 14, 20)
            for d in (2, 3, 10, 200)
        ],
        "generated tables": [family(rng) for family in families.FAMILIES.values()],
        "sets of 2 features": [(X, y) for X, y in sets if X.shape[1] == 2],
        "other sets, c up to 10": [(X, y) for X, y in sets if X.shape[1] > 2 and len(set(y)) <= 10],
    }
    rows = []
    for name, cases in groups.items():
        if cases:
            rows.append({"": name})
            for rule, choose in rules.items():
                found = [(y, choose(X, range(2, max(11, len(set(y)) + 5)))) for X, y in cases]
                hits = sum(len(set(y)) == len(set(labels)) for y, labels in found)
                score = np.mean([adjusted_rand_score(*pair) for pair in found])
                rows[-1][rule] = f"{hits} of {len(cases)}, {score:.2f}"
    print_table("Choosing c: how often it is the true one, and the mean ARI", rows)


PARTS = {
    part.__name__: part for part in (real_sets, generated, memberships, subspaces, views, scan)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in args.parts:
        PARTS[part](args)


if __name__ == "__main__":
    main()
