"""`ddf.nnstd`: the verbs on a Dask frame. Importing this module registers them.

Each partition is summarized where it lies, and only the summaries travel.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from pandas_nnstd import spec as specs
from pandas_nnstd.accessor import NnstdAccessor, extended, refuse_encoded
from pandas_nnstd.codings.base import TARGET
from pandas_nnstd.engine.frames import locate
from pandas_nnstd.engine.inverse import decode_table
from pandas_nnstd.errors import NnstdError, Notices, missing_extra
from pandas_nnstd.fitting.chunks import Chunks, Merged
from pandas_nnstd.fitting.fit import fit_layout
from pandas_nnstd.fitting.options import Columns, FitOptions, Options
from pandas_nnstd.fitting.sources import merge_all
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.spec import Spec, layout_of
from pandas_nnstd.storage.footers import ATTRS_KEY, parquet_attrs
from pandas_nnstd.tables.conventions import Conventions
from pandas_nnstd.tables.table import Names, Table

try:
    import dask.dataframe as dd
    from dask.dataframe.dask_expr.io.parquet import ReadParquet
    from dask.dataframe.extensions import register_dataframe_accessor
    from dask.delayed import delayed
    from dask.tokenize import normalize_token
except ImportError as error:
    raise missing_extra('"dask[dataframe]"', "dask") from error

_MERGED_AT_ONCE = 8


class DaskAccessor:
    """Standardizes a Dask frame, as `df.nnstd` does a pandas one.

    `fit` and `extend` compute at once. `transform` and `inverse_transform` are lazy.

    Examples
    --------
    >>> homes = dd.from_pandas(pd.DataFrame({"rooms": [2, 4]}), npartitions=2)
    >>> homes.nnstd.fit_transform().compute()
       rooms__z
    0      -1.0
    1       1.0
    """

    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame: Any = frame

    def fit(self, target: Columns = None, **options: Unpack[FitOptions]) -> Spec:
        """Learn how to encode this frame. It computes at once, and may read the partitions several times.

        Parameters
        ----------
        target : column or list of columns, optional
            What the network predicts.
        **options
            Those of `df.nnstd.fit`.

        Returns
        -------
        Spec

        Examples
        --------
        >>> homes = dd.from_pandas(pd.DataFrame({"rooms": [2, 4]}), npartitions=2)
        >>> homes.nnstd.fit().feature_names
        ['rooms__z']
        """
        checked, notices = Options(Names(self._frame.columns), target, options), Notices()
        spec = Spec(fit_layout(Partitions(self._frame, checked.used), checked, notices))
        notices.emit()
        return spec

    def fit_transform(self, target: Columns = None, **options: Unpack[FitOptions]) -> dd.DataFrame:
        """Fit at once, and then encode this frame lazily.

        Parameters
        ----------
        target : column or list of columns, optional
            What the network predicts.
        **options
            Those of `df.nnstd.fit`.

        Returns
        -------
        dask.dataframe.DataFrame
            The encoded rows, with their spec attached.

        Examples
        --------
        >>> homes = dd.from_pandas(pd.DataFrame({"rooms": [2, 4]}), npartitions=2)
        >>> homes.nnstd.fit_transform(numeric="minmax").compute()["rooms__minmax"].tolist()
        [0.0, 1.0]
        """
        refuse_encoded(self._frame._meta)
        return self.transform(self.fit(target, **options))

    def extend(self, spec: Spec) -> Spec:
        """Make a spec for training the same network further on these rows, as `df.nnstd.extend` does, at once.

        Parameters
        ----------
        spec : Spec
            The one that the network was trained under.

        Returns
        -------
        Spec

        Examples
        --------
        >>> old = pd.DataFrame({"town": ["Lyon", "Oslo"]}).nnstd.fit(codings={"town": "index"})
        >>> dd.from_pandas(pd.DataFrame({"town": ["Bern", "Oslo"]}), npartitions=2).nnstd.extend(old).embedding_sizes
        {'town__index': 5}
        """
        refuse_encoded(self._frame._meta)
        return extended(spec, Partitions(self._frame, ()))

    def transform(self, spec: Spec, unknown: str = "warn") -> dd.DataFrame:
        """Encode new rows lazily. Warnings and errors about values come from the partitions, as they are computed.

        Parameters
        ----------
        spec : Spec
            What `fit` gave.
        unknown : {"warn", "ignore", "error"}, default "warn"
            What to do about labels, missing values and far values unlike those of the training data.

        Returns
        -------
        dask.dataframe.DataFrame
            The encoded rows, with `spec` attached. `to_parquet` stores it in every file.

        Examples
        --------
        >>> spec = pd.DataFrame({"rooms": [2, 4]}).nnstd.fit()
        >>> dd.from_pandas(pd.DataFrame({"rooms": [5]}), npartitions=1).nnstd.transform(spec).compute()
           rooms__z
        0       2.0
        """
        source = self._frame._meta
        meta = NnstdAccessor(source).transform(spec, unknown)
        dtypes = {
            field.outputs[0]: dtype
            for field, position in locate(layout_of(spec), Names(source.columns))
            if isinstance(field, Field) and (dtype := _dtype_if_missing(field, source.dtypes.iloc[position]))
        }
        return self._mapped(_encode, spec, unknown, dtypes, meta=specs.attach(meta.astype(dtypes), spec))

    @property
    def spec(self) -> Spec:
        """The spec that this encoded frame carries."""
        spec = NnstdAccessor(self._frame._meta).spec
        for reading in self._frame.expr.find_operations(ReadParquet):
            if specs.attached(reading._meta) == spec:  # Dask took it from one of the files
                parquet_attrs(reading.path, _parts_read(reading), Spec.from_json)
        return spec

    def attach(self, spec: Spec) -> dd.DataFrame:
        """Give encoded rows their spec again, after a merge or a CSV.

        Parameters
        ----------
        spec : Spec
            The outputs of its features must all be there.

        Returns
        -------
        dask.dataframe.DataFrame

        Examples
        --------
        >>> spec = pd.DataFrame({"rooms": [2, 4]}).nnstd.fit()
        >>> dd.from_pandas(pd.DataFrame({"rooms__z": [2.0]}), npartitions=1).nnstd.attach(spec).nnstd.spec == spec
        True
        """
        return self._mapped(_attach, spec, meta=NnstdAccessor(self._frame._meta).attach(spec))

    def inverse_transform(self) -> dd.DataFrame:
        """Turn encoded rows back into the source columns, lazily.

        Returns
        -------
        dask.dataframe.DataFrame
            Columns that the spec does not know pass through. Those with no inverse, such as text, are left out.

        Examples
        --------
        >>> homes = dd.from_pandas(pd.DataFrame({"rooms": [2, 4]}), npartitions=2)
        >>> homes.nnstd.fit_transform().nnstd.inverse_transform().compute()["rooms"].tolist()
        [2, 4]
        """
        meta = NnstdAccessor(self._frame._meta).inverse_transform()
        layout = layout_of(spec := self.spec)
        incomplete = [field.name for field in layout.fields if field.missing and field.name in meta]
        dtypes = {name: meta[name].convert_dtypes().dtype for name in incomplete if meta[name].dtype.kind in "iub"}
        return self._mapped(_decode, spec, dtypes, meta=meta.astype(dtypes))

    def _mapped(self, function: Any, spec: Spec, *arguments: Any, meta: pd.DataFrame) -> dd.DataFrame:
        # The spec goes as an argument, since a partition may have lost its attrs.
        mapped: dd.DataFrame = self._frame.map_partitions(
            function, spec.to_json(), *arguments, meta=meta, enforce_metadata=False
        )
        return mapped


class Partitions(Chunks):
    """Those of a Dask frame, with just the columns `used`."""

    def __init__(self, frame: Any, used: Collection[Hashable]) -> None:
        self._frame = frame[list(used)] if 0 < len(used) < len(frame.columns) else frame

    def merged(self, job: Callable[[Table], Merged]) -> Merged:
        """Neighbours are merged as a tree, which keeps the order of appearance."""
        shared = delayed([job], traverse=False)
        level = [delayed(_apply)(shared, partition) for partition in self._frame.to_delayed()]
        while len(level) > 1:
            level = [
                delayed(merge_all)(level[at : at + _MERGED_AT_ONCE]) for at in range(0, len(level), _MERGED_AT_ONCE)
            ]
        result: Merged = level[0].compute()
        return result


def _parts_read(reading: Any) -> list[Any]:
    """Arrow's fragments for the files of a `read_parquet`. Each of Dask's two readers keeps them in its own way."""
    found = reading._dataset_info
    if "ds" in found:
        return list(found["ds"].get_fragments())
    return [getattr(each, "fragment", each) for each in found["fragments"]]  # only later releases wrap them


def _add_attrs_to_token(kind: type) -> None:
    """Dask takes objects with one token for the same, and leaves `attrs` out of it. Ours say what the values mean."""
    tokens: Any = normalize_token
    plain = tokens.dispatch(kind)

    def with_attrs(rows: pd.DataFrame | pd.Series) -> Any:
        ours = [rows.attrs.get(ATTRS_KEY), *Conventions.from_attrs(rows.attrs)]
        return [plain(rows), ours] if any(ours) else plain(rows)

    tokens.register(kind, with_attrs)


def _dtype_if_missing(field: Field, source: Any) -> str | None:
    """The dtype that all partitions share, for an output whose own would depend on whether a value is missing."""
    if field.embedding_sizes:
        return "Int32" if field.role == TARGET else None
    whole = source.kind in "iu" and (field.role == TARGET or not pd.api.types.is_extension_array_dtype(source))
    return "float64" if field.has_own_dtypes and (field.na_values or not whole) else None


def _apply(job: Sequence[Callable[[Table], Any]], partition: pd.DataFrame) -> Any:
    return job[0](Table(partition))


def _encode(partition: pd.DataFrame, text: str, unknown: str, dtypes: Mapping[str, str]) -> pd.DataFrame:
    encoded = NnstdAccessor(partition).transform(Spec.from_json(text), unknown)
    for name, dtype in dtypes.items():
        encoded[name] = encoded[name].astype(dtype)  # type: ignore[call-overload]
    return encoded


def _attach(partition: pd.DataFrame, text: str) -> pd.DataFrame:
    return NnstdAccessor(partition).attach(Spec.from_json(text))


def _decode(partition: pd.DataFrame, text: str, dtypes: Mapping[Hashable, Any]) -> pd.DataFrame:
    spec = Spec.from_json(text)
    if specs.attached(partition) not in (None, spec):
        raise NnstdError(
            "The partitions were not all encoded with one spec.", "Decode each frame before they are joined."
        )
    decoded = decode_table(layout_of(spec), Table(partition))
    return decoded.astype({name: dtype for name, dtype in dtypes.items() if decoded[name].dtype.kind != "f"})


_add_attrs_to_token(pd.DataFrame)
_add_attrs_to_token(pd.Series)
register_dataframe_accessor("nnstd")(DaskAccessor)  # type: ignore[no-untyped-call]
