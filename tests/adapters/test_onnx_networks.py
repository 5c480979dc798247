"""Networks as other libraries write them, set into a spec's graph and run in the real onnxruntime."""

import os

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pandas as pd
import pytest
import skl2onnx
from numpy.testing import assert_allclose
from onnx import helper, numpy_helper
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC

import pandas_nnstd as nnstd
from pandas_nnstd.cli import main
from tests.helpers import mixed_table, run_onnx

pytestmark = [pytest.mark.extras, pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")]
FRAME = pd.DataFrame({"a": [1.5, 2.5, 4.0, 8.0], "b": [3.5, 1.0, 7.0, 2.0], "y": [10.5, 20.0, 15.0, 40.0]})
WEIGHTS = np.array([[0], [2]], "float32")


@pytest.fixture
def spec():
    return FRAME.nnstd.fit("y")


def parsed(nodes, opset=17, functions="", imports=""):
    return onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": {opset}, "own": 1{imports}]>'
        f"network (float[rows, 2] X) => (float[rows, 1] Y) {{ {nodes} }} {functions}"
    )


def dense_network():
    network = parsed("Y = MatMul(X, W)")
    network.graph.initializer.append(numpy_helper.from_array(WEIGHTS, "W"))
    return network


def sparse(places=(1,), shape=(2, 1)):
    values = numpy_helper.from_array(np.array([2], "float32"), "W")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(places, "int64"), "places"), shape)


def assert_applies_weights(spec, model):
    expected = spec.decode(FRAME.nnstd.transform(spec).nnstd.xy()[0] @ WEIGHTS)
    assert_allclose(run_onnx(model, spec.onnx_inputs(FRAME))["y"], expected, rtol=1e-6)


@pytest.mark.parametrize(("opset", "of_functions"), [(13, 13), (17, 17), (17, 15), (18, 18), (19, 19)])
def test_local_functions(spec, opset, of_functions):
    header = f'<domain: "own", opset_import: ["": {of_functions}, "own": 1]>'
    functions = f"""
        {header} Outer (x) => (y) {{ y = own.Inner(x) }}
        {header} Inner (x) => (y) {{ w = Constant<value = float[2, 1] {{0, 2}}>() y = MatMul(x, w) }}
    """
    assert_applies_weights(spec, spec.to_onnx(parsed("Y = own.Outer(X)", opset, functions)))


@pytest.mark.parametrize("opset", [13, 18])
@pytest.mark.parametrize("places", [[1], [[1, 0]]])
@pytest.mark.parametrize("where", ["initializer", "constant", "branch"])
def test_sparse_weights(spec, opset, places, where):
    network = parsed("Y = MatMul(X, W)", opset)
    if where == "initializer":
        network.graph.sparse_initializer.append(sparse(places))
    elif where == "constant":
        network.graph.node.insert(0, helper.make_node("Constant", [], ["W"], sparse_value=sparse(places)))
    else:
        branches = """
            then_branch = yes () => (float[rows, 1] A) { A = MatMul(X, W) },
            else_branch = no () => (float[rows, 1] B) { B = MatMul(X, W) }
        """
        network = parsed(f"C = Constant<value = bool {{1}}>() Y = If(C) <{branches}>", opset)
        for branch in network.graph.node[1].attribute:
            branch.g.sparse_initializer.append(sparse(places))
    before = network.SerializeToString()
    assert_applies_weights(spec, spec.to_onnx(network))
    assert network.SerializeToString() == before


def test_a_network_that_would_not_load_once_joined(spec):
    nodes = """
        I = ArgMax<axis = 1>(X)
        S = ai.onnx.ml.LabelEncoder<classes_strings = ["a", "b"]>(I)
        Y = Cast<to = 1>(I)
    """
    with pytest.raises(nnstd.NnstdError, match=r"cannot be joined.*ai.onnx.ml 2"):
        spec.to_onnx(parsed(nodes, imports=', "ai.onnx.ml": 1'))


@pytest.fixture
def stored(tmp_path):
    path = tmp_path / "net.onnx"
    onnx.save(dense_network(), path, save_as_external_data=True, location="net.onnx.data", size_threshold=0)
    return path


def test_weights_in_a_data_file_come_along(spec, stored):
    model = spec.to_onnx(stored)
    os.remove(f"{stored}.data")
    assert_applies_weights(spec, model)


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 4)])
def test_a_data_file_that_is_gone_or_cut_short(spec, stored, damage, tmp_path, capfd):
    damage(f"{stored}.data")
    with pytest.raises(nnstd.NnstdError, match=r"net\.onnx\.data.*Copy that file"):
        spec.to_onnx(stored)
    spec.save(tmp_path / "spec.json")
    assert main(["export", str(tmp_path / "spec.json"), "--network", str(stored), "-o", str(tmp_path / "m.onnx")]) == 2
    assert "Copy that file" in capfd.readouterr().err


