"""A user's ONNX network, checked against a spec and set into its graph."""

import copy
import os
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import onnx
import onnx.compose

from pandas_nnstd.backends.graph import Graph
from pandas_nnstd.backends.tensor import STRING, Tensor
from pandas_nnstd.engine.onnx_models import OPSET, check_size, complaint, load_model, mergeable
from pandas_nnstd.errors import NnstdError, show_some
from pandas_nnstd.kinds.base import Field

_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE)
_REPACKING = ("Identity", "Cast", "Reshape", "Flatten", "Squeeze", "ZipMap")
_EXPORT_AGAIN = "Export a network that takes X as this spec gives it, for any number of rows."


class Network:
    """It must take `inputs` numbers a row, and give the scores of `targets`. A classifier gives a label and chances."""

    def __init__(self, network: Any, inputs: int, targets: Sequence[Field]) -> None:
        model = (
            load_model(network) if isinstance(network, str | os.PathLike) else getattr(network, "model_proto", network)
        )
        if not isinstance(model, onnx.ModelProto):
            raise NnstdError(
                f"network must be an ONNX model or its path, not {type(network).__name__}.",
                "Export it first, as with torch.onnx.export.",
            )
        self.model = mergeable(model)
        self._was_valid = complaint(model) is None
        self._order: list[int] = []  # of a classifier's chances
        if pair := _classifier_outputs(self.model.graph):
            self._label, self._labels = pair[0].name, _class_labels(self.model.graph, *pair)
            self._order = _class_order(self._labels, targets)
            _keep_only(self.model.graph, pair[1])
        self.is_classifier = pair is not None
        self._width = outputs = len(self._order) or sum(target.score_count for target in targets)
        graph = onnx.shape_inference.infer_shapes(self.model).graph
        weights = {each.name for each in graph.initializer}
        taken, given = [each for each in graph.input if each.name not in weights], list(graph.output)
        if len(taken) != 1 or len(given) != 1:
            raise NnstdError(
                f"The network has {len(taken)} inputs and {len(given)} outputs, and needs one of each.",
                f"{_EXPORT_AGAIN} A classifier may give both a label and its probabilities, as skl2onnx's do.",
            )
        self._input, self._output = taken[0], given[0]
        if len(sizes := _sizes(self._input)) == 2 and sizes[0] is not None and sizes[1] in (inputs, None):
            raise NnstdError(
                f"The network takes {_shape(self._input)}: its number of rows is fixed.",
                'Export it for any number, as torch does with dynamic_shapes=[{0: "rows"}].',
            )
        if self._input.type.tensor_type.elem_type not in _FLOATS or not _fits(self._input, inputs):
            raise NnstdError(
                f"The network takes {_shape(self._input)}, and the spec gives {inputs} floats a row.", _EXPORT_AGAIN
            )
        if not (_fits(self._output, outputs) or (outputs == 1 and len(_sizes(self._output)) == 1)):
            raise NnstdError(
                f"The network gives {_shape(self._output)}, and the spec's targets take {outputs} scores a row.",
                "Export the network that was trained under this spec.",
            )

    def applied(self, graph: Graph, features: Tensor) -> Tensor:
        """The scores, with a column for each row of `features`."""
        prefix = _prefix(graph)
        inner = onnx.compose.add_prefix(self.model, prefix, rename_functions=False).graph
        dtype = onnx.helper.tensor_dtype_to_np_dtype(self._input.type.tensor_type.elem_type)
        graph.nodes.append(
            onnx.helper.make_node("Identity", [graph.cast(features, dtype).name], [prefix + self._input.name])
        )
        graph.nodes += inner.node
        graph.constants += inner.initializer
        scores = graph.as_floats(Tensor(graph, prefix + self._output.name, np.dtype(np.float16), 2))
        shape = graph.node(
            "Concat", [graph.row_count, graph.constant(np.array([self._width]))], np.dtype(np.int64), 1, axis=0
        )
        scores = graph.transpose(graph.node("Reshape", [scores, shape], scores.dtype, 2, allowzero=1))
        return graph.gather(scores, graph.constant(self._order)) if self._order else scores

    def predicted(self, graph: Graph) -> Tensor:
        """The number of the class that an applied classifier names. With ties or raw scores, it is not the highest."""
        labels = [self._labels[position] for position in self._order] if self._labels else self._order
        named = Tensor(graph, _prefix(graph) + self._label, STRING, 1)
        named = graph.node("Reshape", [named, graph.row_count], STRING, 1, allowzero=1)
        text = graph.node("Cast", [named], STRING, 1, to=onnx.TensorProto.STRING)
        return graph.codes(text, {str(label): number for number, label in enumerate(labels)}, -1)

    def check_within(self, merged: Any) -> None:
        """Refuse a result that would not load. Runtimes take more than the checker does, so only new faults count."""
        check_size(merged)
        if self._was_valid and (fault := complaint(merged)):
            raise NnstdError(
                f"The network cannot be joined to the spec's graph ({fault}).",
                f"Export it with opset {OPSET} or later, and ai.onnx.ml 2 or later.",
            )


