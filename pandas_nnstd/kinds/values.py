"""What numbers, dates and times share: each cell is read as one float."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.codings.base import FEATURE, ITEMS, TARGET, FittedCoding, figure
from pandas_nnstd.codings.choice import Codings
from pandas_nnstd.codings.scaling import Constant
from pandas_nnstd.drift.values import TimeTally, ValueProfile, ValueTally, profile_of
from pandas_nnstd.errors import Cause, NnstdError, Notices, Option, Phrase, show_some
from pandas_nnstd.infer.beside import MISTYPED_VALUE, far_codes, own_words
from pandas_nnstd.infer.named import words_beside_values
from pandas_nnstd.kinds.base import (
    NEW_MISSING,
    NO_TARGET,
    REFIT_OR_IGNORE,
    Cells,
    Field,
    any_of,
    coarse_key,
    fit_codings,
    in_tiles,
)
from pandas_nnstd.kinds.context import Context
from pandas_nnstd.kinds.views import NumberView, Output
from pandas_nnstd.parsing.conventions import AS_LABELS
from pandas_nnstd.parsing.forms import MARKERS, Form, Parsed
from pandas_nnstd.parsing.matching import Matcher
from pandas_nnstd.records import NotNegative, check
from pandas_nnstd.summaries.parsed import ParsedSummary
from pandas_nnstd.summaries.sketch import Sketch
from pandas_nnstd.summaries.steps import nearest_step
from pandas_nnstd.summaries.values import Needs, ValueSummary, summarize_values
from pandas_nnstd.tables.columns import Column, ValueColumn
from pandas_nnstd.tables.dtypes import FLOAT64, INT64, SourceDtype

if TYPE_CHECKING:
    from pandas_nnstd.backends.graph import Graph

STRAY_WORDS = Cause(
    "Words among numbers or dates were read as missing", "Correct them if they stand for values.", covers=NEW_MISSING
)
INFINITE = Cause(
    "Infinity was read as missing", "Replace it with a finite number if it stands for one.", covers=NEW_MISSING
)
WORDS_BESIDE = Cause(
    "Words among numbers or dates each got an output of their own",
    Phrase("To read them as missing, name them in {}; to read all as labels, pass {}.", Option("na_values"), AS_LABELS),
)
OTHER_WORDS = Cause(
    "Cells among numbers or dates could not be read, and the rarer of them share the output 'other'",
    Phrase("Correct them if they stand for values, or name the kind in {} to read them as missing.", Option("kinds")),
)
SENTINELS = Cause(
    "Extreme values were taken for codes, and each got an output of its own",
    Phrase(
        "If they are true values, name the kind in {}; if they mean missing, name them in {}.",
        *map(Option, ("kinds", "na_values")),
    ),
)
TARGET_SENTINELS = Cause(
    "A target has extreme values that look like codes",
    Phrase("If they mean missing, name them in {}.", Option("na_values")),
)
NEW_WORDS = Cause(
    "There are words that the training data did not have",
    Phrase("They were read as missing. {}", REFIT_OR_IGNORE),
    unknown=True,
    covers=NEW_MISSING,
)
FAR_VALUES = Cause(
    "Values lie far outside the fitted range", Phrase("Check their unit. {}", REFIT_OR_IGNORE), unknown=True
)

FAR_SPANS = 10
_EPSILON, _EPSILON_32 = 2.0**-52, 2.0**-23
_NO_WORD = -1


class Settled(NamedTuple):
    """A column's values, apart from the words and sentinels beside them. `members` are the field's, for those."""

    summary: ValueSummary
    profile: ValueProfile
    members: dict[str, Any]


class Recount(NamedTuple):
    summary: ValueSummary
    special: Array  # the rows of each word and sentinel

    def merge(self, other: "Recount") -> "Recount":
        return Recount(self.summary.merge(other.summary), self.special + other.special)


class ValueField(Field, frozen=True, kw_only=True):
    """`step` is the one that all fitted values share, or 0. Each of `words` and `sentinels` has an output.

    With `other_words`, all other words share one more. `stray_words` says that any word is read as missing.
    """

    blanks_absent: ClassVar[bool] = False  # whether a row with no value gets zeros, or the codes of a neutral value

    profile: ValueProfile
    step: NotNegative = 0.0
    words: list[str] = []
    sentinels: list[float] = []
    other_words: bool = False
    stray_words: bool = False

    # Fitting

    @classmethod
    def settle(cls, gathered: ParsedSummary, summary: ValueSummary, dtype: SourceDtype, context: Context) -> Settled:
        """`summary` is that of `gathered` under the column's convention."""
        members: dict[str, Any] = {}
        special: list[int] = []
        if (found := gathered.forms.get(Form.WORD)) and context.options.declared:
            context.warn(STRAY_WORDS, found)
            members["stray_words"] = True
        elif found:
            if context.options.role == TARGET:
                raise words_beside_values(found)
            words = own_words(found)
            others = found.rows - sum(words.values())
            context.warn(OTHER_WORDS if others else WORDS_BESIDE, found if others else show_some(words))
            members["words"], members["other_words"] = list(words), others > 0
            special = [*words.values(), *[others] * (others > 0)]
        if summary.sentinels:
            members["sentinels"] = sentinels = list(_settle_sentinels(summary, context, cls.value_name))
            special += [summary.sentinels[code].rows for code in sentinels]
            summary = summary.apart_from(sentinels)
        rows, infinite, low, high, _, _, members["step"] = summary.moments
        if infinite:
            context.warn(INFINITE, "inf")
        if high - low <= 2 * _EPSILON_32 * abs(high):
            summary = _without_rounding_noise(summary, dtype)
        return Settled(summary, profile_of(summary, 1 - (rows + sum(special)) / context.rows, special), members)

    @staticmethod
    def fit_values(codings: Codings, summary: ValueSummary, role: str) -> list[FittedCoding]:
        fitted = fit_codings(codings, summary)
        if summary.moments.low < summary.moments.high or role == TARGET:
            return fitted
        return [
            each
            if each.takes == ITEMS or each.suffixes(()) in ([], [""])  # raw numbers stay as they are
            else Constant(value=summary.moments.low, coding=each.name, outputs=each.suffixes(()))
            for each in fitted
        ]

    def validate(self) -> None:
        super().validate()
        check(len(self.profile.special) == len(self.flag_names), "a profile does not count each word and sentinel")
        if self.dtype not in (FLOAT64, INT64):
            self.restore(np.full(1, np.nan))  # a dtype is checked by using it

    @staticmethod
    def value_name(value: float) -> str:
        return figure(value)

    @property
    def flag_names(self) -> Sequence[str]:
        return [*self._word_names, *map(self.value_name, self.sentinels)] if self._word_names or self.sentinels else ()

    @property
    def _word_names(self) -> list[str]:
        return [*self.words, "other"] if self.other_words else self.words

    @cached_property
    def _narrowed_codes(self) -> dict[float, float]:
        """What float32 makes of each sentinel that it changes, such as -999.9."""
        return {float(np.float32(code)): code for code in self.sentinels if code % 1 and abs(code) < 2**24}

    # Reading

    def parse(self, column: Column, notices: Notices) -> Parsed:
        """The column under the fitted convention, which the result's `default` then holds."""
        raise NotImplementedError

    @property
    def expected(self) -> str | Phrase:
        """What a cell should be, for messages."""
        raise NotImplementedError

    def _read(self, column: Column, notices: Notices) -> Cells:
        if isinstance(column, ValueColumn) and column.finite and not self.sentinels:
            return Cells(column.values)
        parsed = self.parse(column, notices)
        values = np.ascontiguousarray(parsed.default)  # it is passed over several times
        if not len(values):
            return Cells(values)
        for narrowed, code in self._narrowed_codes.items() if self.sentinels else ():
            values = np.where(values.astype(np.float64) == narrowed, code, values.astype(np.float64))
        words = self._read_words(column, parsed, notices) if Form.WORD in parsed.forms else None
        lowest, highest = float(values.min()), float(values.max())
        missing = None
        if not math.isfinite(lowest + highest):
            absent = ~np.isfinite(values)
            missing = any_of(absent if words is None else absent & (words == _NO_WORD))
            lowest, highest = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if math.isinf(lowest) or math.isinf(highest):
            notices.add(INFINITE, self.name, str(lowest if math.isinf(lowest) else highest))
        if missing is not None and self.role == TARGET:
            notices.add(NO_TARGET, self.name, "missing")
        low, high = self.usual_range
        if lowest < low or highest > high:
            self._note_far_values(values.astype(np.float64), notices)
        return Cells(values, missing, words)

    def _read_words(self, column: Column, parsed: Parsed, notices: Notices) -> Array | None:
        """The position in `words` of each row's word."""
        if self.stray_words:
            notices.add(STRAY_WORDS, self.name, str(parsed.forms[Form.WORD]))
            return None
        if not self._word_names:
            raise self._unreadable(parsed.forms[Form.WORD])
        labels, matcher = column.labels(), Matcher(self.words, case_matters=False)
        unread = np.unique(labels.codes[np.isnan(parsed.default) & (labels.codes >= 0)])
        positions, strangers = np.full(len(labels.text), _NO_WORD, np.int8), []
        for code, text in zip(unread.tolist(), labels.text.take(unread).to_pylist(), strict=True):
            if (position := matcher.find(text)) is not None:
                positions[code] = position
            elif text.lower() not in MARKERS:
                strangers.append(text)
                positions[code] = len(self.words) if self.other_words else _NO_WORD
        if strangers and self.other_words:
            notices.add(OTHER_WORDS, self.name, show_some(strangers))
        elif mistyped := list(filter(MISTYPED_VALUE.fullmatch, strangers)):
            raise self._unreadable(show_some(mistyped))
        elif strangers:
            notices.add(NEW_WORDS, self.name, show_some(strangers))
        return labels.spread(positions, _NO_WORD)

    def _unreadable(self, cells: object) -> NnstdError:
        return NnstdError(
            Phrase("{} cannot be read as {}.", cells, self.expected),
            Phrase("Correct it or, if it means missing, fit with it in {}.", Option("na_values")),
        )

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        """Values beyond it fall under `unknown`."""
        low, high = self.profile.low, self.profile.high
        if (low, high, self.step) == (0, 1, 1):
            return low, high
        rounding = min(2 * _EPSILON_32 * abs(high), 0.25 if self.step >= 1 else math.inf)
        reach = max(FAR_SPANS * (high - low), rounding)
        return low - reach, high + reach

    def _note_far_values(self, values: Floats, notices: Notices) -> None:
        low, high = self.usual_range
        far = values[((values < low) | (values > high)) & np.isfinite(values) & ~np.isin(values, self.sentinels)]
        if len(far):
            fitted = " to ".join(dict.fromkeys(map(self.value_name, (self.profile.low, self.profile.high))))
            notices.add(FAR_VALUES, self.name, f"{self.value_name(far[0])}, against {fitted}")

    def parse_cell(self) -> Callable[[Any], float | None]:
        """Gives the number in a cell of the commonest types and forms, and None for any other."""
        raise NotImplementedError

    def quick_reader(self, largest: float) -> Callable[[Any], float | None] | None:
        parse, sentinels = self.parse_cell(), [*self.sentinels, *self._narrowed_codes]
        low, high = self.usual_range
        high = min(high, max(self.profile.high, 1e11))  # dates have no upper end
        with np.errstate(all="ignore"):  # if nothing overflows at the ends, nothing does between them
            if self.na_values or not (np.abs(self.coded(Cells(np.array([low, high])), 2)) < largest).all():
                return None

        def read(cell: Any) -> float | None:
            value = parse(cell)
            return value if value is not None and low <= value <= high and value not in sentinels else None

        return read

    # Encoding

    def prepare(self, xp: Backend, cells: Cells) -> tuple[Any, Any, Sequence[Any]]:
        values, absent = xp.as_floats(cells.values), cells.missing
        flags = []
        if (words := len(self._word_names)) or self.sentinels:
            flags = [xp.zeros(values)] * words if cells.extra is None else []
            marks = [] if cells.extra is None else [cells.extra == position for position in range(words)]
            for mark in (*marks, *(values == sentinel for sentinel in self.sentinels)):
                flags.append(xp.indicator(mark))
                absent = mark if absent is None else absent | mark
        if absent is not None:
            values = xp.replace(values, absent, self.codings[0].neutral)
        return values, absent if self.blanks_absent or self.role == TARGET else None, flags

    def with_fold_plan(self) -> Self:
        return replace(self, fold_plan=[self.profile.low, self.profile.high])

    def _absent(self, cells: Cells) -> Any:
        """The rows that hold no number, or None if all do."""
        if cells.extra is None:
            return cells.missing
        return cells.extra >= 0 if cells.missing is None else cells.missing | (cells.extra >= 0)

    def fold_key(self, xp: Backend, cells: Cells) -> Any:
        values, absent = cells.values, self._absent(cells)
        if self.coarse_key:
            return coarse_key(xp, xp.as_floats(values), absent, self.fold_plan)
        if absent is None:
            return self.value_key(xp, values) + 1
        return xp.where(absent, 0, self.value_key(xp, xp.replace(values, absent, 0.0)) + 1)

    def value_key(self, xp: Backend, values: Any) -> Any:
        """Whole seconds, for dates and times. The offset is beyond the year 1, and no time ends as it does."""
        return xp.remainder(xp.as_integers(xp.clip(values + (2.0**40 + 0.381966), 0.0, 2.0**50)), 2**32)

    def times(self, xp: Backend, cells: Cells) -> Any:
        values, absent = xp.as_floats(cells.values), self._absent(cells)
        for sentinel in self.sentinels:
            absent = values == sentinel if absent is None else absent | (values == sentinel)
        return values if absent is None else xp.replace(values, absent, -np.inf)

    # The ONNX graph, and training further

    def graph_cells(self, graph: "Graph") -> Cells:
        values, words = graph.input(self.name, float), None
        missing = ~graph.is_finite(values)
        for value in self.na_numbers:
            missing |= values == value
        if self._word_names:
            known = {"": _NO_WORD} | {word: position for position, word in enumerate(self.words)}
            otherwise = len(self.words) if self.other_words else _NO_WORD
            words = graph.codes(graph.input(self.name, str, suffix="word"), known, otherwise)
            missing &= words == _NO_WORD
        return Cells(values, missing, words)

    @property
    def na_numbers(self) -> Sequence[float]:
        """Those of `na_values` that the graph's input can hold."""
        return ()

    def graph_inputs(self, column: Column, cells: Cells) -> dict[str, Array]:
        inputs: dict[str, Array] = {"": cells.values.astype(np.float64)}
        if self._word_names:
            positions = np.full(len(cells.values), _NO_WORD) if cells.extra is None else cells.extra
            inputs["word"] = np.array([*self.words, "?", ""], object)[positions]
        return inputs

    def _special_rows(self, cells: Cells) -> Array:
        flags = self.prepare(COLUMNS, cells)[2] if self.flag_names else ()
        return np.array([np.count_nonzero(flag) for flag in flags], np.int64)

    def recount(self, column: Column, cells: Cells) -> Recount:
        return Recount(summarize_values([self.ordinary(cells)], Needs())[0], self._special_rows(cells))

    def extended(self, recount: Recount, rows: int) -> Self:
        summary, special = recount.summary, recount.special.tolist()
        missing = 1 - (summary.rows + sum(special)) / rows
        profile = (
            profile_of(summary, missing, special)
            if summary.rows
            else replace(self.profile, missing=missing, special=special)
        )
        return replace(self, profile=profile)

    def flat_share(self, recount: Recount) -> float:
        values, shares = recount.summary.sketch.values, [0.0]
        for coding in self.codings if len(values) else ():
            if (ends := coding.flat_beyond) is not None:
                shares.append(float(np.mean((values < ends[0]) | (values > ends[1]))))
        return max(shares)

    # The way back

    def restore(self, values: Floats) -> Any:
        """Numbers or seconds in the source's dtype."""
        raise NotImplementedError

    def invert(self, outputs: Sequence[Array], epsilon: float) -> Any:
        if self.inverted is None:
            return None
        values = in_tiles(lambda some: self._decode(some, epsilon), outputs)
        flags = outputs[self.spans[-1].outputs.stop :]
        for sentinel, flag in zip(self.sentinels, flags[len(self._word_names) :], strict=False):
            values[flag > 0.5] = sentinel
        if self.other_words:
            values[flags[len(self.words)] > 0.5] = np.nan
        if self.indicator:
            values[flags[-1] > 0.5] = np.nan
        if not self.words:
            return self.restore(values)
        said = [flag > 0.5 for flag in flags[: len(self.words)]]
        has_value = ~np.isnan(values) & ~np.any(said, axis=0)
        mixed = np.full(len(values), None, object)
        mixed[has_value] = list(np.asarray(self.restore(values[has_value]).astype(object)))
        for word, rows in zip(self.words, said, strict=True):
            mixed[rows] = word
        return mixed

    def _decode(self, outputs: Sequence[Array], epsilon: float) -> Floats:
        assert self.inverted is not None
        coding, block = self.inverted.coding, np.array(outputs[self.inverted.outputs], np.float64)
        with np.errstate(all="ignore"):
            values: Floats = coding.decode(COLUMNS, block)
            if self.step and not self.has_own_dtypes:
                self._round(values, coding.rounding_error(block, values, epsilon))
        return values

    def _round(self, values: Floats, error: Floats) -> None:
        """Round to the step, but only as far as the outputs' precision can have moved each value."""
        error += 4 * _EPSILON * max(abs(self.profile.low), abs(self.profile.high))
        error += 4 * _EPSILON * np.abs(values)
        for step in (1.0, self.step) if self.step > 1 else (self.step,):
            nearest = nearest_step(values, step) + 0.0  # no -0.0
            np.copyto(values, nearest, where=np.abs(nearest - values) <= error)

    # Description and drift

    def details(self) -> Iterator[str]:
        if self.words:
            yield f"beside the words {show_some(self.words, 5)}"
        if self.other_words:
            yield "other cells that are no values share an output"
        if self.sentinels:
            yield f"beside the codes {', '.join(map(self.value_name, self.sentinels))}"

    def ordinary(self, cells: Cells) -> Floats:
        """The values, with NaN for all else."""
        values = cells.values.astype(np.float64)
        values[~np.isfinite(values) | np.isin(values, self.sentinels)] = np.nan
        return np.asarray(values)

    def view(self, cells: Cells) -> NumberView:
        values, whole = self.ordinary(cells), None
        for coding, outputs in self.spans:
            if whole is None and coding.invertible and outputs.stop - outputs.start == 1:
                encoded = np.broadcast_to(coding.encode(COLUMNS, values)[0], (1, len(values)))[0]
                whole = Output(self.outputs[outputs.start], encoded, coding.name in ("z", "minmax", "raw", "flag"))
        width = self.spans[-1].outputs.stop
        return NumberView(values, self.step, whole, lambda line: self.coded(Cells(line), len(line))[:width])

    def new_tally(self, fitted_rows: int) -> ValueTally:
        tally = TimeTally if self.marks == "time" else ValueTally
        return tally(self.profile, fitted_rows, whole=self.step >= 1, float32=self.dtype.is_float32)

    def drift_bins(self, column: Column, cells: Cells) -> Array:
        tally = self.new_tally(1)
        bins = tally.bins_of(self.ordinary(cells) if self.sentinels else cells.values)
        for position, flag in enumerate(self.prepare(COLUMNS, cells)[2], len(tally.bins)):
            bins[np.flatnonzero(flag)] = position
        return bins

    def count(self, tally: ValueTally, column: Column, cells: Cells) -> None:
        tally.add(self.ordinary(cells) if self.sentinels else cells.values)
        tally.special += self._special_rows(cells)


