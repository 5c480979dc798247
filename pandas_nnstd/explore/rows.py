"""One field's rows, before and after its coding."""

from collections.abc import Iterable

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.codings.base import MISSING
from pandas_nnstd.engine.frames import encode_tiles
from pandas_nnstd.fields.base import Field
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.reading.matching import level_names


def coded(field: Field, values: Array) -> Floats:
    """A row per output, from numbers or level codes."""
    out = np.empty((len(field.outputs), len(values)))
    encode_tiles([(field, values, True, out)])
    return out


def spread_sample(rows: int, most: int) -> Array:
    """The positions of up to `most` rows, the same on each call."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def level_codes(field: LabelField, levels: Iterable[int], gaps: bool, unseen: bool) -> dict[int, str]:
    """The names of some levels by code, and then those of the rows that hold no level."""
    names = level_names(field.levels)
    shown = {code: names[code] for code in levels}
    if field.pooled or unseen:
        shown[field.other_code] = "(rare)" if field.pooled else "(unseen)"
    if gaps:
        shown[MISSING] = "(missing)"
    return shown
