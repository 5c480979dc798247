"""Text files as people save them: each gives the clean table, or an error that names the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.files import source
from pandas_nnstd.files.csv import text

CLEAN = "age,income,town\n30,38000.5,Málaga\n36,,New York\n52,940.75,\n42,44000.5,Oslo\n"
ROWS = [["30", "38000.5", "Málaga"], ["36", None, "New York"], ["52", "940.75", None], ["42", "44000.5", "Oslo"]]
HEADER, BODY = CLEAN.split("\n", 1)
ARTICLE = """\
30  male    38000.00  urban     democrat
36  female  42000.00  suburban  republican
52  male    40000.00  rural     independent
42  female  44000.00  suburban  other
"""


def each_line(change):
    return "".join(change(line.split(",")) + "\n" for line in CLEAN.splitlines())


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return nnstd.read(path, **options)

    return read


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(source, "_CHUNK_CELLS", 1)
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1024)


SAME_TABLE = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    **{f"separated by {sep!r}": CLEAN.replace(",", sep) for sep in ";\t|"},
    "quoted": each_line(lambda row: ",".join(f'"{cell}"' for cell in row)),
    "quoted and padded": each_line(lambda row: " , ".join(f'"{cell}"' for cell in row)),
    "padded": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the header": f"{HEADER},\n{BODY}",
    "trailing separators in the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "one trailing separator": CLEAN.replace("York", "York,"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n , ,\n  \n"),
    "empty first column": each_line(lambda row: ",".join(["", *row])),
    "empty middle column": each_line(lambda row: ",".join([row[0], "", *row[1:]])),
    "title": "Customers\n" + CLEAN,
    "title with the separator": "Customers, spring\n\n" + CLEAN,
    "title with another separator": "Customers, spring\n\n" + CLEAN.replace(",", ";"),
    "title with a line break": '"Customers\nspring"\n\n' + CLEAN,
    "title with crlf": ("\ufeff\nCustomers\n\n\n" + CLEAN).replace("\n", "\r\n"),
    "title padded by Excel": "Customers,,\n,,\n" + CLEAN,
    "centred title": ",Customers,\n" + CLEAN,
    "metadata": "Report,,\nAuthor,Sales,\nMade,2024-01-31,\n,,\n" + CLEAN,
    "comments": "# Customers, spring\n# version 2\n" + CLEAN,
    "dashes for units": f"{HEADER}\n-,-,\n{BODY}",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "joined files": CLEAN.replace("52,", f"{HEADER}\n52,"),
    "markdown": each_line(lambda row: f"| {' | '.join(row)} |").replace("|\n", "|\n|---|---:|---|\n", 1),
    "aligned left": each_line(lambda row: "".join(cell.ljust(10) for cell in row)),
    "aligned right": each_line(lambda row: "".join(cell.rjust(10) for cell in row)),
    "aligned tightly": pd.DataFrame(ROWS, columns=HEADER.split(",")).fillna("").to_string(index=False),
    "aligned under a title": "All our customers\n\n" + each_line(lambda row: "".join(cell.ljust(10) for cell in row)),
    "spaces and quotes": each_line(lambda row: " ".join(f'"{cell}"' for cell in row)),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_saved_forms_give_the_same_cells(form, read):
    frame = read(SAME_TABLE[form])
    assert (list(frame), cells(frame)) == (HEADER.split(","), ROWS)
    assert frame.index.equals(pd.RangeIndex(4))


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("zip,country\n02134,NA\n007,None\n", ["zip", "country"], [["02134", "NA"], ["007", "None"]]),
        ("town\nNew York\nSan Jose\n", ["town"], [["New York"], ["San Jose"]]),
        ("home town\nNew York\nOslo\n", ["home town"], [["New York"], ["Oslo"]]),
        ("price\n1,5\n2,25\n3\n", ["price"], [["1,5"], ["2,25"], ["3"]]),
        ("start time\n2024-01-31 10:00\n", ["start time"], [["2024-01-31 10:00"]]),
        ("a,b\n1,5\n2,5\n", ["a", "b"], [["1", "5"], ["2", "5"]]),
        ("a b\n1 5\n22 5\n", ["a", "b"], [["1", "5"], ["22", "5"]]),
        ("a, cm;b\n1,5;x\n2,5;y\n", ["a, cm", "b"], [["1,5", "x"], ["2,5", "y"]]),
        ("id,tags\n1,a|b\n2,c|d\n3,e|f\n", ["id", "tags"], [["1", "a|b"], ["2", "c|d"], ["3", "e|f"]]),
        ("n  pay\n1  38,000.00\n2  42,000.00\n", ["n", "pay"], [["1", "38,000.00"], ["2", "42,000.00"]]),
        ("body mass  sex\n3750       m\n3800       f\n", ["body mass", "sex"], [["3750", "m"], ["3800", "f"]]),
        (
            "   sex     decision\n  male     promoted\nfemale not promoted\n",
            ["sex", "decision"],
            [["male", "promoted"], ["female", "not promoted"]],
        ),
        ("Rural Male Rural Female\n      11.7          8.7\n", ["Rural Male", "Rural Female"], [["11.7", "8.7"]]),
        ("Our data, 2024\n\nhours\n3\n5\n7\n", ["hours"], [["3"], ["5"], ["7"]]),
        ('a,b\n1,"x,\n""y"""\n2,5" nail\n', ["a", "b"], [["1", 'x,\n"y"'], ["2", '5" nail']]),
        ("Author,Sales\n\na,b\n1,2\n3,4\n", ["a", "b"], [["1", "2"], ["3", "4"]]),
        (
            "land,2019,2020\nPeru,1.5,2\nChad,3,4\n",
            ["land", "2019", "2020"],
            [["Peru", "1.5", "2"], ["Chad", "3", "4"]],
        ),
        ("0,1\n0.5,1.5\n2.5,3\n", ["0", "1"], [["0.5", "1.5"], ["2.5", "3"]]),
        ("0,1,y\n0.5,1.5,1\n", ["0", "1", "y"], [["0.5", "1.5", "1"]]),
        ("Sales\nBy: us\nOn: Monday\nFor: you\n\na;b\n1;2\n", ["a", "b"], [["1", "2"]]),
        ("unit price\n38 000\n12 500\n", ["unit price"], [["38 000"], ["12 500"]]),
        ("a,b\nunknown,unknown\n1,2\n3,4\n", ["a", "b"], [["unknown", "unknown"], ["1", "2"], ["3", "4"]]),
        ('Codes, 2024\n\na;b\n1;"x y\nx y\nx y\nx y\nx y"\n', ["a", "b"], [["1", "x y\nx y\nx y\nx y\nx y"]]),
        ("drug outcome\n met failure\n", ["drug", "outcome"], [["met", "failure"]]),
        ("#,name\n1,x\n2,y\n", ["#", "name"], [["1", "x"], ["2", "y"]]),
        ("PAR1,b\n1,2\n", ["PAR1", "b"], [["1", "2"]]),
        ("a,b\n", ["a", "b"], []),
        ("firm,n\nShell,5\nEni,9\nTotal,7\n", ["firm", "n"], [["Shell", "5"], ["Eni", "9"], ["Total", "7"]]),
    ],
)
def test_lookalikes_are_told_apart(content, names, rows, read):
    frame = read(content)
    assert (list(frame), cells(frame)) == (names, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (",,\n\n", "empty"),
        (CLEAN + "28,41000,Washington,DC\n", r"line 6 .* has 4 cells, but the header, on line 1, has 3"),
        (CLEAN + "28,41000\n", "line 6 .* has 2 cells"),
        ("Title\n\n" + CLEAN.replace("Málaga", '"a\nb"') + "1,2,3,4\n", "line 9 "),
        (CLEAN.replace("Málaga", '"Málaga'), "line 2 .* quote"),
        (CLEAN.replace("Málaga", '"Málaga').replace("Oslo", '"Oslo"'), "line 2 .* quote"),
        (CLEAN.replace("Oslo", '"Oslo'), "line 5 .* quote"),
        ("30,Lyon\n36,Rome\n52,Oslo\n", "line 1 .* looks like data.*names="),
        (ARTICLE, "line 1 .* looks like data.*names="),
        ("2019,5\n2020,6\n2021,8\n", "looks like data"),
        ("1.5,2,unknown,4\n2.5,3,4,5\n3.5,4,5,6\n", "looks like data"),
        ("1,2,3,4,5\n1,2,1,4,1\n3,1,3,2,5\n", "looks like data"),
        ("a,b\nkg,kg\n1,2\n3,4\n", "units"),
        ("Weights\nmass\n1\n2\n", "second header"),
        ("30  male  38,000.00  urban\n36  male  42,000.00  rural\n", "looks like data"),
        ("0,1\n1,0\n1,1\n", "looks like data"),
        ("red,round\nblue,flat\nred,flat\nblue,round\n", "looks like data"),
        (f"{HEADER}\nyears,EUR,\n{BODY}", "line 2 .* units"),
        (f"Author,Sales,\n{CLEAN}", "line 2 "),
        ("Customers, spring\n" + CLEAN, "line 2 "),
        ("name\nSmith, J\nDoe, K\n", "title, or the header of a single column"),
        ("a,,b\n" + "1,,3\n" * 300 + "1,2,3\n", "column 2, which has no name"),
        ("town,n\nOslo,1\nLyon,2\nRome,4\nTotal,7\n", "last row .* total"),
        ("town,n\nOslo,1\nLyon,2\nRome,4\n,7\n", "last row .* total"),
        (CLEAN + ",,\nSource: spring survey,,\n", "last row .* note"),
        ("a b c\n1 2 3\n4 5\n66 7 8\n", "line 3 .* has 2 cells"),
        (CLEAN.encode("cp1252"), "encoding"),
        (CLEAN.encode("utf-16"), 'encoding="utf-16"'),
        (CLEAN.replace("á", "a").encode("utf-16-le"), 'encoding="utf-16-le"'),
        (gzip.compress(CLEAN.encode() * 50, mtime=0)[:-30], "cannot be unpacked"),
        (b"PK\x03\x04\x14", "cannot be unpacked"),
        (b"PAR1\x15\x04 cut short", "parquet"),
    ],
)
def test_what_cannot_be_read_names_its_cause(content, message, read):
    with pytest.raises(nnstd.NnstdError, match=f"table.txt.*{message}"):
        read(content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_a_named_encoding(encoding, read):
    assert cells(read(CLEAN.encode(encoding), encoding=encoding)) == ROWS


def test_names_for_the_articles_rows(read):
    frame = read(ARTICLE, names=["age", "sex", "income", "location", "party"])
    encoded = frame.nnstd.fit_transform(target="party", order="appearance")
    np.testing.assert_allclose(encoded.iloc[0], [-1.23, -1, -1.34, 0, 1, 0, 0, 0, 1], atol=0.005)


@pytest.mark.parametrize(
    "content", [BODY, CLEAN, "Title\n\n" + BODY, SAME_TABLE["aligned left"].split("\n", 1)[1], BODY.replace(",", "\t")]
)
def test_names_lose_no_row(content, read):
    assert cells(read(content, names=HEADER.split(","))) == ROWS


def test_names_keep_a_sparse_first_row(read):
    assert cells(read("7,,\n\n" + BODY, names=HEADER.split(",")))[0] == ["7", None, None]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (BODY, {"names": ["a", "b"]}, "has 3 cells, but names= gives 2"),
        (ARTICLE, {"names": ["a", "b"]}, "has 5 cells, but names= gives 2"),
        (CLEAN, {"names": ["a", "b", "c"]}, "looks like a header"),
        (BODY, {"names": "a,b,c"}, "list of strings"),
        (CLEAN, {"sep": "::"}, "one character"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
    ],
)
def test_wrong_options(content, options, message, read):
    with pytest.raises(nnstd.NnstdError, match=message):
        read(content, **options)


