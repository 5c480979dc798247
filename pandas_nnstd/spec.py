"""The fitted, immutable description of how a table is encoded."""

import hashlib
from collections.abc import Hashable
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from pandas_nnstd.arrays import Array
from pandas_nnstd.engine.graph_inputs import graph_inputs
from pandas_nnstd.engine.matrices import split_off_indices
from pandas_nnstd.engine.predictions import class_probabilities, class_target, classes_of, decode_outputs
from pandas_nnstd.engine.rows import RowEncoder
from pandas_nnstd.errors import NnstdError, Notices
from pandas_nnstd.layout import document
from pandas_nnstd.layout.base import Layout, embedding_sizes, output_names
from pandas_nnstd.layout.describe import describe
from pandas_nnstd.layout.naming import check_footer
from pandas_nnstd.storage import ATTRS_KEY, replacing, stored_spec
from pandas_nnstd.storage.paths import PathName, StorageOptions, as_path
from pandas_nnstd.tables.table import Table

if TYPE_CHECKING:
    import onnx

_DIGEST_LENGTH = 16
_RECENT_SPECS = 8
_recent: dict[str, "Spec"] = {}  # by JSON text: frames carry the text, and this saves parsing it for each use


class Spec:
    """How each column is read and encoded. Get one from `df.nnstd.fit()`, `encoded.nnstd.spec` or `Spec.load`.

    A spec is immutable, compares by value, pickles, and may be shared among threads.

    Examples
    --------
    >>> people = pd.DataFrame({"age": [30, 50], "pet": ["cat", "dog"]})
    >>> spec = people.nnstd.fit(target="pet")
    >>> spec.feature_names, spec.target_names
    (['age__z'], ['pet__cat', 'pet__dog'])
    >>> spec.transform_row({"age": 45})
    array([0.5], dtype=float32)
    >>> spec.decode([[0.2, 0.8]]).tolist()
    ['dog']
    """

    _layout: Layout
    _json: str

    def __init__(self, layout: Layout) -> None:
        if not isinstance(layout, Layout):
            raise NnstdError("Get a spec from df.nnstd.fit(), Spec.load(path) or Spec.from_json(text).")
        text = document.to_json(layout)
        check_footer(layout, text)
        self.__dict__.update(_layout=layout, _json=text)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Spec cannot be changed. Fit another.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A Spec cannot be changed. Fit another.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and self._json == other._json

    def __hash__(self) -> int:
        return hash(self._json)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec.from_json, (self._json,)

    def __repr__(self) -> str:
        from pandas_nnstd.explore.display import as_text

        return as_text(self._layout)

    def _repr_html_(self) -> str:
        from pandas_nnstd.explore.display import as_html

        return as_html(self._layout)

    @property
    def feature_names(self) -> list[str]:
        """The output columns that make up `X`, in order."""
        return output_names(self._layout.features)

    @property
    def target_names(self) -> list[str]:
        """The output columns that make up `y`, in order."""
        return output_names(self._layout.targets)

    @property
    def classes(self) -> list[Any]:
        """The levels of the sole categorical target, in the order of its outputs."""
        return classes_of(class_target(self._layout, "classes"))

    @property
    def class_weights(self) -> Array:
        """Weights that balance the fitted rows of the `classes`: rows / (classes * rows of the class).

        A class that had no rows gets 0, and is not counted.

        Examples
        --------
        >>> pd.DataFrame({"x": range(4), "y": list("aaab")}).nnstd.fit("y").class_weights
        array([0.6666667, 2.       ], dtype=float32)
        """
        counts = np.array(class_target(self._layout, "class_weights").class_counts)
        weights = counts.sum() / np.count_nonzero(counts) / np.where(counts > 0, counts, np.inf)
        return np.asarray(weights, self._layout.dtype)

    @property
    def embedding_sizes(self) -> dict[str, int]:
        """For each `index` feature's output, the number of rows that its embedding needs."""
        return embedding_sizes(self._layout.features)

    @property
    def sources(self) -> dict[Hashable, list[int]]:
        """For each feature column, the positions of its outputs in `X`.

        Examples
        --------
        >>> pd.DataFrame({"age": [30, 50, 70], "town": ["Lyon", "Oslo", "Rome"]}).nnstd.fit().sources
        {'age': [0], 'town': [1, 2]}
        """
        features = self._layout.features
        ends = pairwise(accumulate((len(field.outputs) for field in features), initial=0))
        return {field.name: list(range(*span)) for field, span in zip(features, ends, strict=True)}

    @property
    def digest(self) -> str:
        """A short text that names this spec: the start of the SHA-256 that a checkpoint holds."""
        return full_digest(self)[:_DIGEST_LENGTH]

    def describe(self) -> pd.DataFrame:
        """Show what was decided for each input column.

        Returns
        -------
        pandas.DataFrame
            A row per column, with its `role`, `kind`, `coding`, `outputs`, `missing` share and `details`.

        Examples
        --------
        >>> pd.DataFrame({"age": [30, 50]}).nnstd.fit().describe().loc["age", "details"]
        'mean 40, std 10; range 30 to 50'
        """
        return describe(self._layout)

    @cached_property
    def _rows(self) -> RowEncoder:
        return RowEncoder(self._layout)

    def transform_row(self, row: Any, unknown: str = "warn", with_target: bool = False, split: bool = False) -> Any:
        """Encode one row, without building a frame.

        Parameters
        ----------
        row : mapping, Series or sequence
            A sequence has the fitted columns in their order, with or without the targets.
        unknown : {"warn", "ignore", "error"}, default "warn"
            What to do about labels, missing values and far values unlike those of the training data.
        with_target : bool, default False
            Whether the row of `y` follows that of `X`.
        split : bool, default False
            Whether to give a dict, as `xy(split=True)` does.

        Returns
        -------
        numpy.ndarray or dict
            One row of `X`.

        Examples
        --------
        >>> spec = pd.DataFrame({"age": [30, 50], "town": ["Lyon", "Oslo"]}).nnstd.fit()
        >>> spec.transform_row({"age": "45", "town": "oslo"})
        array([0.5, 1. ], dtype=float32)
        """
        if split and with_target:
            raise NnstdError("split is for the features alone.", "Leave out with_target.")
        notices = Notices(unknown)
        encoded = self._rows.encode(row, notices, with_target)
        if notices.found:
            notices.emit()
        return split_off_indices(self._layout, encoded) if split else encoded

    def transform_rows(self, rows: Any, unknown: str = "warn", split: bool = False) -> Any:
        """Encode a list of rows, as a JSON request brings them.

        Parameters
        ----------
        rows : iterable
            Each as `transform_row` takes it. An error says which row it is about, counting from 0.
        unknown : {"warn", "ignore", "error"}, default "warn"
            As in `transform_row`.
        split : bool, default False
            Whether to give a dict, as `xy(split=True)` does.

        Returns
        -------
        numpy.ndarray or dict
            `X`.

        Examples
        --------
        >>> pd.DataFrame({"age": [30, 50]}).nnstd.fit().transform_rows([{"age": 30}, {"age": 45}]).tolist()
        [[-1.0], [0.5]]
        """
        notices = Notices(unknown)
        encoded = self._rows.encode_many(rows, notices)
        notices.emit()
        return split_off_indices(self._layout, encoded) if split else encoded

    def decode(self, outputs: Any, logits: bool | None = None) -> Any:
        """Turn a network's outputs into target values.

        Parameters
        ----------
        outputs : array, list, tensor, Series or DataFrame
            A row of scores for each prediction. 1-D integers are class numbers.
        logits : bool, optional
            Needed for a `sigmoid` target: true cuts at 0, and false at 0.5.

        Returns
        -------
        numpy.ndarray, Series or DataFrame
            pandas for pandas, under the same index, and otherwise an array. NaN gives missing.

        Examples
        --------
        >>> homes = pd.DataFrame({"rooms": [2, 4], "price": [100, 300]})
        >>> homes.nnstd.fit(target="price").decode([0.5]).tolist()
        [250.0]
        """
        return decode_outputs(self._layout, outputs, logits)

    def probabilities(self, outputs: Any, logits: bool) -> pd.DataFrame:
        """Turn a network's outputs into the chance of each class.

        Parameters
        ----------
        outputs : array, list, tensor, Series or DataFrame
            A row of scores for each prediction.
        logits : bool
            True for raw scores, which get a softmax or a sigmoid. False if the network has applied that itself.

        Returns
        -------
        pandas.DataFrame
            A column for each of `classes`.

        Examples
        --------
        >>> spec = pd.DataFrame({"age": [30, 50], "pet": ["cat", "dog"]}).nnstd.fit(target="pet")
        >>> spec.probabilities([[0.0, 0.0]], logits=True).to_dict("records")
        [{'cat': 0.5, 'dog': 0.5}]
        """
        return class_probabilities(self._layout, outputs, logits)

    def to_onnx(self, network: Any = None, logits: bool = True) -> "onnx.ModelProto":
        """Export the encoding as an ONNX model, to serve without Python. This needs the extra `onnx`.

        Parameters
        ----------
        network : onnx.ModelProto or path, optional
            A network that takes `X`. The model then goes on to the decoded predictions.
        logits : bool, default True
            Whether the network gives raw scores for classes, and not probabilities.

        Returns
        -------
        onnx.ModelProto
            It has an input for each feature. Its output is `X` or, with `network`, one for each target and
            `probabilities`. `Spec.load` finds the spec in its file.

        Examples
        --------
        >>> model = pd.DataFrame({"age": [30, 50], "town": ["Lyon", "Oslo"]}).nnstd.fit().to_onnx()
        >>> [each.name for each in (*model.graph.input, *model.graph.output)]
        ['age', 'town', 'X']
        """
        from pandas_nnstd.engine.export import to_onnx

        model: onnx.ModelProto = to_onnx(self._layout, self._json, network, logits)
        return model

    def onnx_inputs(self, frame: Any, unknown: str = "warn") -> dict[str, Array]:
        """Build the inputs of `to_onnx`'s model, as a reference for other languages.

        Parameters
        ----------
        frame : DataFrame or Arrow table
            Source rows.
        unknown : {"warn", "ignore", "error"}, default "warn"
            As in `transform_row`.

        Returns
        -------
        dict
            An array for each input, parsed and cleaned as `transform` would.

        Examples
        --------
        >>> spec = pd.DataFrame({"age": [30, 50], "town": ["Lyon", "Oslo"]}).nnstd.fit()
        >>> spec.onnx_inputs(pd.DataFrame({"age": ["45"], "town": [" oslo"]}))
        {'age': array([45.]), 'town': array(['Oslo'], dtype=object)}
        """
        notices = Notices(unknown)
        inputs = graph_inputs(self._layout, Table(frame), notices)
        notices.emit()
        return inputs

    def to_json(self) -> str:
        """Give the spec as JSON text, which `from_json` reads.

        Examples
        --------
        >>> pd.DataFrame({"age": [30, 50]}).nnstd.fit().to_json()[:30]
        '{"format":3,"dtype":"float32",'
        """
        return self._json

    @classmethod
    def from_json(cls, text: str | bytes) -> "Spec":
        """Read a spec of this or any earlier format.

        Parameters
        ----------
        text : str or bytes
            What `to_json` gave.

        Returns
        -------
        Spec

        Examples
        --------
        >>> spec = pd.DataFrame({"age": [30, 50]}).nnstd.fit()
        >>> Spec.from_json(spec.to_json()) == spec
        True
        """
        known = _recent.get(text) if isinstance(text, str) else None
        return known or cls(document.from_json(text))

    def save(self, path: PathName, storage_options: StorageOptions = None) -> None:
        """Write the spec as JSON. An earlier file stays whole until the new one is complete.

        Parameters
        ----------
        path : str or path
        storage_options : dict, optional
            For a path such as "s3://bucket/key", as in pandas.

        Examples
        --------
        >>> pd.DataFrame({"age": [30, 50]}).nnstd.fit().save("spec.json")
        """
        with replacing(as_path(path, storage_options)) as scratch:
            scratch.write_text(self._json, encoding="utf-8")

    @classmethod
    def load(cls, path: PathName, storage_options: StorageOptions = None) -> "Spec":
        """Read a spec from a file, without the file's rows.

        Parameters
        ----------
        path : str or path
            A JSON spec, an encoded parquet file or folder, an encoded CSV file, or an exported `.onnx` file.
        storage_options : dict, optional
            For a path such as "s3://bucket/key", as in pandas.

        Returns
        -------
        Spec

        Examples
        --------
        >>> pd.DataFrame({"age": [30, 50]}).nnstd.fit_transform().to_parquet("train.parquet")
        >>> Spec.load("train.parquet").feature_names
        ['age__z']
        """
        place = as_path(path, storage_options)
        if place.suffix.lower() == ".onnx":
            from pandas_nnstd.engine.export import stored_in_model

            return cls.from_json(stored_in_model(place))
        return cls.from_json(stored_spec(place, cls.from_json))


def layout_of(spec: Spec) -> Layout:
    if not isinstance(spec, Spec):
        raise NnstdError(f"A Spec is needed, not {type(spec).__name__}. Get one from fit, .nnstd.spec or Spec.load.")
    return spec._layout


def full_digest(spec: Spec) -> str:
    """The SHA-256 that a checkpoint holds: of the spec's JSON as it was first written."""
    lineage = layout_of(spec).lineage
    return (lineage and lineage.digest) or hashlib.sha256(spec.to_json().encode()).hexdigest()


def attach(frame: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Put `spec` on a frame that nobody else holds yet. It goes as text, which pandas copies at no cost."""
    frame.attrs[ATTRS_KEY] = _remember(spec.to_json(), spec).to_json()
    return frame


def attached(frame: pd.DataFrame) -> Spec | None:
    text = frame.attrs.get(ATTRS_KEY)
    return None if text is None else _remember(text, Spec.from_json(text))


def _remember(text: str, spec: Spec) -> Spec:
    if text not in _recent and len(_recent) >= _RECENT_SPECS:
        _recent.clear()
    return _recent.setdefault(text, spec)
