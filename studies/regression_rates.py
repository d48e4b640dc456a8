#!/usr/bin/env python3
"""Measures how often a comparison stays undecided, misses a slowdown or invents one.

`runs` compares stored runs of the same kernels with each other, as `dotbench compare` does.

The other two commands measure `run_bench.sh --against`.
`record` times the `gate` suite with an unchanged build and, optionally, one whose tuned kernel
really runs longer. `analyse` needs only the recorded folder: it runs the procedure of `--against`
many times, with rounds drawn from those two pools in place of the programs.
"""

import argparse
import itertools
import sys
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "plots"))

from dotbench_report import _terminal, _text
from dotbench_report._against.programs import time_rounds
from dotbench_report._model import InputError, ResultFile
from dotbench_report._pooling import pool
from dotbench_report._reading import read_file


def record(arguments: argparse.Namespace) -> None:
    builds = {"unchanged": arguments.binary, "slowed": arguments.slowed_binary}
    for binary in filter(None, builds.values()):
        if not binary.is_file():
            raise InputError(f"{binary} does not exist. Build it first.")
    if any(arguments.out.glob("*/*.json")):
        raise InputError(f"{arguments.out} already holds a recording. Name a new folder.")
    builds["cost"] = arguments.binary
    flags = ["--suite", "gate", *arguments.flags]
    spent: list[float] = []

    def run(name: str, rounds: int, rows: Sequence[str] = ()) -> ResultFile:
        out = arguments.out / name / f"{len(spent) + 1:03}.json"
        out.parent.mkdir(parents=True, exist_ok=True)
        status, seconds = time_rounds(builds[name], flags, rounds, rows, out)
        if status:
            raise InputError(f"a result of {builds[name]} failed: see {out.with_suffix('.log')}.")
        spent.append(seconds)
        file = read_file(out)
        with (arguments.out / "seconds.csv").open("a") as log:
            print(rounds, len(pool([file]).timed), f"{seconds:.3f}", sep=",", file=log)
        _terminal.show(f"{name}: {_text.count(rounds, 'round')}, {sum(spent):.0f} s so far")
        return file

    # These tell the cost of a start from that of a round and of a row.
    one_row = [run("cost", 1).rows[0].name]
    run("cost", 1, one_row)
    run("cost", arguments.rounds_per_run, one_row)
    # Both sides of a build against itself come from the unchanged pool, so it gets more.
    names = ["unchanged", "slowed", "unchanged"] if arguments.slowed_binary else ["unchanged"]
    for name in itertools.islice(itertools.cycle(names), arguments.runs):
        if sum(spent) + max(spent) > arguments.seconds:
            break
        run(name, arguments.rounds_per_run)


def analyse(arguments: argparse.Namespace) -> None:
    # Imported here, so that `record` runs on a machine with no more than Python itself.
    import regression_replay

    regression_replay.analyse(arguments)


def compare_runs(arguments: argparse.Namespace) -> None:
    import regression_runs

    regression_runs.analyse(arguments)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="runs|record|analyse")
    comparer = commands.add_parser("runs", help="print the rates between stored runs")
    comparer.set_defaults(command=compare_runs)
    comparer.add_argument("files", type=Path, nargs="+", metavar="FILE")
    comparer.add_argument("--comparisons", type=positive, default=60, help="for each rate")
    comparer.add_argument("--seed", type=int, default=1)
    recorder = commands.add_parser("record", help="time the pools of rounds")
    recorder.set_defaults(command=record)
    recorder.add_argument("--binary", type=Path, default=Path("build/dotbench"))
    recorder.add_argument("--slowed-binary", type=Path, help="the target dotbench_slowed")
    recorder.add_argument("--out", type=Path, required=True, metavar="DIR")
    recorder.add_argument("--seconds", type=positive, default=240, help="the time limit")
    recorder.add_argument("--runs", type=positive, metavar="N", help="stop after this many runs")
    text = "rounds for each start of a binary; each still has a process of its own"
    recorder.add_argument("--rounds-per-run", type=positive, default=10, help=text)
    recorder.add_argument("flags", nargs="*", help="after --, more flags for `dotbench run`")
    analyser = commands.add_parser("analyse", help="print the rates as Markdown")
    analyser.set_defaults(command=analyse)
    analyser.add_argument("folder", type=Path, metavar="DIR")
    analyser.add_argument("--comparisons", type=positive, default=200, help="for each rate")
    analyser.add_argument("--rounds", type=positive, help="in the first look")
    analyser.add_argument("--time-budget", type=float, metavar="S", help="as for run_bench.sh")
    text = "in percent; may repeat (default: 3 and 2)"
    analyser.add_argument("--threshold", type=float, action="append", metavar="PCT", help=text)
    analyser.add_argument("--seed", type=int, default=1)
    text = "also ask Google Benchmark's script, such as /usr/share/benchmark/compare.py"
    analyser.add_argument("--compare-py", type=Path, metavar="FILE", help=text)
    arguments = parser.parse_args()
    try:
        arguments.command(arguments)
    except (InputError, OSError) as error:
        _terminal.say(f"regression_rates.py: {error}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
