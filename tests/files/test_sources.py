"""Every verb takes the same sources, and each gives what the frame gives."""

import bz2
import datetime
import gzip
import io
import json
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.cli import main
from pandas_nnstd.files import limits
from pandas_nnstd.files import source as sources
from pandas_nnstd.files.formats import json_records
from pandas_nnstd.files.writing.destination import write_csv
from pandas_nnstd.files.writing.parquet import write_parquet

FRAME = pd.DataFrame({"size": np.arange(900) % 97 / 4, "town": ["Lyon", "Oslo", "Rome"] * 300, "y": np.sin(range(900))})
CSV = FRAME.to_csv(index=False).encode()
JSON_LINES = "".join(json.dumps(row) + "\n" for row in FRAME.to_dict("records")).encode()


@pytest.fixture(autouse=True)
def small_chunks_in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "_CHUNK_CELLS", 1)
    monkeypatch.setattr(json_records, "_BLOCK_BYTES", 1000)
    monkeypatch.chdir(tmp_path)


def saved(content, name="table"):
    with open(name, "wb") as file:
        file.write(content)
    return name


def zipped(**members):
    with zipfile.ZipFile(held := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return held.getvalue()


def packed(content, codec):
    if codec == "zip":
        return zipped(a=content)
    return bz2.compress(content) if codec == "bz2" else pa.compress(content, codec, asbytes=True)


def parts():
    FRAME[:300].to_csv("part1.csv", index=False)
    FRAME[:0].to_csv("part2.csv", index=False)
    FRAME[300:].iloc[:, ::-1].to_csv("part3.csv", index=False, sep="\t")
    return ["part1.csv", "part2.csv", "part3.csv"]


CODECS = ["gzip", "bz2", "zstd", "zip"]
SOURCES = {
    "frame": lambda: FRAME,
    "list of frames": lambda: [FRAME[:500], FRAME[500:].iloc[:, ::-1]],
    "iterator": lambda: (FRAME[at : at + 100].reset_index(drop=True) for at in range(0, 900, 100)),
    "arrow table": lambda: pa.table(FRAME),
    "arrow reader": lambda: pa.table(FRAME).to_reader(70),
    "arrow batches": lambda: iter(pa.table(FRAME).to_batches(70)),
    "list of files": parts,
    "iterator of files": lambda: iter(parts()),
    "glob": lambda: parts() and "part*.csv",
    "name with brackets": lambda: saved(CSV, "a[1].csv"),
    "feather": lambda: FRAME.to_feather("table") or "table",
    "json lines": lambda: saved(JSON_LINES),
    "json lines from Windows": lambda: saved(b"\xef\xbb\xbf" + JSON_LINES.replace(b"\n", b"\r\n\r\n").rstrip()),
    "packed json lines": lambda: saved(gzip.compress(JSON_LINES)),
    "zip from macOS": lambda: saved(zipped(**{"data/": b"", "data/a.csv": CSV, "__MACOSX/._a.csv": b"\0"})),
    **{codec: lambda codec=codec: saved(packed(CSV, codec)) for codec in CODECS},
}


@pytest.mark.parametrize("name", SOURCES)
def test_each_verb_gives_the_frames_result(name):
    make, expected = SOURCES[name], FRAME.nnstd.fit_transform("y")
    spec = nnstd.fit(make(), "y")
    nnstd.transform_file(make(), "out.parquet", spec)
    assert_frame_equal(pd.read_parquet("out.parquet"), expected, atol=1e-6)
    assert_frame_equal(nnstd.read(make()).nnstd.transform(spec), expected, atol=1e-6)
    chunks = list(nnstd.read(make(), chunksize=400))
    assert list(map(len, chunks)) == [400, 400, 100]
    assert_frame_equal(pd.concat(chunks, ignore_index=True).nnstd.transform(spec), expected, atol=1e-6)


def test_the_command_takes_several_files_and_json_lines(capfd):
    assert main(["encode", *parts(), "-o", "out.parquet"]) == main(["describe", saved(JSON_LINES)]) == 0
    assert_frame_equal(pd.read_parquet("out.parquet"), FRAME.nnstd.fit_transform(), atol=1e-6)
    assert "Fitted on 900 rows" in capfd.readouterr().out
    assert main(["encode", "part*.csv", "-o", "part3.csv"]) == 2
    assert "would replace" in capfd.readouterr().err


def test_chunks_of_encoded_files_carry_their_spec():
    spec = FRAME.nnstd.fit()
    for name in ("a.csv", "b.csv"):
        nnstd.transform_file(FRAME, name, spec)
    assert [chunk.nnstd.spec for chunk in nnstd.read("?.csv*", chunksize=1000)] == [spec, spec]
    nnstd.transform_file(FRAME, "c.csv", FRAME[:9].nnstd.fit(), "ignore")
    with pytest.raises(nnstd.NnstdError, match=r"c\.csv: it was not encoded with the same spec as a\.csv"):
        nnstd.read("*.csv")


def test_no_rows_give_one_empty_chunk():
    assert [list(chunk) for chunk in nnstd.read(saved(b"a,b\n"), chunksize=5)] == [["a", "b"]]


@pytest.mark.parametrize("pattern", ["*.csv", "*.parquet", "folder"])
@pytest.mark.parametrize(
    ("other", "message"),
    [(FRAME.drop(columns="y"), "lacks the columns 'y'"), (FRAME.assign(z=1), "has columns that .* lacks: 'z'")],
)
def test_files_whose_columns_differ(other, message, pattern, tmp_path):
    (tmp_path / "folder").mkdir()
    for name, frame in (("a", FRAME), ("b", other)):
        frame.to_csv(f"{name}.csv", index=False)
        frame.to_parquet(f"{name}.parquet")
        frame.to_parquet(f"folder/{name}.parquet")
    with pytest.raises(nnstd.NnstdError, match=rf"b\.\w+: it {message}"):
        nnstd.fit(pattern)


def test_files_whose_commas_mean_different_things():
    with pytest.raises(nnstd.NnstdError, match=r"^b: only one of it and a has semicolons"):
        nnstd.read([saved(b'n,m\n"1,234",1\n', "a"), saved(b"n;m\n1,234;1\n", "b")])


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("start", [b"a,b\n1,2\n", b'{"a": 1}\n'])
def test_compressed_input_keeps_to_the_limit_on_a_line(start, codec):
    with pytest.raises(nnstd.NnstdError, match=r"line \d has over 16,777,216 characters"):
        nnstd.read(saved(packed(start + b"x" * (limits.LONGEST_LINE + 9), codec)))


@pytest.mark.parametrize("codec", CODECS)
def test_compressed_input_that_was_cut_short(codec):
    with pytest.raises(nnstd.NnstdError, match="table: it cannot be unpacked"):
        nnstd.read(saved(packed(CSV, codec)[:-40]))


def test_an_archive_of_several_files_lists_them():
    path = saved(zipped(**{"a.csv": CSV, "notes.txt": b"Hello"}))
    with pytest.raises(nnstd.NnstdError, match=r"'a\.csv', 'notes\.txt'.*sheet="):
        nnstd.read(path)
    assert nnstd.read(path, sheet="a.csv").shape == FRAME.shape


def test_json_lines_whose_keys_and_types_come_late():
    early = {"n": 1, "id": 2**60 + 1, "tags": [], "at": "2024-01-31T10:00:00+02:00", "note": None}
    late = {"n": 1.5, "tags": ["a"], "at": "soon", "note": "x", "home": {"town": "Oslo"}}
    frame = nnstd.read(saved("\n".join(map(json.dumps, [early] * 500 + [late])).encode()))
    assert list(frame) == [*early, "home.town"]
    assert frame.iloc[0][["n", "id", "at"]].tolist() == [1, 2**60 + 1, early["at"]]
    assert frame.iloc[-1][["n", "note", "home.town"]].tolist() == [1.5, "x", "Oslo"]
    assert list(frame["tags"].iloc[-1]) == ["a"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b'{"a": 1}\n{"a": {"b": 2}}\n', {}, "both objects and other values.*read_json"),
        (b'{"a.b": 1, "a": {"b": 2}}\n' * 2, {}, "both be the column 'a.b'"),
        (b'[{"a": 1}, 2]', {}, "must be an object"),
        (b'{"a": 1}\n{"a": ', {}, "lines 2 to 2 "),
        (b'{"a": "\xe9"}\n', {}, 'encoding="cp1252"'),
        (FRAME.to_json().encode(), {}, "one JSON document"),
        (JSON_LINES, {"sep": ";"}, "sep= does not apply"),
        (b"ARROW1\0\0 cut short", {}, "cannot be read as Feather"),
        (gzip.compress(FRAME.to_parquet()), {}, "Unpack it first"),
        (CSV, {"sheet": "a"}, "no workbook"),
        (CSV, {"skip_foter": 1}, "Did you mean 'skip_footer'"),
        (CSV, {"chunksize": 0}, "chunksize="),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_refused(content, options, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        nnstd.read(saved(content), **options)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("absent*.csv", {}, "No file matches"),
        ({"a": [1]}, {}, "not dict"),
        (io.StringIO("a\n1\n"), {}, "not StringIO"),
        (pa.chunked_array([[1]]), {}, "not a table"),
        (FRAME, {"sep": ";"}, "sep= does not apply"),
    ],
)
def test_sources_that_are_refused(source, options, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        nnstd.fit(source, **options)


@pytest.mark.parametrize("write", ["to_parquet", "to_feather", "to_json"])
def test_lists_survive_a_file(write):
    frame = pd.DataFrame({"tags": [["a", "b"], [], ["b"]] * 100, "vector": [[0.5, 1], [2, 0], [1, 4]] * 100})
    getattr(frame, write)("table", **{"orient": "records", "lines": True} if write == "to_json" else {})
    spec = nnstd.fit("table")
    assert list(spec.describe()["kind"]) == ["tags", "vector"]
    nnstd.transform_file("table", "out.parquet", spec)
    assert_frame_equal(pd.read_parquet("out.parquet"), frame.nnstd.fit_transform(), atol=1e-6)
    nnstd.read("table").to_parquet("again.parquet")
    assert pd.read_parquet("again.parquet").map(list).equals(frame)
    nnstd.transform_file("table", "kept.parquet", nnstd.fit("table", passthrough="tags"))
    assert list(pd.read_parquet("kept.parquet")["tags"].map(list)) == list(frame["tags"])


def test_a_frame_that_was_read_can_be_changed():
    FRAME[:9].to_parquet("table")
    frame = nnstd.read("table")
    frame.loc[0, "size"] = 7
    assert frame["size"][0] == 7


def test_decode_writes_lists_times_and_numbers_beside_words():
    frame = pd.DataFrame(
        {
            "tags": [["a", "é"], ["b"], ["a"]] * 200,
            "vector": [[0.5, 1.0], [2.0, 0.0], [1.0, 4.0]] * 200,
            "at": [datetime.time(8, 15), datetime.time(17, 45, 3), datetime.time(0)] * 200,
            "price": [*(np.arange(599) % 40 / 2), "Free"],
        }
    )
    with pytest.warns(nnstd.NnstdWarning, match="Free"):
        nnstd.transform_file(frame, "encoded.parquet", frame.nnstd.fit())
    assert [main(["decode", "encoded.parquet", "-o", name]) for name in ("a.parquet", "a.csv")] == [0, 0]
    typed, text = pq.read_table("a.parquet").to_pydict(), pd.read_csv("a.csv", dtype=str)
    assert typed["tags"] == list(text["tags"].map(json.loads)) == list(frame["tags"])
    for vectors in (typed["vector"], list(text["vector"].map(json.loads))):
        np.testing.assert_allclose(vectors, list(frame["vector"]), atol=1e-5)
    assert typed["at"] == list(text["at"].map(datetime.time.fromisoformat)) == list(frame["at"])
    assert typed["price"] == list(text["price"]) == [f"{price:g}" for price in frame["price"][:-1]] + ["Free"]


@pytest.mark.parametrize("dtype", [object, pd.ArrowDtype(pa.list_(pa.float32()))])
def test_a_long_vector_is_written_whole_to_csv(dtype):
    vector = np.arange(2000, dtype="float32") / 10
    write_csv([pd.DataFrame({"v": pd.Series([vector, None], dtype=dtype), "n": [1, 2]})], file := io.BytesIO())
    cells = pd.read_csv(io.BytesIO(file.getvalue()))["v"]
    assert (json.loads(cells[0]), pd.isna(cells[1])) == ([at / 10 for at in range(2000)], True)


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ([[1], [2.5], [None]], [1, 2.5, None]),
        ([[2**60 + 1], [None], [3]], [2**60 + 1, None, 3]),
        ([[None], [2**60 + 1]], [None, 2**60 + 1]),
        ([[1], [2.5], ["Free"], [3.0]], ["1", "2.5", "Free", "3"]),
        ([[np.nan], [pd.Timestamp("2024-01-31")], [np.nan]], [None, pd.Timestamp("2024-01-31"), None]),
        ([[[]], [["a"]], [None]], [[], ["a"], None]),
        ([[True], [None]], [True, None]),
        ([[2**70], [1]], [str(2**70), "1"]),
    ],
)
def test_a_type_widens_for_chunks_that_come_once(chunks, expected, tmp_path):
    write_parquet((pd.DataFrame({"c": chunk}) for chunk in chunks), tmp_path / "a", pa.schema([]), None)
    assert pq.read_table("a")["c"].to_pylist() == expected
    assert [cell for cell in pd.read_parquet("a")["c"].dropna().tolist() if np.ndim(cell) == 0] == [
        cell for cell in expected if cell is not None and np.ndim(cell) == 0
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_query_is_read_on_the_thread_of_its_connection():
    with closing(sqlite3.connect(":memory:")) as database:
        FRAME.to_sql("homes", database, index=False)
        nnstd.transform_file(pd.read_sql("select * from homes", database, chunksize=99), "a.parquet", FRAME.nnstd.fit())
    assert_frame_equal(pd.read_parquet("a.parquet"), FRAME.nnstd.fit_transform())
