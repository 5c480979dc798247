"""Batches from a table that is read as the network trains, and the weights of rows."""

import copy
import gc
import io
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from torch.utils.data import DataLoader

import pandas_nnstd as nnstd
from pandas_nnstd.torch import dataset, spool, stream, streaming
from pandas_nnstd.torch.shares import share_of_rank
from tests.helpers import mixed_table

pytestmark = pytest.mark.extras

ROWS = 1001
TABLE = mixed_table(ROWS).assign(y=np.arange(ROWS) + 0.5, w=np.arange(ROWS) % 7 / 8)
SPEC = TABLE.nnstd.fit("y", codings={"y": "raw"}, passthrough="w")


@pytest.fixture(autouse=True)
def small_buffers(monkeypatch):
    monkeypatch.setattr(streaming, "_MOST_BUFFER_ROWS", 320)
    monkeypatch.setattr(spool, "_BLOCK_CELLS", 3000)


@pytest.fixture
def path(tmp_path):
    TABLE.to_parquet(tmp_path / "a.parquet", row_group_size=150)
    return tmp_path / "a.parquet"


def joined(batches):
    return [torch.cat(parts).numpy() for parts in zip(*batches, strict=True)]


def order_of(batches):
    return joined(batches)[1].ravel().astype(int).tolist()


def encoded(name):
    return lambda path: (nnstd.transform_file(path, path.with_name(name), SPEC) or path.with_name(name), None)


def two_files(path):
    TABLE[:400].to_parquet(path.with_name("part1.parquet"))
    TABLE[400:].iloc[:, ::-1].to_parquet(path.with_name("part2.parquet"))
    return path.with_name("part*"), SPEC


def semicolons(path):
    TABLE.to_csv(path.with_name("a.csv"), index=False, sep=";", decimal=",")
    return path.with_name("a.csv"), SPEC


SOURCES = {
    "parquet": lambda path: (path, SPEC),
    "two files": two_files,
    "semicolons": semicolons,
    "frame": lambda _: (TABLE, SPEC),
    "iterator": lambda path: (nnstd.read(path, chunksize=300), SPEC),
    "polars": lambda path: (pl.read_parquet(path), SPEC),
    "duckdb": lambda path: (duckdb.connect().read_parquet(str(path)), SPEC),
    "encoded parquet": encoded("out.parquet"),
    "encoded csv": encoded("out.csv"),
    "encoded frame with its spec": lambda _: (TABLE.nnstd.transform(SPEC), SPEC),
}


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("name", SOURCES)
def test_each_epoch_has_the_frames_rows(name, shuffle, path):
    batches = stream(*SOURCES[name](path), batch_size=64, shuffle=shuffle, weight="w")
    for _ in range(2):
        epoch = list(batches)
        assert [len(X) for X, _, _ in epoch] == [64] * (len(batches) - 1) + [ROWS % 64]
        order = order_of(epoch)
        assert sorted(order) == list(range(ROWS))
        assert (order != sorted(order)) == shuffle
        for found, expected in zip(joined(epoch), dataset(TABLE.nnstd.transform(SPEC), "w").tensors, strict=True):
            np.testing.assert_array_equal(found, expected.numpy()[order], strict=True)


@pytest.mark.parametrize(
    "loading",
    [{}, {"num_workers": 2}, {"num_workers": 2, "persistent_workers": True}],
    ids=["alone", "workers", "persistent workers"],
)
def test_a_seed_repeats_the_epochs_which_differ(loading, path):
    def epochs(seed, start=0):
        batches = stream(path, SPEC, 64, True, seed)
        batches.set_epoch(start)
        loader = DataLoader(batches, batch_size=None, **loading)
        return [order_of(loader) for _ in range(2 - start)]

    first, second = epochs(0)
    assert sorted(first) == sorted(second) == list(range(ROWS))
    assert first != second
    assert epochs(0, start=1) == [second] != epochs(1, start=1)


@pytest.mark.parametrize("context", multiprocessing.get_all_start_methods())
def test_workers_read_the_temporary_copy_in_a_new_order_each_epoch(context):
    batches = copy.deepcopy(stream(iter([TABLE]), SPEC, 64, True, 0))
    loader = DataLoader(batches, batch_size=None, num_workers=1, multiprocessing_context=context)
    first, second = order_of(loader), order_of(loader)
    assert sorted(first) == sorted(second) == list(range(ROWS))
    assert first != second


