"""Files that a release wrote open, whole, in every later release. Never rewrite those in tests/stored.

For each format there are the source rows, their spec, and the encoded rows with that spec inside.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.fields.document import FORMAT

STORED = Path(__file__).parent / "stored"
FORMAT_1_CODINGS = "z minmax log raw flag robust quantile ple asinh ramps binary effects dummy sigmoid index calendar"


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request):
    folder = STORED / f"format-{request.param}"
    source = pd.read_csv(folder / "source.csv", dtype=str, keep_default_na=False)
    return source, nnstd.Spec.load(folder / "spec.json"), pd.read_parquet(folder / "encoded.parquet")


def test_the_spec_gives_the_stored_numbers(stored):
    source, spec, encoded = stored
    assert encoded.nnstd.spec == spec
    again = source.nnstd.transform(spec)
    assert list(again) == list(encoded)
    expected = np.hstack(encoded.nnstd.xy())
    assert_allclose(np.hstack(again.nnstd.xy()), expected, rtol=1e-6, atol=1e-7)
    rows = [spec.transform_row(row, with_target=True) for row in source.to_dict("records")]
    assert_allclose(rows, expected, rtol=1e-6, atol=1e-7)


def test_the_stored_rows_decode_to_their_source(stored):
    source, _, encoded = stored
    back = encoded.nnstd.inverse_transform()
    numbers = ["z", "minmax", "log", "raw", "flag", "robust", "quantile", "ple", "tuned"]
    assert_frame_equal(back[numbers], source[numbers].apply(pd.to_numeric), check_exact=True)
    labels = ["id", "binary", "effects", "dummy", "sigmoid", "class"]
    assert back[labels].fillna("").to_numpy().tolist() == source[labels].to_numpy().tolist()
    assert back["day"].dt.strftime("%d/%m/%Y").tolist() == source["day"].tolist()


def test_format_1_covers_every_coding_that_it_had():
    path = STORED / "format-1" / "spec.json"
    assert json.loads(path.read_bytes())["format"] == 1
    used = nnstd.Spec.load(path).describe()["coding"].dropna().str.split(" + ", regex=False).explode()
    assert set(used) == set(FORMAT_1_CODINGS.split())
