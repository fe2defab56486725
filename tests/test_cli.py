"""What the commands print and write, and how they fail."""

import csv
import gzip
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

import vsfcm
from command import HEADER, KINDS, ROWS, as_csv, runner  # noqa: F401
from vsfcm import _core
from vsfcm._cli import output

CLEAN = as_csv([HEADER, *ROWS])
ADDED = ["label", "membership", "cluster_0", "cluster_1", "cluster_2"]


@pytest.fixture
def fit(run):
    return "fit", run.file(CLEAN), "-c", 3, "--no-stability"


def rows_of(name, encoding="utf-8", **dialect):
    with open(name, encoding=encoding, newline="") as file:
        return list(csv.reader(file, **dialect))


def test_one_command_scans_labels_reports_and_saves(run):
    options = "--ignore", "id", "--out", "o.csv", "--report", "r.html", "--save", "m.npz"
    out, err = run("fit", run.file(CLEAN), *options)
    for words in "200 rows", "joined  date", "'name'", "clusters is 3", "come back", "cluster 2:":
        assert words in out
    assert err == ""
    assert adjusted_rand_score(KINDS, pd.read_csv("o.csv")["label"]) > 0.95
    assert "3 stable clusters" in Path("r.html").read_text("utf-8")
    assert len(vsfcm.load("m.npz").labels) == 0


def test_the_result_is_that_of_the_library(run, fit):
    frame = pd.read_csv("in.csv", thousands=",").drop(columns=["id", "name"])
    frame["spent"] = frame["spent"].str.replace("[$,]", "", regex=True).astype(float)
    frame.assign(w=np.arange(200) % 3).to_csv("in.csv", index=False)
    run(*fit, "--m", 1.7, "--scale", "standard", "--sample-weight", "w", "--out", "o.parquet")
    keywords = {"m": 1.7, "scale": "standard", "sample_weight": np.arange(200) % 3}
    expected = vsfcm.fit(frame, 3, missing="ignore", **keywords).to_frame()
    pd.testing.assert_frame_equal(pd.read_parquet("o.parquet")[ADDED], expected)


def test_every_keyword_is_an_option(run):
    text = run("fit", "--help").out
    names = [name for name, *_ in _core.keywords(False) if name != "feature_names"]
    assert [name for name in names if f"--{name.replace('_', '-')} " not in text] == []


def test_the_manual_names_every_option_of_its_own(run):
    page = (Path(__file__).parents[1] / "docs" / "command-line.md").read_text("utf-8")
    own = run("fit", "--help").out.partition("the fit:")[0]
    assert [flag for flag in re.findall(r"--[a-z][a-z-]+", own) if flag not in page] == []


def test_json_has_the_scan_and_the_stability(run):
    found = run.json("fit", run.file(CLEAN), "-c", "2:4")
    assert list(found["scan"]["scores"]) == ["2", "3", "4"]
    assert found["stability"]["grades"] == ["stable"] * 3
    assert sum(cluster["size"] for cluster in found["clusters"]) == 200


def test_a_scan_tries_no_more_clusters_than_distinct_rows(run):
    found = run.json("fit", run.file("a,b\n" + "1,x\n2,y\n3,x\n" * 20))
    assert list(found["scan"]["scores"]) == ["1", "2", "3"]


def test_progress_goes_to_stderr(run, fit):
    out, err = run(*fit, "--progress", "true")
    assert "Reading in.csv" in err
    assert "Reading" not in out


def test_rows_go_out_as_they_came(run, fit, monkeypatch):
    monkeypatch.setattr(output, "_BATCH_CELLS", 100)
    run(*fit, "--out", "o.csv")
    lines = Path("o.csv").read_text("utf-8").splitlines()
    assert [line.rsplit(",", 5)[0] for line in lines] == CLEAN.splitlines()
    assert lines[0].split(",")[-5:] == ADDED
    run(*fit, "--out", "o.parquet")
    exact = pd.read_parquet("o.parquet")
    assert exact[HEADER].fillna("").to_numpy().tolist() == list(ROWS)
    np.testing.assert_allclose(pd.read_csv("o.csv")[ADDED], exact[ADDED], atol=5.1e-5)
    run(*fit, "--out", "o.tsv.gz")
    text = gzip.decompress(Path("o.tsv.gz").read_bytes()).decode()
    assert list(csv.reader(io.StringIO(text), delimiter="\t")) == rows_of("o.csv")


