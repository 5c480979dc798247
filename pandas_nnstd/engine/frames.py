"""Encodes a table into one preallocated block."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import TILE_CELLS, Array, run, tiles
from pandas_nnstd.errors import NnstdError, Notices, in_column, show, show_some
from pandas_nnstd.fields.base import FEATURE, LEFT_OUT, Aside, Field, Layout, output_names
from pandas_nnstd.fields.numeric import NumberField
from pandas_nnstd.reading.table import Names, Table

_FEW_INSERTS = 16
_STACKED_ROWS = 8192
# The processor flags an overflow for free, which saves a pass in search of infinities.
_RAISE: Any = {"over": "raise", "invalid": "raise", "under": "ignore"}


def locate(layout: Layout, names: Names) -> list[tuple[Field | Aside, int]]:
    """Each fitted column that is present, with its position. All features must be."""
    found = list(zip(layout.columns, names.find([column.name for column in layout.columns]), strict=True))
    if absent := [column.name for column, position in found if position is None and column.role == FEATURE]:
        if set(output_names(layout.features)) <= set(names.names):
            raise NnstdError("These rows are already encoded. Pass the source rows, or call inverse_transform() first.")
        raise names.absent(absent)
    return [(column, position) for column, position in found if position is not None and column.role != LEFT_OUT]


def read_field(field: Field, table: Table, position: int, notices: Notices) -> tuple[Array, bool]:
    column = table.column(position)
    try:
        values, gaps = field.read(column, notices, table.semicolons)
        if table.from_text_file and isinstance(field, NumberField):
            field.refuse_other_convention(column, values)
        return values, gaps
    except NnstdError as error:
        raise in_column(field.name, error) from None


def encode_table(layout: Layout, table: Table, notices: Notices) -> pd.DataFrame:
    present = locate(layout, table)
    fields = [(column, position) for column, position in present if not isinstance(column, Aside)]

    readings = run(lambda job: read_field(job[0], table, job[1], notices), fields, table.rows)
    notices.arrange([field.name for field, _ in fields])
    notices.raise_if_refused()

    in_block: list[tuple[Field, Array, bool]] = []
    apart = {
        column.outputs[0]: table.array(position).copy() for column, position in present if isinstance(column, Aside)
    }
    for (field, position), (values, gaps) in zip(fields, readings, strict=True):
        if field.own_dtype:
            arrays = field.encode_apart(table.column(position), values, gaps, layout.dtype)
            apart.update(zip(field.outputs, arrays, strict=True))
        else:
            in_block.append((field, values, gaps))
    block = _fill(in_block, table.rows, layout.dtype)
    return _assemble(block, apart, output_names([column for column, _ in present]), table.frame.index)


def _fill(fields: Sequence[tuple[Field, Array, bool]], rows: int, dtype: np.dtype[Any]) -> Array:
    """The block has a row per output, so that each output column is contiguous."""
    width = sum(len(field.outputs) for field, _, _ in fields)
    try:
        block = np.empty((width, rows), dtype)
    except MemoryError:
        widest = sorted(fields, key=lambda each: -len(each[0].outputs))
        raise NnstdError(
            f"The output would take {width * rows * dtype.itemsize / 1e9:,.0f} GB; the widest columns are "
            f"{show_some(field.name for field, _, _ in widest)}. Use 'index' or fewer levels, or transform_file."
        ) from None
    jobs, start = [], 0
    stacks: dict[type, list[tuple[NumberField, Array, int]]] = {}
    for field, values, gaps in fields:
        if rows < _STACKED_ROWS and not gaps and isinstance(field, NumberField) and field.is_elementwise:
            stacks.setdefault(type(field.codings[0].coding), []).append((field, values, start))
            start += 1
            continue
        out = block[start : (start := start + len(field.outputs))]
        height = max(2048, min(TILE_CELLS, 4 * TILE_CELLS // (len(out) * values.itemsize)))
        if rows <= height:
            jobs.append((field, values, gaps, out))
        else:
            jobs += [(field, values[tile], gaps, out[:, tile]) for tile in tiles(rows, height)]
    # Neighbouring tiles go to one thread, so that two never fault in the same memory page at once.
    group = max(1, len(jobs) // 32) if rows > 4096 else max(1, len(jobs))
    if rows:
        run(encode_tiles, [jobs[part] for part in tiles(len(jobs), group)], block.size * group // max(1, len(jobs)))
        for stack in stacks.values():
            for part in tiles(len(stack), TILE_CELLS // 4 // rows):
                _encode_stack(stack[part], block)
    return block


def _encode_stack(stack: Sequence[tuple[NumberField, Array, int]], block: Array) -> None:
    """Short columns under one coding go through its formula together, each parameter as a column vector."""
    fields, columns, places = zip(*stack, strict=True)
    coding, params = fields[0].codings[0]
    vectors = {key: np.array([field.codings[0].params[key] for field in fields])[:, None] for key in params}
    try:
        with np.errstate(**_RAISE):
            block[list(places)] = coding.encode(
                np.concatenate(columns, dtype=np.float64).reshape(len(columns), -1), vectors
            )[0]
    except FloatingPointError:  # one at a time, to name the column
        encode_tiles([(field, values, False, block[place : place + 1]) for field, values, place in stack])


def encode_tiles(jobs: Sequence[tuple[Field, Array, bool, Array]]) -> None:
    with np.errstate(**_RAISE):
        for field, values, gaps, out in jobs:
            try:
                field.encode(values, gaps, out)
            except FloatingPointError:
                finite = values[np.isfinite(values)]
                raise too_large(field.name, finite[np.abs(finite).argmax()], out.dtype) from None


def too_large(name: Hashable, value: float, dtype: np.dtype[Any]) -> NnstdError:
    return NnstdError(
        f"Column {show(name)}: {value:g} is too large to encode in {dtype}. Correct it, or choose another coding."
    )


def build_frame(arrays: Mapping[Hashable, Any], index: "pd.Index[Any]") -> pd.DataFrame:
    """A frame that shares `arrays` and keeps their dtypes: left alone, pandas would infer new ones for objects."""
    kept = {
        at: pd.Series(array, dtype=object, copy=False) if array.dtype == object else array
        for at, array in enumerate(arrays.values())
    }
    frame = pd.DataFrame(kept, index=pd.RangeIndex(len(index)), copy=False)
    names: list[Any] = list(arrays)
    frame.index, frame.columns = index, pd.Index(names, dtype=object) if None in arrays else pd.Index(names)
    return frame


def _assemble(block: Array, apart: dict[str, Any], names: list[str], index: "pd.Index[Any]") -> pd.DataFrame:
    floats = [name for name in names if name not in apart] if apart else names
    frame = pd.DataFrame(block.T, index=index.copy(), columns=floats, copy=False)
    if len(apart) > _FEW_INSERTS:
        rest = build_frame(apart, pd.RangeIndex(len(index)))  # type: ignore[arg-type]
        return pd.concat([frame.reset_index(drop=True), rest], axis=1)[names].set_axis(index.copy())
    for position, name in enumerate(names if apart else ()):
        if name in apart:
            array = apart[name]
            frame.insert(position, name, pd.Series(array, frame.index, object) if array.dtype == object else array)
    return frame
