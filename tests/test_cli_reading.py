"""One customer file, saved as people and spreadsheets save it, is read right or is refused."""

import csv
import gzip
import io
import re
from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from command import HEADER, ROWS, as_csv, runner  # noqa: F401
from vsfcm._cli.cells import CellError
from vsfcm._cli.dates import read_dates
from vsfcm._cli.numbers import dressed_numbers

JOINED, AGE, SPENT = map(HEADER.index, ["joined", "age", "spent"])
GERMAN = str.maketrans(",.", ".,")
BLANK = [""] * len(HEADER)


def amount(text):
    return float(re.sub("[$,]", "", text))


def respelt(column, spell, rows=ROWS):
    return [[spell(x) if k == column and x else x for k, x in enumerate(row)] for row in rows]


def money(spell, **dialect):
    return as_csv([HEADER, *respelt(SPENT, lambda x: spell(amount(x)))], **dialect)


def dates(spelling):
    return as_csv([HEADER, *respelt(JOINED, lambda x: date.fromisoformat(x).strftime(spelling))])


def gaps(text):
    return as_csv([HEADER, *([cell or text for cell in row] for row in ROWS)])


def changed(row, column, text):
    rows = [list(own) for own in ROWS]
    rows[row][column] = text
    return as_csv([HEADER, *rows])


def total(label, rows=ROWS):
    return [label, *BLANK[2:], f"${sum(amount(row[SPENT] or '0') for row in rows):,.2f}"]


CLEAN = as_csv([HEADER, *ROWS])
UNITS = ["", "", "", "", "date", "years", "a year", "USD"]
FORMS = {
    "semicolons": as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t"),
    "bars": as_csv([HEADER, *ROWS], delimiter="|"),
    "all quoted": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "space around cells": as_csv([[f" {x} " for x in row] for row in [HEADER, *ROWS]]),
    "a separator after each row": CLEAN.replace("\n", ",\n"),
    "a separator after the header": CLEAN.replace("\n", ",\n", 1),
    "a saved index": as_csv([["", *HEADER], *([k, *row] for k, row in enumerate(ROWS))]),
    "plain amounts": money(str),
    "exponents": money("{:e}".format),
    "decimal commas": money(lambda x: f"{x}".replace(".", ","), delimiter=";"),
    "quoted decimal commas": money(lambda x: f"{x}".replace(".", ",")),
    "German amounts": money(lambda x: f"{x:,.2f} €".translate(GERMAN), delimiter=";"),
    "French amounts": money(lambda x: f"{x:_.2f}".translate(GERMAN).replace("_", "\u202f")),
    "Swiss amounts": money(lambda x: f"CHF {x:,.2f}".replace(",", "'"), delimiter=";"),
    "ages with a unit": as_csv([HEADER, *respelt(AGE, "{} years".format)]),
    **{
        f"dates as {spelling}": dates(spelling)
        for spelling in [
            *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d"),
            *("%d-%b-%y", "%A, %B %d, %Y", "%m/%d/%Y 12:00:00 AM", "%Y-%m-%dT02:00+02:00"),
        ]
    },
    **{f"gaps as {x}": gaps(x) for x in ["n/a", "N/A", "NA", "#N/A", "NULL", "nan", "-", "?", " "]},
    "a title": "Customers, June 2025\n\n" + CLEAN,
    "a padded title": as_csv([["Customers", *BLANK[1:]], BLANK, HEADER, *ROWS]),
    "comments above": "# made by: a, b, c, d, e, f\n" + CLEAN,
    "Excel's line of the separator": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "groups above the header": as_csv([["who", "", "", "", "what", "", "", ""], HEADER, *ROWS]),
    "units": as_csv([HEADER, UNITS, *ROWS]),
    "a survey's questions and codes": as_csv(
        [HEADER, [f"Your {x}?" for x in HEADER], [f'{{"ImportId":"{x}"}}' for x in HEADER], *ROWS]
    ),
    "R's row names": as_csv([HEADER, *([k, *row] for k, row in enumerate(ROWS))], delimiter="\t"),
    "a tab after each row but the header": as_csv(
        [HEADER, *([*x, ""] for x in ROWS)], delimiter="\t"
    ),
    "one unit": as_csv([HEADER, [*BLANK[1:], "USD"], *ROWS]),
    "dashes for units": as_csv([HEADER, [*BLANK[3:], "-", "-", "-"], *ROWS]),
    "a total": as_csv([HEADER, *ROWS, total("Total")]),
    "a total without a name": as_csv([HEADER, *ROWS, BLANK, total("")]),
    "a total in Finnish": as_csv([HEADER, *ROWS, total("Yhteensä")]),
    "a total on top": as_csv([HEADER, total("All"), *ROWS]),
    "a total and a mean": as_csv([HEADER, *ROWS, total("Sum"), ["Average", *BLANK[2:], "$9.00"]]),
    "subtotals": as_csv([HEADER, *ROWS[:50], total("A Total"), *ROWS[50:], total("B Total")]),
    "a note below": CLEAN + "\nSource: our own records\n",
    "blank rows": as_csv([HEADER, *ROWS[:9], [], BLANK, [" "], *ROWS[9:], []]),
    "two files joined": as_csv([HEADER, *ROWS[:50], HEADER, *ROWS[50:]]),
    "a line break in a cell": changed(3, 1, "Ada\n,,,,,,,,Bo"),
    "an inch mark": CLEAN.replace(ROWS[3][1], 'Ada 5" Bo'),
    "a value with a period": changed(0, 3, ROWS[0][3].upper() + "."),
}
#: The file, what the message says, and the options that cure it.
DOUBTFUL = {
    "cp1252": (CLEAN.encode("cp1252"), "not text in utf-8", ["--encoding", "cp1252"]),
    "UTF-16": (CLEAN.encode("utf-16"), "not text in utf-8", ["--encoding", "utf-16"]),
    "own gaps": (gaps("tbd"), r"'tbd' in row \d+, which is no", ["--na", "tbd"]),
    "logarithms of 0": (
        as_csv([HEADER, *([*x[:AGE], x[AGE] or "-Inf", *x[AGE + 1 :]] for x in ROWS)]),
        "is -inf",
        ["--na=-Inf"],
    ),
    "short rows": (re.sub(",+\n", "\n", CLEAN), r"row \d+ has 7 cells", ["--pad"]),
    "a long row": (CLEAN + "a,b,c,d,e,f,g,h,i\n", "row 202 has 9 cells", ["--exclude", "202"]),
    "a wide title": ("a,1,b,2,c\n" + CLEAN, "row 1 should name the columns", ["--skip", "1"]),
    "a numeric identifier": (
        as_csv([["no", *HEADER], *([7 * k, *row] for k, row in enumerate(ROWS))]),
        "'no' seems to number the rows",
        ["--ignore", "no"],
    ),
}


