"""Times of day, as seconds since midnight."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pandas_nnstd.arrays import Floats
from pandas_nnstd.codings.base import FEATURE, TIMES
from pandas_nnstd.codings.calendar import Calendar
from pandas_nnstd.errors import NnstdError, Notices
from pandas_nnstd.infer.options import ColumnOptions
from pandas_nnstd.infer.rules import Verdict
from pandas_nnstd.kinds.base import Cells, Field
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.kinds.values import ValueField
from pandas_nnstd.kinds.views import NumberView
from pandas_nnstd.parsing.clock import clock_parser
from pandas_nnstd.parsing.formats import check_format
from pandas_nnstd.parsing.forms import Parsed
from pandas_nnstd.parsing.times import DAY, from_seconds
from pandas_nnstd.records import check
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.parsed import ValueProbe, parsed_as
from pandas_nnstd.tables.columns import Column
from pandas_nnstd.tables.dtypes import OBJECT
from pandas_nnstd.tables.restore import as_cells


class TimeField(ValueField, frozen=True, kw_only=True, tag="time"):
    offers = (TIMES,)
    blanks_absent = True

    format: str | None = None

    @classmethod
    def takes_format(cls, format: str) -> bool:
        return "%H" in format or "%I" in format

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[ValueProbe]:
        return [ValueProbe(clock_parser(options.format), options.needs)]

    @classmethod
    def fit(cls, column: ColumnSummary, verdict: Verdict, context: Context) -> Field | Unencoded:
        gathered = parsed_as(column, verdict.reader)
        options = context.options
        if not gathered.values:
            return context.leave_out_as_empty()
        if options.role != FEATURE:
            raise NnstdError("a target cannot be a time of day.", "Convert it to a number first, such as minutes.")
        settled = cls.settle(gathered, gathered.default, OBJECT, context)
        codings = options.codings or (Calendar(trend=options.preset.numbers(settled.summary, has_target=False)),)
        fitted = cls.fit_values(codings, settled.summary, options.role)
        return cls.build(
            context, verdict, fitted, settled.profile, dtype=OBJECT, format=options.format, **settled.members
        )

    def validate(self) -> None:
        check(self.format is None or check_format(self.format), "a format is wrong")
        super().validate()

    def parse(self, column: Column, notices: Notices) -> Parsed:
        return column.read(clock_parser(self.format))

    @property
    def expected(self) -> str:
        return f"a time in the fitted format {self.format!r}" if self.format else "a time of day"

    def parse_cell(self) -> Callable[[Any], float | None]:
        return lambda cell: None  # a day has few enough times for them to be remembered

    def restore(self, values: Floats) -> Any:
        moments = from_seconds(values % DAY, "M").tolist()
        return as_cells([moment.time() if isinstance(moment, datetime.datetime) else None for moment in moments])

    @staticmethod
    def value_name(value: float) -> str:
        return str(from_seconds(np.array([value]), "M", "s")[0]).partition("T")[2]

    @property
    def coding_name(self) -> str:
        return "calendar"

    def details(self) -> Iterator[str]:
        yield f"{self.value_name(self.profile.low)} to {self.value_name(self.profile.high)}"
        yield from super().details()

    def view(self, cells: Cells) -> NumberView:
        def ticks(ends: Floats) -> tuple[list[str], str]:
            return list(map(self.value_name, ends)), f"over {(ends[1] - ends[0]) / 3600:.3g} hours"

        return super().view(cells)._replace(ticks=ticks)
