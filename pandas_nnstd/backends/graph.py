"""The backend that writes a formula down as ONNX nodes, in float64 and with standard operators only."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.backends.columns import Backend
from pandas_nnstd.backends.tensor import BOOL, FLOAT, INTEGER, STRING, Nodes, Tensor, initializer
from pandas_nnstd.parsing.times import NO_ZONE, offset_changes


class GraphBags(NamedTuple):
    """A row of codes for each cell, with each code at most once, and -1 elsewhere."""

    codes: Tensor


class Graph(Nodes, Backend):
    """`input_name` gives the name of a column's input, or of another that has `suffix`."""

    def __init__(self, prefix: str, input_name: Callable[[Hashable, str], str]) -> None:
        super().__init__(prefix)
        self._input_name = input_name

    def input(self, column: Hashable, kind: type, width: int | str | None = None, suffix: str = "") -> Tensor:
        name = self._input_name(column, suffix)
        shape = ["rows"] if width is None else ["rows", f"{name}_{width}" if isinstance(width, str) else width]
        return self.add_input(name, STRING if kind is str else FLOAT, shape)

    def optional_input(self, column: Hashable, default: float, suffix: str = "") -> Tensor:
        """One number for each row. If a request leaves it out, all rows have `default`."""
        name = self._input_name(column, suffix)
        self.constants.append(initializer(name, np.array([default], FLOAT)))
        return self.add_input(name, FLOAT, [f"{name}_rows"])

    def _unary(self, operator: str, values: Tensor) -> Tensor:
        return self.node(operator, [self.as_floats(values)], FLOAT, values.ndim)

    # What every backend offers

    def sin(self, values: Tensor) -> Tensor:
        return self._unary("Sin", values)

    def cos(self, values: Tensor) -> Tensor:
        return self.sin(math.pi / 2 - values)  # onnxruntime has no Cos in float64 before 1.29

    def exp(self, values: Tensor) -> Tensor:
        return self._unary("Exp", values)

    def sqrt(self, values: Tensor) -> Tensor:
        return self._unary("Sqrt", values)

    def floor(self, values: Tensor) -> Tensor:
        return self._unary("Floor", values)

    def log1p(self, values: Tensor) -> Tensor:
        # The ratio makes up for the digits that adding 1 loses.
        sums = 1 + values
        return self.where(sums == 1, values, self._unary("Log", sums) * (values / (sums - 1)))

    def expm1(self, values: Tensor) -> Tensor:
        return self.where(abs(values) < 1e-5, values + values * values / 2, self.exp(values) - 1)

    def asinh(self, values: Tensor) -> Tensor:
        size = abs(values)  # onnxruntime has no Asinh in float64
        root = self.where(size > 1e100, size, self.sqrt(size * size + 1))
        return self.copysign(self._unary("Log", size + root), values)

    def copysign(self, sizes: Tensor, signs: Tensor) -> Tensor:
        return self.where(signs < 0, -abs(sizes), abs(sizes))

    def where(self, mask: Tensor, chosen: Any, otherwise: Any) -> Tensor:
        chosen, otherwise = self.alike(chosen, otherwise)
        return self.node("Where", [mask, chosen, otherwise], chosen.dtype, max(mask.ndim, chosen.ndim, otherwise.ndim))

    def wall_clock(self, seconds: Tensor, zone: str) -> Tensor:
        if zone in (NO_ZONE, "UTC"):
            return seconds
        starts, offsets = offset_changes(zone)
        return seconds + self.gather(offsets, self._last_at_or_below(seconds, starts))

    def per_output(self, parameters: Array) -> Tensor:
        return self.constant(parameters[:, None])

    def as_floats(self, values: Tensor) -> Tensor:
        return self.cast(values, FLOAT)

    def as_integers(self, values: Tensor) -> Tensor:
        return self.cast(values, INTEGER)

    def remainder(self, numbers: Tensor, divisor: int) -> Tensor:
        return self.binary("Mod", numbers, divisor)

    def float32_bits(self, values: Tensor) -> Tensor:
        # ONNX cannot look at bits. An exponent that is one off, beside a power of two, is made up for by the mantissa.
        size = self.binary("Min", abs(self.as_floats(values)), 2.0**128)
        exponent = self.floor(self._unary("Log", self.binary("Max", size, 2.0**-126)) * (1 / math.log(2)) + 126 + 1e-9)
        mantissa = self._unary("Round", size * self.gather(2.0 ** (149 - np.arange(255.0)), exponent))
        bits = exponent * 2.0**23 + mantissa
        return self.as_integers(self.where((values < 0) & (bits > 0), bits + 2.0**31, bits))

    def bit(self, packed: Array, positions: Tensor) -> Tensor:
        eighths = self.node("Div", [positions, self.constant(8)], INTEGER, positions.ndim)
        byte = self.as_integers(self.gather(packed, eighths))
        return self.binary("BitwiseAnd", byte, self.gather(1 << np.arange(8), self.remainder(positions, 8))) > 0

    def bucket(self, values: Tensor, starts: Floats) -> Tensor:
        return self.as_integers(self.total(self.indicator(values >= self.per_output(starts))))

    def indicator(self, mask: Tensor) -> Tensor:
        return self.cast(mask, FLOAT)

    def zeros(self, like: Any, outputs: int = 1) -> Tensor:
        return self._zeros([self.constant(np.array([outputs])), self.row_count])

    def replace(self, values: Tensor, mask: Tensor, by: float) -> Tensor:
        return self.where(mask, by, self.as_floats(values))

    def clip(self, values: Tensor, low: Any, high: Any) -> Tensor:
        return self.binary("Min", self.binary("Max", values, low), high)

    def interp(self, values: Tensor, knots: Floats, heights: Floats, left: float, right: float) -> Tensor:
        slopes, below = np.append(np.diff(heights) / np.diff(knots), 0.0), self._last_at_or_below(values, knots)
        line = self.gather(heights, below) + self.gather(slopes, below) * (values - self.gather(knots, below))
        return self.where(values < knots[0], float(left), self.where(values > knots[-1], float(right), line))

    def find(self, values: Any, known: Floats) -> Any:
        if isinstance(values, GraphBags):
            return GraphBags(self.find(values.codes, known))
        below = self._last_at_or_below(values, known)
        return self.where(self.gather(known, below) == values, below, -1)

    def one_hot(self, codes: Tensor, start: int, stop: int) -> Tensor:
        return self.indicator(codes == self.per_output(np.arange(start, stop)))

    def look_up(self, table: Array, codes: Any, part: Any = 0) -> Tensor:
        outputs, _, size = table.shape
        flat = np.concatenate([table.reshape(outputs, -1), np.zeros((outputs, 1), table.dtype)], axis=1)
        if not isinstance(codes, GraphBags):
            return self.as_floats(
                self.gather(flat, self.where((codes >= 0) & (codes < size), codes + part * size, -1), 1)
            )
        codes, start = codes.codes, self.unsqueeze(part, 1) * size if isinstance(part, Tensor) else part * size
        found = self.as_floats(self.gather(flat, self.where((codes >= 0) & (codes < size), codes + start, -1), 1))
        return self.reduce("ReduceSum", found, 2)

    def scatter(self, bags: GraphBags, places: Array, weights: Floats, outputs: int, factors: Any = None) -> Tensor:
        codes = self.where((bags.codes >= 0) & (bags.codes < places.shape[1]), bags.codes, -1)
        sums = self._zeros([self.row_count, self.constant(np.array([outputs]))])
        for place, weight in zip(places, weights, strict=True):  # the code -1 adds 0 to the first output
            added = [sums, self.gather(np.append(place, 0), codes), self.gather(np.append(weight, 0.0), codes)]
            sums = self.node("ScatterElements", added, FLOAT, 2, axis=1, reduction="add")
        return self.transpose(sums) if factors is None else self.transpose(sums) * factors

    def take(self, table: Array, positions: Tensor) -> Tensor:
        return self.gather(table, positions)

    def tabulate(self, formula: Callable[[Any], Sequence[Any]], values: Tensor, step: float) -> Sequence[Any]:
        return formula(values)

    def total(self, block: Tensor) -> Tensor:
        return self.reduce("ReduceSum", block, 0)

    def highest(self, block: Tensor) -> tuple[Tensor, Tensor]:
        best = self.reduce("ReduceMax", block, 0)
        has_nan = self.total(self.indicator(~(block == block))) > 0
        return self.node("ArgMax", [block], INTEGER, 1, axis=0, keepdims=0), self.where(has_nan, np.nan, best)

    # For reading inputs

    def is_finite(self, values: Tensor) -> Tensor:
        return abs(values) < np.inf

    def codes(self, text: Tensor, known: Mapping[str, int], otherwise: int) -> Tensor:
        settings: dict[str, Any] = {
            "keys_strings": list(known),
            "values_int64s": list(known.values()),
            "default_int64": otherwise,
        }
        return self.node("LabelEncoder", [text], INTEGER, text.ndim, domain="ai.onnx.ml", **settings)

    def all_padding(self, tokens: Tensor) -> Tensor:
        return self.reduce("ReduceSum", self.codes(tokens, {"": 0}, 1), 1) < 1

    def bags(self, codes: Tensor) -> GraphBags:
        """From a row of codes for each cell, which may repeat."""
        # One more row while sorting, since older onnxruntimes end the process when TopK gets none.
        padded = self.node("Pad", [codes, self.constant(np.array([0, 0, 1, 0]))], INTEGER, 2)
        ordered = self.node("TopK", [padded, self.node("Shape", [codes], INTEGER, 1, start=1)], INTEGER, 2, outputs=2)
        ordered = ordered[0:-1]
        return GraphBags(self.where(ordered == self.preceding(ordered), -1, ordered))

    def preceding(self, codes: Tensor) -> Tensor:
        """The code before each in its row, or -1."""
        padded = self.node("Pad", [codes, self.constant(np.array([0, 1, 0, 0])), self.constant(-1)], INTEGER, 2)
        return self.node("Slice", [padded, *(self.constant(np.array([at])) for at in (0, -1, 1))], INTEGER, 2)

    def _zeros(self, sizes: list[Tensor]) -> Tensor:
        shape = self.node("Concat", sizes, INTEGER, 1, axis=0)
        return self.node("Expand", [self.constant(0.0), shape], FLOAT, len(sizes))

    def _last_at_or_below(self, values: Tensor, ascending: Floats) -> Tensor:
        """By binary search. Values below all of `ascending` get 0."""
        steps = max(1, (len(ascending) - 1).bit_length())
        padded = np.concatenate(
            [ascending, np.full(2**steps - len(ascending), np.nan)]
        )  # which no value is at or above
        found: Any = 0
        for step in reversed(range(steps)):
            ahead = found + 2**step
            found = self.where(self.gather(padded, self.constant(ahead)) <= values, ahead, found)
        assert isinstance(found, Tensor) and found.dtype != BOOL
        return found
