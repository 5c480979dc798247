"""Cuts UTF-8 text into blocks of whole rows for Arrow, and vouches for their quotes.

Left to itself, Arrow accepts a quote that never closes, drops one that closes early, and loses half of a quoted CRLF
at the edge of a block.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pandas_nnstd.arrays import Array
from pandas_nnstd.files.csv.quoting import Quoting
from pandas_nnstd.files.limits import LONGEST_LINE


class NeedsCare(Exception):
    """The quick reader met something that it cannot judge."""


def row_blocks(start: bytes, stream: pa.NativeFile, size: int, sep: str, quoting: Quoting) -> Iterator[memoryview]:
    """`start` has been read from `stream` already."""
    pending = b"\n" + start  # so each block starts with a line break, and every quote has a byte before it
    while more := stream.read(max(size, len(pending))):
        pending += more
        if len(pending) > LONGEST_LINE:
            raise NeedsCare
        if (end := _last_row_end(pending, sep, quoting)) > 0:
            yield memoryview(pending)[:end]
            pending = pending[end:]
    pending += b"\n"
    if _last_row_end(pending, sep, quoting) < len(pending) - 1:
        raise NeedsCare
    yield memoryview(pending)


def _last_row_end(text: bytes, sep: str, quoting: Quoting) -> int:
    """The position of the last line break that is outside quotes."""
    line_feed = text.rfind(b"\n")
    end = max(line_feed, text.rfind(b"\r", line_feed + 1))
    if quoting.quote is None or quoting.quote.encode() not in text:
        return end
    characters = np.frombuffer(text, np.uint8, end + 1)
    quotes, breaks = characters == ord(quoting.quote), (characters == ord("\n")) | (characters == ord("\r"))
    edges = breaks | (characters == ord(sep))
    quoted = _running_parity(quotes)
    if _touch(quotes, ~(quoted | quotes | edges)):
        marks = _inch_marks(characters, quotes, breaks, edges)
        quotes[marks] = False
        quoted = _running_parity(quotes)
        if quoted[marks].any() or _touch(quotes, ~(quoted | quotes | edges)):
            raise NeedsCare
    return end if not quoted[end] else int(np.flatnonzero(breaks & ~quoted)[-1])


def _touch(quotes: Array, bare_text: Array) -> bool:
    """Whether a quote opens after the start of its cell, or closes before the end."""
    return bool((quotes[1:] & bare_text[:-1]).any() or (quotes[:-1] & bare_text[1:]).any())


def _running_parity(truths: Array) -> Array:
    """`np.logical_xor.accumulate`, worked out 64 bits at a time, which is several times quicker."""
    packed = np.packbits(truths, bitorder="little")
    words = np.concatenate([packed, np.zeros(-len(packed) % 8, np.uint8)]).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << np.uint64(shift)
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> np.uint64(63))  # an odd count so far flips every bit
    return np.unpackbits(words.view(np.uint8), count=len(truths), bitorder="little").view(bool)


def _inch_marks(characters: Array, quotes: Array, breaks: Array, edges: Array) -> Array:
    """Where quotes are plain text, as in `5" nail`: in a line where none starts a cell or follows a backslash."""
    places = np.flatnonzero(quotes)
    lines, before = np.flatnonzero(breaks).searchsorted(places), characters[places - 1]
    padded = (before == ord(" ")) & (edges[places - 2] | (characters[places - 2] == ord(" ")))
    return places[~np.isin(lines, lines[edges[places - 1] | padded | (before == ord("\\"))], kind="table")]
