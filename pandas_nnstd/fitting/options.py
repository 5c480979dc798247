"""The options of `fit`, checked once."""

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np

from pandas_nnstd.codings import REGISTRY, Calendar, CategoricalCoding, Coding, NumericCoding
from pandas_nnstd.codings.base import require_count
from pandas_nnstd.errors import NnstdError, require_choice, show, suggestion
from pandas_nnstd.fields.base import FEATURE, LEFT_OUT, PASSTHROUGH, TARGET
from pandas_nnstd.fitting.presets import PRESETS
from pandas_nnstd.reading.columns import CATEGORICAL, DATETIME, KINDS, NUMERIC
from pandas_nnstd.reading.table import Names
from pandas_nnstd.summaries.column import Request
from pandas_nnstd.summaries.values import Needs

CodingChoice: TypeAlias = str | Coding | Sequence[str | Coding]
Columns: TypeAlias = Hashable | Iterable[Hashable] | None


class FitOptions(TypedDict, total=False):
    """The keywords of `fit`. docs/guide.md explains each."""

    preset: Literal["classic", "tuned"]
    numeric: CodingChoice | None
    categorical: CodingChoice | None
    codings: Mapping[Any, CodingChoice] | None
    kinds: Mapping[Any, str] | None
    order: Literal["sorted", "appearance"]
    passthrough: Columns
    drop: Columns
    max_levels: int
    dtype: Any
    decimal: Literal[".", ","] | None
    dayfirst: bool | None


class Wish(NamedTuple):
    """What the options ask for one column. `codings` is empty where the choice is left open."""

    role: str
    codings: tuple[Coding, ...]
    request: Request


def parse_codings(choice: Any) -> tuple[Coding, ...]:
    found = []
    for item in choice if isinstance(choice, list | tuple) else [choice]:
        if isinstance(item, type) and issubclass(item, Coding):
            item = item()
        elif not isinstance(item, Coding):
            require_choice("A coding", item, tuple(REGISTRY))
            item = REGISTRY[item]()
        if REGISTRY.get(getattr(item, "name", "")) is not type(item):
            raise NnstdError(f"{type(item).__name__} is not in codings.REGISTRY, so no spec could name it. Add it.")
        found.append(item)
    if not found or (len(found) > 1 and not all(isinstance(item, NumericCoding) for item in found)):
        raise NnstdError(f"A list of codings must hold one or more numeric codings, unlike {show(choice)}.")
    return tuple(found)


def trend_codings(calendar: Calendar) -> tuple[Coding, ...]:
    trend = calendar.trend
    return _of_kind("trend", "z" if trend is True else trend or None, NUMERIC)


def kind_of(coding: Coding) -> str:
    return (
        NUMERIC
        if isinstance(coding, NumericCoding)
        else CATEGORICAL
        if isinstance(coding, CategoricalCoding)
        else DATETIME
    )


def _of_kind(option: str, choice: Any, kind: str) -> tuple[Coding, ...]:
    codings = () if choice is None else parse_codings(choice)
    if codings and (kind_of(codings[0]) != kind or FEATURE not in codings[0].roles):
        raise NnstdError(f"{option} needs a coding for {kind} features, and {codings[0].name!r} is not one.")
    return codings


def _needs(codings: Iterable[Coding], base: Needs) -> Needs:
    needs = [base]
    for coding in codings:
        if isinstance(coding, Calendar):
            needs.append(_needs(trend_codings(coding), base))
        elif isinstance(coding, NumericCoding):
            needs.append(coding.needs)
    return Needs(*map(any, zip(*needs, strict=True)))


