"""A column as integer codes plus its distinct labels, each cleaned once."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import reduce
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, code_dtype, tiles
from pandas_nnstd.errors import NnstdError, Option, Phrase, show

Label: TypeAlias = str | int | float | bool
TEXT = pa.large_string()
FULL_WIDTH = {0x3000: " "} | {0xFEE0 + code: chr(code) for code in range(0x21, 0x7F)}
FEW_LABELS = 256  # up to here, Python is quicker than a call to Arrow
HANDFUL = 32  # and up to here, even where the labels must first be made Python's
_SCALARS = (datetime.date, datetime.time, datetime.timedelta, pd.Period, pd.Interval)


class Labels:
    """`codes` index `text`, with -1 for missing. `literal` marks labels that were real numbers or bools."""

    __slots__ = ("_counts", "_listed", "codes", "literal", "text")

    def __init__(self, codes: Array, text: pa.Array, literal: Array, counts: Array | None = None) -> None:
        self.codes, self.text, self.literal = codes, text, literal
        self._counts = counts
        self._listed: list[str] | None = None

    def as_list(self) -> list[str]:
        if self._listed is None:
            self._listed = self.text.to_pylist()
        return self._listed

    @property
    def listed_if_few(self) -> list[str] | None:
        return self.as_list() if len(self.literal) <= FEW_LABELS else None

    @property
    def counts(self) -> Array:
        if self._counts is None:
            self._counts = _count(self.codes, len(self.text))
        return self._counts

    def spread(self, per_label: Array, missing: float) -> Array:
        """One value per row, from one per label."""
        if per_label.dtype == self.codes.dtype == np.int8:  # as bytes, which is several times quicker than take()
            translation = per_label.tobytes().ljust(256, bytes([int(missing) % 256]))
            return np.frombuffer(self.codes.tobytes().translate(translation), np.int8)
        table = np.empty(len(per_label) + 1, per_label.dtype)
        table[:-1], table[-1] = per_label, missing  # code -1 indexes the last entry
        spread = np.empty(len(self.codes), table.dtype)
        for rows in tiles(len(self.codes)):  # take() widens its indices, so give it few at a time
            table.take(self.codes[rows], out=spread[rows], mode="wrap")
        return spread


def _count(codes: Array, size: int) -> Array:
    if size <= 16 and len(codes) > 1000 * size:  # comparing bytes is vectorized, and bincount is not
        return np.array([np.count_nonzero(codes == code) for code in range(size)], np.int64)
    if len(codes) <= 1 << 16:
        return np.bincount(codes + 1, minlength=size + 1)[1:]
    pieces = tiles(len(codes), max(1 << 16, 8 * size))
    return reduce(np.add, (np.bincount(codes[rows] + 1, minlength=size + 1) for rows in pieces))[1:]


def encode_distinct(cells: pa.Array | pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Codes, and the distinct values in order of first appearance."""
    if not len(cells):
        return np.empty(0, np.int8), pa.array([], cells.type)
    encoded = pc.call_function("dictionary_encode", [cells])  # the method's wrapper shows on wide frames
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
    indices, distinct = encoded.indices, encoded.dictionary
    codes = np.frombuffer(indices.buffers()[1], np.int32, len(indices), 4 * indices.offset).astype(
        code_dtype(len(distinct))
    )
    if indices.null_count:
        codes |= -as_mask(indices.is_null()).view(np.int8)  # -1 has all bits set. Quicker than fill_null
    return codes, distinct


def text_buffers(text: pa.Array) -> tuple[Array, Array]:
    """A large_string array's bytes, end to end, and the offsets into them."""
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return np.zeros(len(text) + 1, np.int64), np.empty(0, np.uint8)
    ends = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    return ends - ends[0] if ends[0] else ends, np.frombuffer(data, np.uint8)[ends[0] : ends[-1]]


def text_bytes(text: pa.Array) -> bytes:
    return text_buffers(text)[1].tobytes()


def half_width(text: pa.Array) -> pa.Array:
    """With full-width digits and signs, as Japanese and Chinese keyboards type them, made plain."""
    if b"\xef\xbc" not in text_bytes(text):
        return text
    return pa.array([label.translate(FULL_WIDTH) for label in text.to_pylist()], TEXT)


def row_by_row(cells: pa.Array) -> Labels:
    """Each cell as a label of its own, uncleaned: for text so varied that finding the repeats would not pay."""
    present = as_mask(cells.is_valid())
    text = cells.drop_null() if cells.null_count else cells
    codes = present.cumsum() * present - 1 if cells.null_count else np.arange(len(cells))
    return Labels(codes, text, np.zeros(len(text), bool), counts=np.broadcast_to(1, len(text)))


