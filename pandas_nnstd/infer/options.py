"""What the options of `fit` say about one column."""

from typing import Any, Literal, NamedTuple, TypeAlias

from pandas_nnstd.codings.base import FEATURE
from pandas_nnstd.codings.choice import Codings
from pandas_nnstd.codings.presets import Classic
from pandas_nnstd.parsing.labels import Label
from pandas_nnstd.summaries.values import Needs

Mark: TypeAlias = Literal["time", "groups"]  # the option that names a column as one by which rows are split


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
    possible_id: bool = False  # whether its name hints at that
    format: str | None = None
    na_values: tuple[Label, ...] = ()

    @property
    def learns_whole_cell(self) -> bool:
        """Whether the preset may learn from the target by a column's value. Other groups never share a group's."""
        return self.has_target and self.marks != "groups"

    @property
    def needs(self) -> Needs:
        needs = self.preset.needs(self.has_target) if self.role == FEATURE else Needs(quantiles=True, counts=True)
        for coding in self.codings or self.numeric:
            for part in coding.parts():
                needs |= part.needs
        return needs

    def setting(self, name: str) -> Any:
        """A setting of the column's codings that bears on how it is read, or None."""
        return next(filter(None, (getattr(coding, name, None) for coding in self.codings)), None)
