"""Numbers with something after them: a unit ("50 kg"), or a multiplier ("1.7K")."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.parsing.dates import parts_of
from pandas_nnstd.parsing.forms import Form, Parsed, read_both_ways
from pandas_nnstd.parsing.labels import Labels, encode_distinct, matches
from pandas_nnstd.parsing.numbers import NUMBERS, numbers_by_label
from pandas_nnstd.parsing.parser import Parser

# With the space that parts them from the number: "300 K" is a temperature.
_MULTIPLIERS = {"K": 1e3, "k": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, " thousand": 1e3, " million": 1e6, " billion": 1e9}
_MULTIPLIERS |= {"千": 1e3, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}
_WELL_KNOWN = """
    mg g kg t lb lbs oz  nm µm mm cm m km in inch ft yd mi mile  m2 m² sqft ha acre  ml cl dl l cc gal
    ms s sec second min minute h hr hour d day wk week mo month yr year  km/h kmph kph mph m/s rpm mpg kmpl
    kb mb gb tb kib mib gib mbps px  hz khz mhz ghz w kw mw kwh mah v hp bhp nm  ° °c °f kcal cal ppm mmhg psi bar  +
"""
_KNOWN_UNITS = frozenset(_WELL_KNOWN.split())
# Spellings that mean something else than the same letters in lower or upper case: a milliwatt, a megabit.
_BY_CASE = frozenset(["MW", "mW", "mWh", "mHz", "Kb", "Mb", "Gb", "Tb", "MBps", "Nm", "Mg", "Mm", "mS", "Cal"])
_LETTERS = "A-Za-z°µμΩ\u2103\u2109\u3300-\u33ff\u4e00-\u9fff"  # with ℃, the squared units such as ㎡, and Han
_SUFFIXED = (
    f"^(?P<number>[^{_LETTERS}]*[0-9])(?P<suffix>[ \xa0\u202f]?[{_LETTERS}][{_LETTERS}/²³]{{0,11}}[23]?|\\+)\\.?$"
)


def unit_name(suffix: str) -> str:
    """One name for the ways to spell a well-known unit: "Years" is "year", and "GB" is "gb"."""
    name = suffix.strip()
    if "\u2103" <= name[0] <= "\u33ff":
        name = unicodedata.normalize("NFKC", name).replace("2", "²").replace("3", "³")
    if len(name) == 1 or name in _BY_CASE:  # "5 M" is not "5 m", and "4G" is not "4g"
        return name
    for known in (name.lower().removesuffix("s") if len(name) > 2 else "", name.lower()):
        if known in _KNOWN_UNITS:
            return known
    return name


def is_well_known(unit: str) -> bool:
    return unit in _KNOWN_UNITS or unit in _BY_CASE or unit in ("L", "V", "W")


def parse_with_suffixes(labels: Labels, swapped: bool | None) -> Parsed:
    text, suffixed = labels.text, matches(labels.text, _SUFFIXED) & ~labels.literal
    factors, has_unit = np.ones(len(text)), np.zeros(len(text), bool)
    suffixes: list[str] = []
    if suffixed.any():
        parts = parts_of(text.filter(suffixed), _SUFFIXED)
        text = pc.replace_with_mask(text, pa.array(suffixed), parts["number"])
        codes, distinct = encode_distinct(parts["suffix"])
        suffixes = distinct.to_pylist()
        factors[suffixed] = np.array([_MULTIPLIERS.get(suffix, 1.0) for suffix in suffixes]).take(codes)
        has_unit = suffixed & (factors == 1)
    default, other, forms, symbols = numbers_by_label(text, labels.literal, swapped)
    is_number = ~(np.isnan(default) & np.isnan(other))
    units = set()
    if (has_unit := has_unit & is_number).any():
        units = {unit_name(suffixes[code]) for code in np.unique(codes[has_unit[suffixed]]).tolist()}
    forms |= {Form.MULTIPLIER: (factors > 1) & is_number, Form.UNIT: has_unit}
    if forms[Form.MULTIPLIER].any():
        forms[Form.LETTERED] = matches(labels.text, r"^\d+[KMB]$")
    # 1.1 * 1000 is not quite 1100.
    scaled = (np.where(factors > 1, np.round(values * factors, 4), values) for values in (default, other))
    return read_both_ways(labels, next(scaled), next(scaled), forms, symbols | units)


SUFFIXED_NUMBERS = Parser(parse_with_suffixes, extends=NUMBERS)
