"""Keeps a spreadsheet from running the text in our CSV files as formulas."""

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"\s*[-=+@]"
_HARMLESS = r"^\s*(?:[-+]|[-+](?:\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?%?)\s*$"


def escaped(text: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(text, f"^{_FORMULA}")
    if not pc.any(risky).as_py():
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def unescaped(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(text, f"^'({_FORMULA})", r"\1")
