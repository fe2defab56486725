"""A Dask array gives the in-memory result, however it is chunked, and is never gathered."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

import vsfcm
from vsfcm import metrics

METHODS = [
    *("vsfcm", "fcm", "vfcm", "scad1", "scad2", "essc"),
    *("frfcm", "dvpfcm", "pcm", "pfcm", "noise", "gk", "gath-geva"),
]
UNEVEN = ((0, 1, 250, 0, 0, 313, 36, 0), (1, 0, 4))

X, Y, CENTERS = make_blobs(600, 5, centers=3, cluster_std=2, random_state=0, return_centers=True)
FIXED = {"init": CENTERS, "m": 1.7, "max_iter": 6, "tol": 0}


@pytest.fixture(autouse=True)
def synchronous():
    with dask.config.set(scheduler="synchronous"):
        yield


def joined(centers):
    return centers if isinstance(centers, np.ndarray) else np.hstack(centers)


def assert_same(lazy, eager, tolerance=1e-9):
    assert isinstance(lazy.labels, da.Array)
    assert isinstance(lazy.memberships, da.Array)
    labels, memberships = dask.compute(lazy.labels, lazy.memberships)
    assert lazy.memberships.dtype == memberships.dtype == eager.memberships.dtype
    assert lazy.memberships.shape == eager.memberships.shape
    assert_allclose(joined(lazy.centers), joined(eager.centers), rtol=0, atol=tolerance)
    assert_allclose(lazy.history, eager.history, rtol=tolerance)
    assert_allclose(memberships, eager.memberships, rtol=0, atol=tolerance)
    assert_array_equal(labels, eager.labels, strict=True)


def counted(rows, chunk):
    """``rows`` as a Dask array, and a list that grows by one each time that a chunk is read."""
    reads = []

    def load(start):
        reads.append(start)
        return rows[start : start + chunk]

    starts = range(0, len(rows), chunk)
    blocks = {("counted", i, 0): (load, start) for i, start in enumerate(starts)}
    return da.Array(blocks, "counted", (chunk, -1), rows.dtype, shape=rows.shape), reads


@pytest.mark.parametrize("method", METHODS)
def test_every_method_agrees_with_memory_on_uneven_and_empty_chunks(method):
    lazy = vsfcm.fit(da.from_array(X, UNEVEN), 3, method=method, **FIXED)
    assert_same(lazy, vsfcm.fit(X, 3, method=method, **FIXED))


@pytest.mark.parametrize("method", ["co-mvfcm", "co-fkm"])
@pytest.mark.parametrize("collaboration", ["auto", 0.2])
def test_views_may_be_chunked_differently_or_held_in_memory(method, collaboration):
    def split(rows):
        return [rows[:, :2], rows[:, 2:4], rows[:, 4:]]

    keywords = FIXED | {"init": split(CENTERS), "method": method, "collaboration": collaboration}
    a, b, c = split(X)
    views = [da.from_array(a, (UNEVEN[0], 1)), b, da.from_array(c[:, 0], 170)]
    lazy, eager = (vsfcm.fit_multiview(given, 3, **keywords) for given in (views, split(X)))
    assert_same(lazy, eager)
    assert_allclose(lazy.view_weights, eager.view_weights, atol=1e-9)
    assert all(isinstance(own, da.Array) for own in lazy.view_memberships)
    assert_allclose(dask.compute(*lazy.view_memberships), eager.view_memberships, atol=1e-9)
    assert_allclose(lazy.predict_proba(views).compute(), eager.memberships, atol=1e-9)


@pytest.mark.parametrize("init", ["auto", "k-means++", "random"])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_sampled_start_is_the_in_memory_one(init, weighted):
    rows = make_blobs(9000, 4, centers=4, random_state=1)[0]
    weights = np.random.default_rng(0).integers(0, 4, 9000) if weighted else None
    if weighted:
        weights[:1500] = weights[-1500:] = 0
    keywords = {"init": init, "sample_weight": weights, "max_iter": 3, "tol": 0}
    lazy = vsfcm.fit(da.from_array(rows, (1300, -1)), 4, **keywords)
    assert_same(lazy, vsfcm.fit(rows, 4, **keywords), 1e-7)


def test_a_small_far_group_in_one_chunk_is_found():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(100_030, 3))
    rows[50_000:] += 8
    rows[70_000:70_030] += 1000
    labels = vsfcm.fit(da.from_array(rows, (30_000, -1)), 3).labels.compute()
    assert_array_equal(np.flatnonzero(labels == labels[70_000]), np.arange(70_000, 70_030))


def cuts(length):
    places = st.lists(st.integers(0, length), max_size=4).map(sorted)
    return places.map(lambda inner: tuple(np.diff([0, *inner, length]).tolist()))


@settings(max_examples=25)
@given(cuts(600), cuts(5), cuts(600))
def test_any_chunks_of_rows_columns_and_weights_give_one_result(rows, columns, weight_rows):
    weights = np.arange(600) % 3
    keywords = FIXED | {"method": "fcm", "max_iter": 2}
    lazy_weights = da.from_array(weights, (weight_rows,))
    lazy = vsfcm.fit(da.from_array(X, (rows, columns)), 3, sample_weight=lazy_weights, **keywords)
    assert_same(lazy, vsfcm.fit(X, 3, sample_weight=weights, **keywords))


def test_hundreds_of_chunks_merge_in_a_tree():
    keywords = FIXED | {"max_iter": 1}
    assert_same(vsfcm.fit(da.from_array(X, (2, -1)), 3, **keywords), vsfcm.fit(X, 3, **keywords))


def test_a_wide_model_is_sent_as_a_task_of_its_own():
    rows, _, centers = make_blobs(60, 3000, random_state=0, return_centers=True)
    keywords = FIXED | {"init": centers, "method": "fcm"}
    assert_same(
        vsfcm.fit(da.from_array(rows, (25, -1)), 3, **keywords), vsfcm.fit(rows, 3, **keywords)
    )


def test_dask_weights_on_rows_in_memory_give_a_lazy_result():
    weights = 1.0 + Y
    lazy = vsfcm.fit(X, 3, sample_weight=da.from_array(weights, 250), **FIXED)
    assert_same(lazy, vsfcm.fit(X, 3, sample_weight=weights, **FIXED))


def test_unknown_chunk_sizes_are_found_and_the_input_is_left_alone():
    rows = da.from_array(X, (100, -1))
    kept = rows[da.from_array((np.arange(600) > 220) & (X[:, 0] > -3), 100)]
    assert_same(vsfcm.fit(kept, 3, **FIXED), vsfcm.fit(kept.compute(), 3, **FIXED))
    assert np.isnan(kept.shape[0])


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i8", "f2", "f4", ">f4", ">f8", "g"])
def test_any_numeric_type_is_read(dtype):
    rows = (X > 0 if dtype == "?" else 5 * (X + 25)).astype(dtype)
    keywords = FIXED | {"init": [rows[i == Y].mean(axis=0, dtype=float) for i in range(3)]}
    lazy = vsfcm.fit(da.from_array(rows, UNEVEN), 3, method="fcm", **keywords)
    assert_same(lazy, vsfcm.fit(rows, 3, method="fcm", **keywords), 1e-3 if "f4" in dtype else 1e-9)


def test_a_1d_array_is_one_feature():
    result = vsfcm.fit(da.from_array(np.array([0, 1, 2, 10, 11, 12]), 4), 2, method="fcm", m=2)
    assert_allclose(result.centers.ravel(), [0.99798, 11.00202], atol=1e-4)


@pytest.mark.parametrize("dtype", [float, int])
def test_masked_cells_are_gaps_even_where_only_some_chunks_have_them(dtype):
    mask = np.zeros(X.shape, bool)
    mask[260:500:7, 1] = mask[300] = True
    rows = np.ma.masked_array(X.astype(dtype), mask)
    lazy = vsfcm.fit(da.from_array(rows, UNEVEN), 3, missing="ignore", **FIXED)
    assert_same(lazy, vsfcm.fit(rows, 3, missing="ignore", **FIXED))
    assert lazy.labels[300].compute() == -1


@pytest.mark.parametrize("name", ["predict", "predict_proba", "distances", "typicality"])
def test_predictions_are_lazy_and_read_each_chunk_once(name):
    predict = getattr(vsfcm.fit(X, 3), name)
    rows, reads = counted(X, 250)
    lazy = predict(rows)
    assert reads == []
    assert (lazy.shape, lazy.dtype) == (predict(X).shape, predict(X).dtype)
    assert_allclose(lazy.compute(), predict(X), atol=1e-9)
    assert sorted(reads) == [0, 250, 500]


def test_two_models_predictions_do_not_mix_in_one_graph():
    rows = da.from_array(X, 250)
    results = [vsfcm.fit(X, 3, method="fcm", m=m) for m in (1.5, 2)]
    both = dask.compute(*(result.predict_proba(rows) for result in results))
    assert_allclose(both, [result.memberships for result in results], atol=1e-9)


def test_an_iteration_reads_each_chunk_once():
    rows, reads = counted(X, 250)
    vsfcm.fit(rows, 3, method="fcm", **FIXED)
    shorter = len(reads)
    vsfcm.fit(rows, 3, method="fcm", **FIXED | {"max_iter": FIXED["max_iter"] + 10})
    assert len(reads) - 2 * shorter == 10 * 3


def test_a_lazy_result_summarises_prints_pickles_and_predicts_rows_in_memory():
    rows, reads = counted(X, 250)
    lazy, eager = vsfcm.fit(rows, 3, **FIXED), vsfcm.fit(X, 3, **FIXED)
    reads.clear()
    assert repr(lazy) == repr(eager)
    assert repr(lazy.summary()) == repr(eager.summary())
    assert len(reads) == 3
    assert_array_equal(lazy.predict(X), eager.labels, strict=True)
    assert_same(pickle.loads(pickle.dumps(vsfcm.fit(da.from_array(X, 250), 3, **FIXED))), eager)


def test_scan_fits_lazily_and_judges_as_in_memory():
    rows = np.ma.masked_array(X, np.eye(600, 5, -300))
    lazy, eager = (
        vsfcm.scan(given, [2, 3], missing="ignore") for given in (da.from_array(rows, UNEVEN), rows)
    )
    assert_allclose(lazy.table["score"], eager.table["score"], atol=1e-7)
    assert_same(lazy.best, eager.best, 1e-7)


def spoiled(value, *rows):
    copy = X.copy()
    copy[list(rows), 3] = value
    return da.from_array(copy, UNEVEN)


def test_errors_name_the_first_bad_row_of_the_whole_array():
    with pytest.raises(ValueError, match=r'X\[400, 3\].*missing="ignore"'):
        vsfcm.fit(spoiled(np.nan, 400, 590), 3)
    with pytest.raises(ValueError, match=r"views\['b'\]\[590, 3\].* is inf"):
        vsfcm.fit_multiview({"a": X, "b": spoiled(np.inf, 590)}, 3)
    weights = np.ones(600)
    weights[[400, 590]] = -1
    with pytest.raises(ValueError, match=r"sample_weight\[400\] is -1"):
        vsfcm.fit(da.from_array(X, UNEVEN), 3, sample_weight=weights)
    with pytest.raises(ValueError, match=r"X\[400, 3\]"):
        vsfcm.fit(X, 3).predict(spoiled(np.nan, 400)).compute()
    with pytest.raises(ValueError, match="row 400 lies so far"):
        vsfcm.fit(X, 3, scale="minmax").predict(spoiled(1e300, 400)).compute()


def test_clipping_is_reported_once_by_the_row_of_the_whole_array():
    rows = spoiled(-9999, 400, 590)
    with pytest.warns(vsfcm.ClippingWarning, match=r"2 cells.*X\[400, 3\].*X\[590, 3\]") as caught:
        result = vsfcm.fit(rows, 3)
    assert [warning.filename for warning in caught] == [__file__]
    result.labels.compute()
    with pytest.warns(vsfcm.ClippingWarning, match=r"X\[400, 3\]"):
        result.predict(spoiled(-9999, 400)).compute()


@pytest.mark.parametrize("keywords", [{"init": "cdci"}, {"init": "hdcci"}, {"preset": "paper"}])
def test_exact_peaks_are_refused_before_any_row_is_read(keywords):
    rows, reads = counted(X, 250)
    with pytest.raises(ValueError, match="cannot be distributed"):
        vsfcm.fit(rows, 3, **keywords)
    assert reads == []


def test_the_paper_preset_runs_from_a_given_start():
    keywords = FIXED | {"preset": "paper", "viewpoints": CENTERS[:1]}
    assert_same(vsfcm.fit(da.from_array(X, UNEVEN), 3, **keywords), vsfcm.fit(X, 3, **keywords))


GATHERERS = {
    "cdci": lambda rows: vsfcm.cdci(rows, 3),
    "density_peaks": lambda rows: vsfcm.density_peaks(rows, 3),
    "init": lambda rows: vsfcm.fit(X, 3, init=rows[:3]),
    "scaled": lambda rows: vsfcm.fit(X, 3).scaled(rows),
    "evaluate": lambda rows: metrics.evaluate(vsfcm.fit(X, 3), rows),
    "xie_beni": lambda rows: metrics.xie_beni(rows, np.eye(3)[Y], CENTERS),
    "partition_entropy": metrics.partition_entropy,
    "classification_rate": lambda rows: metrics.classification_rate(Y, rows[:, 0]),
    "sammon": metrics.sammon,
    "scan's weights": lambda rows: vsfcm.scan(X, [2], sample_weight=rows[:, 0]),
    "estimator": lambda rows: vsfcm.VSFCM().fit(rows),
    "estimator's views": lambda rows: vsfcm.CoMVFCM().fit([X, rows]),
    "estimator's predict": lambda rows: vsfcm.FuzzyCMeans().fit(X).predict(rows),
    "plot": lambda rows: vsfcm.plot.clusters(vsfcm.fit(X, 3), rows),
}


@pytest.mark.parametrize("name", GATHERERS)
def test_what_needs_rows_in_memory_says_so_and_reads_none(name):
    rows, reads = counted(X, 250)
    with pytest.raises(TypeError, match=r"is a Dask array.*\.compute\(\)"):
        GATHERERS[name](rows)
    assert reads == []


@pytest.mark.parametrize(
    ("rows", "error", "message"),
    [
        (da.zeros((0, 3)), ValueError, r"shape \(0, 3\)"),
        (da.zeros((4, 5, 3)), ValueError, r"reshape\(-1, 3\)"),
        (da.zeros((9, 2), dtype=complex), TypeError, "Dask array of complex128"),
        (da.zeros((9, 2), chunks=4), ValueError, "only 1"),
        (dask.delayed(X), TypeError, "lazy Delayed"),
        (da.ones((9, 2), chunks=4).map_blocks(lambda x: x[1:]), ValueError, "chunks promise"),
    ],
)
def test_unusable_dask_input_is_refused(rows, error, message):
    with pytest.raises(error, match=message):
        vsfcm.fit(rows, 2)
