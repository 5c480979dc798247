"""What every fitted column has, and the layout that holds them all."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pandas_nnstd.arrays import Array
from pandas_nnstd.errors import Cause, Notices
from pandas_nnstd.reading.columns import Column

FEATURE, TARGET, PASSTHROUGH, LEFT_OUT = "feature", "target", "passthrough", "left out"

NEW_GAPS = Cause(
    "Values are missing where the fit met no gaps",
    "They got neutral codes. Refit with such rows to mark them, or pass unknown='ignore'.",
    unknown=True,
)
NEW_LABELS = Cause(
    "There are labels that the fit never met",
    "They were coded as no level. Refit with such rows, or pass unknown='ignore'.",
    unknown=True,
)
NO_TARGET = Cause(
    "Targets are missing or unseen",
    "They became NaN. Remove those rows before training, as with dropna().",
    unknown=True,
)


@dataclass(slots=True, eq=False)
class Field:  # not an ABC, whose isinstance is slow enough to show on wide frames
    """A feature or a target. `missing` is the share of fitted rows that had no value."""

    kind: ClassVar[str]
    name: Hashable
    role: str
    dtype: str
    missing: float
    outputs: list[str]

    @property
    def marks_gaps(self) -> bool:
        """Whether the last output says that the value was missing."""
        return self.missing > 0 and self.role == FEATURE

    @property
    def own_dtype(self) -> bool:
        """Whether the outputs stand outside the float block, as `encode_apart` gives them."""
        return False

    @property
    @abstractmethod
    def coding_name(self) -> str: ...

    @abstractmethod
    def suffixes(self) -> list[str]:
        """The ends of the output names, without the mark for gaps."""

    @abstractmethod
    def read(self, column: Column, notices: Notices, semicolons: bool = False) -> tuple[Array, bool]:
        """The rows as numbers or as level codes, and whether any of them has none."""

    @abstractmethod
    def encode(self, values: Array, gaps: bool, out: Array) -> None:
        """Fill `out`, which has one row per output, from some of the rows that `read` gave."""

    @abstractmethod
    def encode_apart(self, column: Column, values: Array, gaps: bool, dtype: np.dtype[Any]) -> list[Any]:
        """One array per output, where `own_dtype` is true."""

    @abstractmethod
    def decode(self, outputs: Sequence[Array], epsilon: float | None) -> Array:
        """Numbers or level codes, from one array per output. With the outputs' `epsilon`, numbers are rounded."""

    @abstractmethod
    def restore(self, decoded: Array) -> Any:
        """What `decode` gave, in the source's dtype."""

    def note_gaps(self, notices: Notices) -> None:
        if self.role == TARGET:
            notices.add(NO_TARGET, self.name, "missing")
        elif not self.missing:
            notices.add(NEW_GAPS, self.name)


@dataclass(slots=True, eq=False)
class Aside:
    """A column that is carried along, or left out for `reason`."""

    name: Hashable
    role: str
    outputs: list[str]
    reason: str = ""
    missing: float | None = None


class Layout:
    """All fitted columns in input order. Nothing changes it once a spec holds it."""

    def __init__(self, columns: Sequence[Field | Aside], dtype: str, rows: int) -> None:
        self.columns, self.dtype, self.rows = columns, np.dtype(dtype), rows
        self.features = [column for column in columns if column.role == FEATURE and not isinstance(column, Aside)]
        self.targets = [column for column in columns if column.role == TARGET and not isinstance(column, Aside)]


def output_names(fields: Sequence[Field | Aside]) -> list[str]:
    return [name for field in fields for name in field.outputs]
