"""Batch Adaline in closed form.

Each epoch multiplies the error along an eigenvector of the Gram matrix by 1 - rate * eigenvalue.
So one decomposition gives the cost and the weights after any number of epochs, at any rate.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pandas_nnstd.arrays import Floats

_COLLINEAR = 1e-11  # a singular value this far below the largest, with all columns at one length, is rounding
_BLURRED = 1e-7  # singular values this far below the largest have lost half their digits
_LOG_RANGE = 700.0  # about that of float64
_EXACT_EPOCHS = 1e12
_TALL = 50  # rows per column


def triangle(blocks: Iterable[Floats]) -> Floats:
    """R of the QR decomposition of the stacked blocks. Their Gram matrix alone would square the rounding error."""
    folded: Any = None
    for block in blocks:
        block = _shrink(block) if len(block) > _TALL * block.shape[1] else block
        folded = np.linalg.qr(block if folded is None else np.vstack([folded, block]), mode="r")
    return np.asarray(folded)


def _shrink(block: Floats) -> Floats:
    """A square matrix with a tall block's Gram matrix. It takes three matrix products, where QR takes two a column.

    The first Gram matrix serves only to turn the columns apart, so that the second loses no small direction.
    """
    lengths, _, turn = _correlations(block)
    turned_lengths, values, vectors = _correlations(block @ (turn / np.where(lengths > 0, lengths, 1)[:, None]))
    return np.asarray((np.sqrt(values.clip(0))[:, None] * vectors.T * turned_lengths) @ turn.T * lengths)


def _correlations(block: Floats) -> tuple[Floats, Floats, Floats]:
    """The columns' lengths, and the eigenvalues and eigenvectors of their Gram matrix at length 1."""
    gram = block.T @ block
    lengths = np.sqrt(gram.diagonal())
    divisors = np.where(lengths > 0, lengths, 1)
    values, vectors = np.linalg.eigh(gram / divisors / divisors[:, None])
    return lengths, values, vectors


def _span(design: Floats) -> Floats:
    """A basis of a triangle's columns. All are set to one length, so that a small unit is not taken for rounding."""
    lengths = np.linalg.norm(design, axis=0)
    scaled = design / np.where(lengths > 0, lengths, 1)
    spread = np.linalg.svd(scaled, compute_uv=False)
    rank = int(np.count_nonzero(spread > _COLLINEAR * spread[0]))
    return np.eye(len(design), rank) if rank == len(spread) else np.linalg.svd(scaled).U[:, :rank]


def _graded_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """An SVD whose small values stay accurate beside a column of timestamps: they are found again without the rest."""
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    small = values < _BLURRED * values[0]
    if small.any():
        inner_left, values[small], inner_right = _graded_svd(left[:, small].T @ matrix @ right[small].T)
        left[:, small], right[small] = left[:, small] @ inner_left, inner_right @ right[small]
    return left, values, right


class Adaline:
    """Training from zero weights, given the `triangle` of `inputs` columns (the bias first) and then the targets."""

    def __init__(self, folded: Floats, inputs: int) -> None:
        design, targets = folded[:, :inputs], folded[:, inputs:]
        basis = _span(design)
        left, self._singular, self._directions = _graded_svd(basis.T @ design)
        self._projections = left.T @ (basis.T @ targets)
        self._gaps = (self._projections**2).sum(axis=1) / 2  # what each direction adds to the cost at the start
        self._eigenvalues = self._singular**2
        self.least_cost = float(((targets - basis @ (basis.T @ targets)) ** 2).sum() / 2)
        if self._gaps.sum() < _COLLINEAR**2 * self.least_cost:  # zero weights are already the best
            self._gaps[:] = 0
        self.start_cost = self.least_cost + float(self._gaps.sum())
        self.max_stable_rate = float(2 / self._eigenvalues.max())
        with np.errstate(over="ignore", divide="ignore"):
            full_rank = len(self._singular) == inputs
            self.condition_number = float(self._eigenvalues.max() / self._eigenvalues.min()) if full_rank else np.inf

    def _log_factors(self, rates: ArrayLike) -> Floats:
        """log |1 - rate * eigenvalue|, exact even where the product is far below the spacing of floats near 1."""
        with np.errstate(all="ignore"):
            steps = np.multiply.outer(rates, self._eigenvalues)
            return np.asarray(np.log1p(np.where(steps < 1, -steps, steps - 2)).clip(-_LOG_RANGE, _LOG_RANGE))

    def _gap(self, log_factors: Floats, epochs: Floats) -> Floats:
        moving = self._gaps > 0
        with np.errstate(over="ignore", under="ignore"):
            return np.asarray(np.exp(2 * epochs[..., None] * log_factors[..., moving]) @ self._gaps[moving])

    def costs(self, rate: float, epochs: ArrayLike) -> Floats:
        """The cost after each of `epochs`. It is infinite once a diverging run has left the range of floats."""
        return self.least_cost + self._gap(self._log_factors(rate), np.asarray(epochs, np.float64))

    def weights(self, rate: float, epochs: int) -> Floats:
        """A row per input and a column per target, for a stable rate."""
        logs = self._log_factors(rate) * epochs
        flipped = (rate * self._eigenvalues > 1) & bool(epochs % 2)
        with np.errstate(under="ignore"):
            done = np.where(flipped, 1 + np.exp(logs), -np.expm1(logs))
        return np.asarray(self._directions.T @ ((done / self._singular)[:, None] * self._projections))

    def _crossings(self, rates: Floats, tolerance: float) -> Floats:
        """When the cost comes within `tolerance`, in fractional epochs. At a stable rate it only ever falls."""
        log_factors, goal = self._log_factors(rates), tolerance * self._gaps.sum()
        low, high = np.full(len(rates), -10.0), np.full(len(rates), _LOG_RANGE)
        for _ in range(60):
            middle = (low + high) / 2
            within = self._gap(log_factors, np.exp(middle)) <= goal
            low, high = np.where(within, low, middle), np.where(within, middle, high)
        return np.where((high < _LOG_RANGE) & (rates <= self.max_stable_rate), np.exp(high), np.inf)

    def epochs_needed(self, rates: Floats, tolerance: float) -> Floats:
        """The first epoch after which the cost is within `tolerance` of the way to its minimum, or infinity."""
        epochs = np.ceil(self._crossings(rates, tolerance))
        earlier = np.where(epochs < _EXACT_EPOCHS, np.maximum(epochs - 1, 1), 1)
        within = self._gap(self._log_factors(rates), earlier) <= tolerance * self._gaps.sum()
        return np.where(within & (epochs < _EXACT_EPOCHS), earlier, epochs)

    def best(self, tolerance: float) -> tuple[float, float]:
        """The quickest stable rate, and its epochs."""
        # After any number of epochs the cost is convex in the rate, so there is one valley to close in on.
        # It lies in the upper half of the stable range, often a hair below the limit.
        near, far = 1e-12, 0.5
        for _ in range(8):
            margins = np.geomspace(far, near, 13)
            rates = self.max_stable_rate * (1 - margins)
            at = int(self._crossings(rates, tolerance).argmin())
            far, near = margins[max(at - 1, 0)], margins[min(at + 1, len(margins) - 1)]
        return float(rates[at]), float(self.epochs_needed(rates[at : at + 1], tolerance)[0])
