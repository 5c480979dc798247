"""Settles one convention for a column from the forms of all its rows."""

from collections.abc import Hashable

from pandas_nnstd.errors import Cause, NnstdError, Notices, Option, Phrase, show_some
from pandas_nnstd.parsing.dates import FIRST_SHORT_YEAR
from pandas_nnstd.parsing.forms import Form, Forms, rows_with
from pandas_nnstd.parsing.times import DAY, NO_ZONE

AS_LABELS = Option("kinds", "categorical", per_column=True)
EITHER_DECIMAL = Phrase("{} or {}", Option("decimal", "."), Option("decimal", ","))
_EITHER_ORDER = Phrase("{} or {}", Option("dayfirst", True), Option("dayfirst", False))

THOUSANDS = Cause(
    "Commas were read as thousands separators", Phrase("If they mark decimals, pass {}.", Option("decimal", ","))
)
MARK_GUESSED = Cause("A point or comma could mark decimals or thousands", Phrase("Fit with {}.", EITHER_DECIMAL))
FEW_COMMAS = Cause(
    "Commas were read as decimal marks, though most values have none",
    Phrase("If they are lists, pass {}; if not, pass {}.", AS_LABELS, Option("decimal", ",")),
)


def settle_decimal(
    forms: Forms, values: int, name: Hashable, notices: Notices, semicolons: bool, proven: str | None = None
) -> str | None:
    """The decimal mark, or None where the numbers are plain. `proven` is the mark that other columns prove."""
    refuse_both_marks(forms)
    commas = rows_with(forms, Form.COMMA)
    if Form.SWAPPED_ONLY in forms:
        if 0 < commas < values / 2 and not semicolons:
            notices.add(FEW_COMMAS, name, str(forms[Form.COMMA]))
        return ","
    if Form.DEFAULT_ONLY in forms or Form.AMBIGUOUS not in forms:
        return "." if commas else None
    if semicolons and proven:
        return proven
    if commas and proven != ",":
        if not semicolons:
            notices.add(THOUSANDS, name, str(forms[Form.COMMA]))
        return "," if semicolons else "."
    if not (semicolons or proven == ","):
        return None
    read_as = "thousands" if proven and not commas else "decimals"
    notices.add(MARK_GUESSED, name, f"{forms[Form.AMBIGUOUS]}: read as {read_as}")
    return proven or "."


def settle_dayfirst(forms: Forms, values: int) -> bool | None:
    """Whether the day comes first, or None where no value depends on it."""
    if rows_with(forms, Form.YEAR_FIRST_OR_LAST) == values:
        refuse_year_first_or_last(forms)
    _refuse_both(forms, "dates with the month first", "the day first", _EITHER_ORDER)
    if Form.SWAPPED_ONLY in forms or Form.DEFAULT_ONLY in forms:
        return Form.SWAPPED_ONLY in forms
    refuse_ambiguous_days(forms)
    return False if Form.YEAR_FIRST_OR_LAST in forms else None


def refuse_ambiguous_days(forms: Forms) -> None:
    if Form.AMBIGUOUS in forms:
        raise NnstdError(
            f"the day cannot be told from the month in {forms[Form.AMBIGUOUS]}.", Phrase("Fit with {}.", _EITHER_ORDER)
        )


def refuse_year_first_or_last(forms: Forms) -> None:
    if Form.YEAR_FIRST_OR_LAST in forms:
        year_first, year_last = (Option("formats", each, per_column=True) for each in ("%y-%m-%d", "%d-%m-%y"))
        raise NnstdError(
            f"the year could be first or last in {forms[Form.YEAR_FIRST_OR_LAST]}.",
            Phrase("Fit with {} or {}, or with {}.", year_first, year_last, AS_LABELS),
        )


def settle_as_told(forms: Forms, swapped: bool, option: Option) -> bool:
    """Whether the swapped convention holds. An option is for the whole table, so a column may prove it wrong."""
    agreeing, contrary = (Form.DEFAULT_ONLY, Form.SWAPPED_ONLY)[:: -1 if swapped else 1]
    if contrary in forms and (agreeing in forms or Form.AMBIGUOUS in forms):
        raise NnstdError(
            Phrase("{} does not fit {}.", forms[contrary], option),
            Phrase("Convert the column first, or name its kind in {} to read such values as missing.", Option("kinds")),
        )
    return swapped != (contrary in forms)


def check_two_digit_years(forms: Forms, earliest: float, latest: float) -> None:
    """Two-digit years from before 2000 to after 2035 are more likely to have wrapped around than to be true."""
    start, end = (1970 + (seconds + DAY) / (365.25 * DAY) for seconds in (earliest, latest))
    if Form.SHORT_YEAR in forms and start < FIRST_SHORT_YEAR + 50 and end > FIRST_SHORT_YEAR + 85:
        raise NnstdError(
            f"its two-digit years ({forms[Form.SHORT_YEAR]}) would run from {start:.0f} to {end:.0f}.",
            Phrase("Write them with four digits, or name their format in {}.", Option("formats")),
        )


def settle_unit(units: frozenset[str], forms: Forms) -> str | None:
    if "%" in units and Form.BARE_FRACTION in forms:
        raise NnstdError(
            f"it mixes percentages and bare numbers ({forms[Form.BARE_FRACTION]}).",
            Phrase("Write them one way, or fit with {}.", AS_LABELS),
        )
    if len(units) > 1:
        raise NnstdError(
            f"the numbers are in different units ({show_some(sorted(units))}).",
            Phrase("Convert them to one, or fit with {}.", AS_LABELS),
        )
    return next(iter(units), None)


def settle_zone(zones: frozenset[str]) -> str:
    """The zone that all values share, or else UTC."""
    if len(zones) < 2:
        return next(iter(zones), NO_ZONE)
    if NO_ZONE in zones:
        raise NnstdError(
            f"some times have a zone ({show_some(sorted(zones - {NO_ZONE}))}) and some have none.",
            Phrase("Give all of them one, or none, or name the column in {}.", Option("drop")),
        )
    return "UTC"


def refuse_both_marks(forms: Forms) -> None:
    _refuse_both(forms, "decimal points", "decimal commas", EITHER_DECIMAL)


def _refuse_both(forms: Forms, default: str, swapped: str, options: Phrase) -> None:
    if Form.DEFAULT_ONLY in forms and Form.SWAPPED_ONLY in forms:
        raise NnstdError(
            f"it mixes {default} ({forms[Form.DEFAULT_ONLY]}) and {swapped} ({forms[Form.SWAPPED_ONLY]}).",
            Phrase("Write them one way, or fit with {}, or with {} if they are labels.", options, AS_LABELS),
        )
