"""Numbers typed as text."""

import re
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.parsing.forms import Examples, Form, Parsed, gather, read_both_ways
from pandas_nnstd.parsing.labels import (
    Labels,
    as_mask,
    encode_distinct,
    from_text,
    half_width,
    matches,
    row_by_row,
    text_buffers,
    text_bytes,
)
from pandas_nnstd.parsing.matching import PLAIN_NUMBER
from pandas_nnstd.parsing.parser import Parser, Storage
from pandas_nnstd.parsing.shapes import shapes_of

SYMBOLS = ("$", "€", "£", "¥", "₹", "₩", "₽", "%", "USD", "EUR", "GBP", "CHF")
_SPACES = " \xa0\u202f\u2009"
_GROUP_MARKS = _SPACES + "'\u2019"
_SIGNS = "-+\u2212"
_NEGATIVE = "-\u2212("
_SYMBOL = "(?:" + "|".join(map(re.escape, SYMBOLS)) + r"|(?:US|R)\$)"
_WRAPPING = _SIGNS + _SPACES + "()" + "".join(SYMBOLS)
_INFINITY = f"[{_SIGNS}]?(?:inf|Inf|infinity|Infinity|INFINITY)"
_LEDGER_ZERO = f"(?:{_SYMBOL}[{_SPACES}]*-|-[{_SPACES}]+{_SYMBOL})"  # how accounting formats show 0
NUMBER_START = rf"[{_SIGNS}(]?{_SYMBOL}?[{_SPACES}]?[{_SIGNS}(]?[.,]?\d|{_INFINITY}$|{_LEDGER_ZERO}$"


def _pattern(point: str, group: str) -> str:
    # Groups of three, or the Indian groups of two above the first thousand.
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_GROUP_MARKS}]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    plain = rf"\d+[{point}]?\d*|[{point}]\d+"
    scientific = rf"(?:(?:0|[1-9]\d*)[{point}]?|(?:0|[1-9]\d*)?[{point}]\d+)[eE][-+]?\d+"  # "02E5" is a code
    digits = rf"(?:(?:{grouped})(?:[{point}]\d*)?|{plain}|{scientific})"
    before, after, sign = f"{_SYMBOL}[{_SPACES}]*", f"[{_SPACES}]?{_SYMBOL}", f"[{_SIGNS}]"
    amount = f"(?:{before}{digits}|{digits}(?:{after})?)"
    trailing = rf"(?:{grouped}|\d+)[{point}]\d+-"  # as ledgers write a minus; "2-" alone may be a grade
    signed = rf"{sign}?{amount}|{before}{sign}{digits}|\({amount}\)|{before}\({digits}\)|{trailing}"
    return rf"^(?:{signed}|{_LEDGER_ZERO}|{_INFINITY})$"


_GROUP_FOR = {".": ",", ",": "."}
_PATTERNS = {point: _pattern(point, group) for point, group in _GROUP_FOR.items()}
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
MONTH_AND_YEAR = r"^(?:0[1-9]|1[0-2])\.(?:19|20)\d\d$"
_FORM_PATTERNS = {
    Form.NOT_DIGITS: r"[^-\d]",
    Form.ZERO_LED: r"^0\d+$",
    Form.COMMA: ",",
    Form.BARE_FRACTION: r"^-?0?[.,]\d+$",
}
_PROBE, _VARIETY_PROBE = 16, 2000


def _cast_plain(cells: pa.Array, swapped: bool | None) -> Parsed | None:
    """Numbers that need no convention, cast by Arrow without a look at the labels. None if there are others."""
    probe = [cell for cell in cells[:_PROBE].to_pylist() if cell is not None]
    if not probe or not all(map(PLAIN_NUMBER.fullmatch, probe)) or all(map(re.compile(MONTH_AND_YEAR).match, probe)):
        return None
    try:
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if np.count_nonzero(np.isnan(values)) != cells.null_count:
        return None  # "NaN" is a marker, and markers are counted
    pointed = [cell for cell in probe if "." in cell and not _POINT_OR_THOUSANDS.fullmatch(cell)][:3]
    if pointed and not swapped and not _has_codes(cells):
        shown = Examples(len(pointed), dict.fromkeys(pointed, 1))
        return Parsed(values, values, {Form.DEFAULT_ONLY: shown, Form.NOT_DIGITS: shown})
    if text_bytes(cells).translate(None, b"-0123456789"):
        return None
    zero_led = as_mask(pc.starts_with(cells, "0").fill_null(False)) & (np.diff(text_buffers(cells)[0]) > 1)
    if zero_led.any():
        padded = from_text(*encode_distinct(cells.filter(zero_led)))
        return Parsed(values, values, gather(padded.text, padded.counts, {Form.ZERO_LED: padded.counts > 0}))
    return Parsed(values, values)


