"""The alternatives, each written as a skilled user would: a pandas frame in, a standardized float32 frame out.

Unlike the product, each is told which columns are numbers, labels, dates and numbers typed as text.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


class Job(NamedTuple):
    frame: pd.DataFrame
    numbers: list[str]
    labels: list[str]
    dates: tuple[str, ...] = ()
    typed: tuple[str, ...] = ()  # numbers as text
    prices: bool = False  # whether those have a $ and commas
    gaps: bool = False


def _pandas_numbers(job: Job) -> pd.DataFrame:
    numbers = job.frame[job.numbers]
    for name in job.typed:
        text = job.frame[name].str.lstrip("$").str.replace(",", "") if job.prices else job.frame[name]
        numbers[name] = text.astype("float64[pyarrow]").astype(float)
    for name in job.dates:
        numbers[name] = job.frame[name].astype("int64")
    return numbers


def by_hand(job: Job) -> pd.DataFrame:
    numbers = _pandas_numbers(job)
    parts = [((numbers - numbers.mean()) / numbers.std(ddof=0)).astype("float32")]
    if job.gaps:
        parts = [parts[0].fillna(0), job.frame.isna().astype("float32").add_suffix("_missing")]
    if job.labels:
        parts.append(pd.get_dummies(job.frame[job.labels], dtype="float32", drop_first=True))
    for name in job.dates:
        when = job.frame[name].dt
        angles = {"year": when.day_of_year * (2 * np.pi / 365.25), "week": when.day_of_week * (2 * np.pi / 7)}
        waves = {f"{name}_{k}_{f.__name__}": f(angle) for k, angle in angles.items() for f in (np.sin, np.cos)}
        parts.append(pd.DataFrame(waves, dtype="float32"))
    return pd.concat(parts, axis=1)


def with_polars(job: Job) -> pd.DataFrame:
    frame = pl.from_pandas(job.frame)
    if job.gaps:
        frame = frame.with_columns(pl.all().is_null().name.suffix("_missing"))
    if job.typed:
        text = pl.col(job.typed)
        text = text.str.strip_prefix("$").str.replace_all(",", "", literal=True) if job.prices else text
        frame = frame.with_columns(text.cast(pl.Float64))
    if job.dates:
        when = pl.col(job.dates).dt
        angles = {"year": when.ordinal_day() * (2 * np.pi / 365.25), "week": when.weekday() * (2 * np.pi / 7)}
        waves = [getattr(angle, f)().name.suffix(f"_{k}_{f}") for k, angle in angles.items() for f in ("sin", "cos")]
        frame = frame.with_columns(*waves, when.epoch())
    if names := [*job.numbers, *job.typed, *job.dates]:
        numbers = pl.col(names)
        scores = (numbers - numbers.mean()) / numbers.std(ddof=0)
        frame = frame.with_columns(scores.fill_null(0) if job.gaps else scores)
    if job.labels:
        frame = frame.to_dummies(job.labels, drop_first=True)
    return frame.cast(pl.Float32).to_pandas()


def column_transformer(job: Job) -> ColumnTransformer:
    scaler = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()) if job.gaps else StandardScaler()
    one_hot = OneHotEncoder(drop="first", sparse_output=False, dtype=np.float32)
    steps = [("numbers", scaler, job.numbers), ("labels", one_hot, job.labels)]
    return ColumnTransformer(steps).set_output(transform="pandas")


def with_sklearn(job: Job) -> pd.DataFrame:
    return column_transformer(job).fit_transform(job.frame).astype("float32")
