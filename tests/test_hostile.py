"""Hostile input gives valid, finite results or a clear refusal, at every entry point.

``VSFCM_HOSTILE_SEEDS=0:100000`` searches further than the few hundred seeds that run by default.
"""

import os
import pickle
import re
import tempfile
import traceback
import warnings
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from matplotlib.figure import Figure

import vsfcm
from hostile import ABOVE_ONE, EXTREMES, PARAMETERS, Hostile
from vsfcm import metrics

SEEDS = range(*map(int, os.environ.get("VSFCM_HOSTILE_SEEDS", "0:400").split(":")))
SINGLE_VIEW = [method for method in PARAMETERS if not method.startswith("co-")]
FIT_KEYWORDS = [
    *("preset", "m", "scale", "init", "viewpoints", "sample_weight", "missing", "tol"),
    "covariance",
    *("random_state", "n_threads", "separation", "view_weights", "collaboration"),
]
#: A clear refusal names what it refuses.
NAMES = [
    *FIT_KEYWORDS,
    *(name for parameters in PARAMETERS.values() for name in parameters),
    *("X", "c", "y", "views?", "row", "method", "max_iter", "cutoff", "progress", "sample_size"),
    *("memberships", "centers", "labels", "n_features", "n_clusters", "cs", "result"),
]
NAMED = re.compile(rf"\b({'|'.join(NAMES)})\b")


def attempt(function, *arguments, **keywords):
    """The result, or ``None`` after a clear refusal. Any other warning or error escapes."""
    try:
        with warnings.catch_warnings(), np.errstate(all="warn", under="ignore"):
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", vsfcm.VSFCMWarning)
            return function(*arguments, **keywords)
    except (ValueError, TypeError) as error:
        # The estimators leave the checks of shape to scikit-learn, whose wording its users know.
        is_sklearns = (
            "sklearn" in Path(traceback.extract_tb(error.__traceback__)[-1].filename).parts
        )
        if not (is_sklearns or NAMED.search(str(error))):
            raise
        return None


def assert_memberships(u, method):
    assert ((u >= 0) & (u <= 1 + 1e-6)).all(), "memberships lie in [0, 1]"
    tolerance = 1e-4 if u.dtype == np.float32 else 1e-9
    least = 0 if method == "noise" else 1 - tolerance
    sums = u.sum(axis=1, dtype=float)
    assert ((least <= sums) & (sums <= 1 + tolerance)).all(), "memberships sum to 1"


def assert_valid(result):
    method, c = result.params["method"], result.memberships.shape[1]
    multiview = isinstance(result, vsfcm.MultiviewResult)
    for u in [result.memberships, *(result.view_memberships if multiview else [])]:
        assert_memberships(u, method)
    assert ((result.labels >= -1) & (result.labels < c)).all(), "labels are clusters"
    for centers in result.centers if multiview else [result.centers]:
        assert np.isfinite(centers).all(), "centres are finite"
    for weights in result.feature_weights if multiview else [result.feature_weights]:
        assert_memberships(weights, "weights")
    if multiview:
        assert_memberships(result.view_weights[np.newaxis], "weights")
    assert not np.isnan(result.history).any(), "the objective is a number"
    assert "nan" not in repr(result.summary()), "the summary holds numbers"


def assert_predicts(result, rows):
    if (u := attempt(result.predict_proba, rows)) is not None:
        assert_memberships(u, result.params["method"])
        assert attempt(result.predict, rows).shape == (len(u),)
    if (distances := attempt(result.distances, rows)) is not None:
        assert not np.isnan(distances).any(), "distances are numbers"
    if (typicality := attempt(result.typicality, rows)) is not None:
        assert ((typicality >= 0) & (typicality <= 1)).all(), "typicality lies in [0, 1]"


def for_one_view(keywords):
    return {name: x[0] if isinstance(x, list) else x for name, x in keywords.items()}