def saved_and_loaded(batches):
    torch.save(batches, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each)), saved_and_loaded])
@pytest.mark.parametrize("name", ["parquet", "frame"])
def test_a_copy_outlives_its_stream_and_counts_its_own_epochs(name, copied, path):
    def two_epochs(batches):
        return [order_of(DataLoader(batches, batch_size=None, num_workers=2)) for _ in range(2)]

    batches = stream(*SOURCES[name](path), 64, True, 0)
    batches.set_epoch(3)
    twin = copied(batches)
    first, second = two_epochs(batches)
    del batches
    gc.collect()
    assert two_epochs(twin) == [first, second]
    assert first != second
    assert sorted(first) == list(range(ROWS))


def files_open_in(folder):
    found = []
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            found.append(os.readlink(link))
    return [name for name in found if name.startswith(str(folder))]


@pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")
def test_the_temporary_copy_goes_with_the_last_stream_or_with_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    batches = copy.deepcopy(stream(TABLE, SPEC))
    gc.collect()
    assert len(files_open_in(tmp_path)) == 1
    del batches
    gc.collect()
    with pytest.raises(nnstd.NnstdError, match="Bern") as _kept:
        stream(iter([TABLE, TABLE.assign(town="Bern")]), SPEC, unknown="error")
    assert not files_open_in(tmp_path)


KILLED = """
import os, sys, pandas as pd
from pandas_nnstd.torch import stream

def chunks():
    yield from [rows] * 5
    os.kill(os.getpid(), int(sys.argv[1]))

rows = pd.DataFrame({"x": [0.5, 1.5, 4.0]})
complete = stream(rows, spec := rows.nnstd.fit())
stream(chunks(), spec)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_process_leaves_no_rows(name, tmp_path):
    """It dies with one copy complete and another half written."""
    number, settings = getattr(signal, name), os.environ | {"TMPDIR": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", KILLED, str(int(number))], env=settings, cwd=Path(__file__).parents[2])
    assert run.returncode == -number
    assert not [each for each in tmp_path.rglob("*") if each.is_file()]


@pytest.mark.parametrize("group_rows", [100, 3000, 8000])
def test_a_file_that_is_sorted_by_class_gives_mixed_batches(group_rows, tmp_path):
    frame = pd.DataFrame({"x": np.sin(np.arange(8000)), "kind": np.repeat(list("abcd"), 2000)})
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=group_rows)
    batches = stream(tmp_path / "a.parquet", frame.nnstd.fit("kind"), 200, shuffle=True, seed=0)
    shares = torch.stack([y.mean(dim=0) for _, y in batches])
    assert 0.1 < shares.min() < shares.max() < 0.4


@pytest.mark.parametrize(("ranks", "workers", "batch_size"), [(1, 1, 1), (2, 3, 2), (3, 2, 4), (4, 5, 7)])
def test_ranks_get_equally_many_batches_and_each_row_once(ranks, workers, batch_size):
    for total in range(ranks * batch_size, 100):
        given, counts = [], set()
        for share in (share_of_rank(total, batch_size, rank, ranks) for rank in range(ranks)):
            of_rank = []
            for rows, sizes in (share.of_worker(worker, workers) for worker in range(workers)):
                sizes = list(sizes)
                assert sum(sizes) == len(rows)
                given, of_rank = given + list(rows), of_rank + sizes
            assert 1 <= min(of_rank) <= max(of_rank) <= batch_size
            counts.add(len(of_rank))
        assert (given, counts) == (list(range(total)), {share.batches})


@pytest.mark.parametrize(("total", "batch_size", "message"), [(1, 8, "fewer ranks"), (5, 1, "larger batch_size")])
def test_rows_that_cannot_be_shared_evenly_are_refused(total, batch_size, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        share_of_rank(total, batch_size, 0, 2)


RANK = """
import datetime, json, sys, torch, pandas_nnstd as nnstd
from pandas_nnstd.torch import stream

