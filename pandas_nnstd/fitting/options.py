"""The options of `fit`, checked once."""

import copy
import operator
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, get_args

import numpy as np

from pandas_nnstd.codings.base import FEATURE, ITEMS, LEFT_OUT, LEVELS, NUMBERS, PASSTHROUGH, TARGET
from pandas_nnstd.codings.choice import CodingChoice, Codings, feature_codings, parse_codings
from pandas_nnstd.codings.presets import PRESETS
from pandas_nnstd.codings.target import Target
from pandas_nnstd.errors import NnstdError, Option, Phrase, require_choice, require_count, show, suggestion
from pandas_nnstd.infer.names import possible_ids
from pandas_nnstd.infer.options import ColumnOptions, Mark
from pandas_nnstd.kinds import KINDS
from pandas_nnstd.kinds.base import Field
from pandas_nnstd.parsing.formats import check_format
from pandas_nnstd.parsing.labels import Label, spell, unspell
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.summaries.column import Probe
from pandas_nnstd.summaries.parsed import ValueProbe
from pandas_nnstd.tables.table import Names

Columns: TypeAlias = Hashable | Iterable[Hashable] | None


class FitOptions(TypedDict, total=False):
    """The keywords of `fit`, whose docstring explains each."""

    preset: Literal["classic", "article", "tuned"]
    numeric: CodingChoice | None
    categorical: CodingChoice | None
    codings: Mapping[Any, CodingChoice] | None
    kinds: Mapping[Any, str] | None
    order: Literal["sorted", "appearance"] | None
    features: Columns
    passthrough: Columns
    drop: Columns
    time: Hashable
    groups: Hashable
    max_levels: int
    dtype: Any
    decimal: Literal[".", ","] | None
    dayfirst: bool | None
    formats: Mapping[Any, str] | None
    na_values: Mapping[Any, Any] | Sequence[Any] | None


class Request(NamedTuple):
    """What to do with one column: the kinds that it may have, and what to gather so as to choose among them."""

    options: ColumnOptions
    kinds: Collection[str]
    probes: Sequence[Probe]
    for_numbers: ValueProbe | None  # the one that reads real numbers as they are, if that is all that they need

    @classmethod
    def of(cls, options: ColumnOptions, kinds: Sequence[type[Field]]) -> "Request":
        options = options._replace(forced=len(kinds) == 1)
        probes = [probe for kind in kinds for probe in kind.probes(options)]
        probes.sort(key=lambda probe: not probe.exclusive)  # if one of those explains a column, no other need look
        for_numbers = next(
            (each for each in probes if isinstance(each, ValueProbe) and each.key.storage is Storage.NUMBERS), None
        )
        return cls(
            options,
            {kind.kind() for kind in kinds},
            probes,
            None if options.possible_id or options.na_values else for_numbers,
        )


