"""The spec: storing it, single rows, and decoding a network's outputs."""

import contextlib
import copy
import json
import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_series_equal

import pandas_nnstd as nnstd
from tests.helpers import mixed_table


def test_a_spec_is_a_value(voters):
    spec = voters.nnstd.fit(target="party")
    assert len({spec, voters.nnstd.fit(target="party"), pickle.loads(pickle.dumps(spec)), copy.deepcopy(spec)}) == 1
    assert spec != voters.nnstd.fit()
    spec.feature_names.clear()
    spec.classes.clear()
    spec.describe().loc["age", "outputs"].clear()
    assert (spec.feature_names[0], spec.classes[0]) == ("age__z", "democrat")
    with pytest.raises(AttributeError):
        spec.feature_names = []


def test_files_and_folders_hold_the_spec(voters, tmp_path):
    encoded = voters.nnstd.fit_transform(target="party", passthrough="sex")
    encoded.nnstd.spec.save(tmp_path / "spec.json")
    encoded.sample(3).to_parquet(tmp_path / "file.parquet")
    encoded.to_parquet(tmp_path / "folder", partition_cols=["sex"])
    assert {nnstd.Spec.load(path) for path in tmp_path.iterdir()} == {encoded.nnstd.spec}
    assert pd.read_parquet(tmp_path / "file.parquet", columns=["age__z"]).nnstd.spec == encoded.nnstd.spec
    voters.to_parquet(tmp_path / "plain.parquet")
    with pytest.raises(nnstd.NnstdError, match="no spec"):
        nnstd.Spec.load(tmp_path / "plain.parquet")


def test_the_operations_that_keep_a_spec(voters):
    encoded = voters.nnstd.fit_transform()
    for kept in (
        encoded.iloc[1:],
        encoded.query("age__z > 0"),
        encoded.assign(a=1),
        pickle.loads(pickle.dumps(encoded)),
    ):
        assert kept.nnstd.spec == encoded.nnstd.spec
    assert isinstance(encoded.attrs["nnstd"], str)


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", "null", '{"format": 1}', '{"format": NaN}', b"\xff\xfe\x00", "[" * 9999]
)
def test_what_is_not_a_spec(text):
    with pytest.raises(nnstd.NnstdError, match="not a spec"):
        nnstd.Spec.from_json(text)


def test_a_newer_format_says_to_upgrade():
    with pytest.raises(nnstd.NnstdError, match="Upgrade"):
        nnstd.Spec.from_json('{"format": 4}')


def _places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node[:5]):
        yield node, key
        if isinstance(child, dict | list):
            yield from _places(child)


def test_damage_anywhere_is_refused_or_harmless():
    frame = mixed_table(30)[["size", "town", "day", "grade"]]
    document = json.loads(frame.nnstd.fit(target="grade", numeric=["z", "ple", "quantile"]).to_json())
    refused = 0
    for node, key in list(_places(document)):
        intact = node[key]
        for damage in (None, "x", [], -1, 0):
            node[key] = damage
            try:
                spec = nnstd.Spec.from_json(json.dumps(document))
            except nnstd.NnstdError:
                refused += 1
                continue
            with contextlib.suppress(nnstd.NnstdError):
                encoded = frame.nnstd.transform(spec, unknown="ignore")
                assert np.isfinite(encoded[spec.feature_names]).all(axis=None)
                encoded.nnstd.inverse_transform()
                spec.describe()
        node[key] = intact
    assert refused > 400


def test_describe(voters):
    table = voters.assign(age=[30, None, 50, 40]).nnstd.fit(target="party", drop="sex").describe()
    assert list(table) == ["role", "kind", "coding", "outputs", "missing", "details"]
    assert table.loc["age"].tolist()[:5] == ["feature", "numeric", "z", ["age__z", "age__missing"], 0.25]
    assert "mean 40" in table.loc["age", "details"]
    assert "drop" in table.loc["sex", "details"]


def test_every_form_of_a_row(voters):
    encoded = voters.nnstd.fit_transform(target="sex")
    spec, expected = encoded.nnstd.spec, encoded.nnstd.xy()[0][1]
    row = voters.iloc[1]
    loose = {f" {name.upper()}": value for name, value in row.items()}
    for form in (row, row.to_dict(), loose, row.tolist(), row.drop("sex").to_numpy(), list(voters.itertuples())[1]):
        assert_array_equal(spec.transform_row(form), expected)
    spec.transform_row(row)[:] = 0
    assert_array_equal(spec.transform_row(row, with_target=True), [*expected, 1, 0])


