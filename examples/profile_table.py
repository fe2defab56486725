"""Profiles a table: finds three kinds of wine in 13 measurements, and says what marks each.

python examples/profile_table.py
python examples/profile_table.py --picture docs/images/wine.png   # needs matplotlib
"""

import argparse

import numpy as np
from sklearn.datasets import load_wine

import vsfcm


def draw(result, table, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    vsfcm.plot.clusters(result, table, ax=left).set_title("178 wines, paler where in doubt")
    vsfcm.plot.profiles(result, ax=right).set_title("what sets each cluster apart")
    figure.savefig(path, dpi=90)


parser = argparse.ArgumentParser(description="Clusters scikit-learn's wines.")
parser.add_argument("--picture", help="also draw the clusters into this file")
arguments = parser.parse_args()

wine = load_wine()
# A pandas or polars frame would serve as well: what matters is that the columns have names.
table = np.rec.fromarrays(wine.data.T, names=wine.feature_names)

result = vsfcm.fit(table, 3)
print(result, result.summary(), sep="\n\n")

print("\nthe least certain wines:")
for row in np.argsort(result.memberships.max(axis=1))[:3]:
    print(f"  row {row:3}: memberships {result.memberships[row].round(2)}")

accuracy = vsfcm.metrics.classification_rate(wine.target, result.labels)
print(f"\naccuracy against the three cultivars, which the fit never saw: {accuracy:.1%}")

if arguments.picture:
    draw(result, table, arguments.picture)
