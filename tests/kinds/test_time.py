import datetime as dt

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import pandas_nnstd as nnstd
from tests.helpers import fitted, one, round_trip

TIMES = [dt.time(6), dt.time(12), dt.time(18)]


@pytest.mark.parametrize("typed", [["06:00", "12:00", "18:00:00"], ["6:00 AM", "12 p.m.", "6:00PM"], TIMES])
def test_times_of_day(typed):
    encoded = one(typed).nnstd.fit_transform()
    assert list(encoded) == ["c__z", "c__day_sin", "c__day_cos"]
    assert_allclose(encoded.T, [[-(1.5**0.5), 0, 1.5**0.5], [1, 0, -1], [0, -1, 0]], atol=1e-6)
    assert encoded.nnstd.inverse_transform()["c"].tolist() == TIMES


@given(
    st.lists(st.times().map(lambda time: time.replace(microsecond=0)), min_size=1),
    st.sampled_from(["%H:%M:%S", "%I:%M:%S %p"]),
)
def test_any_time_reads_back_equal(times, spelling):
    assert round_trip([time.strftime(spelling) for time in times], kinds={"c": "time"}).tolist() == times


def test_a_format_reads_any_time():
    assert round_trip([600, 1200, 1800], formats={"c": "%H%M"}).tolist() == TIMES
    assert round_trip(["06h00", "12h00", "18h00"], formats={"c": "%Hh%M"}).tolist() == TIMES


def test_hours_past_a_day_make_durations_in_any_chunk():
    chunks = [one(["01:10:00", "02:00:00"]), one(["26:10:00"])]
    assert nnstd.fit(chunks).describe().loc["c", "kind"] == fitted(pd.concat(chunks)["c"].tolist()).kind == "numeric"


def test_a_missing_time_is_all_zeros_and_a_wrong_one_an_error():
    spec = one(["08:15", "17:45", None]).nnstd.fit()
    assert spec.transform_row([None]).tolist() == [0, 0, 0, 1]
    with pytest.raises(nnstd.NnstdError, match="'25:00' cannot be read as a time of day"):
        spec.transform_row(["25:00"])
