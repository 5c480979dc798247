"""Cells that hold several things: whether they look like tags or like prose, and the counts of their pieces."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.infer import thresholds as limit
from pandas_nnstd.parsing.labels import as_mask, matches, text_bytes
from pandas_nnstd.parsing.tokens import BRACKETED, UNSPACED, Pieces, list_items, pieces_of, split_tags, split_words
from pandas_nnstd.summaries.column import ColumnSummary, Probe
from pandas_nnstd.summaries.counts import LabelCounts
from pandas_nnstd.summaries.tokens import NO_TOKENS, TokenCounts, count_pieces, count_tokens
from pandas_nnstd.tables.columns import Column

SEPARATORS = ("|", ";", ",")
_WHOLE_NUMBERS = r"^.(?:-?\d+(?:, ?-?\d+)*)?.$"


@dataclass(frozen=True)
class TokenProbe(Probe):
    """Text is split once all of its labels are counted. Only those that are too many to keep are split sooner."""

    forced: bool

    def split(self, text: pa.Array) -> Pieces:
        raise NotImplementedError

    def suits(self, labels: LabelCounts) -> bool:
        """Whether the distinct cells look like the kind."""
        raise NotImplementedError

    def gather(self, column: Column, forced: bool) -> TokenCounts | None:
        return None

    def absent(self, summary: ColumnSummary) -> TokenCounts:
        return NO_TOKENS

    def of_labels(self, labels: LabelCounts) -> TokenCounts | None:
        return count_tokens(labels, self.split) if self.forced or self.suits(labels) else None

    def counts(self, column: ColumnSummary) -> TokenCounts:
        found: TokenCounts = column.found_by(self)
        return found.merge(count_tokens(column.labels, self.split)) if column.labels else found


@dataclass(frozen=True)
class WordProbe(TokenProbe):
    def split(self, text: pa.Array) -> Pieces:
        return pieces_of(split_words(text), cleaned=True)

    def suits(self, labels: LabelCounts) -> bool:
        if (raw := text_bytes(labels.text)).isascii() and b" " not in raw:
            return False
        text = labels.sample()
        spaced = pc.sum(pc.count_substring_regex(text, rf"[^\s{UNSPACED}]*[^\PL{UNSPACED}][^\s{UNSPACED}]*")).as_py()
        unspaced = pc.sum(pc.count_substring_regex(text, f"[{UNSPACED}]")).as_py() / limit.LETTERS_IN_A_WORD
        have_several = as_mask(pc.match_substring_regex(text, rf"[\s{UNSPACED}]")).mean() >= 0.5
        return bool(have_several and spaced + unspaced >= limit.FEWEST_WORDS * len(text))


@dataclass(frozen=True)
class TagProbe(TokenProbe):
    sep: str

    def split(self, text: pa.Array) -> Pieces:
        return pieces_of(split_tags(text, self.sep))

    def suits(self, labels: LabelCounts) -> bool:
        if self.sep.encode() not in text_bytes(labels.text):
            return False
        split = (cell.lower().split(self.sep) for cell in labels.sample().to_pylist())
        cells = [[piece.strip() for piece in cell if piece.strip()] for cell in split]
        several = [cell for cell in cells if len(cell) > 1]
        if len(several) < max(limit.CELLS_WITH_SEVERAL, limit.SHARE_WITH_SEVERAL * len(cells)):
            return False
        pieces = [piece for cell in several for piece in cell]
        homes = Counter(piece for cell in cells for piece in set(cell))
        later = {piece for cell in several for piece in cell[1:] if piece != cell[0]}
        moving = later.intersection(cell[0] for cell in cells if cell)
        are_many = len(homes) > limit.MANY_PIECES and self.sep == ","
        most_words = limit.WORDS_IN_ONE_OF_MANY if are_many else limit.WORDS_IN_A_TAG
        return (
            sum(homes[piece] > 1 for piece in pieces) >= limit.RECURRING_PIECES * len(pieces)
            and sum(piece in moving for piece in pieces) >= limit.MOVING_PIECES * len(pieces)
            and sum(len(piece.split()) for piece in pieces) <= most_words * len(pieces)
        )


class PrintedListProbe(TagProbe):
    """As a CSV file holds lists of text, or of whole numbers that recur in lists of several lengths."""

    def suits(self, labels: LabelCounts) -> bool:
        if not matches(labels.text[:1], BRACKETED).any() or not matches(text := labels.sample(), BRACKETED).all():
            return False
        if len(text) >= limit.CELLS_OF_NUMBERS and matches(text, _WHOLE_NUMBERS).all():
            cells = [numbers for cell in text.to_pylist() if (numbers := re.findall(r"-?\d+", cell))]
            return len(set(map(len, cells))) > 1 and len(set().union(*cells)) <= sum(map(len, cells)) / 2
        return bool(matches(text, """^.['"][^:]*.$""").any())


class ListProbe(TokenProbe):
    def gather(self, column: Column, forced: bool) -> TokenCounts | None:
        lists = column.lists()
        if lists is None or (pa.types.is_floating(lists.type.value_type) and column.declared and not forced):
            return None
        return count_pieces(list_items(lists), np.asarray(lists.is_valid()).astype(np.int64))

    def of_labels(self, labels: Any) -> None:
        return None


LISTS, PRINTED_LISTS, WORDS = ListProbe(False), PrintedListProbe(False, SEPARATORS[0]), WordProbe(False)
