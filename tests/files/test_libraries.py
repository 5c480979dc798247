"""Tables from polars, from DuckDB and from workbooks."""

import datetime
import subprocess
import sys

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.cli import main
from pandas_nnstd.files.formats import workbook
from pandas_nnstd.files.opening import open_source
from tests.helpers import mixed_table

pytestmark = pytest.mark.extras

CLEAN = """\
zip,n,price,day,at,start,took,paid
02134,3,0.1,2024-01-31,2024-01-31 08:15:00,08:15:00,1 days 02:00:00,True
10115,,38000.5,2024-02-01,2024-02-01 17:00:30,17:45:03,0 days 00:10:00,False
75001,12,1e-07,,2024-02-02 09:00:00,05:30:00,0 days 01:00:00,True
"""
HEADER = CLEAN.split("\n")[0].split(",")
TYPES = [str, int, float, datetime.date.fromisoformat, datetime.datetime.fromisoformat, datetime.time.fromisoformat]
TYPES += [lambda text: pd.Timedelta(text).to_pytimedelta(), "True".__eq__]
ROWS = [
    [typed(cell) if cell else None for typed, cell in zip(TYPES, line.split(","), strict=True)]
    for line in CLEAN.splitlines()[1:]
]


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        made = openpyxl.Workbook()  # with an empty first sheet
        for name, rows in sheets.items():
            sheet = made.create_sheet(name)
            for row in rows:
                sheet.append(row)
        made.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return book


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS],
        [["Orders, spring"], [], HEADER, *ROWS],
        [[], [], ["Orders"], HEADER, ROWS[0], [], *ROWS[1:], [None] * 9],
        [[None, None, *row] for row in (HEADER, *ROWS)],
    ],
    ids=["clean", "title", "empty rows", "empty columns"],
)
def test_a_workbook_gives_what_the_clean_csv_gives(rows, book, tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    assert_frame_equal(nnstd.read(book(orders=rows)), nnstd.read(tmp_path / "clean.csv").astype({"price": float}))


def test_several_sheets_that_hold_data_are_listed(book, capfd):
    path = book(orders=[HEADER, *ROWS], towns=[["n"], [1], [5]])
    with pytest.raises(nnstd.NnstdError, match=r"""hold data: 'orders', 'towns'.*sheet="orders\""""):
        nnstd.read(path)
    assert list(nnstd.read(path, sheet="towns")) == list(nnstd.read(path, sheet=2)) == ["n"]
    with pytest.raises(nnstd.NnstdError, match="Did you mean 'towns'"):
        nnstd.read(path, sheet="town")
    assert main(["encode", str(path), "--sheet", "towns"]) == 0
    assert capfd.readouterr().out == "n__z\n-1\n1\n"


def test_a_refusal_counts_the_sheets_own_rows(book):
    path = book(a=[[], [], ["town", "n"], [None, "(kg)"], ["Oslo", 1], ["Lyon", 2], ["Rome", 4], ["Total", 7]])
    with pytest.raises(nnstd.NnstdError, match=r"skip_lines=\[4\]"):
        nnstd.read(path)
    assert list(nnstd.read(path, skip_lines=[4], skip_footer=1)["n"]) == ["1", "2", "4"]


def test_workbooks_that_are_refused(book, monkeypatch):
    for options in ({}, {"sheet": 0}):
        with pytest.raises(nnstd.NnstdError, match=r"book\.xlsx: it is empty"):
            nnstd.read(book(), **options)
    far = openpyxl.load_workbook(path := book(a=[HEADER, *ROWS]))
    far["a"]["XFD1048576"] = 1  # as a rectangle, this would not fit in memory
    far.save(path)
    with pytest.raises(nnstd.NnstdError, match=r"line 1,048,576 .*skip_lines"):
        nnstd.read(path)
    monkeypatch.setattr(workbook, "LARGEST_DOCUMENT", 1000)
    with pytest.raises(nnstd.NnstdError, match="unpacks to over 1,000 bytes"):
        nnstd.read(path)


def test_without_calamine_the_command_says_what_to_install(book):
    code = "import sys; sys.modules['python_calamine'] = None; from pandas_nnstd.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", code, "fit", book()], capture_output=True, text=True)
    assert run.stderr.startswith("nnstd: error: This needs python-calamine")


@pytest.mark.parametrize("library", ["polars", "duckdb", "feather from polars"])
def test_every_kind_of_column_gives_the_frames_result(library, tmp_path):
    frame = mixed_table(500).drop(columns="grade")
    frame["tags"], frame["vector"] = [["a", "b"], ["c"]] * 250, list(np.random.default_rng(0).normal(size=(500, 3)))
    frame["id"] = pd.array([2**60 + 1, None] * 250)
    frame.to_parquet(path := tmp_path / "in.parquet")
    source = duckdb.connect().read_parquet(str(path)) if library == "duckdb" else pl.read_parquet(path)
    if library == "feather from polars":
        source = source.write_ipc(tmp_path / "in.arrow") or tmp_path / "in.arrow"
    nnstd.transform_file(source, tmp_path / "out.parquet", nnstd.fit(source, "size", passthrough="id"))
    expected = frame.nnstd.fit_transform("size", passthrough="id")
    assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected, atol=1e-5)
    assert nnstd.read(source)["id"].equals(frame["id"])


