"""Reads CSV and its relatives with every cell as text, so that the spec alone decides each type."""

import codecs
import io
import warnings
from collections.abc import Collection, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import reduce
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.errors import NnstdError, NnstdWarning, Option, Phrase
from pandas_nnstd.files.csv.blocks import NeedsCare, row_blocks
from pandas_nnstd.files.csv.dialect import sniff
from pandas_nnstd.files.csv.footer import TAIL_ROWS, refuse_footer, without_last_records, without_last_rows
from pandas_nnstd.files.csv.records import Record
from pandas_nnstd.files.csv.rows import RowFitter
from pandas_nnstd.files.csv.second_table import refusing_second_table, watching_for_second_table
from pandas_nnstd.files.encodings import as_utf8, codec_name, holds_nul, wrong_encoding
from pandas_nnstd.files.limits import LONGEST_LINE, bounded_lines
from pandas_nnstd.files.options import Given
from pandas_nnstd.files.packing import unpacked
from pandas_nnstd.files.source import TableSource, ahead, gathered
from pandas_nnstd.parsing.labels import TEXT, text_bytes
from pandas_nnstd.storage.paths import AnyPath
from pandas_nnstd.tables.conventions import Conventions
from pandas_nnstd.tables.table import text_dtype

_HEAD_LINES, _HEAD_CHARACTERS, _FEWEST_HEAD_LINES = 5000, 2_000_000, 20
_MOST_HEAD_LINES = 200_000  # with the blank ones
_BLOCK_BYTES = 1 << 19
_CAREFUL_CELLS = 200_000
_UNNAMED_INDEX = ""