def test_a_given_separator(read):
    assert cells(read(CLEAN.replace(",", ":"), sep=":")) == ROWS


@pytest.mark.parametrize("write", [pd.DataFrame.to_csv, pd.DataFrame.to_string])
def test_an_unnamed_first_column_is_the_index(write, read):
    frame = read(write(pd.DataFrame({"age": [30, 36, 52]}, index=[7, 9, 11])))
    assert (list(frame), list(frame.index), cells(frame)) == (["age"], [7, 9, 11], [["30"], ["36"], ["52"]])


def test_commas_in_a_semicolon_file_are_decimals(read):
    assert_frame_equal(
        read("a;b\n1,234;x\n2,500;y\n").nnstd.fit_transform(target="a", preset="article")[["a"]],
        pd.DataFrame({"a": [1.234, 2.5]}),
    )


@pytest.mark.parametrize("odd_row", ["5000,x,\n", '5000, "x"\n', '5000,"x\n"\n', "\n , \n5000,x\n"])
def test_an_oddity_far_down_loses_and_repeats_no_row(odd_row, read, small_chunks):
    rows = [f"{number},x\n" + "\xa0,\n" * (number % 97 == 0) for number in range(9000)]
    rows[5000] = odd_row
    assert cells(read("n,label\n" + "".join(rows))) == [[str(number), "x"] for number in range(9000)]


