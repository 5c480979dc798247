"""Labels: one level in each row."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, code_dtype, scrambled
from pandas_nnstd.backends.columns import COLUMNS, Backend
from pandas_nnstd.codings.base import FEATURE, ITEMS, LEVELS, MISSING, TARGET, UNSEEN, LevelSummary
from pandas_nnstd.codings.levels import MOST_INDEXED, FittedIndex, FittedLevels
from pandas_nnstd.drift.labels import LabelProfile, LabelTally
from pandas_nnstd.errors import Cause, NnstdError, Notices, show_some
from pandas_nnstd.infer import doubts, thresholds
from pandas_nnstd.infer.levels import (
    find_levels,
    first_levels,
    most_frequent,
    recurring,
    room_left,
    sorted_positions,
)
from pandas_nnstd.infer.rules import Verdict
from pandas_nnstd.kinds.base import NEW_LABELS, NO_TARGET, Cells, Field, any_of, fit_codings, in_tiles
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.kinds.label_rules import check_level_count, choose_codings, plan_levels
from pandas_nnstd.kinds.views import LevelView
from pandas_nnstd.parsing.labels import Label, Labels, spell, unspell
from pandas_nnstd.parsing.matching import PANDAS_NA_VALUES, Matcher, level_names, number_in
from pandas_nnstd.records import check
from pandas_nnstd.summaries.column import ColumnSummary
from pandas_nnstd.summaries.counts import LabelCounts
from pandas_nnstd.tables.columns import Column
from pandas_nnstd.tables.dtypes import OBJECT, STR
from pandas_nnstd.tables.restore import restore_labels

if TYPE_CHECKING:
    from pandas_nnstd.backends.graph import Graph

CASE = Cause("Labels that differ only by case were kept apart", "If they mean the same, lower the case first.")
CASE_MERGED = Cause(
    "Classes that differ only by case were taken for one",
    "If they are two, make the target a 'category'; if not, lower the case.",
)

_FEW_LEVELS = 64  # up to here, an extended column keeps even its rarest labels


class Recount(NamedTuple):
    labels: LabelCounts
    blank: int  # rows with no label

    def merge(self, other: "Recount") -> "Recount":
        return Recount(self.labels.merge(other.labels).bounded()[0], self.blank + other.blank)


class CategoricalField(Field, frozen=True, kw_only=True, tag="categorical"):
    """With `pooled`, one more level stands for all other labels.

    `na_labels` are the fitted labels that `pd.read_csv` would turn into NaN, and `missing_as` is the one of them that a
    missing value is taken for. `vocabulary` has the labels that `target` knows, and `aliases` more spellings.
    """

    offers = (LEVELS, ITEMS)
    roles = (FEATURE, TARGET)
    least_relevance = 1.0  # a label may say little alone, yet much beside numbers, as a diamond's colour does

    profile: LabelProfile
    levels: list[Label]
    pooled: bool = False
    case_matters: bool = False
    punctuation_matters: bool = False
    na_labels: list[str] = []
    missing_as: str | None = None
    vocabulary: list[Label] = []
    aliases: dict[str, str] = {}

    # Fitting

    @classmethod
    def needs_labels(cls, column: ColumnSummary) -> bool:
        return True

    @classmethod
    def fit(cls, column: ColumnSummary, verdict: Verdict, context: Context) -> Field | Unencoded:
        options, counted = context.options, column.labels
        assert counted is not None
        if options.role == TARGET and counted.forgotten:
            raise NnstdError("it has too many classes to count in pieces.", "Fit it as one frame.")
        found = find_levels(counted)
        if found.case_clash and not counted.declared:
            context.warn(CASE, show_some(found.case_clash))
        elif found.merged_by_case and options.role == TARGET and not options.declared:
            context.warn(CASE_MERGED, show_some(found.merged_by_case))
        codings = choose_codings(found, context)
        levels, pooled = plan_levels(found, codings, column, context)
        check_level_count(codings, levels, pooled, options.role)
        rare, missing = column.present - sum(levels.counts), 1 - column.present / context.rows
        fitted = fit_codings(codings, LevelSummary(levels.counts, column.present, pooled, options.role))
        indexed = [coding.embedding_rows is not None for coding in fitted]
        learns = any(coding.needs_vocabulary for coding in codings) or options.marks == "groups"
        if rare > thresholds.POOLED * column.present and not (any(indexed) or learns):
            context.warn(doubts.POOLED, f"{rare / column.present:.0%}")
        stands_in = len(found.na_labels) == 1 and not missing and options.role == FEATURE
        return cls.build(
            context,
            verdict,
            fitted,
            LabelProfile(missing=missing, counts=levels.counts, rare=rare),
            weighted=not (options.codings or options.categorical),
            dtype=column.dtype,
            vocabulary=recurring(found, (), options.vocabulary_room).labels if learns else [],
            indicator=missing > 0 and options.role == FEATURE and not all(indexed),
            levels=levels.labels,
            pooled=pooled,
            case_matters=bool(found.case_clash),
            aliases=found.aliases,
            na_labels=found.na_labels,
            missing_as=found.na_labels[0] if stands_in else None,
        )

    def validate(self) -> None:
        count = len(self.levels)
        check(len(set(map(str, self.levels))) == count == len(self.profile.counts), "levels do not match their counts")
        check(count or self.pooled, "a column has no levels")
        check(len(set(map(str, self.vocabulary))) == len(self.vocabulary), "a vocabulary repeats")
        check(not self.fold_plan or 0 <= self.fold_plan[-1] <= len(self.vocabulary), "a column's fold plan is wrong")
        for coding in self.codings:
            if isinstance(coding, FittedLevels):
                check(coding.levels == count + (self.pooled and not coding.embedding_rows), "a coding has other levels")
        super().validate()
        self.restore(np.full(1, -1))  # a dtype is checked by using it

    # Outputs

    @property
    def level_names(self) -> Sequence[str]:
        return level_names(self.levels) + ["rare"] * self.pooled

    @property
    def embedding_sizes(self) -> dict[str, int]:
        sizes = ((outputs.start, coding.embedding_rows) for coding, outputs in self.spans)
        return {self.outputs[position]: rows for position, rows in sizes if rows is not None}

    @property
    def has_own_dtypes(self) -> bool:
        return FittedIndex in map(type, self.codings)

    def in_own_dtypes(self, outputs: Array, column: Column, cells: Cells, dtype: np.dtype[Any]) -> list[Any]:
        if self.role == TARGET and cells.missing is not None:
            return [pd.arrays.IntegerArray(np.nan_to_num(outputs[0]).astype(np.int32), cells.missing.copy())]
        indexed = self.embedding_sizes
        return [
            row.astype(np.int32 if name in indexed else dtype) for name, row in zip(self.outputs, outputs, strict=True)
        ]

    # Reading

    @property
    def _other_code(self) -> int:
        """The code of a label that is no level."""
        return len(self.levels) if self.pooled else UNSEEN

    @property
    def _missing_code(self) -> int:
        return MISSING if self.missing_as is None else self._code(self.missing_as, False)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.levels, self.case_matters, self.punctuation_matters, self.aliases)

    @cached_property
    def _pooled_vocabulary(self) -> Sequence[Label]:
        """Labels that the fit itself told from all levels, so that there is no need to look again."""
        return () if self.has_own_dtypes or not self.fold_plan else self.vocabulary[: int(self.fold_plan[1])]

    @cached_property
    def _text_codes(self) -> dict[str, int]:
        pooled = {label: self._other_code for label in self._pooled_vocabulary if isinstance(label, str)}
        return pooled | self._matcher.exact if pooled else self._matcher.exact

    @cached_property
    def _literal_codes(self) -> dict[str, int]:
        pooled = {str(label): self._other_code for label in self._pooled_vocabulary if not isinstance(label, str)}
        return pooled | {str(label): code for code, label in enumerate(self.levels) if not isinstance(label, str)}

    def _code(self, text: str, literal: bool) -> int:
        code = (self._literal_codes if literal else self._text_codes).get(text)
        if code is not None or (code := self._matcher.find(text, literal)) is not None:
            return code
        return MISSING if text in PANDAS_NA_VALUES and not self.na_labels else self._other_code

    def _codes(self, labels: Labels | LabelCounts) -> Array:
        """One for each label."""
        text, literal = labels.as_list(), labels.literal.tolist()
        found: list[Any] = [None] if any(literal) else list(map(self._text_codes.get, text))
        if None in found:
            found = list(map(self._code, text, literal))
        return np.array(found, code_dtype(len(self.levels) + 1))

    @cached_property
    def _item_matcher(self) -> Matcher:
        return Matcher(self.vocabulary, self.case_matters, aliases=self.aliases)

    @property
    def _missing_item(self) -> int:
        return self._item_matcher.exact.get(self.missing_as or "", -1)

    def _item_codes(self, labels: Labels | LabelCounts) -> Array:
        """The position of each label in `vocabulary`, or -1."""
        return self._item_matcher.codes(labels.as_list(), labels.literal.tolist())

    def _read(self, column: Column, notices: Notices) -> Cells:
        labels = column.labels()
        table = self._codes(labels)
        codes = labels.spread(table, self._missing_code)
        items = labels.spread(self._item_codes(labels), self._missing_item) if self.vocabulary else None
        if not len(codes) or (lowest := codes.min()) >= 0:
            return Cells(codes, None, items)
        if len(unseen := np.flatnonzero((table == UNSEEN) & (labels.counts > 0))):
            cause = NO_TARGET if self.role == TARGET else NEW_LABELS
            notices.add(cause, self.name, show_some(labels.text.take(unseen[:4]).to_pylist()))
        if self.role == TARGET:
            notices.add(NO_TARGET, self.name, "missing")
            return Cells(codes, codes < 0)
        return Cells(codes, codes == MISSING if lowest == MISSING else None, items)

    # Learning from the target

    def with_fold_plan(self) -> Self:
        return replace(self, fold_plan=[float(len(self.levels)), float(len(self.vocabulary))])

    def fold_key(self, xp: Backend, cells: Cells) -> Any:
        codes, count = (cells.extra, self.fold_plan[1]) if self.fold_plan[1] else (cells.values, self.fold_plan[0])
        return xp.as_integers(xp.where((codes >= 0) & (codes < int(count)), codes, -1)) + 1

    def items(self, xp: Backend, cells: Cells, by: str) -> Any:
        return cells.values if cells.extra is None else cells.extra

    def relevance_bins(self, cells: Cells) -> Array:
        return np.asarray(self.items(COLUMNS, cells, "cell").astype(np.int64) - MISSING)

    def learnable(self, cells: Cells, classes: Sequence[int], mixed: int) -> Array:
        own = np.asarray(cells.values == np.array(classes)[:, None], np.float64)
        if not mixed:
            return own
        # Each of the other classes is a direction of its own. The two last columns are for the negative codes.
        directions = (scrambled(np.arange(mixed * (len(self.levels) + 2))) % 2001 - 1000.5).reshape(-1, mixed).T
        directions /= np.linalg.norm(directions, axis=0)
        directions[:, [*classes, MISSING, UNSEEN]] = 0
        return np.vstack([own, directions[:, cells.values]])

    # The ONNX graph

    def graph_cells(self, graph: "Graph") -> Cells:
        known = dict.fromkeys(() if self.na_labels else sorted(PANDAS_NA_VALUES), MISSING) | self._matcher.exact
        known |= dict.fromkeys(["", *(str(spell(value)[0]) for value in self.na_values)], self._missing_code)
        text = graph.input(self.name, str)
        codes, items = graph.codes(text, known, self._other_code), None
        if self.vocabulary:
            items = graph.codes(text, self._item_matcher.exact | {"": self._missing_item}, -1)
        return Cells(codes, codes == MISSING, items)

    def graph_inputs(self, column: Column, cells: Cells) -> dict[str, Array]:
        labels, known = column.labels(), dict(enumerate(map(str, self.levels)))
        pairs = zip(self._codes(labels).tolist(), labels.text.to_pylist(), strict=True)
        # A number that could be either of two labels is neither, though it is spelled as one of them.
        spelled = [known.get(code, f"{text} " if text in self._matcher.exact else text) for code, text in pairs]
        for position, code in enumerate(self._item_codes(labels).tolist() if self.vocabulary else ()):
            spelled[position] = spelled[position] if code < 0 else str(self.vocabulary[code])
        return {"": np.array([*spelled, ""], object)[labels.codes]}

    # Training further

    def recount(self, column: Column, cells: Cells) -> Recount:
        labels = column.labels()
        return Recount(LabelCounts(labels.text, labels.counts, labels.literal), int(np.count_nonzero(labels.codes < 0)))

    def extended(self, recount: Recount, rows: int) -> Self:
        field = self._with_new_levels(recount.labels)
        if self.tables:
            unknown = find_levels(recount.labels.take(np.flatnonzero(self._item_codes(recount.labels) < 0)))
            added = recurring(unknown, self.vocabulary, room_left(self.vocabulary)).labels
            field = replace(field, vocabulary=self.vocabulary + added)
        codes = np.append(field._codes(recount.labels), [field._missing_code])
        places = np.where(codes == UNSEEN, len(field.levels), codes).clip(max=len(field.levels)) - MISSING
        counted = np.bincount(places, np.append(recount.labels.counts, recount.blank), len(field.levels) + 3)
        missing, _, *counts, rare = counted.astype(np.int64).tolist()
        return replace(
            field, profile=LabelProfile(missing=missing / rows, counts=counts, rare=rare + recount.labels.forgotten)
        )

    def _with_new_levels(self, counted: LabelCounts) -> Self:
        """Only `index` has room for more, in a feature. They come last, so that the others keep their numbers."""
        indices = [coding for coding in self.codings if isinstance(coding, FittedIndex)]
        if self.role == TARGET or len(indices) != sum(coding.takes == LEVELS for coding in self.codings) or not indices:
            return self
        codes = self._codes(counted)
        found = find_levels(
            counted.take(np.flatnonzero(((codes == UNSEEN) | (codes >= len(self.levels))) & (counted.counts > 0)))
        )
        ranked = sorted_positions(found.labels)
        fewest_rows = indices[0].min_count * (self.pooled or len(self.levels) + len(ranked) > _FEW_LEVELS)
        kept = most_frequent(found.counts, ranked, max(0, MOST_INDEXED - len(self.levels)), fewest_rows)
        taken = set(map(str, self.levels))
        new = [self._like_the_levels(found.labels[position]) for position in ranked if position in kept]
        levels = self.levels + [label for label in dict.fromkeys(new) if str(label) not in taken]
        alike = set(map(type, levels)) == set(map(type, self.levels))
        return replace(
            self,
            levels=levels,
            pooled=self.pooled or len(kept) < len(ranked),
            dtype=self.dtype if alike else OBJECT,
            codings=[replace(each, levels=len(levels)) if each in indices else each for each in self.codings],
        )

    def _like_the_levels(self, label: Label) -> Label:
        """A file has the number 7 as text, and a frame may have the text "7" as a number."""
        if all(isinstance(level, str) for level in self.levels):
            return str(label)
        number = (
            number_in(label)
            if isinstance(label, str) and not any(isinstance(each, str) for each in self.levels)
            else None
        )
        return label if number is None else unspell(str(spell(number)[0]))

    # The way back

    @property
    def classes(self) -> list[Label]:
        return self.levels

    @property
    def class_counts(self) -> Sequence[int]:
        return self.profile.counts

    def restore(self, codes: Array) -> Any:
        return restore_labels(codes, self.levels, self.dtype)

    def invert(self, outputs: Sequence[Array], epsilon: float) -> Any:
        return None if self.inverted is None else self.restore(in_tiles(self._decode, outputs))

    def _decode(self, outputs: Sequence[Array]) -> Array:
        assert self.inverted is not None
        coding, block = self.inverted.coding, np.array(outputs[self.inverted.outputs])
        assert isinstance(coding, FittedLevels)
        with np.errstate(invalid="ignore"):
            codes = coding.decode(COLUMNS, block)
        peak = np.abs(block, out=block).max(axis=0)
        # All zeros is how a feature says "no level". For a target, it is a score like any other.
        known = peak >= 0 if self.role == TARGET or coding.zero_is_a_level else peak > 0
        known &= (codes >= 0) & (codes < len(self.levels))
        if self.indicator:
            known &= ~(outputs[-1] > 0.5)
        return np.asarray((codes + 1) * known - 1)

    @property
    def _scored(self) -> FittedLevels:
        """A target's one coding."""
        assert isinstance(self.codings[0], FittedLevels)
        return self.codings[0]

    @property
    def score_count(self) -> int:
        return self._scored.score_count(len(self.outputs))

    def predict(self, xp: Backend, scores: Any, logits: bool | None) -> Any:
        best = xp.highest(scores)[1]
        return xp.where(best == best, self._scored.predict(xp, scores, logits), -1)

    def probabilities(self, xp: Backend, scores: Any, logits: bool) -> Sequence[Any] | None:
        return self._scored.probabilities(xp, scores, logits)

    def predictions(self, predicted: Array, for_pandas: bool) -> Any:
        if for_pandas:
            return self.restore(predicted)
        if self.dtype in (STR, OBJECT):
            levels = np.array(self.levels, object)
        else:
            levels = pd.Series(self.restore(np.arange(len(self.levels)))).to_numpy()
        if (predicted < 0).any():
            levels = np.append(levels.astype(object), np.array([None]))
        return levels.take(predicted)

    # Description and drift

    def details(self) -> Iterator[str]:
        if self.levels:
            yield f"{len(self.levels):,} level{'s' * (len(self.levels) != 1)}: {first_levels(self.levels)}"
        for coding in self.codings:
            yield from coding.details()
        if self.pooled:
            yield f"{self.profile.rare:,} rows pooled as rare"
        if self.case_matters:
            yield "case matters"

    def view(self, cells: Cells) -> LevelView:
        codes = np.minimum(cells.values, len(self.levels), dtype=np.intp)
        missing, unseen, *counts, rare = np.bincount(codes - MISSING, minlength=len(self.levels) + 3).tolist()
        commonest = sorted(np.argsort(np.negative(counts), kind="stable")[:12].tolist())
        return self._view(commonest, counts, rare or unseen if self.pooled or unseen else None, missing or None)

    def fitted_view(self, most: int) -> LevelView:
        positions = list(range(min(len(self.levels), most)))
        view = self._view(positions, self.profile.counts, self.profile.rare if self.pooled else None, None)
        if not (self.missing and self.role == FEATURE):
            return view
        blank = self.coded(Cells(np.array([MISSING]), np.array([True]), np.array([-1])), 1).T
        return view._replace(
            names=[*view.names, "(missing)"], counts=[*view.counts, None], codes=np.r_[view.codes, blank]
        )

    def _view(self, shown: list[int], counts: Sequence[int], others: int | None, missing: int | None) -> LevelView:
        names = self.level_names
        rows = {position: (names[position], counts[position]) for position in shown}
        if others is not None:
            rows[self._other_code] = ("(rare)" if self.pooled else "(unseen)", others)
        if missing is not None:
            rows[MISSING] = ("(missing)", missing)
        codes = np.array(list(rows), np.intp)
        items = np.array(
            [self._item_matcher.exact.get(str(self.levels[code]), -1) if code in shown else -1 for code in rows]
        )
        return LevelView(
            names=[name for name, _ in rows.values()],
            counts=[count for _, count in rows.values()],
            codes=self.coded(
                Cells(codes, any_of(codes < 0 if self.role == TARGET else codes == MISSING), items), len(codes)
            ).T,
            suffixes=self.suffixes(),
            shown=len(shown),
            total=len(self.levels),
            hidden=sum(counts) - sum(counts[position] for position in shown),
            signed=not self.has_own_dtypes,
        )

    def new_tally(self, fitted_rows: int) -> LabelTally:
        return LabelTally(self.profile, fitted_rows, self.levels)

    def drift_bins(self, column: Column, cells: Cells) -> Array:
        return np.where(cells.values == MISSING, -1, LabelTally.bins_of(cells.values, len(self.levels)))

    def count(self, tally: LabelTally, column: Column, cells: Cells) -> None:
        labels = column.labels()
        codes = self._codes(labels)
        tally.add(labels.text, codes, labels.counts * (codes != MISSING))
        if (stand_in := self._missing_code) >= 0:
            tally.bins[min(stand_in, len(self.levels))] += np.count_nonzero(labels.codes < 0)
        if self.role == TARGET and cells.missing is not None:  # an unseen class is not missing here
            tally.missing -= int(np.count_nonzero(cells.values == UNSEEN))
