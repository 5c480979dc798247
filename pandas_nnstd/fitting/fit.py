"""Turns the summaries of a table's chunks into a layout. Frames, files, streams and Dask all come through here."""

from collections.abc import Callable, Hashable
from functools import partial

from pandas_nnstd.codings.base import FEATURE, LEFT_OUT, PASSTHROUGH
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase, show
from pandas_nnstd.fitting.chunks import Chunks
from pandas_nnstd.fitting.leaks import find_leaks
from pandas_nnstd.fitting.learning import learned, with_folds
from pandas_nnstd.fitting.options import Options
from pandas_nnstd.fitting.periods import timeline_of, with_seasons
from pandas_nnstd.fitting.summarize import TableSummary
from pandas_nnstd.fitting.target_sums import Plan, sum_targets
from pandas_nnstd.infer.facts import Facts
from pandas_nnstd.infer.rules import Verdict, verdict_on
from pandas_nnstd.kinds import KINDS
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.layout.base import FittedColumn, Layout
from pandas_nnstd.layout.naming import MOST_OUTPUTS, with_outputs
from pandas_nnstd.parsing.conventions import AS_LABELS
from pandas_nnstd.parsing.forms import Form
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.parsed import parsed_as
from pandas_nnstd.summaries.timeline import Timeline


def fit_layout(chunks: Chunks, options: Options, notices: Notices) -> Layout:
    """One pass; one more if a column that began as values turns out to hold labels, and one to learn from targets.

    `time` takes two more, and groups that have to be guessed take one.
    """
    if len(options.requests) > MOST_OUTPUTS:
        remedy = Phrase("Name some in {}.", Option("drop"))
        raise NnstdError(f"The table has over {MOST_OUTPUTS:,} columns, which is the limit.", remedy)
    table = chunks.summary(options, ())
    if not table.rows:
        raise NnstdError("The table has no rows to fit on.", "Check the filter or the file that it came from.")
    verdicts = _verdicts(table, options)
    if uncounted := _uncounted(table, verdicts):
        table = chunks.summary(options, uncounted)
        verdicts = _verdicts(table, options)
        if uncounted := _uncounted(table, verdicts):
            cause = "it began as numbers or dates and turned out to hold labels, but chunks cannot be read twice."
            raise NnstdError(cause, Phrase("Pass {}.", AS_LABELS)).in_column(uncounted[0])
    fit_columns = partial(_fit_columns, table, verdicts, notices)
    columns = fit_columns(options)
    if not any(column.role == FEATURE for column in columns):
        fates = "; ".join(f"{show(each.name)}: {each.reason or each.role}" for each in columns[:10])
        remedy = Phrase("Add one, or keep one by naming it in {}.", Option("kinds"))
        raise NnstdError(f"No feature is left ({fates or 'no columns'}).", remedy)
    layout = Layout(columns, options.dtype, table.rows)
    timeline = timeline_of(layout, chunks) if layout.time else None
    if timeline:
        layout = with_seasons(layout, chunks, timeline)
    if options.learns_by_preset or (options.may_learn and any(field.learns for field in layout.features)):
        layout = _with_learning(layout, timeline, fit_columns, chunks, options, notices)
    return layout.with_columns(with_outputs(layout.columns))


def _with_learning(
    layout: Layout,
    timeline: Timeline | None,
    refit: Callable[[Options], list[FittedColumn]],
    chunks: Chunks,
    options: Options,
    notices: Notices,
) -> Layout:
    folded = with_folds(layout, timeline)
    plan = Plan(folded, relevance=True, sample=options.learns_by_preset, carried=options.guesses_groups)
    sums = chunks.merged(partial(sum_targets, plan))
    for name in find_leaks(layout, sums.sample, options.may_be_groups, notices) if sums.sample else ():
        layout = layout.with_columns(refit(options.with_groups(name)))
        sums = chunks.merged(partial(sum_targets, Plan(folded := with_folds(layout, None))))
    return learned(folded, sums, notices) if any(field.learns for field in layout.features) else layout


def _verdicts(table: TableSummary, options: Options, keep_ids: bool = False) -> dict[Hashable, Verdict]:
    verdicts = {}
    for name, request in options.requests.items():
        try:
            verdicts[name] = verdict_on(
                Facts(name, table.columns[name], request.options, table.rows, keep_ids), request.kinds
            )
        except NnstdError as error:
            raise error.in_column(name) from None
    features = (name for name, request in options.requests.items() if request.options.role == FEATURE)
    if keep_ids or any(verdicts[name].outcome != LEFT_OUT for name in features):
        return verdicts
    return _verdicts(table, options, keep_ids=True)


def _uncounted(table: TableSummary, verdicts: dict[Hashable, Verdict]) -> list[Hashable]:
    return [
        name
        for name, verdict in verdicts.items()
        if not table.columns[name].is_counted
        and verdict.outcome != LEFT_OUT
        and KINDS[verdict.outcome].needs_labels(table.columns[name])
    ]


def _proven_decimal(table: TableSummary, verdicts: dict[Hashable, Verdict]) -> str | None:
    """The decimal mark that the table's numbers prove, if they agree. It helps to read the others."""
    marks = set()
    for name, column in table.columns.items():
        if column.storage is Storage.TEXT and verdicts[name].outcome == "numeric":
            forms = parsed_as(column, verdicts[name].reader).forms
            marks |= {mark for mark, form in ((".", Form.DEFAULT_ONLY), (",", Form.SWAPPED_ONLY)) if form in forms}
    return marks.pop() if len(marks) == 1 else None


def _fit_columns(
    table: TableSummary, verdicts: dict[Hashable, Verdict], notices: Notices, options: Options
) -> list[FittedColumn]:
    columns: list[FittedColumn] = []
    decimal = _proven_decimal(table, verdicts)
    for name in options.names:
        column = None
        if request := options.requests.get(name):
            context = Context(name, request.options, table.rows, table.conventions, notices, decimal)
            try:
                column = _fit_column(table.columns[name], verdicts[name], context)
            except NnstdError as error:
                raise error.in_column(name) from None
        if column is None or name in options.unencoded:
            role, reason = options.unencoded[name]
            reader = column and with_outputs([column])[0]
            column = Unencoded(name=name, role=role, reason=reason, marks=options.marks.get(name), reader=reader)
        columns.append(column)
    return columns


def _fit_column(column: ColumnSummary, verdict: Verdict, context: Context) -> FittedColumn:
    if verdict.rule and verdict.rule.name == "empty":
        return context.leave_out_as_empty()
    if context.options.only_if_text and verdict.outcome != "text":
        return Unencoded(name=context.name, role=PASSTHROUGH, marks="groups")
    verdict.say_doubt(context.name, context.notices)
    if verdict.outcome == LEFT_OUT:
        return context.leave_out(verdict.reason, column.present)
    return KINDS[verdict.outcome].fit(column, verdict, context)
