"""Looks in a sample of the rows for groups that no option named, and for features that give the target away."""

import math
import re
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.backends.columns import COLUMNS
from pandas_nnstd.codings.base import PASSTHROUGH
from pandas_nnstd.engine.folds import PRIME, mixed
from pandas_nnstd.errors import Cause, NnstdError, Notices, Option, Phrase
from pandas_nnstd.layout.base import Layout
from pandas_nnstd.parsing.labels import matches
from pandas_nnstd.tables.dispatch import read_array
from pandas_nnstd.tables.groups import NO_GROUP, group_keys
from pandas_nnstd.tables.table import Table

GROUPS_GUESSED = Cause(
    "A column was taken for groups, so no row is encoded from the targets of rows that share its value",
    Phrase(
        "To say so, or to name another, pass {}. If the model will meet the same ones again, pass {}.",
        Option("groups"),
        Option("groups", False),
    ),
)
GIVES_AWAY = Cause(
    "Features give the target away by themselves",
    Phrase("If they will not be known when a prediction is made, name them in {}.", Option("drop")),
)

_SAMPLE_ROOTS = 30  # times the root of the rows are sampled. Groups of two then show 450 pairs, however many there are
_MANY_IDS, _MANY_VALUES = 20, 50  # that recur in the sample: of a passthrough column, and of a feature
_FEWEST_PARTNERS = 0.5  # that share a row's value, on average. Fewer are a few duplicates among ids of rows
_HARDLY = 0.05  # of the variance between neighbouring values, as that within one
_NOTABLE = 0.05  # of the target's variance, as that between neighbouring values. With less, it just follows the value
_GIVEN_AWAY, _FEWEST_JUDGED_ROWS = 0.01, 200  # of the target's variance is left, among so many rows
_FEWEST_OF_A_CLASS = 10  # in half steps, so five rows
_NO_ID = r"^\d{4}-\d\d|^\d+[-/.]\d+[-/.]\d\d+|^-?\d*[.,]\d*[1-9]"  # dates and fractions
_WEIGHT = re.compile(r"(?i)weight|wgt|(?:^|[^a-z])(?:w|wt|n|count|freq)(?:$|[^a-z])")
_POSITION_BITS = 29


class Sample(NamedTuple):
    """The rows with the lowest hashes, whatever chunks they come in. `groups` has the hashes of their groups.

    `keys` has those of each column's values.
    """

    hashes: Array
    groups: Array
    targets: Floats
    keys: Mapping[Hashable, Array]

    def merge(self, later: "Sample") -> "Sample":
        return Sample(
            np.append(self.hashes, later.hashes),
            np.append(self.groups, later.groups),
            np.hstack([self.targets, later.targets]),
            {name: np.append(keys, later.keys[name]) for name, keys in self.keys.items()},
        )

    def distinct(self) -> "Sample":
        """One row for each group. Rows that are alike count as one, since they share a fold in any case."""
        order = np.lexsort((*self.targets, self.hashes))
        kept = order[np.unique(self.groups[order], return_index=True)[1]]
        keys = {name: each[kept] for name, each in self.keys.items()}
        return Sample(self.hashes[kept], self.groups[kept], self.targets[:, kept], keys)


def _sampled_share(rows: int) -> float:
    return min(1.0, _SAMPLE_ROOTS / math.sqrt(rows))


def sampled_rows(row_hashes: Array, layout: Layout) -> Array:
    return np.flatnonzero(mixed(COLUMNS, row_hashes).mixed < int(_sampled_share(layout.rows) * PRIME))


def carried_keys(layout: Layout, table: Table, rows: Array) -> dict[Hashable, Array]:
    """Of the passthrough columns, as far as their cells could be ids."""
    names = [each.name for each in layout.columns if each.role == PASSTHROUGH and not _WEIGHT.search(str(each.name))]
    found = {}
    for name, position in zip(names, table.find(names), strict=True):
        assert position is not None
        try:
            column = read_array(table.array(position)[rows])
            labels = column.labels()
            found[name] = np.where(labels.spread(matches(labels.text, _NO_ID), True), NO_GROUP, group_keys(column))
        except NnstdError:  # a passthrough column may hold anything
            found[name] = np.full(len(rows), NO_GROUP)
    return found