def test_a_failed_fit_leaves_duckdb_free_for_the_next():
    query = duckdb.connect().sql("select sin(i) as x from range(1000000) t(i)")
    with pytest.raises(nnstd.NnstdError) as failure:  # which keeps the traceback, as a notebook does
        nnstd.fit(query, "y")
    assert "'y'" in failure.value.cause
    assert nnstd.fit(query).feature_names == ["x__z"]


def test_a_query_that_gives_other_rows_on_a_second_pass_is_refused():
    database = duckdb.connect()
    database.execute("create table t as select i from range(900) t(i)")
    source = open_source(database.sql("select i from t"))
    assert sum(map(len, source.chunks())) == 900
    source.close()
    database.execute("delete from t where i >= 599")
    with pytest.raises(nnstd.NnstdError, match="900 rows, and then 599"):
        list(source.chunks())


def test_a_lazy_frame_is_told_to_collect():
    with pytest.raises(nnstd.NnstdError, match=r"collect\(\)"):
        nnstd.fit(pl.LazyFrame({"a": [1, 2]}))


@pytest.mark.parametrize(
    ("number_format", "stored", "read"),
    [
        ("0%", [0.07, 0.125], [7, 12.5]),
        ("0.0%;[Red]-0.0%", [0.123, -0.5], [12.3, -50]),
        ('0.0"%"', [1.5, 12.5], [1.5, 12.5]),
        ("00000", [2134, 10115], ["02134", "10115"]),
        ("0.00", [1.234, "Free", "1.5"], [1.234, "Free", "1.5"]),
    ],
)
def test_a_cell_is_what_the_sheet_shows(number_format, stored, read, book):
    made = openpyxl.load_workbook(path := book(a=[["c", "n"], *([cell, 1] for cell in stored)]))
    for cell in made["a"]["A"][1:]:
        cell.number_format = number_format
    made.save(path)
    assert nnstd.read(path, header=True)["c"].tolist() == read


def test_a_sheet_with_formats_gives_the_same_other_cells(book):
    made = openpyxl.load_workbook(path := book(a=[["Orders"], [], HEADER, *ROWS]))
    plain = nnstd.read(path)
    made["a"]["K2"].number_format = "0%"
    made.save(path)
    assert_frame_equal(nnstd.read(path), plain)


def test_a_numeric_cell_has_no_decimal_mark(book):
    spec = pd.DataFrame({"c": ["0,5", "12,25", "1500,5"]}).nnstd.fit(dtype="float64")
    back = nnstd.read(book(a=[["c"], [1.234], [12.5]])).nnstd.transform(spec).nnstd.inverse_transform()
    assert back["c"].tolist() == pytest.approx([1.234, 12.5], abs=0.01)


def test_a_very_hidden_sheet_is_passed_over(book):
    made = openpyxl.load_workbook(path := book(a=[HEADER, *ROWS], settings=[["n"], [1]]))
    made["settings"].sheet_state = "veryHidden"
    made.save(path)
    assert list(nnstd.read(path)) == HEADER


def test_an_enum_keeps_its_order():
    sizes = duckdb.sql("select s::enum('low', 'mid', 'high') as c from unnest(['high', 'low', 'mid']) t(s)")
    assert nnstd.fit(sizes, categorical="dummy").feature_names == ["c__low", "c__mid", "c__high"]


def test_polars_lists_of_categories():
    tags = pl.Series([["a"], ["a", "b"]], dtype=pl.List(pl.Enum(["a", "b"])))
    assert nnstd.fit(pl.DataFrame({"c": tags})).feature_names == ["c__a", "c__b"]


@pytest.mark.parametrize(("formatted", "read"), [("A3 A4 A5", [12.5, 15, 20, 30]), ("A3", [0.125, 0.15, 0.2, 0.3])])
def test_a_column_of_percentages_has_one_scale(formatted, read, book):
    made = openpyxl.load_workbook(path := book(a=[[2024], [0.125], [0.15], [0.2], [0.3]]))
    for cell in formatted.split():
        made["a"][cell].number_format = "0%"
    made.save(path)
    assert nnstd.read(path)["2024"].tolist() == read


def test_formulas_that_were_never_calculated(book):
    with pytest.warns(nnstd.NnstdWarning, match="as in B3, were never calculated"):
        nnstd.read(book(a=[["a", "b"], [1, 2], [3, "=A3*2"], [5, 6]]))
