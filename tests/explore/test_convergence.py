from decimal import Decimal, localcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pandas_nnstd as nnstd

DATA = Path(__file__).parents[2] / "notebooks" / "data"
RATES = [0.1, 0.01, 0.001, 0.0006, 0.0005, 0.0002]


@pytest.fixture
def iris():
    return pd.read_csv(DATA / "iris.csv")[["sepal_length", "petal_length", "species"]]


def loop(features, targets, rate, epochs):
    """Adaline as the textbook writes it: the cost at the start and after each epoch, and its least value."""
    inputs = np.column_stack([np.ones(len(features)), features]).astype(float)
    weights, costs = np.zeros((inputs.shape[1], *targets.shape[1:])), []
    for _ in range(epochs + 1):
        errors = targets - inputs @ weights
        costs.append((errors**2).sum() / 2)
        weights += rate * inputs.T @ errors
    return np.array(costs), ((targets - inputs @ np.linalg.lstsq(inputs, targets, rcond=None)[0]) ** 2).sum() / 2


def assert_matches_the_loop(result, data, features, targets):
    stable = result.runs.query("data == @data and not diverged")
    assert len(stable) >= 5
    for rate, epochs in zip(stable["learning_rate"], stable["epochs"], strict=True):
        costs, least = loop(features, targets, rate, result.epochs)
        np.testing.assert_allclose(result.costs[data, rate], costs, rtol=1e-8, atol=1e-12 * costs[0])
        within = np.flatnonzero(costs - least <= result.tolerance * (costs[0] - least))
        assert epochs == within[0] if len(within) else epochs is pd.NA


def test_the_iris_experiment(iris):
    result = iris[:100].nnstd.convergence("species", RATES)
    assert result.runs.columns.tolist() == ["data", "learning_rate", "epochs", "diverged"]
    runs = result.runs.set_index(["data", "learning_rate"])
    assert runs.loc["raw", "diverged"].tolist() == [True] * 5 + [False]
    assert runs.loc["standardized", "diverged"].tolist() == [True] + [False] * 5
    assert runs["epochs"].isna().equals(runs["diverged"].rename("epochs"))
    assert (runs["epochs"]["raw", 0.0002], runs["epochs"]["standardized", 0.01]) == (108, 12)
    assert result.summary["max_stable_rate"].tolist() == pytest.approx([0.000494, 0.01103], rel=1e-3)
    assert result.summary["best_epochs"].to_dict() == {"raw": 45, "standardized": 8}
    assert result.summary["best_rate"]["raw"] == pytest.approx(0.00047, rel=0.03)
    assert result.costs["raw", 0.1].iloc[-1] == np.inf


def test_no_rate_beats_the_best_one(iris):
    summary = iris.nnstd.convergence("species", [1]).summary
    for data, row in summary.iterrows():
        rates = [row["best_rate"], *np.linspace(0.01, 1, 300) * row["max_stable_rate"]]
        epochs = iris.nnstd.convergence("species", rates, epochs=10**7).runs.query(f"data == '{data}'")["epochs"]
        assert epochs.iloc[0] == epochs.min() == row["best_epochs"]


def test_a_run_diverges_just_where_the_loop_does(iris):
    limit = iris[:100].nnstd.convergence("species").summary["max_stable_rate"]["raw"]
    result = iris[:100].nnstd.convergence("species", [0.99 * limit, 1.01 * limit], epochs=400)
    for run in result.runs.query("data == 'raw'").itertuples():
        costs, _ = loop(iris.iloc[:100, :2], np.repeat([-1.0, 1], 50), run.learning_rate, 400)
        assert run.diverged == (costs[-1] > costs[0])
        np.testing.assert_allclose(result.costs["raw", run.learning_rate], costs, rtol=1e-8)


def test_the_default_sweep_crosses_both_limits(iris):
    runs = iris.eval("sepal_length = sepal_length * 1e4").nnstd.convergence("species").runs
    assert runs.groupby("data")["diverged"].agg(set).tolist() == [{True, False}] * 2


@pytest.mark.parametrize("options", [{}, {"categorical": "dummy"}, {"preset": "tuned"}])
def test_mixed_columns_and_three_classes_match_the_loop(options):
    penguins = pd.read_csv(DATA / "penguins.csv")
    result = penguins.nnstd.convergence("species", epochs=200, tolerance=0.05, **options)
    encoded = penguins.nnstd.fit_transform("species", dtype="float64", **options)
    features, targets = encoded.nnstd.xy()
    assert_matches_the_loop(result, "standardized", features, 2 * targets - 1)
    if "preset" not in options:
        raw = penguins.nnstd.fit_transform("species", dtype="float64", numeric="raw", **options)
        assert_matches_the_loop(result, "raw", raw.nnstd.xy()[0], 2 * targets - 1)


