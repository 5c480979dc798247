"""Summaries of numbers and of times."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats, tiles
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.parsing.times import NO_ZONE, split_days, wall_clock, weekday
from pandas_nnstd.summaries.counts import MOST_LABELS
from pandas_nnstd.summaries.moments import Moments, moments
from pandas_nnstd.summaries.sketch import FULL, SAMPLED, Sketch, sketches
from pandas_nnstd.summaries.steps import NUMBER_STEPS, TIME_STEPS


class Needs(NamedTuple):
    """The costly statistics, which are gathered only for the codings that use them."""

    quantiles: bool = False
    logs: bool = False
    counts: bool = False  # of each whole number

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(*map(any, zip(self, other, strict=True)))


class Variety(NamedTuple):
    """What varies among a column's times on one zone's clock."""

    earliest: float  # seconds since midnight
    latest: float
    weekdays: frozenset[int]
    months: frozenset[int]
    days: frozenset[int]  # of the month
    month_ends: bool

    def merge(self, other: "Variety") -> "Variety":
        return Variety(
            min(self.earliest, other.earliest),
            max(self.latest, other.latest),
            self.weekdays | other.weekdays,
            self.months | other.months,
            self.days | other.days,
            self.month_ends and other.month_ends,
        )


class WholeNumbers(NamedTuple):
    """How often each occurs, in ascending order."""

    values: Floats
    counts: Array

    def merge(self, other: "WholeNumbers") -> "WholeNumbers | None":
        values, positions = np.unique(np.concatenate([self.values, other.values]), return_inverse=True)
        counts = np.bincount(positions, np.concatenate([self.counts, other.counts])).astype(np.int64)
        return WholeNumbers(values, counts) if len(values) <= MOST_LABELS else None


class ValueSummary(NamedTuple):
    """Of a column's values, but for its `sentinels`: extremes such as -999, which may be codes for something else."""

    moments: Moments
    sketch: Sketch
    logs: Moments | None = None
    variety: Mapping[str, Variety] = {}  # by zone
    whole_numbers: WholeNumbers | None = None
    sentinels: Mapping[float, "ValueSummary"] = {}

    @property
    def rows(self) -> int:
        return self.moments.rows + (sum(each.rows for each in self.sentinels.values()) if self.sentinels else 0)

    def apart_from(self, sentinels: Collection[float] = ()) -> "ValueSummary":
        """The summary of all values but these."""
        if not self.sentinels:
            return self
        ordinary = [summary for value, summary in sorted(self.sentinels.items()) if value not in sentinels]
        return reduce(ValueSummary.merge, ordinary, self._replace(sentinels={}))

    def merge(self, other: "ValueSummary") -> "ValueSummary":
        both = self.moments.merge(other.moments)
        sentinels = {**self.sentinels, **other.sentinels}
        for value in self.sentinels.keys() & other.sentinels.keys():
            sentinels[value] = self.sentinels[value].merge(other.sentinels[value])
        if not (self.moments.rows and other.moments.rows):
            return (self if self.moments.rows else other)._replace(moments=both, sentinels=sentinels)
        return ValueSummary(
            both,
            self.sketch.merge(other.sketch),
            self.logs.merge(other.logs) if self.logs and other.logs else None,
            {zone: mine.merge(other.variety[zone]) for zone, mine in self.variety.items() if zone in other.variety},
            self.whole_numbers.merge(other.whole_numbers) if self.whole_numbers and other.whole_numbers else None,
            sentinels,
        )


NO_VALUES = ValueSummary(Moments(), Sketch(np.empty(0), 0, SAMPLED))


def signed_log(xp: Backend, values: Any) -> Any:
    return xp.copysign(xp.log1p(abs(values)), values)


def summarize_values(
    columns: Sequence[Array], needs: Needs, steps: tuple[float, ...] = NUMBER_STEPS
) -> list[ValueSummary]:
    """Summarize columns of one length and dtype. Pass a long one alone: several are copied into one block."""
    block = columns[0][None] if len(columns) == 1 else np.concatenate(columns).reshape(len(columns), -1)
    if not block.size:
        return [NO_VALUES] * len(columns)
    pieces = [block[:, rows] for rows in tiles(block.shape[1])]
    found = _merged([moments(piece, steps) for piece in pieces])
    sketched = sketches(block, [each.rows for each in found], FULL if needs.quantiles else SAMPLED)
    summaries = list(map(ValueSummary, found, sketched))
    if needs.logs:
        logs = _merged([moments(signed_log(COLUMNS, piece.astype(np.float64)), steps) for piece in pieces])
        summaries = list(map(ValueSummary, found, sketched, logs))
    if needs.counts:
        summaries = list(map(_with_whole_numbers, summaries, block))
    return summaries


def _with_whole_numbers(summary: ValueSummary, values: Array) -> ValueSummary:
    if summary.moments.step < 1:
        return summary
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    counted = WholeNumbers(distinct.astype(np.float64), counts)
    return summary._replace(whole_numbers=counted) if len(distinct) <= MOST_LABELS else summary


def set_sentinels_apart(
    summary: ValueSummary,
    values: Array,
    code_of: Callable[[float], float | None],
    summarize: Callable[[Array], ValueSummary],
) -> ValueSummary:
    """`summary` of `values` again, with those of its extremes apart that could be codes."""
    sentinels, ends = {}, {summary.moments.low, summary.moments.high}
    while found := {end: code for end in ends if (code := code_of(end)) is not None}:
        for end, code in found.items():
            is_code = (values == end) | (values == code)
            sentinels[code] = summarize(np.full(np.count_nonzero(is_code), code))
            values = values[~is_code & np.isfinite(values)] if values.dtype.kind == "f" else values[~is_code]
        ends = {float(values.min()), float(values.max())} if len(values) else set()
    rest = summarize(values)
    return rest._replace(moments=rest.moments._replace(infinite=summary.moments.infinite), sentinels=sentinels)


def _merged(by_piece: list[list[Moments]]) -> list[Moments]:
    return (
        by_piece[0] if len(by_piece) == 1 else [reduce(Moments.merge, parts) for parts in zip(*by_piece, strict=True)]
    )


def summarize_times(seconds: Floats, zones: frozenset[str], needs: Needs, asked_zone: str | None) -> ValueSummary:
    (summary,) = summarize_values([seconds], needs._replace(counts=False), TIME_STEPS)
    if not summary.moments.rows:
        return summary
    if NO_ZONE in zones:
        clocks = {NO_ZONE}
    elif asked_zone:
        clocks = {asked_zone}
    else:  # UTC as well, for the case that another piece turns out to be in another zone
        clocks = {"UTC", *(zones if len(zones) == 1 else ())}
    known = seconds if summary.moments.rows == len(seconds) else seconds[np.isfinite(seconds)]
    variety = {
        zone: reduce(Variety.merge, (_variety(wall_clock(known[rows], zone)) for rows in tiles(len(known))))
        for zone in clocks
    }
    return summary._replace(variety=variety)


def _variety(clock: Floats) -> Variety:
    days = split_days(clock)
    met = np.zeros(len(days.dates), bool)
    met[days.positions] = True
    dates = days.dates[met]
    months = dates.astype("M8[M]")
    return Variety(
        float(days.seconds.min()),
        float(days.seconds.max()),
        _small_set(weekday(dates)),
        _small_set(months.view(np.int64) % 12),
        _small_set((dates - months).view(np.int64)),
        bool(((dates + np.timedelta64(1, "D")).astype("M8[M]") != months).all()),
    )


def _small_set(numbers: Array) -> frozenset[int]:
    return frozenset(np.flatnonzero(np.bincount(numbers)).tolist())
