"""Each picture shows the result's numbers, whatever its size or its names."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA

import vsfcm
from vsfcm import plot

matplotlib.use("agg")
pytestmark = [
    pytest.mark.filterwarnings("ignore::vsfcm.VSFCMWarning"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]


@pytest.fixture
def ax():
    return Figure().subplots()


def tick_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_without_axes_a_new_figure_is_made(iris):
    result = vsfcm.fit(iris[0], 3)
    assert plot.convergence(result).figure is not plot.convergence(result).figure
    pyplot.close("all")


def test_the_map_is_the_scaled_rows_principal_plane(iris, ax):
    result = vsfcm.fit(iris[0], 3)
    assert plot.clusters(result, iris[0], ax=ax) is ax
    pca = PCA(2).fit(result.scaled(iris[0]))
    expected = pca.transform(np.vstack([result.scaled(iris[0]), result.scaled_centers]))
    drawn = np.vstack([points.get_offsets() for points in ax.collections])
    assert_allclose(pdist(drawn), pdist(expected), atol=1e-9)
    assert f"{pca.explained_variance_ratio_[0]:.0%}" in ax.get_xlabel()


def test_two_columns_are_drawn_as_they_are_and_doubt_is_gray(ax):
    result = vsfcm.fit([[0, 0], [4, 0]], 2, method="fcm")
    rows = [[0, 0], [2, 0], [4, 0]]
    points = plot.clusters(result, rows, ax=ax).collections[0]
    assert_array_equal(points.get_offsets(), rows)
    sure, doubtful, _ = np.ptp(points.get_facecolors()[:, :3], axis=1)
    assert doubtful < sure / 4
    assert [text.get_text() for text in ax.texts] == ["0", "1"]


def test_a_long_table_is_sampled_without_losing_a_small_cluster(ax):
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    X[:10] += 100
    result = vsfcm.fit(X, 2, method="fcm", init=X[[20, 0]], scale=None, max_iter=2)
    drawn = plot.clusters(result, X, max_points=500, ax=ax).collections[0].get_offsets()
    assert 400 < len(drawn) < 600
    assert (drawn[:, 0] > 50).sum() == 10


@pytest.mark.parametrize("projection", ["auto", "pca", "sammon"])
def test_awkward_tables_are_mapped(iris, projection):
    X = iris[0][::3]
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.4, np.nan, X)
    cases = [
        (vsfcm.fit(X[:, 0], 2), X[:, 0]),
        (vsfcm.fit(X, 3), X[:1]),
        (vsfcm.fit(np.ones((4, 3)), 1), np.ones((4, 3))),
        (vsfcm.fit(X * 1e200, 3, scale=None), X * 1e200),
        (vsfcm.fit(gappy, 3, method="noise", missing="ignore"), gappy),
        (vsfcm.fit_multiview({"a": X[:, :1], "b": X[:, 1:]}, 3), {"b": X[:, 1:], "a": X[:, :1]}),
    ]
    for result, rows in cases:
        ax = plot.clusters(result, rows, projection=projection, ax=Figure().subplots())
        drawn = np.vstack([points.get_offsets().filled(np.nan) for points in ax.collections])
        assert len(drawn) == len(result.predict(rows)) + result.memberships.shape[1]
        assert np.isfinite(drawn).all()


def test_weights_and_profiles_show_the_results_numbers(iris, ax):
    result = vsfcm.fit(iris[0], 3)
    assert_array_equal(plot.weights(result, ax=ax).images[0].get_array(), result.feature_weights.T)
    lines, _ = plot.profiles(result, ax=Figure().subplots()).get_legend_handles_labels()
    for line, cluster in zip(lines, result.summary(4), strict=True):
        assert list(line.get_xdata()) == [feature.contrast for feature in sorted(cluster.features)]


@pytest.mark.parametrize("clusters", [2, 12])
@pytest.mark.parametrize("draw", [plot.weights, plot.profiles])
def test_of_many_features_the_telling_ones_are_named(draw, clusters, ax):
    X = np.random.default_rng(0).normal(size=(40 * clusters, 400))
    labels = np.arange(len(X)) % clusters
    X[:, 321] = 100 * labels + X[:, 321] / 10
    init = [X[labels == label].mean(axis=0) for label in range(clusters)]
    result = vsfcm.fit(X, clusters, method="scad2", init=init, scale=None, m=1.1)
    assert len(tick_names(draw(result, ax=ax))) == 25
    assert "feature 321" in tick_names(ax)
    assert len(tick_names(draw(result, max_features=None, ax=Figure().subplots()))) == 20


def test_a_map_takes_coordinates_or_two_columns(iris, ax):
    frame = pd.DataFrame(iris[0], columns=list("abcd")).assign(kind=np.array(list("xyz"))[iris[1]])
    result, own = vsfcm.fit(frame, 3, ignore=["d", "kind"]), iris[0][:, [3, 0]]
    for projection in own, ["d", "a"], frame[["d", "a"]], (3, 0):
        drawn = plot.clusters(result, frame, projection=projection, ax=Figure().subplots())
        assert_array_equal(drawn.collections[0].get_offsets(), own)
        medians = [np.median(own[result.labels == label], axis=0) for label in range(3)]
        assert_array_equal(drawn.collections[1].get_offsets(), medians)
    plot.clusters(result, frame, projection=["a", "kind"], ax=ax)
    assert (ax.get_xlabel(), tick_names(ax)) == ("a", list("xyz"))
    for projection, words in (
        (own[1:], "n=150"),
        (["a", "e"], "lacks"),
        (frame[::-1][["a", "b"]], "index"),
    ):
        with pytest.raises(ValueError, match=words):
            plot.clusters(result, frame, projection=projection, ax=ax)


def test_panels_draw_each_row_in_its_cluster_with_the_surest_on_top(iris):
    X, hours = iris[0], [0, 1, 8, 4]
    result = vsfcm.fit(X, 3)
    for label, ax in enumerate(plot.panels(result, X, hours, 0.8, figure=Figure())):
        shares = result.memberships[:, label]
        rows = [row for row in np.argsort(shares, kind="stable") if shares[row] >= 0.8]
        lines = np.array(ax.collections[0].get_segments())
        assert_array_equal(lines[0, :, 0], [0, 1, 4, 8])
        assert_array_equal(lines[..., 1], X[rows][:, [0, 1, 3, 2]])
        assert_array_equal(ax.lines[0].get_ydata(), result.centers[label, [0, 1, 3, 2]])
        brightness = ax.collections[0].get_colors().sum(axis=1)
        assert brightness[0] > brightness[-1]
    for keywords, words in ({"x": [1, 2]}, "x has shape"), ({"min_membership": 2}, "from 0 to 1"):
        with pytest.raises(ValueError, match=words):
            plot.panels(result, X, **keywords)


def test_panels_scale_rows_as_the_fit_did_and_columns_of_other_units(iris):
    def drawn(X, **keywords):
        grid = plot.panels(vsfcm.fit(X, 3, **keywords), X, figure=Figure())
        return np.vstack([ax.collections[0].get_segments() for ax in grid])[..., 1]

    assert_allclose(drawn(iris[0], scale="row-zscore").mean(axis=1), 0, atol=1e-9)
    assert_allclose(drawn(iris[0] * [1, 1000, 1, 1000]).std(axis=0), 1)


@pytest.mark.parametrize("kind", ["categories", "sparse", "one column", "views"])
def test_every_kind_of_table_is_drawn(iris, kind):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(100 * iris[0][:, 0], "D")
    X = {
        "categories": pd.DataFrame({"day": days, "kind": np.array(["$a", "b$", "$c{$"])[iris[1]]}),
        "sparse": sparse.csr_array(np.random.default_rng(0).poisson(0.2, (150, 300))),
        "one column": iris[0][:, 2],
        "views": {"a": iris[0][:, :2], "b": iris[0][:, 2:]},
    }[kind]
    result = (vsfcm.fit_multiview if kind == "views" else vsfcm.fit)(X, 2)
    *others, rest = (figure := Figure()).subfigures(4)
    assert (
        len(plot.clusters(result, X, ax=others[0].subplots()).collections[0].get_offsets()) == 150
    )
    plot.weights(result, ax=others[1].subplots())
    plot.profiles(result, ax=others[2].subplots())
    grid = plot.panels(result, X, figure=rest)
    assert sum(len(ax.collections[0].get_segments()) for ax in grid) == 150
    figure.draw_without_rendering()


def test_names_stay_text(iris):
    frame = pd.DataFrame(iris[0][:, :2], columns=[r"$\nonsense{$", "_from $1 to $2"])
    result = vsfcm.fit(frame, 3)
    axes = Figure().subplots(3)
    plot.clusters(result, frame, ax=axes[0])
    escaped = [name.replace("$", r"\$") for name in frame]
    assert [axes[0].get_xlabel(), axes[0].get_ylabel()] == escaped
    for draw, ax in zip([plot.weights, plot.profiles], axes[1:], strict=True):
        assert tick_names(draw(result, ax=ax)) == escaped
    # Read as mathematics, the first name would raise here.
    axes[0].figure.draw_without_rendering()


def test_the_decision_graph_marks_the_chosen_rows(ax):
    peaks = vsfcm.cdci(make_blobs(20_000, random_state=0)[0], 3)
    others, chosen = plot.decision_graph(peaks, ax=ax).collections
    assert_array_equal(chosen.get_offsets(), np.c_[peaks.rho, peaks.delta][peaks.indices])
    assert len(others.get_offsets()) < 10_000


def test_convergence_shows_the_history(iris, ax):
    result = vsfcm.fit(iris[0], 3)
    assert_array_equal(plot.convergence(result, ax=ax).lines[0].get_ydata(), result.history)


def test_wrong_arguments_are_named(iris):
    result = vsfcm.fit(iris[0], 3)
    with pytest.raises(TypeError, match="result must come from"):
        plot.clusters(iris[0], result)
    with pytest.raises(TypeError, match="peaks must come from"):
        plot.decision_graph(result)
    with pytest.raises(TypeError, match="scanned must come from"):
        plot.scan(result)
    with pytest.raises(TypeError, match="ax must be one"):
        plot.weights(result, ax=Figure().subplots(2))
    with pytest.raises(ValueError, match="projection must be"):
        plot.clusters(result, iris[0], projection="umap")


def test_a_scan_of_a_frame_shows_an_index_and_the_best_c(ax):
    frame = pd.DataFrame(make_blobs(200, centers=4, random_state=2)[0], columns=["x", "y"])
    scanned = vsfcm.scan(frame, range(2, 7))
    assert scanned.best.feature_names == ("x", "y")
    curve, mark = plot.scan(scanned, ax=ax).lines
    assert_array_equal(curve.get_xydata().T, [range(2, 7), scanned.table[scanned.criterion]])
    assert mark.get_xdata()[0] == scanned.best_c
    other = plot.scan(scanned, "xie_beni", ax=Figure().subplots()).lines[0]
    assert_array_equal(other.get_ydata(), scanned.table["xie_beni"])
    with pytest.raises(ValueError, match="index must be one of"):
        plot.scan(scanned, "c")
