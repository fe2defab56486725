import numpy as np
import pytest

import datasets
import paper
import paper_multiview
import vsfcm


def test_the_papers_unsquared_xie_beni_has_its_known_value(iris):
    X, _ = iris
    start = X[[0, 50, 100]]
    result = vsfcm.fit(X, 3, method="fcm", preset="paper", scale=None, init=start, tol=1e-12)
    index = paper.unsquared_xie_beni(X, result.memberships, result.centers, 2)
    assert index == pytest.approx(0.278244, abs=1e-6)


def test_the_paper_is_rerun_on_the_bundled_sets(tmp_path):
    paper.main(["--out", str(tmp_path)])
    written = {file.name for file in tmp_path.iterdir()}
    assert written == {"tables.md", "sammon.png", "decision_graphs.png", "weights.png"}
    lines = (tmp_path / "tables.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    printed_ranks = paper.PRINTED_RANKS["FRFCM"][0]
    assert ["FRFCM", "all", printed_ranks, printed_ranks, "1.00"] in rows
    assert ["iris", "0.9667", "0.9067", "0.9667", "minmax, K = 0.01"] in rows


def test_the_multiview_experiment_reads_a_data_folder(iris, tmp_path, capsys):
    X, y = iris
    X[0, 0] = np.nan
    (tmp_path / "paper").mkdir()
    np.savez(tmp_path / "paper" / "segment.npz", X=X, y=y, view_sizes=[2, 2])
    paper_multiview.main(["--data", str(tmp_path), "--starts", "1"])
    header, _, *rows = capsys.readouterr().out.split("\n\n")[0].splitlines()
    assert "segment" in header
    rand_indices = [float(row.split("/")[1].strip(" |")) for row in rows]
    assert len(rand_indices) == 7
    assert min(rand_indices) > 0.7


def test_a_data_folder_without_sets_is_refused(tmp_path):
    with pytest.raises(SystemExit, match=r"no \.npz files"):
        datasets.load(tmp_path)
