"""How well one fixed network trains under each encoding: python -m benchmarks.quality

Each figure is a test loss over that of scikit-learn's preprocessing on the same split, so lower is better.
LightGBM, which takes the place of both the encoding and the network, is measured beside them.
The typo figure is the test loss with mistyped numbers over the clean test loss. Means are geometric.
"""

import argparse
import hashlib
import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd
import skrub
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import pandas_nnstd as nnstd
from benchmarks.quality_network import train
from benchmarks.quality_tables import GROUPS, Table, load, split, with_typos

BASELINE, TREES = "scikit-learn", "LightGBM"
PEERS = (BASELINE, "skrub", TREES)
Encoder = Callable[[pd.DataFrame], np.ndarray]


class Part(NamedTuple):
    features: pd.DataFrame
    target: np.ndarray


class Task(NamedTuple):
    """What a model may learn from. 0 classes is regression."""

    training: Part
    validation: Part
    classes: int
    seed: int
    time: str | None
    groups: str | None


class Model(NamedTuple):
    loss_on: Callable[[Part], float]
    width: int


def fit_preset(preset: str, task: Task) -> Encoder:
    features, target = task.training
    labelled = features.assign(_target=[f"class {number}" for number in target] if task.classes else target)
    spec = labelled.nnstd.fit(target="_target", preset=preset, time=task.time, groups=task.groups)
    return lambda rows: rows.nnstd.transform(spec, unknown="ignore")[spec.feature_names].to_numpy()


def _dates_as_days(features: pd.DataFrame) -> pd.DataFrame:
    dates = features.select_dtypes("datetime")
    return features.assign(**{name: (dates[name] - pd.Timestamp(0)) / pd.Timedelta(days=1) for name in dates})


def fit_scikit_learn(task: Task) -> Encoder:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    labels = OneHotEncoder(max_categories=100, handle_unknown="infrequent_if_exist", sparse_output=False)
    columns = make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=labels)
    return make_pipeline(FunctionTransformer(_dates_as_days), columns).fit(task.training.features).transform


def fit_skrub(task: Task) -> Encoder:
    """The steps that skrub's own `tabular_pipeline` puts before a model that is not a tree."""
    vectorizer = skrub.TableVectorizer(
        datetime=skrub.DatetimeEncoder(periodic_encoding="spline"), high_cardinality=skrub.StringEncoder(random_state=0)
    )
    steps = vectorizer, SimpleImputer(add_indicator=True), skrub.SquashingScaler(max_absolute_value=5)
    return make_pipeline(*steps).fit(task.training.features).transform


def train_network(fit_encoder: Callable[[Task], Encoder], task: Task) -> Model:
    encode = fit_encoder(task)
    training, validation = ((encode(part.features), part.target) for part in (task.training, task.validation))
    loss_on = train(training, validation, task.classes, task.seed)
    return Model(lambda part: loss_on((encode(part.features), part.target)), training[0].shape[1])


def train_trees(task: Task) -> Model:
    """Up to 1,000 trees, stopped after 30 with no gain on the validation rows."""
    vectorizer = skrub.TableVectorizer(
        low_cardinality=skrub.ToCategorical(), high_cardinality=skrub.StringEncoder(random_state=0)
    ).fit(task.training.features)

    def encode(part: Part) -> pd.DataFrame:
        encoded: pd.DataFrame = vectorizer.transform(part.features)
        return encoded.set_axis(range(encoded.shape[1]), axis=1)  # LightGBM refuses some names

    objective = {0: {"objective": "l2"}, 2: {"objective": "binary"}}.get(
        task.classes, {"objective": "multiclass", "num_class": task.classes}
    )
    booster = lightgbm.train(
        {**objective, "learning_rate": 0.05, "seed": task.seed, "num_threads": 1, "verbosity": -1},
        lightgbm.Dataset(encode(task.training), task.training.target),
        num_boost_round=1000,
        valid_sets=[lightgbm.Dataset(encode(task.validation), task.validation.target)],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )

    def loss_on(part: Part) -> float:
        predicted = booster.predict(encode(part), num_threads=1)
        if task.classes:
            return float(log_loss(part.target, predicted, labels=range(task.classes)))
        return float(mean_squared_error(part.target, predicted))

    return Model(loss_on, booster.num_feature())


