"""From counted labels to levels: spellings merged, rare labels pooled, and the rest put in order."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from pandas_nnstd.errors import show_some
from pandas_nnstd.infer import thresholds as limit
from pandas_nnstd.parsing.labels import Label, unspell
from pandas_nnstd.parsing.matching import PANDAS_NA_VALUES, Matcher, fold, fold_punctuation, number_in
from pandas_nnstd.summaries.counts import LabelCounts

_LIST_WIDTH = 60
MOST_CHARACTERS, _CHARACTERS_BESIDE = 2_000_000, 3  # of a vocabulary; and what JSON puts around each label
_CASE_INSIDE_A_WORD = re.compile(r"[a-z]\d*[A-Z]|[A-Z]\d*[A-Z]\d*[a-z]")
_ROMAN = re.compile(r"x{0,3}(?:ix|iv|v?i{0,3})")  # III and iii are a major and a minor chord
_TRUTHS = {"true": "1", "false": "0"}


class Levels(NamedTuple):
    """In order of first appearance, or as declared. `case_clash` shows why case matters, if it does."""

    labels: list[Label]
    counts: list[int]
    na_labels: list[str]
    case_clash: Sequence[str] = ()
    aliases: dict[str, str] = {}  # spellings that a `Matcher` would not find by itself
    merged_by_case: Sequence[str] = ()  # two that were, if any

    def take(self, positions: Sequence[int]) -> "Levels":
        labels, counts = [self.labels[at] for at in positions], [self.counts[at] for at in positions]
        return self._replace(labels=labels, counts=counts)

    def arranged(self, labels: list[Label]) -> "Levels":
        """In the order of `labels`, which may hold more."""
        if labels is self.labels:
            return self
        counts = dict(zip(map(str, self.labels), self.counts, strict=True))
        return self._replace(labels=labels, counts=[counts.get(str(label), 0) for label in labels])


def find_levels(counted: LabelCounts) -> Levels:
    text, counts, literal = counted.as_list(), counted.counts.tolist(), counted.literal.tolist()
    na_labels = sorted(label for label in PANDAS_NA_VALUES.intersection(text) if counts[text.index(label)])
    has_digits = "1" in text or "0" in text
    if not (any(literal) or has_digits) and len(set(fold(fold_punctuation("\n".join(text))).split("\n"))) == len(text):
        return Levels(list(text), counts, na_labels)  # the usual case: each label is a level
    labels: list[Label] = list(text)
    if any(literal):
        labels = [unspell(label) if real else label for label, real in zip(text, literal, strict=True)]
    plain = text if counted.declared else list(map(fold_punctuation, text))
    groups = _groups(list(map(fold, plain)))
    clash: Sequence[str] = ()
    if len(groups) < len(text):
        clash = _case_clash(plain, counts, groups, counted.declared)
        if clash:
            groups = _groups(text if counted.declared else [fold(label, case_matters=True) for label in plain])
    if any(literal) and not all(literal) and not counted.declared:
        groups = _join_numbers_to_text(groups, text, literal)
    if not counted.declared:
        groups = _join_truths_to_digits(groups, text)
    if len(groups) == len(text):
        return Levels(labels, counts, na_labels, clash)
    commonest = [
        min(group, key=lambda at: (literal[at], -counts[at], text[at] != plain[at], text[at])) for group in groups
    ]
    levels, merged = (
        [labels[at] for at in commonest],
        [each for each in zip(commonest, groups, strict=True) if each[1][1:]],
    )
    matcher = Matcher(levels, bool(clash))
    spellings = [(text[at], text[first]) for first, group in merged for at in group if at != first]
    aliases = {alias: level for alias, level in sorted(spellings) if matcher.find(alias) is None}
    by_case = min(
        (sorted(pair) for pair in spellings if pair[0].casefold() == pair[1].casefold() not in _TRUTHS), default=()
    )
    return Levels(levels, [sum(counts[at] for at in group) for group in groups], na_labels, clash, aliases, by_case)


def _groups(keys: Sequence[str]) -> list[list[int]]:
    groups: dict[str, list[int]] = {}
    for position, key in enumerate(keys):
        groups.setdefault(key, []).append(position)
    return list(groups.values())


def _is_symbol(word: str) -> bool:
    """As the genotype Aa and the rating Aaa are."""
    letters = list(filter(str.isalpha, word))
    return len(letters) < limit.SHORTEST_WORD or len(set(letters)) == 1


def _case_clash(text: list[str], counts: list[int], groups: list[list[int]], declared: bool) -> Sequence[str]:
    """Spellings that differ by case alone yet look like different things: genotypes, chords or generated keys."""
    spaced = any(" " in label for label in text)
    answers = any(label.casefold() == "yes" for label in text)  # beside "yes", "No" and "no" are one word
    clashes = []
    for group in groups:
        if len(group) == 1:
            continue
        stray = limit.STRAY_SPELLING * sum(counts[at] for at in group) if len(groups) > 1 and not declared else -1
        spellings = sorted(text[at] for at in group if counts[at] > stray)
        if not declared and len({fold(label, True) for label in spellings}) < 2:
            continue
        first = spellings[0].casefold()
        short = all(map(_is_symbol, first.split())) and not (answers and first == "no")
        if (
            declared
            or short
            or _ROMAN.fullmatch(first)
            or (not spaced and any(map(_CASE_INSIDE_A_WORD.search, spellings)))
        ):
            clashes.append(spellings)
    return min(clashes, default=())


def _join_truths_to_digits(groups: list[list[int]], text: list[str]) -> list[list[int]]:
    """ "true" joins "1", unless there are other numbers than 0 and 1."""
    keys = [_TRUTHS.get(text[group[0]].casefold(), text[group[0]]) for group in groups]
    if len(set(keys)) == len(keys) or any(number_in(key) not in (None, 0, 1) for key in keys):
        return groups
    return [[at for position in joined for at in groups[position]] for joined in _groups(keys)]


def _join_numbers_to_text(groups: list[list[int]], text: list[str], literal: list[bool]) -> list[list[int]]:
    """A real number joins the one text of equal value: 7 joins "007"."""
    typed = [group for group in groups if not literal[group[0]] and number_in(text[group[0]]) is not None]
    matcher = Matcher([text[group[0]] for group in typed], case_matters=False)
    kept = []
    for group in groups:
        is_number = literal[group[0]] and number_in(text[group[0]]) is not None
        if is_number and (home := matcher.find(text[group[0]], literal=True)) is not None:
            typed[home].extend(group)
        else:
            kept.append(group)
    return kept


def sorted_positions(labels: Sequence[Label]) -> list[int]:
    """By value if all are numbers, however typed; otherwise as text without regard to case."""
    text = list(map(str, labels))
    key: Any = str.casefold if None in map(number_in, text) else number_in
    by_text = sorted(range(len(text)), key=text.__getitem__)  # two stable sorts beat one of tuples
    return sorted(by_text, key=list(map(key, text)).__getitem__)


def most_frequent(counts: Sequence[int], ranked: Sequence[int], most: int, min_count: int) -> set[int]:
    """The positions to keep. Ties go to those that come first in `ranked`."""
    return {at for at in sorted(ranked, key=counts.__getitem__, reverse=True)[:most] if counts[at] >= min_count}


def first_levels(levels: Sequence[Label]) -> str:
    """As many as fit in a short line."""
    lists = (show_some(levels, most) for most in range(6, 1, -1))
    return next((listed for listed in lists if len(listed) <= _LIST_WIDTH), show_some(levels, 1))


def recurring(found: Levels, known: Collection[Label], room: int) -> Levels:
    """The labels in two rows or more that are not `known`, the commonest first, in up to `room` characters."""
    taken = set(map(str, known))
    names = list(map(str, found.labels))
    ranked = [at for at, count in enumerate(found.counts) if count > 1 and names[at] not in taken]
    ranked.sort(key=names.__getitem__)
    ranked.sort(key=found.counts.__getitem__, reverse=True)
    ends = list(accumulate(len(names[at]) + _CHARACTERS_BESIDE for at in ranked))
    return found.take(ranked[: bisect_right(ends, room)])


def room_left(vocabulary: Collection[Label]) -> int:
    """For an extended spec, whose vocabulary only ever grows."""
    return max(0, MOST_CHARACTERS - sum(len(str(label)) + _CHARACTERS_BESIDE for label in vocabulary))