def matches(text: pa.Array, pattern: str) -> Array:
    """`pattern` must suit both Arrow and `re`. Arrow compiles it at every call, which few labels do not repay."""
    if len(text) <= max(HANDFUL, len(pattern) / 2):
        search = re.compile(pattern, re.ASCII).search
        return np.array([search(label) is not None for label in text.to_pylist()], bool)
    return as_mask(pc.match_substring_regex(text, pattern))


def labels_at(text: pa.Array, positions: Array) -> list[str]:
    """`positions` ascend. If they lie near the start, a slice is quicker than a call to Arrow."""
    if positions[-1] < 2 * HANDFUL:
        return list(map(text[: positions[-1] + 1].to_pylist().__getitem__, positions.tolist()))
    return list(text.take(positions).to_pylist())


def as_mask(truths: pa.Array) -> Array:
    return np.asarray(truths.to_numpy(zero_copy_only=False))


def _are_clean(labels: list[str]) -> bool:
    return all(labels) and labels == list(map(str.strip, labels)) and unicodedata.is_normalized("NFC", "".join(labels))


def from_text(codes: Array, text: pa.Array, literal: Array | None = None) -> Labels:
    """Labels with spaces trimmed, Unicode composed and blanks missing. `literal` also says that `text` may repeat."""
    if literal is None and len(text) < FEW_LABELS:
        labels = Labels(codes, text, np.zeros(len(text), bool))
        if _are_clean(labels.as_list()):
            return labels
    cleaned = pc.utf8_trim_whitespace(text)
    raw = text_bytes(cleaned)
    if not raw.isascii() and not unicodedata.is_normalized("NFC", raw.decode()):
        cleaned = pa.array([label and unicodedata.normalize("NFC", label) for label in cleaned.to_pylist()], TEXT)
    lengths = pc.binary_length(cleaned).to_numpy(zero_copy_only=False)
    if literal is None and lengths.all() and cleaned.equals(text):
        return Labels(codes, text, np.zeros(len(text), bool))
    blank = ~(lengths > 0)
    new_codes, distinct = encode_distinct(pc.if_else(blank, None, cleaned) if blank.any() else cleaned)
    new_literal = np.zeros(len(distinct), bool)
    if literal is not None:
        new_literal[new_codes[literal]] = True
    if len(distinct) < len(text):
        codes = Labels(codes, text, blank).spread(new_codes, -1)
    return Labels(codes, distinct, new_literal)


def from_values(codes: Array, distinct: Iterable[Any]) -> Labels:
    """Labels from distinct values of any type."""
    spelled = [spell(value) for value in distinct]
    if all(label is not None and not literal for label, literal in spelled) and len(set(spelled)) == len(spelled):
        return from_text(codes, pa.array([label for label, _ in spelled], TEXT))
    text = pa.array([label for label, _ in spelled], TEXT)
    return from_text(codes, text, np.array([literal for _, literal in spelled], bool))


def spell(value: Any) -> tuple[str | None, bool]:
    """A value's text, and whether it was a real number or bool. Equal numbers are spelled alike."""
    if isinstance(value, str):
        return value, False
    if isinstance(value, bytes):
        try:
            return value.decode(), False
        except UnicodeDecodeError:
            raise unreadable(f"bytes that are not UTF-8, such as {show(value)},") from None
    if isinstance(value, np.ndarray) and not value.ndim:
        return spell(value[()])
    if value.is_nan() if isinstance(value, Decimal) else pd.api.types.is_scalar(value) and pd.isna(value):
        return None, False
    if isinstance(value, bool | np.bool_):
        return str(bool(value)), True
    if isinstance(value, np.datetime64 | np.timedelta64 | datetime.timedelta):
        value = pd.Index([value])[0]
    if isinstance(value, int):
        return str(value), True
    if isinstance(value, Real | Decimal):
        # str() keeps float32's 0.1 from turning into 0.10000000149.
        number = float(str(value) if isinstance(value, np.floating) else value)
        return (str(int(value)) if number.is_integer() else repr(number)), True  # type: ignore[arg-type]
    if isinstance(value, _SCALARS):
        text = str(value)
        return (text.removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else text), False
    has_no_text = str(value) == object.__repr__(value)
    if has_no_text or isinstance(value, complex | Iterable | pd.offsets.BaseOffset):
        raise unreadable(f"{type(value).__name__} values such as {show(value)}")
    return str(value), False


def unspell(text: str) -> Label:
    """The number or bool that `spell` wrote."""
    if text in ("True", "False"):
        return text == "True"
    if text.endswith("inf"):
        return text  # JSON has no infinity
    return int(text) if text.lstrip("-").isdigit() else float(text)


def unreadable(what: str) -> NnstdError:
    remedy = Phrase("Name the column in {} or {}, or convert it.", Option("drop"), Option("passthrough"))
    return NnstdError(f"{what} cannot be encoded.", remedy)
