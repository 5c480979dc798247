"""Files and Arrow types as other programs write them."""

import json
import struct
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="a"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


def test_measurements_with_no_header(saved):
    with pytest.warns(nnstd.NnstdWarning, match="read as data"):
        frame = nnstd.read(saved("5.1,0.27,oak\n4.9,0.31,elm\n6.2,0.45,oak\n"))
    assert frame[2].tolist() == ["oak", "elm", "oak"]


def test_wavelengths_are_not_taken_for_data(saved):
    with pytest.raises(nnstd.NnstdError, match="header=True"):
        nnstd.read(saved("400.5,401.5\n0.2,0.31\n0.4,0.45\n0.1,0.2\n"))


@pytest.mark.parametrize(
    ("first", "is_column"),
    [
        (["2024-01-01", "2024-01-02", "2024-01-03"], True),
        ("aba", True),
        (["0.5", "1", "2"], True),
        ("abc", False),
        ("010", False),
    ],
)
def test_an_unnamed_first_column(first, is_column, saved):
    frame = nnstd.read(saved(",x\n" + "".join(f"{cell},{at}.5\n" for at, cell in enumerate(first))))
    assert list(frame) == ["Unnamed: 0"] * is_column + ["x"]


def test_our_own_index_of_dates_stays_one(tmp_path):
    frame = pd.DataFrame({"x": [1.5, 2, 4]}, pd.date_range("2024-01-01", periods=3))
    nnstd.transform_file(frame, tmp_path / "a.csv", frame.nnstd.fit())
    assert list(nnstd.read(tmp_path / "a.csv")) == ["x__z"]


@pytest.mark.parametrize("gap", ["\n", ",\n"])
@pytest.mark.parametrize("pairs", [2, 100_000])
def test_a_second_table_is_refused(pairs, gap, saved):
    path = saved("land,cases\n" + "north,4\nsouth,7\n" * pairs + gap + "faith,count\nold,3\nnew,8\n")
    with pytest.raises(nnstd.NnstdError, match=f"line {2 * pairs + 3:,} .*second table"):
        nnstd.read(path)
    assert len(nnstd.read(path, header=True)) == 2 * pairs + 3


def test_the_header_again_among_text(saved):
    assert len(nnstd.read(saved(("group,name\n" + "".join(f"g{n % 2},k{n}\n" for n in range(250))) * 2))) == 500


def test_an_array_of_objects(saved):
    rows = [{"a": n, "b": {"c": n / 2}} for n in range(25_000)]
    assert_frame_equal(nnstd.read(saved(json.dumps(rows, indent=1))), pd.json_normalize(rows))


@pytest.mark.parametrize("between", [0, 200_000])
def test_a_key_with_numbers_and_words(between, saved):
    fees = [1.234, *[5] * between, None, "Free", "1.234"]
    assert nnstd.read(saved("\n".join(json.dumps({"fee": fee}) for fee in fees)))["fee"].tolist() == fees


def test_a_long_line(saved):
    assert len(nnstd.read(saved('{"a": "x"}\n{"a": "%s"}' % ("x" * 3_000_000)))["a"][1]) == 3_000_000


@pytest.mark.parametrize(
    ("lines", "message"),
    [(["null", '{"a": 1}'], "must be an object"), ([f'{{"a": {{"k{n}": 1}}}}' for n in range(10_000)], "the limit")],
    ids=["null first", "keys that are data"],
)
def test_json_that_is_refused(lines, message, saved):
    with pytest.raises(nnstd.NnstdError, match=message):
        nnstd.read(saved("\n".join(lines), "a.jsonl"))


def test_zstd_that_begins_with_a_frame_to_skip(saved):
    packed = pa.compress(b"a,b\n1,x\n2,y\n", "zstd", asbytes=True)
    assert nnstd.read(saved(struct.pack("<III", 0x184D2A50, 4, len(packed)) + packed)).shape == (2, 2)


def test_a_saved_arrow_stream(tmp_path):
    table = pa.table({"a": [1.5, 2.5]})
    with pa.ipc.new_stream(str(tmp_path / "a"), table.schema) as writer:
        writer.write_table(table)
    assert_frame_equal(nnstd.read(tmp_path / "a"), table.to_pandas())


