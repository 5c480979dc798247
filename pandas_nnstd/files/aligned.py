"""Columns that are set apart by spaces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pandas_nnstd.files.records import Record

SPACES = " "
_WORD = re.compile(r'"(?:[^"]|"")*"(?!\S)|[^ \t]+')
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")


class Alignment(NamedTuple):
    """`spans` are the character positions of the columns, where the lines agree on them."""

    width: int
    spans: Sequence[tuple[int, int]] = ()

    def records(self, lines: Iterable[str], skipped: int = 0) -> Iterator[Record]:
        for number, line in enumerate(lines, skipped + 1):
            if line := line.rstrip():
                yield Record(number, number, self._cells(line))

    def _cells(self, line: str) -> list[str]:
        cells = _phrases(line)
        if len(cells) != self.width:
            cells = self._by_position(line) or _WORD.findall(line)
        return list(map(_unquoted, cells)) if '"' in line else cells

    def _by_position(self, line: str) -> list[str] | None:
        """Only position can tell which cell is empty, or which space lies inside a label."""
        if not self.spans or "\t" in line:
            return None
        starts, ends = zip(*self.spans, strict=True)
        cells, column, reached = [""] * self.width, 0, -2
        for word in _WORD.finditer(line):
            under = [at for at in range(column, self.width) if starts[at] < word.end() and word.start() < ends[at]]
            joins = word.start() == reached + 1
            if len(under) > 1 or not (under or joins):
                return None
            column, reached = under[0] if under else column, word.end()
            if cells[column] and not joins:
                return None
            cells[column] = f"{cells[column]} {word[0]}".lstrip()
        return cells


def find_alignment(lines: Sequence[str], width: int | None) -> Alignment:
    """From the first lines of a table. `width` is given where they have no header."""
    lines = [line.rstrip() for line in lines if line.strip()]
    words, phrases = ({len(split(line)) for line in lines} for split in (_WORD.findall, _phrases))
    spans = _spans(lines, width) if any(_WIDE_GAP.search(line) for line in lines) else []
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
    """The stretches between the positions that are blank in every line."""
    ink = np.zeros((len(lines), max(map(len, lines)) + 2), bool)
    for row, line in zip(ink, lines, strict=True):
        for word in _WORD.finditer(line):
            row[word.start() + 1 : word.end() + 1] = True
    edges = np.flatnonzero(np.diff(ink.any(axis=0))).reshape(-1, 2).tolist()
    if len(edges) == width:
        return [(start, end) for start, end in edges]

    def is_column(start: int, end: int) -> bool:
        inked = ink[:, start + 1 : end + 1].max(axis=1)
        if width is not None:
            return bool(inked.mean() > 0.5)
        return bool(inked[1:].any() and (inked[0] or (start == 0 and inked[1:].all())))

    spans: list[tuple[int, int]] = []
    for start, end in edges:
        # A single space may be inside a name or a label. Then one side of it is no column by itself.
        if spans and start == spans[-1][1] + 1 and not (is_column(*spans[-1]) and is_column(start, end)):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _phrases(line: str) -> list[str]:
    return _WIDE_GAP.split(line.strip())


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
