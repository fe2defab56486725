"""Density peaks in plain NumPy, on the whole distance matrix."""

import numpy as np

TIE_FACTOR = 1 - 1e-12


def distance_matrix(X):
    return np.array([np.sqrt(((X - row) ** 2).sum(axis=1)) for row in X])


def two_percent_distance(D):
    pairs = np.sort(D[np.triu_indices(len(D), 1)])
    if not pairs.any():
        return 0.0
    return pairs[max(1, int(0.02 * len(pairs) + 0.5)) - 1] or pairs[pairs > 0][0]


def decision_graph(D, cutoff):
    """The result's fields; the rows by density; their parents; the distinct rows by tau."""
    near = cutoff * TIE_FACTOR > D
    rho = near.sum(axis=1) - near.diagonal()
    ranking = np.argsort(-rho, kind="stable")
    parents = np.full(len(D), D[ranking[0]].argmax())
    for place, row in enumerate(ranking[1:], 1):
        parents[row] = ranking[D[row, ranking[:place]].argmin()]
    delta = D[np.arange(len(D)), parents]
    tau = rho * delta
    by_tau = [row for row in np.argsort(-tau, kind="stable") if D[row, :row].all()]
    return {"cutoff": cutoff, "rho": rho, "delta": delta, "tau": tau}, ranking, parents, by_tau


def spaced(D, rows, cutoff, c):
    taken = []
    for row in rows:
        if len(taken) < c and (D[row, taken] >= cutoff * TIE_FACTOR).all():
            taken.append(row)
    return taken


def cdci(X, c):
    D = distance_matrix(X)
    near, far = two_percent_distance(D), D.max() / (2 * c)
    fields, _, _, by_tau = decision_graph(D, min((near + far) / 2, near))
    taken = spaced(D, by_tau, fields["cutoff"], c)
    while len(taken) < c:
        taken.append(D[taken].min(axis=0).argmax())
    return {**fields, "indices": taken}


def hdcci(X, c):
    D = distance_matrix(X)
    fields, _, _, by_tau = decision_graph(D, D.max() / c)
    taken = spaced(D, by_tau, fields["cutoff"], c)
    return {**fields, "indices": (taken + [row for row in by_tau if row not in taken])[:c]}


def density_peaks(X, c, cutoff="auto"):
    D = distance_matrix(X)
    cutoff = two_percent_distance(D) if cutoff == "auto" else cutoff
    fields, ranking, parents, by_tau = decision_graph(D, cutoff)
    labels = np.full(len(X), -1)
    labels[by_tau[:c]] = range(c)
    for row in ranking:
        if labels[row] < 0:
            labels[row] = labels[parents[row]]
    rho = fields["rho"]
    crossing = (cutoff * TIE_FACTOR > D) & (labels[:, None] != labels)
    border = (crossing * (rho[:, None] + rho) / 2).max(axis=1)
    borders = np.array([border[labels == label].max() for label in range(c)])
    return {**fields, "indices": by_tau[:c], "labels": labels, "halo": rho < borders[labels]}
