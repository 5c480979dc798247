"""The codings. Wherever one is accepted, so is its name. To add one, write its module and list it here.

>>> from pandas_nnstd import codings
>>> codings.MinMax(low=-1, high=1)
MinMax(low=-1, high=1)
"""

from pandas_nnstd.codings.bags import Signature, Tags, Words
from pandas_nnstd.codings.base import Coding, FittedCoding
from pandas_nnstd.codings.calendar import Calendar
from pandas_nnstd.codings.choice import REGISTRY
from pandas_nnstd.codings.cyclic import Cyclic
from pandas_nnstd.codings.levels import Binary, Dummy, Effects, Index, Sigmoid
from pandas_nnstd.codings.ordinal import Ordinal
from pandas_nnstd.codings.ramps import Asinh, Line, Ramps
from pandas_nnstd.codings.ranks import Ple, Quantile, Robust
from pandas_nnstd.codings.scaling import Flag, Log, MinMax, Raw, Z
from pandas_nnstd.codings.target import Target
from pandas_nnstd.codings.vectors import Vector

REGISTRY.update(
    (coding.name, coding)
    for coding in (
        Z, MinMax, Log, Raw, Flag, Robust, Quantile, Ple, Asinh, Line, Ramps,
        Binary, Effects, Dummy, Sigmoid, Index, Calendar, Ordinal, Cyclic,
        Tags, Words, Signature, Vector, Target,
    )
)  # fmt: skip

__all__ = [
    "REGISTRY", "Asinh", "Binary", "Calendar", "Coding", "Cyclic", "Dummy", "Effects", "FittedCoding", "Flag", "Index",
    "Line", "Log", "MinMax", "Ordinal", "Ple", "Quantile", "Ramps", "Raw", "Robust", "Sigmoid", "Signature", "Tags",
    "Target", "Vector", "Words", "Z",
]  # fmt: skip
