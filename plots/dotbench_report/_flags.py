"""The flags of `dotbench-report`, and their help."""

import argparse
import math
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

from ._model import InputError
from ._text import printable

_INCHES = {"in": 1.0, "cm": 1 / 2.54, "mm": 1 / 25.4}


class _Once(argparse.Action):
    """Stores a flag's value, where argparse would let a second one replace it."""

    def __call__(
        self, parser: argparse.ArgumentParser, found: argparse.Namespace, value: Any, _: Any = None
    ) -> None:
        if vars(found).setdefault(f"first {self.dest}", value) != value:
            raise argparse.ArgumentError(self, "it takes one value, and was given two")
        setattr(found, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


_ABOUT = """\
Reads the result files of `dotbench run`. `dotbench render`, `dotbench compare` and
`dotbench history` run this program."""
_EXAMPLES = """\
examples:
  dotbench render results.json --plot summary --out report
  dotbench compare old.json new.json
  dotbench history runs --variant tuned

Each command lists its flags with --help."""
_RENDER_EXAMPLES = """\
examples:
  dotbench render results.json --plot summary --out report
  dotbench render results.json --plot all_time --type f32 --format pdf --width 170mm --out paper
  dotbench render h100.json h200.json --label H100,H200 --out both"""
_COMPARE_EXAMPLES = """\
examples:
  dotbench compare old.json new.json
  dotbench compare old/ new/ --threshold 5 --ignore 'cpu_*' --out verdict

Exit status: 0 pass, 1 regression, 2 unusable input, 3 too little evidence."""
_HISTORY_EXAMPLES = """\
example:
  dotbench history runs --variant tuned --case 'f32/n=65536/*cold'"""


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="dotbench-report", description=_ABOUT, epilog=_EXAMPLES)
    parser.add_argument("--version", action="version", version=f"%(prog)s {_version()}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="render|compare|history"
    )

    def command(name: str, usage: str, purpose: str, examples: str) -> argparse.ArgumentParser:
        made: argparse.ArgumentParser = commands.add_parser(
            name,
            prog=f"dotbench {name}",
            usage=f"%(prog)s {usage} [FLAG]..",
            help=purpose,
            description=f"{purpose.capitalize()}.",
            epilog=examples,
            add_help=False,
        )
        made.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)
        return made

    purpose = "draw the plots, and write report.html, report.md and results.csv"
    _add_render_flags(command("render", "RESULTS.. --out DIR", purpose, _RENDER_EXAMPLES))
    purpose = "find what became slower, wrong or less accurate between two runs"
    _add_compare_flags(command("compare", "OLD NEW", purpose, _COMPARE_EXAMPLES))
    purpose = "plot times across stored runs, and mark where they changed"
    _add_history_flags(command("history", "DIR", purpose, _HISTORY_EXAMPLES))
    return parser


def _add_render_flags(parser: argparse.ArgumentParser) -> None:
    common = parser.add_argument_group("common")
    text = "result files (.json or .json.gz), folders of them, or one tree from `dotbench reveal`"
    common.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help=text)
    text = "where to write; only files that dotbench made are replaced"
    common.add_argument("--out", required=True, type=Path, metavar="DIR", help=text)
    text = (
        "only these plots, such as all_time,all_stride,all_error; `summary` is one picture of "
        "each main plot (default: every view of every plot)"
    )
    _add_list(common, "--plot", text)
    _add_selection(common)

    several = parser.add_argument_group("several files")
    text = "a name for each file, or one for all; files of one name are pooled into one run"
    _add_list(several, "--label", text)

    figures = parser.add_argument_group("figures for a paper")
    text = "what to write beside report.html: png, svg, pdf, csv, md (default: all but pdf)"
    _add_list(figures, "--format", text)
    text = "of each figure, as 3.4in, 85mm or 8.5cm; a PNG then has 300 dpi (default: 11in)"
    figures.add_argument("--width", type=_inches, help=text)
    text = "of the labels, in points (default: 9)"
    figures.add_argument("--font-size", type=_points, metavar="PT", help=text)
    text = "replaces each figure's title; '' leaves the heading out"
    figures.add_argument("--title", type=printable, help=text)


def _add_compare_flags(parser: argparse.ArgumentParser) -> None:
    common = parser.add_argument_group("common")
    for side in ("old", "new"):
        text = "a result file, or a folder of them whose rounds are pooled"
        common.add_argument(side, type=Path, metavar=side.upper(), help=text)
    _add_threshold(common)
    text = "also write comparison.md, .json, .png and .svg there"
    common.add_argument("--out", type=Path, metavar="DIR", help=text)

    rules = parser.add_argument_group("what counts")
    _add_patterns(rules, "--ignore", "leave out the rows")
    rules.add_argument("--strict", action="store_true", help="an undecided case gives status 3")
    text = "compare runs from two different GPUs or CPUs"
    rules.add_argument("--allow-different-devices", action="store_true", help=text)


def _add_history_flags(parser: argparse.ArgumentParser) -> None:
    common = parser.add_argument_group("common")
    common.add_argument("directory", type=Path, metavar="DIR", help="holds the result files")
    _add_selection(common)
    _add_patterns(common, "--case", "follow only the rows")
    _add_threshold(common)

    output = parser.add_argument_group("the plot")
    output.add_argument("--out", type=Path, metavar="DIR", help="where to write (default: DIR)")
    _add_list(output, "--format", "png, svg or pdf (default: png,svg)")


def _add_selection(group: argparse._ArgumentGroup) -> None:
    _add_list(group, "--variant", "only these variants, by name, by a sweep's name or with * and ?")
    _add_list(group, "--type", "only these types, such as f32,f64")


def _add_threshold(group: argparse._ArgumentGroup) -> None:
    text = "the smallest change in time that counts, in percent (default: 3)"
    group.add_argument("--threshold", type=_percent, default=0.03, metavar="PCT", help=text)


def _add_list(group: argparse._ArgumentGroup, flag: str, text: str) -> None:
    def names(value: str) -> list[str]:
        return [name.strip() for name in value.split(",")]

    group.add_argument(flag, action="extend", type=names, default=[], metavar="A,B", help=text)


def _add_patterns(group: argparse._ArgumentGroup, flag: str, action: str) -> None:
    text = f"{action} whose name contains PATTERN, with * and ? as wildcards; may repeat"
    group.add_argument(flag, action="append", default=[], metavar="PATTERN", help=text)


def _number(text: str, unit: str) -> float:
    try:
        return float(text.removesuffix(unit))
    except ValueError:
        return math.nan


def _percent(text: str) -> float:
    if not 0 <= (value := _number(text, "%")) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a percentage, such as 3 or 2.5")
    return value / 100


def _inches(text: str) -> float:
    unit = text[-2:] if text[-2:] in _INCHES else "in"
    if not 1 <= (value := _number(text, unit) * _INCHES[unit]) <= 30:
        raise argparse.ArgumentTypeError(
            f"{text} is not a width from 1 to 30 inches, such as 3.4in, 85mm or 8.5cm"
        )
    return value


def _points(text: str) -> float:
    if not 4 <= (value := _number(text, "pt")) <= 40:
        raise argparse.ArgumentTypeError(f"{text} is not a font size from 4 to 40 points")
    return value


def _version() -> str:
    try:
        return metadata.version("dotbench")
    except metadata.PackageNotFoundError:
        return "(not installed: running from a checkout)"
