"""Encodes one row without building a frame.

An ordinary number or time goes straight into its field's formula, as a float. Anything else is read and encoded as a
column of one row, and the bytes that it gave are remembered.
"""

import re
import struct
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Array
from pandas_nnstd.backends.columns import COLUMNS
from pandas_nnstd.backends.row import ROW
from pandas_nnstd.codings.base import TARGET
from pandas_nnstd.engine.folds import Marks, row_folds
from pandas_nnstd.engine.frames import Job, encode_jobs, locate
from pandas_nnstd.errors import NnstdError, Notices
from pandas_nnstd.kinds.base import NEW_ROW, Cells, Field, RowFolds
from pandas_nnstd.kinds.context import Unencoded
from pandas_nnstd.kinds.values import ValueField
from pandas_nnstd.layout.base import Layout, output_names
from pandas_nnstd.tables.columns import Column
from pandas_nnstd.tables.dispatch import read_value
from pandas_nnstd.tables.groups import group_keys, label_key, number_key
from pandas_nnstd.tables.table import Names

# A cell's encoder gives its bytes or, where rows have folds, its key for the hash and what gives its bytes by fold.
CellEncoder: TypeAlias = Callable[[Any, Notices], Any]
_REMEMBERED_BYTES = 4 << 20  # per field
_USUAL_FOLDS = 10


def _remembering(name: Hashable, work: Callable[[Column, Notices], Any], size: int = 0) -> CellEncoder:
    """`work` on a column of one cell, whose result takes about `size` bytes."""
    remembered: dict[Any, Any] = {}
    capacity = _REMEMBERED_BYTES // (100 + size)

    def encode(value: Any, notices: Notices) -> Any:
        # 1 equals True and 1.0, which could be other labels. NaN equals nothing, so it takes None's place.
        key: Any = value
        if type(value) is not str:  # the two times of a repeated hour are equal too, but for their `fold`
            key = None if type(value) is float and value != value else (type(value), value, getattr(value, "fold", 0))
        try:
            return remembered[key]
        except (KeyError, TypeError):
            pass
        try:
            result = work(read_value(value), notices)
        except NnstdError as error:
            raise error.in_column(name) from None
        if not notices.concern(name) and _is_worth_keeping(value):
            if len(remembered) >= capacity:
                remembered.clear()
            remembered[key] = result
        return result

    return encode


class _ByFold(dict[RowFolds, bytes]):
    """One cell's bytes, worked out for each fold as it is asked for."""

    def __init__(self, field: Field, cells: Cells, dtype: np.dtype[Any]) -> None:
        self._field, self._cells, self._dtype = field, cells, dtype

    def __missing__(self, fold: RowFolds) -> bytes:
        out = np.empty((len(self._field.outputs), 1), self._dtype)
        encode_jobs([Job(self._field, self._cells, out, fold)])
        return self.setdefault(fold, out.tobytes())


def _any_value(field: Field, dtype: np.dtype[Any]) -> CellEncoder:
    def work(column: Column, notices: Notices) -> Any:
        by_fold = _ByFold(field, cells := field.read(column, notices), dtype)
        return (int(field.fold_key(COLUMNS, cells)[0]), by_fold.__getitem__) if field.fold_plan else by_fold[NEW_ROW]

    size = len(field.outputs) * dtype.itemsize
    return _remembering(field.name, work, 1000 + size * _USUAL_FOLDS if field.fold_plan else size)


def _time_reader(clock: Field) -> CellEncoder:
    read = clock.quick_reader(np.inf) or (lambda cell: None)
    otherwise = _remembering(clock.name, lambda column, notices: clock.times(COLUMNS, clock.read(column, notices))[0])
    return lambda cell, notices: otherwise(cell, notices) if (time := read(cell)) is None else time


def _group_reader(name: Hashable) -> CellEncoder:
    otherwise = _remembering(name, lambda column, notices: int(group_keys(column)[0]))

    def read(cell: Any, notices: Notices) -> Any:
        if type(cell) is str and cell.isascii() and cell.isprintable() and cell.strip():
            return label_key(cell.strip())
        return number_key(cell) if type(cell) is int else otherwise(cell, notices)

    return read


def _is_worth_keeping(value: Any) -> bool:
    """Cells that hold several values are not: (1,) equals (True,), and long text seldom comes again."""
    return (
        len(value) < 200
        if isinstance(value, str)
        else isinstance(value, Hashable) and not isinstance(value, Collection)
    )


def _cell_encoder(field: Field, dtype: np.dtype[Any]) -> CellEncoder:
    otherwise, read = _any_value(field, dtype), field.quick_reader(float(np.finfo(dtype).max))
    if read is None:
        return otherwise
    coded = field.spans[-1].outputs.stop
    padding = (len(field.outputs) - coded) * dtype.itemsize  # the flags of an ordinary value are all 0
    pack = struct.Struct(f"={coded}{dtype.char}{padding}x").pack

    def packed(value: float, fold: RowFolds = NEW_ROW) -> bytes:
        outputs = []
        for block in field.apply_codings(ROW, value, None, fold):
            if type(block) is np.ndarray:
                outputs += block.tolist()
            else:
                outputs.append(block)
        return pack(*outputs)

    def encode(cell: Any, notices: Notices) -> Any:
        return otherwise(cell, notices) if (value := read(cell)) is None else packed(value)

    value_key = cast(ValueField, field).value_key

    def encode_by_fold(cell: Any, notices: Notices) -> Any:
        if (value := read(cell)) is None:
            return otherwise(cell, notices)
        return field.fold_key(ROW, Cells(value)) if field.coarse_key else value_key(ROW, value) + 1, partial(
            packed, value
        )

    return encode_by_fold if field.fold_plan else encode


