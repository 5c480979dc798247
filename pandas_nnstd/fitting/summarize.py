"""The summary of a whole table, or of one chunk of it."""

import operator
from collections.abc import Container, Hashable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pandas_nnstd.arrays import TILE_CELLS, run, tiles
from pandas_nnstd.errors import NnstdError, show_some
from pandas_nnstd.fitting.options import Request
from pandas_nnstd.parsing.numbers import NUMBERS
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.summaries.column import ColumnSummary, summarize_column
from pandas_nnstd.summaries.parsed import ValueProbe
from pandas_nnstd.summaries.values import summarize_values
from pandas_nnstd.tables.columns import Column, ValueColumn
from pandas_nnstd.tables.conventions import Conventions
from pandas_nnstd.tables.table import Table


class TableSummary(NamedTuple):
    rows: int
    columns: Mapping[Hashable, ColumnSummary]
    conventions: Conventions
    requests: Mapping[Hashable, Request]

    def merge(self, later: "TableSummary") -> "TableSummary":
        columns = {}
        for name, column in self.columns.items():
            try:
                columns[name] = column.merge(later.columns[name], self.requests[name].probes)
            except NnstdError as error:
                raise error.in_column(name) from None
        return TableSummary(self.rows + later.rows, columns, max(self.conventions, later.conventions), self.requests)


def _has_fractions(column: Column) -> bool:
    read = column.cast(NUMBERS)
    return read is not None and read.default.dtype.kind == "f" and bool((np.modf(read.default)[0] > 0).any())


def summarize(table: Table, requests: Mapping[Hashable, Request], counted: Container[Hashable] = ()) -> TableSummary:
    """Summarize the columns that `requests` names. Those in `counted` have their labels counted in any case."""
    names = list(requests)
    positions = table.find(names)
    if absent := [name for name, position in zip(names, positions, strict=True) if position is None]:
        raise NnstdError(f"A later chunk lacks the columns {show_some(absent, 20)}.", "Give all chunks the same ones.")

    # Short numeric columns go many to a batch, since numpy's cost per call would outweigh their work.
    alike: dict[tuple[np.dtype[Any], int], tuple[ValueProbe, list[tuple[Hashable, ValueColumn]]]] = {}
    others: list[tuple[Hashable, int]] = []
    for (name, request), position in zip(requests.items(), positions, strict=True):
        assert position is not None
        probe = None if name in counted else request.for_numbers
        if probe is None or (column := table.plain_numbers(position)) is None:
            others.append((name, position))
        else:
            alike.setdefault((column.source.dtype, id(probe)), (probe, []))[1].append((name, column))
    found: dict[Hashable, Any] = dict.fromkeys(names)

    def summarize_batch(probe: ValueProbe, members: list[tuple[Hashable, ValueColumn]]) -> None:
        summaries = summarize_values([column.source for _, column in members], probe.needs)
        for (name, column), summary in zip(members, summaries, strict=True):
            rows, infinite = summary.moments[:2]
            column.finite = rows == table.rows
            gathered: dict[Hashable, Any] = {probe.parser: probe.of_numbers(summary, column.source)}
            found[name] = ColumnSummary(Storage.NUMBERS, column.dtype, rows + infinite, gathered)

    def summarize_other(name: Hashable, position: int) -> None:
        column, (options, _, probes, _) = table.column(position), requests[name]
        try:
            column = column.without(options.na_values) if options.na_values else column
            may_be_ids = options.possible_id and not _has_fractions(column)
            found[name] = summarize_column(column, probes, options.forced, may_be_ids or name in counted)
        except NnstdError as error:
            raise error.in_column(name) from None

    width = max(1, TILE_CELLS // 2 // max(1, table.rows))
    jobs = [partial(summarize_other, *other) for other in others]
    for probe, members in alike.values():
        jobs += [partial(summarize_batch, probe, members[part]) for part in tiles(len(members), width)]
    run(operator.call, jobs, table.rows, table.rows * len(names))
    return TableSummary(table.rows, found, table.conventions, requests)
