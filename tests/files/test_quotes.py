"""Quotes are read right or refused, and so are lines and headers beyond the limits."""

import csv
import gzip
import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pandas_nnstd as nnstd
from pandas_nnstd.files.csv import text
from pandas_nnstd.files.limits import LONGEST_LINE, MOST_COLUMNS
from pandas_nnstd.storage.footers import LONGEST_FOOTER_LIST


@pytest.fixture(params=["quick", "careful"])
def read(request, tmp_path, monkeypatch):
    """Reads with each of the two parsers."""
    if request.param == "careful":
        monkeypatch.setattr(text.TextSource, "_rows", lambda source: source._read_carefully(0))

    def read(content, **options):
        (tmp_path / "a.txt").write_bytes(content.encode())
        frame = nnstd.read(tmp_path / "a.txt", **options)
        return [list(frame), *frame.fillna("").to_numpy().tolist()]

    return read


@pytest.mark.parametrize("rows_before", [2, 6000])
@pytest.mark.parametrize("cut", ['"', '"Ly', '"Ly""', '"Ly,', '"Ly\n', '"Ly\non'])
def test_a_file_cut_inside_its_last_quoted_cell(cut, rows_before, read):
    with pytest.raises(nnstd.NnstdError, match=f"line {rows_before + 2:,} .* not closed"):
        read('"n","town"\n' + '1,"Oslo"\n' * rows_before + f"2,{cut}")


@pytest.mark.parametrize("rows_before", [0, 6000])
@pytest.mark.parametrize("sep", "\t,")
@pytest.mark.parametrize(
    "notes", [['"as new', "fine", 'screen is 15"'], ['"as new', 'is 15"'], ['"Big" one', "b"], ['"', "b", '"']], ids=str
)
@pytest.mark.parametrize("columns", [("n", "note"), ("note", "n"), ("town", "note", "land")], ids="-".join)
def test_stray_quotes_are_refused_and_then_read_as_text(columns, notes, sep, rows_before, read):
    rows = [{"n": str(n), "note": note} for n, note in enumerate(["ok"] * rows_before + notes + ["ok"])]
    table = [list(columns), *([row.get(name, "Oslo") for name in columns] for row in rows)]
    content = "".join(sep.join(row) + "\n" for row in table)
    with pytest.raises(nnstd.NnstdError, match=f"line {rows_before + 2:,} .*quote=None"):
        read(content)
    assert read(content, quote=None) == table


def test_a_cell_that_looks_like_rows_can_be_vouched_for(read):
    content = 'n\tnote\n1\t"a\n2\tb"\n3\tc\n'
    with pytest.raises(nnstd.NnstdError, match='one cell, pass quote="""'):
        read(content)
    assert read(content, quote='"')[1:] == [["1", "a\n2\tb"], ["3", "c"]]


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ('n,address\n1,x\n2,"1 Main St\nSpringfield, IL"\n', ["2", "1 Main St\nSpringfield, IL"]),
        ('name,address\nAnn,x\nBo,"1 Main St\nSpringfield, IL"\n', ["Bo", "1 Main St\nSpringfield, IL"]),
        ('review,stars\n"Good, cheap",5\n"It cost 1,000\nwow",1\n', ["It cost 1,000\nwow", "1"]),
        ('n,size\n1,"a, b"\n2,5" x 3" nail\n', ["2", '5" x 3" nail']),
        ('n,folder\n1,"a"\n2,"C:\\temp\\"\n', ["2", "C:\\temp\\"]),
        ('"Last, First"\n"Doe, Jane"\n"Roe, Ann"\n', ["Roe, Ann"]),
    ],
)
def test_sound_quotes_that_resemble_faults(content, last, read):
    assert read(content)[-1] == last


@pytest.mark.parametrize(
    ("written", "meant"),
    [(r'"the \"big\" one"', 'the "big" one'), (r'"15\""', '15"'), (r"a \"b\"", 'a "b"'), (r'"\"a\", \\"', '"a", \\')],
)
def test_backslashes_before_quotes_are_refused_and_then_read(written, meant, read):
    content = f'n,note\n1,"plain"\n2,{written}\n3,"plain"\n'
    with pytest.raises(nnstd.NnstdError, match=r"line 3 .*escape="):
        read(content)
    assert read(content, escape="\\")[1:] == [["1", "plain"], ["2", meant], ["3", "plain"]]


