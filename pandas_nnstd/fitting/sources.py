"""One frame, or frames that come in pieces, as the chunks that a fit passes over."""

import pickle
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

from pandas_nnstd.errors import NnstdError, Notices, show_some
from pandas_nnstd.fitting.chunks import Chunks, Merged
from pandas_nnstd.fitting.fit import fit_layout
from pandas_nnstd.fitting.options import Columns, Options
from pandas_nnstd.fitting.summarize import TableSummary, summarize
from pandas_nnstd.layout.base import Layout
from pandas_nnstd.tables.table import Names, Table

SETTLING_VALUES = 100_000  # of a stream that cannot be read twice, these keep their labels in case they are needed


def merge_all(pieces: Iterable[Merged]) -> Merged:
    """Merge as a balanced tree, which bounds the sketches' error, while holding only its right edge."""
    edge: list[Merged] = []
    for number, piece in enumerate(pieces, 1):
        edge.append(piece)
        for _ in range((number & -number).bit_length() - 1):
            edge[-2:] = [edge[-2].merge(edge[-1])]
    while len(edge) > 1:
        edge[-2:] = [edge[-2].merge(edge[-1])]
    return edge[0]


class Whole(Chunks):
    def __init__(self, table: Table) -> None:
        self._table = table

    def merged(self, job: Callable[[Table], Merged]) -> Merged:
        return job(self._table)


class Pieces(Chunks):
    """Chunks that `again` gives from the start, if there is such a function. They must all have the same columns."""

    def __init__(self, frames: Iterable[Any], again: Callable[[], Iterable[Any]] | None) -> None:
        tables = _tables(frames)
        if (first := next(tables, None)) is None:
            raise NnstdError(
                "There are no rows to fit on.", "If this is an iterator, it may have been used up already."
            )
        self.names = Names(first.names)
        self._unread: Iterator[Table] | None = chain(iter([first]), tables)
        self._again = again
        self._only_summary: TableSummary | None = None

    @contextmanager
    def repeatable_if(self, needed: bool) -> Iterator[None]:
        """Within the block, chunks that come only once are kept in a temporary file, if that is `needed`."""
        with ExitStack() as stack:
            if needed and self._again is None:
                self._keep_in(stack.enter_context(TemporaryFile(prefix="nnstd-")))
            yield

    def _keep_in(self, file: IO[bytes]) -> None:
        """Save the chunks as they pass, so that they can be read again."""

        def saved(tables: Iterable[Table]) -> Iterator[Table]:
            for table in tables:
                pickle.dump(table.frame, file, pickle.HIGHEST_PROTOCOL)
                yield table

        def again() -> Iterator[Any]:
            end = file.seek(0, 2)
            file.seek(0)
            while file.tell() < end:
                yield pickle.load(file)

        self._unread, self._again = saved(self._unread or ()), again

    def merged(self, job: Callable[[Table], Merged]) -> Merged:
        tables, self._unread = self._unread, None
        if tables is None:
            assert self._again is not None
            tables = _tables(self._again())
        return merge_all(map(job, map(self._checked, tables)))

    def _checked(self, table: Table) -> Table:
        if len(table.names) > len(self.names.names):
            new = show_some(name for name in table.names if name not in self.names.names)
            raise NnstdError(f"A later chunk has columns that the first lacks: {new}.", "Give all the same ones.")
        return table

    def summary(self, options: Options, counted: Collection[Hashable]) -> TableSummary:
        if self._again:
            return super().summary(options, counted)
        seen: Counter[Hashable] = Counter()
        open_kinds = [name for name, request in options.requests.items() if not request.options.forced]

        def summarize_next(table: Table) -> TableSummary:
            piece = summarize(table, options.requests, {name for name in open_kinds if seen[name] < SETTLING_VALUES})
            seen.update({name: column.present for name, column in piece.columns.items()})
            return piece

        self._only_summary = self._only_summary or self.merged(summarize_next)
        return self._only_summary


def _tables(chunks: Iterable[Any]) -> Iterator[Table]:
    for chunk in chunks:
        if not hasattr(chunk, "columns"):
            raise NnstdError(f"Each chunk must be a DataFrame, not {type(chunk).__name__}.")
        if (table := Table(chunk)).names or table.rows:
            yield table


def fit_table(table: Table, target: Columns, given: Mapping[str, Any], notices: Notices) -> Layout:
    return fit_layout(Whole(table), Options(table, target, given), notices)


def fit_repeatable(
    chunks: Callable[[], Iterable[Any]], target: Columns, given: Mapping[str, Any], notices: Notices
) -> Layout:
    """Fit on chunks that can be read again from the start, as those of a file can."""
    pieces = Pieces(chunks(), chunks)
    return fit_layout(pieces, Options(pieces.names, target, given), notices)


def fit_stream(chunks: Iterable[Any], target: Columns, given: Mapping[str, Any], notices: Notices) -> Layout:
    """Fit on chunks that come only once. They are kept in a temporary file if the fit may need them again."""
    pieces = Pieces(chunks, None)
    options = Options(pieces.names, target, given)
    with pieces.repeatable_if(options.may_learn or "time" in options.marks.values()):
        return fit_layout(pieces, options, notices)
