"""Writes a clustering as one HTML page, which runs no script and loads nothing."""

import os
from contextlib import suppress
from importlib.resources import files
from typing import Any

import numpy as np

from vsfcm import _core
from vsfcm._api.scan import Scan
from vsfcm._api.stability import Stability, TooFewRowsError, stability
from vsfcm._api.verdict import Verdict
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
    scan: object,
    n_threads: int | None,
    *,
    projection: Any = "auto",
    n_resamples: int = 0,
    sample_weight: TableLike | None = None,
    stable: Stability | None = None,
) -> None:
    """``stable`` is for a caller that has checked the stability already."""
    import jinja2

    path, layout = os.fspath(path), result._state.layout
    if not (scan is None or isinstance(scan, Scan)):
        raise TypeError(f"scan must come from vsfcm.scan, got a {type(scan).__name__}")
    n_resamples, clusters = whole_number("n_resamples", n_resamples, 0), len(result._state.centers)
    table, sheets = layout.conform(X), read_sheets(X, layout)
    plane = Plane.of(result, X, table, projection, _MAP_POINTS)
    placed = Placed.of(result, table, n_threads)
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
    verdict = Verdict.of(clusters, scan, stable)
    tone, headline = _headline(clusters, stable, verdict)
    engine = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = engine.from_string(files(__name__).joinpath("page.html").read_text("utf-8")).render(
        title=title,
        tone=tone,
        headline=headline,
        reasons=_reasons(clusters, verdict),
        choice=verdict.choice_words,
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


def _headline(clusters: int, stable: Stability | None, verdict: Verdict) -> tuple[str, str]:
    """Its tone, and its words."""
    if clusters == 1:
        return "plain", "All rows are in one cluster"
    if verdict.structure == "none":
        return "poor", f"These {clusters} clusters may not be real groups"
    if stable is None:
        return "plain", f"{clusters} clusters"
    if (count := stable.grades.count("stable")) < clusters:
        verb = "is" if count < 2 else "are"
        headline = f"{count or 'None'} of the {clusters} clusters {verb} stable"
        return "fair" if count else "poor", headline
    if verdict.structure == "overlap":
        return "fair", f"{clusters} stable clusters that overlap"
    return "good", f"{clusters} stable clusters"


def _reasons(clusters: int, verdict: Verdict) -> str:
    if clusters == 1:
        return verdict.structure_words or "No more were asked for."
    if verdict.structure is None:
        return "Whether they are real and stable was not checked."
    grades = verdict.grade_words or "Whether they are stable was not checked."
    return f"{grades} {verdict.structure_words}"
