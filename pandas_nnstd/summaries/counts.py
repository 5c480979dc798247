"""How often each label occurs."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pandas_nnstd.arrays import Array
from pandas_nnstd.parsing.labels import encode_distinct, text_buffers

MOST_LABELS, _MOST_BYTES = 200_000, 32 << 20  # these bound the memory of a fit in pieces
SAMPLE = 1000  # distinct labels, by which the shape of a column's cells is judged
_HASHED_BYTES, _MIXER = 96, np.uint64(0x9E3779B97F4A7C15)


class LabelCounts(NamedTuple):
    """Labels in order of first appearance or, if `declared`, in their dtype's order."""

    text: pa.Array
    counts: Array
    literal: Array
    declared: bool = False
    forgotten: int = 0  # rows whose labels were let go by `bounded`
    listed: list[str] | None = None  # `text` again, if that is at hand

    @property
    def rows(self) -> int:
        return (int(self.counts.sum()) if self.listed is None else sum(self.counts.tolist())) + self.forgotten

    @property
    def distinct(self) -> float:
        """Once labels have been let go, it is told from how low the lowest hashes are, within 3%."""
        if not self.forgotten:
            return len(self.text)
        hashes = np.sort(hashes_of(self.text))[:SAMPLE]
        return max(len(self.text), (len(hashes) - 1) / ((float(hashes[-1]) + 1) / 2**64))

    @property
    def singles(self) -> float:
        """Rows that hold a label seen only once."""
        counts = self.counts[self._sampled()] if self.forgotten else self.counts
        return int(np.count_nonzero(counts == 1)) * self.distinct / max(1, len(counts))

    def _sampled(self) -> Array:
        hashes = hashes_of(self.text)
        return np.argpartition(hashes, SAMPLE)[:SAMPLE] if len(hashes) > SAMPLE else np.arange(len(hashes))

    def sample(self) -> pa.Array:
        """The labels with the lowest hashes, which are the same in whatever order and chunks the rows came."""
        return self.text if len(self.text) <= SAMPLE else self.text.take(np.sort(self._sampled()))

    def as_list(self) -> list[str]:
        return self.text.to_pylist() if self.listed is None else self.listed

    def take(self, positions: Array) -> "LabelCounts":
        return LabelCounts(self.text.take(positions), self.counts[positions], self.literal[positions], self.declared)

    def merge(self, other: "LabelCounts", keep_order: bool = False) -> "LabelCounts":
        """`keep_order` says that the labels stay declared even if the pieces declare different ones."""
        if keep_order and len(other.text) > len(self.text):
            return other.merge(self, keep_order)  # the fuller list knows more of the order
        codes, text = encode_distinct(pa.concat_arrays([self.text, other.text]))
        counts = np.bincount(codes, np.concatenate([self.counts, other.counts]), len(text)).astype(np.int64)
        literal = np.zeros(len(text), bool)
        literal[codes[np.concatenate([self.literal, other.literal])]] = True
        declared = self.declared and other.declared and (keep_order or self.text.equals(other.text))
        return LabelCounts(text, counts, literal, declared, self.forgotten + other.forgotten)

    def bounded(self) -> "tuple[LabelCounts, LabelCounts | None]":
        """The sample and the most frequent labels, as many as the limits allow, and the others if there are any."""
        offsets = text_buffers(self.text)[0]
        if len(self.text) <= MOST_LABELS and offsets[-1] <= _MOST_BYTES:
            return self, None
        priority = self.counts.astype(np.int64)
        priority[self._sampled()] = self.rows + 1
        order = np.argsort(-priority, kind="stable")
        count = min(MOST_LABELS, int(np.diff(offsets)[order].cumsum().searchsorted(_MOST_BYTES)) + 1)
        kept, lost = self.take(np.sort(order[:count])), self.take(np.sort(order[count:]))
        return kept._replace(forgotten=self.forgotten + lost.rows), lost


def hashes_of(text: pa.Array) -> Array:
    """Of each label's length, and of its bytes eight at a time. Of a long label, the start and the end."""
    offsets, data = text_buffers(text)
    padded, lengths = np.append(data, np.zeros(8, np.uint8)), np.diff(offsets)
    words = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
    mask = ~np.uint64(0) >> (8 * (8 - lengths.clip(1, 8))).astype(np.uint64)
    last, hashes = (lengths - 8).clip(0), lengths.astype(np.uint64)
    for start in (*range(0, min(_HASHED_BYTES, int(last.max(initial=0))), 8), None):
        mixed = (hashes ^ words[offsets[:-1] + (last if start is None else last.clip(max=start))] & mask) * _MIXER
        hashes = (
            mixed ^ mixed >> np.uint64(29)
            if start is None
            else np.where(last > start, mixed ^ mixed >> np.uint64(29), hashes)
        )
    return np.asarray(hashes * _MIXER)
