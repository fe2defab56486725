"""What the default fit finds, on data that trips up plain fuzzy c-means."""

import re

import numpy as np
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.preprocessing import minmax_scale

import families
import vsfcm


def score(X, y, **keywords):
    return adjusted_rand_score(y, vsfcm.fit(X, len(set(y)), **keywords).labels)


@pytest.mark.parametrize("method", ["vsfcm", "fcm"])
@pytest.mark.parametrize("seed", range(4))
def test_every_blob_of_a_grid_gets_a_centre(method, seed):
    grid = np.indices((5, 5)).reshape(2, -1).T
    X = np.repeat(grid, 60, axis=0) + default_rng(0).normal(0, 0.05, (1500, 2))
    centers = vsfcm.fit(X, 25, method=method, random_state=seed).centers
    assert np.abs(centers[:, None] - grid).max(axis=2).min(axis=0).max() < 0.05


def test_digits_are_found_on_every_instruction_set(simd_level):
    assert score(*load_digits(return_X_y=True)) > 0.6


def test_the_m_that_a_collapse_warning_names_works():
    X, y = load_digits(return_X_y=True)
    with pytest.warns(vsfcm.CollapseWarning) as caught:
        vsfcm.fit(X, 10, method="fcm", m=2)
    m = float(re.search(r"Try m=([\d.]+)", str(caught[0].message))[1])
    assert score(X, y, method="fcm", m=m) > 0.6
    assert score(X, y, method="fcm") > 0.6


@pytest.mark.parametrize(("d", "k"), families.SUBSPACES)
@pytest.mark.parametrize("seed", range(4))
def test_subspace_clusters_weigh_their_own_features_most(d, k, seed):
    X, y, features = families.subspace_with_features(default_rng(seed), d, k)
    result = vsfcm.fit(X, families.C)
    assert adjusted_rand_score(y, result.labels) > 0.95
    heaviest = np.argsort(result.feature_weights)[:, -k:]
    assert set(map(frozenset, heaviest)) == set(map(frozenset, features))


@pytest.mark.parametrize(
    "family", [families.uneven_sizes, families.uneven_spreads, families.uniform_noise]
)
def test_uneven_or_noisy_clusters_come_out_better_than_from_k_means(family):
    gains = []
    for X, y in map(family, map(default_rng, range(4))):
        peer = KMeans(families.C, n_init=10, random_state=0).fit_predict(minmax_scale(X))
        gains.append(score(X, y) - adjusted_rand_score(y, peer))
    assert np.mean(gains) > 0.05


def test_overlapping_blobs_are_not_merged():
    losses = []
    for seed in range(8):
        X, y = make_blobs(600, 2, centers=3, cluster_std=1.5, random_state=seed)
        peer = KMeans(3, n_init=10, random_state=0).fit_predict(X)
        losses.append(adjusted_rand_score(y, peer) - score(X, y))
    assert np.mean(losses) < 0.03


@pytest.mark.parametrize(("factor", "shift"), [(1000, 0), (1, 1e9)])
@pytest.mark.parametrize("column", range(4))
def test_a_columns_units_do_not_matter(iris, column, factor, shift):
    X = iris[0].copy()
    X[:, column] = X[:, column] * factor + shift
    assert_array_equal(vsfcm.fit(X, 3).labels, vsfcm.fit(iris[0], 3).labels)


@pytest.mark.parametrize("scale", ["auto", None])
@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_huge_and_tiny_values_give_the_same_labels(iris, scale, factor):
    expected = vsfcm.fit(iris[0], 3, scale=scale).labels
    assert_array_equal(vsfcm.fit(iris[0] * factor, 3, scale=scale).labels, expected)


@pytest.mark.parametrize("values", [[7.0], [0.3, 0.1 + 0.2]])
def test_a_constant_column_changes_nothing(iris, values):
    result = vsfcm.fit(np.c_[iris[0], np.resize(values, 150)], 3)
    assert_array_equal(result.labels, vsfcm.fit(iris[0], 3).labels)
    assert not result.feature_weights[:, -1].any()


def test_any_one_typo_is_named_and_does_no_harm(iris):
    for row, column in np.ndindex(150, 4):
        X, others = iris[0].copy(), np.arange(150) != row
        X[row, column] *= 1000
        with pytest.warns(vsfcm.ClippingWarning, match=rf"\[{row}, {column}\]"):
            labels = vsfcm.fit(X, 3).labels
        assert adjusted_rand_score(iris[1][others], labels[others]) >= 0.7


