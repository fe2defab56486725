"""Every signature and docstring agrees with the keywords that the core declares."""

import inspect

import pytest

import vsfcm
from vsfcm import _core

#: Each interface, whether it is for several views, and the declared keywords that it leaves out.
INTERFACES = {
    vsfcm.VSFCM: (False, {"method", "sample_weight"}),
    vsfcm.FuzzyCMeans: (False, {"method", "sample_weight", "covariance", "viewpoints"}),
    vsfcm.CoMVFCM: (True, {"method", "sample_weight"}),
    vsfcm.fit: (False, set()),
    vsfcm.fit_multiview: (True, set()),
}


def defaults(multiview):
    return {name: default for name, default, *_ in _core.keywords(multiview)}


@pytest.mark.parametrize("interface", INTERFACES)
def test_signatures_have_the_declared_defaults(interface):
    multiview, left_out = INTERFACES[interface]
    parameters = inspect.signature(interface).parameters.values()
    written = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    written.pop("views", None)
    declared = defaults(multiview)
    assert written == {name: declared[name] for name in written}
    # Those of single methods follow the common ones.
    common = list(declared)[: list(declared).index("progress") + 1]
    assert set(common) - set(written) == left_out


@pytest.mark.parametrize("multiview", [False, True])
def test_docstrings_have_every_keyword(multiview):
    docstring = inspect.getdoc(vsfcm.fit_multiview if multiview else vsfcm.fit)
    for name in defaults(multiview):
        assert f"\n{name} : " in docstring


@pytest.mark.parametrize("name", ["method", "m", "scale", "init", "max_iter", "n_threads"])
def test_a_refusal_gives_the_declared_range(iris, name):
    words = {name: words for name, _, words, _ in _core.keywords(False)}[name]
    with pytest.raises(ValueError, match="must be") as caught:
        vsfcm.fit(iris[0], 3, **{name: -1})
    assert words in str(caught.value)


def test_every_keyword_takes_its_default(iris):
    assert (vsfcm.fit(iris[0], 3, **defaults(False)).labels == vsfcm.fit(iris[0], 3).labels).all()


@pytest.mark.parametrize("name", ["sacle", "n_init"])
def test_an_unknown_keyword_is_refused_even_at_auto(iris, name):
    for call, c in (vsfcm.fit, 3), (vsfcm.scan, [2, 3]):
        with pytest.raises(TypeError, match=name):
            call(iris[0], c, **{name: "auto"})
