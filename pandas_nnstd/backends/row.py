"""The backend for one row, whose value is a plain float. Only codings of numbers and times meet it."""

import math
import struct
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Array
from pandas_nnstd.backends.columns import Backend
from pandas_nnstd.parsing.times import NO_ZONE

_pack_float32 = struct.Struct("<f").pack


@cache
def _zone(name: str) -> Any:
    return pd.Timestamp(0, tz=name).tz


def _wall_clock(seconds: float, zone: str) -> float:
    if zone in (NO_ZONE, "UTC"):
        return seconds
    offset: Any = datetime.fromtimestamp(math.floor(seconds), _zone(zone)).utcoffset()
    return seconds + float(offset.total_seconds())


class RowBackend(Backend):
    sin, cos, asinh = staticmethod(math.sin), staticmethod(math.cos), staticmethod(math.asinh)
    log1p, sqrt, copysign = staticmethod(math.log1p), staticmethod(math.sqrt), staticmethod(math.copysign)
    floor, wall_clock = staticmethod(math.floor), staticmethod(_wall_clock)

    def per_output(self, parameters: Array) -> Any:
        return parameters

    def as_floats(self, values: Any) -> Any:
        return values

    def as_integers(self, values: Any) -> Any:
        return int(values)

    def remainder(self, numbers: Any, divisor: int) -> Any:
        return numbers % divisor

    def float32_bits(self, values: Any) -> Any:
        try:
            bits = int.from_bytes(_pack_float32(values), "little")
        except OverflowError:
            bits = int.from_bytes(_pack_float32(values * math.inf), "little")
        return bits if bits != 1 << 31 else 0  # -0.0

    def take(self, table: Array, positions: Any) -> Any:
        return table.item(positions)

    def bit(self, packed: Array, positions: Any) -> Any:
        return packed.item(positions >> 3) >> (positions & 7) & 1

    def bucket(self, values: Any, starts: Array) -> Any:
        return int(starts.searchsorted(values, "right"))

    def indicator(self, mask: Any) -> Any:
        return int(mask)

    def zeros(self, like: Any, outputs: int = 1) -> Any:
        return np.zeros(outputs)

    def clip(self, values: Any, low: Any, high: Any) -> Any:
        if isinstance(values, np.ndarray) or isinstance(low, np.ndarray):
            return super().clip(values, low, high)
        return low if values < low else high if values > high else values

    def where(self, mask: Any, chosen: Any, otherwise: Any) -> Any:
        return chosen if mask else otherwise

    def find(self, values: Any, known: Array) -> Any:
        position = int(known.searchsorted(values))
        return position if position < len(known) and known[position] == values else -1

    def look_up(self, table: Array, codes: Any, part: Any = 0) -> Any:
        return table[:, part, codes] if codes >= 0 else np.zeros(len(table))

    def tabulate(self, formula: Callable[[Any], Sequence[Any]], values: Any, step: float) -> Sequence[Any]:
        return formula(values)


ROW = RowBackend()
