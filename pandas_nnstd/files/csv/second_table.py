"""A second table under the first, whose header and rows would pass for data."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pandas_nnstd.errors import NnstdError, Option, Phrase
from pandas_nnstd.files.csv.blocks import NeedsCare
from pandas_nnstd.files.csv.header import HAS_HEADER, Header
from pandas_nnstd.files.csv.records import Record

_FIRST_LINES_BYTES = 4096


def refusing_second_table(records: Iterable[Record], header: Header) -> Iterator[Record]:
    """Its header is the first line after a gap, unless every line is."""
    end, was_set_off = header.end, True
    for record in records:
        is_set_off = record.line > end + 1
        if is_set_off and not was_set_off and header.is_another(record.cells):
            raise NnstdError(
                f"{record} looks like the header of a second table.",
                Phrase(
                    "Save each table by itself, or leave lines out with {}. If it is data, pass {}.",
                    Option("skip_lines"),
                    HAS_HEADER,
                ),
            )
        end, was_set_off = record.end, is_set_off
        yield record


def watching_for_second_table(blocks: Iterable[memoryview], header: Header, sep: str) -> Iterator[memoryview]:
    """Arrow skips gaps unseen, so such a file is left to the parser that counts lines."""
    after_a_gap = re.compile(rb"\n[ %s]*\r?\n([^\r\n]+)" % re.escape(sep.encode()))
    tail = b""
    for block in blocks:
        text = np.frombuffer(block, np.uint8)
        line_starts = text[1:][text[:-1] == ord("\n")]
        may_have_gap = np.isin(line_starts, list(b"\r\n " + sep.encode())).any()
        for line in after_a_gap.findall(tail + (block if may_have_gap else block[:_FIRST_LINES_BYTES])):
            cells: Sequence[str] = [cell.strip(' "') for cell in line.decode(errors="replace").split(sep)]
            if len(cells) == len(header.names) and header.is_another(cells):
                raise NeedsCare
        tail = bytes(block[-len(header.names) - 4 :])
        yield block
