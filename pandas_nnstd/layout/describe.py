"""A layout as a table that people read."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.errors import Wording, in_python
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.layout.base import FittedColumn, Layout

_MARKS = {"time": "orders the rows in time", "groups": "tells the groups apart"}


def describe(layout: Layout, wording: Wording = in_python) -> pd.DataFrame:
    rows = [
        (
            column.role,
            column.kind() if isinstance(column, Field) else None,
            column.coding_name if isinstance(column, Field) else None,
            list(column.outputs),
            np.nan if column.missing is None else column.missing,
            "; ".join([*details(column), *advice(column, wording)]),
        )
        for column in layout.columns
    ]
    return pd.DataFrame(rows, column_index(layout.columns), ["role", "kind", "coding", "outputs", "missing", "details"])


def column_index(columns: Sequence[FittedColumn]) -> "pd.Index[Any]":
    names: list[Hashable] = [column.name for column in columns]
    return pd.Index(names, name="column", tupleize_cols=False)


def details(column: FittedColumn) -> list[str]:
    """Why the column was taken for its kind and the fitted values, or why it was left out."""
    marks = [_MARKS[column.marks]] if column.marks else []
    if isinstance(column, Field):
        return list(filter(None, [*marks, column.reason, *column.details()]))
    return [*marks, column.reason or "carried along as it is"]


def advice(column: FittedColumn, wording: Wording = in_python) -> list[str]:
    return [each.worded(wording, column.name) for each in column.advice()] if isinstance(column, Field) else []
