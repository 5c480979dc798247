"""A file in one of fsspec's stores, with as much of `Path`'s interface as we use."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from pandas_nnstd.errors import NnstdError, Option, Phrase, missing_extra

BLOCK_BYTES = 4 << 20
_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^/\s]*@|\?[^\s'\"]*=[^\s'\"]*")
_WEB = ("http://", "https://")
_WHOLE_UPLOADS = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://", "abfss://", "memory://")


@dataclass(frozen=True, repr=False)
class RemotePath:
    """As text it has no login and no query, since those may be secrets."""

    url: str
    options: Mapping[str, Any] = field(compare=False)

    def __str__(self) -> str:
        return _LOGIN_OR_QUERY.sub("", self.url)

    __repr__ = __str__

    def located(self) -> tuple[Any, str]:
        """The store, and the key in it. fsspec keeps one connection for each process, so a fork gets its own."""
        try:
            from fsspec.core import url_to_fs
        except ModuleNotFoundError as error:
            raise missing_extra("fsspec", "remote") from error
        with self.faults():
            store, key = url_to_fs(self.url, **{"use_listings_cache": False, **self.options})
        return store, key

    @contextmanager
    def faults(self) -> Iterator[None]:
        try:
            yield
        except NnstdError:
            raise
        except Exception as error:  # each store's client has errors of its own
            if isinstance(error, FileNotFoundError):
                raise NnstdError("it was not found.", "Check its name, and your login.", source=self) from None
            said = _LOGIN_OR_QUERY.sub("", f"{type(error).__name__}: {error}")
            for secret in _texts_in(self.options):
                said = said.replace(secret, "...")
            remedy = Phrase("Check the connection, and the login in the environment or {}.", Option("storage_options"))
            raise NnstdError(f"its store failed or refused ({said}).", remedy, source=self) from None

    def _ask(self, question: str) -> Any:
        store, key = self.located()
        with self.faults():
            return getattr(store, question)(key)

    @property
    def is_web(self) -> bool:
        return self.url.startswith(_WEB)

    @property
    def name(self) -> str:
        return PurePosixPath(str(self)).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def suffixes(self) -> list[str]:
        return PurePosixPath(self.name).suffixes

    def with_name(self, name: str) -> Self:
        place, mark, query = self.url.partition("?") if self.is_web else (self.url, "", "")
        return replace(self, url=f"{place.rpartition('/')[0]}/{name}{mark}{query}")

    def with_key(self, key: str) -> Self:
        own = self.located()[1].lstrip("/")
        start = self.url[: self.url.rfind(own)]
        return self if key.lstrip("/") == own else replace(self, url=start + key.lstrip("/"))

    def resolve(self) -> Self:
        return replace(self, url=self.url.rstrip("/"))

    def exists(self) -> bool:
        return bool(self._ask("exists"))

    def is_file(self) -> bool:
        return bool(self._ask("isfile"))

    def is_dir(self) -> bool:
        return not self.is_web and bool(self._ask("isdir"))

    def matches(self) -> list[Self]:
        return [self.with_key(key) for key in sorted(self._ask("glob"))]

    def version(self) -> tuple[Any, ...]:
        about = self._ask("info")
        return tuple(about.get(name) for name in ("size", "ETag", "etag", "mtime", "created"))

    def open(self, mode: str = "rb", ahead: int = BLOCK_BYTES) -> IO[bytes]:
        """For reading. Each request asks for `ahead` bytes more than are needed."""
        store, key = self.located()
        caching = {"block_size": ahead} if ahead else {"cache_type": "none"}
        with self.faults():
            return _Reader(store.open(key, mode, **caching), self)  # type: ignore[return-value]

    def read_bytes(self) -> bytes:
        return bytes(self._ask("cat_file"))

    def unlink(self, missing_ok: bool) -> None:
        if not missing_ok or self.is_file():
            self._ask("rm_file")

    def upload(self, finished: Path) -> None:
        """Object stores show an upload only once it is whole. In the others it is renamed then."""
        store, key = self.located()
        with self.faults():
            if self.url.startswith(_WHOLE_UPLOADS):
                store.put_file(str(finished), key)
            else:
                store.put_file(str(finished), f"{key}.part")
                store.mv(f"{key}.part", key)


def _texts_in(options: Mapping[str, Any]) -> Iterator[str]:
    for value in options.values():
        if isinstance(value, Mapping):
            yield from _texts_in(value)
        elif isinstance(value, str) and value:
            yield value


class _Reader(io.RawIOBase):
    def __init__(self, file: IO[bytes], path: RemotePath) -> None:
        self._file, self._path = file, path

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._path.faults():
            return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        with self._path.faults():
            return self._file.read(size)

    def close(self) -> None:
        self._file.close()
        super().close()
