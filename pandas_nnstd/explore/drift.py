"""How new rows differ from the fitted ones, from the spec alone.

A difference counts when it is both large enough to matter and too large for chance. The first keeps a million fresh
rows quiet, and the second a handful.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Array, Floats, run, tiles
from pandas_nnstd.codings.base import MISSING
from pandas_nnstd.engine.frames import locate, read_field
from pandas_nnstd.errors import NnstdError, Notices, show
from pandas_nnstd.explore.evidence import shape_evidence, share_evidence, stability_index
from pandas_nnstd.fields.base import Field, Layout
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.fields.describe import column_index
from pandas_nnstd.fields.numeric import ValueField
from pandas_nnstd.reading.columns import Column
from pandas_nnstd.reading.table import Table

FALSE_ALARMS = 0.01  # the chance, shared among all features, that one kind of finding is made by chance alone
LARGE_SHIFT = 0.2
LARGE_RISE = 0.05  # in the share of gaps, or of unseen labels
COMMON = 0.02  # the share at which one label, or the values out of range, start to matter
_BIN_SHARE = 0.05
_STRANGERS_KEPT = 200


class Finding(NamedTuple):
    evidence: float
    text: str


def check_drift(layout: Layout, tables: Iterable[Table]) -> pd.DataFrame:
    """One row per feature, from tables that are read once and not kept.

    `attrs["findings"]` of the result has a sentence for each feature that is not ok.
    """
    notices = Notices("ignore")  # new labels and gaps are what the report is about
    tallies = {field.name: _tally_for(field, layout.rows) for field in layout.features}
    for table in tables:
        _count(layout, table, tallies, notices)
    if not any(tally.rows for tally in tallies.values()):
        raise NnstdError("There are no rows to check. Check the filter or the file that they came from.")
    needed = math.log(len(tallies) / FALSE_ALARMS)
    rows, findings = [], []
    for name, tally in tallies.items():
        found = next((finding.text for finding in tally.findings() if finding.evidence > needed), None)
        shares = [count / tally.rows for count in (tally.gaps, tally.unseen, tally.out_of_range)]
        rows.append((*shares, stability_index(*tally.histograms()) if tally.present else np.nan, found is None))
        if found:
            findings.append(f"{show(name)}: {found}")
    report = pd.DataFrame(rows, column_index(layout.features), ["missing", "unseen", "out_of_range", "shift", "ok"])
    report.attrs["findings"] = findings
    notices.arrange(tallies)
    notices.emit()
    return report


def _count(layout: Layout, table: Table, tallies: "dict[Hashable, Tally]", notices: Notices) -> None:
    def add(job: tuple[Tally, int]) -> None:
        tally, position = job
        values, _ = read_field(tally.field, table, position, notices)
        tally.rows += table.rows
        tally.add(values, table.column(position))

    jobs = [(tallies[column.name], position) for column, position in locate(layout, table) if column.name in tallies]
    if table.rows:
        run(add, jobs, table.rows)


class Tally(ABC):
    """Counts one feature's new rows into `bins`, which leave out the gaps."""

    field: Field

    def __init__(self, field: Field, fitted_rows: int, bins: int) -> None:
        self.field, self.fitted_rows, self.rows = field, fitted_rows, 0
        self.fitted_present = max(1, round(fitted_rows * (1 - field.missing)))
        self.bins: Array = np.zeros(bins, np.int64)

    @property
    def present(self) -> int:
        return int(self.bins.sum())

    @property
    def gaps(self) -> int:
        return self.rows - self.present

    @property
    def unseen(self) -> float:
        return 0.0

    @property
    def out_of_range(self) -> float:
        return 0.0

    @abstractmethod
    def add(self, values: Array, column: Column) -> None: ...

    @abstractmethod
    def histograms(self) -> tuple[Floats, Floats]:
        """The fitted and the new counts, in the same few bins."""

    @abstractmethod
    def value_findings(self) -> Iterator[Finding]: ...

    def findings(self) -> Iterator[Finding]:
        """The differences that are large enough to matter, the plainest first."""
        share = self.gaps / self.rows
        if share >= min(self.field.missing + LARGE_RISE, 1):
            evidence = share_evidence(self.fitted_rows - self.fitted_present, self.fitted_rows, self.gaps, self.rows)
            yield Finding(float(evidence), f"{share:.0%} of rows are missing, against {self.field.missing:.0%} at fit")
        if self.present:
            yield from self.value_findings()

    def _rise(self, expected: float, count: float, least: float, what: str) -> Iterator[Finding]:
        """`count` of the new values, where `expected` of the fitted ones is the most that would be usual."""
        if count / self.present - expected / self.fitted_present >= least:
            evidence = share_evidence(expected, self.fitted_present, count, self.present)
            yield Finding(float(evidence), f"{count / self.rows:.0%} of rows {what}")


