"""The default converges on samples, so a long table is read a few times whatever it holds."""

import dask
import dask.array as da
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import vsfcm
from families import topics

#: The number of blobs, the deviation of their centres, and c.
KINDS = {"no clusters": (1, 0, 8), "one too many": (5, 4, 6), "overlapping": (6, 1, 6)}


def long_table(kind):
    rng, (blobs, deviation, c) = np.random.default_rng(0), KINDS[kind]
    centers = rng.normal(0, deviation, (blobs, 8))
    return centers[rng.integers(blobs, size=400_000)] + rng.standard_normal((400_000, 8)), c


@pytest.mark.parametrize("kind", KINDS)
def test_arrays_and_memory_maps_take_few_passes(kind, tmp_path):
    X, c = long_table(kind)
    np.save(tmp_path / "rows.npy", X)
    held, mapped = (vsfcm.fit(x, c) for x in (X, np.load(tmp_path / "rows.npy", mmap_mode="r")))
    assert held.converged
    assert held.n_iter <= 4
    np.testing.assert_array_equal(mapped.labels, held.labels)


@pytest.mark.parametrize("kind", KINDS)
def test_a_dask_array_is_read_a_few_times(kind):
    (X, c), reads = long_table(kind), []

    def read(chunk):
        reads.append(len(chunk))
        return chunk

    with dask.config.set(scheduler="synchronous"):
        result = vsfcm.fit(da.from_array(X, (100_000, -1)).map_blocks(read, meta=X[:0]), c)
    assert sum(reads) <= 10 * len(X)
    np.testing.assert_allclose(result.centers, vsfcm.fit(X, c).centers, atol=1e-6)


def test_sparse_rows_with_a_cluster_too_many_take_few_passes():
    X, y = topics(np.random.default_rng(0), 100_000, 2000, 80, 4)
    result = vsfcm.fit(X, 5)
    assert result.n_iter <= 4
    assert adjusted_rand_score(y, result.labels) > 0.7


def test_the_centres_are_as_precise_as_all_rows_allow():
    rng = np.random.default_rng(0)
    centers, y = 10 * np.eye(4, 8), rng.integers(4, size=1_000_000)
    result = vsfcm.fit(centers[y] + rng.standard_normal((len(y), 8)), 4)
    errors = np.linalg.norm(result.centers[:, np.newaxis] - centers, axis=2).min(axis=0)
    # The means of all rows lie about 0.006 off, and those of a sample 0.03.
    assert errors.max() < 0.015


@pytest.mark.parametrize(
    ("apart", "offset", "unit"),
    [(6, 0, 1), (6, 900, 1), (6, 1e12, 1), (1e5, 0, 1), (6, 0, 1e-40), (6, 0, 1e40)],
)
def test_single_precision_is_used_only_where_it_costs_nothing(apart, offset, unit):
    rng = np.random.default_rng(0)
    X = unit * (
        offset + apart * np.eye(3)[rng.integers(3, size=50_000)] + rng.normal(size=(50_000, 3))
    )
    # Dask's blocks always keep their own precision.
    found, exact = (vsfcm.fit(rows, 3) for rows in (X, da.from_array(X, (25_000, -1))))
    np.testing.assert_allclose(found.centers, exact.centers, rtol=1e-15, atol=1e-4 * unit)
    np.testing.assert_allclose(found.memberships, exact.memberships, atol=1e-4)
    assert found.objective == pytest.approx(exact.objective, abs=1e-4 * len(X))
