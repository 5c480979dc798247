"""Durations typed as text, read as seconds."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Floats
from pandas_nnstd.parsing.dates import parts_of
from pandas_nnstd.parsing.forms import Form, Parsed, read_both_ways
from pandas_nnstd.parsing.labels import Labels, matches
from pandas_nnstd.parsing.numbers import numbers_by_label
from pandas_nnstd.parsing.parser import Parser, Storage
from pandas_nnstd.parsing.times import DAY

DURATION_START = r"-?PT?\d"
_AMOUNT = r"\d+(?:\.\d+)?"
_CLOCK = r"(?P<hours>\d+):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d(?:\.\d+)?)"
_NO_HOURS = r"^(?P<sign>-?)(?P<minutes>\d{1,3}):(?P<seconds>[0-5]\d(?:\.\d+)?)$"
_SPELLINGS = (
    rf"^(?P<days>-?\d+) days?(?:,? \+?{_CLOCK})?$",  # as pandas and Python write them: only the days take the sign
    rf"^(?P<sign>-?){_CLOCK}$",
    _NO_HOURS,
    rf"^(?P<sign>-?)P(?:(?P<weeks>{_AMOUNT})W)?(?:(?P<days>{_AMOUNT})D)?"
    rf"(?:T(?:(?P<hours>{_AMOUNT})H)?(?:(?P<minutes>{_AMOUNT})M)?(?:(?P<seconds>{_AMOUNT})S)?)?$",
)
_SECONDS = {"weeks": 7 * DAY, "days": DAY, "hours": 3600, "minutes": 60, "seconds": 1}


def parse_durations(labels: Labels, swapped: bool | None) -> Parsed:
    seconds = _seconds(labels)
    forms = {} if np.isnan(seconds).all() else {Form.NO_HOURS: matches(labels.text, _NO_HOURS)}
    return read_both_ways(labels, seconds, seconds, forms, frozenset())


def parse_known_durations(labels: Labels, swapped: bool | None) -> Parsed:
    """In a column that is known to hold durations, a bare number is seconds, and pandas reads "5 min"."""
    seconds = _seconds(labels)
    if (rest := np.isnan(seconds)).any():
        seconds[rest] = numbers_by_label(labels.text.filter(rest), labels.literal[rest], False)[0]
    if (rest := np.isnan(seconds) & matches(labels.text, r"^-?\d[^,]*[a-z]$")).any():
        spans = pd.to_timedelta(labels.text.filter(rest).to_pylist(), errors="coerce")
        seconds[rest] = spans.total_seconds()
    return read_both_ways(labels, seconds, seconds, {}, frozenset())


def _seconds(labels: Labels) -> Floats:
    seconds = np.full(len(labels.text), np.nan)
    likely = np.flatnonzero(matches(labels.text, rf"\d day|\d:\d\d|^{DURATION_START}"))
    candidates = labels.text.take(likely)
    for spelling in _SPELLINGS if len(likely) else ():
        if (fits := matches(candidates, spelling)).any():
            seconds[likely[fits]] = _total(parts_of(candidates.filter(fits), spelling))
    return seconds


def _total(parts: dict[str, pa.Array]) -> Floats:
    total = sum(
        pc.ascii_lpad(digits, 1, "0").cast(pa.float64()).to_numpy() * _SECONDS[name]
        for name, digits in parts.items()
        if name in _SECONDS
    )
    return np.asarray(total * (1 - 2 * pc.binary_length(parts["sign"]).to_numpy()) if "sign" in parts else total)


DURATIONS = Parser(parse_durations, Storage.DURATIONS)
KNOWN_DURATIONS = Parser(parse_known_durations, Storage.DURATIONS)
