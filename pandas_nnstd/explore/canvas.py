"""What all the pictures share. matplotlib is imported here first, so that its absence is explained."""

from collections.abc import Iterable, Sequence

import numpy as np

from pandas_nnstd.arrays import Array
from pandas_nnstd.errors import missing_extra
from pandas_nnstd.explore.words import shorten, tell_apart

try:
    from matplotlib import colormaps, get_backend, pyplot
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise missing_extra("matplotlib", "plot") from error

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BEFORE, AFTER, NEUTRAL = "#d55e00", "#0072b2", "#808080"
CLASS_COLOURS = ("#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#d55e00", "#0072b2", "#f0e442", "#666666")
_CLASS_MARKERS = "os^Dv<>P"


def new_figure(width: float, height: float) -> Figure:
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    if "inline" in get_backend():
        pyplot.close(figure)  # a notebook shows the returned figure, and would show an open one a second time
    return figure


def shades(colour_map: str, count: int) -> Array:
    """From dark to light."""
    return np.asarray(colormaps[colour_map](np.linspace(0.7 + 0.06 * (count - 1), 0.35, count)))


def literals(values: Iterable[object], most: int) -> list[str]:
    return [literal(text, most) for text in tell_apart(values, most)]


def literal(value: object, most: int = 32) -> str:
    """A name or label, short enough to fit, that matplotlib will not take for a formula."""
    return shorten(value, most).replace("$", r"\$")


def style(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
    for axis in (axes.xaxis, axes.yaxis):
        axis.label.set_fontsize(9)
        axis.get_offset_text().set_fontsize(8)


def scatter_classes(axes: Axes, x: Array, y: Array, classes: Array, labels: Sequence[object], legend: bool) -> None:
    size = 16 if len(x) < 400 else 6
    marks = [
        axes.scatter(x[classes == code], y[classes == code], size, colour, marker=marker, linewidths=0, alpha=0.85)
        for code, (_, colour, marker) in enumerate(zip(labels, CLASS_COLOURS, _CLASS_MARKERS, strict=False))
    ]
    if legend:
        # Given as labels, those that start with "_" would be left out.
        texts = axes.legend(marks, ["."] * len(marks), fontsize=8, markerscale=(24 / size) ** 0.5).get_texts()
        for text, label in zip(texts, literals(labels, 20), strict=True):
            text.set_text(label)
