"""Finds the fitted level that a label stands for."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np

from pandas_nnstd.arrays import Array
from pandas_nnstd.parsing.labels import FULL_WIDTH, Label

# What pd.read_csv turns into NaN. Such a label and a missing value may stand in for each other.
PANDAS_NA_VALUES = frozenset(
    {"NA", "N/A", "n/a", "#NA", "#N/A", "#N/A N/A", "<NA>", "NULL", "null", "None", "NaN", "nan", "-NaN", "-nan"}
    | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_WHOLE_WITH_POINT = re.compile(r"-?\d+\.0", re.ASCII)
_POINT_IN_INTERVAL = re.compile(r"\.0(?=, |[)\]]$)")
_FINAL_PERIOD = re.compile(r"(?m)(?<=[^\W\d_])\.$")
_BOOLS = {"true": Decimal(1), "false": Decimal(0)}


def fold(text: str, case_matters: bool = False) -> str:
    """The form under which spellings of one label meet."""
    if text.startswith(("(", "[")):
        text = _POINT_IN_INTERVAL.sub("", text)  # pandas turns (2, 10] into (2.0, 10.0] beside a missing value
    folded = text.casefold()
    return (text if case_matters and folded not in _BOOLS else folded).replace("\xa0", " ")


def fold_punctuation(text: str) -> str:
    """Full-width letters as plain ones, and no final period: forms and exports add both."""
    if not text.isascii():
        text = text.translate(FULL_WIDTH)
    return _FINAL_PERIOD.sub("", text) if "." in text else text


def number_in(text: str) -> Decimal | None:
    return Decimal(text) if PLAIN_NUMBER.fullmatch(text) else None


def _value_of(text: str) -> Decimal | None:
    return _BOOLS.get(text.casefold(), number_in(text))


def _sole_owners(keys: Iterable[Hashable]) -> dict[Hashable, int | None]:
    owners: dict[Hashable, int | None] = {}
    for position, key in enumerate(keys):
        owners[key] = None if key in owners else position
    owners.pop(None, None)
    return owners


class Matcher:
    """Matches by value: by exact text, then without regard to case, then as numbers, then by `fold_punctuation`."""

    def __init__(
        self,
        levels: Sequence[Label],
        case_matters: bool,
        punctuation_matters: bool = False,
        aliases: Mapping[str, str] = {},
    ) -> None:
        """`aliases` are spellings that the fit took for a level, though none of those ways would."""
        self._levels, self._case_matters, self._punctuation_matters = levels, case_matters, punctuation_matters
        self.exact = dict(zip(map(str, levels), range(len(levels)), strict=True))
        self.exact |= {alias: self.exact[level] for alias, level in aliases.items() if level in self.exact}

    @cached_property
    def _folded(self) -> dict[Hashable, int | None]:
        return _sole_owners(fold(str(level), self._case_matters) for level in self._levels)

    @cached_property
    def _by_value(self) -> dict[Hashable, int | None]:
        return _sole_owners(_value_of(str(level)) for level in self._levels)

    @cached_property
    def _unpunctuated(self) -> "Matcher":
        return Matcher([fold_punctuation(str(level)) for level in self._levels], self._case_matters, True)

    def find(self, text: str, literal: bool = False) -> int | None:
        """The position of the level that `text` means. `literal` says that it was a real number or bool."""
        position = self._find(text, literal)
        if position is None and not (literal or self._punctuation_matters):
            return self._unpunctuated.find(fold_punctuation(text))
        return position

    def codes(self, text: list[str], literal: list[bool]) -> Array:
        """The position of each label's level, or -1."""
        found = list(map(self.exact.get, text))
        if None in found or any(literal):
            found = [
                self.find(*each[1:]) if each[0] is None or each[2] else each[0]
                for each in zip(found, text, literal, strict=True)
            ]
        return np.array([-1 if position is None else position for position in found], np.int32)

    def _find(self, text: str, literal: bool) -> int | None:
        position = self.exact.get(text)
        if position is not None and not (literal and isinstance(self._levels[position], str)):
            return position
        if literal and (value := _value_of(text)) is not None:
            if value not in self._by_value and 1e-30 < abs(value) < 1e30 and float(np.float32(value)) == float(value):
                value = Decimal(str(np.float32(value)))  # a float32's 0.1, widened on its way here
            return self._by_value.get(value)  # a number cannot choose between "1.1" and "1.10"
        if position is None:
            position = self._folded.get(fold(text.removesuffix(" 00:00:00"), self._case_matters))
            if position is not None and _may_be_genotypes(text, str(self._levels[position])):
                return None
        if position is not None:
            return position
        position = self._by_value.get(_value_of(text))
        if position is None:
            return None
        level = self._levels[position]
        # Two texts stay apart, but for the ".0" that a CSV gives whole numbers in a column with missing values.
        apart = isinstance(level, str) and _without_point(level) != _without_point(text)
        return None if apart else position


def _may_be_genotypes(left: str, right: str) -> bool:
    """Aa is not AA, though ny is NY and No is NO."""
    return len(left) == 2 and left.lower() != "no" and left.swapcase() != right


def _without_point(text: str) -> str:
    return text[:-2] if _WHOLE_WITH_POINT.fullmatch(text) else text


def twins(labels: Sequence[Label], kept: Iterable[int]) -> set[int]:
    """The positions of labels that would be taken for a kept one if they were pooled, as "11" would for "11.0"."""
    wholes = {whole for at in kept if (whole := _without_point(str(labels[at]))).lstrip("-").isdigit()}
    spellings = wholes | {f"{whole}.0" for whole in wholes}
    return {at for at, label in enumerate(labels) if label in spellings} if spellings else set()


def level_names(levels: Sequence[Label]) -> list[str]:
    """Levels as they stand in output names: a column of whole numbers has no ".0"."""
    names = [str(level) for level in levels]
    return [name[:-2] for name in names] if all(map(_WHOLE_WITH_POINT.fullmatch, names)) else names
