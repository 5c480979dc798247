"""The largest input that is read, so that a damaged file is refused before it fills the memory."""

from collections.abc import Iterator
from typing import TextIO

from pandas_nnstd.errors import NnstdError

LONGEST_LINE = 1 << 24  # characters; also of a row whose quoted cells hold line breaks
MOST_COLUMNS = 120_000  # above the most outputs that a spec can have, so that every encoded file opens
LARGEST_DOCUMENT = 1 << 31  # bytes of a workbook or a JSON array when unpacked, since those are read whole
MOST_SPARSE_KEYS = 1000  # of JSON objects that have under 1% of them each, since every key is a full column


def bounded_lines(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
        if len(line) > LONGEST_LINE:
            raise line_too_long(number)
        yield line


def line_too_long(number: int) -> NnstdError:
    return NnstdError(
        f"line {number:,} has over {LONGEST_LINE:,} characters, which is the limit.",
        "Check that the file is a table with line breaks, or save it as parquet.",
    )


def too_many_columns(where: str) -> NnstdError:
    return NnstdError(
        f"{where} has over {MOST_COLUMNS:,} columns, which is the limit.",
        "Check that each row is an example and each column a feature, or save fewer columns.",
    )
