"""The default on every kind of hard table, and on ordinary ones that mislead other rules."""

import numpy as np
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_circles
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.manifold import SpectralEmbedding
from sklearn.metrics import adjusted_rand_score

import vsfcm
from hard_tables import KINDS, corners, scatter

sets_cells_aside = pytest.mark.filterwarnings("ignore::vsfcm.ClippingWarning")


@sets_cells_aside
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(2))
def test_hard_tables_are_clustered_rightly(kind, seed):
    make, least = KINDS[kind]
    X, y = make(default_rng(seed))
    labels = vsfcm.fit(X, y.max() + 1).labels
    assert adjusted_rand_score(y[y >= 0], labels[y >= 0]) >= least


@sets_cells_aside
def test_small_far_groups_are_found_however_few_of_their_rows_are_drawn():
    make, least = KINDS["small_groups_beside_a_huge_one"]
    for X, y in (make(default_rng(seed)) for seed in range(40)):
        assert adjusted_rand_score(y, vsfcm.fit(X, 3).labels) >= least


@sets_cells_aside
def test_cutting_a_flat_cluster_seldom_costs_a_real_group_its_own():
    tables = (KINDS["a_real_group_at_a_round_number"][0](default_rng(seed)) for seed in range(12))
    assert sum(adjusted_rand_score(y, vsfcm.fit(X, 3).labels) > 0.95 for X, y in tables) >= 10


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_a_few_sentinels_get_no_cluster_in_a_short_table(load):
    X, y = load(return_X_y=True)
    X[::25, 1] = -9999
    with pytest.warns(vsfcm.ClippingWarning):
        assert adjusted_rand_score(y, vsfcm.fit(X, 3).labels) > 0.85


@pytest.mark.filterwarnings("ignore::vsfcm.ConvergenceWarning")
@pytest.mark.parametrize("method", ["vsfcm", "fcm"])
def test_waves_are_sure_and_noise_is_not(method):
    rng = default_rng(0)
    waves = np.sin(np.linspace(0, 2 * np.pi, 17) + rng.uniform(0, 2 * np.pi, (1000, 1)))
    X = np.r_[waves + rng.normal(0, 0.5, waves.shape), rng.normal(size=(2000, 17))]
    is_sure = vsfcm.fit(X, 12, method=method, scale="row-zscore").memberships.max(axis=1) > 0.7
    assert is_sure[:1000].mean() > 0.5
    assert is_sure[1000:].mean() < 0.15


@pytest.mark.parametrize("seed", range(4))
def test_one_cloud_is_cut_evenly_and_without_confidence(seed):
    result = vsfcm.fit(default_rng(seed).normal(size=(5000, 5)), 3)
    assert np.bincount(result.labels, minlength=3).min() > 500
    assert result.memberships.max(axis=1).mean() < 0.8


@pytest.mark.parametrize("seed", range(3))
def test_clusters_in_one_column_are_intervals(seed):
    rng = default_rng(seed)
    x = np.r_[rng.normal(3, 0.15, 600), rng.normal(6, 1, 600), rng.normal(0, 0.1, 30)]
    result, line = vsfcm.fit(x, 2), np.linspace(-50, 50, 2001)
    assert (result.labels[-30:] == 0).all()
    assert (np.diff(result.predict(line)) >= 0).all()
    assert_array_equal(result.distances(line).argmin(axis=1), result.predict(line))


def test_a_marker_weighs_most_in_its_own_cluster():
    rng, y = default_rng(0), np.arange(600) % 4
    counts = np.c_[rng.poisson(30, (600, 4)) * np.eye(4)[y], rng.poisson(5, (600, 20))]
    result = vsfcm.fit(np.log1p(counts), 4)
    assert_array_equal(result.feature_weights.argmax(axis=1)[result.labels], y)


