import _thread
import dataclasses
import pickle
import threading
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import minmax_scale

import reference_density as reference
import vsfcm

METHODS = ["cdci", "hdcci", "density_peaks"]


def blobs(rng, n, d):
    return rng.uniform(-10, 10, (4, d))[rng.integers(4, size=n)] + rng.normal(size=(n, d))


KINDS = {
    "blobs": blobs,
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "grid": lambda rng, n, d: rng.integers(12, size=(n, d)).astype(float),
    "flags": lambda rng, n, d: (rng.random((n, d)) < 0.2).astype(float),
    "repeats": lambda rng, n, d: blobs(rng, n, d)[rng.zipf(1.2, n) % n],
    "heavy tails": lambda rng, n, d: rng.standard_cauchy((n, d)) ** 3,
    "far groups": lambda rng, n, d: rng.normal(size=(n, d)) + 1e9 * rng.integers(3, size=(n, 1)),
    # Distances that differ by less than float32 can tell.
    "near ties": lambda rng, n, d: rng.integers(4, size=(n, d)) + 1e-8 * rng.random((n, d)),
}


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.integers(1, 10) | st.sampled_from([63, 64, 65, 129]) | st.integers(100, 420))
    d = draw(st.integers(1, 4) | st.integers(5, 20) | st.sampled_from([64, 65, 200]))
    X = KINDS[draw(st.sampled_from(sorted(KINDS)))](rng, n, d)
    return X, min(draw(st.integers(1, 12)), len(np.unique(X, axis=0)))


def assert_matches(result, expected):
    for name, value in expected.items():
        assert_allclose(getattr(result, name), value, rtol=1e-13, err_msg=name)


def assert_same_bits(result, expected):
    for name, value in vars(expected).items():
        assert_array_equal(getattr(result, name), value, err_msg=name)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40)
@given(problem=problems())
def test_agrees_with_the_reference(simd_level, method, problem):
    X, c = problem
    result = getattr(vsfcm, method)(X, c)
    assert_matches(result, getattr(reference, method)(X, c))
    assert_array_equal(result.centers, X[result.indices])


@pytest.mark.parametrize(
    ("kind", "d", "method"), list(zip(KINDS, [2, 1, 3, 14, 2, 3, 13, 5], cycle(METHODS)))
)
def test_deep_trees_agree_with_the_reference(kind, d, method):
    X = KINDS[kind](np.random.default_rng(d), 2100, d)
    assert_matches(getattr(vsfcm, method)(X, 5), getattr(reference, method)(X, 5))


@pytest.mark.parametrize("kind", ["uniform", "grid"])
def test_a_walk_that_ends_short_adds_the_farthest_rows(kind):
    X = KINDS[kind](np.random.default_rng(0), 600, 2)
    c = min(400, len(np.unique(X, axis=0)))
    assert_matches(vsfcm.cdci(X, c), reference.cdci(X, c))


def test_rows_too_wide_to_keep_packed_agree_with_the_reference():
    X = KINDS["grid"](np.random.default_rng(0), 200, 6)
    wide = np.zeros((200, 60_000))
    wide[:, ::10_001] = X
    assert_matches(vsfcm.cdci(wide, 3), reference.cdci(X, 3))


@pytest.mark.parametrize("cutoff", [1e-300, 1, 2.0, np.float32(5), 1e300])
def test_a_given_cutoff_agrees_with_the_reference(simd_level, cutoff):
    X = KINDS["grid"](np.random.default_rng(0), 300, 3)
    assert_matches(vsfcm.density_peaks(X, 4, cutoff), reference.density_peaks(X, 4, float(cutoff)))


@pytest.mark.parametrize(
    ("load", "cutoff", "rows"),
    [(load_iris, 0.098689, [7, 94, 140]), (load_wine, 0.376414, [12, 148, 90])],
)
def test_cdci_finds_the_known_starts(simd_level, load, cutoff, rows):
    result = vsfcm.cdci(minmax_scale(load().data), 3)
    assert result.cutoff == pytest.approx(cutoff, abs=5e-7)
    assert result.indices.tolist() == rows


def test_hdcci_finds_the_known_start_on_iris(iris):
    result = vsfcm.hdcci(iris[0], 3)
    assert result.cutoff == pytest.approx(2.361732, abs=5e-7)
    assert result.indices.tolist() == [72, 23, 131]


def test_dpc_finds_the_known_clusters_on_iris(iris):
    X, y = iris
    default = vsfcm.density_peaks(X, 3)
    assert default.cutoff == pytest.approx(0.316228, abs=5e-7)
    assert default.indices.tolist() == [27, 99, 120]
    result = vsfcm.density_peaks(X, 3, cutoff=0.55)
    assert result.indices.tolist() == [7, 78, 112]
    assert np.bincount(result.labels).tolist() == [50, 64, 36]
    assert np.mean(result.labels == y) == pytest.approx(0.9067, abs=5e-5)
    assert result.halo.sum() == 81


