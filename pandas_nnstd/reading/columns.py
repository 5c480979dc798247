"""One column, readable as numbers, as times or as labels. Each reading is made once and kept."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_nnstd.arrays import Array
from pandas_nnstd.errors import NnstdError
from pandas_nnstd.reading import labels as labelling
from pandas_nnstd.reading.clues import MARKERS, Clue, Clues, Reading, Sign, are_markers, gather
from pandas_nnstd.reading.dates import DATE_START, parse_dates, parse_iso
from pandas_nnstd.reading.labels import TEXT, Labels
from pandas_nnstd.reading.numbers import NUMBER_START, parse_numbers, parse_plain, parse_varied

NUMERIC, CATEGORICAL, DATETIME = KINDS = ("numeric", "categorical", "datetime")
UNDECIDED = "text"  # the kind depends on the values
_VALUE_START = f"(?m)\n(?:{NUMBER_START}|{DATE_START})"
_FEW_LABELS = 256


class Column:
    """A column of labels. `kind` is what its dtype says, and `declared` that its labels keep their order."""

    __slots__ = ("_labels", "_parsed", "declared", "dtype", "kind")

    def __init__(self, kind: str, dtype: str, labels: Labels | None = None, declared: bool = False) -> None:
        self.kind, self.dtype, self.declared = kind, dtype, declared
        self._labels = labels
        self._parsed: dict[object, Reading | None] = {}

    def labels(self) -> Labels:
        if self._labels is None:
            self._labels = self._find_labels()
        return self._labels

    def numbers(self, decimal: str | None) -> Reading:
        return self._parse(NUMERIC, decimal)

    def times(self, dayfirst: bool | None) -> Reading:
        return self._parse(DATETIME, dayfirst)

    def direct(self, kind: str, decimal: str | None = None) -> Reading | None:
        """The values as `kind`, if they can be had without a look at the labels."""
        return None

    def only_words(self) -> Clues | None:
        """The clues of a column that plainly holds no number or date. This spares clean text the parsers."""
        labels = self.labels()
        if len(labels.text) > _FEW_LABELS or labels.literal.any():
            return None
        words = labels.text.to_pylist()
        if re.search(_VALUE_START, "\n" + "\n".join(words)):
            return None
        if words and MARKERS.isdisjoint(map(str.lower, words)):
            return {Sign.WORD: Clue(sum(labels.counts.tolist()), tuple(words[:4]))}
        markers = are_markers(labels.text)
        return gather(labels, {Sign.WORD: ~markers, Sign.MARKER: markers})

    def _find_labels(self) -> Labels:
        raise NotImplementedError

    def _parse(self, kind: str, convention: Any) -> Reading:
        open_reading = self._parsed.get((kind, None)) or self._parsed.get((kind, "direct", None))
        reading = open_reading if convention is None else _settled(open_reading, convention in (",", True))
        reading = reading or self.direct(kind, convention) or self._parsed.get((kind, convention))
        if reading is None:
            parse = parse_numbers if kind == NUMERIC else parse_dates
            reading = self._parsed[kind, convention] = parse(self.labels(), convention)
        return reading


def _settled(reading: Reading | None, other: bool) -> Reading | None:
    """A two-way reading narrowed to one convention, unless some label contradicts that one."""
    if reading is None or (Sign.USUAL_ONLY if other else Sign.OTHER_ONLY) in reading.clues:
        return None
    values = reading.other if other else reading.usual
    return reading._replace(usual=values, other=values)


class TextColumn(Column):
    """Arrow text. Plain numbers and ISO dates are cast as they stand, which is quicker than finding the labels."""

    __slots__ = ("_cells", "_wordy")

    def __init__(self, dtype: str, cells: pa.Array | pa.ChunkedArray) -> None:
        super().__init__(UNDECIDED, dtype)
        self._cells = cells if cells.type == TEXT else cells.cast(TEXT)
        self._wordy = bool(len(cells)) and (cells[0].as_py() or "")[:1].isalpha()

    def direct(self, kind: str, decimal: str | None = None) -> Reading | None:
        if self._wordy or kind == UNDECIDED:
            return None
        key = (kind, "direct", decimal if kind == NUMERIC else None)
        if key not in self._parsed:
            if isinstance(self._cells, pa.ChunkedArray):
                self._cells = self._cells.chunk(0) if self._cells.num_chunks == 1 else self._cells.combine_chunks()
            self._parsed[key] = (
                parse_plain(self._cells, decimal) or parse_varied(self._cells, decimal)
                if kind == NUMERIC
                else parse_iso(self._cells)
            )
        return self._parsed[key]

    def _find_labels(self) -> Labels:
        return labelling.from_text(*labelling.encode_distinct(self._cells))


class ValueColumn(Column):
    """Real numbers or times. `source` is the array that they came from, whose values serve as labels."""

    __slots__ = ("finite", "source", "values", "zone")

    def __init__(self, kind: str, dtype: str, values: Array, source: Any, zone: str | None = None) -> None:
        Column.__init__(self, kind, dtype)
        self.values, self.source, self.zone = values, source, zone
        self.finite = values.dtype.kind != "f"  # a summary that finds no gaps sets this, to save a pass

    def direct(self, kind: str, decimal: str | None = None) -> Reading | None:
        if kind != self.kind:
            return None
        return Reading(self.values, self.values, {}, frozenset(() if self.zone is None else (self.zone,)))

    def numbers(self, decimal: str | None) -> Reading:
        if self.kind == NUMERIC or np.isnan(self.values).all():
            return Reading(self.values, self.values)
        raise NnstdError("it holds dates where numbers are wanted. Convert it to a number first.")

    def _find_labels(self) -> Labels:
        source = self.source
        if isinstance(source, np.ndarray) and source.dtype.kind in "iu":
            codes, distinct = labelling.encode_distinct(pa.array(source))
            return Labels(codes, distinct.cast(TEXT), np.ones(len(distinct), bool))
        codes, values = pd.factorize(self.values.astype(np.float32) if self.values.dtype == np.float16 else source)
        return labelling.from_values(codes, values)
