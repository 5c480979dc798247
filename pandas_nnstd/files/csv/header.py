"""Finds the header among a file's first records, and refuses what only looks like one."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pandas_nnstd.errors import NnstdError, Option, Phrase
from pandas_nnstd.files.csv.cells import Look, looks_of, numbers_in
from pandas_nnstd.files.csv.records import Record
from pandas_nnstd.files.options import Given
from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.tables.table import loose_name

HAS_HEADER, NO_HEADER = Option("header", True), Option("header", False)
_RULE = re.compile(r":?[-=+]{2,}:?")
_YEAR = re.compile(r"(1[6-9]|2[01])\d\d")
_NO_VALUE = re.compile(r"(?i)unknown|missing|nil|n\.a\.|tbd|other|#[a-z/0]+[!?]|-+")
_VALUES = (Look.NUMBER, Look.DATE)


class Header(NamedTuple):
    """`names` has an entry per cell: None for a column with no name and no values, "" for an unnamed index."""

    names: list[str | None]
    end: int  # the line after which the data begins
    value_columns: list[int]  # those that hold numbers or dates
    cells: Sequence[str] = ()  # as the file spells the names, should it repeat them
    first_row: int = 0  # the line of the first row
    is_absent: bool = False  # though the user has not said so
    first_is_data: bool = False  # whether the first column holds dates, fractions or labels that recur, unlike an index

    def is_another(self, cells: Sequence[str]) -> bool:
        """Whether `cells` begin as this header does, or have a name of their own over each column of values."""
        if list(cells) == list(self.cells):
            return False
        if cells[0] and list(cells[:1]) == list(self.cells[:1]) and not cells[0][0].isdigit():
            return True
        words = [cell for at, cell in enumerate(cells) if at in self.value_columns]
        are_names = all(word[:1].isalpha() and not _NO_VALUE.fullmatch(word) for word in words)
        if not (are_names and len(set(words)) == len(self.value_columns) > 0):
            return False
        looks = looks_of(words)
        return all(looks[word] is Look.WORD for word in words)


class Head:
    """The first records of a file, under one guess at its separator."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.looks = looks_of(cell for record in records for cell in record.cells)

    def header(self, given: Given) -> Header:
        if not self.records:
            raise NnstdError("it holds nothing but separators and quotes.", "Check the export that made it.")
        start = self._past_titles()
        first, below = self.records[start], self.records[start + 1 :]
        if given.header is False or (given.names and not given.header):
            return self._headless(given, start)
        end = first.end
        if below and self._is_rule(below[0], below[1:]):
            end, below = below[0].end, below[1:]
        if self._value_columns(others := [record for record in below if record.cells != first.cells]):
            below = others  # files that were joined end to end repeat their header
        values = self._value_columns(below)
        if not given.header and self._is_plainly_data(first, below, values):
            return self._headless(given._replace(header=False), start)._replace(is_absent=True)
        if not given.header:
            self._refuse_doubtful(given, start, below, values)
        if given.names:
            return Header([*given.names], end, list(values), first.cells if first.width == len(given.names) else ())
        names = _names(first, below, keep_all=bool(given.header))
        values = values or self._value_columns(self.records[start + 1 : self._first_gap(start + 1)])
        return Header(names, end, list(values), first.cells, first_is_data=self._starts_with_data(below, values))

    def _first_gap(self, start: int) -> int:
        return next((at + 1 for at in self._blank_lines() if at >= start), 0)

    def _starts_with_data(self, below: Sequence[Record], values: dict[int, Look]) -> bool:
        cells = [record.cells[0] for record in below if record.cells[0]]
        if 0 not in values:
            return len(set(cells)) < len(cells)
        return values[0] is Look.DATE or bool((numbers_in(pa.array(cells, TEXT)) % 1 > 0).any())

    def _is_plainly_data(self, first: Record, below: Sequence[Record], values: dict[int, Look]) -> bool:
        """Whether it has measurements like those under it. Whole numbers could be names."""
        places = [at for at, look in values.items() if look is Look.NUMBER]
        if not places or len(below) < 2 or self._over(first, values) != values:
            return False
        cells = ("".join(record.cells[at : at + 1]) for record in (first, *below) for at in places)
        numbers = numbers_in(pa.array(cells, TEXT)).reshape(-1, len(places))
        numbers[np.isinf(numbers)] = 0
        low, high = np.nanmin(numbers[1:], axis=0), np.nanmax(numbers[1:], axis=0)
        are_alike = (2 * low - high <= numbers[0]) & (numbers[0] <= 2 * high - low)
        has_fraction = numbers % 1 > 0
        return bool(are_alike.all() and (has_fraction[0] & has_fraction[1:].any(axis=0)).any())

    def _refuse_doubtful(self, given: Given, start: int, below: Sequence[Record], values: dict[int, Look]) -> None:
        first = self.records[start]
        if self._is_data(first, below, values):
            raise NnstdError(
                f"{first} looks like data, not a header.",
                Phrase(
                    "Give the columns' names with {}, or number them with {}. If it is the header, pass {}.",
                    Option("names"),
                    NO_HEADER,
                    HAS_HEADER,
                ),
            )
        if below and self._is_second_header(below[0], below[1:]):
            raise NnstdError(
                f"{below[0]} looks like units or a second header.",
                Phrase(
                    "Leave it out with {}, or the line above it with {}. If it is data, pass {}.",
                    _skipping(given, below[0]),
                    _skipping(given, first),
                    HAS_HEADER,
                ),
            )
        above = self.records[start - 1] if start else None
        if above and not self._set_off(start - 1) and len(above.cells) == 1 and not (values or _is_comment(above)):
            raise NnstdError(
                f"{above} may be a title, or the header of a single column.",
                Phrase(
                    "If it is a title, pass {}. For one column, pass {}.",
                    given.skipping(range(1, first.line)),
                    Option("sep", "|" if given.sep == ";" else ";"),
                ),
            )
        if not values and first.width == 1 and " " in first.cells[0] and self._blank_lines() == [start]:
            raise NnstdError(
                f"{first} may be a title or the header.",
                Phrase("If it is a title, pass {}. If it is the header, pass {}.", _skipping(given, first), HAS_HEADER),
            )

    def has_values(self) -> bool:
        return bool(self._value_columns(self.records[1:]))

    def _past_titles(self) -> int:
        """The position of the header, or of the first row where there is none."""
        records = self.records
        later = sorted(len(record.cells) for record in records[len(records) // 2 :])
        usual = later[len(later) // 2]
        body = max(record.width for record in records if len(record.cells) == usual)

        def is_short(record: Record) -> bool:
            return record.width < body or (record.filled == 1 and body > 2) or self._is_comment(record)

        short = len(list(takewhile(is_short, records[:-1])))
        start = max((at + 1 for at in range(short) if self._set_off(at)), default=0)
        while start < short and (self._is_comment(records[start]) or records[start].filled == 1):
            start += 1
        # Notes such as "Author,Ann" can be as wide as the table. A header after a blank line gives them away.
        for at in range(start, min(start + 20, len(records) - 2)):
            if self._set_off(at) and self._heads(records[at + 1], self._value_columns(records[at + 2 :])):
                notes = records[start : at + 1]
                named = set(enumerate(records[at + 1].cells[1:])) - {(place, "") for place in range(body)}
                recurs = any(named.intersection(enumerate(note.cells[1:])) for note in notes[1:])  # as in a row
                if all(note.filled <= 2 for note in notes) and not (recurs or self._value_columns(notes[1:])):
                    return at + 1
        return start

    def _is_comment(self, record: Record) -> bool:
        """A header may start with "#" as well, but it is as wide as the line under it."""
        following = next((each for each in self.records if each.line > record.line and not _is_comment(each)), None)
        return _is_comment(record) and following is not None and record.width < following.width

    def _blank_lines(self) -> list[int]:
        return list(filter(self._set_off, range(len(self.records) - 1)))

    def _set_off(self, at: int) -> bool:
        return self.records[at + 1].line > self.records[at].end + 1

    def _is_rule(self, record: Record, below: Sequence[Record]) -> bool:
        """Dashes under the header: an underline, or units where there are none."""
        cells = [cell for cell in record.cells if cell]
        return all(map(_RULE.fullmatch, cells)) or (set(cells) == {"-"} and bool(self._value_columns(below)))

    def _headless(self, given: Given, start: int) -> Header:
        first, values = self.records[start], self._value_columns(self.records[start + 1 :])
        if given.names and given.header is None:
            if list(map(loose_name, first.cells[: first.width])) == list(map(loose_name, given.names)):
                return Header([*given.names], first.end, list(values), first.cells)
            if self._heads(first, values):
                raise NnstdError(
                    Phrase("{} looks like a header, and {} is for files with none.", first, Option("names")),
                    Phrase("To replace it, add {}. If it is data, add {}.", HAS_HEADER, NO_HEADER),
                )
        width = max(len(each.cells) for each in self.records[start:]) if given.ragged else len(first.cells)
        names = given.names or [str(position) for position in range(width)]
        # With no header to end the titles, a line that could be a row with gaps is one.
        rows = (
            each
            for each in self.records[:start]
            if (len(each.cells) >= len(names) or (given.ragged and not _is_comment(each)))
            and not self._heads(each, values)
        )
        repeated = names if given.header is None else ()
        return Header([*names], next(rows, first).line - 1, list(values), repeated)

    def _value_columns(self, records: Sequence[Record]) -> dict[int, Look]:
        found = {}
        for position, cells in enumerate(zip_longest(*(record.cells for record in records), fillvalue="")):
            looks: list[Look] = [look for look in map(self.looks.__getitem__, cells) if look is not Look.GAP]
            for look in _VALUES:
                if looks and looks.count(look) >= 0.9 * len(looks):
                    found[position] = look
        return found

    def _over(self, record: Record, values: dict[int, Look]) -> dict[int, Look]:
        """How the record's filled cells look above the columns of values."""
        looks = {at: self.looks[cell] for at, cell in enumerate(record.cells) if at in values}
        return {at: look for at, look in looks.items() if look is not Look.GAP}

    def _heads(self, record: Record, values: dict[int, Look]) -> bool:
        return set(self._over(record, values).values()) == {Look.WORD}

    def _is_second_header(self, record: Record, below: Sequence[Record]) -> bool:
        values = self._value_columns(below)
        words = [record.cells[at] for at in self._over(record, values)]
        if len(below) < 2 or not self._heads(record, values) or any(word[0].isdigit() for word in words):
            return False
        if any(record.cells[at] in other.cells[at : at + 1] for at in self._over(record, values) for other in below):
            return False
        if all(map(_NO_VALUE.fullmatch, words)):
            return False
        said = sum(self.looks[cell] is not Look.GAP for cell in record.cells)
        return len(words) > 1 or words[0][0] in "([" or said == 1  # one word in a full row is just a stray

    def _is_data(self, first: Record, below: Sequence[Record], values: dict[int, Look]) -> bool:
        def column(at: int) -> list[str]:
            return [cell for record in below for cell in record.cells[at : at + 1] if cell]

        if not below:
            return sum(self.looks[cell] in _VALUES for cell in first.cells) > first.filled / 2
        over = self._over(first, values)
        alike = [at for at, look in over.items() if look is values[at]]
        recurring = sum(cell in column(at) for at, cell in enumerate(first.cells) if at not in values)
        if not alike:
            return not over and recurring >= min(2, first.filled)
        # Words over some columns of values show a header, unless one stray word stands among the numbers.
        if over.get(0) is Look.WORD or len(over) >= 2 * len(alike):
            return False
        return not _is_series(first, alike, column)


def _is_series(first: Record, positions: list[int], column: Callable[[int], list[str]]) -> bool:
    """Whether numbers in the first record are names: years, pandas' 0, 1, 2, or a long even series."""
    cells = [first.cells[at] for at in positions]
    if not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return False
    if all(map(_YEAR.fullmatch, cells)):
        return not any(all(map(_YEAR.fullmatch, column(at))) for at in positions) and (
            len(cells) > 1 or not any(cell.isdecimal() and len(cell) in (3, 4) for cell in column(positions[0]))
        )
    steps = {int(later) - int(earlier) for earlier, later in pairwise(cells)}
    if len(steps) != 1:
        return False
    if len(cells) >= 5:
        return not all(first.cells[at] in column(at) for at in positions)
    fractions = not all(cell.isdecimal() for at in positions for cell in column(at))
    return steps == {1} and fractions and (cells[0] == "0" or (cells[0] == "1" and len(cells) > 2))


def _is_comment(record: Record) -> bool:
    return record.cells[0].startswith("#")


def _skipping(given: Given, record: Record) -> Option:
    return given.skipping(range(record.line, record.end + 1))


def _names(header: Record, below: Sequence[Record], keep_all: bool) -> list[str | None]:
    """Empty and repeated names are numbered as pandas does it: "Unnamed: 2" and "score.1"."""
    kept = [
        bool(cell) or keep_all or any(any(record.cells[at : at + 1]) for record in below)
        for at, cell in enumerate(header.cells)
    ]
    stems = [cell or (f"Unnamed: {at}" if at else "") for at, cell in enumerate(header.cells)]
    taken, seen = set(stems), Counter[str]()
    names: list[str | None] = []
    for stem, keep in zip(stems, kept, strict=True):
        name = stem
        while seen[stem] and name in taken:
            name = f"{stem}.{seen[stem]}"
            seen[stem] += 1
        seen[stem] = seen[stem] or 1
        taken.add(name)
        names.append(name if keep else None)
    while names[-1] is None:  # trailing separators, which a row need not have
        names.pop()
    return names
