"""What a coding is. Codings hold settings only; what a fit finds is kept apart, as plain parameters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.errors import NnstdError, show
from pandas_nnstd.summaries.values import Needs, ValueSummary

Params: TypeAlias = Mapping[str, Any]  # floats, and ascending arrays of floats

# Codes of rows that hold no level. Levels count from 0.
MISSING, UNSEEN = -2, -1


class Coding:
    name: ClassVar[str]
    roles: ClassVar[tuple[str, ...]] = ("feature", "target")


class NumericCoding(Coding, ABC):
    """Maps a finite number to one or more outputs, each of which never falls as the number grows."""

    needs: ClassVar[Needs] = Needs()

    @abstractmethod
    def fit(self, summary: ValueSummary) -> Params:
        """Everything that `encode` and `decode` will need, settings included."""

    @abstractmethod
    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        """One item per output. `values` is a float64 array or, for a single row, a float."""

    @abstractmethod
    def decode(self, outputs: Floats, params: Params) -> Floats:
        """`outputs` has one row per output."""

    def suffixes(self, params: Params) -> list[str]:
        return [self.name]

    def neutral(self, params: Params) -> float:
        """The number that stands in for a missing one."""
        return float(params["mean"] if "mean" in params else params["median"])


class Fitted(NamedTuple):
    coding: NumericCoding
    params: Params


class CategoricalCoding(Coding, ABC):
    """Maps level codes to outputs, and back."""

    level_range: ClassVar[tuple[int, int | None]] = (1, None)
    reverses_appearance: ClassVar[bool] = False  # the article numbers its vectors from the right

    @abstractmethod
    def suffixes(self, levels: Sequence[str]) -> list[str]:
        """One per output."""

    @abstractmethod
    def encode(self, codes: Array, out: Array) -> None:
        """Fill `out`, which has one row per output. A negative code gives neutral values."""

    @abstractmethod
    def decode(self, outputs: Array, levels: int) -> Array:
        """The code of the nearest level."""


def require_count(setting: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < least:
        raise NnstdError(f"{setting} must be a whole number of {least} or more, not {show(value)}.")
