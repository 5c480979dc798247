"""Fits a record of a text file to the header's columns, or says which option would."""

from pandas_nnstd.errors import NnstdError, Option, Phrase, show
from pandas_nnstd.files.csv.dialect import Dialect
from pandas_nnstd.files.csv.header import HAS_HEADER
from pandas_nnstd.files.csv.quoting import NO_QUOTES
from pandas_nnstd.files.csv.records import Record
from pandas_nnstd.files.options import Given


class RowFitter:
    def __init__(self, dialect: Dialect, given: Given) -> None:
        self._dialect, self._given = dialect, given
        self._width = len(dialect.header.names)
        # With those after the last name, which the header has cells for.
        names = [*dialect.header.names, *[None] * (len(dialect.header.cells) - self._width)]
        self._unnamed = [] if given.names else [at for at, name in enumerate(names) if name is None]

    def cells(self, record: Record) -> list[str]:
        cells, width = record.cells, self._width
        if len(cells) < width and self._given.ragged:
            cells = cells + [""] * (width - len(cells))
        for at in self._unnamed:
            if any(cells[at : at + 1]):
                raise NnstdError(
                    f"{record} has a value in column {at + 1}, which has no name and starts out empty.",
                    Phrase("To keep every column of the header, pass {}.", HAS_HEADER),
                )
        if len(cells) != width and not record.width <= width < len(cells):
            raise self._misfit(record)
        return cells

    def _misfit(self, record: Record) -> NnstdError:
        given, too_many = self._given, record.width > self._width
        count = record.width if too_many else len(record.cells)
        if given.names:
            wanted = Phrase("{} gives", Option("names"))
        elif given.header is False:
            wanted = Phrase("the first rows have")
        else:
            wanted = Phrase("the header, on line {}, has", self._dialect.header.end)
        if record.end > record.line and given.quoting.assumed:
            remedy = Phrase(
                "A quote there runs on to line {}. If quotes are just text, pass {}.", record.end, NO_QUOTES
            )
        else:
            remedy = self._for_too_many(record) if too_many else self._for_too_few()
        cause = Phrase("{} has {} cell{}, but {} {}.", record, count, "s" * (count != 1), wanted, self._width)
        return NnstdError(cause, remedy)

    def _for_too_few(self) -> Phrase:
        return Phrase(
            "{}To read the last cells of short rows as missing, pass {}. If it is a note at the end, pass {}.",
            "Line the cells up under their names. " if self._dialect.alignment else "",
            Option("ragged", True),
            Option("skip_footer", (self._given.skip_footer or 0) + 1),
        )

    def _for_too_many(self, record: Record) -> Phrase:
        given, header = self._given, self._dialect.header
        holds = "a space" if self._dialect.alignment else show(self._dialect.sep)
        this = given.skipping(range(record.line, record.end + 1))
        remedy = Phrase("Put quotes around a cell that holds {}, or leave the row out with {}.", holds, this)
        if given.names or given.header is False or record.line > header.first_row:
            return Phrase("{} For more columns, name them all in {}.", remedy, Option("names"))
        return Phrase(
            "{} If line {} is a title, pass {}. If it lacks a name, pass {} and give all in {}.",
            remedy,
            header.end,
            given.skipping([header.end]),
            HAS_HEADER,
            Option("names"),
        )
