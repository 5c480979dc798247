"""The exported graph, in the real onnxruntime. The contract runs it for each kind and coding."""

import json
import operator
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pandas_nnstd as nnstd
from pandas_nnstd.backends.columns import Backend
from pandas_nnstd.backends.graph import Graph
from pandas_nnstd.backends.tensor import described
from pandas_nnstd.cli import main
from pandas_nnstd.codings import Target
from tests.helpers import mixed_table, one, run_onnx

pytestmark = [pytest.mark.extras, pytest.mark.filterwarnings("ignore::pandas_nnstd.NnstdWarning")]
STORED = Path(__file__).parents[1] / "stored" / "format-1"


def agrees(spec, frame):
    computed = run_onnx(spec.to_onnx(), spec.onnx_inputs(frame))["X"]
    assert_allclose(computed, frame.nnstd.transform(spec)[spec.feature_names].astype(float), rtol=1e-6, atol=1e-6)


def linear(weights, rows="rows", opset=17):
    def described(name, width):
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [rows, width])

    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("MatMul", ["X", "age"], ["probabilities"])],  # names that the outer graph has too
        "linear",
        [described("X", weights.shape[0])],
        [described("probabilities", weights.shape[1])],
        [onnx.numpy_helper.from_array(weights.astype("float32"), "age")],
    )
    return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)], ir_version=8)


def test_the_graph_has_every_operation_of_its_own():
    assert {name for name in vars(Backend) if not name.startswith("_")} <= set(vars(Graph))


def test_plain_inputs():
    spec = pd.DataFrame({"age": [30, 50, None], "town": ["Lyon", "Oslo", "Rome"]}).nnstd.fit()
    inputs = {"age": np.array([45, np.nan, np.inf]), "town": np.array(["Oslo", "Nowhere", ""], object)}
    assert run_onnx(spec.to_onnx(), inputs)["X"].tolist() == [[0.5, 0, 1, 0], [0, 1, 0, 0], [0, 1, 0, 0]]


@pytest.mark.parametrize(
    "zone", ["Europe/Oslo", "America/St_Johns", "Australia/Lord_Howe", "Africa/Casablanca", "+05:30"]
)
def test_zones_across_their_clock_changes(zone):
    spec = one(pd.date_range("2023-01-01", periods=999, freq="13h", tz=zone)).nnstd.fit(preset="tuned")
    for start in ("1969-06-01", "2024-01-01", "2099-10-01"):
        half_hours = pd.date_range(start, periods=17_600, freq="30min", tz="UTC")
        agrees(spec, one(half_hours.append(half_hours - pd.Timedelta(seconds=1))))


def test_no_operator_needs_a_recent_runtime():
    operators = {node.op_type for node in mixed_table(200).nnstd.fit(preset="tuned").to_onnx().graph.node}
    assert "Sin" in operators and "Cos" not in operators


@pytest.mark.parametrize("coding", ["z", "minmax", "robust", "log", "ramps", "quantile"])
@pytest.mark.parametrize("unit", [1e-50, -1e-50, 1e-42, 1e-150])
def test_numbers_too_small_for_float32(coding, unit):
    frame = one(np.random.default_rng(0).uniform(3, 9, 50) * (abs(unit) if coding == "log" else unit))
    agrees(frame.nnstd.fit(codings={"c": coding}), frame)


@pytest.mark.parametrize("step", [operator.add, operator.sub, operator.mul, operator.truediv])
@pytest.mark.parametrize("number", [1e-50, -1e-50, 1 + 1e-9, 1 - 1e-9])
@pytest.mark.parametrize("reflected", [False, True])
def test_the_runtime_drops_no_step_that_matters_only_in_float64(step, number, reflected):
    def formula(values):
        return abs(step(number, abs(values)) if reflected else step(abs(values), number))

    graph, values = Graph("n/", lambda column, suffix: column), np.array([3e-50, 1e-50, 7.0])
    outputs = [described(formula(graph.input("x", float)).name, values.dtype, ["rows"])]
    model = onnx.helper.make_model(
        onnx.helper.make_graph(graph.nodes, "step", graph.inputs, outputs, graph.constants),
        opset_imports=[onnx.helper.make_opsetid("", 18)],
        ir_version=8,
    )
    assert run_onnx(model, {"x": values})[outputs[0].name].tolist() == formula(values).tolist()


