"""Runs the command in this process, on a small file of customers."""

import csv
import io
import json
import runpy
from pathlib import Path

import pytest

from vsfcm._cli import main

_EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "customers.py"))
HEADER = _EXAMPLE["HEADER"]
KINDS, ROWS = zip(*_EXAMPLE["customers"](200), strict=True)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


class Runner:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments, succeeds=True):
        try:
            status = main([*map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
        printed = self._capsys.readouterr()
        assert (status == 0) == succeeds, printed.err
        return printed

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").out)

    def error(self, *arguments):
        out, err = self(*arguments, succeeds=False)
        assert (out, err.count("\n")) == ("", 1)
        assert "unexpected" not in err
        return err

    @staticmethod
    def file(content, name="in.csv"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name


@pytest.fixture(name="run")
def runner(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Runner(capsys)
