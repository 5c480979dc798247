"""No row is encoded from its group's targets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pandas_nnstd as nnstd
from tests.fitting.cases import features, learned, visits

TUNED = {"target": "y", "preset": "tuned"}


def with_incomes(rows, step=1.0):
    incomes = np.random.default_rng(2).integers(20_000, 9_000_000, rows["patient"].max() + 1) * step
    return rows.assign(income=incomes[rows["patient"]]).drop(columns="patient")


def assert_first_group_informs_only_others(rows, **options):
    changed = rows.assign(y=rows["y"] + 3 * (rows.index < 6))
    before, after = (features(rows, each.nnstd.fit(**TUNED, **options)) for each in (rows, changed))
    assert_allclose(before[:6], after[:6], atol=1e-7)
    assert (np.abs(before - after) > 1e-4).any(axis=1).mean() > 0.3


@pytest.mark.parametrize(
    "role", [{}, {"drop": "patient"}, {"features": ["clinic", "x"]}, {"codings": {"patient": "index"}}]
)
def test_a_groups_targets_change_none_of_its_features(role):
    assert_first_group_informs_only_others(visits(), groups="patient", **role)


def test_nor_do_they_where_the_groups_are_guessed():
    for rows, options in [
        (visits(), {"passthrough": "patient"}),
        *((with_incomes(visits(), step), {}) for step in (1, 0.01)),
    ]:
        with pytest.warns(nnstd.NnstdWarning, match="taken for groups"):
            assert_first_group_informs_only_others(rows, **options)


def test_other_groups_inform_new_ones():
    spec, new = visits(1500).nnstd.fit(**TUNED, groups="patient"), visits(seed=5)
    assert new.nnstd.transform(spec)["clinic__target"].corr(new["y"]) > 0.6
    assert_allclose(features(new.drop(columns=["patient", "y"]), spec), features(new, spec), atol=1e-7)


@pytest.mark.parametrize("count", [3, 6, 12])
def test_a_few_large_groups_inform_each_other(count):
    rows = visits(3000, each=1).eval(f"patient = patient % {count}")
    assert rows.nnstd.fit_transform(**TUNED, groups="patient")["clinic__target"].corr(rows["y"]) > 0.5


def test_one_group_informs_nothing():
    with pytest.warns(nnstd.NnstdWarning, match="share one fold"):
        spec = visits().assign(patient=1).nnstd.fit(**TUNED, groups="patient")
    assert not visits(seed=3).nnstd.transform(spec)["clinic__target"].any()


def test_the_label_is_carried_along_and_is_no_feature():
    encoded = (rows := visits()).nnstd.fit_transform("y", groups="patient")
    assert encoded["patient"].equals(rows["patient"]) and "patient" not in encoded.nnstd.spec.sources
    assert "groups" in encoded.nnstd.spec.describe().loc["patient", "details"]


def test_text_keeps_its_words():
    rng, rows = np.random.default_rng(0), visits()
    names = np.array([" ".join(f"w{number}" for number in words) for words in rng.integers(0, 90, (400, 3))])
    rows = rows.assign(patient=names[rows["patient"]])
    assert_first_group_informs_only_others(rows, groups="patient", kinds={"patient": "text"})
    outputs = rows.nnstd.fit(**TUNED, groups="patient", kinds={"patient": "text"}).feature_names
    assert "patient__target" in outputs and "patient__cell_target" not in outputs


@pytest.mark.parametrize("spelling", [str, " {:05d}".format, float, "{}.0".format, np.uint16])
def test_a_group_is_known_however_it_is_typed(spelling):
    rows = visits()
    spec, retyped = rows.nnstd.fit(**TUNED, groups="patient"), rows.assign(patient=rows["patient"].map(spelling))
    assert_array_equal(features(retyped, spec), features(rows, spec))
    assert_allclose(spec.transform_rows(retyped[:60].to_dict("records")), features(rows[:60], spec), atol=1e-6)


def test_a_row_with_no_group_is_one_by_itself():
    rows = visits()
    rows = rows.assign(patient=rows["patient"].mask(rows.index % 2 == 0))
    changed = rows.assign(y=rows["y"].mask(rows.index == 0, 30.0))
    before, after = (features(rows, each.nnstd.fit(**TUNED, groups="patient")) for each in (rows, changed))
    assert_allclose(before[0], after[0], atol=1e-7)
    assert (before[::2] != after[::2]).any(axis=1).mean() > 0.5


def test_training_rows_that_lost_their_group_get_a_warning():
    spec = (rows := visits()).nnstd.fit(**TUNED, groups="patient")
    with pytest.warns(nnstd.NnstdWarning, match="without their time or group"):
        rows.drop(columns="patient").nnstd.transform(spec)
    with pytest.raises(nnstd.NnstdError, match=r"lacks.*'patient'"):
        rows.drop(columns="patient").nnstd.extend(spec)


def test_false_turns_the_guess_off():
    rows = with_incomes(visits())
    assert learned(rows.nnstd.fit_transform(**TUNED, groups=False))["income__target"].corr(rows["y"]) > 0.9


def test_guessed_groups_are_as_good_as_named_ones():
    with pytest.warns(nnstd.NnstdWarning, match="taken for groups"):
        assert visits().nnstd.fit(**TUNED, passthrough="patient") == visits().nnstd.fit(**TUNED, groups="patient")


@pytest.mark.parametrize("each", [2, 300])
def test_groups_are_found_in_a_large_table_too(each):
    with pytest.warns(nnstd.NnstdWarning, match="taken for groups.*'income'"):
        with_incomes(visits(120_000 // each, each, effect=0), 0.37).nnstd.fit(**TUNED)


@pytest.mark.parametrize(
    "carried",
    [
        pd.Series(range(2400), name="row"),
        pd.Series(np.arange(2400) % 70, name="weight"),
        pd.Series(np.arange(2400) % 70 / 8 + 0.01, name="share"),
        pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(2400) % 70, "D"), name="day"),
        pd.Series(["train", "test"] * 1200, name="split"),
        pd.Series([{"a": 1}] * 2400, name="payload"),
    ],
    ids=lambda column: column.name,
)
def test_other_passthrough_columns_are_no_groups(carried):
    spec = visits().drop(columns="patient").join(carried).nnstd.fit(**TUNED, passthrough=carried.name)
    assert "groups" not in spec.describe().loc[carried.name, "details"]


def test_a_number_that_the_target_follows_smoothly_is_no_group():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"size": rng.integers(0, 300, 3000), "x": rng.random(3000)})
    rows["y"] = rows["size"] + rng.normal(0, 15, 3000)
    assert "groups" not in rows.nnstd.fit(**TUNED).describe().loc["size", "details"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "y"}, "both target= and groups="),
        ({"groups": "x", "time": "x"}, "both time= and groups="),
        ({"groups": ["patient", "clinic"]}, "one column"),
        ({"groups": True}, "one column"),
        ({"groups": "patent"}, "Did you mean 'patient'"),
        ({"groups": "empty"}, "no values"),
        ({"time": "clinic"}, "dates or numbers"),
        ({"time": "same"}, "no row is earlier"),
        ({"codings": {"clinic": nnstd.codings.Target(recent=True)}}, "time="),
    ],
)
def test_what_cannot_split_the_rows(options, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        visits(20).assign(empty=np.nan, same=7).nnstd.fit(**TUNED, **options)
