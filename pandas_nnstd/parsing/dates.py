"""Dates typed as text, read as seconds since 1970."""

import re
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.parsing.forms import Examples, Form, Parsed, read_both_ways
from pandas_nnstd.parsing.labels import TEXT, Labels, encode_distinct, half_width, matches
from pandas_nnstd.parsing.parser import Parser, Storage
from pandas_nnstd.parsing.times import DAY, NO_ZONE, weekday

_MONTHS = pa.array(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"], TEXT)
MONTH_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? "
DATE_START = rf"(?i:{_WEEKDAY}\d|(?:{_WEEKDAY})?(?:{MONTH_NAME})\.?[ -]+\d)"
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[-+]\d\d:[0-5]\d)?)?", re.ASCII)
_EPOCH, _ZONED_EPOCH = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
CLOCK = (
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?)?"
    "(?:[ \u202f]?(?P<half>[AP]\\.?M\\.?))?"
)
_ZONE = r" ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?|(?-i:[A-Z]{2,3}T|MSK))?"
_TIME = f"(?:(?:T|,? +(?:at )?){CLOCK}{_ZONE})?"
_BASIC_TIME = rf"[T _](?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d(?:[.,]\d+)?)?(?P<half>){_ZONE}"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_LONE_YEAR = r"(?P<year>(?:1[6-9]|2[01])\d\d)"  # with no day beside it, only a likely year counts
_MONTH_AND_DAY = rf"(?P<name>{MONTH_NAME})\.?[- ] ?(?P<day>\d\d?)(?:st|nd|rd|th)?"
# `first` and `next` are a day and a month in an order that the column has to settle.
_SPELLINGS = tuple(
    f"(?i)^{spelling}$"
    for spelling in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TIME}",
        rf"(?P<first>\d\d?)(?P<mark>/)(?P<next>\d\d?)/{_YEAR}{_TIME}",
        rf"(?P<first>\d\d?)[-.](?P<next>\d\d?)[-.](?P<year>\d{{4}}){_TIME}",
        rf"(?P<first>\d\d)(?P<mark>[-.])(?P<next>\d\d)[-.](?P<year>\d\d){_TIME}",  # padded, unlike the version 1.2.10
        rf"(?:{_WEEKDAY})?(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<name>{MONTH_NAME})\.?,?[-/ ]?{_YEAR}{_TIME}",
        rf"(?:{_WEEKDAY})?{_MONTH_AND_DAY},?[- ](?P<year>\d{{4}}){_TIME}",
        rf"(?:{_WEEKDAY})?{_MONTH_AND_DAY} {CLOCK}{_ZONE} (?P<year>\d{{4}})",  # as C's ctime writes it
        rf"{CLOCK}{_ZONE},? (?:{_WEEKDAY})?{_MONTH_AND_DAY},? (?P<year>\d{{4}})",
        rf"{CLOCK}{_ZONE},? (?P<day>\d\d?) (?P<name>{MONTH_NAME}),? (?P<year>\d{{4}})",
        rf"{CLOCK}{_ZONE},? (?P<first>\d\d?)[-/.](?P<next>\d\d?)[-/.](?P<year>\d{{4}})",
        rf"(?P<name>{MONTH_NAME})\.?[- ](?P<year>\d{{4}})",
        rf"{_LONE_YEAR}-(?P<month>\d\d)",
        rf"{_LONE_YEAR}[- ](?P<name>{MONTH_NAME})",
        rf"{_LONE_YEAR}[- ]?Q(?P<quarter>[1-4])",
        rf"(?P<month>\d\d?)/{_LONE_YEAR}",
        r"(?P<month>\d\d)[-.](?P<year>(?:19|20)\d\d)",
        rf"{_LONE_YEAR}[- ]?W(?P<week>0[1-9]|[1-4]\d|5[0-3])(?:-?(?P<weekday>[1-7]))?{_TIME}",
        rf"{_LONE_YEAR}-(?P<ordinal>\d{{3}}){_TIME}",
        rf"(?P<year>[12]\d{{3}})(?P<month>\d\d)(?P<day>\d\d){_TIME}",
        rf"(?P<year>[12]\d{{3}})-?(?P<month>\d\d)-?(?P<day>\d\d){_BASIC_TIME}",
    )
)
FIRST_SHORT_YEAR = 1950  # two digits mean a year from here to 2049


