"""How good the defaults' clusters are, beside other packages'."""

import argparse
import time
import warnings

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import sem
from sklearn.cluster import AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.metrics import (
    adjusted_rand_score,
    normalized_mutual_info_score,
    roc_auc_score,
)
from sklearn.metrics.cluster import contingency_matrix
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import minmax_scale, normalize, scale

import datasets
import families
import vsfcm
from timing import print_table

ONLY_AS_VIEWS = ("mfeat", "wtp")
ALSO_AS_VIEWS = ("iris", "mfeat", "segment", "wtp")


def k_means(X, c, seed=0):
    return KMeans(c, n_init=10, random_state=seed).fit_predict(X)


def spectral(X, c, seed):
    return SpectralClustering(c, affinity="nearest_neighbors", random_state=seed).fit_predict(X)


def posteriors(X, c, seed):
    """Of a Gaussian mixture on standardised columns, or on 30 components of over 50."""
    X = scale(X)
    if X.shape[1] > 50:
        X = PCA(min(30, len(X) - 1), random_state=0).fit_transform(X)
    return GaussianMixture(c, random_state=seed).fit(X).predict_proba(X)


METHODS = {
    "vsfcm": lambda X, c, seed: vsfcm.fit(X, c, random_state=seed).labels,
    "k-means": lambda X, c, seed: k_means(minmax_scale(X), c, seed),
    "Ward": lambda X, c, seed: AgglomerativeClustering(c).fit_predict(minmax_scale(X)),
    "spectral": lambda X, c, seed: spectral(minmax_scale(X), c, seed),
    "mixture": lambda X, c, seed: posteriors(X, c, seed).argmax(axis=1),
}


def tables(folder):
    sets = datasets.load(folder, groups=("paper", "tables")).values()
    return [data.filled() for data in sets if data.name not in ONLY_AS_VIEWS]


def ari(y, labels):
    return adjusted_rand_score(y[y >= 0], labels[y >= 0])


def print_scores(title, scores, *footers):
    """``scores`` maps each row's name to its numbers by column; their means follow."""
    columns = next(iter(scores.values()))
    means = {key: np.nanmean([row[key] for row in scores.values()]) for key in columns}
    rows = [*scores.items(), ("mean", means), *footers]
    print_table(
        title, [{"": name} | {key: f"{x:.3f}" for key, x in row.items()} for name, row in rows]
    )


def paired(scores):
    """Footers that compare the first column with each, set by set."""
    table = np.array([list(row.values()) for row in scores.values()])
    leads, columns = table[:, :1] - table, next(iter(scores.values()))
    figures = {
        "our lead": leads.mean(axis=0),
        "its standard error": sem(leads),
        "sets that we lose by over 0.1": (leads < -0.1).sum(axis=0),
        "sets that we win by over 0.1": (leads > 0.1).sum(axis=0),
    }
    return [(name, dict(zip(columns, row, strict=True))) for name, row in figures.items()]


def compare(title, cases):
    """``cases`` maps a name to its runs, each ``(X, y)`` and with its place as its seed."""
    scores, seconds = {name: {} for name in cases}, dict.fromkeys(METHODS, 0.0)
    for name, runs in cases.items():
        for method, cluster in METHODS.items():
            start = time.perf_counter()
            found = [(y, cluster(X, y.max() + 1, seed)) for seed, (X, y) in enumerate(runs)]
            seconds[method] += (time.perf_counter() - start) / len(runs)
            scores[name][method] = np.mean([ari(*pair) for pair in found])
    print_scores(title, scores, *paired(scores), ("seconds for all", seconds))


def real_sets(args):
    compare("ARI, default seed", {data.name: [(data.X, data.y)] for data in tables(args.data)})


def generated(args):
    cases = {
        name: [family(np.random.default_rng(seed)) for seed in range(args.seeds)]
        for name, family in families.FAMILIES.items()
    }
    compare(f"ARI on generated tables, mean of {args.seeds}", cases)


def seeds(args):
    scores = {
        data.name: {
            method: adjusted_rand_score(*(cluster(data.X, data.c, seed) for seed in (0, 1)))
            for method, cluster in METHODS.items()
            if method in ("vsfcm", "k-means")
        }
        for data in tables(args.data)
    }
    print_scores("ARI between two seeds", scores, *paired(scores))


def classes_of(labels, y):
    """The class that each cluster stands for, by the best one-to-one matching."""
    table = np.zeros((len(set(y)),) * 2)
    table[np.unique(labels)] = contingency_matrix(labels, y)
    return np.unique(y)[linear_sum_assignment(table, maximize=True)[1]]


def tops(memberships, y):
    """The scored rows' top memberships, and whether their labels are right."""
    labels = memberships[y >= 0].argmax(axis=1)
    return memberships[y >= 0].max(axis=1), classes_of(labels, y[y >= 0])[labels] == y[y >= 0]


def memberships(args):
    scores = {}
    for data in tables(args.data):
        top, right = tops(vsfcm.fit(data.X, data.c).memberships, data.y)
        peer_top, peer_right = tops(posteriors(data.X, data.c, 0), data.y)
        scores[data.name] = {
            "accuracy": right.mean(),
            "top membership": top.mean(),
            "AUC, right from wrong": np.nan if right.all() else roc_auc_score(right, top),
            "Brier": np.mean((top - right) ** 2),
            "the mixture's Brier": np.mean((peer_top - peer_right) ** 2),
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
        data = data.filled()
        parts = data.views if len(data.views) > 1 else np.hsplit(data.X, data.X.shape[1])
        for method, cluster in methods.items():
            runs = [cluster(parts, data.c, seed) for seed in range(args.seeds)]
            nmi = [
                normalized_mutual_info_score(data.y, run, average_method="geometric")
                for run in runs
            ]
            scores[name][method] = np.mean(nmi)
    print_scores(f"NMI on several views, mean of {args.seeds} seeds", scores)


PARTS = {
    part.__name__: part for part in (real_sets, generated, seeds, memberships, subspaces, views)
}


def main(description, parts):
    parser = argparse.ArgumentParser(description=description)
    datasets.add_data_option(parser)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main(__doc__, PARTS)
