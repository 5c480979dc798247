"""Values that stand for ONNX tensors: an operator on them adds a node."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pandas_nnstd.errors import missing_extra

try:
    from onnx import helper, numpy_helper
except ModuleNotFoundError as error:
    raise missing_extra("onnx", "onnx") from error

Dtype: TypeAlias = np.dtype[Any]
BOOL, INTEGER, FLOAT, STRING = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64), np.dtype(object)
_COMPARISONS = frozenset({"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"})
_FLOAT32_TINY, _FLOAT32_STEP = 2.0**-126, 2.0**-23


def _operator(name: str, reflected: bool = False) -> "Callable[[Tensor, Any], Tensor]":
    def apply(self: "Tensor", other: Any) -> "Tensor":
        return self.nodes.binary(name, *((other, self) if reflected else (self, other)))

    return apply


class Tensor:
    __array_ufunc__ = None  # so that numpy's numbers leave the operation to this class

    def __init__(self, nodes: "Nodes", name: str, dtype: Dtype, ndim: int) -> None:
        self.nodes, self.name, self.dtype, self.ndim = nodes, name, dtype, ndim

    __add__, __radd__ = _operator("Add"), _operator("Add", reflected=True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    __and__, __or__ = _operator("And"), _operator("Or")
    __lt__, __le__ = _operator("Less"), _operator("LessOrEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterOrEqual")
    __eq__ = _operator("Equal")  # type: ignore[assignment]

    def __neg__(self) -> "Tensor":
        return self.nodes.node("Neg", [self], self.dtype, self.ndim)

    def __abs__(self) -> "Tensor":
        return self.nodes.node("Abs", [self], self.dtype, self.ndim)

    def __invert__(self) -> "Tensor":
        return self.nodes.node("Not", [self], BOOL, self.ndim)

    def __getitem__(self, outputs: int | slice) -> "Tensor":
        if isinstance(outputs, int):
            return self.nodes.gather(self, self.nodes.constant(outputs))
        ends = (self.nodes.constant(np.array([end])) for end in (outputs.start, outputs.stop))
        return self.nodes.node("Slice", [self, *ends], self.dtype, self.ndim)

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot branch on its values. Use xp.where.")


class Nodes:
    """Collects a graph's parts. The names that it makes start with `prefix`."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.inputs: list[Any] = []
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._made: dict[Any, Tensor] = {}
        self._numbers: dict[str, Any] = {}  # the constants that hold a single float, by name
        self._first_input: Tensor | None = None

    def add_input(self, name: str, dtype: Dtype, shape: Sequence[int | str]) -> Tensor:
        self.inputs.append(described(name, dtype, shape))
        tensor = Tensor(self, name, dtype, len(shape))
        self._first_input = tensor if self._first_input is None else self._first_input
        return tensor

    @property
    def row_count(self) -> Tensor:
        assert self._first_input is not None
        return self.node("Shape", [self._first_input], INTEGER, 1, end=1)

    def constant(self, value: Any, dtype: Dtype | None = None) -> Tensor:
        if isinstance(value, Tensor):
            return value
        array = np.asarray(value, dtype)
        if array.dtype.kind in "iu" and array.dtype != np.uint8:  # bytes are a table that must stay small
            array = array.astype(INTEGER)
        key = (array.dtype, array.shape, tuple(array.flat) if array.dtype == STRING else array.tobytes())
        if key not in self._made:
            self._made[key] = Tensor(self, f"{self.prefix}{len(self._made)}", array.dtype, array.ndim)
            self.constants.append(initializer(self._made[key].name, array))
            if array.dtype == FLOAT and array.size == 1:
                self._numbers[self._made[key].name] = array
        return self._made[key]

    def node(
        self, operator: str, inputs: Sequence[Tensor], dtype: Dtype, ndim: int, outputs: int = 1, **settings: Any
    ) -> Tensor:
        """The node's first output. A node that is there already is not made again."""
        names = [tensor.name for tensor in inputs]
        key = (operator, *names, repr(settings))
        if key not in self._made:
            self._made[key] = result = Tensor(self, f"{self.prefix}{len(self._made)}", dtype, ndim)
            results = [result.name, *(f"{result.name}_{number}" for number in range(1, outputs))]
            self.nodes.append(helper.make_node(operator, names, results, **settings))
        return self._made[key]

    def cast(self, values: Tensor, dtype: Dtype) -> Tensor:
        if values.dtype == dtype:
            return values
        return self.node("Cast", [values], dtype, values.ndim, to=helper.np_dtype_to_tensor_dtype(dtype))

    def alike(self, left: Any, right: Any, floats: bool = False) -> tuple[Tensor, Tensor]:
        """Both as tensors of one type."""
        kinds = {(each.dtype if isinstance(each, Tensor) else np.asarray(each).dtype).kind for each in (left, right)}
        dtype = FLOAT if floats or "f" in kinds else BOOL if kinds == {"b"} else INTEGER
        first, second = (self.cast(self.constant(each, dtype), dtype) for each in (left, right))
        return first, second

    def binary(self, operator: str, left: Any, right: Any) -> Tensor:
        left, right = self.alike(left, right, floats=operator == "Div")
        if operator in ("Add", "Mul") and left.name in self._numbers:
            left, right = right, left
        if (number := self._numbers.get(right.name)) is not None:
            # onnxruntime drops a step that would change nothing in float32, such as x - 1e-50 or x / 1.00000001.
            # With the signs turned, the result is the same to the last bit and the step stays.
            if operator in ("Add", "Sub") and 0 < abs(number.item()) < _FLOAT32_TINY:
                operator, left, right = "Sub", self.constant(number if operator == "Add" else -number), -left
            elif operator in ("Mul", "Div") and 0 < abs(number.item() - 1) < _FLOAT32_STEP:
                left, right = -left, self.constant(-number)
        return self.node(
            operator, [left, right], BOOL if operator in _COMPARISONS else left.dtype, max(left.ndim, right.ndim)
        )

    def gather(self, table: Any, positions: Tensor, axis: int = 0) -> Tensor:
        table, positions = self.constant(table), self.cast(positions, INTEGER)
        return self.node("Gather", [table, positions], table.dtype, table.ndim - 1 + positions.ndim, axis=axis)

    def reduce(self, operator: str, values: Tensor, axis: int) -> Tensor:
        return self.node(operator, [values, self.constant(np.array([axis]))], values.dtype, values.ndim - 1, keepdims=0)

    def unsqueeze(self, values: Tensor, axis: int) -> Tensor:
        return self.node("Unsqueeze", [values, self.constant(np.array([axis]))], values.dtype, values.ndim + 1)

    def transpose(self, matrix: Tensor) -> Tensor:
        return self.node("Transpose", [matrix], matrix.dtype, 2, perm=[1, 0])

    def stack(self, blocks: Sequence[Tensor]) -> Tensor:
        """A matrix of floats with a row per output."""
        floats = [self.cast(block, FLOAT) for block in blocks]
        return self.node(
            "Concat", [each if each.ndim > 1 else self.unsqueeze(each, 0) for each in floats], FLOAT, 2, axis=0
        )


def initializer(name: str, array: Any) -> Any:
    return numpy_helper.from_array(array, name)


def described(name: str, dtype: Dtype, shape: Sequence[int | str]) -> Any:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), list(shape))
