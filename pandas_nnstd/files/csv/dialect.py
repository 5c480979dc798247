"""Works out how a text file is laid out, from its first lines."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from pandas_nnstd.errors import NnstdError, Option, Phrase
from pandas_nnstd.files.csv.aligned import SPACES, Alignment, find_alignment, has_wide_gaps
from pandas_nnstd.files.csv.cells import Look, looks_of
from pandas_nnstd.files.csv.header import Head, Header
from pandas_nnstd.files.csv.quoting import DOUBLE_QUOTES, NO_QUOTES, Quoting, StrayQuotes, is_wrapped
from pandas_nnstd.files.csv.records import Record, Splitter
from pandas_nnstd.files.limits import MOST_COLUMNS, too_many_columns
from pandas_nnstd.files.options import Given, check_separator, checked

SEPARATORS = ("\t", ";", "|", ",")  # ties go to the first, since commas also stand in numbers and in prose
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_CONTENT = re.compile(r'[^\s",;|]')
_REMARK = re.compile(r'"?#[#\s]')
_TITLE_LINES = 10
_JUDGED_LINES, _JUDGED_CHARACTERS, _FEWEST_JUDGED_LINES = 200, 200_000, 20


class Dialect(NamedTuple):
    sep: str
    header: Header
    cells: int  # in the first row, with those that trailing separators add
    quoting: Quoting
    alignment: Alignment | None = None
    strays: StrayQuotes | None = None  # None where the file's quotes are trusted

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        """The records in the lines that follow the header."""
        if self.alignment:
            return self.alignment.records(lines, self.header.end, strict=self.quoting.assumed)
        records = Splitter(self.sep, self.quoting).records(lines, self.header.end)
        return map(self.without_strays, records) if self.strays else records

    def without_strays(self, record: Record) -> Record:
        if self.strays and record.end > record.line and _has_strays(record, self.strays):
            raise NnstdError(
                f"{record} opens a quote that line {record.end:,} closes, and those lines also read as rows.",
                Phrase("If they are rows, pass {}. If they are one cell, pass {}.", NO_QUOTES, DOUBLE_QUOTES),
            )
        return record


class _Guess(NamedTuple):
    misfits: int  # records that are not rows of the table
    outcome: Dialect | NnstdError


_NO_GUESS = _Guess(sys.maxsize, NnstdError("it has no such separator."))


def sniff(lines: Sequence[str], given: Given, is_all: bool) -> Dialect:
    """`is_all` says that the file has no more than these lines, so that its footer is among them."""
    sep = given.sep
    if lines and (declared := _DECLARED.fullmatch(lines[0])):  # Excel's way to name the separator
        lines, sep = ["\n", *lines[1:]], sep or check_separator(declared[1])
    lines = _without_long_comment(lines)
    if is_all and given.skip_footer:
        filled = [at for at, line in enumerate(lines) if _CONTENT.search(line)]
        lines = lines[: filled[max(1, len(filled) - given.skip_footer)]] if len(filled) > 1 else lines
    if not any(map(_CONTENT.search, _first(lines))):
        raise NnstdError("it is empty.", "Check the export that made it.")
    if sep is None:
        outcome = _best_guess(lines, given)
    else:
        outcome = (_aligned(lines, given) if sep == SPACES else _delimited(lines, given, sep, True)).outcome
    if isinstance(outcome, NnstdError):
        raise outcome
    if outcome.alignment and given.quoting[:2] != Quoting()[:2]:
        raise NnstdError(
            Phrase(
                "its columns are set apart by spaces, so it takes no {} and only {}.", Option("escape"), DOUBLE_QUOTES
            ),
            Phrase("Leave them out, or name its separator in {}.", Option("sep")),
        )
    return _with_quotes_judged(outcome, _first(lines)) if given.quoting.assumed and not outcome.alignment else outcome


def _without_long_comment(lines: Sequence[str]) -> Sequence[str]:
    """Blanks a comment that would outweigh the table under it, but for a last line that may be the header."""
    above = list(takewhile(lambda line: line.startswith(("#", '"#')) or line.isspace(), lines))
    if len(above) <= _TITLE_LINES:
        return lines
    used = set(SEPARATORS).intersection("".join(lines[len(above) : len(above) + 1]))
    # Cells such as "#ff0000" start with one too, so a line must have a space after it or lack the separator.
    remarks = [at for at, line in enumerate(above) if _REMARK.match(line) or (used and used.isdisjoint(line))]
    last = max((at for at, line in enumerate(above) if not line.isspace()), default=0)
    end = max((at + 1 for at in remarks if at < last and not above[at].isspace()), default=0)
    return ["\n"] * end + list(lines[end:])


def _with_quotes_judged(dialect: Dialect, lines: Sequence[str]) -> Dialect:
    """Refuses lines that are quoted whole, and looks out for stray quotes unless the first lines quote with care."""
    records = _leading_records(lines, dialect.sep, dialect.quoting)
    records = [record for record in records if record.end >= dialect.header.end]
    if (
        records
        and all(record.width == 1 and lines[record.line - 1].lstrip().startswith('"') for record in records)
        and any(is_wrapped([record.cells[0] for record in records], sep) for sep in SEPARATORS)
    ):
        raise NnstdError(
            f"{records[0]} and the lines under it are each in quotes as a whole, which makes one column of them.",
            Phrase("Export it again with its columns apart. If it is one column, pass {}.", DOUBLE_QUOTES),
        )
    for record in records[:1]:  # the header, which the guesses read leniently
        next(Splitter(dialect.sep, dialect.quoting).records(lines[record.line - 1 : record.end], record.line - 1))
    strays = StrayQuotes(dialect.sep, dialect.cells, dialect.header.value_columns)
    needed_quotes = (
        not _has_strays(record, strays) if record.end > record.line else dialect.sep in "".join(record.cells)
        for record in records
    )
    return dialect if any(needed_quotes) else dialect._replace(strays=strays)


def _has_strays(record: Record, strays: StrayQuotes) -> bool:
    return any(strays.swallow_rows(cell, at) for at, cell in enumerate(record.untrimmed) if strays.sep in cell)


def _leading_records(lines: Sequence[str], sep: str, quoting: Quoting) -> list[Record]:
    """The head may end inside a quote. A real fault past the second record is met again with the rows."""
    records: list[Record] = []
    try:
        for record in Splitter(sep, quoting, lenient=True).records(lines):
            records.append(record)
    except NnstdError:
        if len(records) < 2:
            raise
    return records


def _best_guess(lines: Sequence[str], given: Given) -> Dialect | NnstdError:
    names = given.names
    filled = [line.strip() for line in _first(lines) if line.strip()]
    if (len(names) == 1 if names else not set(SEPARATORS) & set(filled[0])) and (
        sep := _lone_values(filled[1:], names)
    ):
        return _delimited(lines, given, sep, True).outcome
    used = [sep for sep in SEPARATORS if any(sep in line for line in filled)]
    guesses = [guess for sep in used if (guess := _delimited(lines, given, sep)).misfits < len(filled)]
    best = min(guesses, key=lambda guess: (isinstance(guess.outcome, NnstdError), guess.misfits), default=None)
    found = best.outcome if best and isinstance(best.outcome, Dialect) else None
    # The commas of aligned amounts such as 38,000.00 also cut each line evenly, but leave no column of values.
    doubted = found is not None and not found.header.value_columns and has_wide_gaps(map(str, found.header.names))
    if best and found and not (best.misfits or doubted):
        return found
    spaced = _aligned(lines, given, by_chance=True)
    if best is None:
        return spaced.outcome if spaced.misfits < len(filled) else _delimited(lines, given, ",", True).outcome
    better = spaced.misfits < best.misfits or (doubted and spaced.misfits == best.misfits)
    return spaced.outcome if better and not _splits_header(spaced, used) else best.outcome


def _splits_header(guess: _Guess, separators: Sequence[str]) -> bool:
    """Whether a guess at spaces leaves a real separator in the header."""
    names = guess.outcome.header.names if isinstance(guess.outcome, Dialect) else []
    return any(sep in name for name in names if name for sep in separators)


def _lone_values(lines: Sequence[str], names: Sequence[str] | None) -> str | None:
    """The separator under which a single column of values such as "1,5" or "31 Jan 2024" stays whole."""
    commas = any("," in line for line in lines)
    if not commas and not any(" " in line for line in lines):
        return None
    looks = set(looks_of(lines).values()) - {Look.GAP}
    thousands = any(" 0" in line for line in lines)  # "1 200" may be two cells, but "38 000" is not
    return ";" if looks == {Look.DATE} or (looks == {Look.NUMBER} and (commas or thousands or names)) else None


def _delimited(lines: Sequence[str], given: Given, sep: str, certain: bool = False) -> _Guess:
    try:
        records = _leading_records(lines := _first(lines), sep, given.quoting)
    except NnstdError as error:
        return _Guess(len(lines) // 2, error)
    if not (certain or _mostly([len(record.cells) > 1 for record in records])):
        return _NO_GUESS
    return _judge(Head(records), given, sep, None)


def _aligned(lines: Sequence[str], given: Given, by_chance: bool = False) -> _Guess:
    """With `by_chance`, the spaces may just be those of a single column's labels."""
    names = given.names
    crowded = [len(line.split(None, MOST_COLUMNS)) > MOST_COLUMNS for line in lines if not line.isspace()]
    if any(crowded):
        return _NO_GUESS if by_chance and not crowded[0] else _Guess(len(crowded) - 1, too_many_columns("a line"))
    top = next(at for at, line in enumerate(lines) if line.strip())
    blank = next((at for at in range(top, min(top + _TITLE_LINES, len(lines) - 2)) if not lines[at].strip()), top)
    table = [line for line in lines[blank:] if line.strip()]
    titled = has_wide_gaps(table[:1]) and not has_wide_gaps(lines[top:blank]) and _has_header(_first(table))
    start = blank if titled else top
    alignment = find_alignment(lines[start:], len(names) if names else None)
    head = Head(list(alignment.records(_first(lines[start:]), start)))
    several = alignment.width > 1 and 2 * sum(len(record.cells) > 1 for record in head.records) > len(head.records)
    padded = has_wide_gaps(lines[start:]) or any(line.startswith(" ") for line in table)
    if by_chance and not (several and (names or given.header is False or padded or head.has_values())):
        return _NO_GUESS
    return _judge(head, given, SPACES, alignment)


