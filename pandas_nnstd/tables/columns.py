"""One column, readable by any parser or as labels. Each reading is made once and kept."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array
from pandas_nnstd.errors import NnstdError
from pandas_nnstd.parsing import labels as labelling
from pandas_nnstd.parsing.dates import DATE_START, DATES
from pandas_nnstd.parsing.durations import DURATION_START
from pandas_nnstd.parsing.forms import Form, Parsed
from pandas_nnstd.parsing.labels import TEXT, Label, Labels, as_mask, matches, spell, unreadable
from pandas_nnstd.parsing.numbers import NUMBER_START, NUMBERS
from pandas_nnstd.parsing.parser import Parser, Storage
from pandas_nnstd.tables.conventions import NO_CONVENTIONS
from pandas_nnstd.tables.dtypes import SourceDtype

_VALUE_START = f"(?:{NUMBER_START}|{DATE_START}|{DURATION_START}|[\\[\uff01-\uff19])"  # the last are full-width


@cache
def _value_on_a_line() -> re.Pattern[str]:
    return re.compile(f"(?m)\n{_VALUE_START}")


class Column:
    """A column of labels. `declared` says that they keep their order, as a category's do."""

    __slots__ = ("_labels", "cells_for", "conventions", "declared", "dtype", "kept", "storage")

    def __init__(
        self, storage: Storage, dtype: SourceDtype, labels: Labels | None = None, declared: bool = False
    ) -> None:
        self.storage, self.dtype, self.declared, self.conventions = storage, dtype, declared, NO_CONVENTIONS
        self._labels = labels
        self.kept: dict[object, Any] = {}  # what has been worked out from the cells
        self.cells_for: tuple[object, Any] | None = None  # a field's profile, and the column as that field reads it

    def labels(self) -> Labels:
        if self._labels is None:
            self._labels = self._find_labels()
        return self._labels

    def has_few_labels(self, most: int) -> bool:
        """Whether the labels have been found already, and are no more than `most`."""
        return self._labels is not None and len(self._labels.text) <= most

    def lists(self) -> pa.Array | None:
        """The cells, if each is a list."""
        return None

    def cast(self, parser: Parser, swapped: bool | None = None) -> Parsed | None:
        """The values, if they can be had without a look at the labels."""
        return None

    def read(self, parser: Parser, swapped: bool | None = None) -> Parsed:
        """The values under the swapped convention, under the default one or, with None, under both."""
        both: Parsed | None = self.kept.get((parser, None)) or self.kept.get((parser, "cast", None))
        parsed = both if swapped is None else _narrowed(both, swapped)
        parsed = parsed or self.cast(parser, swapped) or self.kept.get((parser, swapped))
        if parsed is None:
            parsed = self.kept[parser, swapped] = parser.parse(self.labels(), swapped)
        return parsed

    def may_be_cast(self) -> bool:
        """False where `cast` is sure to give None."""
        return False

    def may_hold_values(self) -> bool:
        """False where no label starts as a number, a date or a vector does, which spares clean text the parsers."""
        if self.storage is not Storage.TEXT:
            return False
        labels = self.labels()
        if (listed := labels.listed_if_few) is None:
            return bool(labels.literal.any() or matches(labels.text, f"^{_VALUE_START}").any())
        return _value_on_a_line().search("\n" + "\n".join(listed)) is not None or bool(labels.literal.any())

    def without(self, na_values: Sequence[Label]) -> "Column":
        """This column with `na_values` missing. Text matches in any case, and numbers by value."""
        labels = self.labels()
        spelled = pa.array([str(spell(value)[0]).strip().lower() for value in na_values], TEXT)
        unwanted = as_mask(pc.is_in(pc.utf8_lower(labels.text), spelled))
        if len(numbers := values_among(na_values, NUMBERS)):
            each = Labels(np.arange(len(labels.text)), labels.text, labels.literal)
            unwanted = unwanted | np.isin(NUMBERS.parse(each, self.conventions.semicolons).default, numbers)
        if not unwanted.any():
            return self
        text = pc.if_else(pa.array(unwanted), None, labels.text)
        rest = labelling.from_text(labels.codes, text, labels.literal & ~unwanted)
        column = Column(self.storage, self.dtype, rest, self.declared)
        column.conventions = self.conventions
        return column

    def _find_labels(self) -> Labels:
        raise NotImplementedError


def _narrowed(parsed: Parsed | None, swapped: bool) -> Parsed | None:
    """A reading of both conventions narrowed to one, unless some label contradicts that one."""
    if parsed is None or (Form.DEFAULT_ONLY if swapped else Form.SWAPPED_ONLY) in parsed.forms:
        return None
    values = parsed.swapped if swapped else parsed.default
    return parsed._replace(default=values, swapped=values)


