"""Encoded rows in a temporary file that has no name, so that nothing is left however the process ends."""

import mmap
import os
import sys
import weakref
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from multiprocessing import reduction
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_nnstd.files.source import RowGroup

_BLOCK_CELLS = 1 << 20
_CODEC = "zstd"


class _Block(NamedTuple):
    """Some rows of the table, and the bytes of the file that hold them, column by column and compressed."""

    rows: range
    place: range
    dtype: np.dtype[Any]


class Spool:
    """Frames of numbers that are written once, and then read by any number of threads and processes.

    Copies and workers share the file, which goes with the last of them. A pickle holds the rows themselves.
    """

    def __init__(self, file: IO[bytes], names: list[Hashable], blocks: list[_Block]) -> None:
        self._file, self._names, self._blocks = file, names, blocks
        weakref.finalize(self, file.close)

    @classmethod
    def of(cls, frames: Iterable[pd.DataFrame]) -> Self:
        file = _new_file()
        names: list[Hashable] = []
        blocks: list[_Block] = []
        count = 0
        try:
            for frame in frames:
                names, height = list(frame.columns), max(1, _BLOCK_CELLS // max(1, frame.shape[1]))
                for first in range(0, len(frame), height):
                    cells, start = frame.iloc[first : first + height].to_numpy(), file.tell()
                    file.write(pa.compress(cells.tobytes("F"), _CODEC))
                    blocks.append(_Block(range(count, count + len(cells)), range(start, file.tell()), cells.dtype))
                    count += len(cells)
            file.flush()
        except BaseException:
            file.close()  # now, since a traceback can keep it for long
            raise
        return cls(file, names, blocks)

    def row_groups(self) -> list[RowGroup]:
        return [RowGroup(len(block.rows), self._size(block), partial(self._frames, block)) for block in self._blocks]

    def _size(self, block: _Block) -> int:
        return len(block.rows) * len(self._names) * block.dtype.itemsize

    def _frames(self, block: _Block, rows: range, height: int) -> Iterator[pd.DataFrame]:
        unpacked = pa.decompress(self._read(block.place), self._size(block), _CODEC)
        cells = np.frombuffer(unpacked, block.dtype).reshape(len(block.rows), len(self._names), order="F")
        for first in rows[::height]:
            part = slice(first, min(first + height, rows.stop))
            yield pd.DataFrame(cells[part], pd.RangeIndex.from_range(block.rows[part]), self._names, copy=False)

    def _read(self, place: range) -> bytes:
        # Mapped, since all readers share one position in the file and so none may seek.
        before = place.start % mmap.ALLOCATIONGRANULARITY
        length, offset = before + len(place), place.start - before
        with mmap.mmap(self._file.fileno(), length, access=mmap.ACCESS_READ, offset=offset) as mapped:
            return mapped[before:]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, ([self._read(block.place) for block in self._blocks], self._names, self._blocks)

    def _reduce_for_process(self) -> tuple[Any, ...]:
        # On Windows the file does have a name, and the system deletes it when its last handle is closed.
        handle = self._file.name if sys.platform == "win32" else reduction.DupFd(self._file.fileno())
        return _from_handle, (handle, self._names, self._blocks)


def _new_file() -> IO[bytes]:
    return TemporaryFile(prefix="nnstd-")


def _from_bytes(packed: list[bytes], names: list[Hashable], blocks: list[_Block]) -> Spool:
    file = _new_file()
    file.writelines(packed)
    file.flush()
    return Spool(file, names, blocks)


def _from_handle(handle: Any, names: list[Hashable], blocks: list[_Block]) -> Spool:
    if sys.platform == "win32":
        descriptor = os.open(handle, os.O_RDONLY | os.O_BINARY | os.O_TEMPORARY)
    else:
        descriptor = handle.detach()
    return Spool(os.fdopen(descriptor, "rb"), names, blocks)


reduction.register(Spool, Spool._reduce_for_process)