def test_a_long_line_has_the_densities_that_counting_gives():
    # Too many pairs lie near the cut-off to keep, and each distance is shared by thousands.
    n = 200_000
    line = np.random.default_rng(0).permutation(n)
    cutoff = 1 + np.searchsorted(np.cumsum(np.arange(n - 1, 0, -1)), n * (n - 1) // 100)
    result = vsfcm.cdci(line, 2)
    assert result.cutoff == cutoff
    assert_array_equal(result.rho, sum(np.minimum(s, cutoff - 1) for s in (line, n - 1 - line)))


@pytest.mark.parametrize(("kind", "d"), [("blobs", 2), ("flags", 30), ("uniform", 130)])
def test_threads_and_instruction_sets_give_the_same_bits(monkeypatch, kind, d):
    X = KINDS[kind](np.random.default_rng(0), 3000, d)
    expected = vsfcm.density_peaks(X, 5, n_threads=1)
    for level in vsfcm._core.simd_levels():
        monkeypatch.setenv("VSFCM_SIMD", level)
        for n_threads in (2, 7):
            assert_same_bits(vsfcm.density_peaks(X, 5, n_threads=n_threads), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("factor", "offset"), [(1e200, 0), (1e-200, 0), (1e-305, 0), (1, [1e9, 0, -1e9])]
)
def test_units_and_origin_do_not_matter(method, factor, offset):
    X = blobs(np.random.default_rng(0), 300, 3)
    expected, result = (getattr(vsfcm, method)(data, 4) for data in (X, X * factor + offset))
    assert_array_equal(result.indices, expected.indices)
    assert_array_equal(result.rho, expected.rho)
    assert_allclose(result.delta / factor, expected.delta, rtol=1e-5)


def test_one_huge_value_leaves_the_other_distances_exact():
    X = blobs(np.random.default_rng(0), 300, 3)
    X[17, 1] = 1e150
    assert_matches(vsfcm.cdci(X, 4), reference.cdci(X, 4))


def test_a_third_of_the_rows_equal_gives_distinct_centers():
    X = blobs(np.random.default_rng(0), 300, 2)
    X[:100] = X[0]
    for method in METHODS:
        result = getattr(vsfcm, method)(X, 20)
        assert result.cutoff > 0
        assert len(np.unique(result.centers, axis=0)) == 20


@pytest.mark.parametrize("X", [[[3.0, 4.0]], [0.0, -0.0, 0.0]])
def test_a_single_point_is_its_own_cluster(X):
    result = vsfcm.density_peaks(X, 1)
    assert (result.indices.tolist(), result.cutoff) == ([0], 0)
    assert not np.any([result.rho, result.delta, result.tau, result.labels, result.halo])


@pytest.mark.parametrize(
    "hold",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda X: X.astype(np.uint8),
        lambda X: X.astype(np.float32),
        lambda X: X.astype(">f8"),
        lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
        lambda X: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    ],
)
def test_any_layout_gives_the_same_result(hold):
    X = KINDS["grid"](np.random.default_rng(0), 100, 3)
    assert_same_bits(vsfcm.cdci(hold(X), 3), vsfcm.cdci(X, 3))


def test_the_result_is_immutable_even_after_pickling(iris):
    original = vsfcm.density_peaks(iris[0], 3)
    copy = pickle.loads(pickle.dumps(original))
    assert_same_bits(copy, original)
    assert repr(copy) == "PeakClusters(rows=150, cutoff=0.316228, indices=[27, 99, 120])"
    for result in (original, copy):
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.cutoff = 1.0
        with pytest.raises(ValueError, match="read-only"):
            result.rho[0] = 1


@pytest.mark.parametrize(("value", "words"), [(np.nan, "NaN"), (-np.inf, "-inf")])
def test_the_first_non_finite_cell_is_named(value, words):
    X = np.random.default_rng(0).random((50_000, 20))
    X[[30_000, 45_000], [7, 2]] = value
    with pytest.raises(ValueError, match=rf"X\[30000, 7\].*{words}"):
        vsfcm.cdci(X, 3)


@pytest.mark.parametrize(
    ("X", "c", "cutoff", "error", "words"),
    [
        ([1, 1, 2], 3, "auto", ValueError, "c=3.* 2"),
        ([1, 2], 0, "auto", ValueError, "c must be"),
        ([1, 2], 1.5, "auto", TypeError, "c must be"),
        ([1, 2], 1, 0, ValueError, "cutoff must be"),
        ([1, 2], 1, np.nan, ValueError, "cutoff must be"),
        ([1, 2], 1, "2%", ValueError, "cutoff must be"),
        ([1, 2], 1, None, TypeError, "cutoff must be"),
        ([-1e308, 1e308], 1, "auto", ValueError, "overflow"),
        ([0, 1, 2, 3, 1e308], 1, 10, ValueError, "overflow"),
        ([0, 1e-200, 2e-200, 1e200], 2, "auto", ValueError, "extreme values"),
    ],
)
def test_bad_input_is_refused(X, c, cutoff, error, words):
    with pytest.raises(error, match=words):
        vsfcm.density_peaks(X, c, cutoff)


def test_an_interrupt_stops_a_long_call_and_the_next_works(iris):
    X = np.random.default_rng(0).random((400_000, 16))
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        vsfcm.cdci(X, 3)
    assert len(vsfcm.cdci(iris[0], 3).indices) == 3
