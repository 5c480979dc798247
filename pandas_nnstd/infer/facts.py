"""What the rules ask about a column. Nothing here depends on the order of its rows, or on how they were chunked."""

import math
import re
from collections.abc import Collection, Hashable
from decimal import Decimal
from functools import cached_property

import numpy as np

from pandas_nnstd.codings.base import FEATURE
from pandas_nnstd.infer import thresholds as limit
from pandas_nnstd.infer.beside import own_words
from pandas_nnstd.infer.names import hints
from pandas_nnstd.infer.options import ColumnOptions
from pandas_nnstd.infer.pieces import LISTS, PRINTED_LISTS, SEPARATORS, WORDS, TagProbe
from pandas_nnstd.parsing.clock import TIMES
from pandas_nnstd.parsing.dates import DATES, MONTH_NAME
from pandas_nnstd.parsing.durations import DURATIONS
from pandas_nnstd.parsing.forms import MARKERS, Examples, Form, rows_with
from pandas_nnstd.parsing.labels import matches
from pandas_nnstd.parsing.numbers import NUMBERS
from pandas_nnstd.parsing.parser import Parser, Storage
from pandas_nnstd.parsing.units import SUFFIXED_NUMBERS, is_well_known, unit_name
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.parsed import ParsedSummary, parsed_as
from pandas_nnstd.summaries.vectors import VECTOR_PROBE, Vectors

_TYPED = {Storage.NUMBERS: NUMBERS, Storage.DURATIONS: DURATIONS, Storage.DATES: DATES}
_CODE = re.compile(r"-?[A-Za-z]*-?\d[A-Za-z\d]*|[A-Z]\d+\.\d+")  # "136A", "V57.1"
_LIKE_A_DATE = (
    rf"(?i)^(?:\d+[-/. ]?)?(?:{MONTH_NAME})[-/. ',]*\d|^\d+[-/. ]?(?:{MONTH_NAME})$|^\d+/\d+/\d+|^\d\d?/\d\d$"
    r"|^\d{4}-\d\d-\d\d[ T]"
)


def _is_code(word: str) -> bool:
    unit = word.lstrip("0123456789")
    return bool(_CODE.fullmatch(word)) and not (len(unit) > 1 and is_well_known(unit_name(unit)))