class RowEncoder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        fields = layout.features + layout.targets
        self._cells = [(field.name, _cell_encoder(field, layout.dtype)) for field in fields]
        self._feature_cells = self._cells[: len(layout.features)]
        self._names = [column.name for column in layout.columns]
        self._names_without_targets = [column.name for column in layout.columns if column.role != TARGET]
        self._mark_readers = [("times", layout.clock.name, _time_reader(layout.clock))] if layout.clock else []
        if isinstance(layout.groups, Unencoded):
            self._mark_readers.append(("groups", layout.groups.name, _group_reader(layout.groups.name)))
        self._groups_at = layout.features.index(layout.groups) if isinstance(layout.groups, Field) else None

    def encode(self, row: Any, notices: Notices, with_target: bool) -> Array:
        cells = self._cells if with_target else self._feature_cells
        if type(row) is not dict:
            row = self._as_dict(row)
        try:
            parts = [cell(row[name], notices) for name, cell in cells]
        except KeyError:
            row = self._under_fitted_names(row, with_target)
            parts = [cell(row[name], notices) for name, cell in cells]
        if self._layout.learning:
            keys, by_fold = zip(*parts[: len(self._feature_cells)], strict=True)
            fold = row_folds(ROW, self._layout, keys, self._marks(row, keys, notices))
            parts[: len(keys)] = [packed(fold) for packed in by_fold]
        return np.frombuffer(bytearray().join(parts), self._layout.dtype)

    def _marks(self, row: dict[Any, Any], keys: Sequence[int], notices: Notices) -> Marks:
        found = {} if self._groups_at is None else {"groups": keys[self._groups_at]}
        for member, name, read in self._mark_readers:
            if name in row:
                found[member] = read(row[name], notices)
            elif (position := Names(row).find([name])[0]) is not None:
                found[member] = read(list(row.values())[position], notices)
        return Marks(**found)

    def encode_many(self, rows: Any, notices: Notices) -> Array:
        if isinstance(rows, pd.DataFrame | Mapping | str | bytes) or not isinstance(rows, Iterable):
            raise NnstdError(
                f"A list of rows is needed, not {type(rows).__name__}.", "Use transform for a frame, or transform_row."
            )
        encoded = []
        for number, row in enumerate(rows):
            try:
                encoded.append(self.encode(row, notices, with_target=False))
            except NnstdError as error:
                raise error.in_source(f"Row {number}") from None
        return np.array(encoded, self._layout.dtype).reshape(len(encoded), len(output_names(self._layout.features)))

    def _as_dict(self, row: Any) -> dict[Any, Any]:
        if isinstance(row, pd.Series):
            names = row.index.tolist()
            if not row.index.is_unique:
                locate(self._layout, Names(names))  # raises if a repeated name is one that is needed
            return dict(zip(names, row.array if row.dtype.kind == "f" else row.tolist(), strict=True))
        if hasattr(row, "keys") and not isinstance(row, pd.DataFrame):  # a mapping, or a database's row
            return dict(row)
        fields = getattr(row, "_fields", None) or getattr(getattr(row, "dtype", None), "names", None) or ()
        if fields[:1] == ("Index",) and "Index" not in self._names:  # from itertuples
            fields, row = fields[1:], row[1:]
        # A named tuple calls a column "_1" if its name is no identifier. Then only the order is left to go by.
        if fields and not any(re.fullmatch(r"_\d+", name) for name in fields):
            return dict(zip(fields, row, strict=True))
        if isinstance(row, str | bytes) or not (isinstance(row, Sequence) or getattr(row, "ndim", None) == 1):
            raise NnstdError(
                f"A row is a dict, a Series or a list, not {type(row).__name__}.", "For frames, use transform."
            )
        for names in (self._names, self._names_without_targets):
            if len(row) == len(names):
                if any(own != name and own in self._names for own, name in zip(fields, names, strict=False)):
                    raise NnstdError("The row's columns are not in the fitted order.", "Pass a dict or a Series.")
                return dict(zip(names, row, strict=True))
        raise NnstdError(
            f"The row has {len(row)} values, and the spec was fitted on {len(self._names)} columns "
            f"({len(self._names_without_targets)} without targets).",
            "Give them in that order, or pass a dict.",
        )

    def _under_fitted_names(self, row: dict[Any, Any], with_target: bool) -> dict[Any, Any]:
        names, values = Names(row), list(row.values())
        found = {column.name: values[position] for column, position in locate(self._layout, names)}
        if with_target and (absent := [target.name for target in self._layout.targets if target.name not in found]):
            raise names.absent(absent, "the targets that with_target asks for")
        return row | found