@pytest.mark.parametrize(
    ("row", "message"),
    [([1, 2], "2 values"), ({"age": 1}, "'sex', 'income'"), ("row", "not str"), ([[1], "male", 1, "urban"], "'age'")],
)
def test_bad_rows(voters, row, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        voters.nnstd.fit(target="party").transform_row(row)


@pytest.mark.parametrize("coding", ["dummy", "index"])
def test_decoding_classes(voters, coding):
    spec = voters.nnstd.fit(target="party", codings={"party": coding})
    scores = np.array([[0, 0, 0, 0], [-3, -1, -2, -9], [np.nan, 0, 0, 0], [-np.inf, 0, 1, 0]])
    assert spec.decode(scores).tolist() == ["democrat", "independent", None, "other"]
    assert spec.decode([0.1, 0.2, 0.6, 0.1]).tolist() == ["other"]
    assert spec.decode([3, 0, 0, 1]).tolist() == ["republican", "democrat", "democrat", "independent"]
    assert spec.decode(np.empty((0, 4))).shape == (0,)
    decoded = spec.decode(pd.DataFrame(scores[:2], index=[7, 5]))
    assert_series_equal(decoded, pd.Series(["democrat", "independent"], [7, 5], name="party"))
    for bad in ([4], [-1], [[0.5, 0.5]], np.ones((2, 2, 4)), ["other"]):
        with pytest.raises(nnstd.NnstdError):
            spec.decode(bad)


def test_decoding_a_sigmoid(voters):
    spec = voters.assign(old=voters["age"] > 40).nnstd.fit(target="old", codings={"old": "sigmoid"})
    assert spec.decode([0.3, 0.8], logits=False).tolist() == [False, True]
    assert spec.decode([[0.3], [-0.8]], logits=True).tolist() == [True, False]
    with pytest.raises(nnstd.NnstdError, match="logits"):
        spec.decode([0.3])


def test_decoding_numbers_never_rounds(voters):
    spec = voters.nnstd.fit(target="age", codings={"age": "minmax"})
    assert_allclose(spec.decode([0.25, 1e-9, np.nan]), [35.5, 30 + 22e-9, np.nan], rtol=1e-13)


def test_decoding_several_targets(voters):
    encoded = voters.nnstd.fit_transform(target=["income", "sex"], preset="article")
    spec = encoded.nnstd.spec
    assert spec.decode(encoded.nnstd.xy()[1]).tolist() == voters[["sex", "income"]].to_numpy().tolist()
    assert spec.decode(encoded.iloc[:, ::-1]).equals(voters[["sex", "income"]])
    with pytest.raises(nnstd.NnstdError, match="no target"):
        voters.nnstd.fit().decode([1.0])


def test_rows_that_know_their_names_are_never_read_by_position():
    frame = pd.DataFrame({"a b": [1.0, 3], "b": [10.0, 30], "y": [1, 2]})
    spec = frame.nnstd.fit("y")
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        from_sql = database.execute('select 10 as b, 1 as "a b"').fetchone()
    for row in (from_sql, next(frame[["a b", "b"]].itertuples()), frame.iloc[:, ::-1].to_records()[0]):
        assert spec.transform_row(row).tolist() == [-1, -1]
    with pytest.raises(nnstd.NnstdError, match="order"):
        spec.transform_row(next(frame[["b", "a b"]].itertuples()))


def test_the_two_times_of_a_repeated_hour_differ():
    times = pd.date_range("2024-10-27 02:00+02:00", periods=2, freq="h").tz_convert("Europe/Oslo")
    spec = pd.DataFrame({"t": times}).nnstd.fit()
    assert [spec.transform_row([time.to_pydatetime()])[0] for time in times] == [-1, 1]


def test_labelled_outputs_are_decoded_by_their_labels(voters):
    assert voters.nnstd.fit("sex").decode(pd.DataFrame({"male": [0.9], "female": [0.1]})).tolist() == ["male"]
    decoded = voters.nnstd.fit(["age", "income"], preset="article").decode(pd.Series({"income": 5.0, "age": 1.0}))
    assert decoded.to_dict("records") == [{"age": 1, "income": 5}]


def test_class_numbers_in_any_form(voters):
    spec = voters.nnstd.fit("party")
    for numbers in ([0, None, 2, 2], pd.array([0, None, 2, 2]), [[0], [None], [2], [2]]):
        assert spec.decode(numbers).tolist() == ["democrat", None, "other", "other"]
    with pytest.raises(nnstd.NnstdError, match="sigmoid"):
        voters.nnstd.fit("age").decode([0.5], logits=True)


@pytest.mark.parametrize("coding", ["dummy", "index"])
def test_decoding_many_rows(voters, coding):
    spec = voters.nnstd.fit(target="party", codings={"party": coding})
    scores = np.random.default_rng(0).normal(size=(200_000, 4))
    assert_array_equal(spec.decode(scores), np.array(spec.classes)[scores.argmax(axis=1)])
