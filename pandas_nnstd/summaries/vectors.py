"""Lists of numbers, read as vectors and summarized."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.arrays import TILE_CELLS, Array, Floats, tiles
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.errors import NnstdError, Option, Phrase, show
from pandas_nnstd.parsing.forms import are_markers
from pandas_nnstd.parsing.labels import matches, text_bytes
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.summaries.column import ColumnSummary, Probe
from pandas_nnstd.summaries.values import NO_VALUES, Needs, ValueSummary, summarize_values
from pandas_nnstd.tables.columns import Column

_PRINTED = r"^\[[-+\d\s.,eEna]*\]$"  # as a CSV file holds a vector


class VectorMoments(NamedTuple):
    """Each component's mean, and the sum over all of their squared distances from it."""

    rows: int
    means: Floats
    squares: float

    def merge(self, other: "VectorMoments") -> "VectorMoments":
        rows, apart = self.rows + other.rows, other.means - self.means
        squares = self.squares + other.squares + float(apart @ apart) * self.rows * other.rows / rows
        return VectorMoments(rows, self.means + apart * (other.rows / rows), squares)


class Vectors(NamedTuple):
    """What is known of lists of numbers. `moments` is None unless they have one length and all their numbers."""

    lengths: frozenset[int]
    moments: VectorMoments | None
    sums: ValueSummary  # of `signed_sums`, which stand for the vectors where one number for each is needed
    float32: bool = True
    others: int = 0  # rows that hold something else
    whole: bool = True
    largest: float = 0.0

    @property
    def could_be_ids(self) -> bool:
        """Zeros and ones are flags."""
        return self.whole and self.largest > 1

    def merge(self, other: "Vectors") -> "Vectors":
        lengths = frozenset(sorted(self.lengths | other.lengths)[:3])
        moments = self.moments if not other.lengths else other.moments if not self.lengths else None
        if len(lengths) == 1 and self.moments and other.moments:
            moments = self.moments.merge(other.moments)
        float32 = self.float32 and other.float32
        return Vectors(
            lengths,
            moments,
            self.sums.merge(other.sums),
            float32,
            self.others + other.others,
            self.whole and other.whole,
            max(self.largest, other.largest),
        )


@dataclass(frozen=True)
class VectorProbe(Probe):
    def gather(self, column: Column, forced: bool) -> Vectors | None:
        unordered = column.storage is Storage.LISTS and not column.declared
        if unordered or (lists := number_lists(column, forced)) is None:
            return None
        lengths = _lengths(lists)
        if len(found := np.unique(lengths[lengths > 0]).tolist()) != 1:
            return Vectors(frozenset(found[:3]), None, NO_VALUES)
        matrix, missing = as_matrix(lists, found[0])
        known = matrix if missing is None else matrix[~missing]
        if not len(known):
            return Vectors(frozenset(), None, NO_VALUES)
        moments = None
        for rows in tiles(len(known), TILE_CELLS // found[0] + 1):
            means = known[rows].mean(axis=0, dtype=np.float64)
            piece = VectorMoments(len(known[rows]), means, float(np.square(known[rows] - means).sum()))
            moments = piece if moments is None else moments.merge(piece)
        sums = summarize_values([signed_sums(COLUMNS, known.T, found[0])], Needs())[0]
        whole = bool((known[0] % 1 == 0).all() and (known % 1 == 0).all())
        return Vectors(frozenset(found), moments, sums, matrix.dtype == np.float32, 0, whole, whole and known.max())

    def absent(self, summary: ColumnSummary) -> Vectors:
        return Vectors(frozenset(), None, NO_VALUES, others=summary.present)


VECTOR_PROBE = VectorProbe()


def number_lists(column: Column, insist: bool) -> pa.Array | None:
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
        if not insist and (column.storage is not Storage.TEXT or not text_bytes(column.labels().text[:99]).count(b"[")):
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


def as_matrix(lists: pa.Array, length: int) -> tuple[Array, Array | None]:
    """A row for each cell, and a mask of the missing ones: those that are empty, or NaN throughout."""
    lengths = _lengths(lists)
    if len(wrong := lengths[(lengths > 0) & (lengths != length)]):
        raise uneven([length, int(wrong[0])])
    items = lists.flatten()
    items = items if items.type == pa.float32() else items.cast(pa.float64(), safe=False)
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
    return matrix, missing if missing.any() else None


def uneven(lengths: Sequence[int]) -> NnstdError:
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


def signed_sums(xp: Backend, vectors: Any, length: int) -> Any:
    return xp.total(vectors * xp.per_output(_signs(length)))
