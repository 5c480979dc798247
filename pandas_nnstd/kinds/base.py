"""What a kind of column is: a `Field` class that fits such columns, and whose instances encode them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from pandas_nnstd.arrays import TILE_CELLS, Array, tiles
from pandas_nnstd.backends.columns import COLUMNS, Backend, Bags
from pandas_nnstd.codings.base import FEATURE, ITEMS, NUMBERS, TARGET, TIMES, FittedCoding, Items
from pandas_nnstd.codings.choice import Codings
from pandas_nnstd.codings.target import FittedTarget
from pandas_nnstd.drift.seasons import WHOLE_TIME
from pandas_nnstd.drift.tally import Profile, Tally
from pandas_nnstd.errors import Cause, NnstdError, Notices, Option, Phrase
from pandas_nnstd.infer.options import ColumnOptions, Mark
from pandas_nnstd.infer.rules import Verdict
from pandas_nnstd.kinds.context import Context, Unencoded
from pandas_nnstd.kinds.views import LevelView, NumberView
from pandas_nnstd.parsing.labels import Label
from pandas_nnstd.records import Positive, Record, check
from pandas_nnstd.summaries.column import ColumnSummary, Probe
from pandas_nnstd.tables.columns import Column
from pandas_nnstd.tables.dtypes import SourceDtype

if TYPE_CHECKING:
    from pandas_nnstd.backends.graph import Graph

_COARSE_STEPS = 256
REFIT_OR_IGNORE = Phrase("Refit with such rows, or pass {}.", Option("unknown", "ignore"))
NEW_MISSING = Cause(
    "Values are missing where the training data had none", Phrase("They got neutral codes. {}", REFIT_OR_IGNORE), True
)
NEW_LABELS = Cause(
    "There are labels that the training data did not have",
    Phrase("They were coded as no level. {}", REFIT_OR_IGNORE),
    unknown=True,
)
NO_TARGET = Cause("Targets are missing or unseen", "They became NaN. Remove those rows before training.", unknown=True)


class Cells(NamedTuple):
    """A column as a field reads it: numbers, level codes, bags or vectors.

    `missing` marks the rows with no value, and is None if there are none. `extra` is whatever else the kind reads:
    the words beside numbers, a label's code in the vocabulary, or a text's pairs of words.
    """

    values: Any
    missing: Any = None
    extra: Any = None

    def of_rows(self, rows: slice) -> "Cells":
        return Cells(
            *(
                part.of_rows(rows) if isinstance(part, Bags) else None if part is None else part[..., rows]
                for part in self
            )
        )

    def take(self, rows: Array) -> "Cells":
        return Cells(
            *(part.take(rows) if isinstance(part, Bags) else None if part is None else part[..., rows] for part in self)
        )


class RowFolds(NamedTuple):
    """Each row's fold: for the tables of `target`, and for relevance. They differ once a spec has been extended."""

    tables: Any
    relevance: Any

    def of_rows(self, rows: slice) -> "RowFolds":
        return RowFolds(*(each[rows] if np.ndim(each) else each for each in self))


NEW_ROW = RowFolds(-1, -1)  # the last fold is that of new and later rows


class Span(NamedTuple):
    """A coding, and where its outputs stand among its column's."""

    coding: FittedCoding
    outputs: slice


