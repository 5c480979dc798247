"""What parsing text as numbers or dates finds out, in a form that adds up across chunks."""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.errors import show_some
from pandas_nnstd.reading.labels import TEXT, Labels, as_mask

# Lower case. In a column of numbers or dates, these mean that the value is missing.
MARKERS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", ".", "?", "-"})
_MARKER_ARRAY = pa.array(sorted(MARKERS), TEXT)
_EXAMPLES = 4


class Sign(IntEnum):
    """A thing that a label can show."""

    WORD = auto()  # neither a value nor a marker
    MARKER = auto()
    USUAL_ONLY = auto()  # fits only a decimal point, or only month first
    OTHER_ONLY = auto()  # fits only a decimal comma, or only day first
    TWO_WAYS = auto()  # fits both, with different values
    COMMA = auto()
    NOT_DIGITS = auto()  # a number with a fraction, a symbol or separators
    BARE_FRACTION = auto()  # "0.05", which beside "5%" could be the same value
    ZERO_LED = auto()
    SEASON = auto()  # "2010-11"
    SHORT_YEAR = auto()


class Clue(NamedTuple):
    rows: int
    examples: tuple[str, ...]

    def __str__(self) -> str:
        return show_some(self.examples)


Clues: TypeAlias = Mapping[Sign, Clue]


class Reading(NamedTuple):
    """A column's rows under each of two conventions, NaN where there is no value.

    `units` holds the currency symbols of numbers, or the zones of dates ("" for none).
    """

    usual: Array
    other: Array
    clues: Clues = {}
    units: frozenset[str] = frozenset()
    empty: bool = False  # known to hold no value


def rows_with(clues: Clues, sign: Sign) -> int:
    return clues[sign].rows if sign in clues else 0


def merge_clues(left: Clues, right: Clues) -> Clues:
    merged = dict(left)
    for sign, clue in right.items():
        rows, examples = merged.get(sign, (0, ()))
        merged[sign] = Clue(rows + clue.rows, tuple(dict.fromkeys(examples + clue.examples))[:_EXAMPLES])
    return merged


def gather(labels: Labels, signs: Mapping[Sign, Array]) -> Clues:
    """Count the rows behind each sign, given a mask over the labels for each."""
    clues = {}
    for sign, mask in signs.items():
        if mask.any() and len(found := np.flatnonzero(mask & (labels.counts > 0))):
            examples = tuple(labels.text[position].as_py() for position in found[:_EXAMPLES].tolist())
            clues[sign] = Clue(int(labels.counts[found].sum()), examples)
    return clues


def are_markers(text: pa.Array) -> Array:
    return as_mask(pc.is_in(pc.ascii_lower(text), _MARKER_ARRAY))


def read_both_ways(
    labels: Labels, usual: Floats, other: Floats, signs: Mapping[Sign, Array], units: frozenset[str]
) -> Reading:
    """Spread per-label values over the rows, and note where the two conventions part."""
    has_usual, has_other = ~np.isnan(usual), ~np.isnan(other)
    unread = ~(has_usual | has_other)
    markers = are_markers(labels.text) if unread.any() else unread
    clues = gather(
        labels,
        {
            Sign.WORD: unread & ~markers,
            Sign.MARKER: markers,
            Sign.USUAL_ONLY: has_usual & ~has_other,
            Sign.OTHER_ONLY: has_other & ~has_usual,
            Sign.TWO_WAYS: has_usual & has_other & (usual != other),
            **signs,
        },
    )
    if unread.all():
        rows = np.broadcast_to(np.nan, len(labels.codes))
        return Reading(rows, rows, clues, empty=True)
    if Sign.OTHER_ONLY in clues:
        rows = labels.spread(other, np.nan)
        return Reading(rows, rows, clues, units)  # the usual convention is ruled out, whatever else is found
    rows = labels.spread(usual, np.nan)
    undecided = Sign.TWO_WAYS in clues and Sign.USUAL_ONLY not in clues
    return Reading(rows, labels.spread(other, np.nan) if undecided else rows, clues, units)
