"""A result's frames: the profile of each cluster, and the labels of any rows."""

from datetime import date

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import vsfcm
from test_sparse import Annotated


@pytest.fixture
def people():
    rng, group = default_rng(0), np.arange(90) % 3
    columns = {
        "spend": 100 * group + rng.normal(size=90),
        "size": np.where(rng.random(90) < 0.2, np.nan, rng.normal(size=90)),
        "city": np.where(rng.random(90) < 0.7, np.array(["Graz", "Linz", "Wien"])[group], "Graz"),
        "churned": rng.random(90) < 0.3,
        "name": [f"person {k}" for k in range(90)],
    }
    return pd.DataFrame(columns, index=np.arange(90) * 2)


@pytest.mark.parametrize("statistic", ["median", "mean"])
def test_a_profile_is_what_groupby_gives(people, statistic):
    result = vsfcm.fit(people[["spend"]], 3)
    found, groups = result.profile(people, statistic=statistic), people.groupby(result.labels)
    assert found.columns.tolist() == ["cluster_0", "cluster_1", "cluster_2", "all"]
    cities = ["city=Graz", "city=Linz", "city=Wien"]
    assert found.index.tolist() == ["size", "spend", f"size ({statistic})", *cities, "churned"]
    assert found.loc["size"].tolist() == [30, 30, 30, 90]
    assert_allclose(found.iloc[1:3, :3].T, groups[["spend", "size"]].agg(statistic))
    assert_allclose(found.iloc[1:3, 3], people[["spend", "size"]].agg(statistic))
    assert_allclose(
        found.iloc[3:6, :3].T, pd.crosstab(result.labels, people.city, normalize="index")
    )
    assert_allclose(found.loc["churned"], [*groups.churned.mean(), people.churned.mean()])


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_other_libraries_get_the_same_numbers_and_times_as_text(people, library):
    result, other = vsfcm.fit(people[["spend"]], 3), library(people.to_dict("list"))
    found = result.profile(other)
    assert type(found) is type(other)
    assert_allclose(found.to_pandas().set_index("feature"), result.profile(people))
    days = library({"day": pd.date_range("2024-01-01", periods=90).date.tolist()})
    assert result.profile(days).to_pandas()["all"].tolist() == ["90", "2024-02-15"]


def test_times_stay_times():
    days = pd.to_datetime(["2020-01-01", "2020-01-03", None, "2024-05-01"])
    frame = pd.DataFrame({"day": days, "wait": pd.to_timedelta([1, 3, 5, None], "h")})
    found = vsfcm.fit([0, 1, 10, 11], 2).profile(frame)
    assert found["cluster_0"].tolist() == [2, date(2020, 1, 2), pd.Timedelta("2h")]
    assert found["cluster_1"].tolist() == [2, date(2024, 5, 1), pd.Timedelta("5h")]


def test_numbers_beside_times_can_be_rounded(people):
    result = vsfcm.fit(people[["spend"]], 3)
    found = result.profile(people.assign(day=pd.date_range("2024-01-01", periods=90)))
    expected = result.profile(people).round(1)
    for rounded in found.round(1), round(found, 1), found.iloc[::-1].round(1):
        assert_array_equal(rounded.loc[expected.index].astype(float), expected)
        assert rounded.loc["day"].tolist() == found.loc["day"].tolist()
    assert_array_equal(found.T.infer_objects().round(1)["spend"], expected.loc["spend"])


@pytest.mark.parametrize("statistic", ["median", "mean"])
def test_sparse_columns_have_the_profile_of_dense_ones(statistic):
    rng = default_rng(0)
    X = rng.normal(size=(40, 30)) * (rng.random((40, 30)) < np.linspace(0, 1, 30))
    X[:, 9], X[3, 12], names = X[:, 9] > 0, np.nan, [f"gene {k}" for k in range(30)]
    result = vsfcm.fit(np.r_[np.nan, rng.random(39)], 3, missing="ignore")
    dense, stored = (
        result.profile(given, statistic=statistic, feature_names=names)
        for given in (X, sparse.csc_matrix(X))
    )
    pd.testing.assert_frame_equal(stored, dense)
    assert dense.loc["size"].iloc[:3].sum() == 39
    assert_allclose(dense["all"].iloc[11:], getattr(np, f"nan{statistic}")(X[:, 10:], axis=0))


