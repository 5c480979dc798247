"""The commands. Each is a few calls into `files`, and returns the exit status."""

import shutil
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd

from pandas_nnstd.accessor import refuse_encoded
from pandas_nnstd.cli.arguments import fit_keywords, given_fit_flags, listed, read_keywords
from pandas_nnstd.cli.terminal import print_first_rows, print_json, print_line, print_table, printable, progress
from pandas_nnstd.cli.wording import in_flags
from pandas_nnstd.errors import NnstdError, NnstdWarning, Notices, Option, Phrase
from pandas_nnstd.explore.check import check_drift
from pandas_nnstd.files.formats.json_records import named_as_json_lines
from pandas_nnstd.files.limits import LONGEST_LINE
from pandas_nnstd.files.opening import open_source
from pandas_nnstd.files.source import Source
from pandas_nnstd.files.streams import decoded_chunks, encode_to_file, encoded_chunks, fit_source, unused_columns
from pandas_nnstd.files.writing.destination import check_destination, refuse_overwriting, write_csv, write_file
from pandas_nnstd.layout.describe import describe as describe_layout
from pandas_nnstd.spec import Spec, attached, layout_of
from pandas_nnstd.storage.paths import AnyPath, as_path, temporary_path
from pandas_nnstd.storage.replacement import replacing, writable
from pandas_nnstd.storage.sidecars import spec_beside
from pandas_nnstd.tables.table import Table

DRIFTED = 1
_STANDARD_STREAM = "-"


def encode(parsed: Namespace) -> int:
    spec = _given_spec(parsed)
    if spec:
        _refuse_fit_flags(parsed, "--spec applies a fit that is already made")
    with _opened(parsed) as source:
        destination = _destination(parsed, source)
        refuse_encoded(source.empty())
        spec = spec or _fit(parsed, source)
        notices = Notices(parsed.unknown)
        with progress(source, "Encoding"):
            if destination:
                encode_to_file(source, destination, spec, notices)
            else:
                _print_rows(encoded_chunks(source, spec, notices))
        notices.emit()
    return 0


def fit(parsed: Namespace) -> int:
    with _opened(parsed) as source:
        destination = _output(parsed)
        if destination:
            refuse_overwriting(destination, source.paths)
            if writable(destination).suffix.lower() in (".parquet", ".csv", ".tsv", ".gz"):
                raise NnstdError(f"fit writes a spec as JSON, not {destination}.", "For the rows, run nnstd encode.")
        refuse_encoded(source.empty())
        spec = _fit(parsed, source)
    if destination:
        spec.save(destination)
    else:
        print_json(spec.to_json())
    return 0


def describe(parsed: Namespace) -> int:
    with _saved(parsed.sources) as paths:
        source = None if len(paths) == 1 and _is_spec(paths[0]) else _open(paths, parsed)
        spec = Spec.load(paths[0]) if source is None else attached(source.empty())
        if spec:
            _refuse_fit_flags(parsed, f"{parsed.sources[0]} holds a fit that is already made")
        else:
            assert source is not None
            spec = _fit(parsed, source)
    rows = [
        [
            str(name),
            column["role"],
            *("" if pd.isna(column[key]) else column[key] for key in ("kind", "coding")),
            str(len(column["outputs"])),
            _percent(column["missing"]),
            column["details"],
        ]
        for name, column in describe_layout(layout_of(spec), in_flags).iterrows()
    ]
    print_table(["column", "role", "kind", "coding", "outputs", "missing", "details"], rows, ["outputs", "missing"])
    sizes = _counted(len(spec.feature_names), "feature output"), _counted(len(spec.target_names), "target output")
    print(f"\nFitted on {_counted(layout_of(spec).rows, 'row')}: {sizes[0]} and {sizes[1]}.")
    return 0


def check(parsed: Namespace) -> int:
    spec = Spec.load(parsed.spec)
    layout = layout_of(spec)
    columns = parsed.columns and listed(parsed.columns, [str(column.name) for column in layout.columns])
    with _opened(parsed) as source, progress(source, "Checking"):
        report = check_drift(layout, map(Table, source.chunks(unused_columns(source, spec))), columns)
    shares = ["missing", "unseen", "out_of_range"]
    rows = [
        [
            str(name),
            *(_percent(column[share]) for share in shares),
            "" if pd.isna(column["shift"]) else f"{column['shift']:.2f}",
            "yes" if column["ok"] else "NO",
        ]
        for name, column in report.iterrows()
    ]
    print_table(["column", *shares, "shift", "ok"], rows, [*shares, "shift"])
    findings = report.attrs["findings"]
    print(f"\nDrift in {len(findings)} of {_counted(len(report), 'column')}:" if findings else "\nNo drift.")
    for finding in findings:
        print_line(f"  {printable(finding)}")
    return DRIFTED if findings else 0


