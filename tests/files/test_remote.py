"""Paths in object storage and on the web, against servers on loopback."""

import functools
import http.server
import io
import itertools
import threading
import traceback

import boto3
import numpy as np
import pandas as pd
import pytest
from moto.core import enable_iam_authentication
from moto.server import DomainDispatcherApplication, create_backend_app
from pandas.testing import assert_frame_equal
from werkzeug.serving import make_server

import pandas_nnstd as nnstd
from pandas_nnstd.cli import main

pytestmark = pytest.mark.extras

SECRET = "a-secret-of-the-test"
FRAME = pd.DataFrame({"x": np.sin(range(40)).round(3), "town": ["Oslo", "Lyon"] * 20, "y": np.cos(range(40)).round(3)})
NUMBERS = itertools.count()


class Store:
    """An S3 server that counts the bytes that it sends, and can hang up on uploads."""

    def __init__(self):
        self.sent, self.hangs_up = 0, False
        self._moto = DomainDispatcherApplication(create_backend_app)
        self.server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self.address = f"http://127.0.0.1:{self.server.port}"
        self.client = boto3.client("s3", "us-east-1", None, True, None, self.address, "key", SECRET)
        self.options = {"key": "key", "secret": SECRET, "endpoint_url": self.address}

    def _answer(self, request, respond):
        if self.hangs_up and request["REQUEST_METHOD"] == "PUT":
            request["wsgi.input"].read(10)
            request["werkzeug.socket"].shutdown(2)
            raise ConnectionResetError
        body = list(self._moto(request, respond))
        self.sent += sum(map(len, body)) * (request["REQUEST_METHOD"] == "GET")
        return body

    def put(self, url, content):
        bucket, _, key = url.removeprefix("s3://").partition("/")
        self.client.put_object(Bucket=bucket, Key=key, Body=content)
        return url


@pytest.fixture(scope="module")
def store():
    made = Store()
    threading.Thread(target=made.server.serve_forever, daemon=True).start()
    yield made
    made.server.shutdown()


@pytest.fixture
def bucket(store, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    store.client.create_bucket(Bucket=(name := f"bucket{next(NUMBERS)}"))
    return f"s3://{name}"


@pytest.mark.parametrize("writer", ["to_csv", "to_parquet", "to_feather", "to_json", "to_excel"])
def test_each_format_gives_what_the_local_file_gives(writer, store, bucket, tmp_path):
    local = tmp_path / ("a.xlsx" if writer == "to_excel" else "a")
    getattr(FRAME, writer)(local, **({"orient": "records"} if writer == "to_json" else {}))
    url = store.put(f"{bucket}/in/a", local.read_bytes())
    assert_frame_equal(nnstd.read(url, storage_options=store.options), nnstd.read(local))


def test_folders_and_patterns(store, bucket):
    for town, rows in FRAME.groupby("town"):
        store.put(f"{bucket}/t/town={town}/0.parquet", rows.drop(columns="town").to_parquet(index=False))
    whole = nnstd.read(f"{bucket}/t/", storage_options=store.options)
    assert whole["town"].tolist() == sorted(FRAME["town"])
    assert nnstd.read(f"{bucket}/t/*/*.parquet", storage_options=store.options)["x"].tolist() == whole["x"].tolist()


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.csv.gz"])
def test_there_and_back(name, store, bucket):
    source, options = store.put(f"{bucket}/a.parquet", FRAME.to_parquet()), {"storage_options": store.options}
    spec = nnstd.fit(source, "y", **options)
    spec.save(f"{bucket}/spec.json", **options)
    nnstd.transform_file(source, f"{bucket}/{name}", spec, **options)
    assert nnstd.Spec.load(f"{bucket}/{name}", **options) == nnstd.Spec.load(f"{bucket}/spec.json", **options) == spec
    assert_frame_equal(nnstd.read(f"{bucket}/{name}", **options).nnstd.inverse_transform(), FRAME, check_dtype=False)
    assert SECRET not in spec.to_json()
    with pytest.raises(nnstd.NnstdError, match="would replace"):
        nnstd.transform_file(source, source, spec, **options)


def test_the_spec_of_a_graph(store, bucket):
    spec = FRAME.nnstd.fit("y")
    assert nnstd.Spec.load(store.put(f"{bucket}/a.onnx", spec.to_onnx().SerializeToString()), store.options) == spec


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stream(workers, store, bucket):
    torch = pytest.importorskip("torch")
    from pandas_nnstd.torch import stream

    batches = stream(store.put(f"{bucket}/a", FRAME.to_parquet()), FRAME.nnstd.fit("y"), storage_options=store.options)
    loader = torch.utils.data.DataLoader(batches, batch_size=None, num_workers=workers, timeout=60 * workers)
    assert sum(len(X) for X, _ in loader) == len(FRAME)


def test_the_command(store, bucket, monkeypatch, capfd):
    import fsspec.config

    monkeypatch.setitem(fsspec.config.conf, "s3", store.options)
    source = store.put(f"{bucket}/a.csv", FRAME.to_csv(index=False))
    assert main(["fit", source, "-o", f"{bucket}/spec.json"]) == 0
    assert main(["encode", source, "--spec", f"{bucket}/spec.json", "-o", f"{bucket}/out.parquet"]) == 0
    assert main(["describe", f"{bucket}/spec.json"]) == 0
    assert "Oslo" in capfd.readouterr().out
    assert nnstd.read(f"{bucket}/out.parquet").shape == (40, 3)


def test_parquet_is_read_by_ranges(store, bucket):
    wide = pd.DataFrame(np.random.default_rng(0).random((20_000, 40))).rename(columns=str)
    url, before = store.put(f"{bucket}/a.parquet", content := wide.to_parquet()), store.sent
    assert nnstd.fit(url, drop=list(wide)[1:], storage_options=store.options).feature_names == ["0__z"]
    assert store.sent - before < len(content) / 10


def test_a_missing_key(store, bucket):
    with pytest.raises(nnstd.NnstdError, match=r"absent\.csv: it was not found"):
        nnstd.read(f"{bucket}/absent.csv", storage_options=store.options)


def test_a_refused_login(store, bucket):
    url = store.put(f"{bucket}/a.csv", FRAME.to_csv())
    with enable_iam_authentication(), pytest.raises(nnstd.NnstdError, match=r"refused.*storage_options") as caught:
        nnstd.read(url, storage_options=store.options)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_dropped_upload_leaves_the_earlier_file(store, bucket, monkeypatch):
    url = store.put(f"{bucket}/out.parquet", FRAME.to_parquet())
    monkeypatch.setattr(store, "hangs_up", True)
    once = store.options | {"config_kwargs": {"retries": {"max_attempts": 0}}}
    with pytest.raises(nnstd.NnstdError, match="its store failed"):
        nnstd.transform_file(FRAME, url, FRAME.nnstd.fit(), storage_options=once)
    assert_frame_equal(nnstd.read(url, storage_options=store.options), FRAME)


def test_a_web_address_keeps_its_secrets(tmp_path):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://user:{SECRET}@127.0.0.1:{server.server_port}/{{}}?token={SECRET}"
        found = nnstd.read(url.format("a.csv"))
        with pytest.raises(nnstd.NnstdError, match=r"b\.csv") as caught:
            nnstd.read(url.format("b.csv"))
        server.shutdown()
    assert_frame_equal(found, pd.read_csv(io.StringIO(FRAME.to_csv(index=False)), dtype=found["x"].dtype))
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_an_unknown_store():
    with pytest.raises(nnstd.NnstdError, match="Protocol not known"):
        nnstd.read("nostore://a.csv")
