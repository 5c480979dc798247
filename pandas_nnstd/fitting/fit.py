"""Turns the summaries of a table's chunks into a layout. Frames, files, streams and Dask all come through here."""

from collections.abc import Callable, Hashable
from functools import partial

from pandas_nnstd.codings.base import FEATURE, PASSTHROUGH
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase, show
from pandas_nnstd.fitting.chunks import Chunks
from pandas_nnstd.fitting.leaks import find_leaks
from pandas_nnstd.fitting.learning import learned, with_folds
from pandas_nnstd.fitting.options import Options, Request
from pandas_nnstd.fitting.periods import timeline_of, with_seasons
from pandas_nnstd.fitting.summarize import TableSummary
from pandas_nnstd.fitting.target_sums import Plan, sum_targets
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.kinds.context import IDS, LAST_RESORT, Context, Guess, Unencoded
from pandas_nnstd.kinds.datetime import DatetimeField
from pandas_nnstd.kinds.numeric import NumericField
from pandas_nnstd.kinds.text import TextField
from pandas_nnstd.layout.base import FittedColumn, Layout
from pandas_nnstd.layout.naming import MOST_OUTPUTS, with_outputs
from pandas_nnstd.parsing.conventions import AS_LABELS
from pandas_nnstd.parsing.labels import unreadable
from pandas_nnstd.parsing.notation import Holds
from pandas_nnstd.summaries.column import ColumnSummary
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
    contexts = {
        name: Context(name, request.options, table.rows, table.conventions, notices)
        for name, request in options.requests.items()
    }
    choices = _choose_kinds(table, contexts)
    if uncounted := _uncounted(table, choices):
        table = chunks.summary(options, uncounted)
        choices = _choose_kinds(table, contexts)
        if uncounted := _uncounted(table, choices):
            cause = "it began as numbers or dates and turned out to hold labels, but chunks cannot be read twice."
            raise NnstdError(cause, Phrase("Pass {}.", AS_LABELS)).in_column(uncounted[0])
    typed = [
        (table.columns[name], *choice) for name, choice in choices.items() if table.columns[name].holds is Holds.TEXT
    ]
    marks = {kind.proven_decimal(column, guess) for column, kind, guess in typed} - {None}
    if len(marks) == 1:
        contexts = {name: context._replace(proven_decimal=next(iter(marks))) for name, context in contexts.items()}
    columns = _fit_columns(table, choices, contexts, options)
    if IDS in notices.found and not any(column.role == FEATURE for column in columns):
        contexts |= {name: contexts[name]._replace(keep_ids=True) for name in notices.found.pop(IDS)}
        columns = _fit_columns(table, choices := _choose_kinds(table, contexts), contexts, options)
    if not any(column.role == FEATURE for column in columns):
        fates = "; ".join(f"{show(each.name)}: {each.reason or each.role}" for each in columns[:10])
        remedy = Phrase("Add one, or keep one by naming it in {}.", Option("kinds"))
        raise NnstdError(f"No feature is left ({fates or 'no columns'}).", remedy)
    layout = Layout(columns, options.dtype, table.rows)
    timeline = timeline_of(layout, chunks) if layout.time else None
    if timeline:
        layout = with_seasons(layout, chunks, timeline)
    if options.learns_by_preset or (options.may_learn and any(field.learns for field in layout.features)):
        layout = _with_learning(
            layout, timeline, partial(_fit_columns, table, choices, contexts), chunks, options, notices
        )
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


Choices = dict[Hashable, tuple[type[Field], Guess]]


def _choose_kinds(table: TableSummary, contexts: dict[Hashable, Context]) -> Choices:
    """For each column that has values, the kind with the least doubt."""
    choices: Choices = {}
    for name, column in table.columns.items():
        try:
            context, kinds = contexts[name], table.requests[name].kinds
            for kind in kinds if column.present else ():
                guess = kind.infer(column, context) if column.holds in kind.inferred_from or len(kinds) == 1 else None
                if guess is not None and (name not in choices or guess.doubt < choices[name][1].doubt):
                    choices[name] = kind, guess
                    if not guess.doubt:
                        break
            if column.present and name not in choices:
                if context.options.marks == "time":
                    raise _no_times(column, context)
                raise unreadable(f"{column.holds.name.lower()} of this sort")
        except NnstdError as error:
            raise error.in_column(name) from None
    return choices


def _no_times(column: ColumnSummary, context: Context) -> NnstdError:
    for kind in (NumericField, DatetimeField):
        kind.explain_miss(column, context)  # which names the words that stand among the values, if that is the cause
    cause = Phrase("{} needs dates or numbers, which it does not hold.", Option("time"))
    return NnstdError(cause, Phrase("Convert it, or name its format in {}.", Option("formats")))


def _uncounted(table: TableSummary, choices: Choices) -> list[Hashable]:
    return [
        name
        for name, (kind, _) in choices.items()
        if not table.columns[name].is_counted and kind.needs_labels(table.columns[name])
    ]


def _fit_columns(
    table: TableSummary, choices: Choices, contexts: dict[Hashable, Context], options: Options
) -> list[FittedColumn]:
    columns: list[FittedColumn] = []
    for name in options.names:
        column = None
        if request := options.requests.get(name):
            context = (
                contexts[name]
                if contexts[name].options is request.options
                else contexts[name]._replace(options=request.options)
            )
            try:
                column = _fit_column(table.columns[name], choices.get(name), request, context)
            except NnstdError as error:
                raise error.in_column(name) from None
        if column is None or name in options.unencoded:
            role, reason = options.unencoded[name]
            reader = column and with_outputs([column])[0]
            column = Unencoded(name=name, role=role, reason=reason, marks=options.marks.get(name), reader=reader)
        columns.append(column)
    return columns


def _fit_column(
    column: ColumnSummary, choice: tuple[type[Field], Guess] | None, request: Request, context: Context
) -> FittedColumn:
    if choice is None:
        return context.leave_out_as_empty()
    kind, guess = choice
    if context.options.only_if_text and kind is not TextField:
        return Unencoded(name=context.name, role=PASSTHROUGH, marks="groups")
    if guess.doubt > 1 and column.evidence:
        # Titles such as "1984" need no warning, but a column of numbers with too many words is refused in any case.
        heard = context if guess.doubt == LAST_RESORT else context._replace(notices=Notices())
        for other in request.kinds:
            other.explain_miss(column, heard)
    return kind.fit(column, guess, context)
