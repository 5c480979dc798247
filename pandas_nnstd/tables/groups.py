"""A key for each row's group, which is the same whether its label comes typed or as text.

Two groups that share a key merely share a fold, so spellings are merged far more freely than levels are.
"""

import re
import zlib

import numpy as np

from pandas_nnstd.arrays import Array
from pandas_nnstd.parsing.dates import parse_iso, seconds_of
from pandas_nnstd.parsing.matching import PANDAS_NA_VALUES, PLAIN_NUMBER, fold, fold_punctuation
from pandas_nnstd.tables.columns import Column, ValueColumn

NO_GROUP = 0
_KEYS = 4_294_967_291
_WHOLE = re.compile(r"([-+]?\d{1,100})(?:\.0*)?", re.ASCII)


def number_key(number: int) -> int:
    return number % _KEYS + 1


def label_key(label: str) -> int:
    if label in PANDAS_NA_VALUES:
        return NO_GROUP
    if whole := _WHOLE.fullmatch(label):
        return number_key(int(whole[1]))
    if PLAIN_NUMBER.fullmatch(label):
        if (number := float(label)).is_integer():
            return number_key(int(number))
        label = f"{number:.6g}"  # as much as float32 keeps
    elif moment := parse_iso(label):
        return number_key(int(seconds_of(moment)))
    return zlib.crc32(fold(fold_punctuation(label)).encode()) + 1


def group_keys(column: Column) -> Array:
    if isinstance(column, ValueColumn) and column.values.dtype.kind == "i":
        return np.asarray(column.values.astype(np.int64) % _KEYS + 1)
    labels = column.labels()
    return labels.spread(np.array(list(map(label_key, labels.as_list())), np.int64), NO_GROUP)
