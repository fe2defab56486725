import numpy as np
import pytest

from baselines import combkm, drcc, lssmtc
from vsfcm.metrics import classification_rate


@pytest.fixture
def halves(iris):
    X, y = iris
    views = [X[:, :2], X[:, 2:]]
    return views, y, combkm(views, X[[0, 50, 100]])


def assert_scores(clustering, y, objective, rate):
    assert clustering.objective == pytest.approx(objective, abs=1e-6)
    assert classification_rate(y, clustering.labels) == pytest.approx(rate, abs=1e-4)


def test_combkm_reaches_its_known_values_on_iris(halves):
    _, y, start = halves
    assert_scores(start, y, 78.851441, 0.8933)
    np.testing.assert_allclose(start.centers[1], [5.9016, 2.7484, 4.3935, 1.4339], atol=1e-4)


def test_lssmtc_reaches_its_known_values_on_iris(halves):
    views, y, start = halves
    assert_scores(lssmtc(views, start.labels, 3), y, 1.539776, 0.8933)


def test_drcc_reaches_its_known_values_on_iris(halves):
    views, y, start = halves
    assert_scores(drcc(views, start.labels, [0, 1, 2, 2], 3), y, 50.956841, 0.9)


def test_lssmtc_ignores_a_constant_feature(halves):
    views, y, start = halves
    padded = [np.column_stack([view, np.ones(150)]) for view in views]
    assert_scores(lssmtc(padded, start.labels, 3), y, 1.539776, 0.8933)


def test_lssmtc_refuses_views_of_unequal_width(iris):
    X, y = iris
    with pytest.raises(ValueError, match=r"equal width, got \[1, 3\]"):
        lssmtc([X[:, :1], X[:, 1:]], y, 3)
