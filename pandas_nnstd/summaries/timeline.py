"""How the rows lie in time. Unlike a sketch, this is the same in whatever order and pieces the rows come."""

from typing import NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats

_MOST_CELLS = 4096
_ALL_BUT_SIGN = np.int64(2**63 - 1)


def _in_order(bits: Array) -> Array:
    """The bits of floats as integers that ascend as the floats do, and back."""
    return np.asarray(bits ^ (bits >> 63 & _ALL_BUT_SIGN))


class Timeline(NamedTuple):
    """The rows in each of the ascending `cells`. A time's cell is its bits without the last `shift`."""

    cells: Array
    rows: Array
    shift: int
    latest: float

    @classmethod
    def of(cls, times: Floats) -> "Timeline":
        bits = _in_order((times + 0.0).view(np.int64))
        return cls._counted(*np.unique(bits, return_counts=True), 0, times.max(initial=-np.inf))

    @classmethod
    def _counted(cls, cells: Array, rows: Array, shift: int, latest: float) -> "Timeline":
        """With the finest cells that are not too many. `cells` ascend, and may repeat."""
        differing = np.sort((cells[1:] ^ cells[:-1]).view(np.uint64))
        more = int(differing[-_MOST_CELLS]).bit_length() if len(differing) >= _MOST_CELLS else 0
        cells, positions = np.unique(cells >> more, return_inverse=True)
        return cls(cells, np.bincount(positions, rows, len(cells)), shift + more, latest)

    def merge(self, other: "Timeline") -> "Timeline":
        shift = max(self.shift, other.shift)
        cells = np.concatenate([each.cells >> (shift - each.shift) for each in (self, other)])
        order = cells.argsort()
        return self._counted(cells[order], np.r_[self.rows, other.rows][order], shift, max(self.latest, other.latest))

    @property
    def earliest(self) -> float:
        """The start of the first cell."""
        return float(_in_order(self.cells[:1] << self.shift).view(np.float64).min(initial=np.inf))

    def cuts(self, count: int) -> list[float]:
        """Between up to `count` periods of about equal rows. Each lies midway between two times, clear of both."""
        if len(self.cells) < 2:
            return []
        before = self.rows.cumsum()
        gaps = np.interp(np.arange(1, count) * before[-1] / count, before[:-1], np.arange(len(before) - 1))
        after = np.unique(gaps.round().astype(np.intp)) + 1
        ends, starts = (self.cells[after - 1] + 1 << self.shift) - 1, self.cells[after] << self.shift
        ends, starts = (_in_order(each).view(np.float64) for each in (ends, starts))
        return list(np.maximum(ends / 2 + starts / 2, np.nextafter(ends, np.inf)).tolist())
