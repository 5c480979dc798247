"""Which rows' targets a row may be encoded from. Folds, groups and periods are all this one mechanism."""

from functools import cached_property
from typing import Any

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.backends.columns import Backend
from pandas_nnstd.codings.base import check_ascending
from pandas_nnstd.records import Count, Positive, Record, check
from pandas_nnstd.summaries import bloom


class Folds(Record, frozen=True, kw_only=True):
    """A fold is one share of one period. It is encoded from the other shares of the earlier periods.

    The fitted rows, or their groups, are dealt by a hash into `shares`. One more share holds all that the Bloom filter
    `fitted` does not know; a spec of format 2 has no filter, and deals every row.

    `starts` has the start of each period after the first. The last period is all that is later than the fitted rows.
    The weight of a recent target halves with every `half_life` rows that follow it.
    """

    shares: Count = 0
    fitted: bytes | None = None
    starts: list[float] = []
    half_life: Positive = 1.0

    def validate(self) -> None:
        check(self.shares or (self.starts and self.fitted is None), "there are no folds")
        check(self.fitted is None or self.fitted, "the filter of the fitted rows is empty")
        check_ascending("starts", self._starts, least=0)

    @property
    def per_period(self) -> int:
        return self.shares + (self.fitted is not None) or 1

    @property
    def count(self) -> int:
        return self.per_period * (len(self.starts) + 1)

    @cached_property
    def _starts(self) -> Floats:
        return np.array(self.starts, np.float64)

    @cached_property
    def _filter(self) -> Array:
        return np.frombuffer(self.fitted or b"", np.uint8)

    def of(self, xp: Backend, hashes: Any, times: Any) -> Any:
        """Each row's fold. While the filter is still empty, the rows are those that are being fitted."""
        fold = xp.remainder(hashes.mixed, self.shares) if self.shares else 0
        if self.fitted:
            fold = xp.where(bloom.holds(xp, self._filter, hashes), fold, self.shares)
        return fold + xp.bucket(times, self._starts) * self.per_period if self.starts else fold

    @property
    def periods(self) -> Array:
        """Of each fold."""
        return np.arange(self.count) // self.per_period

    def ages(self, fold_rows: Floats) -> Floats:
        """For each fold, how many half-lives have passed when its period starts."""
        by_period = np.bincount(self.periods, fold_rows)
        return np.asarray((by_period.cumsum() - by_period)[self.periods] / self.half_life)

    def weights(self, fold_rows: Floats, recent: bool) -> Floats:
        """A row for each fold, with what the targets of each fold count for it."""
        periods, shares = self.periods, np.arange(self.count) % self.per_period
        weights = np.ones((self.count, self.count))
        if self.shares:
            weights *= shares[:, None] != shares
        if self.starts:
            weights *= periods[:, None] > periods
        if recent:
            ages = self.ages(fold_rows)
            weights *= 0.5 ** (ages[:, None] - np.roll(ages, -self.per_period)).clip(0, 60)
        return weights
