"""Reads one sheet of a workbook as the CSV file that it would be saved as, so that the same rules find its table."""

import csv
import datetime
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError, Option, Phrase, missing_extra, show, show_some, suggestion
from pandas_nnstd.files.csv.quoting import Quoting
from pandas_nnstd.files.csv.text import TextSource
from pandas_nnstd.files.limits import LARGEST_WORKBOOK
from pandas_nnstd.files.options import Given
from pandas_nnstd.files.packing import ZIP, unpacking_faults

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_XLS = b"\xd0\xcf\x11\xe0"
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}  # Excel's, and OpenDocument's
_EXACT_INTEGERS = 2**53


def is_workbook(path: Path, start: bytes) -> bool:
    if not start.startswith(ZIP):
        return start.startswith(_XLS)
    with unpacking_faults(path), ZipFile(path) as archive:
        if _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            return False
        if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
            cause = f"it unpacks to over {LARGEST_WORKBOOK:,} bytes, which is the limit for a workbook."
            raise NnstdError(cause, "Save the sheet as CSV.", source=path)
        return True


class WorkbookSource(TextSource):
    _text: bytes | None = None

    def __init__(self, path: Path, given: Given) -> None:
        super().__init__(path, given._replace(sep=",", quoting=Quoting(assumed=False)))

    @contextmanager
    def _open(self) -> Iterator[tuple[pa.NativeFile, pa.NativeFile]]:
        if self._text is None:
            self._text = _as_csv(self.path, self._given.sheet)
        file = pa.BufferReader(self._text)
        yield file, file


def _as_csv(path: Path, wanted: str | int | None) -> bytes:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ModuleNotFoundError as error:
        raise missing_extra("python-calamine", "excel") from error

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _sole_sheet(book) if wanted is None else _sheet(book, _name_of(wanted, book.sheet_names))
    except CalamineError as error:
        raise NnstdError(f"it cannot be read as a workbook ({error}).", "Save the sheet as CSV.") from None
    text = io.TextIOWrapper(held := io.BytesIO(), "utf-8", newline="")
    if sheet.height:
        csv.writer(text).writerows(map(_spelled, row) for row in sheet.iter_rows())
    text.flush()
    return held.getvalue()


def _sheet(book: "CalamineWorkbook", name: str) -> "CalamineSheet":
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _name_of(wanted: str | int, names: list[str]) -> str:
    by_position = {str(position): name for position, name in enumerate(names)}
    if isinstance(wanted, int) and str(wanted) in by_position:
        return by_position[str(wanted)]
    if (name := str(wanted) if str(wanted) in names else by_position.get(str(wanted))) is None:
        raise NnstdError(f"it has no sheet {show(wanted)}.", suggestion(wanted, names))
    return name


def _sole_sheet(book: "CalamineWorkbook") -> "CalamineSheet":
    from python_calamine import SheetTypeEnum

    filled, sheet = [], None
    for each in book.sheets_metadata:
        if each.typ == SheetTypeEnum.WorkSheet and (read := _sheet(book, each.name)).height:
            filled.append(each.name)
            sheet = sheet or read
    if sheet is None:
        raise NnstdError("it is empty.", "Check the export that made it.")
    if len(filled) > 1:
        remedy = Phrase("Name one, as in {}.", Option("sheet", filled[0]))
        raise NnstdError(f"several of its sheets hold data: {show_some(filled, 20)}.", remedy)
    return sheet


def _spelled(cell: object) -> object:
    """A workbook keeps every number as a float, and a duration prints in Python as "1 day, 2:00:00"."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_INTEGERS:
        return int(cell)
    return pd.Timedelta(cell) if isinstance(cell, datetime.timedelta) else cell
