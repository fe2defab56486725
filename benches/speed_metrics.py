"""Times ``evaluate`` beside the default fit, and the Sammon map, on 100,000 rows."""

from functools import partial

import vsfcm
from timing import best_times, generate, milliseconds, print_table

ROWS = 100_000
SHAPES = [(2, 3), (8, 8), (64, 16)]


def measure(d, c):
    X = generate("blobs", ROWS, d, c)
    result = vsfcm.fit(X, c)
    evaluate = partial(vsfcm.metrics.evaluate, result, X)
    times = best_times(
        {
            "fit": partial(vsfcm.fit, X, c),
            "evaluate": evaluate,
            "evaluate with y": partial(evaluate, result.labels),
            "sammon": partial(vsfcm.metrics.sammon, X),
        }
    )
    row = {"n x d, c": f"{ROWS:,} x {d}, {c}"} | {
        name: milliseconds(t) for name, t in times.items()
    }
    return row | {"with y / fit": f"{times['evaluate with y'] / times['fit']:.1f}"}


if __name__ == "__main__":
    print_table("Indices and the Sammon map, ms", [measure(*shape) for shape in SHAPES])
