"""Fills OUT/old and OUT/new, and prints the log's name if the new build failed a round."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from .. import _files, _terminal, _text
from .._compare.comparison import Options
from .._loading import read_json
from .._model import InputError, ResultFile
from .._reading import read_file
from .procedure import FIRST_ROUNDS, TIME_BUDGET, Rounds
from .programs import time_rounds


def _record(arguments: argparse.Namespace) -> None:
    done = {"old": 0, "new": 0}
    findings: list[str] = []

    def timer(side: str, count: int, rows: Sequence[str]) -> tuple[ResultFile, float]:
        first = done[side] + 1
        done[side] += count
        which = f"round {first}" if count == 1 else f"rounds {first} to {done[side]}"
        extent = f"for {_text.count(len(rows), 'undecided row')}" if rows else f"of {first_rounds}"
        _terminal.say(f"dotbench: {which} {extent}, {side} build")
        out = arguments.out / side / f"round-{first:03}.json"
        status, seconds = time_rounds(getattr(arguments, side), arguments.flags, count, rows, out)
        if status and side == "new":
            findings.append(out.with_suffix(".log").name)
        return read_file(out), seconds

    first_rounds = arguments.rounds or FIRST_ROUNDS
    budget = arguments.time_budget
    if budget is None:
        budget = 0 if arguments.rounds else TIME_BUDGET
    rounds = Rounds(timer, budget)
    threshold = float(arguments.threshold.removesuffix("%")) / 100
    rounds.record(first_rounds, Options(threshold, ignore=arguments.ignore))
    # With its look in each file, `compare` gives the same verdicts on these folders at any time.
    for file in (file for files in rounds.files.values() for file in files):
        document = read_json(file.path)
        document["context"] |= {
            key: file.context[key] for key in ("dotbench_look", "dotbench_alpha_share")
        }
        _files.write(file.path, json.dumps(document) + "\n")
    if findings:
        _terminal.show(findings[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("old", "new", "out"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--time-budget", type=float)
    parser.add_argument("--threshold", default=str(100 * Options.threshold))
    parser.add_argument("--ignore", action="append", default=[])
    parser.add_argument("--strict", action="store_true", help="changes nothing that is timed")
    parser.add_argument("flags", nargs="*", help="after --, for `dotbench run`")
    try:
        _record(parser.parse_args())
    except (InputError, OSError) as error:
        _terminal.say(f"dotbench: {_text.printable(str(error))}")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
