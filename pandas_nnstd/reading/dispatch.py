"""From an array of any dtype to the column that reads it."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import Array, tiles
from pandas_nnstd.errors import NnstdError
from pandas_nnstd.reading import labels as labelling
from pandas_nnstd.reading.clues import are_markers
from pandas_nnstd.reading.columns import CATEGORICAL, DATETIME, NUMERIC, UNDECIDED, Column, TextColumn, ValueColumn
from pandas_nnstd.reading.dtypes import dtype_name, is_duration, numpy_name
from pandas_nnstd.reading.labels import TEXT, Labels, matches, unreadable
from pandas_nnstd.reading.times import NO_ZONE, to_seconds, zone_name

_BOOL_TEXT = pa.array(["False", "True"], TEXT)
_SHARING_PROBE = 2048


def read_plain(array: Any) -> Column | None:
    if isinstance(array, np.ndarray) and array.dtype.kind in "fiu":
        return ValueColumn(NUMERIC, numpy_name(array.dtype), array, array)
    return None


def read_array(array: Any) -> Column:
    """Read a numpy array or a pandas extension array."""
    if column := read_plain(array):
        return column
    dtype = array.dtype
    name = dtype_name(dtype)
    if isinstance(dtype, pd.StringDtype):
        if dtype.storage != "python":
            return TextColumn(name, array.__arrow_array__())
        return _renamed(_read_objects(np.asarray(array)), name)
    if isinstance(dtype, pd.CategoricalDtype):
        return Column(CATEGORICAL, name, _declared_labels(array.codes, dtype.categories), declared=True)
    if isinstance(dtype, pd.ArrowDtype):
        return _read_arrow(array, name)
    if isinstance(dtype, pd.SparseDtype):
        return _renamed(read_array(pd.Series(np.asarray(array)).to_numpy()), name)
    if isinstance(dtype, pd.PeriodDtype):
        starts = array.asfreq("us", how="start").asi8.view("M8[us]")
        return ValueColumn(DATETIME, name, to_seconds(starts), array, NO_ZONE)
    if isinstance(dtype, pd.IntervalDtype):
        return Column(CATEGORICAL, name, labelling.from_values(*pd.factorize(array, sort=True)), declared=True)
    if dtype.kind in _BY_KIND:
        return _BY_KIND[dtype.kind](array, name)
    raise unreadable(f"values of dtype {dtype}")


def _renamed(column: Column, name: str) -> Column:
    column.dtype = name
    return column


def _read_numbers(array: Any, name: str) -> Column:
    plain = array.dtype.numpy_dtype
    if not array.isna().any():
        return ValueColumn(NUMERIC, name, array.to_numpy(plain), array)
    return ValueColumn(NUMERIC, name, array.to_numpy(plain if plain.kind == "f" else float, na_value=np.nan), array)


def _read_bools(array: Any, name: str) -> Column:
    codes = (
        array.view(np.int8) if isinstance(array, np.ndarray) else array.astype("Int8").to_numpy(np.int8, na_value=-1)
    )
    labels = Labels(codes, _BOOL_TEXT, np.ones(2, bool))
    present = labels.counts > 0
    if not present.all():
        labels = Labels(np.minimum(codes, 0), _BOOL_TEXT.filter(present), present[present])
    return Column(CATEGORICAL, name, labels)


def _read_datetimes(array: Any, name: str) -> Column:
    array = pd.array(array) if isinstance(array, np.ndarray) else array
    return ValueColumn(DATETIME, name, to_seconds(array.asi8.view(f"M8[{array.unit}]")), array, zone_name(array.tz))


def _read_durations(array: Any, name: str) -> Column:
    return ValueColumn(NUMERIC, name, to_seconds(np.asarray(array)), array)


def _declared_labels(codes: Array, categories: "pd.Index[Any]") -> Labels:
    codes = codes if codes.dtype != np.int8 or len(categories) < 120 else codes.astype(np.int16)
    if isinstance(categories.dtype, pd.StringDtype) and categories.dtype.storage != "python":
        return labelling.from_text(codes, categories.array.__arrow_array__().combine_chunks().cast(TEXT))
    return labelling.from_values(codes, categories.array)


def _read_arrow(array: Any, name: str) -> Column:
    cells = array.__arrow_array__()
    arrow, types = cells.type, pa.types
    if types.is_string(arrow) or types.is_large_string(arrow) or types.is_string_view(arrow) or types.is_null(arrow):
        return TextColumn(name, cells)
    if types.is_dictionary(arrow):
        if arrow.ordered:
            categorical = cells.to_pandas().array
            return Column(CATEGORICAL, name, _declared_labels(categorical.codes, categorical.categories), declared=True)
        # An unordered dictionary lists labels as the rows brought them, so its order means nothing.
        plain = read_array(pd.arrays.ArrowExtensionArray(cells.cast(arrow.value_type)))
        return Column(CATEGORICAL, name, plain.labels())
    if types.is_decimal(arrow):
        # Through text, since Arrow's direct cast can land beside the nearest float.
        return ValueColumn(NUMERIC, name, cells.cast(TEXT).cast(pa.float64()).to_numpy(), array)
    if types.is_integer(arrow) or types.is_floating(arrow):
        return ValueColumn(NUMERIC, name, cells.to_numpy(), array)
    if types.is_boolean(arrow):
        return _read_bools(array.astype("boolean"), name)
    if types.is_temporal(arrow):
        series = cells.to_pandas(date_as_object=False)
        return _renamed(read_array(series.to_numpy() if series.dtype == object else series.array), name)
    raise unreadable(f"values of Arrow type {arrow}")


def _read_objects(array: Any, name: str = "object") -> Column:
    array = np.asarray(array)
    shared = _shared_objects(array)
    if shared is None and (cells := _joined_and_split(array)) is not None:
        return TextColumn(name, cells)
    holds = pd.api.types.infer_dtype(shared[1] if shared else array, skipna=True)
    if holds in _TYPED_OBJECTS and (typed := _read_typed_objects(array, holds)):
        return typed
    try:
        if holds == "string" and shared is None:
            return TextColumn(name, pa.array(array, TEXT, from_pandas=True))
        labels = labelling.from_values(*(shared or _distinct_objects(array)))
    except UnicodeEncodeError as error:
        raise NnstdError(f"{error.object!a} is not valid Unicode. Read the data with its right encoding.") from None
    return Column(CATEGORICAL if holds == "boolean" else UNDECIDED, name, labels)


def _joined_and_split(array: Array) -> pa.Array | None:
    """Strings with no gaps, as Arrow text. This holds the interpreter lock half as long as Arrow's conversion."""
    if len(array) < 10_000:
        return None
    try:
        joined = pa.array(["\0".join(array[rows].tolist()) for rows in tiles(len(array), 4096)], TEXT)
    except (TypeError, UnicodeEncodeError):
        return None
    cells = pc.split_pattern(joined, "\0").flatten()
    return cells if len(cells) == len(array) else None


