"""What is learned from the target: the tables of `target`, and each column's relevance."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.codings.target import FittedTarget
from pandas_nnstd.errors import Cause, Notices
from pandas_nnstd.fitting.history import Past
from pandas_nnstd.fitting.periods import period_starts, require_order
from pandas_nnstd.fitting.target_sums import RELEVANCE, Sums, target_spans
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.layout.base import Layout, Learned, Learning
from pandas_nnstd.layout.folds import Folds
from pandas_nnstd.summaries.folds import Deviations, Weighing, grouped
from pandas_nnstd.summaries.timeline import Timeline

NOTHING_TO_LEARN = Cause(
    "Rows that share a label are alike in all other features too, so 'target' has no other rows to encode them from",
    "Add features that tell such rows apart, or choose another coding.",
)

FEW_GROUPS = Cause(
    "Nearly all rows share one fold, so 'target' has few others to encode them from", "Name groups that are smaller."
)

_LOPSIDED = 0.8
MOST_CLASS_OUTPUTS = (
    24  # of one target. With more classes, the commonest get half of them and the others share the rest
)
_SHARES, _PERIODS = 10, 16
_SHARES_IN_TIME, _PERIODS_IN_GROUPS = 4, 8  # each share of each period is stored, so both are fewer
_HALF_LIFE = 1 / 8  # of the fitted rows
_DOUBTFUL_TO_SURE = (3, 5)  # t statistics
_RELEVANCE_POWER = 0.7
_UNSURE_ROWS = 20  # over the rows, this is added to every R squared, so that few rows leave all columns alike
# How many numbers the tables may store together: at least, for each table, and at most.
_FEWEST_STORED, _STORED_PER_TABLE, _MOST_STORED = 1_300_000, 165_000, 6_600_000
_USUAL_SIZE = 140  # numbers for one item. Where an item takes more, there is more room
_KEY_SIZE = 4  # in such numbers


def with_folds(layout: Layout, timeline: Timeline | None) -> Layout:
    """Ready for the targets to be summed."""
    planned = {field: field.with_fold_plan() for field in layout.features}
    learning = Learning(targets=list(map(_learned, layout.targets)), folds=_folds(layout, timeline))
    columns = [planned.get(each, each) if isinstance(each, Field) else each for each in layout.columns]
    return layout.with_columns(columns).with_learning(learning)


def _learned(target: Field) -> Learned:
    """Of two classes, the second says it all."""
    counts = target.class_counts
    if len(counts) <= 2:
        return Learned(classes=[len(counts) - 1] * bool(counts))
    mixed = MOST_CLASS_OUTPUTS // 2 * (len(counts) > MOST_CLASS_OUTPUTS)
    commonest = sorted(range(len(counts)), key=lambda position: -counts[position])
    return Learned(classes=sorted(commonest[: MOST_CLASS_OUTPUTS - mixed]), mixed=mixed)


def _folds(layout: Layout, timeline: Timeline | None) -> Folds:
    if timeline is None or layout.clock is None:
        return Folds(shares=_SHARES, fitted=b"")
    require_order(layout.clock, timeline)
    starts = period_starts(layout.clock, timeline, _PERIODS_IN_GROUPS if layout.groups else _PERIODS)
    folds = Folds(starts=starts, half_life=_HALF_LIFE * layout.rows)
    return replace(folds, shares=_SHARES_IN_TIME, fitted=b"") if layout.groups else folds


def learned(layout: Layout, sums: Sums, notices: Notices, past: Past | None = None) -> Layout:
    """The layout with the tables, and any relevance, that `sums` give. Under `time`, they may go on from a `past`."""
    assert layout.learning is not None
    learner = _Learner(layout, layout.learning, sums, past)
    relevance = learner.relevance()
    if layout.groups and past is None and any(field.tables for field in layout.features):
        shares = sums.overall[0].reshape(-1, layout.learning.folds.per_period).sum(axis=0)
        if shares.max() > _LOPSIDED * shares.sum():
            notices.add(FEW_GROUPS, layout.groups.name)

    def with_learned(field: Field) -> Field:
        codings, profile = list(field.codings), field.profile
        for position, coding in enumerate(codings):
            if isinstance(coding, FittedTarget):
                codings[position], known = learner.table(field, coding, notices)
                if coding is field.tables[0] and field.items_offered[0] == "cell" and past is None:
                    profile = replace(profile, known=known)
        return replace(field, codings=codings, profile=profile, relevance=relevance.get(field, field.relevance))

    folds = layout.learning.folds
    folds = replace(folds, fitted=sums.fitted.shrunk()) if sums.fitted else folds
    columns = [with_learned(each) if isinstance(each, Field) and each.learns else each for each in layout.columns]
    return layout.with_columns(columns).with_learning(replace(layout.learning, folds=folds))


class _Learner:
    def __init__(self, layout: Layout, learning: Learning, sums: Sums, past: Past | None) -> None:
        self._layout, self._learning, self._folds, self._sums, self._past = layout, learning, learning.folds, sums, past
        self._columns = target_spans(learning)
        self._weighings = {recent: list(self._weighed(recent)) for recent in {False, bool(self._folds.starts)}}
        tables = [(field, coding) for field in layout.features for coding in field.tables]
        self._items = {coding: self._recurring(field, coding.by, coding) for field, coding in tables}
        size = _KEY_SIZE + self._folds.count * sum(target.width for target in learning.targets)
        self._most_items = _item_limit(list(map(len, self._items.values())), size)

    def _weighed(self, recent: bool) -> Iterator[Weighing]:
        overall = self._sums.overall
        weights = self._folds.weights(overall[0], recent)
        for columns, squares in zip(self._columns, overall[-len(self._columns) :], strict=True):
            yield Weighing(np.vstack([overall[columns], squares]), weights, self._folds.periods)

    def _recurring(self, field: Field, by: str, coding: FittedTarget | None = None) -> Array:
        """The keys of the items that are in two rows or more, the commonest first and then by key."""
        keys, rows = self._sums.by_item[field.name, by].item_rows()
        if self._past and coding:
            keys, positions = grouped(np.append(keys, coding.items))
            rows = np.bincount(positions, np.append(rows, 2 + self._past.rows(coding)), len(keys))
        keys, rows = keys[rows > 1], rows[rows > 1]
        return np.asarray(keys[np.lexsort((keys, -rows))])

    def _deviations(self, own: Floats, recent: bool = False) -> list[Deviations]:
        return [
            each.deviations(own[columns]) for each, columns in zip(self._weighings[recent], self._columns, strict=True)
        ]

    def _trust(self, weighing: Weighing, own: Floats) -> Floats:
        """Noise is stored as 0: a model that knows the item could tell a fold's targets from how it differs.

        A period's targets are in no earlier period's means, so that cannot happen in time.
        """
        if self._folds.starts:
            return np.ones(self._folds.count)
        trust = np.interp(weighing.agreement(own), _DOUBTFUL_TO_SURE, [0, 1])
        if self._folds.fitted is not None:  # new rows get no more than the network was trained with
            trust[-1] = trust @ weighing.fold_rows / max(1, weighing.fold_rows.sum())
        return np.asarray(trust)

    def table(self, field: Field, coding: FittedTarget, notices: Notices) -> tuple[FittedTarget, float]:
        """The coding with its table, and the share of fresh rows that it should know."""
        folds, keys = self._folds, np.sort(self._items[coding][: self._most_items])
        own = self._sums.by_item[field.name, coding.by].by_fold(keys)
        targets = self._deviations(own, coding.recent)
        if self._past:
            targets = self._past.added_to(targets, coding, keys, folds.ages(self._sums.overall[0]))
        informing = folds.weights(self._sums.overall[0], False) @ own[0]
        if (
            not (field.relevance or folds.starts or self._layout.groups)
            and own[0][informing > 0].sum() < 0.1 * own[0].sum()
        ):
            notices.add(NOTHING_TO_LEARN, field.name)
        trusts = [self._trust(each, own[at]) for each, at in zip(self._weighings[False], self._columns, strict=True)]
        table = coding.effects(targets, trusts)
        if self._past:
            table = self._past.before(table, coding, keys)
        latest = [each.of_folds(slice(-folds.per_period, None)) for each in targets] if folds.starts else []
        judged = folds.periods >= int(0.75 * (len(folds.starts) - 1))  # fresh rows are most like the latest
        known = (own[0] * (informing > 1))[judged].sum() / max(1, self._sums.overall[0][judged].sum())
        coding = replace(coding, outputs=coding.outputs or list(self._suffixes(field, coding)))
        return coding.with_table(keys, table, latest), round(float(known), 4)

    def _suffixes(self, field: Field, coding: FittedTarget) -> Iterator[str]:
        start = f"{coding.by}_" * (coding.by != field.items_offered[0]) + "recent_" * coding.recent + "target"
        for target, learned in zip(self._layout.targets, self._learning.targets, strict=True):
            stem = f"{start}_{target.name}" if len(self._layout.targets) > 1 else start
            if len(learned.classes) > 1:
                names = target.level_names
                yield from (f"{stem}_{names[position]}" for position in learned.classes)
                yield from (f"{stem}_mix{number}" for number in range(1, learned.mixed + 1))
            else:
                yield stem
        if coding.count_gain:
            yield "log_count"

    def relevance(self) -> dict[Field, list[float]]:
        """For the columns that it was summed for."""
        strengths = {}
        for field in self._layout.features:
            if sums := self._sums.by_item.get((field.name, RELEVANCE)):
                targets = self._deviations(sums.by_fold(np.sort(self._recurring(field, RELEVANCE))))
                explained = np.mean([target.explained() for target in targets], axis=0)
                strengths[field] = (explained + _UNSURE_ROWS / np.maximum(targets[0].all_rows, 1)) ** _RELEVANCE_POWER
        usual = np.mean(list(strengths.values()), axis=0) if strengths else 1.0
        return {
            field: np.maximum(strength / usual, field.least_relevance).round(4).tolist()
            for field, strength in strengths.items()
        }


def _item_limit(wanted: Sequence[int], size: int) -> int:
    """The most items of one table, where tables want so many. What the small ones leave goes to the large ones."""
    numbers = max(_FEWEST_STORED, _STORED_PER_TABLE * len(wanted)) * max(1, size / _USUAL_SIZE)
    room = int(min(numbers, _MOST_STORED)) // size
    for done, count in enumerate(sorted(wanted)):
        if count > room // (len(wanted) - done):
            return room // (len(wanted) - done)
        room -= count
    return max(wanted, default=0)
