"""Writes a clustering as one HTML page, which runs no script and loads nothing."""

import os
from contextlib import suppress
from importlib.resources import files
from typing import Any

import numpy as np

from vsfcm import _core
from vsfcm._api.scan import Scan
from vsfcm._api.stability import Stability, TooFewRowsError, stability
from vsfcm._api.structure import WORDS
from vsfcm._input.arguments import whole_number
from vsfcm._input.sparse import is_sparse
from vsfcm._input.types import RowsLike, TableLike
from vsfcm._plane import Plane
from vsfcm._report.rows import Placed, examples
from vsfcm._report.svg import draw_map
from vsfcm._report.traits import Traits
from vsfcm._results.colors import cluster_colors, css
from vsfcm._results.result import Result
from vsfcm._results.saving.archive import replacing
from vsfcm._results.sheet import read_sheets

_MAP_POINTS = 4000
#: Of more clusters than this, the largest are described.
_MAX_CLUSTERS = 60


def report(
    result: Result,
    X: RowsLike,
    path: str | os.PathLike[str],
    title: str,
    projection: Any,
    scan: object,
    n_resamples: int,
    sample_weight: TableLike | None,
    n_threads: int | None,
) -> None:
    import jinja2

    path, layout = os.fspath(path), result._state.layout
    if not (scan is None or isinstance(scan, Scan)):
        raise TypeError(f"scan must come from vsfcm.scan, got a {type(scan).__name__}")
    n_resamples, clusters = whole_number("n_resamples", n_resamples, 0), len(result._state.centers)
    table, sheets = layout.conform(X), read_sheets(X, layout)
    plane = Plane.of(result, X, table, projection, _MAP_POINTS)
    placed, stable = Placed.of(result, table, n_threads), None
    if n_resamples and clusters > 1:
        with suppress(TooFewRowsError):
            stable = stability(
                result, X, n_resamples, sample_weight=sample_weight, n_threads=n_threads
            )
    sizes = np.bincount(placed.labels + 1, minlength=clusters + 1)[1:]
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_CLUSTERS]).tolist()
    # Most medians of sparse counts are 0.
    statistic = "mean" if any(map(is_sparse, table.arrays)) else "median"
    traits = Traits.of(sheets, placed.labels, clusters, statistic, shown)
    tone, headline, verdict = _verdict(clusters, stable, scan)
    engine = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = engine.from_string(files(__name__).joinpath("page.html").read_text("utf-8")).render(
        title=title,
        tone=tone,
        headline=headline,
        verdict=verdict,
        n_rows=table.n_rows,
        n_columns=sum(
            len(h.columns or ()) or d for h, d in zip(layout.headers, layout.widths, strict=True)
        ),
        sizes=sizes.tolist(),
        shown=shown,
        colors=css(cluster_colors(clusters)),
        torn=placed.torn_share,
        stable=stable,
        scan=scan,
        statistic=statistic,
        traits=traits,
        map=draw_map(plane),
        examples=examples(sheets, traits, placed, shown),
        result=repr(result),
        version=_core.__version__,
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _verdict(clusters: int, stable: Stability | None, scan: Scan | None) -> tuple[str, str, str]:
    """A tone, a headline, and the reasons."""
    if clusters == 1:
        is_chosen = scan is not None and len(scan.table["c"]) > 1
        reason = WORDS[scan.structure] if scan and is_chosen else "No more were asked for."
        return "plain", "All rows are in one cluster", reason
    if stable is None:
        return "plain", f"{clusters} clusters", "Whether they are real and stable was not checked."
    count = stable.grades.count("stable")
    if stable.structure == "none":
        return "poor", f"These {clusters} clusters may not be real groups", stable.verdict
    if count < clusters:
        headline = (
            f"{count or 'None'} of the {clusters} clusters {'is' if count < 2 else 'are'} stable"
        )
        return "fair" if count else "poor", headline, stable.verdict
    if stable.structure == "overlap":
        return "fair", f"{clusters} stable clusters that overlap", stable.verdict
    return "good", f"{clusters} stable clusters", stable.verdict
