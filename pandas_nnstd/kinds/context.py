"""What a kind is told while it infers and fits a column."""

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple, TypeAlias

from pandas_nnstd.codings.base import FEATURE, LEFT_OUT, TARGET
from pandas_nnstd.codings.choice import Codings
from pandas_nnstd.codings.presets import Classic
from pandas_nnstd.errors import Cause, NnstdError, Notices, Option, Phrase
from pandas_nnstd.parsing.labels import Label
from pandas_nnstd.records import Record, Share
from pandas_nnstd.summaries.values import Needs
from pandas_nnstd.tables.conventions import Conventions

Mark: TypeAlias = Literal["time", "groups"]  # the option that names a column as one by which rows are split

LAST_RESORT = 9  # the doubt of labels

EMPTY = Cause(
    "Columns with no values were left out",
    Phrase("Name them in {}, or in {} if a marker like NA is a label.", Option("drop"), Option("kinds")),
)
IDS = Cause(
    "Columns that look like ids were left out",
    Phrase(
        "Name them in {} to carry them along, in {} to say so, or in {} to encode them.",
        *map(Option, ("passthrough", "drop", "kinds")),
    ),
)


class ColumnOptions(NamedTuple):
    """What the options of `fit` ask for one column. Columns about which they say nothing share one."""

    preset: Classic
    numeric: Codings
    categorical: Codings
    max_levels: int
    by_appearance: bool
    decimal: str | None
    dayfirst: bool | None
    has_target: bool
    in_time: bool  # whether `time` is given
    vocabulary_room: int  # in characters, for the labels or words that have no outputs of their own
    role: str = FEATURE
    marks: Mark | None = None
    codings: Codings = ()  # empty where the choice is left to the preset
    only_if_text: bool = False  # whether it is carried along otherwise, as the column that `groups` names is
    declared: bool = False  # whether `kinds` names the column
    forced: bool = False  # whether that, its codings or its format leave it just one kind
    id_name: bool = False  # whether its name is like an id's
    format: str | None = None
    na_values: tuple[Label, ...] = ()

    @property
    def learns_whole_cell(self) -> bool:
        """Whether the preset may learn from the target by a column's value. Other groups never share a group's."""
        return self.has_target and self.marks != "groups"

    @property
    def needs(self) -> Needs:
        needs = self.preset.needs(self.has_target) if self.role == FEATURE else Needs(quantiles=True)
        for coding in self.codings or self.numeric:
            for part in coding.parts():
                needs |= part.needs
        return needs

    def setting(self, name: str) -> Any:
        """A setting of the column's codings that bears on how it is read, or None."""
        return next(filter(None, (getattr(coding, name, None) for coding in self.codings)), None)


class Unencoded(Record, frozen=True, kw_only=True):
    """A column that is carried along, or left out for `reason`. If it marks the time, `reader` is a field for it."""

    name: Any
    role: str
    outputs: list[str] = []
    reason: str = ""
    missing: Share | None = None
    marks: Mark | None = None
    reader: Any = None


class Context(NamedTuple):
    """`proven_decimal` is the decimal mark that the table's other columns prove, if they agree.

    `keep_ids` says that the table has no other features than columns that look like ids.
    """

    name: Hashable
    options: ColumnOptions
    rows: int
    conventions: Conventions
    notices: Notices
    proven_decimal: str | None = None
    keep_ids: bool = False

    def warn(self, cause: Cause, example: object = "") -> None:
        self.notices.add(cause, self.name, str(example))

    def leave_out(self, cause: Cause, reason: str, present: int) -> Unencoded:
        self.warn(cause)
        return Unencoded(
            name=self.name, role=LEFT_OUT, reason=reason, missing=1 - present / self.rows, marks=self.options.marks
        )

    def leave_out_as_empty(self) -> Unencoded:
        if self.options.role == TARGET:
            raise NnstdError("the target has no values.", "Fit on rows that have some.")
        if self.options.marks:
            raise NnstdError(
                Phrase("it is named in {}, but has no values.", Option(self.options.marks)), "Name another."
            )
        return self.leave_out(EMPTY, "has no values", 0)


class Guess(NamedTuple):
    """A kind's claim on a column. The least `doubt` wins, and `reason` is shown by `describe`.

    The doubt of numbers, dates and times is the share of rows that they cannot read. Others have a rank from 1 up.
    """

    doubt: float = 0.0
    reason: str = ""
    found: Any = None  # whatever the kind's `fit` can use again
