"""`regression_rates.py analyse`: runs the procedure of `--against` on resampled rounds."""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import nnls

from dotbench_report import _terminal, _text
from dotbench_report._against.procedure import FIRST_ROUNDS, TIME_BUDGET, Rounds
from dotbench_report._compare.comparison import Comparison, Options, compare
from dotbench_report._compare.timing import Timing
from dotbench_report._model import InputError, ResultFile, Run
from dotbench_report._pooling import pool
from dotbench_report._reading import read_file

COMPARE_PY_ALPHA = 0.05  # its default
LARGE = 2**20
SLOWED_VARIANT = "tuned"  # the only one that dotbench_slowed changes


@dataclass(frozen=True)
class Recording:
    pools: dict[str, list[ResultFile]]
    costs: list[float]  # seconds, for each of `work`

    @staticmethod
    def work(rounds: float, rows: float) -> list[float]:
        return [1, rounds, rows, rounds * rows]

    @staticmethod
    def read(folder: Path) -> "Recording":
        pools = {}
        for name in ("unchanged", "slowed"):
            files = map(read_file, sorted((folder / name).glob("[!.]*.json")))
            pools[name] = [file for file in files if not file.context.get("partial")]
        if not pools["unchanged"]:
            raise InputError(f"{folder} holds no complete run. Fill it with `record`.")
        with (folder / "seconds.csv").open() as log:
            runs = list(csv.reader(log))
        work = [Recording.work(int(rounds), int(rows)) for rounds, rows, _ in runs]
        costs, _ = nnls(np.array(work), np.array([float(seconds) for *_, seconds in runs]))
        return Recording(pools, costs.tolist())

    def seconds(self, rounds: int, rows: int) -> float:
        return float(np.dot(self.costs, self.work(rounds, rows)))

    def draw(self, name: str, rounds: int, rows: Sequence[str], rng: random.Random) -> ResultFile:
        """Takes rounds from one recorded run where it can, to keep whatever they have in common."""
        drawn, wanted = replace(self.pools[name][0], rows=[], round_of_row=[]), set(rows)
        done = 0
        while done < rounds:
            file = rng.choice(self.pools[name])
            numbers = sorted(set(file.round_of_row))
            chosen = rng.sample(numbers, min(rounds - done, len(numbers)))
            renumbered = {number: done + index for index, number in enumerate(chosen)}
            for row, number in zip(file.rows, file.round_of_row, strict=True):
                if number in renumbered and (not wanted or row.name in wanted):
                    drawn.rows.append(row)
                    drawn.round_of_row.append(renumbered[number])
            done += len(chosen)
        return drawn


@dataclass(frozen=True)
class Trial:
    status: int
    slower: set[str]
    undecided: Counter[str]  # rows, by variant
    rows: int
    seconds: float
    by_compare_py: set[str] | None


def replay(
    recording: Recording, new: str, threshold: float, arguments: argparse.Namespace
) -> list[Trial]:
    """Comparisons of the unchanged pool with the pool `new`."""
    rng = random.Random(f"{arguments.seed} {new} {threshold}")

    def timer(side: str, rounds: int, rows: Sequence[str]) -> tuple[ResultFile, float]:
        file = recording.draw(new if side == "new" else "unchanged", rounds, rows, rng)
        return file, recording.seconds(rounds, len({row.name for row in file.rows}))

    trials = []
    for _ in range(arguments.comparisons):
        rounds = Rounds(timer, arguments.time_budget)
        rounds.record(arguments.rounds, Options(threshold))
        ours = rounds.compare(Options(threshold))
        slower = {change.result.name for change in ours.changes if change.kind == "slower"}
        undecided = Counter(timing.new.variant.name for timing in ours.undecided)
        theirs = ask_compare_py(arguments.compare_py, ours) if arguments.compare_py else None
        trials.append(
            Trial(ours.status, slower, undecided, len(ours.timings), rounds.seconds, theirs)
        )
    return trials


