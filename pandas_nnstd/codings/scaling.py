"""Numeric codings that need only a column's moments."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.codings.base import Coding, FittedCoding, figure
from pandas_nnstd.errors import NnstdError
from pandas_nnstd.records import Positive
from pandas_nnstd.summaries.values import Needs, ValueSummary, signed_log


class FittedZ(FittedCoding, frozen=True, kw_only=True, tag="z"):
    mean: float
    scale: Positive

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        scores = values - self.mean
        scores /= self.scale
        return (scores,)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        return outputs[0] * self.scale + self.mean

    def details(self) -> Iterator[str]:
        yield f"mean {figure(self.mean)}, std {figure(self.scale)}"


@dataclass(frozen=True)
class Z(Coding[ValueSummary]):
    """The z-score, with the population's standard deviation.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [30, 50]})
    >>> frame.nnstd.fit_transform(codings={"age": Z()})
       age__z
    0    -1.0
    1     1.0
    """

    name = "z"
    fitted = FittedZ

    def fit(self, summary: ValueSummary) -> FittedCoding:
        return FittedZ(mean=summary.moments.mean, scale=summary.moments.std or 1.0)


class FittedLog(FittedZ, frozen=True, kw_only=True, tag="log"):
    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        return super().encode(xp, signed_log(xp, values))

    def decode(self, xp: Backend, outputs: Any) -> Any:
        logs = super().decode(xp, outputs)
        return xp.copysign(xp.expm1(abs(logs)), logs)

    @property
    def neutral(self) -> float:
        return float(self.decode(COLUMNS, np.zeros((1, 1)))[0])


@dataclass(frozen=True)
class Log(Coding[ValueSummary]):
    """The z-score of sign(v) log(1 + |v|), for numbers with a long tail.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"views": [9, 99, 999]})
    >>> frame.nnstd.fit_transform(codings={"views": Log()}).round(2)
       views__log
    0       -1.22
    1        0.00
    2        1.22
    """

    name = "log"
    fitted = FittedLog
    needs = Needs(logs=True)

    def fit(self, summary: ValueSummary) -> FittedCoding:
        assert summary.logs is not None
        return FittedLog(mean=summary.logs.mean, scale=summary.logs.std or 1.0)


class FittedMinMax(FittedCoding, frozen=True, kw_only=True, tag="minmax"):
    min: float
    scale: Positive
    low: float
    mean: float

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        return ((values - self.min) / self.scale + self.low,)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        return (outputs[0] - self.low) * self.scale + self.min


@dataclass(frozen=True)
class MinMax(Coding[ValueSummary]):
    """Scales the fitted range to a given one. New values are not clipped.

    Parameters
    ----------
    low : float, default 0
        What the fitted minimum becomes.
    high : float, default 1
        What the fitted maximum becomes.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [20, 30, 60]})
    >>> frame.nnstd.fit_transform(codings={"age": MinMax(low=-1, high=1)})
       age__minmax
    0         -1.0
    1         -0.5
    2          1.0
    """

    name = "minmax"
    fitted = FittedMinMax
    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        ends: tuple[object, ...] = (self.low, self.high)
        if not (all(isinstance(end, Real) for end in ends) and -math.inf < self.low < self.high < math.inf):
            raise NnstdError(f"MinMax needs finite numbers with low < high, not {self.low!r} and {self.high!r}.")

    def fit(self, summary: ValueSummary) -> FittedCoding:
        moments = summary.moments
        scale = (moments.high - moments.low or 1.0) / float(self.high - self.low)
        return FittedMinMax(min=moments.low, scale=scale, low=float(self.low), mean=moments.mean)


class FittedRaw(FittedCoding, frozen=True, kw_only=True, tag="raw"):
    mean: float

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return [""]

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        return (values,)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        return outputs[0]


@dataclass(frozen=True)
class Raw(Coding[ValueSummary]):
    """The numbers as they are, under the column's own name.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [30, 50]})
    >>> frame.nnstd.fit_transform(codings={"age": Raw()})
       age
    0   30
    1   50
    """

    name = "raw"
    fitted = FittedRaw

    def fit(self, summary: ValueSummary) -> FittedCoding:
        return FittedRaw(mean=summary.moments.mean)


class FittedFlag(FittedCoding, frozen=True, kw_only=True, tag="flag"):
    mean: float
    clip: bool = False

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return ["bin"]

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        return (2 * (xp.clip(values, 0.0, 1.0) if self.clip else values) - 1,)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        return (outputs[0] + 1) / 2


@dataclass(frozen=True)
class Flag(Coding[ValueSummary]):
    """2v - 1: the `binary` coding for a column of zeros and ones, which stays numeric.

    Parameters
    ----------
    clip : bool, default False
        Whether v is first kept within 0 and 1, so that a mistyped value does no harm.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"member": [0, 1, 7]})
    >>> frame.nnstd.fit_transform(codings={"member": Flag(clip=True)})
       member__bin
    0         -1.0
    1          1.0
    2          1.0
    """

    name = "flag"
    fitted = FittedFlag
    clip: bool = False

    def fit(self, summary: ValueSummary) -> FittedCoding:
        return FittedFlag(mean=summary.moments.mean, clip=bool(self.clip))


class Constant(FittedCoding, frozen=True, kw_only=True, tag="constant"):
    """Takes the place of `coding` for a feature that never varied, about which a network can have learned nothing."""

    value: float
    coding: str
    outputs: list[str]

    @property
    def name(self) -> str:
        return self.coding

    @property
    def neutral(self) -> float:
        return self.value

    @property
    def flat_beyond(self) -> tuple[float, float]:
        return self.value, self.value

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return list(self.outputs)

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        return (xp.zeros(values, len(self.outputs)),)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        return outputs[0] * 0 + self.value

    def details(self) -> Iterator[str]:
        yield "constant, so 0 for every value"
