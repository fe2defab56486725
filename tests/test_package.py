"""What importing the package loads, and that its stub tells the truth."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import vsfcm
from vsfcm import _core

PACKAGE = Path(vsfcm.__file__).parent
STUB = ast.parse((PACKAGE / "_core.pyi").read_text())


def test_a_fit_on_an_array_loads_numpy_alone(tmp_path):
    script = """
import sys, numpy, numpy.random
before = set(sys.modules)
import vsfcm
result = vsfcm.fit([[0, 0], [0, 1], [9, 9], [9, 8]], 2)
result.predict(numpy.ones((1, 2))), result.summary(), result.save("result"), vsfcm.load("result")
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    assert set(loaded.split()) <= {"vsfcm", "numpy"}


def test_every_public_name_exists():
    for name in [*vsfcm.__all__, "metrics", "plot"]:
        assert name in dir(vsfcm)
        assert getattr(vsfcm, name) is not None
    with pytest.raises(AttributeError, match="no attribute 'cmeans'"):
        vsfcm.cmeans  # noqa: B018
    assert (PACKAGE / "py.typed").exists()


def check_against_stub(actual, stub):
    nodes = {
        node.target.id if isinstance(node, ast.AnnAssign) else node.name: node
        for node in stub.body
        if isinstance(node, ast.AnnAssign | ast.FunctionDef | ast.ClassDef)
    }
    public = {name for name in vars(actual) if not name.startswith("_")}
    assert public == {name for name in nodes if not name.startswith("_")}
    for name, node in nodes.items():
        if name == "_Call":
            continue
        if isinstance(node, ast.ClassDef):
            check_against_stub(getattr(actual, name), node)
        elif isinstance(node, ast.FunctionDef):
            function = actual if name == "__new__" else getattr(actual, name)
            declared = [argument.arg for argument in node.args.args if argument.arg != "cls"]
            assert list(inspect.signature(function).parameters) == declared, name
        else:
            assert not callable(getattr(actual, name)), name


def test_the_stub_has_the_extensions_names_and_parameters():
    check_against_stub(_core, STUB)
