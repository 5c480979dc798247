"""The one table of rules. The first whose condition holds decides, and docs/reading.md is checked against it."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from pandas_nnstd.codings.base import LEFT_OUT
from pandas_nnstd.errors import Cause, Notices, show, show_some
from pandas_nnstd.infer import doubts
from pandas_nnstd.infer import thresholds as limit
from pandas_nnstd.infer.facts import Facts
from pandas_nnstd.infer.named import named_as, refusal
from pandas_nnstd.infer.pieces import LISTS, PRINTED_LISTS, WORDS
from pandas_nnstd.parsing.clock import TIMES
from pandas_nnstd.parsing.dates import DATES
from pandas_nnstd.parsing.durations import DURATIONS
from pandas_nnstd.parsing.forms import Form
from pandas_nnstd.parsing.parser import Storage
from pandas_nnstd.parsing.units import SUFFIXED_NUMBERS
from pandas_nnstd.summaries.vectors import VECTOR_PROBE

NUMERIC, DATETIME, TIME, LABELS, TAGS, TEXT, VECTOR = (
    "numeric",
    "datetime",
    "time",
    "categorical",
    "tags",
    "text",
    "vector",
)


class Rule(NamedTuple):
    """`describe` shows `because`, unless that is `plain` from the kind. A guess that could be wrong has a `doubt`."""

    name: str
    when: Callable[[Facts], object]
    outcome: str
    because: str
    doubt: Cause | None = None
    example: Callable[[Facts], object] = lambda facts: ""
    plain: bool = False


# fmt: off
RULES = (
    Rule("empty", lambda f: f.is_empty,
         LEFT_OUT, "has no values", doubts.EMPTY),

    # Whole numbers that may be no quantity
    Rule("named ids", lambda f: f.options.possible_id and f.hints_at("id") and (f.are_whole or not f.are_values)
         and f.nearly_all_distinct and not f.are_prose,
         LEFT_OUT, "looks like an id: its name says so, and nearly all of its values are distinct", doubts.IDS),
    Rule("serial numbers", lambda f: f.options.possible_id and f.are_whole and f.look_like_serials
         and f.nearly_all_distinct,
         LEFT_OUT, "looks like an id: long numbers that are nearly all distinct, under a name like one's", doubts.IDS),
    Rule("numbered labels", lambda f: f.options.possible_id and f.are_whole and f.is_feature and f.hints_at("id"),
         LABELS, "whole numbers under a name like an id's"),
    Rule("row numbers", lambda f: f.are_whole and f.is_feature and not f.options.marks and f.count_the_rows,
         NUMERIC, "whole numbers that count the rows", doubts.ROW_NUMBERS),
    Rule("class numbers", lambda f: f.are_whole and 0 < f.classes <= limit.MOST_CLASS_NUMBERS
         and f.lies_within(-1, limit.MOST_CLASS_NUMBERS),
         NUMERIC, "a target of a few small whole numbers, so left unscaled"),
    Rule("many class numbers", lambda f: f.are_whole and f.could_be_classes,
         NUMERIC, "a target of many whole numbers, so a quantity", doubts.CLASS_NUMBERS),

    # Values
    Rule("numbered dates", lambda f: f.are_numbers and f.is_feature and f.date_format,
         NUMERIC, "numbers that could be dates", doubts.NUMBERED_DATES, lambda f: f"the format {f.date_format!r}"),
    Rule("numbers", lambda f: f.are_numbers,
         NUMERIC, "numbers", plain=True),
    Rule("lettered numbers", lambda f: f.are_values and f.all_have(Form.LETTERED),
         NUMERIC, "whole numbers with a letter that is taken for a multiplier", doubts.LETTERS,
         lambda f: f.read.forms[Form.LETTERED]),
    Rule("measurements", lambda f: f.are_values and f.parser is SUFFIXED_NUMBERS,
         NUMERIC, "numbers with one unit, or with multipliers", plain=True),
    Rule("stopwatch", lambda f: f.are_values and f.parser is DURATIONS and f.could_be_a_clock,
         NUMERIC, "durations that a clock could show too", doubts.STOPWATCH),
    Rule("durations", lambda f: f.are_values and f.parser is DURATIONS,
         NUMERIC, "durations"),
    Rule("times of day", lambda f: f.are_values and f.parser is TIMES and f.is_feature,
         TIME, "times of day"),
    Rule("short years", lambda f: f.are_values and f.options.dayfirst is None and f.all_have(Form.YEAR_MAY_BE_FIRST),
         DATETIME, "dates whose last two digits are taken for the year", doubts.YEAR_LAST,
         lambda f: f.read.forms[Form.YEAR_MAY_BE_FIRST]),
    Rule("dates", lambda f: f.are_values and f.parser is DATES,
         DATETIME, "dates", plain=True),

    # Several things in a cell
    Rule("whole vectors", lambda f: len(f.vector_lengths) == 1 and f.column.gathered[VECTOR_PROBE].could_be_ids
         and f.column.present >= limit.MANY_VALUES,
         VECTOR, "lists of whole numbers that have one length", doubts.LISTS_OF_IDS),
    Rule("vectors", lambda f: len(f.vector_lengths) == 1,
         VECTOR, "lists of numbers that have one length", plain=True),
    Rule("lists", lambda f: f.lists_hold_labels,
         TAGS, "lists of labels, or of whole numbers that recur", plain=True),
    Rule("printed lists", lambda f: f.tags is PRINTED_LISTS,
         TAGS, "lists of labels typed as text"),
    Rule("tags", lambda f: f.tags,
         TAGS, "pieces that recur in changing company", doubts.SPLIT, lambda f: f"at {show(f.tags and f.tags.sep)}"),
    Rule("uneven vectors", lambda f: f.vector_lengths,
         VECTOR, "lists of numbers that differ in length, which is an error"),

    # Text, ids, and labels that nearly were values
    Rule("several zones", lambda f: f.zone_names[1:] and not f.are_ids,
         LABELS, "times under several zone names", doubts.ZONE_NAMES, lambda f: show_some(f.zone_names)),
    Rule("prose", lambda f: f.are_prose,
         TEXT, "many labels of several words"),
    Rule("only ids", lambda f: f.keep_ids and f.may_be_split and f.distinct > f.options.max_levels,
         TEXT, "too many labels, in a table with no other feature"),
    Rule("unread values", lambda f: f.are_ids and (f.unread_dates or f.mixed_units or f.nearly_values or f.zone_names),
         LEFT_OUT, "looks like dates or numbers, but too many cannot be read and too few recur", doubts.UNREAD_VALUES),
    Rule("ids", lambda f: f.are_ids,
         LEFT_OUT, "looks like an id: most rows hold a label seen only once", doubts.IDS),
    Rule("versions", lambda f: f.parser and f.versions,
         LABELS, "few numbers, some of which differ only by a final zero", doubts.VERSIONS,
         lambda f: show_some(f.versions)),
    Rule("mixed units", lambda f: f.mixed_units,
         LABELS, "numbers in several units", doubts.UNITS, lambda f: show_some(sorted(f.suffixed.units))),
    Rule("unread dates", lambda f: f.unread_dates,
         LABELS, "text that looks like dates", doubts.UNREAD_DATES, lambda f: show_some(f.unread_dates)),
    Rule("values and words", lambda f: f.nearly_values,
         LABELS, "values among too many words or codes", doubts.VALUES_AS_LABELS, lambda f: f.words),
    Rule("labels", lambda f: f.storage is not Storage.LISTS,
         LABELS, "anything else", plain=True),
)
# fmt: on


class Verdict(NamedTuple):
    """A column's kind, or that it is left out. `reader` is the parser of its values, or what splits its cells."""

    outcome: str
    reader: Any = None
    rule: Rule | None = None
    example: str = ""

    @property
    def reason(self) -> str:
        return "" if self.rule is None or self.rule.plain else self.rule.because

    def say_doubt(self, name: Any, notices: Notices) -> None:
        if self.rule and self.rule.doubt:
            notices.add(self.rule.doubt, name, self.example)


def verdict_on(facts: Facts, kinds: Collection[str]) -> Verdict:
    """`kinds` are those that the options leave open. If that is just one, nothing is guessed."""
    if len(kinds) == 1 and facts.column.present:
        (kind,) = kinds
        return Verdict(kind, named_as(kind, facts))
    for rule in RULES:
        if rule.when(facts) and (rule.outcome in kinds or rule.outcome == LEFT_OUT):
            reader = (facts.tags or LISTS) if rule.outcome == TAGS else WORDS if rule.outcome == TEXT else facts.parser
            return Verdict(rule.outcome, reader, rule, str(rule.example(facts)) if rule.doubt else "")
    raise refusal(facts)
