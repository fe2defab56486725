"""Wide tables take their own paths: single rows, strips of columns, spans of features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
import vsfcm

pytestmark = pytest.mark.filterwarnings("ignore::vsfcm.CollapseWarning")

SCALES = ["auto", "standard", "log", "row-l2", "row-zscore", None]


def wide(rows=70, columns=701):
    rng = np.random.default_rng(0)
    return rng.gamma(20, size=(4, columns))[np.arange(rows) % 4] + rng.random((rows, columns)) * 9


def assert_single_rows_match(result, take, tolerance=1e-11):
    for output in result.predict_proba, result.distances, result.typicality:
        together = output(take(slice(None)))
        for rows in slice(0, 1), slice(4, 7):
            assert_allclose(output(take(rows)), together[rows], rtol=tolerance, atol=1e-30)
    assert_array_equal(result.predict(take(slice(4, 7))), result.labels[4:7])


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("gaps", [False, True])
def test_a_single_row_is_placed_as_it_is_among_others(simd_level, scale, gaps):
    X = wide()
    X[:, 100] = 3
    if gaps:
        X[4, ::3] = X[5] = np.nan
    result = vsfcm.fit(X, 4, scale=scale, missing="ignore" if gaps else "raise")
    assert_single_rows_match(result, X.__getitem__)


@pytest.mark.parametrize("method", ["fcm", "essc", "pfcm", "noise"])
@pytest.mark.parametrize("dtype", ["f8", "f4", "u1"])
def test_single_rows_of_any_method_and_type(simd_level, method, dtype):
    X = wide().astype(dtype, order="F")
    result = vsfcm.fit(X, 4, method=method, m=1.5)
    assert_single_rows_match(result, X.__getitem__, 1e-4 if dtype == "f4" else 1e-11)


def test_single_rows_of_several_views(simd_level):
    views = np.array_split(wide(), 2, axis=1)
    result = vsfcm.fit_multiview(views, 4, method="co-fkm", scale=["log", "row-l2"], m=2)
    assert_single_rows_match(result, lambda rows: [view[rows] for view in views])


@pytest.mark.parametrize(("value", "words"), [(np.nan, "missing"), (np.inf, "inf"), (-2, "above")])
def test_a_single_row_names_its_bad_cell(simd_level, value, words):
    X = wide()
    result = vsfcm.fit(X, 4, scale="log")
    X[1, 700] = value
    with pytest.raises(ValueError, match=rf"X\[1, 700\].*{words}"):
        result.predict(X[:2])


def test_a_single_row_is_clipped_or_refused_as_others_are():
    X = wide()
    X[4, 650] = 1e9
    with pytest.warns(vsfcm.ClippingWarning):
        result = vsfcm.fit(X, 4)
    with pytest.warns(vsfcm.ClippingWarning, match=r"set aside 1 cell.*X\[0, 650\]"):
        assert_allclose(result.predict_proba(X[4:5]), result.memberships[4:5], rtol=1e-11)
    with pytest.raises(ValueError, match="row 1 lies so far"):
        result.predict(X[:2] * [[1], [1e200]])


@pytest.mark.parametrize("scale", ["minmax", "standard", "log"])
@pytest.mark.parametrize("dtype", ["f8", "i4"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_every_strip_of_columns_is_scaled(simd_level, scale, dtype, order):
    X = wide(300).astype(dtype, order=order)
    expected = reference.scaled(X.astype(float), scale)
    result = vsfcm.fit(X, 1, method="fcm", scale=scale, m=2)
    assert_allclose(result.scaled(X), expected - expected.mean(axis=0), rtol=0, atol=1e-12)


def test_cells_of_different_strips_are_named_in_the_order_of_their_rows():
    X = wide()
    X[9, 3] = X[2, 690] = 1e9
    with pytest.warns(vsfcm.ClippingWarning, match=r"2 cells.*X\[2, 690\].*X\[9, 3\]"):
        vsfcm.fit(X, 4)
    X[9, 3] = X[2, 690] = np.nan
    with pytest.raises(ValueError, match=r"views\[1\]\[2, 290\]"):
        vsfcm.fit_multiview([X[:, :400], X[:, 400:]], 4)
