from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

__version__: str

class _Call(Protocol):
    n_threads: int | None
    def report(self, stage: str, done: int, total: int) -> None: ...

_Clipped = tuple[int, list[tuple[int, int, float]]]
_Indices = list[tuple[str, float | None]]
_Sampling = tuple[int, int]
_Earlier = tuple[Predictor, NDArray[np.float64]]
_Request = tuple[int, dict[str, Any], bool, _Earlier | None]
_Arrays = dict[str, NDArray[np.float64]]

class Predictor:
    clusters: int
    views_differ: bool
    allows_missing: bool
    #: Whether each view holds counts.
    counts: list[bool]
    def __new__(cls, kinds: dict[str, str], arrays: _Arrays) -> Predictor: ...
    def stored(self) -> tuple[dict[str, str], _Arrays]: ...
    def allowing_missing(self, is_allowed: bool) -> Predictor: ...
    def write(
        self,
        views: list[Any],
        first_row: int,
        output: str,
        labels: NDArray[Any] | None,
        tables: list[NDArray[Any]],
        call: _Call,
    ) -> _Clipped: ...
    def scaled(self, views: list[Any], call: _Call) -> NDArray[Any]: ...
    def scaled_cells(self, views: list[Any], call: _Call) -> tuple[NDArray[Any], ...] | None: ...
    def scaled_centers(self) -> NDArray[Any]: ...

class Fit:
    predictor: Predictor
    centers: NDArray[Any]
    feature_weights: NDArray[Any]
    contrasts: NDArray[Any]
    means: NDArray[Any]
    view_weights: list[float]
    history: NDArray[Any]
    converged: bool
    safer_m: float | None
    clipped: _Clipped
    parameters: dict[str, Any]

def fit(
    views: list[Any],
    weights: NDArray[Any] | None,
    may_copy: bool,
    request: _Request,
    call: _Call,
) -> Fit: ...
def fit_blocks(
    shape: tuple[int, list[int], bool],
    count: int,
    transport: Callable[[list[tuple[bytes, int, int]]], list[bytes]],
    request: _Request,
    call: _Call,
) -> Fit: ...
def respond(
    request: bytes,
    views: list[Any],
    weights: NDArray[Any] | None,
    first_row: int,
    call: _Call,
) -> bytes: ...
def merge_responses(responses: list[bytes]) -> bytes: ...
def keywords(multiview: bool) -> list[tuple[str, Any, str, str]]: ...
def spread_rows(rows: int, sampling: _Sampling) -> NDArray[Any]: ...
def principal_plane(call: _Call, x: NDArray[Any], fitted: int) -> NDArray[Any]: ...
def simd_levels() -> list[str]: ...
def partition_indices(call: _Call, memberships: NDArray[Any]) -> _Indices: ...
def scatter_indices(
    call: _Call, x: NDArray[Any], memberships: NDArray[Any], centers: NDArray[Any], m: float
) -> _Indices: ...
def internal_indices(
    call: _Call,
    x: NDArray[Any],
    memberships: NDArray[Any],
    centers: NDArray[Any],
    m: float,
    sampling: _Sampling,
) -> _Indices: ...
def fill_missing(
    call: _Call, x: NDArray[Any], memberships: NDArray[Any], centers: NDArray[Any]
) -> list[int]: ...
def completed_likelihood(
    call: _Call, x: NDArray[Any], memberships: NDArray[Any], weights: NDArray[Any]
) -> float: ...
def fuzzy_silhouette(
    call: _Call, x: NDArray[Any], memberships: NDArray[Any], sampling: _Sampling
) -> float: ...
def extended_adjusted_rand(
    call: _Call, classes: NDArray[Any], memberships: NDArray[Any], sampling: _Sampling
) -> float: ...
def sammon(call: _Call, x: NDArray[Any], max_iter: int, sampling: _Sampling) -> NDArray[Any]: ...
def cdci(rows: NDArray[np.float64], clusters: int, call: _Call) -> dict[str, Any]: ...
def hdcci(rows: NDArray[np.float64], clusters: int, call: _Call) -> dict[str, Any]: ...
def dpc(
    rows: NDArray[np.float64], clusters: int, call: _Call, cutoff: float | None
) -> dict[str, Any]: ...
def segment(
    values: NDArray[Any],
    inside: NDArray[np.bool_],
    spacing: tuple[float, ...],
    keywords: dict[str, Any],
    buffers: tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32] | None],
    call: _Call,
) -> dict[str, Any]: ...
