"""Reads "38.000" and "1,234" in new data. A cell's number depends on the spec alone, never on the other cells."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase, show_some
from pandas_nnstd.parsing.conventions import EITHER_DECIMAL, MARK_GUESSED, THOUSANDS, refuse_both_marks, settle_decimal
from pandas_nnstd.parsing.forms import Form, Parsed
from pandas_nnstd.parsing.labels import Labels, matches
from pandas_nnstd.parsing.parser import Parser
from pandas_nnstd.tables.columns import Column

_SLACK = 10  # a value this many times beyond the fitted sizes is unlike them; the two readings are 1,000 apart


class Fitted(NamedTuple):
    """The range and the step of the fitted values."""

    low: float
    high: float
    step: float

    @property
    def largest(self) -> float:
        return max(-self.low, self.high)

    def could_be(self, values: Floats) -> Array:
        smallest = max(self.low, -self.high, 0)
        return (np.abs(values) >= smallest / _SLACK) & (np.abs(values) <= self.largest * _SLACK)

    def doubts_point(self, values: Floats, semicolons: bool) -> Array:
        """Where a value that was written as "38.000" may well stand for a thousand times as much."""
        if self.step >= 1 or semicolons:
            return (np.abs(values) * 1000 <= self.largest) | (self.could_be(values * 1000) & ~self.could_be(values))
        return self.could_be(values * 1000) & ~self.could_be(values)


def read_with_no_mark(column: Column, parser: Parser, fitted: Fitted, name: Hashable, notices: Notices) -> Parsed:
    """For a spec that has no decimal mark, since it was fitted on plain numbers."""
    parsed, semicolons = column.read(parser), column.conventions.semicolons
    forms = parsed.forms
    if Form.NOT_DIGITS not in forms:
        return parsed
    refuse_both_marks(forms)
    if Form.SWAPPED_ONLY in forms:
        settle_decimal(forms, int(np.count_nonzero(parsed.default == parsed.default)), name, notices, semicolons)
    if Form.SWAPPED_ONLY in forms or Form.COMMA in forms:
        if Form.AMBIGUOUS not in forms:
            return parsed
    elif fitted.largest * _SLACK < 1000:
        return parsed
    else:  # the quick cast of plain numbers does not list the ambiguous ones
        sizes = np.abs(parsed.default)
        if not fitted.doubts_point(sizes[(sizes >= 1) & (sizes < 1000)], semicolons).any():
            return parsed
    labels = column.labels()
    values = labels.spread(_each_by_itself(labels, parser, fitted, semicolons, name, notices), np.nan)
    return parsed._replace(default=values, swapped=values)


def _each_by_itself(
    labels: Labels, parser: Parser, fitted: Fitted, semicolons: bool, name: Hashable, notices: Notices
) -> Floats:
    each = Labels(np.arange(len(labels.text)), labels.text, labels.literal)
    default, swapped = (parser.parse(each, convention).default for convention in (False, True))
    ambiguous, has_comma = np.abs(default - swapped) > 0, matches(labels.text, ",")
    small, large = np.where(has_comma, swapped, default), np.where(has_comma, default, swapped)
    only_small = fitted.could_be(small) & ~fitted.could_be(large)
    only_large = fitted.could_be(large) & ~fitted.could_be(small)
    as_large = np.where(has_comma, ~only_small, only_large & (fitted.step >= 0.01))
    # Other cells, and a file's semicolons, never change a cell's number, but they can show that it would be wrong.
    unsettled = np.where(
        has_comma, semicolons & as_large & ~only_large, ~as_large & fitted.doubts_point(small, semicolons)
    )
    as_swapped = as_large != has_comma
    for proof, contradicted in ((np.isnan(swapped), as_swapped), (np.isnan(default), ~as_swapped)):
        if (proof & ~(np.isnan(default) & np.isnan(swapped))).any():
            unsettled |= contradicted
    if (unsettled := unsettled & ambiguous).any():
        raise NnstdError(
            f"{show_some(labels.text.filter(unsettled).to_pylist())} could have decimals or thousands.",
            Phrase("Fit with {}, or convert the column to numbers first.", EITHER_DECIMAL),
        )
    thousands, guessed = has_comma & as_large, (has_comma & ~as_large & (not semicolons)) | (~has_comma & as_large)
    for cause, mask in ((THOUSANDS, thousands), (MARK_GUESSED, guessed)):
        if (mask & ambiguous).any():
            notices.add(cause, name, show_some(labels.text.filter(mask & ambiguous).to_pylist()))
    return np.where(ambiguous, np.where(as_large, large, small), np.where(np.isnan(default), swapped, default))


def refuse_other_mark(column: Column, parser: Parser, values: Floats, fitted: Fitted, decimal: str) -> None:
    """A file may have the other decimal mark than the spec. If every value fits both, only their size shows it."""
    if not (outside := (values < fitted.low) | (values > fitted.high)).any():
        return
    both = column.read(parser)
    if Form.AMBIGUOUS not in both.forms or Form.DEFAULT_ONLY in both.forms or Form.SWAPPED_ONLY in both.forms:
        return
    otherwise = both.default if decimal == "," else both.swapped
    differs = np.abs(otherwise - values) > 0
    inside = (otherwise >= fitted.low) & (otherwise <= fitted.high)
    if outside[differs].all() and inside[differs].mean() > 0.5:
        raise NnstdError(
            Phrase(
                "{} would be a thousand times off with the fitted {}.",
                both.forms[Form.AMBIGUOUS],
                Option("decimal", decimal),
            ),
            "Save the file with that decimal mark, or convert the column to numbers first.",
        )