def essence(found):
    columns = [{k: x for k, x in own.items() if k != "read_as"} for own in found["columns"]]
    return found["rows"], columns, found["clusters"]


@pytest.fixture
def fitted(run):
    def fitted(content, *options, name="in.csv"):
        return run.json("fit", run.file(content, name), "-c", 3, "--no-stability", *options)

    return fitted


@pytest.fixture
def clean(fitted):
    return essence(fitted(CLEAN))


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_form_gives_the_clean_result(form, fitted, clean):
    assert essence(fitted(FORMS[form])) == clean


@pytest.mark.parametrize("form", DOUBTFUL)
def test_a_doubtful_form_names_its_cause_and_its_cure(form, run, fitted, clean):
    content, cause, cure = DOUBTFUL[form]
    message = run.error("fit", run.file(content), "-c", 3)
    assert re.search(cause, message)
    assert cure[0] in message
    assert essence(fitted(content, *cure)) == clean


def test_gzip_parquet_and_standard_input_give_the_clean_result(run, fitted, clean, monkeypatch):
    assert essence(fitted(gzip.compress(CLEAN.encode()), name="in.csv.gz")) == clean
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, parse_dates=["joined"])
    typed = frame.assign(spent=frame["spent"].map(amount, "ignore")).astype({"city": "category"})
    for own in frame, typed, typed.set_index(typed.index.to_numpy()[::-1] ** 2):
        assert essence(fitted(own.to_parquet(), name="in.parquet")) == clean
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert essence(run.json("fit", "-", "-c", 3)) == clean


