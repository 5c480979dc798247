"""A table as two least-squares problems: with its numbers raw, and standardized."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats, tiles
from pandas_nnstd.codings import Raw
from pandas_nnstd.codings.base import Fitted
from pandas_nnstd.engine.frames import locate, read_field
from pandas_nnstd.errors import Cause, NnstdError, Notices, show, show_some
from pandas_nnstd.explore.adaline import Adaline, triangle
from pandas_nnstd.explore.rows import coded, spread_sample
from pandas_nnstd.fields.base import Field, Layout
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.fields.numeric import NumberField
from pandas_nnstd.reading.table import Table

RAW, STANDARDIZED = "raw", "standardized"
MOST_COLUMNS = 5000
_LARGEST_VALUE = 1e100  # its square, summed over the rows, must fit in float64
_BLOCK_CELLS = 1 << 21  # large, since on a busy machine the threads of BLAS wait for each other in every call
_PLOTTED_ROWS = 1500

ROWS_LEFT_OUT = Cause("Rows with no target were left out of the training", "Remove them first, as with dropna().")


class Points(NamedTuple):
    """Some rows of a problem with two numeric features and classes, to draw. `classes` index `labels`."""

    features: dict[str, Sequence[Field]]
    values: list[Array]
    classes: Array
    labels: list[object]


def design(fields: Sequence[Field], values: Sequence[Array]) -> Floats:
    """The network's inputs, a row for each, after a row of ones for the bias."""
    return np.vstack([np.ones(len(values[0])), *map(coded, fields, values)])


def pose(layout: Layout, table: Table, notices: Notices) -> tuple[dict[str, Adaline], Points | None]:
    if not layout.targets:
        raise NnstdError("convergence needs a target to train on. Name a column, as in convergence('label').")
    positions = dict(locate(layout, table))
    quiet = Notices("ignore")  # the fit has read these very rows, and said what there is to say
    inputs, targets = (
        [read_field(field, table, positions[field], quiet)[0] for field in fields]
        for fields in (layout.features, layout.targets)
    )
    rows = _labelled_rows(layout.targets, targets, notices)
    if not rows.all():
        inputs, targets = [values[rows] for values in inputs], [values[rows] for values in targets]
    classes = [_classes(field, values) for field, values in zip(layout.targets, targets, strict=True)]
    _check_size(layout, sum(1 if each is None else len(each) for each in classes))

    def blocks(fields: Sequence[Field], width: int) -> Iterator[Floats]:
        for tile in tiles(len(inputs[0]), max(8 * width, _BLOCK_CELLS // width)):
            wanted = (_wanted(values[tile], each) for values, each in zip(targets, classes, strict=True))
            yield np.vstack([design(fields, [values[tile] for values in inputs]), *wanted]).T

    versions: dict[str, Sequence[Field]] = {RAW: list(map(_unscaled, layout.features)), STANDARDIZED: layout.features}
    models = {}
    for data, fields in versions.items():
        width = 1 + sum(len(field.outputs) for field in fields)
        models[data] = Adaline(triangle(blocks(fields, width)), width)

    target, found = layout.targets[0], classes[0]
    if len(targets) > 1 or found is None or [type(field) for field in layout.features] != [NumberField] * 2:
        return models, None
    assert isinstance(target, LabelField)
    shown = spread_sample(len(inputs[0]), _PLOTTED_ROWS)
    labels: list[object] = [target.levels[code] for code in found]
    return models, Points(versions, [values[shown] for values in inputs], found.searchsorted(targets[0][shown]), labels)


def _unscaled(field: Field) -> Field:
    if not isinstance(field, NumberField):
        return field
    coding, params = field.codings[0]
    outputs = [str(field.name), *field.outputs[-1:] * field.marks_gaps]
    return replace(field, codings=[Fitted(Raw(), {"mean": coding.neutral(params)})], outputs=outputs)


def _labelled_rows(fields: Sequence[Field], targets: Sequence[Array], notices: Notices) -> Array:
    rows = np.ones(len(targets[0]), bool)
    for field, values in zip(fields, targets, strict=True):
        known = values >= 0 if isinstance(field, LabelField) else np.isfinite(values)
        if not known.all():
            notices.add(ROWS_LEFT_OUT, field.name, f"{np.count_nonzero(~known):,} of {len(known):,}")
        rows &= known
    if not rows.any():
        raise NnstdError(f"No row has all of {show_some(field.name for field in fields)}. Pass one target at a time.")
    return rows


def _classes(field: Field, values: Array) -> Array | None:
    """The codes that occur: a `category` may declare more."""
    if not isinstance(field, LabelField):
        return None
    found = np.flatnonzero(np.bincount(values))
    if len(found) < 2:
        raise NnstdError(
            f"The target {show(field.name)} is {show(field.levels[found[0]])} in every row, so there is nothing to "
            "learn. Pass rows of two classes or more."
        )
    return found


def _wanted(values: Array, classes: Array | None) -> Array:
    if classes is None:
        return values
    return np.where(values == (classes[1:] if len(classes) == 2 else classes)[:, None], 1.0, -1.0)


def _check_size(layout: Layout, targets: int) -> None:
    if (width := targets + sum(len(field.outputs) for field in layout.features)) > MOST_COLUMNS:
        raise NnstdError(
            f"convergence takes up to {MOST_COLUMNS:,} encoded columns, and this table makes {width:,}. "
            "Name some columns in drop=, or lower max_levels."
        )
    for field in layout.features + layout.targets:
        if isinstance(field, NumberField) and (far := max(-field.profile.low, field.profile.high)) > _LARGEST_VALUE:
            raise NnstdError(f"Column {show(field.name)}: {far:g} is too large to train on raw. Scale it down first.")
