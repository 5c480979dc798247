"""Tags, text and vectors."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import pandas_nnstd as nnstd
from pandas_nnstd.codings import Tags, Words
from pandas_nnstd.parsing.tokens import split_words
from pandas_nnstd.summaries import counts
from tests.helpers import fitted, one

pytestmark = pytest.mark.filterwarnings("ignore:Text was:pandas_nnstd.NnstdWarning")
GENRES = ["Comedy|Drama", "Drama", "Horror|Comedy|Drama", "Drama|Horror", "Western|Comedy", "Comedy", "Horror|Western"]
LISTS = [cell.split("|") for cell in GENRES]
WORDS = ["loud", "quiet", "cheap", "sturdy", "flimsy", "bright", "slow", "quick"]


def reviews(rows, seed=0, words=WORDS):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(words, 6)).capitalize() + "." for _ in range(rows)]


@pytest.mark.parametrize(
    "cells",
    [
        LISTS,
        [*map(tuple, LISTS)],
        [*map(set, LISTS)],
        [*map(frozenset, LISTS)],
        [*map(np.array, LISTS)],
        [*map(str, LISTS)],
        [str(np.array(cell)) for cell in LISTS],
        [" , ".join(cell) for cell in LISTS],
        [";".join(cell[::-1] * 2) for cell in LISTS],
        pd.arrays.ArrowExtensionArray(pa.chunked_array([LISTS[:2], LISTS[2:]])),
    ],
)
def test_tags_in_any_form(cells):
    encoded = one(cells).nnstd.fit_transform()
    assert_frame_equal(encoded, pd.Series(GENRES).str.get_dummies().add_prefix("c__").astype("float32"))
    assert encoded.nnstd.inverse_transform()["c"].tolist() == [*map(sorted, LISTS)]


@given(st.lists(st.sets(st.sampled_from(["a b", "Ünï", "7", "x/y"])), min_size=1), st.sampled_from(["|", " + ", "\n"]))
def test_any_tags_read_back_equal(cells, sep):
    encoded = one([sep.join(cell) for cell in [*cells, {"7"}]]).nnstd.fit_transform(codings={"c": Tags(sep=sep)})
    assert [set(tags or ()) for tags in encoded.nnstd.inverse_transform()["c"]] == [*cells, {"7"}]


@pytest.mark.parametrize(
    "labels",
    [
        ["Portland, OR", "Austin, TX", "Boise, ID", "Salem, OR", "Portland, ME", "Dallas, TX"],
        ["Yes, often", "Yes, sometimes", "No, never", "No, not often"],
        ["(0, 5]", "(5, 10]", "(10, 20]", "(20, 50]"],
        ["[0, 5]", "[5, 10]", "[10, 20]"],
    ],
)
def test_labels_that_hold_a_separator(labels):
    assert fitted(labels * 9).kind == "categorical"


def test_empty_unseen_and_missing_tags():
    spec = one([*LISTS, [], None]).nnstd.fit()
    assert spec.transform_rows([[[]], [None], ["drama|Drama"]]).tolist() == [[0] * 5, [0, 0, 0, 0, 1], [0, 1, 0, 0, 0]]
    with pytest.warns(nnstd.NnstdWarning, match="Noir"):
        assert spec.transform_row([["Noir", "Comedy"]]).tolist() == [1, 0, 0, 0, 0]


def test_only_the_commonest_tags_get_outputs():
    with pytest.warns(nnstd.NnstdWarning, match="max_levels"):
        assert fitted(LISTS, max_levels=2).outputs == ["c__Comedy", "c__Drama"]


def test_whole_numbers_that_recur_are_tags():
    cells = [[1, 20], [20], [3, 1, 20], []] * 6
    assert one(cells).nnstd.fit_transform().nnstd.inverse_transform()["c"].tolist() == [*map(sorted, cells)]


def test_words_are_weighted_by_rarity_and_rows_have_one_length():
    encoded = one(["the cat sat", "The cat; the dog!", "the dog", "the cat", "...", None]).nnstd.fit_transform(
        codings={"c": Words(gain=2)}
    )
    assert list(encoded) == ["c__cat", "c__dog", "c__the", "c__missing"]
    assert_allclose(np.linalg.norm(encoded.iloc[:, :3], axis=1), [2, 2, 2, 2, 0, 0], atol=1e-6)
    assert encoded.loc[1, "c__dog"] > encoded.loc[1, "c__cat"] > encoded.loc[1, "c__the"]
    assert encoded["c__missing"].tolist() == [0, 0, 0, 0, 0, 1]


def test_prose_is_text_and_keeps_no_secret():
    encoded = one([*reviews(24), "Quiet! Door code zq81k, zq81k."]).assign(x=0.5).nnstd.fit_transform()
    assert "c__quiet" in encoded and "zq81k" not in encoded.nnstd.spec.to_json()
    assert list(encoded.nnstd.inverse_transform()) == ["x"]


def test_scripts_without_spaces():
    cells = [
        "".join(cell.lower().strip(".").split()) for cell in reviews(50, words=["很好", "太贵", "质量", "快递", "です"])
    ]
    assert {"c__好", "c__贵", "c__す"} <= set(fitted(cells).outputs)


@given(st.lists(st.text("aZ9 _-'.\n\0éÜß—好,😀"), min_size=1))
def test_words_are_runs_of_letters_and_digits(cells):
    expected = [
        "".join(each if each.isalnum() else " " for each in cell.lower()).replace("好", " 好 ").split()
        for cell in cells
    ]
    assert [
        list(filter(None, words)) for words in split_words(pa.array(cells, pa.large_string())).to_pylist()
    ] == expected


def test_labels_that_repeat_stay_labels_and_names_with_no_common_word_are_left_out():
    assert fitted(reviews(30) * 9).kind == "categorical"
    with pytest.warns(nnstd.NnstdWarning, match="no word"):
        assert one([f"a{number}x b{number}y" for number in range(50)]).assign(x=0.5).nnstd.fit().feature_names == [
            "x__z"
        ]


@pytest.mark.parametrize("separator", [" ", "|"])
def test_cells_that_are_too_many_to_keep_still_count(monkeypatch, separator):
    frame = one([cell.lower().strip(".").replace(" ", separator) for cell in reviews(3000)])
    whole = frame.nnstd.fit()
    monkeypatch.setattr(counts, "MOST_LABELS", 200)
    assert nnstd.fit(frame[start : start + 150] for start in range(0, 3000, 150)) == whole


def test_another_language_is_drift():
    spec = one(reviews(500)).nnstd.fit()
    assert one(reviews(300, seed=1)).nnstd.check(spec)["ok"].item()
    assert not one(reviews(300, words=["laut", "leise", "quick"])).nnstd.check(spec)["ok"].item()


VECTORS = np.random.default_rng(0).normal(5, [1, 2, 30], (40, 3))


@pytest.mark.parametrize(
    "cells",
    [
        list(VECTORS),
        VECTORS.tolist(),
        list(VECTORS.astype(np.float32)),
        [*map(str, VECTORS)],
        [*map(str, VECTORS.tolist())],
        pd.arrays.ArrowExtensionArray(pa.array(VECTORS.tolist(), pa.list_(pa.float64(), 3))),
    ],
)
def test_vectors_keep_their_geometry(cells):
    encoded, centred = one(cells).nnstd.fit_transform(), VECTORS - VECTORS.mean(axis=0)
    assert list(encoded) == ["c__0", "c__1", "c__2"]
    assert_allclose(encoded, centred / centred.std(), atol=1e-5)
    assert_allclose(np.stack(encoded.nnstd.inverse_transform()["c"]), VECTORS, atol=1e-4)


def test_an_empty_vector_is_missing_and_a_constant_one_is_zero():
    assert (
        one([[1.0, 2.0], [1.0, 2.0], [], [np.nan] * 2]).nnstd.fit_transform().to_numpy().tolist()
        == [[0] * 3] * 2 + [[0, 0, 1]] * 2
    )


def test_vectors_from_another_model_are_noticed():
    spec = one(list(VECTORS)).nnstd.fit()
    assert not one(list(VECTORS * 0.01)).nnstd.check(spec)["ok"].item()
    with pytest.raises(nnstd.NnstdError, match="far outside"):
        spec.transform_row([[1e6, 0, 0]], unknown="error")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([[1.5, 2], [1.5, 2, 3]], "differ in length"),
        ([[1, 2], [1, 2, 3]], "differ in length.*'tags'"),
        ([[1.5, np.nan], [1.5, 2]], "NaN"),
        ([[{"a": 1}], [{"a": 2}]], "dicts.*drop="),
        ([[[1, 2]], [[3, 4]]], "lists of lists"),
    ],
)
def test_lists_that_cannot_be_encoded(cells, message):
    with pytest.raises(nnstd.NnstdError, match=f"'c'.*{message}"):
        one(cells).nnstd.fit()


@pytest.mark.parametrize("cell", [[1.0, 2.0], "tall", ["a", "b", "c"], 5])
def test_a_new_cell_that_is_no_such_vector(cell):
    with pytest.raises(nnstd.NnstdError, match="'c'"):
        one(list(VECTORS)).nnstd.fit().transform_row([cell])


@pytest.mark.parametrize("cells", [LISTS, list(VECTORS)])
def test_a_target_holds_one_value(cells):
    with pytest.raises(nnstd.NnstdError, match="a target cannot"):
        one(cells).assign(x=0.5).nnstd.fit("c")


@pytest.mark.filterwarnings("ignore::pandas_nnstd.NnstdWarning")
@pytest.mark.parametrize("shortest", [0, 1])
@pytest.mark.parametrize("tag", [int, "t{}".format])
def test_lists_of_tags_and_their_csv_get_the_same_outputs(shortest, tag, tmp_path):
    rng = np.random.default_rng(0)
    cells = [list(map(tag, rng.choice(16, rng.integers(shortest, 4), replace=False))) for _ in range(600)]
    frame = pd.DataFrame({"c": cells, "y": rng.normal(size=600)})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    direct, saved = (nnstd.fit(source, "y", preset="tuned") for source in (frame, tmp_path / "rows.csv"))
    assert direct.feature_names == saved.feature_names and f"c__{tag(15)}" in saved.feature_names