class Options:
    """The checked options, with a wish for each of the table's columns."""

    def __init__(self, columns: Names, target: Columns, given: Mapping[str, Any]) -> None:
        for option in given:
            if option not in FitOptions.__annotations__:
                raise NnstdError(
                    f"There is no option {option!r}. {suggestion(option, [*FitOptions.__annotations__, 'target'])}"
                )
        require_choice("preset", preset := given.get("preset", "classic"), tuple(PRESETS))
        require_choice("order", order := given.get("order", "sorted"), ("sorted", "appearance"))
        require_count("max_levels", max_levels := given.get("max_levels", 64), 2)
        self.preset, self.by_appearance = PRESETS[preset], order == "appearance"
        self.max_levels = operator.index(max_levels)
        self.dtype = _dtype_name(given.get("dtype", "float32"))
        self.numeric = _of_kind("numeric", given.get("numeric"), NUMERIC)
        self.categorical = _of_kind("categorical", given.get("categorical"), CATEGORICAL)
        decimal, dayfirst = given.get("decimal"), given.get("dayfirst")
        if decimal is not None:
            require_choice("decimal", decimal, (".", ","))
        if not isinstance(dayfirst, bool | np.bool_ | None):
            raise NnstdError(f"dayfirst must be True or False, not {show(dayfirst)}.")
        self.decimal, self.dayfirst = decimal, None if dayfirst is None else bool(dayfirst)
        self._columns = columns
        plain = Wish(FEATURE, (), Request(None, _needs(self.numeric, self.preset.needs)))
        self.wishes = dict.fromkeys(columns.names, plain)
        if len(self.wishes) < len(columns.names):
            columns.find(columns.names)  # raises, naming the repeated one
        self._assign_roles({TARGET: target, PASSTHROUGH: given.get("passthrough"), LEFT_OUT: given.get("drop")})
        self._assign_kinds(self._per_column("kinds", given), self._per_column("codings", given))

    @property
    def requests(self) -> dict[Hashable, Request]:
        return {name: wish.request for name, wish in self.wishes.items() if wish.role in (FEATURE, TARGET)}

    def _resolve(self, option: str, name: Any) -> Hashable:
        position = self._columns.find([name])[0] if isinstance(name, Hashable) else None
        if position is None:
            raise NnstdError(
                f"{option} names {show(name)}, which is not a column. {suggestion(name, self._columns.names)}"
            )
        return self._columns.names[position]

    def _per_column(self, option: str, given: Mapping[str, Any]) -> dict[Hashable, Any]:
        choices = given.get(option)
        if not isinstance(choices, Mapping | None):
            raise NnstdError(f"{option} must be a dict from column to choice, not {show(choices)}.")
        return {self._resolve(option, name): choice for name, choice in (choices or {}).items()}

    def _assign_roles(self, roles: Mapping[str, Any]) -> None:
        for role, names in roles.items():
            option = "drop" if role == LEFT_OUT else role
            if names is None:
                continue
            if hasattr(names, "iloc") and hasattr(names, "name") and names.name in self.wishes:
                raise NnstdError(f"{option} takes column names, not values: pass {option}={show(names.name)}.")
            single = isinstance(names, str) or not isinstance(names, Iterable)
            for given in [names] if single or (isinstance(names, tuple) and names in self.wishes) else names:
                name = self._resolve(option, given)
                if self.wishes[name].role not in (FEATURE, role):
                    raise NnstdError(f"Column {show(name)} is in both {option} and {self.wishes[name].role}. Pick one.")
                self.wishes[name] = self.wishes[name]._replace(role=role)

    def _assign_kinds(self, kinds: Mapping[Hashable, Any], choices: Mapping[Hashable, Any]) -> None:
        for name in {**kinds, **choices}:
            wish, kind = self.wishes[name], kinds.get(name)
            if name in kinds:
                require_choice(f"The kind of {show(name)}", kind, KINDS)
            codings = parse_codings(choices[name]) if name in choices else ()
            for coding in codings:
                if wish.role in (FEATURE, TARGET) and wish.role not in coding.roles:
                    raise NnstdError(
                        f"Column {show(name)} is a {wish.role}, and {coding.name!r} is for {coding.roles[0]}s only. "
                        "Choose another coding."
                    )
                if kind not in (None, kind_of(coding)):
                    raise NnstdError(f"Column {show(name)} is {kind} by kinds, but {coding.name!r} is not. Change one.")
                kind = kind_of(coding)
            zone = codings[0].tz if codings and isinstance(codings[0], Calendar) else None
            request = wish.request._replace(
                kind=kind, needs=_needs(codings, wish.request.needs), zone=str(zone) if zone else None
            )
            if name in kinds:  # only then are values of the other convention mere words
                request = request._replace(decimal=self.decimal, dayfirst=self.dayfirst)
            self.wishes[name] = Wish(wish.role, codings, request)
        self.declared_kinds = set(kinds)


def _dtype_name(dtype: Any) -> str:
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else dtype
    require_choice("dtype", name, ("float32", "float64"))
    return str(name)