class Field(Record, frozen=True, kw_only=True, tag_field="kind"):
    """A feature or a target. Its tag is the name of its kind.

    The plan is in its own members: which outputs it has, and which levels. What the fit estimated is in `codings`
    and `profile`. With `indicator`, the last output says that the value was missing.

    Where rows have folds, `fold_plan` fixes how this column's value goes into the hash, and `relevance` may have a
    gain for each fold. `coarse_key` says that it goes in as it did in format 2, in a few steps.
    """

    offers: ClassVar[tuple[str, ...]]  # what its codings may take
    roles: ClassVar[tuple[str, ...]] = (FEATURE,)
    items_offered: ClassVar[tuple[str, ...]] = ("cell",)  # what `target` may go by, its default first
    least_relevance: ClassVar[float] = 0.0

    name: Any
    role: Literal["feature", "target"]
    outputs: list[str] = []
    dtype: SourceDtype
    indicator: bool = False
    na_values: list[Label] = []
    reason: str = ""
    codings: list[FittedCoding]
    profile: Profile
    fold_plan: list[float] = []
    coarse_key: bool = False
    relevance: list[Positive] = []
    marks: Mark | None = None

    # Fitting

    @classmethod
    def kind(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def probes(cls, options: ColumnOptions) -> Sequence[Probe]:
        """What must be gathered from each chunk, beyond the counts of its labels."""
        return ()

    @classmethod
    def takes_format(cls, format: str) -> bool:
        """Whether an entry of `formats` makes a column one of this kind."""
        return False

    @classmethod
    def needs_labels(cls, column: ColumnSummary) -> bool:
        """Whether `fit` needs all of the column's labels counted."""
        return False

    @classmethod
    def fit(cls, column: ColumnSummary, verdict: Verdict, context: Context) -> "Field | Unencoded":
        raise NotImplementedError

    @classmethod
    def build(
        cls,
        context: Context,
        verdict: Verdict,
        codings: list[FittedCoding],
        profile: Profile,
        weighted: bool = False,
        **members: Any,
    ) -> Self:
        """A field with the members that all kinds have filled in. `weighted` says that the preset chose the codings."""
        options = context.options
        if options.has_target and options.role == FEATURE:
            if weighted and options.preset.has_relevance and any(coding.takes_relevance for coding in codings):
                members["relevance"] = [1.0]
            for coding in codings:
                if (by := getattr(coding, "by", "cell")) not in cls.items_offered:
                    raise NnstdError(f"it has no {by} for 'target' to go by.", "Leave out by=.")
        if options.marks:
            members["marks"] = options.marks
        if options.na_values:
            members["na_values"] = list(options.na_values)
        members.setdefault("indicator", profile.missing > 0 and options.role == FEATURE)
        return cls(
            name=context.name,
            role=options.role,  # type: ignore[arg-type]
            reason=verdict.reason,
            codings=codings,
            profile=profile,
            **members,
        )

    def validate(self) -> None:
        check(self.role in self.roles and not (self.indicator and self.role == TARGET), "a column's role does not fit")
        check(self.codings and all(each.takes in self._taken for each in self.codings), "a coding does not fit")
        check(
            all(getattr(each, "by", "cell") in self.items_offered for each in self.codings), "a coding goes by no item"
        )
        check(len(self.fold_plan) in ((2,) if self.learns else (0, 2)), "a column's fold plan is wrong")
        for part in (self.profile, *self.codings):
            part.validate()
        for season in self.profile.seasons:
            bins = len(self.new_tally(1).counted)
            check(len(season.lowest) == len(season.highest) == bins, "a profile's seasons are not of its bins")
        check(not self.profile.seasons or self.profile.seasons[0].rows == WHOLE_TIME, "no season is of the whole time")
        check(len(self.suffixes()) == len(self.outputs) > 0, "a column has the wrong number of outputs")

    @property
    def _taken(self) -> tuple[str, ...]:
        return (*self.offers, NUMBERS) if TIMES in self.offers else self.offers  # a trend takes times as numbers

    # Outputs

    @property
    def missing(self) -> float:
        """The share of fitted rows that had no value."""
        return self.profile.missing

    @property
    def level_names(self) -> Sequence[str]:
        """The names that codings may give to their outputs."""
        return ()

    @property
    def flag_names(self) -> Sequence[str]:
        """Of the outputs, 0 or 1, that follow those of the codings."""
        return ()

    def suffixes(self) -> list[str]:
        """The end of each output's name."""
        levels, suffixes = self.level_names, []
        for coding in self.codings:
            suffixes += coding.suffixes(levels)
        suffixes += self.flag_names
        return [*suffixes, "missing"] if self.indicator else suffixes

    @cached_property
    def spans(self) -> list[Span]:
        spans, start, levels = [], 0, self.level_names
        for coding in self.codings:
            spans.append(Span(coding, slice(start, start := start + len(coding.suffixes(levels)))))
        return spans

    @property
    def embedding_sizes(self) -> dict[str, int]:
        """For each output that is a row number, the rows that its embedding needs."""
        return {}

    # Encoding

    def cleaned(self, column: Column) -> Column:
        return column.without(self.na_values) if self.na_values else column

    def read(self, column: Column, notices: Notices) -> Cells:
        cells = self._read(self.cleaned(column) if self.na_values else column, notices)
        if cells.missing is not None and self.role == FEATURE and not self.profile.missing:
            notices.add(NEW_MISSING, self.name)
        return cells

    def _read(self, column: Column, notices: Notices) -> Cells:
        raise NotImplementedError

    def quick_reader(self, largest: float) -> Callable[[Any], float | None] | None:
        """For single rows: gives the number in an ordinary cell, whose outputs stay below `largest`, or else None."""
        return None

    def prepare(self, xp: Backend, cells: Cells) -> tuple[Any, Any, Sequence[Any]]:
        """The values that the codings take, a mask of the rows whose outputs are then blanked, and the flags."""
        return cells.values, cells.missing if self.role == TARGET else None, ()

    def encode(self, xp: Backend, cells: Cells, fold: RowFolds = NEW_ROW) -> list[Any]:
        """All outputs, in blocks. This one formula serves columns, single rows and the ONNX graph."""
        values, blank, flags = self.prepare(xp, cells)
        blocks = self.apply_codings(xp, values, cells, fold)
        if blank is not None:
            blocks = [xp.replace(block, blank, np.nan if self.role == TARGET else 0.0) for block in blocks]
        blocks += flags
        if self.indicator:
            blocks.append(xp.zeros(values) if cells.missing is None else xp.indicator(cells.missing))
        return blocks

    def apply_codings(self, xp: Backend, values: Any, cells: Cells | None, fold: RowFolds) -> list[Any]:
        """To what `prepare` gave. An ordinary value that needed no preparing needs no `cells` either."""
        blocks: list[Any] = []
        for coding in self.codings:
            if coding.takes == ITEMS:
                blocks += coding.encode(xp, Items(partial(self.items, xp, cells or Cells(values)), fold.tables))
            elif self.relevance and coding.takes_relevance:
                blocks += [block * xp.take(self._gains, fold.relevance) for block in coding.encode(xp, values)]
            else:
                blocks += coding.encode(xp, values)
        return blocks

    def write(self, cells: Cells, out: Array, fold: RowFolds = NEW_ROW) -> None:
        """Encode some rows into `out`, which has a row per output."""
        start = 0
        for block in self.encode(COLUMNS, cells, fold):
            out[start : (start := start + (len(block) if block.ndim > 1 else 1))] = block

    def coded(self, cells: Cells, rows: int, fold: RowFolds = NEW_ROW) -> Array:
        """A row per output, in float64."""
        out = np.empty((len(self.outputs), rows))
        self.write(cells, out, fold)
        return out

    @property
    def has_own_dtypes(self) -> bool:
        """Whether some output is not a float of the spec's dtype."""
        return False

    def in_own_dtypes(self, outputs: Array, column: Column, cells: Cells, dtype: np.dtype[Any]) -> list[Any]:
        """One array for each row of `outputs`, where `has_own_dtypes` is true."""
        raise NotImplementedError

    # Learning from the target

    @property
    def tables(self) -> list[FittedTarget]:
        """Its `target` codings."""
        return [coding for coding in self.codings if isinstance(coding, FittedTarget)]

    @property
    def learns(self) -> bool:
        return bool(self.relevance or self.tables)

    @cached_property
    def _gains(self) -> Array:
        return np.array(self.relevance)

    def with_fold_plan(self) -> Self:
        """With the two numbers by which `fold_key` goes, which stay when a spec is extended."""
        raise NotImplementedError

    def fold_key(self, xp: Backend, cells: Cells) -> Any:
        """For each row, an integer below 2 ** 33 that storing or parsing the value anew does not change. 0 for none."""
        raise NotImplementedError

    def times(self, xp: Backend, cells: Cells) -> Any:
        """For a kind that can order the rows: a float for each, and minus infinity for none."""
        raise NotImplementedError

    def items(self, xp: Backend, cells: Cells, by: str) -> Any:
        """For a kind that offers items: a whole number as the key of each row's, or a bag. Negative for none."""
        raise NotImplementedError

    def known_rows(self, cells: Cells) -> int:
        """How many rows hold a label or number that the first of `tables` has a mean for."""
        return int(np.isin(self.items(COLUMNS, cells, "cell"), self.tables[0].items).sum())

    def relevance_bins(self, cells: Cells) -> Array:
        """For each row, the key of the bin within which this column says nothing more about the target."""
        return np.asarray(self.items(COLUMNS, cells, "cell"))

    def learnable(self, cells: Cells, classes: Sequence[int], mixed: int) -> Array:
        """As a target: a row of numbers, or one for each of `classes` and `mixed` more for the others. 0 if missing."""
        raise NotImplementedError

    # The ONNX graph

    def graph_cells(self, graph: "Graph") -> Cells:
        """Add this column's inputs to `graph`, and read them as `read` does a column."""
        raise NotImplementedError

    def graph_inputs(self, column: Column, cells: Cells) -> dict[str, Array]:
        """The values of those inputs for these rows, by the suffix of each one's name."""
        raise NotImplementedError

    # Training further

    def recount(self, column: Column, cells: Cells) -> Any:
        """What `extended` needs to know of these rows, in a form that merges."""
        raise NotImplementedError

    def extended(self, recount: Any, rows: int) -> Self:
        """This field with the same outputs, and the profile of the `rows` new rows."""
        raise NotImplementedError

    def flat_share(self, recount: Any) -> float:
        """The share of the recounted values that lie where a coding's outputs no longer follow them."""
        return 0.0

    # The way back

    @cached_property
    def inverted(self) -> Span | None:
        """The first coding that has an inverse."""
        return next((span for span in self.spans if span.coding.invertible), None)

    def invert(self, outputs: Sequence[Array], epsilon: float) -> Any:
        """The source column from its outputs, which were stored with the precision `epsilon`. None if there is none."""
        return None

    def as_it_stands(self, first: Any, outputs: Sequence[Array]) -> Any:
        """Where `has_own_dtypes` is true: the `first` output's own array, if that is the source column still.

        It is taken as it stands because float64 cannot hold every int64.
        """
        return None

    @property
    def classes(self) -> list[Label] | None:
        """The levels, for a kind that has one in each row."""
        return None

    @property
    def class_counts(self) -> Sequence[int]:
        """The fitted rows of each of `classes`."""
        return ()

    @property
    def score_count(self) -> int:
        """As a target, how many of a network's outputs it takes."""
        return len(self.outputs)

    def predict(self, xp: Backend, scores: Any, logits: bool | None) -> Any:
        """As a target, the numbers or class numbers that a network's outputs stand for."""
        raise NotImplementedError

    def probabilities(self, xp: Backend, scores: Any, logits: bool) -> Sequence[Any] | None:
        """As a target, blocks with an output for each class, if the scores can be read as chances."""
        return None

    def predictions(self, predicted: Array, for_pandas: bool) -> Any:
        """What `predict` gave, as users take it."""
        raise NotImplementedError

    # Description and drift

    @property
    def coding_name(self) -> str:
        return " + ".join(coding.name for coding in self.codings)

    def details(self) -> Iterator[str]:
        """The fitted values, in words."""
        raise NotImplementedError

    def advice(self) -> Iterator[Phrase]:
        """What is likely to slow training down."""
        return iter(())

    def drift_bins(self, column: Column, cells: Cells) -> Any:
        """Where `count` would put each row, as a position in the tally's `counted`, or a bag of them. -1 for none."""
        raise NotImplementedError

    def view(self, cells: Cells) -> NumberView | LevelView:
        """For a picture of these rows."""
        raise NotImplementedError

    def fitted_view(self, most: int) -> LevelView | None:
        """For a table of the first levels and their codes, if the kind has levels."""
        return None

    def unscaled(self) -> Self:
        """This field with its numbers as they are, for the experiment that shows what scaling gains."""
        return self

    def for_drift(self, column: Column) -> Self:
        """The field with which to read `column` for a report, where no output is at stake."""
        return self

    def new_tally(self, fitted_rows: int) -> Tally:
        raise NotImplementedError

    def count(self, tally: Any, column: Column, cells: Cells) -> None:
        """Add these rows to what `new_tally` gave."""
        raise NotImplementedError


def fit_codings(codings: Codings, summary: Any) -> list[FittedCoding]:
    fitted = []
    for coding in codings:
        for part in coding.parts():
            fitted.append(part.fit(summary))
    return fitted


def in_tiles(function: Callable[[list[Array]], Array], outputs: Sequence[Array]) -> Array:
    """`function` of the outputs, a few rows at a time so that they stay in cache."""
    height = max(2048, min(TILE_CELLS // 2, 2 * TILE_CELLS // len(outputs)))
    if len(outputs[0]) <= height:
        return function(list(outputs))
    return np.concatenate([function([column[rows] for column in outputs]) for rows in tiles(len(outputs[0]), height)])


def any_of(mask: Array) -> Array | None:
    """`mask` as `Cells.missing` holds it."""
    return mask if mask.any() else None


def coarse_key(xp: Backend, values: Any, missing: Any, plan: Sequence[float]) -> Any:
    """Format 2's fold key for numbers: which of some steps from the first of `plan` to its second they fall in."""
    low, high = plan
    values = values if missing is None else xp.replace(values, missing, low)
    # The odd offset keeps round numbers away from the edges.
    steps = (xp.clip(values, low, high) - low) / (high - low or 1.0) * _COARSE_STEPS + 0.381966
    return xp.as_integers(xp.floor(steps))
