"""Small cases with known answers, the kinds of array that users hold, and the result's contract."""

import dataclasses
import re
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

import vsfcm
from vsfcm.metrics import partition_coefficient


def test_two_groups_on_a_line():
    result = vsfcm.fit([0, 1, 2, 10, 11, 12], 2, method="fcm", m=2)
    assert_allclose(result.centers, [[0.99798], [11.00202]], atol=1e-5)
    assert partition_coefficient(result.memberships) == pytest.approx(0.98654, abs=1e-5)


@pytest.mark.parametrize("width", [1, 40])
def test_a_row_on_a_center_belongs_to_it_alone(simd_level, width):
    X = np.repeat([[0.0], [1.0], [4.0]], width, axis=1)
    result = vsfcm.fit(X, 2, method="fcm", m=2, viewpoints=X[[0, 2]])
    assert_allclose(result.memberships[1], [0.9, 0.1])
    assert result.memberships[2].tolist() == [0, 1]


@pytest.mark.parametrize("X", [np.arange(12.0).reshape(4, 3), np.ones((5, 2)), [[3.0]]])
@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_one_cluster_holds_everything(X, preset):
    result = vsfcm.fit(X, 1, preset=preset)
    assert_array_equal(result.memberships, 1)
    assert_allclose(result.feature_weights.sum(), 1)


@pytest.mark.parametrize("init", ["auto", "cdci", "hdcci", "k-means++", "random"])
@pytest.mark.parametrize("copies", [1, 3000])
def test_as_many_clusters_as_distinct_rows_puts_a_center_on_each(init, copies):
    distinct = np.array([[0.0, 1], [1, 5], [2, 2], [7, 3], [7, 4]])
    X = np.repeat(distinct, [copies, 1, copies, 1, 1], axis=0)
    assert_allclose(vsfcm.fit(X, 5, init=init).centers, distinct, atol=1e-6)


def test_shuffled_rows_give_the_same_clusters_under_the_same_numbers():
    grid = [(10 * a, 10 * b) for a in range(3) for b in range(3)]
    offsets = np.random.default_rng(0).normal(size=(40, 2)) / 2
    X = (np.array(grid)[:, None] + offsets).reshape(-1, 2)
    order = np.random.default_rng(1).permutation(len(X))
    assert_array_equal(vsfcm.fit(X, 9).labels, np.repeat(range(9), 40))
    assert_array_equal(vsfcm.fit(X[order], 9).labels, np.repeat(range(9), 40)[order])


def test_a_collapse_is_reported_with_an_m_that_works():
    X, y = load_digits(return_X_y=True)
    with pytest.warns(vsfcm.CollapseWarning) as caught:
        vsfcm.fit(X, 10, method="fcm", m=2)
    m = float(re.search(r"Try m=([\d.]+)", str(caught[0].message))[1])
    assert adjusted_rand_score(y, vsfcm.fit(X, 10, method="fcm", m=m).labels) > 0.6


def test_stopping_early_warns_at_the_callers_line_unless_tol_is_zero(iris):
    with pytest.warns(vsfcm.ConvergenceWarning, match="max_iter=1") as caught:
        assert not vsfcm.fit(iris[0], 3, max_iter=1).converged
    assert caught[0].filename == __file__
    assert vsfcm.fit(iris[0], 3, max_iter=77, tol=0).n_iter == 77


def misaligned(X):
    copy = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    copy[:] = X
    return copy


INTEGERS = [f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)]
FORMS = {
    "list": lambda X: X.tolist(),
    "Fortran order": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed strides": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "byte-swapped": lambda X: X.astype(X.dtype.newbyteorder()),
    "misaligned": misaligned,
    "masked, without gaps": np.ma.masked_invalid,
    **{name: lambda X, name=name: X.astype(name) for name in [*INTEGERS, "f2", "g", "O"]},
}


@pytest.fixture(scope="module")
def whole_numbers():
    X = np.round(4 * make_blobs(300, 19, centers=3, cluster_std=2, random_state=0)[0] + 64)
    X = X.clip(0, 127)
    X.setflags(write=False)
    return X


@pytest.mark.parametrize("form", FORMS)
def test_the_same_numbers_give_the_same_bits_however_they_are_held(whole_numbers, form):
    expected, held = vsfcm.fit(whole_numbers, 3), FORMS[form](whole_numbers)
    assert_array_equal(vsfcm.fit(held, 3).memberships, expected.memberships)
    assert_array_equal(expected.predict_proba(held), expected.memberships)
    assert_array_equal(np.array(held, dtype=float), whole_numbers)


def test_booleans_are_zeros_and_ones(whole_numbers):
    flags = whole_numbers > 64
    assert_array_equal(vsfcm.fit(flags, 3).memberships, vsfcm.fit(flags * 1.0, 3).memberships)


def test_masked_cells_are_gaps(whole_numbers):
    masked = np.ma.masked_equal(whole_numbers.astype(int), 60)
    held = masked, masked.astype(float).filled(np.nan)
    assert_array_equal(*(vsfcm.fit(X, 3, missing="ignore").memberships for X in held))


@pytest.mark.parametrize("change", [lambda x: 1000 * x, lambda x: x + 1e9])
@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_a_columns_units_do_not_matter(whole_numbers, change, preset):
    changed = np.column_stack([whole_numbers[:, :-1], change(whole_numbers[:, -1])])
    assert_array_equal(*(vsfcm.fit(X, 3, preset=preset).labels for X in (whole_numbers, changed)))


@pytest.mark.parametrize("scale", ["minmax", "standard", "log", None])
def test_centers_come_back_in_the_inputs_units(scale):
    X = np.repeat([[2.0, 300], [5, 100]], 4, axis=0)
    assert_allclose(vsfcm.fit(X, 2, scale=scale).centers, X[[0, -1]])


def test_the_result_is_immutable_and_lets_go_of_the_input(iris):
    X = iris[0].copy()
    references = sys.getrefcount(X)
    result = vsfcm.fit(X, 3)
    assert sys.getrefcount(X) == references
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.labels = None
    result.params["m"] = 3
    assert result.params["m"] != 3
    tables = result.labels, result.memberships, result.centers, result.feature_weights
    assert not any(table.flags.writeable for table in tables)


def test_params_repeat_the_fit(iris):
    X, _ = iris
    result = vsfcm.fit(X, 3, preset="paper", separation=0.01)
    assert {"m": 2, "scale": "minmax", "init": "cdci"}.items() <= result.params.items()
    assert_array_equal(vsfcm.fit(X, 3, **result.params).memberships, result.memberships)
    assert "method='vsfcm', preset='paper', m=2" in repr(result)


def test_the_summary_names_what_sets_a_cluster_apart():
    X = np.random.default_rng(0).normal(size=(300, 4))
    X[:100, 2] -= 12
    X[:, 3] = 0
    small, large = sorted(vsfcm.fit(X, 2).summary(), key=lambda cluster: cluster.size)
    assert (small.size, large.size) == (100, 200)
    assert small.features[0].name == "feature 2"
    assert small.features[0].contrast == pytest.approx((-12 - X[:, 2].mean()) / X[:, 2].std(), 0.1)
