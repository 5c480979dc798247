"""The encoding as a scikit-learn transformer."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from pandas_nnstd.accessor import refuse_encoded
from pandas_nnstd.arrays import Array
from pandas_nnstd.codings.choice import CodingChoice
from pandas_nnstd.engine.frames import encode_table
from pandas_nnstd.engine.inverse import decode_table
from pandas_nnstd.engine.matrices import to_arrays
from pandas_nnstd.errors import NnstdError, Notices, missing_extra, show_some
from pandas_nnstd.fitting.options import Columns, FitOptions, Options
from pandas_nnstd.fitting.sources import fit_table
from pandas_nnstd.layout.base import Layout
from pandas_nnstd.layout.naming import stem
from pandas_nnstd.spec import Spec, layout_of
from pandas_nnstd.tables.table import Names, Table, as_frame, loose_name

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise missing_extra("scikit-learn", "sklearn") from error

__all__ = ["Standardizer"]


class Standardizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Encodes a table as the `X` of `xy()`, as a step of a scikit-learn pipeline.

    A frame's columns are found by name, and an array's by position (0, 1, ...).

    Parameters
    ----------
    preset : {"classic", "article", "tuned"}, default "classic"
        The codings of columns for which no other option names one.
    numeric, categorical, codings, order, max_levels, dtype : optional
        How columns are encoded, as in `df.nnstd.fit`.
    kinds, decimal, dayfirst, formats, na_values : optional
        How values are read, as in `df.nnstd.fit`.
    features : column or list of columns, optional
        If given, only these are encoded.
    target, passthrough, drop : column or list of columns, optional
        Columns of `X` that never reach the output. To hand a number on unchanged, give it the coding "raw".
    time, groups : column, optional
        The columns of `X` that order the rows and that say which belong together, as in `df.nnstd.fit`.
    unknown : {"warn", "ignore", "error"}, default "warn"
        What to do about labels, missing values and far values unlike those of the training data.

    Attributes
    ----------
    spec_ : Spec
        What was fitted.

    Examples
    --------
    >>> homes = pd.DataFrame({"rooms": [2, 4], "town": ["Lyon", "Oslo"]})
    >>> Standardizer().set_output(transform="pandas").fit_transform(homes)
       rooms__z  town__bin
    0      -1.0       -1.0
    1       1.0        1.0
    """

    def __init__(
        self,
        preset: Literal["classic", "article", "tuned"] = "classic",
        *,
        numeric: CodingChoice | None = None,
        categorical: CodingChoice | None = None,
        codings: Mapping[Any, CodingChoice] | None = None,
        kinds: Mapping[Any, str] | None = None,
        order: Literal["sorted", "appearance"] | None = None,
        target: Columns = None,
        features: Columns = None,
        passthrough: Columns = None,
        drop: Columns = None,
        time: Hashable = None,
        groups: Hashable = None,
        max_levels: int = 64,
        dtype: Any = "float32",
        decimal: Literal[".", ","] | None = None,
        dayfirst: bool | None = None,
        formats: Mapping[Any, str] | None = None,
        na_values: Mapping[Any, Any] | Sequence[Any] | None = None,
        unknown: str = "warn",
    ) -> None:
        self.preset = preset
        self.numeric = numeric
        self.categorical = categorical
        self.codings = codings
        self.kinds = kinds
        self.order = order
        self.target = target
        self.features = features
        self.passthrough = passthrough
        self.drop = drop
        self.time = time
        self.groups = groups
        self.max_levels = max_levels
        self.dtype = dtype
        self.decimal = decimal
        self.dayfirst = dayfirst
        self.formats = formats
        self.na_values = na_values
        self.unknown = unknown

    def __setstate__(self, state: dict[str, Any]) -> None:
        added = dict.fromkeys(["features", "formats", "na_values", "time", "groups"])  # since the first release
        super().__setstate__(added | state)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how to encode `X`.

        Parameters
        ----------
        X : DataFrame, array or list of rows
            The training rows.
        y : array-like, optional
            What the tuned preset and the `target` coding learn from, unless `target` names a column. It is not scaled.

        Returns
        -------
        Standardizer
            This one, fitted.

        Examples
        --------
        >>> homes = pd.DataFrame({"rooms": [2, 4], "town": ["Lyon", "Oslo"]})
        >>> Standardizer().fit(homes).spec_.feature_names
        ['rooms__z', 'town__bin']
        """
        notices = Notices(self.unknown)
        self._fit(X, y, notices)
        notices.emit()
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and then encode the same rows.

        Parameters
        ----------
        X : DataFrame, array or list of rows
            The training rows.
        y : array-like, optional
            What the tuned preset and the `target` coding learn from, unless `target` names a column. It is not scaled.

        Returns
        -------
        numpy.ndarray
            Or a frame, after `set_output`.

        Examples
        --------
        >>> Standardizer(numeric="minmax").fit_transform([[2], [4], [3]]).tolist()
        [[0.0], [1.0], [0.5]]
        """
        notices = Notices(self.unknown)
        return self._encode(self._fit(X, y, notices), notices)

    def transform(self, X: Any) -> Array:
        """Encode new rows as the fitted ones were.

        Parameters
        ----------
        X : DataFrame, array or list of rows
            If a frame was fitted, a frame may have its columns in any order, and others beside them.

        Returns
        -------
        numpy.ndarray
            Or a frame, after `set_output`.

        Examples
        --------
        >>> Standardizer().fit([[2], [4]]).transform([[5]]).tolist()
        [[2.0]]
        """
        check_is_fitted(self)
        frame = _as_frame(X)
        if not (self._by_name and _has_names(X)):
            validate_data(self, frame, reset=False, skip_check_array=True)
            frame = frame.set_axis(pd.Index(self._input_names(), tupleize_cols=False), axis=1)
        return self._encode(Table(frame), Notices(self.unknown))

    def inverse_transform(self, X: Any) -> Any:
        """Turn encoded rows back into the source columns.

        Parameters
        ----------
        X : array or DataFrame
            What `transform` gave.

        Returns
        -------
        pandas.DataFrame or numpy.ndarray
            A frame of the features if a frame was fitted. Otherwise an array, with NaN for columns left out.

        Examples
        --------
        >>> homes = pd.DataFrame({"rooms": [2, 4], "town": ["Lyon", "Oslo"]})
        >>> Standardizer().fit(homes).inverse_transform([[1.0, -1.0]])
           rooms  town
        0      4  Lyon
        """
        check_is_fitted(self)
        frame, outputs = _as_frame(X), self.spec_.feature_names
        if not (self._by_name and _has_names(X)):
            if frame.shape[1] != len(outputs):
                raise NnstdError(
                    f"X has {frame.shape[1]} columns, and the encoding has {len(outputs)}.", "Pass what transform gave."
                )
            frame = frame.set_axis(outputs, axis=1)
        source = decode_table(self._feature_layout(), Table(frame))
        return source if self._by_name else source.reindex(columns=self._input_names()).to_numpy()

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        """Give the names of the outputs.

        Parameters
        ----------
        input_features : list of str, optional
            Names for the columns of a fitted array, in place of x0, x1, ...

        Returns
        -------
        numpy.ndarray

        Examples
        --------
        >>> Standardizer().fit([[2], [4]]).get_feature_names_out(["rooms"]).tolist()
        ['rooms__z']
        """
        check_is_fitted(self)
        names = self._input_names()
        fitted = [stem(name) if self._by_name else f"x{name}" for name in names]
        given = fitted if input_features is None else list(input_features)
        if len(given) != len(fitted):
            raise NnstdError(f"input_features should have length equal to {len(fitted)}, and has {len(given)}.")
        if hasattr(self, "feature_names_in_") and given != fitted:
            raise NnstdError(
                f"input_features is not equal to feature_names_in_ ({show_some(fitted)}).", "Leave it out."
            )
        starts = dict(zip(names, given, strict=True))
        return np.array(
            [
                f"{starts[field.name]}{output.removeprefix(stem(field.name))}"
                for field in self._feature_layout().features
                for output in field.outputs
            ],
            dtype=object,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _fit(self, X: Any, y: Any, notices: Notices) -> Table:
        frame = _as_frame(X)
        refuse_encoded(frame)
        options = {option: getattr(self, option) for option in FitOptions.__annotations__}
        table, target = Table(frame), self.target
        if y is not None and target is None and _learns(table, options):
            table, target = _with_targets(frame, y)
        spec = Spec(fit_table(table, target, options, notices))
        validate_data(self, frame, skip_check_array=True)
        self.spec_, self._by_name = spec, _has_names(X)
        return table

    def _encode(self, table: Table, notices: Notices) -> Array:
        features = self._feature_layout()
        matrix: Array = to_arrays(features, Table(encode_table(features, table, notices)), False, notices)[0]
        notices.emit()
        return matrix

    def _feature_layout(self) -> Layout:
        layout = layout_of(self.spec_)
        return layout.with_columns(layout.inputs)

    def _input_names(self) -> list[Any]:
        return [column.name for column in layout_of(self.spec_).columns[: self.n_features_in_]]


def _learns(table: Table, options: Mapping[str, Any]) -> bool:
    y = object()  # a name that no column has
    return Options(Names([*table.names, y]), y, options).may_learn


def _with_targets(frame: pd.DataFrame, y: Any) -> tuple[Table, list[Any]]:
    """The rows with `y` as their last columns, and the names of those."""
    if hasattr(y, "toarray"):  # sparse, as scikit-learn allows for several labels a row
        y = y.toarray()
    targets = pd.DataFrame(y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y))
    check_consistent_length(frame, targets)
    names, taken = [], {loose_name(name) for name in frame.columns}
    for name in targets.columns:
        name = name if isinstance(name, str) else "y" if targets.shape[1] == 1 else f"y{name}"
        while loose_name(name) in taken:
            name += "_"
        taken.add(loose_name(name))
        names.append(name)
    both = pd.concat([frame, targets.set_axis(frame.index)], axis=1, ignore_index=True)
    both.columns, both.attrs = pd.Index([*frame.columns, *names], dtype=object, tupleize_cols=False), frame.attrs
    return Table(both), names


def _has_names(X: Any) -> bool:
    return hasattr(X, "columns")


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "__arrow_c_stream__") and _has_names(X):  # polars or Arrow
        return as_frame(X)
    array = check_array(X, dtype=None, ensure_all_finite=False)
    if array.dtype.kind in "US" and not hasattr(X, "dtype"):  # numpy made text of every cell in the rows, NaN included
        array = check_array(X, dtype=object, ensure_all_finite=False)
    return pd.DataFrame(array, copy=False)
