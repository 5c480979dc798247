"""The summary of a whole table, or of one piece of it."""

from collections.abc import Container, Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from pandas_nnstd.arrays import TILE_CELLS, run
from pandas_nnstd.errors import NnstdError, in_column, show_some
from pandas_nnstd.reading.columns import NUMERIC, ValueColumn
from pandas_nnstd.reading.table import Table
from pandas_nnstd.summaries.column import ColumnSummary, Evidence, Request, summarize_column
from pandas_nnstd.summaries.values import summarize_values


class TableSummary(NamedTuple):
    rows: int
    columns: Mapping[Hashable, ColumnSummary]
    semicolons: bool = False

    def merge(self, later: "TableSummary") -> "TableSummary":
        columns = {name: column.merge(later.columns[name]) for name, column in self.columns.items()}
        return TableSummary(self.rows + later.rows, columns, self.semicolons or later.semicolons)


def merge_all(pieces: Iterable[TableSummary]) -> TableSummary:
    """Merge as a balanced tree, which bounds the sketches' error, while holding only its right edge."""
    edge: list[TableSummary] = []
    for number, piece in enumerate(pieces, 1):
        edge.append(piece)
        for _ in range((number & -number).bit_length() - 1):
            edge[-2:] = [edge[-2].merge(edge[-1])]
    while len(edge) > 1:
        edge[-2:] = [edge[-2].merge(edge[-1])]
    return edge[0]


def summarize(table: Table, requests: Mapping[Hashable, Request], counted: Container[Hashable] = ()) -> TableSummary:
    """Summarize the columns that `requests` names. Those in `counted` have their labels counted in any case."""
    names = list(requests)
    positions = dict(zip(names, table.find(names), strict=True))
    if absent := [name for name, position in positions.items() if position is None]:
        raise NnstdError(f"A later chunk lacks the columns {show_some(absent, 20)}. Give all chunks the same ones.")

    # Short numeric columns go many to a job, since numpy's cost per call would outweigh their work.
    batch_width = max(1, TILE_CELLS // max(1, table.rows))
    jobs: list[tuple[bool, list[tuple[Hashable, int]]]] = []
    open_batches: dict[object, list[tuple[Hashable, int]]] = {}
    for name, request in requests.items():
        position = positions[name]
        assert position is not None
        array = table.array(position)
        plain = isinstance(array, np.ndarray) and array.dtype.kind in "fiu"
        if not plain or request.kind not in (None, NUMERIC) or name in counted:
            jobs.append((False, [(name, position)]))
            continue
        batch = open_batches.get(key := (array.dtype, request.needs))
        if batch is None or len(batch) == batch_width:
            batch = open_batches[key] = []
            jobs.append((True, batch))
        batch.append((name, position))

    found: dict[Hashable, ColumnSummary] = dict.fromkeys(names)  # type: ignore[assignment]

    def work(job: tuple[bool, list[tuple[Hashable, int]]]) -> None:
        batched, members = job
        name, position = members[0]
        if batched:
            return _summarize_batch(table, members, requests[name], found)
        column = table.column(position)
        try:
            found[name] = summarize_column(column, requests[name], name in counted)
        except NnstdError as error:
            raise in_column(name, error) from None

    run(work, jobs, table.rows)
    return TableSummary(table.rows, found, table.semicolons)


def _summarize_batch(
    table: Table, members: list[tuple[Hashable, int]], request: Request, found: dict[Hashable, ColumnSummary]
) -> None:
    columns = [table.column(position) for _, position in members]
    summaries = summarize_values([column.numbers(None).usual for column in columns], request.needs)
    for (name, _), column, summary in zip(members, columns, summaries, strict=True):
        assert isinstance(column, ValueColumn)
        moments = summary.moments
        column.finite = moments.rows == table.rows
        found[name] = ColumnSummary(NUMERIC, column.dtype, moments.rows + moments.infinite, Evidence(summary, summary))
