"""Tables in time and in groups."""

import numpy as np
import pandas as pd


def learned(encoded):
    return encoded[[name for name in encoded.nnstd.spec.feature_names if "target" in name]]


def features(rows, spec):
    return rows.nnstd.transform(spec, "ignore")[spec.feature_names].to_numpy()


def visits(patients=400, each=6, effect=1.0, seed=0):
    """A patient has one clinic and one income, and nearly one outcome."""
    rng = np.random.default_rng(seed)
    clinic, patient = rng.integers(0, 80, patients), np.repeat(np.arange(patients), each)
    outcome = effect * np.random.default_rng(1).normal(size=80)[clinic] + rng.normal(size=patients)
    return pd.DataFrame(
        {
            "patient": patient + seed * patients,
            "clinic": [f"c{number}" for number in clinic[patient]],
            "x": rng.normal(size=len(patient)).round(4),
            "y": outcome[patient] + rng.normal(0, 0.05, len(patient)),
        }
    )


def sales(days=320, shops=12, turn=240, seed=0):
    """On the day `turn`, the good shops and the bad ones change places."""
    rng = np.random.default_rng(seed)
    shop, day = np.tile(np.arange(shops), days), np.repeat(np.arange(days), shops)
    return pd.DataFrame(
        {
            "shop": [f"s{number}" for number in shop],
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D"),
            "x": rng.normal(size=len(day)).round(4),
            "y": np.where(day < turn, -1, 1) * (shop % 2 * 2 - 1) + rng.normal(0, 0.5, len(day)),
        }
    )
