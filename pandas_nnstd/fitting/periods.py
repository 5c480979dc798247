"""The passes for `time`: how the rows lie in it, and what each column did in it."""

import math
from collections.abc import Hashable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.backends.columns import COLUMNS, Bags
from pandas_nnstd.codings.base import TARGET
from pandas_nnstd.drift.seasons import WHOLE_TIME, merged, seasons_of
from pandas_nnstd.engine.frames import locate, read_field, read_fields
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase
from pandas_nnstd.fitting.chunks import Chunks
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.layout.base import Layout
from pandas_nnstd.summaries.timeline import Timeline
from pandas_nnstd.tables.table import Table

_MOST_SPANS, _FEWEST_SPAN_ROWS = 256, 10
_MOST_COUNTS = 1 << 20  # of one column: its bins times the spans


def _times(layout: Layout, table: Table) -> Floats:
    assert layout.clock is not None
    if (position := table.find([layout.clock.name])[0]) is None:
        raise table.absent([layout.clock.name])
    return np.asarray(layout.clock.times(COLUMNS, read_field(layout.clock, table, position, Notices("ignore"))))


def _timeline(layout: Layout, since: float, table: Table) -> Timeline:
    times = _times(layout, table)
    targets = read_fields([each for each in locate(layout, table) if each[0].role == TARGET], table, Notices("ignore"))
    if targets and all(cells.missing is not None for cells in targets.values()):
        times = times[~np.all([cells.missing for cells in targets.values()], axis=0)]
    return Timeline.of(times[times > since])


def timeline_of(layout: Layout, chunks: Chunks, since: float = -math.inf) -> Timeline:
    """Of the rows that are later than `since`. One that still waits for its target does not move the time on."""
    return chunks.merged(partial(_timeline, layout, since))


def period_starts(clock: Field, timeline: Timeline, count: int) -> list[float]:
    """Of all periods but the first, and then of what is later. The latest time is not, even if float32 has moved it."""
    end = timeline.latest
    if clock.kind() != "datetime" and abs(end) < 1e38:
        end = max(end, float(np.float32(end))) if end.is_integer() else end + abs(end) * 2.0**-23
    return [*timeline.cuts(count), end + 4 * math.ulp(end)]


def require_order(clock: Field, timeline: Timeline) -> None:
    if len(timeline.cells) < 2:
        cause = Phrase("it is named in {}, but no row is earlier than another.", Option("time"))
        raise NnstdError(cause, "Fit on a longer time, or leave the option out.").in_column(clock.name)


class _Spans(NamedTuple):
    """For each column, a row for each span of time: its rows, the missing ones, and those in each of a tally's bins."""

    counts: Mapping[Hashable, Array]

    def merge(self, later: "_Spans") -> "_Spans":
        return _Spans({name: counts + later.counts[name] for name, counts in self.counts.items()})


def _count_spans(layout: Layout, cuts: Floats, table: Table) -> _Spans:
    spans, present, found = cuts.searchsorted(_times(layout, table), "right"), locate(layout, table), {}
    cells = read_fields(present, table, Notices("ignore"))
    for field, position in present:
        if not isinstance(field, Field):
            continue
        width, missing = len(field.new_tally(1).counted), cells[field].missing
        joined = math.ceil(width * _MOST_SPANS / _MOST_COUNTS)
        own, count = spans // joined, len(cuts) // joined + 1
        bins = field.drift_bins(field.cleaned(table.column(position)), cells[field])
        owners, bins = (own[bins.rows], bins.items) if isinstance(bins, Bags) else (own, bins)
        found[field.name] = np.column_stack(
            [
                np.bincount(own, minlength=count),
                np.zeros(count) if missing is None else np.bincount(own, missing, count),
                np.bincount((owners * width + bins)[bins >= 0], minlength=count * width).reshape(count, width),
            ]
        )
    return _Spans(found)


def with_seasons(layout: Layout, chunks: Chunks, timeline: Timeline) -> Layout:
    """With what these rows did in each profile, beside any seasons that it has."""
    cuts = np.array(timeline.cuts(min(_MOST_SPANS, int(timeline.rows.sum()) // _FEWEST_SPAN_ROWS + 1)))
    counts = chunks.merged(partial(_count_spans, layout, cuts)).counts

    def seasoned(field: Field) -> Field:
        own = counts[field.name]
        whole, *stretches = seasons_of(own[:, 0], own[:, 1], own[:, 2:])
        before = field.profile.seasons or [replace(whole, rows=WHOLE_TIME)]
        return replace(field, profile=replace(field.profile, seasons=merged([*before, whole, *stretches])))

    return layout.with_columns([seasoned(each) if isinstance(each, Field) else each for each in layout.columns])
