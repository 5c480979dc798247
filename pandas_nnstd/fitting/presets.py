"""The codings that a column gets when the options name none."""

import numpy as np

from pandas_nnstd.codings import Asinh, Binary, Calendar, CategoricalCoding, Coding, Dummy, Effects, Flag, Ramps, Raw, Z
from pandas_nnstd.summaries.values import Needs, ValueSummary

_FLAG, _Z, _RAW = (Flag(),), (Z(),), (Raw(),)


def _is_flag(summary: ValueSummary) -> bool:
    moments = summary.moments
    return moments.low == 0 and moments.high == 1 and moments.step == 1


class Classic:
    """James McCaffrey's scheme: z-scores, -1 and +1, effects coding, and dummy-coded targets."""

    needs = Needs()

    def numeric(self, summary: ValueSummary) -> tuple[Coding, ...]:
        return _FLAG if _is_flag(summary) else _Z

    def numeric_target(self, summary: ValueSummary) -> tuple[Coding, ...]:
        return _RAW

    def calendar(self, summary: ValueSummary) -> Calendar:
        return Calendar()

    def few_levels(self) -> CategoricalCoding:
        return Binary()

    def many_levels(self) -> CategoricalCoding:
        return Effects()


class Tuned(Classic):
    """The codings that trained best across tables. docs/training.md gives the reason for each rule."""

    needs = Needs(quantiles=True)

    def numeric(self, summary: ValueSummary) -> tuple[Coding, ...]:
        return _FLAG if _is_flag(summary) else _ramps(summary)

    def numeric_target(self, summary: ValueSummary) -> tuple[Coding, ...]:
        return _RAW if _are_class_numbers(summary) else _Z

    def calendar(self, summary: ValueSummary) -> Calendar:
        return Calendar(trend=_ramps(summary), harmonics=12)

    def many_levels(self) -> CategoricalCoding:
        return Dummy(gain=0.25)


def _ramps(summary: ValueSummary) -> tuple[Coding, ...]:
    whole = Asinh(gain=0.03)  # first, because it is the one inverted; faint, because nothing bounds it
    moments = summary.moments
    if moments.low == moments.high:
        return (whole,)
    return whole, Ramps(gain=0.045 * min(moments.rows, 5000) ** (1 / 6))


def _are_class_numbers(summary: ValueSummary) -> bool:
    """A few small whole numbers, or a longer run from 0 or 1 with no gaps and several rows for each."""
    moments = summary.moments
    if moments.step < 1 or moments.low < -1:
        return False
    if moments.high <= 20:
        return True
    distinct = len(np.unique(summary.sketch.values))
    return moments.low <= 1 and distinct == moments.high - moments.low + 1 <= min(1000, moments.rows / 5)


PRESETS = {"classic": Classic(), "tuned": Tuned()}
