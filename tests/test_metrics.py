import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from scipy.special import entr
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from vsfcm import metrics


def plain_memberships(X, centers):
    closeness = 1 / np.maximum(cdist(X, centers, "sqeuclidean"), 1e-300)
    return closeness / closeness.sum(axis=1, keepdims=True)


def plain_xie_beni(X, u, centers, m):
    scatter = (u**m * cdist(X, centers, "sqeuclidean")).sum()
    return scatter / len(X) / pdist(centers, "sqeuclidean").min()


def plain_fukuyama_sugeno(X, u, centers, m):
    spread = ((centers - X.mean(axis=0)) ** 2).sum(axis=1)
    return (u**m * (cdist(X, centers, "sqeuclidean") - spread)).sum()


def plain_silhouette(X, u):
    kept = u.max(axis=1) >= 1 - u.sum(axis=1)
    X, u = X[kept], u[kept]
    labels = u.argmax(axis=1)
    if not 1 < len(set(labels)) < len(X):
        return 0.0
    second, first = np.sort(u, axis=1)[:, -2:].T
    silhouettes = silhouette_samples(cdist(X, X), labels, metric="precomputed")
    return np.average(silhouettes, weights=first - second)


def plain_eari(y, u):
    a, b = np.triu_indices(len(y), 1)
    minima = np.minimum(u[a, :, None], u[b, None, :])
    diagonal = np.eye(u.shape[1], dtype=bool)
    same, different = minima[:, diagonal].max(axis=1), minima[:, ~diagonal].max(axis=1, initial=0)
    together = y[a] == y[b]
    e, f = same[together].sum(), different[together].sum()
    g, h = same[~together].sum(), different[~together].sum()
    expected = (e + f) * (e + g) / (e + f + g + h)
    return (e - expected) / (e + (f + g) / 2 - expected) if f + g else 1.0


def blobs(n, d=5, c=4, seed=0):
    X, y, centers = make_blobs(
        n, d, centers=c, cluster_std=3, random_state=seed, return_centers=True
    )
    return X, y, plain_memberships(X, centers), centers


@pytest.fixture(scope="module")
def iris_fcm():
    X, y = load_iris(return_X_y=True)
    centers = X[[0, 50, 100]]
    for _ in range(200):
        mass = plain_memberships(X, centers) ** 2
        centers = mass.T @ X / mass.sum(axis=0)[:, None]
    return X, y, plain_memberships(X, centers), centers


def all_indices(X, y, u, centers, m=2.0, **options):
    return {
        "extended_adjusted_rand": metrics.extended_adjusted_rand(y, u, **options),
        "xie_beni": metrics.xie_beni(X, u, centers, m, **options),
        "fukuyama_sugeno": metrics.fukuyama_sugeno(X, u, centers, m, **options),
        "fuzzy_silhouette": metrics.fuzzy_silhouette(X, u, **options),
        "partition_coefficient": metrics.partition_coefficient(u, **options),
        "modified_partition_coefficient": metrics.modified_partition_coefficient(u, **options),
        "partition_entropy": metrics.partition_entropy(u, **options),
    }


IRIS_FUZZY_INDICES = {
    "extended_adjusted_rand": 0.615855,
    "xie_beni": 0.136908,
    "fukuyama_sugeno": -444.563902,
    "fuzzy_silhouette": 0.620774,
    "partition_coefficient": 0.783397,
    "modified_partition_coefficient": 0.675096,
    "partition_entropy": 0.395492,
}


def test_indices_of_fcm_on_iris_have_their_known_values(iris_fcm, simd_level):
    _, y, u, _ = iris_fcm
    assert all_indices(*iris_fcm) == pytest.approx(IRIS_FUZZY_INDICES, abs=1e-6)
    assert metrics.classification_rate(y, u.argmax(axis=1)) == pytest.approx(0.893333, abs=1e-6)


@settings(max_examples=25)
@given(
    n=st.integers(2, 170),
    d=st.integers(1, 20),
    c=st.integers(2, 11),
    m=st.sampled_from([1.05, 2.0, 3.5]),
    noisy=st.booleans(),
    seed=st.integers(0, 2**32),
)
def test_kernels_agree_with_plain_formulas(simd_level, n, d, c, m, noisy, seed):
    rng = np.random.default_rng(seed)
    X, centers, y = rng.normal(size=(n, d)), rng.normal(size=(c, d)), rng.integers(-1, 3, n)
    u = rng.dirichlet(np.full(c + noisy, 0.3), n)[:, :c]
    coefficient = (u**2).sum() / n
    assert all_indices(X, y, u, centers, m) == pytest.approx(
        {
            "extended_adjusted_rand": plain_eari(y, u),
            "xie_beni": plain_xie_beni(X, u, centers, m),
            "fukuyama_sugeno": plain_fukuyama_sugeno(X, u, centers, m),
            "fuzzy_silhouette": plain_silhouette(X, u),
            "partition_coefficient": coefficient,
            "modified_partition_coefficient": (c * coefficient - 1) / (c - 1),
            "partition_entropy": entr(u).sum() / n,
        },
        rel=1e-9,
        abs=1e-11,
    )


