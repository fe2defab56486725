"""The library is a good guest: it survives forks and Ctrl-C, shares the GIL and leaks nothing."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

import vsfcm
from vsfcm import metrics

ENDLESS = {"max_iter": 10**15, "tol": 0}
SETUP = """
import os, sys
import numpy as np, vsfcm

X = np.random.default_rng(0).normal(size=(50_000, 8)) + 5 * (np.arange(50_000) % 4)[:, None]

def fit(n_threads=2):
    return vsfcm.fit(X, 4, max_iter=3, tol=0, n_threads=n_threads).centers.tolist()
"""


@pytest.fixture(scope="module")
def X():
    return make_blobs(50_000, 8, centers=8, cluster_std=2, random_state=0)[0]


def run(script, **environment):
    """What ``script`` prints in a new interpreter."""
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    command = [sys.executable, "-c", SETUP + textwrap.dedent(script)]
    done = subprocess.run(
        command, env=inherited | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_or_during_a_fit_can_fit():
    script = """
        import multiprocessing, threading

        def in_children():
            with multiprocessing.get_context("fork").Pool(2) as pool:
                return pool.map_async(fit, [1, 2, 3]).get(60)

        expected = [fit()] * 3
        after = in_children()
        stop = threading.Event()
        def keep_fitting():
            while not stop.is_set():
                fit()
        (busy := threading.Thread(target=keep_fitting)).start()
        try:
            during = in_children()
        finally:
            stop.set()
        print(after == during == expected)
    """
    assert run(script) == "True"


def test_joblibs_workers_can_fit():
    script = """
        from joblib import Parallel, delayed
        print([fit()] * 2 == Parallel(2)(delayed(fit)(n) for n in (None, 2)))
    """
    assert run(script) == "True"


NEW_THREADS = """
import psutil
before = psutil.Process().num_threads()
fit({n_threads})
print(1 + psutil.Process().num_threads() - before)
"""


@pytest.mark.parametrize(
    ("variable", "n_threads", "used"), [("1", None, 1), ("3,2", None, 3), ("1", 4, 4)]
)
def test_omp_num_threads_sets_the_threads_unless_the_call_does(variable, n_threads, used):
    assert run(NEW_THREADS.format(n_threads=n_threads), OMP_NUM_THREADS=variable) == str(used)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_process_held_to_one_cpu_uses_one_thread():
    pin = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert run(pin + NEW_THREADS.format(n_threads=None)) == "1"


def test_a_fit_on_an_array_loads_numpy_alone():
    script = """
        result = vsfcm.fit(X[:500], 3, tol=0, max_iter=3)
        result.predict(X), result.summary(), vsfcm.cdci(X[:500], 3)
        print(sorted({"dask", "scipy", "sklearn", "pandas", "narwhals", "tqdm"} & set(sys.modules)))
    """
    assert run(script) == "[]"


def repeated(row, n):
    """``n`` rows that take no memory."""
    return np.broadcast_to(row, (n, len(row)))


#: Each would run for minutes or more.
LONG_CALLS = {
    "small fit": lambda X: vsfcm.fit(X[:150], 3, **ENDLESS),
    "fit": lambda X: vsfcm.fit(X, 8, **ENDLESS),
    "fit on one thread": lambda X: vsfcm.fit(X, 8, n_threads=1, **ENDLESS),
    "fit_multiview": lambda X: vsfcm.fit_multiview([X, X], 8, **ENDLESS),
    "scaling": lambda X: vsfcm.fit(repeated(X.ravel()[:50_000], 10**7), 2),
    "predict": lambda X: vsfcm.fit(X.reshape(8, -1), 1).predict(
        repeated(X.ravel()[:50_000], 10**7)
    ),
    "cdci": lambda X: vsfcm.cdci(np.random.default_rng(0).normal(size=(400_000, 16)), 8),
    "fuzzy_silhouette": lambda X: metrics.fuzzy_silhouette(
        np.tile(X, (20, 1)), np.tile(np.eye(2), (500_000, 1)), sample_size=None
    ),
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_call_and_the_next_one_works(X, name):
    expected = vsfcm.fit(X, 4, max_iter=3, tol=0).centers
    interrupt = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    interrupt.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            LONG_CALLS[name](X)
    finally:
        interrupt.cancel()
    assert_array_equal(vsfcm.fit(X, 4, max_iter=3, tol=0).centers, expected)


def test_other_threads_run_while_the_core_works(X):
    """With thread switches all but off, the other thread can run only if the GIL is let go."""
    steps, stop = [], threading.Event()

    def count():
        while not stop.wait(0.0005):
            steps.append(None)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    (counter := threading.Thread(target=count)).start()
    try:
        before = len(steps)
        vsfcm.fit(X, 8, max_iter=400, tol=0, n_threads=1)
        during = len(steps) - before
    finally:
        stop.set()
        counter.join()
        sys.setswitchinterval(interval)
    assert during > 5


def test_fits_and_predictions_at_once_give_what_each_gives_alone(X):
    shared = vsfcm.fit(X, 3, max_iter=3, tol=0)

    def work(c):
        return vsfcm.fit(X, c, max_iter=10, tol=0, n_threads=2).memberships, shared.predict_proba(X)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(work, range(2, 6)))
    for c, (memberships, predicted) in enumerate(together, start=2):
        assert_array_equal(memberships, work(c)[0])
        assert_array_equal(predicted, shared.memberships)


def test_a_thousand_fits_do_not_grow_the_process(X):
    rows, bad = X[:300], np.vstack([X[:300], [np.nan] * 8])

    def size_after(fits):
        for index in range(fits):
            method = "vsfcm" if index % 10 == 0 else "fcm"
            start = {} if index % 10 == 0 else {"init": rows[:3], "m": 1.2}
            vsfcm.fit(rows, 3, method=method, max_iter=3, tol=0, **start).predict_proba(rows)
            with contextlib.suppress(ValueError):
                vsfcm.fit(bad, 3)
        gc.collect()
        process = psutil.Process()
        return np.array(
            [process.memory_info().rss, sys.getallocatedblocks(), process.num_threads()]
        )

    settled = size_after(200)
    resident, objects, threads = size_after(1000) - settled
    # One leaked copy of the rows a fit would be 19 MB, and one leaked object 1,000.
    assert resident < 2**21
    assert objects < 500
    assert threads <= 0


THREADS_STARTED = """
import psutil
def threads_started(call):
    before = psutil.Process().num_threads()
    call()
    return psutil.Process().num_threads() - before
