"""The `dotbench-report` command. Each subcommand imports only the libraries that it needs."""

import argparse
import contextlib
import io
import os
from collections.abc import Sequence

from . import _terminal
from ._flags import make_parser
from ._model import InputError
from ._paths import short_names
from ._text import printable

__all__ = ["main"]

_FORMATS = ("png", "svg", "pdf", "csv", "md", "html")
_DEFAULT_FORMATS = ("png", "svg", "csv", "md")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit status. That is 1 only for a regression."""
    if argv is None:
        # NumPy's BLAS maps memory for each core, and exits with status 1 where it gets none.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return 130
    except (InputError, OSError) as error:
        cause = str(error)
    except MemoryError:
        cause = "these results do not fit in memory. Give fewer or smaller files."
    except Exception as error:
        cause = f"an unforeseen failure stopped it: {type(error).__name__}: {error}"
    _terminal.say(f"dotbench-report: {printable(cause)}")
    return 2


def _run(argv: Sequence[str] | None) -> int:
    try:
        # argparse prints --help and --version itself, and would pass over a failed write.
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            arguments = make_parser().parse_args(argv)
    except SystemExit:
        _terminal.show(printed.getvalue().rstrip())
        return 0
    commands = {"render": _render, "compare": _compare, "history": _history}
    return commands[arguments.command](arguments)


def _render(arguments: argparse.Namespace) -> int:
    from ._charts.catalog import PLOTS, SUMMARY
    from ._charts.drawing import FigureOptions
    from ._loading import read_json
    from ._reading import interpret, read_files
    from ._render import image_formats, render, runs_of, select
    from ._trees import is_tree, render_tree

    _check_names("--plot", arguments.plot, [*PLOTS, SUMMARY])
    _check_names("--format", arguments.format, _FORMATS)
    options = FigureOptions(arguments.width, arguments.font_size, arguments.title)
    first, *others = arguments.results
    if others or first.is_dir():
        files = read_files(*arguments.results)
    elif is_tree(document := read_json(first)):
        for flag in ("plot", "label", "variant", "type"):
            if getattr(arguments, flag):
                raise InputError(
                    f"--{flag} is for results, and {first} holds an order of addition."
                )
        formats = image_formats(arguments.format) or image_formats(_DEFAULT_FORMATS)
        drawn = render_tree(first, document, arguments.out, formats, options)
        _terminal.show("\n".join(map(str, drawn)))
        return 0
    else:
        files = [interpret(first, document)]
    runs = runs_of(files, arguments.label)
    runs = select(runs, arguments.type, arguments.variant)
    formats = arguments.format or list(_DEFAULT_FORMATS)
    page = render(runs, arguments.out, arguments.plot, formats, options)
    _terminal.show(f"Report: {page}")
    return 0


def _compare(arguments: argparse.Namespace) -> int:
    from ._compare import output
    from ._compare.comparison import Options, compare
    from ._pooling import pool_one_build
    from ._reading import read_files

    sides = arguments.old, arguments.new
    old, new = (pool_one_build(read_files(path), short_names(sides)[path]) for path in sides)
    options = Options(
        threshold=arguments.threshold,
        strict=arguments.strict,
        ignore=arguments.ignore,
        allow_different_devices=arguments.allow_different_devices,
    )
    comparison = compare(old, new, options)
    if arguments.out:
        output.save(comparison, arguments.out)
    _terminal.show(output.as_text(comparison))
    return comparison.status


def _history(arguments: argparse.Namespace) -> int:
    from . import _history
    from ._render import IMAGE_FORMATS, select

    _check_names("--format", arguments.format, IMAGE_FORMATS)
    runs = _history.load(arguments.directory)
    runs = select(runs, arguments.type, arguments.variant)
    tracks = _history.follow(runs, arguments.case, arguments.threshold)
    out = arguments.out or arguments.directory
    _terminal.show(_history.report(runs, tracks, out, arguments.format or ("png", "svg")))
    return 0


def _check_names(flag: str, given: Sequence[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"{flag} {name} is unknown. Choose from: {', '.join(known)}.")
