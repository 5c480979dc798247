"""What a coding is. A `Coding` holds the user's settings, and fits a `FittedCoding`, which holds the formula."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.errors import NnstdError, show
from pandas_nnstd.parsing.labels import Label
from pandas_nnstd.records import Record, check
from pandas_nnstd.summaries.values import Needs

FEATURE, TARGET, PASSTHROUGH, LEFT_OUT = "feature", "target", "passthrough", "left out"

# What a coding takes. Each kind of column says which of these it offers.
NUMBERS, TIMES, LEVELS, TAGS, WORDS, VECTORS, ITEMS = "numbers", "times", "levels", "tags", "words", "vectors", "items"

# Codes of rows that hold no level. Levels count from 0.
MISSING, UNSEEN = -2, -1

Summary = TypeVar("Summary")


class LevelSummary(NamedTuple):
    """The summary of labels, tags or words: the rows of each one that has outputs of its own."""

    counts: Sequence[int]
    rows: int
    pooled: bool = False  # whether one more level stands for all others
    role: str = FEATURE
    several: bool = False  # whether a row may hold more than one
    more_counts: Sequence[int] = ()  # of those that are known, but have no outputs of their own


class Items(NamedTuple):
    """What a coding takes that learns from the target: the rows' folds, and a function that gives their items' keys."""

    of: Callable[[str], Any]
    fold: Any


class FittedCoding(Record, frozen=True, kw_only=True, tag_field="name"):
    """A formula and its parameters. `xp` is the backend: see `backends/columns.py` for what it offers."""

    takes: ClassVar[str] = NUMBERS
    invertible: ClassVar[bool] = True
    takes_relevance: ClassVar[bool] = False  # whether its column's relevance to the target scales its outputs

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        """The end of each output's name. `levels` names the column's levels, if it has any."""
        return [self.name]

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        """The outputs, in blocks. Numbers are finite, and a negative code gives neutral outputs."""
        raise NotImplementedError

    def decode(self, xp: Backend, outputs: Any) -> Any:
        """The numbers or the codes that are nearest to `outputs`, which has a row per output."""
        raise NotImplementedError

    def rounding_error(self, outputs: Floats, values: Floats, epsilon: float) -> Floats:
        """How far `values` can have been moved by storing their `outputs` with the precision `epsilon`."""
        return np.asarray(np.abs(self.decode(COLUMNS, outputs * (1 - epsilon)) - values))

    @property
    def neutral(self) -> float:
        """The number that stands in for a missing one."""
        return float(getattr(self, "mean", getattr(self, "median", 0.0)))

    @property
    def bin_edges(self) -> Floats | None:
        """If it cuts numbers into bins."""
        return None

    @property
    def flat_beyond(self) -> tuple[float, float] | None:
        """The lowest and the highest number that the outputs follow, if they stop."""
        edges = self.bin_edges
        return None if edges is None else (edges[0], edges[-1])

    @property
    def embedding_rows(self) -> int | None:
        """If the output is a row number for an embedding, the rows that it needs."""
        return None

    def details(self) -> Iterator[str]:
        for member in self.__struct_fields__:
            value = getattr(self, member)
            if member == "gain":
                yield from [f"{self.name} gain {value:.3g}"] * (value != 1)
            elif isinstance(value, float):
                yield f"{member} {figure(value)}"


class Coding(ABC, Generic[Summary]):
    """The base of all codings, which holds the user's settings. docs/architecture.md shows how to write one."""

    name: ClassVar[str]
    fitted: ClassVar[type[FittedCoding]]
    roles: tuple[str, ...] = (FEATURE, TARGET)

    # For codings of levels.
    level_range: ClassVar[tuple[int, int | None]] = (1, None)
    reverses_appearance: ClassVar[bool] = False  # the article numbers its vectors from the right
    needs_vocabulary: ClassVar[bool] = False  # whether it uses all that recur, and not just those with outputs

    @property
    def takes(self) -> str:
        return self.fitted.takes

    @property
    def needs(self) -> Needs:
        return Needs()

    @abstractmethod
    def fit(self, summary: Summary) -> FittedCoding: ...

    def parts(self) -> "tuple[Coding[Any], ...]":
        """The codings that are fitted for this one, side by side."""
        return (self,)

    def level_limits(self, max_levels: int) -> tuple[int, int] | None:
        """Past `max_levels` levels: how many to keep, and the fewest rows of one. None to keep them all."""
        return max_levels - 1, 0

    def arrange(self, levels: list[Label], declared: bool) -> list[Label]:
        """The levels in the order that this coding needs. `declared` says that they are an ordered category's."""
        return levels


def figure(value: float) -> str:
    """Large numbers keep their digits: the ends of a range of timestamps would look alike."""
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value + 0:.6g}"  # -0.0 + 0 is 0


def checked_gain(gain: object) -> float:
    """A gain is a factor on a coding's outputs. It sets how fast a network learns from them."""
    if isinstance(gain, bool) or not isinstance(gain, Real) or not 1e-6 <= (number := float(gain)) <= 1e6:
        raise NnstdError(f"gain must be a number from 0.000001 to 1,000,000, not {show(gain)}.")
    return number


def check_ascending(name: str, values: Array, length: int | None = None, least: int = 1) -> None:
    check(values.ndim == 1 and len(values) >= least and length in (None, len(values)), f"{name} has the wrong size")
    check((np.diff(values) > 0).all(), f"{name} does not ascend")
