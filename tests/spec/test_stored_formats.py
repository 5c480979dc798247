"""Files that a release wrote open, whole, in every later release. Never rewrite those in tests/stored.

For each format there are the source rows, their spec, and the encoded rows with that spec inside.
format-1/shops holds one more table, in every other form that release 0.1.0 could store, and format-2/tuned a spec
that learned from its target and was extended.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.kinds import KINDS
from tests.helpers import run_onnx

STORED = Path(__file__).parents[1] / "stored"
SHOPS = STORED / "format-1" / "shops"
TUNED = STORED / "format-2" / "tuned"
LAST_RELEASED = 2
FORMAT_1_CODINGS = "z minmax log raw flag robust quantile ple asinh ramps binary effects dummy sigmoid index calendar"


@pytest.fixture(params=range(1, LAST_RELEASED + 1))
def stored(request):
    folder = STORED / f"format-{request.param}"
    source = pd.read_csv(folder / "source.csv", dtype=str, keep_default_na=False)
    return source, nnstd.Spec.load(folder / "spec.json"), pd.read_parquet(folder / "encoded.parquet")


def test_the_spec_gives_the_stored_numbers(stored):
    source, spec, encoded = stored
    assert encoded.nnstd.spec == spec
    again = source.nnstd.transform(spec)
    assert list(again) == list(encoded)
    expected = np.hstack(encoded.nnstd.xy())
    assert_allclose(np.hstack(again.nnstd.xy()), expected, rtol=1e-6, atol=1e-7)
    rows = [spec.transform_row(row, with_target=True) for row in source.to_dict("records")]
    assert_allclose(rows, expected, rtol=1e-6, atol=1e-7)


def test_the_stored_rows_decode_to_their_source(stored):
    source, _, encoded = stored
    back = encoded.nnstd.inverse_transform()
    numbers = ["z", "minmax", "log", "raw", "flag", "robust", "quantile", "ple", "tuned"]
    assert_frame_equal(back[numbers], source[numbers].apply(pd.to_numeric), check_exact=True)
    labels = ["id", "binary", "effects", "dummy", "sigmoid", "class"]
    assert back[labels].fillna("").to_numpy().tolist() == source[labels].to_numpy().tolist()
    assert back["day"].dt.strftime("%d/%m/%Y").tolist() == source["day"].tolist()


def test_format_1_covers_every_coding_that_it_had():
    path = STORED / "format-1" / "spec.json"
    assert json.loads(path.read_bytes())["format"] == 1
    used = nnstd.Spec.load(path).describe()["coding"].dropna().str.split(" + ", regex=False).explode()
    assert set(used) == set(FORMAT_1_CODINGS.split())


def test_the_last_released_format_covers_every_kind_and_coding():
    path = STORED / f"format-{LAST_RELEASED}" / "spec.json"
    assert json.loads(path.read_bytes())["format"] == LAST_RELEASED
    described = nnstd.Spec.load(path).describe()
    assert set(described["kind"].dropna()) == set(KINDS)
    assert set(described["coding"].dropna().str.split(" + ", regex=False).explode()) == set(nnstd.codings.REGISTRY) - {
        "line"
    }


def shops(name):
    return pd.read_parquet(SHOPS / f"{name}.parquet")


def assert_same_numbers(found, expected):
    assert list(found) == list(expected)
    assert list(found["note"]) == list(expected["note"])
    numbers = (frame.drop(columns="note").to_numpy(float) for frame in (found, expected))
    assert_allclose(*numbers, rtol=1e-6, atol=1e-6)


@pytest.fixture(params=["spec.json", "encoded.parquet", "encoded.csv", "dask", "spec.pickle", "saved again"])
def shops_spec(request, tmp_path):
    if request.param == "saved again":
        nnstd.Spec.load(SHOPS / "spec.json").save(tmp_path / "spec.json")
        return nnstd.Spec.load(tmp_path / "spec.json")
    path = SHOPS / request.param
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else nnstd.Spec.load(path)


@pytest.mark.parametrize(("rows", "numbers"), [("source", "encoded"), ("new", "new-encoded")])
def test_the_spec_in_any_form_gives_the_stored_numbers(rows, numbers, shops_spec):
    assert_same_numbers(shops(rows).nnstd.transform(shops_spec, "ignore"), shops(numbers))
    one_by_one = [shops_spec.transform_row(row, "ignore", with_target=True) for row in shops(rows).to_dict("records")]
    assert_allclose(one_by_one, shops(numbers).drop(columns="note").to_numpy(float), rtol=1e-6, atol=1e-6)


def assert_are_the_shops(decoded):
    source = shops("source")
    for name in ("note", "year", "snapshot", "opened", "town", "sales"):
        assert list(decoded[name]) == list(source[name])
    assert list(decoded["brand"][:20]) == list(source["brand"][:20])  # the others were pooled
    assert list(decoded["price"]) == [float(price[:-2].replace(".", "").replace(",", ".")) for price in source["price"]]


@pytest.mark.parametrize("name", ["encoded.parquet", "encoded.csv", "dask"])
def test_encoded_rows_in_any_form_open_and_decode(name):
    encoded = nnstd.read(SHOPS / name)
    assert_same_numbers(encoded, shops("encoded"))
    assert_are_the_shops(encoded.nnstd.inverse_transform())


def test_dask_decodes_its_folder():
    dd = pytest.importorskip("dask.dataframe")
    pytest.importorskip("pandas_nnstd.dask")
    assert_are_the_shops(dd.read_parquet(SHOPS / "dask").nnstd.inverse_transform().compute())


def test_a_pickled_standardizer():
    pytest.importorskip("sklearn")
    fitted = pickle.loads((SHOPS / "standardizer.pickle").read_bytes())
    expected = shops("new-encoded").drop(columns=["note", "sales"])
    assert list(fitted.get_feature_names_out()) == list(expected)
    assert_allclose(fitted.transform(shops("new")), expected.to_numpy(float), rtol=1e-6, atol=1e-6)
    assert fitted.get_params()["max_levels"] == 4


def assert_gives_the_stored_outputs(network, spec):
    X = pytest.importorskip("torch").from_numpy(shops("source").nnstd.transform(spec).nnstd.xy()[0])
    assert_allclose(network(X).detach(), np.loadtxt(SHOPS / "network-outputs.txt"), atol=1e-5)


def test_a_checkpoint(shops_spec):
    torch = pytest.importorskip("torch")
    from pandas_nnstd.torch import InputLayer

    layer = InputLayer(shops_spec)
    network = torch.nn.Sequential(layer, torch.nn.Linear(layer.out_features, 2))
    network.load_state_dict(torch.load(SHOPS / "checkpoint.pt", weights_only=True))
    assert_gives_the_stored_outputs(network, shops_spec)


def test_a_network_that_was_pickled_whole():
    network = pytest.importorskip("torch").load(SHOPS / "network.pt", weights_only=False)
    assert_gives_the_stored_outputs(network, nnstd.Spec.load(SHOPS / "spec.json"))


@pytest.fixture(params=["as stored", "saved again"])
def tuned_spec(request):
    spec = nnstd.Spec.load(TUNED / "spec.json")
    return spec if request.param == "as stored" else nnstd.Spec.from_json(spec.to_json().encode())


def test_format_2_keeps_its_folds_for_fitted_and_new_rows(tuned_spec):
    source, expected = (
        pd.read_parquet(TUNED / "source.parquet"),
        pd.read_parquet(TUNED / "encoded.parquet").nnstd.xy()[0],
    )
    assert_allclose(source.nnstd.transform(tuned_spec, "ignore").nnstd.xy()[0], expected, atol=1e-7)
    assert_allclose(tuned_spec.transform_rows(source.to_dict("records"), "ignore"), expected, atol=1e-6)
    assert_allclose(
        source.nnstd.transform(source[:300].nnstd.extend(tuned_spec), "ignore").nnstd.xy()[0], expected, atol=0.1
    )


@pytest.mark.extras
def test_format_2_exports_and_loads_its_checkpoints(tuned_spec):
    import torch

    from pandas_nnstd.torch import InputLayer

    inputs = tuned_spec.onnx_inputs(pd.read_parquet(TUNED / "source.parquet"), "ignore")
    expected = pd.read_parquet(TUNED / "encoded.parquet").nnstd.xy()[0]
    assert_allclose(run_onnx(tuned_spec.to_onnx(), inputs)["X"], expected, atol=1e-6)
    for checkpoint in torch.load(TUNED / "checkpoints.pt", weights_only=True).values():
        InputLayer(tuned_spec).load_state_dict(checkpoint)
    assert pickle.loads((TUNED / "standardizer.pickle").read_bytes()).get_params()["groups"] is None
