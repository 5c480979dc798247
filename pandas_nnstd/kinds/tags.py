"""Tags: lists or sets of labels, or text such as "Comedy|Drama"."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from msgspec import Meta

from pandas_nnstd.arrays import Array
from pandas_nnstd.backends.columns import COLUMNS
from pandas_nnstd.codings.base import ITEMS, TAGS, LevelSummary
from pandas_nnstd.errors import Cause, Notices, Option, Phrase, show_some
from pandas_nnstd.infer.levels import find_levels, most_frequent, recurring, sorted_positions
from pandas_nnstd.infer.options import ColumnOptions
from pandas_nnstd.infer.pieces import LISTS, PRINTED_LISTS, SEPARATORS, TagProbe, TokenProbe
from pandas_nnstd.infer.rules import Verdict
from pandas_nnstd.kinds.bags import BagField, profile_of
from pandas_nnstd.kinds.base import NEW_LABELS, Field, fit_codings
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.parsing.labels import Labels
from pandas_nnstd.parsing.matching import Matcher
from pandas_nnstd.parsing.tokens import Pieces, list_items, pieces_of, split_tags
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.tables.columns import Column
from pandas_nnstd.tables.dtypes import OBJECT
from pandas_nnstd.tables.restore import as_cells

DROPPED = Cause(
    "Over a fifth of the tags that occur have no output", Phrase("To give them one, raise {}.", Option("max_levels"))
)


class TagsField(BagField, frozen=True, kw_only=True, tag="tags"):
    """`sep` parts the tags in text. With `pooled`, the fitted rows had other tags than `levels` too."""

    offers = (TAGS, ITEMS)
    noun = "tag"

    sep: Annotated[str, Meta(min_length=1)] = SEPARATORS[0]
    pooled: bool = False
    case_matters: bool = False
    aliases: dict[str, str] = {}

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[TokenProbe]:
        separators = [sep] if (sep := options.setting("sep")) else SEPARATORS
        return [LISTS, PRINTED_LISTS, *(TagProbe(options.forced, sep) for sep in separators)]

    @classmethod
    def fit(cls, column: ColumnSummary, verdict: Verdict, context: Context) -> Field | Unencoded:
        cls.refuse_as_target(context)
        options, tokens = context.options, verdict.reader.counts(column).tokens
        found = find_levels(tokens)
        if not found.labels:
            return context.leave_out_as_empty()
        codings = options.codings or options.preset.tags(options.has_target)
        ranked = sorted_positions(found.labels)
        kept = most_frequent(found.counts, ranked, *codings[0].level_limits(options.max_levels) or (len(ranked), 0))
        levels = found.take([position for position in ranked if position in kept])
        profile = profile_of(levels.counts, tokens, column, context)
        learns = any(coding.needs_vocabulary for coding in codings)
        if profile.rare > tokens.rows / 5 and not learns:
            context.warn(DROPPED, f"{profile.rare / tokens.rows:.0%}")
        return cls.build(
            context,
            verdict,
            fit_codings(codings, LevelSummary(levels.counts, column.present, several=True)),
            profile,
            weighted=not options.codings,
            dtype=OBJECT,
            more_levels=recurring(found, levels.labels, options.vocabulary_room).labels if learns else [],
            levels=levels.labels,
            sep=getattr(verdict.reader, "sep", options.setting("sep") or SEPARATORS[0]),
            pooled=len(kept) < len(ranked),
            case_matters=bool(found.case_clash),
            aliases=found.aliases,
        )

    def split(self, text: pa.Array) -> Pieces:
        return pieces_of(split_tags(text, self.sep))

    def split_lists(self, column: Column) -> Pieces | None:
        lists = column.lists()
        return None if lists is None else list_items(lists)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.levels + self.more_levels, self.case_matters, aliases=self.aliases)

    def codes(self, tokens: Labels, notices: Notices) -> Array:
        codes = self._matcher.codes(tokens.as_list(), tokens.literal.tolist())
        if not self.pooled and (codes < 0).any():
            notices.add(NEW_LABELS, self.name, show_some(tokens.text.filter(codes < 0)[:4].to_pylist()))
        return codes

    def graph_spelling(self, tokens: Labels) -> list[str]:
        known, codes = self.vocabulary, self.codes(tokens, Notices("ignore")).tolist()
        return [text if code < 0 else known[code] for text, code in zip(tokens.text.to_pylist(), codes, strict=True)]

    def invert(self, outputs: Sequence[Array], epsilon: float) -> Any:
        if self.inverted is None:
            return None
        has_tag = self.inverted.coding.decode(
            COLUMNS, np.array(outputs[self.inverted.outputs]) / min(self.relevance or [1])
        )
        tags = np.array(self.levels, object)[np.nonzero(has_tag.T)[1]].tolist()
        ends = has_tag.sum(axis=0).cumsum().tolist()
        lists = as_cells([tags[start:stop] for start, stop in zip([0, *ends], ends, strict=False)])
        if self.indicator:
            lists[outputs[-1] > 0.5] = None
        return lists

    def details(self) -> Iterator[str]:
        yield from super().details()
        if self.pooled:
            yield f"other tags occur {self.profile.rare:,} times"
