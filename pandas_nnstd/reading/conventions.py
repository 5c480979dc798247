"""Settles one convention per column from its clues, at fit and wherever the fit left it open."""

from collections.abc import Hashable

from pandas_nnstd.errors import Cause, NnstdError, Notices, show_some
from pandas_nnstd.reading.clues import Clues, Sign, rows_with
from pandas_nnstd.reading.dates import FIRST_SHORT_YEAR
from pandas_nnstd.reading.times import DAY, NO_ZONE

THOUSANDS = Cause("Commas were read as thousands separators", 'If they mark decimals, pass decimal=",".')
POINTS = Cause("Points could mark decimals or thousands", 'Pass decimal="." or decimal="," to settle it.')
FEW_COMMAS = Cause(
    "Commas were read as decimal marks, though most values have none",
    'If they are lists, pass kinds={column: "categorical"}; if not, pass decimal=",".',
)
STRAY_WORDS = Cause("Words among numbers or dates were read as missing", "Correct them if they stand for values.")
INFINITE = Cause("Infinity was read as missing", "Replace it with a finite number if it stands for one.")


def settle_decimal(
    clues: Clues, values: int, name: Hashable, notices: Notices, semicolons: bool, neighbours: str | None = None
) -> str | None:
    """The decimal mark, or None where the numbers are plain. `neighbours` is the mark that other columns prove."""
    _refuse_both(clues, "decimal points", "decimal commas", 'decimal="." or decimal=","')
    commas = rows_with(clues, Sign.COMMA)
    if Sign.OTHER_ONLY in clues:
        if 0 < commas < values / 2 and not semicolons:
            notices.add(FEW_COMMAS, name, str(clues[Sign.COMMA]))
        return ","
    if Sign.USUAL_ONLY in clues or Sign.TWO_WAYS not in clues:
        return "." if commas else None
    if commas:
        if not semicolons:
            notices.add(THOUSANDS, name, str(clues[Sign.COMMA]))
        return "," if semicolons else "."
    if not semicolons and neighbours != ",":
        return None
    if neighbours is None or not semicolons:
        notices.add(POINTS, name, f"{clues[Sign.TWO_WAYS]}: read as {'thousands' if neighbours else 'decimals'}")
    return neighbours or "."


def settle_dayfirst(clues: Clues) -> bool | None:
    """Whether the day comes first, or None where no value depends on it."""
    _refuse_both(clues, "dates with the month first", "the day first", "dayfirst=True or dayfirst=False")
    if Sign.OTHER_ONLY in clues or Sign.USUAL_ONLY in clues:
        return Sign.OTHER_ONLY in clues
    if Sign.TWO_WAYS in clues:
        raise NnstdError(
            f"no date tells the day from the month ({clues[Sign.TWO_WAYS]}). Fit with dayfirst=True or dayfirst=False."
        )
    return None


def settle_as_told(clues: Clues, other: bool, option: str) -> bool:
    """Whether the other convention holds. An option is for the whole table, so a column may prove it wrong."""
    agreeing, contrary = (Sign.OTHER_ONLY, Sign.USUAL_ONLY) if other else (Sign.USUAL_ONLY, Sign.OTHER_ONLY)
    if contrary in clues and (agreeing in clues or Sign.TWO_WAYS in clues):
        raise NnstdError(
            f"{clues[contrary]} does not fit {option}. Convert the column first, "
            "or name its kind in kinds= to read such values as missing."
        )
    return other != (contrary in clues)


def refuse_torn_century(clues: Clues, earliest: float, latest: float) -> None:
    """Two-digit years from before 2000 to after 2035 are more likely to have wrapped around than to be true."""
    start, end = (1970 + seconds / (365.25 * DAY) for seconds in (earliest, latest))
    if Sign.SHORT_YEAR in clues and start < FIRST_SHORT_YEAR + 50 and end > FIRST_SHORT_YEAR + 85:
        raise NnstdError(
            f"its two-digit years ({clues[Sign.SHORT_YEAR]}) would run from {start:.0f} to {end:.0f}. "
            "Write them with four digits."
        )


def settle_symbol(symbols: frozenset[str], clues: Clues) -> str | None:
    if "%" in symbols and Sign.BARE_FRACTION in clues:
        raise NnstdError(f"it mixes percentages and bare numbers ({clues[Sign.BARE_FRACTION]}). Write them one way.")
    if len(symbols) > 1:
        raise NnstdError(
            f"the numbers are in different units ({show_some(sorted(symbols))}). "
            'Convert them to one, or fit with kinds={column: "categorical"}.'
        )
    return next(iter(symbols), None)


def settle_zone(zones: frozenset[str]) -> str:
    """The zone that all values share, or else UTC."""
    if len(zones) < 2:
        return next(iter(zones), NO_ZONE)
    if NO_ZONE in zones:
        raise NnstdError(
            f"some times have a zone ({show_some(sorted(zones - {NO_ZONE}))}) and some have none. "
            "Give all of them one, or none."
        )
    return "UTC"


def _refuse_both(clues: Clues, usual: str, other: str, option: str) -> None:
    if Sign.USUAL_ONLY in clues and Sign.OTHER_ONLY in clues:
        raise NnstdError(
            f"it mixes {usual} ({clues[Sign.USUAL_ONLY]}) and {other} ({clues[Sign.OTHER_ONLY]}). "
            f'Write them one way, or fit with {option}, or with kinds={{column: "categorical"}} if they are labels.'
        )
