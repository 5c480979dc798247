"""The totals and notes that spreadsheets carry under a table, which would pass for rows."""

import re
from collections import deque
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pandas_nnstd.errors import NnstdError, Option, Phrase, show
from pandas_nnstd.files.csv.cells import Look, looks_of, numbers_in
from pandas_nnstd.files.csv.records import Record

TAIL_ROWS = 2000
_TOTAL = re.compile(r"(?i)(?:(?:grand|sub)[ -]?)?(?:total[se]?|totaal|sum|summe|suma|gesamt\w*|average|mean)\b:?")
_NOTE = re.compile(r"[#*©].*|.*: .*|\S+(?: \S+){3,}|\(?\d+ (?:rows?|records?)\b.*", re.DOTALL)


def without_last_rows(tables: Iterator[pa.Table], count: int) -> Iterator[pa.Table]:
    held = None
    for table in tables:
        table = table if held is None else pa.concat_tables([held, table])
        end = max(0, table.num_rows - count)
        held = table.slice(end) if count else None
        yield table.slice(0, end)


def without_last_records(records: Iterator[Record], count: int) -> Iterator[Record]:
    held: deque[Record] = deque()
    for record in records:
        held.append(record)
        if len(held) > count:
            yield held.popleft()


def refuse_footer(tail: pa.Table, skipped: int | None) -> None:
    """`tail` holds the last rows of a file, as text, but for the `skipped` ones. With 0, the user vouches for them."""
    if skipped == 0 or tail.num_rows < 3 or tail.num_columns < 2:
        return
    last = [column[-1].as_py() for column in tail.columns]
    above = [column[:-1] for column in tail.columns]
    filled = [at for at, cell in enumerate(last) if cell is not None]
    label = last[filled[0]]
    emptied = any(cell is None and not column.null_count for cell, column in zip(last, above, strict=True))
    named = _TOTAL.fullmatch(label) is not None
    if not (_TOTAL.match(label) or emptied or len(filled) == 1):
        return
    if (named or len(filled) == 1) and pc.any(pc.equal(above[filled[0]], label)).as_py():
        return
    looks = looks_of(last[at] for at in filled)
    numbers = [numbers_in(tail.column(at)) for at in filled if looks[last[at]] is Look.NUMBER]
    if named:
        is_footer = bool(numbers) and (
            emptied or any(abs(each[-1]) > np.nanmax(abs(each[:-1]), initial=0) for each in numbers)
        )
    elif numbers:  # with no plain label, only the arithmetic shows a total
        is_footer = (last[0] is None or bool(_TOTAL.match(label))) and all(_is_sum(each) for each in numbers)
    else:
        is_footer = filled == [0] and looks[label] is Look.WORD and _is_note(label, tail)
    if is_footer:
        raise NnstdError(
            f"the last row ({show(' | '.join(last[at] for at in filled))}) looks like a total or a note.",
            Phrase(
                "To leave it out, pass {}. If it is data, pass {}{}.",
                Option("skip_footer", (skipped or 0) + 1),
                Option("skip_footer", 0),
                Phrase(", and name the lines under it in {}", Option("skip_lines")) if skipped else "",
            ),
        )


def _is_sum(numbers: np.ndarray) -> bool:
    terms = np.nan_to_num(numbers[:-1])
    return bool(np.count_nonzero(terms) > 2 and np.isclose(terms.sum(), numbers[-1]))


def _is_note(label: str, tail: pa.Table) -> bool:
    """A lone first cell is a note if it reads like one, unless such rows stand all over the table."""
    lone = np.all([column.is_null().to_numpy() for column in tail.columns[1:]], axis=0)
    rows = np.flatnonzero(~lone)
    if not len(rows) or lone[: rows[-1]].any():
        return False
    return bool(_NOTE.fullmatch(label) or not np.isnan(numbers_in(tail.column(0).take(rows).drop_null())).any())
