"""A spec knows its own rows. Those are encoded from other folds, and new ones from all."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pandas_nnstd as nnstd
from pandas_nnstd.backends.columns import COLUMNS
from pandas_nnstd.backends.row import ROW
from pandas_nnstd.engine.folds import mixed, row_hash
from pandas_nnstd.summaries import bloom
from tests.fitting.cases import features
from tests.helpers import run_onnx


def shops(rows, seed=0):
    rng = np.random.default_rng(seed)
    shop = rng.integers(0, 300, rows)
    y = np.random.default_rng(9).normal(size=300)[shop] + rng.normal(0, 0.6, rows)
    return pd.DataFrame({"shop": [f"s{number}" for number in shop], "price": rng.uniform(1, 100, rows), "y": y})


def test_a_new_row_gets_its_labels_mean_over_all_fitted_rows():
    fitted, new = shops(9000), shops(3000, seed=1)
    outputs = new.nnstd.transform(fitted.nnstd.fit("y", codings={"shop": "target"}))["shop__target"]
    usual = outputs.groupby(new["shop"]).transform("median")
    assert (outputs != usual).mean() < 0.005
    means = ((fitted["y"] - fitted["y"].mean()) / fitted["y"].std()).groupby(fitted["shop"]).mean()
    assert_allclose(usual, new["shop"].map(means), rtol=0.04, atol=0.002)


@pytest.mark.parametrize("stored", [lambda x: x.astype("float32"), lambda x: x.map("{:.15g}".format)])
def test_a_fitted_row_is_known_again_after_it_was_stored(stored):
    rows = shops(3000)
    spec = rows.nnstd.fit("y", preset="tuned")
    assert_allclose(features(rows.assign(price=stored(rows["price"])), spec), features(rows, spec), atol=1e-5)


@pytest.mark.parametrize("far", [123_456.0, -1e30])
def test_an_outlier_moves_no_other_row_to_another_fold(far):
    rows = shops(3000)
    mistyped = rows.assign(price=rows["price"].mask(rows.index == 0, far))
    before, after = (each.nnstd.fit_transform("y", preset="tuned")["shop__target"] for each in (rows, mistyped))
    others = rows["shop"] != rows["shop"][0]
    assert_allclose(after[others], before[others], atol=0.002)


@pytest.mark.parametrize("rows", [100, 70_000, 2_000_000])
def test_the_filter_knows_all_that_was_put_in_and_little_else(rows):
    rng = np.random.default_rng(0)
    fitted, new = (
        mixed(COLUMNS, row_hash(COLUMNS, [COLUMNS.float32_bits(rng.normal(size=count)), rng.integers(0, 999, count)]))
        for count in (rows, 200_000)
    )
    halves = (bloom.Bloom.of(COLUMNS, bloom.Hash(*(each[at::2] for each in fitted)), rows) for at in range(2))
    packed = np.frombuffer(bloom.Bloom.merge(*halves).shrunk(), np.uint8)
    assert bloom.holds(COLUMNS, packed, fitted).all()
    assert bloom.holds(COLUMNS, packed, new).mean() < 0.004


def test_many_columns_do_not_overflow_the_hash():
    keys = [2**33 - 1] * 3000
    assert row_hash(COLUMNS, [np.array([key]) for key in keys]).item() == row_hash(ROW, keys)


@pytest.mark.extras
def test_every_backend_finds_the_same_float32():
    rng = np.random.default_rng(0)
    powers = 2.0 ** np.arange(-160, 140)
    near = [powers * (1 + step) for step in (0, 1e-16, -1e-16, -1e-9, -(2.0**-25), -(2.0**-24), 2.0**-24, 3 * 2.0**-24)]
    values = np.concatenate([*near, rng.normal(size=500) * 10.0 ** rng.integers(-50, 50, 500), [0, 1e300]])
    values = np.append(values, -values)
    import onnx

    from pandas_nnstd.backends.graph import Graph
    from pandas_nnstd.backends.tensor import INTEGER, described

    graph = Graph("n", lambda name, suffix: name)
    output = described(graph.float32_bits(graph.input("x", float)).name, INTEGER, ["rows"])
    model = onnx.helper.make_model(
        onnx.helper.make_graph(graph.nodes, "bits", graph.inputs, [output], graph.constants),
        opset_imports=[onnx.helper.make_opsetid("", 18)],
        ir_version=8,
    )
    assert_array_equal(run_onnx(model, {"x": values})[output.name], COLUMNS.float32_bits(values))
    assert_array_equal([ROW.float32_bits(value) for value in values.tolist()], COLUMNS.float32_bits(values))


def test_the_rows_given_to_extend_are_its_own():
    spec, more = shops(3000).nnstd.fit("y", preset="tuned"), shops(3000, seed=1)
    changed = more.assign(y=more["y"].mask(more.index == 0, 50.0))
    before, after = (features(more, each.nnstd.extend(spec)) for each in (more, changed))
    assert_array_equal(before[0], after[0])
    assert (before != after).any(axis=1).mean() > 0.5


@pytest.mark.parametrize("options", [{"preset": "tuned"}, {"max_levels": 280}, {"codings": {"shop": "target"}}])
def test_check_sees_that_all_ids_are_new(options):
    spec, fresh = shops(9000).nnstd.fit("y", **options), shops(2000, seed=1)
    assert fresh.nnstd.check(spec)["ok"].all()
    assert not fresh.assign(shop="eu-" + fresh["shop"]).nnstd.check(spec).loc["shop", "ok"]


def test_check_sees_new_ids_where_no_level_is_common():
    rng = np.random.default_rng(0)
    fitted, fresh = (
        pd.DataFrame({"shop": rng.integers(0, 20_000, rows), "x": rng.random(rows), "y": rng.random(rows)})
        for rows in (60_000, 300)
    )
    spec = fitted.nnstd.fit("y", preset="tuned", kinds={"shop": "categorical"})
    assert fresh.nnstd.check(spec)["ok"].all()
    report = fresh.assign(shop=fresh["shop"] + 20_000).nnstd.check(spec)
    assert report.loc["shop", "unseen"] > 0.5 and "knows the label in 0%" in report.attrs["findings"][0]


@pytest.mark.parametrize("options", [{"preset": "tuned"}, {"numeric": "ple"}, {"numeric": "quantile"}])
def test_extend_warns_of_outputs_that_are_flat(options):
    rows = shops(900)
    spec = rows.nnstd.fit("y", drop="shop", **options)
    shops(900, seed=1).nnstd.extend(spec)
    with pytest.warns(nnstd.NnstdWarning, match=r"hardly vary: 'price' \(100%\)"):
        rows.eval("price = price + 100").nnstd.extend(spec)


def test_a_rare_class_that_was_cut_from_a_feature_gets_a_warning():
    rows = shops(20_000).eval("leak = y")
    with pytest.warns(nnstd.NnstdWarning, match=r"away by themselves: 'leak'\."):
        rows.assign(y=rows["y"] > rows["y"].quantile(0.99)).nnstd.fit("y", preset="tuned")
    rows.assign(y=rows.index == 5).nnstd.fit("y", preset="tuned")


@pytest.mark.parametrize("leak", [np.exp, lambda y: -3 * y + 1])
def test_a_feature_that_gives_the_target_away_gets_a_warning(leak):
    rows = shops(2000)
    with pytest.warns(nnstd.NnstdWarning, match=r"away by themselves: 'leak'\."):
        rows.assign(leak=leak(rows["y"])).nnstd.fit("y", preset="tuned")


@pytest.mark.parametrize(
    "leak", [lambda y: y.map({True: "gone", False: "here"}), lambda y: np.where(y, y.index, np.nan), np.int8]
)
def test_so_does_one_that_gives_a_rare_class_away(leak):
    rows = shops(4000).eval("y = y > 2")
    with pytest.warns(nnstd.NnstdWarning, match=r"away by themselves: 'leak'\."):
        rows.assign(leak=leak(rows["y"])).nnstd.fit("y", preset="tuned")
