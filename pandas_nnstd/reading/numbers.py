"""Numbers typed as text."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.reading.clues import Clue, Reading, Sign, read_both_ways
from pandas_nnstd.reading.labels import Labels, as_mask, matches, text_bytes, unspell

_SYMBOLS = ("$", "€", "£", "¥", "₹", "₩", "₽", "%", "USD", "EUR", "GBP", "CHF")
_SPACES = " \xa0\u202f\u2009"
_GROUP_MARKS = _SPACES + "'\u2019"
_SIGNS = "-+\u2212"
_NEGATIVE = "-\u2212("
_SYMBOL = "(?:" + "|".join(map(re.escape, _SYMBOLS)) + r"|(?:US|R)\$)"
_WRAPPING = _SIGNS + _SPACES + "()" + "".join(_SYMBOLS)
_INFINITY = f"[{_SIGNS}]?(?:inf|Inf|infinity|Infinity|INFINITY)"
NUMBER_START = rf"[{_SIGNS}(]?{_SYMBOL}?[{_SPACES}]?[{_SIGNS}(]?[.,]?\d|{_INFINITY}$"


def _pattern(point: str, group: str) -> str:
    # Groups of three, or the Indian groups of two above the first thousand.
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_GROUP_MARKS}]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    digits = rf"(?:(?:{grouped})(?:[{point}]\d*)?|(?:\d+[{point}]?\d*|[{point}]\d+)(?:[eE][-+]?\d+)?)"
    before, after, sign = f"{_SYMBOL}[{_SPACES}]?", f"[{_SPACES}]?{_SYMBOL}", f"[{_SIGNS}]"
    amount = f"(?:{before}{digits}|{digits}(?:{after})?)"
    trailing = rf"(?:{grouped}|\d+)[{point}]\d+-"  # as ledgers write a minus; "2-" alone may be a grade
    return rf"^(?:{sign}?{amount}|{before}{sign}{digits}|\({amount}\)|{before}\({digits}\)|{trailing}|{_INFINITY})$"


_GROUP_FOR = {".": ",", ",": "."}
_PATTERNS = {point: _pattern(point, group) for point, group in _GROUP_FOR.items()}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_PROBE = 16


def parse_plain(cells: pa.Array, decimal: str | None) -> Reading | None:
    """Numbers that need no convention, cast by Arrow without a look at the labels. None if there are others."""
    probe = [cell for cell in cells[:_PROBE].to_pylist() if cell is not None]
    if not probe or not all(map(_PLAIN.fullmatch, probe)):
        return None
    try:
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if np.count_nonzero(np.isnan(values)) != cells.null_count:
        return None  # "NaN" is a marker, and markers are counted
    pointed = tuple(cell for cell in probe if "." in cell and not _POINT_OR_THOUSANDS.fullmatch(cell))[:3]
    if pointed and decimal != ",":
        clue = Clue(len(pointed), pointed)
        return Reading(values, values, {Sign.USUAL_ONLY: clue, Sign.NOT_DIGITS: clue})
    if text_bytes(cells).translate(None, b"-0123456789"):
        return None
    zero_led = _zero_led(cells)
    if rows := int(np.count_nonzero(zero_led)):
        return Reading(values, values, {Sign.ZERO_LED: Clue(rows, tuple(cells.filter(zero_led)[:3].to_pylist()))})
    return Reading(values, values)


def parse_numbers(labels: Labels, decimal: str | None) -> Reading:
    """Read each label with a decimal point and with a decimal comma, or only as `decimal` says."""
    text = labels.text
    raw = text_bytes(text)
    points = [decimal] if decimal else [".", ","] if b"." in raw or b"," in raw else ["."]
    valid = _valid_under(labels, points)
    is_number = valid[0] | valid[-1]
    # A convention that reads only a part of what the other reads is ruled out, so its values are not needed.
    whole = [np.array_equal(mask, is_number) for mask in valid]
    values = [
        _values(text, mask, point) if complete or not any(whole) else np.where(mask, 0.0, np.nan)
        for mask, point, complete in zip(valid, points, whole, strict=True)
    ]
    signs: dict[Sign, Array] = {}
    units: frozenset[str] = frozenset()
    if is_number.any():
        digits = as_mask(pc.ascii_is_decimal(pc.ascii_ltrim(text, "-") if b"-" in raw else text))
        signs[Sign.NOT_DIGITS] = is_number & ~digits
        if digits.any():
            signs[Sign.ZERO_LED] = digits & _zero_led(text)
        if b"," in raw:
            signs[Sign.COMMA] = is_number & as_mask(pc.match_substring(text, ","))
        numbers = raw if is_number.all() else text_bytes(text.filter(is_number))
        units = frozenset(_found_in(numbers, _SYMBOLS))
    if labels.literal.any():
        real = [float(unspell(label)) for label in text.filter(labels.literal).to_pylist()]
        for convention in values:
            convention[labels.literal] = real
    return read_both_ways(labels, values[0], values[-1], signs, units)


def _valid_under(labels: Labels, points: list[str]) -> list[Array]:
    """Which labels each convention reads."""
    text, typed = labels.text, ~labels.literal
    first = matches(text, _PATTERNS[points[0]]) & typed
    if len(points) == 1:
        return [first]
    if first.all() and labels.counts[0] and not matches(text[:1], _PATTERNS[points[1]])[0]:
        return [first, ~first]  # the first convention reads all, and the second is already ruled out
    return [first, matches(text, _PATTERNS[points[1]]) & typed]


def _zero_led(text: pa.Array) -> Array:
    return as_mask(pc.and_(pc.starts_with(text, "0"), pc.greater(pc.binary_length(text), 1)).fill_null(False))


def _found_in(raw: bytes, pieces: Iterable[str]) -> list[str]:
    # Looking for one byte is much quicker than for several, and rules most pieces out.
    return [piece for piece in pieces if (encoded := piece.encode())[0] in raw and encoded in raw]


def _values(text: pa.Array, valid: Array, point: str) -> Floats:
    values = np.full(len(text), np.nan)
    if not valid.any():
        return values
    numbers = text if valid.all() else text.filter(valid)
    wrapping = "".join(_found_in(text_bytes(numbers), _WRAPPING))
    digits = (pc.ascii_trim if wrapping.isascii() else pc.utf8_trim)(numbers, wrapping) if wrapping else numbers
    for mark in _found_in(text_bytes(digits), _GROUP_FOR[point] + _GROUP_MARKS):
        digits = pc.replace_substring(digits, mark, "")
    if point != ".":
        digits = pc.replace_substring(digits, point, ".")
    values[valid] = digits.cast(pa.float64()).to_numpy()
    if not set(wrapping).isdisjoint(_NEGATIVE):
        np.negative(values, out=values, where=matches(text, rf"^\D*[{_NEGATIVE}]|-$"))
    return values
