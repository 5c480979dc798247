"""Lines of delimited text as records that know their line number.

The `csv` module is not used: it accepts misplaced quotes, and its limit on a cell's size is set for the whole process.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pandas_nnstd.errors import NnstdError, Phrase, show
from pandas_nnstd.files.csv.quoting import BACKSLASH, DOUBLE_QUOTES, NO_QUOTES, Quoting
from pandas_nnstd.files.limits import LONGEST_LINE, MOST_COLUMNS, too_many_columns


class Record(NamedTuple):
    """`line` and `end` are the first and last line, from 1: a quoted cell may hold line breaks."""

    line: int
    end: int
    cells: list[str]
    untrimmed: Sequence[str] = ()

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


class Splitter:
    """Splits lines at `sep`. A `lenient` one lets faults within a line pass, as a title or a wrong guess has them."""

    def __init__(self, sep: str, quoting: Quoting, lenient: bool = False) -> None:
        self._sep, self._lenient = sep, lenient
        self._quote, self._escape = quoting.quote or "", quoting.escape or ""
        self._doubts_backslashes = quoting.assumed and not lenient
        mark, escape = re.escape(sep), re.escape(self._escape)
        quote = self._quote or r"\n"  # with no quoting, a character that no cell starts with
        escaped = rf"|{escape}[\s\S]" if escape else ""
        inside = rf"(?:[^{quote}{escape}]++|{quote}{quote}{escaped})*+" if self._quote else "(?!)"
        bare = rf"(?:[^{mark}{escape}\r\n]++{escaped})*+" if escape else rf"[^{mark}\r\n]*+"
        unquoted = rf"(?! *+{quote})" if self._quote else ""
        padding = " *+" if sep == "\t" else r"[ \t]*+"
        cell = rf"(?: *+{quote}{inside}{quote}{padding}|{unquoted}{bare})"
        self._whole = re.compile(rf"{cell}(?:{mark}{cell})*+[\r\n]*").fullmatch
        self._unfinished = re.compile(rf"(?:{cell}{mark})*+ *+{quote}{inside}").fullmatch
        self._pieces = re.compile(rf"{mark}(?: *+{quote}({inside}){quote})?({bare})")
        self._escaped = re.compile(rf"{escape}([\s\S])")
        self._escaped_or_doubled = re.compile(rf"{self._escaped.pattern}|{quote}({quote})")

    def records(self, lines: Iterable[str], skipped: int = 0) -> Iterator[Record]:
        """The records that hold anything, with their cells trimmed. `skipped` lines came before these."""
        sep, quote, escape = self._sep, self._quote, self._escape
        remaining = iter(lines)
        for line in remaining:
            first = skipped = skipped + 1
            if (quote and quote in line) or (escape and escape in line):
                if not self._whole(line):
                    line, skipped = self._finished(line, remaining, first)
                untrimmed = self._cells(line, first)
            else:
                untrimmed = line.split(sep, MOST_COLUMNS)
            if len(untrimmed) > MOST_COLUMNS:
                raise too_many_columns(f"line {first:,}")
            if any(cells := list(map(str.strip, untrimmed))):
                yield Record(first, skipped, cells, untrimmed)

    def _finished(self, line: str, remaining: Iterator[str], number: int) -> tuple[str, int]:
        """`line` with those that follow it until its last cell's quote is closed, and the number of the last."""
        quote, row = self._quote, line
        if self._unfinished(line):
            for last, more in enumerate(remaining, number + 1):
                row += more
                if quote in more and self._whole(quote + more):
                    return row, last
                if len(row) > LONGEST_LINE or (quote in more and not self._unfinished(quote + more)):
                    break
        elif self._lenient:
            return line, number
        where = f"line {number:,} ({show(line.strip())})"
        if not self._escape and f"\\{quote}" in row:
            remedy = "If that stands for a quote, pass {}. If no cell is quoted, pass {}."
            raise NnstdError(f"{where} has a backslash before a quote.", Phrase(remedy, BACKSLASH, NO_QUOTES))
        limit = f" within {LONGEST_LINE:,} characters" if len(row) > LONGEST_LINE else " where its cell ends"
        raise NnstdError(
            f"{where} opens a quote that is not closed{limit}.",
            Phrase(
                'If quotes are just text in this file, pass {}. If not, close it, and write one inside a cell as "".',
                NO_QUOTES,
            ),
        )

    def _cells(self, row: str, number: int) -> list[str]:
        row, doubled = self._sep + row, 2 * self._quote
        if len(row) > MOST_COLUMNS and self._pieces.subn("", row, MOST_COLUMNS + 1)[1] > MOST_COLUMNS:
            raise too_many_columns(f"line {number:,}")
        pieces = self._pieces.findall(row)
        if self._escape:
            return [
                self._escaped_or_doubled.sub(r"\1\2", quoted) + self._escaped.sub(r"\1", bare)
                for quoted, bare in pieces
            ]
        if self._doubts_backslashes and '\\"' in row and any('\\"' in bare for _, bare in pieces):
            raise NnstdError(
                f"line {number:,} ({show(row[1:].strip())}) has a backslash before a quote.",
                Phrase("If that stands for a quote, pass {}. If it is text, pass {}.", BACKSLASH, DOUBLE_QUOTES),
            )
        return [quoted.replace(doubled, self._quote) + bare for quoted, bare in pieces]
