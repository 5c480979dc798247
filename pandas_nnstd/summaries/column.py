"""All that is known of one column, including the evidence for each kind that its text could have."""

from typing import NamedTuple

import numpy as np

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.reading.clues import Clue, Clues, Reading, Sign, merge_clues, rows_with
from pandas_nnstd.reading.columns import CATEGORICAL, DATETIME, NUMERIC, UNDECIDED, Column
from pandas_nnstd.reading.dtypes import is_duration
from pandas_nnstd.summaries.counts import LabelCounts
from pandas_nnstd.summaries.values import NO_VALUES, Needs, ValueSummary, summarize_times, summarize_values


class Request(NamedTuple):
    """What the options say about a column, so far as it bears on the summary."""

    kind: str | None = None
    needs: Needs = Needs()
    decimal: str | None = None
    dayfirst: bool | None = None
    zone: str | None = None


class Evidence(NamedTuple):
    """A column read as numbers, or as dates, under each of the two conventions."""

    usual: ValueSummary
    other: ValueSummary
    clues: Clues = {}
    units: frozenset[str] = frozenset()

    def merge(self, other: "Evidence") -> "Evidence":
        usual = self.usual.merge(other.usual)
        alike = self.usual is self.other and other.usual is other.other
        second = usual if alike else self.other.merge(other.other)
        return Evidence(usual, second, merge_clues(self.clues, other.clues), self.units | other.units)


class ColumnSummary(NamedTuple):
    kind: str  # by dtype
    dtype: str
    present: int  # rows that are neither missing nor blank
    numbers: Evidence | None = None
    dates: Evidence | None = None
    labels: LabelCounts | None = None  # covers fewer rows than `present` where a piece was not counted

    def evidence(self, kind: str) -> Evidence:
        """What was not read as `kind` counts as words."""
        found = self.numbers if kind == NUMERIC else self.dates
        if found is not None:
            return found
        read = self.numbers or self.dates
        markers: Clues = {sign: clue for sign, clue in read.clues.items() if sign is Sign.MARKER} if read else {}
        words = self.present - rows_with(markers, Sign.MARKER)
        return Evidence(NO_VALUES, NO_VALUES, {**markers, Sign.WORD: Clue(words, ())} if words else markers)

    def _beside(self, other: "ColumnSummary", kind: str) -> Evidence:
        """Fractions beside text came from a reader that took the point for decimals, so they count as proof of it."""
        evidence = self.evidence(kind)
        moments = evidence.usual.moments
        if kind == self.kind == NUMERIC != other.kind and moments.step < 1:
            clue = Clue(moments.rows, (f"{moments.low:g}", "... in a chunk that came as floats"))
            return evidence._replace(clues={Sign.USUAL_ONLY: clue, Sign.NOT_DIGITS: clue})
        return evidence

    def merge(self, other: "ColumnSummary") -> "ColumnSummary":
        if not (self.present and other.present):  # an empty piece's dtype says nothing
            return other if other.present else self
        kind, dtype = self.kind, self.dtype
        if kind != other.kind:
            kind, dtype = UNDECIDED, "object"
        elif is_duration(dtype) != is_duration(other.dtype):
            raise NnstdError("some chunks hold durations and others plain numbers. Give all chunks one dtype.")
        elif dtype != other.dtype and not is_duration(dtype):
            dtype = {NUMERIC: "float64", DATETIME: "datetime64[us]"}.get(kind, "object")
        numbers, dates = (
            self._beside(other, each).merge(other._beside(self, each)) if kind in (each, UNDECIDED) or read else None
            for each, read in ((NUMERIC, self.numbers or other.numbers), (DATETIME, self.dates or other.dates))
        )
        labels = self.labels or other.labels
        if self.labels and other.labels:
            labels = self.labels.merge(other.labels, keep_order=dtype.startswith("ordered"))
        return ColumnSummary(kind, dtype, self.present + other.present, numbers, dates, labels)


def summarize_column(column: Column, request: Request, count_labels: bool) -> ColumnSummary:
    """Labels of what reads directly as numbers or times are counted only if `count_labels` says so."""
    kind = request.kind or column.kind
    numbers = dates = None
    direct = kind in (NUMERIC, UNDECIDED) and column.direct(NUMERIC, request.decimal)
    if kind == CATEGORICAL:
        count_labels = True
    elif direct or kind == NUMERIC:
        numbers = _evidence(NUMERIC, column.numbers(request.decimal), request)
    elif kind == DATETIME or (direct := column.direct(DATETIME)):
        dates = _evidence(DATETIME, column.times(request.dayfirst), request)
    elif (clues := column.only_words()) is not None:
        numbers = dates = Evidence(NO_VALUES, NO_VALUES, clues)
    else:
        numbers = _evidence(NUMERIC, column.numbers(request.decimal), request)
        if Sign.WORD in numbers.clues:
            dates = _evidence(DATETIME, column.times(request.dayfirst), request)
    read = numbers or dates
    if read is not None and not count_labels and (direct or column.direct(kind, request.decimal)):
        present = read.usual.moments.rows + read.usual.moments.infinite + rows_with(read.clues, Sign.MARKER)
        return ColumnSummary(column.kind, column.dtype, present, numbers, dates)
    labels = column.labels()
    counts = LabelCounts(labels.text, labels.counts, labels.literal, column.declared)
    # A column of values needs no labels, and a million of them would weigh on every merge.
    spare = not count_labels and len(labels.text) > 1000 and any(_all_read(each) for each in (numbers, dates))
    return ColumnSummary(column.kind, column.dtype, counts.rows, numbers, dates, None if spare else counts)


def _all_read(evidence: Evidence | None) -> bool:
    return evidence is not None and Sign.WORD not in evidence.clues and Sign.ZERO_LED not in evidence.clues


def _evidence(kind: str, reading: Reading, request: Request) -> Evidence:
    def summarize(values: np.ndarray) -> ValueSummary:
        if kind == NUMERIC:
            return summarize_values([values], request.needs)[0]
        return summarize_times(values, reading.units, request.needs, request.zone)

    usual = NO_VALUES if reading.empty else summarize(reading.usual)
    other = usual if reading.other is reading.usual else summarize(reading.other)
    return Evidence(usual, other, reading.clues, reading.units if usual.moments.rows else frozenset())
