"""Columns on which a rule decides, each long enough to pass the limits of the samples and sketches."""

import warnings

import numpy as np
import pandas as pd

import pandas_nnstd as nnstd

ROWS = 12_000
_WORDS = ["good", "bad", "food", "slow", "wine", "nice", "room", "staff", "clean", "dirty"]


def _mixed(*parts):
    """The parts one after the other, so that no first rows are like the whole."""
    return [str(cell) for part in parts for cell in part]


def _keys(rng, count):
    return ["".join(letters) for letters in rng.choice(list("abcdefghij"), (count, 9))]


def _prose(rng, count):
    return [" ".join(words) for words in rng.choice(_WORDS, (count, 6))]


MAKERS = {
    "prose after keys": lambda rng: _keys(rng, 1500) + _prose(rng, ROWS),
    "keys after prose": lambda rng: _prose(rng, 1500) + _keys(rng, ROWS),
    "tags after labels": lambda rng: _keys(rng, 1100) + ["|".join(rng.choice(_WORDS, 4)) for _ in range(ROWS)],
    "ids that recur far apart": lambda rng: _keys(rng, ROWS // 2) * 2,
    "ids": lambda rng: _keys(rng, ROWS),
    "rare values beside a word": lambda rng: _mixed(range(12), [0] * ROWS, ["Free"] * 50),
    "few values beside a word": lambda rng: _mixed(range(9), [0] * ROWS, ["Free"] * 50),
    "many words": lambda rng: _mixed(_keys(rng, 300), rng.integers(0, 900, ROWS), ["Free"] * 200),
    "seven words": lambda rng: _mixed(np.repeat(_WORDS[:7], range(1, 8)), rng.integers(0, 900, ROWS)),
    "a late version": lambda rng: _mixed(rng.choice(["1.1", "1.2", "2.1"], ROWS), ["1.10"]),
    "stages": lambda rng: _mixed(rng.integers(1, 5, ROWS), ["2B", "3B"] * 2000),
    "a stray zero": lambda rng: _mixed(["007"], rng.integers(1, 900, ROWS)),
    "postal codes": lambda rng: _mixed(["02134"], rng.integers(10_000, 10_040, ROWS)),
    "codes": lambda rng: [*rng.integers(1, 13, ROWS).tolist(), -999.9, -888, -77],
    "a high code": lambda rng: [999.9, *rng.integers(1, 13, ROWS).tolist(), 999.9],
    "races": lambda rng: ["1:02:03"] + [f"{n // 60}:{n % 60:02}" for n in rng.integers(900, 1400, ROWS)],
    "a stray spelling": lambda rng: _mixed(["Ca"], rng.choice(["CA", "FL"], ROWS)),
}


def table(values, name="c"):
    return pd.DataFrame({name: list(values)}).assign(x=lambda rows: np.sin(rows.index))


def fit(source, **options):
    """The spec, and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return nnstd.fit(source, **options), [str(each.message) for each in caught]


def kind(values, name="c", **options):
    about = fit(table(values, name), **options)[0].describe().loc[name]
    return about.role if about.role == "left out" else about.kind
