"""Runs the Python blocks of the manual. As a script, it renews their output and pictures.

A ``text`` block right after a ``python`` block is what that prints. An image from
``images/pages/`` right after either is the figure that it draws.
"""

import contextlib
import io
import re
import tempfile
import textwrap
from pathlib import Path

import matplotlib
from matplotlib import pyplot

matplotlib.use("agg")

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^ *```python\n(?P<code>.*?)^ *```\n"
    r"(\n```text\n(?P<output>.*?)^```\n)?"
    r"(\n!\[[^]]*\]\((?P<picture>images/pages/[^)]+)\))?",
    re.DOTALL | re.MULTILINE,
)


def run(page):
    """Yields each block and what it printed, while its figure is still open."""
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        # Blank lines make a traceback give the page's line numbers.
        source = "\n" * text.count("\n", 0, block.start("code")) + textwrap.dedent(block["code"])
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(source, str(page), "exec"), namespace)
        yield block, re.sub(r" +\n", "\n", printed.getvalue())
        pyplot.close("all")


def renew(page):
    text, outputs = page.read_text(encoding="utf-8"), []
    for block, printed in run(page):
        if block["output"] is not None:
            outputs.append((*block.span("output"), printed))
        if block["picture"]:
            pyplot.savefig(page.parent / block["picture"], dpi=90)
    for start, end, printed in reversed(outputs):
        text = text[:start] + printed + text[end:]
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for page in PAGES:
            renew(page)
