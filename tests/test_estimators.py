"""The estimators keep scikit-learn's contract, and give what the functions give."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

import vsfcm
from vsfcm import VSFCM, CoMVFCM, FuzzyCMeans

pytestmark = pytest.mark.filterwarnings("ignore::vsfcm.VSFCMWarning")

ESTIMATORS = [VSFCM(), FuzzyCMeans(), CoMVFCM(views=[[0, 1], [2, 3]])]
#: A weight of 2 guides the start's random draws otherwise than a repeated row does.
FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "as KMeans",
    "check_sample_weight_equivalence_on_sparse_data": "as KMeans",
}


# The checks of sparse input want as many columns of `predict_proba` as their y has classes.
@parametrize_with_checks([VSFCM(2), FuzzyCMeans(2)], expected_failed_checks=lambda _: FAILURES)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", FAILURES)
def test_kmeans_fails_the_same_checks(name):
    with pytest.raises(AssertionError):
        getattr(estimator_checks, name)("KMeans", KMeans())


@pytest.mark.parametrize(("kind", "method"), [(VSFCM, "vsfcm"), (FuzzyCMeans, "fcm")])
@pytest.mark.parametrize("settings", [{}, {"preset": "paper"}, {"m": 1.5, "scale": None}])
def test_an_estimator_gives_what_fit_gives(iris, kind, method, settings):
    X, weights = iris[0], np.arange(150) % 3
    model = kind(4, **settings).fit(X, sample_weight=weights)
    result = vsfcm.fit(X, 4, method=method, sample_weight=weights, **settings)
    assert_array_equal(model.memberships_, result.memberships)
    assert_array_equal(model.cluster_centers_, result.centers)
    assert_array_equal(model.predict_proba(X), result.predict_proba(X))
    assert_array_equal(model.transform(X), result.distances(X))


def test_the_score_is_minus_the_objective(iris):
    X, weights = iris[0], np.arange(150) % 3
    model = FuzzyCMeans(m=2, scale=None, tol=1e-12).fit(X, sample_weight=weights)
    assert model.score(X, sample_weight=weights) == pytest.approx(-model.result_.objective)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_pipelines_searches_clones_and_pickles_work(iris, estimator):
    X, y = iris
    pipeline = make_pipeline(StandardScaler(), clone(estimator))
    grid = {f"{pipeline.steps[-1][0]}__n_clusters": [1, 3]}
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=folds, n_jobs=2)
    search.set_params(error_score="raise").fit(X, y)
    assert list(search.best_params_.values()) == [3]
    assert np.isfinite(pipeline.fit(X).score(X))
    twin = pickle.loads(pickle.dumps(search))
    assert_array_equal(twin.predict_proba(X), search.predict_proba(X))
    assert (
        make_pipeline(clone(estimator), LogisticRegression(max_iter=5000)).fit(X, y).score(X, y)
        > 0.8
    )
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[-1]).predict(X)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_frames_are_matched_by_name(iris, estimator, library):
    frame = library(dict(zip("abcd", iris[0].T, strict=True)))
    model = clone(estimator).set_output(transform="pandas").fit(frame)
    assert list(model.feature_names_in_) == list("abcd")
    assert_array_equal(model.predict(frame[list("dcba")]), model.labels_)
    assert_array_equal(model.predict(iris[0]), model.labels_)
    assert list(model.transform(frame)) == [f"{type(model).__name__.lower()}{i}" for i in range(3)]
    assert not hasattr(model.fit(iris[0]), "feature_names_in_")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_masked_cells_are_gaps_and_one_dimension_is_refused(iris, estimator):
    masked = np.ma.masked_greater(iris[0], 7)
    model = clone(estimator).set_params(missing="ignore")
    assert_array_equal(
        model.fit(masked).memberships_, model.fit(masked.filled(np.nan)).memberships_
    )
    for X in iris[0][:, 0], pd.Series(iris[0][:, 0]):
        with pytest.raises(ValueError, match=r"(?i)2D|2-dimensional"):
            model.fit(X)


@pytest.mark.parametrize(
    "groups",
    [
        [[0, 1], [4, 3]],
        [slice(2), [-1, 3]],
        [["a", "b"], pd.Index(["d", "c"])],
        [np.arange(5) < 2, range(4, 2, -1)],
    ],
)
def test_groups_of_columns_are_views(iris, groups):
    X = iris[0]
    frame = pd.DataFrame(X, columns=list("abcd"))
    frame.insert(2, "note", "unused")
    apart = CoMVFCM().fit({"sepal": X[:, :2], "petal": X[:, [3, 2]]})
    grouped = CoMVFCM(views=dict(zip(["sepal", "petal"], groups, strict=True))).fit(frame)
    assert_array_equal(grouped.memberships_, apart.memberships_)
    assert grouped.view_weights_ == apart.view_weights_
    assert_array_equal(grouped.predict(frame), apart.predict([X[:, :2], X[:, [3, 2]]]))


def test_wrong_views_are_explained(iris):
    with pytest.raises(TypeError, match=r"CoMVFCM\(views="):
        CoMVFCM().fit(iris[0])
    with pytest.raises(ValueError, match="Expected 2D"):
        CoMVFCM().fit(iris[0].tolist())
    for group in [4], [], slice(9, 12), 1.5:
        with pytest.raises(ValueError, match="some of the 4 columns"):
            CoMVFCM(views=[[0], group]).fit(iris[0])
    with pytest.raises(ValueError, match=r"lacks the columns \['a'\]"):
        CoMVFCM(views=[[0], ["a"]]).fit(iris[0])
    with pytest.raises(TypeError, match="n_clusters must be an integer"):
        CoMVFCM(2.5).fit([iris[0]])


@pytest.mark.parametrize("collaboration", [0.2, "auto"])
def test_the_score_sums_memberships_and_distances(simd_level, iris, collaboration):
    X = iris[0].copy()
    X[::7, 1] = X[3] = np.nan
    model = CoMVFCM(views=[[0, 1], [2, 3]], collaboration=collaboration, m=1.4, missing="ignore")
    costs = model.fit(X).predict_proba(X) ** 1.4 * model.transform(X)
    assert model.score(X) == pytest.approx(-costs.sum(), rel=1e-12)
