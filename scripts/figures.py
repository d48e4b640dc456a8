#!/usr/bin/env python3
"""Prints the project's speed goals beside what result files measured, as Markdown.

Times are medians over rounds, with a cold cache and uniform data unless a goal says otherwise.
Geometric means run over the powers of four in their range. Each goal is read from its own suite,
and no figure mixes two files.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "plots"))

from dotbench_report import _text
from dotbench_report._model import InputError, Run, group_by
from dotbench_report._pooling import pool
from dotbench_report._reading import read_files
from dotbench_report._sweeps import by_type
from speed_goals import GOALS_OF_SUITE, VECTOR_GOALS, Figure, cost_figures, find, is_behind, races

TABLES = (
    ("read", "cublas", "cub", "tuned", "exact"),
    ("cpu_read", "openblas", "cpu_tuned", "cpu_exact"),
)


def goal_table(figures: list[Figure]) -> str:
    def row(figure: Figure) -> list[str]:
        digits = {"×": 3, " GiB": 2}.get(figure.unit, 0)
        target = f"{'≥' if figure.at_least else '≤'} {figure.target:g}{figure.unit}"
        measured = f"{figure.value:.{digits}f}{figure.unit}"
        return [figure.goal, figure.case, measured, target, figure.verdict]

    by_goal = group_by(figures, lambda figure: figure.goal)
    rows = [row(figure) for own in by_goal.values() for figure in own]
    return _text.markdown_table(["Figure", "Case", "Measured", "Target", "Met"], rows)


def loss_table(run: Run) -> Iterator[str]:
    rows = [
        [tuned.case.id, f"{tuned.time:.2f}", vendor.variant.name, f"{vendor.time:.2f}"]
        for tuned, vendor in races(run)
        if is_behind(tuned, vendor)
    ]
    if rows:
        yield _text.markdown_table(
            ["Where tuned is behind", "tuned (µs)", "Peer", "Peer (µs)"], rows
        )


def time_tables(run: Run, tables: Sequence[Sequence[str]]) -> Iterator[str]:
    for variants in tables:
        results = [result for variant in variants for result in find(run, variant)]
        for name, typed in by_type(results).items():
            times = {(result.case.n, result.variant.name): result.time for result in typed}
            rows = [
                [
                    _text.size(n),
                    *(f"{times[n, v]:.2f}" if (n, v) in times else "" for v in variants),
                ]
                for n in sorted({n for n, _ in times})
            ]
            yield _text.markdown_table([f"{name}, n", *(f"{v} (µs)" for v in variants)], rows)


def report(runs: Sequence[Run], brief: bool) -> Iterator[str]:
    nothing = Run("", [], [])
    missing = [f.goal for goals in GOALS_OF_SUITE.values() for goal in goals for f in goal(nothing)]
    for run in runs:
        goals = GOALS_OF_SUITE.get(run.fact("suite"), ())
        figures = [f for goal in (*goals, cost_figures) for f in goal(run) if f.value is not None]
        missing = [goal for goal in missing if all(goal != figure.goal for figure in figures)]
        yield "## " + _text.markdown(f"{run.fact('suite')} on {run.fact('device')}")
        facts = [f"Commit {run.fact('commit')}", f"rounds: {run.fact('rounds')}"]
        facts += [flag for flag in ("partial", "gpu_busy", "gpu_throttled") if run.flag(flag)]
        facts += [_text.count(sum(result.failed for result in run.results), "failed result")]
        yield _text.markdown(", ".join(facts) + ".")
        if figures:
            yield goal_table(figures)
        if goals == VECTOR_GOALS:
            yield from loss_table(run)
        if goals == VECTOR_GOALS or not brief:
            yield from time_tables(run, TABLES[:1] if brief else TABLES)
    if missing:
        yield "## Not measured by these files"
        yield "\n".join(f"- {_text.markdown(goal)}" for goal in dict.fromkeys(missing))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="result files, or folders of them")
    text = "of the tables by size, only those of the default suite on the GPU"
    parser.add_argument("--brief", action="store_true", help=text)
    arguments = parser.parse_args()
    try:
        runs = [pool([file]) for path in arguments.results for file in read_files(path)]
    except InputError as error:
        print(f"figures.py: {error}", file=sys.stderr)
        return 2
    print("\n\n".join(report(runs, arguments.brief)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
