"""Reads a parquet file, or a folder of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from pandas_nnstd.files.source import Source, gathered
from pandas_nnstd.storage import parquet_attrs, parquet_dataset

_DASK_UNNAMED = "__null_dask_index__"


class ParquetSource(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._faults():
            dataset = parquet_dataset(path)
            self._parts = list(dataset.get_fragments())
            # Parts that were written one by one differ where a column was all missing, or all whole numbers.
            schemas = [dataset.schema, *(part.physical_schema for part in self._parts)]
            self.schema = pa.unify_schemas(schemas, promote_options="permissive")
            self._rows = sum(part.metadata.num_rows for part in self._parts)
        self.attrs = parquet_attrs(path, self._parts)
        index = (self.schema.pandas_metadata or {}).get("index_columns", [])
        self._range = self._stored_range(index)
        self._columns = [at for at, name in enumerate(self.schema.names) if name not in index]
        self.names = list(self.empty().columns)

    def _stored_range(self, stored: list[Any]) -> pd.RangeIndex | None:
        """The index, unless it is kept in columns."""
        if any(name in self.schema.names for name in stored):
            return None
        for kept in stored:
            if isinstance(kept, dict):
                index = pd.RangeIndex(kept["start"], kept["stop"], kept["step"], name=kept["name"])
                if len(index) == self._rows:
                    return index
        return pd.RangeIndex(self._rows)

    def _tables(self) -> Iterator[tuple[pa.Table, float]]:
        done = 0
        with self._faults():
            for table in gathered(self._batches(), self.chunk_rows):
                done += table.num_rows
                yield table, done / self._rows

    def _batches(self) -> Iterator[pa.RecordBatch]:
        from pyarrow.dataset import get_partition_keys
        from pyarrow.parquet import ParquetFile

        # A dataset's scanner would do this too, but it reads ahead without bound.
        for part in self._parts:
            keys = get_partition_keys(part.partition_expression)
            with ParquetFile(part.path, buffer_size=1 << 16, pre_buffer=False) as file:
                for batch in file.iter_batches(self.chunk_rows, use_threads=False):
                    if not batch.schema.equals(self.schema):
                        arrays = [_column(batch, field, keys) for field in self.schema]
                        batch = pa.RecordBatch.from_arrays(arrays, schema=self.schema)
                    yield batch

    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame:
        table = table.replace_schema_metadata(self.schema.metadata)
        frame: pd.DataFrame = table.to_pandas(use_threads=False)
        for position, column in enumerate(map(table.column, self._columns)):
            # pandas turns integers with gaps into floats, which cannot hold a long id.
            if pa.types.is_integer(column.type) and column.null_count and frame.dtypes.iloc[position].kind == "f":
                nullable: Any = pd.api.types.pandas_dtype(str(column.type).replace("u", "U").replace("i", "I"))
                frame.isetitem(position, nullable.__from_arrow__(column))
        if self._range is not None:
            frame.index = self._range[start : start + table.num_rows]
        elif frame.index.name == _DASK_UNNAMED:
            frame.index.name = None
        return frame

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None) is not None:
                raise
            raise self.fault(f"it cannot be read as one parquet table ({error}). Write it again.") from None


def _column(batch: pa.RecordBatch, field: pa.Field, keys: dict[str, Any]) -> pa.Array:
    """A column that the part holds, that its folder's name gives, or that only other parts have."""
    if field.name in batch.schema.names:
        return batch.column(field.name).cast(field.type)
    return pa.repeat(pa.scalar(keys.get(field.name), field.type), batch.num_rows)
