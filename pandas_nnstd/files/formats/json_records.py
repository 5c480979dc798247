"""Reads JSON objects whose keys are the columns: one to a line, or all in one array."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_nnstd.arrays import tiles
from pandas_nnstd.errors import NnstdError
from pandas_nnstd.files.encodings import as_utf8, codec_name, wrong_encoding
from pandas_nnstd.files.formats.typed import TypedSource
from pandas_nnstd.files.limits import (
    LARGEST_DOCUMENT,
    LONGEST_LINE,
    MOST_COLUMNS,
    MOST_SPARSE_KEYS,
    line_too_long,
    too_many_columns,
)
from pandas_nnstd.files.options import Given
from pandas_nnstd.files.packing import unpacked
from pandas_nnstd.storage.paths import AnyPath

Records: TypeAlias = list[dict[str, Any]]
_SUFFIXES = {".jsonl", ".ndjson"}
_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')
_ARRAY = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*(\{\s*"|\]\s*$)')
_BLOCK_BYTES, _BLOCK_RECORDS = 1 << 20, 10_000
_WITH_PANDAS = "Read it with pandas.read_json, and pass the frame or its chunks."
_RECORD = msgspec.json.Decoder(dict[str, Any])
_MIXED = pa.large_binary()  # holds each cell's JSON, so that a number beside words stays a number
_MISFITS = (pa.ArrowException, OverflowError)


class Block(NamedTuple):
    """Whole objects in UTF-8, with line breaks between them."""

    lines: bytes
    where: str


def named_as_json_lines(path: AnyPath) -> bool:
    return not _SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def is_json(path: AnyPath, start: bytes) -> bool:
    return named_as_json_lines(path) or bool(_OBJECT.match(start) or _ARRAY.match(start))


class JsonSource(TypedSource):
    """Any object may bring a new key or a first fraction, so the file is read once just for its columns and types."""

    path: AnyPath

    def __init__(self, path: AnyPath, given: Given, start: bytes) -> None:
        super().__init__(path)
        self._encoding, self._member, self._is_array = codec_name(given.encoding), given.sheet, _ARRAY.match(start)
        types: dict[str, pa.DataType] = {}
        rows = 0
        for block in self._blocks():
            records = self._parsed(block)
            for name, cells in self._columns_of(records).items():
                types[name] = _common_type(types.get(name, pa.null()), cells)
            rows += len(records)
            if len(types) > MOST_COLUMNS:
                raise too_many_columns("it").in_source(path)
        if not types:
            raise self.fault("it is empty.", "Check the export that made it.")
        self._is_flat = not any(
            "." in name or kind == _MIXED or pa.types.is_nested(kind) for name, kind in types.items()
        )
        if rows == 1 and not self._is_flat and not (self._is_array or named_as_json_lines(path)):
            raise self.fault("it is one JSON document, not JSON Lines.", _WITH_PANDAS)
        objects = {name[: dot.start()] for name in types for dot in re.finditer(r"\.", name)}
        self._describe(
            pa.schema(each for each in types.items() if each[0] not in objects or each[1] != pa.null()), rows
        )

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        for block in self._blocks():
            yield from self._cut(self._table(block).to_batches(), schema)

    def _table(self, block: Block) -> pa.Table:
        from pyarrow import json

        if self._is_flat:
            with suppress(pa.ArrowInvalid):  # Arrow is quicker, and stricter: about a key that is there twice, for one
                reading = json.ReadOptions(use_threads=False, block_size=len(block.lines) + 1)
                parsing = json.ParseOptions(self.schema, unexpected_field_behavior="ignore")  # an empty object
                return json.read_json(pa.BufferReader(block.lines), reading, parsing)
        records = self._parsed(block)
        columns = self._columns_of(records)
        arrays = [_array(columns.get(field.name), field.type, len(records)) for field in self.schema]
        return pa.Table.from_arrays(arrays, schema=self.schema)

    def _parsed(self, block: Block) -> Records:
        with self._json_faults(block.where):
            return _RECORD.decode_lines(block.lines.decode())

    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame:
        frame = super()._frame(table, start)
        for position in (at for at, kind in enumerate(table.schema.types) if kind == _MIXED):
            cells = (cell and msgspec.json.decode(cell) for cell in table.column(position).to_pylist())
            frame.isetitem(position, np.fromiter(cells, object, len(frame)))
        return frame

    def _columns_of(self, records: Records, prefix: str = "") -> dict[str, list[Any]]:
        """An object within an object gives columns such as `address.town`."""
        keys = dict.fromkeys(chain.from_iterable(records))
        if len(keys) > MOST_SPARSE_KEYS and 100 * sum(map(len, records)) < len(keys) * len(records):
            raise self.fault(
                f"{prefix[:-1] or 'it'} has over {MOST_SPARSE_KEYS:,} keys that few objects share, which is the limit.",
                "If those keys are data, write them as values.",
            )
        columns: dict[str, list[Any]] = {}
        for key in keys:
            cells = [record.get(key) for record in records]
            if dict in (types := set(map(type, cells))) and types <= {dict, type(None)}:
                found = self._columns_of([cell or {} for cell in cells], f"{prefix}{key}.")
            elif dict in types:
                raise self.fault(f"the key {prefix + key!r} has both objects and other values.", _WITH_PANDAS)
            else:
                found = {prefix + key: cells}
            for name in found.keys() & columns.keys():
                raise self.fault(f"two of its keys would both be the column {name!r}.", "Rename one of them.")
            columns |= found
        return columns

    def _blocks(self) -> Iterator[Block]:
        with unpacked(self.path, self._member) as (_, stream), self._json_faults("its array"):
            stream = as_utf8(stream, self._encoding)
            yield from self._in_array(stream) if self._is_array else self._in_lines(stream)

    def _in_array(self, stream: pa.NativeFile) -> Iterator[Block]:
        text = bytearray()
        while more := stream.read(_BLOCK_BYTES):
            text += more
            if len(text) > LARGEST_DOCUMENT:
                cause = f"it has over {LARGEST_DOCUMENT:,} bytes, which is the limit for an array."
                raise self.fault(cause, "Write it as JSON Lines.")
        items = msgspec.json.decode(text.removeprefix(codecs.BOM_UTF8), type=list[msgspec.Raw])
        for rows in tiles(len(items), _BLOCK_RECORDS) if items else ():
            yield Block(b"\n".join(items[rows]), f"items {rows.start + 1:,} to {min(rows.stop, len(items)):,}")

    def _in_lines(self, stream: pa.NativeFile) -> Iterator[Block]:
        first, pending = 1, b""
        while (more := stream.read(max(_BLOCK_BYTES, len(pending)))) or pending:
            pending += more
            if len(pending) > LONGEST_LINE and pending.find(b"\n", 0, LONGEST_LINE + 1) < 0:
                raise line_too_long(first).in_source(self.path)
            end = pending.rfind(b"\n") + 1 if more else len(pending)
            block, pending = pending[:end].removeprefix(codecs.BOM_UTF8), pending[end:]
            lines = range(first, first := first + block.count(b"\n") + (not more))
            if block.strip():
                yield Block(block, f"lines {lines.start:,} to {lines.stop - 1:,}")

    @contextmanager
    def _json_faults(self, where: str) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise wrong_encoding(self._encoding).in_source(self.path) from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise NnstdError(
                f"it cannot be read as JSON in {where} ({error}).",
                f"Each row must be an object with no NaN. {_WITH_PANDAS}",
                source=self.path,
            ) from None


def _common_type(known: pa.DataType, cells: list[Any]) -> pa.DataType:
    types = set(map(type, cells)) - {type(None)}
    if known == _MIXED or (len(types) > 1 and types != {int, float}):
        return _MIXED
    try:
        sample = [cells[0]] if type(cells[0]) in (str, float, bool) else cells  # whole numbers may overflow
        schemas = [pa.schema({"": kind}) for kind in (known, pa.array(sample).type)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except _MISFITS:
        return _MIXED


def _array(cells: list[Any] | None, kind: pa.DataType, rows: int) -> pa.Array:
    if cells is None or kind == pa.null():
        return pa.nulls(rows, kind)
    if kind == _MIXED:
        cells = [None if cell is None else msgspec.json.encode(cell) for cell in cells]
    try:
        return pa.array(cells, kind)
    except pa.ArrowInvalid:  # a long whole number, in a column that has fractions elsewhere
        return pa.array(cells).cast(kind, safe=False)
