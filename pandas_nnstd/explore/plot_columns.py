"""The picture of a table's columns, before and after their codings."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from pandas_nnstd.engine.frames import locate, read_field
from pandas_nnstd.engine.inverse import decode_table
from pandas_nnstd.errors import NnstdError, Notices, show, suggestion
from pandas_nnstd.explore import canvas, panels
from pandas_nnstd.explore.words import counted
from pandas_nnstd.fields.base import FEATURE, TARGET, Aside, Field, Layout, output_names
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.fields.numeric import NumberField, ValueField
from pandas_nnstd.fitting.options import Columns
from pandas_nnstd.fitting.sources import fit_table
from pandas_nnstd.reading.table import Names, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_UNASKED, MOST_SHOWN = 24, 100
_ONE_A_ROW = 5  # past this many columns, two stand in each row


def plot_columns(layout: Layout | None, table: Table, columns: Columns) -> "Figure":
    if not table.rows:
        raise NnstdError("There are no rows to plot. Check the filter or the file that they came from.")
    notices = Notices("ignore")  # the picture shows new labels and gaps
    if layout is None:
        if columns is not None:  # the others need not even be readable
            table = Table(table.frame.iloc[:, _find(table, columns)])
        layout = fit_table(table, None, {}, notices)
    elif _is_encoded(layout, table):
        table = Table(decode_table(layout, table))
    found = zip(layout.columns, table.find([column.name for column in layout.columns]), strict=True)
    positions = {column: at for column, at in found if at is not None and not isinstance(column, Aside)}
    if columns is None:
        locate(layout, table)  # names the features that are absent
    fields = _unasked(list(positions)) if columns is None else _asked(layout, list(positions), columns)
    values = {field: read_field(field, table, positions[field], notices)[0] for field in fields}
    notices.emit()

    pair = [field for field in fields if isinstance(field, NumberField) and panels.whole_output(field)]
    pair = pair if len(pair) == 2 else [field for field in pair if field.role == FEATURE]
    across = 1 if len(fields) <= _ONE_A_ROW else 2
    heights = [max(map(panels.height_of, fields[at : at + across])) for at in range(0, len(fields), across)]
    heights += [3.4] * (len(pair) == 2)
    picture = canvas.new_figure(9 if across == 1 else 14, sum(heights) + 0.3)
    grid = picture.add_gridspec(len(heights), 2 * across, height_ratios=heights)
    for at, field in enumerate(fields):
        before, after = picture.add_subplot(grid[2 * at]), picture.add_subplot(grid[2 * at + 1])
        if isinstance(field, LabelField):
            panels.draw_labels(before, after, field, values[field])
        else:
            assert isinstance(field, ValueField)
            panels.draw_values(before, after, field, values[field].astype(np.float64))
    if len(pair) == 2:
        panels.draw_pair(picture.add_subplot(grid[-1, :across]), picture.add_subplot(grid[-1, across:]), pair, values)
    title = f"Before and after: {counted(table.rows, 'row')}"
    if columns is None and len(fields) < len(positions):
        title += f", {len(fields)} of {len(positions):,} columns (choose others with columns=)"
    picture.suptitle(title, fontsize=11)
    return picture


def _unasked(fields: list[Field]) -> list[Field]:
    chosen = set(sorted(fields, key=lambda field: field.role != TARGET)[:SHOWN_UNASKED])
    return [field for field in fields if field in chosen]


def _is_encoded(layout: Layout, table: Table) -> bool:
    has_sources = None not in table.find([field.name for field in layout.features])
    return not has_sources and set(output_names(layout.features)) <= set(table.names)


def _find(names: Names, columns: Any) -> list[int]:
    single = isinstance(columns, str) or not isinstance(columns, Iterable)
    wanted = [columns] if single or (isinstance(columns, tuple) and columns in names.names) else list(columns)
    if not 0 < len(wanted) <= MOST_SHOWN:
        raise NnstdError(f"columns must name 1 to {MOST_SHOWN} columns, not {len(wanted):,}. Plot some at a time.")
    positions = []
    for name in wanted:
        if (position := names.find([name])[0] if isinstance(name, Hashable) else None) is None:
            raise NnstdError(f"columns names {show(name)}, which is not a column. {suggestion(name, names.names)}")
        positions.append(position)
    return list(dict.fromkeys(positions))


def _asked(layout: Layout, present: list[Field], columns: Columns) -> list[Field]:
    fields = []
    for position in _find(Names(column.name for column in layout.columns), columns):
        column = layout.columns[position]
        if isinstance(column, Aside) or column not in present:
            state = f"is not encoded ({column.role})" if isinstance(column, Aside) else "is not in these rows"
            raise NnstdError(f"Column {show(column.name)} {state}. Take it out of columns.")
        fields.append(column)
    return fields
