"""Decides what a column of text is, from the evidence in its summary."""

from collections.abc import Hashable

import numpy as np

from pandas_nnstd.errors import Cause, NnstdError, Notices
from pandas_nnstd.reading.clues import Sign, are_markers, rows_with
from pandas_nnstd.reading.columns import CATEGORICAL, DATETIME, NUMERIC
from pandas_nnstd.reading.labels import matches
from pandas_nnstd.summaries.column import ColumnSummary, Evidence

CODES = Cause(
    "Whole numbers mixed with codes were read as labels",
    'To read the codes as missing numbers, pass kinds={column: "numeric"}.',
)
_MOSTLY = 0.9
_MANY_DISTINCT = 10
_CODE = r"^-?[A-Za-z]*-?\d[A-Za-z\d]*$"


def values_in(column: ColumnSummary, evidence: Evidence) -> int:
    """Rows that are neither missing nor a marker."""
    return column.present - rows_with(evidence.clues, Sign.MARKER)


def infer_kind(name: Hashable, column: ColumnSummary, notices: Notices) -> str:
    for kind in (NUMERIC, DATETIME):
        evidence = column.evidence(kind)
        clues = evidence.clues
        rows, words = values_in(column, evidence), rows_with(clues, Sign.WORD)
        if rows - words < _MOSTLY * rows:
            continue
        whole = kind == NUMERIC and Sign.NOT_DIGITS not in clues and evidence.usual.moments.step >= 1
        if (whole and Sign.ZERO_LED in clues) or (rows and rows_with(clues, Sign.SEASON) == rows - words):
            return CATEGORICAL
        if not words:
            return kind
        if whole and _only_codes(column):
            notices.add(CODES, name, str(clues[Sign.WORD]))
            return CATEGORICAL
        if max(len(np.unique(each.sketch.values)) for each in (evidence.usual, evidence.other)) >= _MANY_DISTINCT:
            raise NnstdError(
                f"it holds {'numbers' if kind == NUMERIC else 'dates'}, but also {clues[Sign.WORD]} "
                f"({words:,} of {rows:,} rows). Pass kinds={{{name!r}: {kind!r}}} to read those as missing, "
                f"or kinds={{{name!r}: 'categorical'}} to read everything as labels."
            )
        break
    return CATEGORICAL


def _only_codes(column: ColumnSummary) -> bool:
    if column.labels is None:
        return False
    return bool((matches(column.labels.text, _CODE) | are_markers(column.labels.text)).all())
