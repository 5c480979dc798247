"""Ordinary columns, and the values that their owners mean."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pandas_nnstd as nnstd
from tests.helpers import run_onnx
from tests.infer.columns import fit, kind, table

pytestmark = pytest.mark.filterwarnings("ignore::pandas_nnstd.NnstdWarning")


def back(values, name="c", **options):
    return table(values, name).nnstd.fit_transform(dtype="float64", **options).nnstd.inverse_transform()[name]


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        (["10+", "5,000+", "1,000,000+"], [10, 5000, 1_000_000]),
        (["58.2㎡", "60㎡", "71.5 m²"], [58.2, 60, 71.5]),
        (["155万", "89.5万", "1.2亿", "9000"], [1_550_000, 895_000, 120_000_000, 9000]),
        (["8 GB", "16gb", "32GB"], [8, 16, 32]),
        (["950", "12", "1K", "3M"], [950, 12, 1000, 3_000_000]),
        (["07", *map(str, range(1, 60))], [7, *range(1, 60)]),
    ],
)
def test_numbers(typed, numbers):
    assert back(typed).tolist() == numbers


@pytest.mark.parametrize(
    ("typed", "name", "seconds", "warns"),
    [
        (["19:59", "1:02:03", "47:30"], "c", [1199, 3723, 2850], False),
        (["19:59", "1:02:03", "21:00"], "c", [1199, 3723, 1260], True),
        (["9:58.3", "10:01.5"], "c", [598.3, 601.5], False),
        (["02:31:38", "03:01:02", "04:40:11"], "c", [9098, 10862, 16811], True),
        (["12:30", "14:00"], "lap", [750, 840], False),
    ],
)
def test_stopwatches(typed, name, seconds, warns):
    assert_allclose(back(typed, name).dt.total_seconds(), seconds)
    assert bool(fit(table(typed, name))[1]) == warns


@pytest.mark.parametrize(
    "times",
    [
        ["08:15", "17:45:03", "09:00"],
        ["01:00", "02:30", "04:15"],
        ["2:31 AM", "3:01 AM", "4:47 AM"],
        [datetime.time(2, 31, 38), datetime.time(3, 1, 2), datetime.time(4, 40, 11)],
        ["47:30"] + [f"{hour}:{minute}" for hour in range(8, 20) for minute in range(10, 20)],
    ],
)
def test_clocks(times):
    assert kind(times) == "time"


@pytest.mark.parametrize(
    "format",
    ["%I:%M %p %B %d, %Y", "%H:%M %d/%m/%Y", "%Y-%m-%d %H:%M EST", "%a %b %d %H:%M:%S PDT %Y", "%A, %d %B %Y at %H:%M"],
)
def test_dates(format):
    stamps = pd.date_range("2021-05-01 09:00", periods=40, freq="31h")
    assert back(stamps.strftime(format)).tolist() == stamps.tolist()


def test_a_zone_name_must_stay_the_same():
    spec = table(["2024-01-10 10:00 EST", "2024-07-10 10:00 EDT"]).nnstd.fit()
    with pytest.raises(nnstd.NnstdError, match="PST"):
        spec.transform_row({"c": "2024-03-01 10:00 PST", "x": 0})


@pytest.mark.parametrize(("format", "unit"), [("unix", 1), ("unix_ms", 1000)])
def test_unix_times(format, unit):
    typed = [1_600_000_000 * unit, 1_700_000_000 * unit]
    assert (
        back(typed, formats={"c": format}).tolist() == pd.to_datetime([1_600_000_000, 1_700_000_000], unit="s").tolist()
    )
    assert f"{format!r}" in fit(table(typed, "created_at"))[1][0]


@pytest.mark.parametrize(
    ("values", "name", "said"),
    [
        ([30_000, 45_001], "opened", "'excel'"),
        (range(44_000, 45_000, 7), "c", "'excel'"),
        ([20240131, 20231205], "date", "%Y%m%d"),
        (["24/01/15", "25/02/17"], "c", "could be first"),
        ([[3, 17, 42], [8, 1, 5]] * 6, "c", "'tags'"),
    ],
)
def test_a_guess_is_said(values, name, said):
    (message,) = fit(table(values, name))[1]
    assert said in message


@pytest.mark.parametrize(
    ("target", "said"), [([*range(1, 81)] * 6, "'index'"), (["Low", "low", "high"], "only by case")]
)
def test_a_guess_about_a_target_is_said(target, said):
    assert said in fit(table(target), target="c")[1][0]


@pytest.mark.parametrize("codes", [[-999, -888], [-88, -77, -66] * 3, [98, 99], [-9] * 3])
def test_each_code_gets_an_output(codes):
    encoded = table([*range(1, 13), *codes]).nnstd.fit_transform()
    assert list(encoded) == ["c__z", *(f"c__{code}" for code in sorted(set(codes))), "x__z"]
    assert encoded["c__z"][:12].std(ddof=0) == pytest.approx(1)


def test_a_lone_outlier_is_no_code():
    assert table([*range(1, 13), 88]).nnstd.fit().feature_names == ["c__z", "x__z"]


def test_a_code_is_found_in_either_float():
    rows = table([*range(10, 60), -999.9])
    for fitted, new in [(rows, rows.astype("float32")), (rows.astype("float32"), rows)]:
        spec = fitted.nnstd.fit()
        assert new.nnstd.transform(spec)["c__-999.9"].sum() == 1 == spec.transform_row(new.iloc[-1])[1]


ODD = table([*map(str, range(200)), *["Free"] * 3, *"abcde", "1.2.3", None])


def test_words_past_the_fifth_share_an_output():
    encoded = ODD.nnstd.fit_transform()
    assert encoded.sum()[1:-1].to_dict() == {f"c__{word}": 1 for word in "abcd"} | {
        "c__Free": 3,
        "c__other": 2,
        "c__missing": 1,
    }
    assert encoded.nnstd.inverse_transform()["c"][199:].tolist() == [199, *["Free"] * 3, *"abcd", None, None, None]
    assert_allclose(encoded.nnstd.spec.transform_rows(ODD.to_dict("records")), encoded, atol=1e-6)
    with pytest.raises(nnstd.NnstdError, match="beside its values"):
        ODD.nnstd.fit("c")


SPELLED = [table(["1", "true", "0", "FALSE", "1"] * 4), table(["CA", "FL", "NY"] * 300 + ["Ca"])]


@pytest.mark.parametrize(("rows", "same"), [(SPELLED[0], [0, 1]), (SPELLED[0], [2, 3]), (SPELLED[1], [0, -1])])
def test_spellings_of_one_label(rows, same):
    first, second = rows.nnstd.fit_transform().filter(like="c__").to_numpy()[same]
    assert first.any() and (first == second).all()


def test_a_rare_genotype_is_no_slip():
    assert len(back(["AA"] * 900 + ["Aa"]).unique()) == 2


@pytest.mark.extras
@pytest.mark.parametrize("rows", [ODD, *SPELLED])
def test_the_graph_agrees(rows):
    spec = rows.nnstd.fit()
    assert_allclose(run_onnx(spec.to_onnx(), spec.onnx_inputs(rows))["X"], rows.nnstd.transform(spec), atol=1e-6)


def test_ids_by_name_and_values():
    numbers = np.random.default_rng(0).choice(np.arange(100_000, 999_999), 200, replace=False)
    assert [kind(numbers, name) for name in ("avg_income_by_zip", "account number")] == ["numeric", "left out"]
    assert kind(numbers // 5000, "page number") == "numeric"


def test_short_names_without_spaces_are_labels():
    assert kind([a + b + "市" for a in "山河江海东西南北安宁平阳" for b in "城州林川岭湖田桥"] * 3) == "categorical"


@pytest.mark.parametrize("named", ["numeric", "datetime"])
def test_a_named_kind_must_fit(named):
    with pytest.raises(nnstd.NnstdError, match="almost none"):
        table(["0", "2020-01-01"] + ["many", "few"] * 300).nnstd.fit(kinds={"c": named})


def test_a_unit_keeps_its_case_but_in_an_earlier_format():
    spec = table(f"{number} mW" for number in range(9)).nnstd.fit()
    with pytest.raises(nnstd.NnstdError, match="'MW'"):
        spec.transform_row(["5 MW", 0])
    stored = json.loads(spec.to_json()) | {"format": 2}
    stored["columns"][0]["unit"] = "mw"
    assert nnstd.Spec.from_json(json.dumps(stored)).transform_row(["5 mW", 0])[0] == spec.transform_row(["5 mW", 0])[0]


def test_semicolons_never_change_a_number(tmp_path):
    (tmp_path / "a.csv").write_text("c;x\n1,234;1\n2,500;0\n")
    with pytest.raises(nnstd.NnstdError, match="decimal"):
        nnstd.read(tmp_path / "a.csv").nnstd.transform(table([1, 500, 2000]).nnstd.fit())


def test_one_cause_gives_one_warning():
    spec = table([*map(str, range(20)), "Free"]).nnstd.fit()
    with pytest.warns(nnstd.NnstdWarning) as said:
        table(["3", "Gratis"]).nnstd.transform(spec)
    assert len(said) == 1


@pytest.mark.parametrize("odd", ["8 months", "72kg"])
def test_a_stray_unit_is_not_dropped(odd):
    assert back([*map(str, range(1, 90)), odd]).tolist() == [*range(1, 90), odd]


def test_a_rare_multiplier_within_the_range_is_one():
    assert back([*map(str, range(30_000, 90_000, 1000)), "45k"]).iloc[-1] == 45_000


@pytest.mark.parametrize(
    "labels", [["512B", "900B", "4K", "618K", "3M"], ["AA Bb", "Aa Bb", "aa bb"], ["AAA", "Aaa", "BBB", "Baa"]]
)
def test_labels_that_stay_as_they_are(labels):
    assert back(labels * 3).tolist() == labels * 3


def test_a_letter_throughout_is_a_guess():
    (said,) = fit(table(["32B", "34B", "36B", "38B"]))[1]
    assert "billions" in said


def test_hours_and_minutes_beside_long_durations():
    restored = back(["7:30", "8:15", "6:45", "7:30:00"], "sleep_duration")
    assert restored[0] == restored[3]


@pytest.mark.parametrize("codes", [(9999.9, 8888.8), (999, 995), (99_999_999, 99_999_998)])
def test_a_second_code_does_not_hide_the_first(codes):
    assert len(fit(table([*range(1, 30), *codes * 3]))[0].describe().loc["c", "outputs"]) == 3


def test_a_pooled_label_is_not_taken_for_its_twin():
    labels = [*["11.0", "a", "b"] * 5, "11", "c", "d"]
    assert back(labels, kinds={"c": "categorical"}, max_levels=4).tolist()[15] == "11"
