"""Writes frames that come in chunks to one parquet file, which has one type per column."""

import json
import shutil
from collections.abc import Collection, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.files.writing.cells import arrays_of, as_text, index_levels
from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.spec import Spec, layout_of
from pandas_nnstd.storage.footers import ATTRS_KEY, PARQUET_ATTRS

_OBJECT = np.dtype(object)
_MISFITS = (pa.ArrowException, OverflowError, TypeError)


def write_parquet(frames: Iterable[pd.DataFrame], path: Path, stored: pa.Schema, spec: Spec | None) -> None:
    """`stored` has the types that the source had. The frames are read once, even if a type must be widened."""
    from pyarrow.parquet import ParquetFile, ParquetWriter

    runs = groupby(_tables(iter(frames), stored, spec), attrgetter("schema.metadata", "schema"))
    for number, ((_, schema), tables) in enumerate(runs):
        with ExitStack() as stack:
            earlier: Iterable[pa.Table] = ()
            if number:
                copy = stack.enter_context(TemporaryFile(dir=path.resolve().parent))
                with path.open("rb") as written:
                    shutil.copyfileobj(written, copy)
                file = ParquetFile(copy)
                earlier = (_table(file.read_row_group(at).columns, schema) for at in range(file.num_row_groups))
            writer = stack.enter_context(ParquetWriter(path, schema, use_dictionary=_repetitive(schema, spec)))
            pool = stack.enter_context(ThreadPoolExecutor(1))
            writing = pool.submit(int)
            for table in chain(earlier, tables):
                writing.result()
                writing = pool.submit(writer.write_table, table)
            writing.result()


class _Column:
    """The pandas dtype and the Arrow type that hold all of a column's chunks so far."""

    def __init__(self, array: Any, stored: pa.DataType | None) -> None:
        # One chunk cannot show what a column of objects holds, but a source with types has said so.
        self._stored = stored if array.dtype == object and stored != TEXT else None
        self.dtype, self.type = array.dtype, _settled(self._cells(array).type)
        self._has_values = self._has_missing = False

    def take(self, array: Any) -> pa.Array:
        """The array's cells. The types grow to hold them: integers may meet a fraction, and numbers a word."""
        cells = self._cells(array)
        has_values = cells.null_count < len(cells)
        if array.dtype.kind in "fiu" and self.dtype.kind in "fiu":
            if array.dtype != self.dtype:
                both = pd.concat([pd.Series([0], dtype=self.dtype), pd.Series([0], dtype=array.dtype)]).dtype
                self.dtype = getattr(both, "numpy_dtype", both) if both.kind == "f" else both
                self.type = pa.from_numpy_dtype(getattr(self.dtype, "numpy_dtype", self.dtype))
        elif has_values and not self._has_values:
            self.dtype, self.type = array.dtype, _settled(cells.type)
        elif has_values and (own := _settled(cells.type)) != self.type:
            self.dtype, self.type = _OBJECT, _common(self.type, own)
        self._has_values, self._has_missing = self._has_values or has_values, self._has_missing or cells.null_count > 0
        if self._has_missing and isinstance(self.dtype, np.dtype) and self.dtype.kind in "iub":
            self.dtype = pd.array(np.zeros(0, self.dtype)).dtype  # its nullable twin
        return cells

    def _cells(self, array: Any) -> pa.Array:
        if array.dtype != object:
            whole = isinstance(array, np.ndarray) and array.dtype.kind == "f" and not np.isnan(array).any()
            return pa.array(array, from_pandas=not whole)  # numpy looks for gaps faster than Arrow
        with suppress(*_MISFITS):
            return pa.array(array, self._stored, from_pandas=True)
        return as_text(array)


def _tables(frames: Iterator[pd.DataFrame], stored: pa.Schema, spec: Spec | None) -> Iterator[pa.Table]:
    """Each frame under a schema that holds all the frames up to it."""
    first = next(frames)
    levels, sample = index_levels(first), first.iloc[:0].copy()
    types = dict(zip(stored.names, stored.types, strict=True))
    names = [*first.columns, *first.index.names[:levels]]
    columns = [_Column(array, types.get(name)) for array, name in zip(arrays_of(first, levels), names, strict=True)]
    frames = chain(iter([first]), frames)
    del first
    known = schema = None
    for frame in frames:
        cells = [column.take(array) for column, array in zip(columns, arrays_of(frame, levels), strict=True)]
        if (now := [(column.dtype, column.type) for column in columns]) != known:
            known, schema = now, _schema(sample, columns, levels, spec)
        yield _table(cells, schema)


def _settled(kind: pa.DataType) -> pa.DataType:
    """A type with room for what later chunks commonly bring."""
    if pa.types.is_null(kind):
        return TEXT
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _settled(kind.value_type), kind.ordered)
    if pa.types.is_decimal(kind):
        return pa.decimal128(38, kind.scale if kind.precision - kind.scale > 20 else max(kind.scale, 18))
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _common(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    try:
        return pa.unify_schemas([pa.schema({"": one}), pa.schema({"": other})], promote_options="permissive").types[0]
    except pa.ArrowException:
        return TEXT


def _schema(sample: pd.DataFrame, columns: list[_Column], levels: int, spec: Spec | None) -> pa.Schema:
    sample = sample.copy()
    sample.attrs = {}
    for position, (dtype, column) in enumerate(zip(sample.dtypes, columns, strict=False)):
        # pandas cannot read its own note of a dtype such as list<item: string>[pyarrow].
        noted = _OBJECT if pa.types.is_nested(column.type) else column.dtype
        if noted != dtype:
            sample.isetitem(position, pd.Series(index=sample.index, dtype=noted))  # type: ignore[arg-type]
    inferred = pa.Schema.from_pandas(sample, preserve_index=bool(levels))
    features = set(spec.feature_names if spec else ())  # they have no gaps, and saying so spares the writer a pass
    fields = [
        pa.field(name, column.type, nullable=name not in features)
        for name, column in zip(inferred.names, columns, strict=True)
    ]
    attrs = {PARQUET_ATTRS: json.dumps({ATTRS_KEY: spec.to_json()})} if spec else {}
    return pa.schema(fields, {**inferred.metadata, **attrs})


def _table(columns: Iterable[Any], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_arrays(list(map(_fitted, columns, schema)), schema=schema)


def _fitted(cells: Any, field: pa.Field) -> Any:
    if cells.type == field.type:
        return cells
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), field.type)
    if field.type == TEXT and not pa.types.is_large_string(cells.type):
        return as_text(cells.to_pylist())
    try:
        return cells.cast(field.type)
    except pa.ArrowException as error:
        raise NnstdError(f"it does not fit one parquet type ({error}).", "Write CSV.", field.name) from None


def _repetitive(schema: pa.Schema, spec: Spec | None) -> Collection[Hashable]:
    """The columns that a dictionary shrinks. On scaled numbers, trying one doubles the time."""
    layout = layout_of(spec) if spec else None
    fields = layout.fields if layout else []
    scaled = {
        name for field in fields if field.classes is None for name in field.outputs[: field.spans[-1].outputs.stop]
    }
    return [name for name in schema.names if name not in scaled]