@pytest.mark.filterwarnings("ignore:Features give the target away")
@pytest.mark.parametrize("rows", [3, 60, 5000])
def test_a_singular_table_with_a_numeric_target_matches_the_loop(rows):
    a, b, noise = np.random.default_rng(0).normal(2, 1, (3, rows))
    frame = pd.DataFrame({"a": a, "b": b, "sum": a + b, "fixed": 3.0, "flag": 1 * (a > 2), "y": 50 * a + noise})
    result = frame.nnstd.convergence("y", epochs=60, preset="tuned", numeric="z")
    assert_matches_the_loop(result, "raw", frame.drop(columns="y"), frame["y"].to_numpy())
    assert result.summary["condition_number"].tolist() == [np.inf, np.inf]


@pytest.mark.parametrize(("offset", "spread"), [(5e4, 2e4), (1.7e9, 1e7), (1.7e9, 100), (1.7e18, 1e16)])
@pytest.mark.parametrize("rows", [40, 1000])
def test_huge_condition_numbers_agree_with_exact_arithmetic(rows, offset, spread):
    small, large, noise = np.random.default_rng(1).normal(size=(3, rows))
    frame = pd.DataFrame({"small": small / 100, "large": offset + spread * large, "y": small + large + noise})
    best = frame.nnstd.convergence("y").summary.loc["raw"]
    with localcontext(prec=200):
        exact = np.vectorize(Decimal)(frame.to_numpy())
        inputs, target = np.column_stack([[Decimal(1)] * rows, exact[:, :2]]), exact[:, 2]
        gram = inputs.T @ inputs
        cofactors = np.array([np.cross(gram[1], gram[2]), np.cross(gram[2], gram[0]), np.cross(gram[0], gram[1])])
        inverse = cofactors / (gram[0] @ cofactors[0])
        solution = inverse @ inputs.T @ target

        def gap_left(epochs):
            step, error = np.eye(3, dtype=object) - Decimal(best["best_rate"]) * gram, solution
            for bit in reversed(bin(int(epochs))[2:]):
                error, step = step @ error if bit == "1" else error, step @ step
            return float((error @ gram @ error) / (solution @ gram @ solution))

        assert gap_left(best["best_epochs"] * 1.001) < 0.01 < gap_left(best["best_epochs"] * 0.999)
    condition = np.linalg.norm(gram.astype(float), 2) * np.linalg.norm(inverse.astype(float), 2)
    assert best["condition_number"] == pytest.approx(condition, rel=1e-4)


def test_rows_in_several_blocks_give_the_least_squares_fit():
    rng, rows = np.random.default_rng(2), 700_000
    start, wait, noise = 1.7e9 + 1e7 * rng.random(rows), rng.integers(0, 5, rows), rng.normal(size=rows)
    frame = pd.DataFrame({"start": start, "end": start + wait, "late": np.arange(rows) > rows - 9, "y": wait + noise})
    result = frame.nnstd.convergence("y", codings={"late": "dummy"}, kinds={"start": "numeric", "end": "numeric"})
    least = loop(np.column_stack([(start - 1.7e9) / 1e7, wait, frame["late"]]), wait + noise, 0, 0)[1]
    assert [model.least_cost for model in result._models.values()] == pytest.approx([least] * 2, rel=1e-6)
    assert result.summary["condition_number"].tolist() == [np.inf, np.inf]


def test_unused_classes_and_unlabelled_rows_take_no_part(iris):
    expected = iris[:100].nnstd.convergence("species").costs
    pd.testing.assert_frame_equal(
        iris.astype({"species": "category"})[:100].nnstd.convergence("species").costs, expected
    )
    with pytest.warns(nnstd.NnstdWarning, match="left out.*'species' .50 of 150"):
        result = iris.assign(species=iris["species"][:100]).nnstd.convergence("species", [0.0002])
    assert result.costs["raw", 0.0002].tolist() == pytest.approx(expected["raw", 0.0002].tolist())


def test_with_nothing_to_learn_the_first_epoch_is_enough():
    xor = pd.DataFrame({"a": [0, 0, 2, 2], "b": [0, 2, 0, 2], "y": list("noon")})
    assert xor.nnstd.convergence("y").summary["best_epochs"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": None}, "needs a target"),
        ({"target": "specis"}, "Did you mean 'species'"),
        ({"learning_rates": [0.1, -1]}, "positive numbers.*-1"),
        ({"learning_rates": []}, "positive numbers"),
        ({"learning_rates": "0.1"}, "positive numbers"),
        ({"learning_rates": [np.nan]}, "positive numbers"),
        ({"epochs": 0}, "epochs must be"),
        ({"tolerance": 5}, "between 0 and 1"),
    ],
)
def test_bad_arguments_are_refused(iris, arguments, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        iris.nnstd.convergence(**{"target": "species"} | arguments)


def test_tables_that_cannot_be_trained_on_are_refused(iris):
    for frame, message in [
        (iris[:50], "'setosa' in every row"),
        (iris.nnstd.fit_transform(), "already encoded"),
        (iris.assign(huge=1e120), "'huge'.*too large"),
        (pd.DataFrame(np.ones((2, 5001))).assign(species=["a", "b"]), "up to 5,000"),
    ]:
        with pytest.raises(nnstd.NnstdError, match=message):
            frame.nnstd.convergence("species")
