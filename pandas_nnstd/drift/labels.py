"""Drift in labels, tags and words."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from pandas_nnstd.arrays import Array, Floats
from pandas_nnstd.drift.evidence import share_evidence
from pandas_nnstd.drift.tally import COMMON, LARGE_RISE, Finding, Profile, Tally, shifted
from pandas_nnstd.errors import show
from pandas_nnstd.records import Count

_BIN_SHARE = 0.05
_STRANGERS_KEPT = 200


class LabelProfile(Profile, frozen=True, kw_only=True):
    """The rows of each level, and how often the `rare` labels occurred, which are no level."""

    counts: list[Count]
    rare: Count = 0

    def widened(self, other: Self) -> Self:
        return replace(self, counts=self.counts + other.counts[len(self.counts) :])


class LabelTally(Tally):
    """There is a bin for each level, and a last one for all other labels. `strangers` are the commonest of those."""

    def __init__(self, profile: LabelProfile, fitted_rows: int, levels: Sequence[object], noun: str = "labels") -> None:
        super().__init__(profile, fitted_rows, len(levels) + 1)
        self.levels, self.rare, self.noun = levels, float(profile.rare), noun
        self.unit = "rows" if noun == "labels" else f"the {noun}"
        self.counts = np.array(profile.counts, np.float64)
        self.per_row = max(1.0, (self.counts.sum() + self.rare) / self.fitted_values)
        self.fitted_values = max(1, sum(profile.counts) + profile.rare)
        self.strangers: Counter[str] = Counter()
        # The most fitted rows that a label which is no level can have had.
        self.cut = min([self.rare, *filter(None, profile.counts)])
        # Good and Turing: fresh rows fall outside the levels about as often as fitted rows only just fell inside.
        self.marginal = self.counts * (self.counts <= self.cut + 1)
        self.usual_others = self.rare + self.marginal.sum()

    @property
    def unseen(self) -> float:
        """The spec does not list pooled labels, so only what exceeds their fitted share counts."""
        excess = max(0.0, float(self.bins[-1] - self.rare * self.values / self.fitted_values))
        return excess / max(1, self.values + self.missing)

    def add(self, text: pa.Array, codes: Array, rows: Array) -> None:
        """Count `rows` for each label in `text`. A code that is no level's stands for another label."""
        others = (codes < 0) | (codes >= len(self.levels))
        self.bins += np.bincount(np.where(others, len(self.levels), codes), rows, len(self.bins)).astype(np.int64)
        strangers = np.flatnonzero(others & (rows > 0))
        commonest = strangers[np.argsort(-rows[strangers], kind="stable")[:_STRANGERS_KEPT]]
        self.strangers.update(dict(zip(text.take(commonest).to_pylist(), rows[commonest].tolist(), strict=True)))
        self.strangers = Counter(dict(self.strangers.most_common(_STRANGERS_KEPT)))

    @staticmethod
    def bins_of(codes: Array, levels: int) -> Array:
        """In `counted`. The other labels come first there, since an extended spec may have more levels."""
        return np.where((codes >= 0) & (codes < levels), codes.astype(np.int64) + 1, 0)

    @property
    def counted(self) -> Array:
        return np.roll(self.bins, 1)

    def expect(self, rates: Floats) -> None:
        if not rates.any():
            return
        rare, self.counts = rates[0] / rates.sum() * self.fitted_values, rates[1:] / rates.sum() * self.fitted_values
        self.marginal = np.minimum(self.marginal, self.counts)
        self.rare, self.usual_others = rare, rare + self.marginal.sum()
        # All the fitted rows of a rare label may have come within as short a time as these.
        self.cut = max(self.cut, min(rare, self.cut * self.fitted_values / max(1, self.values)))

    def histograms(self) -> tuple[Floats, Floats]:
        # Small levels share bins in their own order: ranked by count, those that were lucky at fit would lie together.
        least = _BIN_SHARE * self.fitted_values
        large = self.counts >= least
        groups = np.where(large, large.cumsum() - 1, large.sum() + (self.counts * ~large).cumsum() // least)
        others = np.clip(self.bins[-1] * self.fitted_values / self.values, self.rare, self.usual_others)
        kept = self.counts - self.marginal * ((others - self.rare) / max(1, self.marginal.sum()))
        fitted, new = (np.bincount(groups.astype(np.intp), counts) for counts in (kept, self.bins[:-1]))
        return np.append(fitted, others), np.append(new, self.bins[-1]).astype(np.float64)

    def value_findings(self) -> Iterator[Finding]:
        # The words of one row go together, so they are weaker evidence than as many rows.
        return (Finding(evidence / math.sqrt(self.per_row), text) for evidence, text in self._differences())

    def _differences(self) -> Iterator[Finding]:
        for label, count in self.strangers.most_common(1):
            known = "was rare or absent at fit" if self.rare else "the fit never met"
            for evidence, text in self._rise(self.cut, count, COMMON, f"hold {show(label)}, which {known}"):
                yield Finding(evidence - math.log1p(self.usual_others), text)  # it is the luckiest of many
        yield from self._rise(
            self.usual_others, self.bins[-1], LARGE_RISE, f"hold {self.noun} that are no fitted level"
        )
        usual, held = self.fitted_values - self.usual_others, self.values - self.bins[-1]
        if usual >= COMMON / 4 * self.fitted_values and held / self.values <= usual / self.fitted_values / 10:
            evidence = share_evidence(usual, self.fitted_values, held, self.values).item()
            yield Finding(evidence, f"hardly any of the {self.noun} are fitted levels")
        before, after = self.counts / self.fitted_values, self.bins[:-1] / self.values
        for level in np.flatnonzero((before >= COMMON) & (after <= before / 10)).tolist():
            evidence = share_evidence(self.counts[level], self.fitted_values, self.bins[level], self.values).item()
            yield Finding(
                evidence - math.log(np.count_nonzero(before >= COMMON / 4)),
                f"{show(self.levels[level])} fell from {before[level]:.0%} of the {self.noun} to {after[level]:.0%}",
            )
        yield from shifted(*self.histograms(), f"the {self.noun}' shares")