def words(rng, count, known=300):
    return [f"w{number}" for number in rng.integers(0, known, count)]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("text", {}),
        ("text", {"preset": "tuned"}),
        ("text", {"codings": {"c": Target(by="pairs")}}),
        ("tags", {}),
        ("tags", {"preset": "tuned"}),
    ],
)
def test_a_long_cell_does_not_widen_every_row(kind, options):
    rng, cell = np.random.default_rng(0), " ".join if kind == "text" else list
    fitted = one([cell(words(rng, 4, 12)) for _ in range(400)] + [None])
    fitted["y"] = [str(each).count("w1 w2") + str(each).count("w3") + rng.normal(0, 0.1) for each in fitted["c"]]
    spec = fitted.nnstd.fit("y", kinds={"c": kind}, **options)
    long = [words(rng, 20_000), words(rng, 20_000, 12), words(rng, 150, 40), ["w1"] * 999, ["new"] * 999]
    frame = one([*map(cell, long), None, *fitted["c"]])
    assert spec.onnx_inputs(frame)["c"].shape[1] < (500 if options else 20)
    agrees(spec, frame)


def test_no_rows_of_tags():
    frame = one([["a", "b"], ["b"], ["a"]])
    agrees(frame.nnstd.fit(kinds={"c": "tags"}), frame[:0])


def test_rows_that_would_be_nearly_all_padding_are_refused():
    tags = [f"t{number}" for number in range(3000)]
    spec = one([tags, tags, ["t0"]]).nnstd.fit(kinds={"c": "tags"}, max_levels=3000)
    frame = one([["t0"]] * 20_000 + [tags])
    with pytest.raises(nnstd.NnstdError, match=r"'c'.*3,000 tags of the row at position 20,000.*fewer rows"):
        spec.onnx_inputs(frame)
    agrees(spec, frame[-3:])


def test_names_need_not_be_identifiers():
    names = ["X", "X_2", "", "a b/é", 7, "7", ("a", "b"), "nnstd/0", "probabilities"]
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(9, len(names))), columns=pd.Index(names, tupleize_cols=False)
    )
    spec = frame.nnstd.fit()
    assert list(spec.onnx_inputs(frame)) == [
        "X_3",
        "X_2",
        "_2",
        "a b/é",
        "7",
        "7_2",
        "a_b",
        "nnstd/0",
        "probabilities_2",
    ]
    agrees(spec, frame)


@pytest.mark.parametrize("levels", [["NA", "ZA", "US"], ["1.1", "1.10", None], [1, 2, 3], [True, False, None]])
def test_labels_are_spelled_for_the_graph_as_transform_matches_them(levels):
    spec = one(levels, object).nnstd.fit(codings={"c": "dummy"})
    agrees(spec, one([*levels, None, "NA", "null", " za", 1.1, "2.0", "TRUE"], object))


def test_specs_of_format_1():
    agrees(nnstd.Spec.load(STORED / "spec.json"), pd.read_csv(STORED / "source.csv", dtype=str, keep_default_na=False))
    agrees(nnstd.Spec.load(STORED / "shops" / "spec.json"), pd.read_parquet(STORED / "shops" / "new.parquet"))


