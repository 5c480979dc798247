"""Rewrites the library's advice for the command line: `kinds={"a": "numeric"}` becomes `--kinds a=numeric`."""

import re
import shlex

from pandas_nnstd.cli.arguments import FIT_KEYWORDS

_KEYWORDS = "|".join([*FIT_KEYWORDS, "names", "sep", "encoding", "unknown"])
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ADVICE = re.compile(
    rf"""(?<![\w-])(?:
        (?P<option>{_KEYWORDS})=(?:
            \{{(?P<column>{_QUOTED}|\w+):\ (?P<choice>{_QUOTED})\}} | (?P<value>{_QUOTED}|True|False) | (?=[\s.,]|$)
        )
        | (?P<bare>max_levels|(?<=^error:\ )(?:{_KEYWORDS})(?=\ (?:names|needs|must|cannot)\ ))
        | (?P<data>{_QUOTED})
    )""",
    re.VERBOSE,
)
_PHRASES = {
    "call inverse_transform() first": "run nnstd decode first",
    "call inverse_transform()": "run nnstd decode",
    "This frame is": "This file is",
    "The frame holds": "The file holds",
    "Write it from an encoded frame, or load the spec's JSON file": "Name one that encode wrote, or a JSON spec",
    ", as with dropna()": "",
    ", as a list of strings": "",
    " Use tz_localize(None).": " Remove it.",
    " Use tz_localize.": " Add it.",
}


def in_flags(message: str) -> str:
    for phrase, replacement in _PHRASES.items():
        message = message.replace(phrase, replacement)
    return _ADVICE.sub(_flag, message)


def _flag(found: re.Match[str]) -> str:
    if found["data"]:  # a quoted cell or name stays as it is, whatever it says
        return found[0]
    if found["value"] in ("True", "False"):
        return "--dayfirst" if found["value"] == "True" else "--monthfirst"
    flag = "--" + (found["option"] or found["bare"]).replace("_", "-")
    if column := found["column"]:
        name = column[1:-1] if column[0] in "'\"" else column if column.isdecimal() else "COLUMN"
        return f"{flag} {shlex.quote(f'{name}=' + found['choice'][1:-1])}"
    if value := found["value"]:
        return f"{flag} {shlex.quote(value[1:-1]) if value[1:-1].isidentifier() else value}"
    return flag