def fit_and_predict(draw, multiview):
    n, gaps = draw.rows(), draw.chance(0.2)
    widths = [draw.width() for _ in range(draw.choice([1, 2, 2, 3]) if multiview else 1)]
    views, c = [draw.values(n, d, gaps) for d in widths], draw.clusters(n)
    methods = ["co-mvfcm", "co-fkm"] if multiview else [*SINGLE_VIEW, *["vsfcm"] * 6]
    keywords = draw.keywords(draw.choice(methods), views, c)
    keywords |= {"c": c, "missing": "ignore" if gaps else "raise"}
    held, new = [draw.held(view) for view in views], [draw.table(5, d, gaps) for d in widths]
    if multiview:
        result = attempt(
            vsfcm.fit_multiview, **draw.spoiled({"views": held, **keywords}, FIT_KEYWORDS)
        )
    else:
        held, new = held[0], new[0]
        keywords = for_one_view(keywords)
        result = attempt(vsfcm.fit, **draw.spoiled({"X": held, **keywords}, FIT_KEYWORDS))
    if result is not None:
        assert_valid(result)
        assert_predicts(pickle.loads(pickle.dumps(result)), new)
        if n <= 300 and draw.chance(0.2):
            indices = attempt(metrics.evaluate, result, draw.choice([held, new])) or {}
            assert not np.isnan(list(indices.values())).any(), "indices are numbers"
    return result


def fit(draw):
    return fit_and_predict(draw, multiview=False)


def fit_multiview(draw):
    return fit_and_predict(draw, multiview=True)


def density(draw):
    n = draw.rows()
    function = draw.choice([vsfcm.cdci, vsfcm.hdcci, vsfcm.density_peaks])
    keywords = {"X": draw.table(n, draw.width()), "c": draw.clusters(n)}
    if function is vsfcm.density_peaks:
        keywords["cutoff"] = draw.choice(["auto", draw.choice(EXTREMES)])
    peaks = attempt(function, **draw.spoiled(keywords, ["n_threads"]))
    if peaks is not None:
        assert len(np.unique(peaks.centers, axis=0)) == len(peaks.indices), "peaks are distinct"
        assert np.isfinite(peaks.centers).all(), "peaks are finite"
        assert peaks.cutoff >= 0, "the cut-off is a distance"
        assert all((x >= 0).all() for x in (peaks.rho, peaks.delta, peaks.tau)), "none is NaN"
        assert (getattr(peaks, "labels", peaks.rho) >= 0).all(), "every row has a label"
    return peaks


def indices(draw):
    n, d = min(draw.rows(), 129), draw.width()
    c = draw.clusters(n)
    X, u, y = (
        {"X": draw.table(n, d)},
        {"memberships": draw.memberships(n, c)},
        {"y": draw.labels(n)},
    )
    model = {"centers": draw.table(c, d), "m": draw.choice(ABOVE_ONE)}
    sampling = {"sample_size": draw.choice([3, 10, None]), "random_state": 1}
    function, keywords = draw.choice(
        [
            (metrics.xie_beni, X | u | model),
            (metrics.fukuyama_sugeno, X | u | model),
            (metrics.fuzzy_silhouette, X | u | sampling),
            (metrics.extended_adjusted_rand, y | u | sampling),
            (metrics.classification_rate, y | {"labels": draw.labels(n)}),
            (metrics.partition_coefficient, u),
            (metrics.modified_partition_coefficient, u),
            (metrics.partition_entropy, u),
            (metrics.sammon, X | sampling | {"max_iter": 10}),
        ]
    )
    value = attempt(function, **draw.spoiled(keywords))
    assert value is None or not np.isnan(value).any(), f"{function.__name__} gives numbers"
    return value


def small_fit(draw, methods=SINGLE_VIEW):
    """Rows and keywords that a fit is likely to accept."""
    n, gaps = draw.choice([8, 13, 33, 65]), draw.chance(0.2)
    X, c = draw.values(n, draw.width(), gaps), draw.choice([1, 2, 2, 3])
    keywords = for_one_view(draw.keywords(draw.choice(methods), [X], c))
    return X, c, keywords | {"missing": "ignore" if gaps else "raise"}


