"""Times the default fit on sparse counts and on frames with text, beside the usual pipelines."""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import vsfcm
from families import customers, topics
from timing import best_times, milliseconds, print_table

#: Rows, terms, words a row, and c.
CORPORA = [(500, 5_000, 200, 6), (3_000, 30_000, 100, 6), (20_000, 100_000, 110, 20)]
LONG_CORPUS = (200_000, 100_000, 110, 20)
#: Rows, numbers, text columns, values in each, and c.
FRAMES = [(1_000, 4, 4, 5, 4), (50_000, 8, 3, 30, 6), (1_000_000, 5, 10, 8, 8)]


def lsa_k_means(weighed, c):
    return KMeans(c).fit_predict(normalize(TruncatedSVD(100).fit_transform(weighed)))


def one_hot_k_means(frame, c):
    return KMeans(c).fit_predict(pd.get_dummies(frame))


def compare(name, y, ours, peer):
    found = {}
    calls = {"ours": ours, "peer": peer}
    seconds = {
        side: best_times({side: lambda k=side: found.update({k: calls[k]()})}, 1, 1)[side]
        for side in calls
    }
    return {
        "": name,
        "peer, ms": milliseconds(seconds["peer"]),
        "ours, ms": milliseconds(seconds["ours"]),
        "ratio": f"{seconds['peer'] / seconds['ours']:.1f}x",
        "its ARI": f"{adjusted_rand_score(y, found['peer']):.2f}",
        "our ARI": f"{adjusted_rand_score(y, found['ours']):.2f}",
    }


def of_corpus(n, d, words, c):
    X, y = topics(np.random.default_rng(0), n, d, words, c)
    weighed, name = TfidfTransformer().fit_transform(X), f"{n:,} x {d:,}, {c}; {X.nnz // n} cells"
    return compare(name, y, lambda: vsfcm.fit(X, c).labels, lambda: lsa_k_means(weighed, c))


def of_frame(n, numbers, texts, values, c):
    X, y = customers(np.random.default_rng(0), n, numbers, texts, values, c)
    name = f"{n:,} rows, {c}; {numbers} numbers, {texts} texts of {values} values"
    return compare(name, y, lambda: vsfcm.fit(X, c).labels, lambda: one_hot_k_means(X, c))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="also 200,000 documents")
    corpora = CORPORA + [LONG_CORPUS] * parser.parse_args().long
    warnings.simplefilter("ignore")
    print_table("Counts, beside TruncatedSVD(100) and KMeans(c)", [of_corpus(*x) for x in corpora])
    print_table("Frames, beside get_dummies and KMeans(c)", [of_frame(*x) for x in FRAMES])
