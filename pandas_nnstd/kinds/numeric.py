"""Numbers and durations, also as people type them."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import TILE_CELLS, Array, Floats, tiles
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.codings.base import FEATURE, ITEMS, NUMBERS, TARGET, figure
from pandas_nnstd.codings.scaling import FittedRaw
from pandas_nnstd.errors import Cause, NnstdError, Notices, Option, Phrase, show, show_some
from pandas_nnstd.kinds.base import Cells, Field
from pandas_nnstd.kinds.context import ColumnOptions, Context, Guess, Unencoded
from pandas_nnstd.kinds.decimal_marks import Fitted, read_with_no_mark, refuse_other_mark
from pandas_nnstd.kinds.names import is_date_name
from pandas_nnstd.kinds.value_rules import (
    MANY_DISTINCT,
    distinct_values,
    doubt_of,
    explain_words,
    is_whole,
    without_values,
)
from pandas_nnstd.kinds.values import ValueField
from pandas_nnstd.parsing import conventions, numbers
from pandas_nnstd.parsing.clues import Clue, Form, Reading, rows_with
from pandas_nnstd.parsing.durations import DURATIONS, KNOWN_DURATIONS
from pandas_nnstd.parsing.notation import Holds, Notation
from pandas_nnstd.parsing.times import from_seconds
from pandas_nnstd.parsing.units import SUFFIXED_NUMBERS, is_well_known
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.evidence import Evidence, ValueProbe, evidence_in
from pandas_nnstd.summaries.values import ValueSummary
from pandas_nnstd.tables.columns import Column, ValueColumn, values_among
from pandas_nnstd.tables.dtypes import FLOAT64, INT64, SourceDtype, named, source_dtype
from pandas_nnstd.tables.restore import restore_values

ROW_NUMBERS = Cause(
    "Columns that just count the rows were kept as features",
    Phrase("Name them in {} or {}.", Option("drop"), Option("passthrough")),
)
EXCEL_DAYS = Cause(
    "Numbers under a name like a date's look like Excel's day numbers",
    Phrase("To read them as dates, pass {}.", Option("formats", "excel", per_column=True)),
)
UNITS = Cause(
    "Numbers in several units were read as labels",
    Phrase("Convert them to one unit, or pass {}.", conventions.AS_LABELS),
)

_NINES = [10.0**digits - 1 for digits in range(2, 13)] + [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 99999.9]
_SENTINELS = frozenset({*_NINES, *(-nines for nines in _NINES)})
_PLAIN_TYPES = frozenset({float, int, np.float64, np.float32, np.int64, np.int32, np.int16, np.int8, np.uint8})
_FEWEST_WITH_KNOWN_UNIT, _FEWEST_WITH_MULTIPLIER = 3, 4  # distinct values; any other unit needs MANY_DISTINCT
_EXCEL_1927, _EXCEL_1970, _EXCEL_2064 = 10_000, 25_569, 60_000
_FEWEST_COUNTED_ROWS = 100
_KEYS_BELOW = 2.0**40
_FAR_Z, _LARGE_TARGET = 10, 100
_TYPED = (Holds.NUMBERS, Holds.DURATIONS)
_CERTAIN = Guess(found=numbers.NUMBERS)


class NumericField(ValueField, frozen=True, kw_only=True, tag="numeric"):
    """`decimal` is None where the fit had only plain numbers. `unit` is a currency, the percent sign or any other.

    `multipliers` says that "1.7K" is 1,700.
    """

    offers = (NUMBERS, ITEMS)
    roles = (FEATURE, TARGET)
    inferred_from = (Holds.NUMBERS, Holds.DURATIONS, Holds.TEXT)

    decimal: Literal[".", ","] | None = None
    unit: str | None = None
    multipliers: bool = False

    # Inference and fitting

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[ValueProbe]:
        # Only where the kind is declared are values of the other convention mere words.
        european = options.decimal == "," if options.declared and options.decimal else None
        needs = options.needs
        return [
            ValueProbe(numbers.NUMBERS, needs, _SENTINELS.__contains__, european),
            ValueProbe(SUFFIXED_NUMBERS, needs, _SENTINELS.__contains__, european),
            ValueProbe(DURATIONS, needs),
        ]

    @classmethod
    def infer(cls, column: ColumnSummary, context: Context) -> Guess | None:
        if column.holds is Holds.DURATIONS:
            return Guess(found=DURATIONS)
        if column.holds is Holds.NUMBERS:
            return None if context.options.id_name and _are_ids(column, context) else _CERTAIN
        if context.options.forced:
            guess = cls._guess_from_text(column, context)
            return guess or Guess(
                found=max(numbers.NUMBERS, DURATIONS, key=lambda notation: evidence_in(column, notation).values)
            )
        if numbers.NUMBERS not in column.evidence:
            return None
        plain = evidence_in(column, numbers.NUMBERS)
        if (
            _are_codes(plain)
            or _are_ids(column, context)
            or rows_with(plain.clues, Form.MONTH_AND_YEAR) == plain.values > 0
        ):
            return None
        return cls._guess_from_text(column, context)

    @staticmethod
    def _guess_from_text(column: ColumnSummary, context: Context) -> Guess | None:
        guesses = []
        for notation in (numbers.NUMBERS, SUFFIXED_NUMBERS, DURATIONS):
            evidence = column.evidence.get(notation)
            if evidence is None or (
                notation is SUFFIXED_NUMBERS and not _are_measurements(evidence, context.options.forced)
            ):
                continue
            if (doubt := doubt_of(evidence, column)) is not None:
                guesses.append(Guess(doubt, "durations typed as text" * (notation is DURATIONS), notation))
        return min(guesses, key=lambda guess: guess.doubt, default=None)

    @classmethod
    def explain_miss(cls, column: ColumnSummary, context: Context) -> None:
        if (
            numbers.NUMBERS not in column.evidence
            or _are_codes(plain := column.evidence[numbers.NUMBERS])
            or context.options.id_name
        ):
            return
        suffixed = evidence_in(column, SUFFIXED_NUMBERS)
        measured = rows_with(suffixed.clues, Form.UNIT) > column.present / 2
        if measured and any(map(is_well_known, suffixed.units)) and distinct_values(suffixed) >= MANY_DISTINCT:
            if len(suffixed.units) == 1:
                return explain_words(cls.kind(), "numbers", suffixed, column, context)
            if Form.WORD not in suffixed.clues and all(map(is_well_known, suffixed.units)):
                conventions.settle_unit(suffixed.units, suffixed.clues)  # refuses them
            return context.warn(UNITS, show_some(sorted(suffixed.units)))
        explain_words(cls.kind(), "numbers", plain, column, context)

    @classmethod
    def proven_decimal(cls, column: ColumnSummary, guess: Guess) -> str | None:
        clues = evidence_in(column, guess.found).clues
        return "." if Form.AMERICAN_ONLY in clues else "," if Form.EUROPEAN_ONLY in clues else None

    @classmethod
    def fit(cls, column: ColumnSummary, guess: Guess, context: Context) -> Field | Unencoded:
        evidence = evidence_in(column, guess.found)
        options = context.options
        if not (evidence.american.moments.rows or evidence.values):
            return without_values(evidence, cls.kind(), context)
        decimal, unit = options.decimal, None
        if evidence.clues:
            decimal, unit = _settle_decimal(evidence, context), conventions.settle_unit(evidence.units, evidence.clues)
        settled = cls.settle(
            evidence, evidence.european if decimal == "," else evidence.american, column.dtype, context
        )
        summary = settled.summary
        if options.role == TARGET:
            codings = options.codings or options.preset.numeric_target(summary)
        elif options.marks == "time":
            codings = options.codings or options.numeric or options.preset.time(summary)
        else:
            codings = options.codings or options.numeric or options.preset.numbers(summary, options.learns_whole_cell)
            _note_lookalikes(summary, context)
            if options.codings and summary.moments.step < 1 and any(coding.takes == ITEMS for coding in codings):
                remedy = Phrase("Round them first, or pass {}.", conventions.AS_LABELS)
                raise NnstdError("'target' takes numbers that are whole, and these are not.", remedy)
        return cls.build(
            context,
            guess,
            cls.fit_values(codings, summary, options.role),
            settled.profile,
            weighted=not (options.codings or options.numeric or options.marks == "time"),
            dtype=column.dtype if column.holds in _TYPED else _dtype_of_text(evidence, guess, settled.profile.missing),
            decimal=decimal,
            unit=unit,
            multipliers=Form.MULTIPLIER in evidence.clues,
            **settled.members,
        )

    # Reading

    @property
    def _notation(self) -> Notation:
        plain = not self.multipliers and self.unit in (None, "R$", *numbers.SYMBOLS)
        return numbers.NUMBERS if plain else SUFFIXED_NUMBERS

    def parse(self, column: Column, notices: Notices) -> Reading:
        if column.holds is Holds.NUMBERS:
            return column.read(numbers.NUMBERS)
        if self.dtype.is_duration:
            return column.read(KNOWN_DURATIONS)
        fitted = Fitted(self.profile.low, self.profile.high, self.step)
        if self.decimal is None:
            reading = read_with_no_mark(column, self._notation, fitted, self.name, notices)
        else:
            reading = column.read(self._notation, self.decimal == ",")
            if column.conventions.text_file:
                refuse_other_mark(column, self._notation, reading.american, fitted, self.decimal)
        # A price may have been fitted as a plain number, but "12%" could be 12 or 0.12.
        others = reading.units - ({self.unit} if self.unit else {"R$", *numbers.SYMBOLS} - {"%"})
        if others or (Form.MULTIPLIER in reading.clues and not self.multipliers):
            found = show_some(sorted(others)) if others else reading.clues[Form.MULTIPLIER]
            fitted_in = f"in {show(self.unit)}" if self.unit else "with no unit"
            raise NnstdError(f"it was fitted {fitted_in} but holds {found}.", "Convert the values to the fitted unit.")
        return reading

    @property
    def na_numbers(self) -> Sequence[float]:
        return list(values_among(self.na_values, numbers.NUMBERS).tolist())

    def for_drift(self, column: Column) -> Self:
        # Grams that have become kilograms look like "3.625", which should be reported and not refused.
        is_open = self.decimal is None and column.holds is Holds.TEXT and not self.dtype.is_duration
        clues = column.read(self._notation).clues if is_open else ()
        return replace(self, decimal=".") if Form.AMERICAN_ONLY in clues and Form.EUROPEAN_ONLY not in clues else self

    @property
    def expected(self) -> str | Phrase:
        if self.dtype.is_duration:
            return "a duration"
        return Phrase("a number with the fitted {}", Option("decimal", self.decimal)) if self.decimal else "a number"

    def parse_cell(self) -> Callable[[Any], float | None]:
        parse_amount = None if self.dtype.is_duration else numbers.amount_parser(self.decimal, self.unit)

        def parse(cell: Any) -> float | None:
            if type(cell) in _PLAIN_TYPES:
                return float(cell) if type(cell) is not int or abs(cell) < 1e300 else None
            return parse_amount(cell) if parse_amount and type(cell) is str else None

        return parse

    # Encoding and the way back

    @property
    def has_own_dtypes(self) -> bool:
        return len(self.codings) == 1 and type(self.codings[0]) is FittedRaw

    def in_own_dtypes(self, outputs: Array, column: Column, cells: Cells, dtype: np.dtype[Any]) -> list[Any]:
        arrays: list[Any] = [outputs[0], *outputs[1:].astype(dtype)]
        unchanged = cells.missing is None or (self.role == TARGET and not np.isinf(cells.values).any())
        if unchanged and not self.na_values and isinstance(column, ValueColumn) and column.source.dtype.kind in "fiu":
            arrays[0] = column.source.copy()
        return arrays

    def as_it_stands(self, first: Any, outputs: Sequence[Array]) -> Any:
        untouched = source_dtype(first.dtype) == self.dtype
        return first.copy() if untouched and not any(flag.any() for flag in outputs[1:]) else None

    def restore(self, values: Floats) -> Any:
        return restore_values(values, self.dtype)

    def predict(self, xp: Backend, scores: Any, logits: bool | None) -> Any:
        coding, outputs = self.spans[0]
        return coding.decode(xp, xp.as_floats(scores[outputs]))

    def predictions(self, predicted: Array, for_pandas: bool) -> Any:
        return from_seconds(predicted, "m") if self.dtype.is_duration else predicted

    # Learning from the target

    def value_key(self, xp: Backend, values: Any) -> Any:
        return xp.float32_bits(values)

    def items(self, xp: Backend, cells: Cells, by: str) -> Any:
        """Keys count from far below the lowest fitted value."""
        keys = xp.as_floats(cells.values) - (self.fold_plan[0] - _KEYS_BELOW)
        return xp.as_integers(xp.where((keys >= 0) & (keys < 2.0**52) & (xp.floor(keys) == keys), keys, -1.0))

    def relevance_bins(self, cells: Cells) -> Array:
        edges = next(coding.bin_edges for coding in self.codings if coding.bin_edges is not None)
        values = self.ordinary(cells)
        bins = np.isnan(values) * np.uint8(len(edges) + 1)
        for rows in tiles(len(values), TILE_CELLS // 16):  # for a preset's few edges, this is quicker than a search
            bins[rows] += (values[rows] > edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
        return np.asarray(bins)

    def learnable(self, cells: Cells, classes: Sequence[int], mixed: int) -> Array:
        """On the scale that the network sees, about the neutral value."""
        coding = self.codings[0]
        values = np.append(self.prepare(COLUMNS, cells)[0], coding.neutral)
        coded = coding.encode(COLUMNS, values)[0]
        return np.asarray(coded[None, :-1] - coded[-1])

    # Description

    def details(self) -> Iterator[str]:
        yield ", ".join(dict.fromkeys(detail for coding in self.codings for detail in coding.details()))
        yield f"range {figure(self.profile.low)} to {figure(self.profile.high)}"
        if self.decimal == ",":
            yield "decimal comma"
        if self.unit:
            yield f"in {self.unit}"
        if self.multipliers:
            yield "K, M and B are multipliers"
        yield from super().details()

    def advice(self) -> Iterator[Phrase]:
        if self.codings[0].name not in ("z", "raw"):
            return
        reach = np.abs(self.codings[0].encode(COLUMNS, np.array([self.profile.low, self.profile.high]))[0]).max()
        if self.codings[0].name == "z" and self.role == FEATURE and reach > _FAR_Z:
            yield Phrase("z-scores reach {}: {} tames them", f"{reach:.3g}", Option("preset", "tuned"))
        if self.codings[0].name == "raw" and self.role == TARGET and reach > _LARGE_TARGET:
            yield Phrase("a large unscaled target trains slowly: {} scales it", Option("codings", "z", per_column=True))

    def unscaled(self) -> Self:
        flags = self.outputs[self.spans[-1].outputs.stop :]
        return replace(
            self, codings=[FittedRaw(mean=self.codings[0].neutral)], outputs=[str(self.name), *flags], relevance=[]
        )


def _are_codes(evidence: Evidence) -> bool:
    """Whole numbers, some with a leading zero: "02134"."""
    return Form.ZERO_LED in evidence.clues and is_whole(evidence)


def _are_ids(column: ColumnSummary, context: Context) -> bool:
    options = context.options
    if options.role != FEATURE or options.forced or not context.options.id_name:
        return False
    evidence = evidence_in(column, numbers.NUMBERS)
    return evidence.values > 0 and evidence.american.apart_from().moments.step >= 1


def _are_measurements(evidence: Evidence, forced: bool) -> bool:
    """Whether what follows the numbers is one unit, or multipliers, and not just part of a label."""
    if len(evidence.units) > 1 or (Form.UNIT in evidence.clues and Form.MULTIPLIER in evidence.clues):
        return False
    if Form.MULTIPLIER in evidence.clues:
        common = evidence.clues[Form.MULTIPLIER].rows > evidence.values / 10 or not is_whole(evidence)
        return common and (forced or distinct_values(evidence) >= _FEWEST_WITH_MULTIPLIER)
    if Form.UNIT not in evidence.clues or _are_codes(evidence):
        return False
    (unit,), throughout = evidence.units, evidence.clues[Form.UNIT].rows == evidence.values
    if is_well_known(unit) and (throughout or len(unit) > 1):
        return forced or distinct_values(evidence) >= _FEWEST_WITH_KNOWN_UNIT
    return throughout and (forced or distinct_values(evidence) >= MANY_DISTINCT)


def _settle_decimal(evidence: Evidence, context: Context) -> str | None:
    clues, told, semicolons = evidence.clues, context.options.decimal, context.conventions.semicolons
    if evidence.floats:  # a reader took the point for decimals, so they count as proof of it
        clues = {**clues, Form.AMERICAN_ONLY: Clue(1, {"... in a chunk that came as floats": 1})}
    if told is not None:
        return "," if conventions.settle_as_told(clues, told == ",", Option("decimal", told)) else "."
    mark = conventions.settle_decimal(
        clues, evidence.values, context.name, context.notices, semicolons, context.proven_decimal
    )
    if mark is None and (Form.AMERICAN_ONLY in clues or Form.AMBIGUOUS in clues):
        # The mark is left open only where the fitted range would not make these very rows look doubtful.
        moments = evidence.american.apart_from().moments
        nearest = max(moments.low, -moments.high, 1.0)
        return (
            "." if Fitted(moments.low, moments.high, moments.step).doubts_point(np.array(nearest), semicolons) else None
        )
    return mark


def _dtype_of_text(evidence: Evidence, guess: Guess, missing: float) -> SourceDtype:
    if guess.found is DURATIONS:
        return named("timedelta64[us]")
    return INT64 if not missing and is_whole(evidence) else FLOAT64


def _note_lookalikes(summary: ValueSummary, context: Context) -> None:
    moments = summary.moments
    if moments.step == 1 and _counts_rows(summary, context.rows):
        context.warn(ROW_NUMBERS)
    like_days = moments.low > _EXCEL_1927 and _EXCEL_1970 < moments.high < _EXCEL_2064 and not context.options.forced
    if like_days and is_date_name(context.name):
        context.warn(EXCEL_DAYS, f"{figure(moments.low)} to {figure(moments.high)}")


def _counts_rows(summary: ValueSummary, rows: int) -> bool:
    """Whether whole numbers are most of a run that starts near 0, each once, as row numbers are after a split."""
    moments = summary.moments
    run = moments.high - moments.low + 1
    return (
        moments.rows == rows >= _FEWEST_COUNTED_ROWS
        and 0 <= moments.low <= run
        and rows <= run < 2 * rows
        and math.isclose(moments.std, run / math.sqrt(12), rel_tol=0.15)
        and bool(np.diff(summary.sketch.values).all())
    )
