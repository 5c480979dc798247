"""A layout as JSON, and back. docs/spec-format.md describes the format."""

import json
import math
from collections.abc import Hashable
from dataclasses import asdict
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from pandas_nnstd.codings import REGISTRY, CategoricalCoding, Index, NumericCoding
from pandas_nnstd.codings.base import Fitted
from pandas_nnstd.codings.calendar import CYCLES
from pandas_nnstd.codings.levels import ClassIndex
from pandas_nnstd.errors import NnstdError, show
from pandas_nnstd.fields.base import FEATURE, LEFT_OUT, PASSTHROUGH, TARGET, Aside, Field, Layout, output_names
from pandas_nnstd.fields.categorical import LabelField
from pandas_nnstd.fields.numeric import NumberField, Profile, TimeField, ValueField

FORMAT = 1
_NONE = type(None)
# Members that are written only where they differ from the default: the default, and the types allowed.
_OPTIONAL: dict[type, dict[str, tuple[Any, Any]]] = {
    NumberField: {"stray_words": (False, bool), "decimal": (None, (str, _NONE)), "symbol": (None, (str, _NONE))},
    TimeField: {
        "stray_words": (False, bool),
        "zone": ("", str),
        "cycle_zone": ("", str),
        "dayfirst": (None, (bool, _NONE)),
    },
    LabelField: {"rare": (0, int), "pooled": (False, bool), "case_matters": (False, bool), "gap_labels": ((), list)},
}
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":"), default=np.ndarray.tolist
)


def to_json(layout: Layout) -> str:
    columns = [_write(column) for column in layout.columns]
    try:
        return _ENCODER.encode({"format": FORMAT, "dtype": layout.dtype.name, "rows": layout.rows, "columns": columns})
    except ValueError:
        name = next(field.name for field in layout.features + layout.targets if not _is_finite(field))
        raise NnstdError(f"Column {show(name)}: its values span more than float64 can hold. Scale them down.") from None


def _is_finite(field: Field) -> bool:
    codings = field.codings if isinstance(field, ValueField) else ()
    return all(np.isfinite(value).all() for _, params in codings for value in params.values())


def _write(column: Field | Aside) -> dict[str, Any]:
    name = column.name
    entry = {"name": name if type(name) is str else _write_name(name), "role": column.role, "outputs": column.outputs}
    if column.missing:
        entry["missing"] = column.missing
    if isinstance(column, Aside):
        return {**entry, "reason": column.reason} if column.reason else entry
    entry["kind"], entry["dtype"] = column.kind, column.dtype
    if isinstance(column, ValueField):
        entry["codings"] = [{"name": coding.name, **params} for coding, params in column.codings]
        entry["step"], entry["profile"] = column.step, column.profile
        if isinstance(column, TimeField):
            entry["cycles"] = column.cycles
    else:
        assert isinstance(column, LabelField)
        entry["coding"], entry["levels"], entry["counts"] = column.coding.name, column.levels, column.counts
        if column.coding != type(column.coding)():
            entry["settings"] = asdict(column.coding)  # type: ignore[call-overload]
    for member, (default, _) in _OPTIONAL[type(column)].items():
        if (value := getattr(column, member)) != default:
            entry[member] = value
    return entry


def _write_name(name: Any) -> Any:
    if isinstance(name, tuple):
        return [_write_name(part) for part in name]
    if isinstance(name, date):
        return {"timestamp" if isinstance(name, datetime) else "date": name.isoformat()}
    if isinstance(name, np.number | np.bool_):
        name = name.item()
    plain = isinstance(name, str | int | None) or (isinstance(name, float) and math.isfinite(name))
    return name if plain else str(name)


def _read_name(name: Any) -> Hashable:
    if isinstance(name, list):
        return tuple(map(_read_name, name))
    if isinstance(name, dict):
        return date.fromisoformat(name["date"]) if "date" in name else pd.Timestamp(name["timestamp"])
    return name  # type: ignore[no-any-return]


def from_json(text: str | bytes) -> Layout:
    try:
        document = json.loads(text, parse_constant=lambda word: _check(False, f"{word} is not JSON"))
        version = _member(document, "format", int)
        if version <= FORMAT:
            return _read_layout(document)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RecursionError) as error:
        reason = f"{error} is absent or unknown" if isinstance(error, KeyError) else error
        raise NnstdError(f"This is not a spec, or it is damaged ({reason}). Save or fit it again.") from None
    raise NnstdError(f"The spec has format {version}, and this release reads up to {FORMAT}. Upgrade pandas-nnstd.")


def _check(holds: object, complaint: str) -> None:
    if not holds:
        raise ValueError(complaint)


def _member(entry: Any, key: str, types: Any) -> Any:
    value = entry[key]
    _check(type(value) in (types if isinstance(types, tuple) else (types,)), f"{key!r} has the wrong type")
    return value


