"""What parsing text as numbers or dates finds out, in a form that adds up across chunks."""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.errors import show_some
from pandas_nnstd.parsing.labels import HANDFUL, TEXT, Labels, as_mask, labels_at

# Lower case. In a column of numbers or dates, these mean that the value is missing.
MARKERS = frozenset(
    {"na", "n/a", "<na>", "nan", "nat", "null", "none", ".", "?", "-", "\\n", "--", ".."}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # a spreadsheet's errors
)
_MARKER_ARRAY = pa.array(sorted(MARKERS), TEXT)
_MOST_EXAMPLES, _SHOWN_EXAMPLES = 64, 4


class Form(IntEnum):
    """A thing that a label can show."""

    WORD = auto()  # neither a value nor a marker
    MARKER = auto()
    DEFAULT_ONLY = auto()  # fits only a decimal point, or only month first
    SWAPPED_ONLY = auto()  # fits only a decimal comma, or only day first
    AMBIGUOUS = auto()  # fits both, with different values
    COMMA = auto()
    NOT_DIGITS = auto()  # a number with a fraction, a symbol or separators
    BARE_FRACTION = auto()  # "0.05", which beside "5%" could be the same value
    ZERO_LED = auto()
    MONTH_AND_YEAR = auto()  # "12.2023", which is a number too
    MULTIPLIER = auto()  # "1.7K"
    LETTERED = auto()  # "32B" and "6M", whose letter may be no multiplier
    UNIT = auto()  # "50 kg"
    SEASON = auto()  # "2010-11"
    SHORT_YEAR = auto()
    YEAR_FIRST_OR_LAST = auto()  # "24-01-15"
    YEAR_MAY_BE_FIRST = auto()  # "24/01/15", where it is seldom
    ZONE_NAME = auto()  # "EST". Its examples are the zones, and not the labels
    NO_HOURS = auto()  # "47:30" as a duration


_COUNTED = (Form.WORD, Form.ZERO_LED)


class Examples(NamedTuple):
    """How many rows have a form, and some labels that do, with the rows of each. Of words, the commonest."""

    rows: int
    examples: Mapping[str, int]

    @property
    def lists_all(self) -> bool:
        return sum(self.examples.values()) == self.rows

    def __str__(self) -> str:
        return show_some(self.examples)


Forms: TypeAlias = Mapping[Form, Examples]


class Parsed(NamedTuple):
    """A column's rows under each of two conventions, NaN where there is no value.

    `default` has the decimal point and the month first, and `swapped` the decimal comma and the day first.
    `units` holds the symbols and units of numbers, or the zones of dates ("" for none).
    """

    default: Array
    swapped: Array
    forms: Forms = {}
    units: frozenset[str] = frozenset()
    empty: bool = False  # known to hold no value


def rows_with(forms: Forms, form: Form) -> int:
    return forms[form].rows if form in forms else 0


def merge_forms(left: Forms, right: Forms) -> Forms:
    merged = dict(left)
    for form, shown in right.items():
        rows, known = merged.get(form, (0, {}))
        examples = {text: known.get(text, 0) + shown.examples.get(text, 0) for text in (*known, *shown.examples)}
        commonest = sorted(examples.items(), key=lambda example: -example[1])[:_MOST_EXAMPLES]
        merged[form] = Examples(rows + shown.rows, dict(commonest))
    return merged


def gather(text: pa.Array, counts: Array, masks: Mapping[Form, Array]) -> Forms:
    """Count the rows behind each form, given a mask over the labels for each."""
    forms = {}
    for form, mask in masks.items():
        if np.count_nonzero(mask) and len(found := (mask & (counts > 0)).nonzero()[0]):
            first = found[: _MOST_EXAMPLES if form in _COUNTED else _SHOWN_EXAMPLES]
            if form is Form.WORD and len(found) > len(first) and counts[found].max() > 1:
                first = np.sort(found[np.argpartition(counts[found], -len(first))[-len(first) :]])
            examples = dict(zip(labels_at(text, first), counts[first].tolist(), strict=True))
            forms[form] = Examples(int(counts[found].sum()), examples)
    return forms


def are_markers(text: pa.Array) -> Array:
    if len(text) <= HANDFUL:
        return np.array([label is not None and label.lower() in MARKERS for label in text.to_pylist()], bool)
    return as_mask(pc.is_in(pc.ascii_lower(text), _MARKER_ARRAY))


def read_both_ways(
    labels: Labels, default: Floats, swapped: Floats, masks: Mapping[Form, Array], units: frozenset[str]
) -> Parsed:
    """Spread per-label values over the rows, and note where the two conventions part."""
    is_default, is_swapped = ~np.isnan(default), ~np.isnan(swapped)
    unread = ~(is_default | is_swapped)
    markers = are_markers(labels.text) if unread.any() else unread
    masks = {
        Form.WORD: unread & ~markers,
        Form.MARKER: markers,
        Form.DEFAULT_ONLY: is_default & ~is_swapped,
        Form.SWAPPED_ONLY: is_swapped & ~is_default,
        Form.AMBIGUOUS: is_default & is_swapped & (default != swapped),
        **masks,
    }
    forms = gather(labels.text, labels.counts, masks)
    if unread.all():
        rows = np.broadcast_to(np.nan, len(labels.codes))
        return Parsed(rows, rows, forms, empty=True)
    if Form.SWAPPED_ONLY in forms:
        rows = labels.spread(swapped, np.nan)
        return Parsed(rows, rows, forms, units)  # the other convention is ruled out, whatever else is found
    rows = labels.spread(default, np.nan)
    undecided = Form.AMBIGUOUS in forms and Form.DEFAULT_ONLY not in forms
    return Parsed(rows, labels.spread(swapped, np.nan) if undecided else rows, forms, units)
