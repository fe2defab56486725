"""``vsfcm fit`` and ``vsfcm predict``."""

import re
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Any

import numpy as np
import pyarrow as pa

import vsfcm
from vsfcm._api.stability import TooFewRowsError
from vsfcm._api.verdict import Verdict
from vsfcm._cli import account
from vsfcm._cli.messages import InputError, quoted, say
from vsfcm._cli.options import fit_keywords
from vsfcm._cli.output import check_outputs, write_rows
from vsfcm._cli.reading import read
from vsfcm._cli.samples import Samples, find_names, read_samples
from vsfcm._cli.source import Source, unique_names
from vsfcm._input.coded import UNSEEN, Coded
from vsfcm._input.schema import Field, is_index_name
from vsfcm._input.table import Table, as_table
from vsfcm._input.view import Header, as_new_rows

_MAX_SCANNED = 10
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|key|no|nr|number|index|#)\.?)|.*[a-z](ID|Id|No)")
#: Fewer whole numbers may all differ by chance.
_MIN_IDENTIFIERS = 20


def fit(options: Namespace) -> None:
    keywords, inputs = fit_keywords(options), [options.file]
    if isinstance(init := keywords.get("init"), str) and Path(init).is_file():
        keywords["init"], inputs = vsfcm.load(init), [*inputs, init]
    if isinstance(n_threads := keywords.get("n_threads"), int) and n_threads > 0:
        pa.set_cpu_count(min(n_threads, pa.cpu_count()))
    outputs = {"--out": options.out, "--report": options.report, "--save": options.save}
    _check(options, outputs, inputs)
    samples, used, left_out, weights = _to_fit(_read(options), options)
    pa.default_memory_pool().release_unused()
    notes: list[str] = []
    with samples.in_own_words(notes), ThreadPoolExecutor(1) as beside:
        _progress("Clustering", options)
        table = as_table(samples.frame(used))
        result, scan = _fitted(table, options.c, keywords | {"sample_weight": weights})
        summarized = beside.submit(result.summary)
        stable = None
        if not options.no_stability and len(result.centers) > 1:
            _progress("Checking the stability", options)
            with suppress(TooFewRowsError):
                stable = vsfcm.stability(result, table, sample_weight=weights, n_threads=n_threads)
        if options.report:
            from vsfcm._report import report

            title = "Clusters" + f" in {Path(options.file).name}" * (options.file != "-")
            report(result, samples.frame(), options.report, title, scan, n_threads, stable=stable)
    if options.save:
        result.save(options.save, rows=False)
    if options.out:
        _progress("Writing the rows", options)
        notes += write_rows(samples, result.to_frame(library="pyarrow"), options.out)
    view, summary = table.views[0], summarized.result()
    left_out |= {str(name): f"it {problem}" for name, problem in view.left_out}
    verdict = Verdict.of(len(result.centers), scan, stable)
    found = account.of_input(samples, _fields(view.header), left_out, options.json) | {
        "scan": scan and account.of_scan(scan),
        "stability": stable and account.of_stability(stable),
        "structure": verdict.structure,
        "verdict": str(verdict),
        **account.of_summary(summary),
    }
    _tell(found, str(summary), notes, outputs, options)


def predict(options: Namespace) -> None:
    options.out = options.out or (None if options.json else "-")
    outputs = {"--out": options.out}
    _check(options, outputs, [options.file, options.model])
    result = vsfcm.load(options.model)
    layout = result._state.layout
    if layout.multiview:
        raise InputError(f"{options.model} is a model of several views, which needs Python")
    source, header = _read(options), layout.headers[0]
    ignored = _ignored(source, options)
    if own := _fields(header):
        names = find_names(source, list(own), "the model needs", split=False)
    else:
        names = [name for name in source.table.column_names if name not in ignored]
        if len(names) != layout.widths[0]:
            raise InputError(
                f"the model has {layout.widths[0]} columns without names, but the file has "
                f"{len(names)}; name any others in --ignore"
            )
        own = {name: Field(name, "number") for name in names}
    fields = dict(zip(names, own.values(), strict=True))
    samples, notes = read_samples(source, options, fields, names, []), list[str]()
    with samples.in_own_words(notes):
        # The model's names need not be text.
        columns = [samples.columns[name].values for name in names]
        frame = pa.table(columns, [str(field.name) for field in fields.values()])
        by_text = header._replace(columns=tuple(frame.column_names), all_columns=None)
        table = Table((as_new_rows(frame, "X", by_text),))
        rows = result.to_frame(table, "pyarrow", missing=options.missing)
    notes += _unseen(table, names)
    if options.out:
        notes += write_rows(samples, rows, options.out)
    unassigned, *sizes = np.bincount(np.asarray(rows["label"]) + 1, None, len(result.centers) + 1)
    unused = {x: "not in the model" for x in source.table.column_names if x not in fields}
    found = account.of_input(samples, fields, unused, options.json) | {
        "clusters": [{"label": label, "size": int(size)} for label, size in enumerate(sizes)],
        "unassigned": int(unassigned),
    }
    lines = [f"cluster {label}: {size:,}" for label, size in enumerate(sizes)]
    lines += [f"in no cluster: {unassigned:,}"] * bool(unassigned)
    _tell(found, "\n".join(lines), notes, outputs, options)


