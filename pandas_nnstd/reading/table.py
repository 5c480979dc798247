"""A frame's columns, found by name and read at most once."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from pandas_nnstd.errors import NnstdError, in_column, show, show_some, suggestion
from pandas_nnstd.reading.columns import Column, ValueColumn
from pandas_nnstd.reading.dispatch import read_array, read_plain

# Set in `attrs`, true or false, by the reader of text files: in a semicolon file, "1,234" has a decimal comma.
SEMICOLONS = "nnstd_semicolons"


def loose_name(name: Hashable) -> str:
    return str(name).strip().casefold()


class Names:
    """Finds columns by exact name or, failing that, by the one name that differs in case or padding alone."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self.names = list(names)
        self._exact = {name: position for position, name in enumerate(self.names)}
        self._repeated: set[Hashable] = set()
        if len(self._exact) < len(self.names):
            self._repeated = {name for position, name in enumerate(self.names) if self._exact[name] != position}

    def exactly(self, name: Hashable) -> int | None:
        if name in self._repeated:
            raise NnstdError(f"Two columns are both called {show(name)}. Rename or remove one of them.")
        return self._exact.get(name)

    def find(self, wanted: Sequence[Hashable]) -> list[int | None]:
        """The position of each name. A column that one name claims exactly is never lent to another."""
        positions = list(map(self.exactly if self._repeated else self._exact.get, wanted))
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
        return NnstdError(f"The data lacks {what}: {', '.join(map(show, missing))}. {hint}")


class Table(Names):
    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(frame.columns.to_numpy(object).tolist())
        self.frame, self.rows = frame, len(frame)
        self.semicolons = bool(frame.attrs.get(SEMICOLONS))
        self.from_text_file = SEMICOLONS in frame.attrs
        self._columns: list[Column | None] = [None] * len(self.names)

    def array(self, position: int) -> Any:
        # Private to pandas, and pinned by a test: building a Series would cost more than encoding a short column.
        return self.frame._get_column_array(position)  # type: ignore[operator]

    def plain_numbers(self, position: int) -> ValueColumn | None:
        """The column if numpy holds it as numbers. Others cost enough to read that it is left to the threads."""
        column = self._columns[position] = self._columns[position] or read_plain(self.array(position))
        plain = isinstance(column, ValueColumn) and column.source is column.values
        return column if plain else None  # type: ignore[return-value]

    def column(self, position: int) -> Column:
        column = self._columns[position]
        if column is None:
            try:
                column = self._columns[position] = read_array(self.array(position))
            except NnstdError as error:
                raise in_column(self.names[position], error) from None
        return column
