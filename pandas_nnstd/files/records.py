"""Lines of delimited text as records that know their line number."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pandas_nnstd.errors import NnstdError, show

LONGEST_CELL = 1 << 24


class Record(NamedTuple):
    """`line` and `end` are the first and last line, from 1: a quoted cell may hold line breaks."""

    line: int
    end: int
    cells: list[str]

    @property
    def width(self) -> int:
        """How many cells there are up to the last one that is filled."""
        width = len(self.cells)
        while width and not self.cells[width - 1]:
            width -= 1
        return width

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def __str__(self) -> str:
        return f"line {self.line:,} ({show(' | '.join(self.cells[: self.width]))})"


def split_records(lines: Iterable[str], sep: str, skipped: int = 0) -> Iterator[Record]:
    """The records that hold anything, with their cells trimmed. `skipped` lines came before these."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    mark = re.escape(sep)
    cell = rf'(?: *+"(?:[^"]++|"")*+" *+|(?! *")[^{mark}\r\n]*+)'
    well_quoted = re.compile(rf"{cell}(?:{mark}{cell})*+[\r\n]*")
    held: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            held.append(line)
            yield line
        held.append("")  # the parser asks for this only inside a quote that never closed

    try:
        for cells in csv.reader(feed(), delimiter=sep, skipinitialspace=True):
            # The parser is lenient, so a stray quote would swallow the rows up to the next one.
            if len(held) > 1 and not well_quoted.fullmatch("".join(held)):
                raise csv.Error
            record = Record(skipped + 1, skipped := skipped + len(held), list(map(str.strip, cells)))
            held.clear()
            if any(record.cells):
                yield record
    except csv.Error:
        raise NnstdError(
            f"line {skipped + 1:,} ({show(held[0].strip())}) opens a quote that is not closed where its cell ends, or "
            f'has a cell of over {LONGEST_CELL:,} characters. Close the quote, and write one inside a cell as "".'
        ) from None
