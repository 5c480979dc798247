"""A way in which values are written, and what a column's dtype says that it holds."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

import pyarrow as pa

from pandas_nnstd.parsing.forms import Parsed
from pandas_nnstd.parsing.labels import Labels


class Storage(IntEnum):
    NUMBERS = auto()
    DURATIONS = auto()
    DATES = auto()
    LABELS = auto()
    LISTS = auto()
    TEXT = auto()  # or mixed objects: what these are depends on their values


class Parser(NamedTuple):
    """`parse` and `cast` take whether the swapped convention holds, or None to read both ways.

    `cast` reads a whole column without finding its labels, and gives None if it cannot. A column whose dtype
    is its `storage` needs neither. This parser also reads all that the one which it `extends` does.
    """

    parse: Callable[[Labels, bool | None], Parsed]
    storage: Storage | None = None
    cast: Callable[[pa.Array, bool | None], Parsed | None] | None = None
    extends: "Parser | None" = None
