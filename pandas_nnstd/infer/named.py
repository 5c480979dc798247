"""How to read a column whose kind the options settle, and why one fits no kind that they leave open."""

from typing import Any

from pandas_nnstd.errors import NnstdError, Option, Phrase
from pandas_nnstd.infer import thresholds as limit
from pandas_nnstd.infer.facts import Facts
from pandas_nnstd.infer.pieces import LISTS, PRINTED_LISTS, SEPARATORS, TagProbe, WordProbe
from pandas_nnstd.parsing.clock import clock_parser
from pandas_nnstd.parsing.dates import DATES
from pandas_nnstd.parsing.formats import date_parser
from pandas_nnstd.parsing.forms import Form
from pandas_nnstd.parsing.labels import text_bytes, unreadable
from pandas_nnstd.parsing.numbers import NUMBERS
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.summaries.parsed import parsed_as


def named_as(kind: str, facts: Facts) -> Any:
    """A verdict's `reader`."""
    options, labels = facts.options, facts.column.labels
    if facts.storage is Storage.LISTS and kind in ("text", "categorical"):
        raise refusal(facts)
    if kind == "text":
        return WordProbe(True)
    if kind == "tags" and labels is not None:
        probes = [TagProbe(True, sep) for sep in ([options.setting("sep")] if options.setting("sep") else SEPARATORS)]
        if PRINTED_LISTS.suits(labels):
            return probes[0]
        return max(probes, key=lambda each: (each.suits(labels), text_bytes(labels.sample()).count(each.sep.encode())))
    if kind not in ("numeric", "datetime", "time"):
        return LISTS
    if kind == "numeric":
        parser = facts.parser if facts.parser not in (None, DATES) else NUMBERS
    else:
        parser = (date_parser if kind == "datetime" else clock_parser)(options.format)
    assert parser is not None
    read = parsed_as(facts.column, parser)
    if words := read.forms.get(Form.WORD):
        remedy = Phrase("Convert it, or change {}, {} or {}.", *map(Option, ("kinds", "codings", "formats")))
        if read.values < limit.FEWEST_READ * (read.values + words.rows):
            raise NnstdError(f"{'almost ' * bool(read.values)}none of its values ({words}) is {kind}.", remedy)
        if not (options.declared or (read.distinct >= limit.MANY_VALUES and read.values >= words.rows)):
            raise words_beside_values(words)
    return parser


def words_beside_values(words: object) -> NnstdError:
    return NnstdError(
        f"it holds {words} beside its values.",
        Phrase(
            "To read those as missing, name them in {}, or the column's kind in {}.",
            *map(Option, ("na_values", "kinds")),
        ),
    )


def refusal(facts: Facts) -> NnstdError:
    if facts.words:
        return words_beside_values(facts.words)
    if facts.options.marks == "time":
        cause = Phrase("{} needs dates or numbers, which it does not hold.", Option("time"))
        return NnstdError(cause, Phrase("Convert it, or name its format in {}.", Option("formats")))
    return unreadable(f"{facts.storage.name.lower()} of this sort")
