"""The tiled, vectorised pass against plain NumPy, over odd shapes, on every SIMD level."""

from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import reference
import vsfcm

pytestmark = pytest.mark.filterwarnings("ignore::vsfcm.CollapseWarning")

ITERATIONS = 2
WIDTHS = (1, 2, 3, 5, 8, 15, 16, 17, 32, 70, 270)
fuzzifiers = st.sampled_from([1.1, 1.3, 1.5, 2.0, 3.0, 4.5])


class Case(NamedTuple):
    X: np.ndarray
    start: np.ndarray
    weights: np.ndarray | None

    @property
    def row_weights(self):
        return np.ones(len(self.X)) if self.weights is None else self.weights

    def fit(self, **keywords):
        keywords = {"scale": None, "max_iter": ITERATIONS, "tol": 0, "missing": "ignore"} | keywords
        if not np.isnan(self.X).any():
            del keywords["missing"]
        return vsfcm.fit(
            self.X, len(self.start), init=self.start, sample_weight=self.weights, **keywords
        )


@st.composite
def cases(draw, gaps=True, ties=True, least_width=1):
    """Sizes fall on either side of a vector, a line, a tile and a block of clusters or features."""
    n = draw(st.sampled_from([12, 31, 32, 33, 65, 255, 257, 700]))
    d = draw(st.sampled_from([d for d in WIDTHS if d >= least_width]))
    c = draw(st.sampled_from([1, 2, 3, 4, 5, 7, 9]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    X = rng.normal(size=(n, d)) + 2 * rng.integers(0, 3, (n, 1)) + rng.normal(size=d)
    on_rows = ties and draw(st.booleans())
    if on_rows:
        X = np.round(X)[rng.integers(0, n, n)]
    distinct = np.unique(X, axis=0)
    assume(len(distinct) > c and np.ptp(X, axis=0).all())
    start = rng.permutation(distinct)[:c] + (0 if on_rows else rng.normal(size=(c, d)) / 4)
    if gaps and not on_rows and draw(st.booleans()):
        X[:, 1:][rng.random((n, d - 1)) < 0.15] = np.nan
    return Case(X, start, rng.uniform(0.1, 30, n) if draw(st.booleans()) else None)


def assert_agree(result, expected, tolerance=1e-9):
    assert_allclose(joined(result), expected.centers, atol=tolerance)
    assert_allclose(result.memberships, expected.memberships, rtol=0, atol=tolerance)
    assert result.objective == pytest.approx(expected.objective, rel=tolerance, abs=tolerance)


def joined(result):
    return np.hstack(result.centers) if isinstance(result.centers, list) else result.centers


@given(cases(), fuzzifiers)
def test_fcm(simd_level, case, m):
    result = case.fit(method="fcm", m=m)
    assert_agree(result, reference.fcm(case.X, case.start, m, ITERATIONS, case.row_weights))
    assert_array_equal(result.labels, result.memberships.argmax(axis=1))


@given(cases(ties=False), st.sampled_from([1.3, 2.0, 3.0]), st.sampled_from(["fcm", "scad2"]))
def test_float32_follows_float64(simd_level, case, m, method):
    single = case._replace(X=case.X.astype(np.float32))
    result = single.fit(method=method, m=m, max_iter=1)
    expected = case._replace(X=single.X.astype(float)).fit(method=method, m=m, max_iter=1)
    assert result.memberships.dtype == np.float32
    assert_agree(result, expected, 2e-3 if method == "scad2" else 1e-4)


@given(cases(ties=False), fuzzifiers, st.sampled_from([1.5, 2, 4]), st.sampled_from([0, 0.01]))
def test_vsfcm(simd_level, case, m, t, eta):
    assume(len(case.X) > 30 and m > 1.1)
    result = case.fit(m=m, weight_exponent=t, weight_penalty=0.5, separation=eta)
    expected = reference.vsfcm(case.X, case.start, m, ITERATIONS, case.row_weights, t, 0.5, eta)
    assert_agree(result, expected)
    assert_allclose(result.feature_weights, expected.weights, rtol=0, atol=1e-9)


@given(cases(), fuzzifiers, st.floats(0.5, 8))
def test_noise_clustering(simd_level, case, m, delta):
    result = case.fit(method="noise", m=m, noise_distance=delta)
    expected = reference.fcm(case.X, case.start, m, ITERATIONS, case.row_weights, noise=delta)
    assert_agree(result, expected)
    lead = 1 - expected.memberships.sum(axis=1) - expected.memberships.max(axis=1)
    clear = abs(lead) > 1e-9
    assert_array_equal((result.labels == -1)[clear], (lead > 0)[clear])


@given(cases(gaps=False, ties=False), fuzzifiers, st.sampled_from([0, 1, 3]), fuzzifiers)
def test_pfcm(simd_level, case, m, a, e):
    assume(len(case.X) > 60)
    result = case.fit(
        method="pfcm", m=m, membership_weight=a, typicality_weight=0.7, typicality_exponent=e
    )
    expected = reference.pfcm(case.X, case.start, m, ITERATIONS, case.row_weights, a, 0.7, e)
    assert_agree(result, expected)


@given(
    cases(gaps=False, ties=False, least_width=3),
    fuzzifiers,
    st.integers(2, 3),
    st.sampled_from([0, 0.4, 1]),
    st.sampled_from([None, 2, 3.5]),
)
def test_views(simd_level, case, m, count, strength, q):
    views, start = (np.array_split(table, count, axis=1) for table in (case.X, case.start))
    eta = strength * (count - 1) / count
    keywords = {"method": "co-fkm"} if q is None else {"weight_exponent": q}
    keywords |= {"preset": "paper", "scale": None, "max_iter": ITERATIONS, "tol": 0}
    result = vsfcm.fit_multiview(
        views, len(start[0]), m=m, init=start, collaboration=eta, **keywords
    )
    expected, view_memberships = reference.multiview(views, start, m, ITERATIONS, eta, q)
    assert_allclose(result.view_weights, expected.weights, rtol=0, atol=1e-9)
    assert_allclose(result.view_memberships, view_memberships, rtol=0, atol=1e-9)
    assert_agree(result, expected)


@given(
    cases(gaps=False, least_width=3),
    st.sampled_from(["minmax", "standard", "log", "row-l2", "row-zscore", None]),
    st.sampled_from(["C", "F"]),
)
def test_scalings(simd_level, case, scale, order):
    X = np.array(abs(case.X), order=order)
    X[0], X[1] = 0, 2.5
    result = vsfcm.fit(X, 1, method="fcm", scale=scale, m=2)
    expected = reference.scaled(X, scale)
    assume(np.ptp(expected, axis=0).all())
    assert_allclose(result.scaled(X), expected - expected.mean(axis=0), rtol=0, atol=1e-12)


@pytest.mark.parametrize("method", ["fcm", "scad2"])
@pytest.mark.parametrize(("dtype", "spread"), [(np.float64, 1e-9), (np.float32, 1e-3)])
def test_wide_distances_keep_their_digits_near_a_center(simd_level, method, dtype, spread):
    rng = np.random.default_rng(0)
    centers = rng.uniform(-1, 1, (4, 100))
    X = (np.repeat(centers, 40, axis=0) + spread * rng.normal(size=(160, 100))).astype(dtype)
    X = np.vstack([X, centers.astype(dtype)])
    keywords = {"scale": None, "m": 2, "init": X[-4:], "viewpoints": X[-4:]}
    result = vsfcm.fit(X, 4, method=method, **keywords)
    weights = 1 if method == "fcm" else result.feature_weights**2
    expected = (reference.squares(X.astype(float), result.centers) * weights).sum(axis=2)
    assert_allclose(result.distances(X)[:-4], expected[:-4], rtol=1e-3)


@pytest.mark.parametrize("shape", [(60_000, 3, 5), (3_000, 130, 9), (600, 530, 27)])
def test_many_chunks_agree_with_the_reference(simd_level, shape):
    n, d, c = shape
    X = np.random.default_rng(0).normal(size=(n, d)) + np.arange(n)[:, None] % 3
    case = Case(X, X[:c], None)
    expected = reference.fcm(X, case.start, 1.4, ITERATIONS, case.row_weights)
    assert_agree(case.fit(method="fcm", m=1.4), expected)


@pytest.mark.parametrize(
    ("method", "plain"), [("gk", reference.gustafson_kessel), ("gath-geva", reference.gath_geva)]
)
@pytest.mark.parametrize(("n", "d", "m"), [(90, 1, 2), (301, 3, 2), (700, 6, 1.4), (2500, 17, 1.3)])
def test_tilted_clusters_agree_with_the_reference(simd_level, method, plain, n, d, m):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(n, d)) + 3 * (np.arange(n)[:, None] % 3)) @ rng.normal(size=(d, d))
    case = Case(X, X[:3], rng.uniform(0.5, 2, n))
    expected = plain(X, case.start, m, ITERATIONS, case.row_weights)
    assert_agree(case.fit(method=method, m=m), expected)
