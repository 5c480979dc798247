"""The keywords that say how a file is read, and their checks."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypedDict

from pandas_nnstd.errors import Either, NnstdError, Option, Phrase, require_count, show, suggestion
from pandas_nnstd.files.csv.aligned import SPACES
from pandas_nnstd.files.csv.quoting import AUTO, Quoting, check_quoting

UTF8 = "utf-8-sig"


class KeywordOptions(TypedDict, total=False):
    """The options that `read` takes by keyword only."""

    quote: str | None
    escape: str | None
    header: bool | None
    skip_lines: Iterable[int] | None
    skip_footer: int | None
    ragged: bool
    sheet: str | int | None
    storage_options: Mapping[str, Any] | None


class ReadOptions(KeywordOptions, total=False):
    names: Iterable[str] | None
    sep: str | None
    encoding: str


DEFAULTS: dict[str, Any] = dict.fromkeys(ReadOptions.__annotations__) | {
    "encoding": UTF8,
    "quote": AUTO,
    "ragged": False,
}


class Given(NamedTuple):
    """What the user has said about a text file."""

    names: list[str] | None
    sep: str | None
    quoting: Quoting
    encoding: str
    header: bool | None
    skip_lines: frozenset[int]
    skip_footer: int | None
    ragged: bool
    sheet: str | int | None

    def skipping(self, lines: Iterable[int]) -> Option:
        """The option that leaves out `lines` as well as those that it names already."""
        return Option("skip_lines", sorted(self.skip_lines.union(lines)))


def said(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not at their defaults."""
    for name in options.keys() - DEFAULTS.keys():
        raise NnstdError(f"There is no option {show(name)} for reading.", suggestion(name, DEFAULTS))
    return {
        name: value
        for name, value in options.items()
        if value is not DEFAULTS[name] and not (isinstance(value, str) and value == DEFAULTS[name])
    }


def checked(options: Mapping[str, Any]) -> Given:
    full = DEFAULTS | dict(options)
    for name in ("header", "ragged"):
        if name in options and not isinstance(options[name], bool):
            raise NnstdError(
                Phrase("{} is True or False, not {}.", Option(name), show(options[name])),
                Phrase("To leave out lines above the header, use {}.", Option("skip_lines"))
                if name == "header"
                else "",
            )
    if full["skip_footer"] is not None:
        require_count(Option("skip_footer"), full["skip_footer"], 0)
    return Given(
        names=_checked_names(full["names"]),
        sep=check_separator(full["sep"]),
        quoting=check_quoting(full["quote"], full["escape"]),
        skip_lines=_checked_lines(options.get("skip_lines", ())),
        **{name: full[name] for name in ("encoding", "header", "skip_footer", "ragged", "sheet")},
    )


def check_separator(sep: str | None) -> str | None:
    sep = {r"\t": "\t", "tab": "\t", r"\s+": SPACES, "space": SPACES}.get(sep, sep) if isinstance(sep, str) else sep
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep.isascii() and sep not in '"\r\n\0'):
        raise NnstdError(
            f"The separator cannot be {show(sep)}.",
            Phrase('Give one character, as in {}, or "tab" or "space".', Option("sep", ";")),
        )
    return sep


def _checked_names(names: Iterable[str] | None) -> list[str] | None:
    if names is None:
        return None
    listed = [] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    if not listed or not all(isinstance(name, str) and name for name in listed):
        form = Either("as a list of strings", "with commas between")
        raise NnstdError(Phrase("{} takes a name for each column, {}, not {}.", Option("names"), form, show(names)))
    return listed


def _checked_lines(lines: Iterable[int]) -> frozenset[int]:
    if not isinstance(lines, Iterable):  # it could be a count, as in pandas, or a line's number
        raise NnstdError(
            Phrase("{} takes a list of line numbers, not {}.", Option("skip_lines"), show(lines)),
            Phrase("The first two lines are {}.", Option("skip_lines", [1, 2])),
        )
    numbers = list(lines)
    for number in numbers:
        require_count(Option("skip_lines"), number, 1)
    return frozenset(map(int, numbers))
