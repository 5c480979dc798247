"""Writes frames that come in chunks to one parquet or CSV file."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.files.csv.formulas import escaped
from pandas_nnstd.files.source import Source
from pandas_nnstd.files.writing.cells import arrays_of, as_text, index_levels
from pandas_nnstd.files.writing.parquet import write_parquet
from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.spec import Spec
from pandas_nnstd.storage.paths import AnyPath, full_name, is_same
from pandas_nnstd.storage.replacement import replacing, writable
from pandas_nnstd.storage.sidecars import Written, checksum, escapes_beside, sidecar_text, spec_beside

_PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def refuse_overwriting(destination: AnyPath, sources: Iterable[AnyPath]) -> None:
    for source in sources:
        same = is_same(destination, source)
        if same or full_name(source.resolve()) in full_name(destination.resolve()).parents:
            where = "would replace" if same else "lies inside"
            raise NnstdError(f"The output {destination} {where} the input {source}.", "Write it somewhere else.")


def check_destination(destination: AnyPath, source: Source) -> None:
    """Refuse what cannot be written, before any work is done."""
    refuse_overwriting(destination, source.paths)
    writable(destination)
    if destination.suffix.lower() not in _PARQUET_SUFFIXES and _separator(destination) is None:
        raise NnstdError(f"{destination} names no format.", "End it with .parquet, .csv, .tsv or .csv.gz.")


def write_file(chunks: Iterable[pd.DataFrame], destination: AnyPath, source: Source, spec: Spec | None) -> None:
    """`spec` is stored with the frames if they are encoded."""
    check_destination(destination, source)
    if sep := _separator(destination):
        return _write_csv_file(chunks, destination, sep, spec)
    with replacing(destination) as scratch:
        write_parquet(chunks, scratch, source.schema, spec)


def _write_csv_file(chunks: Iterable[pd.DataFrame], destination: AnyPath, sep: str, spec: Spec | None) -> None:
    place = writable(destination)
    beside = spec_beside(place) if spec else escapes_beside(place)
    writable(beside)
    # Both are complete before either is put in place, so that a full disk cannot part the pair.
    with ExitStack() as sidecar, replacing(place) as scratch:
        with pa.output_stream(scratch, "gzip" if destination.suffix.lower() == ".gz" else None) as file:
            any_escaped = write_csv(chunks, file, sep)
        if spec or any_escaped:
            text = sidecar_text(spec.to_json() if spec else None, Written(checksum(scratch), sep, any_escaped))
            sidecar.enter_context(replacing(beside, like=place)).write_text(text, encoding="utf-8")
    if spec or not any_escaped:
        escapes_beside(place).unlink(missing_ok=True)


def write_csv(chunks: Iterable[pd.DataFrame], file: BinaryIO, sep: str = ",") -> bool:
    """True if some cell had to be kept from being a formula."""
    from pyarrow import csv

    def write(arrays: list[pa.Array], quoting: str = "none") -> None:
        if len(arrays) == 1 and arrays[0].null_count:  # a blank line would be no row to most readers
            return write([arrays[0].cast(TEXT).fill_null("")], "needed")
        table = pa.table(arrays, names=[""] * len(arrays))
        text = pa.BufferOutputStream()
        try:  # Arrow quotes all text or none
            csv.write_csv(table, text, csv.WriteOptions(include_header=False, delimiter=sep, quoting_style=quoting))
        except pa.ArrowInvalid:
            return write(arrays, "needed")
        file.write(text.getvalue())

    any_escaped = False

    def guarded(cells: pa.Array) -> pa.Array:
        nonlocal any_escaped
        safe = escaped(cells) if cells.type == TEXT else cells
        any_escaped |= safe is not cells
        return safe

    levels = None
    for frame in chunks:
        if levels is None:
            levels = index_levels(frame)
            names = [*("" if name is None else name for name in frame.index.names[:levels]), *frame.columns]
            header = guarded(pa.array(map(str, names), TEXT))
            write([header[at : at + 1] for at in range(len(header))])
        arrays = arrays_of(frame, levels)
        write([guarded(_csv_cells(array)) for array in arrays[len(frame.columns) :] + arrays[: len(frame.columns)]])
    return any_escaped


def _csv_cells(array: Any) -> pa.Array:
    if array.dtype.kind in "fiu":
        return pa.array(array.astype("float32") if array.dtype == "float16" else array, from_pandas=True)
    if array.dtype == object:
        return as_text(array)
    if isinstance(array.dtype, pd.ArrowDtype) and pa.types.is_nested(array.dtype.pyarrow_dtype):
        return as_text(pa.array(array).to_pandas())
    text = pa.array(pd.Series(array, copy=False).astype("string[pyarrow]"), TEXT)
    return (text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text).cast(TEXT)


def _separator(destination: AnyPath) -> str | None:
    return _SEPARATORS.get(Path(destination.name.lower().removesuffix(".gz")).suffix)
