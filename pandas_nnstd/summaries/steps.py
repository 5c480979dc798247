"""The step that all of a column's values share: 1,000, 1, 0.01, a day. The inverse rounds to it."""

from typing import Any

import numpy as np

from pandas_nnstd.arrays import Array, Floats

# Each step is a whole multiple of the next, so that the step of two pieces is the smaller of theirs.
NUMBER_STEPS = tuple(float(f"1e{power}") for power in range(6, -7, -1))
TIME_STEPS = (86_400.0, 3600.0, 1800.0, 900.0, 60.0, 1.0, 1e-3)
NO_STEP = 0.0
_PROBE = 16
_EPSILON = {2: 2.0**-10, 4: 2.0**-23, 8: 2.0**-52}  # by the bytes in a float


def nearest_step(values: Floats, step: float) -> Floats:
    if step == 1:
        return np.rint(values)
    # 7 / 100 is the float that "0.07" reads as; 7 * 0.01 is not.
    there, back, factor = (np.divide, np.multiply, step) if step > 1 else (np.multiply, np.divide, round(1 / step))
    steps: Floats = there(values, factor)
    back(np.rint(steps, out=steps), factor, out=steps)
    return steps


def _off_step(values: Floats, steps: Floats | float, epsilon: float) -> Array:
    """Whether any value along the last axis is off its step, by more than the hair that arithmetic leaves."""
    nearest = nearest_step(values, steps) if isinstance(steps, float) else np.rint(values / steps) * steps
    unequal = nearest != values
    if unequal.any() and (unequal := unequal & (values == values)).any():
        unequal = np.abs(nearest - values) > np.abs(values) * (2 * epsilon)
    return np.asarray(unequal.any(axis=-1))


def shared_steps(block: Floats, largest: Floats, steps: tuple[float, ...], source: np.dtype[Any]) -> list[float]:
    """The largest of `steps` for each row of `block`. A few values propose it, and all of them confirm it."""
    whole = source.kind != "f"
    epsilon = _EPSILON.get(source.itemsize, 0.0) * (not whole)
    steps = steps[: steps.index(1) + 1] if whole else steps
    found = np.full(len(block), 1.0 if whole else NO_STEP)
    probe = np.concatenate([block[:, :_PROBE], largest[:, None]], axis=1)  # the first values may all be 0
    rows = np.flatnonzero(~_off_step(probe, steps[-1 - whole], epsilon))
    if len(rows):
        trying = _off_step(probe[rows, None], np.array(steps)[:, None], epsilon).argmin(axis=1)
        while (at := trying.min()) < len(steps) - whole:
            tried = np.flatnonzero(trying == at)
            values = block if len(tried) == len(block) else block[rows[tried]]
            failed = _off_step(values, steps[at], epsilon)
            found[rows[tried[~failed]]] = steps[at]
            trying[tried] = np.where(failed, at + 1, len(steps))
    return list(found.tolist())