class Options:
    """The checked options: a request for each feature and target, and the role and the reason of other columns."""

    def __init__(self, columns: Names, target: Columns, given: Mapping[str, Any]) -> None:
        for option in given:
            if option not in FitOptions.__annotations__:
                known = [*FitOptions.__annotations__, "target"]
                raise NnstdError(f"There is no option {option!r}.", suggestion(option, known))
        self.names, self._columns = columns.names, columns
        if len(set(self.names)) < len(self.names):
            columns.find(self.names)  # raises, naming the repeated one
        self.dtype = _dtype_name(given.get("dtype", "float32"))
        listed = self._listed_roles({"target": target, **given})
        self.unencoded = {name: _UNENCODED[option] for name, option in listed.items() if option in _UNENCODED}
        if given.get("features") is not None:
            self.unencoded |= {name: (LEFT_OUT, "not named in features") for name in self.names if name not in listed}
        self.marks = self._marked(given, listed)
        shared = _shared_options(
            given, self.marks.values(), "target" in listed.values(), len(self.names) - len(self.unencoded)
        )
        choices = {option: self._per_column(option, given) for option in ("kinds", "codings", "formats", "na_values")}
        plain = Request.of(shared, list(KINDS.values()))
        self.requests = {
            name: plain for name in self.names if name not in self.unencoded or self.marks.get(name) == "time"
        }
        id_names = set(possible_ids(self.requests)).difference(self.marks)
        special = id_names.union(listed, self.marks, *choices.values())
        for name in [name for name in self.requests if name in special]:
            options = shared._replace(
                role=TARGET if listed.get(name) == "target" else FEATURE,
                marks=self.marks.get(name),
                possible_id=name in id_names,
            )
            own = {option: each[name] for option, each in choices.items() if name in each}
            if name in self.unencoded:  # it is only read
                options = options._replace(preset=PRESETS["classic"], numeric=(), has_target=False)
                own.pop("codings", None)
            try:
                self.requests[name] = _request(options, own) if own or options != shared else plain
            except NnstdError as error:
                raise error.in_column(name) from None
        self.may_learn = shared.has_target and (
            shared.preset.learns
            or any(coding.takes == ITEMS for coding in (*shared.numeric, *shared.categorical))
            or any(
                coding.takes == ITEMS
                for name in choices["codings"]
                for coding in parse_codings(choices["codings"][name])
            )
        )
        self.learns_by_preset = shared.has_target and shared.preset.learns
        self.guesses_groups = self.learns_by_preset and not self.marks and given.get("groups") is not False

    @property
    def used(self) -> list[Hashable]:
        """The columns that a fit reads."""
        carried = [name for name, (role, _) in self.unencoded.items() if role == PASSTHROUGH and self.guesses_groups]
        return list(dict.fromkeys([*self.requests, *self.marks, *carried]))

    def may_be_groups(self, name: Hashable) -> bool:
        """A feature whose codings the user chose is left as it is."""
        request = self.requests.get(name)
        return self.guesses_groups and not (request and request.options.codings)

    def with_groups(self, name: Hashable) -> "Options":
        """As if `groups` named this column, but that a feature stays one."""
        changed = copy.copy(self)
        changed.marks, changed.guesses_groups, changed.requests = {name: "groups"}, False, {}
        for each, request in self.requests.items():
            options = request.options._replace(preset=request.options.preset.under(["groups"]))
            changed.requests[each] = request._replace(options=options._replace(marks=changed.marks.get(each)))
        return changed

    def _marked(self, given: Mapping[str, Any], listed: Mapping[Hashable, str]) -> dict[Hashable, Mark]:
        marks: dict[Hashable, Mark] = {}
        for option in get_args(Mark):
            if (named := given.get(option)) is None or (named is False and option == "groups"):
                continue
            if isinstance(named, bool) or not isinstance(named, Hashable):
                cause = Phrase("{} takes the name of one column, not {}.", Option(option), type(named).__name__)
                raise NnstdError(cause, "Put what it should go by in a column of its own, and name that.")
            name = self.names[self._columns.position(named, option)]
            if name in marks or listed.get(name) == "target":
                both = Phrase("it is in both {} and {}.", Option(marks.get(name, "target")), Option(option))
                raise NnstdError(both, "Pick one.").in_column(name)
            marks[name] = option
        return marks

    def _listed_roles(self, given: Mapping[str, Any]) -> dict[Hashable, str]:
        """The option that lists each column, for those that one does."""
        listed: dict[Hashable, str] = {}
        for option in ("target", "passthrough", "drop", "features"):
            for position in () if given.get(option) is None else self._columns.positions(given[option], option):
                name = self.names[position]
                if listed.setdefault(name, option) != option:
                    both = Phrase("it is in both {} and {}.", Option(listed[name]), Option(option))
                    raise NnstdError(both, "Pick one.").in_column(name)
        return listed

    def _per_column(self, option: str, given: Mapping[str, Any]) -> dict[Hashable, Any]:
        choices = given.get(option)
        if not isinstance(choices, Mapping | None):
            if option == "na_values":
                return {}
            raise NnstdError(Phrase("{} must be a dict from column to choice, not {}.", Option(option), show(choices)))
        return {self.names[self._columns.position(name, option)]: choice for name, choice in (choices or {}).items()}


_ALL_VOCABULARIES, _VOCABULARY_ROOM = 10_000_000, (100_000, 1_000_000)  # in characters: together, and each
_TIME_KINDS, _GROUP_KINDS = ("numeric", "datetime"), ("text", "categorical")
_UNENCODED = {"passthrough": (PASSTHROUGH, ""), "drop": (LEFT_OUT, "named in drop")}