def _distinct_objects(array: Array) -> tuple[Array, Iterable[Any]]:
    seen: dict[tuple[type, Any], int] = {}  # by type as well, since True equals 1 but is another label
    try:
        codes = np.array([seen.setdefault((type(item), item), len(seen)) for item in array], np.int32)
    except TypeError:
        return np.arange(len(array)), array  # something is unhashable, and spelling it will say what
    return codes, (item for _, item in seen)


def _shared_objects(array: Array) -> tuple[Array, Array] | None:
    """Codes and distinct objects by address, where many rows hold the very same object, as after `read_csv`."""
    probe = array[:: max(1, len(array) // _SHARING_PROBE)]
    if len(array) < 200 or len(set(map(id, probe))) > len(probe) // 4:
        return None
    codes, addresses = labelling.encode_distinct(pa.array(np.frombuffer(array.tobytes(), np.intp)))
    # Codes count up from 0 as they appear, so the running maximum finds the first row of each.
    first_rows = np.maximum.accumulate(codes).searchsorted(np.arange(len(addresses), dtype=codes.dtype))
    return codes, array[first_rows]


_TYPED_OBJECTS = {
    "integer": "int64",
    "floating": "float64",
    "integer-na": "int64",
    "mixed-integer-float": "float64",
    "decimal": "decimal",
    "date": "date",
    "datetime": "datetime",
    "datetime64": "datetime",
    "timedelta": "timedelta",
    "timedelta64": "timedelta",
    "period": "period",
}


def _read_typed_objects(array: Array, holds: str) -> Column | None:
    """Objects of one type, or None where they must be read as text: mixed zones, for one."""
    inner = _TYPED_OBJECTS[holds]
    name = f"object[{inner}]"
    try:
        if inner in ("int64", "float64", "decimal"):
            return ValueColumn(NUMERIC, name, np.where(pd.isna(array), np.nan, array).astype(np.float64), array)
        if inner == "period":
            return read_array(pd.PeriodIndex(array).array)
        index = pd.TimedeltaIndex(array) if inner == "timedelta" else pd.DatetimeIndex(array)
    except (ValueError, TypeError, ArithmeticError):
        return None
    if inner == "date" and any(isinstance(item, datetime) for item in array):
        name = "object[datetime]"  # to pandas, a mix of dates and times is dates
    return _renamed(read_array(index.array), name)


_BY_KIND: dict[str, Callable[[Any, str], Column]] = {
    "f": _read_numbers,
    "i": _read_numbers,
    "u": _read_numbers,
    "b": _read_bools,
    "M": _read_datetimes,
    "m": _read_durations,
    "O": _read_objects,
}


def revive(column: Column, fitted_dtype: str) -> Column:
    """Durations and periods that a CSV turned into text, read back by pandas. Other columns stay as they are."""
    period = fitted_dtype.startswith("period")
    if not (period or is_duration(fitted_dtype)) or column.kind == (DATETIME if period else NUMERIC):
        return column
    labels = column.labels()
    if not period and not matches(labels.text, "[:a-df-z]").any():
        return column  # bare numbers are seconds, where pandas would take nanoseconds
    text = np.where(are_markers(labels.text), None, labels.text.to_numpy(zero_copy_only=False))
    try:
        values = pd.PeriodIndex(text, dtype=fitted_dtype) if period else pd.TimedeltaIndex(text)
    except (ValueError, OverflowError):
        return column  # the usual parser will name the word
    return read_array(values.array.take(labels.codes.astype(np.intp), allow_fill=True))


def read_value(value: Any) -> Column:
    """A single value, as a column of one row."""
    if type(value) is str and value.isascii():
        return TextColumn("str", pa.array([value], TEXT))
    if isinstance(value, datetime) and value is not pd.NaT:
        stamp = pd.Timestamp(value)
        seconds = to_seconds(np.array([stamp.asm8]))
        return ValueColumn(
            DATETIME, "object", seconds, np.array([value], object), NO_ZONE if stamp.tz is None else "UTC"
        )
    array = np.empty(1, object)
    array[0] = value
    return _read_objects(array)
