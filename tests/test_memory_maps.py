"""A memory map of any numeric type is read where it lies."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

import vsfcm

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g"]
X = 5 * (make_blobs(301, 5, centers=3, random_state=0)[0] + 13).clip(0, 25)


def mapped(path, rows, offset=0, order="C"):
    path.write_bytes(bytes(offset) + rows.tobytes(order))
    return np.memmap(path, rows.dtype, "r", offset, rows.shape, order)


def typed(kind, byte_order):
    dtype = np.dtype(kind).newbyteorder(byte_order)
    return {"b": X > 60, "u": X}.get(dtype.kind, X - 60).astype(dtype)


def plain(rows):
    return rows.astype(np.float32 if rows.dtype.type is np.float32 else np.float64)


@pytest.mark.parametrize(("byte_order", "offset"), [("<", 0), (">", 0), ("<", 1), (">", 3)])
@pytest.mark.parametrize("kind", TYPES)
def test_a_map_gives_the_bits_of_the_same_numbers_in_memory(tmp_path, kind, byte_order, offset):
    rows = typed(kind, byte_order)
    expected = vsfcm.fit(plain(rows), 3, method="fcm", m=1.5, init="k-means++")
    for order in "CF":
        on_disk = mapped(tmp_path / order, rows, offset, order)
        result = vsfcm.fit(on_disk, 3, method="fcm", m=1.5, init="k-means++")
        assert_array_equal(result.memberships, expected.memberships, strict=True)
        assert_array_equal(result.predict(on_disk[::-3]), expected.labels[::-3])


@pytest.mark.parametrize("dtype", ["<u2", ">u2", ">f4", ">f8", "g"])
@pytest.mark.parametrize("offset", [0, 1])
def test_numpy_makes_no_copy_of_a_map(tmp_path, dtype, offset):
    on_disk = mapped(tmp_path / "rows", np.tile(X, (30, 20)).astype(dtype), offset)
    tracemalloc.start()
    vsfcm.fit(on_disk, 3, method="fcm", m=1.5, init="random").predict(on_disk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < on_disk.nbytes / 3


def test_long_doubles_round_as_numpy_rounds_them(tmp_path):
    values = np.array([0, 1, -1e300, 1e-300, 5e-320, 1.7e308], np.longdouble) / 3
    for value in values:
        on_disk = mapped(tmp_path / str(value), np.array([value]))
        assert vsfcm.fit(on_disk, 1).centers.item() == float(value)


@pytest.mark.parametrize("dtype", [">f2", ">f8", "g"])
@pytest.mark.parametrize(("value", "words"), [(np.nan, "is missing"), (-np.inf, "is -inf")])
def test_a_bad_cell_in_a_map_is_named(tmp_path, dtype, value, words):
    rows = X.astype(dtype)
    rows[200, 4] = value
    with pytest.raises(ValueError, match=rf"X\[200, 4\].* {words}"):
        vsfcm.fit(mapped(tmp_path / "rows", rows), 3)
