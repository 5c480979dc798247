"""Sources that are not files: frames, and anything that gives an Arrow stream."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from pandas_nnstd.arrays import tiles
from pandas_nnstd.errors import NnstdError
from pandas_nnstd.files.formats.typed import TypedSource
from pandas_nnstd.files.source import Source, column_order
from pandas_nnstd.storage.footers import attrs_in
from pandas_nnstd.tables.table import as_frame


class FramesSource(Source):
    """Frames or Arrow tables that have the same columns. Only those in a list or the like can be read again."""

    def __init__(self, chunks: Iterable[Any], shares_memory: bool) -> None:
        super().__init__()
        self.shares_memory = shares_memory
        self._chunks, self.repeatable = chunks, isinstance(chunks, Sequence)
        frames = self._frames()
        if (first := next(frames, None)) is None:
            raise NnstdError("There are no rows.", "If this is an iterator, it may have been used up already.")
        self.names, self.attrs, self._empty = list(first.columns), first.attrs, first.iloc[:0].copy()
        self._unread: Iterator[pd.DataFrame] | None = chain(iter([first]), frames)

    def _frames(self) -> Iterator[pd.DataFrame]:
        for chunk in self._chunks:
            if isinstance(chunk, pd.Series) or not hasattr(chunk, "columns"):
                raise NnstdError(f"Each chunk must be a DataFrame or an Arrow table, not {type(chunk).__name__}.")
            if (frame := as_frame(chunk, self.shares_memory)).shape != (0, 0):
                yield frame

    def chunks(self, unused: Collection[Hashable] = ()) -> Iterator[pd.DataFrame]:
        frames, self._unread = self._unread or self._frames(), None
        for frame in frames:
            if list(frame.columns) != self.names:
                order = column_order(list(frame.columns), self.names, "A later chunk", "the first")
                frame = frame.iloc[:, order].set_axis(self._empty.columns, axis=1)
            if len(frame) <= self.chunk_rows:
                yield frame
            else:
                yield from (frame.iloc[rows] for rows in tiles(len(frame), self.chunk_rows))

    def empty(self) -> pd.DataFrame:
        return self._empty


class ArrowSource(TypedSource):
    """A table or a query gives a new stream each time that it is asked. A reader gives its rows once."""

    reads_ahead = False  # a database's connection may belong to the thread that made it

    def __init__(self, data: Any) -> None:
        super().__init__(None)
        self._data, self.repeatable = data, not isinstance(data, Iterator)
        self._reader, self._unread = self._stream(), True
        self._counted: int | None = None
        self.attrs = attrs_in(self._reader.schema)
        self._describe(self._reader.schema, data.num_rows if isinstance(data, pa.Table) else None)

    def _stream(self) -> pa.RecordBatchReader:
        try:
            return pa.RecordBatchReader.from_stream(self._data)
        except pa.ArrowInvalid as error:
            kind = type(self._data).__name__
            raise NnstdError(f"This {kind} is not a table ({error}).", "Pass a frame that holds it.") from None

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        if not self._unread:
            self.close()
            self._reader = self._stream()
        self._unread, rows = False, 0
        for batch in self._cut(self._reader, schema):
            rows += batch.num_rows
            yield batch
        if self._counted not in (None, rows):
            raise NnstdError(
                f"The source gave {self._counted:,} rows, and then {rows:,} when it was read again.",
                "Pass pyarrow.RecordBatchReader.from_stream(source), which is read only once.",
            )
        self._counted = rows

    def close(self) -> None:
        self._reader.close()  # DuckDB takes no other query while one is half read
