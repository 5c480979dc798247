"""The `gain` setting: a factor on a coding's outputs. It sets how fast a network learns from them."""

from numbers import Real

from pandas_nnstd.errors import NnstdError, show


def checked_gain(gain: object) -> float:
    if isinstance(gain, bool) or not isinstance(gain, Real) or not 1e-6 <= (number := float(gain)) <= 1e6:
        raise NnstdError(f"gain must be a number from 0.000001 to 1,000,000, not {show(gain)}.")
    return number