def _mostly(truths: Sequence[bool]) -> bool:
    """Whether half of the later lines agree. The earlier ones may be titles."""
    later = truths[len(truths) // 2 :]
    return 2 * sum(later) >= len(later) > 0


def _first(lines: Sequence[str]) -> Sequence[str]:
    """Enough lines to judge a guess by. Only the positions of aligned columns need more."""
    filled = size = 0
    for count, line in enumerate(lines, 1):
        filled, size = filled + bool(_CONTENT.search(line)), size + len(line)
        if filled >= (_FEWEST_JUDGED_LINES if size > _JUDGED_CHARACTERS else _JUDGED_LINES):
            return lines[:count]
    return lines


def _has_header(lines: Sequence[str]) -> bool:
    with suppress(NnstdError):
        return bool(Head(list(find_alignment(lines, None).records(lines))).header(checked({})))
    return False


def _judge(head: Head, given: Given, sep: str, alignment: Alignment | None) -> _Guess:
    names = given.names
    try:
        header = head.header(given)
    except NnstdError as error:
        return _Guess(sum(len(each.cells) != len(head.records[-1].cells) for each in head.records), error)
    rows = [record for record in head.records if record.line > header.end]
    width = len(header.names)
    titles = max(0, len(head.records) - len(rows) - (names is None and given.header is not False))
    misfits = sum(row.width > width or (len(row.cells) < width and not given.ragged) for row in rows)
    if names and misfits == len(rows) > 0:
        misfits = len(head.records) - 1  # still a guess, so that the message can count the cells
    cells = max(width, len(rows[0].cells)) if rows else width
    header = header._replace(first_row=rows[0].line if rows else 0)
    return _Guess(titles + misfits, Dialect(sep, header, cells, given.quoting, alignment))
