"""Count, range, mean and spread of numbers, by stable formulas."""

import math
from typing import NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.summaries.steps import shared_steps

_SAFE = 1e140  # squares of anything larger overflow, and of anything as much smaller vanish


class Moments(NamedTuple):
    """Of the finite values. `std` is the population's."""

    rows: int = 0
    infinite: int = 0
    low: float = math.inf
    high: float = -math.inf
    mean: float = 0.0
    std: float = 0.0
    step: float = math.inf

    def merge(self, other: "Moments") -> "Moments":
        infinite, rows = self.infinite + other.infinite, self.rows + other.rows
        if not (self.rows and other.rows):
            return (self if self.rows else other)._replace(infinite=infinite)
        mine, theirs, gap = self.rows / rows, other.rows / rows, other.mean - self.mean
        std = math.hypot(self.std * mine**0.5, other.std * theirs**0.5, gap * (mine * theirs) ** 0.5)
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Moments(rows, infinite, low, high, self.mean + gap * theirs, std, min(self.step, other.step))


def moments(block: Array, steps: tuple[float, ...]) -> list[Moments]:
    """The moments of each row of a tile. Many short columns share one tile, and so one set of numpy calls."""
    width, rows = block.shape
    values: Floats = block.astype(np.float64, copy=False)
    counts, infinite, finite = np.full(width, rows), np.zeros(width, int), None
    with np.errstate(all="ignore"):
        low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        if np.isinf(low).any() or np.isinf(high).any():
            infinite = np.isinf(values).sum(axis=1)
            values = np.where(np.isinf(values), np.nan, values)
            low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        found_steps = shared_steps(values, steps, block.dtype)
        size = np.maximum(-low, high)
        extreme = (size > _SAFE) | ((size < 1 / _SAFE) & (size > 0))
        unit = np.where(extreme, size, 1.0)
        if extreme.any():
            values = values / unit[:, None]
        mean = values.sum(axis=1) / rows
        if np.isnan(mean).any():
            finite = values == values
            counts = np.array([np.count_nonzero(row) for row in finite])
            values = np.fmax(values, (low / unit)[:, None])  # unlike a masked copy, this does not branch
            values *= finite
            mean = values.sum(axis=1) / counts
        centred = values - mean[:, None]
        if finite is not None:
            centred *= finite
        std = np.sqrt(np.einsum("ij,ij->i", centred, centred) / counts) * unit
    constant = low == high
    mean, std = np.where(constant, low, mean * unit), np.where(constant, 0.0, std)
    columns = (counts.tolist(), infinite.tolist(), low.tolist(), high.tolist(), mean.tolist(), std.tolist())
    return [Moments(*row) if row[0] else Moments(infinite=row[1]) for row in zip(*columns, found_steps, strict=True)]
