"""A layout as a table that people read."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.codings import Dummy, Raw, Z
from pandas_nnstd.errors import show_some
from pandas_nnstd.fields.base import TARGET, Aside, Field, Layout
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.fields.numeric import NumberField, TimeField, ValueField
from pandas_nnstd.reading.times import DAY

_FAR_Z = 10
_LARGE_TARGET = 100
_LIST_WIDTH = 60


def describe(layout: Layout) -> pd.DataFrame:
    rows = [
        (
            column.role,
            None if isinstance(column, Aside) else column.kind,
            None if isinstance(column, Aside) else column.coding_name,
            list(column.outputs),
            np.nan if column.missing is None else column.missing,
            "; ".join([*details(column), *advice(column)]),
        )
        for column in layout.columns
    ]
    return pd.DataFrame(rows, column_index(layout.columns), ["role", "kind", "coding", "outputs", "missing", "details"])


def column_index(columns: Sequence[Field | Aside]) -> "pd.Index[Any]":
    return pd.Index([column.name for column in columns], name="column", tupleize_cols=False)


def details(column: Field | Aside) -> Iterator[str]:
    """The fitted values, or why the column was left out."""
    if isinstance(column, Aside):
        yield column.reason or "carried along as it is"
    elif isinstance(column, LabelField):
        yield f"{len(column.levels):,} level{'s' * (len(column.levels) != 1)}: {_first_levels(column)}"
        if isinstance(column.coding, Dummy) and column.coding.gain != 1:
            yield f"gain {column.coding.gain:.3g}"
        if column.pooled:
            yield f"{column.rare:,} rows pooled as rare"
        if column.case_matters:
            yield "case matters"
    elif isinstance(column, TimeField):
        ends = column.restore(np.array([column.profile.low, column.profile.high]))
        yield " to ".join(str(end).removesuffix(" 00:00:00") for end in ends)
        yield f"cycles: {', '.join(column.cycles) or 'none'}"
        if column.codings and "scale" in column.codings[0].params:
            yield f"trend scale {column.codings[0].params['scale'] / DAY:.4g} days"
        if column.dayfirst is not None:
            yield "day first" if column.dayfirst else "month first"
    elif isinstance(column, NumberField):
        yield ", ".join(dict.fromkeys(_parameters(column)))
        yield f"range {_number(column.profile.low)} to {_number(column.profile.high)}"
        if column.decimal == ",":
            yield "decimal comma"
        if column.symbol:
            yield f"in {column.symbol}"


def _first_levels(field: LabelField) -> str:
    lists = (show_some(field.levels, most) for most in range(6, 1, -1))
    return next((listed for listed in lists if len(listed) <= _LIST_WIDTH), show_some(field.levels, 1))


def _number(value: float) -> str:
    """Large numbers keep their digits: the ends of a range of timestamps would look alike."""
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def _parameters(field: ValueField) -> Iterator[str]:
    for coding, params in field.codings:
        for key, value in params.items():
            if key == "gain":
                yield from [f"{coding.name} gain {value:.3g}"] * (value != 1)
            elif not isinstance(value, np.ndarray):
                yield f"{'std' if key == 'scale' and isinstance(coding, Z) else key} {_number(value)}"
            elif key != "centres":  # there is one between each two edges
                yield f"{len(value)} {key}"


def advice(column: Field | Aside) -> Iterator[str]:
    """What is likely to slow training down."""
    if not isinstance(column, NumberField):
        return
    coding, params = column.codings[0]
    reach = max(abs(coding.encode(end, params)[0]) for end in (column.profile.low, column.profile.high))
    if type(coding) is Z and column.role != TARGET and reach > _FAR_Z:
        yield f'z-scores reach {reach:.3g}: preset="tuned" tames them'
    if type(coding) is Raw and column.role == TARGET and reach > _LARGE_TARGET:
        yield 'a large unscaled target trains slowly: preset="tuned" scales it'