def test_crisp_memberships_give_the_crisp_indices(simd_level):
    _, y, u, _ = blobs(500)
    labels = u.argmax(axis=1)
    crisp = np.eye(4, dtype=bool)[labels]
    assert metrics.extended_adjusted_rand(y, crisp) == pytest.approx(adjusted_rand_score(y, labels))
    assert (metrics.partition_coefficient(crisp), metrics.partition_entropy(crisp)) == (1, 0)


def test_long_tables_are_sampled_closely_and_by_the_seed():
    X, y, u, _ = blobs(12_000)
    order = np.argsort(y)
    X, y, u = X[order], y[order], u[order]
    for index, data, error in [
        (metrics.fuzzy_silhouette, X, 0.01),
        (metrics.extended_adjusted_rand, y, 0.002),
    ]:
        exact = index(data, u, sample_size=None)
        estimates = [index(data, u, random_state=seed) for seed in (0, 0, 1)]
        assert estimates == pytest.approx([exact] * 3, abs=error)
        assert estimates[0] == estimates[1] != estimates[2]
        assert index(data, u, sample_size=500) == pytest.approx(exact, abs=0.04)


def test_the_silhouettes_sample_keeps_a_tiny_neighbouring_cluster():
    rng = np.random.default_rng(0)
    X = np.concatenate([rng.normal(0, 1, 3000), rng.normal(1000, 1, 3000), [3.0, 3.1]])
    u = np.eye(3)[np.repeat([0, 1, 2], [3000, 3000, 2])]
    sampled = metrics.fuzzy_silhouette(X, u, sample_size=400)
    assert sampled == pytest.approx(metrics.fuzzy_silhouette(X, u, sample_size=None), abs=0.03)


def test_any_number_of_threads_gives_the_same_bits():
    data = blobs(40_000)
    one, two, seven = (all_indices(*data, n_threads=n) for n in (1, 2, 7))
    assert one == two == seven


@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_ratios_do_not_depend_on_the_unit(iris_fcm, factor):
    X, _, u, centers = iris_fcm
    assert metrics.xie_beni(X * factor, u, centers * factor) == pytest.approx(0.136908, abs=1e-6)
    assert metrics.fuzzy_silhouette(X * factor, u) == pytest.approx(0.620774, abs=1e-6)


def test_a_far_origin_changes_nothing(iris_fcm):
    X, y, u, centers = iris_fcm
    assert all_indices(X + 1e9, y, u, centers + 1e9) == pytest.approx(IRIS_FUZZY_INDICES, rel=1e-5)


@pytest.mark.parametrize(
    "hold",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda values: np.repeat(values, 2, axis=1)[:, ::2],
        lambda values: values.astype(">f8"),
        lambda values: values.astype(np.float32),
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_tables_may_be_held_in_any_form(iris_fcm, hold):
    X, y, u, centers = iris_fcm
    indices = all_indices(hold(X), y, hold(u), hold(centers))
    assert indices == pytest.approx(IRIS_FUZZY_INDICES, rel=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        lambda y: np.array(["setosa", "versicolor", "virginica"])[y],
        lambda y: [(1, "1", b"1")[label] for label in y],
        lambda y: [("genus", label) for label in y],
        lambda y: pd.Series(y).astype(str).astype("category"),
        lambda y: pl.Series(y).cast(pl.String),
        lambda y: (y - 1.5)[:, np.newaxis],
        lambda y: y - 1,
    ],
)
def test_labels_may_be_any_hashable_values(iris_fcm, name):
    _, y, u, _ = iris_fcm
    assert metrics.classification_rate(name(y), name(u.argmax(axis=1))) == 134 / 150
    assert metrics.extended_adjusted_rand(name(y), u) == pytest.approx(0.615855, abs=1e-6)


