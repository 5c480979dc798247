"""What tags and text share: each cell is read as a set of codes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, run, scrambled
from pandas_nnstd.backends.columns import COLUMNS, Backend, Bags
from pandas_nnstd.drift.labels import LabelProfile, LabelTally
from pandas_nnstd.errors import NnstdError, Notices, Option, Phrase
from pandas_nnstd.infer.levels import Levels, find_levels, first_levels, recurring, room_left
from pandas_nnstd.kinds.base import Cells, Field, any_of
from pandas_nnstd.kinds.context import Context
from pandas_nnstd.kinds.views import LevelView
from pandas_nnstd.parsing.labels import Label, Labels
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.parsing.tokens import Pieces, distinct_per_cell, text_tiles
from pandas_nnstd.records import check
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.counts import LabelCounts
from pandas_nnstd.summaries.tokens import TokenCounts, count_pieces, count_tokens
from pandas_nnstd.tables.columns import Column

if TYPE_CHECKING:
    from pandas_nnstd.backends.graph import Graph

_CODE_BITS = 20
NO_TOKEN = " "  # in the graph's input, for a cell that is there but holds none
_LONG_CELL = 100  # tokens. In the graph's input, a longer cell keeps only those that count
_MOST_PADDED, _MOST_PADDED_PER_TOKEN = 50_000_000, 100  # an input that passes both is refused


class BagField(Field, frozen=True, kw_only=True):
    """Each of `levels` may have an output of its own. `more_levels` are known, but have none."""

    noun: ClassVar[str]
    items_offered: ClassVar[tuple[str, ...]] = ("tokens", "cell")

    profile: LabelProfile
    levels: list[Label]
    more_levels: list[Label] = []

    @classmethod
    def needs_labels(cls, column: ColumnSummary) -> bool:
        return column.storage is not Storage.LISTS

    @classmethod
    def refuse_as_target(cls, context: Context) -> None:
        if context.options.role not in cls.roles:
            remedy = Phrase("Make a column of 0 and 1 for each that is wanted, and name those in {}.", Option("target"))
            raise NnstdError(f"a target cannot hold several {cls.noun}s in a row.", remedy)

    def validate(self) -> None:
        check(len(set(map(str, self.levels))) == len(self.levels) == len(self.profile.counts), "levels do not add up")
        check(len(set(self.vocabulary)) == len(self.vocabulary) < 2**_CODE_BITS, "a vocabulary repeats")
        check(not self.fold_plan or 0 <= self.fold_plan[-1] <= len(self.vocabulary), "a column's fold plan is wrong")
        super().validate()

    @property
    def level_names(self) -> Sequence[str]:
        return list(map(str, self.levels))

    # Reading

    def split(self, text: pa.Array) -> Pieces:
        raise NotImplementedError

    def split_lists(self, column: Column) -> Pieces | None:
        """The items of a column of lists, for a kind that takes those."""
        return None

    def codes(self, tokens: Labels, notices: Notices) -> Array:
        """The position of each token among the known ones, or -1."""
        raise NotImplementedError

    def _cells_of(self, pieces: Pieces, count: int, notices: Notices) -> Cells:
        codes, cells, pairs = pieces.labels.spread(self.codes(pieces.labels, notices), -1), pieces.cells, None
        if self._uses_pairs:
            keys = _pair_keys(COLUMNS, np.where(cells[:-1] == cells[1:], codes[:-1], -1), codes[1:])
            pairs = _as_bags(cells[1:], keys, count)
        return Cells(_as_bags(cells, codes, count), None, pairs)

    def _read(self, column: Column, notices: Notices) -> Cells:
        if (pieces := self.split_lists(column)) is not None:
            missing = np.asarray(column.lists().is_null())  # type: ignore[union-attr]
            return self._cells_of(pieces, len(missing), notices)._replace(missing=any_of(missing))
        labels = column.labels()

        def read_tile(cells: slice) -> Cells:
            return self._cells_of(self.split(labels.text[cells]), cells.stop - cells.start, notices)

        by_tile = run(read_tile, text_tiles(labels.text), labels.text.nbytes // 32)
        pairs = Bags.joined([each.extra for each in by_tile]) if self._uses_pairs else None
        by_label = Cells(Bags.joined([each.values for each in by_tile]), None, pairs)
        return by_label.take(labels.codes)._replace(missing=any_of(labels.codes < 0))

    def recount(self, column: Column, cells: Cells) -> TokenCounts:
        if (pieces := self.split_lists(column)) is not None:
            return count_pieces(pieces, np.asarray(column.lists().is_valid()).astype(np.int64))  # type: ignore[union-attr]
        labels = column.labels()
        return count_tokens(LabelCounts(labels.text, labels.counts, labels.literal), self.split)

    @staticmethod
    def as_levels(tokens: LabelCounts) -> Levels:
        return find_levels(tokens)

    def _known_codes(self, tokens: LabelCounts) -> Array:
        return self.codes(Labels(np.empty(0, np.int8), tokens.text, tokens.literal), Notices("ignore"))

    def _level_codes(self, tokens: LabelCounts) -> Array:
        """The position of each token among `levels`, or their number."""
        codes = self._known_codes(tokens)
        return np.where((codes < 0) | (codes >= len(self.levels)), len(self.levels), codes)

    def extended(self, recount: TokenCounts, rows: int) -> Self:
        tokens = recount.tokens
        *counts, rare = np.bincount(self._level_codes(tokens), tokens.counts, len(self.levels) + 1).astype(int).tolist()
        more = self.more_levels
        if self.tables:
            unknown = tokens.take(np.flatnonzero(self._known_codes(tokens) < 0))
            more = more + recurring(self.as_levels(unknown), self.vocabulary, room_left(self.vocabulary)).labels
        return replace(
            self,
            more_levels=more,
            profile=LabelProfile(missing=1 - recount.rows / rows, counts=counts, rare=rare + tokens.forgotten),
        )

    # Learning from the target

    @cached_property
    def _uses_pairs(self) -> bool:
        return any(getattr(coding, "by", None) == "pairs" for coding in self.codings)

    @cached_property
    def _hashes(self) -> Array:
        return scrambled(np.arange(len(self.vocabulary) or 1)).astype(np.float64)[None, None]

    def with_fold_plan(self) -> Self:
        return replace(self, fold_plan=[float(len(self.levels)), float(len(self.vocabulary))])

    def fold_key(self, xp: Backend, cells: Cells) -> Any:
        hashes = self._hashes[..., : max(1, int(self.fold_plan[1]))]
        total = xp.as_integers(xp.look_up(hashes, cells.values)[0])
        return xp.remainder(total, 2**_CODE_BITS - 3 if self.coarse_key else 2**32)

    def items(self, xp: Backend, cells: Cells, by: str) -> Any:
        """A whole cell goes by the set of its known tokens, whose hashes add up exactly."""
        if by == "cell":
            return xp.as_integers(xp.look_up(self._hashes, cells.values)[0]) - 1
        return cells.extra if by == "pairs" else cells.values

    # The graph

    def graph_cells(self, graph: "Graph") -> Cells:
        tokens = graph.input(self.name, str, "tokens")
        codes = graph.codes(tokens, {token: code for code, token in enumerate(self.vocabulary)} | {"": -1}, -1)
        pairs = graph.bags(_pair_keys(graph, graph.preceding(codes), codes)) if self._uses_pairs else None
        return Cells(graph.bags(codes), graph.all_padding(tokens), pairs)

    @property
    def vocabulary(self) -> list[str]:
        """The known tokens, in the order of their codes."""
        return list(map(str, self.levels + self.more_levels))

    def graph_spelling(self, tokens: Labels) -> list[str]:
        """Each token as the graph knows it."""
        return list(tokens.text.to_pylist())

    def graph_inputs(self, column: Column, cells: Cells) -> dict[str, Array]:
        rows, pieces = None, self.split_lists(column)
        if pieces is None:
            rows, pieces = column.labels().codes, self.split(column.labels().text)
        count = len(cells.values.sizes) if rows is None else len(column.labels().text)
        spelled = np.array([*self.graph_spelling(pieces.labels), ""], object)[pieces.labels.codes]
        owners, spelled = self._shortened(pieces.cells[spelled != ""], spelled[spelled != ""])
        bags = Bags(np.append(0, np.bincount(owners, minlength=count).cumsum()), np.arange(len(owners)))
        bags = bags if rows is None else bags.take(rows)
        self._check_padding(bags.sizes.clip(1))
        padded = np.full((len(bags.sizes), bags.sizes.max(initial=1)), "", object)
        padded[:, 0] = NO_TOKEN
        padded[np.arange(padded.shape[1]) < bags.sizes[:, None]] = spelled[bags.items]
        if cells.missing is not None:
            padded[cells.missing] = ""
        return {"": padded}

    def _shortened(self, owners: Array, spelled: Array) -> tuple[Array, Array]:
        """Every row is padded to the longest, so a long cell keeps only the first of each known token and pair."""
        long = np.flatnonzero(np.bincount(owners)[owners] > _LONG_CELL)
        if not len(long):
            return owners, spelled
        known = {token: code for code, token in enumerate(self.vocabulary)}
        cells, codes = owners[long], np.array([known.get(token, -1) for token in spelled[long]])
        needed, spelled = _first_in_cell(cells, codes), spelled.copy()
        if tables := [table.items for table in self.tables if table.by == "pairs"]:
            pairs = _pair_keys(COLUMNS, np.where(cells[:-1] == cells[1:], codes[:-1], -1), codes[1:])
            starts = _first_in_cell(cells[1:], np.where(np.isin(pairs, np.concatenate(tables)), pairs, -1))
            needed |= np.append(starts, False) | np.append(False, starts)
            gaps = ~needed & np.append(False, needed[:-1])  # these keep apart words that were no neighbours
            spelled[long[gaps]] = NO_TOKEN
            needed |= gaps
        return np.delete(owners, long[~needed]), np.delete(spelled, long[~needed])

    def _check_padding(self, sizes: Array) -> None:
        """`sizes` has the number of tokens in each row."""
        if len(sizes) * sizes.max(initial=0) > max(_MOST_PADDED, _MOST_PADDED_PER_TOKEN * sizes.sum()):
            raise NnstdError(
                f"all {len(sizes):,} rows would be padded to the {sizes.max():,} {self.noun}s "
                f"of the row at position {sizes.argmax():,}.",
                "Pass fewer rows at a time, or the longest rows by themselves.",
            ).in_column(self.name)

    # Description and drift

    def details(self) -> Iterator[str]:
        by_count = sorted(range(len(self.levels)), key=lambda position: -self.profile.counts[position])
        commonest = first_levels([self.levels[position] for position in by_count[:7]])
        yield f"{len(self.levels):,} {self.noun}{'s' * (len(self.levels) != 1)}: {commonest}"
        for coding in self.codings:
            yield from coding.details()

    def view(self, cells: Cells) -> LevelView:
        return self._view(np.bincount(cells.values.items, minlength=len(self.levels))[: len(self.levels)].tolist(), 12)

    def fitted_view(self, most: int) -> LevelView:
        return self._view(self.profile.counts, most)

    def _view(self, counts: list[int], most: int) -> LevelView:
        """The commonest levels, and the outputs of a cell that holds each alone."""
        shown = np.sort(np.argsort(np.negative(counts), kind="stable")[:most])
        names, alone = self.level_names, Bags(np.arange(len(shown) + 1), shown)
        return LevelView(
            names=[names[position] for position in shown.tolist()],
            counts=[counts[position] for position in shown.tolist()],
            codes=self.coded(Cells(alone, None, alone.take(np.full(len(shown), -1))), len(shown)).T,
            suffixes=self.suffixes(),
            shown=len(shown),
            total=len(self.levels),
            hidden=sum(counts) - sum(counts[position] for position in shown.tolist()),
            noun=self.noun,
        )

    def new_tally(self, fitted_rows: int) -> LabelTally:
        return LabelTally(self.profile, fitted_rows, self.levels, f"{self.noun}s")

    def drift_bins(self, column: Column, cells: Cells) -> Bags:
        lists = self.split_lists(column)
        pieces = self.split(column.labels().text) if lists is None else lists
        tokens, count = pieces.labels, len(column.labels().text if lists is None else cells.values.sizes)
        bags = _as_bags(pieces.cells, tokens.codes, count)
        codes = self._level_codes(LabelCounts(tokens.text, tokens.counts, tokens.literal))
        bags = Bags(bags.starts, LabelTally.bins_of(codes, len(self.levels))[bags.items])
        return bags.take(column.labels().codes) if lists is None else bags

    def count(self, tally: LabelTally, column: Column, cells: Cells) -> None:
        tokens = self.recount(column, cells).tokens
        tally.add(tokens.text, self._level_codes(tokens), tokens.counts)
        tally.bins[-1] += tokens.forgotten


def _pair_keys(xp: Backend, first: Any, second: Any) -> Any:
    return xp.where((first >= 0) & (second >= 0), xp.as_integers(first) * 2**_CODE_BITS + second, -1)


def _first_in_cell(cells: Array, keys: Array) -> Array:
    """Whether each key is the first of its value in its cell. Negative keys never are."""
    first = np.zeros(len(keys), bool)
    first[np.unique(np.stack([cells, keys], axis=1), axis=0, return_index=True)[1]] = True
    return first & (keys >= 0)


def _as_bags(cells: Array, keys: Array, count: int) -> Bags:
    owners, items = distinct_per_cell(cells, keys, int(keys.max(initial=0)) + 1)
    return Bags(np.append(0, np.bincount(owners, minlength=count).cumsum()), items)


def profile_of(counts: list[int], tokens: LabelCounts, column: ColumnSummary, context: Context) -> LabelProfile:
    return LabelProfile(missing=1 - column.present / context.rows, counts=counts, rare=tokens.rows - sum(counts))
