"""The cells of a workbook's sheets. calamine is quick, but knows no number formats and fills a sheet's whole range."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import IO, Any, NamedTuple
from zipfile import ZipFile, is_zipfile

from pandas_nnstd.errors import NnstdError, missing_extra

Rows = list[Sequence[Any]]
_SHOWN_OTHERWISE = re.compile(rb'<(?:\w+:)?xf [^>]*numFmtId="(?:9|10)"|formatCode="[^"]*(?:%|(?<![.#0])00)')
_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_FEW_CELLS = 1_000_000


class Sheet(NamedTuple):
    """`is_shown` says that it holds cells and not a chart, and that Excel's menus can show it."""

    name: str
    is_shown: bool
    rows: Callable[[], Rows]


@contextmanager
def sheets_of(file: IO[bytes]) -> Iterator[list[Sheet]]:
    try:
        import openpyxl
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
    except ModuleNotFoundError as error:
        raise missing_extra("openpyxl" if error.name == "openpyxl" else "python-calamine", "excel") from error

    try:
        if _needs_care(file):
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                yield [
                    Sheet(
                        each.title, each in book.worksheets and each.sheet_state != "veryHidden", partial(_shown, each)
                    )
                    for each in map(book.__getitem__, book.sheetnames)
                ]
            return
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as quick:
            yield [
                Sheet(
                    each.name,
                    each.typ == SheetTypeEnum.WorkSheet and each.visible != SheetVisibleEnum.VeryHidden,
                    partial(_stored, quick, each.name),
                )
                for each in quick.sheets_metadata
            ]
    except (NnstdError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets the errors of its zip and XML parsers through
        raise NnstdError(f"it cannot be read as a workbook ({error}).", "Save the sheet as CSV.") from None


def _needs_care(file: IO[bytes]) -> bool:
    """Whether it is Excel's XML, with percentages or padded numbers, or with a range of more cells than bytes."""
    if not is_zipfile(file):
        return False
    with ZipFile(file) as archive:
        for member in archive.infolist():
            if member.filename == "xl/styles.xml" and _SHOWN_OTHERWISE.search(archive.read(member)):
                return True
            if _WORKSHEET.fullmatch(member.filename):
                with archive.open(member) as sheet:
                    last = _LAST_CELL.search(sheet.read(4096))
                if last and _column_number(last[1].decode()) * int(last[2]) > max(_FEW_CELLS, member.file_size):
                    return True
    return False


def uncalculated_cell(file: IO[bytes]) -> str | None:
    """The first with a formula and no saved value, as programs other than spreadsheets write them."""
    if is_zipfile(file):
        with ZipFile(file) as archive:
            for sheet in map(archive.read, filter(_WORKSHEET.fullmatch, archive.namelist())):
                if b"</f>" in sheet and (found := _UNCALCULATED.search(sheet)):
                    return found[1].decode()
    return None


def _column_number(letters: str) -> int:
    from openpyxl.utils import column_index_from_string

    return int(column_index_from_string(letters))


def _stored(book: Any, name: str) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    return list(sheet.iter_rows()) if sheet.height else []


def _shown(sheet: Any) -> Rows:
    sheet.reset_dimensions()
    rows: list[list[Any]] = []
    percentages: dict[int, list[int]] = defaultdict(list)
    for number, cells in enumerate(sheet.iter_rows()):
        rows.append(list(map(_as_shown, cells)))
        for place, cell in enumerate(cells):
            if type(cell.value) in (int, float) and "%" in _signs_in(cell.number_format):
                percentages[place].append(number)
    for place, formatted in percentages.items():
        _scale_percentages(rows, place, formatted)
    return [*rows] if any(cell != "" for row in rows for cell in row) else []


def _scale_percentages(rows: list[list[Any]], place: int, formatted: list[int]) -> None:
    """A column keeps one scale, that of most of its cells. A whole number above them, such as a year, is a name."""
    numbers = [
        row
        for number, row in enumerate(rows)
        if place < len(row) and type(row[place]) in (int, float) and (number >= formatted[0] or row[place] % 1)
    ]
    for row in numbers if 2 * len(formatted) >= len(numbers) else ():
        row[place] = float(f"{row[place] * 100:.15g}")


def _as_shown(cell: Any) -> Any:
    if cell.value is None or cell.data_type == "e":
        return ""
    if cell.data_type != "n":
        return cell.value
    signs = _signs_in(cell.number_format)
    is_padded = "00" in signs and set(signs) <= set("0-") and cell.value >= 0 and not cell.value % 1
    return f"{int(cell.value):0{signs.count('0')}}" if is_padded else cell.value


@cache
def _signs_in(number_format: str) -> str:
    """Of the part that is for positive numbers."""
    return _LITERALS.sub("", number_format).partition(";")[0]
