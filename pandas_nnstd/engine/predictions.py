"""From a network's outputs to target values."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import TILE_CELLS, Array, run, tiles
from pandas_nnstd.codings import Sigmoid
from pandas_nnstd.codings.levels import highest
from pandas_nnstd.engine.frames import build_frame
from pandas_nnstd.engine.matrices import is_indexed
from pandas_nnstd.errors import NnstdError, show
from pandas_nnstd.fields.base import Field, Layout, output_names
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.reading.dtypes import is_duration
from pandas_nnstd.reading.times import from_seconds


def decode_outputs(layout: Layout, outputs: Any, logits: bool | None) -> Any:
    targets = layout.targets
    if not targets:
        raise NnstdError("The spec has no target, so there is nothing to decode. Fit with target=.")
    if not isinstance(logits, bool | np.bool_ | None):
        raise NnstdError(f"logits must be True or False, not {show(logits)}.")
    if logits and not any(isinstance(target, LabelField) for target in targets):
        raise NnstdError(
            f"The target {show(targets[0].name)} is a number, so it has no logits. "
            'For two classes, fit with codings={target: "sigmoid"}.'
        )
    outputs = _aligned(outputs, targets)
    decoded = _decode(targets, *_as_array(outputs), logits)
    if isinstance(outputs, pd.DataFrame | pd.Series) and len(decoded[0]) == len(outputs):
        columns = {
            target.name: target.restore(values) if isinstance(target, LabelField) else _plain(target, values)
            for target, values in zip(targets, decoded, strict=True)
        }
        frame = build_frame(columns, outputs.index)
        return frame.iloc[:, 0] if len(targets) == 1 else frame
    arrays = list(map(_plain, targets, decoded))
    if len({array.dtype for array in arrays}) > 1:
        arrays = [array.astype(object) for array in arrays]
    return arrays[0] if len(arrays) == 1 else np.stack(arrays, axis=1)


def _aligned(outputs: Any, targets: Sequence[Field]) -> Any:
    """Labelled outputs in the spec's order, where the labels are output names, target names or classes."""
    if not isinstance(outputs, pd.DataFrame | pd.Series):
        return outputs
    labels = outputs.columns if isinstance(outputs, pd.DataFrame) else outputs.index
    namings: list[Sequence[Any]] = [output_names(targets), [target.name for target in targets]]
    if len(targets) == 1 and isinstance(targets[0], LabelField) and len(labels) == len(targets[0].levels):
        namings.append(targets[0].levels)
    # Integers on an axis are positions unless someone chose them, and on a Series they are rows.
    if isinstance(labels, pd.RangeIndex) or (isinstance(outputs, pd.Series) and labels.dtype.kind in "iu"):
        return outputs
    for names in namings:
        if set(names) <= set(labels):
            return outputs[list(names)] if isinstance(outputs, pd.DataFrame) else outputs[list(names)].to_frame().T
    return outputs


def _as_array(outputs: Any) -> tuple[Array, bool]:
    """The outputs as numbers, and whether they came as integers."""
    if hasattr(outputs, "detach"):  # a torch tensor, perhaps on a GPU, with gradients, or in bfloat16
        outputs = outputs.detach().cpu()
        outputs = outputs.float() if outputs.is_floating_point() and outputs.element_size() < 4 else outputs
    try:
        array = np.atleast_1d(outputs.numpy() if hasattr(outputs, "numpy") else np.asarray(outputs))
        integers = array.dtype.kind in "iub" or pd.api.types.is_integer_dtype(getattr(outputs, "dtype", float))
        if array.dtype.kind not in "fiub":
            integers = integers or pd.api.types.infer_dtype(array.ravel(), skipna=True) == "integer"
            array = np.where(pd.isna(array), np.nan, array.astype(object)).astype(np.float64)
    except (ValueError, TypeError) as error:
        raise NnstdError(f"decode takes a network's outputs, as an array of numbers ({error}).") from None
    return array, integers


def _score_count(target: Field) -> int:
    return len(target.levels) if isinstance(target, LabelField) and is_indexed(target) else len(target.outputs)


def _decode(targets: Sequence[Field], array: Array, integers: bool, logits: bool | None) -> list[Array]:
    first = targets[0]
    if integers and len(targets) == 1 and isinstance(first, LabelField):
        column_of_classes = array.shape[1:] == (1,) and _score_count(first) > 1
        if array.ndim == 1 or column_of_classes:
            return [_class_numbers(first, array.ravel())]
    widths = list(map(_score_count, targets))
    if array.ndim == 1:
        array = array.reshape(-1, sum(widths)) if sum(widths) == 1 or not len(array) else array[None]
    as_in_y = [len(target.outputs) for target in targets]
    if array.ndim != 2 or array.shape[1] not in (sum(widths), sum(as_in_y)):
        raise NnstdError(
            f"decode needs rows of width {sum(widths)}, and these outputs have the shape {array.shape}. "
            "Pass the network's outputs, or class numbers as integers."
        )
    scored = array.shape[1] == sum(widths)
    ends = list(accumulate(widths if scored else as_in_y, initial=0))

    def decode_tile(rows: slice) -> list[Array]:
        columns = np.ascontiguousarray(array[rows].T, array.dtype if array.dtype.kind == "f" else np.float64)
        parts = (columns[start:stop] for start, stop in pairwise(ends))
        return [_decode_one(target, part, scored, logits) for target, part in zip(targets, parts, strict=True)]

    height = TILE_CELLS // ends[-1] | 1  # odd, or the rows of a transposed tile would share cache lines
    pieces = run(decode_tile, tiles(len(array) or 1, height), min(array.size, TILE_CELLS))
    return list(map(np.concatenate, zip(*pieces, strict=True)))


def _decode_one(target: Field, part: Array, scored: bool, logits: bool | None) -> Array:
    if isinstance(target, LabelField) and is_indexed(target):
        if not scored:
            return _class_numbers(target, part[0])
        codes, best = highest(part)
        return np.where(np.isnan(best), -1, codes)
    if isinstance(target, LabelField) and isinstance(target.coding, Sigmoid):
        if logits is None:
            raise NnstdError(
                f"The target {show(target.name)} is one sigmoid output. "
                "Pass logits=True for raw scores, or logits=False for probabilities."
            )
        part = np.sign(part) if logits else part
    return target.decode(part, None)  # type: ignore[arg-type]


def _class_numbers(target: LabelField, numbers: Array) -> Array:
    gaps = np.isnan(numbers)
    wrong = ~gaps & ((numbers < 0) | (numbers >= len(target.levels)) | (numbers % 1 != 0))
    if wrong.any():
        raise NnstdError(
            f"{numbers[wrong][0]} is no class number of {show(target.name)}, which has {len(target.levels)} classes. "
            "Pass scores as floats, one per class."
        )
    return np.where(gaps, -1, numbers).astype(np.int64)


def _plain(target: Field, decoded: Array) -> Array:
    if not isinstance(target, LabelField):
        return from_seconds(decoded, "m") if is_duration(target.dtype) else decoded
    if target.dtype in ("str", "object"):
        levels = np.array(target.levels, object)
    else:
        levels = pd.Series(target.restore(np.arange(len(target.levels)))).to_numpy()
    if (decoded < 0).any():
        levels = np.append(levels.astype(object), np.array([None]))
    return levels.take(decoded)
