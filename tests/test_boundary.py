"""Where vsfcm meets Arrow, pandas, scikit-learn, matplotlib and the file system."""

import json
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dateutil import tz
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import exceptions

import vsfcm


@pytest.fixture
def frame(iris):
    return pd.DataFrame(iris[0], columns=list("abcd"), index=np.arange(150)[::-1] ** 2)


def test_a_record_batch_is_matched_by_name(frame):
    result = vsfcm.fit(frame, 3)
    batch = pa.RecordBatch.from_pandas(frame[list("dcba")], preserve_index=False)
    assert_array_equal(result.predict(batch), result.labels)
    assert vsfcm.fit(batch, 3).feature_names == tuple("dcba")


@pytest.mark.parametrize("name", [None, "customer"])
def test_an_index_stored_in_arrow_is_the_index(frame, name):
    frame = frame.rename_axis(name)
    result = vsfcm.fit(pa.Table.from_pandas(frame), 3)
    assert result.feature_names == tuple("abcd")
    assert result.to_frame("pandas").index.equals(frame.index)


def test_an_index_column_that_reached_polars_is_no_feature(frame):
    table = pl.from_arrow(pa.Table.from_pandas(frame))
    assert vsfcm.fit(table, 3).feature_names == tuple("abcd")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_row_of_weight_zero_may_hold_anything(iris, value):
    X, weights = np.r_[iris[0], [[value, 1, 1, 1]]], np.arange(151) < 150
    result = vsfcm.fit(X, 3, sample_weight=weights)
    assert_allclose(result.centers, vsfcm.fit(iris[0], 3).centers)
    assert np.isfinite(result.memberships).all()


@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pl.Series, pa.array])
def test_a_null_among_text_labels_is_refused(hold):
    with pytest.raises(ValueError, match=r"y\[1\] is missing"):
        vsfcm.metrics.classification_rate(hold(["a", None, "b"]), [0, 1, 1])


@pytest.mark.parametrize("category", [exceptions.ConvergenceWarning, vsfcm.ConvergenceWarning])
def test_either_packages_filter_catches_an_estimators_warning(iris, category):
    with pytest.warns(category) as caught:
        vsfcm.FuzzyCMeans(max_iter=1, init="random").fit(iris[0])
    assert caught[0].filename == __file__


def test_pandas_output_keeps_the_index_of_a_list_of_frames(frame):
    views = [frame[["a", "b"]], frame[["c", "d"]]]
    distances = vsfcm.CoMVFCM().set_output(transform="pandas").fit_transform(views)
    assert distances.index.equals(frame.index)
    assert list(distances) == ["comvfcm0", "comvfcm1", "comvfcm2"]


def test_params_are_plain_data_and_a_copy(iris):
    result = vsfcm.fit(iris[0], 3)
    assert json.loads(json.dumps(result.params)) == result.params
    result.params["m"] = 99
    assert result.params["m"] < 99


def test_scans_and_maps_in_threads_leave_the_warning_filters_alone(iris, monkeypatch):
    result = vsfcm.fit(iris[0], 3)
    axes = [Figure().subplots() for _ in range(4)]
    vsfcm.plot.clusters(result, iris[0], ax=Figure().subplots())
    before = list(warnings.filters), warnings.showwarning
    monkeypatch.setattr(warnings, "catch_warnings", None)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: vsfcm.scan(iris[0], range(2, 5)), axes))
        list(pool.map(lambda ax: vsfcm.plot.clusters(result, iris[0], ax=ax), axes))
    monkeypatch.undo()
    assert (warnings.filters, warnings.showwarning) == before


def test_a_summary_escapes_and_shortens_names(frame):
    frame.columns = pd.Index(["two\nlines", "\x1b[2Jwiped", "x" * 2000, "lone \ud800"], object)
    text = repr(vsfcm.fit(frame, 3).summary(4))
    assert all(line.isprintable() and len(line) < 100 for line in text.split("\n"))
    assert r"two\nlines" in text


@pytest.mark.parametrize("name", ["$x^$", "lone \ud800", r"\$ $"])
@pytest.mark.parametrize("change", ["shared axes", "a moved spine"])
def test_names_are_drawn_as_text_when_ticks_are_rebuilt(frame, name, change, tmp_path):
    frame.columns = pd.Index([name, *"bcd"], object)
    figure = Figure()
    left, right = figure.subplots(1, 2, sharey=change == "shared axes")
    vsfcm.plot.weights(vsfcm.fit(frame, 3), ax=right if change == "shared axes" else left)
    left.spines["left"].set_position(("outward", 5))
    figure.savefig(tmp_path / "weights.png")
    assert (tmp_path / "weights.png").stat().st_size


def test_convergence_is_drawn_on_log_axes(iris):
    ax = Figure().subplots(subplot_kw={"yscale": "log"})
    assert vsfcm.plot.convergence(vsfcm.fit(iris[0], 3, method="fcm"), ax=ax).lines


@pytest.mark.parametrize(("shape", "width"), [((7, 9, 72), 1), ((7, 9, 3), 3)])
def test_a_volume_is_told_from_a_colour_image(shape, width):
    with pytest.raises(ValueError, match=rf"reshape\(-1, {width}\)"):
        vsfcm.fit(np.zeros(shape), 3)


def test_the_format_version_is_written_as_int64_and_read_as_int32_too(iris, tmp_path):
    result = vsfcm.fit(iris[0], 3)
    result.save(tmp_path / "a.npz")
    arrays = dict(np.load(tmp_path / "a.npz"))
    assert arrays["vsfcm"].dtype == np.int64
    np.savez(tmp_path / "b.npz", **arrays | {"vsfcm": arrays["vsfcm"].astype(np.int32)})
    assert_array_equal(vsfcm.load(tmp_path / "b.npz").labels, result.labels)


ZONES = [ZoneInfo("Europe/Paris"), tz.gettz("Europe/Paris"), tz.tzutc(), tz.tzoffset("x", -19800)]
NAMES = [f"row {j}" for j in range(150)]
INDEXES = [
    *(pd.date_range("2024-03-01", periods=150, tz="UTC").tz_convert(zone) for zone in ZONES),
    *(pd.Index(NAMES, pd.ArrowDtype(kind)) for kind in (pa.string(), pa.large_string())),
    pd.Index(NAMES, "string[pyarrow]"),
]


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: str(index.dtype)[:40])
def test_arrow_text_and_any_time_zone_are_saved_as_an_index(frame, index, tmp_path):
    vsfcm.fit(frame.set_axis(index), 3).save(tmp_path / "result")
    assert list(map(str, vsfcm.load(tmp_path / "result").to_frame().index)) == list(map(str, index))


@pytest.mark.skipif(getattr(os, "geteuid", lambda: 1)(), reason="only root can keep an owner")
def test_saving_over_another_users_file_keeps_its_owner(iris, tmp_path):
    (path := tmp_path / "result").touch()
    os.chown(path, 1234, 5678)
    vsfcm.fit(iris[0], 3).save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
