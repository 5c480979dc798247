"""A layout as an ONNX model, alone or around a network."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from pandas_nnstd.backends.graph import Graph
from pandas_nnstd.backends.tensor import FLOAT, STRING, Tensor, described
from pandas_nnstd.engine.folds import LATER, Marks, row_folds
from pandas_nnstd.engine.graph_inputs import FEATURES, GROUP, PROBABILITIES, GraphNames
from pandas_nnstd.engine.network import Network
from pandas_nnstd.engine.onnx_models import OPSET, read_model
from pandas_nnstd.engine.predictions import checked_targets
from pandas_nnstd.errors import NnstdError
from pandas_nnstd.kinds.base import NEW_ROW, Cells, Field, RowFolds
from pandas_nnstd.kinds.context import Unencoded
from pandas_nnstd.layout.base import Layout, output_names
from pandas_nnstd.storage import ATTRS_KEY
from pandas_nnstd.storage.paths import AnyPath
from pandas_nnstd.tables.groups import NO_GROUP

import onnx  # isort: skip  (the backend above says how to install it)

_LABEL_OPSET = 2  # of ai.onnx.ml, for LabelEncoder
_IR_VERSION = 8  # the oldest that has the opset, so that older runtimes load the file


class _Model:
    def __init__(self, layout: Layout) -> None:
        self.names, prefix = GraphNames(layout), "nnstd/"
        while any(name.startswith(prefix) for name in self.names.taken):
            prefix = f"_{prefix}"
        self.graph = Graph(prefix, self.names.of)
        self.outputs: list[Any] = []

    def add_output(self, name: str, tensor: Tensor, shape: Sequence[int | str]) -> None:
        self.graph.nodes.append(onnx.helper.make_node("Identity", [tensor.name], [name]))
        self.outputs.append(described(name, tensor.dtype, shape))

    def add_classifier(self, target: Field, predicted: Tensor, chances: Tensor, dtype: np.dtype[Any]) -> None:
        """A classifier gives its class and a chance for each, whatever the target's coding."""
        graph, classes = self.graph, target.classes or ()
        self.add_output(self.names.of(target.name), graph.gather(_class_table(classes), predicted), ["rows"])
        self.add_output(PROBABILITIES, graph.cast(graph.transpose(chances), dtype), ["rows", len(classes)])

    def add_predictions(self, targets: Sequence[Field], scores: Tensor, logits: bool, dtype: np.dtype[Any]) -> None:
        graph, classified = self.graph, sum(target.classes is not None for target in targets)
        ends = accumulate((target.score_count for target in targets), initial=0)
        for target, (start, stop) in zip(targets, pairwise(ends), strict=True):
            predicted = target.predict(graph, scores[start:stop], logits)
            if target.classes is not None:
                predicted = graph.gather(_class_table(target.classes), predicted)
            self.add_output(self.names.of(target.name), predicted, ["rows"])
            if chances := target.probabilities(graph, scores[start:stop], logits):
                name = PROBABILITIES if classified == 1 else self.names.of(target.name, PROBABILITIES)
                self.add_output(
                    name, graph.cast(graph.transpose(graph.stack(chances)), dtype), ["rows", len(target.classes or ())]
                )


def _class_table(classes: Sequence[Any]) -> Any:
    """The classes in their own type if they share one, and then what stands for none."""
    types = set(map(type, classes))
    if types <= {int, float} and float in types:
        return np.array([*classes, np.nan], FLOAT)
    if types == {bool} or (types == {int} and all(abs(each) < 2**63 for each in classes)):
        return np.array([*classes, False if types == {bool} else -1])
    return np.array([*map(str, classes), ""], STRING)


def _folds(layout: Layout, graph: Graph, cells: dict[Field, Cells]) -> RowFolds:
    marks = Marks()
    if isinstance(layout.time, Unencoded):
        marks = marks._replace(times=graph.optional_input(layout.time.name, LATER))
    if isinstance(layout.groups, Unencoded):
        marks = marks._replace(groups=graph.as_integers(graph.optional_input(layout.groups.name, NO_GROUP, GROUP)))
    keys = (field.fold_key(graph, each) for field, each in cells.items())
    return row_folds(graph, layout, keys, marks.with_features(graph, layout, cells))


def to_onnx(layout: Layout, text: str, network: Any, logits: bool) -> Any:
    """`text` is the spec's JSON, which rides in the model's metadata."""
    model, width = _Model(layout), len(output_names(layout.features))
    graph = model.graph
    cells = {field: field.graph_cells(graph) for field in layout.features}
    fold = _folds(layout, graph, cells) if layout.learning else NEW_ROW
    blocks = [block for field, each in cells.items() for block in field.encode(graph, each, fold)]
    features = graph.transpose(graph.cast(graph.stack(blocks), layout.dtype))
    opsets, functions, version = {"": OPSET, "ai.onnx.ml": _LABEL_OPSET}, [], _IR_VERSION
    inner = None
    if network is None:
        model.add_output(FEATURES, features, ["rows", width])
    else:
        targets = checked_targets(layout, logits)
        inner = Network(network, width, targets)
        scores = inner.applied(graph, features)
        if inner.is_classifier:
            model.add_classifier(targets[0], inner.predicted(graph), scores, layout.dtype)
        else:
            model.add_predictions(targets, scores, logits, layout.dtype)
        opsets |= {each.domain: max(each.version, opsets.get(each.domain, 0)) for each in inner.model.opset_import}
        functions, version = list(inner.model.functions), max(version, inner.model.ir_version)
    result = onnx.helper.make_model(
        onnx.helper.make_graph(graph.nodes, "nnstd", graph.inputs, model.outputs, graph.constants),
        opset_imports=[onnx.helper.make_opsetid(*each) for each in opsets.items()],
        functions=functions,
        ir_version=version,
        producer_name="pandas-nnstd",
    )
    onnx.helper.set_model_props(result, {ATTRS_KEY: text})
    if inner is not None:
        inner.check_within(result)
    return result


def stored_in_model(path: AnyPath) -> str:
    """The spec's JSON in an ONNX file."""
    stored = {each.key: each.value for each in read_model(path).metadata_props}
    if ATTRS_KEY not in stored:
        raise NnstdError("it holds no spec.", "Name a model that a spec exported, or a JSON spec.", source=path)
    return str(stored[ATTRS_KEY])