def decode(parsed: Namespace) -> int:
    given = _given_spec(parsed)
    with _opened(parsed, given) as source:
        own = attached(source.empty())
        spec = given or own
        if spec is None and source.doubt:
            raise source.fault(source.doubt.cause, Phrase("Name the spec of its rows with {}.", Option("spec")))
        if spec is None:
            cause = f"it holds no spec, and there is no {spec_beside(source.paths[0]).name} for it."
            raise NnstdError(cause, "Name one with --spec.", source=source.paths[0])
        if own and own != spec:
            raise source.fault(f"it was encoded with another spec than {parsed.spec}.", "Leave out --spec.")
        destination = _destination(parsed, source)
        with progress(source, "Decoding"):
            if destination:
                write_file(decoded_chunks(source, spec), destination, source, None)
            else:
                _print_rows(decoded_chunks(source, spec))
    return 0


def export(parsed: Namespace) -> int:
    destination = as_path(parsed.output)
    inputs = [as_path(name) for name in (parsed.spec, parsed.network) if name]
    refuse_overwriting(destination, [path for path in inputs if path.exists()])
    model = Spec.load(parsed.spec).to_onnx(parsed.network, logits=parsed.logits)
    with replacing(destination, like=inputs[0]) as scratch:
        scratch.write_bytes(model.SerializeToString())
    return 0


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    each.__name__: each for each in (encode, fit, describe, check, decode, export)
}


def _fit(parsed: Namespace, source: Source) -> Spec:
    options, notices = fit_keywords(parsed, source.names), Notices()
    with progress(source, "Fitting"):
        spec = fit_source(source, options.pop("target", None), options, notices)
    notices.emit()
    return spec


def _refuse_fit_flags(parsed: Namespace, reason: str) -> None:
    if flags := given_fit_flags(parsed):
        raise NnstdError(Phrase("{}, so {} would have no effect.", reason, Option(next(iter(flags)))), "Leave it out.")


def _given_spec(parsed: Namespace) -> Spec | None:
    return None if parsed.spec is None else Spec.load(parsed.spec)


def _output(parsed: Namespace) -> AnyPath | None:
    return None if parsed.output in (None, _STANDARD_STREAM) else as_path(parsed.output)


def _destination(parsed: Namespace, source: Source) -> AnyPath | None:
    if destination := _output(parsed):
        check_destination(destination, source)
        if parsed.spec:
            refuse_overwriting(destination, [as_path(parsed.spec)])
    return destination


@contextmanager
def _opened(parsed: Namespace, spec: Spec | None = None) -> Iterator[Source]:
    with _saved(parsed.sources) as paths:
        yield _open(paths, parsed, spec)


def _open(paths: list[AnyPath], parsed: Namespace, spec: Spec | None = None) -> Source:
    source = open_source(paths, read_keywords(parsed), spec)
    if source.doubt and parsed.command != "decode":  # which cannot go on without the spec
        warnings.warn(source.doubt, stacklevel=1)
    return source


@contextmanager
def _saved(names: list[str]) -> Iterator[list[AnyPath]]:
    with ExitStack() as stack:
        yield [stack.enter_context(_rereadable(name)) for name in names]


@contextmanager
def _rereadable(name: str) -> Iterator[AnyPath]:
    """A path that can be read twice: what comes through a pipe is kept in a private temporary file."""
    path = as_path(name)
    if name != _STANDARD_STREAM and not (isinstance(path, Path) and path.is_fifo()):
        yield path
        return
    with temporary_path() as copy:
        with copy.open("wb") as saved, sys.stdin.buffer if name == _STANDARD_STREAM else path.open("rb") as piped:
            shutil.copyfileobj(piped, saved)
        try:
            yield copy
        except NnstdError as error:
            raise error.in_source("The input" if error.source == copy else error.source) from None


def _is_spec(path: AnyPath) -> bool:
    """A spec is one JSON object, where JSON Lines has another on its second line."""
    if not path.is_file() or named_as_json_lines(path):
        return False
    with path.open("rb") as file:
        first, _, rest = file.read(LONGEST_LINE).partition(b"\n")
    is_named = path.suffix.lower() == ".json" and not first.startswith(b"[")
    return not rest.startswith(b"{") and (is_named or first.startswith(b"{"))


def _print_rows(chunks: Iterator[pd.DataFrame]) -> None:
    if sys.stdout.isatty():
        print_first_rows(next(chunks))
    elif write_csv(chunks, sys.stdout.buffer):
        warnings.warn(
            NnstdWarning(
                "Cells that a spreadsheet would run as formulas got a ' in front.",
                "To have nnstd take it off again when it reads them, write the file with -o.",
            ),
            stacklevel=1,
        )


def _percent(share: float) -> str:
    return "" if pd.isna(share) else "0%" if not share else "<0.1%" if share < 0.001 else f"{share:.1%}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
