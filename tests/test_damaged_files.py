"""A file that is not a whole saved result gets a ValueError that says what it is."""

import contextlib
import io
import json
import pickle
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris

import vsfcm
from vsfcm import _core

pytestmark = pytest.mark.filterwarnings("ignore::vsfcm.VSFCMWarning")

X = load_iris().data[::5]
VIEWS = {"a": pd.DataFrame(X[:, :2], index=[list("xyz") * 10, list(range(30))]), "b": X[:, 2:]}
ODD_NUMBERS = [0.0, -1.0, 1.0, 2.0, 0.5, 5e-324, 1e-300, 1e300, 2.0**32, np.inf, -np.inf, np.nan]


@pytest.fixture(scope="module")
def fits():
    methods = ["vsfcm", "essc", "pcm", "noise"]
    single = [(vsfcm.fit(X, 3, method=method, scale="log"), X) for method in methods]
    return [(vsfcm.fit_multiview(VIEWS, 3, method="co-fkm"), VIEWS), *single]


@pytest.fixture(scope="module")
def whole(fits, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "whole.npz"
    fits[0][0].save(path)
    return path.read_bytes()


@pytest.fixture
def load(tmp_path):
    def from_bytes(content):
        (tmp_path / "file").write_bytes(content)
        return vsfcm.load(tmp_path / "file")

    return from_bytes


def written(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def changed(whole, **arrays):
    return written(np.savez, **{**np.load(io.BytesIO(whole)), **arrays})


def use(result, rows):
    for output in result.predict, result.predict_proba, result.distances, result.typicality:
        assert len(output(rows)) == len(X)
    result.scaled(rows), result.to_frame(), result.params, result.centers
    repr(result), repr(result.summary())


def test_a_truncated_file_says_so(whole, load):
    for size in [*range(45), *range(45, len(whole), 211), len(whole) - 1]:
        with pytest.raises(ValueError, match="is truncated"):
            load(whole[:size])


def test_a_foreign_file_says_so(load):
    foreign = [b"a,b\n1,2\n", pickle.dumps(X), written(np.save, X), written(np.savez, labels=X)]
    for content in [*foreign, written(np.savez), written(np.savez_compressed, X)]:
        with pytest.raises(ValueError, match="is not a vsfcm file"):
            load(content)


def test_a_newer_file_says_so(load):
    with pytest.raises(ValueError, match="newer vsfcm, in format version 3"):
        load(written(np.savez, vsfcm=3))


def test_pickled_members_are_never_read(whole, load):
    with pytest.raises(ValueError, match=r"damaged .*labels holds object"):
        load(changed(whole, labels=np.array([None])))


def test_a_small_file_cannot_claim_much_memory(whole, load):
    boast = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 3)}
    with (
        zipfile.ZipFile(io.BytesIO(whole)) as source,
        zipfile.ZipFile(file := io.BytesIO(), "w") as to,
    ):
        for name in source.namelist():
            header = written(np.lib.format.write_array_header_1_0, boast)
            to.writestr(name, header if name == "memberships.npy" else source.read(name))
    arrays = {**np.load(io.BytesIO(whole)), "history": np.zeros(4_000_000)}
    entry = whole.rindex(b"PK\x01\x02")
    contents = {
        "claims the shape": file.getvalue(),
        "compressed": written(np.savez_compressed, **arrays),
        "claim more bytes": whole[: entry + 24] + b"\xff\xff\xff\x7f" + whole[entry + 28 :],
        "has shape": changed(whole, **{"model/widths": np.array([2.0**31, 2])}),
    }
    tracemalloc.start()
    for fault, content in contents.items():
        with pytest.raises(ValueError, match=f"damaged .*{fault}"):
            load(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4_000_000


@settings(max_examples=120)
@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255))
def test_a_changed_byte_is_noticed_or_harmless(fits, whole, load, place, flip):
    content = bytearray(whole)
    content[int(place * len(whole))] ^= flip
    with contextlib.suppress(ValueError):
        result = load(content)
        assert_array_equal(result.predict_proba(VIEWS), fits[0][0].memberships)
        assert result.to_frame().equals(fits[0][0].to_frame())


def test_any_wrong_header_entry_is_refused_or_usable(whole, load):
    header = json.loads(np.load(io.BytesIO(whole))["header"].tobytes())
    for name in header:
        for value in [None, True, 7, "x", [], [[]], [1, 1], [[1], [2]], {"kind": "range"}]:
            text = np.frombuffer(json.dumps({**header, name: value}).encode(), np.uint8)
            try:
                result = load(changed(whole, header=text))
            except ValueError as error:
                message = str(error)
                assert "is damaged" in message
            else:
                use(result, list(VIEWS.values()))


def test_any_misshapen_array_is_refused(whole, load):
    for name, values in np.load(io.BytesIO(whole)).items():
        for wrong in values[..., np.newaxis, np.newaxis], values.ravel()[:0], values.astype("c8"):
            with pytest.raises(ValueError, match="is damaged"):
                load(changed(whole, **{name: wrong}))


@settings(max_examples=250)
@given(data=st.data())
def test_no_state_can_panic_the_core(fits, data):
    result, rows = data.draw(st.sampled_from(fits))
    kinds, arrays = result._state.predictor.stored()
    others = {
        name: x for other, _ in fits for name, x in other._state.predictor.stored()[1].items()
    }
    for name in data.draw(st.sets(st.sampled_from(sorted(others)), min_size=1, max_size=2)):
        values = arrays[name] = arrays.get(name, others[name])
        match data.draw(st.sampled_from(["drop", "resize", "one", "one", "all", "all", "add"])):
            case "drop":
                del arrays[name]
            case "resize":
                shape = data.draw(st.lists(st.integers(0, 4), max_size=3))
                arrays[name] = np.ones(shape)
            case "one":
                values.flat[:1] = data.draw(st.sampled_from(ODD_NUMBERS))
            case "all":
                values[...] = data.draw(st.sampled_from(ODD_NUMBERS))
    # A panic is not an Exception, so it fails the test.
    with contextlib.suppress(ValueError):
        damaged = type(result)(replace(result._state, predictor=_core.Predictor(kinds, arrays)))
        use(damaged, rows)
        assert not np.isnan(damaged.predict_proba(rows)).any()