def _cast_iso(cells: pa.Array, dayfirst: bool | None) -> Parsed | None:
    """ISO dates with no zone, cast by Arrow without a look at the labels. None if there are others."""
    probe = [cell for cell in cells[:16].to_pylist() if cell is not None]
    if not probe or not all(map(_ISO_START.match, probe)):
        return None
    try:
        cells[:16].cast(pa.timestamp("us"))  # a cast fails slowly, so fail on a few first
        stamps = cells.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None
    seconds = stamps.cast(pa.int64()).to_numpy(zero_copy_only=False) / 1e6
    return Parsed(seconds, seconds, units=frozenset({NO_ZONE}))


def parse_iso(text: str) -> datetime | None:
    """For single rows: one ISO date or time, read without Arrow. None for any other text."""
    try:
        return datetime.fromisoformat(text) if _WHOLE_ISO.fullmatch(text) else None
    except ValueError:
        return None


def seconds_of(moment: datetime) -> float:
    """Seconds since 1970 UTC. A time with no zone is read as if in UTC."""
    return (moment - (_EPOCH if moment.tzinfo is None else _ZONED_EPOCH)).total_seconds()


def parse_dates(labels: Labels, dayfirst: bool | None) -> Parsed:
    """Read each label month first and day first, or only as `dayfirst` says."""
    text = half_width(labels.text)
    both = np.full((2, len(text)), np.nan)
    seasons, short_years, reversible, dashed = np.zeros((4, len(text)), bool)
    zone_names: Counter[str] = Counter()
    zones: set[str] = set()
    pending = np.flatnonzero(matches(text, rf"^(?:\d|{DATE_START})"))
    for spelling in _SPELLINGS:
        if not len(pending):
            break
        candidates = text if len(pending) == len(text) else text.take(pending)
        fits = matches(candidates, spelling)
        if fits.any():
            parts = parts_of(candidates.filter(fits), spelling)
            both[:, pending[fits]] = _seconds(parts, zones)
            short_years[pending[fits]] = _has_short_year(parts)
            if "mark" in parts:
                year_first = _days(2000 + _number(parts["first"]), _number(parts["next"]), _number(parts["year"]))
                padded = pc.binary_length(parts["first"]).to_numpy() == 2
                reversible[pending[fits]] = _has_short_year(parts) & padded & ~np.isnan(year_first)
                dashed[pending[fits]] = matches(parts["mark"], "-")
            if "zone" in parts:
                zone_names += _named_zones(parts["zone"], labels.counts[pending[fits]])
            if list(parts) == ["year", "month"]:
                seasons[pending[fits]] = (_number(parts["year"]) + 1) % 100 == _number(parts["month"])
            pending = pending[~fits]
    default, swapped = both if dayfirst is None else (both[int(dayfirst)],) * 2
    forms = {Form.SEASON: seasons, Form.SHORT_YEAR: short_years, Form.YEAR_FIRST_OR_LAST: reversible & dashed}
    parsed = read_both_ways(
        labels, default, swapped, forms | {Form.YEAR_MAY_BE_FIRST: reversible & ~dashed}, frozenset(zones)
    )
    named = {Form.ZONE_NAME: Examples(zone_names.total(), zone_names)} if zone_names else {}
    return parsed._replace(forms={**parsed.forms, **named})


def _is_zone_name(zone: str) -> bool:
    return zone.isalpha() and zone.upper() not in ("Z", "UTC", "GMT")


def _named_zones(zones: pa.Array, rows: Array) -> Counter[str]:
    """The rows under each name. Summer time counts as its zone, so "EDT" is "EST" and "CEST" is "CET"."""
    codes, spelled = encode_distinct(zones)
    found: Counter[str] = Counter()
    for code, zone in enumerate(spelled.to_pylist()):
        if _is_zone_name(zone):
            found[re.sub("(?<=^[CEW]E)ST$", "T", zone.replace("DT", "ST"))] += int(rows[codes == code].sum())
    return found


