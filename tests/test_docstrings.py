"""Everything public has a full docstring, whose example runs, and types that users can check."""

import doctest
import inspect
import re

import matplotlib
import pytest
from matplotlib import pyplot

import vsfcm

matplotlib.use("agg")


def public():
    for module in vsfcm, vsfcm.metrics, vsfcm.plot:
        for name in module.__all__:
            if callable(item := getattr(module, name)):
                yield f"{module.__name__}.{name}", item
    for owner in vsfcm.Result, vsfcm.VSFCM:
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") and inspect.unwrap(method).__module__.startswith("vsfcm"):
                yield f"vsfcm.{owner.__name__}.{name}", method


PUBLIC = dict(public())
#: What users call: functions, methods and estimators, but not the classes of results.
CALLED = [name for name, x in PUBLIC.items() if inspect.isfunction(x) or hasattr(x, "fit")]


@pytest.mark.parametrize("name", CALLED)
def test_the_docstring_is_full(name):
    text = inspect.getdoc(PUBLIC[name])
    for parameter in inspect.signature(PUBLIC[name]).parameters.values():
        if parameter.name != "self" and parameter.kind is not parameter.VAR_KEYWORD:
            entry = re.search(rf"^{parameter.name} : (.*)\n    \S", text, re.MULTILINE)
            assert entry, f"{parameter.name} is not described"
            if parameter.default is not parameter.empty:
                default = f"default={parameter.default!r}".replace("'", '"').replace("_", "")
                assert entry[1].replace("'", '"').replace("_", "").endswith(default)
    returns = inspect.signature(PUBLIC[name]).return_annotation
    assert ("\nReturns\n" in text) == (returns is not None)
    assert "\nExamples\n--------\n" in text


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in PUBLIC[name].__doc__])
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    pyplot.close("all")
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("name", CALLED)
def test_the_data_has_a_real_type(name):
    parameters = inspect.signature(PUBLIC[name]).parameters
    for argument in {"X", "views", "memberships", "image"} & set(parameters):
        assert str(parameters[argument].annotation) not in ("<class 'object'>", "typing.Any")
