"""Each refusal of an ordinary text file names an option that gets past it, in Python and in the command."""

import io
import shlex

import pandas as pd
import pytest

import pandas_nnstd as nnstd
from pandas_nnstd.cli.arguments import build_parser, read_keywords
from pandas_nnstd.cli.wording import in_flags
from pandas_nnstd.errors import Option
from pandas_nnstd.files import source
from pandas_nnstd.files.csv import text

BODY = "Oslo,1\nLyon,2\nRome,4\n"
CLEAN = "town,n\n" + BODY
TABLE = {"town": ["Oslo", "Lyon", "Rome"], "n": ["1", "2", "4"]}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return nnstd.read(tmp_path / "a.txt", **options).fillna("").to_dict("list")

    return read


def more(town, n):
    return {"town": [*TABLE["town"], town], "n": [*TABLE["n"], n]}


@pytest.mark.parametrize(
    ("content", "tried", "advice", "expected"),
    [
        (BODY, {}, ("header", False), dict(enumerate(TABLE.values()))),
        ("Towns\n\n" + BODY, {}, ("header", False), dict(enumerate(TABLE.values()))),
        ("Oslo  1\nLyon  2\nRome  4\n", {}, ("header", False), dict(enumerate(TABLE.values()))),
        ("Towns\n\ntown,1.5\n" + BODY, {}, ("header", True), {"town": TABLE["town"], "1.5": TABLE["n"]}),
        ("a,b\n" + BODY, {"names": list(TABLE)}, ("header", True), TABLE),
        ("a,b\n1,2\n3,4\n", {"names": ["x", "y"]}, ("header", False), {"x": ["a", "1", "3"], "y": ["b", "2", "4"]}),
        ("town,n\n,(kg)\n" + BODY, {}, ("skip_lines", [2]), TABLE),
        ("a,b\nlow,low\n1,2\n3,4\n", {}, ("header", True), {"a": ["low", "1", "3"], "b": ["low", "2", "4"]}),
        ("Author,Ann\n" + CLEAN.replace("town", ""), {}, ("skip_lines", [1]), {"n": TABLE["n"]}),
        ("Towns\na,b\nx,y\n", {}, ("skip_lines", [1]), {"a": ["x"], "b": ["y"]}),
        ("name\nDoe;J\nRoe;K\n", {"sep": ";"}, ("sep", "|"), {"name": ["Doe;J", "Roe;K"]}),
        ("home town\n\nOslo\nLyon\n", {}, ("header", True), {"home town": ["Oslo", "Lyon"]}),
        (CLEAN + "Washington,DC,5\n", {}, ("skip_lines", [5]), TABLE),
        (CLEAN + "a,b,5\nc,d,6\n", {"skip_lines": [5]}, ("skip_lines", [5, 6]), TABLE),
        (CLEAN + "Bern\n", {}, ("ragged", True), more("Bern", "")),
        (CLEAN + "(3 rows)\n", {}, ("skip_footer", 1), TABLE),
        (CLEAN + "Total,7\n", {}, ("skip_footer", 1), TABLE),
        (CLEAN + "Total,7\n", {}, ("skip_footer", 0), more("Total", "7")),
        (CLEAN + "Total,7\n\nSource: us\n", {"skip_footer": 1}, ("skip_footer", 2), TABLE),
        (CLEAN + "Source: us\n", {"ragged": True}, ("skip_footer", 1), TABLE),
        (
            "a,\n" + "1,\n" * 300 + "2,x\n",
            {},
            ("header", True),
            {"a": ["1"] * 300 + ["2"], "Unnamed: 1": [""] * 300 + ["x"]},
        ),
        ("a\nÁ\n".encode(), {"encoding": "cp1252"}, ("encoding", "utf-8"), {"a": ["Á"]}),
        (b"a\nx\x81\n", {"encoding": "cp1252"}, ("encoding", "latin-1"), {"a": ["x\x81"]}),
        (CLEAN.encode("utf-32"), {"encoding": "utf-16"}, ("encoding", "utf-32"), TABLE),
        ('a,b\n1,"x \\"y\\""\n', {"quote": '"'}, ("escape", "\\"), {"a": ["1"], "b": ['x "y"']}),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_the_advice_gets_past_the_refusal(content, tried, advice, expected, read):
    with pytest.raises(nnstd.NnstdError) as refusal:
        read(content, **tried)
    assert Option(*advice) in refusal.value.options
    assert not any(Option(*each) in refusal.value.options for each in tried.items())
    assert read(content, **tried | dict([advice])) == expected
    flags = shlex.split(in_flags(Option(*advice), None))
    assert read_keywords(build_parser().parse_args(["fit", "a.txt", *flags]))[advice[0]] == advice[1]


@pytest.mark.parametrize("header", ["a,a,,a", "a,a.1,a,a", "a,a,a.1,b", "a,,,b", "a,b,c,"])
def test_repeated_and_empty_names_are_numbered_as_by_pandas(header, read):
    content = f"{header}\n1,2,3,4\n5,6,7,8\n"
    expected = pd.read_csv(io.StringIO(content), dtype=str)
    assert read(content) == expected.to_dict("list")
    assert read(content * 2) == pd.concat([expected] * 2).to_dict("list")


@pytest.mark.parametrize("comment", ["# a remark", "#remark", "# one, two, three; four", "##key=value,more", "#"])
@pytest.mark.parametrize("sep", [",", "\t", ";"])
def test_hundreds_of_comment_lines(comment, sep, read):
    assert read(f"{comment}\n" * 700 + "#\n" + CLEAN.replace(",", sep)) == TABLE


def test_a_header_or_a_row_that_starts_as_a_comment_does_is_kept(read):
    assert list(read("## remark\n" * 300 + "#" + CLEAN)) == ["#town", "n"]
    assert len(read("#colour,n\n" + "#ff0000,1\n" * 30 + "red,2\n")["n"]) == 31


@pytest.mark.parametrize("footer", [["Total,9"], ["End", "of, the, file"], ["Total,9"] * 700])
def test_a_footer_far_down_costs_no_row(footer, read, monkeypatch):
    monkeypatch.setattr(source, "_CHUNK_CELLS", 1)
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1024)
    content = "\n".join(["town,n", *(f"Oslo,{n}" for n in range(9000)), *footer])
    assert read(content, skip_footer=len(footer))["n"] == list(map(str, range(9000)))


def test_ragged_rows_with_no_header_lose_no_row(read):
    found = read("milk\nbread,jam,tea\ntea,milk\njam,tea\n", header=False, ragged=True)
    assert found == {0: ["milk", "bread", "tea", "jam"], 1: ["", "jam", "milk", "tea"], 2: ["", "tea", "", ""]}


def test_a_header_that_lacks_the_name_of_its_first_column(read):
    with pytest.raises(nnstd.NnstdError, match="lacks a name, pass header=True and give all in names="):
        read("a,b\nx,1,2\ny,3,4\n")
    assert read("a,b\nx,1,2\ny,3,4\n", header=True, names=list("rab"))["r"] == ["x", "y"]


@pytest.mark.parametrize(
    "options", [{"header": 0}, {"skip_lines": 2}, {"skip_lines": [0]}, {"skip_footer": -1}, {"ragged": "yes"}]
)
def test_wrong_values_name_their_option(options, read):
    with pytest.raises(nnstd.NnstdError, match=f"^{next(iter(options))}="):
        read(CLEAN, **options)
