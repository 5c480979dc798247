"""A layout as JSON, and back. docs/spec-format.md describes the format."""

import json
import math
from collections.abc import Hashable
from datetime import date, datetime
from typing import Any, Literal

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from pandas_nnstd.codings import REGISTRY
from pandas_nnstd.codings.base import LEFT_OUT, PASSTHROUGH, FittedCoding
from pandas_nnstd.codings.scaling import Constant
from pandas_nnstd.errors import NnstdError, show
from pandas_nnstd.kinds import KINDS
from pandas_nnstd.kinds.context import Unencoded
from pandas_nnstd.kinds.values import ValueField
from pandas_nnstd.layout.base import FittedColumn, Layout, Learning, Lineage, output_names
from pandas_nnstd.layout.migration import migrated
from pandas_nnstd.records import PositiveCount, Record, check
from pandas_nnstd.tables.dtypes import SourceDtype, named

FORMAT = 3


class _Document(Record, frozen=True, kw_only=True):
    format: int
    dtype: Literal["float32", "float64"]
    rows: PositiveCount
    columns: list[Any]
    lineage: Lineage | None = None
    learning: Learning | None = None


def _to_builtin(value: Any) -> Any:
    return value.name if isinstance(value, SourceDtype) else value.tolist()


def _from_builtin(wanted: Any, value: Any) -> Any:
    if wanted is SourceDtype:
        return named(msgspec.convert(value, str))
    return np.array(msgspec.convert(value, list[float]), np.float64)


_encode = msgspec.json.Encoder(enc_hook=_to_builtin).encode


def to_json(layout: Layout) -> str:
    columns = [each if type(each.name) is str else _with_written_name(each) for each in layout.columns]
    dtype: Any = layout.dtype.name
    try:
        text = _encode(
            _Document(
                format=FORMAT,
                dtype=dtype,
                rows=layout.rows,
                columns=columns,
                lineage=layout.lineage,
                learning=layout.learning,
            )
        )
    except UnicodeEncodeError as error:
        raise NnstdError(f"{error.object!a} is not valid Unicode.", "Read the data with its right encoding.") from None
    for field in layout.fields if b"null" in text else ():  # which is how an infinite parameter is written
        if not all(map(_is_finite, field.codings)):
            raise NnstdError("its values span more than float64 can hold.", "Scale them down.").in_column(field.name)
    return text.decode()


def _is_finite(coding: FittedCoding) -> bool:
    members = msgspec.structs.astuple(coding)
    return all(np.isfinite(member).all() for member in members if isinstance(member, float | np.ndarray))


def _with_written_name(column: FittedColumn) -> FittedColumn:
    if isinstance(column, Unencoded) and column.reader:
        column = replace(column, reader=_with_written_name(column.reader))
    return replace(column, name=_write_name(column.name))


def _write_name(name: Any) -> Any:
    if isinstance(name, tuple):
        return [_write_name(part) for part in name]
    if isinstance(name, date):
        return {"timestamp" if isinstance(name, datetime) else "date": name.isoformat()}
    if isinstance(name, np.generic):
        name = name.item()
    plain = type(name) in (str, int, bool, type(None)) or (type(name) is float and math.isfinite(name))
    return name if plain else str(name)


def _read_name(name: Any) -> Hashable:
    if isinstance(name, list):
        return tuple(map(_read_name, name))
    if isinstance(name, dict):
        return date.fromisoformat(name["date"]) if "date" in name else pd.Timestamp(name["timestamp"])
    return name  # type: ignore[no-any-return]


def from_json(text: str | bytes) -> Layout:
    try:
        document = msgspec.json.decode(text if isinstance(text, str) else text.decode(json.detect_encoding(text)))
        document.pop("csv", None)  # what a spec's file says about the CSV file beside it
        version = msgspec.convert(document["format"], PositiveCount)
        if version <= FORMAT:
            return _read_layout(msgspec.convert(migrated(document, version), _Document))
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RecursionError) as error:
        reason = f"{error} is absent or unknown" if isinstance(error, KeyError) else error
        raise NnstdError(f"This is not a spec, or it is damaged ({reason}).", "Save or fit it again.") from None
    raise NnstdError(f"The spec has format {version}, and this release reads up to {FORMAT}.", "Upgrade pandas-nnstd.")


def _read_layout(document: _Document) -> Layout:
    fitted_types: list[type[FittedCoding]] = [Constant, *(coding.fitted for coding in REGISTRY.values())]
    by_name = {str(each.__struct_config__.tag): each for each in fitted_types}
    columns = [_read_column(entry, by_name) for entry in document.columns]
    layout = Layout(columns, document.dtype, document.rows, document.lineage, document.learning)
    outputs, names = output_names(columns), {column.name for column in columns}
    check(len(set(outputs)) == len(outputs) and len(names) == len(columns), "names repeat")
    check(layout.features, "it has no feature")
    check(all(bool(field.fold_plan) == bool(layout.learning) for field in layout.features), "folds do not add up")
    check(layout.time is None or isinstance(layout.clock, ValueField), "the time is no number or date")
    if layout.learning:
        _check_learning(layout, layout.learning)
    return layout


def _check_learning(layout: Layout, learning: Learning) -> None:
    check(len(learning.targets) == len(layout.targets), "the learned classes are not those of the targets")
    folds, relevance_folds = learning.folds, learning.relevance_folds or learning.folds
    for each in (folds, relevance_folds):
        each.validate()
        check(layout.time or not each.starts, "there are periods but no time")
    for field in layout.features:
        check(len(field.relevance) in (0, relevance_folds.count), "a column's relevance is not by fold")
        for table in field.tables:
            check(table.folds == folds.count, "a target coding's table is not by fold")
            if folds.starts:
                table.latest([target.width for target in learning.targets], folds.per_period)


def _read_column(entry: dict[str, Any], fitted_types: dict[str, type[FittedCoding]]) -> FittedColumn:
    name = _read_name(entry["name"])
    try:
        if entry["role"] in (PASSTHROUGH, LEFT_OUT):
            unencoded = msgspec.convert(entry, Unencoded)
            check(len(unencoded.outputs) == (unencoded.role == PASSTHROUGH), "it has the wrong number of outputs")
            reader = unencoded.reader and _read_column(unencoded.reader, fitted_types)
            return replace(unencoded, name=name, reader=reader)
        codings = [
            msgspec.convert(each, fitted_types[each["name"]], dec_hook=_from_builtin) for each in entry["codings"]
        ]
        field = msgspec.convert({**entry, "codings": []}, KINDS[entry["kind"]], dec_hook=_from_builtin)
        field = replace(field, name=name, codings=codings)
        field.validate()
    except ValueError as error:
        raise ValueError(f"column {show(name)}: {error}") from None
    return field
