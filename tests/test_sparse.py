"""Sparse matrices and AnnData are clustered without being made dense."""

import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import normalize

import families
import vsfcm
from vsfcm._api.points import reduced

METHODS = ["vsfcm", "fcm", "vfcm", "scad1", "scad2", "essc", "frfcm", "dvpfcm", "pfcm", "noise"]
X, Y = families.topics(default_rng(0), 400, 1500, 50, 4, own=0.5)
X = X.astype(np.int64)


class Annotated:
    """What we read of an AnnData."""

    X = var_names = obs_names = None

    def __init__(self, X, genes):
        self.X, self.var_names = X, pd.Index(genes)
        self.obs_names = pd.Index([f"cell {j}" for j in range(X.shape[0])])


def test_counts_get_tf_idf_and_centres_are_its_means():
    result = vsfcm.fit(X, 4)
    assert ari(Y, result.labels) > 0.98
    counts = X.toarray()
    weighed = normalize(np.log1p(counts) * np.log1p(400 / np.maximum((counts > 0).sum(axis=0), 1)))
    means = np.array([weighed[result.labels == i].mean(axis=0) for i in range(4)])
    assert_allclose(result.centers, means, atol=1e-12)
    assert_array_equal((weighed @ normalize(means).T).argmax(axis=1), result.labels)
    assert 0.8 < result.memberships.max(axis=1).mean() < 0.96
    assert_array_equal(vsfcm.fit(X, 4, init=result).labels, result.labels)


@pytest.mark.parametrize("form", ["csc", "coo", "lil", "dok", "bsr", "matrix", "split", "u1", "f4"])
def test_any_format_gives_the_same_result_and_is_not_changed(form):
    if form == "split":
        # Every cell twice, and out of order.
        parts = np.repeat(X.data / 2, 2), np.repeat(X.indices, 2).astype(np.int64), 2 * X.indptr
        given = sparse.csr_array(parts, X.shape)
    else:
        other = {"matrix": sparse.csr_matrix(X), "u1": X.astype("u1"), "f4": X.astype("f4")}
        given = other[form] if form in other else X.asformat(form)
    stored, result = given.nnz, vsfcm.fit(given, 4)
    assert_allclose(
        result.memberships, vsfcm.fit(X, 4).memberships, atol=2e-3 if form == "f4" else 0
    )
    assert given.nnz == stored


@pytest.mark.parametrize("hold", [np.asarray, lambda x: da.from_array(x, (150, -1))])
def test_a_dense_table_of_mostly_zeros_is_clustered_like_the_sparse_one(hold):
    weighed = TfidfTransformer().fit_transform(X)
    dense, expected = vsfcm.fit(hold(weighed.toarray()), 4), vsfcm.fit(weighed, 4)
    assert_allclose(np.asarray(dense.memberships), expected.memberships, atol=1e-6)
    assert ari(Y, expected.labels) > 0.98


@pytest.mark.filterwarnings("ignore::vsfcm.CollapseWarning")
@pytest.mark.parametrize("scale", [None, "counts", "row-l2", "minmax", "log", "row-zscore"])
@pytest.mark.parametrize("method", ["fcm", "essc", "pfcm"])
def test_sparse_passes_agree_with_dense_ones(simd_level, method, scale):
    keywords = {"method": method, "m": 1.2, "scale": scale, "init": X[:3].toarray(), "max_iter": 3}
    keywords |= {"tol": 0, "sample_weight": np.arange(100) % 3}
    ours, dense = (vsfcm.fit(rows, 3, **keywords) for rows in (X[:100], X[:100].toarray()))
    assert_allclose(ours.centers, dense.centers, atol=1e-8)
    assert_allclose(ours.memberships, dense.memberships, atol=1e-7)
    assert_allclose(ours.typicality(X[-2:]), dense.typicality(X[-2:].toarray()), atol=1e-7)


@pytest.mark.filterwarnings("ignore::vsfcm.CollapseWarning", "ignore::vsfcm.ConvergenceWarning")
@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_counts_and_saves_its_model(method, tmp_path):
    result = vsfcm.fit(X, 4, method=method)
    # Some printed rules put all their weight on terms that a cluster lacks.
    assert method not in ("vsfcm", "fcm", "noise") or ari(Y, result.labels) > 0.9
    result.save(tmp_path / "model")
    assert_array_equal(vsfcm.load(tmp_path / "model").predict_proba(X), result.memberships)


