#!/usr/bin/env python3
"""Prints the project's speed goals beside what result files measured, as Markdown.

Times are medians over rounds, with a cold cache and uniform data unless a goal says otherwise.
Geometric means run over the powers of four in their range. Each goal is read from its own suite,
and no figure mixes two files.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "plots"))

from dotbench_report import _text
from dotbench_report._model import InputError, Parameter, Result, Run, group_by
from dotbench_report._pooling import pool
from dotbench_report._reading import read_files
from dotbench_report._sweeps import by_type, describe, strides

REAL = ("f32", "f64")
OTHER_TYPES = ("f16", "bf16", "c64", "c128")
SUITE_SECONDS = {("default", "gpu"): 240, ("default", "cpu"): 120, ("ops", "gpu"): 240}
SUITE_SECONDS |= {("quick", "gpu"): 30, ("quick", "cpu"): 30}
TABLES = (
    ("read", "cublas", "cub", "tuned", "exact"),
    ("cpu_read", "openblas", "cpu_tuned", "cpu_exact"),
)
USUAL: dict[str, Parameter | None] = {"op": "dot", "layout": "contiguous", "data": "uniform"}
USUAL |= {"cache": "cold", "result_on": "device"}


@dataclass(frozen=True)
class Figure:
    goal: str
    case: str
    value: float | None  # None where this file does not hold the rows
    target: float
    at_least: bool = False
    unit: str = "×"

    @property
    def verdict(self) -> str:
        if self.value is None:
            return "not measured"
        if "÷ read" in self.goal and self.value < 0.97:
            return "unknown: read is too slow to be a floor"
        met = self.value >= self.target if self.at_least else self.value <= self.target
        return "yes" if met else "no"


def powers_of_four(first: int, last: int) -> list[int]:
    return [2**exponent for exponent in range(first, last + 1, 2)]


def find(run: Run, variant: str, **params: Parameter | None) -> list[Result]:
    """The variant's results on the usual case, changed by `params`; None accepts any value."""
    wanted = {key: value for key, value in (USUAL | params).items() if value is not None}
    return [
        result
        for result in run.timed
        if result.variant.name == variant and wanted.items() <= result.case.params.items()
    ]


def over_peer(results: Sequence[Result]) -> list[float]:
    return [result.time / result.baseline.time for result in results if result.baseline]


def over_read(results: Sequence[Result]) -> list[float]:
    return [result.time / result.floor.time for result in results if result.floor]


def worst(ratios: Sequence[float]) -> float | None:
    return max(ratios, default=None)


def inverse(value: float | None) -> float | None:
    return None if value is None else 1 / value


def mean_over_peer(results: Sequence[Result], sizes: Sequence[int]) -> float | None:
    """The geometric mean of time ÷ the peer's time, but only if no size is missing."""
    by_size = {result.case.n: result for result in results}
    ratios = over_peer([by_size[n] for n in sizes if n in by_size])
    return geometric_mean(ratios) if len(ratios) == len(sizes) else None


def from_size(results: Sequence[Result], n: int) -> list[Result]:
    return [result for result in results if result.case.n >= n]


def tuned_figures(run: Run) -> Iterator[Figure]:
    for name in REAL:
        tuned = find(run, "tuned", type=name)
        speedup = inverse(mean_over_peer(tuned, powers_of_four(10, 20)))
        for goal, target in (("first goal", 1.3), ("tuning goal", 1.5)):
            yield Figure(
                f"cuBLAS ÷ tuned, mean of 2¹⁰ to 2²⁰ ({goal})", name, speedup, target, True
            )
        large = worst(over_read(from_size(tuned, 2**26)))
        yield Figure("tuned ÷ read, worst from 2²⁶", name, large, 1.03)
        largest = worst(over_read(find(run, "tuned", type=name, n=2**28)))
        yield Figure("tuned ÷ read at 2²⁸", name, largest, 1.015)
        raced = [pair for pair in races(run) if pair[0].case.type == name]
        lost = sum(is_behind(*pair) for pair in raced) if raced else None
        goal = "cases where tuned is behind cuBLAS or CUB by both 2% and 0.5 µs"
        yield Figure(goal, f"{name}, of {len(raced)}", lost, 0, unit="")


def races(run: Run) -> Iterator[tuple[Result, Result]]:
    """`tuned` and the fastest of the vendor's variants, on each f32 and f64 vector dot."""
    for case, results in group_by(run.timed, lambda result: result.case).items():
        vector = case.op == "dot" and case.params.get("layout") != "view"
        if vector and case.type in REAL and case.params.get("data") == "uniform":
            tuned = [result for result in results if result.variant.name == "tuned"]
            vendors = [result for result in results if result.variant.name.startswith("cub")]
            if tuned and vendors:
                yield tuned[0], min(vendors, key=lambda result: result.time)


def is_behind(tuned: Result, vendor: Result) -> bool:
    return tuned.time > max(1.02 * vendor.time, vendor.time + 0.5)


def exact_figures(run: Run) -> Iterator[Figure]:
    for name in REAL:
        exact = find(run, "exact", type=name)
        mean = mean_over_peer(exact, powers_of_four(10, 28))
        for goal, target in (("first goal", 1.0), ("tuning goal", 0.95)):
            yield Figure(f"exact ÷ cuBLAS, mean of 2¹⁰ to 2²⁸ ({goal})", name, mean, target)
        in_range = [result for result in exact if 2**10 <= result.case.n <= 2**28]
        highest = None if mean is None else worst(over_peer(in_range))
        yield Figure("exact ÷ cuBLAS, worst size", name, highest, 1.15)


