"""Vectors: lists or arrays of numbers of one length, such as a language model's embeddings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pandas_nnstd.arrays import TILE_CELLS, Array, Floats, tiles
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.codings.base import FEATURE, VECTORS
from pandas_nnstd.codings.vectors import VectorMoments
from pandas_nnstd.drift.values import ValueProfile, ValueTally, profile_of
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase, show
from pandas_nnstd.kinds.base import Cells, Field, any_of, coarse_key, fit_codings
from pandas_nnstd.kinds.context import ColumnOptions, Context, Guess, Unencoded
from pandas_nnstd.kinds.values import FAR_SPANS, FAR_VALUES
from pandas_nnstd.kinds.views import NumberView, Output
from pandas_nnstd.parsing.clues import are_markers
from pandas_nnstd.parsing.labels import matches, text_bytes
from pandas_nnstd.parsing.notation import Holds
from pandas_nnstd.records import PositiveCount, check
from pandas_nnstd.summaries.column import ColumnSummary, Probe
from pandas_nnstd.summaries.values import NO_VALUES, Needs, ValueSummary, summarize_values
from pandas_nnstd.tables.columns import Column
from pandas_nnstd.tables.dtypes import FLOAT64, named
from pandas_nnstd.tables.restore import as_cells

if TYPE_CHECKING:
    from pandas_nnstd.backends.graph import Graph

_UNEVEN = 1.5  # a rank below that of tags, which whole numbers in lists of any length may be
_PRINTED = r"^\[[-+\d\s.,eEna]*\]$"  # as a CSV file holds a vector


class Vectors(NamedTuple):
    """What is known of lists of numbers. `moments` is None unless they have one length and all their numbers."""

    lengths: frozenset[int]
    moments: VectorMoments | None
    sums: ValueSummary  # of `_signed_sums`, which stand for the vectors where one number for each is needed
    float32: bool = True
    others: int = 0  # rows that hold something else

    def merge(self, other: "Vectors") -> "Vectors":
        lengths = frozenset(sorted(self.lengths | other.lengths)[:3])
        moments = self.moments if not other.lengths else other.moments if not self.lengths else None
        if len(lengths) == 1 and self.moments and other.moments:
            moments = self.moments.merge(other.moments)
        float32 = self.float32 and other.float32
        return Vectors(lengths, moments, self.sums.merge(other.sums), float32, self.others + other.others)


@dataclass(frozen=True)
class VectorProbe(Probe):
    def gather(self, column: Column, forced: bool) -> Vectors | None:
        unordered = column.holds is Holds.LISTS and not column.declared
        if unordered or (lists := _number_lists(column, forced)) is None:
            return None
        lengths = _lengths(lists)
        if len(found := np.unique(lengths[lengths > 0]).tolist()) != 1:
            return Vectors(frozenset(found[:3]), None, NO_VALUES)
        matrix, missing = _matrix(lists, found[0])
        known = matrix if missing is None else matrix[~missing]
        if not len(known):
            return Vectors(frozenset(), None, NO_VALUES)
        moments = None
        for rows in tiles(len(known), TILE_CELLS // found[0] + 1):
            means = known[rows].mean(axis=0, dtype=np.float64)
            piece = VectorMoments(len(known[rows]), means, float(np.square(known[rows] - means).sum()))
            moments = piece if moments is None else moments.merge(piece)
        sums = summarize_values([_signed_sums(COLUMNS, known.T, found[0])], Needs())[0]
        return Vectors(frozenset(found), moments, sums, matrix.dtype == np.float32)

    def absent(self, summary: ColumnSummary) -> Vectors:
        return Vectors(frozenset(), None, NO_VALUES, others=summary.present)


_PROBE = VectorProbe()


def _number_lists(column: Column, insist: bool) -> pa.Array | None:
    """The cells as lists of numbers. If they are something else: an error if `insist`, and otherwise None."""
    if (lists := column.lists()) is not None:
        item = lists.type.value_type
        if (
            pa.types.is_floating(item)
            or pa.types.is_integer(item)
            or pa.types.is_boolean(item)
            or pa.types.is_null(item)
        ):
            return lists
        stranger = lists.flatten()[0].as_py()
    else:
        if not insist and (column.holds is not Holds.TEXT or not text_bytes(column.labels().text[:9]).count(b"[")):
            return None
        labels = column.labels()
        printed, markers = matches(labels.text, _PRINTED), are_markers(labels.text)
        stranger = labels.text.filter(~(printed | markers))[:1].to_pylist()
        if not stranger:
            inside = pc.replace_substring(pc.utf8_slice_codeunits(labels.text, 1, -1), ",", " ")
            inside = pc.ascii_trim_whitespace(inside)
            items = pc.ascii_split_whitespace(pc.if_else(pc.or_(pa.array(markers), pc.equal(inside, "")), None, inside))
            try:
                return items.cast(pa.list_(pa.float64())).take(pa.array(labels.codes, mask=labels.codes < 0))
            except pa.ArrowInvalid as error:
                stranger = [str(error)]
        stranger = stranger[0]
    if insist:
        raise NnstdError(f"a vector is a list of numbers, unlike {show(stranger)}.", "Correct it, or leave it blank.")
    return None


def _lengths(lists: pa.Array) -> Array:
    return np.asarray(pc.list_value_length(lists).fill_null(0).to_numpy())


def _matrix(lists: pa.Array, length: int) -> tuple[Array, Array | None]:
    """A row for each cell, and a mask of the missing ones: those that are empty, or NaN throughout."""
    lengths = _lengths(lists)
    if len(wrong := lengths[(lengths > 0) & (lengths != length)]):
        raise _uneven([length, int(wrong[0])])
    items = lists.flatten()
    items = items if items.type == pa.float32() else items.cast(pa.float64())
    matrix = items.to_numpy(zero_copy_only=False).reshape(-1, length)
    if not lengths.all():
        matrix, present = np.full((len(lists), length), np.nan, matrix.dtype), matrix
        matrix[lengths > 0] = present
    if np.isfinite(matrix).all():
        return matrix, None
    missing = np.isnan(matrix).all(axis=1)
    if not np.isfinite(matrix[~missing]).all():
        raise NnstdError(
            "some vectors hold NaN or infinity beside their numbers.", "Fill those in, or blank the whole cell."
        )
    return matrix, any_of(missing)


def _uneven(lengths: Sequence[int]) -> NnstdError:
    return NnstdError(
        f"its vectors differ in length ({' and '.join(map(str, lengths))} numbers).",
        Phrase(
            "Give them one length or, if they are sets of labels, fit with {}.",
            Option("kinds", "tags", per_column=True),
        ),
    )


@lru_cache(maxsize=8)
def _signs(length: int) -> Floats:
    return np.where(np.arange(length) ** 2 * 0.6180339887498949 % 1 < 0.5, 1.0, -1.0)


def _signed_sums(xp: Backend, vectors: Any, length: int) -> Any:
    return xp.total(vectors * xp.per_output(_signs(length)))


class VectorField(Field, frozen=True, kw_only=True, tag="vector"):
    """`dtype` is that of the numbers. The profile is of each vector's sum under fixed signs."""

    offers = (VECTORS,)
    inferred_from = (Holds.LISTS, Holds.TEXT)

    profile: ValueProfile
    length: PositiveCount

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[Probe]:
        return [_PROBE]

    @classmethod
    def infer(cls, column: ColumnSummary, context: Context) -> Guess | None:
        found: Vectors | None = column.evidence.get(_PROBE) if column.evidence else None
        if context.options.forced:
            return Guess()
        if found is None or found.others or not found.lengths:
            return None
        if column.holds is Holds.LISTS:
            return Guess(0 if len(found.lengths) == 1 else _UNEVEN)
        # A few that repeat are labels, as the interval "[0, 10]" is.
        varied = column.labels is not None and (column.labels.singles > column.present / 2 or min(found.lengths) > 2)
        return Guess(0 if len(found.lengths) == 1 else _UNEVEN, "lists of numbers typed as text") if varied else None

    @classmethod
    def fit(cls, column: ColumnSummary, guess: Guess, context: Context) -> Field | Unencoded:
        found: Vectors = column.found_by(_PROBE)
        if context.options.role != FEATURE:
            raise NnstdError(
                "a target cannot be a vector.",
                Phrase("Make a column of each number, and name those in {}.", Option("target")),
            )
        if len(found.lengths) > 1:
            raise _uneven(sorted(found.lengths))
        if found.others:
            raise NnstdError("not all of its cells are ordered lists of numbers.", "Convert them first.")
        if found.moments is None:
            return context.leave_out_as_empty()
        length = len(found.moments.means)
        return cls.build(
            context,
            guess,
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
        matrix, missing = _matrix(_number_lists(column, insist=True), self.length)
        cells = Cells(matrix.T, missing)
        low, high = self.profile.low, self.profile.high
        reach = FAR_SPANS * (high - low) + 1e-6 * max(-low, high)
        if ((sums := self._sums(cells)) < low - reach).any() or (sums > high + reach).any():
            notices.add(FAR_VALUES, self.name)
        return cells

    def _sums(self, cells: Cells) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(_signed_sums(COLUMNS, cells.values, self.length))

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
            return coarse_key(xp, _signed_sums(xp, cells.values, self.length), cells.missing, self.fold_plan)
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
