"""Reads one sheet of a workbook as the CSV file that it would be saved as, so that the same rules find its table."""

import csv
import datetime
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array
from pandas_nnstd.errors import NnstdError, NnstdWarning, Option, Phrase, show, show_some, suggestion
from pandas_nnstd.files.csv.quoting import Quoting
from pandas_nnstd.files.csv.text import TextSource
from pandas_nnstd.files.formats.sheets import Rows, Sheet, sheets_of, uncalculated_cell
from pandas_nnstd.files.limits import LARGEST_DOCUMENT
from pandas_nnstd.files.options import Given
from pandas_nnstd.files.packing import ZIP, unpacking_faults
from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.storage.paths import AnyPath

_XLS = b"\xd0\xcf\x11\xe0"
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}  # Excel's, and OpenDocument's
_EXACT_INTEGERS = 2**53
_ROWS_FOR_WIDTH = 5000  # a stray cell further down makes its own row too long, and no other
_NUMBER = r"^-?\d+(\.\d+)?(e[-+]\d+)?$"


def is_workbook(path: AnyPath, start: bytes) -> bool:
    if not start.startswith(ZIP):
        return start.startswith(_XLS)
    with unpacking_faults(path), path.open("rb") as file, ZipFile(file) as archive:
        if _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            return False
        if sum(member.file_size for member in archive.infolist()) > LARGEST_DOCUMENT:
            cause = f"it unpacks to over {LARGEST_DOCUMENT:,} bytes, which is the limit for a workbook."
            raise NnstdError(cause, "Save the sheet as CSV.", source=path)
        return True


class WorkbookSource(TextSource):
    _text: bytes | None = None

    def __init__(self, path: AnyPath, given: Given) -> None:
        self._typed_as_text: dict[int, pa.Array] = {}  # of each column that has a number with a fraction
        super().__init__(path, given._replace(sep=",", quoting=Quoting(assumed=False)))

    @contextmanager
    def _open(self) -> Iterator[tuple[pa.NativeFile, pa.NativeFile]]:
        if self._text is None:
            with self.path.open("rb") as book, sheets_of(book) as sheets:
                rows = _sole_table(sheets) if self._given.sheet is None else _named(self._given.sheet, sheets).rows()
                uncalculated = uncalculated_cell(book)
            if uncalculated:
                cause = f"some formulas, as in {uncalculated}, were never calculated, so their cells count as empty."
                warnings.warn(NnstdWarning(cause, "Save it from a spreadsheet.", source=self.path), stacklevel=1)
            self._text, self._typed_as_text = _as_csv(rows), _texts_beside_fractions(rows)
        file = pa.BufferReader(self._text)
        yield file, file

    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame:
        """As text, the number 1.234 would be a thousand times more under a decimal comma."""
        frame = super()._frame(table, start)
        for position, place in enumerate(self._kept[self._indexed :]):
            if place in self._typed_as_text:
                cells = table.column(position + self._indexed).combine_chunks()
                frame.isetitem(position, _with_numbers(cells, self._typed_as_text[place]))
        return frame


def _as_csv(rows: Rows) -> bytes:
    width = max(map(len, rows[:_ROWS_FOR_WIDTH]), default=0)
    text = io.TextIOWrapper(held := io.BytesIO(), "utf-8", newline="")
    csv.writer(text).writerows([*map(_spelled, row), *[""] * (width - len(row))] if row else () for row in rows)
    text.flush()
    return held.getvalue()


def _texts_beside_fractions(rows: Rows) -> dict[int, pa.Array]:
    places = {at for row in rows for at, cell in enumerate(row) if type(cell) is float and not cell.is_integer()}
    texts = {at: {row[at].strip() for row in rows if at < len(row) and type(row[at]) is str} for at in places}
    return {at: pa.array(found, TEXT) for at, found in texts.items()}


def _with_numbers(cells: pa.Array, typed_as_text: pa.Array) -> Array:
    is_number = pc.and_not(pc.match_substring_regex(cells, _NUMBER), pc.is_in(cells, typed_as_text))
    numbers: Array = pc.if_else(is_number, cells, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    if pc.all(is_number, min_count=0).as_py():
        return numbers
    return np.where(np.isnan(numbers), cells.to_numpy(zero_copy_only=False), numbers.astype(object))


def _named(wanted: str | int, sheets: list[Sheet]) -> Sheet:
    by_position = {str(position): sheet for position, sheet in enumerate(sheets)}
    by_name = {sheet.name: sheet for sheet in sheets}
    found = by_name | by_position if isinstance(wanted, int) else by_position | by_name
    if str(wanted) not in found:
        raise NnstdError(f"it has no sheet {show(wanted)}.", suggestion(wanted, list(by_name)))
    return found[str(wanted)]


def _sole_table(sheets: list[Sheet]) -> Rows:
    filled: list[str] = []
    table: Rows = []
    for sheet in sheets:
        if sheet.is_shown and (rows := sheet.rows()):
            filled.append(sheet.name)
            table = table or rows
    if not filled:
        raise NnstdError("it is empty.", "Check the export that made it.")
    if len(filled) > 1:
        remedy = Phrase("Name one, as in {}.", Option("sheet", filled[0]))
        raise NnstdError(f"several of its sheets hold data: {show_some(filled, 20)}.", remedy)
    return table


def _spelled(cell: object) -> object:
    """A workbook keeps every number as a float, and a duration prints in Python as "1 day, 2:00:00"."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_INTEGERS:
        return int(cell)
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date()
    return pd.Timedelta(cell) if isinstance(cell, datetime.timedelta) else cell
