"""Writes a file of made-up customers, to try the command line on.

python examples/customers.py customers.csv
vsfcm fit customers.csv --ignore id --out labelled.csv --report segments.html
"""

import argparse
import csv
from datetime import date, timedelta

import numpy as np

HEADER = ["id", "name", "city", "plan", "joined", "age", "visits", "spent"]
CITIES = ["Graz", "Linz", "Sankt Pölten", "Wien"]
PLANS = ["basic", "family", "premium"]
NAMES = ["Ada", "Bo", "Cem", "Dana", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jo", "Kai", "Léa"]
#: Each kind of customer's usual age, visits a year, spending, days as a customer, and plan.
KINDS = [(24, 40, 600, 300, 0), (41, 14, 2400, 1300, 1), (63, 25, 5200, 2600, 2)]


def customers(n_rows, seed=0):
    """Yields each customer's kind and cells."""
    rng = np.random.default_rng(seed)
    for number in range(1, n_rows + 1):
        kind = rng.choice(3, p=[0.45, 0.35, 0.2])
        age, visits, spent, days, plan = KINDS[kind]
        cells = [
            f"{number:05}",
            f"{rng.choice(NAMES)} {''.join(rng.choice(list('aeioulmnrst'), 6)).title()}",
            rng.choice(CITIES),
            PLANS[plan if rng.random() < 0.8 else rng.integers(3)],
            str(date(2025, 6, 30) - timedelta(abs(int(rng.normal(days, 250))))),
            str(max(18, round(rng.normal(age, 5)))),
            str(rng.poisson(visits)),
            f"${spent * rng.lognormal(0, 0.25):,.2f}",
        ]
        if rng.random() < 0.1:
            cells[rng.integers(2, len(cells))] = ""
        yield kind, cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Writes a file of made-up customers.")
    parser.add_argument("file")
    parser.add_argument("--rows", type=int, default=2000)
    arguments = parser.parse_args()
    with open(arguments.file, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *(cells for _, cells in customers(arguments.rows))])