class Facts:
    """`parser` is the one that reads the most rows, if any does, and `read` is what it found.

    `keep_ids` says that the table has no other features than columns that look like ids.
    """

    def __init__(
        self, name: Hashable, column: ColumnSummary, options: ColumnOptions, rows: int, keep_ids: bool
    ) -> None:
        self.name, self.column, self.options, self.rows, self.keep_ids = name, column, options, rows, keep_ids
        self.storage, self.is_feature = column.storage, options.role == FEATURE
        self.parser = _TYPED.get(self.storage) or (self._best_parser() if column.gathered else None)
        self.read: ParsedSummary = parsed_as(column, self.parser) if self.parser else None  # type: ignore[assignment]
        self.are_values = self.parser is not None and (self.storage is not Storage.TEXT or self._are_values())
        self.are_numbers = self.are_values and self.parser is NUMBERS
        self.summary = self.read.default.apart_from() if self.are_numbers else None
        self.are_whole = self.summary is not None and self.summary.moments.step >= 1

    def hints_at(self, thing: str) -> bool:
        return thing in hints(str(self.name))

    # Values typed as text

    def _best_parser(self) -> Parser | None:
        """Of two that read as many, the earlier."""
        found = {each: self.column.gathered.get(each) for each in (TIMES, NUMBERS, SUFFIXED_NUMBERS, DURATIONS, DATES)}
        rows = {each: read.values + read.default.moments.infinite for each, read in found.items() if read}
        if NUMBERS in rows and self.all_have(Form.MONTH_AND_YEAR, found[NUMBERS]):
            del rows[NUMBERS]
        if rows.get(SUFFIXED_NUMBERS) and not self._are_measurements(self.suffixed):
            del rows[SUFFIXED_NUMBERS]
        if rows.get(TIMES) and rows.get(DURATIONS, 0) >= rows[TIMES]:
            has_seconds = Form.NO_HOURS not in parsed_as(self.column, DURATIONS).forms
            del rows[TIMES if self._is_stopwatch() or (has_seconds and not self.is_feature) else DURATIONS]
        best = max(rows, key=rows.__getitem__, default=None)
        return best if best and rows[best] else None

    def all_have(self, form: Form, read: ParsedSummary | None = None) -> bool:
        read = read or self.read
        return rows_with(read.forms, form) == read.values > 0

    def _is_stopwatch(self) -> bool:
        clock, watch = parsed_as(self.column, TIMES), parsed_as(self.column, DURATIONS)
        if self.column.dtype.inner.startswith("time"):
            return False
        if watch.values - clock.values > limit.STRAY * watch.values:
            return True
        if 0 < rows_with(watch.forms, Form.NO_HOURS) < watch.values:
            return (0 if self.hints_at("stopwatch") else 3600) <= watch.default.moments.high < limit.HOURS_OF_A_RACE
        if self.hints_at("stopwatch"):
            return True
        moments = clock.default.moments
        return (
            moments.high < limit.LONGEST_RACE
            and moments.step < limit.TIMETABLE
            and clock.distinct >= limit.TIMES_OF_A_RACE
        )

    @property
    def could_be_a_clock(self) -> bool:
        clock = self.column.gathered.get(TIMES)
        return bool(clock and clock.values == self.read.values and self.is_feature and not self.hints_at("stopwatch"))

    @property
    def suffixed(self) -> ParsedSummary:
        return parsed_as(self.column, SUFFIXED_NUMBERS)

    def _are_measurements(self, read: ParsedSummary) -> bool:
        """Whether what follows the numbers is a unit or multipliers, and not just part of a label."""
        distinct = math.inf if self.options.forced else read.distinct
        with_unit, multiplied = rows_with(read.forms, Form.UNIT), rows_with(read.forms, Form.MULTIPLIER)
        if multiplied:
            common = multiplied > limit.MULTIPLIED * read.values or not read.are_whole or self._stay_in_range(read)
            fits = not with_unit and len(read.units) < 2 and (self.options.forced or not self._would_flatten(read))
            return fits and common and distinct >= limit.VALUES_WITH_MULTIPLIER
        if not with_unit or self._are_padded(read):
            return False
        known = list(filter(is_well_known, read.units))
        if len(read.units) > 1:  # which the fit refuses
            return len(known) > 1 and with_unit > self.column.present / 2 and distinct >= limit.MANY_VALUES
        throughout = with_unit >= (1 - limit.STRAY) * read.values
        is_exception = with_unit <= (1 - limit.MOSTLY) * read.values and not self.options.forced  # "8 months" as an age
        if known and (throughout or (len(known[0]) > 1 and not is_exception)):
            return distinct >= limit.VALUES_WITH_KNOWN_UNIT
        return throughout and distinct >= limit.MANY_VALUES

    def _stay_in_range(self, suffixed: ParsedSummary) -> bool:
        """As "45k" does among incomes."""
        plain = parsed_as(self.column, NUMBERS).default.apart_from().moments
        return bool(plain.rows) and suffixed.default.apart_from().moments.high <= limit.STRETCH * plain.high

    def _would_flatten(self, suffixed: ParsedSummary) -> bool:
        moments = suffixed.default.apart_from().moments
        if self.all_have(Form.LETTERED, suffixed) and moments.high > limit.BYTES * moments.low:
            return True
        plain = parsed_as(self.column, NUMBERS)
        if plain.distinct < 2 or Form.NOT_DIGITS in suffixed.forms:
            return False
        largest, values = plain.default.apart_from().moments.high, suffixed.default.sketch.values
        return not ((values > largest) & (values <= limit.FLATTENED * largest)).any() and largest < 1000

    @staticmethod
    def _are_padded(read: ParsedSummary) -> bool:
        """Whole numbers such as "02134" beside "10115"."""
        padded = read.forms.get(Form.ZERO_LED)
        if padded is None or not read.are_whole:
            return False
        if padded.rows > limit.PADDED * read.values or not padded.lists_all:
            return True
        moments, numbers = read.default.apart_from().moments, [each for each in padded.examples if each.isdigit()]
        width = max(map(len, numbers), default=0)
        return width >= limit.PADDED_WIDTH and min(map(int, numbers)) <= moments.low <= moments.high < 10**width

    @property
    def versions(self) -> list[str]:
        """Two spellings of one fraction, such as "1.1" and "1.10", among few values."""
        seen: dict[Decimal, str] = {}
        for text in sorted(self.read.decimals) if self.parser is NUMBERS else ():
            if Decimal(text) % 1 and (first := seen.setdefault(Decimal(text), text)) != text:
                return [first, text]
        return []

    @property
    def words(self) -> Examples | None:
        return self.read.forms.get(Form.WORD) if self.parser else None

    @property
    def value_share(self) -> float:
        """Of the rows that hold a value or a word."""
        return self.read.values / max(1, self.read.values + rows_with(self.read.forms, Form.WORD))

    def _are_values(self) -> bool:
        if self._are_padded(self.read) or self.all_have(Form.SEASON) or self.versions or self.zone_names[1:]:
            return False
        return self.words_are_slips

    @property
    def words_are_slips(self) -> bool:
        """Whether any words leave the column one of values."""
        if (words := self.words) is None:
            return True
        if self.read.distinct < limit.MANY_VALUES:
            return False
        are_few = words.lists_all and sum(own_words(words).values()) == words.rows
        if self.parser is NUMBERS and Form.ZERO_LED in self.read.forms and not self.read.are_whole:
            return False  # "A", "01" and "01.1" are a classification
        if self.parser is NUMBERS and all(map(_is_code, words.examples)):
            return are_few and not self.read.are_whole
        return are_few or self.value_share >= limit.MOSTLY

    @property
    def nearly_values(self) -> bool:
        """Whether labels that are mixed with values deserve a warning."""
        if not self.words or self._are_padded(self.read) or self.options.possible_id:
            return False
        largely = (
            self.parser is not SUFFIXED_NUMBERS
            and (self.parser is not NUMBERS or not self.read.are_whole)
            and self.value_share >= limit.LARGELY
        )
        return self.read.distinct >= (limit.SEVERAL_VALUES if largely else limit.MANY_VALUES)

    @property
    def zone_names(self) -> list[str]:
        named = self.read.forms.get(Form.ZONE_NAME) if self.parser else None
        return sorted(named.examples) if named else []

    @property
    def mixed_units(self) -> bool:
        read = self.column.gathered.get(SUFFIXED_NUMBERS)
        measured = read and rows_with(read.forms, Form.UNIT) > self.column.present / 2
        return bool(measured and read.distinct >= limit.MANY_VALUES and any(map(is_well_known, read.units)))  # type: ignore[union-attr]

    @cached_property
    def unread_dates(self) -> list[str]:
        if DATES not in self.column.gathered or self.column.labels is None:
            return []
        text = self.column.labels.sample()
        lookalikes = text.filter(matches(text, _LIKE_A_DATE))
        return lookalikes[:4].to_pylist() if len(lookalikes) >= max(limit.MANY_VALUES, len(text) / 2) else []

    # Numbers that may be something else

    def lies_within(self, low: float, high: float) -> bool:
        return self.summary is not None and low <= self.summary.moments.low <= self.summary.moments.high <= high

    @cached_property
    def date_format(self) -> str | None:
        """The one under which the numbers would be likely dates."""
        if self.summary is None or self.summary.moments.low < limit.EXCEL_DAYS[0]:
            return None
        moments, is_named = self.summary.moments, self.hints_at("date")
        ends = [divmod(int(end) % 10_000, 100) for end in (moments.low, moments.high) if math.isfinite(end)]
        telling = is_named or (moments.step == 1 and moments.rows >= limit.FEWEST_ROWS)
        if telling and self.lies_within(*limit.PACKED_DATES) and all(0 < m < 13 and 0 < d < 32 for m, d in ends):
            return "%Y%m%d"
        if telling and self.lies_within(*limit.RECENT_EXCEL_DAYS):
            return "excel"
        low, high = limit.UNIX_SECONDS
        found = {
            "excel": limit.EXCEL_DAYS[1] < moments.high < limit.EXCEL_DAYS[2],
            "unix": self.lies_within(low, high),
            "unix_ms": self.lies_within(1000 * low, 1000 * high),
        }
        return next((format for format, fits in found.items() if fits and is_named), None)

    @property
    def look_like_serials(self) -> bool:
        """Long, and of one length or never repeated, unlike counts."""
        assert self.summary is not None
        _, _, low, high, *_ = self.summary.moments
        return low >= limit.SERIAL_NUMBER and (
            len(f"{low:.0f}") == len(f"{high:.0f}") or self.distinct == self.column.present
        )

    @property
    def count_the_rows(self) -> bool:
        """Whether they are most of a run that starts near 0, each once, as row numbers are after a split."""
        assert self.summary is not None
        moments, rows = self.summary.moments, self.rows
        run = moments.high - moments.low + 1
        return (
            moments.rows == rows >= limit.COUNTED_ROWS
            and 0 <= moments.low <= run
            and rows <= run < 2 * rows
            and math.isclose(moments.std, run / math.sqrt(12), rel_tol=limit.EVEN_SPREAD)
            and bool(np.diff(self.summary.sketch.values).all())
        )

    @property
    def classes(self) -> int:
        """How many distinct whole numbers a target has, if they start as class numbers do."""
        counted = self.summary.whole_numbers if self.summary and not self.is_feature else None
        return len(counted.values) if counted and counted.values[0] >= -1 else 0

    @property
    def could_be_classes(self) -> bool:
        assert self.summary is not None
        moments = self.summary.moments
        most = min(limit.MOST_CLASSES, moments.rows / limit.ROWS_IN_A_CLASS)
        return moments.low <= 1 and limit.MOST_CLASS_NUMBERS < self.classes == moments.high - moments.low + 1 <= most

    # Labels

    @property
    def is_empty(self) -> bool:
        labels = self.column.labels
        if self.storage is Storage.TEXT and labels and len(labels.text) == 1 and not self.options.forced:
            return labels.as_list()[0].lower() in MARKERS
        return not self.column.present

    @property
    def distinct(self) -> float:
        return self.column.labels.distinct if self.column.labels else 0

    @property
    def may_be_left_out(self) -> bool:
        options = self.options
        is_needed = self.keep_ids and self.distinct <= options.max_levels
        return (
            self.is_feature
            and self.storage is not Storage.LABELS
            and not (options.codings or options.marks or is_needed)
        )

    @property
    def nearly_all_distinct(self) -> bool:
        enough = self.column.present >= (2 if self.parser else limit.FEWEST_ROWS)
        return enough and self.may_be_left_out and self.distinct >= limit.NEARLY_ALL * self.column.present

    @property
    def mostly_seen_once(self) -> bool:
        labels, rows = self.column.labels, self.column.present
        return bool(labels and rows >= limit.FEWEST_ROWS and self.distinct > rows / 2 and labels.singles > rows / 2)

    @property
    def are_ids(self) -> bool:
        if not (self.mostly_seen_once and self.storage is Storage.TEXT and self.may_be_left_out):
            return False
        return self.distinct > self.options.max_levels or self.distinct == self.column.present

    @property
    def too_many_labels(self) -> bool:
        """Whether, as labels, most rows would be alone with theirs, or many would be pooled."""
        labels, most = self.column.labels, self.options.max_levels
        if labels is None or self.distinct <= most:
            return self.mostly_seen_once
        kept = np.partition(labels.counts, 1 - most)[1 - most :].sum()
        return self.mostly_seen_once or bool(kept < (1 - limit.POOLED) * self.column.present)

    # Cells that hold several things

    @property
    def may_be_split(self) -> bool:
        return self.storage is Storage.TEXT and self.is_feature and self.column.labels is not None

    @property
    def are_prose(self) -> bool:
        return self.may_be_split and self.too_many_labels and WORDS.suits(self.column.labels)  # type: ignore[arg-type]

    @cached_property
    def tags(self) -> TagProbe | None:
        """What splits the text into tags, if anything does."""
        labels = self.column.labels
        if (
            labels is None
            or not self.may_be_split
            or (labels.listed and not re.search(r"[|;,\[{]", "".join(labels.listed)))
        ):
            return None
        probes = [PRINTED_LISTS, *(TagProbe(False, sep) for sep in SEPARATORS)]
        return next((probe for probe in probes if probe.suits(labels)), None)

    @property
    def vector_lengths(self) -> Collection[int]:
        """Up to three. A few short lists that repeat as text are labels, as the interval "[0, 10]" is."""
        found: Vectors | None = self.column.gathered.get(VECTOR_PROBE)
        if found is None or found.others or not found.lengths:
            return ()
        labels = self.column.labels
        varied = labels is None or labels.singles > self.column.present / 2 or min(found.lengths) > 2
        return found.lengths if varied else ()

    @property
    def lists_hold_labels(self) -> bool:
        """Whole numbers do if they recur, in enough rows to tell from a broken vector."""
        if self.storage is not Storage.LISTS or (counted := self.column.gathered.get(LISTS)) is None:
            return False
        if not counted.tokens.literal.any() or VECTOR_PROBE not in self.column.gathered:  # text, or sets
            return True
        return bool(counted.rows >= limit.FEWEST_ROWS and len(counted.tokens.text) <= counted.tokens.rows / 2)
