"""Batches for a network from a table that need not fit in memory."""

import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing
from typing import Any, Unpack

import numpy as np
import torch
from torch import Tensor, distributed
from torch.utils.data import IterableDataset, get_worker_info

from pandas_nnstd.errors import Notices, require_count
from pandas_nnstd.files.lanes import lane_count, read_lanes, stretches
from pandas_nnstd.files.opening import AnySource, open_source
from pandas_nnstd.files.options import ReadOptions
from pandas_nnstd.files.source import Source, ahead
from pandas_nnstd.spec import Spec
from pandas_nnstd.torch.matrices import Matrices, MatrixMaker
from pandas_nnstd.torch.shares import Share, share_of_rank
from pandas_nnstd.torch.spool import Spool

_BUFFER_CELLS = 1 << 24
_MOST_BUFFER_ROWS = 1 << 18
_EPOCH_COUNTERS = 256  # one for each worker


def stream(
    source: AnySource,
    spec: Spec | None = None,
    batch_size: int = 256,
    shuffle: bool = False,
    seed: int | None = None,
    *,
    weight: Hashable = None,
    unknown: str = "warn",
    **reading: Unpack[ReadOptions],
) -> "Stream":
    """Batches of `(X, y)` tensors from a table of any size, in bounded memory.

    Each pass over the result is an epoch, and gives each row once across `DataLoader` workers and distributed ranks.
    Call this after `init_process_group`, and give a `DataLoader` `batch_size=None`.

    Parameters
    ----------
    source : path, glob, list of paths, DataFrame, Arrow stream or iterable of frames
        Anything that `nnstd.read` takes. Parquet is read where it lies. Any other source is read now, once, and kept
        encoded in a temporary file.
    spec : Spec, optional
        Encodes the rows. Leave it out if they are encoded already.
    batch_size : int, default 256
        The last two batches of an epoch may be smaller.
    shuffle : bool, default False
        Mix rows from all over the table, in a new order each epoch.
    seed : int, optional
        Makes the orders repeatable. By default it is drawn from torch's generator.
    weight : column name, optional
        A passthrough column that holds each row's weight. Batches are then `(X, y, weight)`.
    unknown : {"warn", "ignore", "error"}, default "warn"
        What to do about labels and missing values that the training data did not have.
    **reading
        The options of `nnstd.read`.

    Returns
    -------
    torch.utils.data.IterableDataset
        Its length is this rank's number of batches, and `set_epoch(n)` resumes at epoch n. With no target, there is
        no `y` in a batch.

    Examples
    --------
    >>> import pandas as pd
    >>> people = pd.DataFrame({"age": [20, 30, 40, 50, 60], "pet": ["cat", "dog", "cat", "cat", "dog"]})
    >>> batches = stream(people, people.nnstd.fit(target="pet"), batch_size=3, shuffle=True)
    >>> [(tuple(X.shape), tuple(y.shape)) for X, y in batches]
    [((3, 1), (3, 2)), ((2, 1), (2, 2))]
    """
    require_count("batch_size", batch_size, 1)
    if seed is not None:
        require_count("seed", seed, 0)
    elif shuffle:
        seed = int(torch.randint(2**62, ()))
    with closing(open_source(source, reading)) as opened:
        if opened.doubt:
            warnings.warn(opened.doubt, stacklevel=2)
        return Stream(opened, MatrixMaker(opened, spec, weight, unknown), int(batch_size), seed if shuffle else None)


class Stream(IterableDataset[tuple[Tensor, ...]]):
    """What `stream` gives. The rows are shuffled unless `seed` is None."""

    def __init__(self, source: Source, maker: MatrixMaker, batch_size: int, seed: int | None) -> None:
        if (groups := source.row_groups(maker.unused, maker.labels)) is None:
            groups, maker = Spool.of(maker.encoded_chunks(source)).row_groups(), maker.for_encoded_chunks()
        self._groups, self._maker, self._seed = groups, maker, seed
        self._total = sum(group.rows for group in groups)
        self._lanes = 1 if seed is None or not self._total else lane_count(groups)
        # Asked now, since a worker that was spawned belongs to no process group.
        is_distributed = distributed.is_available() and distributed.is_initialized()
        rank, ranks = (distributed.get_rank(), distributed.get_world_size()) if is_distributed else (0, 1)
        self._share: Share = share_of_rank(self._total, batch_size, rank, ranks)
        # Shared, since a DataLoader gives its workers a new copy of this object for each epoch.
        self._epochs = torch.zeros(_EPOCH_COUNTERS, dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._epochs.share_memory_()  # pickle and deepcopy give a private tensor; a worker's is shared already

    def __len__(self) -> int:
        return self._share.batches

    def set_epoch(self, epoch: int) -> None:
        """Give the next pass the order of that epoch, as after a restart. Epochs count up by themselves from 0."""
        require_count("epoch", epoch, 0)
        self._epochs.fill_(epoch)

    def __iter__(self) -> Iterator[tuple[Tensor, ...]]:
        info = get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        rows, sizes = self._share.of_worker(worker, workers)
        epoch = int(self._epochs[worker % _EPOCH_COUNTERS])
        self._epochs[worker % _EPOCH_COUNTERS] += 1
        rng = None if self._seed is None else np.random.default_rng([self._seed, epoch, rows.start])
        return self._batches(rows, sizes, rng)

    def _batches(
        self, rows: range, sizes: Iterable[int], rng: np.random.Generator | None
    ) -> Iterator[tuple[Tensor, ...]]:
        notices = Notices(self._maker.unknown)
        with closing(ahead(self._buffers(rows, rng, notices))) as buffers:
            matrices: Matrices = []
            order = np.arange(0)
            for size in sizes:
                parts = []
                while size:
                    if not len(order):
                        matrices, order = next(buffers)
                    picked, order = order[:size], order[size:]
                    parts.append([matrix.take(picked, axis=0) for matrix in matrices])
                    size -= len(picked)
                batch = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
                yield tuple(map(torch.from_numpy, batch))
            next(buffers, None)  # lets the readers finish, which is when they notice a file that has changed
        notices.emit()

    def _buffers(
        self, rows: range, rng: np.random.Generator | None, notices: Notices
    ) -> Iterator[tuple[Matrices, np.ndarray]]:
        """Encoded rows from every lane, each time with the order in which to serve them."""
        height = max(1, min(_BUFFER_CELLS // self._maker.width, _MOST_BUFFER_ROWS) // max(self._lanes, 4))
        frames = read_lanes(self._groups, stretches(self._total, self._lanes, rows), height, rng)
        # Of equal size, since a last small one would hold the ends of only a few lanes.
        buffers = -(-len(rows) // (height * self._lanes))
        held: list[Matrices] = []
        count = served = 0
        for frame in ahead(frames):
            held.append(self._maker.matrices(frame, notices))
            count += len(frame)
            if count * buffers >= len(rows) - served:
                matrices, held = [np.concatenate(parts) for parts in zip(*held, strict=True)], []
                yield matrices, np.arange(count) if rng is None else rng.permutation(count)
                served, count, buffers = served + count, 0, buffers - 1