TAGS, VECTORS = [["a"], None, ["a", "b"]], [[0.1, 2.5], [1.5, 0.3], [0.7, 0.2]]
KEYS = [uuid.UUID(int=n) for n in range(3)]
MEANINGS = {
    "interval": (
        pa.array([(1, 2, 3 * 10**9), None, (0, -1, 0)], pa.month_day_nano_interval()),
        pa.array([32 * 86_400 + 3, None, -86_400], pa.duration("s")),
    ),
    "string_view": (pa.array(["a", None, "b"], pa.string_view()), pa.array(["a", None, "b"])),
    "binary_view": (pa.array([b"a", None, b"b"], pa.binary_view()), pa.array(["a", None, "b"])),
    "run_end_encoded": (pa.RunEndEncodedArray.from_arrays([2, 3], [1.5, 4]), pa.array([1.5, 1.5, 4])),
    "list_view": (pa.array(TAGS, pa.list_view(pa.string())), pa.array(TAGS)),
    "list of views": (pa.array(TAGS, pa.large_list(pa.string_view())), pa.array(TAGS)),
    "list of dictionary": (pa.array(TAGS, pa.list_(pa.dictionary(pa.int8(), pa.string()))), pa.array(TAGS)),
    "list of decimals": (pa.array([[Decimal(str(x)) for x in row] for row in VECTORS]), pa.array(VECTORS)),
    "tensor": (pa.FixedShapeTensorArray.from_numpy_ndarray(np.array(VECTORS)), pa.array(VECTORS)),
    "bool8": (pa.Bool8Array.from_numpy(np.array([True, False, True])), pa.array([True, False, True])),
    "uuid": (pa.array([key.bytes for key in KEYS], pa.uuid()), pa.array(map(str, KEYS))),
    "json": (pa.array(["1.5", "2", "7"], pa.json_()), pa.array([1.5, 2, 7])),
    "union": (
        pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])]),
        pa.array(["1", "b"]),
    ),
    "half": (pa.array(np.array([1.5, 2, 7], "f2")), pa.array([1.5, 2, 7])),
    "decimal256": (pa.array([1, 2, 7], pa.decimal256(50, 2)), pa.array([1, 2, 7])),
    "date64": (pa.array([0, 86_400_000, None], pa.date64()), pa.array([0, 1, None], pa.date32())),
    "time32": (pa.array([60, 50_000, None], pa.time32("s")), pa.array(["00:01:00", "13:53:20", None])),
}


@pytest.mark.parametrize("name", MEANINGS)
@pytest.mark.parametrize("route", ["table", "ArrowDtype"])
def test_an_arrow_type_is_read_as_it_means(name, route, tmp_path):
    def encoded(cells):
        source = pa.table({"c": cells})
        if route == "ArrowDtype":
            source = pd.DataFrame({"c": pd.arrays.ArrowExtensionArray(cells)})
        nnstd.transform_file(source, tmp_path / "a.parquet", nnstd.fit(source))
        return pd.read_parquet(tmp_path / "a.parquet")

    assert_frame_equal(*map(encoded, MEANINGS[name]))


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([{"a": 1}, {"a": 2}]),
        pa.array([[("a", 1)], [("b", 2)]], pa.map_(pa.string(), pa.int8())),
        pa.array([[{"a": 1}], [{"a": 2}]]),
        pa.array([[[1.5]], [[2.5]]]),
    ],
    ids=lambda cells: str(cells.type),
)
def test_an_arrow_type_with_no_reading_is_refused_or_dropped(cells):
    table = pa.table({"c": cells, "x": [1.5, 2]})
    with pytest.raises(nnstd.NnstdError, match="'c'"):
        nnstd.fit(table)
    assert nnstd.fit(table, drop="c").feature_names == ["x__z"]


@pytest.mark.parametrize("make", [object, pd.DateOffset])
def test_no_object_is_encoded_by_its_repr(make):
    with pytest.raises(nnstd.NnstdError, match="cannot be encoded"):
        pd.DataFrame({"c": [make(), make()]}).nnstd.fit()


def test_a_float32_nan_among_strings_is_missing():
    assert (
        "c__missing" in pd.DataFrame({"c": np.array(["a", np.float32("nan"), "b"], object)}).nnstd.fit().feature_names
    )


def test_a_first_group_of_words_is_no_title(saved):
    frame = nnstd.read(saved("name,score\nann,absent\nal,absent\n\nbob,absent\ncy,5\ndi,6\ned,7\n"))
    assert frame["name"].tolist() == ["ann", "al", "bob", "cy", "di", "ed"]


def test_a_second_table_of_years_is_refused(saved):
    with pytest.raises(nnstd.NnstdError, match="second table"):
        nnstd.read(saved("city,2020,2021\nx,5,7\ny,3,4\n\ncity,2022,2023\nx,5,6\ny,7,8\n"))


def test_an_array_of_arrays_is_refused(saved):
    with pytest.raises(nnstd.NnstdError, match="not of objects"):
        nnstd.read(saved("[[1,2],[3,4]]"))


def test_a_vector_of_long_whole_numbers():
    assert pd.DataFrame({"c": [[2**53 + 1, 1], [1, 2], [3, 4]]}).nnstd.fit_transform().shape == (3, 2)
