"""The one place that tells a local path from a remote one."""

import glob
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, TypeAlias

import pyarrow as pa

from pandas_nnstd.errors import NnstdError, Option, Phrase
from pandas_nnstd.storage.remote import BLOCK_BYTES, RemotePath

AnyPath: TypeAlias = Path | RemotePath
PathName: TypeAlias = str | os.PathLike[str] | RemotePath
StorageOptions: TypeAlias = Mapping[str, Any] | None


def as_path(path: PathName, storage_options: StorageOptions = None) -> AnyPath:
    if not isinstance(storage_options, Mapping | None):
        raise NnstdError(Phrase("{} takes a dict.", Option("storage_options")))
    if isinstance(path, RemotePath):
        return path
    if not isinstance(path, str | os.PathLike):
        raise NnstdError(f"A path is needed, not {type(path).__name__}.")
    name = os.fspath(path).removeprefix("file://")
    return RemotePath(name, storage_options or {}) if "://" in name else Path(name).expanduser()


def is_pattern(path: AnyPath) -> bool:
    """A name that exists is never one, even if it holds brackets."""
    if set("*?[").isdisjoint(str(path)):
        return False
    return not (os.path.lexists(path) if isinstance(path, Path) else path.is_web or path.exists())


def matches(pattern: AnyPath) -> list[AnyPath]:
    if isinstance(pattern, RemotePath):
        return [*pattern.matches()]
    return [Path(name) for name in sorted(glob.glob(str(pattern), recursive=True))]


def is_device(path: AnyPath) -> bool:
    """Or a pipe."""
    return isinstance(path, Path) and path.exists() and not (path.is_file() or path.is_dir())


def full_name(path: AnyPath) -> PurePath:
    return path.absolute() if isinstance(path, Path) else PurePosixPath(str(path))


def is_same(left: AnyPath, right: AnyPath) -> bool:
    if isinstance(left, Path) and isinstance(right, Path):
        return left.exists() and left.samefile(right)
    return left.resolve() == right.resolve()


def version(path: AnyPath) -> tuple[Any, ...] | None:
    """It changes whenever the file does."""
    if isinstance(path, RemotePath):
        return path.version()
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns  # a copy can keep the mtime


def first_bytes(path: AnyPath, count: int) -> bytes:
    with path.open("rb") if isinstance(path, Path) else path.open(ahead=0) as file:
        return file.read(count)


@contextmanager
def temporary_path() -> Iterator[Path]:
    """On Linux the file has no name in any folder, so that a kill leaves none of its rows behind."""
    if sys.platform == "linux":
        with TemporaryFile() as file:
            yield Path(f"/proc/self/fd/{file.fileno()}")
    else:
        with TemporaryDirectory(prefix="nnstd-") as folder:
            yield Path(folder, "rows")


def arrow_file(path: AnyPath, in_order: bool = True) -> pa.NativeFile:
    """A remote file that is not read `in_order` is fetched by just the ranges that are asked for."""
    if isinstance(path, Path):
        return pa.OSFile(os.fspath(path))
    return pa.PythonFile(path.open(ahead=BLOCK_BYTES if in_order else 0), "r")


def read_size(path: AnyPath) -> int:
    """Of a read at one of many places in a file. A request costs far more than a seek."""
    return 1 << 16 if isinstance(path, Path) else 1 << 20


def arrow_dataset(path: AnyPath, file_format: Any, schema: pa.Schema | None = None) -> Any:
    from pyarrow import dataset, fs  # slow to import

    from pandas_nnstd.storage.arrow_store import ArrowStore

    if isinstance(path, Path):
        return dataset.dataset(path, schema, file_format)
    key = path.located()[1]
    with path.faults():
        return dataset.dataset(key if path.is_dir() else [key], schema, file_format, fs.PyFileSystem(ArrowStore(path)))


def part_of(dataset: AnyPath, key: str) -> AnyPath:
    """The file that Arrow calls `key`."""
    return Path(key) if isinstance(dataset, Path) else dataset.with_key(key)
