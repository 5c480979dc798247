"""A layout for training the same network further on new rows."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.codings.base import UNSEEN
from pandas_nnstd.engine.frames import locate, read_fields
from pandas_nnstd.errors import Cause, NnstdError, Notices
from pandas_nnstd.fitting.chunks import Chunks
from pandas_nnstd.fitting.history import MOST_NEW_PERIODS, Past
from pandas_nnstd.fitting.learning import learned
from pandas_nnstd.fitting.periods import period_starts, timeline_of, with_seasons
from pandas_nnstd.fitting.target_sums import Plan, sum_targets
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.layout.base import Layout, Learning, Lineage, embedding_sizes
from pandas_nnstd.summaries.bloom import Bloom
from pandas_nnstd.summaries.timeline import Timeline
from pandas_nnstd.tables.table import Table

NEW_CLASSES = Cause("Targets have classes for which the network has no output", "Fit a new spec to learn them.")
FEW_ROWS = Cause(
    "What the 'target' coding knew was learned again from far fewer rows", "Give extend the old rows with the new."
)
FLAT = Cause(
    "Many of the rows lie beyond the fitted range, where the outputs hardly vary",
    "Fit a new spec and train anew, or give such a column the coding 'z'.",
)
PASSED_OVER = Cause(
    "Rows within the fitted time were not added to the history",
    "If they are new, give them to the earlier spec together with the rows that it was extended by, or fit anew.",
)
_FEW_ROWS_SHARE = 0.25
_FLAT_SHARE = 0.2
_PERIODS_PER_HALF_LIFE = 2


class Recount(NamedTuple):
    rows: int
    columns: Mapping[Hashable, Any]
    labelled: Counter[Hashable]  # the rows that have each target
    with_new_classes: frozenset[Hashable]

    def merge(self, later: "Recount") -> "Recount":
        columns = {name: each.merge(later.columns[name]) for name, each in self.columns.items()}
        with_new_classes = self.with_new_classes | later.with_new_classes
        return Recount(self.rows + later.rows, columns, self.labelled + later.labelled, with_new_classes)


def _recount(layout: Layout, table: Table) -> Recount:
    present = [(column, position) for column, position in locate(layout, table) if isinstance(column, Field)]
    if len(present) < len(layout.fields):
        found = {column for column, _ in present}
        raise table.absent([target.name for target in layout.targets if target not in found], "the spec's targets")
    cells = read_fields(present, table, Notices("ignore"))
    columns = {
        field.name: field.recount(field.cleaned(table.column(position)), cells[field]) for field, position in present
    }
    with_new_classes = [each.name for each in layout.targets if each.classes and (cells[each].values == UNSEEN).any()]
    missing = {each.name: cells[each].missing for each in layout.targets}
    labelled = Counter({name: table.rows if mask is None else int((~mask).sum()) for name, mask in missing.items()})
    return Recount(table.rows, columns, labelled, frozenset(with_new_classes))


def _check_rows(layout: Layout, recount: Recount, notices: Notices) -> None:
    if not recount.rows:
        raise NnstdError(
            "There are no rows to extend the spec with.", "Check the filter or the file that they came from."
        )
    for target in layout.targets:
        if not (rows := recount.labelled[target.name]):
            raise NnstdError(
                "it is a target, and no row has a value that the network can learn.", "Give extend labelled rows."
            ).in_column(target.name)
        if target.name in recount.with_new_classes:
            notices.add(NEW_CLASSES, target.name)
        if rows < _FEW_ROWS_SHARE * (fitted := round(layout.rows * (1 - target.missing))) and not layout.time:
            for field in layout.features:
                if field.tables:
                    notices.add(FEW_ROWS, field.name, f"{rows:,} rows with a target, against {fitted:,}")
    for field in layout.features:
        if not field.marks and (share := field.flat_share(recount.columns[field.name])) >= _FLAT_SHARE:
            notices.add(FLAT, field.name, f"{share:.0%}")


def extend_layout(layout: Layout, digest: str, chunks: Chunks, notices: Notices) -> Layout:
    """`digest` is that of the spec that holds `layout`."""
    recount = chunks.merged(partial(_recount, layout))
    _check_rows(layout, recount, notices)

    def extended(field: Field) -> Field:
        new = field.extended(recount.columns[field.name], recount.rows)
        return replace(new, profile=field.profile.widened(new.profile)) if layout.time else new

    columns = [extended(column) if isinstance(column, Field) else column for column in layout.columns]
    before = layout.lineage or Lineage()
    first_sizes = before.first_embedding_sizes or embedding_sizes(layout.features)
    lineage = Lineage(extends=[*before.extends, digest], first_embedding_sizes=first_sizes)
    grown = Layout(columns, layout.dtype.name, layout.rows if layout.time else recount.rows, lineage, layout.learning)
    timeline = timeline_of(grown, chunks) if grown.time else None
    if timeline:
        grown = with_seasons(grown, chunks, timeline)
    if (learning := grown.learning) is None or not any(field.tables for field in grown.features):
        return grown
    if any(field.relevance for field in grown.features):
        learning = replace(learning, relevance_folds=learning.relevance_folds or learning.folds)
    if timeline:
        return _with_later_history(grown, learning, timeline, chunks, notices)
    return _learned_anew(grown, learning, chunks, notices)


def _unfitted(learning: Learning, **changes: Any) -> Learning:
    """With folds for rows that are being fitted."""
    folds = learning.folds
    return replace(learning, folds=replace(folds, fitted=None if folds.fitted is None else b"", **changes))


def _learned_anew(layout: Layout, learning: Learning, chunks: Chunks, notices: Notices) -> Layout:
    layout = layout.with_learning(_unfitted(learning))
    return learned(layout, chunks.merged(partial(sum_targets, Plan(layout))), notices)


def _with_later_history(
    layout: Layout, learning: Learning, given: Timeline, chunks: Chunks, notices: Notices
) -> Layout:
    assert layout.clock is not None
    folds = learning.folds
    since = math.nextafter(folds.starts[-1], -math.inf)
    timeline = timeline_of(layout, chunks, since)
    passed_over = int(given.rows.sum() - timeline.rows.sum())
    if passed_over and not (given.earliest < folds.starts[0] and len(timeline.cells)):  # the whole history, and more
        notices.add(PASSED_OVER, layout.clock.name, f"{passed_over:,} rows")
    if not len(timeline.cells):
        return layout
    count = round(_PERIODS_PER_HALF_LIFE * timeline.rows.sum() / folds.half_life)
    starts = period_starts(layout.clock, timeline, min(count, MOST_NEW_PERIODS))
    later, past = layout.with_learning(_unfitted(learning, starts=starts)), Past(learning, starts)
    sums = chunks.merged(partial(sum_targets, Plan(later, since=since)))
    if sums.fitted and folds.fitted:  # the earlier groups are still in the history
        sums = sums._replace(fitted=sums.fitted.merge(Bloom(np.frombuffer(folds.fitted, np.uint8))))
    later = learned(later, sums, notices, past)
    assert later.learning is not None
    return later.with_learning(replace(learning, folds=past.joined(later.learning.folds)))
