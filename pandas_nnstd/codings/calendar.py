"""The coding for times: a trend, and a sine and cosine for each cycle."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.codings.base import Coding, require_count
from pandas_nnstd.errors import NnstdError, require_choice, show
from pandas_nnstd.reading.times import DAY, split_days, wall_clock, weekday, zone_name
from pandas_nnstd.summaries.values import ValueSummary


def _day_of_year(dates: Array) -> tuple[Array, Array]:
    years = dates.astype("M8[Y]")
    start = years.astype("M8[D]")
    return (dates - start).view(np.int64), ((years + 1).astype("M8[D]") - start).view(np.int64)


# For each date: the days since its cycle began, and the days in that cycle.
_PERIODS: dict[str, Callable[[Array], tuple[Array, Array]]] = {
    "year": _day_of_year,
    "week": lambda dates: (weekday(dates), np.full(len(dates), 7)),
    "day": lambda dates: (np.zeros(len(dates)), np.ones(len(dates))),
}
_MOST_HARMONICS = 12
# For each cycle: its period, and how often it turns in one. "year3" turns three times a year.
CYCLES = {period: (period, 1) for period in _PERIODS}
CYCLES |= {f"year{turns}": ("year", turns) for turns in range(2, _MOST_HARMONICS + 1)}
_NEARLY_WHOLE = 0.8  # Monday to Sunday spans 6/7 of a week


@dataclass(frozen=True)
class Calendar(Coding):
    """Time as a trend plus cycles.

    `trend` is True for a z-score, False for none (and so no inverse), or any numeric coding or list of them.
    `cycles` picks from "year", "week" and "day"; by default, those that the values vary on and span nearly whole.
    `tz` is the zone in which cycles are read; by default, the column's own. Times with no zone are read as they stand.
    `harmonics` adds to "year" the cycles "year2" and so on up to that number: n turns a year, at a height of 1 / n.
    """

    name = "calendar"
    roles = ("feature",)
    trend: Any = True
    cycles: Sequence[str] | None = None
    tz: str | tzinfo | None = None
    harmonics: int = 1

    def __post_init__(self) -> None:
        require_count("harmonics", self.harmonics, 1)
        if self.harmonics > _MOST_HARMONICS:
            raise NnstdError(f"harmonics can be {_MOST_HARMONICS} at most, not {self.harmonics}.")
        if isinstance(self.trend, list):
            object.__setattr__(self, "trend", tuple(self.trend))
        if self.cycles is not None:
            asked = list(self.cycles) if isinstance(self.cycles, list | tuple | set) else [self.cycles]
            for cycle in asked:
                require_choice("A cycle", cycle, tuple(CYCLES))
            object.__setattr__(self, "cycles", tuple(cycle for cycle in CYCLES if cycle in asked))
        if self.tz is not None:
            try:
                object.__setattr__(self, "tz", zone_name(self.tz))
                wall_clock(np.zeros(1), str(self.tz))
            except (KeyError, ValueError, TypeError):
                raise NnstdError(f'There is no time zone {show(self.tz)}. Give one like "Europe/Oslo".') from None

    def fit_cycles(self, summary: ValueSummary, zone: str) -> tuple[str, ...]:
        cycles = set(_useful_cycles(summary, zone) if self.cycles is None else self.cycles)
        return tuple(
            cycle
            for cycle, (period, turns) in CYCLES.items()
            if cycle in cycles or (period in cycles and turns <= self.harmonics)
        )


def _useful_cycles(summary: ValueSummary, zone: str) -> list[str]:
    seen = summary.variety[zone]
    monthly = len(seen.days) == 1 or seen.month_ends
    spans = (summary.moments.high - summary.moments.low) / DAY / _NEARLY_WHOLE
    useful = {
        "year": spans >= 365 and (len(seen.months) > 1 or not monthly),
        "week": spans >= 7 and len(seen.weekdays) > 1 and not monthly,
        "day": spans >= 1 and seen.earliest < seen.latest,
    }
    return [period for period in _PERIODS if useful[period]]


def cycle_suffixes(cycles: Sequence[str]) -> list[str]:
    return [f"{cycle}_{wave}" for cycle in cycles for wave in ("sin", "cos")]


def encode_cycles(clock: Floats, cycles: Sequence[str]) -> Iterator[Floats]:
    """The sine and cosine of each cycle's phase, from wall-clock seconds."""
    days = split_days(clock)
    whole_days = not days.seconds.any()
    phases = {}
    for period in {CYCLES[cycle][0] for cycle in cycles}:
        elapsed, length = _PERIODS[period](days.dates)
        if not whole_days:
            elapsed, length = elapsed.take(days.positions) + days.seconds / DAY, length.take(days.positions)
        phases[period] = elapsed / length
    for period, turns in map(CYCLES.__getitem__, cycles):
        angle = 2 * np.pi * turns * phases[period]
        for wave in (np.sin(angle), np.cos(angle)):
            if turns > 1:
                wave /= turns
            yield wave.take(days.positions) if whole_days else wave
