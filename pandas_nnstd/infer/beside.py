"""The words and codes that stand beside a column's values, and which of them get an output."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from pandas_nnstd.infer import thresholds as limit
from pandas_nnstd.infer.levels import find_levels, most_frequent, sorted_positions
from pandas_nnstd.parsing.forms import Examples
from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.summaries.counts import LabelCounts
from pandas_nnstd.summaries.values import ValueSummary

MISTYPED_VALUE = re.compile(r"[-+]?\d[\d.,:/ -]*(?:T[\d:.]+)?")  # "2024-02-30" and "1.2.3" are no words

_NINES = {10.0**digits - 1 for digits in range(2, 13)} | {99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 99999.9}
_REPEATED = {float(digit * length) for digit in "5678" for length in range(2, 13)} | {
    float(f"{digit * length}.{digit}") for digit in "78" for length in range(2, 6)
}
_BELOW_NINES = {10.0**digits - less for digits in range(2, 13) for less in (2, 3, 4, 5)}
_CODES = {sign * size for size in _NINES | _REPEATED | _BELOW_NINES for sign in (1, -1)} | {-7.0, -8.0, -9.0}
NUMBER_CODES = {float(np.float32(code)): code for code in _CODES if abs(code) < 2**24} | {each: each for each in _CODES}


def own_words(words: Examples) -> dict[str, int]:
    """The commonest, with the rows of each. The others share an output."""
    least = 0 if words.lists_all else limit.COMMON_WORD * words.rows
    counted = {
        word: rows for word, rows in words.examples.items() if rows >= least and not MISTYPED_VALUE.fullmatch(word)
    }
    rows = np.array(list(counted.values()), np.int64)
    levels = find_levels(LabelCounts(pa.array(list(counted), TEXT), rows, np.zeros(len(rows), bool)))
    ranked = sorted_positions(levels.labels)
    kept = most_frequent(levels.counts, ranked, limit.MOST_WORDS, 0)
    return {str(levels.labels[at]): levels.counts[at] for at in ranked if at in kept}


def near_codes(codes: Collection[float], low: float, high: float) -> list[float]:
    """Those that could be values beside others from `low` to `high`. A negative one cannot, if no other is."""
    reach = limit.FAR * (high - low)
    return [code for code in codes if low - reach <= code <= high + reach and not code < 0 <= low]


def far_codes(summary: ValueSummary, are_dates: bool) -> Sequence[float]:
    """Of the extremes that the summary holds apart, those that are codes."""
    codes = sorted(summary.sentinels)
    while codes:
        others = summary.apart_from(codes).moments
        if others.rows < limit.MANY_VALUES or others.low == others.high:
            near = [min(codes, key=lambda code: abs(code - others.mean))]
        else:
            near = near_codes(codes, others.low, others.high)
        if not near:
            break
        codes = [code for code in codes if code not in near]
    sure = (are_dates or abs(code) in _NINES or summary.sentinels[code].rows >= limit.RECURRING_CODE for code in codes)
    return codes if any(sure) else ()
