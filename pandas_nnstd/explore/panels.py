"""Draws a column, or a pair of them, on two axes: before its coding and after."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.codings import Flag, MinMax, Raw, Z
from pandas_nnstd.codings.base import MISSING, Fitted
from pandas_nnstd.explore import canvas
from pandas_nnstd.explore.rows import coded, level_codes, spread_sample
from pandas_nnstd.explore.words import counted, figure
from pandas_nnstd.fields.base import TARGET, Field
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.fields.numeric import NumberField, TimeField, ValueField
from pandas_nnstd.reading.times import DAY
from pandas_nnstd.summaries.steps import nearest_step

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEVELS = 12
_BINS = 30
_POINTS = 1500


def height_of(field: Field) -> float:
    return max(2.0, 1.1 + 0.14 * min(len(field.levels), _LEVELS)) if isinstance(field, LabelField) else 2.0


def _heading(field: Field, gaps: float) -> str:
    missing = f", {'<1%' if gaps < 0.01 else format(gaps, '.0%')} missing" if gaps else ""
    return f"{canvas.literal(field.name, 24)}{' (target)' * (field.role == TARGET)}{missing}"


def whole_output(field: ValueField) -> tuple[str, Fitted] | None:
    """The first output that holds the whole value, and its coding. Bins and cycles each hold a part."""
    position = 0
    for fitted in field.codings:
        if (width := len(fitted.coding.suffixes(fitted.params))) == 1:
            return field.outputs[position], fitted
        position += width
    return None


def draw_values(before: "Axes", after: "Axes", field: ValueField, values: Floats) -> None:
    known = values[np.isfinite(values)]
    heading = _heading(field, 1 - len(known) / len(values))
    whole, name = whole_output(field), f"{field.coding_name} coding"
    if whole:
        name = canvas.literal(whole[0], 28) + f", 1 of {len(field.outputs)} outputs" * (len(field.outputs) > 1)
    if not len(known):
        for axes, title in ((before, heading), (after, name)):
            canvas.style(axes, f"{title}\nno values")
            axes.set(xticks=[], yticks=[])
        return
    ends = np.array([known.min(), known.max()])
    low, high = ends.tolist()
    is_stepped = (
        high - low < 1e6 * field.step and np.abs(nearest_step(known, field.step) - known).max() < field.step / 100
    )
    steps = round((high - low) / field.step) if is_stepped else 0
    summary = _histogram(before, known, canvas.BEFORE, steps)
    if whole:
        coding, params = whole[1]
        steps *= type(coding) in (Z, MinMax, Raw, Flag)  # the others leave the steps uneven
        canvas.style(after, f"{name}\n{_histogram(after, coding.encode(known, params)[0], canvas.AFTER, steps)}")
    else:  # no one output stands for the value, so show how each follows it
        line = np.linspace(low, high, 400)
        after.plot(line, coded(field, line)[: len(field.suffixes())].T, linewidth=1)
        canvas.style(after, f"{name}\n{counted(len(field.suffixes()), 'output')} against the value")
    if isinstance(field, TimeField):
        days = (high - low) / DAY
        summary = f"over {figure(days)} days"
        dates = [str(end)[: 10 if days > 3 or field.step >= DAY else 19] for end in field.restore(ends)]
        for axes in (before,) if whole else (before, after):
            axes.set_xticks(ends, dates)
    canvas.style(before, f"{heading}\n{summary}")


def _edges(low: float, high: float, steps: int) -> Floats:
    """Bins that hold equally many of the `steps` from `low` to `high`, or whole numbers would show false peaks."""
    if not steps:
        return np.linspace(low, high, _BINS + 1)
    places, least = steps + 1, math.ceil((steps + 1) / _BINS)
    each = min(range(least, 2 * least), key=lambda each: -places % each / each)  # the last bin is as full as can be
    return low + (high - low) / steps * (np.arange(math.ceil(places / each) + 1) * each - 0.5)


def _histogram(axes: "Axes", values: Floats, colour: str, steps: int) -> str:
    """Draw, and say the mean and std."""
    low, high = float(values.min()), float(values.max())
    unit = max(-low, high) or 1.0
    mean, std = float((values / unit).mean()) * unit, float((values / unit).std()) * unit
    if high - low <= 1e-13 * unit:
        std, steps, edges = 0.0, 1, low + np.array([-0.5, 0.5]) * unit
    else:
        edges = _edges(low, high, steps)
    counts = np.histogram(values, edges)[0]
    if 0 < steps < _BINS:  # bars that touch would suggest values in between
        axes.bar((edges[1:] + edges[:-1]) / 2, counts, np.diff(edges) * min(0.8, len(counts) / 8), color=colour)
        axes.set_xlim(edges[0], edges[-1])
    else:
        axes.stairs(counts, edges, fill=True, color=colour)
    is_lopsided = counts.max() > 100 * counts[counts > 0].min() and counts.max() > 0.5 * len(values)
    if is_lopsided:  # the outliers that stretch the axis would be too low to see
        axes.set(yscale="log", ylim=(0.5, None))
        axes.minorticks_off()
    else:
        axes.locator_params(axis="y", nbins=4, integer=True)
    axes.locator_params(axis="x", nbins=4)
    axes.set_ylabel("rows (log scale)" if is_lopsided else "rows")
    return f"mean {figure(0 if abs(mean) < 1e-6 * std else mean)}, std {figure(std)}"


def draw_labels(before: "Axes", after: "Axes", field: LabelField, codes: Array) -> None:
    counts = np.bincount(codes.astype(np.intp) - MISSING, minlength=len(field.levels) + 1 - MISSING)
    levels = np.sort(np.argsort(-counts[-MISSING:][: len(field.levels)], kind="stable")[:_LEVELS])
    shown = level_codes(field, levels.tolist(), gaps=bool(counts[0]), unseen=bool(counts[1]))
    rows, names = np.arange(len(shown)), canvas.literals(shown.values(), 18)
    colours = [canvas.BEFORE if 0 <= code < len(field.levels) else canvas.NEUTRAL for code in shown]
    before.barh(rows, counts[np.array(list(shown)) - MISSING], color=colours)
    before.locator_params(axis="x", nbins=4, integer=True)
    before.set_xlabel("rows")
    some = f"the {len(levels)} commonest of " * (len(levels) < len(field.levels))
    canvas.style(before, f"{_heading(field, counts[0] / len(codes))}\n{some}{counted(len(field.levels), 'level')}")

    matrix = coded(field, np.array(list(shown))).T
    outputs = np.arange(len(field.outputs))
    if len(outputs) > len(shown) + 1:  # leave out those of the levels that are not shown
        outputs = np.flatnonzero((matrix > 0).any(axis=0))
    matrix = matrix[:, outputs]
    shades = np.zeros_like(matrix) if field.own_dtype else np.sign(np.nan_to_num(matrix))
    after.imshow(shades, cmap="RdBu", vmin=-1.4, vmax=1.4, aspect="auto")
    for (row, column), value in np.ndenumerate(matrix):
        colour = "white" if shades[row, column] else "#555555"
        text = "NaN" if field.role == TARGET and list(shown)[row] < 0 else f"{value:.5g}"
        after.text(column, row, text, ha="center", va="center_baseline", fontsize=7.5, color=colour).set_in_layout(
            False
        )
    suffixes = [*field.suffixes(), "missing"]
    ticks = canvas.literals((suffixes[at] for at in outputs), 14)
    slant: dict[str, Any] = {"rotation": 35 if len(ticks) < 9 else 55, "ha": "right", "rotation_mode": "anchor"}
    after.set_xticks(range(len(ticks)), ticks, **(slant if len(ticks) * max(map(len, ticks)) > 33 else {}))
    some = f"{len(outputs)} of " * (len(outputs) < len(field.outputs))
    canvas.style(after, f"{field.coding_name} coding\n{some}{counted(len(field.outputs), 'output')}")
    before.set_yticks(rows, names)
    after.set_yticks(rows, names if max(map(len, names)) <= 10 else [""] * len(rows))  # the rows line up in any case
    for axes in (before, after):
        axes.set_ylim(len(rows) - 0.5, -0.5)


def draw_pair(before: "Axes", after: "Axes", pair: Sequence[NumberField], values: dict[Field, Array]) -> None:
    rows = np.flatnonzero(np.isfinite(values[pair[0]]) & np.isfinite(values[pair[1]]))
    rows = rows[spread_sample(len(rows), _POINTS)]
    source = [values[field][rows].astype(np.float64) for field in pair]
    outputs = dict(filter(None, map(whole_output, pair)))
    encoded = [coding.encode(each, params)[0] for each, (coding, params) in zip(source, outputs.values(), strict=True)]
    targets = [field for field in values if isinstance(field, LabelField) and field.role == TARGET]
    for axes, points, names, title, colour in (
        (before, source, [field.name for field in pair], "Raw", canvas.BEFORE),
        (after, encoded, list(outputs), "Standardized", canvas.AFTER),
    ):
        if targets and len(targets[0].levels) <= len(canvas.CLASS_COLOURS):
            classes = values[targets[0]][rows]
            canvas.scatter_classes(axes, points[0], points[1], classes, targets[0].levels, legend=axes is before)
        else:
            axes.scatter(points[0], points[1], 16 if len(rows) < 400 else 6, colour, linewidths=0)
        axes.set(xlabel=canvas.literal(names[0]), ylabel=canvas.literal(names[1]))
        axes.set_aspect("equal", adjustable="datalim")
        axes.locator_params(nbins=5)
        canvas.style(axes, f"{title}, with one scale on both axes")
