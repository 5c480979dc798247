"""All that is known of one column, including what was gathered for each kind that it could have."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.summaries.counts import LabelCounts
from pandas_nnstd.tables.columns import Column
from pandas_nnstd.tables.dtypes import FLOAT64, OBJECT, SourceDtype, named

_MANY_LABELS = 1000


class Probe(ABC):
    """One way to look at a column. What it gathers has a `merge`, so the kind is decided once all chunks are in."""

    exclusive = False  # whether no other probe can explain the rows that this one does

    @property
    def key(self) -> Hashable:
        """Under which a summary holds what it gathered."""
        return self

    @abstractmethod
    def gather(self, column: Column, forced: bool) -> Any:
        """From one chunk, or None if `absent` can tell. `forced` says that the user named the kind."""

    @abstractmethod
    def absent(self, summary: "ColumnSummary") -> Any:
        """For chunks for which `gather` gave none."""

    def is_direct(self, column: Column) -> bool:
        """Whether this probe reads the column as it stands, so that no other need look."""
        return False

    def rows_explained(self, gathered: Any) -> int | None:
        """The rows that are present, if what was gathered accounts for them all."""
        return None

    def of_labels(self, labels: LabelCounts) -> Any:
        """From labels that are too many to keep, for a probe that otherwise waits for the counts."""
        return None


class ColumnSummary(NamedTuple):
    storage: Storage
    dtype: SourceDtype
    present: int  # rows that are neither missing nor blank
    gathered: Mapping[Hashable, Any] = {}
    labels: LabelCounts | None = None
    is_counted: bool = False  # whether `labels` covers all chunks

    def found_by(self, probe: Probe) -> Any:
        gathered = self.gathered.get(probe.key)
        return probe.absent(self) if gathered is None else gathered

    def merge(self, other: "ColumnSummary", probes: Sequence[Probe]) -> "ColumnSummary":
        if not (self.present and other.present):  # an empty chunk's dtype says nothing
            return other if other.present else self
        storage, dtype = self._type_beside(other)
        gathered = {
            probe.key: self.found_by(probe).merge(other.found_by(probe))
            for probe in probes
            if probe.key in self.gathered or probe.key in other.gathered
        }
        merged = ColumnSummary(
            storage,
            dtype,
            self.present + other.present,
            gathered,
            self.labels or other.labels,
            self.is_counted and other.is_counted,
        )
        if not (self.labels and other.labels):
            return merged
        labels, lost = self.labels.merge(other.labels, keep_order=dtype.wrapper == "ordered").bounded()
        for probe in probes if lost else ():
            if lost and (salvaged := probe.of_labels(lost)) is not None:
                gathered[probe.key] = merged.found_by(probe).merge(salvaged)
        return merged._replace(labels=labels)

    def _type_beside(self, other: "ColumnSummary") -> tuple[Storage, SourceDtype]:
        if {self.storage, other.storage} == {Storage.NUMBERS, Storage.DURATIONS}:
            raise NnstdError("some chunks hold durations and others plain numbers.", "Give all chunks one dtype.")
        if self.storage is not other.storage:
            return Storage.TEXT, OBJECT
        if self.dtype == other.dtype or self.storage is Storage.DURATIONS:
            return self.storage, self.dtype
        return self.storage, {Storage.NUMBERS: FLOAT64, Storage.DATES: named("datetime64[us]")}.get(
            self.storage, OBJECT
        )


def summarize_column(column: Column, probes: Sequence[Probe], forced: bool, count_labels: bool) -> ColumnSummary:
    """Labels that a probe explains are counted only if `count_labels` says so, or if they are at hand and few."""
    gathered = {}
    present = None
    if direct := column.may_be_cast() and next((probe for probe in probes if probe.is_direct(column)), None):
        probes = [direct]
    elif not forced and column.storage is not Storage.LISTS and not column.may_hold_values():
        probes = []
    for probe in probes:
        if (found := probe.gather(column, forced)) is not None:
            gathered[probe.key] = found
            if (explained := probe.rows_explained(found)) is not None:
                present = explained
                if probe.exclusive:
                    break
    if (lists := column.lists()) is not None:
        return ColumnSummary(column.storage, column.dtype, len(lists) - lists.null_count, gathered)
    if present is not None and not (count_labels or column.has_few_labels(_MANY_LABELS)):
        return ColumnSummary(column.storage, column.dtype, present, gathered)
    labels = column.labels()
    counts = LabelCounts(labels.text, labels.counts, labels.literal, column.declared, listed=labels.listed_if_few)
    return ColumnSummary(column.storage, column.dtype, counts.rows, gathered, counts, is_counted=True)
