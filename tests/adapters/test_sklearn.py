import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from pandas_nnstd import NnstdError, NnstdWarning, codings
from pandas_nnstd.fitting.options import FitOptions
from pandas_nnstd.sklearn import Standardizer

pytestmark = pytest.mark.extras

PRESETS = ["classic", "tuned"]


@pytest.fixture
def penguins():
    return pd.read_csv(Path(__file__).parents[2] / "notebooks/data/penguins.csv")


@pytest.fixture
def homes():
    return pd.DataFrame({"rooms": [2, 4, 3, 7], "town": ["Lyon", "Oslo", "Rome", "Oslo"]}, index=[9, 5, 7, 1])


@pytest.mark.parametrize("preset", PRESETS)
def test_passes_check_estimator(preset):
    estimator_checks.check_estimator(Standardizer(preset=preset), on_skip=None)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_passes_the_checks_that_check_estimator_leaves_out(check):
    check("Standardizer", Standardizer())


def test_has_every_option_of_fit_with_its_default(penguins):
    assert set(inspect.signature(Standardizer).parameters) == {*FitOptions.__annotations__, "target", "unknown"}
    assert Standardizer().fit(penguins).spec_ == penguins.nnstd.fit()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preset": "tuned"},
        {"numeric": ["robust", codings.Ple(bins=3)], "categorical": "index", "dtype": "float64"},
        {"target": "species", "passthrough": "island", "drop": ["sex"], "order": "appearance"},
    ],
)
def test_a_clone_gives_the_accessors_x(penguins, options):
    encoded = penguins.nnstd.fit_transform(**options)
    standardizer = clone(Standardizer(**options))
    np.testing.assert_array_equal(standardizer.fit_transform(penguins), encoded.nnstd.xy()[0], strict=True)
    restored = pickle.loads(pickle.dumps(standardizer))
    np.testing.assert_array_equal(restored.transform(penguins), encoded.nnstd.xy()[0], strict=True)
    assert restored.spec_ == encoded.nnstd.spec
    assert restored.get_feature_names_out().tolist() == encoded.nnstd.spec.feature_names


def test_a_frames_columns_are_found_by_name(homes):
    standardizer = Standardizer().fit(homes)
    np.testing.assert_array_equal(
        standardizer.transform(homes[["town", "rooms"]].assign(note="x")), standardizer.transform(homes)
    )
    with pytest.raises(NnstdError, match=r"lacks.*'town'"):
        standardizer.transform(homes[["rooms"]])


def test_an_arrays_columns_are_found_by_position(homes):
    standardizer = Standardizer().fit(homes)
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(standardizer.transform(homes.to_numpy()), standardizer.transform(homes))
    from_lists = Standardizer(codings={0: "minmax"}).fit(homes.to_numpy().tolist())
    assert from_lists.get_feature_names_out().tolist() == ["x0__minmax", "x1__e1", "x1__e2"]
    assert from_lists.transform([[3, "Rome"]]).tolist() == [[pytest.approx(0.2), 0, 1]]


def test_a_target_may_be_absent_or_missing_in_new_rows(homes):
    standardizer = Standardizer(target="town").fit(homes)
    for rows in (homes[["rooms"]], homes.assign(town=None)):
        np.testing.assert_array_equal(standardizer.transform(rows), standardizer.transform(homes))


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_the_inverse_restores_the_frame(penguins, preset, output):
    standardizer = Standardizer(preset=preset).set_output(transform=output)
    restored = standardizer.inverse_transform(standardizer.fit_transform(penguins))
    pd.testing.assert_frame_equal(restored.fillna(np.nan), penguins, check_exact=True)


def test_the_inverse_of_an_array_keeps_its_positions():
    standardizer = Standardizer(drop=0)
    encoded = standardizer.fit_transform(np.array([[1.0, 10.0], [2.0, 30.0]]))
    np.testing.assert_array_equal(standardizer.inverse_transform(encoded), [[np.nan, 10], [np.nan, 30]])
    with pytest.raises(NnstdError, match="has 2 columns, and the encoding has 1"):
        standardizer.inverse_transform(np.zeros((1, 2)))


