"""What every tally of new rows has.

A difference counts when it is both large enough to matter and too large for chance. The first keeps a million fresh
rows quiet, and the second a handful.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.drift.evidence import shape_evidence, share_evidence, stability_index
from pandas_nnstd.drift.seasons import Season
from pandas_nnstd.records import Record, Share

LARGE_SHIFT = 0.2
LARGE_RISE = 0.05  # in the share of missing values, or of unseen labels
COMMON = 0.02  # the share at which one label, or the values out of range, start to matter


class Profile(Record, frozen=True, kw_only=True):
    """What a spec remembers of a column's fitted rows. Drift is judged against it. `missing` is a share of them.

    `known` is the share of fresh rows whose label `target` should have a mean for.
    """

    missing: Share = 0.0
    known: Share = 0.0
    seasons: list[Season] = []

    def widened(self, other: Self) -> Self:
        """This profile, with room for what an extended spec has met."""
        return self


class Finding(NamedTuple):
    evidence: float
    text: str


class Tally(ABC):
    """Counts one column's new `rows`: the `missing` ones, and the values of the others into `bins`."""

    unit = "rows"

    def __init__(self, profile: Profile, fitted_rows: int, bins: int) -> None:
        self.fitted_rows, self.fitted_missing = fitted_rows, round(fitted_rows * profile.missing)
        self.fitted_values = max(1, fitted_rows - self.fitted_missing)
        self.rows = self.missing = self.known = 0
        self.usually_known = profile.known
        self.bins: Array = np.zeros(bins, np.int64)

    @property
    def values(self) -> int:
        return int(self.bins.sum())

    @property
    def unseen(self) -> float:
        """As a share of the rows."""
        return 0.0

    @property
    def out_of_range(self) -> float:
        """As a share of the rows."""
        return 0.0

    @property
    def not_known(self) -> float:
        """The share of the rows that `target` has no mean for, beyond those that are missing and the usual share."""
        return max(0.0, min(self.usually_known, 1 - self.missing / self.rows) - self.known / self.rows)

    @property
    @abstractmethod
    def counted(self) -> Array:
        """All counts but that of the missing rows, in the order of a `Season`."""

    @abstractmethod
    def expect(self, rates: Floats) -> None:
        """Go by these in place of the fitted counts. They are as `counted`, for each row that is not missing."""

    def allow_for(self, season: Season) -> None:
        """Once all rows are counted: compare them with the nearest of what the fitted periods did."""
        self.fitted_missing = round(self.fitted_rows * season.missing)
        if present := self.rows - self.missing:
            self.expect(season.nearest(self.counted / present))

    @abstractmethod
    def histograms(self) -> tuple[Floats, Floats]:
        """The fitted and the new counts, in the same few bins."""

    @abstractmethod
    def value_findings(self) -> Iterator[Finding]: ...

    def findings(self) -> Iterator[Finding]:
        """The differences that are large enough to matter, the plainest first."""
        share, before = self.missing / self.rows, self.fitted_missing / self.fitted_rows
        if share >= min(before + LARGE_RISE, 1):
            evidence = share_evidence(self.fitted_missing, self.fitted_rows, self.missing, self.rows)
            yield Finding(float(evidence), f"{share:.0%} of rows are missing, against {before:.0%} at fit")
        if self.values:
            yield from self.value_findings()
        if self.not_known >= max(LARGE_RISE, self.usually_known / 2):
            evidence = share_evidence(self.usually_known * self.fitted_rows, self.fitted_rows, self.known, self.rows)
            shares = f"{self.known / self.rows:.0%} of rows, against {self.usually_known:.0%} at fit"
            yield Finding(float(evidence), f"'target' knows the label in {shares}")

    def _rise(self, expected: float, count: float, least: float, what: str) -> Iterator[Finding]:
        """`count` of the new values, where `expected` of the fitted ones is the most that would be usual."""
        if count / self.values - expected / self.fitted_values >= least:
            evidence = share_evidence(expected, self.fitted_values, count, self.values)
            yield Finding(float(evidence), f"{count / (self.values + self.missing):.0%} of {self.unit} {what}")


def shifted(fitted: Floats, new: Floats, what: str) -> Iterator[Finding]:
    if fitted.sum() and new.sum() and (shift := stability_index(fitted, new)) >= LARGE_SHIFT:
        yield Finding(shape_evidence(fitted, new), f"{what} have shifted (stability index {shift:.2f})")
