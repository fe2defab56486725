"""Writes the keywords that the core declares into docstrings, so that each is described once."""

from collections.abc import Callable
from inspect import cleandoc, signature
from textwrap import fill, indent
from typing import Any, TypeVar

from vsfcm import _core

_Documented = TypeVar("_Documented", bound=Callable[..., Any])


def with_keywords(multiview: bool) -> Callable[[_Documented], _Documented]:
    """Replaces ``{keywords}`` in a docstring with those that the function or class takes."""

    def document(documented: _Documented) -> _Documented:
        parameters = signature(documented).parameters
        takes_all = any(x.kind is x.VAR_KEYWORD for x in parameters.values())
        entries = [
            f"{name} : {values}, default={default!r}\n{indent(fill(words, 92), '    ')}"
            for name, default, values, words in _core.keywords(multiview)
            if takes_all or name in parameters
        ]
        text = cleandoc(documented.__doc__ or "")
        documented.__doc__ = text.replace("{keywords}", "\n".join(entries))
        return documented

    return document
