"""Numbers and durations, also as people type them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import TILE_CELLS, Array, Floats, tiles
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.codings.base import FEATURE, ITEMS, NUMBERS, TARGET, figure
from pandas_nnstd.codings.scaling import FittedRaw
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase, show, show_some
from pandas_nnstd.infer.beside import NUMBER_CODES, near_codes
from pandas_nnstd.infer.options import ColumnOptions
from pandas_nnstd.infer.rules import Verdict
from pandas_nnstd.kinds.base import Cells, Field
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.kinds.decimal_marks import Fitted, read_with_no_mark, refuse_other_mark
from pandas_nnstd.kinds.values import ValueField
from pandas_nnstd.parsing import conventions, numbers
from pandas_nnstd.parsing.durations import DURATIONS, KNOWN_DURATIONS
from pandas_nnstd.parsing.forms import Examples, Form, Parsed
from pandas_nnstd.parsing.parser import Parser, Storage
from pandas_nnstd.parsing.times import from_seconds
from pandas_nnstd.parsing.units import SUFFIXED_NUMBERS
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.parsed import ParsedSummary, ValueProbe, parsed_as
from pandas_nnstd.tables.columns import Column, ValueColumn, values_among
from pandas_nnstd.tables.dtypes import FLOAT64, INT64, SourceDtype, named, source_dtype
from pandas_nnstd.tables.restore import restore_values

_PLAIN_TYPES = frozenset({float, int, np.float64, np.float32, np.int64, np.int32, np.int16, np.int8, np.uint8})
_KEYS_BELOW = 2.0**40
_FAR_Z, _LARGE_TARGET = 10, 100
_TYPED = (Storage.NUMBERS, Storage.DURATIONS)


class NumericField(ValueField, frozen=True, kw_only=True, tag="numeric"):
    """`decimal` is None where the fit had only plain numbers. `unit` is a currency, the percent sign or any other.

    `multipliers` says that "1.7K" is 1,700. `unit_in_any_case` is for earlier formats, which had "mw" for "mW".
    """

    offers = (NUMBERS, ITEMS)
    roles = (FEATURE, TARGET)

    decimal: Literal[".", ","] | None = None
    unit: str | None = None
    multipliers: bool = False
    unit_in_any_case: bool = False

    # Fitting

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[ValueProbe]:
        # Only where the kind is declared are values of the other convention mere words.
        swapped = options.decimal == "," if options.declared and options.decimal else None
        needs = options.needs
        return [
            ValueProbe(numbers.NUMBERS, needs, NUMBER_CODES.get, swapped, near=near_codes),
            ValueProbe(SUFFIXED_NUMBERS, needs, NUMBER_CODES.get, swapped, near=near_codes),
            ValueProbe(DURATIONS, needs),
        ]

    @classmethod
    def fit(cls, column: ColumnSummary, verdict: Verdict, context: Context) -> Field | Unencoded:
        gathered = parsed_as(column, verdict.reader)
        options = context.options
        if not (gathered.default.moments.rows or gathered.values):
            return context.leave_out_as_empty()
        decimal, unit = options.decimal, None
        if gathered.forms:
            decimal, unit = _settle_decimal(gathered, context), conventions.settle_unit(gathered.units, gathered.forms)
        settled = cls.settle(gathered, gathered.swapped if decimal == "," else gathered.default, column.dtype, context)
        summary = settled.summary
        if options.role == TARGET:
            codings = options.codings or options.preset.numeric_target(
                verdict.rule is not None and verdict.rule.name == "class numbers"
            )
        elif options.marks == "time":
            codings = options.codings or options.numeric or options.preset.time(summary)
        else:
            codings = options.codings or options.numeric or options.preset.numbers(summary, options.learns_whole_cell)
            if options.codings and summary.moments.step < 1 and any(coding.takes == ITEMS for coding in codings):
                remedy = Phrase("Round them first, or pass {}.", conventions.AS_LABELS)
                raise NnstdError("'target' takes numbers that are whole, and these are not.", remedy)
        return cls.build(
            context,
            verdict,
            cls.fit_values(codings, summary, options.role),
            settled.profile,
            weighted=not (options.codings or options.numeric or options.marks == "time"),
            dtype=column.dtype
            if column.storage in _TYPED
            else _dtype_of_text(gathered, verdict, settled.profile.missing),
            decimal=decimal,
            unit=unit,
            multipliers=Form.MULTIPLIER in gathered.forms,
            **settled.members,
        )

    # Reading

    @property
    def _parser(self) -> Parser:
        plain = not self.multipliers and self.unit in (None, "R$", *numbers.SYMBOLS)
        return numbers.NUMBERS if plain else SUFFIXED_NUMBERS

    def parse(self, column: Column, notices: Notices) -> Parsed:
        if column.storage is Storage.NUMBERS:
            return column.read(numbers.NUMBERS)
        if self.dtype.is_duration:
            return column.read(KNOWN_DURATIONS)
        fitted = Fitted(self.profile.low, self.profile.high, self.step)
        if self.decimal is None:
            parsed = read_with_no_mark(column, self._parser, fitted, self.name, notices)
        else:
            parsed = column.read(self._parser, self.decimal == ",")
            if column.conventions.text_file:
                refuse_other_mark(column, self._parser, parsed.default, fitted, self.decimal)
        # A price may have been fitted as a plain number, but "12%" could be 12 or 0.12.
        units = {unit.lower() for unit in parsed.units} if self.unit_in_any_case else parsed.units
        others = units - ({self.unit} if self.unit else {"R$", *numbers.SYMBOLS} - {"%"})
        if others or (Form.MULTIPLIER in parsed.forms and not self.multipliers):
            found = show_some(sorted(others)) if others else parsed.forms[Form.MULTIPLIER]
            fitted_in = f"in {show(self.unit)}" if self.unit else "with no unit"
            raise NnstdError(f"it was fitted {fitted_in} but holds {found}.", "Convert the values to the fitted unit.")
        return parsed

    @property
    def na_numbers(self) -> Sequence[float]:
        return list(values_among(self.na_values, numbers.NUMBERS).tolist())

    def for_drift(self, column: Column) -> Self:
        # Grams that have become kilograms look like "3.625", which should be reported and not refused.
        is_open = self.decimal is None and column.storage is Storage.TEXT and not self.dtype.is_duration
        forms = column.read(self._parser).forms if is_open else ()
        return replace(self, decimal=".") if Form.DEFAULT_ONLY in forms and Form.SWAPPED_ONLY not in forms else self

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
            yield "with multipliers such as K and M"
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


def _settle_decimal(gathered: ParsedSummary, context: Context) -> str | None:
    forms, told, semicolons = gathered.forms, context.options.decimal, context.conventions.semicolons
    if gathered.floats:  # a reader took the point for decimals, so they count as proof of it
        forms = {**forms, Form.DEFAULT_ONLY: Examples(1, {"... in a chunk that came as floats": 1})}
    if told is not None:
        return "," if conventions.settle_as_told(forms, told == ",", Option("decimal", told)) else "."
    mark = conventions.settle_decimal(
        forms, gathered.values, context.name, context.notices, semicolons, context.proven_decimal
    )
    if mark is None and (Form.DEFAULT_ONLY in forms or Form.AMBIGUOUS in forms):
        # The mark is left open only where the fitted range would not make these very rows look doubtful.
        moments = gathered.default.apart_from().moments
        nearest = max(moments.low, -moments.high, 1.0)
        return (
            "." if Fitted(moments.low, moments.high, moments.step).doubts_point(np.array(nearest), semicolons) else None
        )
    return mark


def _dtype_of_text(gathered: ParsedSummary, verdict: Verdict, missing: float) -> SourceDtype:
    if verdict.reader is DURATIONS:
        return named("timedelta64[us]")
    return INT64 if not missing and gathered.are_whole else FLOAT64
