"""Fits one frame, or frames that come in pieces."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import Any

import pandas as pd

from pandas_nnstd.errors import NnstdError, Notices, show_some
from pandas_nnstd.fields.base import Layout
from pandas_nnstd.fitting.fit import fit_layout
from pandas_nnstd.fitting.options import Columns, Options
from pandas_nnstd.reading.table import Names, Table
from pandas_nnstd.summaries.table import TableSummary, merge_all, summarize

SETTLING_VALUES = 100_000  # of a stream that cannot be read twice, these keep their labels in case they are needed


def fit_table(table: Table, target: Columns, given: Mapping[str, Any], notices: Notices) -> Layout:
    options = Options(table, target, given)
    return fit_layout(lambda counted: summarize(table, options.requests, counted), options, notices)


def fit_repeatable(
    chunks: Callable[[], Iterable[pd.DataFrame]], target: Columns, given: Mapping[str, Any], notices: Notices
) -> Layout:
    """Fit on chunks that can be read again from the start, as those of a file can."""
    options, tables = _begin(chunks(), target, given)
    requests = options.requests

    def summarize_all(counted: Collection[Hashable]) -> TableSummary:
        return merge_all(summarize(table, requests, counted) for table in (_tables(chunks()) if counted else tables))

    return fit_layout(summarize_all, options, notices)


def fit_stream(chunks: Iterable[pd.DataFrame], target: Columns, given: Mapping[str, Any], notices: Notices) -> Layout:
    options, tables = _begin(chunks, target, given)
    requests = options.requests

    def pieces() -> Iterator[TableSummary]:
        met: Counter[Hashable] = Counter()
        for table in tables:
            if len(table.names) > len(options.wishes):
                new = show_some(name for name in table.names if name not in options.wishes)
                raise NnstdError(f"A later chunk has columns that the first lacks: {new}. Give all the same ones.")
            unsettled = {name for name, request in requests.items() if met[name] < SETTLING_VALUES and not request.kind}
            piece = summarize(table, requests, unsettled)
            met.update({name: column.present for name, column in piece.columns.items()})
            yield piece

    whole = cache(lambda: merge_all(pieces()))
    return fit_layout(lambda counted: whole(), options, notices)


def _tables(chunks: Iterable[pd.DataFrame]) -> Iterator[Table]:
    for chunk in chunks:
        if not isinstance(chunk, pd.DataFrame):
            raise NnstdError(f"Each chunk must be a DataFrame, not {type(chunk).__name__}.")
        if len(chunk.columns) or len(chunk):
            yield Table(chunk)


def _begin(
    chunks: Iterable[pd.DataFrame], target: Columns, given: Mapping[str, Any]
) -> tuple[Options, Iterator[Table]]:
    tables = _tables(chunks)
    first = next(tables, None)
    if first is None:
        raise NnstdError("There are no rows to fit on. If this is an iterator, it may have been used up already.")
    return Options(Names(first.names), target, given), chain(iter([first]), tables)