def test_a_workbook_gives_the_clean_result(run, fitted, clean):
    rows = respelt(SPENT, amount, respelt(AGE, int, respelt(JOINED, date.fromisoformat)))

    def workbook(**sheets):
        file = io.BytesIO()
        with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
            for name, own in sheets.items():
                sheet = book.add_worksheet(name)
                for k, row in enumerate(own):
                    sheet.write_row(k + 1, 1, row)
        return file.getvalue()

    table = [["Customers"], HEADER, UNITS, *rows, total("Total")]
    found = fitted(workbook(notes=[["Read me"]], data=table), name="in.xlsx")
    assert essence(found) == clean
    assert found["set_aside"] == {"units or labels": [4], "totals": [205]}
    two = workbook(old=table[:20], new=table)
    assert "'old', 'new'; pass one as --sheet" in run.error("fit", run.file(two, "in.xlsx"))
    for sheet in "new", 2:
        assert essence(fitted(two, "--sheet", sheet, name="in.xlsx")) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (changed(5, SPENT, "€12.00"), r"'€12.00' in row 7, but also '\$"),
        (changed(5, SPENT, "$12,5"), "'\\$12,5' in row 7, but the decimal mark is '.'"),
        (changed(5, SPENT, "$1.2K"), r"'\$1.2K' in row 7, but also"),
        (changed(5, AGE, "<18"), "'<18' in row 7, which is no number"),
        (changed(5, AGE, "inf"), "row 7, column 'age' is inf"),
        (changed(5, JOINED, "2023-02-30"), "'2023-02-30' in row 7, which is no date"),
        (dates("%d/%m/%Y").replace("\n", "\n0,x,,,12/31/2020,1,1,\n", 1), "in the order dmy"),
        ('a,b,c\n1,2,x\n3,4,"y\n5,6,z\n7,8,x\n', "a quote in row 3 is not closed"),
        ('a,b,c\n1,2,"x\n3,4,y\n5,6,"z\n7,8,x\n', "a quote in row 2 is not closed"),
        ("a,b\n1,5,2\n2,5,3\n", "row 2 has 3 cells"),
        ("a b\n1 2\n3 4\n", "pass --sep"),
        (as_csv(ROWS), "pass --no-header"),
        ("red,big\nred,small\nblue,big\n", "pass --no-header"),
        (",".join(HEADER), "no rows of data"),
        ("", "no rows"),
    ],
    ids=lambda text: repr(text[-30:]),
)
def test_what_cannot_be_read_is_refused(content, message, run):
    assert re.search(message, run.error("fit", run.file(content), "-c", 2))


@pytest.mark.parametrize(
    ("content", "options", "ends"),
    [
        ("a;b\n1.250;x\n950;x\n2.500;y\n", ["--decimal", ","], [950, 2500]),
        ("a\tb\n1.250\tx\n950\tx\n2.500\ty\n", ["--decimal", "."], [1.25, 950]),
        ('a,b\n"1,250",x\n"1,000",x\n"2,500",y\n', ["--decimal", "."], [1000, 2500]),
        ("a\n01/02/2024\n03/04/2024\n", ["--dates", "dmy"], ["2024-02-01", "2024-04-03"]),
        ("a\n01/02/2024\n03/04/2024\n", ["--dates", "mdy"], ["2024-01-02", "2024-03-04"]),
    ],
)
def test_two_readings_need_an_option(content, options, ends, run):
    assert options[0] in run.error("fit", run.file(content), "-c", 2)
    assert run.json("fit", "in.csv", "-c", 2, *options)["columns"][0]["range"] == ends


@pytest.mark.parametrize(
    ("content", "ends"),
    [
        ("a;b\n1.250;0,5\n950;1,5\n2.500;2\n", [950, 2500]),
        ("a,b\n1.250,x\n0.950,x\n2.500,y\n", [0.95, 2.5]),
        ("a\n1,5\n2,25\n3\n", [1.5, 3]),
        ("0,10,20\n1,2,4\n2,7,9\n3,1,1\n", [1, 3]),
        ("a\nTRUE\nfalse\nTrue\n", [0, 1]),
    ],
)
def test_the_rest_of_the_file_settles_a_doubt(content, ends, run):
    assert run.json("fit", run.file(content), "-c", 2)["columns"][0]["range"] == ends


