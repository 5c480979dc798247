"""What a column did within stretches of the fitted time, so that a season is not taken for drift."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from pandas_nnstd.arrays import Floats
from pandas_nnstd.drift.evidence import share_evidence
from pandas_nnstd.records import Count, NotNegative, Record, Share

WHOLE_TIME = 2**62  # as the rows of a stretch, which any batch may be like
_EVIDENCE = 4  # beyond what the luckiest of all stretches would have. A check needs more, so it finds none of these
_SHORTER = 4  # a batch may be like stretches with so many times fewer rows, since it seldom lines up with any
_DIGITS = 6


class Season(Record, frozen=True, kw_only=True):
    """Of the stretches with about so many `rows`.

    It has their highest share of `missing` rows, and for each bin of a tally how often their other rows fell in it.
    """

    rows: Count
    missing: Share
    lowest: list[NotNegative]
    highest: list[NotNegative]

    def nearest(self, rates: Floats) -> Floats:
        """What one bin has too much goes to the others, as far as they have room."""
        within = np.clip(rates, self.lowest, self.highest)
        excess = rates.sum() - within.sum()
        room = np.subtract(self.highest if excess > 0 else self.lowest, within)
        return np.asarray(within + room * min(1, excess / room.sum())) if room.any() else within


Seasons: TypeAlias = Sequence[Season]


def allowed(seasons: Seasons, rows: float) -> Season:
    """All that the fitted time did for as long as `rows` rows. A later season may have more bins than an earlier."""
    like, bins = [each for each in seasons if each.rows * _SHORTER >= rows], max(len(each.lowest) for each in seasons)
    return Season(
        rows=min(each.rows for each in like),
        missing=max(each.missing for each in like),
        lowest=np.min([np.pad(each.lowest, (0, bins - len(each.lowest))) for each in like], axis=0).tolist(),
        highest=np.max([np.pad(each.highest, (0, bins - len(each.highest))) for each in like], axis=0).tolist(),
    )


def merged(seasons: Seasons) -> list[Season]:
    """One for each length, with all that are longer. Lengths are powers of two, so this stays short."""
    found: list[Season] = []
    for rows in sorted({each.rows for each in seasons}, reverse=True):
        season = allowed(seasons, rows * _SHORTER)
        if not found or any(
            getattr(season, each) != getattr(found[-1], each) for each in ("missing", "lowest", "highest")
        ):
            found.append(season)
    return found


def seasons_of(rows: Floats, missing: Floats, bins: Floats) -> Iterator[Season]:
    """From the counts in each span of time, first for all of it. `bins` has a row for each span."""
    running = np.vstack([np.zeros(bins.shape[1] + 2), np.column_stack([rows, missing, bins])]).cumsum(axis=0)
    whole = running[-1:]
    yield _season(whole, rows.sum())
    for width in 2 ** np.arange(max(0, (len(rows) - 1).bit_length())):
        stretches = (running[width:] - running[:-width])[:: math.ceil(width / 3)]
        unusual = _evidence(whole[0], stretches) > _EVIDENCE + math.log(len(rows) / width)
        if unusual.any():
            yield _season(stretches[unusual], rows.sum() * width / len(rows))


def _evidence(whole: Floats, stretches: Floats) -> Floats:
    """That each stretch differs from the whole. Each has its rows, the missing ones, and those in each bin."""
    values = np.maximum(stretches[:, 2:].sum(axis=1, keepdims=True), 1e-9)
    in_bins = share_evidence(whole[2:], max(1, whole[2:].sum()), stretches[:, 2:], values).max(axis=1)
    in_missing = share_evidence(whole[1], whole[0], stretches[:, 1], np.maximum(stretches[:, 0], 1e-9))
    return np.asarray(np.maximum(in_bins, in_missing))


def _season(stretches: Floats, length: float) -> Season:
    rows, missing = stretches[:, 0], stretches[:, 1]
    filled = stretches[rows > missing] if (rows > missing).any() else stretches
    rates = (filled[:, 2:] / np.maximum(filled[:, :1] - filled[:, 1:2], 1)).round(_DIGITS)
    return Season(
        rows=2 ** round(math.log2(max(1, length))),
        missing=round(float((missing / np.maximum(rows, 1)).max()), _DIGITS),
        lowest=rates.min(axis=0).tolist(),
        highest=rates.max(axis=0).tolist(),
    )
