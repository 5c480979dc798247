"""The tables that the speed benchmarks run on."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.peers import Job
from benchmarks.sweep import load

LEVELS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 30)
MILLION = 1_000_000


def table(
    rows: int, numbers: int, labels: int, dtype: Any = "str", levels: int | None = None, word: str = "level_"
) -> Job:
    rng = np.random.default_rng(0)
    columns: dict[str, Any] = {f"n{at}": rng.normal(10 * at, 1 + at, rows) for at in range(numbers)}
    for at in range(labels):
        names = np.array([f"{word}{level}" for level in range(levels or LEVELS[at % len(LEVELS)])], object)
        columns[f"t{at}"] = pd.Series(rng.choice(names, rows), dtype=dtype)
    return Job(pd.DataFrame(columns), list(columns)[:numbers], list(columns)[numbers:])


def unshared_objects(rows: int) -> Job:
    """Each cell a string object of its own. `read_csv` and `rng.choice` give cells that share them."""
    job = table(rows, 10, 10)
    return job._replace(frame=job.frame.astype(dict.fromkeys(job.labels, object)))


def with_gaps(rows: int) -> Job:
    job = table(rows, 10, 10)
    return job._replace(frame=job.frame.mask(np.random.default_rng(1).random(job.frame.shape) < 0.1), gaps=True)


def integers(rows: int) -> Job:
    job = table(rows, 20, 0)
    return job._replace(frame=(job.frame * 10).astype("int64"))


def cents(rows: int) -> Job:
    job = table(rows, 20, 0)
    return job._replace(frame=job.frame.round(2))


def dates(rows: int) -> Job:
    job, rng = table(rows, 5, 0), np.random.default_rng(1)
    days = {f"d{at}": pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 3000, rows), "D") for at in range(5)}
    return job._replace(frame=job.frame.assign(**days), dates=tuple(days))


def typed(rows: int, template: str) -> Job:
    frame = (table(rows, 5, 0).frame.abs() * 1000).map(template.format).astype("str")
    return Job(frame, [], [], typed=tuple(frame), prices="$" in template)


def real(package: str, name: str) -> Job:
    """As `read_csv` gives it, less the text of over 64 labels, for which the peers have no answer."""
    frame = pd.read_csv(io.StringIO(load(package, name).to_csv(index=False)))
    numbers = list(frame.select_dtypes("number"))
    labels = [each for each in frame if each not in numbers and frame[each].nunique() <= 64]
    frame = frame[numbers + labels].copy()
    return Job(frame, numbers, labels, gaps=bool(frame.isna().any(axis=None)))


MAIN: dict[str, Callable[[], Job]] = {
    "1,000,000 x (10 + 10), str": lambda: table(MILLION, 10, 10),
    "the same, category": lambda: table(MILLION, 10, 10, "category"),
    "the same, object": lambda: table(MILLION, 10, 10, object),
    "1,000,000 x (50 + 0)": lambda: table(MILLION, 50, 0),
    "50,000 x (10 + 10)": lambda: table(50_000, 10, 10),
    "1,000 x (10 + 10)": lambda: table(1000, 10, 10),
    "2,000 x (2,000 + 200)": lambda: table(2000, 2000, 200),
}
_VARIED: dict[str, Callable[[int], Job]] = {
    "10% gaps": with_gaps,
    "integers": integers,
    "cents": cents,
    "60 levels": lambda rows: table(rows, 0, 5, levels=60),
    "long non-ASCII labels": lambda rows: table(rows, 5, 5, word="Überörtliche Straßenbauverwaltung 東京都 "),
    "unshared objects": unshared_objects,
    "dates": dates,
    "numbers as text": lambda rows: typed(rows, "{:.2f}"),
    "prices as text": lambda rows: typed(rows, "${:,.2f}"),
}
_REAL = (
    "ggplot2/diamonds",
    "modeldata/ames",
    "nycflights13/flights",
    "AER/Fertility",
    "openintro/loans_full_schema",
    "carData/GSSvocab",
    "ISLR/Caravan",
    "palmerpenguins/penguins",
)
OTHER: dict[str, Callable[[], Job]] = {
    **{
        f"{name}, {rows:,} rows": lambda make=make, rows=rows: make(rows)
        for name, make in _VARIED.items()
        for rows in (200, MILLION)
    },
    **{name: lambda name=name: real(*name.split("/")) for name in _REAL},
}
