"""Reruns the VSFCM paper's Tables 5 to 7 and its figures, with the printed values beside ours."""

import argparse
import csv
import itertools
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist
from scipy.stats import rankdata, spearmanr
from sklearn.preprocessing import minmax_scale
from tabulate import tabulate

import datasets
import vsfcm

METHODS = {
    "V-FCM": {"method": "vfcm", "preset": "paper"},
    "DVPFCM": {"method": "dvpfcm", "preset": "paper"},
    "SCAD1": {"method": "scad1", "preset": "paper"},
    "ESSC": {"method": "essc", "preset": "paper"},
    "FRFCM": {"method": "frfcm", "preset": "paper"},
    "VSFCM": {"method": "vsfcm", "preset": "paper"},
    "VSFCM, auto": {},
}
INDICES = ("CH", "NMI", "EARI", "CR", "XB")
#: The paper states neither its scaling nor its K.
SCALINGS = ("minmax", "standard", None)
PENALTIES = (0.01, 0.1, 1, 3, 10, 100)
#: The paper's Table 6: for each cluster, the rank of each feature.
PRINTED_RANKS = {
    "VSFCM": [
        "12 6 9 11 5 4 2 8 7 3 1 10 13",
        "4 13 6 5 10 8 2 12 11 1 9 7 3",
        "10 12 5 7 6 8 1 13 9 11 4 3 2",
    ],
    "FRFCM": ["10 2 13 12 11 7 3 6 9 5 8 4 1"],
    "ESSC": [
        "12 6 2 9 5 8 3 10 7 4 1 11 13",
        "9 13 2 4 3 7 5 12 6 11 8 10 1",
        "10 11 4 5 3 9 2 13 6 1 7 12 8",
    ],
    "SCAD1": [
        "12 6 2 8 5 9 4 10 7 3 1 11 13",
        "9 13 2 4 3 7 5 12 6 11 8 10 1",
        "10 11 4 5 2 9 3 13 6 1 7 12 8",
    ],
}


def printed_scores():
    """The paper's Tables 5 and 7, by set and then by method."""
    lines = Path(__file__).with_name("paper_printed.csv").read_text().splitlines()
    printed = {}
    for row in csv.DictReader(line for line in lines if not line.startswith("#")):
        scores = {index: float(row[index]) for index in INDICES}
        printed.setdefault(row["set"], {})[row["method"]] = scores
    return printed


def unsquared_xie_beni(X, memberships, centers, m):
    """The paper's eq. 50, which unlike the usual index leaves the distances unsquared."""
    scatter, separation = (memberships**m * cdist(X, centers)).sum(), pdist(centers).min()
    return scatter / (len(X) * separation) if separation else np.inf


def unsquared_calinski_harabasz(X, labels, centers):
    """The paper's eq. 42: unsquared, and with every row against every centre."""
    c = len(centers)
    between = np.bincount(labels, minlength=c) @ np.linalg.norm(centers - centers.mean(0), axis=1)
    return (between / (c - 1)) / (cdist(X, centers).sum() / (len(X) - c))


def fit(data, **settings):
    """The result, and the names of the warnings that it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", vsfcm.VSFCMWarning)
        result = vsfcm.fit(data.X, data.c, **settings)
    return result, sorted({warning.category.__name__.removesuffix("Warning") for warning in caught})


def scores(result, data):
    rows, centers = result.scaled(data.X), result.scaled_centers
    indices = vsfcm.metrics.evaluate(result, data.X, data.y)
    return {
        "CH": unsquared_calinski_harabasz(rows, result.labels, centers),
        "NMI": indices["normalized_mutual_info"],
        "EARI": indices["extended_adjusted_rand"],
        "CR": indices["classification_rate"],
        "XB": unsquared_xie_beni(rows, result.memberships, centers, result.params["m"]),
    }


def score_table(sets, printed):
    rows = []
    for data, (method, settings) in itertools.product(sets, METHODS.items()):
        result, warned = fit(data, **settings)
        theirs = printed[data.name].get(method)
        cells = [
            f"{value:.4f}" if value < 1000 else f"{value:.0e}"
            for value in scores(result, data).values()
        ]
        if theirs:
            cells = [
                f"{cell} ({theirs[index]:.4f})" for cell, index in zip(cells, INDICES, strict=True)
            ]
        rows.append([data.name, method, *cells, ", ".join(warned)])
    return markdown(rows, ["set", "method", *INDICES, "warnings"])


def ranking_table(wine):
    """Each feature's rank, 1 the heaviest. Our clusters are paired with the likest printed."""
    rows = []
    for method, printed in PRINTED_RANKS.items():
        weights = fit(wine, **METHODS[method])[0].feature_weights[: len(printed)]
        ranks = rankdata(-weights, method="min", axis=1)
        theirs = [np.array(row.split(), dtype=int) for row in printed]
        likeness = np.array([[spearmanr(a, b).statistic for b in ranks] for a in theirs])
        for i, ours in zip(*linear_sum_assignment(likeness, maximize=True), strict=True):
            cluster = i + 1 if len(printed) > 1 else "all"
            listed = " ".join(f"{rank:.0f}" for rank in ranks[ours])
            rows.append([method, cluster, listed, printed[i], f"{likeness[i, ours]:.2f}"])
    return markdown(rows, ["method", "cluster", "ours", "printed", "Spearman"])


