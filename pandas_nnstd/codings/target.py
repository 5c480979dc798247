"""The coding that learns from the target. A row is encoded from other folds than its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.backends.columns import Backend
from pandas_nnstd.codings.base import FEATURE, ITEMS, Coding, FittedCoding, checked_gain
from pandas_nnstd.errors import NnstdError, require_choice, show
from pandas_nnstd.records import NotNegative, Positive, PositiveCount, check
from pandas_nnstd.summaries.folds import Deviations
from pandas_nnstd.summaries.values import Needs

_TOKEN_SHRINKAGE = 10  # rows at the overall mean that are added to each word's own
_SHARES_BETWEEN = (0.001, 0.95)
_KEY, _VALUE, _SUM = np.dtype("<i8"), np.dtype("<f2"), np.dtype("<f4")


class FittedTarget(FittedCoding, frozen=True, kw_only=True, tag="target"):
    """`table` has, for each output and each of the `folds`, a value for each of the ascending `keys`. Others get 0.

    The items are those that the column offers as `by`. With a `count_gain`, the last output is from their counts.
    Under `time`, `sums` has what the latest values were worked out from, so that `extend` can go on from there.
    """

    takes = ITEMS
    invertible = False
    by: Literal["cell", "tokens", "pairs"]
    gain: Positive
    count_gain: NotNegative = 0.0
    recent: bool = False
    outputs: list[str] = []
    folds: PositiveCount = 1
    keys: bytes = b""
    table: bytes = b""
    sums: bytes = b""

    def validate(self) -> None:
        finite = np.isfinite(self.values).all() and np.isfinite(np.frombuffer(self.sums, _SUM)).all()
        check((np.diff(self.items) > 0).all() and finite, "a target coding's table is wrong")

    @cached_property
    def items(self) -> Array:
        """`keys`, unpacked."""
        return np.frombuffer(self.keys, _KEY)

    @cached_property
    def values(self) -> Array:
        """`table`, unpacked."""
        shape = len(self.outputs), self.folds, len(self.items)
        return np.frombuffer(self.table, _VALUE).astype(np.float32).reshape(shape)

    @cached_property
    def _keys(self) -> Floats:
        return self.items.astype(np.float64)

    @cached_property
    def _is_known(self) -> Array:
        return np.asarray(self.values.any(axis=0, keepdims=True), np.float32)

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return list(self.outputs)

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        keys, fold = values.of(self.by), values.fold
        if not self.keys:
            return (xp.zeros(keys, len(self.outputs)),)
        positions = xp.find(keys, self._keys)
        effects = xp.look_up(self.values, positions, fold)
        if self.by != "cell":  # so that a long cell gets no larger outputs by its length alone
            effects /= xp.sqrt(xp.clip(xp.look_up(self._is_known, positions, fold), 1.0, np.inf))
        return (effects,)

    def effects(self, targets: Sequence[Deviations], trusts: Sequence[Floats]) -> Floats:
        """A table. Each target's effects are scaled by its trust in each fold."""
        effects = []
        for target, trust in zip(targets, trusts, strict=True):
            shrinkage: Any = _TOKEN_SHRINKAGE
            if self.by == "cell":
                between = target.share_between().clip(*_SHARES_BETWEEN)[:, None]
                shrinkage = (1 - between) / between
            effects.append(self.gain * trust[:, None] * target.scores / (target.rows + shrinkage))
        if self.count_gain:
            effects.append(self.count_gain * np.log1p(targets[0].rows)[None])
        return np.concatenate(effects)

    def with_table(self, keys: Array, table: Floats, latest: Sequence[Deviations] = ()) -> Self:
        return replace(
            self,
            folds=table.shape[1],
            keys=keys.astype(_KEY).tobytes(),
            table=table.clip(-6e4, 6e4).astype(_VALUE).tobytes(),
            sums=b"".join(member.astype(_SUM).tobytes() for target in latest for member in target),
        )

    def latest(self, widths: Sequence[int], folds: int) -> list[Deviations]:
        """What `with_table` was given, for targets with so many columns."""
        stored, found, by_item = np.frombuffer(self.sums, _SUM).astype(np.float64), [], (folds, len(self.items))
        for width in widths:
            members = []
            for shape in (by_item, by_item, (width, *by_item), (folds,), (folds,)):
                member, stored = np.split(stored, [np.prod(shape)])
                members.append(member.reshape(shape))
            found.append(Deviations(*members))
        return found

    def details(self) -> Iterator[str]:
        noun = {"cell": "values", "tokens": "single items", "pairs": "pairs"}[self.by]
        yield f"{'recent ' * self.recent}target means of {len(self.items):,} {noun}"


@dataclass(frozen=True)
class Target(Coding[Any]):
    """What the target tends to be for a label or whole number, or for a cell's tags or words.

    The output is the distance from the overall mean, in standard deviations, shrunk toward 0 where rows are few. A row
    is encoded from other rows than itself: under `groups` from other groups, and under `time` from earlier periods.
    There is no inverse.

    Parameters
    ----------
    gain : float, default 1
        Multiplies the outputs.
    by : {"cell", "pairs"}, optional
        By default each tag or word has a mean. "cell" takes the whole cell as a label, and "pairs" takes a text's pairs
        of neighbouring words.
    count_gain : float, default 0
        For labels and whole cells, adds an output of this much times the logarithm of their rows.
    recent : bool, default False
        Under `time`, weighs the earlier targets toward the latest of them.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"shop": ["a", "b"] * 200, "price": [n / 4 for n in range(400)]})
    >>> frame["sold"] = [10.5, 30.5] * 200
    >>> frame.nnstd.fit_transform(target="sold", codings={"shop": Target()})[["shop__target"]].head(2).round(1)
       shop__target
    0          -1.0
    1           1.0
    """

    name = "target"
    fitted = FittedTarget
    roles = (FEATURE,)
    needs = Needs(counts=True)
    needs_vocabulary = True
    gain: float = 1.0
    by: str | None = None
    count_gain: float = 0.0
    recent: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "gain", checked_gain(self.gain))
        object.__setattr__(self, "count_gain", checked_gain(self.count_gain) if self.count_gain != 0 else 0.0)
        if self.by is not None:
            require_choice("by", self.by, ("cell", "pairs"))
        if not isinstance(self.recent, bool):
            raise NnstdError(f"recent must be True or False, not {show(self.recent)}.")

    def level_limits(self, max_levels: int) -> tuple[int, int]:
        return max_levels, 2

    def fit(self, summary: Any) -> FittedCoding:
        """The table comes later, from a second pass."""
        by: Any = self.by or ("tokens" if getattr(summary, "several", False) else "cell")
        return FittedTarget(by=by, gain=self.gain, count_gain=self.count_gain * (by == "cell"), recent=self.recent)
