"""Under `time` and `groups`, every route gives the frame's numbers: for fitted rows, new ones and later ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pandas_nnstd as nnstd
from pandas_nnstd.cli import main
from tests.fitting.cases import features, sales
from tests.helpers import run_onnx

pytestmark = pytest.mark.filterwarnings("ignore:(A column was taken for groups|Many of):pandas_nnstd.NnstdWarning")

_ALL = sales(150, shops=70, turn=999).sample(frac=1, random_state=0)
_ALL["clerk"] = [f"Clerk-{number}" for number in np.random.default_rng(0).integers(0, 300, len(_ALL))]
_ALL["day"] = _ALL["day"].mask(_ALL.index % 97 == 0)
FITTED = _ALL[~(_ALL["day"] > "2023-05-05")].reset_index(drop=True)  # more rows than a sketch holds
LATER = _ALL[_ALL["day"] > "2023-05-05"].assign(clerk=lambda rows: rows["clerk"].str.replace("-1", "-new"))
ROWS = pd.concat([FITTED[:150], LATER[:150]], ignore_index=True)
OPTIONS = {
    "time": {"time": "day", "drop": "clerk"},
    "time carried": {"time": "day", "passthrough": ["day", "clerk"]},
    "groups": {"groups": "clerk"},
    "groups guessed": {"passthrough": "clerk"},
    "groups encoded": {"groups": "clerk", "codings": {"clerk": "dummy"}},
    "both left out": {"time": "day", "groups": "clerk", "drop": ["day", "clerk"]},
}


@pytest.fixture(scope="module", params=OPTIONS)
def options(request):
    return {"preset": "tuned", **OPTIONS[request.param]}


@pytest.fixture(scope="module")
def spec(options):
    return FITTED.nnstd.fit("y", **options)


@pytest.fixture(scope="module", params=["fitted", "extended"])
def any_spec(request, spec):
    spec = spec if request.param == "fitted" else pd.concat([FITTED, LATER[:900]]).nnstd.extend(spec)
    return nnstd.Spec.from_json(spec.to_json().encode())


def assert_learned_alike(found, spec):
    """Bins come from a sketch, which chunks move a little."""
    learned = [at for at, name in enumerate(spec.feature_names) if name.startswith("shop__") and "target" in name]
    expected = features(ROWS, spec)[:, learned]
    assert expected.std() > 0.05
    assert_allclose(ROWS.nnstd.transform(found, "ignore")[np.array(spec.feature_names)[learned]], expected, atol=3e-4)


def test_rows(any_spec):
    assert_allclose(any_spec.transform_rows(ROWS.to_dict("records"), "ignore"), features(ROWS, any_spec), atol=1e-6)
    renamed = ROWS[:9].rename(columns=str.upper).astype(object).where(ROWS[:9].notna().to_numpy(), None)
    assert_allclose(
        any_spec.transform_rows(renamed.to_dict("records"), "ignore"), features(ROWS[:9], any_spec), atol=1e-6
    )


def test_a_stream(options, spec):
    assert_learned_alike(
        nnstd.fit((FITTED[start : start + 999] for start in range(0, len(FITTED), 999)), "y", **options), spec
    )


def test_the_command(options, spec, tmp_path):
    FITTED.to_csv(source := tmp_path / "rows.csv", index=False)
    flags = [
        f"--{name}={'clerk=dummy' if name == 'codings' else ','.join(np.atleast_1d(value))}"
        for name, value in options.items()
    ]
    assert main(["encode", str(source), "-t", "y", "-o", str(tmp_path / "out.parquet"), *flags]) == 0
    encoded = pd.read_parquet(tmp_path / "out.parquet")
    assert_learned_alike(encoded.nnstd.spec, spec)
    assert_allclose(encoded.nnstd.xy()[0], features(FITTED, encoded.nnstd.spec), atol=1e-6)
    assert_learned_alike(nnstd.extend(iter([FITTED, LATER]), spec), pd.concat([FITTED, LATER]).nnstd.extend(spec))


@pytest.mark.extras
def test_dask(options, spec):
    import dask.dataframe as dd

    import pandas_nnstd.dask  # noqa: F401

    assert_learned_alike(dd.from_pandas(FITTED, 3).nnstd.fit("y", **options), spec)
    encoded = dd.from_pandas(ROWS, 3).nnstd.transform(spec, "ignore").compute()
    assert_allclose(encoded[spec.feature_names], features(ROWS, spec), atol=1e-6)


@pytest.mark.extras
def test_scikit_learn(options, spec):
    from pandas_nnstd.sklearn import Standardizer

    step = Standardizer(**options, unknown="ignore").fit(FITTED.drop(columns="y"), FITTED["y"])
    assert_allclose(step.transform(ROWS.drop(columns="y")), features(ROWS, spec), atol=1e-6)
    assert list(step.get_feature_names_out()) == spec.feature_names


@pytest.mark.extras
def test_torch_stream(spec, tmp_path):
    from pandas_nnstd.torch import stream

    FITTED.to_parquet(tmp_path / "rows.parquet")
    batches = [X.numpy() for X, _ in stream(tmp_path / "rows.parquet", spec, batch_size=4096, shuffle=False)]
    assert_allclose(np.concatenate(batches), features(FITTED, spec), atol=1e-6)


@pytest.mark.extras
def test_onnx(any_spec):
    import onnx

    onnx.checker.check_model(model := any_spec.to_onnx(), full_check=True)
    for rows in (ROWS, ROWS[:1], ROWS[:0], ROWS[list(any_spec.sources)]):
        assert_allclose(run_onnx(model, any_spec.onnx_inputs(rows, "ignore"))["X"], features(rows, any_spec), atol=1e-6)
