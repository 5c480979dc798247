"""Data that comes in pieces fits like the whole."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.fitting import sources


def test_a_sql_table_with_drifting_types():
    rows = [
        (None if n < 150 else n * 0.5, "7" if n < 380 else "x", f"2024-01-{n % 28 + 1:02}", n % 3) for n in range(400)
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table orders (total real, code text, day text, grade integer)")
        database.executemany("insert into orders values (?, ?, ?, ?)", rows)
        whole = pd.read_sql("select * from orders", database)
        spec = nnstd.fit(pd.read_sql("select * from orders", database, chunksize=64), "grade")
        with pytest.raises(nnstd.NnstdError, match="no rows"):
            nnstd.fit(pd.read_sql("select * from orders where 0", database, chunksize=64))
    assert list(spec.describe()["kind"]) == ["numeric", "categorical", "datetime", "numeric"]
    assert_frame_equal(whole.nnstd.transform(spec), whole.nnstd.fit_transform("grade"), atol=1e-6)


def test_order_of_appearance_runs_across_chunks(voters):
    spec = nnstd.fit((voters[row : row + 1] for row in range(4)), "party", order="appearance")
    assert_frame_equal(voters.nnstd.transform(spec), voters.nnstd.fit_transform("party", order="appearance"))


def test_late_labels_name_the_option_in_a_stream_but_not_in_a_file(monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "SETTLING_VALUES", 10)
    frame = pd.DataFrame({"size": ["1", "2"] * 20 + ["other"] * 20})
    chunks = [frame[start : start + 10] for start in range(0, 60, 10)]
    with pytest.raises(nnstd.NnstdError, match=r"kinds=\{'size': 'categorical'\}"):
        nnstd.fit(iter(chunks))
    frame.to_csv(tmp_path / "codes.csv", index=False)
    assert nnstd.fit(tmp_path / "codes.csv").feature_names == ["size__e1", "size__e2"]
    assert nnstd.fit(iter(chunks), kinds={"size": "categorical"}).feature_names == ["size__e1", "size__e2"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (iter([]), "used up"),
        ([[1, 2]], "must be a DataFrame"),
        (5, "not int"),
        ([pd.DataFrame({"a": [1], "b": [2]}), pd.DataFrame({"a": [3]})], "lacks the columns 'b'"),
        ([pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [3], "b": [2]})], "has columns that the first lacks: 'b'"),
    ],
)
def test_sources_that_cannot_be_fitted(source, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        nnstd.fit(source)


def test_a_frame_is_fitted_as_by_the_accessor(voters):
    assert nnstd.fit(voters, "party", preset="tuned") == voters.nnstd.fit("party", preset="tuned")
