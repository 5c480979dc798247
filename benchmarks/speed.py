"""Times `fit_transform` beside its peers, in milliseconds.

python -m benchmarks.speed [main] [other] [--only WORD]
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

import pandas_nnstd as nnstd
from benchmarks import peers, shapes
from benchmarks.timing import best_ms, header, row
from pandas_nnstd.arrays import run


def check(job: peers.Job, encoded: pd.DataFrame) -> None:
    """The output must be right before it is timed."""
    expected = peers.by_hand(job)
    for name in [*job.numbers, *job.typed, *job.dates]:
        if f"{name}__z" in encoded:
            assert_allclose(encoded[f"{name}__z"], expected[name].fillna(0), atol=1e-4)
    outputs = encoded.nnstd.spec.describe()["outputs"]
    for name in job.labels:
        assert_array_equal(encoded[outputs[name]].nnstd.inverse_transform()[name].isna(), job.frame[name].isna())
        codes, _ = pd.factorize(job.frame[name])
        # Rows share a label exactly when they share their outputs.
        mixed = encoded[outputs[name]].to_numpy(float) @ np.sqrt(np.arange(2, len(outputs[name]) + 2) + np.pi)
        assert_array_equal(pd.factorize(np.where(codes < 0, np.nan, mixed.round(9)))[0], codes)


def floor(shape: tuple[int, int]) -> np.ndarray:
    """Just fill an output of that size, on the same threads."""
    block = np.empty(shape[0] * shape[1], np.float32)
    run(lambda part: part.fill(1), np.array_split(block, 8), block.size // 8)
    return block


def compare(tables: dict[str, Callable[[], peers.Job]], with_sklearn: bool) -> None:
    others = [peers.by_hand, peers.with_polars] + [peers.with_sklearn] * with_sklearn
    header("table", "nnstd", "pandas", "polars", *["scikit-learn"] * with_sklearn, "floor", "lead over the fastest")
    leads = []
    for name, make in tables.items():
        job = make()
        encoded = job.frame.nnstd.fit_transform()
        check(job, encoded)
        calls = [job.frame.nnstd.fit_transform, *(partial(peer, job) for peer in others), partial(floor, encoded.shape)]
        del encoded
        times = best_ms(*calls)
        leads.append(min(times[1:-1]) / times[0])
        row(name, *times, f"{leads[-1]:.2f}x")
    print(f"\nGeometric mean {geometric_mean(leads):.2f}x, least {min(leads):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["main", "other"])
    parser.add_argument("--only", default="", help="only the tables with this in their name")
    parser.add_argument("--no-sklearn", action="store_true", help="leave out the slowest peer")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", nnstd.NnstdWarning)
    for name in arguments.sets:
        tables = {"main": shapes.MAIN, "other": shapes.OTHER}[name]
        if chosen := {key: make for key, make in tables.items() if arguments.only in key}:
            compare(chosen, with_sklearn=name == "main" and not arguments.no_sklearn)


if __name__ == "__main__":
    main()