def _settle_sentinels(summary: ValueSummary, context: Context, name: Callable[[float], str]) -> Sequence[float]:
    options = context.options
    if options.declared or any(coding.name == "raw" for coding in options.codings or options.numeric):
        return ()
    if sentinels := far_codes(summary, are_dates=bool(summary.apart_from().variety)):
        context.warn(SENTINELS if options.role == FEATURE else TARGET_SENTINELS, ", ".join(map(name, sentinels)))
    return sentinels if options.role == FEATURE else ()


def _without_rounding_noise(summary: ValueSummary, dtype: SourceDtype) -> ValueSummary:
    """0.3 beside 0.1 + 0.2 is one value."""
    moments = summary.moments
    noise = (2 * _EPSILON_32 if dtype.is_float32 else 64 * _EPSILON) * abs(moments.high)
    if not 0 < moments.high - moments.low <= noise or (moments.step >= 1 and moments.high - moments.low >= 0.5):
        return summary
    value = float(nearest_step(np.array([moments.low]), moments.step)[0]) if moments.step else moments.low
    return summary._replace(
        moments=moments._replace(low=value, high=value, mean=value, std=0.0),
        sketch=Sketch(np.full(len(summary.sketch.values), value), *summary.sketch[1:]),
        logs=summary.logs and summary.logs._replace(std=0.0),
    )