def parts_of(text: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """The named groups of `pattern`, which all of `text` matches."""
    found = pc.extract_regex(text, pattern)
    return dict(zip(found.type.names, found.flatten(), strict=True))


def _has_short_year(parts: dict[str, pa.Array]) -> Array:
    return np.asarray(pc.binary_length(parts["year"]).to_numpy() == 2)


def _number(digits: pa.Array) -> Floats:
    """Digits as numbers; a part that was left out counts as 0."""
    return np.asarray(pc.ascii_lpad(digits, 1, "0").cast(pa.float64()).to_numpy())


def _seconds(parts: dict[str, pa.Array], zones: set[str]) -> list[Floats]:
    """The instants month first and day first, NaN where there is no such date. Adds the zones found to `zones`."""
    clock: Floats | float = 0.0
    if "hour" in parts:
        codes, spelled = encode_distinct(parts["zone"])
        offsets = [_offset(zone) for zone in spelled.to_pylist()]
        clock = time_of_day(parts) - np.array([seconds for _, seconds in offsets]).take(codes)
        zones.update(name for name, seconds in offsets if not np.isnan(seconds))
    else:
        zones.add(NO_ZONE)
    instants = [days * DAY + clock for days in _dates(parts)]
    return [instants[0], instants[-1]]


def _dates(parts: dict[str, pa.Array]) -> list[Floats]:
    """Days since 1970: month first and then day first, if the spelling leaves that open."""
    year, one = _number(parts["year"]), np.ones(len(parts["year"]))
    year = np.where(_has_short_year(parts), FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100, year)
    day = _number(parts["day"]) if "day" in parts else one
    if "first" in parts:
        first, following = _number(parts["first"]), _number(parts["next"])
        return [_days(year, first, following), _days(year, following, first)]
    if "name" in parts:
        names = pc.ascii_lower(pc.utf8_slice_codeunits(parts["name"], 0, 3))
        return [_days(year, pc.index_in(names, _MONTHS).fill_null(-1).to_numpy() + 1, day)]
    if "quarter" in parts:
        return [_days(year, 3 * _number(parts["quarter"]) - 2, day)]
    if "month" in parts:
        return [_days(year, _number(parts["month"]), day)]
    start, end = _days(year, one, one), _days(year + 1, one, one)
    if "ordinal" in parts:
        days = start + _number(parts["ordinal"]) - 1
        return [np.where((start <= days) & (days < end), days, np.nan)]
    # ISO week 1 holds the fourth of January, and a week belongs to the year of its Thursday.
    monday = start + 3 - weekday((start + 3).astype(np.int64)) + 7 * (_number(parts["week"]) - 1)
    return [np.where(monday + 3 < end, monday + np.maximum(_number(parts["weekday"]) - 1, 0), np.nan)]


def _days(year: Array, month: Array, day: Array) -> Floats:
    months = ((year - 1970) * 12 + month - 1).astype(np.int64)
    low = months.min()
    starts = np.arange(low, months.max() + 2).astype("M8[M]").astype("M8[D]").astype(np.float64)
    days = starts[months - low] + day - 1
    real = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1) & (days < starts[months - low + 1])
    return np.where(real, days, np.nan)


def time_of_day(parts: dict[str, pa.Array]) -> Floats:
    hour, minute = _number(parts["hour"]), _number(parts["minute"])
    second = _number(pc.replace_substring(parts["second"], ",", "."))
    twelve_hour = pc.binary_length(parts["half"]).to_numpy() > 0
    end_of_day = (hour == 24) & (minute == 0) & (second == 0)
    real = np.where(twelve_hour, hour <= 12, (hour < 24) | end_of_day) & (minute < 60) & (second < 61)
    if twelve_hour.any():
        hour = np.where(twelve_hour, hour % 12 + 12 * matches(parts["half"], "^[pP]"), hour)
    return np.where(real, hour * 3600 + minute * 60 + second, np.nan)


def _offset(zone: str) -> tuple[str, float]:
    """A zone's name, and its seconds ahead of UTC. "CST" could be several, so such times stand as they are."""
    if not zone or _is_zone_name(zone):
        return NO_ZONE, 0
    digits = zone[1:].replace(":", "").ljust(4, "0") if zone[0] in "+-" else "0000"
    hours, minutes = int(digits[:2]), int(digits[2:])
    if hours > 23 or minutes > 59:
        return NO_ZONE, np.nan
    seconds = (hours * 3600 + minutes * 60) * (-1 if zone[0] == "-" else 1)
    return f"{zone[0]}{hours:02}:{minutes:02}" if seconds else "UTC", seconds


DATES = Parser(parse_dates, Storage.DATES, _cast_iso)
