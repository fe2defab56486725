"""Reruns the Co-MVFCM paper's experiment: NMI and Rand index against its four baselines."""

import argparse
import warnings

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.metrics import normalized_mutual_info_score, rand_score
from sklearn.preprocessing import minmax_scale
from tabulate import tabulate

import baselines
import datasets
import vsfcm

SETS = ("iris", "mfeat", "segment", "wtp")
FUZZY_METHODS = {
    "Co-MVFCM, auto": {"method": "co-mvfcm"},
    "Co-MVFCM, paper": {"method": "co-mvfcm", "preset": "paper"},
    "Co-FKM, auto": {"method": "co-fkm"},
    "Co-FKM, paper": {"method": "co-fkm", "preset": "paper"},
}


def fuzzy_labels(data):
    """Each fuzzy method's labels, and whether its fit collapsed."""
    for method, settings in FUZZY_METHODS.items():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", vsfcm.VSFCMWarning)
            labels = vsfcm.fit_multiview(data.views, data.c, **settings).labels
        yield method, labels, any(w.category is vsfcm.CollapseWarning for w in caught)


def baseline_labels(data, seed):
    """Each crisp method's labels on min-max data, from one k-means++ start."""
    data = data._replace(X=minmax_scale(data.X))

    def kmeans(X, c):
        return baselines.combkm([X], kmeans_plusplus(X, c, random_state=seed)[0]).labels

    labels = kmeans(data.X, data.c)
    yield "CombKM", labels
    if len(set(data.view_sizes)) == 1:
        yield "LSSMTC", baselines.lssmtc(data.views, labels, data.c).labels
    feature_labels = kmeans(data.X.T, min(data.c, data.X.shape[1]))
    yield "DRCC", baselines.drcc(data.views, labels, feature_labels, data.c).labels


def scores(y, labels):
    return normalized_mutual_info_score(y, labels, average_method="geometric"), rand_score(
        y, labels
    )


def cells(data, n_starts):
    """Each method's ``NMI / Rand`` on one set; a baseline's is the mean over its starts."""
    for method, labels, collapsed in fuzzy_labels(data):
        yield method, "{:.3f} / {:.3f}".format(*scores(data.y, labels)) + " *" * collapsed
    runs = {}
    for seed in range(n_starts):
        for method, labels in baseline_labels(data, seed):
            runs.setdefault(method, []).append(scores(data.y, labels))
    for method, scored in runs.items():
        yield method, "{:.3f} / {:.3f}".format(*np.mean(scored, axis=0))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    parser.add_argument("--starts", type=int, default=10, help="for the baselines (default: 10)")
    options = parser.parse_args(arguments)
    rows = {}
    for name, data in datasets.load(options.data, ["paper"], SETS).items():
        if len(data.view_sizes) == 1:
            data = data._replace(view_sizes=(1,) * data.X.shape[1])
        for method, cell in cells(data.filled(), options.starts):
            rows.setdefault(method, {"NMI / Rand": method})[name] = cell
    print(tabulate(list(rows.values()), "keys", tablefmt="github"))
    print("\n* The fit collapsed. LSSMTC needs views of equal width.")


if __name__ == "__main__":
    main()
