"""Numbers and dates typed as text."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.codings import Calendar
from tests.helpers import fitted, one, round_trip

MANY = [str(number) for number in range(100, 400, 10)]


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        (["30", " 38000.00", "1e3", "+.5"], [30, 38000, 1000, 0.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["$38,000.50", "-$5", "$-1,000", "($2.50)"], [38000.5, -5, -1000, -2.5]),
        (["38 000,50", "1\xa0000,25 €"], [38000.5, 1000.25]),
        (["38.000,50", "1.234", "7,5"], [38000.5, 1234, 7.5]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.250,50-", "3,25"], [-1250.5, 3.25]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["\u22124", "1'200", "12,34,567"], [-4, 1200, 1234567]),
        ([1.125, "2,5", "1.000,5"], [1.125, 2.5, 1000.5]),
        (["0", "10", "0.5"], [0, 10, 0.5]),
    ],
)
def test_numbers(typed, numbers):
    assert round_trip(typed, numeric="raw").tolist() == numbers


@pytest.mark.parametrize("marker", ["", "  ", "NA", "n/a", "#N/A", "NaN", "NULL", "None", ".", "?", "-"])
def test_markers_are_gaps_among_numbers_and_dates(marker):
    for values in (["1", "2.5"] * 10, ["2024-01-31", "2024-03-01"] * 10):
        assert_frame_equal(one([*values, marker]).nnstd.fit_transform(), one([*values, None]).nnstd.fit_transform())


def test_commas_that_fit_two_conventions():
    typed = ["1,234", "5,678", "900"]
    with pytest.warns(nnstd.NnstdWarning, match='decimal=","'):
        assert round_trip(typed).tolist() == [1234, 5678, 900]
    assert round_trip(typed, decimal=",").tolist() == [1.234, 5.678, 900]
    assert round_trip(typed, decimal=".").tolist() == [1234, 5678, 900]


def test_a_few_decimal_commas_may_be_lists():
    with pytest.warns(nnstd.NnstdWarning, match="lists"):
        assert round_trip(["4", "5", "4,6"]).tolist() == [4, 5, 4.6]


def test_the_convention_is_stored_for_single_rows():
    commas, points = (one(typed).nnstd.fit(numeric="raw") for typed in (["1,5", "2,25"], ["1,000.5", "2"]))
    assert [commas.transform_row([text], "ignore")[0] for text in ("1,250", "1.250")] == [1.25, 1250]
    assert [points.transform_row([text])[0] for text in ("1,250", "1.250")] == [1250, 1.25]
    with pytest.raises(nnstd.NnstdError, match=r"'1\.5'.*decimal"):
        commas.transform_row(["1.5"])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["1.5", "2,5"], "decimal="),
        (["$5", "€6"], "units"),
        (["$5", "R$6"], "units"),
        (["5%", "0.05"], "percentages"),
        (["1/31/45", "3/3/85"], "four digits"),
        (["01/02/2024", "03/04/2024"], "dayfirst"),
        (["13/02/47", "13/02/52"], "four digits"),
        (["13/02/2024", "02/13/2024"], "dayfirst"),
        (["2024-01-01 10:00", "2024-01-01 10:00+01:00"], "zone"),
    ],
)
def test_what_is_ambiguous_is_refused(typed, message):
    with pytest.raises(nnstd.NnstdError, match=f"'c'.*{message}"):
        one(typed).nnstd.fit()


def test_another_currency_is_not_read_as_the_fitted_one():
    with pytest.raises(nnstd.NnstdError, match="€"):
        one(["$5", "$6"]).nnstd.fit().transform_row(["€5"])


@pytest.mark.parametrize(
    "typed",
    [
        ["02134", "10001"],
        [*MANY, "02134", "02139", "unknown"] * 2,
        ["1", "2", "3+"],
        ["1", "2", "3"] * 10 + ["many"],
        ["1.2.10", "1.3.11"],
        ["2008-09", "2009-10", "2010-11"],
        ["10-20", "20-30"],
        ["May", "June"],
    ],
)
def test_labels_that_look_like_values(typed):
    assert round_trip(typed).tolist() == typed


def test_whole_numbers_with_codes():
    with pytest.warns(nnstd.NnstdWarning, match="136A.*kinds"):
        assert fitted([*MANY, "136A"] * 2).kind == "categorical"


def test_a_word_in_a_short_column_of_decimals():
    with pytest.warns(nnstd.NnstdWarning, match="lost.*kinds"):
        assert fitted(["1.5", "2.5", "3.25", "4", "7.5", "lost"]).kind == "categorical"


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"])
def test_a_spreadsheets_error_is_missing(error):
    assert one(["1.5", "2.5", error]).nnstd.fit_transform().to_numpy().tolist() == [[-1, 0], [1, 0], [0, 1]]


def test_words_once_the_kind_is_said():
    with pytest.warns(nnstd.NnstdWarning, match="pending"):
        spec = one([*MANY, "pending"]).nnstd.fit(kinds={"c": "numeric"})
    for _ in range(2):  # a remembered row must warn again
        with pytest.warns(nnstd.NnstdWarning, match="later"):
            assert spec.transform_row(["later"]).tolist() == [0, 1]
    with pytest.raises(nnstd.NnstdError, match=r"'c'.*'later'"):
        one(["later"]).nnstd.transform(one(MANY).nnstd.fit())


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("2024-01-31", "2024-01-31"),
        ("2024/1/31", "2024-01-31"),
        ("1/31/24", "2024-01-31"),
        ("25/11/63", "1963-11-25"),
        ("1960 Feb", "1960-02-01"),
        ("1970 Q3", "1970-07-01"),
        ("2020-W01", "2019-12-30"),
        ("31.01.2024 14:05", "2024-01-31 14:05"),
        ("31 JAN 2024", "2024-01-31"),
        ("January 31st, 2024 12:10 AM", "2024-01-31 00:10"),
        ("Jan 2024", "2024-01-01"),
        ("31 Jan 2024 5 PM", "2024-01-31 17:00"),
        ("2024-03", "2024-03-01"),
        ("2024-01-31T14:05:06.25", "2024-01-31 14:05:06.25"),
        ("2024-01-31T14:05Z", "2024-01-31 14:05+00:00"),
        ("2024-01-31 14:05:00 -0330", "2024-01-31 14:05-03:30"),
    ],
)
def test_dates(typed, expected):
    back = round_trip([typed])[0]
    assert (back, back.utcoffset()) == (pd.Timestamp(expected), pd.Timestamp(expected).utcoffset())


def test_mixed_offsets_go_to_utc():
    with pytest.warns(nnstd.NnstdWarning, match=r"UTC.*tz="):
        back = round_trip(["2024-01-01T12:00+01:00", "2024-07-01T12:00+02:00"])
    assert (str(back.dt.tz), back.dt.hour.tolist()) == ("UTC", [11, 10])


def test_the_day_order_is_stored_for_single_rows():
    spec = one(["31/01/2024", "15/06/2024"]).nnstd.fit()
    assert_array_equal(spec.transform_row(["01/02/2024"]), spec.transform_row([pd.Timestamp("2024-02-01")]))
    with pytest.raises(nnstd.NnstdError, match="dayfirst"):
        one(["2024-01-31", "2024-06-15"]).nnstd.fit().transform_row(["01/02/2024"])


def test_numbers_can_be_declared_dates():
    assert round_trip([20240131, 20231224], kinds={"c": "datetime"}).dt.day.tolist() == [31, 24]


@pytest.mark.parametrize(
    ("periods", "freq", "cycles"),
    [
        (30, "YE", ""),
        (30, "MS", "year"),
        (30, "ME", "year"),
        (80, "W", "year"),
        (7, "D", "week"),
        (3, "D", ""),
        (24, "h", "day"),
        (900, "11h", "year week day"),
    ],
)
def test_cycles_that_the_values_vary_on_and_span(periods, freq, cycles):
    outputs = fitted(pd.date_range("2020-01-01", periods=periods, freq=freq)).outputs
    assert outputs == ["c__z"] + [f"c__{cycle}_{wave}" for cycle in cycles.split() for wave in ("sin", "cos")]


def test_phases_are_read_on_the_local_clock():
    times = pd.Series(pd.date_range("2023-11-01", periods=999, freq="13h", tz="UTC"))
    encoded = one(times).nnstd.fit_transform(codings={"c": Calendar(tz="America/New_York")})
    local = times.dt.tz_convert("America/New_York").dt
    day = local.hour / 24
    phases = {"day": day, "week": (local.day_of_week + day) / 7}
    phases["year"] = (local.day_of_year - 1 + day) / (365 + local.is_leap_year)
    for cycle, phase in phases.items():
        assert_allclose(encoded[f"c__{cycle}_sin"], np.sin(2 * np.pi * phase), atol=1e-6)
        assert_allclose(encoded[f"c__{cycle}_cos"], np.cos(2 * np.pi * phase), atol=1e-6)


def test_a_missing_date_is_all_zeros():
    encoded = one([*pd.date_range("2024-01-01", periods=9), None]).nnstd.fit_transform()
    assert encoded.iloc[-1].tolist() == [0, 0, 0, 1]


def test_what_a_date_cannot_do():
    frame = one(pd.date_range("2024-01-01", periods=9)).assign(x=1.5)
    with pytest.raises(nnstd.NnstdError, match="number"):
        frame.nnstd.fit(target="c")
    with pytest.raises(nnstd.NnstdError, match="no trend"):
        frame.nnstd.fit_transform(codings={"c": Calendar(trend=False)}).nnstd.inverse_transform()
    with pytest.raises(nnstd.NnstdError, match="zone"):
        frame.assign(c=frame["c"].dt.tz_localize("UTC")).nnstd.transform(frame.nnstd.fit())


def test_an_option_yields_only_to_a_column_that_is_beyond_doubt():
    assert round_trip(["1.5", "2.25"], decimal=",").tolist() == [1.5, 2.25]
    assert round_trip(["1/31/24", "2/28/24"], dayfirst=True).dt.month.tolist() == [1, 2]
    with pytest.raises(nnstd.NnstdError, match=r"1/31/24.*dayfirst=True"):
        one(["1/31/24", "3/1/24"]).nnstd.fit(dayfirst=True)
    with pytest.warns(nnstd.NnstdWarning, match="4,6"):
        assert round_trip(["1.5", "4,6"], decimal=".", kinds={"c": "numeric"}).isna().tolist() == [False, True]


def test_points_beside_a_column_of_decimal_commas_are_thousands():
    with pytest.warns(nnstd.NnstdWarning, match="thousands"):
        encoded = one(["1.500", "12.000"]).assign(d=["1,5", "2,25"]).nnstd.fit_transform(numeric="raw")
    assert encoded["c"].tolist() == [1500, 12000]


def test_new_text_that_may_be_lists_or_another_unit():
    spec = one([1.5, 2.5]).nnstd.fit()
    with pytest.warns(nnstd.NnstdWarning, match="4,6"):
        one(["4,6", "7", "8"]).nnstd.transform(spec)
    with pytest.raises(nnstd.NnstdError, match="durations"):
        one(pd.to_timedelta([1], "D")).nnstd.transform(spec)


@pytest.mark.parametrize("dtype", ["string", object])
@pytest.mark.parametrize("last", ["$7.00", " $7.00 ", "N/A", "", None])
def test_many_distinct_prices(dtype, last):
    cents = np.random.default_rng(0).integers(-(10**9), 10**9, 12_000) / 100
    encoded = one([*map("${:,.2f}".format, cents), last], dtype).nnstd.fit_transform(numeric="raw")
    assert_array_equal(encoded["c"][:-1], cents)
    assert encoded.iloc[-1, -1] == (7 if last and "7" in last else 1)


def test_chunks_that_a_reader_took_two_ways_are_refused():
    with pytest.raises(nnstd.NnstdError, match="decimal"):
        nnstd.fit([one([1.5, 2.25]), one(["1.234,5", "4,5"])])


@pytest.mark.parametrize(
    ("fitted_on", "new"),
    [("w;p\n1,125;a\n2,375;b\n", "w,p\n1.125,a\n"), ('w,p\n"1,000.5",a\n3000,b\n', "w;p\n1.125;a\n")],
)
def test_a_file_saved_with_the_other_decimal_mark_is_not_read_a_thousand_times_off(tmp_path, fitted_on, new):
    (tmp_path / "old.csv").write_text(fitted_on)
    (tmp_path / "new.csv").write_text(new)
    spec = nnstd.fit(tmp_path / "old.csv")
    assert nnstd.read(tmp_path / "old.csv").nnstd.transform(spec)["w__z"].tolist() == [-1, 1]
    with pytest.raises(nnstd.NnstdError, match=r"'1\.125'.*thousand"):
        nnstd.read(tmp_path / "new.csv").nnstd.transform(spec)


def test_a_line_of_units_with_dashes_for_none_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("town,price,qty\n,$,-\nOslo,1.5,2\nLyon,2.5,3\nGraz,4,1\n")
    with pytest.raises(nnstd.NnstdError, match="units"):
        nnstd.read(tmp_path / "a.csv")
