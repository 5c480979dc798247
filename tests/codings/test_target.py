"""The target informs the features, and never those of its own row."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pandas_nnstd as nnstd
from pandas_nnstd.codings import Target
from pandas_nnstd.fitting import learning
from pandas_nnstd.summaries import folds

pytestmark = pytest.mark.filterwarnings("ignore:(Text was split|Targets are missing):pandas_nnstd.NnstdWarning")
FEATURES = ["shop", "rare", "common", "store", "tags", "review"]


def sales(rows, seed=0, signal=1.0):
    rng = np.random.default_rng(seed)
    shop, store, words = rng.integers(0, 200, rows), rng.integers(0, 300, rows), rng.integers(0, 150, (rows, 5))
    effects = np.random.default_rng(9).normal(size=300)
    tags = rng.random((rows, 8)) < 0.3
    return pd.DataFrame(
        {
            "shop": [f"s{number}" for number in shop],
            "rare": [f"r{number}" for number in rng.integers(0, rows // 3, rows)],
            "common": rng.choice(list("abcde"), rows),
            "store": store * 10,
            "tags": [[f"t{number}" for number in np.flatnonzero(row)] for row in tags],
            "review": [" ".join(f"w{number}" for number in row) for row in words],
            "x": rng.normal(size=rows).round(3),
            "y": signal * (effects[shop] + effects[store] + tags @ effects[:8] + effects[words].sum(axis=1) / 2)
            + rng.normal(size=rows),
        }
    )


def learned(frame, target="y", **options):
    return frame.nnstd.fit_transform(
        target, codings=dict.fromkeys(FEATURES, "target") | options.pop("codings", {}), **options
    )


def test_signal_is_found_in_every_kind_and_holds_for_new_rows():
    spec, new = learned(sales(6000)).nnstd.spec, sales(3000, seed=1)
    outputs = new.nnstd.transform(spec, "ignore")[["shop__target", "store__target", "tags__target", "review__target"]]
    assert (outputs.corrwith(new["y"]) > 0.3).all()


def test_a_label_gets_its_shrunk_mean_in_standard_deviations():
    frame = pd.DataFrame({"c": ["high", "low"] * 2000, "x": np.linspace(0, 1, 4000), "y": [30.5, 10.5] * 2000})
    spec = frame.nnstd.fit("y", codings={"c": Target(gain=0.5)})
    assert_allclose(
        spec.transform_rows([["high", 0.3], ["low", 0.3], ["new", 0.3], [None, 0.3]], "ignore")[:, 0],
        [0.5, -0.5, 0, 0],
        atol=0.01,
    )


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("preset", ["classic", "tuned"])
def test_a_rows_own_target_changes_none_of_its_features(preset, classes):
    frame = sales(1500).assign(
        **{"y": lambda rows: pd.cut(rows["y"], 4, labels=list("abcd")).astype(str)} if classes else {}
    )
    frame = pd.concat([frame, frame[:1]], ignore_index=True)  # a duplicate shares the fold
    changed = frame.copy()
    changed.loc[[0, 1500], "y"] = "a" if classes else 1000.0
    before, after = (
        (learned(each) if preset == "classic" else each.nnstd.fit_transform("y", preset=preset)).nnstd.xy()[0]
        for each in (frame, changed)
    )
    assert_array_equal(before[0], after[0])
    assert (before != after).any(axis=1).mean() > 0.5


@pytest.mark.extras
@pytest.mark.parametrize("choice", ["alone", "beside dummies", "tuned"])
@pytest.mark.parametrize("column", ["rare", "shop", "common", "review"])
def test_a_boosted_model_finds_nothing_in_a_random_target(column, choice):
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import KFold, cross_val_score
    from threadpoolctl import threadpool_limits

    scores = []
    for seed in range(2):
        frame = sales(3000, seed, signal=0).eval("y = y > 0")
        codings = ["words" if column == "review" else "dummy"] * (choice != "alone") + ["target"]
        options = {"preset": "tuned"} if choice == "tuned" else {"codings": {column: codings}, "max_levels": 200}
        spec = frame.nnstd.fit("y", features=[column, "x"], **options)
        X, model = frame.nnstd.transform(spec).nnstd.xy()[0], HistGradientBoostingClassifier(max_iter=30)
        with threadpool_limits(1):  # beside other tests, its threads would mostly wait for each other
            scores += list(
                cross_val_score(model, X, frame["y"], cv=KFold(3, shuffle=True, random_state=0), scoring="roc_auc")
            )
    assert np.mean(scores) < 0.525  # three standard errors above chance


def test_rows_with_no_target_add_nothing():
    frame = sales(2000)
    unlabelled = frame.sample(700, random_state=0).assign(y=np.nan)
    outputs = ["shop__target", "store__target"]
    with_more = pd.concat([frame, unlabelled]).nnstd.fit_transform(
        "y", features=["shop", "store", "x"], codings={"shop": "target", "store": "target"}
    )
    alone = frame.nnstd.fit_transform(
        "y", features=["shop", "store", "x"], codings={"shop": "target", "store": "target"}
    )
    # The folds differ, since labels are numbered by their counts, so the two agree only so far.
    assert (with_more[outputs][:2000].corrwith(alone[outputs]) > 0.9).all()
    assert_allclose(with_more[outputs][:2000].std(), alone[outputs].std(), rtol=0.05)


def test_outputs_for_classes_and_several_targets():
    frame = sales(3000).assign(late=lambda rows: rows["y"] > 0, size=lambda rows: pd.qcut(rows["y"], 3, list("sml")))
    frame["many"] = pd.qcut(frame["y"], 300, labels=False).map("k{}".format)

    def outputs(target):
        return frame.nnstd.fit(target, features=["shop", "x"], codings={"shop": "target"}).feature_names[:-1]

    assert outputs("late") == ["shop__target"]
    assert outputs("size") == ["shop__target_s", "shop__target_m", "shop__target_l"]
    assert outputs(["y", "late"]) == ["shop__target_y", "shop__target_late"]
    assert len(outputs("many")) == learning.MOST_CLASS_OUTPUTS


@pytest.mark.parametrize("classes", [20, 100])
def test_every_class_can_be_told_from_the_outputs(classes):
    rng = np.random.default_rng(0)
    shop = rng.integers(0, 3 * classes, 9000)
    frame = pd.DataFrame({"shop": shop.astype(str), "x": rng.normal(size=9000), "y": [f"k{n % classes}" for n in shop]})
    spec = frame[:6000].nnstd.fit("y", codings={"shop": "target"})
    known, new = (rows.nnstd.transform(spec).filter(like="shop__target") for rows in (frame[:6000], frame[6000:]))
    centres = known.groupby(frame["y"]).mean()
    nearest = centres.index[((new.to_numpy()[:, None] - centres.to_numpy()) ** 2).sum(axis=2).argmin(axis=1)]
    assert new.shape[1] == min(classes, learning.MOST_CLASS_OUTPUTS)
    assert (nearest == frame["y"][6000:]).mean() > 0.98


def test_nothing_that_was_seen_in_one_row_is_stored():
    frame = sales(300)
    frame.loc[0, ["common", "review"]], frame.at[0, "tags"] = ["secret1", "w1 secret2"], ["secret3"]
    assert "secret" not in learned(frame).nnstd.spec.to_json()


def test_a_label_with_nothing_beside_it_gets_a_warning():
    with pytest.warns(nnstd.NnstdWarning, match="no other rows"):
        assert (
            not sales(900).nnstd.fit_transform("y", features="shop", codings={"shop": "target"})["shop__target"].any()
        )


def test_limits_keep_the_commonest_items(monkeypatch):
    frame = sales(4000)
    whole = frame.nnstd.fit_transform("y", preset="tuned")
    monkeypatch.setattr(learning, "_FEWEST_STORED", 10_000)
    monkeypatch.setattr(learning, "_STORED_PER_TABLE", 1)
    monkeypatch.setattr(folds, "_MOST_SUMS", 30_000)
    spec = nnstd.fit((frame[start : start + 500] for start in range(0, 4000, 500)), "y", preset="tuned")
    assert len(spec.to_json()) < len(whole.nnstd.spec.to_json()) / 2
    assert_allclose(frame.nnstd.transform(spec)["tags__target"], whole["tags__target"], atol=1e-4)


def test_extending_learns_anew_and_keeps_the_other_outputs():
    old, later = sales(3000).nnstd.fit("y", preset="tuned"), sales(3000, seed=1, signal=-1)
    later["shop"] = later["shop"].replace("s0", "opened")
    before, after = (later.nnstd.transform(spec, "ignore") for spec in (old, later.nnstd.extend(old)))
    kept = [name for name in old.feature_names if "target" not in name and "count" not in name]
    assert_array_equal(before[kept], after[kept])
    assert before["shop__target"].corr(later["y"]) < -0.2 and after["shop__target"].corr(later["y"]) > 0.2
    assert after["shop__log_count"][later["shop"] == "opened"].min() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"codings": {"shop": "target"}}, "needs a target"),
        ({"categorical": "target"}, "needs a target"),
        ({"target": "y", "codings": {"x": "target"}}, "whole"),
        ({"target": "y", "codings": {"y": "target"}}, "features only"),
        ({"target": "y", "codings": {"shop": Target(by="pairs")}}, "no pairs"),
    ],
)
def test_what_it_cannot_code(options, message):
    with pytest.raises(nnstd.NnstdError, match=message):
        sales(99)[["shop", "x", "y"]].nnstd.fit(**options)


def test_relevance_scales_what_the_preset_chose():
    encoded = (
        sales(4000)
        .assign(noise=lambda rows: rows["x"], x=lambda rows: rows["y"].round())
        .nnstd.fit_transform("y", preset="tuned", codings={"common": "dummy"})
    )
    heights = {name: np.ptp(encoded.filter(like=f"{name}__ramp"), axis=0).mean() for name in ("x", "noise")}
    assert heights["x"] > 5 * heights["noise"]
    assert set(encoded["common__a"]) == {0, 1}


def test_relevance_never_turns_labels_down():
    rows = sales(4000).assign(x=lambda rows: rows["y"].round(), coin=list("abcd") * 1000)
    assert set(rows.nnstd.fit_transform("y", preset="tuned")["coin__a"]) == {0, np.float32(0.18)}


def test_a_mistyped_flag_moves_no_output():
    spec = pd.DataFrame({"flag": [0, 1]}).nnstd.fit(preset="tuned")
    assert spec.transform_rows([[1000], [-5]], "ignore").tolist() == [[1], [-1]]


@pytest.mark.extras
@pytest.mark.parametrize("form", [np.asarray, pd.Series, lambda y: y.to_frame("shop")])
def test_scikit_learn_hands_y_over(form):
    from pandas_nnstd.sklearn import Standardizer

    frame = sales(900)
    features, step = frame.drop(columns="y"), Standardizer(preset="tuned")
    expected = frame.nnstd.fit_transform("y", preset="tuned").nnstd.xy()[0]
    assert_array_equal(step.fit_transform(features, form(frame["y"])), expected)
    assert_array_equal(step.transform(features.iloc[:, ::-1]), expected)
    assert "shop__target" in step.get_feature_names_out()


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_a_tuned_spec_with_classes_loads(classes):
    spec = pd.DataFrame({"x": np.arange(12) ** 1.5, "y": list(classes * 6)[:12]}).nnstd.fit("y", preset="tuned")
    assert nnstd.Spec.from_json(spec.to_json().encode()) == spec
