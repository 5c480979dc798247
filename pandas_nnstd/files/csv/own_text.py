"""Text files that we may have written ourselves: with a spec beside them, or with their formulas escaped."""

from collections.abc import Callable, Collection, Hashable

import pandas as pd
import pyarrow as pa

from pandas_nnstd.codings.base import PASSTHROUGH
from pandas_nnstd.errors import NnstdWarning
from pandas_nnstd.files.csv.formulas import Text, unescaped, unescaped_at_start
from pandas_nnstd.files.csv.text import TextSource
from pandas_nnstd.files.options import Given
from pandas_nnstd.layout.base import output_names
from pandas_nnstd.parsing.labels import TEXT
from pandas_nnstd.spec import Spec, layout_of
from pandas_nnstd.storage import ATTRS_KEY
from pandas_nnstd.storage.paths import AnyPath
from pandas_nnstd.storage.sidecars import escapes_beside, read_sidecar, spec_beside, stale_spec


class OwnTextSource(TextSource):
    """`spec` is the one that the file was encoded with, for the case that it has none beside it."""

    def __init__(self, path: AnyPath, given: Given, spec: Spec | None) -> None:
        beside = read_sidecar(path)
        written = beside.written if beside and beside.fits else None
        if written:  # nothing about it needs guessing
            given = given._replace(sep=given.sep or written.sep, quoting=given.quoting._replace(assumed=False))
        super().__init__(path, given, wrote_index=bool(beside or spec))
        self._undo: Callable[[Text], Text] = unescaped
        self._escaped_columns: Collection[int] = ()
        own = Spec.from_json(beside.spec) if beside and beside.spec else None
        if written:
            if written.escaped:
                self.names, self._escaped_columns = self._unescaped_names(unescaped), range(len(self.schema))
            if own:
                self._attach(own)
        elif beside and beside.fits and own:  # release 0.1.0 noted nothing about the file
            self._adopt(own, unescaped_at_start)
        if spec and ATTRS_KEY not in self.attrs:
            self._adopt(spec, unescaped)
        elif beside and not beside.fits:
            self._doubt(own)

    def _attach(self, spec: Spec) -> None:
        exact: dict[Hashable, str] = {name.strip(): name for name in output_names(layout_of(spec).columns)}
        self.names = [exact.get(str(name).strip(), name) for name in self.names]
        self.attrs[ATTRS_KEY] = spec.to_json()

    def _adopt(self, spec: Spec, undo: Callable[[Text], Text]) -> None:
        """Take `spec` as this file's own on the strength of the names of its columns."""
        names = self.names if self._escaped_columns else self._unescaped_names(undo)
        if not _has_outputs(names, spec):
            return
        self.names = names
        self._attach(spec)
        if not self._escaped_columns:
            carried = set(output_names([each for each in layout_of(spec).columns if each.role == PASSTHROUGH]))
            places = enumerate(self.names, len(self.schema) - len(self.names))
            self._undo, self._escaped_columns = undo, [at for at, name in places if name in carried]

    def _doubt(self, stale: Spec | None) -> None:
        """A spec beside a table of other columns is just a leftover, and needs no word."""
        if stale is None:
            self.doubt = NnstdWarning(
                "it has changed since it was written, so a ' that guards a formula is left in its cell.",
                f"If it is another table now, delete {escapes_beside(self.path.resolve()).name}.",
                source=self.path,
            )
        elif _has_outputs(self._unescaped_names(unescaped), stale):
            self.doubt = NnstdWarning(*stale_spec(spec_beside(self.path.resolve())), source=self.path)

    def _unescaped_names(self, undo: Callable[[Text], Text]) -> list[Hashable]:
        return list(undo(pa.array(map(str, self.names), TEXT)).to_pylist())

    def _frame(self, table: pa.Table, start: int) -> pd.DataFrame:
        if self._escaped_columns:
            columns = table.columns
            for position in self._escaped_columns:
                columns[position] = self._undo(columns[position])
            table = pa.Table.from_arrays(columns, schema=table.schema)
        return super()._frame(table, start)


def _has_outputs(names: Collection[Hashable], spec: Spec) -> bool:
    columns = layout_of(spec).columns
    generated = set(output_names(columns)) - {column.name for column in columns}
    return not generated or not {name.strip() for name in generated}.isdisjoint(str(name).strip() for name in names)
