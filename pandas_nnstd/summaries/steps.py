"""The step that all of a column's values share: 1,000, 1, 0.01, a day. The inverse rounds to it."""

from typing import Any

import numpy as np

from pandas_nnstd.arrays import Array, Floats

# Each step is a whole multiple of the next, so that the step of two pieces is the smaller of theirs.
NUMBER_STEPS = tuple(float(f"1e{power}") for power in range(6, -7, -1))
TIME_STEPS = (86_400.0, 3600.0, 1800.0, 900.0, 60.0, 1.0, 1e-3)
NO_STEP = 0.0
_PROBE = 32


def nearest_step(values: Floats, step: float) -> Floats:
    # 7 / 100 is the float that "0.07" reads as; 7 * 0.01 is not.
    return np.rint(values / step) * step if step >= 1 else np.rint(values * round(1 / step)) / round(1 / step)


def _off_step(values: Floats, steps: Floats | float, epsilon: float) -> Array:
    """False for NaN, and for a value that arithmetic left a hair beside a step."""
    scaled = values / steps
    off = np.abs(scaled - np.rint(scaled))
    return off > np.abs(scaled, out=scaled) * (2 * epsilon) if off.any() else off.astype(bool)


def shared_steps(block: Floats, steps: tuple[float, ...], source: np.dtype[Any]) -> list[float]:
    """The largest of `steps` for each row of `block`. A few values propose it, and all of them confirm it."""
    whole = source.kind != "f"
    epsilon = float(np.finfo(np.float64 if whole else source).eps)
    found = [NO_STEP] * len(block)
    probe = block[:, :_PROBE]
    rows = np.flatnonzero(~_off_step(probe, steps[-1], epsilon).any(axis=1))
    if not len(rows):
        return found
    proposed = _off_step(probe[rows, None], np.array(steps)[:, None], epsilon).any(axis=2).argmin(axis=1)
    for row, first in zip(rows.tolist(), proposed.tolist(), strict=True):
        for step in steps[first:]:
            if (whole and step == 1) or not _off_step(block[row], step, epsilon).any():
                found[row] = step
                break
    return found