def values_among(cells: Sequence[Label], parser: Parser) -> Array:
    values = parser.parse(labelling.from_values(np.arange(len(cells)), cells), False).default
    return values[~np.isnan(values)]


class TextColumn(Column):
    """Arrow text. Plain numbers and ISO dates are cast as they stand, which is quicker than finding the labels."""

    __slots__ = ("_cells", "_wordy")

    def __init__(self, dtype: SourceDtype, cells: pa.Array | pa.ChunkedArray) -> None:
        super().__init__(Storage.TEXT, dtype)
        self._cells = cells if cells.type == TEXT else cells.cast(TEXT)
        self._wordy = bool(len(cells)) and (cells[0].as_py() or "")[:1].isalpha()

    def may_be_cast(self) -> bool:
        return not self._wordy

    def cast(self, parser: Parser, swapped: bool | None = None) -> Parsed | None:
        if self._wordy or parser.cast is None:
            return None
        key = (parser, "cast", swapped)
        if key not in self.kept:
            if isinstance(self._cells, pa.ChunkedArray):
                self._cells = self._cells.chunk(0) if self._cells.num_chunks == 1 else self._cells.combine_chunks()
            self.kept[key] = parser.cast(self._cells, swapped)
        parsed: Parsed | None = self.kept[key]
        return parsed

    def _find_labels(self) -> Labels:
        return labelling.from_text(*labelling.encode_distinct(self._cells))


class ValueColumn(Column):
    """Real numbers, durations or dates. `source` is the array that they came from, whose values serve as labels."""

    __slots__ = ("finite", "source", "values", "zone")

    def __init__(
        self, storage: Storage, dtype: SourceDtype, values: Array, source: Any, zone: str | None = None
    ) -> None:
        Column.__init__(self, storage, dtype)
        self.values, self.source, self.zone = values, source, zone
        self.finite = False  # a fit that finds no value missing sets this, which saves its transform a pass

    def may_be_cast(self) -> bool:
        return True

    def cast(self, parser: Parser, swapped: bool | None = None) -> Parsed | None:
        if (parser.extends or parser).storage is not self.storage:
            return None
        return Parsed(self.values, self.values, {}, frozenset(() if self.zone is None else (self.zone,)))

    def read(self, parser: Parser, swapped: bool | None = None) -> Parsed:
        if parsed := self.cast(parser):
            return parsed
        if (parser.extends or parser) is NUMBERS and not np.isnan(self.values).all():
            what = self.storage.name.lower()
            raise NnstdError(f"it holds {what} where plain numbers are wanted.", "Convert them to numbers first.")
        return super().read(parser, swapped)

    def without(self, na_values: Sequence[Label]) -> Column:
        listed = values_among(na_values, DATES if self.storage is Storage.DATES else NUMBERS)
        unwanted = np.isin(self.values, listed.astype(self.values.dtype) if self.values.dtype.kind == "f" else listed)
        if not unwanted.any():
            return self
        masked = pd.Series(self.source).mask(unwanted)
        source = masked.to_numpy() if isinstance(masked.dtype, np.dtype) and masked.dtype.kind == "f" else masked.array
        return ValueColumn(self.storage, self.dtype, np.where(unwanted, np.nan, self.values), source, self.zone)

    def _find_labels(self) -> Labels:
        source = self.source
        if isinstance(source, np.ndarray) and source.dtype.kind in "iu":
            codes, distinct = labelling.encode_distinct(pa.array(source))
            return Labels(codes, distinct.cast(TEXT), np.ones(len(distinct), bool))
        codes, values = pd.factorize(self.values.astype(np.float32) if self.values.dtype == np.float16 else source)
        return labelling.from_values(codes, values)


class ListColumn(Column):
    """Cells that each hold several numbers or labels. `declared` is false where they were sets."""

    __slots__ = ("_lists",)

    def __init__(self, dtype: SourceDtype, lists: pa.Array, ordered: bool = True) -> None:
        super().__init__(Storage.LISTS, dtype, declared=ordered)
        if pa.types.is_nested(lists.type.value_type):
            raise unreadable("lists of lists or of dicts")
        self._lists = lists

    def lists(self) -> pa.Array:
        return self._lists

    def without(self, na_values: Sequence[Label]) -> Column:
        return self

    def _find_labels(self) -> Labels:
        raise unreadable("lists, where single values are wanted,")
