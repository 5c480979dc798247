"""The verbs on a Dask frame, down to a real cluster that loses a worker."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.tables.conventions import Conventions

pytestmark = pytest.mark.extras

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
pytest.importorskip("pandas_nnstd.dask")


@pytest.fixture
def orders():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "total": rng.normal(1e6, 3, 600).round(2),
            "items": pd.array(rng.integers(1, 9, 600), "Int64"),
            "code": [*rng.choice(["3", "1", "2"], 500), *["other"] * 100],
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 800, 600), "D"),
            "paid": rng.choice(["yes", "no"], 600),
        }
    )
    frame.loc[:99, "total"] = np.nan
    frame.loc[590:, "items"] = pd.NA
    return frame


@pytest.mark.parametrize("partitions", [1, 3, 20])
@pytest.mark.parametrize("options", [{}, {"preset": "tuned"}, {"order": "appearance", "drop": "day"}])
def test_partitions_encode_like_the_whole(partitions, options, orders):
    encoded = dd.from_pandas(orders, partitions).nnstd.fit_transform("paid", **options)
    computed = encoded.compute()
    assert_frame_equal(computed, orders.nnstd.fit_transform("paid", **options), atol=1e-5)
    assert computed.nnstd.spec == encoded.nnstd.spec
    assert computed.dtypes.equals(encoded.dtypes)


def test_categories_that_differ_by_partition(orders):
    frame = dd.from_pandas(orders, 12).astype({"code": "category"})
    encoded = frame.nnstd.fit_transform(drop=["total", "items", "day"])
    assert_frame_equal(encoded.compute(), orders[["code", "paid"]].nnstd.fit_transform())
    assert list(encoded.nnstd.inverse_transform().compute()["code"]) == list(orders["code"])


def test_empty_partitions(orders):
    frame = dd.from_pandas(orders, 12)
    late = frame[frame["code"] == "other"]
    assert_frame_equal(late.nnstd.fit_transform().compute(), orders[500:].nnstd.fit_transform(), atol=1e-5)


def test_transform_is_lazy_but_checks_the_columns_at_once(orders):
    spec = orders.nnstd.fit()
    encoded = dd.from_pandas(orders.assign(code="new"), 2).nnstd.transform(spec, "error")
    with pytest.raises(nnstd.NnstdError, match="'new'"):
        encoded.compute()
    with pytest.raises(nnstd.NnstdError, match="'total'"):
        dd.from_pandas(orders.drop(columns="total"), 2).nnstd.transform(spec)
    with pytest.raises(nnstd.NnstdError, match="already encoded"):
        encoded.nnstd.fit_transform()


def test_two_specs_do_not_share_a_result(orders):
    frame = dd.from_pandas(orders[["total"]], 2)
    specs = [(orders[["total"]] * factor).nnstd.fit() for factor in (1, 2)]
    first, second = dd.compute(*(frame.nnstd.transform(spec, unknown="ignore") for spec in specs))
    assert [first.nnstd.spec, second.nnstd.spec] == specs
    assert not first.equals(second)


@pytest.mark.parametrize(
    "spread",
    [
        lambda frame: dd.from_pandas(frame, 2),
        lambda frame: dd.from_pandas(frame["rooms__z"], 2).to_frame(),
        lambda frame: dd.from_map(pd.DataFrame.copy, [frame]),
        lambda frame: dd.from_delayed([dask.delayed(frame, pure=True)]),
    ],
    ids=["from_pandas", "a series", "from_map", "from_delayed"],
)
def test_frames_with_equal_values_keep_their_own_specs(spread):
    sources = [pd.DataFrame({"rooms": rooms}) for rooms in ([2, 4], [20, 40])]
    encoded = [source.nnstd.fit_transform() for source in sources]
    assert encoded[0].equals(encoded[1])
    frames = list(map(spread, encoded))
    assert [frame.nnstd.spec for frame in frames] == [frame.nnstd.spec for frame in encoded]
    decoded = dd.compute(*(frame.nnstd.inverse_transform() for frame in frames))
    assert [list(frame["rooms"]) for frame in decoded] == [[2, 4], [20, 40]]


def test_a_frame_with_no_spec_does_not_borrow_one():
    encoded = pd.DataFrame({"rooms": [2, 4]}).nnstd.fit_transform()
    bare = encoded.copy()
    bare.attrs = {}
    frames = [dd.from_pandas(frame, 2) for frame in (encoded, bare)]
    with pytest.raises(nnstd.NnstdError, match="attach"):
        frames[1].nnstd.inverse_transform()


def test_frames_with_equal_text_keep_their_files_decimal_marks():
    frames = [pd.DataFrame({"size": ["1,234", "2,345", "3,456"]}) for _ in range(2)]
    for frame, semicolons in zip(frames, (True, False), strict=True):
        frame.attrs = Conventions(text_file=True, semicolons=semicolons).as_attrs()
    spread = [dd.from_pandas(frame, 1) for frame in frames]
    assert [frame.compute().attrs for frame in spread] == [frame.attrs for frame in frames]


def test_a_parquet_folder_has_the_spec_and_one_schema(orders, tmp_path):
    options = {"target": "paid", "codings": {"items": "raw", "paid": "index"}}
    encoded = dd.from_pandas(orders, 6).nnstd.fit_transform(**options)
    encoded.to_parquet(tmp_path / "encoded")
    assert (
        nnstd.Spec.load(tmp_path / "encoded") == pd.read_parquet(tmp_path / "encoded").nnstd.spec == encoded.nnstd.spec
    )
    expected = orders.nnstd.fit_transform(**options)
    assert_frame_equal(nnstd.read(tmp_path / "encoded"), expected, check_dtype=False, atol=1e-5)
    dd.read_parquet(tmp_path / "encoded").nnstd.inverse_transform().to_parquet(tmp_path / "decoded")
    assert_frame_equal(pd.read_parquet(tmp_path / "decoded"), orders, check_dtype=False, check_names=False)


@pytest.mark.parametrize("reader", [{}, {"filesystem": "arrow"}])
def test_parts_of_an_earlier_run_are_not_decoded(reader, orders, tmp_path):
    orders, folder = orders[["total"]].dropna(), str(tmp_path / "encoded")
    dd.from_pandas(orders * 7, 4).nnstd.fit_transform().to_parquet(folder)
    encoded = dd.from_pandas(orders, 2).nnstd.fit_transform()
    encoded.to_parquet(folder)
    mixed = dd.read_parquet(folder, **reader)
    for frame in (mixed, mixed[["total__z"]].repartition(npartitions=1)):
        with pytest.raises(nnstd.NnstdError, match=r"one spec.*overwrite=True"):
            frame.nnstd.inverse_transform()
    encoded.to_parquet(folder, overwrite=True)
    decoded = dd.read_parquet(folder, **reader).nnstd.inverse_transform().compute()
    np.testing.assert_allclose(decoded["total"].sort_index(), orders["total"], atol=0.005, rtol=0)


def test_joined_frames_of_two_specs_are_not_decoded(orders):
    frames = [(orders[["total"]] * factor).nnstd.fit_transform() for factor in (1, 7)]
    with pytest.raises(nnstd.NnstdError, match="one spec"):
        dd.from_map(lambda at: frames[at], [0, 1], enforce_metadata=False).nnstd.inverse_transform().compute()


def test_attach_after_csv(orders, tmp_path):
    encoded = dd.from_pandas(orders[["paid"]], 2).nnstd.fit_transform()
    again = dd.read_csv(encoded.to_csv(tmp_path / "*.csv", index=False))
    with pytest.raises(nnstd.NnstdError, match="attach"):
        again.nnstd.inverse_transform()
    assert again.nnstd.attach(encoded.nnstd.spec).compute().nnstd.spec == encoded.nnstd.spec


def test_the_inverse_of_a_selection(orders):
    encoded = dd.from_pandas(orders, 4).nnstd.fit_transform("paid")
    decoded = encoded[encoded["total__missing"] == 0][["paid__no", "paid__yes"]].nnstd.inverse_transform().compute()
    assert list(decoded["paid"]) == list(orders["paid"][100:])
    assert decoded.attrs == {}


def test_a_cluster_that_loses_a_worker(orders, tmp_path):
    distributed = pytest.importorskip("distributed")

    def die_once(partition, mark):
        if partition.index[0] == 300 and not Path(mark).exists():
            Path(mark).touch()
            os._exit(1)
        return partition

    def fragile(mark):
        frame = dd.from_pandas(orders, 12)
        return frame.map_partitions(die_once, str(tmp_path / mark), meta=frame._meta)

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path / "dask")}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster),
    ):
        spec = fragile("in fit").nnstd.fit("paid")
        fragile("in transform").nnstd.transform(spec).to_parquet(tmp_path / "encoded")
    assert (tmp_path / "in fit").exists()
    assert (tmp_path / "in transform").exists()
    assert nnstd.Spec.load(tmp_path / "encoded") == spec
    found = pd.read_parquet(tmp_path / "encoded").sort_index()
    assert_frame_equal(found, orders.nnstd.fit_transform("paid"), check_names=False, atol=1e-5)