def test_anndata_is_scanned_profiled_and_reported(tmp_path):
    rng, kinds = default_rng(0), np.arange(120) % 2
    counts = rng.poisson(np.where(np.arange(40) // 20 == kinds[:, None], 2, 0.1))
    cells = Annotated(sparse.csr_array(counts), [f"gene {k}" for k in range(40)])
    result = vsfcm.scan(cells, range(1, 4), ignore=["gene 0"]).best
    found = result.profile(cells, statistic="mean")
    assert_allclose(
        found.loc["gene 0"].iloc[:2], [counts[result.labels == i, 0].mean() for i in (0, 1)]
    )
    assert result.to_frame(cells).index.equals(cells.obs_names)
    result.report(cells, tmp_path / "cells.html", projection=["gene 0", "gene 30"], n_resamples=2)
    assert "<th>cell " in (tmp_path / "cells.html").read_text("utf-8")


def test_views_are_profiled_under_their_names(iris):
    views = {"sepal": iris[0][:, :2], "petal": iris[0][:, 2:]}
    found = vsfcm.fit_multiview(views, 3).profile(views)
    assert found.loc["petal: feature 1", "all"] == np.median(iris[0][:, 3])


def test_other_rows_are_refused_unless_the_model_is_alone(people, tmp_path):
    result = vsfcm.fit(people[["spend"]], 3)
    for rows, words in (
        (people[:50], "the 90 that were fitted"),
        (people[::-1], "different indexes"),
    ):
        with pytest.raises(ValueError, match=words):
            result.profile(rows)
    result.save(tmp_path / "model", rows=False)
    model = vsfcm.load(tmp_path / "model")
    assert len(model.labels) == 0
    pd.testing.assert_frame_equal(model.profile(people[::-1]), result.profile(people))


def test_new_rows_get_the_frame_of_the_fitted_ones(people):
    result = vsfcm.fit(people[["spend", "city"]], 3)
    pd.testing.assert_frame_equal(result.to_frame(people[5:9]), result.to_frame()[5:9])
    assert isinstance(result.to_frame(pl.DataFrame(people.to_dict("list"))), pl.DataFrame)
    assert isinstance(result.to_frame("polars"), pl.DataFrame)
    assert isinstance(result.to_frame(people, library="pyarrow"), pa.Table)


def test_gaps_in_new_rows_are_passed_over_on_request(iris):
    result, row = vsfcm.fit(iris[0], 3), [[5, np.nan, 1.4, 0.2]]
    with pytest.raises(ValueError, match="is missing"):
        result.to_frame(row)
    found = result.to_frame(row, missing="ignore")
    assert found.label[0] == result.predict(row, missing="ignore")[0] == result.labels[0]
    assert found.label[0] == result.distances(row, missing="ignore").argmin()
    assert found.label[0] == result.typicality(row, missing="ignore").argmax()
    assert_array_equal(found.iloc[:, 2:], result.predict_proba(row, missing="ignore"))


def test_the_runner_up_has_the_second_membership(iris):
    result = vsfcm.fit(iris[0], 3)
    found = result.to_frame(runner_up=True)
    assert_array_equal(found.runner_up, result.memberships.argsort()[:, 1])
    assert_array_equal(found.runner_up_membership, np.sort(result.memberships)[:, 1])
    lazy = result.to_frame(da.from_array(iris[0], (70, 4)), runner_up=True)
    assert_allclose(lazy.compute(), found)
    assert set(vsfcm.fit(iris[0], 1).to_frame(runner_up=True).runner_up) == {-1}