def test_sentinels_are_clipped_with_one_warning():
    X, y = make_blobs(1000, 4, centers=4, random_state=1)
    clean = score(X, y)
    X[:20, 1] = -9999
    with pytest.warns(vsfcm.ClippingWarning) as caught:
        assert score(X, y) > clean - 0.05
    assert len(caught) == 1


@pytest.mark.parametrize("d", [2, 3, 8])
# Seed 5 puts two blobs on one spot, which leaves the third cluster free to cut anywhere.
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 6])
def test_random_flags_and_codes_are_ignored(d, seed):
    X, y = make_blobs(600, d, centers=3, random_state=seed)
    assert score(np.c_[X, families.random_codes(default_rng(seed), 600)], y) > score(X, y) - 0.05


def test_in_many_features_members_are_sure_and_rows_between_are_not():
    rng, y = default_rng(0), np.arange(800) % 8
    centers = rng.normal(0, 0.5, (8, 384))
    result = vsfcm.fit(centers[y] + rng.normal(size=(800, 384)), 8)
    between = (centers[y] + centers[y - 1]) / 2 + rng.normal(size=(800, 384))
    assert adjusted_rand_score(y, result.labels) == 1
    assert np.median(result.memberships.max(axis=1)) > 0.7
    assert np.median(result.predict_proba(between).max(axis=1)) < 0.6


@pytest.mark.parametrize("n_flat", [30, 150])
@pytest.mark.parametrize("seed", range(10))
def test_flat_time_courses_are_the_least_typical(n_flat, seed):
    rng, t = default_rng(seed), np.linspace(0, 2 * np.pi, 12)
    shapes = np.array([np.sin(t), np.cos(t), t / 3, -np.sin(t)])
    X = np.r_[np.repeat(shapes, 100, axis=0), np.zeros((n_flat, 12))]
    X += rng.normal(0, 0.2, X.shape)
    typicality = vsfcm.fit(X, 4, scale="row-zscore").typicality(X).max(axis=1)
    assert roc_auc_score(np.arange(len(X)) < 400, typicality) > 0.95


@pytest.mark.parametrize("d", [1, 2, 10])
def test_a_small_far_group_is_a_cluster(d):
    y = np.repeat([0, 1, 2], [50_000, 50_000, 30])
    X = np.array([0, 12, 1000])[y, None] + default_rng(0).normal(size=(len(y), d))
    assert_array_equal(vsfcm.fit(X, 3).labels, y)


def test_a_mass_of_equal_rows_leaves_the_centres_distinct(iris):
    X = np.r_[iris[0], np.tile(iris[0][0], (75, 1))]
    result = vsfcm.fit(X, 3)
    assert len(np.unique(result.centers.round(2), axis=0)) == 3
    assert adjusted_rand_score(iris[1], result.labels[:150]) > 0.65


def test_one_cluster_holds_every_row(iris):
    result = vsfcm.fit(iris[0], 1)
    assert (result.memberships == 1).all()
    assert_allclose(result.centers[0], iris[0].mean(axis=0))


@pytest.mark.parametrize("counts", [[1, 1], [1] * 12, [500, 1, 20, 3], [9000, 1, 1]])
@pytest.mark.parametrize("d", [1, 3])
def test_as_many_clusters_as_distinct_rows_sit_on_them(counts, d):
    rows = np.arange(len(counts))[:, None] * np.arange(1.0, d + 1)
    result = vsfcm.fit(np.repeat(rows, counts, axis=0), len(counts))
    assert_allclose(result.centers, rows, atol=1e-9)


def test_a_row_on_a_centre_is_sure_and_typical():
    result = vsfcm.fit(families.uneven_sizes(default_rng(0))[0], families.C)
    assert (np.diag(result.predict_proba(result.centers)) > 0.8).all()
    assert (np.diag(result.typicality(result.centers)) > 0.9).all()


@pytest.mark.parametrize("rows", [40, 1000])
def test_shuffled_rows_get_the_same_numbers(rows):
    X, _ = families.separated_blobs(default_rng(0), 7, 3, rows)
    order = default_rng(1).permutation(len(X))
    assert_array_equal(vsfcm.fit(X[order], 7).labels, vsfcm.fit(X, 7).labels[order])


