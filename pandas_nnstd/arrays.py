"""Array types, and how large arrays are cut up and shared among threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Item = TypeVar("Item")
Result = TypeVar("Result")

TILE_CELLS = 1 << 17  # a megabyte of float64: stays in cache between one numpy call and the next
_THREAD_ROWS = 16_000  # on shorter arrays, threads mostly wait for the interpreter lock
_THREAD_CELLS = 300_000


def tiles(rows: int, height: int = TILE_CELLS) -> list[slice]:
    return [slice(start, start + height) for start in range(0, rows, height)]


def run(job: Callable[[Item], Result], items: Sequence[Item], cells_each: int) -> list[Result]:
    """Map `job` over `items` in order, on threads where each is large enough to gain."""
    small = cells_each < _THREAD_ROWS or cells_each * len(items) < _THREAD_CELLS
    workers = 1 if small else min(pa.cpu_count(), len(items))
    if workers < 2:
        return [job(item) for item in items]
    # A pool per call costs little at this size, and leaves nothing behind to break a fork.
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(job, items))


def code_dtype(count: int) -> type[np.signedinteger[Any]]:
    """The narrowest type for `count` codes, with room for the negative ones and for offsets."""
    return np.int8 if count < 120 else np.int16 if count < 32_000 else np.int32
