"""Times of day typed as text, read as seconds since midnight."""

from dataclasses import dataclass

import numpy as np

from pandas_nnstd.parsing.dates import CLOCK, parts_of, time_of_day
from pandas_nnstd.parsing.formats import in_format
from pandas_nnstd.parsing.forms import Parsed, read_both_ways
from pandas_nnstd.parsing.labels import Labels, matches
from pandas_nnstd.parsing.parser import Parser
from pandas_nnstd.parsing.times import DAY

_SPELLING = f"(?i)^{CLOCK}$"


def _parse_times(labels: Labels, swapped: bool | None) -> Parsed:
    seconds = np.full(len(labels.text), np.nan)
    fits = matches(labels.text, _SPELLING) & matches(labels.text, "[:Mm]")  # a bare 8 is a number
    if fits.any():
        seconds[fits] = time_of_day(parts_of(labels.text.filter(fits), _SPELLING))
    return read_both_ways(labels, seconds, seconds, {}, frozenset())


@dataclass(frozen=True)
class _InFormat:
    format: str

    def __call__(self, labels: Labels, swapped: bool | None) -> Parsed:
        each = Labels(np.arange(len(labels.text)), labels.text, labels.literal)
        seconds = in_format(self.format).parse(each, None).default % DAY
        return read_both_ways(labels, seconds, seconds, {}, frozenset())


TIMES = Parser(_parse_times)


def clock_parser(format: str | None) -> Parser:
    return Parser(_InFormat(format)) if format else TIMES
