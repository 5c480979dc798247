"""From an encoded frame back to the source columns."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import TILE_CELLS, Array, run, tiles
from pandas_nnstd.engine.frames import build_frame
from pandas_nnstd.engine.outputs import numbers_at, whole_fields
from pandas_nnstd.errors import NnstdError, in_column, show, show_some
from pandas_nnstd.fields.base import PASSTHROUGH, Field, Layout, output_names
from pandas_nnstd.fields.numeric import NumberField
from pandas_nnstd.reading.dtypes import dtype_name
from pandas_nnstd.reading.table import Table


def _decode_in_tiles(field: Field, outputs: Sequence[Array], epsilon: float | None) -> Array:
    height = max(2048, min(TILE_CELLS // 2, 2 * TILE_CELLS // len(outputs)))
    pieces = [
        field.decode([column[rows] for column in outputs], epsilon) for rows in tiles(len(outputs[0]) or 1, height)
    ]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def decode_table(layout: Layout, table: Table) -> pd.DataFrame:
    fields = whole_fields(table, layout.features + layout.targets)
    if not fields:
        wanted = show_some(output_names(layout.targets + layout.features), 6)
        raise NnstdError(f"The frame holds none of the spec's encoded columns ({wanted}). Give it those names.")
    epsilon = float(np.finfo(layout.dtype).eps)

    def restore(field: Field) -> Any:
        first = table.array(fields[field][0])
        outputs = [numbers_at(table, position) for position in fields[field]]
        untouched = isinstance(field, NumberField) and field.own_dtype and dtype_name(first.dtype) == field.dtype
        if untouched and not (field.marks_gaps and outputs[-1].any()):
            return first.copy()  # float64 cannot hold every int64
        try:
            return field.restore(_decode_in_tiles(field, outputs, epsilon))
        except NnstdError as error:
            raise in_column(field.name, error) from None

    restored = dict(zip(fields, run(restore, list(fields), table.rows), strict=True))
    owners = {position: field for field, positions in fields.items() for position in positions}
    carried: dict[Hashable, Hashable] = {
        each.outputs[0]: each.name for each in layout.columns if each.role == PASSTHROUGH
    }
    arrays: dict[Hashable, Any] = {}
    for position, name in enumerate(table.names):
        field = owners.get(position)
        if field is not None and field not in restored:
            continue
        name = carried.get(name, name) if field is None else field.name
        if name in arrays:
            raise NnstdError(f"The inverse would have two columns called {show(name)}. Rename or drop the extra one.")
        arrays[name] = table.array(position).copy() if field is None else restored.pop(field)
    return build_frame(arrays, table.frame.index.copy())
