"""How good the default's clusters are on frames with categories and on sparse counts.

The folder holds ``mixed/NAME.parquet``, with the class in the column ``__y__``, and
``sparse/NAME.X.npz`` and ``NAME.y.npy``.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

import vsfcm
from quality import ari, k_means, print_scores

SEEDS = range(6)


def ours(X, y, **keywords):
    fits = (vsfcm.fit(X, len(set(y)), random_state=seed, **keywords) for seed in SEEDS)
    scores = [ari(y, fit.labels) for fit in fits]
    return {"vsfcm": scores[0], f"mean of {len(SEEDS)} seeds": np.mean(scores)}


def of_frame(path):
    X = pd.read_parquet(path)
    y, numbers = X.pop("__y__").to_numpy(), X.select_dtypes("number")
    numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    encoded = np.c_[numbers, pd.get_dummies(X.drop(columns=numbers.columns))]
    peer = ari(y, k_means(encoded, len(set(y))))
    return ours(X, y, missing="ignore") | {"k-means, one-hot": peer}


def of_corpus(path):
    X, y = sparse.load_npz(path), np.load(str(path).replace(".X.npz", ".y.npy"))
    weighed = TfidfTransformer(sublinear_tf=True).fit_transform(X)
    reduced = normalize(TruncatedSVD(100, random_state=0).fit_transform(weighed))
    peers = {"k-means, TF-IDF": weighed, "k-means, LSA": reduced}
    return ours(X, y) | {name: ari(y, k_means(rows, len(set(y)))) for name, rows in peers.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", required=True)
    folder = parser.parse_args().data
    warnings.simplefilter("ignore")
    for pattern, score in ("mixed/*.parquet", of_frame), ("sparse/*.X.npz", of_corpus):
        paths = sorted(folder.glob(pattern))
        print_scores(f"ARI on {pattern}", {x.name.partition(".")[0]: score(x) for x in paths})
