"""Times frames, estimators and Dask beside the same work on an array or by KMeans."""

from functools import partial

import dask.array as da
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.cluster import KMeans

import vsfcm
from cases import main
from timing import best_times, milliseconds


def as_pandas(X):
    return pd.DataFrame(X, columns=[f"x{k}" for k in range(X.shape[1])])


def fits(case):
    """The default fit on an array in milliseconds, and the time over that for other ways in"""
    frame = as_pandas(case.X)
    lazy = case.fit(da.from_array(case.X, chunks=(-(-len(case.X) // 2), -1)))
    calls = {
        "pandas": case.fit(frame),
        "pandas, two types": case.fit(frame.astype({"x0": "float32"})),
        "polars": case.fit(pl.from_pandas(frame)),
        "Arrow": case.fit(pa.table(frame)),
        "estimator": partial(vsfcm.VSFCM(case.c, progress=False).fit, case.X),
        "Dask, two chunks": lambda: lazy().memberships.compute(),
    }
    times = best_times({"array": case.fit()} | calls, seconds=0.3, rounds=3)
    row = {"array": milliseconds(times["array"])}
    return row | {name: f"{times[name] / times['array']:.2f}" for name in calls}


def estimators(case):
    """How many times faster than KMeans an estimator is, on a pandas frame"""
    frame, row = as_pandas(case.X.astype(float)), {}
    ours = vsfcm.VSFCM(case.c, init=case.start, m=2, max_iter=2).fit(frame)
    peer = KMeans(case.c, init=case.start, n_init=1, max_iter=2).fit(frame)
    for name, method, rows in [
        ("predict one row", "predict", frame[:1]),
        *((method, method, frame) for method in ("predict", "transform", "score")),
    ]:
        calls = {who: partial(getattr(who, method), rows) for who in (ours, peer)}
        times = best_times(calls, seconds=0.2, rounds=1)
        row[name] = f"{times[peer] / times[ours]:.1f}x"
    return row


if __name__ == "__main__":
    main(__doc__, [fits, estimators])
