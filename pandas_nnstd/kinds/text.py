"""Text: prose, titles and names, read as sets of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array
from pandas_nnstd.codings.base import FEATURE, ITEMS, WORDS, LevelSummary
from pandas_nnstd.codings.presets import are_many_and_recur
from pandas_nnstd.errors import Cause, Notices, Option, Phrase
from pandas_nnstd.kinds.bags import SAMPLE, BagField, TokenProbe, profile_of
from pandas_nnstd.kinds.base import Field, fit_codings
from pandas_nnstd.kinds.context import ColumnOptions, Context, Guess, Unencoded
from pandas_nnstd.kinds.levels import Levels, recurring
from pandas_nnstd.parsing.conventions import AS_LABELS
from pandas_nnstd.parsing.labels import TEXT, Labels, as_mask
from pandas_nnstd.parsing.notation import Holds
from pandas_nnstd.parsing.tokens import UNSPACED, Pieces, pieces_of, split_words
from pandas_nnstd.records import check
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.counts import LabelCounts
from pandas_nnstd.tables.dtypes import OBJECT

AS_WORDS = Cause(
    "Text was encoded by its words, and has no inverse",
    Phrase(
        "To say so, pass {}; for labels, {}; to leave it out, {}.",
        Option("kinds", "text", per_column=True),
        AS_LABELS,
        Option("drop"),
    ),
)
NO_WORDS = Cause(
    "Text in which no word tells rows apart was left out",
    Phrase("Name it in {} to carry it along, or in {} to say so.", Option("passthrough"), Option("drop")),
)

_RANK = 2
_VOCABULARY_ROOM = 250_000  # in characters: about 25,000 words
_OTHER_OUTPUTS = pa.array(["", "missing", "target"], TEXT)  # which no word may take its name from
_FEWEST_ROWS = 20
_FEWEST_WORDS = 1.75  # with a letter in them, in the average distinct cell
_POOLED_SHARE = 0.2  # of the rows, which would lose their label to pooling


@dataclass(frozen=True)
class WordProbe(TokenProbe):
    def split(self, text: pa.Array) -> Pieces:
        return _words(text)

    def suits(self, text: pa.Array) -> bool:
        spaced = as_mask(pc.match_substring_regex(text, rf"[\s{UNSPACED}]")).mean() >= 0.5
        words = (
            spaced
            and pc.sum(pc.count_substring_regex(text, rf"[{UNSPACED}]|[^\s{UNSPACED}]*\pL[^\s{UNSPACED}]*")).as_py()
        )
        return bool(words >= _FEWEST_WORDS * len(text))


def _words(text: pa.Array) -> Pieces:
    return pieces_of(split_words(text), cleaned=True)


_INFERRED = WordProbe(forced=False)


class TextField(BagField, frozen=True, kw_only=True, tag="text"):
    offers = (WORDS, ITEMS)
    items_offered = ("tokens", "cell", "pairs")
    noun = "word"

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[WordProbe]:
        return [WordProbe(options.forced)]

    @classmethod
    def infer(cls, column: ColumnSummary, context: Context) -> Guess | None:
        options = context.options
        if options.forced:
            return None if column.holds is Holds.LISTS else Guess(_RANK, found=WordProbe(True))
        if column.holds is not Holds.TEXT or options.role != FEATURE or not column.labels:
            return None
        probe = _INFERRED
        if context.keep_ids:
            return Guess(_RANK, "too many labels", probe) if len(column.labels.text) > options.max_levels else None
        if _are_too_many(column.labels, column.present, options.max_levels) and probe.suits(
            column.labels.text[:SAMPLE]
        ):
            return Guess(_RANK, "many labels of several words", probe)
        return None

    @classmethod
    def fit(cls, column: ColumnSummary, guess: Guess, context: Context) -> Field | Unencoded:
        cls.refuse_as_target(context)
        options, words = context.options, guess.found.counts(column).tokens
        cells_recur = column.labels is not None and are_many_and_recur(column.labels.counts, options.max_levels)
        cells_recur &= options.marks != "groups"  # a group's cell never comes again
        codings = options.codings or options.preset.words(cells_recur, options.has_target)
        named = next((coding for coding in codings if coding.name == "words"), codings[0])
        most, fewest_rows = named.level_limits(options.max_levels) or (options.max_levels, 2)
        ranked = _by_use(words, column.present, fewest_rows)
        if not len(ranked):
            return context.leave_out(NO_WORDS, "no word recurs in some rows and not in others", column.present)
        own = words.take(ranked[:most])
        own = own.take(pc.sort_indices(own.text).to_numpy())
        more = Levels([], [], [])
        if any(coding.needs_vocabulary for coding in codings):
            more = recurring(cls.as_levels(words), own.text.to_pylist(), min(options.vocabulary_room, _VOCABULARY_ROOM))
        if guess.reason:
            context.warn(AS_WORDS)
        return cls.build(
            context,
            guess,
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
        return _words(text)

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


def _are_too_many(labels: LabelCounts, rows: int, max_levels: int) -> bool:
    """Whether, as labels, most rows would be alone with theirs, or many would be pooled."""
    if rows >= _FEWEST_ROWS and len(labels.text) > rows / 2 < labels.singles:
        return True
    return len(labels.text) > max_levels and np.sort(labels.counts)[1 - max_levels :].sum() < (1 - _POOLED_SHARE) * rows


def _by_use(words: LabelCounts, rows: int, fewest_rows: int) -> Array:
    """The positions of the words that may be kept, those first that split the rows most evenly. Ties go by spelling."""
    use = np.minimum(words.counts, rows - words.counts)
    usable = np.flatnonzero((words.counts >= fewest_rows) & (use > 0) & ~as_mask(pc.is_in(words.text, _OTHER_OUTPUTS)))
    table = pa.table({"use": use[usable], "word": words.text.take(usable)})
    return usable.take(np.asarray(pc.sort_indices(table, [("use", "descending"), ("word", "ascending")]), np.intp))
