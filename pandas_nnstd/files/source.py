"""What every kind of file offers to the verbs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError

Item = TypeVar("Item")
_CHUNK_CELLS = 2_000_000
_CHUNK_BYTES = 64 << 20


class Source(ABC):
    """A table in a file, which can be read any number of times. `watch` is told the share that has been read."""

    names: list[Hashable]
    schema: pa.Schema

    def __init__(self, path: Path) -> None:
        self.path = path
        self.attrs: dict[Hashable, Any] = {}
        self.watch: Callable[[float], object] = lambda share: None

    @property
    def chunk_rows(self) -> int:
        return min(max(_CHUNK_CELLS // max(1, len(self.names)), 256), 1 << 18)

    def chunks(self) -> Iterator[pd.DataFrame]:
        """At least one frame, even if there are no rows."""
        start = 0
        self.watch(0)
        for table, share in ahead(self._tables()):
            yield self._with_attrs(self._frame(table, start))
            start += table.num_rows
            self.watch(share)
        if not start:
            yield self.empty()

    def whole(self) -> pd.DataFrame:
        tables = [table for table, _ in self._tables()]
        return self._with_attrs(self._frame(pa.concat_tables(tables), 0)) if tables else self.empty()

    def empty(self) -> pd.DataFrame:
        return self._with_attrs(self._frame(self.schema.empty_table(), 0))

    def fault(self, problem: object) -> NnstdError:
        return NnstdError(f"{self.path}: {problem}")

    def _with_attrs(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs = self.attrs
        return frame

    @abstractmethod
    def _tables(self) -> Iterator[tuple[pa.Table, float]]:
        """Tables of `schema` that have rows, each with the share of the file that has been read."""

    @abstractmethod
    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame: ...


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


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Makes the next item on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
