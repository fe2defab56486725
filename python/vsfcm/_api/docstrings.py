"""Writes the keywords that the core declares into docstrings, so that each is described once."""

from collections.abc import Callable
from inspect import cleandoc, signature
from textwrap import fill, indent
from typing import Any

from vsfcm import _core


def with_keywords[F: Callable[..., Any]](multiview: bool) -> Callable[[F], F]:
    """Replaces ``{keywords}`` in a docstring with those that the function or class takes."""

    def document(documented: F) -> F:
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
