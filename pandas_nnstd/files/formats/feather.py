"""Reads Arrow's own formats: Feather, and a stream that was saved to a file."""

from collections.abc import Iterator

import pyarrow as pa

from pandas_nnstd.files.formats.typed import TypedSource
from pandas_nnstd.storage.footers import attrs_in
from pandas_nnstd.storage.paths import AnyPath, arrow_dataset, arrow_file

FEATHER = b"ARROW1\0"
ARROW_STREAM = b"\xff\xff\xff\xff"


class FeatherSource(TypedSource):
    path: AnyPath
    _format = "Feather"

    def __init__(self, path: AnyPath, is_stream: bool) -> None:
        super().__init__(path)
        self._is_stream = is_stream
        with self._faults(), arrow_file(path) as file:
            schema = self._reader(file).schema
            rows = None if is_stream else arrow_dataset(path, "feather").count_rows()
            self.attrs = attrs_in(schema)
        self._describe(schema, rows)

    def _reader(self, file: pa.NativeFile) -> pa.RecordBatchStreamReader | pa.RecordBatchFileReader:
        return pa.ipc.open_stream(file) if self._is_stream else pa.ipc.open_file(file)

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with self._faults(), arrow_file(self.path) as file:
            reader = self._reader(file)
            for batch in reader if self._is_stream else map(reader.get_batch, range(reader.num_record_batches)):
                batch.validate(full=True)  # Arrow takes the bytes on trust, and damaged offsets would crash it
                yield from self._cut([batch], schema)
