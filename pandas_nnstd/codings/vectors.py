"""The coding for vectors, which keeps their angles and relative distances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pandas_nnstd.arrays import Floats
from pandas_nnstd.backends.columns import Backend
from pandas_nnstd.codings.base import FEATURE, VECTORS, Coding, FittedCoding, checked_gain, figure
from pandas_nnstd.records import NotNegative, check
from pandas_nnstd.summaries.vectors import VectorMoments


class FittedVector(FittedCoding, frozen=True, kw_only=True, tag="vector"):
    """A `scale` of 0 says that the vectors never varied, so that every output is 0."""

    takes = VECTORS
    means: Floats
    scale: NotNegative

    def validate(self) -> None:
        check(self.means.ndim == 1 and len(self.means), "a vector has no means")

    def suffixes(self, levels: Sequence[str]) -> list[str]:
        return list(map(str, range(len(self.means))))

    def encode(self, xp: Backend, values: Any) -> Sequence[Any]:
        centred = values - xp.per_output(self.means)
        centred *= 1 / self.scale if self.scale else 0.0
        return (centred,)

    def decode(self, xp: Backend, outputs: Any) -> Any:
        return outputs * self.scale + xp.per_output(self.means)

    def details(self) -> Iterator[str]:
        yield f"scale {figure(self.scale)}" if self.scale else "constant, so 0 for every value"


@dataclass(frozen=True)
class Vector(Coding[VectorMoments]):
    """Each component minus its mean, and all under the one scale that gives them a mean variance of 1.

    Parameters
    ----------
    gain : float, default 1
        Multiplies the outputs.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"place": [[0.0, 10.0], [2.0, 24.0]]})
    >>> frame.nnstd.fit_transform(codings={"place": Vector()})
       place__0  place__1
    0      -0.2      -1.4
    1       0.2       1.4
    """

    name = "vector"
    fitted = FittedVector
    roles = (FEATURE,)
    gain: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "gain", checked_gain(self.gain))

    def fit(self, summary: VectorMoments) -> FittedCoding:
        spread = (summary.squares / summary.rows / len(summary.means)) ** 0.5
        varies = spread > 1e-14 * np.abs(summary.means).max()
        return FittedVector(means=summary.means, scale=spread / self.gain if varies else 0.0)
