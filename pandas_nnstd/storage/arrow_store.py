"""A remote store as one of Arrow's file systems, which are slow to import."""

from typing import Any

import pyarrow as pa
from pyarrow.fs import FSSpecHandler

from pandas_nnstd.storage.remote import RemotePath


class ArrowStore(FSSpecHandler):  # type: ignore[misc]
    """The store of `path`, for Arrow's datasets."""

    def __init__(self, path: RemotePath) -> None:
        self._path = path

    @property
    def fs(self) -> Any:
        return self._path.located()[0]

    def open_input_file(self, key: str) -> pa.NativeFile:
        return pa.PythonFile(self._path.with_key(key).open(ahead=0), "r")
