"""The core's verbs, applied to a source chunk by chunk."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from pandas_nnstd.accessor import extended
from pandas_nnstd.arrays import tiles
from pandas_nnstd.codings.base import LEFT_OUT
from pandas_nnstd.engine.frames import encode_table
from pandas_nnstd.engine.inverse import decode_table
from pandas_nnstd.errors import Notices
from pandas_nnstd.files.source import Source, joined_frames
from pandas_nnstd.files.writing.destination import write_file
from pandas_nnstd.fitting.options import Columns
from pandas_nnstd.fitting.sources import Pieces, fit_repeatable, fit_stream
from pandas_nnstd.layout.base import output_names
from pandas_nnstd.spec import Spec, layout_of
from pandas_nnstd.storage.paths import AnyPath
from pandas_nnstd.tables.table import Names, Table

_OUTPUT_CELLS = 12_000_000
_FEWEST_ROWS = 512


def fit_source(source: Source, target: Columns, options: Mapping[str, Any], notices: Notices) -> Spec:
    drop = options.get("drop")
    if isinstance(drop, Iterator):
        options = {**options, "drop": (drop := list(drop))}
    dropped = _found(source, [drop] if isinstance(drop, str) or not isinstance(drop, Iterable) else drop)
    dropped -= _found(source, [options.get("time"), options.get("groups")])
    if not source.repeatable:
        return Spec(fit_stream(source.chunks(dropped), target, options, notices))
    return Spec(fit_repeatable(lambda: source.chunks(dropped), target, options, notices))


def extend_source(source: Source, spec: Spec) -> Spec:
    chunks = partial(source.chunks, unused_columns(source, spec))
    pieces = Pieces(chunks(), chunks if source.repeatable else None)
    with pieces.repeatable_if(bool(layout_of(spec).learning or layout_of(spec).time)):
        return extended(spec, pieces)


def unused_columns(source: Source, spec: Spec) -> set[Hashable]:
    used = [column.name for column in layout_of(spec).columns if column.role != LEFT_OUT or column.marks]
    return set(source.names) - _found(source, used)


def label_columns(source: Source, spec: Spec) -> set[Hashable]:
    return _found(source, [field.name for field in layout_of(spec).fields if field.classes is not None])


def _found(source: Source, names: Iterable[object]) -> set[Hashable]:
    positions = Names(source.names).find([name for name in names if isinstance(name, Hashable)])
    return {source.names[at] for at in positions if at is not None}


def encoded_chunks(source: Source, spec: Spec, notices: Notices) -> Iterator[pd.DataFrame]:
    for part in in_encodable_parts(source.chunks(unused_columns(source, spec)), spec):
        yield encode_table(layout_of(spec), Table(part), notices)


def in_encodable_parts(chunks: Iterable[pd.DataFrame], spec: Spec) -> Iterator[pd.DataFrame]:
    """A few columns of labels can make thousands of outputs, so those limit a chunk's rows too."""
    most_rows = max(_FEWEST_ROWS, _OUTPUT_CELLS // len(output_names(layout_of(spec).columns)))
    for chunk in chunks:
        if (pieces := -(-len(chunk) // most_rows)) < 2:
            yield chunk
        else:
            yield from (chunk.iloc[rows] for rows in tiles(len(chunk), -(-len(chunk) // pieces)))


def resized(chunks: Iterable[pd.DataFrame], rows: int) -> Iterator[pd.DataFrame]:
    """The same rows in frames of `rows` rows, but for the last. With no rows at all, one frame has the columns."""
    held: list[pd.DataFrame] = []
    count, gave_any = 0, False
    for chunk in chunks:
        held.append(chunk)
        if (count := count + len(chunk)) >= rows:
            joined, end = joined_frames(held), count - count % rows
            yield from (joined.iloc[part].copy() for part in tiles(end, rows))
            held, count, gave_any = [joined.iloc[end:]] if end < count else [], count - end, True
    if count or not gave_any:
        yield joined_frames(held)


def decoded_chunks(source: Source, spec: Spec) -> Iterator[pd.DataFrame]:
    return (decode_table(layout_of(spec), Table(chunk)) for chunk in source.chunks())


def encode_to_file(source: Source, destination: AnyPath, spec: Spec, notices: Notices) -> None:
    def chunks() -> Iterator[pd.DataFrame]:
        yield from encoded_chunks(source, spec, notices)
        notices.emit()  # before the file is put in place, since a filter may turn a warning into an error

    write_file(chunks(), destination, source, spec)