def test_pandas_output_keeps_the_index_inside_a_column_transformer(homes):
    columns = ColumnTransformer([("nn", Standardizer(), ["town"])], remainder="passthrough")
    encoded = columns.set_output(transform="pandas").fit_transform(homes)
    assert encoded.columns.tolist() == ["nn__town__e1", "nn__town__e2", "remainder__rooms"]
    assert encoded.index.equals(homes.index)


def test_names_come_through_a_step_that_gives_arrays(homes):
    pipeline = make_pipeline(SimpleImputer(), Standardizer()).fit(homes[["rooms"]])
    assert pipeline.get_feature_names_out().tolist() == ["rooms__z"]


def test_unknown_governs_new_labels(homes):
    new = homes.assign(town="Bern")
    with pytest.warns(NnstdWarning, match="Bern"):
        Standardizer().fit(homes).transform(new)
    with pytest.raises(NnstdError, match="Bern"):
        Standardizer(unknown="error").fit(homes).transform(new)
    assert not Standardizer(unknown="ignore").fit(homes).transform(new)[:, 1:].any()


def test_fit_transform_warns_once_for_each_cause():
    with pytest.warns(NnstdWarning, match="inf") as caught:
        Standardizer().fit_transform(pd.DataFrame({"size": [1.0, 2.0, np.inf]}))
    assert len(caught) == 1


@pytest.mark.parametrize(
    "container",
    [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, lambda y: pd.DataFrame(y).astype(pd.SparseDtype(y.dtype))],
)
@pytest.mark.parametrize("dtype", [int, bool, float])
@pytest.mark.parametrize("labels", [1, 3])
def test_a_sparse_y_teaches_what_a_dense_one_does(container, dtype, labels, penguins):
    X, y = penguins.drop(columns="species"), pd.get_dummies(penguins["species"]).to_numpy(dtype)[:, :labels]
    np.testing.assert_array_equal(*(Standardizer("tuned").fit_transform(X, each) for each in (container(y), y)))


def test_a_failed_fit_leaves_it_unfitted(homes):
    standardizer = Standardizer(preset="tunde")
    with pytest.raises(NnstdError, match="Did you mean 'tuned'"):
        standardizer.fit(homes)
    with pytest.raises(NotFittedError):
        standardizer.transform(homes)


def test_refuses_a_frame_that_is_already_encoded(homes):
    with pytest.raises(NnstdError, match="already encoded"):
        Standardizer().fit(homes.nnstd.fit_transform())


def test_grid_search_scores_the_same_with_several_jobs(penguins):
    pipeline = make_pipeline(Standardizer(unknown="ignore"), LogisticRegression(C=100, max_iter=1000))
    grid = {"standardizer__preset": PRESETS, "standardizer__numeric": [None, codings.MinMax(-1, 1)]}
    species = penguins.pop("species")
    alone, together = (
        GridSearchCV(pipeline, grid, cv=3, n_jobs=jobs, error_score="raise").fit(penguins, species) for jobs in (1, 2)
    )
    np.testing.assert_array_equal(alone.cv_results_["mean_test_score"], together.cv_results_["mean_test_score"])
    assert together.best_score_ > 0.95


def test_without_scikit_learn_the_import_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import pandas_nnstd.sklearn"
    failure = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install scikit-learn" in failure.stderr.splitlines()[-1]


@pytest.mark.parametrize("gap", [np.nan, np.float32("nan"), None])
@pytest.mark.parametrize("row_type", [list, tuple])
def test_nan_in_a_list_of_rows_is_missing(gap, row_type):
    rows = list(map(row_type, [[1.5, "a"], [gap, "b"], [3.0, gap], [4.0, "a"]]))
    expected = pd.DataFrame({"x0": [1.5, None, 3.0, 4.0], "x1": ["a", "b", None, "a"]}).nnstd.fit_transform()
    fitted = Standardizer().fit(rows)
    assert list(fitted.get_feature_names_out()) == list(expected)
    np.testing.assert_array_equal(fitted.transform(rows), expected)
    np.testing.assert_array_equal(fitted.transform(rows[2:3]), expected[2:3])