def _shifted(fitted: Floats, new: Floats, what: str) -> Iterator[Finding]:
    if fitted.sum() and new.sum() and (shift := stability_index(fitted, new)) >= LARGE_SHIFT:
        yield Finding(shape_evidence(fitted, new), f"{what} have shifted (stability index {shift:.2f})")


class ValueTally(Tally):
    """The bins are those of the fitted profile, with one more at each end for values out of range."""

    field: ValueField

    def __init__(self, field: ValueField, fitted_rows: int) -> None:
        super().__init__(field, fitted_rows, len(field.profile.edges) + 3)
        self.tiny = 0  # values just beside 0, as small counts are once divided by 1,000

    @property
    def out_of_range(self) -> float:
        return float(self.bins[0] + self.bins[-1])

    def add(self, values: Array, column: Column) -> None:
        profile = self.field.profile
        # A value that many rows share lies right on an edge, and must not cross it by being stored or parsed anew.
        narrow = values.dtype == np.float32 or "float32" in self.field.dtype.lower()
        edges = np.array([profile.low, *profile.edges, profile.high], np.float64)
        slack = np.abs(edges) * (2.0**-23 if narrow else 2.0**-51)
        if self.field.step >= 1:
            slack = np.minimum(slack, 0.25)
        slack[0] = -slack[0]
        with np.errstate(over="ignore", under="ignore"):
            edges += slack
            edges[0] = np.nextafter(edges[0], -np.inf)
        for tile in tiles(len(values)):
            piece = values[tile].astype(np.float64, copy=False)
            finite = np.isfinite(piece)
            piece = piece if finite.all() else piece[finite]
            up_to = [int(np.count_nonzero(piece <= edge)) for edge in edges]
            self.bins += np.diff([0, *up_to, len(piece)])
            if self.field.step >= 1 and values.dtype.kind == "f":
                self.tiny += int(np.count_nonzero((np.abs(piece) < 0.5) & (piece != 0)))

    def histograms(self) -> tuple[Floats, Floats]:
        profile = self.field.profile
        return np.diff([0.0, 0, *profile.up_to, profile.sampled, profile.sampled]), self.bins.astype(np.float64)

    def value_findings(self) -> Iterator[Finding]:
        if not self.field.codings:
            return  # dates with no trend: the network never sees how late they are
        # A fresh value is as likely to be the lowest or the highest as each fitted one was.
        yield from self._rise(2, self.out_of_range, COMMON, "are outside the fitted range")
        yield from self._rise(0, self.tiny, COMMON, "hold small fractions, where the fit met whole numbers")
        fitted, new = self.histograms()
        yield from _shifted(fitted, new, "the values")
        if fitted.max() > fitted.sum() / 2:  # mostly zeros, say, which no change of unit moves
            others = np.arange(len(fitted)) != fitted.argmax()
            if new[others].sum() >= COMMON * self.present:
                yield from _shifted(fitted[others], new[others], "the values other than the commonest")


