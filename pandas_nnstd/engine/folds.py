"""A row's fold, from its own cells. So rows that are alike share one, and every route finds the same."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pandas_nnstd.backends.columns import Backend
from pandas_nnstd.kinds.base import Cells, Field, RowFolds
from pandas_nnstd.layout.base import Layout
from pandas_nnstd.summaries.bloom import Hash
from pandas_nnstd.tables.groups import NO_GROUP

PRIME = 2_147_483_647  # squares of numbers below it fit in 64 bits
LATER = 1e300  # the time of a row that comes without the column
_TERMS = 32  # so many products of a key and its factor add up within 64 bits


class Marks(NamedTuple):
    """Each row's time and the key of its group, from columns that are no features. Rows that lack those are new."""

    times: Any = LATER
    groups: Any = NO_GROUP

    def of_rows(self, rows: slice) -> "Marks":
        return Marks(*(each[rows] if np.ndim(each) else each for each in self))

    def with_features(self, xp: Backend, layout: Layout, cells: Mapping[Field, Cells]) -> "Marks":
        """With those that are read as features."""
        times, groups = self
        if layout.time in cells:
            times = layout.time.times(xp, cells[layout.time])  # type: ignore[index,union-attr]
        if layout.groups in cells:
            groups = layout.groups.fold_key(xp, cells[layout.groups])  # type: ignore[index,union-attr]
        return Marks(times, groups)


def row_hash(xp: Backend, keys: Iterable[Any]) -> Any:
    """`keys` has whole numbers below 2 ** 33 for each feature. Only integer arithmetic is used."""
    total: Any = 0
    for position, key in enumerate(keys, 1):
        total = total + key * (position * position * 7_368_787 % 16_777_213 + 1)
        if not position % _TERMS:
            total = xp.remainder(total, PRIME)
    return xp.remainder(total, PRIME)


def mixed(xp: Backend, linear: Any) -> Hash:
    return Hash(linear, xp.remainder((linear + 1_103_515_245) * linear, PRIME))


def dealt_by(xp: Backend, row_hashes: Any, groups: Any) -> Hash:
    """The hash of a row's group. A row that has none is a group by itself."""
    if groups is not NO_GROUP:
        row_hashes = xp.where(groups > NO_GROUP, row_hash(xp, [groups]), row_hashes)
    return mixed(xp, row_hashes)


def row_folds(xp: Backend, layout: Layout, keys: Iterable[Any], marks: Marks) -> RowFolds:
    """`keys` are the features', and are not asked for where time alone decides."""
    assert layout.learning is not None
    folds, first = layout.learning.folds, layout.learning.relevance_folds
    hashes = dealt_by(xp, row_hash(xp, keys), marks.groups) if folds.shares or (first and first.shares) else None
    fold = folds.of(xp, hashes, marks.times)
    return RowFolds(fold, fold if first is None else first.of(xp, hashes, marks.times))
