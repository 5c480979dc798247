"""Fitted columns of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Array, code_dtype
from pandas_nnstd.codings.base import MISSING, UNSEEN, CategoricalCoding
from pandas_nnstd.codings.levels import Index
from pandas_nnstd.errors import Notices, show_some
from pandas_nnstd.fields.base import FEATURE, NEW_LABELS, NO_TARGET, TARGET, Field
from pandas_nnstd.reading.columns import CATEGORICAL, Column
from pandas_nnstd.reading.labels import Label
from pandas_nnstd.reading.matching import CSV_GAPS, Matcher, level_names
from pandas_nnstd.reading.restore import restore_labels


@dataclass(slots=True, eq=False)
class LabelField(Field):
    """`counts` are the fitted rows per level, and `rare` those whose labels were pooled.

    `gap_labels` are the fitted labels that `pd.read_csv` would turn into NaN.
    """

    kind = CATEGORICAL
    coding: CategoricalCoding
    levels: list[Label]
    counts: list[int]
    rare: int = 0
    pooled: bool = False
    case_matters: bool = False
    gap_labels: Sequence[str] = ()
    _matcher: Matcher | None = field(default=None, repr=False)

    @property
    def coding_name(self) -> str:
        return self.coding.name

    @property
    def own_dtype(self) -> bool:
        return isinstance(self.coding, Index)

    @property
    def marks_gaps(self) -> bool:
        return self.missing > 0 and self.role == FEATURE and not self.own_dtype

    @property
    def has_rare_level(self) -> bool:
        return self.pooled and not self.own_dtype

    @property
    def other_code(self) -> int:
        """The code of a label that is no level."""
        return len(self.levels) if self.has_rare_level else UNSEEN

    @property
    def matcher(self) -> Matcher:
        if self._matcher is None:
            self._matcher = Matcher(self.levels, self.case_matters)
        return self._matcher

    def suffixes(self) -> list[str]:
        return self.coding.suffixes(level_names(self.levels) + ["rare"] * self.has_rare_level)

    def read(self, column: Column, notices: Notices, semicolons: bool = False) -> tuple[Array, bool]:
        labels = column.labels()
        text = labels.text.to_pylist()
        found, literal = list(map(self.matcher.exact.get, text)), labels.literal.tolist()
        if None in found or any(literal):
            found = list(map(self._code, text, literal))
        table = np.array(found, code_dtype(len(self.levels) + 1))
        stands_in = len(self.gap_labels) == 1 and not self.missing and self.role == FEATURE
        codes = labels.spread(table, self._code(self.gap_labels[0], False) if stands_in else MISSING)
        if not len(codes) or (lowest := codes.min()) >= 0:
            return codes, False
        if lowest == MISSING:
            self.note_gaps(notices)
        if not self.pooled and len(unseen := np.flatnonzero((table == UNSEEN) & (labels.counts > 0))):
            cause = NO_TARGET if self.role == TARGET else NEW_LABELS
            notices.add(cause, self.name, show_some(text[position] for position in unseen))
        return codes, True

    def _code(self, text: str, literal: bool) -> int:
        code = self.matcher.find(text, literal)
        if code is not None:
            return code
        return MISSING if text in CSV_GAPS and not self.gap_labels else self.other_code

    def encode(self, values: Array, gaps: bool, out: Array) -> None:
        if self.marks_gaps:
            out[-1] = values == MISSING
            out = out[:-1]
        self.coding.encode(values, out)
        if gaps and self.role == TARGET:
            out[:, values < 0] = np.nan

    def encode_apart(self, column: Column, values: Array, gaps: bool, dtype: np.dtype[Any]) -> list[Any]:
        out = np.empty((1, len(values)), np.int32)
        self.coding.encode(values, out)
        return [pd.arrays.IntegerArray(out[0], values < 0) if gaps and self.role == TARGET else out[0]]

    def decode(self, outputs: Sequence[Array], epsilon: float | None) -> Array:
        block = np.array(outputs[:-1] if self.marks_gaps else outputs)
        with np.errstate(invalid="ignore"):
            codes = self.coding.decode(block, len(self.levels) + self.has_rare_level)
        peak = np.abs(block, out=block).max(axis=0)
        # All zeros is how a feature says "no level". For a target, it is a score like any other.
        known = (peak > 0 if self.role == FEATURE else peak >= 0) & (codes >= 0) & (codes < len(self.levels))
        if self.marks_gaps:
            known &= ~(outputs[-1] > 0.5)
        return np.asarray((codes + 1) * known - 1)

    def restore(self, decoded: Array) -> Any:
        return restore_labels(decoded, self.levels, self.dtype)
