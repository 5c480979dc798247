"""What a fit decides for a column of labels: whether they are ids, their codings, and which get outputs."""

from pandas_nnstd.codings.base import FEATURE, ITEMS, TARGET
from pandas_nnstd.codings.choice import Codings
from pandas_nnstd.codings.levels import Dummy
from pandas_nnstd.errors import NnstdError, Option, Phrase, show_some
from pandas_nnstd.kinds.context import Context
from pandas_nnstd.kinds.levels import (
    Levels,
    most_frequent,
    sorted_positions,
)
from pandas_nnstd.parsing.notation import Holds
from pandas_nnstd.summaries.column import ColumnSummary

AS_INDEX = Option("codings", "index", per_column=True)
_MOST_DUMMY_CLASSES = 1000
_FEWEST_ID_ROWS = 20
_NEARLY_ALL = 0.9


def why_ids(column: ColumnSummary, context: Context) -> str | None:
    assert column.labels is not None
    if len(column.labels.literal) <= column.present / 2 and not column.labels.forgotten:
        return None
    singles, distinct = column.labels.singles, len(column.labels.text) + column.labels.forgotten_singles
    if context.keep_ids and distinct <= context.options.max_levels:
        return None
    numbered_or_many = (column.evidence and column.present > 1) or column.present >= _FEWEST_ID_ROWS
    if context.options.id_name and numbered_or_many and distinct >= _NEARLY_ALL * column.present:
        return "its name says so, and nearly all of its values are distinct"
    if column.holds is not Holds.TEXT:
        return None
    if singles == column.present >= _FEWEST_ID_ROWS:
        return "all of its values are distinct"
    if distinct > context.options.max_levels and singles > column.present / 2 and not context.options.id_name:
        return "most rows hold a label seen only once"
    return None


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
    if options.by_appearance and column.holds is Holds.TEXT:
        order = sorted(ranked, reverse=codings[0].reverses_appearance)
    # `target` has a vocabulary of its own. Alone, it stores no label that was seen just once.
    by_level = [coding for coding in codings if coding.takes != ITEMS]
    if options.role == FEATURE and (len(order) > options.max_levels or not by_level):
        limits = [coding.level_limits(options.max_levels) for coding in by_level or codings]
        if None not in limits:
            kept = most_frequent(found.counts, ranked, *min(filter(None, limits)))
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
