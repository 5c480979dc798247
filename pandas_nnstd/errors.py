"""Errors and warnings. Each keeps its column, cause and remedy apart, so that the command can word them as flags."""

import os
import sys
import warnings
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import Any, NamedTuple, Self, TypeAlias

UNKNOWN_POLICIES = ("warn", "ignore", "error")
_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


class Option(NamedTuple):
    """A keyword that a message names, with the value to give it (`...` for none).

    With `per_column`, the option takes a dict from the message's column to that value.
    """

    name: str
    value: Any = ...
    per_column: bool = False


class Either(NamedTuple):
    """Words that differ between Python and the command, as "inverse_transform()" and "nnstd decode" do."""

    python: str
    command: str


Wording: TypeAlias = Callable[[Option | Either, Hashable], str]


def in_python(part: Option | Either, column: Hashable) -> str:
    if isinstance(part, Either):
        return part.python
    if part.per_column:
        return f"{part.name}={{{'column' if column is None else repr(column)}: {part.value!r}}}"
    value = "" if part.value is ... else f'"{part.value}"' if isinstance(part.value, str) else repr(part.value)
    return f"{part.name}={value}"


class Phrase:
    """A sentence with a `{}` for each part. Text from the user's data goes in as a part, never into the template."""

    def __init__(self, template: str, *parts: object) -> None:
        self.template, self.parts = template, parts

    def worded(self, wording: Wording, column: Hashable = None) -> str:
        return self.template.format(*(worded(part, wording, column) for part in self.parts))

    @property
    def options(self) -> list[Option]:
        found = []
        for part in self.parts:
            found += part.options if isinstance(part, Phrase) else [part] if isinstance(part, Option) else []
        return found

    def __str__(self) -> str:
        return self.worded(in_python)


Words: TypeAlias = str | Phrase


def worded(part: object, wording: Wording, column: Hashable = None) -> str:
    if isinstance(part, Phrase):
        return part.worded(wording, column)
    return wording(part, column) if isinstance(part, Option | Either) else str(part)


class _Message(Exception):
    def __init__(self, cause: Words, remedy: Words = "", column: Hashable = None, source: object = None) -> None:
        self._cause, self._remedy, self.column, self.source = cause, remedy, column, source
        super().__init__(self.worded(in_python))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._cause, self._remedy, self.column, self.source)

    @property
    def cause(self) -> str:
        """What is wrong."""
        return worded(self._cause, in_python, self.column)

    @property
    def remedy(self) -> str:
        """What to do about it."""
        return worded(self._remedy, in_python, self.column)

    @property
    def options(self) -> list[Option]:
        """The options that the remedy names."""
        return self._remedy.options if isinstance(self._remedy, Phrase) else []

    def worded(self, wording: Wording) -> str:
        source = "" if self.source is None else f"{self.source}: "
        column = "" if self.column is None else f"Column {show(self.column)}: "
        cause, remedy = (worded(words, wording, self.column) for words in (self._cause, self._remedy))
        return f"{source}{column}{cause} {remedy}".rstrip()

    def in_column(self, name: Hashable) -> Self:
        """Lower layers know values but not names; this adds the name on the way up."""
        return type(self)(self._cause, self._remedy, "None" if name is None else name, self.source)

    def in_source(self, source: object) -> Self:
        """The same message, about the file `source`."""
        return type(self)(self._cause, self._remedy, self.column, source)


class NnstdError(_Message, ValueError):
    """Input that cannot be used as given. It has a `cause`, a `remedy` and its `options`, and often a `column`."""


class NnstdWarning(_Message, UserWarning):
    """Input that was used, but perhaps not as its owner means it."""


class Cause(NamedTuple):
    """One reason to warn. `unknown` marks those that the option of that name governs.

    A cause `covers` another that merely follows from it, so that a column gets one warning for both.
    """

    problem: str
    remedy: Words
    unknown: bool = False
    covers: "Cause | None" = None


class Notices:
    """Collects what one call has to say, so that each cause warns once however many columns share it."""

    def __init__(self, unknown: str = "warn") -> None:
        require_choice("unknown", unknown, UNKNOWN_POLICIES)
        self.unknown = unknown
        self.found: dict[Cause, dict[Hashable, str]] = {}

    def add(self, cause: Cause, column: Hashable, example: str = "") -> None:
        self.found.setdefault(cause, {}).setdefault(column, example)

    def concern(self, column: Hashable) -> bool:
        return any(column in columns for columns in list(self.found.values()))  # other threads may be adding

    def arrange(self, columns: Iterable[Hashable]) -> None:
        """Put findings in the order of `columns`, whichever thread made them first."""
        if self.found:
            rank = {name: position for position, name in enumerate(columns)}
            self.found = {
                cause: dict(sorted(found.items(), key=lambda item: rank.get(item[0], -1)))
                for cause, found in sorted(self.found.items())
            }

    def raise_if_refused(self) -> None:
        if self.unknown == "error" and (findings := [self._finding(cause) for cause in self.found if cause.unknown]):
            raise NnstdError(" ".join(findings), Phrase("Correct those rows, or pass {}.", Option("unknown", "warn")))

    def emit(self) -> None:
        self.raise_if_refused()
        for cause, columns in self.found.items():
            if cause.covers and (covered := self.found.get(cause.covers)):
                for column in columns:
                    covered.pop(column, None)
        for cause, columns in self.found.items():
            if columns and not (cause.unknown and self.unknown == "ignore"):
                warnings.warn(NnstdWarning(self._finding(cause), cause.remedy), stacklevel=_caller_level())

    def _finding(self, cause: Cause) -> str:
        columns = self.found[cause]
        named = [f"{show(name)} ({example})" if example else show(name) for name, example in columns.items()]
        more = f" and {len(named) - 20:,} more" if len(named) > 20 else ""
        return f"{cause.problem}: {', '.join(named[:20])}{more}."


def _caller_level() -> int:
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    return level


def show(value: object) -> str:
    """A value as it should stand in a message: quoted, on one line, and short."""
    text = repr(str(value)) if isinstance(value, str) else str(value).replace("\n", " ")
    return text if len(text) <= 80 else text[:77] + "..."


def show_some(values: Iterable[object], most: int = 3) -> str:
    first = list(islice(values, most + 1))
    return ", ".join(map(show, first[:most])) + (", ..." if len(first) > most else "")


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else lists some."""
    from difflib import get_close_matches

    by_text = {str(option).casefold(): option for option in known}
    nearest = get_close_matches(str(name).casefold(), by_text, n=1)
    if nearest:
        return f"Did you mean {show(by_text[nearest[0]])}?"
    return f"Choose from {show_some(by_text.values(), 15)}."


def require_choice(option: str | Option, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise NnstdError(Phrase("{} cannot be {}.", option, show(value)), suggestion(value, choices))


def require_count(setting: str | Option, value: object, least: int) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < least:
        raise NnstdError(Phrase("{} must be a whole number of {} or more, not {}.", setting, least, show(value)))


def missing_extra(library: str, extra: str) -> ImportError:
    return ImportError(f"This needs {library}. Install it with: pip install {library} (or the extra [{extra}]).")
