"""What is said where a guess could be wrong, each with the option that settles it."""

from pandas_nnstd.errors import Cause, Option, Phrase
from pandas_nnstd.parsing.conventions import AS_LABELS

AS_INDEX = Option("codings", "index", per_column=True)
_AS_NUMBERS, _AS_TIMES, _AS_TAGS = (Option("kinds", kind, per_column=True) for kind in ("numeric", "time", "tags"))

POOLED = Cause(
    "Over a fifth of the rows hold labels that were pooled as 'rare'",
    Phrase("To keep them apart, pass {} for an embedding, or raise {}.", AS_INDEX, Option("max_levels")),
)
EMPTY = Cause(
    "Columns with no values were left out",
    Phrase("Name them in {}, or in {} if a marker like NA is a label.", Option("drop"), Option("kinds")),
)
IDS = Cause(
    "Columns that look like ids were left out",
    Phrase(
        "Name them in {} to carry them along, in {} to say so, or in {} to encode them.",
        *map(Option, ("passthrough", "drop", "kinds")),
    ),
)
UNREAD_VALUES = Cause(
    "Columns that look like dates or numbers could not be read, and were left out",
    Phrase(
        "Name their format in {} or their kind in {}, or name them in {}.", *map(Option, ("formats", "kinds", "drop"))
    ),
)
ROW_NUMBERS = Cause(
    "Columns that just count the rows were kept as features",
    Phrase("Name them in {} or {}.", Option("drop"), Option("passthrough")),
)
CLASS_NUMBERS = Cause(
    "A target that could be class numbers was scaled as a quantity",
    Phrase("For classes, pass {}; for a quantity, {}.", AS_INDEX, _AS_NUMBERS),
)
NUMBERED_DATES = Cause(
    "Numbers that look like dates were read as numbers",
    Phrase("Name that format in {}, or pass {}.", Option("formats"), _AS_NUMBERS),
)
LETTERS = Cause(
    "A letter after whole numbers was read as thousands, millions or billions",
    Phrase("Pass {} or {}.", _AS_NUMBERS, AS_LABELS),
)
STOPWATCH = Cause(
    "Times that a clock could show were read as durations", Phrase("Pass {} or {}.", _AS_NUMBERS, _AS_TIMES)
)
YEAR_LAST = Cause(
    "A two-digit year was taken to come last, though it could be first",
    Phrase("Pass {}, or {} if it is last.", Option("formats", "%y/%m/%d", per_column=True), Option("dayfirst")),
)
LISTS_OF_IDS = Cause(
    "Lists of whole numbers were read as vectors",
    Phrase("If they are ids, pass {}; if not, {}.", _AS_TAGS, Option("kinds", "vector", per_column=True)),
)
SPLIT = Cause("Text was split into tags", Phrase("To keep each cell as one label, pass {}.", AS_LABELS))
ZONE_NAMES = Cause(
    "Times under several zone names were read as labels",
    Phrase("Write the zones as offsets such as -05:00, or pass {}.", AS_LABELS),
    covers=POOLED,
)
VERSIONS = Cause(
    "Numbers that differ only by a final zero were read as labels", Phrase("Pass {} or {}.", AS_LABELS, _AS_NUMBERS)
)
UNITS = Cause(
    "Numbers in several units were read as labels",
    Phrase("Convert them to one unit, or pass {}.", AS_LABELS),
    covers=POOLED,
)
UNREAD_DATES = Cause(
    "Text that looks like dates was read as labels",
    Phrase("Name its format in {}, or pass {}.", Option("formats"), AS_LABELS),
    covers=POOLED,
)
VALUES_AS_LABELS = Cause(
    "Numbers, dates or times mixed with words or codes were read as labels",
    Phrase(
        "To read those as missing, name the kind of the others, as in {}. To keep the labels, pass {}.",
        _AS_NUMBERS,
        AS_LABELS,
    ),
    covers=POOLED,
)
