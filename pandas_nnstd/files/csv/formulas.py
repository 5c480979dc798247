"""Keeps a spreadsheet from running the text in our CSV files as formulas, by a `'` that can be taken off exactly.

A spreadsheet may split a line at another separator than ours, so a formula after one inside a cell gets a `'` too.
So does one that already has some, or else the user's own `'` could not be told from ours.
"""

from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.parsing.labels import text_bytes

Text: TypeAlias = pa.Array | pa.ChunkedArray
_SEPARATORS = b",;\t\r\n"
_START = r"^|[,;\t\r\n]"
_FORMULA = r"""['"\p{Z}\f\v]*[-=+@\x{ff0d}\x{ff1d}\x{ff0b}\x{ff20}]"""  # with the full-width forms
_CONTROL = r"['\p{Z}]*[\t\r\n]\s*\S"
_NUMBER = r" *(?:[-+]|[-+]?(?:\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?%?) *"
_HARMLESS = rf"^[(\[]?{_NUMBER}(?:[,;]{_NUMBER})*[)\]]?$"


def escaped(text: pa.Array) -> pa.Array:
    """`text` itself if no cell needs it."""
    has_separators = any(map(text_bytes(text).__contains__, _SEPARATORS))  # without, only a cell's start is searched
    risky = pc.match_substring_regex(text, f"(?:{_START}){_FORMULA}|^{_CONTROL}" if has_separators else f"^{_FORMULA}")
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
    if not pc.any(risky).as_py():
        return text
    guarded = pc.replace_substring_regex(text, f"({_START})({_FORMULA})", r"\1'\2")
    return pc.if_else(risky, pc.replace_substring_regex(guarded, f"^({_CONTROL})", r"'\1"), text)


def unescaped(text: Text) -> Text:
    text = pc.replace_substring_regex(text, f"^'({_CONTROL})", r"\1")
    return pc.replace_substring_regex(text, f"({_START})'({_FORMULA})", r"\1\2")


def unescaped_at_start(text: Text) -> Text:
    """Undoes the narrower guard of release 0.1.0."""
    return pc.replace_substring_regex(text, r"^'(\s*[-=+@])", r"\1")
