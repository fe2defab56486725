"""A saved or pickled result comes back whole."""

import copy
import os
import pickle
import stat
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import vsfcm

pytestmark = pytest.mark.filterwarnings("ignore::vsfcm.VSFCMWarning")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")

METHODS = ["vsfcm", "fcm", "vfcm", "scad1", "scad2", "essc", "frfcm", "dvpfcm", "pcm", "pfcm"]
METHODS += ["gk", "gath-geva"]
PREDICTIONS = ["predict", "predict_proba", "distances", "typicality", "scaled"]
FIELDS = ["labels", "memberships", "centers", "feature_weights", "history", "converged"]
FROZEN = Path(__file__).parent / "data"


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(result):
        result.save(tmp_path / "result.npz")
        return vsfcm.load(tmp_path / "result.npz")

    return through_a_file


@pytest.fixture
def check_whole(reloaded):
    def check(result, X):
        for twin in reloaded(result), pickle.loads(pickle.dumps(result)), copy.deepcopy(result):
            views = ["view_weights", "view_memberships"] * isinstance(twin, vsfcm.MultiviewResult)
            for name in [*FIELDS, *views, "feature_names", "scaled_centers"]:
                assert_equal(getattr(twin, name), getattr(result, name))
            for name in PREDICTIONS:
                assert getattr(twin, name)(X).tobytes() == getattr(result, name)(X).tobytes()
            assert_equal(dict(twin.params), dict(result.params))
            assert (repr(twin), repr(twin.summary())) == (repr(result), repr(result.summary()))
            assert twin.memberships.dtype == result.memberships.dtype
            held = [
                *vars(twin).values(),
                *twin.params.values(),
                *getattr(twin, "_view_memberships", ()),
            ]
            assert not any(x.flags.writeable for x in held if isinstance(x, np.ndarray))

    return check


@pytest.mark.parametrize("preset", ["auto", "paper"])
@pytest.mark.parametrize("method", [*METHODS, "noise"])
def test_every_method_comes_back_whole(iris, check_whole, method, preset):
    check_whole(vsfcm.fit(iris[0], 3, method=method, preset=preset), iris[0] * 1.1)


@pytest.mark.parametrize("scale", ["auto", "standard", "log", "row-l2", "row-zscore", None])
def test_every_scaling_comes_back_whole(iris, check_whole, scale):
    X = np.c_[iris[0], np.ones(150)].astype(np.float32)
    X[3, 1], X[9, 2], X[20] = np.nan, 9999, np.nan
    check_whole(vsfcm.fit(X, 3, scale=scale, missing="ignore"), X)


@pytest.mark.parametrize("size", [1e-300, 1e-200, 1e200, 4e307])
@pytest.mark.parametrize("scale", ["auto", None])
@pytest.mark.parametrize("method", ["vsfcm", "pcm", "noise"])
def test_extreme_units_come_back_whole(iris, check_whole, size, scale, method):
    X = (iris[0] - 4) * size
    check_whole(vsfcm.fit(X, 3, scale=scale, method=method), X)


def test_degenerate_fits_and_given_centers_come_back_whole(iris, check_whole):
    X = iris[0]
    check_whole(vsfcm.fit(np.ones((5, 2)), 1), X[:, :2])
    check_whole(vsfcm.fit(X[:4], 4), X)
    check_whole(vsfcm.fit(X, 3, init=X[::50], viewpoints=[5, np.nan, 1.4, np.nan]), X)


@pytest.mark.parametrize("method", ["co-mvfcm", "co-fkm"])
@pytest.mark.parametrize("collaboration", ["auto", 0.2])
def test_views_come_back_whole(iris, check_whole, method, collaboration):
    X = iris[0]
    views = {("sepal", 1): pd.DataFrame(X[:, :2], columns=[7, "w"]), 2: X[:, 2:]}
    settings = {"method": method, "collaboration": collaboration, "scale": ["log", None]}
    check_whole(vsfcm.fit_multiview(views, 3, **settings), views)
    init = [X[::50, :1], X[::50, 1:]]
    check_whole(vsfcm.fit_multiview([X[:, :1], X[:, 1:]], 3, init=init), [X[:, :1], X[:, 1:]])


def test_names_keep_their_types(reloaded):
    names = [
        *("é$\ud800", 2**70, 0.1, False, None, b"\xff", ("a", (1, date(2024, 1, 31))), time(9)),
        *(datetime(2024, 1, 31, 9, tzinfo=UTC), timedelta(1, 2, 3), Decimal("1.10"), UUID(int=5)),
        *(pd.Timestamp(1), pd.Timedelta(7), pd.Period("2024Q1"), pd.Interval(0, 1.5), pd.NaT),
        np.datetime64("2020-05"),
    ]
    frame = pd.DataFrame(np.eye(len(names)), columns=pd.Index(names, dtype=object))
    loaded = reloaded(vsfcm.fit(frame, 1)).feature_names
    assert [(type(name), name) for name in loaded] == [(type(name), name) for name in names]


