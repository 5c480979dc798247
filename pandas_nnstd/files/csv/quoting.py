"""How a text file quotes its cells, and the faults in quoting that would pass for other data."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pandas_nnstd.errors import NnstdError, Option, Phrase, show
from pandas_nnstd.files.csv.cells import Look, looks_of

AUTO = "auto"
NO_QUOTES, DOUBLE_QUOTES, BACKSLASH = Option("quote", None), Option("quote", '"'), Option("escape", "\\")
_LINE_BREAK = re.compile(r"[\r\n]+")


class Quoting(NamedTuple):
    """`assumed` says that the user named neither character, so a file that reads well in two ways is refused."""

    quote: str | None = '"'
    escape: str | None = None
    assumed: bool = True


def check_quoting(quote: str | None, escape: str | None) -> Quoting:
    if quote not in (AUTO, None, '"', "'"):
        raise NnstdError(
            f"The quote cannot be {show(quote)}.",
            Phrase("Pass {}, {} or {}.", DOUBLE_QUOTES, Option("quote", "'"), NO_QUOTES),
        )
    if escape not in (None, "\\"):
        raise NnstdError(f"The escape cannot be {show(escape)}.", Phrase("Pass {}, or leave it out.", BACKSLASH))
    return Quoting('"' if quote == AUTO else quote, escape, quote == AUTO and escape is None)


class StrayQuotes(NamedTuple):
    """Finds a quoted cell that is really several rows, between a text that opens with a quote and one that ends so."""

    sep: str
    width: int
    value_columns: Collection[int]

    def swallow_rows(self, cell: str, position: int) -> bool:
        lines = _LINE_BREAK.split(self.sep * position + cell + self.sep * (self.width - position - 1))
        rows = [line.split(self.sep) for line in lines if line.count(self.sep) == self.width - 1]
        if self.width < 2 or len(rows) < max(2, 0.9 * len(lines)):
            return False
        values = [row[at].strip() for row in rows for at in self.value_columns if at < self.width]
        looks = [look for look in map(looks_of(values).__getitem__, values) if look is not Look.GAP]
        if looks:
            return 2 * looks.count(Look.WORD) <= len(looks)
        return self.sep != "," or len(lines) > 2 or self.width > 2  # an address of two lines often has one comma


def is_wrapped(cells: Sequence[str], sep: str) -> bool:
    """Whether the cells of a sole column, from its name down, are whole lines of a table that `sep` separates."""
    counts = {re.sub(r'"[^"]*"', "", cell).count(sep) for cell in cells}
    if len(counts) != 1 or counts == {0}:
        return False
    pieces = [piece.strip() for cell in cells[1:] for piece in cell.split(sep)]
    like_prose = f"{sep} " in cells[0] and Look.NUMBER not in looks_of(pieces).values()  # "Doe, Jane"
    return not like_prose
