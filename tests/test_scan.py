"""Choosing the number of clusters."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal

import families
import vsfcm


@pytest.fixture
def four():
    return families.separated_blobs(default_rng(0), 4, 3)[0]


@pytest.mark.parametrize("c", [2, 3, 7, 20])
@pytest.mark.parametrize("d", [2, 10, 200])
def test_separated_blobs_are_counted(c, d):
    X, _ = families.separated_blobs(default_rng(c + d), c, d, rows=25)
    assert vsfcm.scan(X, range(max(2, c - 4), c + 4)).best_c == c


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
    assert scanned.table["c"].tolist() == list(range(2, 11))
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
        ([1, 2], ValueError, "each of cs .* at least 2"),
        ([2.5], TypeError, "each of cs"),
        (range(2, 10**12), ValueError, "160"),
    ],
)
def test_bad_counts_are_refused(four, cs, error, words):
    with pytest.raises(error, match=words):
        vsfcm.scan(four, cs)
