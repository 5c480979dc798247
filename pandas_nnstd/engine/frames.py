"""Encodes a table into one preallocated block."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import TILE_CELLS, Array, Result, run, tiles
from pandas_nnstd.backends.columns import COLUMNS
from pandas_nnstd.codings.base import FEATURE, LEFT_OUT
from pandas_nnstd.engine.folds import Marks, row_folds
from pandas_nnstd.errors import Cause, Either, NnstdError, Notices, Option, Phrase, show_some
from pandas_nnstd.kinds.base import NEW_ROW, Cells, Field, RowFolds
from pandas_nnstd.kinds.context import Unencoded
from pandas_nnstd.layout.base import FittedColumn, Layout, output_names
from pandas_nnstd.tables.groups import group_keys
from pandas_nnstd.tables.table import Names, Table

INVERSE = Either("call inverse_transform()", "run nnstd decode")
UNMARKED = Cause(
    "Rows with targets came without their time or group, so they were encoded as new, from all fitted targets",
    "If any of them were fitted, keep that column.",
)
_FEW_INSERTS = 16
# The processor flags an overflow for free, which saves a pass in search of infinities.
_RAISE: Any = {"over": "raise", "invalid": "raise", "under": "ignore"}


class Job(NamedTuple):
    """Some rows of one field, and the place for their outputs, which has a row for each."""

    field: Field
    cells: Cells
    out: Array
    folds: RowFolds = NEW_ROW


def locate(layout: Layout, names: Names) -> list[tuple[FittedColumn, int]]:
    """Each fitted column that is present, with its position. All features must be."""
    found = list(zip(layout.columns, names.find([column.name for column in layout.columns]), strict=True))
    if absent := [column.name for column, position in found if position is None and column.role == FEATURE]:
        if set(output_names(layout.features)) <= set(names.names):
            raise NnstdError("These rows are already encoded.", Phrase("Pass the source rows, or {} first.", INVERSE))
        raise names.absent(absent)
    return [(column, position) for column, position in found if position is not None and column.role != LEFT_OUT]


def read_field(field: Field, table: Table, position: int, notices: Notices) -> Cells:
    """What a field read in order to learn is kept for the transform. It has the same profile then, and reads alike."""
    column = table.column(position)
    if field.fold_plan and column.cells_for and column.cells_for[0] is field.profile:
        return cast(Cells, column.cells_for[1])
    try:
        cells = field.read(column, notices)
    except NnstdError as error:
        raise error.in_column(field.name) from None
    if field.fold_plan and not notices.concern(field.name):
        column.cells_for = field.profile, cells
    return cells


def read_fields(present: Sequence[tuple[FittedColumn, int]], table: Table, notices: Notices) -> dict[Field, Cells]:
    """The cells of the features and targets among what `locate` gave."""
    fields = [(column, position) for column, position in present if isinstance(column, Field)]
    cells = run(lambda job: read_field(job[0], table, job[1], notices), fields, table.rows)
    notices.arrange([field.name for field, _ in fields] if notices.found else ())
    notices.raise_if_refused()
    return {field: each for (field, _), each in zip(fields, cells, strict=True)}


def read_marks(layout: Layout, table: Table, notices: Notices) -> Marks:
    """From the columns of `time` and `groups` that are no features, as far as the table has them."""
    found = {}
    for column in (layout.time, layout.groups):
        if not isinstance(column, Unencoded):
            continue
        if (position := table.find([column.name])[0]) is None:
            if layout.targets and None not in table.find([target.name for target in layout.targets]):
                notices.add(UNMARKED, column.name)
        elif column.reader:
            found["times"] = column.reader.times(COLUMNS, read_field(column.reader, table, position, notices))
        else:
            try:
                found["groups"] = group_keys(table.column(position))
            except NnstdError as error:
                raise error.in_column(column.name) from None
    return Marks(**found)


def by_tile(
    job: Callable[[slice, dict[Field, Cells]], Result], cells: Mapping[Field, Cells], rows: int
) -> list[Result]:
    """`job` of a few rows at a time, so that the hashes stay in cache."""

    def of_tile(tile: slice) -> Result:
        return job(tile, {field: each.of_rows(tile) for field, each in cells.items()})

    return run(of_tile, tiles(rows or 1, TILE_CELLS // 8), min(rows, TILE_CELLS), rows * len(cells))


def folds_of(layout: Layout, table: Table, cells: Mapping[Field, Cells], notices: Notices) -> RowFolds:
    if not layout.learning:
        return NEW_ROW
    marks = read_marks(layout, table, notices)

    def of_tile(tile: slice, cells: dict[Field, Cells]) -> RowFolds:
        keys = (field.fold_key(COLUMNS, cells[field]) for field in layout.features)
        return row_folds(COLUMNS, layout, keys, marks.of_rows(tile).with_features(COLUMNS, layout, cells))

    found = zip(*by_tile(of_tile, cells, table.rows), strict=True)
    return RowFolds(*(np.concatenate(each) if np.ndim(each[0]) else each[0] for each in found))


def encode_table(layout: Layout, table: Table, notices: Notices) -> pd.DataFrame:
    present = locate(layout, table)
    cells = read_fields(present, table, notices)
    # Outputs with dtypes of their own are worked out in float64 beside the block, and then cast.
    beside = {field: np.empty((len(field.outputs), table.rows)) for field in cells if field.has_own_dtypes}
    block = _allocate([field for field in cells if field not in beside], table.rows, layout.dtype)
    jobs, start, folds = [], 0, folds_of(layout, table, cells, notices)
    for field, each in cells.items():
        out = beside[field] if field in beside else block[start : (start := start + len(field.outputs))]
        jobs.append(Job(field, each, out, folds))
    _run_in_tiles(jobs, table.rows)
    apart = {}
    for column, position in present:
        if not isinstance(column, Field):
            apart[column.outputs[0]] = table.array(position).copy()
        elif column in beside:
            arrays = column.in_own_dtypes(beside[column], table.column(position), cells[column], layout.dtype)
            apart.update(zip(column.outputs, arrays, strict=True))
    return _assemble(block, apart, output_names([column for column, _ in present]), table.frame.index)


def _allocate(fields: Sequence[Field], rows: int, dtype: np.dtype[Any]) -> Array:
    """The block has a row per output, so that each output column is contiguous."""
    width = sum(len(field.outputs) for field in fields)
    try:
        return np.empty((width, rows), dtype)
    except MemoryError:
        widest = show_some(field.name for field in sorted(fields, key=lambda field: -len(field.outputs)))
        raise NnstdError(
            f"The output would take {width * rows * dtype.itemsize / 1e9:,.0f} GB; the widest columns are {widest}.",
            Phrase("Use 'index' or a lower {}, or transform_file.", Option("max_levels")),
        ) from None


def _run_in_tiles(whole: Sequence[Job], rows: int) -> None:
    if rows <= 2048:
        return encode_jobs(whole if rows else ())
    jobs = []
    for field, cells, out, folds in whole:
        height = max(2048, min(TILE_CELLS, 4 * TILE_CELLS // (len(out) * getattr(cells.values, "itemsize", 8))))
        jobs += [Job(field, cells.of_rows(tile), out[:, tile], folds.of_rows(tile)) for tile in tiles(rows, height)]
    # Neighbouring tiles go to one thread, so that two never fault in the same memory page at once.
    size = rows * sum(len(job.out) for job in whole)
    group = max(1, len(jobs) // min(32, 4 + size // (4 * TILE_CELLS))) if rows > 4096 else len(jobs)
    run(encode_jobs, [jobs[part] for part in tiles(len(jobs), group)], size // len(jobs), size)


def encode_jobs(jobs: Sequence[Job]) -> None:
    with np.errstate(**_RAISE):
        for field, cells, out, folds in jobs:
            try:
                field.write(cells, out, folds)
            except FloatingPointError:
                finite = cells.values[np.isfinite(cells.values)]
                raise too_large(field.name, finite[np.abs(finite).argmax()], out.dtype) from None


def too_large(name: Hashable, value: float, dtype: np.dtype[Any]) -> NnstdError:
    remedy = Phrase("Correct it, or choose another coding in {}.", Option("codings"))
    return NnstdError(f"{value:g} is too large to encode in {dtype}.", remedy).in_column(name)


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
