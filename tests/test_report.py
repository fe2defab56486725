"""The HTML report, and what notebooks show."""

import doctest
from html.parser import HTMLParser
from operator import attrgetter

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from numpy.random import default_rng
from scipy import sparse
from sklearn.datasets import load_wine

import vsfcm

MARKUP = '<script src="x">{{ 7 * 7 }}&amp;'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def page(tmp_path):
    def write(result, X, **keywords):
        result.report(X, tmp_path / "report.html", **{"n_resamples": 4} | keywords)
        return Page((tmp_path / "report.html").read_text("utf-8"))

    return write


@pytest.fixture
def customers():
    rng, is_rich = default_rng(0), np.arange(100) < 40
    columns = {
        "id": 7000 + np.arange(100),
        "spend": 5000 * is_rich + rng.normal(2000, 100, 100),
        "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 99, 100), "D"),
        "city": np.where(is_rich, "Graz", "Zürich"),
    }
    return pd.DataFrame(columns)


def test_a_report_tells_the_verdict_sizes_traits_and_rows(page, customers):
    scanned = vsfcm.scan(customers, range(1, 4), ignore=["id"])
    found, result = page(scanned.best, customers, scan=scanned), scanned.best
    spend = customers.spend
    for words in [
        "2 stable clusters",
        "40 rows, 40%",
        "city = Zürich 100% against 60%",
        f"{round(spend[:40].median(), -1):,.0f} against {round(spend.median(), -1):,.0f}",
        "The best number of clusters is 2",
    ]:
        assert words in found.text
    typical, doubtful = found.text.split("The most typical rows")[1].split("The most doubtful")
    assert f" {7000 + result.distances(customers)[:, 0].argmin()} " in typical
    assert f" {7000 + result.memberships.max(axis=1).argmin()} " in doubtful
    assert found.tags.count("circle") == 100 + 2


def test_slices_of_one_cloud_get_a_warning(page):
    X = default_rng(0).normal(size=(300, 5))
    assert "may not be real groups" in page(vsfcm.fit(X, 3), X).text
    assert "was not checked" in page(vsfcm.fit(X, 3), X, n_resamples=0).text


def test_names_and_values_stay_text_and_nothing_is_loaded(page, customers):
    frame = customers.rename(columns={"spend": MARKUP}).replace({"Graz": MARKUP})
    frame = frame.assign(id=[f"{MARKUP}{k}" for k in range(100)]).set_index("id", drop=False)
    result = vsfcm.fit(frame, 2, ignore=["id"])
    report = page(result, frame, title=MARKUP, projection=[MARKUP, "city"])
    for found in report, Page(result._repr_html_()):
        assert MARKUP in found.text
        assert not {"script", "link", "img"} & set(found.tags)
        assert not {"src", "href"} & found.attributes
    assert "url(" not in report.text


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_tables_are_reported(page, iris):
    X = iris[0][::3]
    gappy = np.where(default_rng(0).random(X.shape) < 0.4, np.nan, X)
    counts, views = sparse.csr_array(default_rng(0).poisson(0.2, (50, 300))), [X[:, :1], X[:, 1:]]
    cases = [
        (vsfcm.fit(X[:, 0], 2), X[:, 0]),
        (vsfcm.fit(np.ones((50, 3)), 1), np.ones((50, 3))),
        (vsfcm.fit(X * 1e200, 3, scale=None), X * 1e200),
        (vsfcm.fit(gappy, 3, method="noise", missing="ignore"), gappy),
        (vsfcm.fit(iris[0], 3), np.tile(X[:5], (10, 1))),
        (vsfcm.fit(range(50), 50), range(50)),
        (vsfcm.fit(counts, 2), counts),
        (vsfcm.fit(pl.DataFrame(X), 3), pl.DataFrame(X)),
        (vsfcm.fit_multiview(views, 3), views),
    ]
    for result, rows in cases:
        found = page(result, rows)
        assert "50 rows, clustered by" in found.text
        assert "nan" not in found.text.split()


def test_a_failed_report_leaves_the_old_file(iris, tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(ValueError, match="projection must be"):
        vsfcm.fit(iris[0], 3).report(iris[0], path, projection="umap")
    assert path.read_text() == "old"


def test_notebooks_show_results_and_scans_as_tables(customers):
    scanned = vsfcm.scan(customers, range(1, 4), ignore=["id"])
    assert Page(scanned._repr_html_()).tags.count("tr") == 1 + 3
    assert scanned.verdict in Page(scanned._repr_html_()).text
    assert "city = Graz" in Page(scanned.best._repr_html_()).text


@pytest.mark.parametrize(
    "name",
    [
        "scan",
        "stability",
        "Result.profile",
        "Result.to_frame",
        "Result.report",
        "plot.panels",
        "plot.clusters",
    ],
)
def test_the_docstrings_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    (examples,) = doctest.DocTestFinder().find(attrgetter(name)(vsfcm), name, globs={})
    failed, attempted = doctest.DocTestRunner().run(examples)
    pyplot.close("all")
    assert failed == 0 < attempted


def test_a_report_speaks_of_the_structure_once(page):
    wines = load_wine().data
    scanned = vsfcm.scan(wines)
    stable = vsfcm.stability(scanned.best, wines, 2)
    assert (scanned.structure, stable.structure) == ("gaps", "overlap")
    assert "These clusters touch" in stable.verdict
    for n_resamples in 0, 2:
        text = page(scanned.best, wines, scan=scanned, n_resamples=n_resamples).text
        assert text.count("has real groups") == 1
        assert not any(x in text for x in ("no clear gap", "that overlap", "real and stable"))
    assert "no clear gap" in page(scanned.best, wines, n_resamples=2).text
