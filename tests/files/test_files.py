"""Parquet sources, and what `transform_file` writes."""

import csv
import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.files import source as sources
from pandas_nnstd.files import streams
from pandas_nnstd.files.csv import text

ROWS = 1000


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(sources, "_CHUNK_CELLS", 1)
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1024)


@pytest.fixture
def homes():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "area": rng.normal(90, 20, ROWS).round(1),
            "town": rng.choice(["Lyon", "Oslo", "Rome"], ROWS),
            "price": rng.integers(100, 900, ROWS),
        }
    )


@pytest.fixture
def through_parquet(tmp_path):
    """Encodes a frame or an Arrow table by way of files, and gives what pandas reads back."""

    def through(table, **options):
        pq.write_table(pa.table(table), tmp_path / "in.parquet", row_group_size=300)
        nnstd.transform_file(
            tmp_path / "in.parquet", tmp_path / "out.parquet", nnstd.fit(tmp_path / "in.parquet", **options), "ignore"
        )
        assert pq.read_metadata(tmp_path / "out.parquet").num_row_groups > 1
        return pd.read_parquet(tmp_path / "out.parquet")

    return through


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "OUT.TSV", "out.csv.gz"])
def test_a_file_encodes_like_the_frame_and_carries_its_spec(name, homes, tmp_path):
    homes.to_csv(tmp_path / "in.csv", index=False)
    spec = nnstd.fit(tmp_path / "in.csv", "price")
    nnstd.transform_file(tmp_path / "in.csv", tmp_path / name, spec)
    written = nnstd.read(tmp_path / name)
    assert written.nnstd.spec == nnstd.Spec.load(tmp_path / name) == spec
    for found, expected in zip(written.nnstd.xy(), homes.nnstd.fit_transform("price").nnstd.xy(), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)
    assert_frame_equal(written.nnstd.inverse_transform(), homes, check_dtype=False)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(ROWS),
        pd.RangeIndex(50, 50 + 2 * ROWS, 2),
        pd.RangeIndex(ROWS, name="row"),
        pd.Index(np.arange(ROWS)[::-1] ** 2),
        pd.Index([f"id{n}" for n in range(ROWS)], name="price"),
        pd.DatetimeIndex(list(pd.date_range("2024-01-01", periods=ROWS, tz="Europe/Oslo")), name="day"),
        pd.MultiIndex.from_product([["a", "b"], range(ROWS // 2)], names=["half", None]),
    ],
    ids=lambda index: type(index).__name__,
)
def test_a_stored_index_is_kept(index, homes, through_parquet, tmp_path):
    homes.index = index
    assert_frame_equal(through_parquet(homes, target="price"), homes.nnstd.fit_transform("price"), atol=1e-6)
    assert_frame_equal(nnstd.read(tmp_path / "in.parquet"), pd.read_parquet(tmp_path / "in.parquet"))


def test_an_index_goes_to_csv_and_stays_out_of_the_features(homes, tmp_path):
    homes[::-1].to_csv(tmp_path / "in.csv")
    spec = nnstd.fit(tmp_path / "in.csv")
    nnstd.transform_file(tmp_path / "in.csv", tmp_path / "out.csv", spec)
    expected = homes[::-1].nnstd.fit_transform()
    assert_frame_equal(pd.read_csv(tmp_path / "out.csv", index_col=0), expected, check_dtype=False, atol=1e-6)


def test_gaps_that_appear_late_keep_one_schema(through_parquet):
    def late(values):
        return pa.array([*values[:-1], None])

    whole = [n % 7 for n in range(ROWS)]
    table = pa.table(
        {"raw": late(whole), "y": late(whole), "k": late(list("ab") * (ROWS // 2)), "id": late([2**60 + 1] * ROWS)}
    )
    found = through_parquet(table, target=["y", "k"], codings={"raw": "raw", "k": "index"}, passthrough="id")
    assert list(found["raw"]) == [*whole[:-1], pytest.approx(np.mean(whole[:-1]))]
    assert list(found["y"][:-1]) == whole[:-1]
    assert (str(found["k__index"].dtype), found["id"][0]) == ("Int32", 2**60 + 1)
    assert found.iloc[-1][["y", "k__index", "id"]].isna().all()


@pytest.mark.parametrize(
    "value",
    ["007", True, 5, 1.5, b"\0", Decimal("1.25"), datetime.date(2024, 1, 31), datetime.time(9), [1, 2], {"a": "b"}],
    ids=repr,
)
@pytest.mark.parametrize("gaps_first", [True, False])
def test_passthrough_of_any_type_is_exact(value, gaps_first, homes, through_parquet, tmp_path):
    values = sorted([value] * 100 + [None] * (ROWS - 100), key=lambda each: (each is None) != gaps_first)
    through_parquet(pa.table({"area": homes["area"], "kept": pa.array(values)}), passthrough="kept")
    assert pq.read_table(tmp_path / "out.parquet")["kept"].to_pylist() == values


def test_categories_keep_their_declared_order(homes, through_parquet):
    towns = pd.Categorical(sorted(homes["town"]), ["Rome", "Bern", "Oslo", "Lyon"], ordered=True)
    homes = homes.assign(town=towns, kept=towns)
    assert_frame_equal(
        through_parquet(homes, passthrough="kept"), homes.nnstd.fit_transform(passthrough="kept"), atol=1e-6
    )


def test_column_names_that_are_numbers(homes, through_parquet):
    homes.columns = [0, 1, 2]
    assert_frame_equal(through_parquet(homes, target=2), homes.nnstd.fit_transform(2), atol=1e-6)


def test_a_partitioned_folder(homes, tmp_path):
    homes.to_parquet(tmp_path / "homes", partition_cols=["town"])
    expected = pd.read_parquet(tmp_path / "homes")
    assert_frame_equal(nnstd.read(tmp_path / "homes"), expected)
    nnstd.transform_file(tmp_path / "homes", tmp_path / "out.parquet", nnstd.fit(tmp_path / "homes"))
    assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected.nnstd.fit_transform(), atol=1e-6)


def test_parts_whose_types_drift(tmp_path):
    pd.DataFrame({"a": [1, 2], "b": [None, None]}).to_parquet(tmp_path / "0.parquet")
    pd.DataFrame({"b": ["x", "y"], "a": [2.5, None]}).to_parquet(tmp_path / "1.parquet")
    found = nnstd.read(tmp_path)
    assert (list(found["a"].dropna()), list(found["b"].dropna())) == ([1, 2, 2.5], ["x", "y"])


def test_folders_that_are_no_table(homes, tmp_path):
    with pytest.raises(nnstd.NnstdError, match="no parquet files"):
        nnstd.read(tmp_path)
    homes[:500].nnstd.fit_transform().to_parquet(tmp_path / "0.parquet")
    homes[500:].nnstd.fit_transform().to_parquet(tmp_path / "1.parquet")
    for load in (nnstd.read, nnstd.Spec.load):
        with pytest.raises(nnstd.NnstdError, match="one spec"):
            load(tmp_path)


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_no_rows_give_all_the_columns(name, homes, tmp_path):
    spec = homes.nnstd.fit("price")
    homes[:0].to_csv(tmp_path / "in.csv", index=False)
    nnstd.transform_file(tmp_path / "in.csv", tmp_path / name, spec)
    written = nnstd.read(tmp_path / name)
    assert (list(written), len(written)) == (spec.feature_names + spec.target_names, 0)


def test_a_wide_output_is_written_in_smaller_pieces(homes, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_CHUNK_CELLS", 10**6)
    monkeypatch.setattr(streams, "_OUTPUT_CELLS", 1)
    homes.to_parquet(tmp_path / "in.parquet")
    nnstd.transform_file(tmp_path / "in.parquet", tmp_path / "out.parquet", homes.nnstd.fit())
    assert pq.read_metadata(tmp_path / "out.parquet").num_row_groups == 2
    assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), homes.nnstd.fit_transform())


def test_one_warning_for_all_chunks(homes, tmp_path):
    spec = homes.nnstd.fit()
    homes.assign(town="Bern").to_csv(tmp_path / "in.csv", index=False)
    with pytest.warns(nnstd.NnstdWarning, match="Bern") as caught:
        nnstd.transform_file(tmp_path / "in.csv", tmp_path / "out.parquet", spec)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(nnstd.NnstdError, match="Bern"):
        nnstd.transform_file(tmp_path / "in.csv", tmp_path / "other.csv", spec, "error")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.parquet"]


def test_formulas_are_escaped_in_csv_and_come_back(tmp_path):
    notes = ["=1+1", "@SUM(A1)", "-2+3", "+47 555", "-5", "-", 'a,"b"', "+1.5e3"]
    frame = pd.DataFrame({"=x": range(0, 16, 2), "note": notes})
    frame.to_parquet(tmp_path / "in.parquet")
    nnstd.transform_file(tmp_path / "in.parquet", tmp_path / "out.csv", frame.nnstd.fit(passthrough="note"))
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["'=x__z", "note"]
    assert [row[1] for row in rows] == ["'" + note for note in notes[:4]] + notes[4:]
    assert_frame_equal(nnstd.read(tmp_path / "out.csv").nnstd.inverse_transform(), frame, check_dtype=False)


def test_a_spec_left_beside_another_table_is_ignored(homes, tmp_path):
    homes.nnstd.fit("price").save(tmp_path / "in.csv.spec.json")
    homes.to_csv(tmp_path / "in.csv", index=False)
    assert "nnstd" not in nnstd.read(tmp_path / "in.csv").attrs


def test_destinations_that_are_refused(homes, tmp_path):
    source, spec = tmp_path / "in.csv", homes.nnstd.fit()
    homes.to_csv(source, index=False)
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    before = source.read_bytes()
    refused = {
        "in.csv": "replace",
        "link.csv": "replace",
        "hard.csv": "replace",
        "out.xlsx": "format",
        "no/a.csv": "exist",
    }
    for name, message in refused.items():
        with pytest.raises(nnstd.NnstdError, match=message):
            nnstd.transform_file(source, tmp_path / name, spec)
    assert source.read_bytes() == before
    homes.to_parquet(tmp_path / "parts", partition_cols=["town"])
    with pytest.raises(nnstd.NnstdError, match="inside"):
        nnstd.transform_file(tmp_path / "parts", tmp_path / "parts" / "out.parquet", spec)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
@pytest.mark.parametrize("at_the_limit", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "killed"])
def test_a_run_cut_short_leaves_the_earlier_output_whole(name, at_the_limit, homes, tmp_path):
    homes.to_csv(tmp_path / "in.csv", index=False)
    nnstd.transform_file(tmp_path / "in.csv", tmp_path / name, homes.nnstd.fit("price"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    script = f"""
import resource, signal, pandas_nnstd as nnstd
spec = nnstd.fit("in.csv")
signal.signal(signal.SIGXFSZ, signal.{at_the_limit})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
nnstd.transform_file("in.csv", "{name}", spec)
"""
    script = f"import sys; sys.path[:] = {sys.path!r}; sys.dont_write_bytecode = True{script}"
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert {path: path.read_bytes() for path in before} == before
    if at_the_limit == "SIG_IGN":
        assert "too large" in run.stderr
        assert set(tmp_path.iterdir()) == set(before)
    else:
        assert run.returncode < 0
