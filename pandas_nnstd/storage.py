"""Where a spec is kept on disk, and how files are replaced without a moment of being half written."""

import json
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from pandas_nnstd.errors import NnstdError

ATTRS_KEY = "nnstd"
PARQUET_ATTRS = b"PANDAS_ATTRS"


def writable(path: Path) -> Path:
    """The real place of a file that is to be written."""
    path = path.expanduser().resolve()  # write through a link, not over it
    if path.is_dir() or not path.parent.is_dir():
        problem = "is a folder" if path.is_dir() else "is in a folder that does not exist"
        raise NnstdError(f"{path} {problem}. Name a file in an existing folder.")
    if path.exists() and not path.is_file():
        raise NnstdError(f"{path} is a device or a pipe. Name an ordinary file.")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path beside `path`, which takes its place only if the block ends well."""
    path = writable(path)
    scratch = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        scratch.touch(path.stat().st_mode & 0o777 | 0o200 if path.exists() else 0o666, exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def is_parquet(path: Path) -> bool:
    """By content, so that the name does not matter. A folder is taken to hold parquet files."""
    if path.is_dir():
        return True
    with path.open("rb") as file:
        start = file.read(5)  # one more than the signature, since a text file's first column may be called PAR1
    return start[:4] == b"PAR1" and not start[4:].decode("latin-1").replace("\t", " ").isprintable()


def spec_beside(path: Path) -> Path:
    """Where the spec of an encoded CSV file is kept."""
    return path.with_name(f"{path.name}.spec.json")


def parquet_dataset(path: Path) -> Any:
    from pyarrow import dataset  # slow to import

    found = dataset.dataset(path, format="parquet", partitioning=dataset.HivePartitioning.discover(True))
    if not found.files:
        raise NnstdError(f"{path} is a folder with no parquet files. Name a file, or a folder that has some.")
    return found


def parquet_attrs(path: Path, parts: Iterable[Any]) -> dict[Hashable, Any]:
    """The `attrs` that pandas stored with the first part. All parts must agree on the spec."""
    found = (_attrs_in(part.physical_schema.metadata or {}) for part in parts)
    first = next(found)
    if any(other.get(ATTRS_KEY) != first.get(ATTRS_KEY) for other in found):
        raise NnstdError(f"The files in {path} were not all encoded with one spec. Remove those of an earlier run.")
    return first


def _attrs_in(metadata: Mapping[bytes, bytes]) -> dict[Hashable, Any]:
    attrs = json.loads(metadata.get(PARQUET_ATTRS, "{}")) or json.loads(metadata.get(b"pandas", "{}")).get("attributes")
    return attrs or {}


def stored_spec(path: Path) -> str | bytes:
    """The JSON in a spec file, in the footer of a parquet file or folder, or beside an encoded CSV file."""
    path = path.expanduser()
    if not is_parquet(path):
        if (beside := spec_beside(path.resolve())).is_file():
            return beside.read_bytes()
        if {".csv", ".tsv"} & set(path.suffixes[-2:]) and path.suffix != ".json":
            raise NnstdError(f"{path} has no {beside.name} beside it. Name the spec's JSON file.")
        return path.read_bytes()
    try:
        attrs = parquet_attrs(path, parquet_dataset(path).get_fragments())
    except (pa.ArrowException, json.JSONDecodeError, OSError) as error:
        raise NnstdError(f"{path} cannot be read as parquet ({error}). Write it again.") from None
    if ATTRS_KEY not in attrs:
        raise NnstdError(f"{path} holds no spec. Write it from an encoded frame, or load the spec's JSON file.")
    return str(attrs[ATTRS_KEY])
