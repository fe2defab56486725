"""Times the indices, ``scan`` and the plots, and prints Markdown tables."""

from functools import partial

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import vsfcm
from cases import main
from timing import best_times, milliseconds
from vsfcm import metrics, plot

SILHOUETTE_ROWS = 5000
SCANNED = range(2, 7)
#: KMeans takes minutes to scan more.
MOST_SCANNED_CELLS = 1e7


def silhouette(X, labels):
    return silhouette_score(X, labels, sample_size=SILHOUETTE_ROWS, random_state=0)


def xie_beni(X, u, centers):
    scatter = np.vdot(u * u, cdist(X, centers, "sqeuclidean"))
    return scatter / len(X) / pdist(centers, "sqeuclidean").min()


def beside(ours, peer):
    times = best_times({"ours": ours, "peer": peer}, seconds=0.2, rounds=1)
    return f"{milliseconds(times['ours'])} ({times['peer'] / times['ours']:.1f}x)"


def alone(calls):
    return {name: milliseconds(t) for name, t in best_times(calls, 0.2, rounds=1).items()}


def indices(case):
    """Milliseconds, and how many times faster than scikit-learn's silhouette or SciPy's cdist"""
    X, result = case.X, case.fit()()
    u, evaluate = result.memberships, partial(metrics.evaluate, result, X)
    calls = {"default fit": case.fit(), "evaluate": evaluate}
    calls["with y"] = partial(evaluate, result.labels)
    calls["sammon"] = partial(metrics.sammon, X[:10_000])
    # scikit-learn refuses labels that are all one, as those of mere noise can be.
    labels = np.arange(len(X)) % case.c
    return alone(calls) | {
        "fuzzy_silhouette": beside(
            partial(metrics.fuzzy_silhouette, X, u), partial(silhouette, X, labels)
        ),
        "xie_beni": beside(
            *(partial(index, X, u, result.centers) for index in (metrics.xie_beni, xie_beni))
        ),
    }


def scan(case):
    """Milliseconds for c from 2 to 6, and how many times faster than KMeans with the silhouette"""
    if case.X.size > MOST_SCANNED_CELLS:
        return None

    def peer():
        for c in SCANNED:
            silhouette(case.X, KMeans(c, n_init=10, random_state=0).fit_predict(case.X))

    return {"scan": beside(partial(vsfcm.scan, case.X, SCANNED, progress=False), peer)}


def plots(case):
    """Milliseconds to draw and render a picture, beside a bare scatter plot of 10,000 rows"""
    result = case.fit()()

    def render(draw, *arguments):
        canvas = FigureCanvasAgg(Figure(layout="constrained"))
        draw(*arguments, ax=canvas.figure.subplots())
        canvas.draw()

    def scatter(ax):
        ax.scatter(case.X[:10_000, 0], case.X[:10_000, -1], c=result.labels[:10_000])

    calls = {
        "scatter": partial(render, scatter),
        "clusters": partial(render, plot.clusters, result, case.X),
    }
    for draw in plot.weights, plot.profiles, plot.convergence:
        calls[draw.__name__] = partial(render, draw, result)
    return alone(calls)


if __name__ == "__main__":
    main(__doc__, [indices, scan, plots])
