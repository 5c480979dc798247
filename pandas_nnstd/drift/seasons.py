"""What a column did within stretches of the fitted time, so that a season is not taken for drift."""

import math

import numpy as np

from pandas_nnstd.arrays import Floats
from pandas_nnstd.drift.evidence import share_evidence
from pandas_nnstd.records import NotNegative, Record, Share

_WIDTHS = (1, 3, 9, 27, 81)  # of a stretch, in spans. A short one shows a sharp change, and a long one a slight one
_EVIDENCE = 4  # beyond what the luckiest of all stretches would have. A check needs more, so it finds none of these
_DIGITS = 6


class Seasons(Record, frozen=True, kw_only=True):
    """The highest share of `missing` rows, and for each bin of a tally how often the other rows fell in it."""

    missing: Share
    lowest: list[NotNegative]
    highest: list[NotNegative]

    def merge(self, later: "Seasons") -> "Seasons":
        """`later` may have more bins, which were empty before."""
        lowest, highest = (np.pad(each, (0, len(later.lowest) - len(each))) for each in (self.lowest, self.highest))
        return Seasons(
            missing=max(self.missing, later.missing),
            lowest=np.minimum(lowest, later.lowest).tolist(),
            highest=np.maximum(highest, later.highest).tolist(),
        )


def seasons_of(rows: Floats, missing: Floats, bins: Floats) -> Seasons:
    """From the counts in each span of time. `bins` has a row for each span."""
    present = rows - missing
    most_missing = _extremes(missing[:, None], rows, rows)[1].item()
    lowest, highest = _extremes(bins, present, bins.sum(axis=1))
    return Seasons(missing=min(most_missing, 1.0), lowest=lowest.tolist(), highest=highest.tolist())


def _extremes(counts: Floats, rows: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """The counts for each of `rows`, over all the time and in those stretches that differ by more than chance."""
    totals = counts.sum(axis=0)
    rates = [totals[None] / max(1, rows.sum())]
    running = np.vstack([np.zeros(counts.shape[1] + 2), np.column_stack([rows, trials, counts])]).cumsum(axis=0)
    for width in (width for width in _WIDTHS if width < len(counts) and trials.any()):
        sums = (running[width:] - running[:-width])[:: math.ceil(width / 3)]
        sums = sums[sums[:, 1] > 0]
        evidence = share_evidence(totals, trials.sum(), sums[:, 2:], sums[:, 1:2]).max(axis=1, initial=0)
        unusual = sums[evidence > _EVIDENCE + math.log(len(counts) / width)]
        rates.append(unusual[:, 2:] / unusual[:, :1])
    found = np.vstack(rates)
    return found.min(axis=0).round(_DIGITS), found.max(axis=0).round(_DIGITS)