class LabelTally(Tally):
    """There is a bin for each level, and a last one for all other labels. `strangers` are the commonest of those."""

    field: LabelField

    def __init__(self, field: LabelField, fitted_rows: int) -> None:
        super().__init__(field, fitted_rows, len(field.levels) + 1)
        self.counts = np.array(field.counts, np.float64)
        self.strangers: Counter[str] = Counter()
        # The most fitted rows that a label which is no level can have had.
        self.cut = min([field.rare, *filter(None, field.counts)])
        # Good and Turing: fresh rows fall outside the levels about as often as fitted rows only just fell inside.
        self.marginal = self.counts * (self.counts <= self.cut + 1)
        self.usual_others = field.rare + self.marginal.sum()

    @property
    def unseen(self) -> float:
        """The spec does not list pooled labels, so only what exceeds their fitted share counts."""
        return max(0.0, float(self.bins[-1] - self.field.rare * self.present / self.fitted_present))

    def add(self, values: Array, column: Column) -> None:
        counted = np.bincount(values.astype(np.intp) - MISSING, minlength=len(self.bins) - MISSING)
        others = counted[self.field.other_code - MISSING]
        self.bins += np.append(counted[-MISSING:][: len(self.counts)], others)
        if others:
            labels = column.labels()
            codes = labels.codes[values == self.field.other_code]
            rows = np.bincount(codes[codes >= 0])
            commonest = np.argsort(-rows, kind="stable")[: min(_STRANGERS_KEPT, np.count_nonzero(rows))]
            texts = labels.text.take(commonest).to_pylist()
            self.strangers.update(dict(zip(texts, rows[commonest].tolist(), strict=True)))
            self.strangers = Counter(dict(self.strangers.most_common(_STRANGERS_KEPT)))

    def histograms(self) -> tuple[Floats, Floats]:
        # Small levels share bins in their own order: ranked by count, those that were lucky at fit would lie together.
        least = _BIN_SHARE * self.fitted_present
        large = self.counts >= least
        groups = np.where(large, large.cumsum() - 1, large.sum() + (self.counts * ~large).cumsum() // least)
        others = np.clip(self.bins[-1] * self.fitted_present / self.present, self.field.rare, self.usual_others)
        kept = self.counts - self.marginal * ((others - self.field.rare) / max(1, self.marginal.sum()))
        fitted, new = (np.bincount(groups.astype(np.intp), counts) for counts in (kept, self.bins[:-1]))
        return np.append(fitted, others), np.append(new, self.bins[-1]).astype(np.float64)

    def value_findings(self) -> Iterator[Finding]:
        for label, count in self.strangers.most_common(1):
            known = "was rare or absent at fit" if self.field.pooled else "the fit never met"
            for evidence, text in self._rise(self.cut, count, COMMON, f"hold {show(label)}, which {known}"):
                yield Finding(evidence - math.log1p(self.usual_others), text)  # it is the luckiest of many
        yield from self._rise(self.usual_others, self.bins[-1], LARGE_RISE, "hold labels that are no fitted level")
        before, after = self.counts / self.fitted_present, self.bins[:-1] / self.present
        for level in np.flatnonzero((before >= COMMON) & (after <= before / 10)):
            evidence = share_evidence(self.counts[level], self.fitted_present, self.bins[level], self.present).item()
            yield Finding(
                evidence - math.log(np.count_nonzero(before >= COMMON / 4)),
                f"{show(self.field.levels[level])} fell from {before[level]:.0%} of the labels to {after[level]:.0%}",
            )
        yield from _shifted(*self.histograms(), "the labels' shares")


def _tally_for(field: Field, fitted_rows: int) -> Tally:
    if isinstance(field, LabelField):
        return LabelTally(field, fitted_rows)
    assert isinstance(field, ValueField)
    return ValueTally(field, fitted_rows)
