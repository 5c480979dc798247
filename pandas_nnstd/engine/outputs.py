"""Finds a layout's outputs in an encoded frame, which may since have lost, gained or moved columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pandas_nnstd.arrays import Array
from pandas_nnstd.errors import NnstdError, show_some
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.layout.base import output_names
from pandas_nnstd.parsing.forms import Form
from pandas_nnstd.parsing.numbers import NUMBERS
from pandas_nnstd.tables.table import Table

_SHORT_ROWS, _FEW_COLUMNS = 10_000, 16


def positions_of(table: Table, fields: Sequence[Field]) -> list[int]:
    names = output_names(fields)
    if None in (found := table.all_exactly(names)):
        absent = [name for name, position in zip(names, found, strict=True) if position is None]
        raise table.absent(absent, "encoded columns of the spec")
    return found  # type: ignore[return-value]


def whole_fields(table: Table, fields: Sequence[Field]) -> dict[Field, list[int]]:
    """The fields whose outputs are all present, with their positions. One with only some of them is an error."""
    whole: dict[Field, Any] = {}
    for field in fields:
        found = table.all_exactly(field.outputs)
        if None not in found:
            whole[field] = found
        elif any(position is not None for position in found):
            absent = [name for name, position in zip(field.outputs, found, strict=True) if position is None]
            raise NnstdError(f"it lacks its outputs {show_some(absent)}.", "Keep all or none.").in_column(field.name)
    return whole


def columns_at(table: Table, positions: list[int]) -> Any:
    """`numbers_at` for each position. Short columns of floats come as the rows of one array, in a single call."""
    if table.rows <= _SHORT_ROWS and len(positions) > _FEW_COLUMNS:
        frame = table.frame if positions == list(range(len(table.names))) else table.frame.take(positions, axis=1)
        dtype, *others = set(frame.dtypes.to_numpy())
        if not others and isinstance(dtype, np.dtype) and dtype.kind == "f":
            return frame.to_numpy().T
    return [numbers_at(table, position) for position in positions]


def numbers_at(table: Table, position: int) -> Array:
    """An encoded column as numbers, even if a file has turned it into text."""
    array = table.array(position)
    if isinstance(array, np.ndarray) and array.dtype.kind == "f":
        return array
    column = table.column(position)
    try:
        parsed = column.read(NUMBERS, None if table.conventions.semicolons else False)
        if Form.WORD in parsed.forms:
            raise NnstdError(f"an encoded column holds numbers, not {parsed.forms[Form.WORD]}.", "Encode it again.")
    except NnstdError as error:
        raise error.in_column(table.names[position]) from None
    return parsed.swapped if Form.COMMA in parsed.forms and table.conventions.semicolons else parsed.default
