"""The summary of a whole table, or of one piece of it."""

import operator
from collections.abc import Container, Hashable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pandas_nnstd.arrays import TILE_CELLS, run, tiles
from pandas_nnstd.errors import NnstdError, in_column, show_some
from pandas_nnstd.reading.columns import NUMERIC, ValueColumn
from pandas_nnstd.reading.table import Table
from pandas_nnstd.summaries.column import ColumnSummary, Evidence, Request, summarize_column
from pandas_nnstd.summaries.values import Needs, summarize_values


class TableSummary(NamedTuple):
    rows: int
    columns: Mapping[Hashable, ColumnSummary]
    semicolons: bool = False

    def merge(self, later: "TableSummary") -> "TableSummary":
        columns = {}
        for name, column in self.columns.items():
            try:
                columns[name] = column.merge(later.columns[name])
            except NnstdError as error:
                raise in_column(name, error) from None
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
    positions = table.find(names)
    if absent := [name for name, position in zip(names, positions, strict=True) if position is None]:
        raise NnstdError(f"A later chunk lacks the columns {show_some(absent, 20)}. Give all chunks the same ones.")

    # Short numeric columns go many to a batch, since numpy's cost per call would outweigh their work.
    alike: dict[tuple[np.dtype[Any], Needs], list[tuple[Hashable, ValueColumn]]] = {}
    others: list[tuple[Hashable, int]] = []
    for (name, request), position in zip(requests.items(), positions, strict=True):
        assert position is not None
        column = table.plain_numbers(position) if request.kind in (None, NUMERIC) and name not in counted else None
        if column is None:
            others.append((name, position))
        else:
            alike.setdefault((column.source.dtype, request.needs), []).append((name, column))
    width = max(1, TILE_CELLS // 2 // max(1, table.rows))
    batches = [(members[part], needs) for (_, needs), members in alike.items() for part in tiles(len(members), width)]
    found: dict[Hashable, Any] = dict.fromkeys(names)

    def summarize_batch(members: list[tuple[Hashable, ValueColumn]], needs: Needs) -> None:
        summaries = summarize_values([column.source for _, column in members], needs)
        for (name, column), summary in zip(members, summaries, strict=True):
            rows, infinite = summary.moments[:2]
            column.finite = rows == table.rows
            found[name] = ColumnSummary(NUMERIC, column.dtype, rows + infinite, Evidence(summary, summary))

    def summarize_other(name: Hashable, position: int) -> None:
        column = table.column(position)
        try:
            found[name] = summarize_column(column, requests[name], name in counted)
        except NnstdError as error:
            raise in_column(name, error) from None

    jobs = [partial(summarize_other, *other) for other in others]
    jobs += [partial(summarize_batch, *batch) for batch in batches]
    run(operator.call, jobs, table.rows, table.rows * len(names))
    return TableSummary(table.rows, found, table.semicolons)
