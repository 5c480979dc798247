"""Text: prose, titles and names, read as sets of words."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array
from pandas_nnstd.codings.base import ITEMS, WORDS, LevelSummary
from pandas_nnstd.codings.presets import are_many_and_recur
from pandas_nnstd.errors import Cause, Notices, Option, Phrase
from pandas_nnstd.infer import pieces
from pandas_nnstd.infer.levels import Levels, recurring
from pandas_nnstd.infer.options import ColumnOptions
from pandas_nnstd.infer.pieces import WordProbe
from pandas_nnstd.infer.rules import Verdict
from pandas_nnstd.kinds.bags import BagField, profile_of
from pandas_nnstd.kinds.base import Field, fit_codings
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.parsing.labels import TEXT, Labels, as_mask
from pandas_nnstd.parsing.tokens import Pieces
from pandas_nnstd.records import check
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.counts import LabelCounts
from pandas_nnstd.tables.dtypes import OBJECT

NO_WORDS = Cause(
    "Text in which no word tells rows apart was left out",
    Phrase("Name it in {} to carry it along, or in {} to say so.", Option("passthrough"), Option("drop")),
)

_VOCABULARY_ROOM = 250_000  # in characters: about 25,000 words
_OTHER_OUTPUTS = pa.array(["", "missing", "target"], TEXT)  # which no word may take its name from


class TextField(BagField, frozen=True, kw_only=True, tag="text"):
    offers = (WORDS, ITEMS)
    items_offered = ("tokens", "cell", "pairs")
    noun = "word"

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[WordProbe]:
        return [WordProbe(options.forced)]

    @classmethod
    def fit(cls, column: ColumnSummary, verdict: Verdict, context: Context) -> Field | Unencoded:
        cls.refuse_as_target(context)
        options, words = context.options, verdict.reader.counts(column).tokens
        cells_recur = column.labels is not None and are_many_and_recur(column.labels.counts, options.max_levels)
        cells_recur &= options.marks != "groups"  # a group's cell never comes again
        codings = options.codings or options.preset.words(cells_recur, options.has_target)
        named = next((coding for coding in codings if coding.name == "words"), codings[0])
        most, fewest_rows = named.level_limits(options.max_levels) or (options.max_levels, 2)
        ranked = _by_use(words, column.present, fewest_rows)
        if not len(ranked):
            context.warn(NO_WORDS)
            return context.leave_out("no word recurs in some rows and not in others", column.present)
        own = words.take(ranked[:most])
        own = own.take(pc.sort_indices(own.text).to_numpy())
        more = Levels([], [], [])
        if any(coding.needs_vocabulary for coding in codings):
            more = recurring(cls.as_levels(words), own.text.to_pylist(), min(options.vocabulary_room, _VOCABULARY_ROOM))
        return cls.build(
            context,
            verdict,
            fit_codings(
                codings, LevelSummary(own.counts.tolist(), column.present, several=True, more_counts=more.counts)
            ),
            profile_of(own.counts.tolist(), words, column, context),
            weighted=not options.codings,
            dtype=OBJECT,
            more_levels=more.labels,
            levels=own.text.to_pylist(),
        )

    @staticmethod
    def as_levels(tokens: LabelCounts) -> Levels:
        kept = tokens.take(np.flatnonzero((tokens.counts > 1) & (pc.binary_length(tokens.text).to_numpy() > 0)))
        return Levels(kept.text.to_pylist(), kept.counts.tolist(), [])

    def validate(self) -> None:
        check(all(isinstance(word, str) for word in self.levels + self.more_levels), "a word is not text")
        super().validate()

    def split(self, text: pa.Array) -> Pieces:
        return pieces.WORDS.split(text)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.vocabulary)}

    @cached_property
    def _known(self) -> pa.Array:
        return pa.array(self.vocabulary, TEXT)

    def codes(self, tokens: Labels, notices: Notices) -> Array:
        if len(tokens.text) < len(self._known) / 4:  # Arrow would hash all known words for each call
            return np.array([self._positions.get(word, -1) for word in tokens.text.to_pylist()], np.int32)
        return np.asarray(pc.index_in(tokens.text, self._known).fill_null(-1).to_numpy())


def _by_use(words: LabelCounts, rows: int, fewest_rows: int) -> Array:
    """The positions of the words that may be kept, those first that split the rows most evenly. Ties go by spelling."""
    use = np.minimum(words.counts, rows - words.counts)
    usable = np.flatnonzero((words.counts >= fewest_rows) & (use > 0) & ~as_mask(pc.is_in(words.text, _OTHER_OUTPUTS)))
    table = pa.table({"use": use[usable], "word": words.text.take(usable)})
    return usable.take(np.asarray(pc.sort_indices(table, [("use", "descending"), ("word", "ascending")]), np.intp))
