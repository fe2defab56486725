"""pandas, polars and Arrow frames give what the same numbers give as an array."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import vsfcm
from vsfcm._input.view import as_view

NAMES = ["a", "b", "c", "d"]
LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}


@pytest.fixture
def X(iris):
    return np.round(iris[0] * 10)


@pytest.fixture(params=LIBRARIES)
def make(request):
    return lambda values, names=NAMES, **more: LIBRARIES[request.param](
        {**dict(zip(names, values.T, strict=True)), **more}
    )


def test_a_frame_gives_the_arrays_result_and_its_names(X, make):
    result = vsfcm.fit(make(X), 3)
    assert_array_equal(result.memberships, vsfcm.fit(X, 3).memberships)
    assert result.feature_names == tuple(NAMES)
    assert {feature.name for feature in result.summary(4)[0].features} == set(NAMES)


def test_every_entry_point_takes_frames(X, make):
    result, frame = vsfcm.fit(X, 3), make(X)
    shares = make(result.memberships, "xyz")
    assert_array_equal(vsfcm.cdci(frame, 3).indices, vsfcm.cdci(X, 3).indices)
    assert vsfcm.metrics.evaluate(result, frame) == vsfcm.metrics.evaluate(result, X)
    assert vsfcm.metrics.xie_beni(frame, shares, make(result.centers)) == pytest.approx(
        vsfcm.metrics.xie_beni(X, result.memberships, result.centers)
    )
    views = vsfcm.fit_multiview([make(X[:, :2], "ab"), X[:, 2:]], 3)
    assert views.feature_names == [("a", "b"), None]
    assert_array_equal(views.labels, vsfcm.fit_multiview([X[:, :2], X[:, 2:]], 3).labels)


WITH_GAPS = {
    **{
        f"pandas {dtype}": lambda cells, dtype=dtype: pd.Series(cells, dtype=dtype)
        for dtype in ["Int8", "UInt64", "Float64", "int32[pyarrow]", "double[pyarrow]", object]
    },
    "pandas sparse": lambda cells: pd.Series(cells, dtype=float).astype("Sparse[float]"),
    "pandas NA objects": lambda cells: pd.Series(cells, dtype="Int64").astype(object),
    "pandas decimals": lambda cells: pd.Series([x and Decimal(x) for x in cells]),
    "pandas Arrow decimals": lambda cells: pd.Series(cells, dtype=pd.ArrowDtype(pa.decimal128(9))),
    **{
        f"polars {dtype}": lambda cells, dtype=dtype: pl.Series(cells, dtype=dtype)
        for dtype in [pl.Int8, pl.UInt64, pl.Int128, pl.Float64, pl.Decimal(9, 2), pl.Object]
    },
    "Arrow integers": lambda cells: pa.table({"a": cells}),
    "Arrow decimals": lambda cells: pa.table({"a": pa.array(cells, pa.decimal128(9))}),
}


@pytest.mark.parametrize("kind", WITH_GAPS)
def test_nulls_are_gaps(kind):
    column = WITH_GAPS[kind]([3, None, 0, 7])
    values = as_view(column, "X").values
    assert values.dtype == np.float64
    assert_array_equal(values, [[3], [np.nan], [0], [7]])
    with pytest.raises(ValueError, match=r'row 1, column .*missing="ignore"'):
        vsfcm.fit(column, 2)
    assert vsfcm.fit(column, 2, method="fcm", missing="ignore").labels[1] == -1


@pytest.mark.parametrize("column", [pd.Series([1, 2j]), pd.Series([1.0, 2.0, "n/a"])])
def test_an_unusable_series_is_refused_by_name(column):
    with pytest.raises(TypeError, match="column 'note' of X"):
        vsfcm.fit(column.rename("note"), 1)


def test_a_bad_cell_is_named_by_its_column(X, make):
    X[7, 2] = np.inf
    with pytest.raises(ValueError, match="row 7, column 'c'"):
        vsfcm.fit(make(X), 3)


def test_empty_and_lazy_frames_are_refused(X, make):
    with pytest.raises(ValueError, match=r"shape \(0, 4\)"):
        vsfcm.fit(make(X[:0]), 3)
    with pytest.raises(ValueError, match=r"shape \(0, 0\)"):
        vsfcm.fit(make(X[:, :0], []), 3)
    with pytest.raises(TypeError, match=r"X\.collect\(\)"):
        vsfcm.fit(pl.LazyFrame(X), 3)


def test_new_rows_are_matched_by_name(X, make):
    result = vsfcm.fit(pd.DataFrame(X, columns=NAMES), 3)
    shuffled = make(X[:, ::-1], NAMES[::-1], note=["unused"] * len(X))
    assert_array_equal(result.predict_proba(shuffled), result.predict_proba(X))
    with pytest.raises(ValueError, match=r"lacks the columns \['c'\]"):
        result.predict(make(X, "abxd"))


def test_a_series_of_the_columns_is_one_row(X):
    frame = pd.DataFrame(X, columns=NAMES)
    result = vsfcm.fit(frame, 3)
    assert_array_equal(result.predict_proba(frame.iloc[60, ::-1]), result.predict_proba(X[60:61]))


def test_each_views_new_rows_are_matched_by_name(X, make):
    result = vsfcm.fit_multiview({1: make(X[:, :2], "ab"), 2: make(X[:, 2:], "cd")}, 3)
    assert_array_equal(result.predict({2: make(X), 1: make(X)}), result.labels)


@pytest.mark.parametrize("keyword", ["init", "viewpoints"])
def test_given_centers_are_matched_by_name(X, make, keyword):
    rows = X[[0, 60, 120]]
    result = vsfcm.fit(make(X), 3, **{keyword: make(rows[:, ::-1], NAMES[::-1])})
    assert_array_equal(result.centers, vsfcm.fit(X, 3, **{keyword: rows}).centers)


@pytest.mark.parametrize(
    "columns",
    [[3, 1, 2, 0], [0.5, np.nan, 2, 3], pd.MultiIndex.from_product([["a", "b"], [1, 2]])],
)
def test_names_need_not_be_text(X, columns):
    frame = pd.DataFrame(X, columns=columns)
    result = vsfcm.fit(frame, 3)
    assert_array_equal(result.predict(frame.iloc[:, ::-1]), result.labels)


def test_repeated_names_serve_only_in_the_same_order(X):
    frame = pd.DataFrame(X, columns=list("abac"))
    result = vsfcm.fit(frame, 3)
    assert_array_equal(result.predict(frame), vsfcm.fit(X, 3).labels)
    with pytest.raises(ValueError, match=r"\['a'\] repeat"):
        result.predict(frame.iloc[:, ::-1])


def test_rows_whose_indexes_disagree_are_refused(X):
    frame = pd.DataFrame(X)
    with pytest.raises(ValueError, match=r"views\[1\] and views\[2\].* row 0 is 0 in one and 149"):
        vsfcm.fit_multiview([X, frame, frame[::-1]], 3)
    with pytest.raises(ValueError, match="X and sample_weight have different indexes"):
        vsfcm.fit(frame, 3, sample_weight=frame[0][::-1])
    relabelled = frame.set_axis(frame.index.astype("Int64"))
    assert len(vsfcm.fit_multiview([frame, relabelled], 3).labels) == len(X)


def test_view_weights_may_be_a_series(X):
    weights = pd.Series({"petal": 3, "sepal": 1})
    result = vsfcm.fit_multiview({"sepal": X[:, :2], "petal": X[:, 2:]}, 3, view_weights=weights)
    assert result.view_weights == pytest.approx({"sepal": 0.25, "petal": 0.75})


def test_to_frame_keeps_the_index_and_is_the_users_to_change(X):
    frame = pd.DataFrame(X, index=pd.Index([f"row {j % 100}" for j in range(150)], name="id"))
    for result in vsfcm.fit(frame, 3), vsfcm.fit_multiview([X, frame], 3):
        table = result.to_frame()
        assert list(table) == ["label", "membership", "cluster_0", "cluster_1", "cluster_2"]
        pd.testing.assert_index_equal(table.index, frame.index)
        assert_array_equal(table.iloc[:, 2:], result.memberships)
        assert_array_equal(table["membership"], result.memberships.max(axis=1))
        table.iloc[0, 0], table.index.name = 9, "changed"
        assert (result.labels[0], result.to_frame().index.name) == (0, "id")


def test_to_frame_answers_in_the_inputs_library(X, make):
    assert type(vsfcm.fit(make(X), 3).to_frame()) is type(make(X))
    assert isinstance(vsfcm.fit(X, 3).to_frame(), pd.DataFrame)
    assert isinstance(vsfcm.fit(make(X), 3).to_frame("polars"), pl.DataFrame)
    with pytest.raises(ValueError, match="library must be"):
        vsfcm.fit(X, 3).to_frame("excel")


def test_objects_are_read_across_blocks():
    values = np.arange(60_000.0).reshape(-1, 3)
    cells = np.asfortranarray(values).astype(object)
    cells[5, 1], cells[15_000, 0], cells[19_000, 2] = None, pd.NA, Decimal(57_002)
    values[5, 1] = values[15_000, 0] = np.nan
    assert_array_equal(as_view(cells, "X").values, values)
    cells[19_999, 1] = "12"
    with pytest.raises(TypeError, match="column 1 of X holds '12' in row 19999"):
        as_view(cells, "X")


def test_a_list_of_masked_rows_keeps_its_gaps():
    rows = list(np.ma.masked_equal([[1, 2], [3, -1]], -1))
    assert_array_equal(as_view(rows, "X").values, [[1, 2], [3, np.nan]])


def test_a_structured_arrays_fields_are_named_columns(X):
    records = np.rec.fromarrays([*X.T, ["text"] * len(X)], names=[*NAMES, "note"])
    result = vsfcm.fit(records[NAMES], 3)
    assert result.feature_names == tuple(NAMES)
    assert_array_equal(result.memberships, vsfcm.fit(X, 3).memberships)
    assert_array_equal(result.predict(records[["note", *NAMES[::-1]]]), result.labels)
    assert vsfcm.fit(records, 3).feature_names == (*NAMES, "note=text")
