"""The inputs of a spec's ONNX graph: their names, and their values for a table."""

from collections.abc import Hashable

import numpy as np

from pandas_nnstd.arrays import Array
from pandas_nnstd.engine.frames import locate, read_fields, read_marks
from pandas_nnstd.errors import Notices
from pandas_nnstd.layout.base import Layout
from pandas_nnstd.layout.naming import stem
from pandas_nnstd.tables.table import Table

FEATURES, PROBABILITIES = "X", "probabilities"
GROUP = "group"  # the suffix of the input for a group's key


class GraphNames:
    """A column goes by its own name, unless that is taken or empty. Then it gets a number, as outputs do."""

    def __init__(self, layout: Layout) -> None:
        self._wanted = {stem(field.name) for field in layout.fields}
        self.taken = {FEATURES, PROBABILITIES, ""}
        self._given: dict[tuple[Hashable, str], str] = {}
        for field in layout.fields:  # before any name with a suffix, which yields to these
            self.of(field.name)

    def of(self, column: Hashable, suffix: str = "") -> str:
        if (column, suffix) not in self._given:
            name = start = f"{stem(column)}__{suffix}" if suffix else stem(column)
            number = 1
            while name in self.taken or (number > 1 and name in self._wanted):
                number += 1
                name = f"{start}_{number}"
            self.taken.add(name)
            self._given[column, suffix] = name
        return self._given[column, suffix]


def graph_inputs(layout: Layout, table: Table, notices: Notices) -> dict[str, Array]:
    names, present = GraphNames(layout), locate(layout.with_columns(layout.features), table)
    inputs = {}
    for (field, cells), (_, position) in zip(read_fields(present, table, notices).items(), present, strict=True):
        for suffix, array in field.graph_inputs(field.cleaned(table.column(position)), cells).items():
            inputs[names.of(field.name, suffix)] = array
    if layout.learning:
        marks = read_marks(layout, table, notices)
        for column, values, suffix in ((layout.time, marks.times, ""), (layout.groups, marks.groups, GROUP)):
            if column and np.ndim(values):
                inputs[names.of(column.name, suffix)] = values.astype(np.float64)
    return inputs
