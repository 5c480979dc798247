"""`nnstd.read`, `nnstd.fit`, `nnstd.extend` and `nnstd.transform_file`."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, Unpack, overload

import pandas as pd

from pandas_nnstd.accessor import NnstdAccessor
from pandas_nnstd.errors import Notices, Option, require_count
from pandas_nnstd.files.opening import AnySource, PathLike, open_source
from pandas_nnstd.files.options import DEFAULTS, UTF8, KeywordOptions, ReadOptions, said
from pandas_nnstd.files.source import Source
from pandas_nnstd.files.streams import encode_to_file, extend_source, fit_source, resized
from pandas_nnstd.fitting.options import Columns, FitOptions
from pandas_nnstd.spec import Spec, layout_of
from pandas_nnstd.storage.paths import as_path


class _FitAndReadOptions(FitOptions, ReadOptions, total=False):
    pass


@overload
def read(
    path: AnySource,
    names: Iterable[str] | None = None,
    sep: str | None = None,
    encoding: str = UTF8,
    *,
    chunksize: None = None,
    **options: Unpack[KeywordOptions],
) -> pd.DataFrame: ...
@overload
def read(
    path: AnySource,
    names: Iterable[str] | None = None,
    sep: str | None = None,
    encoding: str = UTF8,
    *,
    chunksize: int,
    **options: Unpack[KeywordOptions],
) -> Iterator[pd.DataFrame]: ...
def read(
    path: AnySource,
    names: Iterable[str] | None = None,
    sep: str | None = None,
    encoding: str = UTF8,
    *,
    chunksize: int | None = None,
    **options: Unpack[KeywordOptions],
) -> pd.DataFrame | Iterator[pd.DataFrame]:
    r"""Read a table from any source, whole or in chunks.

    The cells of a text file stay text, so that "007" and "NA" are not lost: `fit` decides what each
    column is. A file that could be read in two ways is refused, with the option that settles it.

    Parameters
    ----------
    path : path, glob, list of paths, DataFrame, Arrow stream or iterable of frames
        A file may be CSV or other text (plain, gzip, bz2, zstd or zip), JSON, a workbook, Feather, parquet or a
        folder of parquet files. An Arrow stream is anything with `__arrow_c_stream__`: polars, DuckDB or pyarrow.
    names : list of str, optional
        The columns of a file with no header. With `header=True`, they replace the header.
    sep : str, optional
        One character, "tab" or "space". By default it is found from the first lines.
    encoding : str, default "utf-8-sig"
        It is never guessed.
    chunksize : int, optional
        Give frames of this many rows, one at a time.
    header : bool, optional
        False numbers the columns from 0. True accepts a header that looks like data.
    skip_lines : list of int, optional
        Lines to leave out, counted from 1 as the error messages count them.
    skip_footer : int, optional
        How many rows to leave out at the end. 0 accepts a last row that looks like a total.
    ragged : bool, default False
        Read the cells that a short row lacks as missing.
    quote : str or None, default "auto"
        The character around cells, or None where quotes are just text.
    escape : str, optional
        A backslash, for a file that has one before each quote within a cell.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0, or the name of a file in a zip archive.
    storage_options : dict, optional
        For a path such as "s3://bucket/key", as in pandas.

    Returns
    -------
    DataFrame, or an iterator of them with `chunksize`
        Those of an encoded file carry its spec.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "visits.csv")
    >>> _ = path.write_text("Visits in May\n\nzip;n\n02134;4\n10115;5\n75001;6\nTotal;15\n")
    >>> read(path, skip_footer=1)
         zip  n
    0  02134  4
    1  10115  5
    2  75001  6
    >>> [len(chunk) for chunk in read(path, skip_footer=1, chunksize=2)]
    [2, 1]
    >>> folder.cleanup()
    """
    if chunksize is not None:
        require_count(Option("chunksize"), chunksize, 1)
    source = open_source(path, {"names": names, "sep": sep, "encoding": encoding, **options}, shares_memory=False)
    if source.doubt:
        warnings.warn(source.doubt, stacklevel=2)
    if chunksize is not None:
        return _in_chunks(source, int(chunksize))
    with closing(source):
        return source.whole()


def _in_chunks(source: Source, rows: int) -> Iterator[pd.DataFrame]:
    with closing(source):
        yield from resized(source.chunks(), rows)


def fit(source: AnySource, target: Columns = None, **options: Unpack[_FitAndReadOptions]) -> Spec:
    """Learn how to encode a table of any size, in bounded memory.

    Parameters
    ----------
    source : path, glob, list of paths, DataFrame, Arrow stream or iterable of frames
        Anything that `read` takes.
    target : column name or list of them, optional
        What the network predicts. It is never guessed.
    **options
        Those of `df.nnstd.fit` and, for files, those of `read`.

    Returns
    -------
    Spec

    Examples
    --------
    >>> chunks = (pd.DataFrame({"age": ages}) for ages in ([20, 30], [40, 50]))
    >>> fit(chunks).transform_row({"age": 35})
    array([0.], dtype=float32)
    """
    reading = said({name: value for name, value in options.items() if name in DEFAULTS})
    fitting: dict[str, Any] = {name: value for name, value in options.items() if name not in DEFAULTS}
    if isinstance(source, pd.DataFrame) and not reading:
        return NnstdAccessor(source).fit(target, **fitting)
    notices = Notices()
    with closing(open_source(source, reading)) as opened:
        spec = fit_source(opened, target, fitting, notices)
    notices.emit()
    return spec


def extend(source: AnySource, spec: Spec, **reading: Unpack[ReadOptions]) -> Spec:
    """Make a spec for training the same network further, as `df.nnstd.extend` does, from a table of any size.

    Parameters
    ----------
    source : path, glob, list of paths, DataFrame, Arrow stream or iterable of frames
        Anything that `read` takes. The rows must have the targets.
    spec : Spec
        The one that the network was trained under.
    **reading
        The options of `read`.

    Returns
    -------
    Spec

    Examples
    --------
    >>> spec = fit(pd.DataFrame({"town": ["Lyon", "Oslo", "Rome"]}), categorical="index")
    >>> chunks = (pd.DataFrame({"town": towns}) for towns in (["Oslo", "Bern"], ["Bern"]))
    >>> spec.embedding_sizes, extend(chunks, spec).embedding_sizes
    ({'town__index': 5}, {'town__index': 6})
    """
    layout_of(spec)
    with closing(open_source(source, reading)) as opened:
        return extend_source(opened, spec)


def transform_file(
    source: AnySource, destination: PathLike, spec: Spec, unknown: str = "warn", **reading: Unpack[ReadOptions]
) -> None:
    """Encode a table of any size into a file, which appears only when it is complete.

    Parameters
    ----------
    source : path, glob, list of paths, DataFrame, Arrow stream or iterable of frames
        Anything that `read` takes. It is read once.
    destination : path
        A .parquet file, with the spec inside, or a .csv, .tsv or .csv.gz file, with the spec beside it.
    spec : Spec
        From `fit`.
    unknown : {"warn", "ignore", "error"}, default "warn"
        What to do about labels and missing values that the training data did not have.
    **reading
        The options of `read`.

    Returns
    -------
    None

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> people, path = pd.DataFrame({"age": [30, 50]}), pathlib.Path(folder.name, "people.parquet")
    >>> transform_file(people, path, fit(people))
    >>> read(path)
       age__z
    0    -1.0
    1     1.0
    >>> folder.cleanup()
    """
    layout_of(spec)
    path, notices = as_path(destination, reading.get("storage_options")), Notices(unknown)
    with closing(open_source(source, reading)) as opened:
        encode_to_file(opened, path, spec, notices)