def test_the_objective_comes_to_rest():
    X, _ = families.uneven_spreads(default_rng(0))
    history = vsfcm.fit(X, families.C, tol=0, max_iter=100).history
    assert history[-1] == pytest.approx(history[-2], rel=1e-9)


def test_a_wide_table_without_clusters_does_not_collapse():
    result = vsfcm.fit(default_rng(0).random((5000, 1024)), 20)
    assert result.memberships.max(axis=1).mean() > 2 / 20


def test_a_row_of_weight_zero_is_absent(iris):
    X, weights = np.r_[iris[0], iris[0][:40] * 7], np.arange(190) < 150
    assert_allclose(vsfcm.fit(X, 3, sample_weight=weights).centers, vsfcm.fit(iris[0], 3).centers)


def test_from_given_centres_a_weight_of_two_repeats_a_row(iris):
    X, counts = iris[0], default_rng(0).integers(1, 4, 150)
    weighted = vsfcm.fit(X, 3, init=X[::50], sample_weight=counts)
    assert_allclose(
        weighted.centers, vsfcm.fit(np.repeat(X, counts, axis=0), 3, init=X[::50]).centers
    )


def test_gaps_do_not_become_clusters():
    X, y = make_blobs(3000, 10, centers=5, random_state=0)
    X[default_rng(0).random(X.shape) < 0.3] = np.nan
    assert score(X, y, missing="ignore") > 0.97


def test_a_viewpoint_keeps_its_place_and_number(iris):
    result = vsfcm.fit(iris[0], 3, viewpoints=[[6.6, 3.0, 5.6, 2.0]])
    assert result.centers[0].tolist() == [6.6, 3.0, 5.6, 2.0]
    assert (result.labels[100:] == 0).mean() > 0.7
    assert adjusted_rand_score(iris[1], result.labels) > 0.7


NOISE = {
    "50 columns": lambda rng: rng.normal(size=(600, 50)),
    "one column": lambda rng: rng.random((600, 1)),
    "one-hot": lambda rng: np.eye(3)[rng.integers(0, 3, 600)],
}


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("seed", range(3))
def test_a_view_of_noise_is_outweighed(noise, seed):
    rng, y = default_rng(seed), np.arange(600) % families.C
    good = [families.blobs(rng, d, 1.5, y)[0] for d in (5, 20)]
    alone = vsfcm.fit_multiview(good, families.C)
    result = vsfcm.fit_multiview([*good, NOISE[noise](rng)], families.C)
    assert result.view_weights.sum() == pytest.approx(1)
    assert result.view_weights[2] < result.view_weights[:2].min() / 2
    assert adjusted_rand_score(y, result.labels) > adjusted_rand_score(y, alone.labels) - 0.05


def test_sparse_views_are_clustered_by_topic_and_not_by_length():
    rng, y = default_rng(0), np.arange(300) % 3
    lengths = rng.choice([15, 150], 300)
    views = [rng.multinomial(lengths, rng.dirichlet(np.full(800, 0.1), 3)[y]) for _ in range(2)]
    assert adjusted_rand_score(y, vsfcm.fit_multiview(views, 3).labels) > 0.95


@pytest.mark.parametrize("method", ["co-mvfcm", "co-fkm"])
def test_wide_views_do_not_collapse(method):
    X, y = load_digits(return_X_y=True)
    assert (
        adjusted_rand_score(y, vsfcm.fit_multiview(np.hsplit(X, 2), 10, method=method).labels) > 0.5
    )


@pytest.mark.parametrize("seed", [26, 28])
def test_two_overlapping_blobs_are_parted_rather_than_a_third_cut(seed):
    rng = default_rng(seed)
    y, centers = rng.integers(5, size=200_000), rng.normal(0, 3, (5, 2))
    X = centers[y] + rng.standard_normal((len(y), 2))
    nearest = np.linalg.norm(X[:20_000, None] - centers, axis=2).argmin(axis=1)
    found = vsfcm.fit(X, 5).labels[:20_000]
    assert adjusted_rand_score(y[:20_000], found) > adjusted_rand_score(y[:20_000], nearest) - 0.02
