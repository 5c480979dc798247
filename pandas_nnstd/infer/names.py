"""What a column's name hints at. The values decide."""

import re
from collections.abc import Collection, Hashable
from functools import lru_cache

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_THINGS = (
    "account|case|child|class|client|course|customer|employee|family|firm|house|household|hh|item|member|movie|order"
    "|patient|person|player|product|record|resp|row|sample|school|session|shop|site|store|student|subj|subject|team"
    "|transaction|unit|user"
)
_PLACE = "zip|zip ?code|post(?:al)? ?code|fips"
_HINTS = {
    "id": rf"^id\b|\b(?:{_THINGS}|u|uu|gu)?id$|^(?:rownames?|unnamed|index level)$|\b(?:{_PLACE})$",
    "serial": r"\b(?:number|num|no|nr|nbr|key|code|ref|serial|ssn|phone|sku|isbn)$",
    "date": r"\b(?:dates?|dob|birthday|birthdate|datum|fecha|timestamp|ts|epoch)\b|. (?:at|on)$"
    r"|^(?:day|time|datetime|opened|closed|created|updated|modified|hired|joined|born|due|start|end|since|until)$",
    "stopwatch": r"\b(?:duration|elapsed|lap|pace|length|runtime|split|chip|gun|race)\b",
}
_MEASURE = re.compile(r"\b(?:by|per|avg|mean|median|total|sum|count|max|min|n)\b.")  # "avg income by zip"
_MAY_BE_IDS = re.compile(r"(?i)id|zip|post|row|unnamed|index|fips|num|n[obr]|key|code|ref|serial|ssn|phone|sku|isbn")


@lru_cache(maxsize=1024)
def hints(name: str) -> frozenset[str]:
    """Those of "id" (`user_id`, `zipcode`, `Unnamed: 0`), "serial" (`account number`), "date" and "stopwatch"."""
    words = " ".join(_WORDS.findall(name)).lower()
    found = {hint for hint, pattern in _HINTS.items() if re.search(pattern, words)}
    return frozenset(found - {"id", "serial"} if _MEASURE.search(words.removesuffix(" id")) else found)


def possible_ids(names: Collection[Hashable]) -> list[Hashable]:
    """The columns whose labels must be counted, even if they are numbers."""
    return [name for name in names if _MAY_BE_IDS.search(str(name)) and hints(str(name)) & {"id", "serial"}]
