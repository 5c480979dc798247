"""Times each thing that users call, on a small and a large table, then memory, scaling and start-up.

python -m benchmarks.interfaces [calls] [tuned] [scaling] [startup]
"""

import argparse
import compileall
import multiprocessing
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from benchmarks import peers, shapes
from benchmarks.shapes import MILLION
from benchmarks.timing import best_ms, header, peak_extra_mb, row

Call = Callable[[], object]


def _calls(job: peers.Job) -> Iterator[tuple[str, Call, Call | None]]:
    """Each call, with scikit-learn's or torch's way to do the same where there is one."""
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    from pandas_nnstd.sklearn import Standardizer
    from pandas_nnstd.torch import dataset

    frame, theirs = job.frame, peers.column_transformer(job).fit(job.frame)
    encoded, their_output = frame.nnstd.fit_transform(), theirs.transform(frame)
    spec, first, record = encoded.nnstd.spec, frame[:1], frame.iloc[0].to_dict()
    assert_frame_equal(encoded.nnstd.inverse_transform(), frame, atol=1e-4)
    assert_array_equal(spec.transform_row(record), encoded.iloc[0])
    steps = [(step, their_output.iloc[:, theirs.output_indices_[name]]) for name, step, _ in theirs.transformers_]
    target = job.labels[-1]
    supervised = frame.nnstd.fit_transform(target=target)
    features, scores = supervised.nnstd.xy()
    their_target = peers.OneHotEncoder(sparse_output=False).fit(frame[[target]])
    tensors = TensorDataset(torch.from_numpy(features), torch.from_numpy(scores))

    def epoch(data: torch.utils.data.Dataset[object]) -> int:
        return sum(1 for _ in DataLoader(data, batch_size=256, shuffle=True))

    yield "fit", frame.nnstd.fit, lambda: peers.column_transformer(job).fit(frame)
    yield "transform", lambda: frame.nnstd.transform(spec), lambda: theirs.transform(frame)
    yield "xy", encoded.nnstd.xy, lambda: np.ascontiguousarray(their_output.to_numpy(np.float32))
    yield "inverse_transform", encoded.nnstd.inverse_transform, lambda: [s.inverse_transform(o) for s, o in steps]
    yield "transform_row", lambda: spec.transform_row(record), lambda: theirs.transform(first)
    yield "decode", lambda: supervised.nnstd.spec.decode(scores), lambda: their_target.inverse_transform(scores)
    yield "Standardizer", lambda: Standardizer().fit_transform(frame), lambda: peers.with_sklearn(job)
    yield "a DataLoader epoch", partial(epoch, dataset(supervised)), partial(epoch, tensors)
    yield "fit_transform, tuned", lambda: frame.nnstd.fit_transform(preset="tuned"), None
    yield "check", lambda: frame.nnstd.check(spec), None
    yield "convergence", lambda: frame.nnstd.convergence(job.labels[0]), None
    yield "Spec.from_json", partial(nnstd.Spec.from_json, spec.to_json().encode()), None


def calls() -> None:
    header("call", "table", "nnstd, ms", "scikit-learn or torch, ms", "lead")
    for size in ((200, 10, 10), (MILLION, 10, 10), (2000, 1000, 100)):
        for name, ours, theirs in _calls(shapes.table(*size)):
            times = best_ms(ours, *[theirs] * (theirs is not None))
            rest = (times[1], f"{times[1] / times[0]:.1f}x") if theirs else ("", "")
            row(name, "{:,} x ({:,} + {})".format(*size), times[0], *rest)
    frame = shapes.table(200_000, 10, 10).frame
    expected = frame.nnstd.fit_transform()
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(frame.nnstd.transform, [expected.nnstd.spec] * 16):
            assert_frame_equal(result, expected, check_exact=True)
    print("\nOne spec on 8 threads at once: all 16 results equal the single call's.")


def tuned() -> None:
    from skrub import SquashingScaler, TableVectorizer

    frame = shapes.table(MILLION, 10, 10).frame
    ours, theirs = best_ms(
        lambda: frame.nnstd.fit_transform(preset="tuned"),
        lambda: TableVectorizer(numeric=SquashingScaler()).fit_transform(frame),
    )
    header("table", "tuned, ms", "skrub, ms", "lead")
    row("1,000,000 x (10 + 10)", ours, theirs, f"{theirs / ours:.1f}x")


def _distinct(rows: int, template: str) -> pd.DataFrame:
    numbers = np.random.default_rng(0).permutation(rows)
    return pd.DataFrame({"x": numbers / 7, "text": pd.Series(numbers / 100).map(template.format).astype("str")})


GROWING: dict[str, Callable[[int], pd.DataFrame]] = {
    "100,000 rows x (10 + 10)": lambda times: shapes.table(100_000 * times, 10, 10).frame,
    "1,000,000 rows x (10 + 10)": lambda times: shapes.table(MILLION * times, 10, 10).frame,
    "2,000 x (1,000 + 100) columns": lambda times: shapes.table(2000, 1000 * times, 100 * times).frame,
    "1,000,000 distinct ids": lambda times: _distinct(MILLION * times, "user-{:.2f}"),
    "1,000,000 distinct prices as text": lambda times: _distinct(MILLION * times, "${:,.2f}"),
}


def _cost(name: str, times: int) -> tuple[float, float, float, float]:
    """Milliseconds on the clock and of CPU outside the kernel, then peak and output megabytes."""
    warnings.simplefilter("ignore", nnstd.NnstdWarning)
    frame = GROWING[name](times)
    frame[:300].nnstd.fit_transform()  # so that libraries' own first-use memory is not counted
    peak = peak_extra_mb(frame.nnstd.fit_transform)
    size = frame.nnstd.fit_transform().memory_usage().sum() / 1e6
    clock, rounds, before = [], 30 // times, os.times().user
    for _ in range(rounds):
        start = time.perf_counter()
        encoded = frame.nnstd.fit_transform()
        clock.append(time.perf_counter() - start)
        del encoded
    return min(clock) * 1000, (os.times().user - before) / rounds * 1000, peak, float(size)


def scaling() -> None:
    header("fit_transform on", "ms", "peak MB", "output MB", "ten times as many: time", "user CPU", "memory")
    for name in GROWING:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            small, large = pool.map(partial(_cost, name), (1, 10))
        row(name, small[0], *small[2:], *(f"{large[at] / small[at]:.1f}x" for at in range(3)))


def startup() -> None:
    compileall.compile_dir(nnstd.__path__[0], quiet=1)  # as pip does on installing
    timed = "import pandas, pyarrow, time; t = time.perf_counter(); import pandas_nnstd; print(time.perf_counter() - t)"
    added = min(float(subprocess.check_output([sys.executable, "-c", timed])) for _ in range(7))
    commands = (["-m", "pandas_nnstd", "--help"], ["-c", "import pandas, pyarrow"])
    times = best_ms(*(partial(subprocess.check_output, [sys.executable, *command]) for command in commands))
    header("import pandas_nnstd adds, ms", "nnstd --help, ms", "Python with pandas and pyarrow, ms")
    row(added * 1000, *times)


def main() -> None:
    parts = {part.__name__: part for part in (calls, tuned, scaling, startup)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for name in parser.parse_args().parts:
        parts[name]()


if __name__ == "__main__":
    main()