def test_each_class_is_matched_to_one_cluster_at_most():
    assert metrics.classification_rate([0, 0, 0, 1, 1, 1], [5, 5, -1, 7, 7, 8]) == 4 / 6
    assert metrics.classification_rate([0, 1, 2, 2], [0, 0, 0, 0]) == 2 / 4


def test_degenerate_partitions_have_defined_values():
    X, halves, one = np.arange(4.0), np.full((4, 2), 0.5), np.ones((4, 1))
    assert metrics.xie_beni(X, halves, [1.5, 1.5]) == np.inf
    assert metrics.fukuyama_sugeno(X, one, [1.5]) == 5
    assert metrics.extended_adjusted_rand([0, 0, 0, 0], one) == 1
    assert metrics.extended_adjusted_rand([0, 0, 1, 1], one) == 0
    for u in (halves, one, np.eye(4), np.zeros((4, 2))):
        assert metrics.fuzzy_silhouette(X, u) == 0
    assert metrics.fuzzy_silhouette(np.zeros(4), np.eye(2)[[0, 0, 1, 1]]) == 0


X4, U4, CENTERS = np.arange(8.0).reshape(4, 2), np.eye(2)[[0, 0, 1, 1]], [[1, 2], [5, 6]]
GAPPY = np.where(X4 == 5, np.nan, X4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.xie_beni(GAPPY, U4, CENTERS), r"X\[2, 1\].* is NaN"),
        (lambda: metrics.sammon(GAPPY), r"X\[2, 1\].* is NaN"),
        (lambda: metrics.fuzzy_silhouette(X4[:3], U4), r"X has 3 rows.*\(4, 2\)"),
        (lambda: metrics.xie_beni(X4, U4, [[1, 2]]), r"centers has shape \(1, 2\).*\(2, 2\)"),
        (lambda: metrics.xie_beni(X4, U4, GAPPY[1:3]), r"centers\[1, 1\] is NaN"),
        (lambda: metrics.xie_beni(X4, U4, CENTERS, m=1), "m must be .* above 1"),
        (lambda: metrics.xie_beni(X4, U4, CENTERS, m=np.nan), "m must be .* above 1"),
        (lambda: metrics.xie_beni(X4, U4, CENTERS, m="auto"), "m must be .* above 1"),
        (lambda: metrics.xie_beni(X4, U4[:, :1], CENTERS[:1]), "two clusters"),
        (lambda: metrics.modified_partition_coefficient(np.ones((4, 1))), "two clusters"),
        (lambda: metrics.partition_entropy(U4.T), "row 0 of memberships.*sums to 2.*a row a"),
        (lambda: metrics.partition_entropy(U4 - 0.25), "row 0 of memberships.*holds -0.25"),
        (lambda: metrics.partition_entropy(U4 * GAPPY * 0), "row 2 of memberships.*NaN"),
        (lambda: metrics.extended_adjusted_rand([0, 1], U4), "y has 2 rows"),
        (lambda: metrics.extended_adjusted_rand(U4, U4), r"y has shape \(4, 2\)"),
        (lambda: metrics.fuzzy_silhouette(X4, U4, sample_size=0.5), "sample_size must be"),
        (lambda: metrics.classification_rate([0, 1], [0]), "y has 2 rows and labels 1"),
        (lambda: metrics.classification_rate([], []), "at least one"),
        (lambda: metrics.classification_rate("ab", [0, 1]), "y must be a sequence"),
        (lambda: metrics.classification_rate([0, 1], [[0], [1]]), "labels must hold one hashable"),
        (lambda: metrics.classification_rate(GAPPY[:, 1], range(4)), r"y\[2\] is missing"),
        (lambda: metrics.classification_rate(["a", np.nan], [0, 1]), r"y\[1\] is missing"),
        (lambda: metrics.classification_rate(["a", pd.NA], [0, 1]), r"y\[1\] is missing"),
        (lambda: metrics.classification_rate(np.ma.masked_equal([0, 1], 1), [0, 1]), "missing"),
        (lambda: metrics.classification_rate(range(3000), range(3000)), "3000 distinct values"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_the_module_loads_on_first_use_and_without_scipy():
    script = """
import sys, vsfcm
assert "vsfcm.metrics" not in sys.modules and "metrics" in dir(vsfcm)
assert vsfcm.metrics.partition_coefficient([[1, 0]]) == 1
assert not {"scipy", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float16])
def test_whole_numbers_give_the_result_of_their_floats(iris_fcm, dtype):
    X, y, u, centers = iris_fcm
    X, centers = np.round(10 * X), 10 * centers
    assert all_indices(X.astype(dtype), y, u, centers) == all_indices(X, y, u, centers)
