"""The pip packages that run fuzzy c-means, each called as its documentation shows."""

import fcmeans
import skfuzzy
from tribbleclustering.cfcm import fuzzy_c_means

from timing import best_times


def seconds_an_iteration(X, start, m, iterations):
    """By package. All get float64, which is what they compute in."""
    X, c, done = X.astype(float, copy=False), len(start), {}

    def tribble():
        done["tribble-clustering"] = fuzzy_c_means(
            X, c, m, max_iter=iterations, initial_guess=start
        )[2]

    def fuzzy_c_means_package():
        model = fcmeans.FCM(n_clusters=c, m=m, max_iter=iterations)
        model.error = 0.0
        model.fit(X)

    calls = {
        "tribble-clustering": tribble,
        "fuzzy-c-means": fuzzy_c_means_package,
        "scikit-fuzzy": lambda: skfuzzy.cmeans(X.T, c, m, error=0, maxiter=iterations),
    }
    times = best_times(calls, seconds=0.2, rounds=2 if X.size < 1e5 else 1)
    return {name: time / done.get(name, iterations) for name, time in times.items()}
