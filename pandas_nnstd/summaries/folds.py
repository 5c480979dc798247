"""Sums of the targets by fold, for each label, number, tag or word, and what each fold may know of them."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.backends.columns import COLUMNS, Bags

_JUDGED_ITEMS = 5000
_FEWEST_FOLDS = 7
_MOST_SUMS = 1 << 24  # bounds the memory of a fit; past it, the rarest items are let go


def grouped(keys: Array) -> tuple[Array, Array]:
    """The distinct keys, which are not negative, and the position of each key among them."""
    if len(keys) and keys.max() < 4 * len(keys):
        used = np.bincount(keys) > 0
        return np.flatnonzero(used), (used.cumsum() - 1).take(keys)
    encoded = pa.array(keys, pa.int64()).dictionary_encode()
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy().astype(np.intp)


class FoldSums(NamedTuple):
    """`sums` has a column for each of `places`, which is an item's key times the number of `folds`, plus a fold.

    Its rows are as the caller's columns, the first of which counts the rows.
    """

    folds: int
    places: Array
    sums: Floats

    @classmethod
    def of(cls, keys: Any, row_folds: Array, folds: int, columns: Floats) -> "FoldSums":
        """`keys` has an item or a bag of them for each row, and negative ones are passed over."""
        rows, keys = (keys.rows, keys.items) if isinstance(keys, Bags) else (slice(None), keys)
        if len(keys) and keys.min() < 0:
            kept = np.flatnonzero(keys >= 0)
            rows, keys = kept if isinstance(rows, slice) else rows[kept], keys[kept]
        places, positions = grouped(keys.astype(np.int64, copy=False) * folds + row_folds[rows])
        return cls._summed(folds, places, positions, columns, rows)

    @classmethod
    def _summed(cls, folds: int, places: Array, positions: Array, columns: Floats, rows: Any) -> "FoldSums":
        if len(places) * len(columns) > _MOST_SUMS:
            items = grouped(places // folds)[1]
            item_rows = np.bincount(items.take(positions), columns[0][rows]).take(items)
            kept = item_rows > np.sort(item_rows)[-(_MOST_SUMS // len(columns))]
            places, positions = places[kept], np.where(kept, kept.cumsum() - 1, kept.sum()).take(positions)
        sums = [np.bincount(positions, column[rows], len(places))[: len(places)] for column in columns]
        return cls(folds, places, np.array(sums, np.float64))

    def merge(self, other: "FoldSums") -> "FoldSums":
        places, positions = grouped(np.concatenate([self.places, other.places]))
        return self._summed(self.folds, places, positions, np.concatenate([self.sums, other.sums], axis=1), slice(None))

    def item_rows(self) -> tuple[Array, Array]:
        """The items' keys, and the rows of each."""
        keys, items = grouped(self.places // self.folds)
        return keys, np.bincount(items, self.sums[0], len(keys))

    def by_fold(self, keys: Array) -> Floats:
        """`sums` with an axis for the folds, and one for the ascending `keys`."""
        table = np.zeros((len(self.sums), self.folds * len(keys)))
        if len(keys):
            items = self.places // self.folds
            kept = np.flatnonzero((positions := COLUMNS.find(items, keys)) >= 0)
            places = ((self.places - items * self.folds) * len(keys) + positions).take(kept)
            for row, sums in zip(table, self.sums, strict=True):
                row[places] = sums.take(kept)
        return table.reshape(len(self.sums), self.folds, len(keys))


class Deviations(NamedTuple):
    """What each fold may know about one target. Every member is a weighted sum, with an axis for the folds.

    For each item there are its `rows`, the `squared_weights` of those, and for each of the target's columns the `sums`
    of their distances from their period's mean. `all_rows` and the `squares` of the distances are of all rows.
    """

    rows: Floats
    squared_weights: Floats
    sums: Floats
    all_rows: Floats
    squares: Floats

    def of_folds(self, folds: Any) -> "Deviations":
        rows, squared_weights, sums, all_rows, squares = self
        return Deviations(rows[folds], squared_weights[folds], sums[:, folds], all_rows[folds], squares[folds])

    @property
    def scores(self) -> Floats:
        """`sums` in standard deviations."""
        return self.sums * np.sqrt(self.all_rows / np.where(self.squares > 0, self.squares, np.inf))[:, None]

    def _excess(self) -> Floats:
        """The sum of squares between the items, beyond what chance would give."""
        beyond = ((self.scores**2).sum(axis=0) - self.squared_weights) / np.maximum(self.rows, 1e-300)
        return np.asarray(beyond.sum(axis=1) + self.rows.any(axis=1))

    def share_between(self) -> Floats:
        """By fold, the share of the target's variance that lies between the items: a one-way analysis of variance."""
        total = np.maximum(self.rows.sum(axis=1), 1)
        chance = (self.squared_weights / np.maximum(self.rows, 1e-300)).sum(axis=1) - 1
        return np.asarray(self._excess() / np.maximum(total - (self.rows**2).sum(axis=1) / total - chance, 1))

    def explained(self) -> Floats:
        """By fold, the adjusted R squared of the items' means over all rows."""
        return np.asarray(
            (self._excess() / np.maximum(self.all_rows - np.count_nonzero(self.rows, axis=1), 1)).clip(0, 1)
        )


class Weighing:
    """How much each fold takes from each fold's sums of one target.

    `overall` has the rows of each fold, the sums of the target's columns, and the sum of their squares. `weights` has a
    row for each fold that is encoded, and `periods` the period of each fold.
    """

    def __init__(self, overall: Floats, weights: Floats, periods: Array) -> None:
        self.weights, self.fold_rows = weights, overall[0]
        in_period = (weights * overall[:-1, None]) @ (periods[:, None] == periods)
        self._means = in_period[1:] / np.maximum(in_period[0], 1e-300)  # by column, fold, and the fold that informs it
        self._weighted_means, self._is_plain = weights * self._means, np.array_equal(weights**2, weights)
        self._all_rows, raw = weights @ overall[0], weights @ overall[-1]
        within = raw - (self._weighted_means * overall[1:-1, None]).sum(axis=(0, 2))
        self._squares = np.where(within > 1e-12 * raw, within, 0)

    def deviations(self, own: Floats) -> Deviations:
        """`own` has the rows, and then the sums of the target's columns, by fold and item."""
        weights = self.weights  # a total less the fold's own sums would keep a trace of its targets
        sums = weights @ own[1:] - self._weighted_means @ own[0]
        rows = weights @ own[0]
        return Deviations(rows, rows if self._is_plain else weights**2 @ own[0], sums, self._all_rows, self._squares)

    def agreement(self, own: Floats) -> Floats:
        """By fold, a t statistic of how far each two that inform it agree on which items have the higher targets."""
        own = own[..., np.argsort(-own[0].sum(axis=0), kind="stable")[:_JUDGED_ITEMS]]
        informs = (self.weights > 0) & (self.fold_rows > 0)
        deviations = own[1:, None] - self._means[..., None] * own[0]  # by column, fold, other fold and item
        deviations /= np.sqrt(self.weights @ own[0] + 1)[:, None]
        products = (deviations @ deviations.swapaxes(2, 3)).sum(axis=0)
        pairs = np.triu(informs[:, :, None] & informs[:, None, :], 1)
        count, total = pairs.sum(axis=(1, 2)), (products * pairs).sum(axis=(1, 2))
        if np.count_nonzero(self.fold_rows) < _FEWEST_FOLDS:  # the pairs are too few to show a spread; the items can
            sizes = (deviations**2).sum(axis=0)
            chance = (sizes @ sizes.swapaxes(1, 2) * pairs).sum(axis=(1, 2)) / len(deviations)
            return np.where(count > 0, total / (np.sqrt(chance) + 1e-300), np.where(informs.any(axis=1), np.inf, 0))
        mean = total / count
        variance = ((products - mean[:, None, None]) ** 2 * pairs).sum(axis=(1, 2)) / count
        return np.asarray(mean * np.sqrt(count - 1) / (np.sqrt(variance) + 1e-300))
