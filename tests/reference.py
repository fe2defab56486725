"""The methods in plain NumPy, with every n x c x d array in the open, to test the kernels by."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax


class Fitted(NamedTuple):
    centers: np.ndarray
    memberships: np.ndarray
    objective: float
    weights: np.ndarray | None = None


def share(costs, exponent):
    """Along the last axis; costs at or below zero share everything equally."""
    least = costs.min(axis=-1, keepdims=True)
    with np.errstate(all="ignore"):
        shares = np.where(least > 0, (least / costs) ** (1 / (exponent - 1)), costs <= 0)
    return shares / shares.sum(axis=-1, keepdims=True)


def squares(X, centers):
    """n x c x d, with 0 in the gaps."""
    return np.nan_to_num((X[:, None] - centers) ** 2)


def means(X, p, previous):
    counts = p.T @ ~np.isnan(X)
    return np.divide(p.T @ np.nan_to_num(X), counts, out=previous.copy(), where=counts > 0)


def fcm(X, centers, m, iterations, row_weights, noise=None):
    seen = (~np.isnan(X)).mean(axis=1, keepdims=True)
    for iteration in range(iterations + 1):
        partial = squares(X, centers).sum(axis=2)
        distances = partial / seen
        if noise is not None:
            distances = np.column_stack([distances, np.full(len(X), noise**2)])
        u = share(distances, m)
        p = u**m * row_weights[:, None]
        if iteration < iterations:
            centers = means(X, p[:, : len(centers)], centers)
    c = len(centers)
    return Fitted(
        centers, u[:, :c], (p[:, :c] * partial).sum() + (p[:, c:] * distances[:, c:]).sum()
    )


def vsfcm(X, centers, m, iterations, row_weights, t, penalty, eta):
    v0, w = centers.mean(axis=0), np.full(centers.shape, 1 / X.shape[1])
    seen = (~np.isnan(X)).mean(axis=1, keepdims=True)
    for iteration in range(iterations + 1):
        partial = (squares(X, centers) * w**t).sum(axis=2)
        u = share(partial / seen - eta * (w**t * (v0 - centers) ** 2).sum(axis=1), m)
        p = u**m * row_weights[:, None]
        mass = p.sum(axis=0)[:, None]
        if iteration < iterations:
            centers = (means(X, p, centers) - eta * v0) / (1 - eta)
            scatter = np.einsum("ji,jik->ik", p, squares(X, centers)) * mass / (p.T @ ~np.isnan(X))
            phi = penalty * np.average(scatter, axis=1, weights=w**t, keepdims=True)
            w = share(np.maximum(0, scatter - eta * mass * (v0 - centers) ** 2) + phi, t)
    reward = eta * (p.T @ seen * w**t * (v0 - centers) ** 2).sum()
    return Fitted(centers, u, (1 + penalty) * (p * partial).sum() - reward, w)


def pfcm(X, centers, m, iterations, row_weights, a, b, e):
    centers, u, *_ = fcm(X, centers, m, iterations, row_weights)
    p = u**m * row_weights[:, None]
    gamma = (p * squares(X, centers).sum(axis=2)).sum(axis=0) / p.sum(axis=0)
    for iteration in range(iterations + 1):
        distances = squares(X, centers).sum(axis=2)
        u, t = share(distances, m), 1 / (1 + (b * distances / gamma) ** (1 / (e - 1)))
        p = (a * u**m + b * t**e) * row_weights[:, None]
        if iteration < iterations:
            centers = means(X, p, centers)
    return Fitted(centers, u, (p * distances).sum() + row_weights @ (1 - t) ** e @ gamma)


def multiview(views, centers, m, iterations, eta, q=None):
    """Co-MVFCM, or without ``q`` Co-FKM. Also returns each view's memberships."""
    count = len(views)
    w = np.full(count, 1 / count)

    def mix(Z):
        return (1 - eta) * Z + eta / (count - 1) * (Z.sum(axis=0) - Z)

    def distances():
        return np.array([squares(X, v).sum(axis=2) for X, v in zip(views, centers, strict=True)])

    for iteration in range(iterations + 1):
        factors = (np.ones(count) if q is None else w**q)[:, None, None]
        u = share(mix(factors * distances()), m)
        p = mix(u**m)
        if iteration < iterations:
            centers = [means(*each) for each in zip(views, p, centers, strict=True)]
            w = w if q is None else share((p * distances()).sum(axis=(1, 2)), q)
    if q is None:
        consensus = np.exp(np.log(np.maximum(u, 1e-300)).mean(axis=0))
    else:
        consensus = np.tensordot(w, u, 1)
    consensus /= consensus.sum(axis=1, keepdims=True)
    return Fitted(np.hstack(centers), consensus, (factors * p * distances()).sum(), w), u


def scaled(X, scale):
    def unit(values, size):
        return np.divide(values, size, out=np.zeros_like(values), where=size > 0)

    if scale == "log":
        return scaled(np.log1p(X), "minmax")
    if scale == "row-l2":
        return unit(X, np.linalg.norm(X, axis=1, keepdims=True))
    if scale == "row-zscore":
        return unit(X - X.mean(axis=1, keepdims=True), X.std(axis=1, keepdims=True))
    return X / {"minmax": np.ptp(X, axis=0), "standard": X.std(axis=0), None: 1}[scale]


def ellipsoids(X, centers, p):
    """Each row's squared Mahalanobis distances, and the covariances' determinants."""
    residuals = X[:, None] - centers
    covariances = np.einsum("ji,jik,jil->ikl", p / p.sum(axis=0), residuals, residuals)
    distances = np.einsum("jik,ikl,jil->ji", residuals, np.linalg.inv(covariances), residuals)
    return distances, np.linalg.det(covariances)


def gustafson_kessel(X, centers, m, iterations, row_weights):
    distances = squares(X, centers).sum(axis=2)
    for _ in range(iterations):
        p = share(distances, m) ** m * row_weights[:, None]
        centers = means(X, p, centers)
        distances, volumes = ellipsoids(X, centers, p)
        distances *= volumes ** (1 / X.shape[1])
    u = share(distances, m)
    return Fitted(centers, u, row_weights @ (u**m * distances).sum(axis=1))


def gath_geva(X, centers, m, iterations, row_weights):
    centers, u, *_ = fcm(X, centers, m, iterations, row_weights)
    posteriors = u**m * row_weights[:, None]
    for iteration in range(iterations + 1):
        distances, volumes = ellipsoids(X, centers, posteriors)
        sizes = posteriors.sum(axis=0) / posteriors.sum()
        logs = np.log(sizes) - (distances + np.log(volumes)) / 2
        u, posteriors = (
            softmax(logs / (m - 1), axis=1),
            softmax(logs, axis=1) * row_weights[:, None],
        )
        if iteration < iterations:
            centers = means(X, u**m * row_weights[:, None], centers)
    constant = X.shape[1] * np.log(2 * np.pi) / 2
    return Fitted(centers, u, row_weights @ (constant - logsumexp(logs, axis=1)))
