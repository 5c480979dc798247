"""What holds for every rule."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pandas_nnstd.infer.rules import RULES
from pandas_nnstd.summaries import counts
from tests.infer.columns import MAKERS, fit, kind, table


def verdict(source):
    spec, said = fit(source)
    about = spec.describe().loc["c"]
    outputs = about.outputs if about.kind not in ("text", "tags") and "pooled" not in about.details else None
    return about.role, str(about.kind), outputs, [message.partition(":")[0] for message in said]


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("seed", range(2))
def test_facts_do_not_depend_on_order_chunks_or_float32(name, seed, monkeypatch):
    monkeypatch.setattr(counts, "MOST_LABELS", 2500)
    rng = np.random.default_rng(seed)
    rows = table(MAKERS[name](rng))
    expected = verdict(rows)
    for order in (rows, rows[::-1], rows.sample(frac=1, random_state=seed)):
        size = rng.integers(500, 3000)
        assert verdict(order) == verdict([order[at : at + size] for at in range(0, len(order), size)]) == expected
    if rows["c"].dtype.kind == "f":
        assert verdict(rows.astype("float32")) == expected


STEMS = st.lists(st.integers(1, 9), min_size=2, max_size=6, unique=True)


@given(
    STEMS.map(lambda stems: [*map(str, stems), *(f"{stem}B" for stem in stems[:3])])
    | STEMS.map(lambda stems: [f"1.{stem}{zero}" for stem in stems for zero in ("", "0")])
    | STEMS.map(lambda stems: [f"{stem} {unit}" for stem in stems[:4] for unit in ("mW", "MW")])
    | STEMS.map(lambda stems: [f"{stem}{plus}" for stem in stems for plus in ("", "+")])
    | st.just(["I", "III", "iii", "vii", "VII"]),
    st.sampled_from([3, 700]),
)
def test_a_reading_merges_nothing_that_differs(labels, repeats):
    spec = fit(table(labels * repeats))[0]
    codes = spec.transform_rows([{"c": label, "x": 0} for label in labels]).round(3)
    assert len(np.unique(codes, axis=0)) == len(labels)


JUNK = st.text("abc?/ ()19.", min_size=1, max_size=8).map("({})x".format) | st.sampled_from(["1.2.3", "2024-02-30"])


@given(st.lists(JUNK, min_size=1, max_size=90), st.sampled_from([12, 100, 1500]), st.booleans(), st.data())
def test_cleaner_data_never_fares_worse(junk, count, as_dates, data):
    values = pd.date_range("2020-01-01", periods=count).astype(str) if as_dates else np.arange(count).astype(str)
    values, wanted = list(values) * 2, "datetime" if as_dates else "numeric"
    cleaner = data.draw(st.permutations(junk))[: data.draw(st.integers(0, len(junk)))]
    assert kind(values + junk) != wanted or kind(values + cleaner) == wanted
    assert len(junk) > len(values) / 10 or kind(values + junk) == wanted


NAMES = ["c", "id", "user_id", "zip", "account number", "avg_income_by_zip", "date", "lap", "Unnamed: 0"]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_a_hint_and_the_values_decide(name):
    rng = np.random.default_rng(0)
    assert kind(rng.normal(500, 9, 2000), name) == "numeric"
    assert kind(rng.choice(["a", "b", "c"], 2000), name) == "categorical"
    assert kind(pd.date_range("2020-01-01", periods=2000).astype(str), name) == "datetime"
    assert kind(MAKERS["prose after keys"](rng), name) == "text"
    assert kind([f"a{number}x" for number in range(1400)] + ["p", "q"] * 300, name) == "left out"


@pytest.mark.parametrize("name", ["c", "id"])
@pytest.mark.parametrize(
    "values",
    [
        *(maker(np.random.default_rng(0)) for maker in MAKERS.values()),
        [f"{number}" if number % 3 else f"PC {number}x" for number in range(900)],
        [f"{number % 300}" if number % 3 else f"{number % 300}A" for number in range(900)],
        [f"Jan-{number:02}" for number in range(40)],
    ],
)
def test_one_column_gets_one_verdict_and_one_warning(values, name):
    spec, said = fit(table(values, name))
    assert len(said) <= 1
    assert (spec.describe().loc[name, "role"] == "left out") == any("left out" in message for message in said)


def test_the_manual_lists_the_rules():
    page = (Path(__file__).parents[2] / "docs" / "reading.md").read_text("utf-8")
    listed = re.findall(r"(?m)^\| (.+?) \| (.+?) \| (.+?) \| (yes|) ?\|", page.split("| rule |")[1].split("\n\n")[0])
    assert listed == [(rule.name, rule.outcome, rule.because, "yes" * bool(rule.doubt)) for rule in RULES]