def _has_codes(cells: pa.Array) -> bool:
    """Whether Arrow has cast a cell that is no number to us: "02E5", or "INF"."""
    offsets, data = text_buffers(cells)
    if data.max() <= ord("9"):
        return False
    lettered = cells.take(offsets.searchsorted(np.flatnonzero(data > ord("9")), "right") - 1)
    return not matches(lettered.drop_null(), _PATTERNS["."]).all()


def _cast_varied(cells: pa.Array, swapped: bool | None) -> Parsed | None:
    """Formatted numbers that seldom repeat, read without finding the labels first. None if there are words."""
    if len(cells) < 4 * _VARIETY_PROBE or len(set(cells[: 4 * _PROBE].to_pylist())) < 2 * _PROBE:
        return None
    probe = cells.take(np.arange(0, len(cells), len(cells) // _VARIETY_PROBE)).drop_null()
    if len(probe.unique()) <= 0.8 * len(probe) or Form.WORD in parse_numbers(row_by_row(probe), swapped).forms:
        return None
    parsed = parse_numbers(row_by_row(cells), swapped)
    return None if Form.WORD in parsed.forms else parsed


def _cast_numbers(cells: pa.Array, swapped: bool | None) -> Parsed | None:
    return _cast_plain(cells, swapped) or _cast_varied(cells, swapped)


def parse_numbers(labels: Labels, swapped: bool | None) -> Parsed:
    """Read each label with a decimal point and with a decimal comma, or only as `swapped` says."""
    return read_both_ways(labels, *numbers_by_label(labels.text, labels.literal, swapped))


def numbers_by_label(
    text: pa.Array, literal: Array, swapped: bool | None
) -> tuple[Floats, Floats, dict[Form, Array], frozenset[str]]:
    """Each label's value under both conventions, the forms that the labels have, and their symbols."""
    text, typed = half_width(text), ~literal
    codes, shapes = shapes_of(text)
    raw = text_bytes(shapes)
    points = ["," if swapped else "."]
    if swapped is None and (b"." in raw or b"," in raw):
        points.append(",")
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
            convention[literal] = [_real(label) for label in text.filter(literal).to_pylist()]
    forms = {form: per_label(is_number & matches(shapes, pattern)) for form, pattern in _FORM_PATTERNS.items()}
    if 0 < len(shapes) < 10 and b"1.1111" in raw:
        forms[Form.MONTH_AND_YEAR] = matches(text, MONTH_AND_YEAR) & typed
    units = _found_in(numbers, ["R$"]) + _found_in(numbers.replace(b"R$", b""), SYMBOLS)
    return values[0], values[-1], forms, frozenset(units)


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
    if b"-" in shapes:  # nothing is left of a ledger's zero
        digits = pc.ascii_lpad(digits, 1, "0")
    values[valid] = digits.cast(pa.float64()).to_numpy()
    return values


@cache
def amount_parser(decimal: str | None, symbol: str | None) -> Callable[[str], float | None]:
    """For single rows: reads the commonest forms of one cell without Arrow, and gives None for all others.

    With no `decimal`, that includes cells such as "38.000" and "1,234", which have two readings.
    """
    point = decimal or "."
    mark, group = re.escape(point), re.escape(_GROUP_FOR[point])
    before = after = re.escape(symbol) if symbol else "[$€£]"
    doubtful = "" if decimal else r"(?![1-9]\d{0,2}[.,]\d{3}(?![\d.,]))"
    digits = rf"{doubtful}([1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+)(?:{mark}(\d+))?"
    if symbol in (None, *SYMBOLS):
        pattern = rf" *(-?)({before})?{digits}(?(2)|(?: ?{after})?) *"
    else:
        pattern = rf" *(-?)(){digits}(?: ?{after})? *"
    match = re.compile(pattern, re.ASCII).fullmatch

    def parse(text: str) -> float | None:
        if (found := match(text)) is None:
            return None
        sign, _, whole, fraction = found.groups("")
        return float(f"{sign}{whole.replace(_GROUP_FOR[point], '')}.{fraction}")

    return parse


NUMBERS = Parser(parse_numbers, Storage.NUMBERS, _cast_numbers)