@pytest.mark.parametrize("method", ["vsfcm", "fcm", "noise"])
def test_a_typo_in_training_does_not_change_what_is_unusual(method):
    X, _ = corners(default_rng(0), 3, 4)
    high, wild = X[[X[:, 0].argmax()] * 2] + [[0.1, 0, 0, 0], [1e6, 0, 0, 0]]
    X[5, 0] = 9999
    with pytest.warns(vsfcm.ClippingWarning, match=r"1 cell.*X\[5, 0\]"):
        result = vsfcm.fit(X, 3, method=method)
    assert result.typicality([wild]).max() < 1e-3
    assert result.predict([high])[0] >= 0
    if method == "noise":
        assert result.predict([wild])[0] == -1
    else:
        with pytest.warns(vsfcm.ClippingWarning, match=r"1 cell.*X\[1, 0\]"):
            result.predict([high, wild])


@pytest.mark.parametrize("method", ["vsfcm", "fcm"])
@pytest.mark.parametrize("d", [1, 3])
def test_a_far_group_keeps_its_true_centre(method, d):
    X, _ = scatter(default_rng(0), np.outer([-8, 0, 8, 1000], np.ones(d)), [200, 200, 200, 3])
    assert_allclose(vsfcm.fit(X, 4, method=method).centers[3], 1000, atol=2)


def test_a_dense_table_of_terms_is_clustered_by_topic():
    rng, y = default_rng(0), np.arange(600) % 4
    topics = rng.dirichlet(np.full(3000, 0.05), 4) + rng.dirichlet(np.full(3000, 0.1))
    counts = rng.multinomial(rng.integers(20, 90, 600), topics[y] / 2)
    X = TfidfTransformer().fit_transform(counts).toarray()
    peer = adjusted_rand_score(y, KMeans(4, n_init=10, random_state=0).fit_predict(X))
    assert adjusted_rand_score(y, vsfcm.fit(X, 4).labels) > peer - 0.02


def test_minor_principal_components_are_not_blown_up():
    rng = default_rng(0)
    X, y = scatter(rng, rng.normal(0, 0.3, (6, 200)), 100)
    components = PCA(50, random_state=0).fit_transform(X)
    assert_array_equal(vsfcm.fit(components, 6).labels, vsfcm.fit(components, 6, scale=None).labels)
    assert adjusted_rand_score(y, vsfcm.fit(components, 6).labels) > 0.9


@pytest.mark.parametrize("keywords", [{}, {"view_weights": [1, 1]}, {"method": "co-fkm"}])
@pytest.mark.parametrize("seed", range(3))
def test_one_view_of_noise_does_not_beat_one_of_groups(seed, keywords):
    rng = default_rng(seed)
    X, y = corners(rng, 3, 4, size=200)
    result = vsfcm.fit_multiview([X, rng.random((600, 1))], 3, **keywords)
    assert adjusted_rand_score(y, result.labels) > 0.9


@pytest.mark.parametrize("scale", ["auto", "minmax", "standard"])
def test_the_floor_holds_under_any_start_and_scale(iris, scale):
    X = np.c_[iris[0], default_rng(0).integers(3, size=150)]
    labels = vsfcm.fit(X, 3, init="k-means++", m=1.5, scale=scale).labels
    assert adjusted_rand_score(iris[1], labels) > 0.8


def test_weights_converge_although_every_centre_is_pinned(iris):
    keywords = {"method": "scad2", "m": 2, "viewpoints": iris[0][::50]}
    settled = vsfcm.fit(iris[0], 3, tol=0, **keywords).feature_weights
    assert_allclose(vsfcm.fit(iris[0], 3, **keywords).feature_weights, settled, atol=1e-4)


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize("seed", range(3))
def test_rings_are_found_in_a_spectral_embedding(seed):
    X, y = make_circles(600, noise=0.05, factor=0.5, random_state=seed)
    places = SpectralEmbedding(1, n_neighbors=10, random_state=0).fit_transform(X)
    assert adjusted_rand_score(y, vsfcm.fit(places, 2).labels) > 0.95
