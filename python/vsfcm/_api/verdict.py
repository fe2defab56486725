"""Joins a scan and a check of stability into one verdict, for reports and the command."""

from typing import NamedTuple, Self

from vsfcm._api.scan import Scan
from vsfcm._api.stability import Stability
from vsfcm._api.structure import Structure


class Verdict(NamedTuple):
    """Words are empty, and ``structure`` is ``None``, for what was not tested."""

    structure: Structure | None
    choice_words: str
    grade_words: str
    structure_words: str

    @classmethod
    def of(cls, clusters: int, scan: Scan | None, stable: Stability | None) -> Self:
        """Both test the structure. A scan that tried this number of ``clusters`` decides.

        It has searched more fits for a gap, and its threshold allows for that search.
        """
        tests = (scan if scan and clusters in scan.table["c"] else None), stable
        test = next((x for x in tests if x and x._structure_words), None)
        return cls(
            test.structure if test else None,
            scan._choice_words if scan else "",
            stable._grade_words if stable else "",
            test._structure_words if test else "",
        )

    def __str__(self) -> str:
        return " ".join(filter(None, [self.choice_words, self.grade_words, self.structure_words]))
