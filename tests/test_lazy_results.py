"""A result whose labels and memberships are Dask arrays can still be shown and kept."""

import pickle

import dask
import dask.array as da
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

import vsfcm


@pytest.fixture(params=["table", "views"])
def fitted(request, iris):
    X = iris[0]
    lazy = da.from_array(X, chunks=(60, 4))
    if request.param == "table":
        return vsfcm.fit(lazy, 3), X
    return vsfcm.fit_multiview([lazy[:, :2], lazy[:, 2:]], 3, method="co-fkm"), [X[:, :2], X[:, 2:]]


def computing_nothing():
    return dask.config.set(scheduler=lambda *_, **__: pytest.fail("the rows were read"))


def test_its_frame_is_lazy(fitted):
    result, X = fitted
    with computing_nothing():
        frame = result.to_frame()
    shares = result.predict_proba(X)
    columns = {f"cluster_{i}": column for i, column in enumerate(shares.T)}
    expected = {"label": result.predict(X), "membership": shares.max(axis=1), **columns}
    pd.testing.assert_frame_equal(frame.compute(), pd.DataFrame(expected))
    with pytest.raises(ValueError, match="must be 'pandas'"):
        result.to_frame("polars")


def test_its_model_is_saved_without_reading_the_rows(fitted, tmp_path):
    result, X = fitted
    with computing_nothing():
        result.save(tmp_path / "model")
        twin = pickle.loads(pickle.dumps(result))
    loaded = vsfcm.load(tmp_path / "model")
    assert loaded.memberships.shape == (0, 3)
    assert_array_equal(loaded.predict_proba(X), result.predict_proba(X))
    assert_array_equal(twin.labels.compute(), result.predict(X))
    assert "rows" not in repr(loaded.summary())
    assert sum(cluster.size for cluster in result.summary()) == 150


def test_its_pictures_read_only_the_rows_they_are_given(fitted):
    result, X = fitted
    axes = Figure().subplots(4)
    with computing_nothing():
        vsfcm.plot.clusters(result, X, ax=axes[0])
        vsfcm.plot.weights(result, ax=axes[1])
        vsfcm.plot.profiles(result, ax=axes[2])
        vsfcm.plot.convergence(result, ax=axes[3])
    assert all(ax.has_data() for ax in axes)
