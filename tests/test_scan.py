"""Choosing the number of clusters."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer

import families
import vsfcm
from trust import CLOUDS


@pytest.fixture
def four():
    return families.separated_blobs(default_rng(0), 4, 3)[0]


@pytest.mark.parametrize("c", [2, 3, 7, 20])
@pytest.mark.parametrize("d", [2, 10, 200])
def test_separated_blobs_are_counted(c, d):
    X, _ = families.separated_blobs(default_rng(c + d), c, d, rows=25)
    assert vsfcm.scan(X, range(max(2, c - 4), c + 4)).best_c == c


@pytest.mark.parametrize("shape", [(300, 1), (400, 2), (300, 8)])
@pytest.mark.parametrize("kind", list(CLOUDS)[:7])
def test_one_cloud_is_one_cluster(kind, shape):
    scanned = vsfcm.scan(CLOUDS[kind](default_rng(0), *shape), range(1, 6), scale="standard")
    assert (scanned.best_c, scanned.structure) == (1, "none")


def test_a_curved_cloud_that_can_be_seen_is_one_cluster():
    assert vsfcm.scan(CLOUDS["curved"](default_rng(0), 1000, 2)).best_c == 1


def test_gaps_copies_and_row_scaling_make_no_clusters():
    X = default_rng(0).normal(size=(600, 4))
    gappy = np.where(default_rng(1).random(X.shape) < 0.25, np.nan, X)
    assert vsfcm.scan(gappy, missing="ignore").best_c == 1
    assert vsfcm.scan(X[:100].repeat(6, axis=0)).best_c == 1
    assert vsfcm.scan(X, scale="row-zscore").best_c == 1


@pytest.mark.parametrize("method", ["fcm", "noise"])
def test_printed_rules_count_blobs_too(method):
    assert vsfcm.scan(families.separated_blobs(default_rng(3), 6, 10)[0], method=method).best_c == 6


def test_small_clusters_beside_large_ones_are_counted():
    sizes, rng = [2000] * 3 + [100] * 5, default_rng(0)
    centers = [[0, 0], [9, 8], [18, 0], [90, 0], [90, 30], [105, 15], [120, 0], [120, 30]]
    spreads = np.repeat([1.0] * 3 + [2.5] * 5, sizes)[:, np.newaxis]
    X = np.repeat(centers, sizes, axis=0) + spreads * rng.normal(size=(sum(sizes), 2))
    assert vsfcm.scan(X, range(4, 11)).best_c == 8


def test_one_cluster_wins_only_if_it_is_offered():
    X = default_rng(0).normal(size=(300, 3))
    one, cut = vsfcm.scan(X, range(1, 5)), vsfcm.scan(X, range(2, 5))
    assert_array_equal(one.best.memberships, 1)
    assert one.table["score"].argmin() == 0
    lacking = [name for name, values in one.table.items() if np.isnan(values).any()]
    assert lacking == ["consensus", "fuzzy_silhouette", "xie_beni"]
    assert cut.best_c > 1
    assert "no sign of separate groups" in cut.verdict
    assert vsfcm.scan(X, [1]).close_cs == [1]


def test_groups_that_overlap_are_found_without_a_gap():
    scanned = vsfcm.scan(load_breast_cancer().data, range(1, 5))
    assert (scanned.best_c, scanned.structure) == (2, "overlap")


def test_close_counts_are_those_of_nearly_the_best_score(four):
    scanned = vsfcm.scan(four)
    gaps = dict(
        zip(range(1, 11), scanned.table["score"] - scanned.table["score"].min(), strict=True)
    )
    assert scanned.close_cs == [c for c, gap in gaps.items() if gap <= 0.015]
    assert not {1, 2} & set(scanned.close_cs)
    assert "try more" in vsfcm.scan(four, range(1, 5)).verdict


def test_a_long_table_keeps_its_small_far_cluster_and_is_fitted_whole():
    X = default_rng(0).normal(size=(60_000, 2))
    X[30_000:, 0] += 10
    X[:30] += 1000
    scanned = vsfcm.scan(X, range(1, 6))
    assert scanned.best_c == 3
    assert_array_equal(scanned.best.memberships, vsfcm.fit(X, 3).memberships)


@pytest.mark.parametrize("bad", [slice(299_000, None), slice(299_000, 299_001)])
def test_a_bad_cell_of_a_long_table_is_named_by_its_own_row(bad):
    X = default_rng(0).random((300_000, 8), np.float32)
    X[bad, 1] = np.inf
    with pytest.raises(ValueError, match=r"X\[299000, 1\]"):
        vsfcm.scan(X, [1, 2])


def test_random_categories_are_no_clusters_but_telling_ones_are():
    rng = default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 3)), columns=list("xyz"))
    frame = frame.assign(
        a=rng.choice(list("pqr"), 600), b=rng.choice(list("stuv"), 600), id=range(600)
    )
    assert vsfcm.scan(frame, range(1, 6), ignore=["id"]).best_c == 1
    frame["x"] += 10 * (frame["a"] == "p")
    assert vsfcm.scan(frame, range(1, 6), ignore=["id"]).best_c == 2


@pytest.mark.parametrize("shape", [(300, 200), (1500, 6000)])
@pytest.mark.parametrize("topics", [1, 3])
def test_topics_of_sparse_counts_are_counted(topics, shape):
    (n, d), rng = shape, default_rng(0)
    terms = (d * rng.random((n, 60)) ** 3).astype(int) + np.arange(n)[:, None] % topics * (d // 3)
    X = sparse.coo_array((np.ones(terms.size), (np.arange(n).repeat(60), terms.ravel() % d)), shape)
    scanned = vsfcm.scan(X, range(1, 5), feature_names=[f"w{k}" for k in range(d)])
    assert scanned.best_c == topics
    assert scanned.best.feature_names[1] == "w1"


def test_any_number_of_threads_gives_the_same_table(four):
    one, three = (vsfcm.scan(four, n_threads=n).table for n in (1, 3))
    assert_array_equal(list(one.values()), list(three.values()))


def test_best_is_the_fit_with_the_lowest_score(four):
    scanned = vsfcm.scan(four, [6, 2, 4, 4], method="fcm", m=1.5)
    table = pd.DataFrame(scanned.table).set_index("c")
    assert table.index.tolist() == [2, 4, 6]
    assert table[scanned.criterion].idxmin() == scanned.best_c == 4
    assert_array_equal(
        scanned.best.memberships, vsfcm.fit(four, 4, method="fcm", m=1.5).memberships
    )
    indices = vsfcm.metrics.evaluate(scanned.best, four)
    shared = table.columns.intersection(list(indices))
    assert len(shared) == 5
    assert_allclose(table.loc[4, shared], [indices[name] for name in shared])


def test_a_scan_prints_pickles_and_cannot_change(four):
    scanned = pickle.loads(pickle.dumps(vsfcm.scan(four)))
    scanned.table["c"][:] = 0
    assert scanned.table["c"].tolist() == list(range(1, 11))
    assert [line.split()[0] for line in repr(scanned).splitlines() if "<- best" in line] == ["4"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        scanned.best = None


def test_rows_of_weight_zero_are_not_judged(four):
    X = np.r_[four, four[:50] + 100]
    weighted = vsfcm.scan(X, sample_weight=np.arange(len(X)) < len(four))
    assert_allclose(weighted.table["score"], vsfcm.scan(four).table["score"])


def test_frames_with_gaps_and_empty_rows_are_scanned(four):
    four[::17, 0] = four[5] = np.nan
    assert vsfcm.scan(pd.DataFrame(four, columns=list("abc")), missing="ignore").best_c == 4


@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_the_size_of_unscaled_values_does_not_matter(four, factor):
    assert vsfcm.scan(four * factor, scale=None).best_c == 4


def test_a_typo_is_reported_once(four):
    four[3, 1] = 1e6
    with pytest.warns(vsfcm.ClippingWarning) as caught:
        vsfcm.scan(four)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("cs", "error", "words"),
    [
        (5, TypeError, "cs must be several"),
        ([], ValueError, "cs must hold"),
        ([0, 2], ValueError, "each of cs .* at least 1"),
        ([2.5], TypeError, "each of cs"),
        (range(2, 10**12), ValueError, "160"),
    ],
)
def test_bad_counts_are_refused(four, cs, error, words):
    with pytest.raises(error, match=words):
        vsfcm.scan(four, cs)
