"""Cells split into words or tags, by Arrow's kernels."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array
from pandas_nnstd.parsing.labels import TEXT, Labels, encode_distinct, from_text, text_buffers

# Scripts that put no spaces between words. Each of their characters counts as a word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LOWERED_OR_SPACE = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ") for byte in range(256)
)
_TILE_BYTES = 2 << 20  # so also under 2 ** 22 cells, whose numbers fit in 64 bits beside the key of a pair
BRACKETED = r"(?s)^[\[{].*[\]}]$"


class Pieces(NamedTuple):
    """The pieces of some cells, end to end. `cells` says which cell each came from, and never falls."""

    labels: Labels
    cells: Array


def text_tiles(text: pa.Array) -> list[slice]:
    """Runs of cells with a few megabytes in each. Their pieces take many times as much."""
    offsets = text_buffers(text)[0]
    cuts = offsets.searchsorted(np.arange(_TILE_BYTES, offsets[-1], _TILE_BYTES)).tolist()
    return [slice(start, stop) for start, stop in pairwise(sorted({0, *cuts, len(text)}))]


def pieces_of(lists: pa.Array, cleaned: bool = False) -> Pieces:
    """From lists of text. Pieces that are blank have the code -1."""
    codes, distinct = encode_distinct(lists.flatten().cast(TEXT))
    labels = Labels(codes, distinct, np.zeros(len(distinct), bool)) if cleaned else from_text(codes, distinct)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return Pieces(labels, np.repeat(np.arange(len(lists)), lengths))


def list_items(lists: pa.Array) -> Pieces:
    pieces = pieces_of(lists)
    pieces.labels.literal[:] = pa.types.is_integer(lists.type.value_type)
    return pieces


def split_words(text: pa.Array) -> pa.Array:
    """Each cell's words in lower case: its runs of letters and digits. A cell with none gives one empty word."""
    if text_buffers(text)[1].max(initial=0) > 127:
        foreign = pc.invert(pc.string_is_ascii(text))
        spaced = pc.replace_substring_regex(pc.utf8_lower(text.filter(foreign)), r"[^\x00-\x7f\pL\pN\pM]+", " ")
        text = pc.replace_with_mask(text, foreign, pc.replace_substring_regex(spaced, f"[{UNSPACED}]", r" \0 "))
    offsets, data = text_buffers(text)
    lowered = pa.py_buffer(data.tobytes().translate(_LOWERED_OR_SPACE))
    spaced = pa.Array.from_buffers(TEXT, len(text), [None, pa.py_buffer(offsets), lowered])
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(spaced))


def split_tags(text: pa.Array, sep: str) -> pa.Array:
    """Each cell's pieces between `sep`. A list as Python, numpy or JSON prints it is split into its items."""
    listed = pc.match_substring_regex(text, BRACKETED)
    if pc.any(listed).as_py():
        inside = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(text, 1, -1))
        quoted = pc.match_substring_regex(inside, "^['\"]")
        items = pc.replace_substring_regex(inside, r"""^['"]|['"],?\s+['"]|['"],['"]|['"]$""", "\0")
        bare = pc.replace_substring(inside, ",", "\0")
        text = pc.if_else(listed, pc.if_else(quoted, items, bare), pc.replace_substring(text, sep, "\0"))
        sep = "\0"
    return pc.split_pattern(text, sep)


def distinct_per_cell(cells: Array, codes: Array, size: int) -> tuple[Array, Array]:
    """The pairs of a cell and a code below `size`, each once and in order. Negative codes are left out."""
    shift, kept = size.bit_length(), codes >= 0
    keys = cells[kept].astype(np.int64) << shift | codes[kept]
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return keys >> shift, keys & ((1 << shift) - 1)
