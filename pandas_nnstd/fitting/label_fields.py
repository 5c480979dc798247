"""Fits a categorical column."""

from collections.abc import Hashable

from pandas_nnstd.codings import CategoricalCoding, Dummy, Index
from pandas_nnstd.codings.levels import ClassIndex
from pandas_nnstd.errors import Cause, NnstdError, Notices, show_some
from pandas_nnstd.fields.base import FEATURE, LEFT_OUT, TARGET, Aside
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.fitting.kinds import UNITS, are_measurements
from pandas_nnstd.fitting.levels import Levels, find_levels, most_frequent, sorted_positions
from pandas_nnstd.fitting.options import Options
from pandas_nnstd.reading.columns import UNDECIDED
from pandas_nnstd.summaries.column import ColumnSummary

MOST_INDEXED = 50_000
MOST_DUMMY_CLASSES = 1000

IDS = Cause(
    "Columns that look like ids, names or free text were left out",
    "Name them in passthrough= to carry them along, in drop= to say so, or in kinds= to encode them.",
)
CASE = Cause("Labels that differ only by case were kept apart", "If they mean the same, lower the case first.")
POOLED = Cause(
    "Over a fifth of the rows hold labels that were pooled as 'rare'",
    'To keep them apart, pass codings={column: "index"} for an embedding, or raise max_levels.',
)


def fit_labels(
    name: Hashable, column: ColumnSummary, rows: int, options: Options, notices: Notices
) -> LabelField | Aside:
    wish, counted = options.wishes[name], column.labels
    assert counted is not None
    missing, is_text = (rows - column.present) / rows, column.kind == UNDECIDED
    crowded = len(counted.text) > options.max_levels
    if crowded and is_text and wish.role == FEATURE and not wish.request.kind and counted.singles > column.present / 2:
        notices.add(IDS, name)
        return Aside(
            name, LEFT_OUT, [], "looks like an id or free text: most rows hold a label seen only once", missing
        )
    if wish.role == TARGET and counted.forgotten:
        raise NnstdError("it has too many classes to count in pieces. Fit it as one frame.")

    levels = find_levels(counted)
    if levels.case_clash and not counted.declared:
        notices.add(CASE, name, show_some(levels.case_clash))
    if is_text and not wish.request.kind and are_measurements(levels.labels):
        notices.add(UNITS, name, show_some(levels.labels))
    coding = _choose_coding(name, len(levels.labels), options)
    order = ranked = list(range(len(levels.labels))) if counted.declared else sorted_positions(levels.labels)
    if options.by_appearance and is_text:
        order = sorted(ranked, reverse=coding.reverses_appearance)
    if wish.role == FEATURE and len(order) > options.max_levels and coding.level_range[1] is None:
        limits = (MOST_INDEXED, coding.min_count) if isinstance(coding, Index) else (options.max_levels - 1, 0)
        kept = most_frequent(levels.counts, ranked, *limits)
        order = [position for position in order if position in kept]
    pooled = len(order) < len(levels.labels)
    levels = levels.take(order)
    _check_level_count(coding, levels, pooled, wish.role)
    rare = column.present - sum(levels.counts)
    if rare > column.present / 5 and not isinstance(coding, Index):
        notices.add(POOLED, name, f"{rare / column.present:.0%}")
    return LabelField(
        name, wish.role, column.dtype, missing, [], coding, levels.labels, levels.counts,
        rare, pooled, bool(levels.case_clash), levels.gap_labels or (),
    )  # fmt: skip


def _choose_coding(name: Hashable, count: int, options: Options) -> CategoricalCoding:
    wish = options.wishes[name]
    if wish.codings:
        coding = wish.codings[0]
    elif wish.role == TARGET:
        coding = Dummy()
    elif count < 3:
        coding = options.preset.few_levels()
    else:
        coding = options.categorical[0] if options.categorical else options.preset.many_levels()
    assert isinstance(coding, CategoricalCoding)
    return ClassIndex() if isinstance(coding, Index) and wish.role == TARGET else coding


def _check_level_count(coding: CategoricalCoding, levels: Levels, pooled: bool, role: str) -> None:
    count, (least, most) = len(levels.labels) + pooled, coding.level_range
    if not least <= count <= (most or count):
        allowed = f"at least {least}" if count < least else f"at most {most}"
        raise NnstdError(
            f"{coding.name!r} takes {allowed} levels, and it has {count:,} ({show_some(levels.labels)}). "
            "Choose another coding, such as 'dummy'."
        )
    if role == TARGET and count > MOST_DUMMY_CLASSES and not isinstance(coding, Index):
        raise NnstdError(
            f"{count:,} classes are too many for {coding.name!r}, which takes {MOST_DUMMY_CLASSES:,}. "
            'Pass codings={column: "index"} for class numbers.'
        )
