"""How the tables of an extended spec go on in time from those that it had."""

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.codings.target import FittedTarget
from pandas_nnstd.layout.base import Learning
from pandas_nnstd.layout.folds import Folds
from pandas_nnstd.summaries.folds import Deviations

MOST_NEW_PERIODS, _MOST_PERIODS = 16, 40


class Past:
    """What was learned so far, and the `starts` of the periods that follow it."""

    def __init__(self, learning: Learning, starts: list[float]) -> None:
        self._folds, self._starts = learning.folds, starts
        self._widths = [target.width for target in learning.targets]
        # To bound the spec, a period may be joined to the one before it. Its rows then know less, but nothing later.
        fitted = len(self._folds.starts)
        self._periods = np.arange(0, fitted, 1 if fitted + len(starts) <= _MOST_PERIODS else 2)

    def joined(self, later: Folds) -> Folds:
        """The folds of all time, from those of the new periods."""
        old = self._folds.starts
        starts = [*(old[period - 1] for period in self._periods[1:]), old[-1], *self._starts]
        return replace(later, starts=starts)

    def _latest(self, coding: FittedTarget) -> list[Deviations]:
        return coding.latest(self._widths, self._folds.per_period)

    def rows(self, coding: FittedTarget) -> Floats:
        """Of each of its items."""
        return np.asarray(self._latest(coding)[0].rows[-1])

    def added_to(self, later: list[Deviations], coding: FittedTarget, keys: Array, ages: Floats) -> list[Deviations]:
        """`later` is from the new periods alone, which start at these `ages`."""
        shares = np.arange(len(ages)) % self._folds.per_period
        weights = 0.5 ** ages.clip(max=60) if coding.recent else np.ones(len(ages))
        added = []
        for new, latest in zip(later, self._latest(coding), strict=True):
            old = latest.of_folds(shares)
            added.append(
                Deviations(
                    new.rows + _for_keys(old.rows, coding, keys) * weights[:, None],
                    new.squared_weights + _for_keys(old.squared_weights, coding, keys) * weights[:, None] ** 2,
                    new.sums + _for_keys(old.sums, coding, keys) * weights[:, None],
                    new.all_rows + old.all_rows * weights,
                    new.squares + old.squares * weights,
                )
            )
        return added

    def before(self, table: Floats, coding: FittedTarget, keys: Array) -> Floats:
        """The table of the new periods, after that of the old ones."""
        kept = np.isin(self._folds.periods, self._periods)
        return np.concatenate([_for_keys(coding.values[:, kept], coding, keys), table], axis=1)


def _for_keys(values: Array, coding: FittedTarget, keys: Array) -> Floats:
    """From a value for each of the coding's items to one for each of `keys`."""
    found = np.zeros((*values.shape[:-1], len(keys)))
    _, old, new = np.intersect1d(coding.items, keys, assume_unique=True, return_indices=True)
    found[..., new] = values[..., old]
    return found
