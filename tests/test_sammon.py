import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA

from vsfcm.metrics import sammon


def stress(X, places):
    wanted, mapped = pdist(X), pdist(places)
    wanted, mapped = wanted[wanted > 0], mapped[wanted > 0]
    return ((wanted - mapped) ** 2 / wanted).sum() / wanted.sum()


def plain_step(X, places):
    wanted, mapped = cdist(X, X), cdist(places, places)
    wanted[wanted == 0] = mapped[mapped == 0] = np.inf
    offsets = places[:, None] - places
    q = (1 / mapped - 1 / wanted)[..., None]
    step = (q * offsets).sum(axis=1) / abs((q - offsets**2 / mapped[..., None] ** 3).sum(axis=1))
    trials = (places + 0.3 / 2**halvings * step for halvings in range(21))
    return next(trial for trial in trials if stress(X, trial) < stress(X, places))


def test_the_stress_on_iris_falls_to_its_known_value(iris, simd_level):
    X, _ = iris
    assert stress(X, sammon(X, max_iter=0)) == pytest.approx(0.006790, abs=1e-6)
    assert stress(X, sammon(X)) == pytest.approx(0.003969, abs=1e-6)


def test_the_map_starts_from_the_principal_components_and_takes_sammons_steps(simd_level):
    X = np.random.default_rng(0).normal(size=(71, 9)) * np.arange(1, 10)
    places = sammon(X, max_iter=0)
    np.testing.assert_allclose(abs(places), abs(PCA(2).fit_transform(X)), atol=1e-5)
    for _ in range(3):
        places = plain_step(X, places)
    np.testing.assert_allclose(sammon(X, max_iter=3), places, atol=1e-7)


def test_rows_beyond_the_sample_are_placed_nearly_as_well(simd_level):
    X, _ = make_blobs(700, 6, centers=5, random_state=0)
    sampled, whole = sammon(X, sample_size=200, max_iter=60), sammon(X, max_iter=60)
    assert stress(X, sampled) < 1.1 * stress(X, whole) < stress(X, sammon(X, max_iter=0))


def test_any_number_of_threads_gives_the_same_bits():
    X, _ = make_blobs(2000, 6, random_state=0)
    one, seven = (sammon(X, max_iter=5, n_threads=n) for n in (1, 7))
    assert np.array_equal(one, seven)


@pytest.mark.parametrize("sample_size", [None, 50])
@pytest.mark.parametrize(("factor", "shift"), [(1e200, 0), (1e-200, 0), (1e-30, 0), (1, 1e9)])
def test_the_map_follows_the_unit_and_ignores_the_origin(factor, shift, sample_size):
    X, _ = make_blobs(150, 4, random_state=0)
    X = np.round(X * 2**16) / 2**16  # so that the shift rounds nothing
    moved = sammon(X * factor + shift, max_iter=3, sample_size=sample_size)
    expected = sammon(X, max_iter=3, sample_size=sample_size)
    np.testing.assert_allclose(moved / factor, expected, atol=1e-4)


@pytest.mark.parametrize(
    "X",
    [[[3, 4, 5]], [[0, 0, 0], [1, 2, 2]], np.ones((9, 3)), np.arange(40), np.eye(3)[[0, 1, 1, 2]]],
)
def test_rows_that_fit_a_plane_keep_their_distances(X):
    rows = np.reshape(X, (len(X), -1))
    np.testing.assert_allclose(cdist(sammon(X), sammon(X)), cdist(rows, rows), atol=1e-6)


def test_a_row_far_from_a_sample_of_identical_rows_keeps_its_distance():
    X = np.zeros((1000, 3))
    X[500] = 3, 4, 0
    places = sammon(X, sample_size=3)
    assert np.linalg.norm(places[500] - places[0]) == pytest.approx(5)


def test_too_many_landmarks_to_keep_their_distances_take_the_same_step():
    X = np.random.default_rng(0).normal(size=(2060, 3)) * [3, 2, 1]
    expected = plain_step(X, sammon(X, max_iter=0, sample_size=None))
    np.testing.assert_allclose(sammon(X, max_iter=1, sample_size=None), expected, atol=1e-6)
