"""From anything that a verb takes as its source to the `Source` that reads it."""

import io
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any, Protocol, TypeAlias

import pandas as pd

from pandas_nnstd.errors import NnstdError, Option, Phrase
from pandas_nnstd.files.csv.own_text import OwnTextSource
from pandas_nnstd.files.formats.feather import ARROW_STREAM, FEATHER, FeatherSource
from pandas_nnstd.files.formats.json_records import JsonSource, is_json
from pandas_nnstd.files.formats.memory import ArrowSource, FramesSource
from pandas_nnstd.files.formats.parquet import ParquetSource
from pandas_nnstd.files.formats.workbook import WorkbookSource, is_workbook
from pandas_nnstd.files.joined import JoinedSource
from pandas_nnstd.files.options import DEFAULTS, Given, checked, said
from pandas_nnstd.files.packing import ZIP, unpacked
from pandas_nnstd.files.source import Source
from pandas_nnstd.spec import Spec
from pandas_nnstd.storage.footers import is_parquet
from pandas_nnstd.storage.paths import AnyPath, StorageOptions, as_path, first_bytes, is_device, is_pattern, matches
from pandas_nnstd.storage.remote import RemotePath
from pandas_nnstd.storage.sidecars import is_sidecar


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


PathLike: TypeAlias = str | os.PathLike[str]
AnySource: TypeAlias = PathLike | Iterable[PathLike] | pd.DataFrame | ArrowStream | Iterable[pd.DataFrame | ArrowStream]

_PATHS = (str, os.PathLike, RemotePath)
_START_BYTES = 256
_WORKBOOK_OPTIONS = DEFAULTS.keys() - {"sep", "encoding", "quote", "escape"}
_WITH_PANDAS = "Read it with pandas, and pass the frame or its chunks."
_OTHER_FORMATS = {
    (b"SQLite format",): ("an SQLite database", _WITH_PANDAS),
    (b"[[", b"[\n", b"[\r\n"): ("a JSON array, but not of objects", _WITH_PANDAS),
    (b"\xfd7zXZ",): ("compressed with xz", "Unpack it first."),
    (b"PAR1\x15", FEATHER, ARROW_STREAM, ZIP, b"\x1f\x8b"): ("a packed file that is not text", "Unpack it first."),
}


def open_source(
    source: Any, reading: Mapping[str, Any] | None = None, spec: Spec | None = None, shares_memory: bool = True
) -> Source:
    """`reading` holds keywords of `read`. `spec` is the one that a text file with none beside it was encoded with."""
    options = said(reading or {})
    opened = _open(source, options, options.pop("storage_options", None), spec, shares_memory)
    opened.shares_memory = shares_memory
    return opened


def _open(
    source: Any, options: Mapping[str, Any], storage_options: StorageOptions, spec: Spec | None, shares_memory: bool
) -> Source:
    if isinstance(source, (*_PATHS, pd.DataFrame)):
        source = [source]
    elif hasattr(type(source), "npartitions"):
        raise NnstdError("This is a Dask frame.", "For that, import pandas_nnstd.dask and call ddf.nnstd.fit().")
    elif hasattr(source, "__arrow_c_stream__"):
        _refuse_options(options, (), None, "The source is no file")
        return ArrowSource(source)
    if not isinstance(source, Iterable) or isinstance(source, Mapping | io.IOBase | bytes):
        raise NnstdError(
            f"A source is a path, a DataFrame, an Arrow table or an iterable of them, not {type(source).__name__}.",
            "Call collect() on it first." if hasattr(source, "collect") else "",
        )
    items = iter(source)
    first = list(islice(items, 1))
    is_path = any(isinstance(each, _PATHS) for each in first)
    source = source if isinstance(source, Sequence) else chain(iter(first), items)
    if is_path:
        return _open_files([as_path(name, storage_options) for name in source], options, spec)
    _refuse_options(options, (), None, "The source is no file")
    return FramesSource(source, shares_memory)


def _open_files(names: Iterable[AnyPath], options: Mapping[str, Any], spec: Spec | None) -> Source:
    given = checked(options)
    files = [_open_file(path, given, options, spec) for name in names for path in _matches(name)]
    return files[0] if len(files) == 1 else JoinedSource(files)


def _matches(path: AnyPath) -> list[AnyPath]:
    if not is_pattern(path):
        return [path]
    found = matches(path)
    # `**` finds each folder and then its files as well.
    found = [each for each in found if not is_sidecar(each) and not (path.name == "**" and each.is_dir())]
    if not found:
        raise NnstdError(f"No file matches {path}.", "Check the pattern and the current folder.")
    return found


def _open_file(path: AnyPath, given: Given, options: Collection[str], spec: Spec | None) -> Source:
    if is_device(path):
        raise NnstdError(
            "it is a device or a pipe, which cannot be read twice.", "Save it to a file first.", source=path
        )
    if is_parquet(path):
        _refuse_options(options, ["encoding"], path, "it is parquet")
        return ParquetSource(path)
    start = first_bytes(path, _START_BYTES)
    if start.startswith((FEATHER, ARROW_STREAM)):
        _refuse_options(options, (), path, "it is Feather")
        return FeatherSource(path, start.startswith(ARROW_STREAM))
    if is_workbook(path, start):
        _refuse_options(options, _WORKBOOK_OPTIONS, path, "it is a workbook")
        return WorkbookSource(path, given)
    with unpacked(path, given.sheet) as (_, stream):
        start = stream.read(_START_BYTES)
    if is_json(path, start):
        _refuse_options(options, ["encoding", "sheet"], path, "it is JSON")
        return JsonSource(path, given, start)
    for signatures, (format_name, remedy) in _OTHER_FORMATS.items():
        if start.startswith(signatures):
            raise NnstdError(f"it is {format_name}.", remedy, source=path)
    return OwnTextSource(path, given, spec)


def _refuse_options(options: Iterable[str], allowed: Collection[str], path: AnyPath | None, reason: str) -> None:
    for name in options:
        if name not in allowed:
            raise NnstdError(Phrase("{}, so {} does not apply.", reason, Option(name)), "Leave it out.", source=path)
