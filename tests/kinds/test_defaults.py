"""Defaults under which no number is wrong without a word."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from tests.helpers import fitted, one


def beside(values, name="c"):
    return pd.DataFrame({name: values, "x": np.sin(range(len(values)))})


def test_a_numeric_target_is_scaled_unless_it_holds_class_numbers():
    encoded = beside([100_000, 300_000]).nnstd.fit_transform("c")
    assert encoded["c__z"].tolist() == [-1, 1]
    assert_allclose(encoded.nnstd.spec.decode([0.5]), [250_000])
    for classes in ([0, 2, 1], list(range(20)) * 6):
        assert beside(classes).nnstd.fit_transform("c")["c"].tolist() == classes


def test_the_article_preset_has_its_order_and_a_raw_target(voters):
    options = {"order": "appearance", "codings": {"income": "raw"}}
    assert voters.nnstd.fit("income", preset="article") == voters.nnstd.fit("income", **options)
    assert voters.nnstd.fit(preset="article", order="sorted") == voters.nnstd.fit()


@pytest.mark.parametrize("preset", ["classic", "tuned"])
@pytest.mark.parametrize(
    ("values", "later"),
    [
        (["2024-01-31"] * 3, "2024-02-29"),
        ([2024] * 3, 2025),
        ([0.3, 0.1 + 0.2, 0.3], 0.31),
        ([1 - 2e-16, 1.0, 1 + 4e-16], 1.5),
        (np.array([0.3, np.nextafter(np.float32(0.3), 1), 0.3], np.float32), 0.31),
        (pd.to_timedelta([5] * 3, "s"), pd.Timedelta(days=1)),
    ],
)
def test_a_constant_is_zero_for_every_value(values, later, preset):
    encoded = one(values).nnstd.fit_transform(preset=preset)
    spec = encoded.nnstd.spec
    assert not encoded.to_numpy().any()
    assert encoded.nnstd.inverse_transform()["c"].nunique() == 1
    with pytest.warns(nnstd.NnstdWarning, match=r"far outside.*'c'"):
        assert not one([later]).nnstd.transform(spec).to_numpy().any()
    with pytest.raises(nnstd.NnstdError, match="'c'"):
        spec.transform_row([later], unknown="error")
    assert_frame_equal(one(values).nnstd.transform(spec, unknown="error"), encoded)


@pytest.mark.parametrize("coding", ["minmax", "log", "robust", "quantile", "ple", "ramps", "flag"])
def test_a_constant_is_zero_under_every_coding(coding):
    spec = one([7, 7, None]).nnstd.fit(numeric=coding)
    assert one([7, 99, None]).nnstd.transform(spec, "ignore").to_numpy().tolist() == [[0, 0], [0, 0], [0, 1]]


def test_a_constant_target_keeps_other_values_apart():
    spec = beside([50.5, 50.5]).nnstd.fit("c")
    assert beside([52.5]).nnstd.transform(spec, "ignore")["c__z"].tolist() == [2]


@pytest.mark.parametrize(
    ("values", "usual", "wild"),
    [
        ([10, 20], [-90, 120], [-91, 121]),
        ([0, 1, 1], [0, 1], [7, -1]),
        (["2024-01-01", "2024-01-11"], ["2023-12-01", "2200-01-01"], ["2023-01-01"]),
    ],
)
def test_wild_values_are_encoded_and_fall_under_unknown(values, usual, wild):
    spec = one(values).nnstd.fit()
    assert len(one(usual).nnstd.transform(spec, unknown="error")) == len(usual)
    for value in wild:
        with pytest.warns(nnstd.NnstdWarning, match="far outside"):
            assert abs(spec.transform_row([value])[0]) > 2
        with pytest.raises(nnstd.NnstdError, match=r"far outside.*'c'"):
            one([*usual, value, None]).nnstd.transform(spec, unknown="error")


@pytest.mark.parametrize("cell", ["12%", "12 %", "50 kg", "1.7K"])
def test_a_unit_that_the_fit_did_not_have_is_refused(cell):
    spec = one([0.05, 30]).nnstd.fit()
    for call in (lambda: spec.transform_row([cell]), lambda: one(["0.1", cell]).nnstd.transform(spec)):
        with pytest.raises(nnstd.NnstdError, match="'c'"):
            call()


@pytest.mark.filterwarnings("ignore::pandas_nnstd.NnstdWarning")
@pytest.mark.parametrize(
    ("values", "cell", "expected"),
    [
        ([20_000, 900_000], "38.000", 38_000),
        ([20_000, 900_000], "38,000", 38_000),
        ([1.5, 60.25], "38.000", 38),
        ([1.5, 60.25], "38,125", 38.125),
        ([0.123456, 90_000.5], "38.125", 38.125),
        ([0, 900_000], "38.000", None),
        ([20_000.123456, 900_000], "38.000", None),
    ],
)
def test_the_spec_alone_settles_decimals_or_thousands(values, cell, expected):
    spec = one(values).nnstd.fit(numeric="raw", dtype="float64")
    if expected is None:
        with pytest.raises(nnstd.NnstdError, match="decimal=") as caught:
            spec.transform_row([cell])
        assert (caught.value.column, caught.value.options[0].name) == ("c", "decimal")
    else:
        assert spec.transform_row([cell])[0] == one([cell, "50"]).nnstd.transform(spec)["c"][0] == expected


def test_training_rows_are_never_in_doubt():
    assert one(["1.000", "5000", "12.000"]).nnstd.fit_transform(numeric="raw")["c"].tolist() == [1, 5000, 12]


def test_a_day_that_could_be_a_month_is_refused_in_any_company():
    with pytest.raises(nnstd.NnstdError, match="dayfirst"):
        one(["01/02/2024", "31/01/2024"]).nnstd.transform(one(["2024-01-01", "2024-12-01"]).nnstd.fit())


def test_a_proven_decimal_point_beats_the_semicolons(tmp_path):
    (tmp_path / "a.csv").write_text("qty;price\n1,234;1.5\n12,500;2.25\n950;3.5\n")
    assert nnstd.read(tmp_path / "a.csv").nnstd.fit_transform(numeric="raw")["qty"].tolist() == [1234, 12500, 950]


@pytest.mark.parametrize(
    "cell", ["2023-W53", "2024-01-31T24:30", "2024-01-31 24:00:01", "2023-366", "2024-01-31 13:00 PM"]
)
def test_what_is_no_date(cell):
    spec = one(["2023-01-01", "2024-06-01"]).nnstd.fit()
    with pytest.raises(nnstd.NnstdError, match="cannot be read as a date"):
        spec.transform_row([cell])


def test_the_csv_of_zoned_times_says_how_to_get_the_frames_cycles():
    frame = one(pd.date_range("2024-01-01", periods=999, freq="11h", tz="Europe/Oslo"))
    saved = pd.read_csv(io.StringIO(frame.to_csv(index=False)))
    with pytest.warns(nnstd.NnstdWarning, match="Calendar"):
        saved.nnstd.fit()
    local = saved.nnstd.fit_transform(codings={"c": nnstd.codings.Calendar(tz="Europe/Oslo")})
    assert_frame_equal(local, frame.nnstd.fit_transform())


IDS = np.random.default_rng(0).choice(900_000, 500, replace=False)


@pytest.mark.parametrize("dtype", [int, float, str, "Int64"])
@pytest.mark.parametrize("name", ["id", "ID", "course_id", "userId", "userid", "rownames", "Unnamed: 0", "Customer ID"])
def test_distinct_whole_numbers_under_an_ids_name_are_left_out(name, dtype):
    frame = beside(pd.Series(IDS).astype(dtype), name)
    with pytest.warns(nnstd.NnstdWarning, match="ids"):
        assert frame.nnstd.fit().feature_names == ["x__z"]
    assert frame.nnstd.fit(kinds={name: "numeric"}).feature_names == [f"{name}__z", "x__z"]


@pytest.mark.parametrize("name", ["paid", "valid", "grid", "humid", "idle", "width", "rows"])
def test_other_names_are_no_ids(name):
    assert beside(IDS, name).nnstd.fit().feature_names == [f"{name}__z", "x__z"]


@pytest.mark.parametrize("name", ["userId", "zipcode", "postal_code", "ZIP"])
def test_repeated_whole_numbers_under_an_ids_name_are_labels(name):
    frame = beside(IDS % 30, name)
    about = nnstd.fit(frame[start : start + 7] for start in range(0, 500, 7)).describe().loc[name]
    assert about.kind == "categorical" and "like an id's" in about.details
    assert frame.nnstd.fit_transform().nnstd.inverse_transform()[name].equals(frame[name])


def test_text_that_never_repeats_is_an_id_from_twenty_rows():
    mails = [f"user{number}@example.org" for number in range(20)]
    with pytest.warns(nnstd.NnstdWarning, match="ids"):
        assert "example.org" not in beside(mails).nnstd.fit().to_json()
    assert beside(mails[:19]).nnstd.fit().describe().loc["c", "kind"] == "categorical"
    assert fitted(mails).kind == "categorical"  # where nothing else is left


def test_a_counter_is_noticed_after_a_split():
    rows = beside(range(1, 1001), "seq")
    for part in (rows.sample(800, random_state=0), rows[200:]):
        with pytest.warns(nnstd.NnstdWarning, match=r"count the rows.*'seq'"):
            part.nnstd.fit()


def test_dates_under_several_zone_names_are_warned_of():
    stamps = [f"2024-01-{day} 10:00 {zone}" for day in range(10, 23) for zone in ("EST", "PDT")] * 2
    with pytest.warns(nnstd.NnstdWarning, match="'EST', 'PST'"):
        pd.DataFrame({"at": stamps}).nnstd.fit()
