"""The spec in the footer of a parquet file, or of each file in a folder."""

import json
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import pyarrow as pa

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.storage.paths import AnyPath, arrow_dataset, first_bytes

ATTRS_KEY = "nnstd"
PARQUET_ATTRS = b"PANDAS_ATTRS"
INT96_UNIT = "us"  # in nanoseconds, Spark's dates before 1677 or after 2262 wrap around
LONGEST_FOOTER_LIST = 250_000  # of columns or row groups; Arrow's own limit lets a footer take gigabytes


def is_parquet(path: AnyPath) -> bool:
    """By content, so that the name does not matter. A folder is taken to hold parquet files."""
    if path.is_dir():
        return True
    start = first_bytes(path, 5)  # one more than the signature, since a text file's first column may be called PAR1
    return start[:4] == b"PAR1" and not start[4:].decode("latin-1").replace("\t", " ").isprintable()


def parquet_parts(path: AnyPath) -> list[Any]:
    """Arrow's fragments for the file, or for the files in the folder. None of them is opened yet."""
    from pyarrow import dataset  # slow to import

    file_format = dataset.ParquetFileFormat(
        coerce_int96_timestamp_unit=INT96_UNIT, thrift_container_size_limit=LONGEST_FOOTER_LIST
    )
    parts = list(arrow_dataset(path, file_format, pa.schema([])).get_fragments())
    if not parts:
        raise NnstdError(
            "it is a folder with no parquet files.", "Name a file, or a folder that has some.", source=path
        )
    return parts


def parquet_attrs(path: object, parts: Iterable[Any], parse: Callable[[str], Hashable] = str) -> dict[Hashable, Any]:
    """The `attrs` that pandas stored with the first part. All parts must agree on the spec, as `parse` reads it."""
    found = (attrs_in(part.physical_schema) for part in parts)
    first = next(found, {})
    texts = {first.get(ATTRS_KEY), *(other.get(ATTRS_KEY) for other in found)}
    if len(texts) > 1 and len({text and parse(text) for text in texts}) > 1:
        raise NnstdError(
            "its files were not all encoded with one spec.",
            "Remove those of an earlier run: Dask's to_parquet does so with overwrite=True.",
            source=path,
        )
    return first


def attrs_in(schema: pa.Schema) -> dict[Hashable, Any]:
    metadata = schema.metadata or {}
    attrs = json.loads(metadata.get(PARQUET_ATTRS, "{}")) or json.loads(metadata.get(b"pandas", "{}")).get("attributes")
    return attrs or {}
