"""Whether another sample would give the same clusters."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import families
import vsfcm


@pytest.fixture
def blobs():
    return families.separated_blobs(default_rng(0), 3, 4)[0]


@pytest.mark.parametrize(
    "keywords", [{}, {"method": "fcm"}, {"method": "noise"}, {"method": "gk"}, {"init": "cdci"}]
)
def test_separated_blobs_are_stable(blobs, keywords):
    found = vsfcm.stability(vsfcm.fit(blobs, 3, **keywords), blobs)
    assert found.jaccard.min() > 0.95
    assert found.agreement.mean() > 0.95
    assert found.verdict.startswith("All 3 clusters would come back")
    assert found.structure == "gaps"


def test_cuts_through_a_round_cloud_are_unstable_even_from_given_centres():
    X = default_rng(0).normal(size=(500, 25))
    first = vsfcm.fit(X, 4)
    for result in first, vsfcm.fit(X, 4, init=first):
        found = vsfcm.stability(result, X, 8)
        assert found.jaccard.mean() < 0.6
        assert found.grades == ["unstable"] * 4


def test_stable_slices_of_a_long_cloud_are_not_called_groups():
    X = default_rng(0).random(1000)
    found = vsfcm.stability(vsfcm.fit(X, 2, method="fcm"), X)
    assert found.jaccard.min() > 0.9
    assert "only slices" in found.verdict
    # Only rows near the cut change sides.
    assert np.abs(X[found.agreement < 1] - 0.5).max() < 0.05 < 1 - found.agreement.min()


def test_a_blob_that_was_halved_is_told_from_a_whole_one():
    X = default_rng(0).normal(size=(600, 8))
    X[:100] += 10
    result = vsfcm.fit(X, 3, covariance="spherical")
    found, whole = vsfcm.stability(result, X), result.labels[0]
    assert found.jaccard[whole] == 1
    assert np.delete(found.jaccard, whole).max() < 0.75
    assert f"Cluster {whole} would come back in" in found.verdict


def test_jaccard_is_that_of_plain_refits(iris):
    X, rng = iris[0], default_rng(7).spawn(1)[0]
    result, expected = vsfcm.fit(X, 4, method="fcm"), []
    for drawn in rng.multinomial(150, np.full(150, 1 / 150), 3):
        params = result.params | {"random_state": int(rng.integers(2**31))}
        again = vsfcm.fit(X, 4, sample_weight=drawn, **params).predict(X)
        own, other = ([(x == i) & (drawn > 0) for i in range(4)] for x in (result.labels, again))
        expected.append([max((a & b).sum() / (a | b).sum() for b in other) for a in own])
    for n_threads in 1, 3:
        found = vsfcm.stability(result, X, 3, random_state=7, n_threads=n_threads)
        assert_allclose(found.jaccard, np.mean(expected, axis=0))


def test_a_long_table_is_sampled_with_its_small_cluster():
    X = default_rng(0).normal(size=(100_000, 2))
    X[50_000:, 0] += 10
    X[:30] += 1000
    found = vsfcm.stability(vsfcm.fit(X, 3), X, 4)
    assert found.n_rows < 4000
    assert found.jaccard.min() > 0.95
    assert found.agreement.shape == (100_000,)


def test_rows_of_weight_zero_are_not_resampled(blobs):
    result, X = vsfcm.fit(blobs, 3), np.r_[blobs, blobs + 100]
    assert vsfcm.stability(result, X, 4, sample_weight=np.arange(240) < 120).jaccard.min() == 1


def test_every_kind_of_table_is_taken(blobs):
    frame = pd.DataFrame(blobs).assign(side=np.where(blobs[:, 0] > 0, "a", "b"), id=range(120))
    frame.iloc[::9, 1] = np.nan
    views = {"a": blobs[:, :2], "b": blobs[:, 2:]}
    cases = [
        (vsfcm.fit(frame, 3, ignore=["id"], missing="ignore"), frame),
        (vsfcm.fit(sparse.csr_array(blobs), 3), sparse.csr_array(blobs)),
        (vsfcm.fit_multiview(views, 3), views),
        (vsfcm.VSFCM(3).fit(blobs), blobs),
        (vsfcm.fit(blobs, 3), da.from_array(blobs, (50, 4))),
        (vsfcm.fit(blobs, 1), blobs),
    ]
    for result, X in cases:
        assert vsfcm.stability(result, X, 3).jaccard.min() > 0.95


def test_resamples_with_too_few_distinct_rows_are_passed_over():
    X = [0.0, 1.0, 10.0, 20.0]
    assert 0 < vsfcm.stability(vsfcm.fit(X, 3), X).n_resamples < 20
    with pytest.raises(ValueError, match="too few distinct rows"):
        vsfcm.stability(vsfcm.fit(range(20), 20), range(20))


def test_nearly_empty_columns_lose_no_resample(blobs):
    X = np.c_[blobs, np.where(np.eye(120, 6), 1, np.nan)]
    assert vsfcm.stability(vsfcm.fit(X, 3, missing="ignore"), X, 5).n_resamples == 5


def test_it_prints_and_pickles(blobs):
    found = pickle.loads(pickle.dumps(vsfcm.stability(vsfcm.fit(blobs, 3), blobs, 2)))
    assert repr(found).count("1.00  stable") == found._repr_html_().count(">stable<") == 3
    assert_array_equal(found.agreement, 1)
    assert not found.jaccard.flags.writeable


def test_bad_arguments_are_named(blobs):
    result = vsfcm.fit(blobs, 3)
    with pytest.raises(TypeError, match="result must come from"):
        vsfcm.stability(blobs, result)
    for X, keywords, words in [
        (blobs[:, :2], {}, "the fit needs"),
        (blobs, {"n_resamples": 0}, "n_resamples"),
        (blobs, {"sample_weight": -np.ones(120)}, "sample_weight"),
        (blobs, {"random_state": -1}, "random_state"),
        (blobs * np.nan, {}, "is missing"),
    ]:
        with pytest.raises(ValueError, match=words):
            vsfcm.stability(result, X, **keywords)
