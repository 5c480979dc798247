"""What the sources share whose columns come with Arrow types: parquet, Feather, JSON Lines and Arrow streams."""

import json
from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError, Option, Phrase
from pandas_nnstd.files.limits import MOST_COLUMNS, too_many_columns
from pandas_nnstd.files.source import TableSource, gathered
from pandas_nnstd.tables.table import as_frame

_DASK_UNNAMED = "__null_dask_index__"
_CONVERSION_FAULTS = (pa.ArrowException, ValueError, TypeError, OverflowError)


class TypedSource(TableSource):
    _format = "a table"  # as a message names it

    def _describe(self, schema: pa.Schema, rows: int | None) -> None:
        """Take note of the table's columns, and of its rows where their number is known."""
        if len(schema) > MOST_COLUMNS:
            raise too_many_columns("it").in_source(self.path)
        self.schema, self._rows = schema, rows
        index = index_columns(schema)
        self._range = self._stored_range(index)
        self._columns = [at for at, name in enumerate(schema.names) if name not in index]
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
        return pd.RangeIndex(2**62)

    def _schema_without(self, unused: Collection[Hashable]) -> pa.Schema:
        """The columns in `unused` have no type and no values there, since pandas may have no form for them."""
        fields = list(self.schema)
        skipped = [at for at, name in zip(self._columns, self.names, strict=True) if name in unused]
        for at in skipped:
            fields[at] = pa.field(fields[at].name, pa.null())
        return undescribed(pa.schema(fields, self.schema.metadata), [fields[at].name for at in skipped])

    def _tables(self, unused: Collection[Hashable]) -> Iterator[tuple[pa.Table, float]]:
        schema, done = self._schema_without(unused), 0
        for table in gathered(self._batches(schema), self.chunk_rows):
            done += table.num_rows
            yield table.replace_schema_metadata(schema.metadata), done / (self._rows or float("inf"))

    @abstractmethod
    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """The rows under `schema`, which is what `_schema_without` gave."""

    def _cut(self, batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Batches of any length and with all their values, as `_batches` gives them."""
        for batch in batches:
            for start in range(0, batch.num_rows, self.chunk_rows):
                part = batch.slice(start, self.chunk_rows)
                columns = zip(part.columns, schema.types, strict=True)
                arrays = [pa.nulls(len(cells)) if pa.types.is_null(kind) else cells for cells, kind in columns]
                yield pa.RecordBatch.from_arrays(arrays, schema=schema)

    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame:
        try:
            frame = as_frame(table, self.shares_memory)
        except _CONVERSION_FAULTS as error:
            raise NnstdError(
                f"pandas cannot hold its values ({error}).",
                Phrase("Call fit on this source with that column in {}, or give it another type.", Option("drop")),
                column=next((name for name in table.column_names if not _converts(table.select([name]))), None),
                source=self.path,
            ) from None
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
            if "Exceeded size limit" in str(error):  # of a parquet footer; Arrow has no class for this
                raise too_many_columns("it").in_source(self.path) from None
            raise self.fault(f"it cannot be read as {self._format} ({error}).", "Write it again.") from None


def index_columns(schema: pa.Schema) -> list[Any]:
    return list((schema.pandas_metadata or {}).get("index_columns", []))


def undescribed(schema: pa.Schema, names: Collection[str]) -> pa.Schema:
    """`schema` without the dtypes that pandas noted for `names`, whose types are no longer those."""
    if not names or (noted := schema.pandas_metadata) is None:
        return schema
    forgotten = set(names)
    noted["columns"] = [each for each in noted["columns"] if each.get("field_name", each["name"]) not in forgotten]
    return schema.with_metadata({**schema.metadata, b"pandas": json.dumps(noted)})


def _converts(table: pa.Table) -> bool:
    try:
        as_frame(table.replace_schema_metadata())
    except _CONVERSION_FAULTS:
        return False
    return True
