"""Numeric codings built on quantiles. They flatten extreme values, so they are for features only."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import erfc, sqrt
from typing import Any

import numpy as np

from pandas_nnstd.arrays import Floats
from pandas_nnstd.codings.base import NumericCoding, Params, require_count
from pandas_nnstd.summaries.values import Needs, ValueSummary


class RankCoding(NumericCoding):
    roles = ("feature",)
    needs = Needs(quantiles=True)


def _quantiles(summary: ValueSummary, shares: Floats) -> Floats:
    """Quantiles from 0 to 1, whose ends are exact even where the sketch is not."""
    found = summary.sketch.quantiles(shares)
    found[0], found[-1] = summary.moments.low, summary.moments.high
    return found


def _clip(values: Any, low: float, high: float) -> Any:
    if isinstance(values, np.ndarray):
        return values.clip(low, high, out=values)
    return low if values < low else high if values > high else values


@dataclass(frozen=True)
class Robust(RankCoding):
    """Distance from the median in interquartile ranges, bent smoothly to stay between -3 and 3."""

    name = "robust"

    def fit(self, summary: ValueSummary) -> Params:
        low, first, median, third, high = _quantiles(summary, np.linspace(0, 1, 5)).tolist()
        return {"median": median, "scale": third - first or high / 2 - low / 2 or 1.0}

    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        # 3u / hypot(3, u), without hypot's cost. The clip keeps the square finite and changes no result.
        u = _clip((values - params["median"]) / params["scale"], -1e100, 1e100)
        return (3 * u / (9 + u * u) ** 0.5,)

    def decode(self, outputs: Floats, params: Params) -> Floats:
        bent = outputs[0].clip(-3 + 1e-15, 3 - 1e-15)
        return np.asarray(3 * bent / np.sqrt((3 - bent) * (3 + bent)) * params["scale"] + params["median"])


@cache
def _normal_table() -> tuple[Floats, Floats]:
    """Shares and their normal scores, close enough together for a straight line between them."""
    scores = np.arange(-5200, 5201, 2) / 1000
    return np.array([erfc(-score / sqrt(2)) / 2 for score in scores]), scores


@dataclass(frozen=True)
class Quantile(RankCoding):
    """The rank among the fitted values, as a normal score between -5.2 and 5.2."""

    name = "quantile"

    def fit(self, summary: ValueSummary) -> Params:
        shares = np.linspace(0, 1, max(2, min(1000, summary.moments.rows)))
        knots, first, ties = np.unique(_quantiles(summary, shares), return_index=True, return_counts=True)
        ranks = (shares[first] + shares[first + ties - 1]) / 2
        return {"median": float(summary.sketch.quantiles([0.5])[0]), "knots": knots, "ranks": ranks}

    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        return (np.interp(np.interp(values, params["knots"], params["ranks"], 0, 1), *_normal_table()),)

    def decode(self, outputs: Floats, params: Params) -> Floats:
        shares, scores = _normal_table()
        ranks = np.interp(outputs[0], scores, np.r_[0, shares[1:-1], 1])
        return np.asarray(np.interp(ranks, params["ranks"], params["knots"]))


def default_bins(rows: int) -> int:
    return min(32, max(2, round(sqrt(rows) / 5)))


@dataclass(frozen=True)
class Ple(RankCoding):
    """Piecewise-linear: one output per quantile bin, rising from 0 to 1 across it. Tied edges merge their bins."""

    name = "ple"
    bins: int | None = None

    def __post_init__(self) -> None:
        if self.bins is not None:
            require_count("bins", self.bins, 1)

    def fit(self, summary: ValueSummary) -> Params:
        bins = min(self.bins or default_bins(summary.moments.rows), len(summary.sketch.values))
        edges = np.unique(_quantiles(summary, np.linspace(0, 1, bins + 1)))
        if len(edges) == 1:
            edges = np.r_[edges, edges + max(1.0, abs(edges[0]) * 1e-9)]
        return {"median": float(summary.sketch.quantiles([0.5])[0]), "edges": edges}

    def suffixes(self, params: Params) -> list[str]:
        return [f"ple{number}" for number in range(1, len(params["edges"]))]

    def encode(self, values: Any, params: Params) -> Sequence[Any]:
        edges = params["edges"]
        if isinstance(values, np.ndarray):
            edges = edges[:, None]
        filled = values - edges[:-1]
        filled /= edges[1:] - edges[:-1]
        return _clip(filled, 0, 1)  # type: ignore[no-any-return]

    def decode(self, outputs: Floats, params: Params) -> Floats:
        edges = params["edges"]
        return np.asarray(edges[0] + (outputs.clip(0, 1) * np.diff(edges)[:, None]).sum(axis=0))
