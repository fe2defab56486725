"""The default's model against SciPy's densities, and its keywords."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_t
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import vsfcm
from hard_tables import corners, long_bands_side_by_side, scatter

COVARIANCES = ["spherical", "diagonal", "full"]
every_covariance = pytest.mark.parametrize("covariance", COVARIANCES)


def tilted(rng, d, size=300):
    X, y = scatter(rng, rng.normal(0, 5 / np.sqrt(d), (3, d)), size)
    return X @ (np.eye(d) + rng.normal(0, 0.7 / np.sqrt(d), (d, d))), y


def log_densities(result, rows):
    """From the saved model: each cluster's size times its Student-t, of the rows' own cells."""
    _, model = result._state.predictor.stored()
    c, k = model["centers"].shape
    nu, table = model["degrees_of_freedom"], np.empty((len(rows), c))
    for i, center in enumerate(model["centers"]):
        precision = np.diag(model.get("distance_weights", np.ones((c, k)))[i] * model["factors"][i])
        if "whiteners" in model:
            precision = model["whiteners"][i].T @ model["whiteners"][i]
        log_size = model["log_scales"][i] - np.linalg.slogdet(precision)[1] / 2
        covariance = np.linalg.inv(precision)
        for j, (row, seen) in enumerate(zip(rows, ~np.isnan(rows), strict=True)):
            shape, residual = covariance[np.ix_(seen, seen)], (row - center)[seen]
            square = residual @ np.linalg.solve(shape, residual) + model["offsets"][i] * seen.mean()
            peak = multivariate_t(shape=shape, df=nu).logpdf(0 * residual)
            table[j, i] = log_size + peak - (nu + seen.sum()) / 2 * np.log1p(square / nu)
    return table, (result.params["m"] - 1) * (nu + k) / 2


@every_covariance
@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-8), (np.float32, 1e-3)])
@pytest.mark.parametrize(("d", "gaps"), [(2, 0), (7, 0), (7, 0.2), (13, 0.1)])
def test_memberships_are_tempered_posteriors(simd_level, covariance, dtype, error, d, gaps):
    X = tilted(default_rng(0), d, 100)[0].astype(dtype)
    X[:, 1:][default_rng(1).random((300, d - 1)) < gaps] = np.nan
    result = vsfcm.fit(X, 3, covariance=covariance, missing="ignore")
    table, temperature = log_densities(result, result.scaled(X[:40]))
    assert_allclose(result.memberships[:40], softmax(table / temperature, axis=1), atol=error)
    assert_array_equal(result.distances(X).argmin(axis=1), result.labels)


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_the_fit_is_a_fixed_point_of_em(simd_level, covariance):
    X, _ = tilted(default_rng(0), 5, 80)
    result = vsfcm.fit(X, 3, covariance=covariance, tol=1e-11, max_iter=5000)
    rows, (_, model) = result.scaled(X), result._state.predictor.stored()
    table, _ = log_densities(result, rows)
    assert result.objective == pytest.approx(-logsumexp(table, axis=1).sum(), rel=1e-8)
    typicality = result.typicality(X)
    squares = (1 / typicality - 1) * model["spreads"]
    weights = softmax(table, axis=1) / (model["degrees_of_freedom"] + squares)
    assert_allclose(result.scaled_centers, weights.T @ rows / weights.sum(0)[:, None], atol=1e-8)


def test_spherical_clusters_are_those_of_k_means():
    X, _ = tilted(default_rng(0), 4)
    result = vsfcm.fit(X, 5, covariance="spherical", scale=None, tol=1e-9)
    peer = KMeans(5, init=result.centers, n_init=1, tol=0).fit(X)
    assert_array_equal(peer.labels_, result.labels)
    assert_allclose(peer.cluster_centers_, result.centers)


def test_the_data_chooses_the_covariance_and_the_result_names_it():
    plain = vsfcm.fit(corners(default_rng(0), 3, 4)[0], 3)
    bands = vsfcm.fit(long_bands_side_by_side(default_rng(0))[0], 4)
    assert (plain.params["covariance"], bands.params["covariance"]) == ("diagonal", "full")
    assert "rule='adaptive', covariance='full'" in repr(bands)


@pytest.mark.parametrize("keywords", [{"preset": "paper"}, {"weight_exponent": 2}])
def test_the_printed_rule_says_so_and_takes_no_covariance(iris, keywords):
    result = vsfcm.fit(iris[0], 3, **keywords)
    assert result.params["covariance"] is None
    assert "rule='printed'" in repr(result)
    with pytest.raises(TypeError, match="covariance"):
        vsfcm.fit(iris[0], 3, covariance="full", **keywords)


def test_m_changes_the_softness_alone(iris):
    crisp, soft = (vsfcm.fit(iris[0], 3, m=m) for m in (1.05, 2))
    assert_array_equal(crisp.centers, soft.centers)
    assert_array_equal(crisp.labels, soft.labels)
    assert (crisp.memberships.max(axis=1) > soft.memberships.max(axis=1)).all()
    with pytest.warns(vsfcm.CollapseWarning):
        vsfcm.fit(iris[0], 3, m=1000)


@every_covariance
@pytest.mark.parametrize("d", [6, 70])
def test_gaps_weights_and_viewpoints_work_together(covariance, d):
    rng = default_rng(0)
    X, y = corners(rng, 3, d, side=40, size=200)
    X[:, 3:] += X[:, :3].repeat(d, axis=1)[:, :: 3 * d // (d - 3)][:, : d - 3] / 10
    X[rng.random(X.shape) < 0.05] = np.nan
    keywords = {"covariance": covariance, "missing": "ignore", "sample_weight": rng.random(600)}
    assert adjusted_rand_score(y, vsfcm.fit(X, 3, **keywords).labels) > 0.97
    pinned = vsfcm.fit(X, 3, viewpoints=[[np.nan, 40.5] + [np.nan] * (d - 2)], **keywords)
    assert pinned.centers[0, 1] == 40.5
    assert (pinned.labels[y == 1] == 0).mean() > 0.97


def test_centres_and_scaled_rows_keep_every_column_under_projection():
    rng = default_rng(0)
    X, y = corners(rng, 3, 6, side=12)
    X = X @ rng.normal(size=(6, 90)) + rng.normal(size=(len(y), 90))
    result = vsfcm.fit(X, 3)
    assert result._state.predictor.stored()[0]["features"] == "components"
    assert result.scaled(X).shape[1] == result.scaled_centers.shape[1] == 90
    assert_allclose(result.centers, [X[result.labels == i].mean(0) for i in range(3)], atol=0.3)
    assert_allclose(result.predict_proba(X[:1]), result.memberships[:1], atol=1e-9)


@pytest.mark.parametrize("d", [3, 60])
def test_any_number_of_threads_gives_the_same_bits(d):
    X, _ = tilted(default_rng(0), d, 4000)
    one, *others = (vsfcm.fit(X, 4, n_threads=count) for count in (1, 2, 7))
    for other in others:
        assert_array_equal(other.memberships, one.memberships)


EARLIER = [{"covariance": name} for name in COVARIANCES] + [
    {"method": "fcm", "scale": "row-zscore"},
    {"method": "scad2"},
    {"method": "gk"},
    {"method": "noise"},
    {"weight_exponent": 3},
]


@pytest.mark.parametrize("keywords", EARLIER, ids=str)
@pytest.mark.parametrize("d", [4, 50])
def test_going_on_from_a_result_keeps_its_labels(keywords, d, tmp_path):
    X, _ = tilted(default_rng(0), d)
    earlier = vsfcm.fit(X, 3, max_iter=3000, **keywords)
    earlier.save(tmp_path / "earlier")
    for init in earlier, vsfcm.load(tmp_path / "earlier"):
        again = vsfcm.fit(X, 3, init=init, method=earlier.params["method"])
        assert_array_equal(again.labels, earlier.labels)
        assert_allclose(again.memberships, earlier.memberships, atol=1e-3)


@pytest.mark.parametrize("shift", [0.3, 500])
def test_going_on_with_new_rows_keeps_the_numbers(shift):
    (X, y), (later, truth) = (corners(default_rng(seed), 3, 4) for seed in (0, 1))
    earlier = vsfcm.fit(X, 3, init=[X[y == i][0] for i in range(3)])
    later[:, 3] += shift
    again = vsfcm.fit(later, 3, init=earlier)
    assert_array_equal(again.labels, truth)
    assert_allclose(again.centers[:, 3], shift, atol=0.2)


def test_an_earlier_result_is_matched_by_name_and_must_fit(iris):
    frame = pd.DataFrame(iris[0], columns=list("abcd"))
    earlier = vsfcm.fit(frame, 3)
    assert (vsfcm.fit(frame[list("dcba")], 3, init=earlier).labels == earlier.labels).mean() > 0.95
    with pytest.raises(ValueError, match=r"without the columns \['e'\]"):
        vsfcm.fit(frame.assign(e=1), 3, init=earlier)
    with pytest.raises(ValueError, match=r"init must have shape \(4, 4\)"):
        vsfcm.fit(frame, 4, init=earlier)


def test_several_views_go_on_too(iris):
    views = {"sepal": iris[0][:, :2], "petal": iris[0][:, 2:]}
    earlier = vsfcm.fit_multiview(views, 3)
    assert_array_equal(vsfcm.fit_multiview(views, 3, init=earlier).labels, earlier.labels)
