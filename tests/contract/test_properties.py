"""Laws that hold for any table, and for any text."""

import datetime as dt
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from tests.helpers import one, round_trip

pytestmark = pytest.mark.filterwarnings("ignore::pandas_nnstd.NnstdWarning")

CELLS = [
    st.integers(-(10**5), 10**5),
    st.integers(-(10**5), 10**5).map(lambda cents: cents / 100),
    st.sampled_from(["oak", "elm", "ash", "Ölbaum", "a__b", "missing"]),
    st.booleans(),
    st.dates(dt.date(1900, 1, 1), dt.date(2100, 1, 1)).map(pd.Timestamp),
]


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 25))
    columns = {}
    for number, cells in enumerate(draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=5))):
        column = pd.Series(draw(st.lists(cells, min_size=rows, max_size=rows)))
        if column.dtype.kind not in "ib":
            column = column.mask([False, *draw(st.lists(st.booleans(), min_size=rows - 1, max_size=rows - 1))])
        columns[f"c{number}"] = column
    return pd.DataFrame(columns)


OPTIONS = st.fixed_dictionaries(
    {"numeric": st.sampled_from([None, "minmax", "ple"]), "categorical": st.sampled_from([None, "dummy", "index"])}
)


@given(tables(), OPTIONS)
def test_the_inverse_undoes_the_transform(frame, options):
    back = frame.nnstd.fit_transform(**options).nnstd.inverse_transform()
    assert back.dtypes.equals(frame.dtypes)
    assert back.equals(frame)


@given(tables(), OPTIONS)
def test_a_row_equals_its_row_of_the_frame(frame, options):
    encoded = frame.nnstd.fit_transform(**options)
    rows = [encoded.nnstd.spec.transform_row(row) for row in frame.itertuples(index=False)]
    assert_array_equal(rows, encoded.nnstd.xy()[0])


@given(tables(), OPTIONS)
def test_json_round_trip(frame, options):
    spec = frame.nnstd.fit(**options)
    loaded = nnstd.Spec.from_json(json.dumps(json.loads(spec.to_json())))
    assert loaded == spec
    assert_frame_equal(frame.nnstd.transform(loaded), frame.nnstd.transform(spec), check_exact=True)


@given(tables(), OPTIONS, st.integers(0, 99))
def test_row_order_changes_nothing(frame, options, seed):
    shuffled = frame.sample(frac=1, random_state=seed).nnstd.fit_transform(**options).sort_index()
    assert_frame_equal(shuffled, frame.nnstd.fit_transform(**options), atol=1e-5)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=20),
    st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", "."), ("", ",")]),
    st.sampled_from(["{s}{n}", " {s}{n} ", "{s}${n}", "${s}{n}", "{s}{n} €", "{s}{n}%", "EUR {s}{n}"]),
)
def test_a_formatted_number_reads_back_equal(cents, marks, template):
    digits = [f"{abs(each) / 100:,.2f}".translate({44: marks[0], 46: marks[1]}) for each in cents]
    typed = [template.format(s="-" * (each < 0), n=text) for each, text in zip(cents, digits, strict=True)]
    assert round_trip(typed, numeric="raw").tolist() == [each / 100 for each in cents]


@given(
    st.lists(st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2034, 1, 1)), min_size=1, max_size=20),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]),
    st.sampled_from(["", " %H:%M", " %H:%M:%S", " %I:%M:%S %p", " %H:%M:%S.%f"]),
)
def test_a_formatted_date_reads_back_equal(times, day, clock):
    typed = [time.strftime(day + clock) for time in times]
    expected = [dt.datetime.strptime(text, day + clock).replace(tzinfo=dt.UTC).timestamp() for text in typed]
    options = {"codings": {"c": nnstd.codings.Calendar(trend="raw")}, "dayfirst": day.startswith("%d")}
    assert_allclose(one(typed).nnstd.fit_transform(dtype="float64", **options)["c"], expected, rtol=0, atol=1e-6)


PIECES = [*"0123456789.,-+/:$€%() eETZ\0\n", "12", "2024", "01", "Jan", "PM", "inf", "NA", "\u2212", "\u0663", "e999"]
ANY_TEXT = st.lists(st.text(max_size=8) | st.lists(st.sampled_from(PIECES), max_size=9).map("".join), min_size=1)


@settings(max_examples=400)
@given(ANY_TEXT, ANY_TEXT, st.sampled_from([None, "numeric", "datetime", "categorical"]), st.booleans())
def test_any_text_gives_a_result_or_our_error(first, second, kind, seeded):
    if not seeded:  # anything at all may be refused
        try:
            one(first).nnstd.fit(kinds={"c": kind} if kind else None)
        except nnstd.NnstdError as error:
            assert error.remedy
            return
    else:  # but a declared kind with one good value, under a given convention, may not
        first = [text for text in first if not re.search(r"[$€%+-]|\d[ TZ]*[A-Za-z°µ]|\d/\d", text)]
        first, kind = [*first, "2024-01-31" if kind == "datetime" else "1.5"], kind or "categorical"
    options = {"kinds": {"c": kind} if kind else None, **({"decimal": ".", "dayfirst": True} if seeded else {})}
    encoded = one(first).nnstd.fit_transform(**options)
    spec, (features, _) = encoded.nnstd.spec, encoded.nnstd.xy()
    assert np.isfinite(features).all()
    assert len(encoded.nnstd.inverse_transform()) == len(first)
    assert_array_equal([spec.transform_row([text]) for text in first], features)
    for text in second:
        try:
            row = spec.transform_row([text])
        except nnstd.NnstdError as error:
            assert error.column == "c" and kind != "categorical"
        else:
            assert_array_equal(row, one([text]).nnstd.transform(spec).nnstd.xy()[0][0])
