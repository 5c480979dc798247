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
from pandas_nnstd.parsing import labels as labelling
from pandas_nnstd.parsing.labels import TEXT, Labels, spell, unreadable
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.parsing.times import NO_ZONE, to_seconds, zone_name
from pandas_nnstd.tables.arrow_types import decimals_as_floats, is_list, plain_cells
from pandas_nnstd.tables.columns import Column, ListColumn, TextColumn, ValueColumn
from pandas_nnstd.tables.dtypes import OBJECT, STR, SourceDtype, named, source_dtype

_SEVERAL = (list, tuple, set, frozenset, np.ndarray)
_BOOL_TEXT = pa.array(["False", "True"], TEXT)
_SHARING_PROBE = 2048


def read_plain(array: Any) -> ValueColumn | None:
    if isinstance(array, np.ndarray) and array.dtype.kind in "fiu":
        return ValueColumn(Storage.NUMBERS, source_dtype(array.dtype), array, array)
    return None


def read_array(array: Any) -> Column:
    """Read a numpy array or a pandas extension array."""
    if column := read_plain(array):
        return column
    own, dtype = array.dtype, source_dtype(array.dtype)
    if isinstance(own, pd.StringDtype):
        if own.storage != "python":
            return TextColumn(dtype, array.__arrow_array__())
        return _with_dtype(_read_objects(np.asarray(array)), dtype)
    if isinstance(own, pd.CategoricalDtype):
        return Column(Storage.LABELS, dtype, _declared_labels(array.codes, own.categories), declared=True)
    if isinstance(own, pd.ArrowDtype):
        return _read_arrow(array, dtype)
    if isinstance(own, pd.SparseDtype):
        return _with_dtype(read_array(pd.Series(np.asarray(array)).to_numpy()), dtype)
    if isinstance(own, pd.PeriodDtype):
        starts = array.asfreq("us", how="start").asi8.view("M8[us]")
        return ValueColumn(Storage.DATES, dtype, to_seconds(starts), array, NO_ZONE)
    if isinstance(own, pd.IntervalDtype):
        return Column(Storage.LABELS, dtype, labelling.from_values(*pd.factorize(array, sort=True)), declared=True)
    if own.kind in _BY_KIND:
        return _BY_KIND[own.kind](array, dtype)
    raise unreadable(f"values of dtype {own}")


def _with_dtype(column: Column, dtype: SourceDtype) -> Column:
    column.dtype = dtype
    return column


def _read_numbers(array: Any, dtype: SourceDtype) -> Column:
    plain = array.dtype.numpy_dtype
    if not array.isna().any():
        return ValueColumn(Storage.NUMBERS, dtype, array.to_numpy(plain), array)
    return ValueColumn(
        Storage.NUMBERS, dtype, array.to_numpy(plain if plain.kind == "f" else float, na_value=np.nan), array
    )


def _read_bools(array: Any, dtype: SourceDtype) -> Column:
    codes = (
        array.view(np.int8) if isinstance(array, np.ndarray) else array.astype("Int8").to_numpy(np.int8, na_value=-1)
    )
    labels = Labels(codes, _BOOL_TEXT, np.ones(2, bool))
    present = labels.counts > 0
    if not present.all():
        labels = Labels(np.minimum(codes, 0), _BOOL_TEXT.filter(present), present[present])
    return Column(Storage.LABELS, dtype, labels)


def _read_datetimes(array: Any, dtype: SourceDtype) -> Column:
    array = pd.array(array) if isinstance(array, np.ndarray) else array
    return ValueColumn(
        Storage.DATES, dtype, to_seconds(array.asi8.view(f"M8[{array.unit}]")), array, zone_name(array.tz)
    )


def _read_durations(array: Any, dtype: SourceDtype) -> Column:
    return ValueColumn(Storage.DURATIONS, dtype, to_seconds(np.asarray(array)), array)


def _declared_labels(codes: Array, categories: "pd.Index[Any]") -> Labels:
    codes = codes if codes.dtype != np.int8 or len(categories) < 120 else codes.astype(np.int16)
    if isinstance(categories.dtype, pd.StringDtype) and categories.dtype.storage != "python":
        return labelling.from_text(codes, categories.array.__arrow_array__().combine_chunks().cast(TEXT))
    return labelling.from_values(codes, categories.array)


