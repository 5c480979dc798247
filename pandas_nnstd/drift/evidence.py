"""Whether two samples' counts differ by more than chance. Both samples are taken to be noisy.

Evidence is minus the log of a bound on the chance of so large a difference: 7 is about one in a thousand.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from pandas_nnstd.arrays import Floats

_LEAST_SHARE = 1e-4


def _log_likelihood_ratio(counts: Floats) -> Floats:
    """Half the G statistic of tables whose first axis is the sample, and whose second is the bin."""
    expected = counts.sum(axis=0) * counts.sum(axis=1, keepdims=True) / counts.sum(axis=(0, 1))
    ratios = np.divide(counts, expected, out=np.ones_like(counts), where=counts > 0)
    return np.asarray((counts * np.log(ratios)).sum(axis=(0, 1)))


def share_evidence(fitted: ArrayLike, fitted_rows: float, new: ArrayLike, new_rows: float | Floats) -> Floats:
    """That `new` of `new_rows` is another share than `fitted` of `fitted_rows`, for each pair of counts."""
    before, after = np.broadcast_arrays(np.minimum(fitted, fitted_rows), new)
    return _log_likelihood_ratio(np.array([[before, fitted_rows - before], [after, new_rows - after]], np.float64))


def shape_evidence(fitted: Floats, new: Floats) -> float:
    """That two histograms differ: over all bins, or in one of them."""
    freedom, overall = np.count_nonzero(fitted + new) - 1, 0.0
    statistic = 2 * float(_log_likelihood_ratio(np.array([fitted, new], np.float64)))
    if statistic > freedom > 0:  # Chernoff's bound on the tail of chi-squared
        overall = (statistic - freedom - freedom * math.log(statistic / freedom)) / 2
    return max(overall, share_evidence(fitted, fitted.sum(), new, new.sum()).max() - math.log(len(fitted)))


def stability_index(fitted: Floats, new: Floats) -> float:
    """The population stability index. Each side gets one more row, spread as both are, so that no bin is empty."""
    both = (fitted / fitted.sum() + new / new.sum()) / 2
    before, after = (np.maximum((counts + both) / (counts.sum() + 1), _LEAST_SHARE) for counts in (fitted, new))
    return float((after - before) @ np.log(after / before))
