"""`df.nnstd`: the verbs. Each is a thin call into the layers below."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import pandas as pd

from pandas_nnstd import spec as specs
from pandas_nnstd.arrays import Array
from pandas_nnstd.engine.frames import INVERSE, encode_table
from pandas_nnstd.engine.inverse import decode_table
from pandas_nnstd.engine.matrices import to_arrays
from pandas_nnstd.engine.outputs import positions_of, whole_fields
from pandas_nnstd.errors import NnstdError, Notices, Phrase, show_some
from pandas_nnstd.fitting.chunks import Chunks
from pandas_nnstd.fitting.extend import extend_layout
from pandas_nnstd.fitting.options import Columns, FitOptions
from pandas_nnstd.fitting.sources import Whole, fit_table
from pandas_nnstd.layout.base import output_names
from pandas_nnstd.layout.naming import stem
from pandas_nnstd.spec import Spec, layout_of
from pandas_nnstd.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pandas_nnstd.explore.convergence import Convergence


@pd.api.extensions.register_dataframe_accessor("nnstd")
class NnstdAccessor:
    """Standardizes a frame for a neural network. No verb changes the frame that it is called on.

    Type checkers do not see `df.nnstd`; typed code can write `NnstdAccessor(df)` for the same thing.

    Examples
    --------
    >>> homes = pd.DataFrame({"rooms": [2, 4], "town": ["Lyon", "Oslo"]})
    >>> encoded = homes.nnstd.fit_transform()
    >>> encoded
       rooms__z  town__bin
    0      -1.0       -1.0
    1       1.0        1.0
    >>> encoded.nnstd.inverse_transform().equals(homes)
    True
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def fit(self, target: Columns = None, **options: Unpack[FitOptions]) -> Spec:
        """Learn how to encode this frame.

        Parameters
        ----------
        target : column or list of columns, optional
            What the network predicts. It is never guessed.
        preset : {"classic", "article", "tuned"}, default "classic"
            The codings of columns for which no other option names one. "tuned" trains best, and "article" gives
            James McCaffrey's examples digit for digit.
        numeric : coding or list of codings, optional
            For all numeric features, such as "minmax". Listed codings stand side by side.
        categorical : coding or list of codings, optional
            For all features with three or more levels, such as "dummy".
        codings : dict, optional
            From a column to its coding or codings, such as `{"income": "log", "churn": "sigmoid"}`.
        kinds : dict, optional
            From a column to its kind, which is otherwise inferred: "numeric", "categorical", "datetime", "time",
            "tags", "text" or "vector".
        order : {"sorted", "appearance"}, optional
            The order of a column's levels. It is "sorted", except under the preset "article".
        features : column or list of columns, optional
            If given, only these are features, and the other columns are left out.
        passthrough : column or list of columns, optional
            Carried along as they are, in neither `X` nor `y`: ids and weights.
        drop : column or list of columns, optional
            Left out.
        time : column, optional
            The dates or numbers that order the rows, for a model that will be used on later ones. A row then learns
            only from earlier targets, and `check` allows for what the fitted periods did.
        groups : column or False, optional
            Says which rows belong together, for a model that will be used on other groups. A row then learns nothing
            from its group's targets. The column is carried along, or encoded by its words if it is text. By default
            "tuned" takes a column that looks like one, and says so; False turns that off.
        max_levels : int, default 64
            The most levels or tags of a feature that get outputs of their own. Rarer labels are pooled.
        dtype : {"float32", "float64"}, default "float32"
            Of the outputs.
        decimal : {".", ","}, optional
            The decimal mark of numbers typed as text, where they do not show it.
        dayfirst : bool, optional
            Whether "01/02/2024" is in February, where the dates do not show it.
        formats : dict, optional
            From a column to the format of its dates or times, such as "%y-%m-%d", or "excel", "unix" or "unix_ms".
        na_values : dict or list, optional
            More values that mean missing: by column, or in a list for all columns.

        Returns
        -------
        Spec

        Examples
        --------
        >>> homes = pd.DataFrame({"rooms": [2, 4, -1], "price": [100, 300, 200]})
        >>> spec = homes.nnstd.fit(target="price", na_values={"rooms": [-1]})
        >>> spec.feature_names, spec.target_names
        (['rooms__z', 'rooms__missing'], ['price__z'])
        """
        notices = Notices()
        spec = Spec(fit_table(Table(self._frame), target, options, notices))
        notices.emit()
        return spec

    def fit_transform(self, target: Columns = None, **options: Unpack[FitOptions]) -> pd.DataFrame:
        """Fit, and then encode this frame.

        Parameters
        ----------
        target : column or list of columns, optional
            What the network predicts.
        **options
            Those of `fit`.

        Returns
        -------
        pandas.DataFrame
            The encoded rows under the same index, with their spec attached.

        Examples
        --------
        >>> pd.DataFrame({"rooms": [2, 4, 3]}).nnstd.fit_transform(numeric="minmax")["rooms__minmax"].tolist()
        [0.0, 1.0, 0.5]
        """
        table, notices = Table(self._frame), Notices()
        refuse_encoded(self._frame)
        spec = Spec(fit_table(table, target, options, notices))
        encoded = encode_table(layout_of(spec), table, notices)
        notices.emit()
        return specs.attach(encoded, spec)

    def transform(self, spec: Spec, unknown: str = "warn") -> pd.DataFrame:
        """Encode new rows as the fitted ones were. Columns are found by name, and an absent target is left out.

        Parameters
        ----------
        spec : Spec
            What `fit` gave.
        unknown : {"warn", "ignore", "error"}, default "warn"
            What to do about labels, missing values and far values unlike those of the training data.

        Returns
        -------
        pandas.DataFrame
            The encoded rows under the same index, with `spec` attached.

        Examples
        --------
        >>> spec = pd.DataFrame({"rooms": [2, 4]}).nnstd.fit()
        >>> pd.DataFrame({"rooms": [5]}).nnstd.transform(spec)
           rooms__z
        0       2.0
        """
        notices = Notices(unknown)
        if specs.attached(self._frame) == spec:
            refuse_encoded(self._frame)
        encoded = encode_table(layout_of(spec), Table(self._frame), notices)
        notices.emit()
        return specs.attach(encoded, spec)

    def extend(self, spec: Spec) -> Spec:
        """Make a spec for training the same network further on these rows.

        The outputs keep their names, order and meaning. New labels get the next free rows under `index`, and the
        statistics of `target` and the profile for drift come from these rows. Under `time`, the rows that are later
        than the fitted ones are added to the history and to the profile.

        Parameters
        ----------
        spec : Spec
            The one that the network was trained under.

        Returns
        -------
        Spec
            `InputLayer` of it loads the checkpoints of `spec`.

        Examples
        --------
        >>> old = pd.DataFrame({"town": ["Lyon", "Oslo"]}).nnstd.fit(codings={"town": "index"})
        >>> new = pd.DataFrame({"town": ["Bern", "Oslo"]}).nnstd.extend(old)
        >>> old.embedding_sizes, new.embedding_sizes
        ({'town__index': 4}, {'town__index': 5})
        """
        refuse_encoded(self._frame)
        return extended(spec, Whole(Table(self._frame)))

    @property
    def spec(self) -> Spec:
        """The spec that this encoded frame carries."""
        spec = specs.attached(self._frame)
        if spec is None:
            raise NnstdError(
                "This frame carries no spec. It gets one from fit_transform or transform, and loses it in merge, join "
                "or concat with a plain frame, in CSV, and in pd.DataFrame(df).",
                "Put it back with df.nnstd.attach(spec).",
            )
        return spec

    def attach(self, spec: Spec) -> pd.DataFrame:
        """Give encoded rows their spec again, after a merge or a CSV.

        Parameters
        ----------
        spec : Spec
            The outputs of its features must all be there.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> spec = pd.DataFrame({"rooms": [2, 4]}).nnstd.fit()
        >>> pd.DataFrame({"rooms__z": [2.0]}).nnstd.attach(spec).nnstd.inverse_transform()["rooms"].tolist()
        [5]
        """
        layout, table = layout_of(spec), Table(self._frame)
        positions_of(table, layout.features)
        whole_fields(table, layout.targets)
        return specs.attach(self._frame.assign(), spec)  # a copy, which pandas 3 makes lazily

    @overload
    def xy(self, split: Literal[False] = False) -> tuple[Array, Array | None]: ...
    @overload
    def xy(self, split: Literal[True]) -> tuple[dict[str, Array], Array | None]: ...
    def xy(self, split: bool = False) -> tuple[Any, Array | None]:
        """Give the encoded rows as the arrays that frameworks take.

        Parameters
        ----------
        split : bool, default False
            Whether `X` is a dict: the floats under "dense", and each `index` column as 1-D int64.

        Returns
        -------
        X, y : numpy.ndarray
            Row-major and 2-D. `y` is None with no target, and 1-D int64 for a sole `index` target.

        Examples
        --------
        >>> X, y = pd.DataFrame({"age": [30, 50], "pet": ["cat", "dog"]}).nnstd.fit_transform("pet").nnstd.xy()
        >>> X.shape, y.shape
        ((2, 1), (2, 2))
        """
        notices = Notices()
        arrays = to_arrays(layout_of(self.spec), Table(self._frame), split, notices)
        notices.emit()
        return arrays

    def inverse_transform(self) -> pd.DataFrame:
        """Turn encoded rows back into the source columns, with their names and dtypes.

        Returns
        -------
        pandas.DataFrame
            Columns that the spec does not know pass through. Those with no inverse, such as text, are left out.

        Examples
        --------
        >>> pd.DataFrame({"price": ["$3.50", "$12.00"]}).nnstd.fit_transform().nnstd.inverse_transform()
           price
        0    3.5
        1   12.0
        """
        return decode_table(layout_of(self.spec), Table(self._frame))

    def check(self, spec: Spec, columns: Columns = None) -> pd.DataFrame:
        """Report how these rows differ from those that a spec was fitted on. Later dates alone are no drift.

        Parameters
        ----------
        spec : Spec
        columns : column or list of columns, optional
            By default all features, and the targets that are present.

        Returns
        -------
        pandas.DataFrame
            A row per column. `missing`, `unseen` and `out_of_range` are shares of the rows, and `shift` is the
            population stability index. `ok` is false where a difference is both large and beyond chance;
            `attrs["findings"]` then says which.

        Examples
        --------
        >>> grams = pd.DataFrame({"weight": range(3000, 4000, 7)})
        >>> (grams / 1000).nnstd.check(grams.nnstd.fit()).attrs["findings"]
        ["'weight': 100% of rows are outside the fitted range"]
        """
        from pandas_nnstd.explore.check import check_drift

        return check_drift(layout_of(spec), [Table(self._frame)], columns)

    def plot(self, spec: Spec | None = None, columns: Columns = None) -> "Figure":
        """Draw each column before and after its coding. This needs the extra `plot`.

        Parameters
        ----------
        spec : Spec, optional
            By default an encoded frame is drawn under its own, and any other is fitted with the defaults.
        columns : column or list of columns, optional
            Up to 100. By default the targets and the first features, up to 24.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> pd.DataFrame({"age": [30, 36, 52]}).nnstd.plot().savefig("age.png")
        """
        from pandas_nnstd.explore.plot_columns import plot_columns

        spec = specs.attached(self._frame) if spec is None else spec
        return plot_columns(None if spec is None else layout_of(spec), Table(self._frame), columns)

    def convergence(
        self,
        target: Columns,
        learning_rates: Iterable[float] | float | None = None,
        epochs: int = 1000,
        tolerance: float = 0.01,
        **options: Unpack[FitOptions],
    ) -> "Convergence":
        """Train batch Adaline on the raw and on the standardized features, to show what standardizing gains.

        Parameters
        ----------
        target : column or list of columns
        learning_rates : float or list of floats, optional
            By default a sweep that covers the stable rates of both.
        epochs : int, default 1000
            The most that a run may take.
        tolerance : float, default 0.01
            A run has converged once its cost is within this share of the way from its start to the least.
        **options
            Those of `fit`.

        Returns
        -------
        Convergence
            With `summary`, `runs`, `costs` and `plot()`.

        Examples
        --------
        >>> people = pd.DataFrame({"income": [38000, 42000, 40000, 44000], "owner": ["no", "yes", "no", "yes"]})
        >>> epochs = people.nnstd.convergence("owner").summary["best_epochs"]
        >>> bool(epochs["raw"] > 1_000_000 * epochs["standardized"])
        True
        """
        from pandas_nnstd.explore.convergence import compare

        refuse_encoded(self._frame)
        return compare(Table(self._frame), target, learning_rates, epochs, tolerance, options)


def extended(spec: Spec, chunks: Chunks) -> Spec:
    notices = Notices()
    new = Spec(extend_layout(layout_of(spec), specs.full_digest(spec), chunks, notices))
    notices.emit()
    return new


def refuse_encoded(frame: pd.DataFrame) -> None:
    if (spec := specs.attached(frame)) is None:
        return
    columns = layout_of(spec).columns
    generated = set(output_names(columns)) - {stem(column.name) for column in columns}
    if held := [name for name in frame.columns if name in generated]:
        raise NnstdError(
            f"This table is already encoded ({show_some(held)}).", Phrase("Fit on the source rows, or {}.", INVERSE)
        )