def _check(options: Namespace, outputs: dict[str, str | None], inputs: list[str]) -> None:
    if options.json and options.out == "-":
        raise InputError("--json and --out - both need standard output; give --out a file")
    check_outputs(outputs, inputs)


def _progress(stage: str, options: Namespace) -> None:
    wanted = getattr(options, "progress", "auto")
    if sys.stderr.isatty() if wanted == "auto" else wanted:
        say(f"{stage} ...")


def _read(options: Namespace) -> Source:
    _progress("Reading " + ("standard input" if options.file == "-" else options.file), options)
    return read(options)


def _ignored(source: Source, options: Namespace) -> dict[str, str]:
    stored = (source.table.schema.pandas_metadata or {}).get("index_columns", [])
    index = {name: "it is a saved index" for name in source.table.column_names if name in stored}
    return index | dict.fromkeys(find_names(source, options.ignore, "--ignore names"), "ignored")


def _to_fit(source: Source, options: Namespace) -> tuple[Samples, list[str], dict[str, str], Any]:
    """The samples, the columns to cluster by, why the others are left out, and the weights."""
    left_out = _ignored(source, options)
    given = [options.sample_weight] if options.sample_weight else []
    weight = find_names(source, given, "--sample-weight names", split=False)
    numbers = find_names(source, options.number, "--number names") + weight
    categories = find_names(source, options.category, "--category names")
    fields = {x: Field(x, "number") for x in numbers} | {
        x: Field(x, "category") for x in categories
    }
    # The report describes the ignored columns too.
    wanted = [name for name in left_out if options.report and name not in weight]
    left_out |= dict.fromkeys(weight, "it holds the weights")
    used = [name for name in source.table.column_names if name not in left_out]
    if not used:
        raise InputError("every column is ignored, so nothing is left to cluster by")
    samples = read_samples(source, options, fields, used + weight, wanted)
    for name in used:
        if name not in fields and _is_identifier(name, samples.columns[name].values):
            raise InputError(
                f"column {quoted(name)} seems to number the rows; pass --ignore {quote(name)}, "
                f"or to cluster by it, --number {quote(name)}"
            )
    return (
        samples,
        used,
        left_out,
        np.asarray(samples.columns[weight[0]].values) if weight else None,
    )


def _is_identifier(name: str, column: Any) -> bool:
    """Whole numbers that all differ, and are called an identifier or count up one by one."""
    is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    if not is_numeric or is_index_name(name) or len(column) < _MIN_IDENTIFIERS:
        return False
    values = np.asarray(column[:10_000], np.float64)
    values = values[np.isfinite(values)]
    if len(values) < _MIN_IDENTIFIERS or (values % 1).any():
        return False
    if _IDENTIFIER.fullmatch(name):
        return len(np.unique(values)) > 0.9 * len(values)
    return bool(np.mean(np.diff(np.sort(values)) == 1) > 0.9)


def _fitted(
    table: Table, counts: range | None, keywords: dict[str, Any]
) -> tuple[vsfcm.Result, vsfcm.Scan | None]:
    if counts is None:
        # A few answers to a few questions make few distinct rows.
        head = table.arrays[0][:2000]
        cells = np.hstack([head.numbers, head.codes]) if isinstance(head, Coded) else head
        n_distinct = len({row.tobytes() for row in cells})
        counts = range(1, max(min(_MAX_SCANNED, n_distinct, table.n_rows // 2), 1) + 1)
    if counts[-1] > table.n_rows:
        raise InputError(f"-c asks for {counts[-1]} clusters, but there are {table.n_rows} rows")
    if len(counts) == 1:
        return vsfcm.fit(table, counts[0], **keywords), None
    scan = vsfcm.scan(table, counts, **keywords)
    return scan.best, scan


def _fields(header: Header) -> dict[str, Field]:
    plain = [Field(name, "number") for name in header.columns or ()]
    fields = header.schema.fields if header.schema else plain
    return dict(zip(unique_names(str(field.name) for field in fields), fields, strict=True))


def _unseen(table: Table, names: list[str]) -> list[str]:
    values, schema = table.arrays[0], table.views[0].header.schema
    if not (schema and isinstance(values, Coded)):
        return []
    counts = np.count_nonzero(values.codes == UNSEEN, axis=0)
    return [
        f"column {quoted(names[k])} has values that the fit never saw, and that count as missing, "
        f"in {count:,} of its rows"
        for k, count in zip(schema.core_fields[-len(counts) :], counts, strict=True)
        if count
    ]


def _tell(
    found: account.Account,
    summary: str,
    notes: list[str],
    outputs: dict[str, str | None],
    options: Namespace,
) -> None:
    found |= {"notes": notes, "written": {flag[2:]: x for flag, x in outputs.items() if x}}
    account.tell(found, summary, options.json, sys.stderr if options.out == "-" else sys.stdout)
