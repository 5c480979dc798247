"""The `nnstd` command."""

from pandas_nnstd.cli.running import main

__all__ = ["main"]
