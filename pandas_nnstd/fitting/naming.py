"""Unique output names, and the limits on how many there may be."""

import heapq
import json
from collections.abc import Hashable, Sequence

from pandas_nnstd.errors import NnstdError, show
from pandas_nnstd.fields.base import LEFT_OUT, Aside, Field, Layout
from pandas_nnstd.fields.document import to_json

MOST_OUTPUTS = 100_000
# Parquet readers refuse a footer entry over 100 MB. The largest holds the schema and the spec twice, in base64.
_FOOTER_BYTES = 70_000_000
_FOOTER_BYTES_PER_OUTPUT = 250


def stem(name: Hashable) -> str:
    return "_".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)


def name_outputs(columns: Sequence[Field | Aside]) -> None:
    """Fill in each column's `outputs`. A column that keeps its own name has the first claim to it."""
    own = []
    total = 0
    for column in columns:
        if column.role == LEFT_OUT:
            continue
        start = stem(column.name)
        suffixes = [""] if isinstance(column, Aside) else column.suffixes()
        if column.missing and not isinstance(column, Aside) and column.marks_gaps:
            suffixes = [*suffixes, "missing"]
        column.outputs = [f"{start}__{suffix}" if suffix else start for suffix in suffixes]
        total += len(suffixes)
        if "" in suffixes:
            own.append((column, suffixes.index("")))
    if total > MOST_OUTPUTS:
        sizes = {column.name: len(column.outputs) for column in columns}
        raise _too_large(
            f"The output would have {total:,} columns, and the limit is {MOST_OUTPUTS:,}", sizes, "columns"
        )
    wanted = {name for column in columns for name in column.outputs}
    if len(wanted) == total:
        return
    places = dict.fromkeys(own + [(column, at) for column in columns for at in range(len(column.outputs))])
    given: set[str] = set()
    for column, at in places:
        name, number = column.outputs[at], 1
        while name in given or (number > 1 and name in wanted):
            number += 1
            name = f"{column.outputs[at]}_{number}"
        given.add(name)
        column.outputs[at] = name


def check_footer(layout: Layout, text: str) -> None:
    """Refuse a spec that parquet would write and then fail to read."""
    if len(text) < 1_000_000:
        return
    outputs = [name for column in layout.columns for name in column.outputs]
    footer = 2 * len(json.dumps(text)) + 3 * len(json.dumps(outputs)) + _FOOTER_BYTES_PER_OUTPUT * len(outputs)
    if footer > _FOOTER_BYTES:
        sizes = {column.name: len(to_json(Layout([column], "float32", 1))) for column in layout.columns}
        raise _too_large(
            f"The spec would take {len(text):,} characters, too many for a parquet file", sizes, "characters"
        )


def _too_large(problem: str, sizes: dict[Hashable, int], unit: str) -> NnstdError:
    largest = ", ".join(
        f"{show(name)} ({sizes[name]:,} {unit})" for name in heapq.nlargest(5, sizes, sizes.__getitem__)
    )
    return NnstdError(f"{problem}. The largest are {largest}. Drop some columns, or lower max_levels.")
