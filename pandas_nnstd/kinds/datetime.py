"""Dates, and times with a date, as seconds since 1970."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.codings.base import TARGET, TIMES
from pandas_nnstd.drift.values import TimeTally, ValueTally
from pandas_nnstd.errors import Cause, NnstdError, Notices, Option, Phrase, show_some
from pandas_nnstd.infer.options import ColumnOptions
from pandas_nnstd.infer.rules import Verdict
from pandas_nnstd.kinds.base import Cells, Field
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.kinds.values import ValueField
from pandas_nnstd.kinds.views import NumberView
from pandas_nnstd.parsing import conventions
from pandas_nnstd.parsing.dates import parse_iso, seconds_of
from pandas_nnstd.parsing.formats import NUMBERED, as_periods, check_format, date_parser
from pandas_nnstd.parsing.forms import Form, Forms, Parsed
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.parsing.times import DAY, NO_ZONE, from_seconds
from pandas_nnstd.records import check
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.parsed import ParsedSummary, ValueProbe, parsed_as
from pandas_nnstd.summaries.values import ValueSummary
from pandas_nnstd.tables.columns import Column, values_among
from pandas_nnstd.tables.restore import datetime_dtype, restore_values

FUTURE_YEARS = Cause(
    "Two-digit years were read as years that mostly lie in the future", "If they are past ones, write four digits."
)
SEVERAL_OFFSETS = Cause(
    "Times with several UTC offsets have their cycles read in UTC, not on the local clock",
    Phrase('For local cycles, give the column Calendar(tz="Europe/Oslo") or the like in {}.', Option("codings")),
)

_DATE_DIRECTIVE = re.compile("%[aAbBcdDeFGjmuUVwWxyY]")
# What databases and spreadsheets hold for "no date" and for "for ever".
_SENTINEL_DAYS = frozenset(
    seconds_of(datetime(*day)) // DAY
    for day in ((1, 1, 1), (1753, 1, 1), (1899, 12, 30), (1900, 1, 1), (2099, 12, 31), (2999, 12, 31))
)
_YEAR_9000 = seconds_of(datetime(9000, 1, 1))


def _code_of(seconds: float) -> float | None:
    return seconds if _YEAR_9000 < seconds < np.inf or seconds // DAY in _SENTINEL_DAYS else None


def _sole_zone_name(forms: Forms) -> str | None:
    names = sorted(forms[Form.ZONE_NAME].examples) if Form.ZONE_NAME in forms else []
    if len(names) > 1:
        raise NnstdError(
            f"its times are in several zones ({show_some(names)}).", "Write those as offsets such as -05:00."
        )
    return next(iter(names), None)


class DatetimeField(ValueField, frozen=True, kw_only=True, tag="datetime"):
    """`zone` is the source's. `dayfirst` and `format` are for dates typed as text, as is a `zone_name` such as EST."""

    offers = (TIMES,)
    blanks_absent = True

    zone: str = NO_ZONE
    dayfirst: bool | None = None
    format: str | None = None
    zone_name: str | None = None

    # Fitting

    @classmethod
    def takes_format(cls, format: str) -> bool:
        return format in NUMBERED or _DATE_DIRECTIVE.search(format) is not None

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[ValueProbe]:
        dayfirst = options.dayfirst if options.declared else None
        return [ValueProbe(date_parser(options.format), options.needs, _code_of, dayfirst, options.setting("tz"))]

    @classmethod
    def fit(cls, column: ColumnSummary, verdict: Verdict, context: Context) -> Field | Unencoded:
        gathered = parsed_as(column, verdict.reader)
        options, forms = context.options, gathered.forms
        if not gathered.values:
            return context.leave_out_as_empty()
        if options.role == TARGET:
            raise NnstdError("a target cannot be a date.", "Convert it to a number first, such as days since a start.")
        if (dayfirst := options.dayfirst) is None:
            dayfirst = conventions.settle_dayfirst(forms, gathered.values)
        else:
            dayfirst = conventions.settle_as_told(forms, dayfirst, Option("dayfirst", dayfirst))
        settled = cls.settle(gathered, gathered.swapped if dayfirst else gathered.default, column.dtype, context)
        zone = conventions.settle_zone(gathered.units)
        cycle_zone = zone and (options.setting("tz") or zone)
        summary = settled.summary._replace(variety={cycle_zone: settled.summary.variety[cycle_zone]})
        chosen = options.codings or options.preset.dates(summary, is_time=options.marks == "time")
        codings = cls.fit_values(chosen, summary, options.role)
        dtype = column.dtype
        if column.storage is not Storage.DATES or (zone and dtype == datetime_dtype(NO_ZONE)):
            dtype = datetime_dtype(zone)
        field = cls.build(
            context,
            verdict,
            codings,
            settled.profile,
            dtype=dtype,
            zone=zone,
            dayfirst=dayfirst,
            format=options.format,
            zone_name=_sole_zone_name(forms),
            **settled.members,
        )
        field._check_fit(gathered, summary, context)
        return field

    def _check_fit(self, gathered: ParsedSummary, summary: ValueSummary, context: Context) -> None:
        suffixes = [suffix for coding in self.codings for suffix in coding.suffixes(())]
        if not suffixes:
            raise NnstdError("with no trend and no cycle, it has no outputs.", "Name some cycles, or drop the column.")
        conventions.check_two_digit_years(gathered.forms, summary.moments.low, summary.moments.high)
        if Form.SHORT_YEAR in gathered.forms and summary.sketch.quantiles([0.5])[0] > time.time():
            context.warn(FUTURE_YEARS, gathered.forms[Form.SHORT_YEAR])
        if len(gathered.units) > 1 and not context.options.setting("tz") and any("_sin" in each for each in suffixes):
            context.warn(SEVERAL_OFFSETS, show_some(sorted(gathered.units)))

    def validate(self) -> None:
        check(self.format is None or check_format(self.format), "a format is wrong")
        super().validate()

    # Reading

    def parse(self, column: Column, notices: Notices) -> Parsed:
        parser = as_periods(self.dtype.name) if self.dtype.is_period else date_parser(self.format)
        parsed = column.read(parser, self.dayfirst)
        if self.dayfirst is None and parsed.forms:
            conventions.refuse_year_first_or_last(parsed.forms)
            conventions.refuse_ambiguous_days(parsed.forms)
            conventions.settle_dayfirst(parsed.forms, len(parsed.default))
        if (named := _sole_zone_name(parsed.forms)) not in (None, self.zone_name):
            raise NnstdError(f"its times are in {named}, unlike the fitted ones.", "Convert them to the fitted zone.")
        values = parsed.default
        if Form.SHORT_YEAR in parsed.forms:
            latest = np.fmax.reduce(values[~np.isin(values, self.sentinels)], initial=-np.inf)
            conventions.check_two_digit_years(
                parsed.forms, self.profile.low, latest if latest > self.profile.high else 0
            )
        if any(bool(zone) != bool(self.zone) for zone in parsed.units) and not np.isnan(values).all():
            if self.zone:
                raise NnstdError(f"it was fitted in the zone {self.zone}, but these times have none.", "Give them one.")
            raise NnstdError("it was fitted with no time zone, but these times have one.", "Remove the zone.")
        return parsed

    @property
    def expected(self) -> str | Phrase:
        if self.format:
            return f"a date in the fitted format {self.format!r}"
        return (
            "a date"
            if self.dayfirst is None
            else Phrase("a date with the fitted {}", Option("dayfirst", self.dayfirst))
        )

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        low, high = super().usual_range
        return low, np.inf if self.profile.low < self.profile.high else high  # later dates are what one expects

    @property
    def na_numbers(self) -> Sequence[float]:
        return list(values_among(self.na_values, date_parser(self.format)).tolist())

    def parse_cell(self) -> Callable[[Any], float | None]:
        reads_iso, zoned = not (self.format or self.dtype.is_period), bool(self.zone)

        def parse(cell: Any) -> float | None:
            if type(cell) is str and reads_iso:
                cell = parse_iso(cell)
            elif type(cell) is date:
                cell = datetime(cell.year, cell.month, cell.day)
            elif type(cell) is pd.Timestamp and not cell.nanosecond:
                cell = cell.to_pydatetime()
            return seconds_of(cell) if type(cell) is datetime and (cell.tzinfo is not None) == zoned else None

        return parse

    # The way back, description and drift

    def restore(self, values: Floats) -> Any:
        return restore_values(values, self.dtype, self.zone)

    def invert(self, outputs: Sequence[Array], epsilon: float) -> Any:
        if self.inverted is None:
            raise NnstdError("it was coded with no trend, so it has no inverse.", "Drop its outputs first.")
        return super().invert(outputs, epsilon)

    @staticmethod
    def value_name(value: float) -> str:
        return str(from_seconds(np.array([value]), "M", "s")[0]).removesuffix("T00:00:00")

    @property
    def coding_name(self) -> str:
        return "calendar"

    def details(self) -> Iterator[str]:
        ends = self.restore(np.array([self.profile.low, self.profile.high]))
        yield " to ".join(str(end).removesuffix(" 00:00:00") for end in ends)
        yield from self.codings[-1].details()
        if scale := getattr(self.codings[0], "scale", None):
            yield f"trend scale {scale / DAY:.4g} days"
        if self.format or self.dayfirst is not None:
            yield f"format {self.format}" if self.format else "day first" if self.dayfirst else "month first"
        yield from super().details()

    def view(self, cells: Cells) -> NumberView:
        def ticks(ends: Floats) -> tuple[list[str], str]:
            days = (ends[1] - ends[0]) / DAY
            names = [str(end)[: 10 if days > 3 or self.step >= DAY else 19] for end in self.restore(ends)]
            return names, f"over {days:,.0f} days" if days >= 100 else f"over {days:.3g} days"

        return super().view(cells)._replace(ticks=ticks)

    def new_tally(self, fitted_rows: int) -> ValueTally:
        return TimeTally(self.profile, fitted_rows)
