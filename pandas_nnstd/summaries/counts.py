"""How often each label occurs."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pandas_nnstd.arrays import Array
from pandas_nnstd.reading.labels import encode_distinct

MOST_LABELS = 200_000  # bounds the memory of a fit in pieces


class LabelCounts(NamedTuple):
    """Labels in order of first appearance or, if `declared`, in their dtype's order."""

    text: pa.Array
    counts: Array
    literal: Array
    declared: bool = False
    forgotten: int = 0  # rows whose labels were let go past MOST_LABELS
    forgotten_singles: int = 0

    @property
    def rows(self) -> int:
        return int(self.counts.sum()) + self.forgotten

    @property
    def singles(self) -> int:
        """Rows that hold a label seen only once."""
        return int(np.count_nonzero(self.counts == 1)) + self.forgotten_singles

    def merge(self, other: "LabelCounts", keep_order: bool) -> "LabelCounts":
        """`keep_order` says that the labels stay declared even if the pieces declare different ones."""
        if keep_order and len(other.text) > len(self.text):
            return other.merge(self, keep_order)  # the fuller list knows more of the order
        codes, text = encode_distinct(pa.concat_arrays([self.text, other.text]))
        counts = np.bincount(codes, np.concatenate([self.counts, other.counts]), len(text)).astype(np.int64)
        literal = np.zeros(len(text), bool)
        literal[codes[np.concatenate([self.literal, other.literal])]] = True
        declared = self.declared and other.declared and (keep_order or self.text.equals(other.text))
        forgotten, singles = self.forgotten + other.forgotten, self.forgotten_singles + other.forgotten_singles
        if len(text) > MOST_LABELS:
            order = np.argsort(-counts, kind="stable")
            kept, lost = np.sort(order[:MOST_LABELS]), counts[order[MOST_LABELS:]]
            text, counts, literal = text.take(kept), counts[kept], literal[kept]
            forgotten, singles = forgotten + int(lost.sum()), singles + int(np.count_nonzero(lost == 1))
        return LabelCounts(text, counts, literal, declared, forgotten, singles)
