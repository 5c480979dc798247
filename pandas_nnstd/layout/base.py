"""All fitted columns in input order."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np
from msgspec import Meta

from pandas_nnstd.codings.base import FEATURE, TARGET
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.kinds.context import Unencoded
from pandas_nnstd.layout.folds import Folds
from pandas_nnstd.records import Count, PositiveCount, Record

FittedColumn: TypeAlias = Field | Unencoded
Digest: TypeAlias = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class Lineage(Record, frozen=True, kw_only=True):
    """Which checkpoints fit a spec, beyond those made under its own JSON.

    `digest` is the one that a spec had in an earlier format, and `extends` has those of the specs that it grew from.
    The first of those had `first_embedding_sizes`, by which the embeddings got their widths.
    """

    digest: Digest | None = None
    extends: list[Digest] = []
    first_embedding_sizes: dict[str, PositiveCount] = {}


class Learned(Record, frozen=True, kw_only=True):
    """Of one target: the positions of the `classes` that have an output each, and the outputs that the others share."""

    classes: list[Count] = []
    mixed: Count = 0

    @property
    def width(self) -> int:
        return max(1, len(self.classes)) + self.mixed


class Learning(Record, frozen=True, kw_only=True):
    """What the features learned from. Relevance stays as it is when a spec is extended, so it keeps its folds."""

    targets: list[Learned]
    folds: Folds
    relevance_folds: Folds | None = None


class Layout:
    """Nothing changes it once a spec holds it. It has a `learning` if some feature learned from the targets.

    `time` and `groups` are the columns that those options name, and `clock` is the field that reads the first.
    """

    def __init__(
        self,
        columns: Sequence[FittedColumn],
        dtype: str,
        rows: int,
        lineage: Lineage | None = None,
        learning: Learning | None = None,
    ) -> None:
        self.columns, self.dtype, self.rows, self.lineage = columns, np.dtype(dtype), rows, lineage
        self.learning = learning
        self.fields = [column for column in columns if isinstance(column, Field)]
        self.features = [field for field in self.fields if field.role == FEATURE]
        self.targets = [field for field in self.fields if field.role == TARGET]
        marked = {column.marks: column for column in columns if column.marks}
        self.time, self.groups = marked.get("time"), marked.get("groups")
        self.clock: Field | None = self.time.reader if isinstance(self.time, Unencoded) else self.time

    @property
    def inputs(self) -> list[FittedColumn]:
        """The columns that `X` depends on."""
        return [column for column in self.columns if column.role == FEATURE or (column.marks and self.learning)]

    def with_columns(self, columns: Sequence[FittedColumn]) -> "Layout":
        return Layout(columns, self.dtype.name, self.rows, self.lineage, self.learning)

    def with_learning(self, learning: Learning) -> "Layout":
        return Layout(self.columns, self.dtype.name, self.rows, self.lineage, learning)


def output_names(columns: Sequence[FittedColumn]) -> list[str]:
    return [name for column in columns for name in column.outputs]


def embedding_sizes(fields: Sequence[Field]) -> dict[str, int]:
    return {name: rows for field in fields for name, rows in field.embedding_sizes.items()}
