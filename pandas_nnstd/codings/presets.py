"""The codings that a column gets when the options name none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pandas_nnstd.codings.bags import Signature, Tags, Words
from pandas_nnstd.codings.calendar import Calendar
from pandas_nnstd.codings.choice import Codings
from pandas_nnstd.codings.levels import Binary, Dummy, Effects
from pandas_nnstd.codings.ramps import Asinh, Line, Ramps
from pandas_nnstd.codings.scaling import Flag, Raw, Z
from pandas_nnstd.codings.target import Target
from pandas_nnstd.codings.vectors import Vector
from pandas_nnstd.parsing.times import DAY
from pandas_nnstd.summaries.values import Needs, ValueSummary

_FLAG, _Z, _RAW, _BINARY, _EFFECTS = (Flag(),), (Z(),), (Raw(),), (Binary(),), (Effects(),)
_WHOLE_VALUE = Asinh(gain=0.03)  # comes first, as the one inverted; faint, because nothing bounds it
_TREND = Line(gain=0.07)


def _is_flag(summary: ValueSummary) -> bool:
    moments = summary.moments
    return moments.low == 0 and moments.high == 1 and moments.step == 1


class Classic:
    """James McCaffrey's scheme: z-scores, -1 and +1, effects coding, and dummy-coded targets."""

    order = "sorted"
    learns = False  # from the target, in a second pass

    @property
    def has_relevance(self) -> bool:
        return False

    def under(self, marks: Collection[str]) -> "Classic":
        """The preset as it is where `marks` has "time" or "groups"."""
        return self

    def needs(self, has_target: bool) -> Needs:
        return Needs()

    def numbers(self, summary: ValueSummary, has_target: bool) -> Codings:
        return _FLAG if _is_flag(summary) else _Z

    def numeric_target(self, are_class_numbers: bool) -> Codings:
        return _RAW if are_class_numbers else _Z

    def time(self, summary: ValueSummary) -> Codings:
        """For numbers that order the rows."""
        return self.numbers(summary, has_target=False)

    def dates(self, summary: ValueSummary, is_time: bool = False) -> Codings:
        return (Calendar(),)

    def labels(self, counts: Sequence[int], max_levels: int, has_target: bool) -> Codings:
        return _BINARY if len(counts) < 3 else _EFFECTS

    def tags(self, has_target: bool) -> Codings:
        return (Tags(),)

    def words(self, cells_recur: bool, has_target: bool) -> Codings:
        return (Words(),)

    def vectors(self, length: int) -> Codings:
        return (Vector(),)


class Article(Classic):
    """The article's examples digit for digit: levels in order of appearance, and a target as it is."""

    order = "appearance"

    def numeric_target(self, are_class_numbers: bool) -> Codings:
        return _RAW


@dataclass(frozen=True)
class Tuned(Classic):
    """The codings that trained best across tables. docs/training.md gives the reason for each rule."""

    in_time: bool = False
    in_groups: bool = False
    learns = True

    @property
    def has_relevance(self) -> bool:
        return not self.in_groups  # it would turn up whatever tells the fitted groups apart

    def under(self, marks: Collection[str]) -> Classic:
        return Tuned(in_time="time" in marks, in_groups="groups" in marks)

    def needs(self, has_target: bool) -> Needs:
        return Needs(quantiles=True, counts=has_target)

    def numbers(self, summary: ValueSummary, has_target: bool) -> Codings:
        if _is_flag(summary) and not self.in_groups:
            return (Flag(clip=True),)
        counts = summary.whole_numbers.counts if has_target and summary.whole_numbers else ()
        learned = (Target(gain=0.25),) * are_many_and_recur(counts, 256, share=0.5)
        return (*_ramps(summary), *[Line(gain=0.12, reach=1)] * self.in_time, *learned)

    def time(self, summary: ValueSummary) -> Codings:
        return _WHOLE_VALUE, _TREND

    def dates(self, summary: ValueSummary, is_time: bool = False) -> Codings:
        trend = (*_ramps(summary, recent=0.3, strength=0.3), _TREND) if is_time else _ramps(summary, recent=0.3)
        years = (summary.moments.high - summary.moments.low) / DAY / 365
        return (Calendar(trend=trend, harmonics=1 if self.in_time and years < 1.9 else 12),)

    def labels(self, counts: Sequence[int], max_levels: int, has_target: bool) -> Codings:
        own = _BINARY if len(counts) < (2 if self.in_groups else 3) else (Dummy(gain=0.18),)
        if has_target and self.in_time:
            return (*own, Target(gain=0.25), Target(gain=0.25, count_gain=0.05, recent=True))
        return (*own, *_whole_cells(has_target and len(counts) > 2 and are_many_and_recur(counts, max_levels), by=None))

    def tags(self, has_target: bool) -> Codings:
        return (Tags(gain=0.25), *[Target(gain=0.25)] * has_target, *_whole_cells(has_target))

    def words(self, cells_recur: bool, has_target: bool) -> Codings:
        if not has_target:
            return Words(count=64, gain=0.25), Signature(gain=0.3)
        learned = (
            Target(gain=0.25),
            Target(gain=0.25, by="pairs"),
            *_whole_cells(cells_recur),
        )
        return (
            Words(count=64, gain=0.1),
            *[Signature(gain=0.4)] * cells_recur,
            *learned,
        )

    def vectors(self, length: int) -> Codings:
        return (Vector(gain=min(0.25, 1.5 / length**0.5)),)


def are_many_and_recur(counts: ArrayLike, most: int, share: float = 0.1) -> bool:
    """Whether there are over `most` values, and over `share` of the rows hold one that another row has too."""
    rows = np.asarray(counts)
    return bool(len(rows) > most and rows[rows > 1].sum() > share * rows.sum())


def _whole_cells(wanted: bool, by: str | None = "cell") -> Codings:
    return (Target(gain=0.25, by=by, count_gain=0.1),) * wanted


def _ramps(summary: ValueSummary, recent: float | None = None, strength: float = 1) -> Codings:
    moments = summary.moments
    if moments.low == moments.high:
        return (_WHOLE_VALUE,)
    return _WHOLE_VALUE, Ramps(gain=strength * 0.045 * min(moments.rows, 5000) ** (1 / 6), recent=recent)


PRESETS = {"classic": Classic(), "article": Article(), "tuned": Tuned()}
