"""The project's speed goals, and how each is read from a run. figures.py prints them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from dotbench_report import _text
from dotbench_report._model import Parameter, Result, Run, group_by
from dotbench_report._sweeps import describe, strides

REAL = ("f32", "f64")
OTHER_TYPES = ("f16", "bf16", "c64", "c128")
SUITE_SECONDS = {("default", "gpu"): 240, ("default", "cpu"): 120, ("ops", "gpu"): 240}
SUITE_SECONDS |= {("quick", "gpu"): 30, ("quick", "cpu"): 30}
USUAL: dict[str, Parameter | None] = {"op": "dot", "layout": "contiguous", "data": "uniform"}
USUAL |= {"cache": "cold", "result_on": "device", "timing": "call"}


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
        if result.variant.name == variant
        and wanted.items() <= {"timing": "call", **result.case.params}.items()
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
        tiles = {result.case: result.time for result in find(run, "tiles", type=name)}
        ratios = [r.time / tiles[r.case] for r in from_size(tuned, 2**26) if r.case in tiles]
        yield Figure("tuned ÷ tiles, worst from 2²⁶", name, worst(ratios), 1.01)
        yield losses(run, "dot", name)


def losses(run: Run, op: str, name: str) -> Figure:
    raced = [pair for pair in races(run, op) if pair[0].case.type == name]
    lost = sum(is_behind(*pair) for pair in raced) if raced else None
    goal = f"{op}: cases where tuned is behind cuBLAS or CUB by both 2% and 0.5 µs"
    return Figure(goal, f"{name}, of {len(raced)}", lost, 0, unit="")


def races(run: Run, op: str = "dot") -> Iterator[tuple[Result, Result]]:
    """`tuned` and the fastest of the vendor's variants, on each f32 and f64 vector."""
    for case, results in group_by(run.timed, lambda result: result.case).items():
        vector = case.op == op and case.params.get("layout") != "view"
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
        for goal, target in (("first goal", 1.0), ("tuning goal", 0.78 if name == "f32" else 0.8)):
            yield Figure(f"exact ÷ cuBLAS, mean of 2¹⁰ to 2²⁸ ({goal})", name, mean, target)
        in_range = [result for result in exact if 2**10 <= result.case.n <= 2**28]
        highest = None if mean is None else worst(over_peer(in_range))
        yield Figure("exact ÷ cuBLAS, worst size", name, highest, 1.15)
    single = over_peer(find(run, "exact_single", type="f32", n=2**24))
    yield Figure("exact_single ÷ cuBLAS at 2²⁴", "f32", worst(single), 1.15)


def fallback_figures(run: Run) -> Iterator[Figure]:
    for name in REAL:
        exact = find(run, "exact", type=name, data=None)
        slow = [result for result in exact if result.path == "fallback"]
        case = f"{name}, of {len(slow)}"
        yield Figure("exact ÷ cuBLAS by the fallback, worst", case, worst(over_peer(slow)), 2.5)


def only(result: Result, *keys: str) -> list[tuple[str, Parameter]]:
    return [(key, value) for key, value in result.case.params.items() if key in keys]


def cpu_figures(run: Run) -> Iterator[Figure]:
    for name in REAL:
        exact = find(run, "cpu_exact", type=name, n=2**24)
        yield Figure("cpu_exact ÷ OpenBLAS at 2²⁴", name, worst(over_peer(exact)), 2)
        mean = mean_over_peer(find(run, "cpu_tuned", type=name), powers_of_four(10, 24))
        yield Figure("cpu_tuned ÷ OpenBLAS, mean of 2¹⁰ to 2²⁴", name, mean, 1)


def cpu_stride_figures(run: Run) -> Iterator[Figure]:
    for step in (2, 3):
        rows = find(run, "cpu_tuned", type="f64", layout="strided", incx=step, incy=step)
        goal = "cpu_tuned ÷ OpenBLAS on strided doubles, worst size"
        yield Figure(goal, f"stride {step}", worst(over_peer(rows)), 1.05)


def in_use_figures(run: Run) -> Iterator[Figure]:
    # In a graph, the goal is what a launch without the stream's overlap reaches.
    targets = {"stream": (2.5, 2.2), "graph": (1.89, 1.7)}
    for timing, by_type in targets.items():
        for name, target in zip(REAL, by_type, strict=True):
            tuned = find(run, "tuned", type=name, cache="hot", timing=timing)
            speedup = inverse(mean_over_peer(tuned, powers_of_four(10, 20)))
            goal = f"--timing {timing}: cuBLAS ÷ tuned, mean of 2¹⁰ to 2²⁰, hot"
            yield Figure(goal, name, speedup, target, True)


def reduction_figures(run: Run) -> Iterator[Figure]:
    sizes = [2**exponent for exponent in range(12, 29, 4)]
    for name in REAL:
        speedup = inverse(mean_over_peer(find(run, "tuned", op="nrm2", type=name), sizes))
        yield Figure("nrm2: cuBLAS ÷ tuned, mean of 2¹² to 2²⁸", name, speedup, 2, True)
        exact = over_peer(find(run, "exact", op="nrm2", type=name))
        yield Figure("nrm2: exact ÷ cuBLAS, worst size", name, worst(exact), 1)
        yield losses(run, "sum", name)
        yield losses(run, "asum", name)


def matrix_figures(run: Run) -> Iterator[Figure]:
    goals = (
        ("matrix × vector: tuned ÷ cuBLAS, worst", "tuned", "batched", over_peer, 1.05),
        ("matrix × vector: exact ÷ cuBLAS, worst", "exact", "batched", over_peer, 1.5),
        ("sums along an axis: tuned ÷ read, worst", "tuned", "sum", over_read, 1.25),
    )
    for goal, variant, op, ratios, target in goals:
        for name in REAL:
            for order in ("row", "col"):
                rows = find(run, variant, op=op, type=name, order=order, layout=None)
                yield Figure(goal, f"{name}, {order}", worst(ratios(rows)), target)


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
    "reductions": (reduction_figures,),
    "matrix": (matrix_figures,),
    "in_use": (in_use_figures,),
    "custom": (fallback_figures, cpu_stride_figures),
}
