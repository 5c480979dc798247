"""The pass that sums the targets by fold."""

from collections.abc import Hashable, Mapping
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats, run
from pandas_nnstd.backends.columns import COLUMNS
from pandas_nnstd.engine.folds import dealt_by, row_hash
from pandas_nnstd.engine.frames import by_tile, locate, read_fields, read_marks
from pandas_nnstd.errors import Notices
from pandas_nnstd.fitting.leaks import Sample, carried_keys, sampled_rows
from pandas_nnstd.kinds.base import Cells, Field
from pandas_nnstd.layout.base import Layout, Learning
from pandas_nnstd.summaries.bloom import Bloom
from pandas_nnstd.summaries.folds import FoldSums
from pandas_nnstd.tables.table import Table

RELEVANCE = "relevance"


class Plan(NamedTuple):
    """What to gather. Under `time`, only the rows later than `since` are summed."""

    layout: Layout
    relevance: bool = False
    sample: bool = False
    carried: bool = False  # whether the sample has the passthrough columns too
    since: float = -np.inf


class Sums(NamedTuple):
    """Each has the rows with any target, and then each target's rows and columns. `overall` ends with their squares."""

    overall: Floats
    by_item: Mapping[tuple[Hashable, str], FoldSums]
    fitted: Bloom | None
    sample: Sample | None

    def merge(self, later: "Sums") -> "Sums":
        return Sums(
            self.overall + later.overall,
            {key: sums.merge(later.by_item[key]) for key, sums in self.by_item.items()},
            self.fitted and later.fitted and self.fitted.merge(later.fitted),
            self.sample and later.sample and self.sample.merge(later.sample),
        )


def target_spans(learning: Learning) -> list[slice]:
    """Where each target's rows and columns stand in the sums."""
    return list(starmap(slice, pairwise(accumulate((1 + each.width for each in learning.targets), initial=1))))


def _learnable(layout: Layout, learning: Learning, cells: Mapping[Field, Cells], rows: int) -> Floats:
    """A row for each of the sums in `Sums.overall`."""
    columns, squares = [np.zeros(rows)], []
    for target, learned in zip(layout.targets, learning.targets, strict=True):
        missing = cells[target].missing
        present = np.ones(rows) if missing is None else (~missing).astype(np.float64)
        values = target.learnable(cells[target], learned.classes, learned.mixed)
        columns[0] = np.maximum(columns[0], present)
        columns += [present, *values]
        squares.append((values**2).sum(axis=0))
    return np.array(columns + squares)


def _row_hashes(layout: Layout, cells: Mapping[Field, Cells], rows: int) -> Array:
    def of_tile(tile: slice, cells: Mapping[Field, Cells]) -> Any:
        return row_hash(COLUMNS, (field.fold_key(COLUMNS, cells[field]) for field in layout.features))

    return np.concatenate(by_tile(of_tile, cells, rows))


def sum_targets(plan: Plan, table: Table) -> Sums:
    layout, learning, quiet = plan.layout, plan.layout.learning, Notices("ignore")
    assert learning is not None
    if layout.groups and table.find([layout.groups.name]) == [None]:
        raise table.absent([layout.groups.name])
    folds, cells = learning.folds, read_fields(locate(layout, table), table, quiet)
    marks = read_marks(layout, table, quiet).with_features(COLUMNS, layout, cells)
    row_hashes = _row_hashes(layout, cells, table.rows)
    hashes = dealt_by(COLUMNS, row_hashes, marks.groups)
    row_folds = folds.of(COLUMNS, hashes, marks.times)
    overall = _learnable(layout, learning, cells, table.rows)
    if folds.starts:
        overall *= marks.times > plan.since
    columns = overall[: -len(layout.targets)]
    jobs: list[tuple[Field, str]] = list({(field, each.by): 0 for field in layout.features for each in field.tables})
    jobs += [(field, RELEVANCE) for field in layout.features if field.relevance and plan.relevance]

    def sum_up(job: tuple[Field, str]) -> FoldSums:
        field, by = job
        items = field.relevance_bins(cells[field]) if by == RELEVANCE else field.items(COLUMNS, cells[field], by)
        return FoldSums.of(items, row_folds, folds.count, columns)

    def sample() -> Sample:
        spans, rows = target_spans(learning), sampled_rows(row_hashes, layout)
        rows = rows[overall[[span.start for span in spans]][:, rows].all(axis=0)]
        keys = {field.name: field.fold_key(COLUMNS, cells[field].take(rows)) for field in layout.features}
        keys |= carried_keys(layout, table, rows) if plan.carried else {}
        targets = np.vstack([overall[span][1:, rows] for span in spans])
        return Sample(row_hashes[rows], hashes.linear[rows], targets, keys)

    return Sums(
        np.array([np.bincount(row_folds, column, folds.count) for column in overall], np.float64),
        {(field.name, by): sums for (field, by), sums in zip(jobs, run(sum_up, jobs, table.rows), strict=True)},
        None if folds.fitted is None else Bloom.of(COLUMNS, hashes, layout.rows),
        sample() if plan.sample else None,
    )
