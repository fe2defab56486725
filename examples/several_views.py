"""Clusters tumours from several tables about them, one of which is noise, and weighs the tables.

python examples/several_views.py
"""

import numpy as np
from sklearn.datasets import load_breast_cancer

import vsfcm

tumours = load_breast_cancer()
table = np.rec.fromarrays(tumours.data.T, names=list(tumours.feature_names))
names = list(table.dtype.names)
views = {
    "means": table[names[:10]],
    "errors": table[names[10:20]],
    "extremes": table[names[20:]],
    "noise": np.random.default_rng(0).normal(size=(len(table), 50)),
}

result = vsfcm.fit_multiview(views, 2)
print(result.summary())

print("\naccuracy against the diagnoses, which no fit saw:")
fits = {f"{name} alone": vsfcm.fit(view, 2) for name, view in views.items()}
for name, fit in {**fits, "all views": result}.items():
    print(f"  {name:<15} {vsfcm.metrics.classification_rate(tumours.target, fit.labels):.1%}")