def _shared_options(given: Mapping[str, Any], marks: Collection[str], has_target: bool, columns: int) -> ColumnOptions:
    require_choice(Option("preset"), preset := given.get("preset", "classic"), tuple(PRESETS))
    require_choice(Option("order"), order := given.get("order") or PRESETS[preset].order, ("sorted", "appearance"))
    require_count(Option("max_levels"), max_levels := given.get("max_levels", 64), 2)
    decimal, dayfirst, na_values = given.get("decimal"), given.get("dayfirst"), given.get("na_values")
    if decimal is not None:
        require_choice(Option("decimal"), decimal, (".", ","))
    if not isinstance(dayfirst, bool | np.bool_ | None):
        raise NnstdError(Phrase("{} must be True or False, not {}.", Option("dayfirst"), show(dayfirst)))
    options = ColumnOptions(
        preset=PRESETS[preset].under(marks),
        numeric=feature_codings(Option("numeric"), given.get("numeric"), [NUMBERS]),
        categorical=feature_codings(Option("categorical"), given.get("categorical"), [LEVELS, ITEMS]),
        max_levels=operator.index(max_levels),
        by_appearance=order == "appearance",
        decimal=decimal,
        dayfirst=None if dayfirst is None else bool(dayfirst),
        has_target=has_target,
        in_time="time" in marks,
        vocabulary_room=min(max(_ALL_VOCABULARIES // max(1, columns), _VOCABULARY_ROOM[0]), _VOCABULARY_ROOM[1]),
        na_values=() if isinstance(na_values, Mapping) else _na_values(na_values),
    )
    _check_codings(options.categorical, options)
    return options


def _request(options: ColumnOptions, own: Mapping[str, Any]) -> Request:
    """`own` holds what the options that go by column say about this one."""
    kinds = list(KINDS.values())
    options = options._replace(only_if_text=options.marks == "groups" and "codings" not in own)
    if options.marks == "time" or (options.only_if_text and "formats" not in own):
        kinds = [KINDS[kind] for kind in (_TIME_KINDS if options.marks == "time" else _GROUP_KINDS)]
    if "kinds" in own:
        require_choice("its kind", own["kinds"], _TIME_KINDS if options.marks == "time" else tuple(KINDS))
        kinds, options = [KINDS[own["kinds"]]], options._replace(declared=True)
    if "formats" in own:
        options = options._replace(format=check_format(own["formats"]))
        if not (kinds := [kind for kind in kinds if kind.takes_format(own["formats"])][:1]):
            cause = Phrase("its kind takes no format such as {}.", show(own["formats"]))
            raise NnstdError(cause, Phrase("Change {} or {}.", Option("kinds"), Option("formats")))
    if "codings" in own:
        options = options._replace(codings=parse_codings(own["codings"]))
        _check_codings(options.codings, options)
        if not (kinds := [kind for kind in kinds if all(each.takes in kind.offers for each in options.codings)]):
            takes = " and ".join(dict.fromkeys(coding.takes for coding in options.codings))
            remedy = Phrase("Change {} or {}.", Option("kinds"), Option("codings"))
            raise NnstdError(f"its codings take {takes}, which its kind does not offer.", remedy)
    return Request.of(options._replace(na_values=options.na_values + _na_values(own.get("na_values"))), kinds)


def _check_codings(codings: Codings, options: ColumnOptions) -> None:
    for coding in codings:
        if options.role not in coding.roles:
            cause = f"it is a {options.role}, and {coding.name!r} is for {coding.roles[0]}s only."
            raise NnstdError(cause, Phrase("Choose another coding in {}.", Option("codings")))
        if coding.takes == ITEMS and not options.has_target:
            raise NnstdError(f"the coding {coding.name!r} needs a target.", Phrase("Name one in {}.", Option("target")))
        if isinstance(coding, Target) and coding.recent and not options.in_time:
            raise NnstdError("'target' cannot tell which rows are recent.", Phrase("Pass {}.", Option("time")))
    if options.role == TARGET and len(codings) > 1 and codings[0].takes != NUMBERS:
        raise NnstdError("a target of classes takes one coding.", Phrase("Name just one in {}.", Option("codings")))


def _na_values(given: Any) -> tuple[Label, ...]:
    listed = [given] if isinstance(given, str | bytes) or not isinstance(given, Iterable) else given
    spelled = (spell(value) for value in listed)
    return tuple(unspell(text) if literal else text for text, literal in spelled if text is not None)


def _dtype_name(dtype: Any) -> str:
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else dtype
    require_choice(Option("dtype"), name, ("float32", "float64"))
    return str(name)
