"""The numeric codings of the tuned preset: ramps to learn from, and one column that keeps the whole value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import Floats
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.codings.base import FittedCoding, check_ascending, checked_gain
from pandas_nnstd.codings.ranks import RankCoding
from pandas_nnstd.errors import NnstdError, require_count, show
from pandas_nnstd.records import Positive, check
from pandas_nnstd.summaries.values import ValueSummary

_BULK = [0.01, 0.5, 0.99]  # the shares at which the bulk of a column starts, halves and ends
_MOST_BINS = 24
_EVEN_WIDTHS = 0.4  # 0 would give bins of equal counts, and 1 bins of equal widths
_FULL = 1 - 1e-6  # a ramp this high has ended, but for float32's rounding


class FittedAsinh(FittedCoding, frozen=True, kw_only=True, tag="asinh"):
    median: float
    scale: Positive
    gain: Positive

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        return (xp.asinh((values - self.median) / self.scale) * self.gain,)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        return np.sinh(outputs[0] / self.gain) * self.scale + self.median


@dataclass(frozen=True)
class Asinh(RankCoding):
    """gain * asinh((v - median) / scale): a z-score near the middle, and a logarithm far from it.

    The scale is the standard deviation with the outer 1% at each end clipped. Far values keep their inverse.

    Parameters
    ----------
    gain : float, default 1
        Multiplies the output.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [20, 30, 60]})
    >>> frame.nnstd.fit_transform(codings={"age": Asinh()}).round(2)
       age__asinh
    0       -0.57
    1        0.00
    2        1.35
    """

    name = "asinh"
    fitted = FittedAsinh
    gain: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "gain", checked_gain(self.gain))

    def fit(self, summary: ValueSummary) -> FittedCoding:
        median, scale = _median_and_scale(summary)
        return FittedAsinh(median=median, scale=scale, gain=self.gain)


def _median_and_scale(summary: ValueSummary) -> tuple[float, float]:
    low, median, high = summary.sketch.quantiles(_BULK).tolist()
    scale = summary.moments.std
    if 0 < (span := high - low) < np.inf:
        scale = span * float(((summary.sketch.values.clip(low, high) - low) / span).std())  # no square overflows
    return median, scale or 1.0


class FittedLine(FittedAsinh, frozen=True, kw_only=True, tag="line"):
    takes_relevance = True


@dataclass(frozen=True)
class Line(RankCoding):
    """gain times a z-score, which bends into a logarithm from `reach` standard deviations on. A trend can follow it.

    It is `asinh` with a wider straight part. Unlike that, it is scaled by relevance where the tuned preset chooses it.

    Parameters
    ----------
    gain : float, default 1
        Multiplies the output.
    reach : int, default 4
        In the scales of `Asinh`.

    Examples
    --------
    >>> import pandas as pd
    >>> spec = pd.DataFrame({"year": [2020, 2022]}).nnstd.fit(codings={"year": Line()})
    >>> spec.transform_rows([[2023], [20230]], unknown="ignore").round().tolist()
    [[2.0], [37.0]]
    """

    name = "line"
    fitted = FittedLine
    gain: float = 1.0
    reach: int = 4

    def __post_init__(self) -> None:
        object.__setattr__(self, "gain", checked_gain(self.gain))
        require_count("reach", self.reach, 1)

    def fit(self, summary: ValueSummary) -> FittedCoding:
        median, scale = _median_and_scale(summary)
        return FittedLine(median=median, scale=scale * int(self.reach), gain=self.gain * int(self.reach))


class FittedRamps(FittedCoding, frozen=True, kw_only=True, tag="ramps"):
    """With `later`, a value past the last edge gets those outputs."""

    takes_relevance = True
    median: float
    edges: Floats
    centres: Floats
    gain: Positive
    later: list[float] = []

    @property
    def bin_edges(self) -> Floats:
        return self.edges

    def validate(self) -> None:
        check(len(self.later) in (0, len(self.centres)), "later has the wrong size")
        check_ascending("edges", self.edges, least=2)
        check_ascending("centres", self.centres, len(self.edges) - 1)

    @cached_property
    def _runs(self) -> Floats:
        """How far the value moves for each ramp to rise by 1."""
        return np.diff(self.edges) / self.gain

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return [f"ramp{number}" for number in range(1, len(self.edges))]

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        ramps = xp.clip(values, xp.per_output(self.edges[:-1]), xp.per_output(self.edges[1:]))
        ramps -= xp.per_output(self.centres)
        ramps /= xp.per_output(self._runs)
        return (xp.where(values > self.edges[-1], xp.per_output(np.array(self.later)), ramps) if self.later else ramps,)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        starts, widths = self.edges[:-1, None], np.diff(self.edges)[:, None]
        climbed = outputs / self.gain * widths + (self.centres[:, None] - starts)
        # Only the first unfinished ramp is read: a sum over all would gather the rounding errors of all.
        rising = (climbed[:-1] >= _FULL * widths[:-1]).sum(axis=0)
        return starts[rising, 0] + climbed[rising, np.arange(len(rising))].clip(0, widths[rising, 0])

    def details(self) -> Iterator[str]:
        yield from (*super().details(), f"{len(self.edges)} edges")


@dataclass(frozen=True)
class Ramps(RankCoding):
    """Like `ple`, but each output has mean 0, and the bins lie between equal counts and equal widths.

    Parameters
    ----------
    bins : int, optional
        By default the square root of the rows, up to 24. A column with at most twice as many distinct values has an
        edge at each.
    gain : float, default 1
        A ramp rises by this much over the sixth root of their number.
    recent : float, optional
        For a date's trend: a share of the latest rows. Dates after the fitted ones get the mean outputs of those rows.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [20, 30, 60]})
    >>> frame.nnstd.fit_transform(codings={"age": Ramps()}).round(2)
       age__ramp1  age__ramp2
    0       -0.59       -0.30
    1        0.30       -0.30
    2        0.30        0.59
    """

    name = "ramps"
    fitted = FittedRamps
    bins: int | None = None
    gain: float = 1.0
    recent: float | None = None

    def __post_init__(self) -> None:
        if self.bins is not None:
            require_count("bins", self.bins, 1)
        if self.recent is not None and not (isinstance(self.recent, int | float) and 0 < self.recent <= 1):
            raise NnstdError(f"recent must be a share above 0 and up to 1, not {show(self.recent)}.")
        object.__setattr__(self, "gain", checked_gain(self.gain))

    def fit(self, summary: ValueSummary) -> FittedCoding:
        values = summary.sketch.values.copy()
        values[0], values[-1] = summary.moments.low, summary.moments.high
        if self.recent and not values[-1].is_integer():
            values[-1] += abs(values[-1]) * 2.0**-23  # so that storing the latest as float32 does not make it later
        with np.errstate(all="ignore"):  # a span that float64 cannot hold is refused when the spec is written
            low, median, high = summary.sketch.quantiles(_BULK).tolist()
            edges = _edges(values, self.bins or min(_MOST_BINS, round(sqrt(summary.moments.rows))), low, high)
            centres = edges[:-1] + np.diff(edges) * _mean_heights(values, edges)
            centres = np.minimum(centres, np.nextafter(edges[1:], -np.inf))  # so that rounding ties no two
        ramps = FittedRamps(median=median, edges=edges, centres=centres, gain=self.gain / len(centres) ** (1 / 6))
        if self.recent is None:
            return ramps
        latest = values[int(len(values) * (1 - self.recent)) :]
        return replace(ramps, later=ramps.encode(COLUMNS, latest)[0].mean(axis=1).tolist())


def _edges(values: Floats, bins: int, low: float, high: float) -> Floats:
    """Ascending edges, picked from the sorted `values`, whose bulk runs from `low` to `high`."""
    # Values that differ by rounding alone are one value. A ramp between them would magnify that rounding.
    least_gap = 1e-14 * np.maximum(high - low, np.abs(values[1:]))
    firsts = np.flatnonzero(np.r_[True, np.diff(values) > least_gap])
    distinct = values[firsts]
    if len(distinct) == 1:
        return np.array([values[0], max(values[-1], values[0] + max(1.0, abs(values[0]) * 1e-9))])
    distinct[-1] = values[-1]
    if len(distinct) <= 2 * bins:
        return distinct
    ranks = firsts + np.r_[firsts[1:], len(values)]
    places = (ranks - ranks[0]) / (ranks[-1] - ranks[0])
    if low < high:
        places += _EVEN_WIDTHS * ((distinct.clip(low, high) - low) / (high - low) - places)
    nearest = np.interp(np.linspace(0, 1, bins + 1), places, np.arange(len(places))).round()
    return np.asarray(distinct[np.unique(nearest.astype(np.intp))])


def _mean_heights(values: Floats, edges: Floats) -> Floats:
    """For each bin, the mean over the sorted `values` of a ramp from 0 to 1 across it."""
    count = len(edges) - 1
    homes = edges[1:-1].searchsorted(values, "right")
    inside = np.bincount(homes, (values - edges[homes]) / np.diff(edges)[homes], count)
    above = len(values) - np.bincount(homes, minlength=count).cumsum()
    return np.asarray((inside + above) / len(values))
