"""Fitted columns of numbers and of times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.codings import Raw
from pandas_nnstd.codings.base import Fitted
from pandas_nnstd.codings.calendar import cycle_suffixes, encode_cycles
from pandas_nnstd.errors import NnstdError, Notices, show, show_some
from pandas_nnstd.fields.base import TARGET, Field
from pandas_nnstd.reading.clues import Reading, Sign
from pandas_nnstd.reading.columns import DATETIME, NUMERIC, Column, ValueColumn
from pandas_nnstd.reading.conventions import INFINITE, STRAY_WORDS, refuse_torn_century, settle_dayfirst, settle_decimal
from pandas_nnstd.reading.dispatch import revive
from pandas_nnstd.reading.dtypes import is_duration
from pandas_nnstd.reading.restore import restore_values
from pandas_nnstd.reading.times import NO_ZONE, wall_clock
from pandas_nnstd.summaries.steps import nearest_step

_ROUNDING = 4 * np.finfo(np.float64).eps


class Profile(NamedTuple):
    """The fitted range, and how many sampled values fell up to and including each edge. For finding drift."""

    low: float
    high: float
    edges: list[float]
    up_to: list[int]
    sampled: int


@dataclass(slots=True, eq=False)
class ValueField(Field):
    """`step` is the one that all fitted values share, or 0. `stray_words` says that the fit met some."""

    codings: Sequence[Fitted]
    step: float
    profile: Profile
    stray_words: bool

    def suffixes(self) -> list[str]:
        suffixes = []
        for coding, params in self.codings:
            suffixes += coding.suffixes(params)
        return suffixes

    @property
    def inverted_width(self) -> int:
        """How many outputs the first coding has. It is the one that is inverted."""
        return len(self.codings[0].coding.suffixes(self.codings[0].params)) if self.codings else 0

    def codes(self, values: Any) -> Iterator[Any]:
        for coding, params in self.codings:
            yield from coding.encode(values, params)

    def encode(self, values: Array, gaps: bool, out: Array) -> None:
        values = values.astype(np.float64, copy=gaps)
        absent = None
        if gaps:
            absent = np.flatnonzero(~np.isfinite(values))
            values[absent] = self.codings[0].coding.neutral(self.codings[0].params) if self.codings else 0
        for row, code in enumerate(self.codes(values)):
            out[row] = code
        if self.marks_gaps:
            out[-1] = 0
        if absent is not None:
            if self.role == TARGET or self.kind == DATETIME:
                out[:, absent] = np.nan if self.role == TARGET else 0
            if self.marks_gaps:
                out[-1, absent] = 1

    def encode_apart(self, column: Column, values: Array, gaps: bool, dtype: np.dtype[Any]) -> list[Any]:
        out = np.empty((len(self.outputs), len(values)))
        self.encode(values, gaps, out)
        arrays: list[Any] = [out[0], *out[1:].astype(dtype)]
        unchanged = not gaps or (self.role == TARGET and not np.isinf(values).any())
        if unchanged and isinstance(column, ValueColumn) and column.source.dtype.kind in "fiu":
            arrays[0] = column.source.copy()
        return arrays

    def decode(self, outputs: Sequence[Array], epsilon: float | None) -> Array:
        if not self.codings:
            raise NnstdError("it was coded with no trend, so it has no inverse. Drop its outputs first.")
        coding, params = self.codings[0]
        block = np.array(outputs[: self.inverted_width], np.float64)
        with np.errstate(all="ignore"):
            values = coding.decode(block, params)
            if epsilon is not None and self.step and not self.own_dtype:
                values = self._round(values, np.abs(coding.decode(block * (1 - epsilon), params) - values))
        if self.marks_gaps:
            values[outputs[-1] > 0.5] = np.nan
        return values

    def _round(self, values: Floats, error: Floats) -> Floats:
        """Round to the step, but only as far as the outputs' precision can have moved each value."""
        error += _ROUNDING * max(abs(self.profile.low), abs(self.profile.high))
        error += _ROUNDING * np.abs(values)
        for step in (1.0, self.step) if self.step > 1 else (self.step,):
            nearest = nearest_step(values, step) + 0.0  # no -0.0
            np.copyto(values, nearest, where=np.abs(nearest - values) <= error)
        return values

    def _checked(self, column: Column, reading: Reading, values: Array, notices: Notices) -> tuple[Array, bool]:
        if Sign.WORD in reading.clues:
            if not self.stray_words:
                raise NnstdError(
                    f"{reading.clues[Sign.WORD]} cannot be read as {self._expected()}. "
                    "Correct it, or leave it blank if the value is missing."
                )
            notices.add(STRAY_WORDS, self.name, str(reading.clues[Sign.WORD]))
        if (isinstance(column, ValueColumn) and column.finite) or (finite := np.isfinite(values)).all():
            return values, False
        gaps = values[np.flatnonzero(~finite)]
        if len(infinite := gaps[np.isinf(gaps)]):
            notices.add(INFINITE, self.name, str(infinite[0]))
        self.note_gaps(notices)
        return values, True

    def _expected(self) -> str:
        raise NotImplementedError


