"""Categorical codings. Each is in essence a matrix with a row per level, applied by comparing codes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pandas_nnstd.arrays import Array, code_dtype
from pandas_nnstd.codings.base import MISSING, CategoricalCoding, require_count
from pandas_nnstd.codings.gains import checked_gain


def _one_hot(codes: Array, start: int, stop: int) -> Array:
    return np.asarray(codes == np.arange(start, stop, dtype=codes.dtype)[:, None]).view(np.int8)


def highest(scores: Array) -> tuple[Array, Array]:
    """The first row with the highest score in each column, and that score. `argmax(axis=0)` is far slower."""
    best = scores.max(axis=0)
    countdown = np.arange(len(scores), 0, -1, dtype=code_dtype(len(scores)))[:, None]
    return len(scores) - ((scores == best) * countdown).max(axis=0), best


@dataclass(frozen=True)
class Effects(CategoricalCoding):
    """The first level is -1 in every output; each other level is 1 in an output of its own."""

    name = "effects"
    level_range = (2, None)
    reverses_appearance = True

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return [f"e{number}" for number in range(1, len(levels))]

    def encode(self, codes: Array, out: Array) -> None:
        marks = _one_hot(codes, 0, len(out) + 1)
        marks[1:] -= marks[0]
        out[...] = marks[1:]

    def decode(self, outputs: Array, levels: int) -> Array:
        row, best = highest(outputs)
        # Squared distances to all -1 and to the best unit vector, less the part that they share.
        return np.asarray((row + 1) * (2 * outputs.sum(axis=0) + len(outputs) >= 1 - 2 * best))


@dataclass(frozen=True)
class Binary(Effects):
    """The first level is -1 and the second +1."""

    name = "binary"
    level_range = (1, 2)  # type: ignore[assignment]
    reverses_appearance = False

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return ["bin"]

    def decode(self, outputs: Array, levels: int) -> Array:
        return np.asarray((outputs[0] > 0) & (levels > 1)).view(np.int8)


@dataclass(frozen=True)
class Dummy(CategoricalCoding):
    """A 1, or `gain`, in the level's own output. A target takes no gain."""

    name = "dummy"
    reverses_appearance = True
    gain: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "gain", checked_gain(self.gain))
        if self.gain != 1:
            object.__setattr__(self, "roles", ("feature",))

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return list(levels)

    def encode(self, codes: Array, out: Array) -> None:
        out[...] = _one_hot(codes, 0, len(out))
        if self.gain != 1:
            out *= self.gain

    def decode(self, outputs: Array, levels: int) -> Array:
        return highest(outputs)[0]


@dataclass(frozen=True)
class Sigmoid(CategoricalCoding):
    """A two-level target as one output: 0 for the first level, 1 for the second."""

    name = "sigmoid"
    roles = ("target",)
    level_range = (2, 2)

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return [levels[1]]

    def encode(self, codes: Array, out: Array) -> None:
        out[0] = codes == 1

    def decode(self, outputs: Array, levels: int) -> Array:
        return np.asarray(outputs[0] > 0.5).view(np.int8)


@dataclass(frozen=True)
class Index(CategoricalCoding):
    """A row number for an embedding: 0 missing, 1 unseen or rare, levels from 2.

    Past `max_levels` labels, those seen under `min_count` times are rare, so that row 1 gets trained.
    """

    name = "index"
    first = -MISSING  # the number of the first level
    min_count: int = 5

    def __post_init__(self) -> None:
        require_count("min_count", self.min_count, 1)

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return ["index"]

    def encode(self, codes: Array, out: Array) -> None:
        out[0] = codes + self.first

    def decode(self, outputs: Array, levels: int) -> Array:
        codes = np.nan_to_num(np.rint(outputs[0]) - self.first, nan=MISSING).clip(MISSING, levels).astype(np.int32)
        return np.where(codes < levels, codes, MISSING)


@dataclass(frozen=True)
class ClassIndex(Index):
    """`index` as it codes a target: class numbers from 0."""

    first = 0
