"""The one way in for data: a table's columns, found by name and read at most once."""

import operator
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError, Option, Phrase, show, show_some, suggestion
from pandas_nnstd.tables.arrow_types import is_list, plain_cells
from pandas_nnstd.tables.columns import Column, ValueColumn
from pandas_nnstd.tables.conventions import Conventions
from pandas_nnstd.tables.dispatch import read_array, read_plain
from pandas_nnstd.tables.dtypes import plain_dtype


def loose_name(name: Hashable) -> str:
    return str(name).strip().casefold()


class Names:
    """Finds columns by exact name or, failing that, by the one name that differs in case or padding alone."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self.names = list(names)
        self._exact = dict(zip(self.names, range(len(self.names)), strict=True))
        self._repeated: set[Hashable] = set()
        if len(self._exact) < len(self.names):
            self._repeated = {name for position, name in enumerate(self.names) if self._exact[name] != position}

    def exactly(self, name: Hashable) -> int | None:
        if name in self._repeated:
            raise NnstdError(f"Two columns are both called {show(name)}.", "Rename or remove one of them.")
        return self._exact.get(name)

    def all_exactly(self, names: Iterable[Hashable]) -> list[int | None]:
        return list(map(self.exactly if self._repeated else self._exact.get, names))

    def find(self, wanted: Sequence[Hashable]) -> list[int | None]:
        """The position of each name. A column that one name claims exactly is never lent to another."""
        positions = self.all_exactly(wanted)
        if None not in positions:
            return positions
        claimed = set(positions)
        free: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            if position not in claimed:
                free.setdefault(loose_name(name), []).append(position)
        seekers: dict[str, list[int]] = {}
        for index, name in enumerate(wanted):
            if positions[index] is None:
                seekers.setdefault(loose_name(name), []).append(index)
        for key, indices in seekers.items():
            if len(indices) == 1 == len(free.get(key, ())):
                positions[indices[0]] = free[key][0]
        return positions

    def absent(self, missing: Sequence[Hashable], what: str = "columns that the spec needs") -> NnstdError:
        hint = suggestion(missing[0], self.names) if self.names else ""
        if not hint.startswith("Did"):
            hint = f"Its columns are {show_some(self.names, 10)}."
        return NnstdError(f"The data lacks {what}: {', '.join(map(show, missing))}.", hint)

    def position(self, name: Any, option: str) -> int:
        """Of a column that the user named in `option`."""
        position = self.find([name])[0] if isinstance(name, Hashable) else None
        if position is None:
            cause = Phrase("{} names {}, which is not a column.", Option(option), show(name))
            raise NnstdError(cause, suggestion(name, self.names))
        return position

    def positions(self, names: Any, option: str) -> list[int]:
        """Of the one or more columns that the user named in `option`."""
        if hasattr(names, "iloc") and hasattr(names, "name") and names.name in self._exact:
            cause = Phrase("{} takes column names, not values.", Option(option))
            raise NnstdError(cause, Phrase("Pass {}.", Option(option, names.name)))
        single = isinstance(names, str) or not isinstance(names, Iterable)
        listed = [names] if single or (isinstance(names, tuple) and names in self._exact) else names
        return list(dict.fromkeys(self.position(name, option) for name in listed))


def as_frame(data: Any, shares_memory: bool = True) -> pd.DataFrame:
    """A frame, or anything that Arrow takes for a table, such as a polars frame. Dtypes that pandas noted are kept.

    With `shares_memory`, numbers are read-only views and lists stay in Arrow. Without, the frame is one to hand to a
    user: it can be changed, and its lists are arrays, since pandas cannot read Arrow's lists back from parquet.
    """
    if isinstance(data, pd.DataFrame):
        return data
    if not hasattr(data, "__arrow_c_stream__"):
        raise NnstdError(f"A table is needed, not {type(data).__name__}.", "Pass a DataFrame or an Arrow table.")
    table = data if isinstance(data, pa.Table) else pa.table(data)
    stored = table.columns
    plain = list(map(plain_cells, stored))
    if any(map(operator.is_not, stored, plain)):
        table = pa.table(plain, table.column_names, metadata=table.schema.metadata)
    noted = table.schema.pandas_metadata

    def dtype_for(arrow: pa.DataType) -> Any:
        if pa.types.is_string(arrow) or pa.types.is_large_string(arrow):
            return None if noted else text_dtype()
        return pd.ArrowDtype(arrow) if shares_memory and is_list(arrow) else None

    frame: pd.DataFrame = table.to_pandas(types_mapper=dtype_for, split_blocks=shares_memory, use_threads=False)
    index = noted.get("index_columns", ()) if noted else ()
    columns = [cells for name, cells in zip(table.column_names, table.columns, strict=True) if name not in index]
    for position, (cells, dtype) in enumerate(zip(columns, frame.dtypes, strict=True)):
        if dtype.kind == "f" and pa.types.is_integer(cells.type):  # some are missing, and floats cannot hold a long id
            nullable: Any = pd.api.types.pandas_dtype(str(cells.type).replace("u", "U").replace("i", "I"))
            frame.isetitem(position, nullable.__from_arrow__(cells))
    return frame


def text_dtype() -> Any:
    """This pandas' default for text, if that is backed by Arrow."""
    default = plain_dtype("str")
    return default if getattr(default, "storage", None) == "pyarrow" else pd.StringDtype("pyarrow")


def _array_by_position(frame: pd.DataFrame, position: int) -> Any:
    series = frame.iloc[:, position]
    return series.to_numpy() if isinstance(series.dtype, np.dtype) and series.dtype.kind not in "mM" else series.array


# Building a Series costs more than encoding a short column, so pandas' private way is used while it is there.
_array_of = getattr(pd.DataFrame, "_get_column_array", _array_by_position)


class Table(Names):
    def __init__(self, data: Any) -> None:
        self.frame = frame = as_frame(data)
        super().__init__(frame.columns.to_numpy(object).tolist())
        self.rows, self.conventions = len(frame), Conventions.from_attrs(frame.attrs)
        self._columns: list[Column | None] = [None] * len(self.names)

    def array(self, position: int) -> Any:
        return _array_of(self.frame, position)

    def plain_numbers(self, position: int) -> ValueColumn | None:
        """The column if numpy holds it as numbers. Others cost enough to read that it is left to the threads."""
        column = self._columns[position] = self._columns[position] or read_plain(_array_of(self.frame, position))
        return column if isinstance(column, ValueColumn) and column.source is column.values else None

    def column(self, position: int) -> Column:
        column = self._columns[position]
        if column is None:
            try:
                column = self._columns[position] = read_array(self.array(position))
            except NnstdError as error:
                raise error.in_column(self.names[position]) from None
            column.conventions = self.conventions
        return column
