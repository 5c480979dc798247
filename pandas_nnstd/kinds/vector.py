"""Vectors: lists or arrays of numbers of one length, such as a language model's embeddings."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import TILE_CELLS, Array, Floats
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.codings.base import FEATURE, VECTORS
from pandas_nnstd.drift.values import ValueProfile, ValueTally, profile_of
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase
from pandas_nnstd.infer.options import ColumnOptions
from pandas_nnstd.infer.rules import Verdict
from pandas_nnstd.kinds.base import Cells, Field, coarse_key, fit_codings
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.kinds.values import FAR_SPANS, FAR_VALUES
from pandas_nnstd.kinds.views import NumberView, Output
from pandas_nnstd.records import PositiveCount, check
from pandas_nnstd.summaries.column import ColumnSummary, Probe
from pandas_nnstd.summaries.values import Needs, ValueSummary, summarize_values
from pandas_nnstd.summaries.vectors import VECTOR_PROBE, Vectors, as_matrix, number_lists, signed_sums, uneven
from pandas_nnstd.tables.columns import Column
from pandas_nnstd.tables.dtypes import FLOAT64, named
from pandas_nnstd.tables.restore import as_cells

if TYPE_CHECKING:
    from pandas_nnstd.backends.graph import Graph


class VectorField(Field, frozen=True, kw_only=True, tag="vector"):
    """`dtype` is that of the numbers. The profile is of each vector's sum under fixed signs."""

    offers = (VECTORS,)

    profile: ValueProfile
    length: PositiveCount

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[Probe]:
        return [VECTOR_PROBE]

    @classmethod
    def fit(cls, column: ColumnSummary, verdict: Verdict, context: Context) -> Field | Unencoded:
        found: Vectors = column.found_by(VECTOR_PROBE)
        if context.options.role != FEATURE:
            raise NnstdError(
                "a target cannot be a vector.",
                Phrase("Make a column of each number, and name those in {}.", Option("target")),
            )
        if len(found.lengths) > 1:
            raise uneven(sorted(found.lengths))
        if found.others:
            raise NnstdError("not all of its cells are ordered lists of numbers.", "Convert them first.")
        if found.moments is None:
            return context.leave_out_as_empty()
        length = len(found.moments.means)
        return cls.build(
            context,
            verdict,
            fit_codings(context.options.codings or context.options.preset.vectors(length), found.moments),
            profile_of(found.sums, 1 - found.moments.rows / context.rows),
            dtype=named("float32") if found.float32 else FLOAT64,
            length=length,
        )

    def validate(self) -> None:
        super().validate()
        check(self.dtype.name in ("float32", "float64"), "a vector's dtype is wrong")
        check(all(outputs.stop - outputs.start == self.length for _, outputs in self.spans), "a vector has other means")

    def _read(self, column: Column, notices: Notices) -> Cells:
        matrix, missing = as_matrix(number_lists(column, insist=True), self.length)
        cells = Cells(matrix.T, missing)
        low, high = self.profile.low, self.profile.high
        reach = FAR_SPANS * (high - low) + 1e-6 * max(-low, high)
        if ((sums := self._sums(cells)) < low - reach).any() or (sums > high + reach).any():
            notices.add(FAR_VALUES, self.name)
        return cells

    def _sums(self, cells: Cells) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(signed_sums(COLUMNS, cells.values, self.length))

    def prepare(self, xp: Backend, cells: Cells) -> tuple[Any, Any, Sequence[Any]]:
        values = cells.values if cells.missing is None else xp.replace(cells.values, cells.missing, 0.0)
        return values, cells.missing, ()

    def invert(self, outputs: Sequence[Array], epsilon: float) -> Any:
        coding, span = self.spans[0]
        vectors = as_cells(
            list(np.array(coding.decode(COLUMNS, np.array(outputs[span])).T, self.dtype.name, order="C"))
        )
        if self.indicator:
            vectors[outputs[-1] > 0.5] = None
        return vectors

    def with_fold_plan(self) -> Self:
        return replace(self, fold_plan=[self.profile.low, self.profile.high])

    def fold_key(self, xp: Backend, cells: Cells) -> Any:
        if self.coarse_key:
            return coarse_key(xp, signed_sums(xp, cells.values, self.length), cells.missing, self.fold_plan)
        bits = xp.float32_bits(self.prepare(xp, cells)[0])
        return xp.remainder(xp.total(bits * xp.per_output(np.arange(self.length) % 15 + 1)), 2**32)

    def graph_cells(self, graph: "Graph") -> Cells:
        vectors = graph.transpose(graph.input(self.name, float, self.length))
        return Cells(vectors, ~graph.is_finite(graph.total(vectors)))

    def graph_inputs(self, column: Column, cells: Cells) -> dict[str, Array]:
        return {"": np.ascontiguousarray(cells.values.T, np.float64)}

    def recount(self, column: Column, cells: Cells) -> ValueSummary:
        return summarize_values([self._sums(cells)], Needs())[0]

    def extended(self, recount: ValueSummary, rows: int) -> Self:
        profile = profile_of(recount, 1 - recount.rows / rows) if recount.rows else replace(self.profile, missing=1.0)
        return replace(self, profile=profile)

    def details(self) -> Iterator[str]:
        yield f"{self.length:,} numbers"
        for coding in self.codings:
            yield from coding.details()

    def view(self, cells: Cells) -> NumberView:
        """All components together, from the first rows."""
        some = cells.of_rows(slice(0, TILE_CELLS // self.length + 1))
        encoded = self.coded(some, some.values.shape[1])[: self.length]
        return NumberView(some.values.astype(np.float64), 0.0, Output("all components", encoded, False))

    def new_tally(self, fitted_rows: int) -> ValueTally:
        return ValueTally(self.profile, fitted_rows, float32=True)

    def drift_bins(self, column: Column, cells: Cells) -> Array:
        return self.new_tally(1).bins_of(self._sums(cells))

    def count(self, tally: ValueTally, column: Column, cells: Cells) -> None:
        tally.add(self._sums(cells))
