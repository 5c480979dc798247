"""`nnstd.read`, `nnstd.fit` and `nnstd.transform_file`."""

import os
from collections.abc import Iterable
from typing import Unpack

import pandas as pd

from pandas_nnstd.accessor import NnstdAccessor
from pandas_nnstd.errors import NnstdError, Notices
from pandas_nnstd.files.opening import UTF8, PathLike, ReadOptions, as_path, open_source
from pandas_nnstd.files.streams import encode_to_file, fit_source
from pandas_nnstd.fitting.options import Columns, FitOptions
from pandas_nnstd.fitting.sources import fit_stream
from pandas_nnstd.spec import Spec, layout_of


def read(
    path: PathLike, names: Iterable[str] | None = None, sep: str | None = None, encoding: str = UTF8
) -> pd.DataFrame:
    """A frame from CSV, TSV, space-aligned text (gzipped or not), a parquet file or a folder of them.

    The cells of a text file stay text, so that "007" and "NA" are not lost: `fit` decides what each column is.
    `names` is for a file with no header. `sep` is found from the first lines unless it is given.
    """
    return open_source(path, names, sep, encoding).whole()


def fit(
    source: PathLike | pd.DataFrame | Iterable[pd.DataFrame],
    target: Columns = None,
    *,
    names: Iterable[str] | None = None,
    sep: str | None = None,
    encoding: str = UTF8,
    **options: Unpack[FitOptions],
) -> Spec:
    """Fit on a path, a frame or an iterable of frames, in bounded memory. The options are those of `df.nnstd.fit`.

    `names`, `sep` and `encoding` are for a path, as in `read`.

    >>> chunks = (pd.DataFrame({"age": ages}) for ages in ([20, 30], [40, 50]))
    >>> fit(chunks).transform_row({"age": 35})
    array([0.], dtype=float32)
    """
    notices = Notices()
    if isinstance(source, str | os.PathLike):
        spec = fit_source(open_source(source, names, sep, encoding), target, options, notices)
    elif names is not None or sep is not None or encoding != UTF8:
        raise NnstdError("names=, sep= and encoding= are for a path. Leave them out for frames.")
    elif isinstance(source, pd.DataFrame):
        return NnstdAccessor(source).fit(target, **options)
    elif hasattr(source, "npartitions"):
        raise NnstdError("For a Dask frame, import pandas_nnstd.dask and call ddf.nnstd.fit().")
    elif isinstance(source, Iterable):
        spec = Spec(fit_stream(source, target, options, notices))
    else:
        raise NnstdError(f"fit takes a path, a DataFrame or an iterable of them, not {type(source).__name__}.")
    notices.emit()
    return spec


def transform_file(
    source: PathLike, destination: PathLike, spec: Spec, unknown: str = "warn", **reading: Unpack[ReadOptions]
) -> None:
    """Encode a file of any size into parquet, with the spec inside, or into CSV, with the spec beside it.

    The destination's suffix sets the format. It appears only when complete. `reading` takes `read`'s keywords.
    """
    layout_of(spec)
    encode_to_file(open_source(source, **reading), as_path(destination), spec, Notices(unknown))