def ask_compare_py(script: Path, ours: Comparison) -> set[str]:
    """The candidates that are significant to it on the first look's rounds, and past the threshold.

    It has no correction for further looks, and no verdict of its own.
    """
    runs = [pool([file for file in run.files if file.look == 1]) for run in (ours.old, ours.new)]
    with tempfile.TemporaryDirectory() as folder:
        old, new, dump = (Path(folder, f"{name}.json") for name in ("old", "new", "dump"))
        old.write_text(as_google_benchmark(runs[0]))
        new.write_text(as_google_benchmark(runs[1]))
        command: list[str | Path] = [sys.executable, "-B", script, "--dump_to_json", dump]
        done = subprocess.run([*command, "benchmarks", old, new], capture_output=True, check=False)
        if done.returncode != 0:
            raise InputError(f"{script} failed: {done.stderr.decode(errors='replace')[-500:]}")
        rows = json.loads(dump.read_text())
    p = {row["name"]: row["utest"]["time_pvalue"] for row in rows if row["utest"]}
    limits = {result.name: (1 + ours.options.threshold) * result.time for result in runs[0].timed}
    return {
        result.name
        for result in runs[1].timed
        if not result.variant.is_control
        and p.get(result.name, 1) < COMPARE_PY_ALPHA
        and result.time > limits[result.name]
    }


def as_google_benchmark(run: Run) -> str:
    rows = [
        {"name": result.name, "real_time": time, "cpu_time": time, "time_unit": "us"}
        for result in run.timed
        for time in result.round_times
    ]
    return json.dumps({"context": {}, "benchmarks": rows})


def rates(same: list[Trial], slowed: list[Trial], large: set[str]) -> Iterator[tuple[str, str]]:
    def how_many(outcomes: Sequence[object]) -> str:
        return f"{sum(map(bool, outcomes)):,} of {len(outcomes):,}"

    shares = [trial.undecided.total() / trial.rows for trial in same]
    variants = sum((trial.undecided for trial in same), Counter[str]()).most_common(3)
    yield "Rows undecided, mean (worst)", f"{fmean(shares):.1%} ({max(shares):.1%})"
    yield "Their variants", ", ".join(f"{name} {n / len(same):.1f}" for name, n in variants)
    yield "False alarms", how_many([trial.status == 1 for trial in same])
    yield "Status 3 on an unchanged build", how_many([trial.status == 3 for trial in same])
    seconds = [trial.seconds for trial in same]
    yield "Seconds of timing, mean (worst)", f"{fmean(seconds):.0f} ({max(seconds):.0f})"
    if slowed:
        yield "Slowdown caught at n ≥ 2²⁰", how_many([trial.slower & large for trial in slowed])
        yield "Its rows caught", how_many([row in t.slower for t in slowed for row in large])
    if same[0].by_compare_py is not None:
        yield "compare.py: false alarms", how_many([trial.by_compare_py for trial in same])
        if slowed:
            caught = [large.intersection(trial.by_compare_py or ()) for trial in slowed]
            yield "compare.py: slowdown caught", how_many(caught)


def planted_slowdowns(recording: Recording) -> list[Timing]:
    if not recording.pools["slowed"]:
        return []
    whole = compare(pool(recording.pools["unchanged"]), pool(recording.pools["slowed"]), Options())
    slowed = (timing for timing in whole.timings if timing.new.variant.name == SLOWED_VARIANT)
    return [timing for timing in slowed if timing.new.case.n >= LARGE]


def analyse(arguments: argparse.Namespace) -> None:
    arguments.rounds = arguments.rounds or FIRST_ROUNDS
    if arguments.time_budget is None:
        arguments.time_budget = TIME_BUDGET
    recording = Recording.read(arguments.folder)
    planted = planted_slowdowns(recording)
    whole = pool(recording.pools["unchanged"])
    unchanged, slowed = (
        sum(len(set(file.round_of_row)) for file in files) for files in recording.pools.values()
    )
    one, turn = (recording.seconds(rounds, len(whole.timed)) for rounds in (1, 10))
    parts = [
        f"{_text.markdown(whole.fact('device'))}, {len(whole.timed)} rows: each comparison is "
        f"resampled, with replacement, from {unchanged} unchanged and {slowed} slowed rounds, so "
        f"the comparisons overlap. Its budget of {arguments.time_budget:g} s is counted by a fit "
        f"to the recording: {one:.1f} s for a run of one round, {turn:.1f} s for ten."
    ]
    for percent in arguments.threshold or (3, 2):
        same = replay(recording, "unchanged", percent / 100, arguments)
        other = replay(recording, "slowed", percent / 100, arguments) if planted else []
        rows = rates(same, other, {timing.new.name for timing in planted})
        parts.append(_text.markdown_table([f"At --threshold {percent:g}", "Result"], rows))
    if planted:
        slowdowns = [(timing.new.name, f"{timing.ratio - 1:+.1%}") for timing in planted]
        parts.append(_text.markdown_table(["Row", "Slowdown over the whole pools"], slowdowns))
    _terminal.show("\n\n".join(parts))
