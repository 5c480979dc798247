"""What a kind is told while it fits a column."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from pandas_nnstd.codings.base import LEFT_OUT, TARGET
from pandas_nnstd.errors import Cause, NnstdError, Notices, Option, Phrase
from pandas_nnstd.infer.doubts import EMPTY
from pandas_nnstd.infer.options import ColumnOptions, Mark
from pandas_nnstd.records import Record, Share
from pandas_nnstd.tables.conventions import Conventions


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
    """`proven_decimal` is the decimal mark that the table's other columns prove, if they agree."""

    name: Hashable
    options: ColumnOptions
    rows: int
    conventions: Conventions
    notices: Notices
    proven_decimal: str | None = None

    def warn(self, cause: Cause, example: object = "") -> None:
        self.notices.add(cause, self.name, str(example))

    def leave_out(self, reason: str, present: int) -> Unencoded:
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
        self.warn(EMPTY)
        return self.leave_out("has no values", 0)
