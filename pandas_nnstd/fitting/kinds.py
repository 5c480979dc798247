"""Decides what a column of text is, from the evidence in its summary."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from pandas_nnstd.errors import Cause, NnstdError, Notices
from pandas_nnstd.reading.clues import MARKERS, Sign, are_markers, rows_with
from pandas_nnstd.reading.columns import CATEGORICAL, DATETIME, NUMERIC
from pandas_nnstd.reading.labels import matches
from pandas_nnstd.summaries.column import ColumnSummary, Evidence

CODES = Cause(
    "Whole numbers mixed with codes were read as labels",
    'To read the codes as missing numbers, pass kinds={column: "numeric"}.',
)
WORDS = Cause(
    "Decimals or dates mixed with words were read as labels",
    'To read the words as missing, pass kinds={column: "numeric"} or kinds={column: "datetime"}.',
)
UNITS = Cause(
    "Numbers with a unit were read as labels",
    'Remove the unit to read them as numbers, or pass kinds={column: "categorical"}.',
)
_MEASUREMENT = re.compile(r"-?\d+([.,]\d+)? ?([^\d\s.,]\S{0,7})")
_MOSTLY, _MANY_DISTINCT = 0.9, 10  # from here, words are an error
_LARGELY, _SEVERAL_DISTINCT = 0.75, 5  # from here, they get a warning
_CODE = r"^-?[A-Za-z]*-?\d[A-Za-z\d]*$"


def values_in(column: ColumnSummary, evidence: Evidence) -> int:
    """Rows that are neither missing nor a marker."""
    return column.present - rows_with(evidence.clues, Sign.MARKER)


def infer_kind(name: Hashable, column: ColumnSummary, notices: Notices) -> str:
    for kind in (NUMERIC, DATETIME):
        evidence = column.evidence(kind)
        clues = evidence.clues
        rows, words = values_in(column, evidence), rows_with(clues, Sign.WORD)
        if rows - words < _LARGELY * rows:
            continue
        whole = kind == NUMERIC and Sign.NOT_DIGITS not in clues and evidence.usual.moments.step >= 1
        if (whole and Sign.ZERO_LED in clues) or (rows and rows_with(clues, Sign.SEASON) == rows - words):
            return CATEGORICAL
        if not rows and column.labels and len(column.labels.text) > 1:
            return CATEGORICAL  # several markers and no value: they must mean something
        if not words:
            return kind
        mostly = rows - words >= _MOSTLY * rows
        distinct = max(len(np.unique(each.sketch.values)) for each in (evidence.usual, evidence.other))
        if mostly and whole and _only_codes(column):
            notices.add(CODES, name, str(clues[Sign.WORD]))
        elif mostly and distinct >= _MANY_DISTINCT:
            raise NnstdError(
                f"it holds {'numbers' if kind == NUMERIC else 'dates'}, but also {clues[Sign.WORD]} "
                f"({words:,} of {rows:,} rows). Pass kinds={{{name!r}: {kind!r}}} to read those as missing, "
                f"or kinds={{{name!r}: 'categorical'}} to read everything as labels."
            )
        elif not whole and distinct >= _SEVERAL_DISTINCT:
            notices.add(WORDS, name, str(clues[Sign.WORD]))
        break
    return CATEGORICAL


def are_measurements(labels: Sequence[object]) -> bool:
    """Whether many labels are numbers, some with decimals, that all end in one unit: "39.1 mm"."""
    if len(labels) < _MANY_DISTINCT or not any(str(label)[0].isdigit() for label in labels[:3]):
        return False
    found = [_MEASUREMENT.fullmatch(str(label)) for label in labels if str(label).lower() not in MARKERS]
    return len({each and each[2] for each in found}) == 1 and any(each and each[1] for each in found)


def _only_codes(column: ColumnSummary) -> bool:
    if column.labels is None:
        return False
    return bool((matches(column.labels.text, _CODE) | are_markers(column.labels.text)).all())
