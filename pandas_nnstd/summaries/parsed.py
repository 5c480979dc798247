"""What one parser made of a column, which shows whether it holds numbers, dates or times."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Array
from pandas_nnstd.parsing.forms import Examples, Form, Forms, are_markers, gather, merge_forms, rows_with
from pandas_nnstd.parsing.numbers import NUMBERS
from pandas_nnstd.parsing.parser import Parser, Storage
from pandas_nnstd.summaries.column import ColumnSummary, Probe
from pandas_nnstd.summaries.values import (
    NO_VALUES,
    Needs,
    ValueSummary,
    set_sentinels_apart,
    summarize_times,
    summarize_values,
)
from pandas_nnstd.tables.columns import Column

FEW_VALUES = 30  # up to here, the distinct values of text are counted, since it may be labels
_SPELLINGS = 4 * FEW_VALUES
_DECIMAL = re.compile(r"\d+\.\d+", re.ASCII)
_NO_UNITS: frozenset[str] = frozenset()


def _first_distinct(ascending: Array) -> list[float]:
    later = ascending[1:][ascending[1:] != ascending[:-1]]
    return [*ascending[:1].tolist(), *later[:FEW_VALUES].tolist()]


class ParsedSummary(NamedTuple):
    """The values under each of the two conventions. `floats` says that some came with fractions, and not as text."""

    default: ValueSummary
    swapped: ValueSummary
    forms: Forms = {}
    units: frozenset[str] = frozenset()
    floats: bool = False
    some_values: frozenset[float] = frozenset()  # of text: all if they are few, and otherwise more than few
    decimals: frozenset[str] = frozenset()  # how few values are spelled, where they have a point

    @property
    def distinct(self) -> int:
        """Exact up to FEW_VALUES."""
        if len(self.some_values) > FEW_VALUES:
            return FEW_VALUES + 1
        sketch = max(self.default, self.swapped, key=lambda each: each.rows).apart_from().sketch
        return min(len(self.some_values.union(_first_distinct(sketch.values))), FEW_VALUES + 1)

    @property
    def are_whole(self) -> bool:
        """As they are typed, so "1.0" and "$1" are not."""
        return Form.NOT_DIGITS not in self.forms and self.default.apart_from().moments.step >= 1

    @property
    def values(self) -> int:
        """How many rows hold one."""
        return max(self.default.rows, self.swapped.rows)

    def merge(self, other: "ParsedSummary") -> "ParsedSummary":
        default = self.default.merge(other.default)
        alike = self.default is self.swapped and other.default is other.swapped
        swapped = default if alike else self.swapped.merge(other.swapped)
        forms = merge_forms(self.forms, other.forms)
        some_values = frozenset(islice(self.some_values | other.some_values, FEW_VALUES + 1))
        decimals = self.decimals | other.decimals if len(some_values) <= FEW_VALUES else frozenset()
        units, floats = self.units | other.units, self.floats or other.floats
        return ParsedSummary(default, swapped, forms, units, floats, some_values, decimals)


@dataclass(frozen=True)
class ValueProbe(Probe):
    """Reads a column in `parser`. `swapped` and `zone` are what the user has said about it, if anything."""

    parser: Parser
    needs: Needs
    code_of: Callable[[float], float | None] | None = None  # the code that an extreme could be
    swapped: bool | None = None
    zone: str | None = None
    near: Callable[[list[float], float, float], list[float]] | None = None  # which are values, beside a range

    @property
    def key(self) -> Parser:
        return self.parser

    @property
    def exclusive(self) -> bool:  # type: ignore[override]
        return self.parser.cast is not None

    def is_direct(self, column: Column) -> bool:
        return column.cast(self.parser, self.swapped) is not None

    def gather(self, column: Column, forced: bool) -> ParsedSummary | None:
        parsed = column.cast(self.parser, self.swapped)
        if parsed is None:
            if not (forced or column.storage is Storage.TEXT):
                return None
            parsed = column.read(self.parser, self.swapped)
        default = NO_VALUES if parsed.empty else self._summary(parsed.default, parsed.units)
        swapped = default if parsed.swapped is parsed.default else self._summary(parsed.swapped, parsed.units)
        floats = column.storage is Storage.NUMBERS and default.moments.step < 1
        units = parsed.units if default.rows else _NO_UNITS
        if column.storage is not Storage.TEXT or not default.rows:
            return ParsedSummary(default, swapped, parsed.forms, units, floats)
        some, decimals = _first_distinct(default.sketch.values), []
        if len(some) <= FEW_VALUES and len(default.sketch.values) < default.rows:  # it may have missed the rare ones
            some = _first_distinct(np.sort(pd.unique(parsed.default[np.isfinite(parsed.default)])))
        if len(some) <= FEW_VALUES and self.parser is NUMBERS and default.moments.step < 1:
            decimals = list(filter(_DECIMAL.fullmatch, column.labels().text[:_SPELLINGS].to_pylist()))
        return ParsedSummary(default, swapped, parsed.forms, units, floats, frozenset(some), frozenset(decimals))

    def of_numbers(self, summary: ValueSummary, values: Array) -> ParsedSummary:
        """For real numbers that have been summarized already, along with other columns."""
        summary = self._with_sentinels(summary, values, _NO_UNITS)
        return ParsedSummary(summary, summary, {}, _NO_UNITS, summary.moments.step < 1)

    def _summary(self, values: Array, zones: frozenset[str]) -> ValueSummary:
        return self._with_sentinels(self._summarize(values, zones), values, zones)

    def _summarize(self, values: Array, zones: frozenset[str]) -> ValueSummary:
        if self.parser.storage is Storage.DATES:
            return summarize_times(values, zones, self.needs, self.zone)
        return summarize_values([values], self.needs)[0]

    def _with_sentinels(self, summary: ValueSummary, values: Array, zones: frozenset[str]) -> ValueSummary:
        code_of = self.code_of
        if not code_of or code_of(summary.moments.low) is code_of(summary.moments.high) is None:
            return summary
        ends = [end for end in (summary.moments.low, summary.moments.high) if code_of(end) is not None]
        low, high = summary.sketch.values[np.array([1, 9]) * len(summary.sketch.values) // 10].tolist()
        if self.near and code_of(low) is code_of(high) is None and self.near(ends, low, high) == ends:
            return summary  # as 99 is in a score. Further rows could only bring it nearer
        return set_sentinels_apart(summary, values, code_of, lambda part: self._summarize(part, zones))

    def absent(self, summary: ColumnSummary) -> ParsedSummary:
        return parsed_as(summary, self.parser)

    def rows_explained(self, gathered: ParsedSummary) -> int | None:
        forms = gathered.forms
        if Form.WORD in forms or Form.MONTH_AND_YEAR in forms or Form.ZERO_LED in forms:
            return None
        if Form.DEFAULT_ONLY in forms and Form.SWAPPED_ONLY in forms:
            return None
        return gathered.values + gathered.default.moments.infinite + rows_with(forms, Form.MARKER)


def parsed_as(summary: ColumnSummary, parser: Parser) -> ParsedSummary:
    """What was not read by this parser, nor by the one that it extends, counts as words."""
    found: ParsedSummary | None = summary.gathered.get(parser) or summary.gathered.get(parser.extends)
    if found is not None:
        return found
    if (labels := summary.labels) and summary.is_counted and not labels.forgotten:
        markers = are_markers(labels.text)
        forms = gather(labels.text, labels.counts, {Form.WORD: ~markers, Form.MARKER: markers})
        return ParsedSummary(NO_VALUES, NO_VALUES, forms)
    read = next((each for each in summary.gathered.values() if isinstance(each, ParsedSummary)), None)
    forms = {form: shown for form, shown in read.forms.items() if form is Form.MARKER} if read else {}
    if words := summary.present - rows_with(forms, Form.MARKER):
        forms = {**forms, Form.WORD: Examples(words, {})}
    return ParsedSummary(NO_VALUES, NO_VALUES, forms)