DAYS = pd.date_range("2024-03-29", periods=4, name="day")
INDEXES = [
    pd.RangeIndex(10, 2, -2, name=("a", 1)),
    pd.Index([5, 3, 3, 9], dtype="uint8"),
    pd.Index([0.5, np.nan, 2, 3]),
    pd.Index(["a", None, "c", "a"]),
    pd.Index([1, "1", (2, 3), None], dtype=object),
    pd.Index([1, None, 3, 4], dtype="Int64"),
    pd.Index([1, None, 3, 4], dtype="int64[pyarrow]"),
    DAYS,
    DAYS.tz_localize("Europe/Paris").insert(1, pd.NaT)[:4],
    DAYS - DAYS[0],
    DAYS.to_period("M"),
    pd.Index(DAYS.date),
    pd.interval_range(0, 4),
    pd.CategoricalIndex(["b", "a", None, "b"], ["b", "a", "z"], ordered=True),
    pd.CategoricalIndex(pd.cut([1, 2, 3, 4], 2)),
    pd.MultiIndex.from_arrays([["a", "a", None, "b"], DAYS, range(4)], names=["x", None, 3]),
    pd.MultiIndex.from_product([range(2), range(2)]),
]


@pytest.mark.parametrize(
    "index", INDEXES, ids=lambda index: f"{type(index).__name__}-{index.dtype}"
)
def test_the_index_comes_back(reloaded, index):
    result = vsfcm.fit(pd.Series([0, 1, 10, 11], index), 2)
    pd.testing.assert_frame_equal(reloaded(result).to_frame(), result.to_frame())


def test_a_pandas_fit_loads_without_pandas(iris, tmp_path, monkeypatch):
    result = vsfcm.fit(pd.DataFrame(iris[0], columns=list("abcd")), 3)
    result.save(tmp_path / "result")
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert_array_equal(vsfcm.load(tmp_path / "result").predict(iris[0]), result.labels)


def test_the_library_comes_back(iris, reloaded):
    assert isinstance(reloaded(vsfcm.fit(pl.DataFrame(iris[0]), 3)).to_frame(), pl.DataFrame)


def test_a_name_that_cannot_be_saved_is_refused_but_pickles(iris, tmp_path):
    result = vsfcm.fit_multiview({frozenset("a"): iris[0]}, 3)
    with pytest.raises(TypeError, match=r"cannot save frozenset.*pickle"):
        result.save(tmp_path / "result")
    assert not list(tmp_path.iterdir())
    assert list(pickle.loads(pickle.dumps(result)).centers) == [frozenset("a")]


def test_the_path_is_used_as_given_and_numpy_reads_it(iris, tmp_path):
    result, path = vsfcm.fit(iris[0], 3), tmp_path / ("m" * 240 + ".v2")
    result.save(str(path))
    assert list(tmp_path.iterdir()) == [path]
    with np.load(path, allow_pickle=False) as arrays:
        assert arrays["vsfcm"] == 2
        assert_array_equal(arrays["centers"], result.centers)


@pytest.mark.parametrize("failure", [OSError("disk full"), KeyboardInterrupt()])
def test_a_save_that_fails_half_way_leaves_the_old_file(iris, tmp_path, monkeypatch, failure):
    path = tmp_path / "result.npz"
    vsfcm.fit(iris[0], 2).save(path)
    old = path.read_bytes()

    def write_a_little(file, **arrays):
        file.write(b"PK")
        raise failure

    monkeypatch.setattr(np, "savez", write_a_little)
    with pytest.raises(type(failure)):
        vsfcm.fit(iris[0], 3).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == old


@posix_only
def test_modes_and_links_are_as_after_a_plain_write(iris, tmp_path):
    path, plain, link = tmp_path / "result", tmp_path / "plain", tmp_path / "link"
    plain.touch()
    vsfcm.fit(iris[0], 2).save(path)
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    link.symlink_to(path)
    vsfcm.fit(iris[0], 3).save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert len(vsfcm.load(path).centers) == 3


@posix_only
def test_only_a_file_is_replaced(iris, tmp_path):
    result = vsfcm.fit(iris[0], 2)
    os.mkfifo(tmp_path / "pipe")
    for path in tmp_path, tmp_path / "pipe":
        with pytest.raises(ValueError, match="must name a file"):
            result.save(path)
    with pytest.raises(FileNotFoundError, match="absent/result"):
        result.save(tmp_path / "absent" / "result")


@pytest.mark.parametrize("name", ["table", "views"])
def test_version_1_files_still_predict_what_they_did(name):
    """The files were written once and must never be made again; nor must the stored values."""
    result = vsfcm.load(FROZEN / f"version-1-{name}.npz")
    with np.load(FROZEN / "version-1-expected.npz") as expected:
        rows = expected["rows"]
        X = rows if name == "table" else {"sepal": rows[:, :2], 2: rows[:, 2:]}
        for output in PREDICTIONS:
            # Instruction sets round differently.
            assert_allclose(getattr(result, output)(X), expected[f"{name}/{output}"], 1e-9, 1e-12)
    names = result.feature_names if name == "table" else result.feature_names["sepal"]
    assert names[:2] == ("length", ("width", 1))
    assert list(result.to_frame().index[:2]) == ["row 0", "row 5"]


@pytest.mark.parametrize("path", sorted(FROZEN.glob("version-1/*")), ids=lambda path: path.stem)
def test_every_kind_of_version_1_model_predicts_what_it_did(path, reloaded):
    """These files too are never made again. Saving one anew must lose nothing."""
    with np.load(FROZEN / "version-1-predictions.npz") as expected:
        rows = expected[f"{path.stem}/rows"]
        X = np.hsplit(rows, 2) if path.stem.startswith("co-") else rows
        for result in vsfcm.load(path), reloaded(vsfcm.load(path)):
            for output in PREDICTIONS:
                wanted = expected[f"{path.stem}/{output}"]
                assert_allclose(getattr(result, output)(X), wanted, 1e-9, 1e-12)
            assert repr(result.summary()) == expected[f"{path.stem}/summary"]
