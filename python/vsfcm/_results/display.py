"""Shows a small table in a notebook. Every text is escaped."""

from collections.abc import Sequence
from html import escape

from vsfcm._results.colors import cluster_colors, css

_MAX_ROWS = 100


def render(
    title: str, rows: Sequence[Sequence[str]], note: str = "", *, colored: bool = False
) -> str:
    """The first row is the header, and the last column holds words.

    If ``colored``, each other row is a cluster, and is marked with its colour.
    """
    head, *body = rows
    marks = [""] * len(body)
    if colored:
        marks = [f'<span style="color:{x}">&#9679;</span> ' for x in css(cluster_colors(len(body)))]
    lines = [_row("td", row, mark) for row, mark in zip(body[:_MAX_ROWS], marks, strict=False)]
    if len(body) > _MAX_ROWS:
        note = f"The first {_MAX_ROWS} of {len(body):,} are shown. {note}"
    # These classes keep MathJax from reading dollar signs in users' names.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(title)}</b></p>'
        f"<table><thead>{_row('th', head, '')}</thead><tbody>{''.join(lines)}</tbody></table>"
        f'<p style="max-width:46em">{escape(note)}</p></div>'
    )


def _row(tag: str, cells: Sequence[str], mark: str) -> str:
    *figures, words = map(escape, cells)
    figures[0] = mark + figures[0]
    right = "".join(f'<{tag} style="text-align:right">{cell}</{tag}>' for cell in figures)
    return f'<tr>{right}<{tag} style="text-align:left">{words}</{tag}></tr>'