@pytest.mark.parametrize(
    ("row", "message"), [(b"1,2,3\n", "line 5,002 "), (b'1,"x\n', "line 5,002 .* quote"), (b"1,\xe9\n", "encoding")]
)
def test_a_fault_far_down(row, message, read, small_chunks):
    with pytest.raises(nnstd.NnstdError, match=message):
        read(b"n,label\n" + b"1,x\n" * 5000 + row + b"2,y\n" * 10)


@pytest.mark.parametrize(("encoding", "end"), [("cp1252", b"\x81\n"), ("utf-16-le", b"x")])
def test_a_wrong_byte_far_down_in_a_named_encoding(encoding, end, read, small_chunks):
    with pytest.raises(nnstd.NnstdError, match=f"not text in the encoding {encoding}"):
        read(("n,label\n" + "1,x\n" * 9000 + "2,y").encode(encoding) + end, encoding=encoding)


def test_a_row_longer_than_arrows_block(read, small_chunks):
    assert len(read("n,label\n" + "1,x\n" * 300 + f"2,{'y' * 200_000}\n").iloc[-1, 1]) == 200_000


@pytest.mark.parametrize("seed", range(40))
def test_what_pandas_writes_comes_back(seed, read):
    rng = np.random.default_rng(seed)
    labels = ["a b", "c,d", "e;f", "g|h", 'i"j', "k\nl", "m\tn", "NA", "é", None]
    columns = {"n": rng.normal(size=30).round(3).astype(str)}
    columns |= {f"label {at}": rng.choice(rng.choice(labels, 3), 30) for at in range(rng.integers(1, 4))}
    frame = pd.DataFrame(columns)[rng.permutation(list(columns))]
    found = read(frame.to_csv(index=False, sep=rng.choice(list(",;\t|"))))
    assert (list(found), cells(found)) == (list(frame), cells(frame))


@pytest.mark.parametrize("options", [{}, {"names": ["p"]}, {"names": ["p", "q"]}, {"sep": " "}, {"sep": ","}])
def test_scrambled_text_gives_a_table_of_its_own_words_or_a_message(options, read):
    rng = np.random.default_rng(0)
    pieces = ["a", "b c", "1", "2,5", *',,;\t \n\n\n\r"#-|\xa0\f', "  ", '""', "Total"]
    tables = 0
    for _ in range(200):
        content = "".join(rng.choice(pieces, rng.integers(1, 25)))
        try:
            frame = read(content, **options)
        except nnstd.NnstdError as error:
            assert error.source.name == "table.txt" and error.remedy
            continue
        tables += len(frame) > 0
        found = [cell for row in cells(frame) for cell in row if cell is not None]
        assert all(cell and cell == cell.strip() for cell in found)
        unread = iter(content)
        assert all(letter in unread for letter in "".join(found) if letter.isalnum())  # in order, and none twice
        if "names" in options:
            assert list(frame) == options["names"]
    assert tables >= 10
