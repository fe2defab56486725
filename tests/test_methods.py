"""What holds for every method: row weights, gaps, viewpoints, numbering and the same bits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import vsfcm

pytestmark = pytest.mark.filterwarnings("ignore::vsfcm.CollapseWarning")

ONE_VIEW = "vsfcm fcm vfcm scad1 scad2 essc frfcm dvpfcm pcm pfcm noise gk gath-geva".split()  # noqa: SIM905
every_method = pytest.mark.parametrize("method", [*ONE_VIEW, "co-mvfcm", "co-fkm"])
both_presets = pytest.mark.parametrize("preset", ["auto", "paper"])


def views_for(method, table):
    return table if method in ONE_VIEW else np.array_split(table, 2, axis=1)


def fit(X, c, method, init=None, **keywords):
    if init is not None:
        keywords["init"] = views_for(method, init)
    call = vsfcm.fit if method in ONE_VIEW else vsfcm.fit_multiview
    return call(views_for(method, X), c, method=method, **keywords)


def joined(tables):
    return np.hstack(tables) if isinstance(tables, list) else tables


@every_method
@both_presets
def test_a_weight_of_two_is_a_repeated_row(iris, method, preset):
    X, _ = iris
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    keywords = {"init": X[[0, 50, 100]], "preset": preset, "viewpoints": None, "max_iter": 2000}
    weighted = fit(X, 3, method, sample_weight=counts, **keywords)
    repeated = fit(np.repeat(X, counts, axis=0), 3, method, **keywords)
    assert_allclose(joined(weighted.centers), joined(repeated.centers), rtol=1e-9)
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-9)


@every_method
@both_presets
def test_a_weight_of_zero_is_an_absent_row(iris, method, preset):
    X, _ = iris
    weights = np.arange(len(X)) % 5 > 0
    spoiled = np.where(weights[:, None], X, 1e6)
    keywords = {"preset": preset, "max_iter": 2000}
    weighted = fit(spoiled, 3, method, sample_weight=weights, **keywords)
    assert_allclose(
        joined(weighted.centers), joined(fit(X[weights], 3, method, **keywords).centers)
    )


@pytest.mark.parametrize("method", ["vsfcm", "co-fkm"])
def test_a_weight_of_zero_can_mask_a_sentinel(iris, method):
    X = iris[0].astype(np.float32)
    masked = np.vstack([X, np.full(4, -3.4e38, np.float32)])
    result = fit(masked, 3, method, sample_weight=masked[:, 0] > 0)
    assert_array_equal(result.labels, [*fit(X, 3, method).labels, -1])
    assert_allclose(result.memberships[-1], 1 / 3)


@every_method
def test_a_tenth_of_the_cells_missing_costs_little(iris, method):
    X, y = iris
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    whole = adjusted_rand_score(y, fit(X, 3, method, max_iter=2000).labels)
    result = fit(gappy, 3, method, missing="ignore", max_iter=2000)
    assert adjusted_rand_score(y, result.labels) > whole - 0.1


@every_method
def test_an_empty_row_belongs_nowhere(iris, method):
    X = np.vstack([iris[0], np.full(4, np.nan)])
    result = fit(X, 3, method, missing="ignore", max_iter=2000)
    assert result.labels[-1] == -1
    assert_allclose(result.memberships[-1], 1 / 3)
    assert_array_equal(result.typicality(views_for(method, X[-1:])), 0)


@every_method
@both_presets
def test_a_constant_column_changes_nothing_and_weighs_nothing(iris, method, preset):
    X, _ = iris
    constant = np.where(np.arange(len(X)) % 2, 0.3, 0.1 + 0.2)
    keywords = {"preset": preset, "max_iter": 2000}
    result = fit(np.column_stack([constant, X]), 3, method, **keywords)
    assert_array_equal(result.labels, fit(X, 3, method, **keywords).labels)
    assert_array_equal(joined(result.feature_weights)[:, 0], 0)
    assert_allclose(joined(result.centers)[:, 0], 0.3)


@every_method
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_same_bits_on_any_number_of_threads(method, dtype):
    X = make_blobs(30_000, 6, centers=4, cluster_std=3, random_state=0)[0].astype(dtype)
    first, *others = (fit(X, 4, method, n_threads=n, max_iter=8, tol=0) for n in (1, 2, 7, 2))
    for other in others:
        assert_array_equal(other.memberships, first.memberships)
        assert_array_equal(other.history, first.history)


@every_method
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_training_rows_are_predicted_as_they_were_fitted(method, dtype):
    X = make_blobs(100, 40, centers=3, random_state=0)[0].astype(dtype)
    result = fit(X, 3, method, max_iter=5, tol=0)
    singly = [result.predict_proba(views_for(method, row[None]))[0] for row in X]
    assert_array_equal(singly, result.memberships)
    assert_array_equal(result.predict(views_for(method, X)), result.labels)


@every_method
@pytest.mark.parametrize("m", [1.001, 30])
def test_extreme_fuzzifiers_give_valid_memberships(iris, method, m):
    totals = fit(iris[0], 3, method, m=m, tol=0, max_iter=30).memberships.sum(axis=1)
    if method == "noise":
        assert np.all((totals >= 0) & (totals <= 1 + 1e-12))
    else:
        assert_allclose(totals, 1)


@pytest.mark.parametrize("method", ["vsfcm", "fcm", "scad1", "scad2", "pfcm", "noise", "co-fkm"])
@pytest.mark.parametrize("scale", ["auto", "standard", "row-l2", None])
@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_the_size_of_the_numbers_does_not_matter(iris, method, scale, factor):
    X, _ = iris
    near_one, extreme = (fit(X * f, 3, method, scale=scale, max_iter=2000) for f in (1, factor))
    assert_array_equal(extreme.labels, near_one.labels)


@pytest.mark.parametrize("init", ["auto", "cdci", "hdcci", "k-means++"])
def test_viewpoints_fix_their_coordinates_and_their_clusters_numbers(iris, init):
    known = [[np.nan, np.nan, 5.7, np.nan], [5.0, 3.4, 1.5, 0.2]]
    centers = vsfcm.fit(iris[0], 3, viewpoints=known, init=init).centers
    assert centers[0, 2] == 5.7
    assert centers[1].tolist() == known[1]
    assert 3.5 < centers[2, 2] < 5


@pytest.mark.parametrize("keywords", [{"method": "vfcm"}, {"viewpoints": "density"}])
def test_the_density_peak_is_a_center(iris, keywords):
    X, _ = iris
    assert np.isclose(vsfcm.fit(X, 3, **keywords).centers, X[7]).all(axis=1).sum() == 1


def test_a_given_start_leaves_the_papers_viewpoint_pinned(iris):
    X, _ = iris
    keywords = {"preset": "paper", "init": X[[100, 0, 50]]}
    assert_allclose(vsfcm.fit(X, 3, **keywords).centers[1], X[7])
    assert not np.allclose(vsfcm.fit(X, 3, viewpoints=None, **keywords).centers[1], X[7])


@given(
    st.integers(0, 2**32), st.integers(2, 4), st.floats(0, 1), st.floats(1.2, 3), st.floats(1.5, 4)
)
def test_co_mvfcms_objective_never_rises(seed, count, strength, m, q):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 3, (80, 1))
    views = [
        rng.normal(size=(80, rng.integers(1, 6))) + rng.random() * 3 * groups for _ in range(count)
    ]
    keywords = {"collaboration": strength * (count - 1) / count, "m": m, "weight_exponent": q}
    history = vsfcm.fit_multiview(views, 3, preset="paper", max_iter=25, tol=0, **keywords).history
    assert np.all(np.diff(history) <= 1e-12 * history[0])


@pytest.mark.parametrize("method", ["co-mvfcm", "co-fkm"])
def test_one_view_is_fcm(iris, method):
    X, _ = iris
    result = vsfcm.fit_multiview([X], 3, method=method, preset="paper")
    expected = vsfcm.fit(X, 3, method="fcm", preset="paper")
    assert_allclose(result.memberships, expected.memberships, atol=1e-12)
    assert result.objective == pytest.approx(expected.objective)


def test_co_fkm_at_full_collaboration_is_fcm_on_the_joined_features(iris):
    X, _ = iris
    result = fit(X, 3, "co-fkm", preset="paper", collaboration=0.5)
    assert result.objective == pytest.approx(fit(X, 3, "fcm", preset="paper").objective)


def test_views_by_name_with_a_scale_and_a_fixed_weight_each(iris):
    X, _ = iris
    views = {"sepal": X[:, :2], "petal": X[:, 2:]}
    scale, weights = {"petal": "log", "sepal": "standard"}, {"petal": 3, "sepal": 1}
    result = vsfcm.fit_multiview(views, 3, scale=scale, view_weights=weights)
    assert result.view_weights == pytest.approx({"sepal": 0.25, "petal": 0.75})
    assert result.params["scale"] == ("standard", "log")
    assert result.centers["petal"].shape == (3, 2)
    assert_array_equal(result.predict(dict(reversed(views.items()))), result.labels)


@both_presets
@pytest.mark.parametrize("method", ["co-mvfcm", "co-fkm"])
def test_a_constant_view_gets_no_weight(iris, method, preset):
    X, y = iris
    result = vsfcm.fit_multiview([X, np.ones((len(X), 2))], 3, method=method, preset=preset)
    assert result.view_weights.tolist() == [1, 0]
    assert adjusted_rand_score(y, result.labels) > 0.7
