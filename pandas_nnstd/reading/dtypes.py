"""Names for dtypes that mean the same in every supported pandas, and the dtypes that they name.

A name is pandas' own, or `wrapper[inner]` with the wrapper `category`, `ordered`, `object`, `sparse` or `arrow`.
"""

import re
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_nnstd.reading.times import zone_name

_WRAPPED = re.compile(r"(category|ordered|object|sparse|arrow)\[(.+)\]")
_ARROW_TIMESTAMP = re.compile(r"timestamp\[(\w+), tz=(.+)\]")
_ARROW_DECIMAL = re.compile(r"(decimal\d+)\((\d+), (-?\d+)\)")
_ARROW_DICTIONARY = re.compile(r"dictionary<values=(.+), indices=(\w+), ordered=([01])>")


@cache
def numpy_name(dtype: np.dtype[Any]) -> str:
    return dtype.name  # slow enough in numpy to show on wide frames


def dtype_name(dtype: Any) -> str:
    if isinstance(dtype, np.dtype):
        return numpy_name(dtype)
    if isinstance(dtype, pd.StringDtype):
        return f"string[{dtype.storage}]" if dtype.na_value is pd.NA else "str"
    if isinstance(dtype, pd.CategoricalDtype):
        inner = dtype_name(dtype.categories.dtype)
        if inner == "object" and dtype.categories.inferred_type in ("date", "decimal"):
            inner = f"object[{dtype.categories.inferred_type}]"
        return f"{'ordered' if dtype.ordered else 'category'}[{inner}]"
    if isinstance(dtype, pd.ArrowDtype):
        return f"arrow[{dtype.pyarrow_dtype}]"
    if isinstance(dtype, pd.SparseDtype):
        return f"sparse[{dtype.subtype}, {dtype.fill_value!s}]"
    if isinstance(dtype, pd.DatetimeTZDtype):
        return f"datetime64[{dtype.unit}, {zone_name(dtype.tz)}]"
    return str(dtype)


def unwrap(name: str) -> tuple[str, str]:
    """The wrapper ("" for none) and the name inside it."""
    wrapped = _WRAPPED.fullmatch(name)
    return (wrapped[1], wrapped[2]) if wrapped else ("", name)


@lru_cache(maxsize=256)
def plain_dtype(name: str) -> Any:
    """The dtype for a name that has no wrapper."""
    if name == "str":
        return pd.Series(["text"]).dtype  # this pandas' default for text
    return pd.api.types.pandas_dtype(name)


def arrow_type(name: str) -> pa.DataType:
    if found := _ARROW_DICTIONARY.fullmatch(name):
        return pa.dictionary(arrow_type(found[2]), arrow_type(found[1]), found[3] == "1")
    if found := _ARROW_TIMESTAMP.fullmatch(name):
        return pa.timestamp(found[1], found[2])
    if found := _ARROW_DECIMAL.fullmatch(name):
        return getattr(pa, found[1])(int(found[2]), int(found[3]))
    return pa.type_for_alias(name)


def is_duration(name: str) -> bool:
    return "timedelta" in name or "duration" in name
