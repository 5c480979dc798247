"""Rewrites the JSON of an earlier format as today's, which is then checked like any other."""

import hashlib
import json
from typing import Any

import msgspec

Entry = dict[str, Any]

_FOLDS_OF_FORMAT_2 = 10
_CASELESS_UNITS = ("mw", "mhz", "kb", "mb", "gb", "tb", "mbps", "nm", "mg", "mm", "ms", "cal")


def migrated(document: Entry, version: int) -> Entry:
    """A checkpoint holds the SHA-256 of the JSON as its release wrote it, so that is kept."""
    if version > 2:
        return document
    # The two releases spell floats differently.
    written = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
    digest = hashlib.sha256(written if version == 1 else msgspec.json.encode(document)).hexdigest()
    if version == 1:
        document = _from_format_1(document)
    return _from_format_2({**document, "lineage": {"digest": digest, **document.get("lineage", {})}})


def _from_format_2(document: Entry) -> Entry:
    if learned := document.pop("learned_classes", None):
        targets = [{"classes": classes} for classes in learned]
        document["learning"] = {"targets": targets, "folds": {"shares": _FOLDS_OF_FORMAT_2}}
    for entry in document["columns"]:
        if entry.get("unit") in _CASELESS_UNITS:
            entry["unit_in_any_case"] = True
        if entry.get("fold_plan"):
            entry["coarse_key"] = True
            for coding in entry["codings"]:
                if coding["name"] == "target":
                    coding["folds"] = _FOLDS_OF_FORMAT_2
    return document


def _from_format_1(document: Entry) -> Entry:
    return {
        **document,
        "columns": [_column(dict(entry)) if "kind" in entry else entry for entry in document["columns"]],
    }


def _column(entry: Entry) -> Entry:
    missing = entry.pop("missing", 0.0)
    entry["indicator"] = missing > 0 and entry["role"] == "feature" and entry.get("coding") != "index"
    if entry["kind"] == "categorical":
        return _labels(entry, missing)
    entry["profile"] = dict(zip(("low", "high", "edges", "up_to", "sampled"), entry["profile"], strict=True))
    entry["profile"]["missing"] = missing
    if entry["kind"] == "datetime":
        cycles = {"name": "cycles", "cycles": entry.pop("cycles"), "zone": entry.pop("cycle_zone", "")}
        entry["codings"] = [*entry["codings"], cycles]
    else:
        entry["unit"] = entry.pop("symbol", None)
    return entry


def _labels(entry: Entry, missing: float) -> Entry:
    coding = {"name": entry.pop("coding"), "levels": len(entry["levels"]), **entry.pop("settings", {})}
    if coding["name"] == "index":
        coding["first"] = 2 if entry["role"] == "feature" else 0
    else:
        coding["levels"] += entry.get("pooled", False)
    entry["codings"], entry["punctuation_matters"] = [coding], True
    entry["profile"] = {"missing": missing, "counts": entry.pop("counts"), "rare": entry.pop("rare", 0)}
    entry["na_labels"] = entry.pop("gap_labels", [])
    if len(entry["na_labels"]) == 1 and not missing and entry["role"] == "feature":
        entry["missing_as"] = entry["na_labels"][0]
    return entry