def tuning_table(sets, printed):
    """VSFCM's accuracy at the preset's K, and at the scaling and K that suit the labels best."""
    rows = []
    for data in sets:
        rates = {}
        for scale, penalty in itertools.product(SCALINGS, PENALTIES):
            result, _ = fit(data, preset="paper", scale=scale, weight_penalty=penalty)
            rates[scale, penalty] = vsfcm.metrics.classification_rate(data.y, result.labels)
        best = max(rates, key=rates.get)
        theirs = printed[data.name]["VSFCM"]["CR"]
        rows.append(
            [data.name, theirs, rates["minmax", 3], rates[best], f"{best[0]}, K = {best[1]}"]
        )
    rows.append(["mean", *np.mean([row[1:4] for row in rows], axis=0), ""])
    rows = [[name, *(f"{rate:.4f}" for rate in rates), best] for name, *rates, best in rows]
    return markdown(rows, ["set", "printed", "minmax, K = 3", "best", "best at"])


def markdown(rows, headers):
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)


def sammon_figure(breast):
    """The paper's Figure 6."""
    figure = Figure(figsize=(6, 5), layout="constrained")
    ax, places = figure.subplots(), vsfcm.metrics.sammon(minmax_scale(breast.X))
    for label, name in enumerate(["malignant", "benign"]):
        ax.scatter(*places[breast.y == label].T, s=12, label=name)
    ax.set(title="Sammon map of breast cancer", aspect="equal")
    ax.legend()
    return figure


def decision_figure(breast):
    """The paper's Figure 7, under both scalings that it might have used."""
    figure = Figure(figsize=(10, 8), layout="constrained")
    scalings = {"min-max": minmax_scale(breast.X), "unscaled": breast.X}
    panels = itertools.product(scalings, (vsfcm.hdcci, vsfcm.cdci))
    for ax, (scaling, start) in zip(figure.subplots(2, 2).flat, panels, strict=True):
        vsfcm.plot.decision_graph(start(scalings[scaling], breast.c), ax=ax)
        ax.set_title(f"{start.__name__.upper()} on breast cancer, {scaling}")
    return figure


def weight_figure(wine):
    """The weights that the paper's Table 6 ranks."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    for ax, method in zip(figure.subplots(2, 2).flat, PRINTED_RANKS, strict=True):
        vsfcm.plot.weights(fit(wine, **METHODS[method])[0], ax=ax)
        ax.set_title(f"{method} on wine")
    return figure


def tables(sets, printed):
    """Each table that ``sets`` allow, under its title."""
    uci = [data for data in sets.values() if data.name != "olivetti"]
    if uci:
        yield "Table 5: UCI sets, ours (printed)", score_table(uci, printed)
    if "wine" in sets:
        yield (
            "Table 6: the ranks of Wine's 13 features, 1 the heaviest",
            ranking_table(sets["wine"]),
        )
    if faces := sets.get("olivetti"):
        yield (
            "Table 7: 20 people's faces, ours (printed)",
            score_table([faces.take(faces.y < 20)], printed),
        )
    if uci:
        yield "VSFCM's CR by scaling and K", tuning_table(uci, printed)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    parser.add_argument("--out", type=Path, default="build/paper", help="default: %(default)s")
    options = parser.parse_args(arguments)
    printed = printed_scores()
    sets = datasets.load(options.data, ["paper"], list(printed))
    options.out.mkdir(parents=True, exist_ok=True)

    with warnings.catch_warnings():
        # The fit's warnings are in the tables; scoring the same rows would only repeat them.
        warnings.simplefilter("ignore", vsfcm.ClippingWarning)
        report = "".join(f"## {title}\n\n{table}\n\n" for title, table in tables(sets, printed))
    if absent := [name for name in printed if name not in sets]:
        report += f"Left out for want of their files (see --data): {', '.join(absent)}.\n"
    (options.out / "tables.md").write_text(report)
    print(report)

    figures = [
        ("sammon", sammon_figure, "breast"),
        ("decision_graphs", decision_figure, "breast"),
        ("weights", weight_figure, "wine"),
    ]
    for name, draw, needs in figures:
        if needs in sets:
            draw(sets[needs]).savefig(options.out / f"{name}.png", dpi=120)
    print(f"Tables and figures are in {options.out}")


if __name__ == "__main__":
    main()
