"""Reads a Feather file, which is Arrow's own format."""

import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from pandas_nnstd.files.formats.typed import TypedSource
from pandas_nnstd.storage.footers import attrs_in

FEATHER = b"ARROW1\0"


class FeatherSource(TypedSource):
    _format = "Feather"

    def __init__(self, path: Path) -> None:
        from pyarrow import dataset  # slow to import

        super().__init__(path)
        with self._faults():
            table = dataset.dataset(path, format="feather")
            self.attrs, rows = attrs_in(table.schema), table.count_rows()
        self._describe(table.schema, rows)

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with self._faults(), pa.OSFile(os.fspath(self.paths[0])) as file:
            reader = pa.ipc.open_file(file)
            for number in range(reader.num_record_batches):
                batch = reader.get_batch(number)
                batch.validate(full=True)  # Arrow takes the bytes on trust, and damaged offsets would crash it
                yield from self._cut([batch], schema)
