"""Turns a source's chunks, whether they are encoded already or not, into the arrays of a batch."""

from collections.abc import Hashable, Iterator
from copy import copy
from typing import Self, TypeAlias

import pandas as pd

from pandas_nnstd.accessor import refuse_encoded
from pandas_nnstd.arrays import Array
from pandas_nnstd.engine.frames import encode_table
from pandas_nnstd.engine.matrices import to_arrays
from pandas_nnstd.engine.outputs import numbers_at
from pandas_nnstd.errors import Notices, Option, Phrase
from pandas_nnstd.files.source import Source
from pandas_nnstd.files.streams import in_encodable_parts, label_columns, unused_columns
from pandas_nnstd.layout.base import output_names
from pandas_nnstd.spec import Spec, attached, layout_of
from pandas_nnstd.tables.table import Names, Table
from pandas_nnstd.torch.weights import weight_position, weights_at

Matrices: TypeAlias = list[Array]  # X, then y and the weights where there are such


class MatrixMaker:
    def __init__(self, source: Source, spec: Spec | None, weight: Hashable, unknown: str) -> None:
        empty = source.empty()
        own = attached(empty)
        if (spec := own if spec is None else spec) is None:
            remedy = Phrase(
                "For source rows, pass {}. Otherwise name a file that transform_file wrote.", Option("spec")
            )
            raise source.fault("These rows carry no spec.", remedy)
        layout, self._is_encoded = layout_of(spec), own == spec
        self.spec, self.unknown, self.weight = spec, unknown, None
        self._outputs = output_names(layout.fields)
        self.width = len(self._outputs)
        if self._is_encoded:
            self.unused = set(source.names) - set(self._outputs)
        else:
            refuse_encoded(empty)
            self.unused = unused_columns(source, spec)
        self.labels = label_columns(source, spec)
        if weight is not None:
            self.weight = source.names[weight_position(layout, Names(source.names), weight)]
            self.unused.discard(self.weight)
        self.matrices(empty, Notices(unknown))  # a column that is absent shows now, and not in a worker

    def matrices(self, chunk: pd.DataFrame, notices: Notices) -> Matrices:
        layout, table = layout_of(self.spec), Table(chunk)
        encoded = table if self._is_encoded else Table(encode_table(layout, table, notices))
        X, y = to_arrays(layout, encoded, False, Notices())  # other columns are no surprise here
        weights = None if self.weight is None else weights_at(layout, table, table.position(self.weight, "weight"))
        return [array for array in (X, y, weights) if array is not None]

    def encoded_chunks(self, source: Source) -> Iterator[pd.DataFrame]:
        """Just the columns that `matrices` needs, as numbers."""
        layout, notices = layout_of(self.spec), Notices(self.unknown)
        for chunk in in_encodable_parts(source.chunks(self.unused), self.spec):
            table = Table(chunk)
            encoded = table if self._is_encoded else Table(encode_table(layout, table, notices))
            found = ((name, encoded.exactly(name)) for name in self._outputs)
            columns = {name: numbers_at(encoded, position) for name, position in found if position is not None}
            if self.weight is not None:
                columns[str(self.weight)] = weights_at(layout, table, table.position(self.weight, "weight"))
            yield pd.DataFrame(columns, copy=False)
        notices.emit()

    def for_encoded_chunks(self) -> Self:
        """The maker that takes what `encoded_chunks` gave."""
        maker = copy(self)
        maker._is_encoded, maker.weight = True, None if self.weight is None else str(self.weight)
        return maker
