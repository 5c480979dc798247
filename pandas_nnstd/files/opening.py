"""From a path to the source that reads it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias, TypedDict

import pandas as pd
import pyarrow as pa

from pandas_nnstd.errors import NnstdError, show
from pandas_nnstd.fields.base import PASSTHROUGH, output_names
from pandas_nnstd.files.formulas import escaped, unescaped
from pandas_nnstd.files.parquet import ParquetSource
from pandas_nnstd.files.source import Source
from pandas_nnstd.files.text import TextSource
from pandas_nnstd.reading.labels import TEXT
from pandas_nnstd.spec import Spec, layout_of
from pandas_nnstd.storage import ATTRS_KEY, is_parquet, spec_beside

PathLike: TypeAlias = str | os.PathLike[str]
UTF8 = "utf-8-sig"
_OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"SQLite format": "an SQLite database",
    b"ARROW1\0": "a Feather file",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b'{"': "JSON",
    b"{\n": "JSON",
    b'[{"': "JSON",
    b"[\n": "JSON",
}


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`."""

    names: Iterable[str] | None
    sep: str | None
    encoding: str


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise NnstdError(f"A path is needed, not {type(path).__name__}. For a frame, use df.nnstd.")
    if "://" in os.fspath(path):
        raise NnstdError(f"{show(path)} is not a local path. Download it first, or read it with pandas or Dask.")
    return Path(path).expanduser()


def open_source(
    path: PathLike,
    names: Iterable[str] | None = None,
    sep: str | None = None,
    encoding: str = UTF8,
    spec: Spec | None = None,
) -> Source:
    """`spec` is the one that a text file was encoded with, for the case that it has none beside it."""
    path = as_path(path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise NnstdError(f"{path} is a device or a pipe, which cannot be read twice. Save it to a file first.")
    if is_parquet(path):
        if names is not None or sep is not None:
            raise NnstdError(f"{path} is parquet, and names= and sep= are for text files. Leave them out.")
        return ParquetSource(path)
    with path.open("rb") as file:
        start = file.read(16)
    for signature, format_name in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise NnstdError(f"{path} is {format_name}. Save it as CSV or parquet, or read it with pandas.")
    source = _OwnText(path, _checked_names(names), sep, encoding)
    if (beside := spec_beside(path.resolve())).is_file():
        source.adopt(Spec.load(beside))
    if spec is not None and ATTRS_KEY not in source.attrs:
        source.adopt(spec)
    return source


def _checked_names(names: Iterable[str] | None) -> list[str] | None:
    if names is None:
        return None
    listed = [] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    if not listed or not all(isinstance(name, str) and name for name in listed):
        raise NnstdError(f"names= takes a name for each column, as a list of strings, not {show(names)}.")
    return listed


class _OwnText(TextSource):
    """A text file that we may have written ourselves, with its formulas escaped."""

    _carried: frozenset[str] = frozenset()

    def adopt(self, spec: Spec) -> None:
        """Take `spec` as this file's own, unless the file has since been replaced by other columns."""
        layout = layout_of(spec)
        outputs = output_names(layout.columns)
        written = escaped(pa.array(outputs, TEXT)).to_pylist()
        exact = {name.strip(): output for name, output in zip(written, outputs, strict=True)}
        names = [exact.get(name, name) for name in self.names]
        generated = set(outputs) - {column.name for column in layout.columns}
        if not generated or not generated.isdisjoint(names):
            self.names, self.attrs[ATTRS_KEY] = names, spec.to_json()
            self._carried = frozenset(output_names([each for each in layout.columns if each.role == PASSTHROUGH]))

    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame:
        for position, name in enumerate(self.names, table.num_columns - len(self.names)):
            if name in self._carried:
                table = table.set_column(position, table.field(position), unescaped(table.column(position)))
        return super()._frame(table, start)
