"""Says what was read and found: as plain data, which is printed as JSON or as text."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from textwrap import fill
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vsfcm._api.scan import Scan
from vsfcm._api.stability import Stability
from vsfcm._cli.messages import listed, quoted
from vsfcm._cli.samples import Samples
from vsfcm._input.columns import show
from vsfcm._input.printable import printable
from vsfcm._input.schema import Field
from vsfcm._results.summary import Summary

Account = dict[str, Any]

_MAX_COLUMNS = 40
_MAX_NAME = 40
_WIDTH = 100


def of_input(
    samples: Samples, fields: Mapping[str, Field], left_out: Mapping[str, str], as_json: bool
) -> Account:
    """Text shows only the first columns, so the others are then merely named."""
    source, names = samples.source, list(fields)
    described = names if as_json else names[:_MAX_COLUMNS]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        columns = list(pool.map(partial(_column, samples), described, fields.values()))
    columns += [{"name": name} for name in names[len(described) :]]
    return {
        "rows": len(samples.positions),
        "titles": [{"row": number, "text": text} for number, text in source.titles.items()],
        "set_aside": {why: (x + source.first_row).tolist() for why, x in samples.aside.items()},
        "columns": columns,
        "left_out": dict(left_out),
    }


def _column(samples: Samples, name: str, field: Field) -> Account:
    values, reading = samples.columns[name]
    n_missing = pc.sum(values.is_null(nan_is_null=True)).as_py()
    column = {"name": name, "kind": field.kind, "missing": n_missing, "read_as": reading}
    if field.levels:
        return column | {"values": list(field.levels)}
    if n_missing == len(values) or pa.types.is_duration(values.type):
        return column
    ends = pc.min_max(values).as_py().values()
    is_number = field.kind == "number"
    texts = (str(x)[: 10 if field.kind == "date" else 19] for x in ends)
    return column | {"range": [*map(float, ends)] if is_number else [*texts]}


def of_scan(scan: Scan) -> Account:
    scores = dict(zip(scan.table["c"].tolist(), scan.table["score"].tolist(), strict=True))
    return {"best_c": scan.best_c, "close_cs": scan.close_cs, "scores": scores}


def of_stability(stable: Stability) -> Account:
    jaccard = [None if np.isnan(x) else x for x in stable.jaccard.tolist()]
    return {"jaccard": jaccard, "grades": stable.grades}


def of_summary(summary: Summary) -> Account:
    clusters = [x._asdict() | {"features": [y._asdict() for y in x.features]} for x in summary]
    return {"clusters": clusters, "unassigned": summary.unassigned}


def tell(account: Account, summary: str, as_json: bool, file: TextIO) -> None:
    text = json.dumps(account, indent=2) if as_json else "\n".join(_lines(account, summary))
    # A terminal may lack some of the file's letters.
    encoding = file.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=file)


def _lines(account: Account, summary: str) -> Iterator[str]:
    columns, left_out = account["columns"], account["left_out"]
    yield f"Read {_counted(account['rows'], 'row')}, and used {_counted(len(columns), 'column')}:"
    names = [printable(x["name"], _MAX_NAME) for x in columns[:_MAX_COLUMNS]]
    for name, column in zip(names, columns, strict=False):
        yield f"  {name:<{max(map(len, names))}}  {column['kind']:<8}  {_described(column)}"
    if more := len(columns) - len(names):
        yield f"  and {more:,} more, which --json lists"
    for why in dict.fromkeys(left_out.values()):
        yield f"Left out {listed(quoted(x) for x in left_out if left_out[x] == why)}: {why}."
    if titles := account["titles"]:
        yield f"Skipped {_rows([x['row'] for x in titles])}: {quoted(titles[0]['text'])}."
    for why, numbers in account["set_aside"].items():
        yield f"Set aside {_rows(numbers)}: {why}."
    if verdict := account.get("verdict"):
        yield "\n" + fill(verdict, _WIDTH)
    yield "\n" + summary
    last = [f"Note: {printable(x, 2000)}." for x in account["notes"]]
    if written := [printable(x, 200) for x in account["written"].values() if x != "-"]:
        last.append(f"Wrote {', '.join(written)}.")
    yield from [""] * bool(last) + last


def _described(column: Account) -> str:
    ends = [x if isinstance(x, str) else show(x) for x in column.get("range", [])]
    values = listed(printable(x, 20) for x in column.get("values", []))
    missing = f"{column['missing']:,} missing" if column["missing"] else ""
    return "; ".join(filter(None, [" to ".join(ends), values, column["read_as"], missing]))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _rows(numbers: list[int]) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listed(numbers)}"