def test_words_that_only_look_like_gaps_or_totals_are_values(fitted):
    rows = [[["Total", "Shell", "Average"][k % 3], ["NA", "EU"][k % 2], k % 7] for k in range(60)]
    found = fitted(as_csv([["brand", "region", "litres"], *rows]))
    assert (found["rows"], found["columns"][1]["values"]) == (60, ["EU", "NA"])
    found = fitted(as_csv([["brand", "litres"], *(row[::2] for row in rows)]))
    assert found["rows"] == 60


def test_a_surveys_bands_are_categories(fitted):
    rows = [[["<18", ">=18"][k % 2], k % 7] for k in range(60)]
    assert fitted(as_csv([["age", "score"], *rows]))["columns"][0]["values"] == ["<18", ">=18"]


def test_options_overrule_what_was_found(fitted):
    assert fitted(FORMS["a total"], "--keep", 202)["rows"] == 201
    assert fitted(FORMS["a total without a name"], "--keep", 203)["rows"] == 201
    assert fitted(as_csv(ROWS), "--no-header")["rows"] == 200
    assert fitted(changed(0, AGE, "-999"), "--na=-999")["columns"][3]["range"][0] == 18
    found = fitted(CLEAN, "--category", "age", "--number", "id", "--ignore", "Name,city")
    kinds = {column["name"]: column["kind"] for column in found["columns"]}
    assert (kinds["id"], kinds["age"], "city" in kinds) == ("number", "category", False)


@given(
    cents=st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    marks=st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
    dress=st.sampled_from(["{}", "${}", "{} €", "EUR {}", "{} kg", "{}m²"]),
    minus=st.sampled_from(["-{}", "\u2212{}", "({})"]),
)
def test_dressed_numbers_keep_their_values(cents, marks, dress, minus):
    texts = [
        dress.format(f"{abs(x) / 100:,.2f}".translate(str.maketrans(",.", marks))) for x in cents
    ]
    signed = [minus.format(text) if x < 0 else text for x, text in zip(cents, texts, strict=True)]
    assert dressed_numbers(pa.array(signed), marks[1])[0].tolist() == [x / 100 for x in cents]


def test_an_accountants_dash_is_zero():
    assert dressed_numbers(pa.array(["$ (5.00)", "$ -", "$-"]), ".")[0].tolist() == [-5, 0, 0]


def test_a_few_numbers_among_many_gaps_are_numbers(fitted):
    rows = [[k % 7, k if k in (250, 251, 260) else "n/a"] for k in range(4000)]
    assert fitted(as_csv([["a", "b"], *rows]))["columns"][1]["range"] == [250, 260]


def test_percentages_are_fractions_as_in_a_spreadsheet():
    assert dressed_numbers(pa.array(["5%", "0", "12.5 %"]), ".")[0].tolist() == [0.05, 0, 0.125]
    with pytest.raises(CellError):
        dressed_numbers(pa.array(["5%", "0.07"]), ".")


@given(
    moment=st.datetimes(datetime(1960, 1, 1), datetime(2030, 1, 1)),
    day=st.sampled_from(["%d/%m/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%Y-%m-%d"]),
    clock=st.sampled_from([" %H:%M:%S.%f", ", %I:%M:%S.%f %p", " %H:%M:%S.%f UTC"]),
)
def test_dates_keep_their_values(moment, day, clock):
    texts = pa.array([moment.strftime(day + clock), None])
    assert read_dates(texts, "dmy")[0].to_pylist() == [moment, None]


@pytest.mark.parametrize("last", ["4+", "4 or more", "4 (very much)", "4 - Agree", "4=often"])
def test_a_scale_with_a_labelled_end_is_a_category(last, fitted):
    answers = ["1", "2", "3", last]
    (column,) = fitted(as_csv([["answer"], *([x] for x in answers * 10)]), "--sep", ",")["columns"]
    assert column["values"] == answers


def test_a_wide_file_is_described_in_part_and_written_whole(run):
    rows = [
        [f"g{k}" for k in range(60)],
        *([f"{j % 2 + j * k % 7 / 10}" for k in range(60)] for j in range(12)),
    ]
    printed = run("fit", run.file(as_csv(rows)), "-c", 2, "--out", "out.csv").out
    assert "used 60 columns" in printed
    assert "and 20 more" in printed
    with open("out.csv") as file:
        assert [row[:60] for row in csv.reader(file)] == rows
    assert all("range" in x for x in run.json("fit", "in.csv", "-c", 2)["columns"])
