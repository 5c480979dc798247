"""What every source offers to the verbs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError, NnstdWarning, Words, show_some
from pandas_nnstd.storage.paths import AnyPath, version
from pandas_nnstd.tables.table import Names

Item = TypeVar("Item")
_CHUNK_CELLS = 2_000_000
_CHUNK_BYTES = 64 << 20


class RowGroup(NamedTuple):
    """Rows that can be read without those before them, at the cost of `reader_bytes` while they are open.

    `read(rows, height)` gives a range of them as frames of up to `height` rows.
    """

    rows: int
    reader_bytes: int
    read: Callable[[range, int], Iterator[pd.DataFrame]]


def _unwatched(share: float) -> None:
    pass


class Source(ABC):
    """A table that comes in chunks. `watch` is told the share that has been read."""

    names: list[Hashable]
    schema: pa.Schema = pa.schema([])  # the types in which the columns are stored, where they are known
    repeatable = True  # whether `chunks` may be called more than once
    shares_memory = True  # as in `as_frame`
    doubt: NnstdWarning | None = None  # why a file that lies beside this one was not used

    def __init__(self, path: AnyPath | None = None) -> None:
        self.path = path
        self.paths = [path] if path else []  # all that an output must not replace
        self.attrs: dict[Hashable, Any] = {}
        self.watch: Callable[[float], object] = _unwatched

    @property
    def chunk_rows(self) -> int:
        return min(max(_CHUNK_CELLS // max(1, len(self.names)), 256), 1 << 18)

    @abstractmethod
    def chunks(self, unused: Collection[Hashable] = ()) -> Iterator[pd.DataFrame]:
        """At least one frame, even if there are no rows. The columns named in `unused` may come without values."""

    @abstractmethod
    def empty(self) -> pd.DataFrame: ...

    def whole(self) -> pd.DataFrame:
        return joined_frames(list(self.chunks()))

    def row_groups(self, unused: Collection[Hashable], labels: Collection[Hashable]) -> list[RowGroup] | None:
        """None where the rows can only be read from the start. The columns in `labels` may come as categories."""
        return None

    def close(self) -> None:
        """Let go of what stays open between passes."""
        return

    def fault(self, cause: Words, remedy: Words) -> NnstdError:
        return NnstdError(cause, remedy, source=self.path)


class TableSource(Source):
    """A source that is read as Arrow tables. A file must stay as it was when it was opened."""

    reads_ahead = True

    def __init__(self, path: AnyPath | None) -> None:
        super().__init__(path)
        self._pin(self.paths)

    def chunks(self, unused: Collection[Hashable] = ()) -> Iterator[pd.DataFrame]:
        start, tables = 0, self._tables(unused)
        self.watch(0)
        with self._unchanged():
            for table, share in ahead(tables) if self.reads_ahead else tables:
                yield self._with_attrs(self._frame(table, start))
                start += table.num_rows
                self.watch(share)
        if not start:
            yield self.empty()

    def whole(self) -> pd.DataFrame:
        with self._unchanged():
            tables = [table for table, _ in self._tables(())]
        return self._with_attrs(self._frame(pa.concat_tables(tables), 0)) if tables else self.empty()

    def empty(self) -> pd.DataFrame:
        no_rows = [pa.nulls(0, kind) for kind in self.schema.types]  # `empty_table` cannot build every type
        return self._with_attrs(self._frame(pa.Table.from_arrays(no_rows, schema=self.schema), 0))

    def _pin(self, files: Iterable[AnyPath]) -> None:
        """Note the state of `files` before they are first read, so that no later pass reads another table."""
        self._versions = {file: version(file) for file in files}

    @contextmanager
    def _unchanged(self, files: Collection[AnyPath] = ()) -> Iterator[None]:
        """Watches `files`, or else all of the source's."""
        self._refuse_changes(files)
        try:
            yield
        except (NnstdError, OSError):  # a change is then the likelier cause
            self._refuse_changes(files)
            raise
        self._refuse_changes(files)

    def _refuse_changes(self, files: Collection[AnyPath]) -> None:
        if any(version(file) != self._versions[file] for file in files or self._versions):
            raise self.fault("it changed while it was being read.", "Run this again when nothing is writing to it.")

    def _with_attrs(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs = self.attrs
        return frame

    @abstractmethod
    def _tables(self, unused: Collection[Hashable]) -> Iterator[tuple[pa.Table, float]]:
        """Tables of `schema` that have rows, each with the share of the file that has been read."""

    @abstractmethod
    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame: ...


def column_order(
    names: Sequence[Hashable], wanted: Sequence[Hashable], piece: str, first: str, exactly: bool = False
) -> list[int]:
    """Where each of the first piece's columns stands in a later piece of the table, which must have just those."""
    if list(names) == list(wanted):
        return list(range(len(names)))
    found = list(map(Names(names).exactly, wanted)) if exactly else Names(names).find(wanted)
    order = [position for position in found if position is not None]
    if new := sorted(set(range(len(names))) - set(order)):
        cause = f"{piece} has columns that {first} lacks: {show_some(names[position] for position in new)}."
    elif len(order) < len(wanted):
        absent = (name for name, position in zip(wanted, found, strict=True) if position is None)
        cause = f"{piece} lacks the columns {show_some(absent)}, which {first} has."
    else:
        return order
    raise NnstdError(cause, "Give all the same ones.")


def counts_rows(index: "pd.Index[Any]") -> bool:
    return isinstance(index, pd.RangeIndex) and (index.start, index.step, index.name) == (0, 1, None)


def joined_frames(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Frames that each count their rows from 0, as those of a query do, are counted through."""
    joined = pd.concat(frames, ignore_index=all(counts_rows(frame.index) for frame in frames))
    joined.attrs = frames[0].attrs
    return joined


def gathered(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Small batches, joined until they have `rows` rows or enough bytes."""
    held: list[pa.RecordBatch] = []
    count = size = 0
    for batch in batches:
        held.append(batch)
        count, size = count + batch.num_rows, size + batch.get_total_buffer_size()
        if count >= rows or (count and size >= _CHUNK_BYTES):
            table, held, count, size = pa.Table.from_batches(held), [], 0, 0
            yield table
    if count:
        yield pa.Table.from_batches(held)


def ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """Makes the next item on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
