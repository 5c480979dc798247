"""Dates and times in a format that the user names, or that a period's dtype implies."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Floats
from pandas_nnstd.errors import NnstdError, Option, Phrase, show
from pandas_nnstd.parsing.dates import DATES, parse_dates
from pandas_nnstd.parsing.forms import Parsed, read_both_ways
from pandas_nnstd.parsing.labels import Labels
from pandas_nnstd.parsing.numbers import numbers_by_label
from pandas_nnstd.parsing.parser import Parser, Storage
from pandas_nnstd.parsing.times import DAY, NO_ZONE, to_seconds

# Dates as numbers: the one for 1970, the seconds in one, and the first and the last that are dates.
NUMBERED = {
    "excel": (25_569, DAY, 61, 2_958_466),  # it counts a 29 February 1900, so earlier numbers are a day off
    "unix": (0, 1, -1e10, 1e10),  # from 1653 to 2286, so that milliseconds are not taken for seconds
    "unix_ms": (0, 1e-3, -1e13, 1e13),
}


def check_format(format: object) -> str:
    try:
        if isinstance(format, str) and (
            format in NUMBERED or ("%" in format and _Formatted(format).seconds(["x"]).size)
        ):
            return format
    except ValueError:
        pass
    raise NnstdError(
        Phrase("{} cannot take {}.", Option("formats"), show(format)),
        'Give a format such as "%d/%m/%y", "excel", "unix" or "unix_ms".',
    )


@dataclass(frozen=True)
class _Formatted:
    format: str

    def __call__(self, labels: Labels, swapped: bool | None) -> Parsed:
        if self.format in NUMBERED:
            origin, unit, first, last = NUMBERED[self.format]
            default, other, _, _ = numbers_by_label(labels.text, labels.literal, None)
            numbers = np.where(np.isnan(default), other, default)
            numbers[(numbers < first) | (numbers >= last)] = np.nan
            seconds = np.round((numbers - origin) * unit, 0 if unit == DAY else 6)
        else:
            seconds = self.seconds([text.removesuffix(".0") for text in labels.text.to_pylist()])
        zoned = "%z" in self.format.lower()
        return read_both_ways(labels, seconds, seconds, {}, frozenset({"UTC" if zoned else NO_ZONE}))

    def seconds(self, text: list[str]) -> Floats:
        cells = pd.Index([None if cell in ("now", "today") else cell for cell in text], dtype=object)
        stamps = pd.to_datetime(cells, format=self.format, errors="coerce", utc=True)
        return to_seconds(stamps.tz_localize(None).to_numpy())


@dataclass(frozen=True)
class _Periods:
    """Periods that a CSV turned into text, read back by pandas: "2024Q1" need not start in January."""

    dtype: str

    def __call__(self, labels: Labels, dayfirst: bool | None) -> Parsed:
        frequency = pd.api.types.pandas_dtype(self.dtype).freq  # type: ignore[union-attr]
        seconds = np.full(len(labels.text), np.nan)
        for position, text in enumerate(labels.text.to_pylist()):
            try:
                period = pd.Period(text, frequency)
            except (ValueError, OverflowError):
                continue
            if period is not pd.NaT and str(period) == text:
                seconds[position] = period.asfreq("us", "start").ordinal / 1e6
        if (others := np.isnan(seconds)).any():
            rest = labels.text.filter(others)
            rest_labels = Labels(np.arange(len(rest)), rest, labels.literal[others])
            parsed = parse_dates(rest_labels, dayfirst)
            seconds[others] = np.where(parsed.default == parsed.swapped, parsed.default, np.nan)
        return read_both_ways(labels, seconds, seconds, {}, frozenset({NO_ZONE}))


def in_format(format: str) -> Parser:
    return Parser(_Formatted(format), Storage.DATES)


def date_parser(format: str | None) -> Parser:
    return in_format(format) if format else DATES


def as_periods(dtype: str) -> Parser:
    return Parser(_Periods(dtype), Storage.DATES)
