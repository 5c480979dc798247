"""The commands' flags, and the keywords that they stand for."""

import argparse
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NoReturn

from pandas_nnstd import __version__
from pandas_nnstd.cli.terminal import printable
from pandas_nnstd.codings import REGISTRY
from pandas_nnstd.codings.presets import PRESETS
from pandas_nnstd.errors import UNKNOWN_POLICIES, NnstdError, show
from pandas_nnstd.files.csv.quoting import AUTO
from pandas_nnstd.files.options import DEFAULTS, UTF8
from pandas_nnstd.fitting.options import FitOptions
from pandas_nnstd.kinds import KINDS

FIT_KEYWORDS = ("target", *FitOptions.__annotations__)
_EXAMPLES = """examples:
  nnstd encode train.csv --target party -o train.parquet
  nnstd encode test.csv --spec train.parquet -o test.parquet
  nnstd describe train.parquet
  nnstd check new.csv --spec train.parquet
  nnstd decode test.parquet
  nnstd export train.parquet --network network.onnx -o model.onnx

exit status: 0 if all went well, 1 if check found drift, 2 on an error"""
_SOURCE = (
    "text such as CSV, a workbook, JSON Lines, parquet or Feather; several files or a pattern; or - for standard input"
)
_SPEC = "a spec's JSON file, or a file that encode wrote"
_OUTPUT = "a .parquet, .csv, .tsv or .csv.gz file (default: print CSV)"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"nnstd: error: {printable(message)}. See {self.prog} --help.\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="nnstd",
        description="Standardize a table for a neural network, and get it back again.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"nnstd {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def described(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    def command(name: str, summary: str, source: str = _SOURCE) -> argparse.ArgumentParser:
        added = described(name, summary)
        added.add_argument("sources", metavar="FILE", nargs="+", help=source)
        added.set_defaults(output=None, spec=None)
        return added

    encode = command("encode", "fit on a table, or apply a spec to it, and write the encoded rows")
    encode.add_argument("-o", "--output", metavar="FILE", help=_OUTPUT)
    encode.add_argument("--spec", metavar="FILE", help=f"apply this in place of fitting: {_SPEC}")
    encode.add_argument(
        "--unknown", choices=UNKNOWN_POLICIES, default="warn", help="for labels and gaps that the fit never met"
    )
    fit = command("fit", "fit on a table and write the spec")
    fit.add_argument("-o", "--output", metavar="FILE", help="a JSON file (default: print it)")
    describe = command("describe", "show how each column is encoded", f"{_SPEC}; or a table, which is fitted first")
    check = command("check", "compare a table with the fitted rows, and exit with 1 if it has drifted")
    check.add_argument("--spec", metavar="FILE", required=True, help=_SPEC)
    check.add_argument("--columns", metavar="COLUMNS", action="append", help="only these, with commas between")
    decode = command("decode", "turn encoded rows back into the source columns")
    decode.add_argument("-o", "--output", metavar="FILE", help=_OUTPUT)
    decode.add_argument("--spec", metavar="FILE", help=f"{_SPEC} (default: the one inside or beside FILE)")
    _add_export(described("export", "write a spec as an ONNX graph, alone or around a network"))
    for each in (encode, fit, describe):
        _add_fit_flags(each)
    for each in (encode, fit, describe, check, decode):
        _add_read_flags(each)
    return parser


def _add_export(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("spec", metavar="SPEC", help=_SPEC)
    add("-o", "--output", metavar="FILE", required=True, help="an .onnx file")
    add("--network", metavar="FILE", help="an ONNX network that takes X; the graph then ends in decoded predictions")
    add("--no-logits", dest="logits", action="store_false", help="the network gives probabilities")


def _add_fit_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "fitting", f"COLUMNS are separated by commas. Codings: {', '.join(REGISTRY)}; join them with +."
    ).add_argument
    add("-t", "--target", metavar="COLUMNS", action="append", help="what the network predicts")
    add(
        "--preset",
        choices=tuple(PRESETS),
        help="classic (the default), the article digit for digit, or what trains best",
    )
    add("--numeric", metavar="CODING", help="for all numeric features")
    add("--categorical", metavar="CODING", help="for all features with 3 or more levels")
    add("--codings", metavar="COLUMN=CODING", action="append", help="per column: income=minmax,churn=sigmoid")
    add("--kinds", metavar="COLUMN=KIND", action="append", help=f"per column: {', '.join(KINDS)}")
    add("--order", choices=("sorted", "appearance"), help="of the levels (default: sorted)")
    add("--features", metavar="COLUMNS", action="append", help="only these are features; the rest are left out")
    add("--passthrough", metavar="COLUMNS", action="append", help="carried along as they are")
    add("--drop", metavar="COLUMNS", action="append", help="left out")
    add("--time", metavar="COLUMN", help="orders the rows, for a model that will be used on later ones")
    add("--groups", metavar="COLUMN", help="says which rows belong together, for a model to be used on other groups")
    add("--no-groups", dest="groups", action="store_const", const=False, help="the tuned preset is not to guess them")
    add("--max-levels", metavar="N", type=int, help="rarer labels are pooled (default: 64)")
    add("--dtype", choices=("float32", "float64"), help="of the outputs (default: float32)")
    add("--decimal", metavar="MARK", choices=(".", ","), help="a point or a comma, where the numbers do not show it")
    add("--dayfirst", action="store_const", const=True, help="01/02/2024 is in February")
    add("--monthfirst", dest="dayfirst", action="store_const", const=False, help="01/02/2024 is in January")
    add("--formats", metavar="COLUMN=FORMAT", action="append", help="one column's dates: day=%%y-%%m-%%d, or day=excel")
    add("--na-values", metavar="[COLUMN=]VALUES", action="append", help="more that mean missing: depth=-1,unknown")


def _add_read_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--names", metavar="COLUMNS", nargs="+", help="for a file with no header: age,sex,income")
    add("--sep", metavar="CHARACTER", help="the separator, or tab, or space (default: found from the first lines)")
    add("--encoding", default=UTF8, help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--quote", metavar="CHARACTER", default=AUTO, help='around cells, or none if quotes are text (default: ")')
    add("--escape", metavar="CHARACTER", help='a backslash, for a file that writes a quote as \\"')
    add("--header", action=argparse.BooleanOptionalAction, help="whether there is one (default: found from the rows)")
    add("--skip-lines", metavar="LINES", type=_line_numbers, help="left out, counted from 1: 1-3,7")
    add("--skip-footer", metavar="N", type=int, help="rows at the end that are left out, such as a total")
    add("--ragged", action="store_true", help="short rows end in missing values")
    add("--sheet", metavar="NAME", help="of a workbook, or the file in a zip archive")


def _line_numbers(text: str) -> list[int]:
    if not re.fullmatch(r"\d+(-\d+)?(,\d+(-\d+)?)*", text):
        raise argparse.ArgumentTypeError(f"takes numbers such as 1-3,7, not {show(text)}")
    spans = [sorted(map(int, span.split("-"))) for span in text.split(",")]
    return [number for span in spans for number in range(span[0], span[-1] + 1)]


def read_keywords(parsed: argparse.Namespace) -> dict[str, Any]:
    names = parsed.names and (listed(parsed.names, ()) if len(parsed.names) == 1 else parsed.names)
    quote = None if parsed.quote.lower() == "none" else parsed.quote
    flagged = DEFAULTS.keys() - {"storage_options"}  # a secret among the arguments would show in the list of processes
    return {name: getattr(parsed, name) for name in flagged} | {"names": names, "quote": quote}


def given_fit_flags(parsed: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in FIT_KEYWORDS if (value := getattr(parsed, name)) is not None}


def fit_keywords(parsed: argparse.Namespace, columns: Sequence[Hashable]) -> dict[str, Any]:
    """`columns` are the table's, whose names may hold the very commas that separate them in a flag."""
    keywords = given_fit_flags(parsed)
    names = [str(column) for column in columns]
    for option, value in keywords.items():
        if option in ("target", "features", "passthrough", "drop"):
            keywords[option] = listed(value, names)
        elif option in ("numeric", "categorical"):
            keywords[option] = _codings(value)
        elif option in ("codings", "kinds"):
            pairs = _pairs(option, value, names)
            keywords[option] = {name: _codings(choice) if option == "codings" else choice for name, choice in pairs}
        elif option == "formats":  # one to a flag, since a format may hold commas
            keywords[option] = dict(pair for each in value for pair in _pairs(option, [each], names, separator=None))
        elif option == "na_values":
            keywords[option] = _na_values(value, names)
    return keywords


def _na_values(values: Iterable[str], names: Sequence[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for value in values:
        column, equals, markers = value.partition("=")
        for name in [column.strip()] if equals else names:
            found.setdefault(name, []).extend((markers if equals else value).split(","))
    return found


def listed(values: Iterable[str], names: Sequence[str]) -> list[str]:
    return [item.strip() for value in values for item in ([value] if value in names else value.split(","))]


def _pairs(
    option: str, values: Iterable[str], names: Sequence[str], separator: str | None = ","
) -> Iterable[tuple[str, str]]:
    for value in values:
        for pair in [value] if value.rpartition("=")[0] in names or not separator else value.split(separator):
            name, _, choice = pair.rpartition("=")
            if not name:
                raise NnstdError(f"--{option} takes COLUMN={option[:-1].upper()}, not {show(pair)}.")
            yield name.strip(), choice.strip()


def _codings(choice: str) -> list[str]:
    return [name.strip() for name in choice.replace(",", "+").split("+")]
