"""Errors, warnings, and the wording that they share."""

import os
import sys
import warnings
from collections.abc import Hashable, Iterable
from itertools import islice
from typing import NamedTuple

UNKNOWN_POLICIES = ("warn", "ignore", "error")
_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


class NnstdError(ValueError):
    """Input that cannot be used as given. The message names the column and the remedy."""


class NnstdWarning(UserWarning):
    """Input that was used, but perhaps not as its owner means it."""


class Cause(NamedTuple):
    """One reason to warn. `unknown` marks those that the option of that name governs."""

    problem: str
    remedy: str
    unknown: bool = False


class Notices:
    """Collects what one call has to say, so that each cause warns once however many columns share it."""

    def __init__(self, unknown: str = "warn") -> None:
        require_choice("unknown", unknown, UNKNOWN_POLICIES)
        self.unknown = unknown
        self.found: dict[Cause, dict[Hashable, str]] = {}

    def add(self, cause: Cause, column: Hashable, example: str = "") -> None:
        self.found.setdefault(cause, {}).setdefault(column, example)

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
            raise NnstdError(f"{' '.join(findings)} Correct those rows, or pass unknown='warn'.")

    def emit(self) -> None:
        self.raise_if_refused()
        for cause in self.found:
            if not (cause.unknown and self.unknown == "ignore"):
                warnings.warn(f"{self._finding(cause)} {cause.remedy}", NnstdWarning, stacklevel=_caller_level())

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


def require_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise NnstdError(f"{option} cannot be {show(value)}. {suggestion(value, choices)}")


def in_column(name: Hashable, error: Exception) -> NnstdError:
    """Lower layers know values but not names; this adds the name on the way up."""
    return NnstdError(f"Column {show(name)}: {error}".replace("={column:", f"={{{name!r}:"))


def missing_extra(library: str, extra: str) -> ImportError:
    return ImportError(f"This needs {library}. Install it with: pip install {library} (or the extra [{extra}]).")
