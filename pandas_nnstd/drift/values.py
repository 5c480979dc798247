"""Drift in numbers and times."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, Floats, tiles
from pandas_nnstd.drift.tally import COMMON, Finding, Profile, Tally, shifted
from pandas_nnstd.records import Count, PositiveCount, check
from pandas_nnstd.summaries.values import ValueSummary

_PROFILE_SHARES = (0.1, 0.35, 0.65, 0.9)


class ValueProfile(Profile, frozen=True, kw_only=True):
    """The fitted range, and how many of the `sampled` values fell up to and including each edge.

    `special` has the rows of each word or sentinel that stands beside the values.
    """

    low: float
    high: float
    edges: list[float]
    up_to: list[Count]
    sampled: PositiveCount
    special: list[Count] = []

    def validate(self) -> None:
        edges, counts = [self.low, *self.edges, self.high], [*self.up_to, self.sampled]
        check(len(self.edges) == len(self.up_to), "a profile's edges and counts differ in number")
        check(edges == sorted(edges) and counts == sorted(counts), "a profile does not ascend")

    def widened(self, other: Self) -> Self:
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))


@lru_cache(maxsize=64)
def _edge_ranks(size: int) -> list[int]:
    return [int(share * size) + 1 for share in _PROFILE_SHARES]


def profile_of(summary: ValueSummary, missing: float, special: list[int] | None = None) -> ValueProfile:
    moments = summary.moments
    ordered: Any = summary.sketch.values.data  # a memoryview gives plain floats, quicker than numpy for a few
    size = len(ordered)
    up_to = _edge_ranks(size)
    edges = [ordered[rank - 1] for rank in up_to]
    if size <= 10 or any(map(operator.eq, edges, map(ordered.__getitem__, up_to))):
        edges = _edges_around_ties(ordered, edges)
        up_to = [bisect_right(ordered, edge) for edge in edges]
    return ValueProfile(
        missing=missing,
        low=moments.low,
        high=moments.high,
        edges=edges,
        up_to=up_to,
        sampled=size,
        special=special or [],
    )


def _edges_around_ties(ordered: Sequence[Any], edges: list[Any]) -> list[Any]:
    """Where one value fills much of the column, fence it off from below, and look among the others as well."""
    distinct = set(edges)
    if len(distinct) == len(edges):
        return edges
    runs = [(bisect_left(ordered, edge), bisect_right(ordered, edge)) for edge in sorted(distinct)]
    distinct.update(ordered[start - 1] for start, _ in runs if start)
    others = len(ordered) - sum(stop - start for start, stop in runs)
    for share in _PROFILE_SHARES[1:3] if others else ():
        at = int(share * others)
        for start, stop in runs:
            at += stop - start if at >= start else 0
        distinct.add(ordered[at])
    return sorted(distinct)


class ValueTally(Tally):
    """The bins are those of the fitted profile, with one more at each end for values out of range."""

    def __init__(self, profile: ValueProfile, fitted_rows: int, whole: bool = False, float32: bool = False) -> None:
        super().__init__(profile, fitted_rows, len(profile.edges) + 3)
        self.profile, self.whole, self.float32 = profile, whole, float32
        self.fitted_values = max(1, self.fitted_values - sum(profile.special))
        self.fitted_bins = np.diff([0.0, 0, *profile.up_to, profile.sampled, profile.sampled])
        self.fitted_special = np.array([self.fitted_values, *profile.special], np.float64)
        self.special = np.zeros(len(profile.special))
        self.tiny = 0  # values just beside 0, as small counts are once divided by 1,000

    @property
    def out_of_range(self) -> float:
        return float(self.bins[0] + self.bins[-1]) / self.rows

    def _edges(self, dtype: np.dtype[Any]) -> Floats:
        """A value that many rows share lies right on an edge, and must not cross it by being stored or parsed anew."""
        edges = np.array([self.profile.low, *self.profile.edges, self.profile.high], np.float64)
        slack = np.abs(edges) * (2.0**-23 if self.float32 or dtype == np.float32 else 2.0**-51)
        if self.whole:
            slack = np.minimum(slack, 0.25)
        slack[0] = -slack[0]
        with np.errstate(over="ignore", under="ignore"):
            edges += slack
            edges[0] = np.nextafter(edges[0], -np.inf)
        return edges

    def bins_of(self, values: Array) -> Array:
        """Where `add` would put each, or -1."""
        return np.where(np.isfinite(values), self._edges(values.dtype).searchsorted(values), -1)

    def add(self, values: Array) -> None:
        """Those that are not finite are passed over."""
        edges = self._edges(values.dtype)
        for tile in tiles(len(values)):
            piece = values[tile].astype(np.float64, copy=False)
            finite = np.isfinite(piece)
            piece = piece if finite.all() else piece[finite]
            up_to = [int(np.count_nonzero(piece <= edge)) for edge in edges]
            self.bins += np.diff([0, *up_to, len(piece)])
            if self.whole and values.dtype.kind == "f":
                self.tiny += int(np.count_nonzero((np.abs(piece) < 0.5) & (piece != 0)))

    @property
    def counted(self) -> Array:
        return np.append(self.bins, self.special)

    def expect(self, rates: Floats) -> None:
        bins, special = np.split(rates, [len(self.bins)])
        self.fitted_special = np.append(bins.sum(), special) * self.fitted_special.sum()
        if bins.any():
            self.fitted_bins = bins / bins.sum() * self.profile.sampled

    def histograms(self) -> tuple[Floats, Floats]:
        return self.fitted_bins, self.bins.astype(np.float64)

    def findings(self) -> Iterator[Finding]:
        yield from super().findings()
        if self.profile.special:
            yield from shifted(
                self.fitted_special, np.r_[self.values, self.special], "the shares of its words and codes"
            )

    def value_findings(self) -> Iterator[Finding]:
        # A fresh value is as likely to be the lowest or the highest as each fitted one was.
        yield from self._rise(2, self.bins[0] + self.bins[-1], COMMON, "are outside the fitted range")
        yield from self._rise(0, self.tiny, COMMON, "hold small fractions, where the fit had whole numbers")
        fitted, new = self.histograms()
        yield from shifted(fitted, new, "the values")
        if fitted.max() > fitted.sum() / 2:  # mostly zeros, say, which no change of unit moves
            others = np.arange(len(fitted)) != fitted.argmax()
            if new[others].sum() >= COMMON * self.values:
                yield from shifted(fitted[others], new[others], "the values other than the commonest")


class TimeTally(ValueTally):
    """Time moves on, so only times before the fitted ones are a finding."""

    def value_findings(self) -> Iterator[Finding]:
        return self._rise(1, self.bins[0], COMMON, "are before the fitted dates")