def _read_arrow(array: Any, dtype: SourceDtype) -> Column:
    stored = array.__arrow_array__()
    if (cells := plain_cells(stored)) is not stored:
        array = pd.arrays.ArrowExtensionArray(cells)
        dtype = dtype if pa.types.is_string_view(stored.type) else source_dtype(array.dtype)
    arrow, types = cells.type, pa.types
    if types.is_string(arrow) or types.is_large_string(arrow) or types.is_null(arrow):
        return TextColumn(dtype, cells)
    if types.is_binary(arrow) or types.is_large_binary(arrow) or types.is_fixed_size_binary(arrow):
        return _with_dtype(_read_objects(cells.to_numpy()), dtype)
    if is_list(arrow):
        return ListColumn(OBJECT, cells.combine_chunks())
    if types.is_dictionary(arrow):
        if arrow.ordered:
            categorical = cells.to_pandas().array
            return Column(
                Storage.LABELS, dtype, _declared_labels(categorical.codes, categorical.categories), declared=True
            )
        # An unordered dictionary lists labels as the rows brought them, so its order means nothing.
        plain = read_array(pd.arrays.ArrowExtensionArray(cells.cast(arrow.value_type)))
        return Column(Storage.LABELS, dtype, plain.labels())
    if types.is_decimal(arrow):
        return ValueColumn(Storage.NUMBERS, dtype, decimals_as_floats(cells).to_numpy(), array)
    if types.is_integer(arrow) or types.is_floating(arrow):
        return ValueColumn(Storage.NUMBERS, dtype, cells.to_numpy(), array)
    if types.is_boolean(arrow):
        return _read_bools(array.astype("boolean"), dtype)
    if types.is_temporal(arrow):
        series = cells.to_pandas(date_as_object=False)
        return _with_dtype(read_array(series.to_numpy() if series.dtype == object else series.array), dtype)
    raise unreadable(f"values of Arrow type {arrow}")


def _read_objects(array: Any, dtype: SourceDtype = OBJECT) -> Column:
    array = np.asarray(array)
    shared = _shared_objects(array)
    if shared is None and (cells := _joined_and_split(array)) is not None:
        return TextColumn(dtype, cells)
    inferred = pd.api.types.infer_dtype(shared[1] if shared else array, skipna=True)
    if inferred == "mixed" and (lists := _read_lists(array)):
        return lists
    if inferred in ("bytes", "time"):
        dtype = named(f"object[{inferred}]")
    if inferred in _TYPED_OBJECTS and (typed := _read_typed_objects(array, inferred)):
        return typed
    try:
        if inferred == "string" and shared is None:
            return TextColumn(dtype, pa.array(np.where(pd.isna(array), None, array), TEXT))
        labels = labelling.from_values(*(shared or _distinct_objects(array)))
    except UnicodeEncodeError as error:
        raise NnstdError(f"{error.object!a} is not valid Unicode. Read the data with its right encoding.") from None
    return Column(Storage.LABELS if inferred == "boolean" else Storage.TEXT, dtype, labels)


def _read_lists(array: Array) -> Column | None:
    """None unless each cell that is present holds several values."""
    present = ~pd.isna(array)
    types = set(map(type, array[present]))
    if not all(issubclass(each, _SEVERAL) for each in types) or getattr(array[present.argmax()], "ndim", 1) == 0:
        return None
    cells = [
        (list(cell) if type(cell) is frozenset else cell) if isinstance(cell, _SEVERAL) else None for cell in array
    ]
    try:
        lists = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # items of several types
        lists = pa.array([None if cell is None else [spell(each)[0] for each in cell] for cell in cells])
    return ListColumn(OBJECT, lists, ordered=types.isdisjoint({set, frozenset}))


def _joined_and_split(array: Array) -> pa.Array | None:
    """Strings with none missing, as Arrow text. This holds the interpreter lock half as long as Arrow's conversion."""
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


def _read_typed_objects(array: Array, inferred: str) -> Column | None:
    """Objects of one type, or None where they must be read as text: mixed zones, for one."""
    inner = _TYPED_OBJECTS[inferred]
    dtype = named(f"object[{inner}]")
    try:
        if inner in ("int64", "float64", "decimal"):
            return ValueColumn(
                Storage.NUMBERS, dtype, np.where(pd.isna(array), np.nan, array).astype(np.float64), array
            )
        if inner == "period":
            return read_array(pd.PeriodIndex(array).array)
        index = pd.TimedeltaIndex(array) if inner == "timedelta" else pd.DatetimeIndex(array)
    except (ValueError, TypeError, ArithmeticError):
        return None
    if inner == "date" and any(isinstance(item, datetime) for item in array):
        dtype = named("object[datetime]")  # to pandas, a mix of dates and times is dates
    return _with_dtype(read_array(index.array), dtype)


_BY_KIND: dict[str, Callable[[Any, SourceDtype], Column]] = {
    "f": _read_numbers,
    "i": _read_numbers,
    "u": _read_numbers,
    "b": _read_bools,
    "M": _read_datetimes,
    "m": _read_durations,
    "O": _read_objects,
}


def read_value(value: Any) -> Column:
    """A single value, as a column of one row."""
    if type(value) is str and value.isascii():
        return TextColumn(STR, pa.array([value], TEXT))
    if isinstance(value, datetime) and value is not pd.NaT:
        stamp = pd.Timestamp(value)
        seconds = to_seconds(np.array([stamp.asm8]))
        return ValueColumn(
            Storage.DATES, OBJECT, seconds, np.array([value], object), NO_ZONE if stamp.tz is None else "UTC"
        )
    array = np.empty(1, object)
    array[0] = value
    return _read_objects(array)
