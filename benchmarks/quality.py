"""How well one fixed network trains under each encoding: python -m benchmarks.quality

Each figure is a test loss over that of scikit-learn's preprocessing on the same split, so lower is better.
The typo figure is the test loss with mistyped numbers over the clean test loss. Means are geometric.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import skrub
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import pandas_nnstd as nnstd
from benchmarks.quality_network import train
from benchmarks.quality_tables import GROUPS, Table, load, split, with_typos

BASELINE = "scikit-learn"
Encoder = Callable[[pd.DataFrame], np.ndarray]


def fit_preset(preset: str, features: pd.DataFrame) -> Encoder:
    spec = features.nnstd.fit(preset=preset)
    return lambda rows: rows.nnstd.transform(spec, unknown="ignore").nnstd.xy()[0]


def _dates_as_days(features: pd.DataFrame) -> pd.DataFrame:
    dates = features.select_dtypes("datetime")
    return features.assign(**{name: (dates[name] - pd.Timestamp(0)) / pd.Timedelta(days=1) for name in dates})


def fit_scikit_learn(features: pd.DataFrame) -> Encoder:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    labels = OneHotEncoder(max_categories=100, handle_unknown="infrequent_if_exist", sparse_output=False)
    columns = make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=labels)
    return make_pipeline(FunctionTransformer(_dates_as_days), columns).fit(features).transform


def fit_skrub(features: pd.DataFrame) -> Encoder:
    """The steps that skrub's own `tabular_pipeline` puts before a model that is not a tree."""
    vectorizer = skrub.TableVectorizer(
        datetime=skrub.DatetimeEncoder(periodic_encoding="spline"), high_cardinality=skrub.StringEncoder(random_state=0)
    )
    steps = vectorizer, SimpleImputer(add_indicator=True), skrub.SquashingScaler(max_absolute_value=5)
    return make_pipeline(*steps).fit(features).transform


ENCODINGS: dict[str, Callable[[pd.DataFrame], Encoder]] = {
    BASELINE: fit_scikit_learn,
    "skrub": fit_skrub,
    "classic": partial(fit_preset, "classic"),
    "tuned": partial(fit_preset, "tuned"),
}


def measure(table: Table, rows: int, seeds: int, encodings: list[str]) -> Iterator[dict[str, object]]:
    features, target = load(table)
    classes = int(target.max()) + 1 if table.classify else 0
    for seed in range(seeds):
        training, validation, test = split(len(features), rows, seed)
        y = target if classes else (target - target[training].mean()) / target[training].std()
        mistyped = with_typos(features.iloc[test], seed)
        for encoding in encodings:
            encode = ENCODINGS[encoding](features.iloc[training])
            parts = [(encode(features.iloc[part]), y[part]) for part in (training, validation, test)]
            loss_on = train(parts[0], parts[1], classes, seed)
            loss = loss_on(parts[2])
            typo = np.nan if mistyped is None else loss_on((encode(mistyped), y[test])) / loss
            yield {"table": table.name, "encoding": encoding, "loss": loss, "typo": typo, "width": parts[0][0].shape[1]}


def report(runs: pd.DataFrame) -> str:
    means = np.log(runs.set_index(["table", "encoding"])).groupby(["table", "encoding"], sort=False).mean()
    loss, typo, width = (means[figure].unstack(sort=False) for figure in ("loss", "typo", "width"))
    figures = pd.concat({"test loss": loss.sub(loss[BASELINE], axis=0), "typo figure": typo}, axis=1)
    figures.loc["mean"] = figures.mean()
    figures["test loss", BASELINE] = loss[BASELINE]
    figures = figures.rename(columns={BASELINE: "baseline"}, level=1)
    figures["columns", "baseline"], figures["columns", width.columns[-1]] = width[BASELINE], width.iloc[:, -1]
    formats = ["{:.0f}".format if figure == "columns" else "{:,.3f}".format for figure, _ in figures.columns]
    return np.exp(figures).rename_axis(index=None, columns=[None, None]).to_string(formatters=formats, na_rep="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--encodings", nargs="+", choices=ENCODINGS, default=list(ENCODINGS))
    parser.add_argument("--rows", nargs="+", type=int, default=[10_000, 500], help="most rows, before the split")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    encodings = list(dict.fromkeys([BASELINE, *options.encodings]))
    warnings.simplefilter("ignore", nnstd.NnstdWarning)
    warnings.filterwarnings("ignore", "Found unknown categories")
    print("Under test loss, baseline is scikit-learn's own loss, and the others are ratios to it.")
    for rows in options.rows:
        for group in options.groups:
            with threadpool_limits(1):
                runs = [run for table in GROUPS[group] for run in measure(table, rows, options.seeds, encodings)]
            print(f"\n{group} tables, at most {rows:,} rows, {options.seeds} seeds")
            print(report(pd.DataFrame(runs)), flush=True)


if __name__ == "__main__":
    main()
