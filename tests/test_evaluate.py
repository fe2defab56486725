import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

import vsfcm
from vsfcm import metrics


def fit_fcm(X, **settings):
    start = X[[0, 50, 100]]
    settings = {"method": "fcm", "preset": "paper", "scale": None, "init": start} | settings
    return vsfcm.fit(X, 3, tol=1e-12, **settings)


def test_every_index_of_fcm_on_iris_has_its_known_value(iris, simd_level):
    X, y = iris
    assert metrics.evaluate(fit_fcm(X), X, y) == pytest.approx(
        {
            "classification_rate": 0.893333,
            "normalized_mutual_info": 0.749637,
            "rand": 0.879732,
            "adjusted_rand": 0.729420,
            "extended_adjusted_rand": 0.615855,
            "calinski_harabasz": 560.223502,
            "xie_beni": 0.136908,
            "fukuyama_sugeno": -444.563902,
            "partition_coefficient": 0.783397,
            "modified_partition_coefficient": 0.675096,
            "partition_entropy": 0.395492,
            "fuzzy_silhouette": 0.620774,
        },
        abs=1e-6,
    )


def test_distances_are_those_of_the_scaled_space(iris):
    X, _ = iris
    stretched = X * [1, 1000, 1, 1]
    result = vsfcm.fit(stretched, 3, method="fcm", m=1.5, scale="minmax")
    indices = metrics.evaluate(result, stretched)
    low, span = stretched.min(axis=0), np.ptp(stretched, axis=0)
    rows, centers, u = (stretched - low) / span, (result.centers - low) / span, result.memberships
    assert indices["xie_beni"] == pytest.approx(metrics.xie_beni(rows, u, centers, 1.5))
    assert indices["fukuyama_sugeno"] == pytest.approx(
        metrics.fukuyama_sugeno(rows, u, centers, 1.5)
    )
    assert indices["fuzzy_silhouette"] == pytest.approx(metrics.fuzzy_silhouette(rows, u))
    assert "adjusted_rand" not in indices


def test_rows_need_not_be_the_training_rows_in_their_order(iris):
    X, y = iris
    result = fit_fcm(X)
    expected = metrics.evaluate(result, X, y)
    assert metrics.evaluate(result, X[::-1], y[::-1]) == pytest.approx(expected)
    assert metrics.evaluate(result, X.astype(np.float32), y) == pytest.approx(expected, rel=1e-5)
    some = metrics.evaluate(result, X[::7], y[::7])
    assert some["adjusted_rand"] == adjusted_rand_score(y[::7], result.labels[::7])


def test_noise_rows_are_a_group_against_the_classes_and_absent_from_the_geometry(iris):
    X, y = iris
    rows, classes = np.vstack([X, X[:5] + 40]), [*y, *["stray"] * 5]
    result = fit_fcm(rows, method="noise", noise_distance=3)
    assert np.array_equal(np.flatnonzero(result.labels == -1), range(150, 155))
    indices, labels = metrics.evaluate(result, rows, classes), result.labels[:150]
    right = 150 * metrics.classification_rate(y, labels) + 5
    assert indices["classification_rate"] == pytest.approx(right / 155)
    assert indices["calinski_harabasz"] == pytest.approx(calinski_harabasz_score(X, labels))
    silhouette = metrics.fuzzy_silhouette(X, result.memberships[:150])
    assert indices["fuzzy_silhouette"] == pytest.approx(silhouette)


def test_gaps_are_filled_from_the_centres_and_empty_rows_left_out(iris):
    X, y = iris
    gappy = np.where(np.arange(600).reshape(150, 4) % 7 == 3, np.nan, X)
    gappy[0] = np.nan
    result = fit_fcm(gappy, init=X[[0, 50, 100]], missing="ignore")
    filled = np.where(np.isnan(gappy), result.memberships @ result.centers, gappy)[1:]
    indices = metrics.evaluate(result, gappy, y)
    expected = calinski_harabasz_score(filled, result.labels[1:])
    assert indices["calinski_harabasz"] == pytest.approx(expected)
    assert np.isfinite(list(indices.values())).all()


def test_views_are_joined(iris):
    X, y = iris
    views = {"sepal": X[:, :2], "petal": X[:, 2:]}
    result = vsfcm.fit_multiview(views, 3, method="co-fkm", preset="paper", collaboration=0.5)
    joined = vsfcm.fit(X, 3, method="fcm", preset="paper")
    expected = metrics.evaluate(joined, X, y)
    assert metrics.evaluate(result, views, y) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("X", [np.arange(6.0), np.ones((6, 2))])
def test_indices_that_one_cluster_lacks_are_left_out(X):
    indices = metrics.evaluate(vsfcm.fit(X, 1), X, [0] * 6)
    assert not {"xie_beni", "calinski_harabasz", "modified_partition_coefficient"} & set(indices)
    assert (indices["partition_coefficient"], indices["adjusted_rand"]) == (1, 1)


def test_a_clipped_cell_gives_one_warning(iris):
    X, _ = iris
    X[3, 1] *= 1000
    with pytest.warns(vsfcm.ClippingWarning):
        result = vsfcm.fit(X, 3)
    with pytest.warns(vsfcm.ClippingWarning) as caught:
        metrics.evaluate(result, X)
    assert [warning.filename for warning in caught] == [__file__]


def test_mismatched_arguments_are_refused(iris):
    X, y = iris
    with pytest.raises(ValueError, match="y has 10 labels, but X has 150 rows"):
        metrics.evaluate(fit_fcm(X), X, y[:10])
    with pytest.raises(TypeError, match=r"result must come from vsfcm\.fit"):
        metrics.evaluate(X, X)


def test_the_training_rows_need_no_second_table_of_memberships():
    X = np.random.default_rng(0).normal(size=(40_000, 2))
    result = vsfcm.fit(X, 100, method="fcm", m=1.5, init=X[:100], max_iter=1, tol=0)
    tracemalloc.start()
    indices = metrics.evaluate(result, X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < result.memberships.nbytes / 2
    X[-1] = result.centers[0]
    edited = metrics.evaluate(result, X)["partition_entropy"]
    assert edited == metrics.partition_entropy(result.predict_proba(X))
    assert edited < indices["partition_entropy"]


def test_rows_without_any_value_are_left_out(iris):
    X, _ = iris
    result = vsfcm.fit(X, 3, missing="ignore")
    padded = np.insert(X, [0, 70], np.nan, axis=0)
    assert metrics.evaluate(result, padded) == pytest.approx(metrics.evaluate(result, X))
    with pytest.raises(ValueError, match="wholly missing"):
        metrics.evaluate(result, padded[:1])
