"""Reads JSON Lines: an object to a line, whose keys are the columns."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.files.encodings import as_utf8, codec_name, wrong_encoding
from pandas_nnstd.files.formats.typed import TypedSource
from pandas_nnstd.files.limits import LONGEST_LINE, MOST_COLUMNS, line_too_long, too_many_columns
from pandas_nnstd.files.options import Given
from pandas_nnstd.files.packing import unpacked
from pandas_nnstd.parsing.labels import TEXT

_SUFFIXES = {".jsonl", ".ndjson"}
_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')
_BLOCK_BYTES = 1 << 20
_WITH_PANDAS = "Read it with pandas.read_json, and pass the frame or its chunks."


def named_as_json_lines(path: Path) -> bool:
    return not _SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def is_json_lines(path: Path, start: bytes) -> bool:
    return named_as_json_lines(path) or _OBJECT.match(start) is not None


class JsonLinesSource(TypedSource):
    """Any line may bring a new key or a first fraction, so the file is read once just for its columns and types."""

    def __init__(self, path: Path, given: Given) -> None:
        super().__init__(path)
        self._encoding, self._member = codec_name(given.encoding), given.sheet
        found, rows = pa.schema([]), 0
        for lines, block in self._blocks():
            with self._faults_in(lines):
                table = _parsed(block, None)
                own = pa.schema(_with_dates_as_text(pa.struct(table.schema)))
                found = pa.unify_schemas([found, own], promote_options="permissive")
            rows += table.num_rows
            if len(found) > MOST_COLUMNS:
                raise too_many_columns("it").in_source(path)
        if not found:
            raise self.fault("it is empty.", "Check the export that made it.")
        if rows == 1 and any(map(pa.types.is_nested, found.types)) and not named_as_json_lines(path):
            raise self.fault("it is one JSON document, not JSON Lines.", _WITH_PANDAS)
        self._nested = found
        self._describe(_flattened(found.empty_table()).schema, rows)

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        for lines, block in self._blocks():
            with self._faults_in(lines):
                table = _flattened(_parsed(block, self._nested))
            yield from self._cut(table.to_batches(), schema)

    def _blocks(self) -> Iterator[tuple[range, bytes]]:
        """Whole lines of UTF-8, with their numbers."""
        first, pending = 1, b""
        with unpacked(self.paths[0], self._member) as (_, stream), self._faults_in(range(0)):
            stream = as_utf8(stream, self._encoding)
            while (more := stream.read(max(_BLOCK_BYTES, len(pending)))) or pending:
                pending += more
                if len(pending) > LONGEST_LINE and pending.find(b"\n", 0, LONGEST_LINE + 1) < 0:
                    raise line_too_long(first).in_source(self.path)
                end = pending.rfind(b"\n") + 1 if more else len(pending)
                block, pending = pending[:end].removeprefix(codecs.BOM_UTF8), pending[end:]
                lines = range(first, first := first + block.count(b"\n") + (not more))
                if block.decode().strip():  # which also finds a wrong encoding, as not every Arrow does
                    yield lines, block

    @contextmanager
    def _faults_in(self, lines: range) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise wrong_encoding(self._encoding).in_source(self.path) from None
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise NnstdError(
                f"it cannot be read as JSON Lines in lines {lines.start:,} to {lines.stop - 1:,} ({error}).",
                f"Each line must be an object with no NaN, and each key must keep to one type. {_WITH_PANDAS}",
                source=self.path,
            ) from None


def _parsed(block: bytes, schema: pa.Schema | None) -> pa.Table:
    from pyarrow import json

    reading = json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    return json.read_json(pa.BufferReader(block), reading, json.ParseOptions(explicit_schema=schema))


def _with_dates_as_text(kind: pa.DataType) -> pa.DataType:
    """Arrow would drop a date's offset, and only where all of its neighbours are dates too."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_dates_as_text(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_with_dates_as_text(kind.value_type))
    return TEXT if pa.types.is_timestamp(kind) else kind


def _flattened(table: pa.Table) -> pa.Table:
    """An object within an object gives columns such as `address.town`."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table
