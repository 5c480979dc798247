"""Opens a file as the bytes that it holds, whether it is plain, compressed or in a zip archive."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from pandas_nnstd.errors import NnstdError, Option, Phrase, show, show_some, suggestion
from pandas_nnstd.storage.paths import AnyPath, arrow_file

ZIP = b"PK\x03\x04"
_CODECS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # pzstd begins with a frame to skip
}


@contextmanager
def unpacked(path: AnyPath, member: object = None) -> Iterator[tuple[pa.NativeFile, pa.NativeFile]]:
    """The file as it is on disk, and as the bytes that it holds. `member` names one file of a zip archive."""
    with unpacking_faults(path), arrow_file(path) as file:
        start = file.read(10)
        file.seek(0)
        if start.startswith(ZIP):
            archive = ZipFile(file)
            try:
                opened = archive.open(_chosen(archive, member, path))
            except RuntimeError as error:  # a password, or a method that Python lacks
                raise NnstdError(f"it cannot be unpacked ({error}).", "Unpack it first.", source=path) from None
            yield file, pa.PythonFile(opened, "r")
            return
        if member is not None:
            cause = Phrase("it is no workbook or zip archive, which {} is for.", Option("sheet"))
            raise NnstdError(cause, "Leave it out.", source=path)
        codec = next((name for name, signature in _CODECS.items() if re.match(signature, start)), None)
        yield file, pa.CompressedInputStream(file, codec) if codec else file


@contextmanager
def unpacking_faults(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, BadZipFile, zlib.error) as error:
        if getattr(error, "errno", None) is not None:
            raise
        raise NnstdError(f"it cannot be unpacked ({error}).", "Copy or compress it again.", source=path) from None


def _chosen(archive: ZipFile, member: object, path: AnyPath) -> str:
    # macOS adds hidden files of its own.
    names = [each.filename for each in archive.infolist() if not each.is_dir()]
    names = [name for name in names if not PurePosixPath(name).name.startswith(".")]
    if not names:
        raise NnstdError("it is an archive with no files.", "Check the export that made it.", source=path)
    if member is None and len(names) > 1:
        remedy = Phrase("Name one, as in {}.", Option("sheet", names[0]))
        raise NnstdError(f"it holds several files: {show_some(names, 20)}.", remedy, source=path)
    if member is not None and member not in names:
        raise NnstdError(f"it holds no file {show(member)}.", suggestion(member, names), source=path)
    return names[0] if member is None else str(member)
