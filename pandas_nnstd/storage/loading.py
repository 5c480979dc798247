"""Finds the spec that a path names."""

import json
from collections.abc import Callable, Hashable

import pyarrow as pa

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.storage.footers import ATTRS_KEY, is_parquet, parquet_attrs, parquet_parts
from pandas_nnstd.storage.paths import AnyPath
from pandas_nnstd.storage.sidecars import read_sidecar, spec_beside, stale_spec


def stored_spec(path: AnyPath, parse: Callable[[str], Hashable] = str) -> str | bytes:
    """The JSON in a spec file, in the footer of a parquet file or folder, or beside an encoded CSV file.

    `parse` tells whether the files of a folder, written by different releases, hold the same spec.
    """
    if is_parquet(path):
        return _in_footers(path, parse)
    if (beside := read_sidecar(path)) and beside.spec is not None:
        if not beside.fits:
            raise NnstdError(*stale_spec(spec_beside(path.resolve())), source=path)
        return beside.spec
    if {".csv", ".tsv"} & set(path.suffixes[-2:]) and path.suffix != ".json":
        name = spec_beside(path.resolve()).name
        raise NnstdError(f"it has no {name} beside it.", "Name the spec's JSON file.", source=path)
    return path.read_bytes()


def _in_footers(path: AnyPath, parse: Callable[[str], Hashable]) -> str:
    try:
        attrs = parquet_attrs(path, parquet_parts(path), parse)
    except (pa.ArrowException, json.JSONDecodeError, OSError) as error:
        raise NnstdError(f"it cannot be read as parquet ({error}).", "Write it again.", source=path) from None
    if ATTRS_KEY not in attrs:
        raise NnstdError("it holds no spec.", "Name a file of encoded rows, or the spec's JSON file.", source=path)
    return str(attrs[ATTRS_KEY])
