"""Numeric codings that need only a column's moments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from pandas_nnstd.arrays import Floats
from pandas_nnstd.codings.base import NumericCoding, Params
from pandas_nnstd.errors import NnstdError
from pandas_nnstd.summaries.values import Needs, ValueSummary, signed_log


@dataclass(frozen=True)
class Z(NumericCoding):
    """The z-score, with the population's standard deviation."""

    name = "z"

    def fit(self, summary: ValueSummary) -> Params:
        return {"mean": summary.moments.mean, "scale": summary.moments.std or 1.0}

    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        scores = values - params["mean"]
        scores /= params["scale"]
        return (scores,)

    def decode(self, outputs: Floats, params: Params) -> Floats:
        return np.asarray(outputs[0] * params["scale"] + params["mean"])


@dataclass(frozen=True)
class Log(Z):
    """The z-score of sign(v) log(1 + |v|)."""

    name = "log"
    needs = Needs(logs=True)

    def fit(self, summary: ValueSummary) -> Params:
        assert summary.logs is not None
        return super().fit(summary._replace(moments=summary.logs))

    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        return super().encode(signed_log(values), params)

    def decode(self, outputs: Floats, params: Params) -> Floats:
        logs = super().decode(outputs, params)
        return np.copysign(np.expm1(np.abs(logs)), logs)

    def neutral(self, params: Params) -> float:
        return float(self.decode(np.zeros((1, 1)), params)[0])


@dataclass(frozen=True)
class MinMax(NumericCoding):
    """The fitted minimum becomes `low` and the fitted maximum `high`. New values are not clipped."""

    name = "minmax"
    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        ends: tuple[object, ...] = (self.low, self.high)
        if not (all(isinstance(end, Real) for end in ends) and -math.inf < self.low < self.high < math.inf):
            raise NnstdError(f"MinMax needs finite numbers with low < high, not {self.low!r} and {self.high!r}.")

    def fit(self, summary: ValueSummary) -> Params:
        moments = summary.moments
        scale = (moments.high - moments.low or 1.0) / float(self.high - self.low)
        return {"min": moments.low, "scale": scale, "low": float(self.low), "mean": moments.mean}

    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        return ((values - params["min"]) / params["scale"] + params["low"],)

    def decode(self, outputs: Floats, params: Params) -> Floats:
        return np.asarray((outputs[0] - params["low"]) * params["scale"] + params["min"])


@dataclass(frozen=True)
class Raw(NumericCoding):
    """The numbers as they are."""

    name = "raw"

    def fit(self, summary: ValueSummary) -> Params:
        return {"mean": summary.moments.mean}

    def suffixes(self, params: Params) -> list[str]:
        return [""]

    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        return (values,)

    def decode(self, outputs: Floats, params: Params) -> Floats:
        return np.array(outputs[0])


@dataclass(frozen=True)
class Flag(NumericCoding):
    """2v - 1: the `binary` coding for a column of zeros and ones, which stays numeric."""

    name = "flag"

    def fit(self, summary: ValueSummary) -> Params:
        return {"mean": summary.moments.mean}

    def suffixes(self, params: Params) -> list[str]:
        return ["bin"]

    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        return (2 * values - 1,)

    def decode(self, outputs: Floats, params: Params) -> Floats:
        return np.asarray((outputs[0] + 1) / 2)
