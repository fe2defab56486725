"""Picks from a profile what sets the clusters apart."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vsfcm._input.printable import printable
from vsfcm._results.profile import Line, describe
from vsfcm._results.ranking import leading
from vsfcm._results.sheet import Sheet

MAX_TEXT = 60
_MAX_LINES = 40
_PER_CLUSTER = 4
#: In standard deviations. A smaller difference is not named.
_MIN_CONTRAST = 0.2
#: The greatest difference is fully shaded, if it is within these.
_FULL_CONTRAST = (1.0, 2.0)


class Cell(NamedTuple):
    text: str
    #: From -1 for far below all rows to 1 for far above.
    shade: float


class Trait(NamedTuple):
    name: str
    #: For each cluster.
    cells: list[Cell]
    overall: str


class Traits(NamedTuple):
    #: The most telling lines, in the table's order.
    table: list[Trait]
    #: Of how many.
    n_lines: int
    #: For each cluster that is shown, its few strongest.
    by_cluster: dict[int, list[Trait]]
    #: Each column once, the most telling first.
    ranked: list[Line]

    @classmethod
    def of(
        cls,
        sheets: list[Sheet],
        labels: NDArray[np.int64],
        clusters: int,
        statistic: str,
        shown: list[int],
    ) -> Self:
        lines = [line for sheet in sheets for line in describe(sheet, labels, clusters, statistic)]
        lines = [line for line in lines if line.position not in line.sheet.identifiers]
        values = np.array([line.values for line in lines]).reshape(len(lines), clusters + 1).T
        spreads = np.array([line.spread or np.nan for line in lines])
        contrasts = np.nan_to_num((values[:-1] - values[-1]) / spreads)
        # A cluster is known by the levels and terms that it has, not by those that it lacks.
        is_had = np.array([x.level is not None or statistic == "mean" for x in lines], bool)
        strengths = np.where(is_had, contrasts, np.abs(contrasts))

        full = np.clip(np.abs(contrasts).max(initial=0), *_FULL_CONTRAST)

        def trait(k: int) -> Trait:
            shades = np.clip(contrasts[:, k] / full, -1, 1).round(2).tolist()
            cells = [Cell(lines[k].shown(label), shade) for label, shade in enumerate(shades)]
            return Trait(printable(lines[k].name(" = "), MAX_TEXT), cells, lines[k].shown(-1))

        def strongest(own: NDArray[np.float64], least: float) -> list[int]:
            """One level speaks for its category."""
            firsts: dict[tuple[Sheet, int], int] = {}
            for k in np.argsort(-own, kind="stable")[:_MAX_LINES].tolist():
                if own[k] >= least:
                    firsts.setdefault((lines[k].sheet, lines[k].position), k)
            return list(firsts.values())

        return cls(
            [trait(k) for k in leading(strengths[shown], _MAX_LINES)],
            len(lines),
            {
                i: [*map(trait, strongest(strengths[i], _MIN_CONTRAST)[:_PER_CLUSTER])]
                for i in shown
            },
            [lines[k] for k in strongest(np.abs(contrasts[shown]).mean(axis=0), 0)],
        )
