"""Arrow's types that pandas lacks or misreads, as plainer ones with the same meaning."""

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.parsing.times import DAY

_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
_DAYS_IN_A_MONTH = 30  # as DuckDB and PostgreSQL compare intervals
_DAY_MICROSECONDS = DAY * 10**6


def is_list(arrow: pa.DataType) -> bool:
    return bool(types.is_list(arrow) or types.is_large_list(arrow) or types.is_fixed_size_list(arrow))


def decimals_as_floats(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Through text, since Arrow's direct cast can land beside the nearest float."""
    return cells.cast(TEXT).cast(pa.float64())


def plain_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same object, if its type is plain already."""
    if types.is_primitive(cells.type) and not types.is_interval(cells.type):
        return cells
    kind = _plain(pa.nulls(0, cells.type)).type
    return cells if kind == cells.type else pa.chunked_array(map(_plain, cells.chunks), kind)


def _plain(cells: pa.Array, in_a_list: bool = False) -> pa.Array:
    kind = cells.type
    if types.is_string_view(kind):
        return cells.cast(TEXT)
    if types.is_binary_view(kind):
        return cells.cast(pa.large_binary())
    if types.is_interval(kind):
        return _durations(cells)
    if types.is_union(kind):
        values = cells.to_pylist()
        return pa.array([each if isinstance(each, str | None) else _as_json(each) for each in values], TEXT)
    if types.is_run_end_encoded(kind):
        return _plain(pc.run_end_decode(cells), in_a_list)
    if types.is_dictionary(kind):
        labels = _plain(cells.dictionary, in_a_list)
        if in_a_list:
            return labels.take(cells.indices)
        return pa.DictionaryArray.from_arrays(
            cells.indices.cast(_signed(kind.index_type)), labels, ordered=kind.ordered
        )
    if types.is_decimal(kind) and in_a_list:
        return decimals_as_floats(cells)
    if is_list(kind) or types.is_list_view(kind) or types.is_large_list_view(kind):
        return _lists(cells)
    if isinstance(kind, pa.BaseExtensionType) and not kind.extension_name.startswith("pandas."):
        if kind.extension_name == "arrow.uuid":
            return pa.array([cell and str(cell) for cell in cells.to_pylist()], TEXT)
        return cells.storage.cast(pa.bool_()) if kind.extension_name == "arrow.bool8" else _plain(cells.storage)
    return cells


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode().strip('"')


def _signed(index: pa.DataType) -> pa.DataType:
    """As pandas' codes are."""
    return index if types.is_signed_integer(index) else pa.int64()


def _lists(cells: pa.Array) -> pa.Array:
    flat = cells.flatten()
    items = _plain(flat, in_a_list=True)
    if items.type == flat.type and is_list(cells.type):
        return cells
    ends = np.cumsum(pc.list_value_length(cells).fill_null(0).to_numpy(), dtype=np.int64)
    return pa.LargeListArray.from_arrays(np.append(0, ends), items, mask=cells.is_null())


def _durations(intervals: pa.Array) -> pa.Array:
    if not len(intervals):
        return pa.array([], pa.duration("us"))
    parts = np.frombuffer(intervals.buffers()[1], _INTERVAL, len(intervals), intervals.offset * _INTERVAL.itemsize)
    days = parts["months"].astype(np.int64) * _DAYS_IN_A_MONTH + parts["days"]
    missing = intervals.is_null().to_numpy(zero_copy_only=False)
    return pa.array(days * _DAY_MICROSECONDS + parts["nanoseconds"] // 1000, pa.duration("us"), mask=missing)