@dataclass(slots=True, eq=False)
class NumberField(ValueField):
    """`decimal` is None where the fit met only plain numbers. `symbol` is the currency or percent sign."""

    kind = NUMERIC
    decimal: str | None = None
    symbol: str | None = None

    @property
    def coding_name(self) -> str:
        return " + ".join(coding.name for coding, _ in self.codings)

    @property
    def own_dtype(self) -> bool:
        return type(self.codings[0].coding) is Raw and len(self.codings) == 1

    @property
    def is_elementwise(self) -> bool:
        """Whether it has one output, from a formula whose parameters are single numbers."""
        return len(self.outputs) == 1 and np.ndarray not in map(type, self.codings[0].params.values())

    def read(self, column: Column, notices: Notices, semicolons: bool = False) -> tuple[Array, bool]:
        if column.dtype != self.dtype and is_duration(column.dtype) and not is_duration(self.dtype):
            raise NnstdError("it was fitted on plain numbers but holds durations. Convert them to the fitted unit.")
        if isinstance(column, ValueColumn) and column.finite and column.kind == NUMERIC:
            return column.values, False
        reading = revive(column, self.dtype).numbers(self.decimal)
        values = reading.usual
        if self.decimal is None and reading.clues:
            known = np.count_nonzero(values == values) if Sign.OTHER_ONLY in reading.clues else 0
            if settle_decimal(reading.clues, int(known), self.name, notices, semicolons) == ",":
                values = reading.other
        if self.symbol and (others := reading.units - {self.symbol}):
            raise NnstdError(f"it was fitted in {show(self.symbol)} but holds {show_some(sorted(others))}. Convert it.")
        return self._checked(column, reading, values, notices)

    def refuse_other_convention(self, column: Column, values: Array) -> None:
        """A file may have the other decimal mark. If every value fits both, only their size shows it."""
        if self.decimal is None or not (outside := (values < self.profile.low) | (values > self.profile.high)).any():
            return
        both = column.numbers(None)
        if Sign.TWO_WAYS not in both.clues or Sign.USUAL_ONLY in both.clues or Sign.OTHER_ONLY in both.clues:
            return
        otherwise = both.usual if self.decimal == "," else both.other
        differs = np.abs(otherwise - values) > 0
        inside = (otherwise >= self.profile.low) & (otherwise <= self.profile.high)
        if outside[differs].all() and inside[differs].mean() > 0.5:
            raise NnstdError(
                f"{both.clues[Sign.TWO_WAYS]} would be a thousand times off with the fitted decimal={self.decimal!r}. "
                "Save the file with that decimal mark, or convert the column to numbers first."
            )

    def restore(self, decoded: Array) -> Any:
        return restore_values(decoded, self.dtype)

    def _expected(self) -> str:
        if is_duration(self.dtype):
            return "a duration"
        return f"a number with the fitted decimal={self.decimal!r}" if self.decimal else "a number"


@dataclass(slots=True, eq=False)
class TimeField(ValueField):
    """Seconds since 1970. `codings` make the trend. `zone` is the source's; cycles are read in `cycle_zone`."""

    kind = DATETIME
    cycles: Sequence[str] = ()
    zone: str = NO_ZONE
    cycle_zone: str = NO_ZONE
    dayfirst: bool | None = None

    @property
    def coding_name(self) -> str:
        return "calendar"

    def suffixes(self) -> list[str]:
        return ValueField.suffixes(self) + cycle_suffixes(self.cycles)

    def codes(self, values: Any) -> Iterator[Any]:
        yield from ValueField.codes(self, values)
        if self.cycles:
            yield from encode_cycles(wall_clock(values, self.cycle_zone), self.cycles)

    def read(self, column: Column, notices: Notices, semicolons: bool = False) -> tuple[Array, bool]:
        reading = revive(column, self.dtype).times(self.dayfirst)
        values = reading.other if self.dayfirst is None and settle_dayfirst(reading.clues) else reading.usual
        if Sign.SHORT_YEAR in reading.clues:
            latest = np.fmax.reduce(values, initial=-np.inf)
            refuse_torn_century(reading.clues, self.profile.low, latest if latest > self.profile.high else 0)
        if any(bool(zone) != bool(self.zone) for zone in reading.units) and not np.isnan(values).all():
            if self.zone:
                raise NnstdError(f"it was fitted in the zone {self.zone}, but these times have none. Use tz_localize.")
            raise NnstdError("it was fitted with no time zone, but these times have one. Use tz_localize(None).")
        return self._checked(column, reading, values, notices)

    def restore(self, decoded: Array) -> Any:
        return restore_values(decoded, self.dtype, self.zone)

    def _expected(self) -> str:
        return "a date" if self.dayfirst is None else f"a date with the fitted dayfirst={self.dayfirst}"
