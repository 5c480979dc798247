"""Draw the pictures of the docs again: python docs/images/redraw.py"""

from pathlib import Path

import pandas as pd

import pandas_nnstd  # noqa: F401 (registers df.nnstd)

HERE = Path(__file__).parent

if __name__ == "__main__":
    penguins = pd.read_csv(HERE.parents[1] / "notebooks" / "data" / "penguins.csv")
    two = penguins[["bill_length_mm", "body_mass_g", "species"]].dropna()
    two.nnstd.convergence("species").plot().savefig(HERE / "convergence.png", dpi=110)
    spec = penguins.nnstd.fit("species")
    penguins.nnstd.plot(spec, ["bill_length_mm", "flipper_length_mm", "island"]).savefig(HERE / "columns.png", dpi=110)
