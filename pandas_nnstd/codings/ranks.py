"""Numeric codings built on quantiles. They flatten extreme values, so they are for features only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import erfc, sqrt
from typing import Any

import numpy as np

from pandas_nnstd.arrays import Floats
from pandas_nnstd.backends.columns import Backend
from pandas_nnstd.codings.base import FEATURE, Coding, FittedCoding, check_ascending
from pandas_nnstd.errors import require_count
from pandas_nnstd.records import Positive
from pandas_nnstd.summaries.values import Needs, ValueSummary


class RankCoding(Coding[ValueSummary]):
    roles = (FEATURE,)
    needs = Needs(quantiles=True)


def _quantiles(summary: ValueSummary, shares: Floats) -> Floats:
    """Quantiles from 0 to 1, whose ends are exact even where the sketch is not."""
    found = summary.sketch.quantiles(shares)
    found[0], found[-1] = summary.moments.low, summary.moments.high
    return found


def _median(summary: ValueSummary) -> float:
    return float(summary.sketch.quantiles([0.5])[0])


class FittedRobust(FittedCoding, frozen=True, kw_only=True, tag="robust"):
    median: float
    scale: Positive

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        # 3u / hypot(3, u), without hypot's cost. The clip keeps the square finite and changes no result.
        u = xp.clip((values - self.median) / self.scale, -1e100, 1e100)
        return (3 * u / xp.sqrt(9 + u * u),)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        bent = xp.clip(outputs[0], -3 + 1e-15, 3 - 1e-15)
        return 3 * bent / xp.sqrt((3 - bent) * (3 + bent)) * self.scale + self.median


@dataclass(frozen=True)
class Robust(RankCoding):
    """Distance from the median in interquartile ranges, bent smoothly to stay between -3 and 3.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [20, 30, 40, 50, 700]})
    >>> frame.nnstd.fit_transform(codings={"age": Robust()}).round(2)
       age__robust
    0        -0.95
    1        -0.49
    2         0.00
    3         0.49
    4         2.99
    """

    name = "robust"
    fitted = FittedRobust

    def fit(self, summary: ValueSummary) -> FittedCoding:
        low, first, median, third, high = _quantiles(summary, np.linspace(0, 1, 5)).tolist()
        return FittedRobust(median=median, scale=third - first or high / 2 - low / 2 or 1.0)


@cache
def _normal_table() -> tuple[Floats, Floats]:
    """Shares and their normal scores, close enough together for a straight line between them."""
    scores = np.arange(-5200, 5201, 2) / 1000
    return np.array([erfc(-score / sqrt(2)) / 2 for score in scores]), scores


class FittedQuantile(FittedCoding, frozen=True, kw_only=True, tag="quantile"):
    median: float
    knots: Floats
    ranks: Floats

    def validate(self) -> None:
        check_ascending("knots", self.knots)
        check_ascending("ranks", self.ranks, len(self.knots))

    @property
    def flat_beyond(self) -> tuple[float, float]:
        return self.knots[0], self.knots[-1]

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        shares, scores = _normal_table()
        return (xp.interp(xp.interp(values, self.knots, self.ranks, 0, 1), shares, scores, scores[0], scores[-1]),)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        shares, scores = _normal_table()
        ranks = xp.interp(outputs[0], scores, np.r_[0, shares[1:-1], 1], 0, 1)
        return xp.interp(ranks, self.ranks, self.knots, self.knots[0], self.knots[-1])

    def details(self) -> Iterator[str]:
        yield from (*super().details(), f"{len(self.knots)} knots")


@dataclass(frozen=True)
class Quantile(RankCoding):
    """The rank among the fitted values, as a normal score between -5.2 and 5.2.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"views": [1, 2, 30, 400, 5000]})
    >>> frame.nnstd.fit_transform(codings={"views": Quantile()}).round(2)
       views__quantile
    0            -5.20
    1            -0.67
    2             0.00
    3             0.67
    4             5.20
    """

    name = "quantile"
    fitted = FittedQuantile

    def fit(self, summary: ValueSummary) -> FittedCoding:
        shares = np.linspace(0, 1, max(2, min(1000, summary.moments.rows)))
        knots, first, ties = np.unique(_quantiles(summary, shares), return_index=True, return_counts=True)
        ranks = (shares[first] + shares[first + ties - 1]) / 2
        return FittedQuantile(median=_median(summary), knots=knots, ranks=ranks)


class FittedPle(FittedCoding, frozen=True, kw_only=True, tag="ple"):
    median: float
    edges: Floats

    def validate(self) -> None:
        check_ascending("edges", self.edges, least=2)

    @property
    def bin_edges(self) -> Floats:
        return self.edges

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return [f"ple{number}" for number in range(1, len(self.edges))]

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        filled = values - xp.per_output(self.edges[:-1])
        filled /= xp.per_output(self.edges[1:] - self.edges[:-1])
        return (xp.clip(filled, 0.0, 1.0),)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        return self.edges[0] + xp.total(xp.clip(outputs, 0.0, 1.0) * xp.per_output(np.diff(self.edges)))

    def details(self) -> Iterator[str]:
        yield from (*super().details(), f"{len(self.edges)} edges")


@dataclass(frozen=True)
class Ple(RankCoding):
    """Piecewise-linear: one output per quantile bin, rising from 0 to 1 across it. Tied edges merge their bins.

    Parameters
    ----------
    bins : int, optional
        By default from 2 to 32, and more for more rows.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [20, 30, 60]})
    >>> frame.nnstd.fit_transform(codings={"age": Ple(bins=2)})
       age__ple1  age__ple2
    0        0.0        0.0
    1        1.0        0.0
    2        1.0        1.0
    """

    name = "ple"
    fitted = FittedPle
    bins: int | None = None

    def __post_init__(self) -> None:
        if self.bins is not None:
            require_count("bins", self.bins, 1)

    def fit(self, summary: ValueSummary) -> FittedCoding:
        bins = self.bins or min(32, max(2, round(sqrt(summary.moments.rows) / 5)))
        edges = np.unique(_quantiles(summary, np.linspace(0, 1, min(bins, len(summary.sketch.values)) + 1)))
        if len(edges) == 1:
            edges = np.r_[edges, edges + max(1.0, abs(edges[0]) * 1e-9)]
        return FittedPle(median=_median(summary), edges=edges)