def test_rows_that_are_set_aside_go_out_without_a_label(run, fit):
    rows = [HEADER, [""] * 7 + ["USD"], *ROWS, [""] * 8, ["Total", *[""] * 6, "$1.00"]]
    run.file(as_csv(rows))
    out = run(*fit, "--out", "o.csv", "--exclude", "5-6").out
    written = rows_of("o.csv")
    assert [row[:8] for row in written] == rows
    assert [k + 1 for k, row in enumerate(written) if not row[8]] == [2, 5, 6, 203, 204]
    assert "Set aside row 204: totals" in out


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_the_output_keeps_the_dialect_and_the_encoding(encoding, run, fit):
    rows = [["größe", "label"], *([f"{k % 9},5", "ab"[k % 2]] for k in range(30))]
    run.file(as_csv(rows, delimiter=";").encode(encoding))
    run(*fit, "--out", "o.csv", *["--encoding", encoding] * (encoding != "utf-8-sig"))
    assert Path("o.csv").read_bytes().startswith("größe;label;label_2;".encode(encoding))
    assert re.fullmatch(r"[01],\d{4}", rows_of("o.csv", encoding, delimiter=";")[1][3])


def test_formulas_are_escaped_in_csv_alone(run, fit):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\tx"]
    harmless = ["-5", "-$1,200.50", "-", "+1e3", "a=b", 'say "hi"', "two\nlines", "-3 kg"]
    cells = formulas + harmless
    run.file(as_csv([["x", "=note"], *([k % 5, cell] for k, cell in enumerate(cells))]))
    assert "7 cells got a ' in front" in run(*fit, "--ignore", "=note", "--out", "o.csv").out
    assert [row[1] for row in rows_of("o.csv")] == [
        f"'{x}" for x in ["=note", *formulas]
    ] + harmless
    run(*fit, "--ignore", "=note", "--out", "o.parquet")
    assert pq.read_table("o.parquet")["=note"].to_pylist() == cells


def test_parquet_keeps_its_types(run):
    table = pa.table({"x": pa.array([1, 2, 8, 9], pa.int8()), "tags": [[1], [], None, [2, 3]]})
    pq.write_table(table, "in.parquet")
    assert "'tags'" in run.error("fit", "in.parquet", "-c", 2)
    for name in "o.parquet", "o.csv":
        run("fit", "in.parquet", "-c", 2, "--ignore", "tags", "--out", name, "--report", "r.html")
    assert pq.read_table("o.parquet").select(["x", "tags"]).to_pydict() == table.to_pydict()
    assert pq.read_schema("o.parquet").field("x").type == pa.int8()
    assert rows_of("o.csv")[4][:2] == ["9", "[2, 3]"]


def test_control_characters_do_not_reach_the_terminal(run, fit):
    run.file("\x1b[2Jtitle\na\x1b[31m,b,c\n" + "x\x1b[0m,1,2\ny,2,3\nz,5,1\n" * 9)
    assert "\x1b" not in run(*fit).out + run.error(*fit, "--ignore", "q")


@pytest.mark.parametrize("options", [[], ["--method", "noise"], ["--category", "visits"]])
def test_predict_on_the_training_file_gives_the_fits_rows(options, run, fit):
    run(*fit, *options, "--out", "o.csv", "--save", "m.npz")
    assert run("predict", "m.npz", "in.csv").out == Path("o.csv").read_text("utf-8")


def test_predict_reads_by_name_and_by_the_models_kinds(run, fit):
    run(*fit, "--category", "visits", "--out", "o.csv", "--save", "m.npz")
    run.file(as_csv([[x.upper() for x in HEADER[::-1]], ROWS[0][::-1]]), "one.csv")
    assert run("predict", "m.npz", "one.csv").out.split(",")[-3:-1] == rows_of("o.csv")[1][-3:-1]
    run.file(CLEAN.replace("Graz", "Rom"), "new.csv")
    assert "never saw" in run.json("predict", "m.npz", "new.csv")["notes"][0]
    run.file(CLEAN.replace("spent", "spend"), "new.csv")
    assert "'spent', which the file lacks; is it 'spend'?" in run.error(
        "predict", "m.npz", "new.csv"
    )