def fallback_figures(run: Run) -> Iterator[Figure]:
    for data, target in (("ill_conditioned", 3), ("whole_range", 10)):
        goal = f"exact ÷ cuBLAS, {data} at 2²⁴"
        yield Figure(goal, "", None, target)
        for result in find(run, "exact", data=data, n=2**24):
            case = describe(only(result, "type", "target_condition")) + f", {result.path} path"
            yield Figure(goal, case, inverse(result.speedup), target)


def only(result: Result, *keys: str) -> list[tuple[str, Parameter]]:
    return [(key, value) for key, value in result.case.params.items() if key in keys]


def cpu_figures(run: Run) -> Iterator[Figure]:
    for name in REAL:
        exact = find(run, "cpu_exact", type=name, n=2**24)
        yield Figure("cpu_exact ÷ OpenBLAS at 2²⁴", name, worst(over_peer(exact)), 2)
        mean = mean_over_peer(find(run, "cpu_tuned", type=name), powers_of_four(10, 24))
        yield Figure("cpu_tuned ÷ OpenBLAS, mean of 2¹⁰ to 2²⁴", name, mean, 1)


def view_figures(run: Run) -> Iterator[Figure]:
    interior = 4094**2
    for name in REAL:
        views = find(run, "tuned", type=name, layout="view", n=interior)
        dense = find(run, "tuned", type=name, n=interior)
        ratios = [view.time / vector.time for view in views for vector in dense]
        yield Figure("interior of 4096 × 4096 ÷ contiguous dot", name, worst(ratios), 1.1)
        packed = {r.case: r for r in find(run, "cublas_packed", type=name, layout="view")}
        speedup = inverse(worst([v.time / packed[v.case].time for v in views if v.case in packed]))
        yield Figure("packing and cuBLAS ÷ tuned, on that interior", name, speedup, 2, True)


def gather_figures(run: Run) -> Iterator[Figure]:
    for n, target in ((400_000, 1.15), (2**24, 1.0)):
        goal = f"gather: cuSPARSE ÷ tuned at {_text.size(n)}"
        yield Figure(goal, "", None, target, True)
        for result in find(run, "tuned", op="gather", n=n, layout=None):
            case = describe(only(result, "type", "index_bits", "index_order"))
            yield Figure(goal, case, result.speedup, target, True)


def batched_figures(run: Run) -> Iterator[Figure]:
    for name in REAL:
        for n in (16, 128, 1024, 16384):
            rows = find(run, "tuned", op="batched", type=name, n=n, batch=2**24 // n)
            case = f"{name}, rows of {n:,}"
            yield Figure(
                "batched: cuBLAS ÷ tuned", case, inverse(worst(over_peer(rows))), 1.4, True
            )
            yield Figure("batched: tuned ÷ read", case, worst(over_read(rows)), 1.15)


def extremum_figures(run: Run) -> Iterator[Figure]:
    for op in ("iamax", "iamin"):
        for name in REAL:
            tuned = find(run, "tuned", op=op, type=name)
            speedup = inverse(mean_over_peer(tuned, powers_of_four(12, 28)))
            yield Figure(f"{op}: cuBLAS ÷ tuned, mean of 2¹² to 2²⁸", name, speedup, 1.3, True)
            largest = worst(over_read([result for result in tuned if result.case.n == 2**28]))
            yield Figure(f"{op}: tuned ÷ read at 2²⁸", name, largest, 1.05)


def type_figures(run: Run) -> Iterator[Figure]:
    for name in OTHER_TYPES:
        for op in ("dot", "dotc") if name.startswith("c") else ("dot",):
            tuned = find(run, "tuned", op=op, type=name)
            yield Figure(f"{name}: tuned ÷ cuBLAS, worst size", op, worst(over_peer(tuned)), 1)
            large = worst(over_read(from_size(tuned, 2**26)))
            yield Figure(f"{name}: tuned ÷ read, worst from 2²⁶", op, large, 1.03)


def buffer_bytes(result: Result) -> float:
    """The inputs' size, with the gaps between strided elements."""
    stride = min(abs(int(step)) for step in strides(result.case))
    return (result.worst("bytes") or 0) * max(stride, 1)


def cost_figures(run: Run) -> Iterator[Figure]:
    context, suite, kind = run.files[0].context, run.fact("suite"), run.fact("device_kind")
    if (suite, kind) in SUITE_SECONDS and not run.flag("partial"):
        case = f"{suite}, {kind.upper()}, {_text.count(context.get('rounds', 0), 'round')}"
        limit = SUITE_SECONDS[suite, kind]
        yield Figure("duration of a suite", case, context.get("wall_seconds"), limit, unit=" s")
    peak = context.get("peak_host_bytes")
    inputs = max(map(buffer_bytes, run.timed), default=0)
    limit_gib = round(2 * inputs / 2**30 + 1, 2)
    goal = "host memory, against twice the largest inputs plus 1 GiB"
    yield Figure(goal, suite, peak / 2**30 if peak else None, limit_gib, unit=" GiB")


Goal = Callable[[Run], Iterator[Figure]]
VECTOR_GOALS: tuple[Goal, ...] = (tuned_figures, exact_figures, cpu_figures)
GOALS_OF_SUITE: dict[str, tuple[Goal, ...]] = {
    "default": VECTOR_GOALS,
    "accuracy": (fallback_figures,),
    "ops": (view_figures, gather_figures, batched_figures, extremum_figures, type_figures),
}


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
