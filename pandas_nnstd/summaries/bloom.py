"""A Bloom filter: it knows every hash that was put in, and takes few others for one of them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array
from pandas_nnstd.backends.columns import Backend

_PROBES = 4
_BITS_PER_HASH = 20
_FEWEST_BITS, _MOST_BITS = 1 << 10, 1 << 25  # two million hashes in the most give 0.2% of false hits
_SPARSE = 0.08  # with this share of its bits set, a filter of half the size gives 0.06% of false hits


class Hash(NamedTuple):
    """Two whole numbers below 2 ** 31 for each row. The second follows from the first, but looks random."""

    linear: Any
    mixed: Any

    def places(self, xp: Backend, bits: int) -> Iterator[Any]:
        place = self.linear
        for _ in range(_PROBES):
            place = place + self.mixed
            yield xp.remainder(place, bits)


def holds(xp: Backend, packed: Array, hashes: Hash) -> Any:
    first, *others = (xp.bit(packed, place) for place in hashes.places(xp, 8 * len(packed)))
    for found in others:
        first = first & found
    return first


class Bloom(NamedTuple):
    packed: Array

    @classmethod
    def of(cls, xp: Backend, hashes: Hash, capacity: int) -> "Bloom":
        bits = np.zeros(min(max(1 << (_BITS_PER_HASH * capacity).bit_length(), _FEWEST_BITS), _MOST_BITS), bool)
        for place in hashes.places(xp, len(bits)):
            bits[place] = True
        return cls(np.packbits(bits, bitorder="little"))

    def merge(self, other: "Bloom") -> "Bloom":
        """Sizes are powers of two, so a smaller filter is as good as itself repeated."""
        small, large = sorted((self.packed, other.packed), key=len)
        return Bloom((large.reshape(-1, len(small)) | small).ravel())

    def shrunk(self) -> bytes:
        """Far fewer hashes than the capacity come from groups, or from rows that repeat."""
        packed = self.packed
        while 8 * len(packed) > _FEWEST_BITS and np.count_nonzero(packed) < (1 - (1 - _SPARSE) ** 8) * len(packed):
            packed = packed[: len(packed) // 2] | packed[len(packed) // 2 :]
        return packed.tobytes()
