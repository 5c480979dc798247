"""Columns that are set apart by spaces."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from pandas_nnstd.errors import NnstdError, Phrase, show
from pandas_nnstd.files.csv.quoting import DOUBLE_QUOTES
from pandas_nnstd.files.csv.records import Record

SPACES = " "
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"(?!\S)')
_WORD = re.compile(rf"{_QUOTED.pattern}|[^ \t\r\n]+")
_PHRASE = re.compile(f"(?:{_WORD.pattern})(?: (?:{_WORD.pattern}))*+")
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")
_MOST_MAPPED_CHARACTERS = 1 << 25  # the lines are laid out as a rectangle, as wide as the longest


class Alignment(NamedTuple):
    """`spans` are the character positions of the columns, where the lines agree on them."""

    width: int
    spans: Sequence[tuple[int, int]] = ()

    def records(self, lines: Iterable[str], skipped: int = 0, strict: bool = False) -> Iterator[Record]:
        for number, line in enumerate(lines, skipped + 1):
            if strict and '"' in line and any(map(_is_misquoted, _WORD.findall(line))):
                raise NnstdError(
                    f"line {number:,} ({show(line.strip())}) opens a quote that is not closed where its cell ends.",
                    Phrase('Close it, and write one inside a cell as "". To keep it as text, pass {}.', DOUBLE_QUOTES),
                )
            if (line := line.rstrip()) and any(cells := self._cells(line)):
                yield Record(number, number, cells)

    def _cells(self, line: str) -> list[str]:
        cells = _phrases(line)
        if len(cells) != self.width:
            cells = self._by_position(line) or _WORD.findall(line)
        return list(map(str.strip, map(_unquoted, cells) if '"' in line else cells))

    def _by_position(self, line: str) -> list[str] | None:
        """Only position can tell which cell is empty, or which space lies inside a label."""
        if not self.spans or "\t" in line:
            return None
        cells, reached = [""] * self.width, -2
        column = 0
        for word in _WORD.finditer(line):
            start, end = word.span()
            joins = start == reached + 1
            under = bisect_right(self.spans, start, key=itemgetter(1))  # the first span that ends after it starts
            if under + 1 < self.width and self.spans[under + 1][0] < end:
                return None
            if under < self.width and self.spans[under][0] < end:
                column = under
            elif not joins:
                return None
            if cells[column] and not joins:
                return None
            cells[column], reached = f"{cells[column]} {word[0]}".lstrip(), end
        return cells


class _Stretch(NamedTuple):
    """Character positions that lie between two which are blank in every line."""

    start: int
    end: int
    whole: bool  # it can be a column by itself, and not just one word of a name or a label
    lean: int  # how many more of its lines are flush right than flush left


def find_alignment(lines: Sequence[str], width: int | None) -> Alignment:
    """From the first lines of a table. `width` is given where they have no header."""
    lines = [line.rstrip() for line in lines if line.strip()]
    words, phrases = ({len(split(line)) for line in lines} for split in (_WORD.findall, _phrases))
    mapped = lines[: max(1, _MOST_MAPPED_CHARACTERS // max(map(len, lines), default=1))]
    spans = _spans(mapped, width) if any("  " in line for line in mapped) else []
    if width is None:
        if len(words) == 1 and phrases != {len(spans)}:
            width = min(words)
        elif len(phrases) == 1 and phrases != {1} and len(spans) <= min(phrases):
            width = min(phrases)
        else:
            width = len(spans) if len(spans) > 1 else len(_WORD.findall(lines[0]))
    return Alignment(width, spans if len(spans) == width else ())


def has_wide_gaps(lines: Iterable[str]) -> bool:
    return any(len(_phrases(line)) > 1 for line in lines)


def _spans(lines: Sequence[str], width: int | None) -> list[tuple[int, int]]:
    """Each column's positions. A gap of two spaces always parts columns; one of a single space may lie in a label."""
    stretches = _stretches(lines, width)
    flush_right = sum(stretch.lean for stretch in stretches) > 0
    groups: list[list[_Stretch]] = []
    for stretch in stretches:
        if groups and stretch.start == groups[-1][-1].end + 1:
            groups[-1].append(stretch)
        else:
            groups.append([stretch])
    spans = []
    for group in groups:
        # In columns that are flush right, a stray word belongs to the column after it.
        to_right = flush_right if group[0].whole == group[-1].whole else group[-1].whole
        cuts = [at + to_right for at, stretch in enumerate(group) if stretch.whole]
        inner = cuts[:-1] if to_right else cuts[1:]
        spans += [(group[first].start, group[stop - 1].end) for first, stop in pairwise([0, *inner, len(group)])]
    return spans


def _stretches(lines: Sequence[str], width: int | None) -> list[_Stretch]:
    solid = [_WORD.sub(lambda word: "x" * len(word[0]), line) if '"' in line else line for line in lines]
    ink = np.array([f" {line} " for line in solid]).view(np.uint32).reshape(len(lines), -1) > ord(" ")
    edges = np.flatnonzero(np.diff(ink.any(axis=0))).reshape(-1, 2).tolist()
    stretches = []
    for start, end in edges:
        block = ink[:, start + 1 : end + 1]
        inked = block.max(axis=1)
        if width is not None:
            whole = len(edges) == width or inked.mean() > 0.5
        elif inked[0]:
            whole = inked[1:].any()
        else:
            whole = start == 0 and _counts_rows([line[:end].strip() for line in lines[1:]])
        stretches.append(_Stretch(start, end, bool(whole), int(block[:, -1].sum()) - int(block[:, 0].sum())))
    return stretches


def _counts_rows(cells: Sequence[str]) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _phrases(line: str) -> list[str]:
    return _PHRASE.findall(line) if '"' in line else _WIDE_GAP.split(line.strip())


def _is_misquoted(word: str) -> bool:
    return word.startswith('"') and not _QUOTED.fullmatch(word)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
