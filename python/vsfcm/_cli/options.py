"""Declares the commands and their options."""

import argparse
import re
from contextlib import suppress
from typing import Any, NoReturn

from vsfcm import _core
from vsfcm._cli.messages import option, say

#: Keywords that a file's header stands in for, or that mean something else for a file.
_OWN_KEYWORDS = ("feature_names", "ignore", "sample_weight")
_DEFAULTS = {"missing": "ignore"}
_WORDS = {"none": None, "true": True, "false": False}
_EXAMPLES = """examples:
  vsfcm fit customers.csv --ignore id --out labelled.csv --report segments.html --save model.npz
  vsfcm predict model.npz new.csv --out scored.csv"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"vsfcm: {message}; see {self.prog} --help")
        self.exit(2)


def parser() -> argparse.ArgumentParser:
    main = _Parser(
        prog="vsfcm",
        description="Finds fuzzy clusters among the rows of a table.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    main.add_argument("--version", action="version", version=f"vsfcm {_core.__version__}")
    commands = main.add_subparsers(dest="command", required=True)

    def command(name: str, usage: str, words: str) -> argparse.ArgumentParser:
        usage = f"vsfcm {name} {usage} [options]"
        return commands.add_parser(
            name, prog=f"vsfcm {name}", usage=usage, help=words, allow_abbrev=False
        )

    fit = command("fit", "FILE [-c N]", "cluster a file's rows, and say what was found")
    fit.add_argument(
        "-c",
        type=_counts,
        metavar="N",
        help="the number of clusters, or a range to choose from, as in 2:8 (default: 1:10)",
    )
    _add_files(fit, "")
    fit.add_argument("--report", metavar="FILE", help="write a report as one HTML page")
    fit.add_argument("--save", metavar="FILE", help="write the model alone, for predict")
    fit.add_argument("--no-stability", action="store_true", help="skip the check by resampling")
    _add_reading(fit, is_fit=True)
    _add_keywords(fit.add_argument_group("the fit"))

    predict = command("predict", "MODEL FILE", "label a file's rows with a saved model")
    predict.add_argument("model", metavar="MODEL", help="what fit --save wrote")
    _add_files(predict, " (default: -)")
    _add_reading(predict, is_fit=False)
    predict.add_argument(
        "--missing",
        choices=["ignore", "raise"],
        default="ignore",
        help="raise refuses missing values",
    )
    return main


def fit_keywords(options: argparse.Namespace) -> dict[str, Any]:
    """Those that were given. The core checks them, and fills in the rest."""
    names = [name for name, *_ in _core.keywords(False) if name not in _OWN_KEYWORDS]
    return _DEFAULTS | {name: getattr(options, name) for name in names if name in options}


def _add_files(command: argparse.ArgumentParser, default: str) -> None:
    add = command.add_argument
    add("file", metavar="FILE", help="CSV or TSV (also .gz), .parquet, .xlsx; - is standard input")
    add(
        "--out",
        metavar="FILE",
        help="write the rows with their labels and memberships, as .csv, .tsv (also .gz) or "
        f".parquet; - is standard output{default}",
    )
    add("--json", action="store_true", help="print what was found as JSON")


def _add_reading(command: argparse.ArgumentParser, is_fit: bool) -> None:
    add = command.add_argument_group("reading the file").add_argument
    columns: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMNS"}
    rows: dict[str, Any] = {"action": "extend", "default": [], "metavar": "ROWS", "type": _rows}
    add("--ignore", **columns, help="columns not to cluster by, as in id,name")
    if is_fit:
        add("--category", **columns, help="columns whose values are codes, whatever they look like")
        add("--number", **columns, help="columns of quantities that look like codes or identifiers")
        add("--sample-weight", metavar="COLUMN", help="how many times each row counts")
    add("--sep", type=_separator, help="the character between cells, or tab (default: as found)")
    add("--decimal", choices=[".", ","], metavar="MARK", help=". or , (default: as found)")
    add("--dates", choices=["dmy", "mdy", "ymd"], help="the order in 01/02/03 (default: as found)")
    add(
        "--na",
        action="append",
        default=[],
        metavar="TEXT",
        help="one more spelling of a missing value",
    )
    add("--encoding", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--sheet", help="a workbook's sheet, by name or from 1")
    add("--skip", type=_count, metavar="N", help="rows above the header (default: any titles)")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns (default: yes, unless it looks like data)",
    )
    add("--exclude", **rows, help="rows to leave without a label, as in 2,40-45")
    add("--keep", **rows, help="rows to cluster although they look like units, totals or notes")
    add("--pad", action="store_true", help="fill short rows with missing values")


def _add_keywords(group: Any) -> None:
    for name, default, values, words in _core.keywords(False):
        if name not in _OWN_KEYWORDS:
            values = values.replace("an earlier result", "a saved model")
            values = re.sub(r"(,| or) an array of centres", "", values)
            text = f"{words} Takes {values} (default: {_DEFAULTS.get(name, default)})."
            group.add_argument(
                option(name),
                type=_value,
                default=argparse.SUPPRESS,
                metavar="VALUE",
                help=text.replace("%", "%%"),
            )


def _value(text: str) -> object:
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)


def _span(text: str, example: str) -> range:
    found = re.fullmatch(r"(\d+)(?:[-:](\d+))?", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]):
        raise argparse.ArgumentTypeError(f"{text!r} must be from 1 up, as in {example}")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _counts(text: str) -> range:
    return _span(text, "4 or 2:8")


def _rows(text: str) -> list[range]:
    return [_span(part, "2,40-45") for part in text.split(",")]


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} must be a number of rows")
    return int(text)


def _separator(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(text) != 1 or not text.isascii() or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} must be one character, tab or space")
    return text
