"""Fits a column of numbers or of times."""

import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

from pandas_nnstd.codings import Calendar
from pandas_nnstd.codings.base import Fitted
from pandas_nnstd.errors import Cause, NnstdError, Notices
from pandas_nnstd.fields.base import FEATURE, TARGET
from pandas_nnstd.fields.numeric import NumberField, Profile, TimeField
from pandas_nnstd.fitting.kinds import values_in
from pandas_nnstd.fitting.options import Options, trend_codings
from pandas_nnstd.reading import conventions
from pandas_nnstd.reading.clues import Sign
from pandas_nnstd.reading.columns import DATETIME, NUMERIC
from pandas_nnstd.summaries.column import ColumnSummary, Evidence
from pandas_nnstd.summaries.moments import Moments
from pandas_nnstd.summaries.table import TableSummary
from pandas_nnstd.summaries.values import ValueSummary

ROW_NUMBERS = Cause("Columns that just count the rows were kept as features", "Name them in drop= or passthrough=.")
_PROFILE_SHARES = (0.1, 0.35, 0.65, 0.9)


def fit_numbers(
    name: Hashable, table: TableSummary, options: Options, notices: Notices, neighbours: str | None
) -> NumberField:
    column, wish = table.columns[name], options.wishes[name]
    evidence = column.evidence(NUMERIC)
    summary, decimal, symbol, stray_words = evidence.usual, options.decimal, None, False
    if evidence.clues:
        stray_words = _meets_words(name, evidence, options, notices)
        symbol = conventions.settle_symbol(evidence.units, evidence.clues)
        if decimal is not None:
            decimal = "," if conventions.settle_as_told(evidence.clues, decimal == ",", f"{decimal=}") else "."
        else:
            values = values_in(column, evidence)
            decimal = conventions.settle_decimal(evidence.clues, values, name, notices, table.semicolons, neighbours)
        summary = evidence.other if decimal == "," else summary
    moments = summary.moments
    if moments.infinite:
        notices.add(conventions.INFINITE, name, "inf")
    if wish.role == FEATURE and moments.step == 1 and _counts_rows(moments, table.rows):
        notices.add(ROW_NUMBERS, name)
    preset = options.preset
    codings = wish.codings or (
        preset.numeric_target(summary) if wish.role == TARGET else options.numeric or preset.numeric(summary)
    )
    dtype = column.dtype
    if column.kind != NUMERIC:
        digits = moments.rows == table.rows and moments.step >= 1 and Sign.NOT_DIGITS not in evidence.clues
        dtype = "int64" if digits else "float64"
    return NumberField(
        name, wish.role, dtype, 1 - moments.rows / table.rows, [],
        _fit(codings, summary), moments.step, _profile(summary), stray_words, decimal, symbol,
    )  # fmt: skip


def fit_times(name: Hashable, table: TableSummary, options: Options, notices: Notices) -> TimeField:
    column, wish = table.columns[name], options.wishes[name]
    if wish.role == TARGET:
        raise NnstdError("a target cannot be a date. Convert it to a number first, such as days since a start.")
    evidence = column.evidence(DATETIME)
    stray_words = _meets_words(name, evidence, options, notices)
    if (dayfirst := options.dayfirst) is None:
        dayfirst = conventions.settle_dayfirst(evidence.clues)
    else:
        dayfirst = conventions.settle_as_told(evidence.clues, dayfirst, f"{dayfirst=}")
    summary = evidence.other if dayfirst else evidence.usual
    conventions.refuse_torn_century(evidence.clues, summary.moments.low, summary.moments.high)
    zone = conventions.settle_zone(evidence.units)
    cycle_zone = zone and (wish.request.zone or zone)
    calendar = wish.codings[0] if wish.codings else options.preset.calendar(summary)
    assert isinstance(calendar, Calendar)
    trend, cycles = trend_codings(calendar), calendar.fit_cycles(summary, cycle_zone)
    if not (trend or cycles):
        raise NnstdError("with no trend and no cycle, it has no outputs. Name some cycles, or drop the column.")
    dtype = column.dtype
    if column.kind != DATETIME or (zone and dtype == "datetime64[us]"):
        dtype = f"datetime64[us, {zone}]" if zone else "datetime64[us]"
    return TimeField(
        name, wish.role, dtype, 1 - summary.moments.rows / table.rows, [],
        _fit(trend, summary), summary.moments.step, _profile(summary), stray_words, cycles, zone, cycle_zone, dayfirst,
    )  # fmt: skip


def has_values(column: ColumnSummary, kind: str) -> bool:
    evidence = column.evidence(kind)
    return bool(evidence.usual.moments.rows or evidence.other.moments.rows)


def _meets_words(name: Hashable, evidence: Evidence, options: Options, notices: Notices) -> bool:
    words = evidence.clues.get(Sign.WORD)
    if words and name not in options.declared_kinds:
        raise NnstdError(f"{words} does not fit its coding. Name its kind in kinds= to read such words as missing.")
    if words:
        notices.add(conventions.STRAY_WORDS, name, str(words))
    return words is not None


def _fit(codings: Sequence[Any], summary: ValueSummary) -> list[Fitted]:
    return [Fitted(coding, coding.fit(summary)) for coding in codings]


def _counts_rows(moments: Moments, rows: int) -> bool:
    """Whether whole numbers have the range, mean and spread of 0 or 1 to n, each once."""
    return (
        moments.rows == rows >= 100
        and moments.low in (0, 1)
        and moments.high - moments.low == rows - 1
        and math.isclose(moments.mean, (moments.low + moments.high) / 2, rel_tol=1e-12)
        and math.isclose(moments.std**2, (rows**2 - 1) / 12, rel_tol=1e-10)
    )


@lru_cache(maxsize=64)
def _edge_ranks(size: int) -> list[int]:
    return [int(share * size) + 1 for share in _PROFILE_SHARES]


def _profile(summary: ValueSummary) -> Profile:
    moments = summary.moments
    ordered: Any = summary.sketch.values.data  # a memoryview gives plain floats, quicker than numpy for a few
    size = len(ordered)
    up_to = _edge_ranks(size)
    edges = [ordered[rank - 1] for rank in up_to]
    if size <= 10 or any(map(operator.eq, edges, map(ordered.__getitem__, up_to))):
        edges = _edges_around_ties(ordered, edges)
        up_to = [bisect_right(ordered, edge) for edge in edges]
    return Profile(moments.low, moments.high, edges, up_to, size)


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