@pytest.mark.parametrize("method", ["vsfcm", "gk", "gath-geva", "scad2"])
def test_a_full_table_in_a_sparse_format_is_clustered_as_the_table(iris, method):
    for rows in iris[0], iris[0] - 3:
        ours, dense = (vsfcm.fit(x, 3, method=method) for x in (sparse.csr_array(rows), rows))
        assert_array_equal(ours.memberships, dense.memberships)


def test_signs_are_kept():
    rng, y = default_rng(1), np.arange(600) % 2
    rows = sparse.random_array((600, 2000), density=0.01, rng=rng, data_sampler=rng.standard_normal)
    signal = (rng.random((600, 30)) < 0.5) * (2 * y[:, np.newaxis] - 1)
    assert ari(y, vsfcm.fit(sparse.hstack([rows, signal]), 2).labels) > 0.98


def test_the_summary_gives_each_clusters_own_terms():
    result = vsfcm.fit(X, 4, feature_names=[f"word {k}" for k in range(1500)])
    for cluster in result.summary(5):
        first = 50 + 300 * np.bincount(Y[result.labels == cluster.label]).argmax()
        assert all(0 <= int(x.name[5:]) - first < 40 and x.contrast > 0 for x in cluster.features)
        assert 0 <= result.feature_weights[cluster.label].argmax() - first < 40


@pytest.mark.parametrize("method", ["co-mvfcm", "co-fkm"])
def test_views_may_be_sparse_beside_dense_ones_and_frames(method):
    numbers = default_rng(2).normal(2 * Y[:, np.newaxis], 1, (400, 3))
    frame = pd.DataFrame(numbers).assign(kind=np.array(list("abab"))[Y])
    for other in X[:, ::2], numbers, frame:
        result = vsfcm.fit_multiview([X, other], 4, method=method)
        assert ari(Y, result.labels) > 0.8
        assert_allclose(result.predict_proba([X.toarray(), other]), result.memberships, atol=1e-6)


def test_bad_cells_are_named_and_missing_ones_can_be_ignored():
    rows = X.astype(float).tolil()
    rows[7, 9] = np.nan
    with pytest.raises(ValueError, match=r"X\[7, 9\].*missing"):
        vsfcm.fit(rows, 4)
    assert ari(Y, vsfcm.fit(rows, 4, missing="ignore").labels) > 0.9
    result = vsfcm.fit(rows, 4, sample_weight=np.arange(400) != 7)
    assert ari(Y, result.predict(rows, missing="ignore")) > 0.98
    rows[7, 9] = np.inf
    with pytest.raises(ValueError, match=r"X\[7, 9\].*inf"):
        result.predict(rows)
    broken = X.copy()
    broken.indices[-1] = 1500
    with pytest.raises(ValueError, match="do not fit its shape"):
        vsfcm.fit(broken, 4)


def test_an_empty_row_is_shared_evenly():
    result = vsfcm.fit(sparse.vstack([X, 0 * X[:2]]), 4)
    assert_allclose(result.memberships[-2:], 0.25, atol=1e-6)


def test_anndata_gives_its_names_and_is_matched_by_them():
    genes = [f"gene {k}" for k in range(1500)]
    result = vsfcm.fit(Annotated(X, genes), 4, ignore=["gene 3"])
    assert result.feature_names == tuple(genes[:3] + genes[4:])
    assert result.to_frame().index[1] == "cell 1"
    assert_array_equal(result.predict(Annotated(X[:, ::-1], genes[::-1])), result.labels)
    assert_array_equal(vsfcm.VSFCM(4).fit(Annotated(X, genes)).labels_, result.labels)


def test_a_wide_matrix_is_never_made_dense():
    rows, y = families.topics(default_rng(3), 3000, 200_000, 60, 3, own=0.5)
    tracemalloc.start()
    one, three = (vsfcm.fit(rows, 3, n_threads=k) for k in (1, 3))
    indices = vsfcm.metrics.evaluate(one, rows, y)
    vsfcm.metrics.fuzzy_silhouette(rows, one.memberships)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 200_000 / 4
    assert_array_equal(one.memberships, three.memberships)
    assert indices["adjusted_rand"] > 0.8
    for call in (lambda: vsfcm.cdci(rows, 3), lambda: vsfcm.fit(rows, 3, preset="paper")):
        with pytest.raises(ValueError, match="need dense rows"):
            call()


def test_reduced_rows_keep_their_distances_to_the_centres():
    centers = default_rng(4).random((3, 1500))
    points, moved = reduced(X, centers)
    squares = ((X.toarray()[:, np.newaxis] - centers) ** 2).sum(axis=2)
    assert_allclose(((points[:, np.newaxis] - moved) ** 2).sum(axis=2), squares)