def test_a_network_over_2_gb_keeps_its_data_file(spec, tmp_path):
    network, size = parsed("I = Constant<value = int64[2] {0, 1}>() W = Gather(T, I) Y = MatMul(X, W)"), 2**31 + 4096
    table = network.graph.initializer.add(name="T", dims=[size // 4, 1], data_type=onnx.TensorProto.FLOAT)
    table.data_location = onnx.TensorProto.EXTERNAL
    table.external_data.add(key="location", value="net.onnx.data")
    table.external_data.add(key="length", value=str(size))
    (path := tmp_path / "net.onnx").write_bytes(network.SerializeToString())
    (data := tmp_path / "net.onnx.data").write_bytes(WEIGHTS.tobytes())
    os.truncate(data, size)  # the zeros take no room on disk
    with pytest.raises(nnstd.NnstdError, match=r"over 2 GB.*load_external_data=False"):
        spec.to_onnx(path)

    onnx.save(spec.to_onnx(onnx.load(path, load_external_data=False)), tmp_path / "model.onnx")
    assert nnstd.Spec.load(tmp_path / "model.onnx") == spec
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # or it copies the table
    session, inputs = onnxruntime.InferenceSession(str(tmp_path / "model.onnx"), options), spec.onnx_inputs(FRAME)
    assert_allclose(session.run(["y"], inputs)[0], run_onnx(spec.to_onnx(dense_network()), inputs)["y"])
    del session
    data.unlink()


def test_sparse_weights_that_are_over_2_gb_when_dense(spec):
    network = dense_network()
    network.graph.sparse_initializer.append(sparse(shape=(2**20, 2**20)))
    with pytest.raises(nnstd.NnstdError, match="over 2 GB"):
        spec.to_onnx(network)


def encoded(target, coding=None):
    frame = mixed_table(200).dropna()
    spec = frame.nnstd.fit(target, codings={target: coding} if coding else None)
    return frame, spec, frame.nnstd.transform(spec).nnstd.xy()[0]


def converted(estimator, X, **options):
    return skl2onnx.to_onnx(estimator, X[:1], target_opset={"": 17, "ai.onnx.ml": 3}, options=options or None)


@pytest.mark.parametrize(
    "classifier",
    [
        LogisticRegression(),
        RandomForestClassifier(2, random_state=0),
        MLPClassifier(4, max_iter=20, random_state=0),
        KNeighborsClassifier(4),  # with ties
    ],
    ids=lambda each: type(each).__name__,
)
@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize("by_number", [True, False])
@pytest.mark.parametrize(("target", "coding"), [("grade", "index"), ("grade", "ordinal"), ("member", "sigmoid")])
def test_classifiers_of_skl2onnx(classifier, zipmap, by_number, target, coding):
    frame, spec, X = encoded(target, coding)
    classes = list(spec.classes)  # low, mid, high, which scikit-learn sorts otherwise
    y = np.array([classes.index(each) if by_number else each for each in frame[target]])
    outputs = run_onnx(spec.to_onnx(converted(classifier.fit(X, y), X, zipmap=zipmap)), spec.onnx_inputs(frame))
    assert outputs[target].tolist() == [classes[each] if by_number else each for each in classifier.predict(X)]
    chances = pd.DataFrame(classifier.predict_proba(X), columns=classes if by_number else classifier.classes_)
    assert_allclose(outputs["probabilities"], chances.reindex(columns=classes), atol=1e-5)


@pytest.mark.parametrize("classifier", [SVC(C=100), LinearSVC(), RidgeClassifier()], ids=str)
def test_a_classifier_without_chances_gives_its_own_label(classifier):
    frame, spec, X = encoded("member")
    classifier.fit(X, frame["member"])
    outputs = run_onnx(spec.to_onnx(converted(classifier, X)), spec.onnx_inputs(frame))
    assert outputs["member"].tolist() == classifier.predict(X).tolist()


def test_a_classifier_of_other_classes(spec):
    frame, of_grades, X = encoded("grade")
    for y in (frame["town"], frame["flag"], frame["grade"].astype(str).str.upper()):
        with pytest.raises(nnstd.NnstdError, match=r"classifier has \d classes.*'low'.*every class"):
            of_grades.to_onnx(converted(LogisticRegression().fit(X, y), X))
    with pytest.raises(nnstd.NnstdError, match="one target, which is categorical"):
        spec.to_onnx(converted(LogisticRegression().fit(X[:, :2], frame["flag"]), X[:, :2]))


def test_a_regressor_of_skl2onnx(spec):
    X, y = FRAME.nnstd.transform(spec).nnstd.xy()
    regressor = LinearRegression().fit(X, y)
    computed = run_onnx(spec.to_onnx(converted(regressor, X)), spec.onnx_inputs(FRAME))["y"]
    assert_allclose(computed, spec.decode(regressor.predict(X)), rtol=1e-5)
