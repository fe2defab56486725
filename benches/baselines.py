"""CombKM, LSSMTC and DRCC in NumPy: the Co-MVFCM paper's baselines that are not fuzzy.

LSSMTC and DRCC are from Gu and Zhou (ICDM 2009 and KDD 2009). Those papers were not at hand, so
the updates are derived from their objectives. Capitals are the matrices of those objectives.
"""

from typing import NamedTuple

import numpy as np
from numpy.linalg import pinv
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import euclidean_distances


class Clustering(NamedTuple):
    labels: np.ndarray
    objective: float
    centers: np.ndarray | None = None


def combkm(views, start, max_iter=300):
    """k-means on the joined views, from the centres ``start``."""
    X, centers = np.hstack(views), np.array(start, dtype=float)
    labels = cdist(X, centers, "sqeuclidean").argmin(axis=1)
    for _ in range(max_iter):
        for cluster in np.unique(labels):
            centers[cluster] = X[labels == cluster].mean(axis=0)
        before, labels = labels, cdist(X, centers, "sqeuclidean").argmin(axis=1)
        if np.array_equal(before, labels):
            break
    return Clustering(labels, _squared_norm(X - centers[labels]), centers)


def lssmtc(views, labels, c, own_share=0.5, dimensions=None, n_iter=100):
    """Multi-task clustering in a shared subspace, a view a task, from the starting ``labels``.

    Minimises ``own_share sum |X_s - P_s M_s|^2 + (1 - own_share) sum |X_s W - P_s M|^2``.
    """
    widths = [view.shape[1] for view in views]
    if len(set(widths)) > 1:
        raise ValueError(f"LSSMTC needs views of equal width, got {widths}")
    # The shared subspace would pick a constant feature, since it leaves no residual.
    varying = np.ptp(np.vstack(views), axis=0) > 0
    views = [view[:, varying] for view in views]
    X = np.vstack(views)
    dimensions = dimensions or max(1, min(c, X.shape[1]) - 1)

    def fit_factors(indicators):
        P = np.vstack(indicators)
        shared_centers = _regress(P, X)
        residual = X - P @ shared_centers
        W = np.linalg.eigh(residual.T @ residual).eigenvectors[:, :dimensions]
        tasks = [(Xs, Ps, _regress(Ps, Xs)) for Xs, Ps in zip(views, indicators, strict=True)]
        return W, shared_centers @ W, tasks

    indicators = [_soft_indicator(labels, c)] * len(views)
    for _ in range(n_iter):
        W, M, tasks = fit_factors(indicators)
        indicators = [
            _multiplicative_update(
                Ps,
                own_share * Xs @ Ms.T + (1 - own_share) * Xs @ W @ M.T,
                own_share * Ms @ Ms.T + (1 - own_share) * M @ M.T,
            )
            for Xs, Ps, Ms in tasks
        ]
    W, M, tasks = fit_factors(indicators)
    objective = sum(
        own_share * _squared_norm(Xs - Ps @ Ms) + (1 - own_share) * _squared_norm(Xs @ W - Ps @ M)
        for Xs, Ps, Ms in tasks
    )
    consensus = sum(P / P.sum(axis=1, keepdims=True).clip(min=1e-300) for P in indicators)
    return Clustering(consensus.argmax(axis=1), objective)


def drcc(views, labels, feature_labels, c, smoothness=10.0, neighbours=10, n_iter=100):
    """Dual regularised co-clustering of the joined views, from labels of rows and of features.

    Minimises ``|X - F S G'|^2 + smoothness (tr F' L_F F + tr G' L_G G)``, where the ``L`` are the
    Laplacians of the nearest-neighbour graphs of the rows and of the features.
    """
    X = np.hstack(views)
    F, G = _soft_indicator(labels, c), _soft_indicator(feature_labels, min(c, X.shape[1]))
    row_graph = smoothness * _neighbour_graph(X, neighbours)
    feature_graph = smoothness * _neighbour_graph(X.T, neighbours)

    def fit_blocks(F, G):
        return _regress(F, X @ G) @ pinv(G.T @ G)

    for _ in range(n_iter):
        S = fit_blocks(F, G)
        F = _multiplicative_update(F, X @ G @ S.T, S @ G.T @ G @ S.T, *_pulls(row_graph, F))
        G = _multiplicative_update(G, X.T @ F @ S, S.T @ F.T @ F @ S, *_pulls(feature_graph, G))
        F, G = F / np.linalg.norm(F, axis=0), G / np.linalg.norm(G, axis=0)
    objective = _squared_norm(X - F @ fit_blocks(F, G) @ G.T)
    for graph, factor in [(row_graph, F), (feature_graph, G)]:
        up, down = _pulls(graph, factor)
        objective += np.vdot(factor, down - up)
    return Clustering(F.argmax(axis=1), float(objective))


def _soft_indicator(labels, c):
    """A multiplicative update never moves a zero, so there are none."""
    return np.eye(c)[labels] + 0.2


def _multiplicative_update(F, A, B, up=0, down=0):
    """One step on ``tr(F B F') - 2 tr(F' A)`` that keeps ``F`` non-negative."""
    numerator = A.clip(min=0) + F @ (-B).clip(min=0) + up
    denominator = (-A).clip(min=0) + F @ B.clip(min=0) + down
    return F * np.sqrt(numerator / (denominator + 1e-12))


def _neighbour_graph(points, neighbours):
    """Joins two points if either is among the other's nearest; ties go by index."""
    distances = euclidean_distances(points, squared=True)
    # Otherwise rounding errors would break the ties.
    distances = np.round(distances / (distances.max() or 1), 12)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argsort(axis=1, kind="stable")[:, : min(neighbours, len(points) - 1)]
    edges = np.zeros_like(distances)
    np.put_along_axis(edges, nearest, 1, axis=1)
    return csr_array(np.maximum(edges, edges.T))


def _pulls(graph, factor):
    """The adjacency and the degree parts of the graph's Laplacian, times ``factor``."""
    return graph @ factor, graph.sum(axis=1)[:, np.newaxis] * factor


def _regress(design, targets):
    return pinv(design.T @ design) @ (design.T @ targets)


def _squared_norm(matrix):
    return float(np.vdot(matrix, matrix))