"""
needs_two_cpus = pytest.mark.skipif(os.cpu_count() < 2, reason="needs two CPUs")


@needs_two_cpus
def test_omp_num_threads_is_read_once():
    script = """
os.environ["OMP_NUM_THREADS"] = "1"  # as starting a LocalCluster does
print(threads_started(lambda: vsfcm.fit(X, 3)))
"""
    assert run(THREADS_STARTED + script, OMP_NUM_THREADS="2") == "1"


@needs_two_cpus
def test_predictions_and_threadpoolctl_keep_to_one_thread():
    script = """
from threadpoolctl import threadpool_limits
model = vsfcm.VSFCM(8, n_threads=1).fit(X)
print(threads_started(lambda: (model.predict(X), model.transform(X), model.score(X))))
with threadpool_limits(1):
    print(threads_started(lambda: vsfcm.fit(X, 8).predict(X)))
print(threads_started(lambda: vsfcm.fit(X, 8)) > 0)
"""
    assert run(THREADS_STARTED + script).split() == ["0", "0", "True"]


def test_a_fit_runs_on_the_caller_where_no_thread_can_start():
    script = """
        one, many = (vsfcm.fit(X, 3, n_threads=count).memberships for count in (1, 4))
        print((one == many).all())
    """
    assert run(script, RUST_MIN_STACK=str(2**60)) == "True"


def test_python_exits_cleanly_during_a_fit_in_a_daemon_thread():
    script = """
        import threading, time
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        endless = lambda: vsfcm.fit(X, 3, tol=0, max_iter=10**9)
        threading.Thread(target=endless, daemon=True).start()
        time.sleep(0.2)
        during_shutdown = Slow()
        print("done")
    """
    assert run(script) == "done"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_tile_that_cannot_be_allocated_is_a_memory_error():
    script = """
        import psutil, resource
        wide = np.random.default_rng(0).random((6, 1_000_000))
        result = vsfcm.fit(wide, 2, method="fcm", m=2, scale=None, init=wide[:2], n_threads=1)
        limit = psutil.Process().memory_info().vms + 200 * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            result.predict(wide)
        except MemoryError as error:
            print(error)
    """
    assert "cannot allocate" in run(script)


def test_a_bar_leaves_the_start_method_of_multiprocessing_open():
    script = """
        import multiprocessing
        vsfcm.fit(X, 3, progress=True)
        multiprocessing.set_start_method("spawn")
        print("set")
    """
    assert run(script) == "set"


@pytest.mark.parametrize(
    "setup",
    [
        "progress = True",
        "sys.stderr = types.SimpleNamespace(write=len, flush=int); progress = 'auto'",
    ],
)
def test_a_disabled_bar_or_an_odd_stderr_loses_no_fit(setup):
    script = f"""
        import sys, types
        vsfcm._calls.call.QUIET_SECONDS = 0
        {setup}
        print(vsfcm.fit(X, 3, tol=0, max_iter=500, progress=progress).n_iter)
    """
    assert run(script, TQDM_DISABLE="1") == "500"


@pytest.mark.parametrize("planning", ["False", "True"])
def test_dask_fits_without_a_warning_with_or_without_query_planning(planning):
    script = """
        import dask.array as da, warnings
        warnings.simplefilter("error", FutureWarning)
        rows, weights = da.from_array(X, (2000, -1)), np.ones(len(X))
        result = vsfcm.fit(rows, 3, sample_weight=weights)
        print((result.labels.compute() == result.predict(X)).all())
    """
    assert run(script, DASK_ARRAY__QUERY_PLANNING=planning) == "True"
