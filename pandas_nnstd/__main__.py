"""`python -m pandas_nnstd` is the `nnstd` command."""

import sys

from pandas_nnstd.cli import main

if __name__ == "__main__":
    sys.exit(main())
