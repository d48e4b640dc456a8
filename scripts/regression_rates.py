#!/usr/bin/env python3
"""Measures how often `dotbench-report compare` raises a false alarm, and catches a real one.

`record` times the `gate` suite with an unchanged build and, optionally, one whose tuned kernel
really runs longer. `analyse` needs only the recorded folder: it draws comparisons from those two
pools of rounds, and gives the same files to Google Benchmark's compare.py.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "plots"))

from dotbench_report import _text
from dotbench_report._compare.comparison import Comparison, Options, compare
from dotbench_report._model import InputError, group_by
from dotbench_report._pooling import pool
from dotbench_report._reading import read_file, read_files, read_json

COMPARE_PY = Path("/usr/share/benchmark/compare.py")  # from Debian's libbenchmark-tools
COMPARE_PY_ALPHA = 0.05  # its default
LARGE = 2**20
SLOWED_VARIANT = "tuned"  # the only one that dotbench_slowed changes

Document = dict[str, Any]


def schedule(unchanged: int, slowed: int, per_run: int) -> list[tuple[str, int]]:
    """(pool, rounds) for each run, with both pools spread evenly over the whole time."""
    runs = [
        ((start + min(per_run, total - start) / 2) / total, name, min(per_run, total - start))
        for name, total in (("unchanged", unchanged), ("slowed", slowed))
        for start in range(0, total, per_run)
    ]
    return [(name, rounds) for _, name, rounds in sorted(runs)]


def record(arguments: argparse.Namespace) -> None:
    binaries = {"unchanged": arguments.binary, "slowed": arguments.slowed_binary}
    for binary in filter(None, binaries.values()):
        if not binary.is_file():
            raise InputError(f"{binary} does not exist. Build it first.")
    if any(arguments.out.glob("*/*.json")):
        raise InputError(f"{arguments.out} already holds a recording. Name a new folder.")
    slowed = arguments.slowed if arguments.slowed_binary else 0
    runs = schedule(arguments.unchanged, slowed, arguments.rounds_per_run)
    began = time.monotonic()
    for index, (name, rounds) in enumerate(runs, start=1):
        out = arguments.out / name / f"{index:03}.json"
        out.parent.mkdir(parents=True, exist_ok=True)
        command = [binaries[name].absolute(), "run", "--suite", "gate", "--rounds", str(rounds)]
        command += ["--out", out, *arguments.flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.stderr.write(done.stdout + done.stderr)
            raise InputError(f"{binaries[name]} ended with status {done.returncode}.")
        elapsed = time.monotonic() - began
        print(f"{index} of {len(runs)}: {rounds} {name} rounds, {elapsed:.0f} s so far", flush=True)


def read_rounds(folder: Path) -> list[Document]:
    """A document for each finished round, so that a recording that was cut off is still of use."""
    if not any(folder.glob("*.json*")):
        return []
    rounds = []
    for file in read_files(folder):
        if not file.context.get("partial"):
            document = read_json(file.path)
            rows = [row for row in document["benchmarks"] if row["run_type"] == "iteration"]
            by_round = group_by(rows, lambda row: int(row["round"]))
            rounds += [document | {"benchmarks": own} for own in by_round.values()]
    return rounds


def write_side(path: Path, rounds: Sequence[Document]) -> Path:
    context = dict(rounds[0]["context"])
    for flag in ("gpu_busy", "gpu_throttled"):
        context[flag] = any(one["context"].get(flag) for one in rounds)
    rows = [
        row | {"round": number, "repetition_index": number, "samples_us": []}
        for number, one in enumerate(rounds)
        for row in one["benchmarks"]
    ]
    untimed = [row for one in rounds for row in one.get("untimed", [])]
    path.write_text(json.dumps({"context": context, "benchmarks": rows, "untimed": untimed}))
    return path


@dataclass(frozen=True)
class Trial:
    ours: Comparison
    alarms: dict[str, set[str]]  # the rows that each judge calls slower


def trial(old: Sequence[Document], new: Sequence[Document], compare_py: Path | None) -> Trial:
    with tempfile.TemporaryDirectory() as folder:
        paths = write_side(Path(folder, "old.json"), old), write_side(Path(folder, "new.json"), new)
        ours = compare(pool([read_file(paths[0])]), pool([read_file(paths[1])]), Options())
        alarms = {"dotbench-report": {c.result.name for c in ours.changes if c.kind == "slower"}}
        if compare_py:
            # It has no verdict of its own, and it gets the same exemption for the controls.
            p = compare_py_p_values(compare_py, *paths)
            significant = [
                timing
                for timing in ours.timings
                if not timing.new.variant.is_control
                and p.get(timing.new.name, 1) < COMPARE_PY_ALPHA
            ]
            for judge, limit in (("", 1), (", past 3%", 1 + ours.options.threshold)):
                slower = {t.new.name for t in significant if t.new.time > limit * t.old.time}
                alarms[f"compare.py, p < {COMPARE_PY_ALPHA}{judge}"] = slower
    return Trial(ours, alarms)


def compare_py_p_values(script: Path, old: Path, new: Path) -> dict[str, float]:
    dump = old.with_name("dump.json")
    command: list[str | Path] = [sys.executable, "-B", script, "--dump_to_json", dump]
    done = subprocess.run([*command, "benchmarks", old, new], capture_output=True, check=False)
    if done.returncode != 0:
        raise InputError(f"{script} failed: {done.stderr.decode(errors='replace')[-500:]}")
    rows = json.loads(dump.read_text())
    return {row["name"]: row["utest"]["time_pvalue"] for row in rows if row["utest"]}


def false_alarms(trials: list[Trial]) -> Iterator[str]:
    yield "## A build against itself"
    rows = [
        [judge, f"{sum(bool(t.alarms[judge]) for t in trials)} of {len(trials)}"]
        for judge in trials[0].alarms
    ]
    yield _text.markdown_table(["Judge", "Comparisons with a false slowdown"], rows)
    yield summary(trials)


def detections(trials: list[Trial], whole_pools: Comparison) -> Iterator[str]:
    yield "## Against the slowed build"
    judges = list(trials[0].alarms)
    slowed = [t for t in whole_pools.timings if t.new.variant.name == SLOWED_VARIANT]
    large = {t.new.name for t in slowed if t.new.case.n >= LARGE}
    rows = [
        [
            judge,
            f"{sum(bool(t.alarms[judge] & large) for t in trials)} of {len(trials)}",
            f"{sum(len(t.alarms[judge] & large) for t in trials)} of {len(trials) * len(large)}",
        ]
        for judge in judges
    ]
    yield _text.markdown_table(["Judge", "Comparisons that caught it at n ≥ 2²⁰", "Cases"], rows)
    yield summary(trials)
    yield f"For each case, the slowdown over the whole pools and the catches out of {len(trials)}:"
    rows = [
        [
            timing.new.name,
            f"{timing.ratio - 1:+.1%}",
            " to ".join(f"{end - 1:+.1%}" for end in timing.interval or ()),
            *(str(sum(timing.new.name in t.alarms[judge] for t in trials)) for judge in judges),
        ]
        for timing in sorted(slowed, key=lambda timing: (timing.new.case.n, timing.new.name))
    ]
    yield _text.markdown_table(["Case", "Measured", "99% interval", *judges], rows)


def summary(trials: list[Trial]) -> str:
    statuses = sorted(Counter(trial.ours.status for trial in trials).items())
    undecided = statistics.median(len(trial.ours.undecided) for trial in trials)
    return (
        f"dotbench-report ended with {_text.listing(f'status {s} in {n}' for s, n in statuses)}. "
        f"A median of {undecided:g} of its {len(trials[0].ours.timings)} rows stayed undecided."
    )


def analyse(arguments: argparse.Namespace) -> None:
    unchanged, slowed = (read_rounds(arguments.folder / name) for name in ("unchanged", "slowed"))
    side, draws = arguments.rounds, range(arguments.comparisons)
    if len(unchanged) < 2 * side or 0 < len(slowed) < side:
        raise InputError(
            f"{side} rounds a side take {2 * side} unchanged and {side} slowed ones, and "
            f"{arguments.folder} holds {len(unchanged)} and {len(slowed)}."
        )
    compare_py = arguments.compare_py if arguments.compare_py.is_file() else None
    rng = random.Random(arguments.seed)
    device = _text.markdown(str(unchanged[0]["context"].get("device")))
    parts = [
        f"{device}: {len(draws)} comparisons of "
        f"{side} rounds a side, drawn at random from {len(unchanged)} unchanged and {len(slowed)} "
        "slowed rounds. The two sides of a comparison share no round, but the comparisons overlap, "
        "so they are not independent. Random draws stand for builds that run in alternation."
    ]
    if not compare_py:
        parts.append(f"{arguments.compare_py} is missing (Debian: libbenchmark-tools).")
    samples = (rng.sample(unchanged, 2 * side) for _ in draws)
    parts += false_alarms([trial(both[:side], both[side:], compare_py) for both in samples])
    if slowed:
        sides = ((rng.sample(unchanged, side), rng.sample(slowed, side)) for _ in draws)
        trials = [trial(old, new, compare_py) for old, new in sides]
        parts += detections(trials, trial(unchanged, slowed, None).ours)
    print("\n\n".join(parts))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="record|analyse")
    recorder = commands.add_parser("record", help="time the pools of rounds")
    recorder.set_defaults(command=record)
    recorder.add_argument("--binary", type=Path, default=Path("build/dotbench"))
    recorder.add_argument("--slowed-binary", type=Path, help="the target dotbench_slowed")
    recorder.add_argument("--out", type=Path, required=True, metavar="DIR")
    recorder.add_argument("--unchanged", type=positive, default=60, metavar="ROUNDS")
    recorder.add_argument("--slowed", type=positive, default=30, metavar="ROUNDS")
    text = "rounds for each start of a binary; each still has a process of its own"
    recorder.add_argument("--rounds-per-run", type=positive, default=5, metavar="N", help=text)
    recorder.add_argument("flags", nargs="*", help="after --, more flags for `dotbench run`")
    analyser = commands.add_parser("analyse", help="print the rates as Markdown")
    analyser.set_defaults(command=analyse)
    analyser.add_argument("folder", type=Path, metavar="DIR")
    analyser.add_argument("--comparisons", type=positive, default=20)
    analyser.add_argument("--rounds", type=positive, default=10, help="on each side")
    analyser.add_argument("--seed", type=int, default=1)
    analyser.add_argument("--compare-py", type=Path, default=COMPARE_PY, metavar="FILE")
    arguments = parser.parse_args()
    try:
        arguments.command(arguments)
    except (InputError, OSError) as error:
        print(f"regression_rates.py: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
