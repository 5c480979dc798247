"""A row is encoded from earlier periods, and a season is no drift."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import pandas_nnstd as nnstd
from pandas_nnstd.codings import Target
from pandas_nnstd.fitting.sources import merge_all
from pandas_nnstd.summaries.timeline import Timeline
from tests.fitting.cases import features, learned, sales

IN_TIME = {"target": "y", "preset": "tuned", "time": "day"}


def numbered(rows):
    return rows.assign(day=(rows["day"] - rows["day"].min()).dt.days / 7)


@pytest.mark.parametrize("form", [lambda rows: rows, numbered])
@pytest.mark.parametrize("role", [{}, {"drop": "day"}, {"passthrough": "day"}])
@pytest.mark.parametrize("first_changed", [0, 1200, 3828])
def test_no_target_changes_the_features_of_its_own_day_or_an_earlier_one(form, role, first_changed):
    rows = form(sales())
    changed = rows.assign(y=rows["y"].where(rows.index < first_changed, 5 - 3 * rows["y"] * rows["x"]))
    before, after = (features(rows, each.nnstd.fit(**IN_TIME, **role)) for each in (rows, changed))
    assert_allclose(before[: first_changed + 12], after[: first_changed + 12], atol=1e-6)
    assert first_changed > 3000 or np.abs(before[-12:] - after[-12:]).max() > 0.01


def test_the_history_is_the_mean_of_earlier_periods_less_each_periods_own():
    rows = pd.DataFrame({"year": np.repeat([2020, 2021], 400), "shop": ["a", "b"] * 400})
    rows["y"] = np.repeat([100.5, 200.5], 400) + np.r_[[1, -1] * 200, [7, -7] * 200]
    spec = rows.nnstd.fit("y", time="year", codings={"shop": Target()})
    history = spec.transform_rows([{"year": year, "shop": "a"} for year in (2019, 2020, 2021, 2022, None)], "ignore")
    assert_allclose(history[:, 1], [0, 0, 1, 4 / 5, 0], atol=0.002)


def test_the_recent_history_follows_a_change():
    rows = sales(360)
    history = learned(rows[3840:].nnstd.transform(rows[:3840].nnstd.fit(**IN_TIME))).corrwith(rows["y"])
    assert history["shop__target"] < -0.8 and history["shop__recent_target"] > 0.8


def test_a_row_with_no_time_neither_informs_nor_is_informed():
    rows = sales().assign(day=lambda rows: rows["day"].mask(rows.index % 7 == 0))
    changed = rows.assign(y=rows["y"].mask(rows["day"].isna(), rows["x"]))
    before, after = (learned(each.nnstd.fit_transform(**IN_TIME)) for each in (rows, changed))
    assert_allclose(before, after, atol=2e-4)
    assert not before[::7].to_numpy().any()


def test_the_latest_time_is_not_later_once_it_is_a_float32():
    rows = numbered(sales(318))
    spec = rows.nnstd.fit(**IN_TIME)
    for nudged in (rows["day"].astype("float32"), np.nextafter(rows["day"], np.inf)):
        assert_allclose(features(rows.assign(day=nudged), spec), features(rows, spec), atol=1e-5)


def test_a_request_without_a_time_that_is_no_feature_is_later():
    spec = sales().nnstd.fit(**IN_TIME, drop="day")
    assert_array_equal(*(spec.transform_row({"shop": "s1", "x": 0.5} | day) for day in ({}, {"day": "2030-01-01"})))


def test_both_options_are_for_later_rows_of_new_groups():
    rows = sales(shops=24).assign(kind=lambda rows: np.where(rows.index % 2, "odd", "even"))
    changed = rows.assign(y=rows["y"].mask((rows["shop"] == "s0") | (rows.index >= 4800), rows["x"] * 9))
    before, after = (features(rows, each.nnstd.fit(**IN_TIME, groups="shop")) for each in (rows, changed))
    assert_allclose(before[:4800:24], after[:4800:24], atol=1e-6)
    assert np.abs(before[:4800] - after[:4800]).max() > 0.01


@given(st.lists(st.floats(-1e12, 1e12), min_size=2, max_size=6), st.integers(0, 99))
def test_the_periods_do_not_depend_on_order_or_chunks(some, seed):
    rng = np.random.default_rng(seed)
    times = np.r_[some, rng.normal(some[0], 10.0 ** (seed % 9), 9000)]
    cuts = Timeline.of(times).cuts(16)
    assert merge_all(map(Timeline.of, np.array_split(rng.permutation(times), 7))).cuts(16) == cuts
    assert_allclose(np.sort(times).searchsorted(cuts), np.arange(1, 16) * len(times) / 16, atol=150)


@pytest.mark.parametrize("options", [{}, {"groups": "clerk"}])
@pytest.mark.parametrize("with_old_rows", [False, True])
def test_extend_brings_the_history_up_to_date(with_old_rows, options):
    rows = sales(400).assign(**{name: lambda rows: rows.index % 101 for name in options.values()})
    first = spec = rows[:2880].nnstd.fit(**IN_TIME, **options)
    for end in range(3240, 4321, 360):
        spec = rows[0 if with_old_rows else end - 360 : end].nnstd.extend(spec)
    assert spec.feature_names == first.feature_names
    assert_allclose(features(rows[:2892], spec), features(rows[:2892], first), atol=2e-4)
    extended, refitted = (
        learned(rows[4320:].nnstd.transform(each)) for each in (spec, rows[:4320].nnstd.fit(**IN_TIME, **options))
    )
    assert_allclose(extended["shop__target"], refitted["shop__target"], atol=0.005)
    assert extended["shop__recent_target"].corr(rows["y"]) > 0.8


def test_the_rows_given_to_extend_do_not_inform_themselves():
    rows = sales()
    spec, changed = rows[:2880].nnstd.fit(**IN_TIME), rows.assign(y=rows["y"].where(rows.index < 3600, rows["x"]))
    assert_allclose(*(features(rows[:3612], each.nnstd.extend(spec)) for each in (rows, changed)), atol=1e-6)


def test_a_spec_that_is_extended_daily_stays_small():
    rows = sales(260)
    first = spec = rows[:2400].nnstd.fit(**IN_TIME)
    for start in range(2400, 3120, 12):
        spec = rows[start : start + 12].nnstd.extend(spec)
    assert len(spec.to_json()) < 3 * len(first.to_json())
    assert not learned(rows[:12].nnstd.transform(spec)).to_numpy().any()


@pytest.mark.parametrize("given", [slice(0, 900), slice(2100, None)])
def test_extend_says_if_it_passes_over_rows_that_may_be_new(given):
    with pytest.warns(nnstd.NnstdWarning, match=r"not added to the history: 'day' \(900 rows"):
        sales()[given].nnstd.extend(sales()[:3000].nnstd.fit(**IN_TIME))


def test_targets_that_come_late_are_still_learned():
    rows = sales()
    pending = rows.assign(y=rows["y"].where(rows.index < 2880)).nnstd.fit(**IN_TIME)
    assert learned(rows[-120:].nnstd.transform(rows[2880:].nnstd.extend(pending))).corrwith(rows["y"]).max() > 0.8


def test_large_whole_times_survive_float32():
    rows = sales(10, shops=200).assign(day=lambda rows: 1_700_000_077 + rows.index // 200 * 86_400)
    spec = rows.nnstd.fit(**IN_TIME, drop="day", kinds={"day": "numeric"})
    assert_array_equal(features(rows.astype({"day": "float32"}), spec), features(rows, spec))


def weather(first, last, seed=0):
    rng, day = np.random.default_rng(seed), pd.date_range(first, last, freq="4h")
    winter = np.cos(day.day_of_year / 58.1)
    return pd.DataFrame(
        {
            "day": day,
            "month": day.month_name(),
            "heat": 12 - 10 * winter + rng.normal(0, 2, len(day)),
            "snow": np.where(winter > 0.5, rng.uniform(0, 9, len(day)), np.nan),
            "sky": [["cold", "grey"] if each > 0 else ["blue"] for each in winter + rng.normal(0, 0.3, len(day))],
            "wind": rng.gamma(2, 3, len(day)),
            "site": rng.choice(["roof", "yard", "field"], len(day)),
        }
    )


@pytest.fixture(scope="module", params=["fitted", "extended"])
def seasonal(request):
    spec = weather("2020-01-01", "2022-12-31").nnstd.fit(time="day")
    return spec if request.param == "fitted" else weather("2023-01-01", "2023-01-31").nnstd.extend(spec)


@pytest.mark.parametrize("year", ["2021", "2024"])
def test_no_month_is_drift(seasonal, year):
    rows = weather(f"{year}-01-01", f"{year}-12-31", seed=1)
    assert [
        found for _, month in rows.groupby("month") for found in month.nnstd.check(seasonal).attrs["findings"]
    ] == []


@pytest.mark.parametrize(
    "fault",
    [
        {"heat": lambda rows: rows["heat"] * 1.8 + 32},
        {"wind": lambda rows: rows["wind"] / 1.85},
        {"wind": lambda rows: rows["wind"].mask(rows.index % 4 == 0)},
        {"site": lambda rows: rows["site"].replace("roof", "yard")},
        {"month": "Juli"},
    ],
)
def test_a_fault_still_is(seasonal, fault):
    report = weather("2024-07-01", "2024-07-31", seed=1).assign(**fault).nnstd.check(seasonal)
    assert list(report.index[~report["ok"]]) == list(fault)


def test_a_year_of_one_season_is_drift(seasonal):
    rows = weather("2024-01-01", "2024-12-31", seed=1)
    assert rows.nnstd.check(seasonal)["ok"].all()
    assert not rows.assign(heat=21.0).nnstd.check(seasonal).loc["heat", "ok"]


def test_a_busier_month_is_still_a_month(seasonal):
    assert (
        pd.concat([weather("2024-01-01", "2024-01-31", seed) for seed in range(20)]).nnstd.check(seasonal)["ok"].all()
    )


def test_later_numbers_are_no_drift():
    rows = numbered(sales())
    assert rows[3000:].nnstd.check(rows[:3000].nnstd.fit(time="day", drop="y"))["ok"].all()
