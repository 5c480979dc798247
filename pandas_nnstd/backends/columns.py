"""The backend for numpy columns. Its methods are the whole vocabulary of a formula, beside Python's operators.

A formula takes one value per row, and gives blocks: each is one output, or a matrix with a row per output.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, Floats, code_dtype
from pandas_nnstd.parsing.times import wall_clock


class Bags(NamedTuple):
    """Cells that each hold a set of codes. Those of row n are `items[starts[n] : starts[n + 1]]`."""

    starts: Array
    items: Array

    @classmethod
    def joined(cls, parts: Sequence["Bags"]) -> "Bags":
        sizes = np.concatenate([[0], *(part.sizes for part in parts)])
        return cls(sizes.cumsum(), np.concatenate([np.empty(0, np.int32), *(part.items for part in parts)]))

    def take(self, rows: Array) -> "Bags":
        """The bags of these rows. Row -1 has an empty one."""
        sizes = np.append(self.sizes, 0)[rows]
        starts = np.append(0, sizes.cumsum())
        return Bags(starts, self.items[np.repeat(self.starts[rows] - starts[:-1], sizes) + np.arange(starts[-1])])

    def of_rows(self, rows: slice) -> "Bags":
        starts = self.starts[rows.start : rows.stop + 1]
        return Bags(starts - starts[0], self.items[starts[0] : starts[-1]])

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    @property
    def rows(self) -> Array:
        """The row of each item."""
        return np.repeat(np.arange(len(self.starts) - 1), self.sizes)


class Backend:
    sin: Any = staticmethod(np.sin)
    cos: Any = staticmethod(np.cos)
    asinh: Any = staticmethod(np.arcsinh)
    log1p: Any = staticmethod(np.log1p)
    exp: Any = staticmethod(np.exp)
    expm1: Any = staticmethod(np.expm1)
    sqrt: Any = staticmethod(np.sqrt)
    floor: Any = staticmethod(np.floor)
    copysign: Any = staticmethod(np.copysign)
    where: Any = staticmethod(np.where)
    wall_clock: Any = staticmethod(wall_clock)

    def per_output(self, parameters: Array) -> Any:
        """A parameter that has one value for each output, ready to meet the rows."""
        return parameters[:, None]

    def as_floats(self, values: Any) -> Any:
        return values.astype(np.float64, copy=False)

    def as_integers(self, values: Any) -> Any:
        return values.astype(np.int64)

    def remainder(self, numbers: Any, divisor: int) -> Any:
        """Of whole numbers that are not negative. numpy's own is several times slower."""
        return numbers - numbers // divisor * divisor if divisor & (divisor - 1) else numbers & (divisor - 1)

    def float32_bits(self, values: Any) -> Any:
        """The nearest float32 of each finite value, as a whole number from 0 to below 2 ** 32."""
        with np.errstate(over="ignore", under="ignore"):
            return (values.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.int64)  # -0.0 + 0 is 0

    def bit(self, packed: Array, positions: Any) -> Any:
        """Whether each of these bits is set. A byte's lowest comes first."""
        return (packed.take(positions >> 3) >> (positions.astype(np.uint8) & 7) & 1).view(bool)

    def bucket(self, values: Any, starts: Floats) -> Any:
        """How many of the ascending `starts` each value has reached."""
        return starts.searchsorted(values, "right")

    def indicator(self, mask: Any) -> Any:
        """1 where `mask` is true, and 0 elsewhere."""
        return mask.view(np.int8)

    def zeros(self, like: Any, outputs: int = 1) -> Any:
        return np.zeros((outputs, 1), np.int8)  # spreads over the rows as it is written

    def replace(self, values: Any, mask: Any, by: float) -> Any:
        """Floats that are `by` in the rows where `mask` is true."""
        replaced = np.array(np.broadcast_to(values, (*values.shape[:-1], len(mask))), np.float64)
        replaced[..., np.flatnonzero(mask)] = by
        return replaced

    def clip(self, values: Any, low: Any, high: Any) -> Any:
        clipped = np.maximum(values, low)
        return np.minimum(clipped, high, out=clipped)

    def interp(self, values: Any, knots: Floats, heights: Floats, left: float, right: float) -> Any:
        return np.interp(values, knots, heights, left, right)

    def find(self, values: Any, known: Floats) -> Any:
        """The position of each value, or of each in a bag, among the ascending whole numbers `known`, or else -1."""
        if isinstance(values, Bags):
            return Bags(values.starts, self.find(values.items, known))
        if values.dtype.kind == "i" and known[-1] < len(values):  # a table is quicker than a search
            table = np.full(int(known[-1]) + 2, -1)
            table[known.astype(np.intp)] = np.arange(len(known))
            return table.take(values.astype(np.intp).clip(-1, len(table) - 1))
        if values.dtype.kind == "i" and len(values) > max(2000, len(known) / 2):  # and so is a hash
            found = pc.index_in(pa.array(values, pa.int64()), pa.array(known.astype(np.int64)))
            return found.fill_null(-1).to_numpy().astype(np.intp)
        positions = known.searchsorted(values).clip(max=len(known) - 1)
        return np.where(known[positions] == values, positions, -1)

    def one_hot(self, codes: Any, start: int, stop: int) -> Any:
        """An output for each of the codes from `start` up to `stop`."""
        return self.indicator(codes == self.per_output(np.arange(start, stop, dtype=code_dtype(stop))))

    def look_up(self, table: Array, codes: Any, part: Any = 0) -> Any:
        """`table[:, part, code]`: an output for each row of the table. A code outside it gives 0, and a bag its sum."""
        outputs, _, size = table.shape
        flat = table.reshape(outputs, -1)
        if not isinstance(codes, Bags):
            known = (codes >= 0) & (codes < size)
            return flat.take(part * size + (codes * known).astype(np.intp), axis=1) * self.as_floats(known)
        known = np.flatnonzero((codes.items >= 0) & (codes.items < size))
        rows = codes.rows[known]
        places = (part[rows] if np.ndim(part) else part) * size + codes.items[known]
        return np.array([np.bincount(rows, each.take(places), len(codes.starts) - 1) for each in flat], np.float64)

    def scatter(self, bags: Any, places: Array, weights: Floats, outputs: int, factors: Any = None) -> Any:
        """For each code in a bag, add `weights[:, code]` times the row's factor to the outputs `places[:, code]`."""
        kept, count = np.flatnonzero(bags.items < places.shape[1]), len(bags.starts) - 1
        items, rows = bags.items[kept], bags.rows[kept]
        added = weights[:, items] if factors is None else weights[:, items] * factors[rows]
        return np.bincount((places[:, items] * count + rows).ravel(), added.ravel(), outputs * count).reshape(
            outputs, count
        )

    def take(self, table: Array, positions: Any) -> Any:
        return table.take(positions)

    def tabulate(self, formula: Callable[[Any], Sequence[Any]], values: Any, step: float) -> Sequence[Any]:
        """`formula(values)`, worked out once for each multiple of `step` where the values are few such multiples."""
        if len(values) > 100 and (count := (values.max() - (low := values.min())) / step + 1) < len(values) / 2:
            places = (values - low) / step
            if np.array_equal(positions := places.astype(np.intp), places):
                return [block.take(positions, axis=-1) for block in formula(low + step * np.arange(count))]
        return formula(values)

    def total(self, block: Any) -> Any:
        """Each row's sum over the outputs."""
        return block.sum(axis=0)

    def highest(self, block: Any) -> tuple[Any, Any]:
        """Each row's first output with the highest score, and that score."""
        best = block.max(axis=0)  # `argmax(axis=0)` is far slower than this
        countdown = np.arange(len(block), 0, -1, dtype=code_dtype(len(block)))[:, None]
        return len(block) - ((block == best) * countdown).max(axis=0), best


COLUMNS = Backend()
