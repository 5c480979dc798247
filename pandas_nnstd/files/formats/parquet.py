"""Reads a parquet file, or a folder of them."""

from collections.abc import Collection, Hashable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.files.formats.partitions import key_columns, partition_keys
from pandas_nnstd.files.formats.typed import TypedSource, index_columns, undescribed
from pandas_nnstd.files.limits import MOST_COLUMNS, too_many_columns
from pandas_nnstd.files.source import RowGroup, column_order
from pandas_nnstd.spec import Spec
from pandas_nnstd.storage.footers import INT96_UNIT, parquet_attrs, parquet_parts
from pandas_nnstd.storage.paths import AnyPath, arrow_file, full_name, part_of, read_size

_OPEN_COLUMN_BYTES = 3 << 20  # a dictionary, and a page both packed and unpacked, at the usual writers' sizes
_CODES, _CODE_BYTES = pa.dictionary(pa.int32(), pa.string()), 2


class ParquetSource(TypedSource):
    path: AnyPath
    _format = "one parquet table"

    def __init__(self, path: AnyPath) -> None:
        super().__init__(path)
        with self._faults():
            self._parts = parquet_parts(path)
            self._files = [part_of(path, part.path) for part in self._parts]
            self._pin(self._files)
            if any(len(part.physical_schema) > MOST_COLUMNS for part in self._parts):
                raise too_many_columns("it").in_source(path)
            schema, self._keys = self._schema_and_keys()
            # The footer's own count is 0 in the files of some writers.
            rows = sum(group.num_rows for part in self._parts for group in part.row_groups)
            self.attrs = parquet_attrs(path, self._parts, Spec.from_json)
        self._describe(schema, rows)

    def _schema_and_keys(self) -> tuple[pa.Schema, dict[str, pa.Array]]:
        # Parts that were written one by one differ where a column was all missing, or all whole numbers.
        schemas = [part.physical_schema for part in self._parts]
        schema = pa.unify_schemas(schemas, promote_options="permissive") if len(schemas) > 1 else schemas[0]
        named = [partition_keys(full_name(self.path), full_name(file)) for file in self._files]
        described = (schema.pandas_metadata or {}).get("columns", []) if any(named) else []
        keys = key_columns(named, {column["name"]: column["pandas_type"] for column in described})
        self._refuse_other_columns(keys)
        keys = {name: values for name, values in keys.items() if name not in schema.names}
        fields = [*schema, *(pa.field(name, values.type) for name, values in keys.items())]
        return undescribed(pa.schema(fields, schema.metadata), keys), keys

    def _refuse_other_columns(self, keys: Collection[str]) -> None:
        def own_columns(schema: pa.Schema) -> list[str]:
            index = index_columns(schema)
            return [name for name in schema.names if name not in index and name not in keys]

        wanted = own_columns(self._parts[0].physical_schema)
        for part, file in zip(self._parts[1:], self._files[1:], strict=True):
            try:
                column_order(own_columns(part.physical_schema), wanted, "it", str(self._files[0]), exactly=True)
            except NnstdError as error:
                raise error.in_source(file) from None

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        # A dataset's scanner would do this too, but it reads ahead without bound.
        for number in range(len(self._parts)):
            yield from self._part_batches(number, None, self.chunk_rows, schema, [])

    def _part_batches(
        self, number: int, groups: list[int] | None, height: int, schema: pa.Schema, coded: list[str]
    ) -> Iterator[pa.RecordBatch]:
        from pyarrow.parquet import ParquetFile

        part, keys = self._parts[number], {name: values[number : number + 1] for name, values in self._keys.items()}
        skipped = {field.name for field in schema if pa.types.is_null(field.type)}
        with (
            self._faults(),
            arrow_file(self._files[number], in_order=False) as opened,
            ParquetFile(
                opened,
                metadata=part.metadata,
                read_dictionary=coded,
                buffer_size=read_size(self.path),
                pre_buffer=False,
                coerce_int96_timestamp_unit=INT96_UNIT,
            ) as file,
        ):
            wanted = [name for name in part.physical_schema.names if name not in skipped] if skipped else None
            for batch in file.iter_batches(height, groups, wanted, use_threads=False):
                if not batch.schema.equals(schema):
                    batch = pa.RecordBatch.from_arrays([_column(batch, field, keys) for field in schema], schema=schema)
                yield batch

    def row_groups(self, unused: Collection[Hashable], labels: Collection[Hashable]) -> list[RowGroup]:
        schema = self._schema_without(unused)
        fields = (schema.field(at) for at, name in zip(self._columns, self.names, strict=True) if name in labels)
        text = {field.name for field in fields if field.type in (pa.string(), pa.large_string())}
        found, start = [], 0
        for number, part in enumerate(self._parts):
            for place, group in enumerate(map(part.metadata.row_group, range(part.metadata.num_row_groups))):
                columns = list(map(group.column, range(group.num_columns)))
                reader_bytes = sum(min(2 * each.total_uncompressed_size, _OPEN_COLUMN_BYTES) for each in columns)
                # Few labels are stored as codes, and to spell them out and find them again would take most of the time.
                coded = [
                    each.path_in_schema
                    for each in columns
                    if each.path_in_schema in text and each.total_uncompressed_size <= _CODE_BYTES * group.num_rows
                ]
                read = partial(self._read_group, number, place, start, schema, coded)
                found.append(RowGroup(group.num_rows, reader_bytes, read))
                start += group.num_rows
        return found

    def _read_group(
        self, number: int, group: int, start: int, schema: pa.Schema, coded: list[str], rows: range, height: int
    ) -> Iterator[pd.DataFrame]:
        fields = [field.with_type(_CODES) if field.name in coded else field for field in schema]
        schema, passed = undescribed(pa.schema(fields, schema.metadata), coded), 0
        with self._unchanged([self._files[number]]):
            for batch in self._part_batches(
                number, [group], height, schema, coded
            ):  # Arrow cannot start within a group
                first = max(rows.start - passed, 0)
                if first < batch.num_rows:
                    table = pa.Table.from_batches([batch[first : rows.stop - passed]], schema)
                    yield self._frame(table, start + passed + first)
                if (passed := passed + batch.num_rows) >= rows.stop:
                    return


def _column(batch: pa.RecordBatch, field: pa.Field, keys: dict[str, pa.Array]) -> pa.Array:
    """A column that the part holds, that its folder's name gives, or an index that only other parts store."""
    if pa.types.is_null(field.type):
        return pa.nulls(batch.num_rows)
    if batch.schema.get_field_index(field.name) >= 0:
        return batch.column(field.name).cast(field.type)
    if field.name in keys:
        return keys[field.name].take(np.zeros(batch.num_rows, np.int32))
    return pa.nulls(batch.num_rows, field.type)
