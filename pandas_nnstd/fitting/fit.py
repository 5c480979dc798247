"""Turns a table's summary into a layout. Frames, streams and Dask all come through here."""

from collections.abc import Callable, Collection, Hashable

from pandas_nnstd.errors import Cause, NnstdError, Notices, in_column, show
from pandas_nnstd.fields.base import FEATURE, LEFT_OUT, PASSTHROUGH, TARGET, Aside, Field, Layout
from pandas_nnstd.fitting.kinds import infer_kind
from pandas_nnstd.fitting.label_fields import fit_labels
from pandas_nnstd.fitting.naming import MOST_OUTPUTS, name_outputs
from pandas_nnstd.fitting.options import Options
from pandas_nnstd.fitting.value_fields import fit_numbers, fit_times, has_values
from pandas_nnstd.reading.clues import Sign
from pandas_nnstd.reading.columns import CATEGORICAL, NUMERIC, UNDECIDED
from pandas_nnstd.summaries.table import TableSummary

EMPTY = Cause(
    "Columns with no values were left out",
    "Name them in drop=, or in kinds= if a marker like NA is a label.",
)


def fit_layout(summarize: Callable[[Collection[Hashable]], TableSummary], options: Options, notices: Notices) -> Layout:
    """`summarize(counted)` summarizes the data, counting the labels of the columns in `counted` in any case.

    It is called a second time only if a column that began as numbers or dates turns out to hold labels.
    """
    if len(options.requests) > MOST_OUTPUTS:
        raise NnstdError(f"The table has over {MOST_OUTPUTS:,} columns, which is the limit. Drop some columns.")
    table = summarize(())
    if not table.rows:
        raise NnstdError("The table has no rows to fit on. Check the filter or the file that it came from.")
    kinds = {name: _kind(name, table, options, notices) for name in table.columns}
    if uncounted := _uncounted(table, kinds):
        table = summarize(uncounted)
        uncounted = _uncounted(table, kinds)
    if uncounted:
        raise NnstdError(
            f"Column {show(uncounted[0])} began as numbers or dates and turned out to hold labels, but chunks cannot "
            f"be read twice. Pass kinds={{{uncounted[0]!r}: 'categorical'}}."
        )
    neighbours = _proven_decimal(table)
    columns: list[Field | Aside] = []
    for name, wish in options.wishes.items():
        if wish.role in (PASSTHROUGH, LEFT_OUT):
            columns.append(Aside(name, wish.role, [], "named in drop" if wish.role == LEFT_OUT else ""))
            continue
        try:
            columns.append(_fit_column(name, kinds[name], table, options, notices, neighbours))
        except NnstdError as error:
            raise in_column(name, error) from None
    if not any(column.role == FEATURE for column in columns):
        fates = "; ".join(f"{show(each.name)}: {getattr(each, 'reason', '') or each.role}" for each in columns[:10])
        raise NnstdError(f"No feature is left ({fates or 'no columns'}). Add one, or keep one by naming it in kinds=.")
    name_outputs(columns)
    return Layout(columns, options.dtype, table.rows)


def _kind(name: Hashable, table: TableSummary, options: Options, notices: Notices) -> str:
    column = table.columns[name]
    kind = options.wishes[name].request.kind or column.kind
    try:
        return infer_kind(name, column, notices) if kind == UNDECIDED else kind
    except NnstdError as error:
        raise in_column(name, error) from None


def _uncounted(table: TableSummary, kinds: dict[Hashable, str]) -> list[Hashable]:
    return [
        name
        for name, column in table.columns.items()
        if kinds[name] == CATEGORICAL and (column.labels.rows if column.labels else 0) < column.present
    ]


def _proven_decimal(table: TableSummary) -> str | None:
    """The decimal mark of a table, if its columns prove just one."""
    signs = {sign for column in table.columns.values() if column.numbers for sign in column.numbers.clues}
    proven = [mark for sign, mark in ((Sign.USUAL_ONLY, "."), (Sign.OTHER_ONLY, ",")) if sign in signs]
    return proven[0] if len(proven) == 1 else None


def _fit_column(
    name: Hashable, kind: str, table: TableSummary, options: Options, notices: Notices, neighbours: str | None
) -> Field | Aside:
    column = table.columns[name]
    if kind == CATEGORICAL and column.present:
        return fit_labels(name, column, table.rows, options, notices)
    if kind != CATEGORICAL and has_values(column, kind):
        if kind == NUMERIC:
            return fit_numbers(name, table, options, notices, neighbours)
        return fit_times(name, table, options, notices)
    if kind != CATEGORICAL and (words := column.evidence(kind).clues.get(Sign.WORD)):
        raise NnstdError(f"none of its values ({words}) is {kind}. Convert it, or change kinds= or codings=.")
    if options.wishes[name].role == TARGET:
        raise NnstdError("the target has no values. Fit on rows that have some.")
    notices.add(EMPTY, name)
    return Aside(name, LEFT_OUT, [], "has no values", 1.0)