@pytest.mark.parametrize("opset", [11, 19])
@pytest.mark.parametrize(
    "codings",
    [
        *({"town": each} for each in ("dummy", "index", "effects")),
        *({"price": each} for each in ("z", "log", "minmax", "raw")),
        {"member": "sigmoid"},
        {"grade": "ordinal"},
        {"count": "index"},
        {"price": "z", "town": "dummy", "member": "binary"},
    ],
)
def test_predictions_are_decoded_in_the_graph(codings, opset):
    frame = mixed_table(200).dropna()
    encoded = frame.nnstd.fit_transform(list(codings), codings=codings)
    spec, (X, _) = encoded.nnstd.spec, encoded.nnstd.xy()
    width = len(spec.classes) if "index" in codings.values() else len(spec.target_names)
    weights = np.random.default_rng(0).normal(0, 0.5, (X.shape[1], width))
    outputs = run_onnx(spec.to_onnx(linear(weights, opset=opset)), spec.onnx_inputs(frame))
    scores = pd.DataFrame(X @ weights.astype("float32"))
    expected = pd.DataFrame(spec.decode(scores, logits=True if "member" in codings else None))
    for name, column in expected.items():
        assert outputs[name].tolist() == (
            pytest.approx(column.tolist(), rel=1e-4, abs=1e-4) if name == "price" else column.tolist()
        )
    if len(codings) == 1 and {"dummy", "index", "sigmoid"} & set(codings.values()):
        assert_allclose(outputs["probabilities"], spec.probabilities(scores, logits=True), atol=1e-6)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (linear(np.ones((9, 4))), "takes .*9.* gives 5"),
        (linear(np.ones((5, 3))), "gives .*3.* take 4"),
        (linear(np.ones((5, 4)), rows=1), "rows is fixed.*dynamic_shapes"),
        (np.ones((5, 4)), "torch.onnx.export"),
        (Path(__file__), "not an ONNX model"),
    ],
)
def test_a_network_that_does_not_fit(voters, network, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        voters.nnstd.fit("party").to_onnx(network)


SERVER = """
import json, sys
import numpy as np, onnxruntime
request = json.load(sys.stdin)
types = dict.fromkeys(request["text"], object)
inputs = {name: np.array(values, types.get(name, float)) for name, values in request["inputs"].items()}
labels, chances = onnxruntime.InferenceSession(sys.argv[1]).run(["grade", "probabilities"], inputs)
assert not {"pandas", "torch", "pandas_nnstd"} & set(sys.modules)
print(json.dumps([labels.tolist(), chances.tolist()]))
"""


def test_a_vector_with_any_nan_is_missing():
    spec = pd.DataFrame({"v": [[1.0, 2.0], [3.0, 5.0], None]}).nnstd.fit()
    computed = run_onnx(spec.to_onnx(), {"v": np.array([[np.nan, np.nan], [np.nan, 1], [1, np.nan]])})["X"]
    assert computed.tolist() == [[0, 0, 1]] * 3


def test_the_command_exports_the_same_graph(voters, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    spec = voters.nnstd.fit("party")
    spec.save("spec.json")
    network = linear(np.ones((len(spec.feature_names), len(spec.target_names))))
    onnx.save(network, "network.onnx")
    assert main(["export", "spec.json", "-o", "alone.onnx"]) == 0
    assert onnx.load("alone.onnx") == spec.to_onnx()
    assert main(["export", "spec.json", "--network", "network.onnx", "--no-logits", "-o", "model.onnx"]) == 0
    assert onnx.load("model.onnx") == spec.to_onnx(network, logits=False) != spec.to_onnx(network)
    assert main(["export", "spec.json", "--network", "network.onnx", "-o", "network.onnx"]) == 2
    assert main(["export", "spec.json", "--network", "spec.json", "-o", "bad.onnx"]) == 2
    assert "not an ONNX model" in capfd.readouterr().err
    assert onnx.load("network.onnx") == network and not Path("bad.onnx").exists()


def test_one_file_serves_a_trained_network_without_us(tmp_path):
    torch = pytest.importorskip("torch")  # the other tests also run with the oldest onnx, which its exporter refuses
    from pandas_nnstd.torch import InputLayer

    frame = mixed_table(400).assign(
        note=lambda rows: [f"a {grade} grade for box no{n}" for n, grade in enumerate(rows["grade"])]
    )
    encoded = frame.nnstd.fit_transform("grade", preset="tuned", codings={"town": "index", "grade": "index"})
    spec, (X, y) = encoded.nnstd.spec, map(torch.from_numpy, encoded.nnstd.xy())
    torch.manual_seed(0)
    network = torch.nn.Sequential(first := InputLayer(spec), torch.nn.Linear(first.out_features, 3))
    optimizer = torch.optim.Adam(network.parameters(), 0.1)
    for _ in range(100):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(X), y).backward()
        optimizer.step()
    exported = torch.onnx.export(network.eval(), (X[:2],), dynamic_shapes=({0: "rows"},), verbose=False)
    onnx.save(spec.to_onnx(exported), tmp_path / "model.onnx")
    assert nnstd.Spec.load(tmp_path / "model.onnx") == spec

    inputs = spec.onnx_inputs(frame)
    request = {
        "inputs": {name: each.tolist() for name, each in inputs.items()},
        "text": [name for name, each in inputs.items() if each.dtype == object],
    }
    labels, chances = json.loads(
        subprocess.check_output(
            [sys.executable, "-c", SERVER, tmp_path / "model.onnx"], input=json.dumps(request), text=True
        )
    )
    assert labels == spec.decode(network(X)).tolist() == frame["grade"].tolist()
    assert_allclose(chances, spec.probabilities(network(X), logits=True), atol=1e-5)
