"""How new rows differ from the fitted ones, from the spec alone."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import run
from pandas_nnstd.backends.columns import COLUMNS
from pandas_nnstd.drift.evidence import stability_index
from pandas_nnstd.drift.seasons import allowed
from pandas_nnstd.drift.tally import Tally
from pandas_nnstd.engine.frames import locate, read_field
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase, show
from pandas_nnstd.fitting.options import Columns
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.layout.base import Layout
from pandas_nnstd.layout.describe import column_index
from pandas_nnstd.tables.table import Names, Table

FALSE_ALARMS = 0.01  # the chance, shared among all columns, that one kind of finding is made by chance alone


def check_drift(layout: Layout, tables: Iterable[Table], columns: Columns = None) -> pd.DataFrame:
    """One row for each feature, and for each target that is present, from tables that are read once and not kept.

    `attrs["findings"]` of the result has a sentence for each column that is not ok.
    """
    notices = Notices("ignore")  # new labels and missing values are what the report is about
    whole, ends = layout, []
    if columns is not None:
        layout = layout.with_columns(asked_fields(layout, columns))
    tallies = {field: field.new_tally(layout.rows) for field in layout.fields}
    for table in tables:
        if columns is not None and None in table.find([field.name for field in layout.targets]):
            raise table.absent([field.name for field in layout.targets], "targets to check")
        _count(layout, table, tallies, notices)
        ends += _time_ends(whole, table)
    # Rows that wait for a prediction may well have an empty target.
    waiting = [field for field in layout.targets if columns is None and tallies[field].missing == tallies[field].rows]
    tallies = {field: tally for field, tally in tallies.items() if tally.rows and field not in waiting}
    if not tallies:
        raise NnstdError("There are no rows to check.", "Check the filter or the file that they came from.")
    needed = math.log(len(tallies) / FALSE_ALARMS)
    rows, findings = [], []
    for field, tally in tallies.items():
        unseen = max(tally.unseen, tally.not_known)
        if field.profile.seasons:
            tally.allow_for(allowed(field.profile.seasons, min(tally.rows, _rows_within(whole, ends))))
        found = next((finding.text for finding in tally.findings() if finding.evidence > needed), None)
        shift = stability_index(*tally.histograms()) if tally.values else np.nan
        rows.append((tally.missing / tally.rows, unseen, tally.out_of_range, shift, found is None))
        if found:
            findings.append(f"{show(field.name)}: {found}")
    report = pd.DataFrame(rows, column_index(list(tallies)), ["missing", "unseen", "out_of_range", "shift", "ok"])
    report.attrs["findings"] = findings
    notices.arrange(field.name for field in tallies)
    notices.emit()
    return report


def _time_ends(layout: Layout, table: Table) -> list[float]:
    if layout.clock is None or (position := table.find([layout.clock.name])[0]) is None:
        return []
    times = layout.clock.times(COLUMNS, read_field(layout.clock, table, position, Notices("ignore")))
    times = times[times > -np.inf]
    return [times.min(), times.max()] if len(times) else []


def _rows_within(layout: Layout, times: list[float]) -> float:
    """How many of the fitted rows came in as long a time. More traffic does not make a month a year."""
    fitted: Any = layout.clock and layout.clock.profile
    return layout.rows * float(np.ptp(times) / (fitted.high - fitted.low or 1)) if times else 0.0


def asked_fields(layout: Layout, columns: Columns) -> list[Field]:
    fields = []
    for position in Names(column.name for column in layout.columns).positions(columns, "columns"):
        if not isinstance(column := layout.columns[position], Field):
            remedy = Phrase("Take it out of {}.", Option("columns"))
            raise NnstdError(f"it is not encoded ({column.role}).", remedy).in_column(column.name)
        fields.append(column)
    if not fields:
        raise NnstdError(Phrase("{} must name at least 1 column.", Option("columns")))
    return fields


def _count(layout: Layout, table: Table, tallies: dict[Field, Tally], notices: Notices) -> None:
    def add(job: tuple[Field, int]) -> None:
        field, position = job
        tally, column = tallies[field], table.column(position)
        cells = read_field(field.for_drift(column), table, position, notices)
        tally.rows += table.rows
        tally.missing += 0 if cells.missing is None else int(np.count_nonzero(cells.missing))
        if field.profile.known:
            tally.known += field.known_rows(cells)
        field.count(tally, field.cleaned(column), cells)

    jobs = [(column, position) for column, position in locate(layout, table) if isinstance(column, Field)]
    if table.rows:
        run(add, jobs, table.rows)
