"""The small JSON file beside a CSV file, and the checksum that ties it to the rows that it was written with."""

import json
import zlib
from typing import NamedTuple

from pandas_nnstd.errors import Either, NnstdError, Phrase
from pandas_nnstd.storage.paths import AnyPath

_MEMBER = "csv"
_SPEC_SUFFIX, _ESCAPES_SUFFIX = ".spec.json", ".escaped.json"
_BLOCK_BYTES = 1 << 20


class Written(NamedTuple):
    """What was written to a CSV file. `escaped` says that some cell got a `'` against formulas."""

    checksum: str
    sep: str
    escaped: bool


class Sidecar(NamedTuple):
    """`spec` is None beside decoded rows, and `written` is None in a spec file that release 0.1.0 wrote."""

    spec: str | None
    written: Written | None
    fits: bool


def spec_beside(path: AnyPath) -> AnyPath:
    """Where the spec of an encoded CSV file is kept."""
    return path.with_name(path.name + _SPEC_SUFFIX)


def escapes_beside(path: AnyPath) -> AnyPath:
    """Where a CSV file with no spec notes that its formulas are escaped."""
    return path.with_name(path.name + _ESCAPES_SUFFIX)


def is_sidecar(path: AnyPath) -> bool:
    return path.name.endswith((_SPEC_SUFFIX, _ESCAPES_SUFFIX))


def checksum(path: AnyPath) -> str:
    """Carriage returns do not count, since git and file transfers add and remove them."""
    crc = size = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            block = block.replace(b"\r", b"")
            crc, size = zlib.crc32(block, crc), size + len(block)
    return f"{crc:08x}-{size}"


def sidecar_text(spec: str | None, written: Written) -> str:
    """The spec's JSON with one more member, so that it is still a spec file."""
    note = json.dumps({_MEMBER: written._asdict()}, separators=(",", ":"))
    return note if spec is None else f"{spec.rstrip()[:-1]},{note[1:]}"


def _split(text: str) -> tuple[str, Written | None]:
    """The spec's JSON, and what `sidecar_text` added to it."""
    document = json.loads(text)
    if _MEMBER not in document:
        return text, None
    written = Written(**document.pop(_MEMBER))
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")), written


def read_sidecar(path: AnyPath) -> Sidecar | None:
    """What lies beside the text file `path`."""
    path = path.resolve()
    for beside in (each for each in (escapes_beside(path), spec_beside(path)) if each.is_file()):
        try:
            text, written = _split(beside.read_bytes().decode("utf-8-sig"))
        except (ValueError, TypeError, RecursionError) as error:
            raise NnstdError(f"it is damaged ({error}).", "Write it again, or delete it.", source=beside) from None
        spec = text if beside == spec_beside(path) else None
        return Sidecar(spec, written, written is None or written.checksum == checksum(path))
    return None


def stale_spec(beside: AnyPath) -> tuple[str, Phrase]:
    """The cause and the remedy, for a CSV file that is no longer the one that `beside` was written with."""
    attach = Either(f"call df.nnstd.attach(Spec.load({str(beside)!r}))", f"pass --spec {beside}")
    return (
        f"it has changed since {beside.name} was written, so that spec is not used.",
        Phrase("If its rows are still encoded with that spec, {}. If not, delete that file.", attach),
    )