def test_predict_takes_models_from_python(run, iris):
    frame = pd.DataFrame(iris[0]).assign(kind=np.array(["a", "b", "c"])[iris[1]])
    frame.to_csv("in.csv", index=False)
    for X in iris[0], frame:
        result = vsfcm.fit(X, 3)
        result.save("m.npz")
        run("predict", "m.npz", "in.csv", "--ignore", "kind", "--out", "o.csv")
        assert pd.read_csv("o.csv")["label"].tolist() == result.labels.tolist()


def test_a_fit_goes_on_from_a_saved_model(run, fit):
    first = run.json(*fit, "--save", "m.npz")["clusters"]
    again = run.json(*fit, "--init", "m.npz")["clusters"]
    assert [x["size"] for x in again] == [x["size"] for x in first]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "./in.csv"], "would replace an input"),
        (["--report", "link.csv"], "would replace an input"),
        (["--out", "a", "--save", "a"], "both name a"),
        (["--out", "nowhere/o.csv"], "the folder does not exist"),
        (["--out", "o.xlsx"], "not .xlsx"),
        (["--save", "."], "must name a file"),
        (["--out", "-", "--json"], "both need standard output"),
        (["-c", "8:2"], "as in 4 or 2:8"),
        (["-c", "500"], "there are 200 rows"),
        (["--m", "1"], "--m "),
        (["--method", "best"], "--method "),
        (["--missing", "raise"], r"row \d+, column '\w+' is missing.*--missing ignore"),
        (["--ignore", "citty"], "is it 'city'"),
        (["--encoding", "utf-9"], "no encoding 'utf-9'"),
        (["--exclude", "1"], "rows 2 to 201"),
        (["--colour"], "unrecognized"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(options, message, run, fit):
    os.link("in.csv", "link.csv")
    assert re.search(message, run.error(*fit, *options))
    assert sorted(os.listdir()) == ["in.csv", "link.csv"]
    assert Path("in.csv").read_text("utf-8") == CLEAN


@pytest.mark.parametrize("name", ["in.parquet", "in.xlsx", "in.csv.gz"])
def test_a_missing_or_damaged_file_is_named(name, run):
    assert name in run.error("fit", name)
    assert name in run.error("fit", run.file(gzip.compress(CLEAN.encode())[:-50], name))
    assert name in run.error("predict", name, run.file(CLEAN))


def test_a_failed_write_leaves_the_old_file(run, fit, monkeypatch):
    def fail(*arguments):
        arguments[-1].write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(output, "_write_text", fail)
    assert "No space" in run.error(*fit, "--out", run.file("old", "o.csv"))
    assert (Path("o.csv").read_text(), sorted(os.listdir())) == ("old", ["in.csv", "o.csv"])


def test_without_the_extra_it_says_what_to_install(run, fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert "pip install" in run.error(*fit)


def test_it_runs_as_a_module_in_a_pipe(run, fit):
    command = [sys.executable, "-X", "importtime", "-m", "vsfcm"]
    helped = subprocess.run([*command, "fit", "--help"], capture_output=True, check=True)
    assert b"pyarrow" not in helped.stderr
    piped = [*command, "fit", "-", "-c", "3", "--no-stability", "--out", "-"]
    ran = subprocess.run(piped, input=CLEAN.encode(), capture_output=True, check=True)
    assert len(ran.stdout.splitlines()) == 201
    assert b"Read 200 rows" in ran.stderr


def test_the_command_speaks_of_the_structure_once(run):
    load_wine(as_frame=True).data.to_csv("wines.csv", index=False)
    found = run.json("fit", "wines.csv")
    assert found["structure"] == "gaps"
    assert "would come back" in found["verdict"]
    assert "no clear gap" not in found["verdict"]
    assert found["verdict"] in " ".join(run("fit", "wines.csv").out.split())