def _list(entry: Any, key: str | int, *types: type) -> list[Any]:
    values = entry[key]
    _check(type(values) is list and set(map(type, values)) <= set(types), f"{key!r} is not the list it should be")
    return values  # type: ignore[no-any-return]


def _read_layout(document: Any) -> Layout:
    _check(document["format"] >= 1 and document["dtype"] in ("float32", "float64"), "unknown format or dtype")
    layout = Layout(
        list(map(_read, _list(document, "columns", dict))), document["dtype"], _member(document, "rows", int)
    )
    outputs, names = output_names(layout.columns), {column.name for column in layout.columns}
    _check(len(set(outputs)) == len(outputs) and len(names) == len(layout.columns), "names repeat")
    _check(layout.features and layout.rows > 0, "it has no feature or no rows")
    return layout


def _read(entry: dict[str, Any]) -> Field | Aside:
    name, role, outputs = _read_name(entry["name"]), entry["role"], _list(entry, "outputs", str)
    missing = entry.get("missing", 0.0)
    _check(0 <= missing <= 1, "a missing share is not between 0 and 1")
    if role in (PASSTHROUGH, LEFT_OUT):
        _check(len(outputs) == (role == PASSTHROUGH), f"{show(name)} has the wrong number of outputs")
        return Aside(name, role, outputs, str(entry.get("reason", "")), entry.get("missing"))
    _check(role in (FEATURE, TARGET), f"unknown role {show(role)}")
    kind = {each.kind: each for each in (NumberField, TimeField, LabelField)}[entry["kind"]]
    members = {
        member: _member(entry, member, types) if member in entry else default
        for member, (default, types) in _OPTIONAL[kind].items()
    }
    members |= _label_members(entry) if kind is LabelField else _value_members(entry)
    field: Field = kind(name, role, _member(entry, "dtype", str), missing, outputs, **members)
    _check(len(field.suffixes()) + field.marks_gaps == len(outputs), f"{show(name)} has the wrong number of outputs")
    _try_out(field)
    return field


def _label_members(entry: dict[str, Any]) -> dict[str, Any]:
    coding = REGISTRY[entry["coding"]](**entry.get("settings", {}))
    levels, counts = _list(entry, "levels", str, int, float, bool), _list(entry, "counts", int)
    _check(isinstance(coding, CategoricalCoding) and entry["role"] in coding.roles, f"{coding.name} does not fit")
    assert isinstance(coding, CategoricalCoding)
    _check(len(set(map(str, levels))) == len(levels) == len(counts), "levels repeat, or do not match their counts")
    _check(len(levels) <= (coding.level_range[1] or len(levels)), f"too many levels for {coding.name}")
    _check(levels or entry.get("pooled"), "a column has no levels")
    if isinstance(coding, Index) and entry["role"] == TARGET:
        coding = ClassIndex(coding.min_count)
    return {"coding": coding, "levels": levels, "counts": counts}


def _value_members(entry: dict[str, Any]) -> dict[str, Any]:
    low, high, _, _, sampled = stored = entry["profile"]
    profile = Profile(low, high, _list(stored, 2, float, int), _list(stored, 3, int), sampled)
    _check(low <= high and len(profile.edges) == len(profile.up_to) and sampled > 0, "a profile does not add up")
    members = {"codings": list(map(_read_coding, entry["codings"])), "step": entry["step"], "profile": profile}
    _check(entry["step"] >= 0 and entry.get("decimal") in (None, ".", ","), "a step or decimal mark is wrong")
    if entry["kind"] == TimeField.kind:
        members["cycles"] = tuple(entry["cycles"])
        _check(set(entry["cycles"]) <= CYCLES.keys(), "unknown cycle")
    _check(members["codings"] or members.get("cycles"), "a column has no coding")
    return members


def _read_coding(entry: dict[str, Any]) -> Fitted:
    params = dict(entry)
    coding = REGISTRY[params.pop("name")]()
    for key, value in params.items():
        if isinstance(value, list):
            params[key] = array = np.array(_list(params, key, float, int), np.float64)
            _check(np.isfinite(array).all() and (np.diff(array) > 0).all(), f"{key!r} does not ascend")
        else:
            _check(math.isfinite(value) and (key not in ("scale", "gain") or value > 0), f"{key!r} is out of range")
    _check(isinstance(coding, NumericCoding), f"{coding.name} is not a numeric coding")
    assert isinstance(coding, NumericCoding)
    # Fails if a parameter is absent, or is a list where a number belongs.
    _check(all(np.ndim(code) == 0 for code in coding.encode(coding.neutral(params), params)), "a parameter is wrong")
    return Fitted(coding, params)


def _try_out(field: Field) -> None:
    """Dtypes and zones are checked by using them, so that a damaged one fails now and not in the middle of a job."""
    if field.dtype in ("float64", "int64", "str", "object") and not isinstance(field, TimeField):
        return
    if isinstance(field, TimeField):
        list(field.codes(np.zeros(1)))
    field.restore(np.full(1, np.nan) if isinstance(field, ValueField) else np.full(1, -1))
