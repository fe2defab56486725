"""Times ``scan``, ``stability``, ``profile`` and ``report`` beside one fit, and ``plot.panels``."""

import io
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import vsfcm
from timing import best_times, milliseconds, print_table

#: Rows, features, clusters, and the deviation of the centres.
SHAPES = [(1000, 10, 5, 3), (10**6, 3, 5, 3), (10**6, 10, 10, 1), (10**6, 10, 5, 4)]


def blobs(n, d, c, apart):
    rng = np.random.default_rng(0)
    return rng.normal(0, apart, (c, d))[rng.integers(c, size=n)] + rng.normal(size=(n, d))


def beside_a_fit(n, d, c, apart, folder):
    result = vsfcm.fit(X := blobs(n, d, c, apart), c)
    times = best_times(
        {
            "fit": lambda: vsfcm.fit(X, c),
            "scan": lambda: vsfcm.scan(X),
            "stability": lambda: vsfcm.stability(result, X),
            "profile": lambda: result.profile(X),
            "report": lambda: result.report(X, Path(folder, "report.html")),
        }
    )
    cells = {name: f"{milliseconds(x)} ({x / times['fit']:.1f})" for name, x in times.items()}
    return {"n x d, c; deviation": f"{n:,} x {d}, {c}; {apart}"} | cells


def panels(d):
    result = vsfcm.fit(X := blobs(20_000, d, 20, 1), 20, scale="row-zscore")

    def draw():
        figure = Figure((15, 9), layout="constrained")
        vsfcm.plot.panels(result, X, figure=figure)
        figure.savefig(io.BytesIO())

    return {"columns": d, "ms": milliseconds(best_times({"": draw}, rounds=1)[""])}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table("ms, and in fits", [beside_a_fit(*shape, folder) for shape in SHAPES])
    print_table("20,000 rows in 20 panels, saved as PNG", [panels(d) for d in (18, 73)])
