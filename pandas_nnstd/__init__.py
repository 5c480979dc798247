"""Standardize a table for a neural network. Importing this package registers `df.nnstd`."""

from pandas_nnstd import codings
from pandas_nnstd.accessor import NnstdAccessor
from pandas_nnstd.errors import NnstdError, NnstdWarning
from pandas_nnstd.files.verbs import fit, read, transform_file
from pandas_nnstd.spec import Spec

__version__ = "0.1.0"
__all__ = ["NnstdAccessor", "NnstdError", "NnstdWarning", "Spec", "codings", "fit", "read", "transform_file"]
