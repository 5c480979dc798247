"""What a few cells of text look like. This tells a header from data, and data from a total."""

from collections.abc import Iterable
from enum import Enum, auto

import numpy as np
import pyarrow as pa

from pandas_nnstd.arrays import Floats
from pandas_nnstd.parsing.dates import DATES
from pandas_nnstd.parsing.forms import are_markers
from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.parsing.numbers import NUMBERS
from pandas_nnstd.tables.columns import TextColumn
from pandas_nnstd.tables.dtypes import STR


class Look(Enum):
    GAP = auto()
    NUMBER = auto()
    DATE = auto()
    WORD = auto()


def numbers_in(cells: pa.Array | pa.ChunkedArray) -> Floats:
    """Each cell as a number under whichever decimal mark fits it, or NaN."""
    column = TextColumn(STR, cells)
    pointed = column.read(NUMBERS, swapped=False).default
    return np.where(np.isnan(pointed), column.read(NUMBERS, swapped=True).default, pointed)


def looks_of(cells: Iterable[str]) -> dict[str, Look]:
    distinct = list({"", *cells})
    text = pa.array(distinct, TEXT)
    looks = np.full(len(distinct), Look.WORD)
    looks[~np.isnan(numbers_in(text))] = Look.NUMBER
    words = np.flatnonzero(looks == Look.WORD)
    column = TextColumn(STR, text.take(words))
    for dayfirst in (False, True):
        looks[words[~np.isnan(column.read(DATES, dayfirst).default)]] = Look.DATE
    looks[are_markers(text)] = Look.GAP
    return {**dict(zip(distinct, looks, strict=True)), "": Look.GAP}
