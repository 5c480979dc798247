"""The columns that a parquet folder keeps in the names of its subfolders, as in `town=Oslo/`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePath
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.files.csv.cells import Look, looks_of

_MISSING = "__HIVE_DEFAULT_PARTITION__"
_LABELS = pa.dictionary(pa.int32(), pa.string())


def partition_keys(folder: PurePath, part: PurePath) -> dict[str, str | None]:
    """Only the names below `folder` count: those above it say where the table lies, not what it holds."""
    names = () if part == folder else part.relative_to(folder).parent.parts
    pairs = (name.split("=", 1) for name in names if "=" in name)
    return {unquote(key): None if value == _MISSING else unquote(value) for key, value in pairs}


def key_columns(keys: Sequence[Mapping[str, str | None]], pandas_types: Mapping[str, str]) -> dict[str, pa.Array]:
    """Each key's value in each part. `pandas_types` say what a column was before pandas wrote it."""
    columns = {}
    for name in dict.fromkeys(name for part in keys for name in part):
        text = pa.array([part.get(name) for part in keys], pa.string())
        kind = _key_type(text.drop_null().unique().to_pylist(), pandas_types.get(name))
        columns[name] = _categories(text.cast(kind.value_type)) if pa.types.is_dictionary(kind) else text.cast(kind)
    return columns


def _categories(values: pa.Array) -> pa.Array:
    labels = values.drop_null().unique().sort()
    return pa.DictionaryArray.from_arrays(pc.index_in(values, labels), labels)


def _key_type(values: Collection[str], pandas_type: str | None) -> pa.DataType:
    """Numbers where no digit is lost, and categories for words. The fit decides on the rest, as on any text."""
    if pandas_type == "categorical":
        return pa.dictionary(pa.int32(), pa.int64()) if _are_exactly(pa.int64(), values) else _LABELS
    if pandas_type not in ("unicode", "object"):
        for kind in (pa.int64(), pa.float64(), pa.bool_()):
            if _are_exactly(kind, values):
                return kind
    looks = set(looks_of(values).values()) - {Look.GAP}
    return _LABELS if looks == {Look.WORD} else pa.string()


def _are_exactly(kind: pa.DataType, values: Collection[str]) -> bool:
    try:
        again = pa.array(values, pa.string()).cast(kind).cast(pa.string()).to_pylist()
    except pa.ArrowInvalid:
        return False
    return list(again) == [
        value.removesuffix(".0") for value in values
    ]  # "007" and "1.10" are not numbers' own spelling
