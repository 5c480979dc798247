"""A deterministic quantile summary: sorted values that each stand for an equal share of the rows."""

from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats

FULL = 8192  # for codings. Exact up to this many values; beyond, each level of merging moves a rank by under 1/FULL
SAMPLED = 1024  # for drift bins alone, where sorting every row would cost more than the rest of the fit


class Sketch(NamedTuple):
    values: Floats
    rows: int
    capacity: int

    def merge(self, other: "Sketch") -> "Sketch":
        if not (self.rows and other.rows):
            return self if self.rows else other
        rows, values = self.rows + other.rows, np.concatenate([self.values, other.values])
        order = values.argsort(kind="stable")
        if rows == len(values) <= self.capacity:
            return Sketch(values[order], rows, self.capacity)
        weights = np.repeat(
            [part.rows / len(part.values) for part in (self, other)], [len(self.values), len(other.values)]
        )
        picked = weights[order].cumsum().searchsorted(_mid_ranks(rows, min(self.capacity, len(values))))
        return Sketch(values[order[picked]], rows, self.capacity)

    def quantiles(self, shares: Floats | list[float]) -> Floats:
        """As `np.quantile` gives them."""
        return np.asarray(
            np.interp(np.multiply(shares, len(self.values) - 1), np.arange(len(self.values)), self.values)
        )


def _mid_ranks(rows: int, size: int) -> Floats:
    return (np.arange(size) + 0.5) * (rows / size)


@lru_cache(maxsize=16)
def _sample_rows(rows: int) -> Array:
    # One row from each stretch, at an offset that never repeats, so that periodic data cannot fool it.
    offsets = np.arange(SAMPLED) ** 2 * 0.6180339887498949 % 1
    return ((np.arange(SAMPLED) + offsets) * (rows / SAMPLED)).astype(np.intp)


def sketches(block: Array, counts: list[int], capacity: int) -> list[Sketch]:
    """A sketch of each row of `block`, of which `counts` values are finite."""
    rows = block.shape[1]
    sampled = capacity == SAMPLED and rows > SAMPLED
    if not sampled:
        ordered = block.copy()
    elif block.flags.c_contiguous:
        ordered = block.take(_sample_rows(rows), axis=1)
    else:  # take() would first copy all of it
        ordered = block[:, _sample_rows(rows)]
    ordered.sort(axis=1)
    if min(counts) == rows and ordered.shape[1] <= capacity:
        return list(map(Sketch, ordered.astype(np.float64, copy=False), counts, repeat(capacity)))
    found = []
    for source, values, count in zip(block, ordered, counts, strict=True):
        if count < rows:
            if sampled and count < rows / 2:  # too few of the sampled rows hold a value
                found += sketches(source[np.isfinite(source)][None], [count], capacity)
                continue
            values = values[np.isfinite(values)]
        if len(values) > capacity:
            values = values[_mid_ranks(len(values), capacity).astype(np.intp)]
        found.append(Sketch(values.astype(np.float64, copy=False), count, capacity))
    return found
