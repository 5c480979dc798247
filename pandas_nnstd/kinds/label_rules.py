"""What a fit decides for a column of labels: their codings, and which get outputs."""

from pandas_nnstd.codings.base import FEATURE, ITEMS, TARGET
from pandas_nnstd.codings.choice import Codings
from pandas_nnstd.codings.levels import Dummy
from pandas_nnstd.errors import NnstdError, Option, Phrase, show_some
from pandas_nnstd.infer.doubts import AS_INDEX
from pandas_nnstd.infer.levels import (
    Levels,
    most_frequent,
    sorted_positions,
)
from pandas_nnstd.kinds.context import Context
from pandas_nnstd.parsing.matching import twins
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.summaries.column import ColumnSummary

_MOST_DUMMY_CLASSES = 1000


def choose_codings(found: Levels, context: Context) -> Codings:
    options = context.options
    if options.codings:
        return options.codings
    if options.role == TARGET:
        return (Dummy(),)
    if options.categorical and len(found.labels) >= 3:
        return options.categorical
    return options.preset.labels(found.counts, options.max_levels, options.learns_whole_cell)


def plan_levels(found: Levels, codings: Codings, column: ColumnSummary, context: Context) -> tuple[Levels, bool]:
    """The levels that get outputs, in their order, and whether other labels were pooled."""
    options, declared = context.options, column.labels is not None and column.labels.declared
    order = ranked = list(range(len(found.labels))) if declared else sorted_positions(found.labels)
    if options.by_appearance and column.storage is Storage.TEXT:
        order = sorted(ranked, reverse=codings[0].reverses_appearance)
    # `target` has a vocabulary of its own. Alone, it stores no label that was seen just once.
    by_level = [coding for coding in codings if coding.takes != ITEMS]
    if options.role == FEATURE and (len(order) > options.max_levels or not by_level):
        limits = [coding.level_limits(options.max_levels) for coding in by_level or codings]
        if None not in limits:
            kept = most_frequent(found.counts, ranked, *min(filter(None, limits)))
            kept |= twins(found.labels, kept)
            order = [position for position in order if position in kept]
    levels = found.take(order)
    for coding in codings:
        levels = levels.arranged(coding.arrange(levels.labels, column.dtype.wrapper == "ordered"))
    return levels, len(order) < len(found.labels)


def check_level_count(codings: Codings, levels: Levels, pooled: bool, role: str) -> None:
    count = len(levels.labels) + pooled
    for coding in codings:
        least, most = coding.level_range
        if not least <= count <= (most or count):
            allowed = f"at least {least}" if count < least else f"at most {most}"
            raise NnstdError(
                f"{coding.name!r} takes {allowed} levels, and it has {count:,} ({show_some(levels.labels)}).",
                Phrase("Choose another coding, as in {}.", Option("codings", "dummy", per_column=True)),
            )
        if role == TARGET and count > _MOST_DUMMY_CLASSES and coding.name in ("dummy", "effects"):
            raise NnstdError(
                f"{count:,} classes are too many for {coding.name!r}, which takes {_MOST_DUMMY_CLASSES:,}.",
                Phrase("Pass {} for class numbers.", AS_INDEX),
            )
