"""The summary counts each cluster's rows and names the features that set it apart."""

import numpy as np
import pandas as pd
import pytest

import vsfcm


def test_its_numbers_are_the_results(iris):
    X = iris[0]
    result = vsfcm.fit(X, 3, scale="minmax")
    contrasts = (result.centers - X.mean(axis=0)) / X.std(axis=0)
    for label, size, membership, features in result.summary(2):
        own = result.labels == label
        assert (size, membership) == (
            own.sum(),
            pytest.approx(result.memberships[own, label].mean()),
        )
        ranked = np.argsort(-abs(contrasts[label]))[:2]
        assert [feature.name for feature in features] == [f"feature {k}" for k in ranked]
        assert [feature.contrast for feature in features] == pytest.approx(contrasts[label, ranked])


def test_it_gives_the_views_weights_and_names(iris):
    X = iris[0]
    views = {"sepal": X[:, :2], 7: pd.DataFrame(X[:, 2:], columns=["length", "width"])}
    summary = vsfcm.fit_multiview(views, 3, view_weights=[1, 3]).summary(4)
    assert repr(summary).startswith("view weights: sepal 0.25, 7 0.75\ncluster 0: ")
    assert {"sepal: feature 0", "7: width"} < {feature.name for feature in summary[0].features}


def test_it_counts_the_rows_in_no_cluster(iris):
    X = iris[0]
    X[:2] = np.nan
    assert repr(vsfcm.fit(X, 3, missing="ignore").summary()).endswith("in no cluster: 2 rows")
