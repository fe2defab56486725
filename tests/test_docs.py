"""The manual's code and the examples run, and the manual's links lead somewhere."""

import re
import runpy
import sys
import textwrap
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import vsfcm

matplotlib.use("agg")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.DOTALL | re.MULTILINE)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.fixture
def run_example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@every_page
def test_the_pages_code_runs(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        # Blank lines make a traceback give the page's line numbers.
        source = "\n" * text.count("\n", 0, block.start(1)) + textwrap.dedent(block[1])
        exec(compile(source, str(page), "exec"), namespace)


@every_page
def test_the_pages_links_lead_to_files(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    members = [name for name in dir(vsfcm.MultiviewResult) if not name.startswith("_")]
    names = [*vsfcm.__all__, *vsfcm.plot.__all__, *members]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", text)] == []


def test_the_format_page_names_every_saved_array(iris):
    text, X = (ROOT / "docs" / "saving.md").read_text(encoding="utf-8"), iris[0]
    results = [vsfcm.fit(X, 2, method=method) for method in ["essc", "pfcm", "noise", "gath-geva"]]
    results.append(vsfcm.fit(np.tile(X, 10), 2, covariance="full"))
    for result in [*results, vsfcm.fit_multiview([X, X], 2)]:
        kinds, arrays = result._state.predictor.stored()
        assert [name for name in [*kinds.values(), *arrays] if f"`{name}`" not in text] == []


def test_the_demo_needs_no_optional_package(run_example, monkeypatch):
    for package in "pandas", "polars", "matplotlib":
        monkeypatch.setitem(sys.modules, package, None)
    printed = run_example("profile_table.py")
    assert "proline" in printed
    assert float(re.search(r"accuracy.* ([\d.]+)%", printed)[1]) > 85


def test_the_demo_draws_the_readmes_picture(run_example):
    run_example("profile_table.py", "--picture", "wine.png")
    assert (
        pyplot.imread("wine.png").shape[:2]
        == pyplot.imread(ROOT / "docs/images/wine.png").shape[:2]
    )


def test_a_photograph_is_segmented(run_example):
    assert "273,280 pixels" in run_example("segment_photo.py")
    assert Path("segments.png").exists()


def test_the_view_of_noise_counts_least(run_example):
    weights = re.findall(r"(\w+) ([\d.]+)", run_example("several_views.py").splitlines()[0])
    assert min(weights, key=lambda pair: float(pair[1]))[0] == "noise"
