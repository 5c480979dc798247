"""Replaces a file without a moment of being half written, and without changing who may read it."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pandas_nnstd.errors import NnstdError
from pandas_nnstd.storage.paths import AnyPath, temporary_path

_SCRATCH_NAME_CHARACTERS = 50  # of the real name, which may be as long as the system allows


def writable(path: AnyPath) -> AnyPath:
    """The real place of a file that is to be written."""
    if not isinstance(path, Path):
        if path.is_web or path.is_dir():
            raise NnstdError(f"{path} is {'a web address' if path.is_web else 'a folder'}.", "Name a file in a store.")
        return path
    path = path.expanduser().resolve()  # write through a link, not over it
    if path.is_dir() or not path.parent.is_dir():
        problem = "is a folder" if path.is_dir() else "is in a folder that does not exist"
        raise NnstdError(f"{path} {problem}.", "Name a file in an existing folder.")
    if path.exists() and not path.is_file():
        raise NnstdError(f"{path} is a device or a pipe.", "Name an ordinary file.")
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):  # root has access to all
        raise NnstdError(f"{path} is read-only.", "Name another file, or make it writable.")
    return path


@contextmanager
def replacing(path: AnyPath, like: AnyPath | None = None) -> Iterator[Path]:
    """Yields a local scratch path, which takes the place of `path` only if the block ends well.

    It gets the mode and owners of the file that it replaces, and gives no right that the file `like` withholds.
    """
    path = writable(path)
    if not isinstance(path, Path):
        with temporary_path() as scratch:
            yield scratch
            path.upload(scratch)
        return
    models = [each.stat() for each in (path, like) if isinstance(each, Path) and each.exists()]
    with _scratch_for(path, 0o600 if models else 0o666) as scratch:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if models:
            if os.name == "posix":
                with suppress(OSError):  # only a group of one's own can be given, and only root can give an owner
                    shutil.chown(scratch, group=models[-1].st_gid)
                    shutil.chown(scratch, user=models[-1].st_uid)
            scratch.chmod(models[0].st_mode & models[-1].st_mode & 0o777)


@contextmanager
def _scratch_for(path: Path, mode: int) -> Iterator[Path]:
    """Where the system allows, the file has no name until it is complete, so that a kill leaves no rows behind."""
    hidden = path.with_name(f".{path.name[:_SCRATCH_NAME_CHARACTERS]}.{os.urandom(4).hex()}.part")
    with ExitStack() as stack:
        stack.callback(hidden.unlink, missing_ok=True)
        if (nameless := _nameless_file(path.parent, mode)) is None:
            hidden.touch(mode, exist_ok=False)
            yield hidden
        else:
            stack.callback(os.close, nameless)
            yield Path(f"/proc/self/fd/{nameless}")
            os.link(f"/proc/self/fd/{nameless}", hidden, src_dir_fd=nameless)  # only with that does Python follow it
        hidden.replace(path)


def _nameless_file(folder: Path, mode: int) -> int | None:
    if sys.platform == "linux":
        with suppress(OSError):  # not every file system has them
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, mode)
    return None
