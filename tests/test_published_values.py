"""Every method's figures on Iris, from plain NumPy versions of the published formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import normalized_mutual_info_score

import vsfcm
from vsfcm.metrics import classification_rate

STARTING_ROWS = [0, 50, 100]


def table(text):
    return np.array([row.split() for row in text.split("/")], dtype=float)


def assert_printed(got, text):
    assert_allclose(np.atleast_2d(got), table(text), rtol=0, atol=6e-5)


def unscaled_fit(X, method, start=None, **keywords):
    keywords.setdefault("init", (X if start is None else start)[STARTING_ROWS])
    return vsfcm.fit(
        X, 3, method=method, preset="paper", scale=None, tol=1e-12, max_iter=5000, **keywords
    )


KNOWN = [[5.0, 3.4, 1.5, 0.2], [np.nan] * 4, [np.nan, np.nan, 6, np.nan]]


@pytest.mark.filterwarnings("ignore::vsfcm.CollapseWarning")
@pytest.mark.parametrize(
    ("method", "keywords", "objective", "rate", "center"),
    [
        ("fcm", {}, 60.505711, 0.8933, "5.8889 2.7611 4.3640 1.3973"),
        ("vfcm", {"viewpoints": KNOWN}, 62.836012, 0.9, "5.9424 2.7794 4.4388 1.4400"),
        ("scad1", {}, 19.609886, 0.8933, "5.8723 2.7391 4.3432 1.3747"),
        ("scad1", {"weight_penalty": 2}, 41.926075, 0.8933, "5.8824 2.7552 4.3542 1.3897"),
        ("scad2", {}, 2.288842, 0.96, "5.9412 2.7447 4.3283 1.3340"),
        ("essc", {}, -52.296995, 0.9133, "5.9151 2.7245 4.4167 1.4140"),
        ("frfcm", {}, 4.512630, 0.9467, "5.9467 2.7764 4.3253 1.3620"),
        ("pcm", {}, 170.267727, 0.6667, "6.1729 2.8790 4.7635 1.6066"),
        ("pfcm", {}, 238.017083, 0.9133, "5.9219 2.7889 4.3969 1.4072"),
        ("dvpfcm", {"init": "auto"}, 207.379917, 0.8867, "5.0073 3.4031 1.5013 0.2593"),
        ("noise", {}, 55.711415, 0.9, "5.8879 2.7657 4.3564 1.3897"),
        ("noise", {"noise_distance": 2}, 51.150507, 0.9, "5.8859 2.7703 4.3483 1.3822"),
    ],
)
def test_method_on_iris(iris, simd_level, method, keywords, objective, rate, center):
    X, y = iris
    result = unscaled_fit(X, method, **keywords)
    assert result.objective == pytest.approx(objective, abs=1e-6)
    assert classification_rate(y, result.labels) == pytest.approx(rate, abs=5e-5)
    assert_printed(result.centers[1], center)


def test_fcm_centers(iris):
    assert_printed(
        unscaled_fit(iris[0], "fcm").centers,
        "5.0040 3.4141 1.4828 .2535 / 5.8889 2.7611 4.3640 1.3973 / 6.7750 3.0524 5.6468 2.0535",
    )


def test_fcm_with_gaps(iris):
    X, y = iris
    gappy = np.where(np.arange(X.size).reshape(X.shape) % 7 == 3, np.nan, X)
    result = unscaled_fit(gappy, "fcm", start=X, missing="ignore")
    assert result.objective == pytest.approx(49.832677, abs=1e-6)
    assert classification_rate(y, result.labels) == pytest.approx(0.8667, abs=5e-5)
    assert_printed(result.centers[1], "5.8361 2.7611 4.3163 1.3697")


@pytest.mark.parametrize(
    ("method", "weights"),
    [
        ("scad1", "0 0 .2748 .7252 / .1922 .3441 .1032 .3606 / .1520 .3729 .1143 .3608"),
        ("scad2", ".0620 .0536 .1912 .6932 / .0849 .2676 .0755 .5720 / .0845 .3791 .0925 .4438"),
        ("essc", ".0433 .0285 .8440 .0842 / .1635 .3133 .1898 .3334 / .1220 .1633 .4795 .2352"),
        ("frfcm", "0 0 .5727 .4273 / 0 0 .5727 .4273 / 0 0 .5727 .4273"),
    ],
)
def test_feature_weights(iris, method, weights):
    assert_printed(unscaled_fit(iris[0], method).feature_weights, weights)


@pytest.mark.filterwarnings("ignore::vsfcm.CollapseWarning")
@pytest.mark.parametrize(
    ("method", "keywords", "gamma"),
    [
        ("fcm", {}, [0.342701, 0.582436, 0.689427]),
        ("pcm", {}, [0.342701, 0.582436, 0.689427]),
        ("pfcm", {}, [0.342701, 0.582436, 0.689427]),
        ("dvpfcm", {"init": "auto"}, [0.378539] * 3),
    ],
)
def test_typicality_halves_at_gamma(iris, method, keywords, gamma):
    X, _ = iris
    result = unscaled_fit(X, method, **keywords)
    assert_allclose(result.typicality(X), 1 / (1 + result.distances(X) / gamma), rtol=3e-6)


def test_default_noise_distance(iris):
    assert unscaled_fit(iris[0], "noise").params["noise_distance"] == pytest.approx(2.954751)


def test_fcm_agrees_with_scikit_fuzzy(iris):
    import skfuzzy

    X, _ = iris
    start = X[STARTING_ROWS] + 0.01
    first, *_ = skfuzzy.cmeans_predict(X.T, start, 1.7, error=0, maxiter=2)
    centers, *_ = skfuzzy.cmeans(X.T, 3, 1.7, error=0, maxiter=10, init=first)
    ours = vsfcm.fit(X, 3, method="fcm", m=1.7, scale=None, init=start, max_iter=10, tol=0)
    assert_allclose(ours.centers, centers, rtol=1e-10)


def min_max(centers, X):
    return (centers - X.min(axis=0)) / np.ptp(X, axis=0)


def test_the_papers_iris_row(iris):
    X, y = iris
    result = vsfcm.fit(X, 3, preset="paper", weight_penalty=0.01)
    information = normalized_mutual_info_score(y, result.labels, average_method="geometric")
    assert classification_rate(y, result.labels) == pytest.approx(0.9667, abs=5e-5)
    assert information == pytest.approx(0.8801, abs=5e-5)
    assert result.n_iter == 18
    assert_printed(
        min_max(result.centers, X),
        ".1944 .5833 .0847 .0417 / .4483 .3128 .5598 .5180 / .6603 .4299 .7790 .8194",
    )
    assert_printed(
        result.feature_weights,
        ".0762 .0288 .6118 .2833 / .1364 .1680 .3768 .3188 / .1314 .2282 .3920 .2484",
    )


def test_vsfcm_with_the_separation_term(iris):
    X, y = iris
    result = vsfcm.fit(X, 3, preset="paper", separation=0.02)
    assert (result.n_iter, classification_rate(y, result.labels)) == (14, pytest.approx(0.9))
    assert_printed(
        min_max(result.centers, X),
        ".1944 .5833 .0847 .0417 / .4425 .3065 .5707 .5309 / .6836 .4413 .7870 .8260",
    )
    assert_printed(
        result.feature_weights,
        ".2101 .1247 .3326 .3326 / .2287 .2424 .2734 .2555 / .2195 .2476 .2808 .2521",
    )


def test_the_paper_presets_accuracy(iris):
    sets = iris, load_wine(return_X_y=True), load_breast_cancer(return_X_y=True)
    rates = [
        classification_rate(y, vsfcm.fit(X, y.max() + 1, preset="paper").labels) for X, y in sets
    ]
    assert rates == pytest.approx([0.9067, 0.9101, 0.9262], abs=5e-5)


def a_view_a_feature(X, **keywords):
    views = np.hsplit(X, 4)
    start = [view[STARTING_ROWS] for view in views]
    return vsfcm.fit_multiview(
        views, 3, preset="paper", scale=None, init=start, tol=1e-12, max_iter=5000, **keywords
    )


def test_co_fkm_on_iris(iris, simd_level):
    X, y = iris
    result = a_view_a_feature(X, method="co-fkm")
    assert result.params["collaboration"] == 0.375
    assert result.objective == pytest.approx(57.003366, abs=1e-6)
    assert classification_rate(y, result.labels) == pytest.approx(0.8933, abs=5e-5)
    assert_printed(np.hstack(result.centers)[1], "5.8776 2.7502 4.3590 1.3840")


@pytest.mark.parametrize(
    ("collaboration", "weights", "center"),
    [
        (0.75, ".0871 .1933 .1019 .6177", "5.9726 2.7657 4.3593 1.3488"),
        (0.3, ".0991 .2275 .1076 .5658", "5.9382 2.7480 4.3393 1.3503"),
    ],
)
def test_co_mvfcm_on_iris(iris, simd_level, collaboration, weights, center):
    X, y = iris
    result = a_view_a_feature(X, collaboration=collaboration)
    assert classification_rate(y, result.labels) == pytest.approx(0.96)
    assert_printed(result.view_weights, weights)
    assert_printed(np.hstack(result.centers)[1], center)


def test_co_mvfcm_objective(iris):
    assert a_view_a_feature(iris[0]).objective == pytest.approx(2.5485, abs=5e-5)