folder, rank = sys.argv[1], int(sys.argv[2])
patience = datetime.timedelta(seconds=60)
torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", patience, world_size=2, rank=rank)
torch.manual_seed(rank)
spec = nnstd.Spec.load(f"{folder}/spec.json")
network = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(len(spec.feature_names), 1))
batches = stream(f"{folder}/a.parquet", spec, batch_size=100, shuffle=True)
epochs = []
for workers in (0, 1 + rank):
    epochs.append([])
    for X, y in torch.utils.data.DataLoader(batches, batch_size=None, num_workers=workers):
        (network(X) - y).square().mean().backward()
        epochs[-1].append(y.ravel().long().tolist())
print(json.dumps(epochs))
torch.distributed.destroy_process_group()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback device")
def test_two_ranks_train_in_step(path, monkeypatch):
    """1,001 rows are one more than five full batches for each, which would leave one rank waiting."""
    SPEC.save(path.with_name("spec.json"))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    command, root = [sys.executable, "-c", RANK, str(path.parent)], Path(__file__).parents[2]
    runs = [subprocess.Popen([*command, rank], stdout=subprocess.PIPE, text=True, cwd=root) for rank in "01"]
    printed = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    for one, other in zip(*(json.loads(text.splitlines()[-1]) for text in printed), strict=True):
        assert len(one) == len(other) == 6
        assert sorted(row for batch in one + other for row in batch) == list(range(ROWS))


def test_batches_with_no_target_with_class_numbers_and_with_no_rows(path):
    assert {len(batch) for batch in stream(TABLE.drop(columns="y"), SPEC)} == {1}
    _, y = next(iter(stream(TABLE, TABLE.nnstd.fit("grade", codings={"grade": "index"}))))
    assert (y.dtype, y.shape) == (torch.int64, (256,))
    assert list(stream(TABLE[:0], SPEC, shuffle=True)) == []


def test_new_labels_follow_unknown(path):
    TABLE.assign(town="Bern").to_parquet(path)
    with pytest.warns(nnstd.NnstdWarning, match="Bern") as caught:
        list(stream(path, SPEC))
    assert len(caught) == 1
    with pytest.raises(nnstd.NnstdError, match="Bern"):
        list(stream(path, SPEC, unknown="error"))


def test_labels_that_are_read_as_codes_are_matched_as_text_is(path):
    rows = TABLE.assign(town=["Bern"] + [" lyon", "OSLO", None, "N/A", "Graz"] * 200).astype({"member": "string"})
    rows.to_parquet(path)
    X, _ = joined(stream(path, SPEC, unknown="ignore"))
    np.testing.assert_array_equal(X, rows.nnstd.transform(SPEC, "ignore").nnstd.xy()[0])


def test_a_file_that_is_replaced_between_epochs_is_refused(path):
    batches = stream(path, SPEC)
    TABLE[::-1].to_parquet(path)
    with pytest.raises(nnstd.NnstdError, match="changed while"):
        list(batches)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (TABLE, {}, "no spec.*spec="),
        (TABLE.drop(columns="size"), {"spec": SPEC}, "lacks.*'size'"),
        (TABLE.nnstd.fit_transform(), {"spec": SPEC}, "already encoded"),
        (TABLE, {"spec": SPEC, "batch_size": 0}, "batch_size"),
        (TABLE, {"spec": SPEC, "weight": "size"}, r"passthrough=\['size'\]"),
        (TABLE, {"spec": SPEC, "weight": "v"}, "weight= names 'v'"),
    ],
)
def test_what_cannot_be_streamed_is_refused_at_once(source, options, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        stream(source, **options)


def test_a_dataset_with_weights():
    rows = TABLE.nnstd.transform(SPEC)
    for frame, name in ((rows, "w"), (rows.assign(added=rows["w"]), "added")):
        X, _, weights = next(iter(DataLoader(dataset(frame, weight=name), batch_size=5)))
        assert X.shape == (5, len(SPEC.feature_names))
        assert (weights.dtype, weights.tolist()) == (torch.float32, list(TABLE["w"][:5]))


@pytest.mark.parametrize("wrong", [np.nan, -1, np.inf, 1e300, "heavy"])
def test_a_weight_must_be_a_number_of_0_or_more(wrong):
    rows = TABLE[:3].assign(w=[1, wrong, 2])
    with pytest.raises(nnstd.NnstdError, match="Column 'w'"):
        dataset(rows.nnstd.transform(SPEC), weight="w")
    with pytest.raises(nnstd.NnstdError, match="Column 'w'"):
        stream(rows, SPEC, weight="w")
