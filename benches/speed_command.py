"""Times the command on a large CSV file, beside programs that only read it.

python benches/speed_command.py [--megabytes 1000] [--folder DIR] [--table numbers] [--only fit]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

CHUNK_ROWS = 200_000
COMMAND = ["-m", "vsfcm"]


def numbers(rng, first):
    centers = np.random.default_rng(0).normal(0, 3, (5, 10))
    rows = centers[rng.integers(5, size=CHUNK_ROWS)] + rng.normal(size=(CHUNK_ROWS, 10))
    return pl.DataFrame(rows.round(6), [f"x{k}" for k in range(10)])


def customers(rng, first):
    """With an identifier, two categories, a date, and missing values."""
    kind = rng.integers(5, size=CHUNK_ROWS)
    plans = np.array(["basic", "family", "premium", "student", "business"])
    days = 16_000 + 700 * kind + rng.integers(600, size=CHUNK_ROWS)
    spent = (500 * 2.0**kind * rng.lognormal(0, 0.2, CHUNK_ROWS)).round(2)
    columns = {
        "id": np.arange(first, first + CHUNK_ROWS),
        "city": rng.choice(["Graz", "Linz", "Sankt Pölten", "Wien"], CHUNK_ROWS),
        "plan": plans[np.where(rng.random(CHUNK_ROWS) < 0.8, kind, rng.permutation(kind))],
        "joined": days.astype("M8[D]"),
        "age": rng.normal(25 + 10 * kind, 4).astype(int),
        "visits": rng.poisson(50 - 9 * kind),
        "spent": np.where(rng.random(CHUNK_ROWS) < 0.03, np.nan, spent),
    }
    return pl.DataFrame(columns).fill_nan(None).hstack(numbers(rng, first)[:, :4])


def write(path, make, megabytes):
    rng, n_rows = np.random.default_rng(1), 0
    with open(path, "wb") as file:
        while file.tell() < megabytes * 1e6:
            make(rng, n_rows).write_csv(file, include_header=not n_rows)
            n_rows += CHUNK_ROWS


def measure(arguments):
    """Seconds and gigabytes of a whole process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def programs(path, table):
    fit = [*COMMAND, "fit", str(path), *["--ignore", "id"] * (table == "customers")]
    return {
        "pandas": ["-c", f"import pandas; pandas.read_csv({str(path)!r})"],
        "pyarrow": ["-c", f"import pyarrow.csv; pyarrow.csv.read_csv({str(path)!r})"],
        "polars": ["-c", f"import polars; polars.read_csv({str(path)!r}, try_parse_dates=True)"],
        "fit": [*fit, "-c", "5"],
        "scan": fit,
        "out": [*fit, "-c", "5", "--out", str(path.with_name("labelled.csv"))],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--folder", type=Path, help="keeps the files for the next run")
    parser.add_argument("--table", nargs="*", default=["numbers", "customers"])
    parser.add_argument("--only", nargs="*", help="names of programs, as they are printed")
    arguments = parser.parse_args()
    helps = [measure([*COMMAND, "fit", "--help"])[0] for _ in range(9)]
    print(f"--help: {np.median(helps):.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        for table in arguments.table:
            path = (arguments.folder or Path(scratch)) / f"{table}-{arguments.megabytes}.csv"
            if not path.exists():
                write(
                    path, {"numbers": numbers, "customers": customers}[table], arguments.megabytes
                )
            for name, program in programs(path, table).items():
                if arguments.only is None or name in arguments.only:
                    print(
                        "{:<10} {:<8} {:5.1f} s {:4.1f} GB".format(table, name, *measure(program))
                    )


if __name__ == "__main__":
    main()