class TextSource(TableSource):
    path: AnyPath

    def __init__(self, path: AnyPath, given: Given, wrote_index: bool = False) -> None:
        """`wrote_index` says that the file is ours, so that a first column with no name is always an index."""
        super().__init__(path)
        self._given, self._encoding = given, codec_name(given.encoding)
        with self._faults():
            head, is_all = self._head()
            self._dialect = sniff(list(self._unskipped(iter(head))), given, is_all)
        self._block_bytes = min(max(_BLOCK_BYTES, 256 * len(head[-1])), 8 * _BLOCK_BYTES)
        header = self._dialect.header
        self._lines_above = header.end
        while self._lines_above + 1 in given.skip_lines and self._lines_above < len(head):
            self._lines_above += 1
        self._header_bytes = len("".join(head[: self._lines_above]).encode(errors="replace"))
        self._kept = [at for at, name in enumerate(header.names) if name is not None]
        names = list(header.names)
        if names[0] == _UNNAMED_INDEX and header.first_is_data and not wrote_index:
            names[0] = "Unnamed: 0" + ".1" * ("Unnamed: 0" in names)
        self.schema = pa.schema([(names[at], TEXT) for at in self._kept])
        self._indexed = names[0] == _UNNAMED_INDEX
        self._may_hold_two_tables = not given.header and bool(header.value_columns)
        if header.is_absent:
            remedy = Phrase("Name them with {}. If it is the header, pass {}.", Option("names"), Option("header", True))
            cause = "its first line was read as data, and its columns are numbered."
            warnings.warn(NnstdWarning(cause, remedy, source=path), stacklevel=1)
        numbered = header.is_absent or (given.header is False and given.names is None)
        self.names = list(range(len(self._kept))) if numbered else self.schema.names[self._indexed :]
        self.attrs |= Conventions.of_text_file(self._dialect.sep).as_attrs()

    def whole(self) -> pd.DataFrame:
        frame = super().whole()
        if self._indexed and not frame.index.hasnans and frame.index.str.fullmatch(r"(?:0|[1-9][0-9]{0,17})").all():
            frame.index = frame.index.astype("int64")
        return frame

    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame:
        dtype = text_dtype()
        arrays = [dtype.__from_arrow__(column) for column in table.columns]
        index = pd.Index(arrays.pop(0)) if self._indexed else pd.RangeIndex(start, start + table.num_rows)
        frame = pd.DataFrame(dict(enumerate(arrays)), copy=False)
        frame.index, frame.columns = index, pd.Index(self.names)
        return frame

    def _tables(self, unused: Collection[Hashable]) -> Iterator[tuple[pa.Table, float]]:
        tail = self.schema.empty_table()
        with self._faults():
            for table, share in self._rows():
                if (table := self._without_headers(table)).num_rows:
                    tail = pa.concat_tables([tail, table])
                    tail = tail.slice(max(0, tail.num_rows - TAIL_ROWS))
                    yield table, share
            refuse_footer(tail, self._given.skip_footer)

    def _rows(self) -> Iterator[tuple[pa.Table, float]]:
        """Arrow reads for as long as it can; Python's parser takes over from the row where it stopped."""
        done = 0
        skips_rows = max(self._given.skip_lines, default=0) > self._lines_above
        if not (self._dialect.alignment or self._dialect.quoting.escape or skips_rows):
            try:
                with self._open() as (file, stream):
                    tables = self._read_quickly(as_utf8(stream, self._encoding))
                    for table in without_last_rows(tables, self._given.skip_footer or 0):
                        done += table.num_rows
                        yield table, file.tell() / file.size()
                return
            except (pa.ArrowInvalid, NeedsCare):
                pass
        yield from self._read_carefully(done)

    def _read_quickly(self, stream: pa.NativeFile) -> Iterator[pa.Table]:
        kept = set(self._kept)
        for table in gathered(self._parsed_blocks(stream), self.chunk_rows):
            columns = list(map(self._trimmed, table.columns, range(table.num_columns)))
            if any(column.null_count < len(column) for at, column in enumerate(columns) if at not in kept):
                raise NeedsCare
            table = pa.Table.from_arrays([columns[at] for at in self._kept], schema=self.schema)
            if all(column.null_count for column in table.columns):
                table = table.filter(reduce(pc.or_, (column.is_valid() for column in table.columns)))
            yield table

    def _parsed_blocks(self, stream: pa.NativeFile) -> Iterator[pa.RecordBatch]:
        from pyarrow import csv

        dialect = self._dialect
        places = [str(at) for at in range(dialect.cells)]
        reading = csv.ReadOptions(use_threads=False, block_size=2 * LONGEST_LINE, column_names=places)
        parsing = csv.ParseOptions(
            delimiter=dialect.sep, quote_char=dialect.quoting.quote or False, newlines_in_values=True
        )
        converting = csv.ConvertOptions(
            column_types=dict.fromkeys(places, TEXT), null_values=[""], strings_can_be_null=True
        )
        start = stream.read(self._header_bytes + len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        blocks = row_blocks(start[self._header_bytes :], stream, self._block_bytes, dialect.sep, dialect.quoting)
        if self._may_hold_two_tables:
            blocks = watching_for_second_table(blocks, dialect.header, dialect.sep)
        for block in ahead(blocks):
            yield from csv.read_csv(pa.BufferReader(block), reading, parsing, converting).to_batches()

    def _trimmed(self, column: pa.ChunkedArray, position: int) -> pa.Array | pa.ChunkedArray:
        if all(map(_is_bare, column.chunks)):
            return column
        cells = column.combine_chunks()
        if (strays := self._dialect.strays) and (b"\n" in (text := text_bytes(cells)) or b"\r" in text):
            suspects = cells.filter(pc.match_substring(cells, strays.sep)).to_pylist()
            if any(strays.swallow_rows(cell, position) for cell in suspects):
                raise NeedsCare
        trimmed = pc.utf8_trim_whitespace(cells)
        blank = pc.equal(pc.binary_length(trimmed), 0)
        return pc.if_else(blank, None, trimmed) if pc.any(blank).as_py() else trimmed

    def _read_carefully(self, done: int) -> Iterator[tuple[pa.Table, float]]:
        with self._records() as (records, file):
            if self._may_hold_two_tables:
                records = refusing_second_table(records, self._dialect.header)
            rows = map(RowFitter(self._dialect, self._given).cells, islice(records, done, None))

            def batches() -> Iterator[pa.RecordBatch]:
                while batch := list(islice(rows, 1 + _CAREFUL_CELLS // self._dialect.cells)):
                    columns = list(zip(*batch, strict=False))
                    arrays = [pa.array(columns[at], TEXT) for at in self._kept]
                    arrays = [pc.if_else(pc.equal(cells, ""), None, cells) for cells in arrays]
                    yield pa.RecordBatch.from_arrays(arrays, schema=self.schema)

            for table in gathered(batches(), self.chunk_rows):
                yield table, file.tell() / file.size()

    def _without_headers(self, table: pa.Table) -> pa.Table:
        """Files that were joined end to end repeat their header. One word alone could be a label as well."""
        header = self._dialect.header
        written = [header.cells[at] for at in self._kept] if header.cells else []
        telling = (at for at, name in enumerate(written) if name and (at or self._kept[at] in header.value_columns))
        probe = next(telling, None)
        if probe is None or not pc.any(pc.equal(table.column(probe), written[probe])).as_py():
            return table
        same = (
            pc.equal(pc.utf8_ltrim(column.fill_null(""), "\ufeff"), name)
            for column, name in zip(table.columns, written, strict=True)
        )
        return table.filter(pc.invert(reduce(pc.and_, same)))

    def _open(self) -> AbstractContextManager[tuple[pa.NativeFile, pa.NativeFile]]:
        """The file as it is on disk, and as the bytes of its text."""
        return unpacked(self.path, self._given.sheet)

    @contextmanager
    def _lines(self) -> Iterator[tuple[Iterator[str], pa.NativeFile]]:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        with self._open() as (file, stream), io.TextIOWrapper(stream, encoding, newline="") as text:
            yield bounded_lines(text), file

    def _unskipped(self, lines: Iterator[str]) -> Iterator[str]:
        """Skipped lines are left blank, so that the others keep their numbers."""
        skipped = self._given.skip_lines
        return ("\n" if number in skipped else line for number, line in enumerate(lines, 1)) if skipped else lines

    @contextmanager
    def _records(self) -> Iterator[tuple[Iterator[Record], pa.NativeFile]]:
        with self._lines() as (lines, file):
            records = self._dialect.records(islice(self._unskipped(lines), self._dialect.header.end, None))
            yield without_last_records(records, self._given.skip_footer or 0), file

    def _head(self) -> tuple[list[str], bool]:
        """The first lines, and whether they are all that the file has."""
        head: list[str] = []
        filled = size = 0
        with self._lines() as (lines, _):
            for number, line in enumerate(lines, 1):
                if "\0" in line:
                    raise holds_nul(number, self._encoding)
                head.append(line)
                if number not in self._given.skip_lines:
                    filled += not line.isspace()
                size += len(line)
                if filled >= (_FEWEST_HEAD_LINES if size > _HEAD_CHARACTERS else _HEAD_LINES):
                    return head, False
                if number >= _MOST_HEAD_LINES or (size > LONGEST_LINE and (filled > 2 or size > 2 * LONGEST_LINE)):
                    return head, False
        return head, True

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except NnstdError as error:
            raise error.in_source(self.path) from None
        except UnicodeError:
            raise wrong_encoding(self._encoding).in_source(self.path) from None


def _is_bare(cells: pa.Array) -> bool:
    """Whether the cells are ASCII with no space or line break. As signed bytes, those all sort lowest."""
    data = cells.buffers()[2]
    return data is None or bool(np.frombuffer(data, np.int8).min(initial=127) > ord(" "))
