"""Every Dask scheduler gives the same bits, also when a worker dies or the user interrupts."""

import os
import signal
import threading
import time

import cloudpickle
import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, futures_of, get_worker
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

import vsfcm

X = make_blobs(4000, 5, centers=3, cluster_std=2, random_state=0)[0]
ROWS = da.from_array(X, (200, -1))
KEYWORDS = {"sample_weight": 1.0 + np.arange(4000) % 3, "max_iter": 4, "tol": 0}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        dask.config.set({"temporary-directory": str(tmp_path_factory.mktemp("cluster"))}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def expected():
    with dask.config.set(scheduler="synchronous"):
        result = vsfcm.fit(ROWS, 3, **KEYWORDS)
        return result.centers, result.memberships.compute()


@pytest.fixture
def scheduler(request):
    chosen = request.getfixturevalue("client") if request.param == "cluster" else request.param
    with dask.config.set(scheduler=chosen, num_workers=2):
        yield chosen


def assert_bits(result, expected):
    assert_array_equal(result.centers, expected[0])
    assert_array_equal(result.memberships.compute(), expected[1])


@pytest.mark.parametrize("scheduler", ["threads", "processes", "cluster"], indirect=True)
def test_every_scheduler_gives_the_same_bits(scheduler, expected):
    assert_bits(vsfcm.fit(ROWS, 3, **KEYWORDS), expected)


@pytest.mark.parametrize("scheduler", ["cluster"], indirect=True)
def test_a_worker_killed_in_mid_fit_does_not_change_the_result(scheduler, expected, monkeypatch):
    from vsfcm._dask import fit

    rows = scheduler.persist(ROWS)
    scheduler.gather(futures_of(rows))
    victim, process = next(iter(scheduler.run(os.getpid).items()))
    assert scheduler.has_what()[victim]
    ask, asked = fit.exchange, []

    def ask_and_kill(*arguments):
        asked.append(arguments)
        if len(asked) == 5:
            threading.Timer(0.01, os.kill, (process, signal.SIGKILL)).start()
        return ask(*arguments)

    monkeypatch.setattr(fit, "exchange", ask_and_kill)
    result = vsfcm.fit(rows, 3, **KEYWORDS)
    assert victim not in scheduler.nthreads()
    assert_bits(result, expected)


@pytest.mark.parametrize("scheduler", ["cluster"], indirect=True)
def test_numpy_weights_are_sent_once(scheduler, monkeypatch):
    sizes, get = [], Client.get

    def measuring(client, graph, *arguments, **keywords):
        sizes.append(len(cloudpickle.dumps(graph)))
        return get(client, graph, *arguments, **keywords)

    rows = scheduler.persist(da.from_array(np.tile(X, (25, 1)), (50_000, -1)))
    weights = np.ones(100_000)
    monkeypatch.setattr(Client, "get", measuring)
    with scheduler.as_current():
        vsfcm.fit(rows, 3, sample_weight=weights, max_iter=4, tol=0)
    assert len(sizes) > 4
    assert max(sizes) < weights.nbytes / 10


@pytest.mark.parametrize("scheduler", ["cluster"], indirect=True)
def test_annotations_of_the_input_are_kept(scheduler):
    chosen = next(iter(scheduler.nthreads()))

    def only_there(block):
        assert get_worker().address == chosen
        return block

    with dask.annotate(workers=[chosen], allow_other_workers=False):
        rows = ROWS.map_blocks(only_there, meta=X[:0])
    assert vsfcm.fit(rows, 3).centers.shape == (3, 5)


@pytest.mark.parametrize("scheduler", ["cluster"], indirect=True)
def test_a_workers_clipping_warning_reaches_the_client(scheduler):
    rows = X.copy()
    rows[3000, 2] = -9999
    with pytest.warns(vsfcm.ClippingWarning):
        result = vsfcm.fit(rows, 3)
    labels = result.predict(da.from_array(rows, (1000, -1)))
    with pytest.warns(vsfcm.ClippingWarning, match=r"X\[3000, 2\]") as caught:  # noqa: PT031
        labels.compute()
        deadline = time.monotonic() + 20
        while not caught and time.monotonic() < deadline:
            time.sleep(0.01)


@pytest.mark.parametrize("scheduler", ["synchronous", "threads", "cluster"], indirect=True)
def test_ctrl_c_stops_an_endless_fit_and_the_next_one_works(scheduler, expected):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        vsfcm.fit(ROWS, 3, max_iter=10**9, tol=0)
    assert_array_equal(vsfcm.fit(ROWS, 3, **KEYWORDS).centers, expected[0])