def scan(draw):
    X, c, keywords = small_fit(draw)
    keywords |= {"X": draw.held(X), "cs": draw.choice([[2], [c, 4], range(2, 5)])}
    keywords |= {"init": "auto", "viewpoints": "auto"}
    scanned = attempt(vsfcm.scan, **draw.spoiled(keywords, FIT_KEYWORDS))
    if scanned is not None:
        assert_valid(scanned.best)
        columns = np.array(list(scanned.table.values()))[:, scanned.table["c"] > 1]
        assert not np.isnan([*columns.flat, *scanned.table["score"]]).any(), "indices are numbers"
    return scanned


def estimators(draw):
    kinds = {"vsfcm": vsfcm.VSFCM, "fcm": vsfcm.FuzzyCMeans, "co-mvfcm": vsfcm.CoMVFCM}
    X, c, keywords = small_fit(draw, ["vsfcm", "fcm"])
    estimator, rows = kinds[draw.choice([keywords["method"], "co-mvfcm"])](), draw.held(X)
    known = estimator.get_params().keys() - {"progress"}
    settings = {name: value for name, value in keywords.items() if name in known}
    estimator.set_params(**draw.spoiled(settings | {"n_clusters": c}, sorted(known)))
    if attempt(estimator.fit, rows, sample_weight=keywords.get("sample_weight")) is None:
        return None
    assert_memberships(estimator.memberships_, "fcm")
    for use in (estimator.predict_proba, estimator.transform, estimator.score):
        values = attempt(use, draw.choice([rows, draw.table(5, X.shape[1])]))
        assert values is None or not np.isnan(values).any(), f"{use.__name__} gives numbers"
    return estimator


def dask_arrays(draw):
    X, c, keywords = small_fit(draw)
    chunks = tuple(
        tuple(np.diff([0, *sorted(draw.choices(range(n + 1), k=2)), n]).tolist()) for n in X.shape
    )
    rows = da.from_array(X.astype(draw.choice(["f8", "f8", "f4"])), chunks)
    with dask.config.set(scheduler="synchronous"):
        result = attempt(vsfcm.fit, rows, c, **keywords)
        if result is not None:
            assert np.isfinite(result.centers).all(), "centres are finite"
            if (u := attempt(result.memberships.compute)) is not None:
                assert_memberships(u, keywords["method"])
    return result


def saving_and_plots(draw):
    X, c, keywords = small_fit(draw)
    if (result := attempt(vsfcm.fit, X, c, **keywords)) is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        result.save(path := Path(folder, "result.npz"))
        assert_valid(vsfcm.load(path))
    assert len(result.to_frame()) == len(X)
    # No axis of Matplotlib's can span the whole range of floats.
    maps = [] if (np.abs(X) > 1e300).any() else ["clusters"]
    plot = draw.choice([*maps, "weights", "profiles", "convergence"])
    arguments = (result, X) if plot == "clusters" else (result,)
    return attempt(getattr(vsfcm.plot, plot), *arguments, ax=Figure().subplots())


#: Slower calls take every n-th seed.
CALLS = {fit: 1, fit_multiview: 2, density: 1, indices: 1, estimators: 4, scan: 8}
CALLS |= {dask_arrays: 16, saving_and_plots: 16}


@pytest.mark.parametrize("call", CALLS)
def test_hostile_input_gives_a_valid_result_or_a_clear_refusal(call):
    seeds, accepted = SEEDS[:: CALLS[call]], 0
    for seed in seeds:
        try:
            with np.errstate(all="ignore"):
                accepted += call(Hostile(seed)) is not None
        except BaseException as error:
            error.add_note(f"VSFCM_HOSTILE_SEEDS={seed}:{seed + 1}")
            raise
    # Refusing everything would pass all the rest.
    assert accepted >= len(seeds) // 3