class _Neighbours:
    """The sample in the order of one column's values. Half a squared step to the next row estimates a variance."""

    def __init__(self, keys: Array, targets: Floats) -> None:
        both = np.sort(keys << _POSITION_BITS | np.arange(len(keys)))  # far quicker than argsort
        self.keys, ordered = both >> _POSITION_BITS, targets.take(both & (1 << _POSITION_BITS) - 1, axis=1)
        steps = ordered[:, 1:] - ordered[:, :-1]
        self.steps, self.tied = np.einsum("ij,ij->j", steps, steps) / 2, self.keys[1:] == self.keys[:-1]
        self._ordered = ordered
        self.firsts = np.flatnonzero(self.tied & np.append(True, ~self.tied[:-1]))  # of the values that recur
        self.firsts = self.firsts[self.keys[self.firsts] != NO_GROUP]

    def partners(self) -> float:
        """How many other rows of the sample share a row's value, on average."""
        counts = np.unique(self.keys[self.keys != NO_GROUP], return_counts=True)[1]
        return float(counts @ (counts - 1.0)) / len(self.keys)

    def within_and_between(self) -> tuple[float, float]:
        """The target's variance within a value, and from one to the next. Each value that recurs counts once."""
        between = (np.diff(self._ordered[:, self.firsts]) ** 2).sum(axis=0).mean() / 2
        values = np.append(0, ~self.tied).cumsum()
        sums, counts = (np.bincount(values[:-1], each) for each in (self.steps * self.tied, self.tied))
        return float((sums[values[self.firsts]] / counts[values[self.firsts]]).mean()), float(between)

    def variance_left(self) -> float:
        """Once the column is known. Two steps are free: into a class and out of it. A few rows prove nothing."""
        steps = np.sort(self.steps)
        if steps[-1] * _FEWEST_OF_A_CLASS > len(steps):
            return 1.0
        if len(self.firsts) < _MANY_VALUES and np.count_nonzero(self.tied) > 0.9 * len(self.tied):
            return float(self.steps[self.tied].mean())
        return float(steps[:-2].mean())


def find_leaks(
    layout: Layout, sample: Sample, may_be_groups: Callable[[Hashable], bool], notices: Notices
) -> list[Hashable]:
    """Warn of features that give the target away. The result has the column that looks most like groups, if any."""
    sample = sample.distinct()
    if len(sample.hashes) < 2 * _MANY_IDS or (targets := _standardized(sample.targets)) is None:
        return []
    features, suspects = {field.name for field in layout.features}, {}
    for name, keys in sample.keys.items():
        rows, is_feature = _Neighbours(keys, targets), name in features
        if may_be_groups(name) and len(rows.firsts) >= (_MANY_VALUES if is_feature else _MANY_IDS):
            within, between = rows.within_and_between()
            is_steady = between > _NOTABLE and within < _HARDLY * between
            if (is_steady or not is_feature) and rows.partners() >= _FEWEST_PARTNERS * _sampled_share(layout.rows):
                suspects[name] = round(within / (between or 1), 1), is_feature, -rows.partners()
                continue
        if is_feature and len(keys) >= _FEWEST_JUDGED_ROWS and rows.variance_left() < _GIVEN_AWAY:
            notices.add(GIVES_AWAY, name)
    found = sorted(suspects, key=suspects.__getitem__)[:1]
    for name in found:
        notices.add(GROUPS_GUESSED, name, "the target hardly varies within it" if name in features else "its ids recur")
    return found


def _standardized(targets: Floats) -> Floats | None:
    """As ranks, so that no outlier decides, and with a total variance of 1. None if they do not vary."""
    ranks = pd.DataFrame(targets.T).rank().to_numpy().T
    variance = ranks.var(axis=1).sum()
    return np.asarray(ranks / math.sqrt(variance)) if variance else None