def _prefix(graph: Graph) -> str:
    return f"{graph.prefix}network/"


def _classifier_outputs(graph: Any) -> tuple[Any, Any] | None:
    """The label and the chances, by the names that skl2onnx and its kin give them."""
    for label, chances in permutations(graph.output) if len(graph.output) == 2 else ():
        if "label" in label.name and "probabilit" in chances.name:
            return label, chances
    return None


def _steps_back(graph: Any, name: str) -> Iterator[Any]:
    """The node that makes a value and, as long as they only repack it, those before."""
    for node in reversed(graph.node):
        if name in node.output:
            yield node
            if node.op_type not in _REPACKING:
                return
            name = node.input[0]


def _keep_only(graph: Any, chances: Any) -> None:
    """Make the whole matrix of chances the one output."""
    output, steps = copy.deepcopy(chances), list(_steps_back(graph, chances.name))
    for position, node in reversed(list(enumerate(steps))):
        # The first makes a dict of each row. The second keeps one of a linear model's two scores.
        if node.op_type == "ZipMap" or (node.op_type == "ArrayFeatureExtractor" and "raw_scores" in node.input[0]):
            output = onnx.helper.make_tensor_value_info(node.input[0], onnx.TensorProto.FLOAT, None)
            for step in steps[: position + 1]:
                graph.node.remove(step)
            break
    del graph.output[:]
    graph.output.append(output)


def _class_labels(graph: Any, label: Any, chances: Any) -> list[Any] | None:
    """The labels of a classifier's chances. None stands for class numbers."""
    tables = {each.name: each for each in graph.initializer}
    for node in (*_steps_back(graph, label.name), *_steps_back(graph, chances.name)):
        if node.op_type in ("ArrayFeatureExtractor", "Gather") and node.input[0] in tables:
            return [
                each if isinstance(each, str) else int(each)
                for each in onnx.numpy_helper.to_array(tables[node.input[0]]).flat
            ]
        for setting in node.attribute:
            if setting.name.startswith("classlabels_") and (setting.ints or setting.strings):
                return list(setting.ints) or [each.decode() for each in setting.strings]
    if label.type.tensor_type.elem_type == onnx.TensorProto.STRING:
        raise NnstdError(
            "The classifier does not tell which label each of its probabilities is for.",
            "Train it on the labels' numbers in spec.classes.",
        )
    return None


def _class_order(labels: list[Any] | None, targets: Sequence[Field]) -> list[int]:
    """For each of the target's classes, the position of its chance."""
    if len(targets) != 1 or (classes := targets[0].classes) is None:
        raise NnstdError(
            "The network is a classifier, so the spec needs one target, which is categorical.",
            "Export the network that was trained under this spec.",
        )
    positions = list(range(len(classes)))
    if labels is None or labels == positions:
        return positions
    if len(labels) == len(classes):
        are_text = isinstance(labels[0], str)
        wanted = list(map(str, classes)) if are_text else classes
        if set(wanted) == set(labels):
            return [labels.index(each) for each in wanted]
        if labels == [-1, 1]:  # the values of y under a coding for two classes
            return positions
    raise NnstdError(
        f"The classifier has {len(labels)} classes ({show_some(labels)}), "
        f"and the spec has {len(classes)} ({show_some(classes)}).",
        "Train it on rows that have every class, with the target's own labels or their numbers in spec.classes.",
    )


def _sizes(value: Any) -> list[int | None]:
    return [size.dim_value if size.HasField("dim_value") else None for size in value.type.tensor_type.shape.dim]


def _fits(value: Any, width: int) -> bool:
    """Whether it is a matrix of that width with any number of rows, so far as it says."""
    return not value.type.tensor_type.HasField("shape") or _sizes(value) in ([None, width], [None, None])


def _shape(value: Any) -> str:
    sizes = ", ".join("any" if size is None else str(size) for size in _sizes(value))
    return f"{onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)} of the shape [{sizes}]"
