"""The manual's code and the examples run, and the manual's links lead somewhere."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

import vsfcm
from pages import PAGES, ROOT, run

NUMBER = re.compile(r"[-+]?\d[\d,]*\.?\d*")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def words(text):
    return NUMBER.sub(" ", text).split()


def numbers(text):
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.fixture
def run_example(monkeypatch, capsys):
    def example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return example


@every_page
def test_the_pages_code_prints_and_draws_what_it_shows(page):
    for block, printed in run(page):
        if (shown := block["output"]) is not None:
            assert words(printed) == words(shown)
            # Instruction sets and the libraries' versions may move a few rows.
            assert numbers(printed) == pytest.approx(numbers(shown), rel=0.02, abs=0.02)
        if block["picture"]:
            assert pyplot.get_fignums()


@every_page
def test_the_pages_links_lead_to_files(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_everything_public():
    text = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/reference/*"))
    documented = set(re.findall(r"^\.\. auto\w+:: (\w+)", text, re.MULTILINE))
    assert set(vsfcm.__all__) - documented == {"__version__"}


def test_the_overview_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    members = [name for name in dir(vsfcm.MultiviewResult) if not name.startswith("_")]
    names = [*vsfcm.__all__, *vsfcm.plot.__all__, *members]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", text)] == []


def test_the_format_page_names_every_saved_array(iris):
    text, X = (ROOT / "docs" / "file-format.md").read_text(encoding="utf-8"), iris[0]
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
