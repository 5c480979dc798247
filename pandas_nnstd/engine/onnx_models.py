"""Reading a user's ONNX model, and bringing it into a form that can be set into another graph."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
import onnx.version_converter
from google.protobuf.message import DecodeError, EncodeError
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_tensor, uses_external_data

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.storage.paths import PathName, as_path

OPSET = 18
_MOST_BYTES = 2**31 - 1  # of a protobuf message


def read_model(path: PathName) -> Any:
    """Without the weights that it keeps in other files."""
    try:
        return onnx.load_model_from_string(as_path(path).read_bytes())
    except DecodeError:
        raise NnstdError("it is not an ONNX model.", "Export it again.", source=as_path(path)) from None


def load_model(path: str | os.PathLike[str]) -> Any:
    """With all its weights, which are measured before they are read."""
    model, folder = read_model(path), Path(path).expanduser().absolute().parent
    outside = [tensor for tensor in _tensors(model) if uses_external_data(tensor)]
    try:
        check_size(model, sum(_stored_bytes(tensor, folder) for tensor in outside))
        for tensor in outside:
            load_external_data_for_tensor(tensor, str(folder))
            tensor.data_location = onnx.TensorProto.DEFAULT
            del tensor.external_data[:]
    except NnstdError:
        raise
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise NnstdError(
            f"its weights are in another file, which cannot be read ({error}).",
            "Copy that file into the network's folder, or export the network again.",
            source=path,
        ) from None
    return model


def check_size(model: Any, more: int = 0) -> None:
    """Refuse a model that could not be written, once it has grown by `more` bytes."""
    try:
        fits = more <= _MOST_BYTES and model.ByteSize() + more <= _MOST_BYTES
    except EncodeError:
        fits = False
    if not fits:
        raise NnstdError(
            "With the network's weights, the model is over 2 GB, which is the most that one ONNX file holds.",
            "Keep dense weights in a data file: pass onnx.load(path, load_external_data=False) to to_onnx, "
            "and save the result in the folder of that file.",
        )


def complaint(model: Any) -> str | None:
    """What onnx's checker finds wrong with the model."""
    try:
        onnx.checker.check_model(model)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return str(error).splitlines()[0]
    return None


def mergeable(original: Any) -> Any:
    """A copy with dense weights, in `OPSET` or a later one."""
    check_size(original, sum(_dense_bytes(each) for each in _sparse_tensors(original)))
    model = onnx.ModelProto()
    model.CopyFrom(original)
    _make_dense(model)
    for each in model.opset_import:
        each.domain = "" if each.domain == "ai.onnx" else each.domain
    version = min((each.version for each in model.opset_import if not each.domain), default=OPSET)
    if version >= OPSET:
        return model
    try:
        raised = onnx.version_converter.convert_version(_inlined(model), OPSET)
    except (RuntimeError, onnx.version_converter.ConvertError, onnx.shape_inference.InferenceError) as error:
        raise NnstdError(
            f"The network's opset {version} cannot be raised ({error}).", f"Export it with opset {OPSET} or later."
        ) from None
    # Older converters forget in which file a tensor's values are.
    outside = {tensor.name: tensor for tensor in _tensors(model) if tensor.name and uses_external_data(tensor)}
    for tensor in _tensors(raised):
        if tensor.name in outside:
            tensor.CopyFrom(outside[tensor.name])
    return raised


def _inlined(model: Any) -> Any:
    """The converter drops a model's functions, so their calls are replaced by their nodes."""
    if not model.functions:
        return model
    versions = {each.domain: each.version for each in model.opset_import}
    for function in model.functions:
        for each in function.opset_import:
            if each.domain not in versions:
                model.opset_import.append(each)
            # The inliner skips a function of another version, though its operators must be the same in both.
            each.version = versions.setdefault(each.domain, each.version)
    return onnx.inliner.inline_local_functions(model)


def _make_dense(model: Any) -> None:
    """The converter takes no sparse tensors, and a runtime makes them dense anyway."""
    for body in _bodies(model):
        if isinstance(body, onnx.GraphProto):
            body.initializer.extend(map(_dense, body.sparse_initializer))
            del body.sparse_initializer[:]
        for node in body.node:
            if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("sparse_tensor"):
                node.attribute[0].CopyFrom(onnx.helper.make_attribute("value", _dense(node.attribute[0].sparse_tensor)))


def _dense(sparse: Any) -> Any:
    values, places = onnx.numpy_helper.to_array(sparse.values), onnx.numpy_helper.to_array(sparse.indices)
    array = np.full(tuple(sparse.dims), "" if values.dtype == object else 0, values.dtype)
    array[tuple(places.T) if places.ndim == 2 else np.unravel_index(places, array.shape)] = values
    return onnx.numpy_helper.from_array(array, sparse.values.name)


def _dense_bytes(sparse: Any) -> int:
    return int(math.prod(sparse.dims) * onnx.helper.tensor_dtype_to_np_dtype(sparse.values.data_type).itemsize)


def _stored_bytes(tensor: Any, folder: Path) -> int:
    where = ExternalDataInfo(tensor)
    available = (folder / where.location).stat().st_size - (where.offset or 0)
    if available < (where.length or 0):
        raise ValueError(f"{where.location} is cut short")
    return where.length or available


def _bodies(model: Any) -> Iterator[Any]:
    """All that holds nodes: the graph, the functions, and the branches and loops in them."""
    waiting = [model.graph, *model.functions]
    while waiting:
        yield (body := waiting.pop())
        for setting in _settings(body):
            waiting += [setting.g] if setting.HasField("g") else setting.graphs


def _settings(body: Any) -> Iterator[Any]:
    return (setting for node in body.node for setting in node.attribute)


def _sparse_tensors(model: Any) -> Iterator[Any]:
    for body in _bodies(model):
        yield from getattr(body, "sparse_initializer", ())
        yield from (setting.sparse_tensor for setting in _settings(body) if setting.HasField("sparse_tensor"))


def _tensors(model: Any) -> Iterator[Any]:
    for body in _bodies(model):
        yield from getattr(body, "initializer", ())
        for setting in _settings(body):
            yield from [setting.t] if setting.HasField("t") else setting.tensors
    for sparse in _sparse_tensors(model):
        yield from (sparse.values, sparse.indices)
