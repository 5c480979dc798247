"""A table as two least-squares problems: with its numbers raw, and standardized."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pandas_nnstd.arrays import Array, Floats, tiles
from pandas_nnstd.engine.frames import folds_of, locate, read_fields
from pandas_nnstd.errors import Cause, NnstdError, Notices, show, show_some
from pandas_nnstd.explore.adaline import Adaline, triangle
from pandas_nnstd.explore.rows import spread_sample
from pandas_nnstd.kinds.base import NEW_ROW, Cells, Field, RowFolds
from pandas_nnstd.layout.base import Layout
from pandas_nnstd.tables.table import Table

RAW, STANDARDIZED = "raw", "standardized"
MOST_COLUMNS = 5000
_LARGEST_VALUE = 1e100  # its square, summed over the rows, must fit in float64
_BLOCK_CELLS = 1 << 21  # large, since on a busy machine the threads of BLAS wait for each other in every call
_PLOTTED_ROWS = 1500

ROWS_LEFT_OUT = Cause("Rows with no target were left out of the training", "Remove them first, as with dropna().")


class Points(NamedTuple):
    """Some rows of a problem with two numeric features and classes, to draw. `classes` index `labels`."""

    features: dict[str, list[Field]]
    values: list[Array]
    classes: Array
    labels: list[object]


def design(fields: Sequence[Field], cells: Sequence[Cells], rows: int, folds: RowFolds = NEW_ROW) -> Floats:
    """The network's inputs, a row for each, after a row of ones for the bias."""
    return np.vstack(
        [np.ones(rows), *(field.coded(each, rows, folds) for field, each in zip(fields, cells, strict=True))]
    )


def pose(layout: Layout, table: Table, notices: Notices) -> tuple[dict[str, Adaline], Points | None]:
    if not layout.targets:
        raise NnstdError("convergence needs a target to train on.", "Name a column, as in convergence('label').")
    quiet = Notices("ignore")  # the fit has read these very rows, and said what there is to say
    cells = read_fields(locate(layout, table), table, quiet)
    if not (labelled := _labelled_rows(layout.targets, cells, table.rows, notices)).all():
        table = Table(table.frame[labelled])
        cells = read_fields(locate(layout, table), table, quiet)
    inputs, targets = [cells[field] for field in layout.features], [cells[field].values for field in layout.targets]
    classes = [_classes(field, values) for field, values in zip(layout.targets, targets, strict=True)]
    _check_size(layout, sum(1 if each is None else len(each) for each in classes))

    folds = folds_of(layout, table, cells, quiet)

    def blocks(fields: Sequence[Field], width: int) -> Iterator[Floats]:
        for tile in tiles(table.rows, max(8 * width, _BLOCK_CELLS // width)):
            wanted = (_wanted(values[tile], each) for values, each in zip(targets, classes, strict=True))
            cells, rows = [each.of_rows(tile) for each in inputs], len(targets[0][tile])
            yield np.vstack([design(fields, cells, rows, folds.of_rows(tile)), *wanted]).T

    versions = {RAW: [field.unscaled() for field in layout.features], STANDARDIZED: layout.features}
    models = {}
    for data, fields in versions.items():
        width = 1 + sum(len(field.outputs) for field in fields)
        models[data] = Adaline(triangle(blocks(fields, width)), width)

    names, found = layout.targets[0].classes, classes[0]
    scaled = [field for field, raw in zip(layout.features, versions[RAW], strict=True) if raw is not field]
    if len(targets) > 1 or names is None or found is None or not len(scaled) == len(inputs) == 2:
        return models, None
    shown = spread_sample(table.rows, _PLOTTED_ROWS)
    values = [field.view(cells[field]).values[shown] for field in scaled]  # type: ignore[union-attr]
    return models, Points(versions, values, found.searchsorted(targets[0][shown]), [names[code] for code in found])


def _labelled_rows(fields: Sequence[Field], cells: dict[Field, Cells], rows: int, notices: Notices) -> Array:
    labelled = np.ones(rows, bool)
    for field in fields:
        if (missing := cells[field].missing) is not None:
            notices.add(ROWS_LEFT_OUT, field.name, f"{np.count_nonzero(missing):,} of {rows:,}")
            labelled &= ~missing
    if not labelled.any():
        raise NnstdError(
            f"No row has all of {show_some(field.name for field in fields)}.", "Pass one target at a time."
        )
    return labelled


def _classes(field: Field, values: Array) -> Array | None:
    """The codes that occur: a `category` may declare more."""
    if field.classes is None:
        return None
    found = np.flatnonzero(np.bincount(values))
    if len(found) < 2:
        raise NnstdError(
            f"The target {show(field.name)} is {show(field.classes[found[0]])} in every row, so there is nothing to "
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
    for field in layout.fields:
        if (far := max(abs(getattr(field.profile, end, 0)) for end in ("low", "high"))) > _LARGEST_VALUE:
            raise NnstdError(f"{far:g} is too large to train on raw.", "Scale it down first.").in_column(field.name)
