"""Scores a segmentation by its overlap with the truth."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsfcm._input.images import as_pixels

#: Matching classes to clusters takes up to cubic time, and cannot be interrupted.
MAX_MATCHING_CELLS = 4_000_000


@overload
def dice(truth: ArrayLike, labels: ArrayLike, *, per_class: Literal[False] = False) -> float: ...
@overload
def dice(truth: ArrayLike, labels: ArrayLike, *, per_class: Literal[True]) -> dict[int, float]: ...
def dice(
    truth: ArrayLike, labels: ArrayLike, *, per_class: bool = False
) -> float | dict[int, float]:
    """The Dice overlap, from 0 to 1, after the best one-to-one matching of clusters to classes.

    A class ``A`` and its cluster ``B`` score ``2 |A and B| / (|A| + |B|)``. A class that is left
    without a cluster scores 0.

    Parameters
    ----------
    truth : array of whole numbers
        Each pixel's class. Pixels that are negative, NaN or masked here are not counted.
    labels : array of whole numbers
        Each pixel's cluster, in the same shape. A negative one is in no cluster.
    per_class : bool, default False
        Whether to give each class's score rather than their mean.

    Returns
    -------
    float or dict
        The mean over the classes, or each class's score.

    Examples
    --------
    >>> from vsfcm.metrics import dice
    >>> dice([[0, 0, 0], [1, 1, -1]], [[1, 1, 0], [0, 0, 0]], per_class=True)
    {0: 0.8, 1: 0.8}
    """
    from scipy.optimize import linear_sum_assignment

    true, found = as_pixels(truth, "truth"), as_pixels(labels, "labels")
    if true.shape != found.shape:
        raise ValueError(
            f"truth has shape {true.shape} and labels {found.shape}; both need one label a pixel"
        )
    true, found = _flat_labels(true, "truth"), _flat_labels(found, "labels")
    if not true.size or true.max() < 0:
        raise ValueError("truth has no pixel with a class; classes are numbered from 0")
    # Neighbours mostly agree, so counting runs is much faster than counting pixels.
    starts = np.flatnonzero(np.r_[True, (true[1:] != true[:-1]) | (found[1:] != found[:-1])])
    counted = true[starts] >= 0
    lengths, starts = np.diff(starts, append=true.size)[counted], starts[counted]
    classes, rows = np.unique(true[starts], return_inverse=True)
    clusters, columns = np.unique(found[starts], return_inverse=True)
    cells = len(classes) * len(clusters)
    if cells > MAX_MATCHING_CELLS:
        raise ValueError(
            f"truth has {len(classes)} distinct values and labels {len(clusters)}, but their "
            f"product may be at most {MAX_MATCHING_CELLS:,}; pass classes, not intensities"
        )
    shared = np.bincount(rows * len(clusters) + columns, lengths, cells).reshape(len(classes), -1)
    overlaps = 2 * shared / (shared.sum(axis=0) + shared.sum(axis=1)[:, None]) * (clusters >= 0)
    scores, matched = np.zeros(len(classes)), linear_sum_assignment(overlaps, maximize=True)
    scores[matched[0]] = overlaps[matched]
    if per_class:
        return dict(zip(map(int, classes), scores.tolist(), strict=True))
    return float(scores.mean())


def _flat_labels(pixels: NDArray[Any], argument: str) -> NDArray[Any]:
    """With -1 for NaN and masked pixels."""
    if np.ma.is_masked(pixels):
        pixels = np.ma.filled(pixels.astype(float), -1)
    flat = np.ma.getdata(pixels).ravel()
    if flat.dtype.kind == "f":
        flat = np.where(np.isnan(flat), -1, flat)
        if (fractional := np.isinf(flat) | (flat != np.round(flat))).any():
            raise ValueError(
                f"{argument} holds {flat[fractional.argmax()]:g}, but needs whole numbers; "
                "of memberships or probabilities, pass their argmax over the classes"
            )
    return flat