@pytest.mark.parametrize(
    "content",
    [
        '"n,""note"""\n"1,oak"\n"2,elm"\n',
        '"town;note"\r\n"Oslo;oak"\r\n"Lyon;elm"\r\n',
        '"n,note";;\n"1,""oak, old""";;\n"2,elm";;\n',
        '"n, note"\n"1, oak"\n"2, elm"\n',
        'n,note\n"1,oak"\n"2,elm"\n',
        'n,note\n1,oak\n"2,""elm, old"""\n',
        'n,"the \\"big\\" one"\n1,2\n',
        'n note\n1 "Oslo"\n2 "Ly',
        'n note\n1 "Oslo"\n2 "15\\""\n',
    ],
)
def test_whole_lines_in_quotes_and_other_misquoting_are_refused(content, read):
    with pytest.raises(nnstd.NnstdError, match=r"a\.txt: line \d"):
        read(content)


def test_single_quotes(read):
    assert read("n,note\n1,'a, \"b'\n2,'it''s'\n", quote="'")[1:] == [["1", 'a, "b'], ["2", "it's"]]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_quoted_cells_survive_the_edges_of_blocks(quoting, line_end, read, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1)
    rng, written = np.random.default_rng(0), io.StringIO()
    pieces = ["\r\n", '"', ",", "word", "é"]
    table = [["n", "note"], *([str(n), f"<{''.join(rng.choice(pieces, 5))}>"] for n in range(3000)), ["1", "end"]]
    csv.writer(written, quoting=quoting, lineterminator=line_end).writerows(table)
    assert read(written.getvalue()) == table


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\n\n"])
@pytest.mark.parametrize("cell", ["é", '"a, ""b"""', '"a\nb"', '5" nail'])
def test_ordinary_files_never_need_the_slow_parser(cell, ending, encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1)
    monkeypatch.delattr(text.TextSource, "_read_carefully")
    (tmp_path / "a.csv").write_bytes(("Título\n\nn,año" + f"\n1,{cell}" * 2000 + ending).encode(encoding))
    found = nnstd.read(tmp_path / "a.csv", encoding=encoding)
    assert list(found["año"]) == next(csv.reader([cell])) * 2000


def test_a_long_cell_leaves_the_limit_of_the_csv_module_alone(read):
    assert read(f'n,note\n1,"{"a, b" * 200_000}"\n')[1] == ["1", "a, b" * 200_000]
    assert csv.field_size_limit() == 131_072


@pytest.mark.parametrize(
    ("start", "filling", "rows_before"),
    [("1,", "x", 0), ("1,", "x", 6000), ('1,"', "x" * 99 + "\n", 6000)],
    ids=["first line", "later line", "open quote"],
)
def test_a_row_beyond_the_limit(start, filling, rows_before, tmp_path):
    content = "n,note\n" + "1,a\n" * rows_before + start + filling * (LONGEST_LINE // len(filling) + 1)
    (tmp_path / "a.gz").write_bytes(gzip.compress(content.encode(), 1))
    with pytest.raises(nnstd.NnstdError, match=f"line {rows_before + 2:,} .* 16,777,216 characters"):
        nnstd.read(tmp_path / "a.gz")


@pytest.mark.parametrize("sep", [",", "\t", " ", '","'])
def test_columns_beyond_the_limit(sep, tmp_path):
    edge = '"' * ('"' in sep)
    lines = (edge + sep.join(f"{start}{n}" for n in range(MOST_COLUMNS + 1)) + edge for start in ("c", "", ""))
    (tmp_path / "a.txt").write_text("\n".join(lines))
    with pytest.raises(nnstd.NnstdError, match="over 120,000 columns"):
        nnstd.read(tmp_path / "a.txt")


@pytest.mark.parametrize("columns", [MOST_COLUMNS + 1, LONGEST_FOOTER_LIST])
def test_parquet_columns_beyond_the_limit(columns, tmp_path):
    pq.write_metadata(pa.schema((f"c{n}", pa.int8()) for n in range(columns)), tmp_path / "a.parquet")
    with pytest.raises(nnstd.NnstdError, match="over 120,000 columns"):
        nnstd.read(tmp_path / "a.parquet")
