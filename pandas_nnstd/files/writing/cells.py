"""A frame's columns as they are handed to Arrow's writers."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_nnstd.files.source import counts_rows
from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.tables.table import Table


def index_levels(first: pd.DataFrame) -> int:
    """How many levels of the index to write: none if it just counts the rows."""
    return 0 if counts_rows(first.index) else first.index.nlevels


def arrays_of(frame: pd.DataFrame, levels: int) -> list[Any]:
    """The columns, then the levels of the index."""
    index = [frame.index.get_level_values(level) for level in range(levels)]
    columns = map(Table(frame).array, range(len(frame.columns)))
    return [*columns, *(each.to_numpy() if each.dtype == object else each for each in index)]


def as_text(values: Any) -> pa.Array:
    """Objects of any types as text. Lists are JSON, and a number is spelled alike whether it was an int or a float."""
    return pa.array(map(_spelled, values), TEXT)


def _spelled(value: object) -> str | None:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_plain)
    if pd.isna(value):
        return None
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return list(value)
    if isinstance(value, np.floating):
        return float(str(value))  # float32's 0.1, and not 0.10000000149
    return value.item() if isinstance(value, np.integer | np.bool_) else str(value)
