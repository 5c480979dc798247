"""Numbers typed as text."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.reading.clues import Clue, Reading, Sign, read_both_ways
from pandas_nnstd.reading.labels import Labels, as_mask, matches, row_by_row, text_buffers, text_bytes
from pandas_nnstd.reading.matching import PLAIN_NUMBER
from pandas_nnstd.reading.shapes import shapes_of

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
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_SIGN_PATTERNS = {
    Sign.NOT_DIGITS: r"[^-\d]",
    Sign.ZERO_LED: r"^0\d+$",
    Sign.COMMA: ",",
    Sign.BARE_FRACTION: r"^-?0?[.,]\d+$",
}
_PROBE, _VARIETY_PROBE = 16, 2000


def parse_plain(cells: pa.Array, decimal: str | None) -> Reading | None:
    """Numbers that need no convention, cast by Arrow without a look at the labels. None if there are others."""
    probe = [cell for cell in cells[:_PROBE].to_pylist() if cell is not None]
    if not probe or not all(map(PLAIN_NUMBER.fullmatch, probe)):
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
    zero_led = as_mask(pc.starts_with(cells, "0").fill_null(False)) & (np.diff(text_buffers(cells)[0]) > 1)
    if rows := int(np.count_nonzero(zero_led)):
        return Reading(values, values, {Sign.ZERO_LED: Clue(rows, tuple(cells.filter(zero_led)[:3].to_pylist()))})
    return Reading(values, values)


def parse_varied(cells: pa.Array, decimal: str | None) -> Reading | None:
    """Formatted numbers that seldom repeat, read without finding the labels first. None if there are words."""
    if len(cells) < 4 * _VARIETY_PROBE or len(set(cells[: 4 * _PROBE].to_pylist())) < 2 * _PROBE:
        return None
    probe = cells.take(np.arange(0, len(cells), len(cells) // _VARIETY_PROBE)).drop_null()
    if len(probe.unique()) <= 0.8 * len(probe) or Sign.WORD in parse_numbers(row_by_row(probe), decimal).clues:
        return None
    reading = parse_numbers(row_by_row(cells), decimal)
    return None if Sign.WORD in reading.clues else reading


def parse_numbers(labels: Labels, decimal: str | None) -> Reading:
    """Read each label with a decimal point and with a decimal comma, or only as `decimal` says."""
    text, typed = labels.text, ~labels.literal
    codes, shapes = shapes_of(text)
    raw = text_bytes(shapes)
    points = [decimal] if decimal else [".", ","] if b"." in raw or b"," in raw else ["."]
    valid = [matches(shapes, _PATTERNS[point]) for point in points]
    is_number = valid[0] | valid[-1]
    numbers = raw if is_number.all() else text_bytes(shapes.filter(is_number))

    def per_label(per_shape: Array) -> Array:
        return per_shape.take(codes) & typed if per_shape.any() else np.zeros(len(codes), bool)

    # A convention that reads only a part of what the other reads is ruled out, so its values are not needed.
    whole = [np.array_equal(mask, is_number) for mask in valid]
    values = [
        _values(text, per_label(mask), point, numbers)
        if complete or not any(whole)
        else np.where(per_label(mask), 0.0, np.nan)
        for mask, point, complete in zip(valid, points, whole, strict=True)
    ]
    negative = per_label(matches(shapes, rf"^\D*[{_NEGATIVE}]|-$")) if _found_in(numbers, _NEGATIVE) else None
    for convention in values:
        if negative is not None:
            convention *= 1 - 2 * negative.view(np.int8)
        if not typed.all():
            convention[labels.literal] = [_real(label) for label in text.filter(labels.literal).to_pylist()]
    signs = {sign: per_label(is_number & matches(shapes, pattern)) for sign, pattern in _SIGN_PATTERNS.items()}
    units = _found_in(numbers, ["R$"]) + _found_in(numbers.replace(b"R$", b""), _SYMBOLS)
    return read_both_ways(labels, values[0], values[-1], signs, frozenset(units))


def _real(literal: str) -> float:
    return float({"True": "1", "False": "0"}.get(literal, literal))


def _found_in(raw: bytes, pieces: Iterable[str]) -> list[str]:
    return [piece for piece in pieces if piece.encode() in raw]


def _values(text: pa.Array, valid: Array, point: str, shapes: bytes) -> Floats:
    """The sizes of the `valid` numbers, without their signs. `shapes` shows which characters occur in them."""
    values = np.full(len(text), np.nan)
    if not valid.any():
        return values
    digits = text if valid.all() else text.filter(valid)
    if wrapping := "".join(_found_in(shapes, _WRAPPING)):
        digits = (pc.ascii_trim if wrapping.isascii() else pc.utf8_trim)(digits, wrapping)
    for mark in _found_in(shapes, _GROUP_FOR[point] + _GROUP_MARKS):
        digits = pc.replace_substring(digits, mark, "")
    if point != ".":
        digits = pc.replace_substring(digits, point, ".")
    values[valid] = digits.cast(pa.float64()).to_numpy()
    return values
