"""Where a spec is kept on disk, and how files are replaced without a moment of being half written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from pandas_nnstd.errors import NnstdError

ATTRS_KEY = "nnstd"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path beside `path`, which takes its place only if the block ends well."""
    path = path.expanduser().resolve()  # write through a link, not over it
    if path.is_dir() or not path.parent.is_dir():
        problem = "is a folder" if path.is_dir() else "is in a folder that does not exist"
        raise NnstdError(f"{path} {problem}. Name a file in an existing folder.")
    if path.exists() and not path.is_file():
        raise NnstdError(f"{path} is a device or a pipe. Name an ordinary file.")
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
        return file.read(4) == b"PAR1"


def stored_spec(path: Path) -> str | bytes:
    """The JSON in a spec file, or in the footer of a parquet file or of a folder's first one."""
    path = path.expanduser()
    if not is_parquet(path):
        return path.read_bytes()
    import pyarrow.dataset  # slow to import

    try:
        metadata = pyarrow.dataset.dataset(path, format="parquet").schema.metadata or {}
        attrs = json.loads(metadata.get(b"PANDAS_ATTRS", "{}")) or json.loads(metadata.get(b"pandas", "{}")).get(
            "attributes"
        )
    except (pa.ArrowException, ValueError, OSError) as error:
        raise NnstdError(f"{path} cannot be read as parquet ({error}). Write it again.") from None
    if not attrs or ATTRS_KEY not in attrs:
        raise NnstdError(f"{path} holds no spec. Write it from an encoded frame, or load the spec's JSON file.")
    return str(attrs[ATTRS_KEY])