MODELS: dict[str, Callable[[Task], Model]] = {
    BASELINE: partial(train_network, fit_scikit_learn),
    "skrub": partial(train_network, fit_skrub),
    TREES: train_trees,
    "classic": partial(train_network, partial(fit_preset, "classic")),
    "tuned": partial(train_network, partial(fit_preset, "tuned")),
}


def tasks(table: Table, rows: int, seeds: int) -> Iterator[tuple[Task, Part]]:
    """For each seed, a task and its test rows."""
    features, target = load(table)
    classes = int(target.max()) + 1 if table.classify else 0
    for seed in range(seeds):
        parts = split(table, features, rows, seed)
        y = target if classes else (target - target[parts[0]].mean()) / target[parts[0]].std()
        training, validation, test = (Part(features.iloc[part], y[part]) for part in parts)
        yield Task(training, validation, classes, seed, table.time, table.groups), test


def score(name: str, task: Task, test: Part) -> dict[str, float]:
    model = MODELS[name](task)
    loss = model.loss_on(test)
    mistyped = with_typos(test.features, task.seed)
    typo = np.nan if mistyped is None else model.loss_on(Part(mistyped, test.target)) / loss
    return {"loss": loss, "typo": typo, "width": model.width}


def cached(path: Path, compute: Callable[[], dict[str, float]]) -> dict[str, float]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute()))
    return dict(json.loads(path.read_text()))


def measure(
    table: Table, rows: int, seeds: int, names: Sequence[str], cache: Path | None
) -> Iterator[dict[str, object]]:
    digest = hashlib.sha256(repr(table).encode()).hexdigest()[:8]
    for task, test in tasks(table, rows, seeds):
        for name in names:
            compute = partial(score, name, task, test)
            file = f"{table.name}-{digest}-{rows}-{task.seed}-{name}.json"
            figures = cached(cache / file, compute) if cache and name in PEERS else compute()
            yield {"table": table.name, "encoding": name, **figures}


def report(runs: pd.DataFrame) -> str:
    means = np.log(runs.set_index(["table", "encoding"])).groupby(["table", "encoding"], sort=False).mean()
    loss, typo, width = (means[figure].unstack(sort=False) for figure in ("loss", "typo", "width"))
    blocks = {"test loss": loss.sub(loss[BASELINE], axis=0)}
    if TREES in loss and "tuned" in loss:
        blocks[f"over {TREES}"] = loss[["tuned"]].sub(loss[TREES], axis=0)
    figures = pd.concat({**blocks, "typo figure": typo}, axis=1)
    figures.loc["mean"], figures.loc["worst"] = figures.mean(), figures.max()
    figures["test loss", BASELINE] = loss[BASELINE]
    figures = figures.rename(columns={BASELINE: "baseline"}, level=1)
    figures["columns", "baseline"], figures["columns", width.columns[-1]] = width[BASELINE], width.iloc[:, -1]
    formats = ["{:.0f}".format if figure == "columns" else "{:,.3f}".format for figure, _ in figures.columns]
    return np.exp(figures).rename_axis(index=None, columns=[None, None]).to_string(formatters=formats, na_rep="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--encodings", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--rows", nargs="+", type=int, default=[10_000, 500], help="most rows, before the split")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keeps the peers' figures; empty it if they change")
    options = parser.parse_args()
    encodings = list(dict.fromkeys([BASELINE, *options.encodings]))
    warnings.simplefilter("ignore", nnstd.NnstdWarning)
    warnings.filterwarnings("ignore", "Found unknown categories")
    print("Under test loss, baseline is scikit-learn's own loss, and the others are ratios to it.")
    for rows in options.rows:
        for group in options.groups:
            with threadpool_limits(1):
                runs = [
                    run
                    for table in GROUPS[group]
                    for run in measure(table, rows, options.seeds, encodings, options.cache)
                ]
            print(f"\n{group} tables, at most {rows:,} rows, {options.seeds} seeds")
            print(report(pd.DataFrame(runs)), flush=True)


if __name__ == "__main__":
    main()
