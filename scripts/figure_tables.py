"""The manual's tables of figures, each computed from the results of one or more suites."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import geometric_mean

from dotbench_report import _text
from dotbench_report._model import Parameter, Result, Run, group_by

Suites = Mapping[str, Run]
Rows = list[list[str]]

NOT_MEASURED = "not measured"
REAL = ("f32", "f64")
USUAL: dict[str, Parameter | None] = {"op": "dot", "layout": "contiguous", "data": "uniform"}
USUAL |= {"cache": "cold", "result_on": "device", "timing": "call"}


def find(run: Run, variant: str | None, **params: Parameter | None) -> list[Result]:
    """The variant's results on the usual case, changed by `params`. None accepts any value."""
    wanted = {key: value for key, value in (USUAL | params).items() if value is not None}
    return [
        result
        for result in run.timed
        if variant in (None, result.variant.name)
        and wanted.items() <= {"timing": "call", **result.case.params}.items()
    ]


def powers(first: int, last: int, step: int = 2) -> list[int]:
    return [2**exponent for exponent in range(first, last + 1, step)]


def at(results: Sequence[Result], sizes: Sequence[int]) -> list[Result]:
    """The results at those sizes, or none if one is missing: a mean of the rest would mislead."""
    chosen = [result for result in results if result.case.n in sizes]
    return chosen if {result.case.n for result in chosen} == set(sizes) else []


def speedups(results: Iterable[Result]) -> list[float]:
    return [result.speedup for result in results if result.speedup]


def over_floor(results: Iterable[Result]) -> list[float]:
    return [result.time / result.floor.time for result in results if result.floor]


def factor(values: Sequence[float], summary: Callable[[Sequence[float]], float]) -> str:
    return f"{summary(values):.2f}×" if values else NOT_MEASURED


def mean_speedup(results: Sequence[Result], sizes: Sequence[int]) -> str:
    return factor(speedups(at(results, sizes)), geometric_mean)


def span(values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys([factor(values, min), factor(values, max)]))


def worst_over_floor(results: Sequence[Result]) -> str:
    ratios = over_floor(results)
    return f"{max(ratios) - 1:.1%}" if ratios else NOT_MEASURED


def by_type(column: Callable[[str], dict[str, str]]) -> Rows:
    """A table with a column for f32 and one for f64, from the labelled cells of each."""
    single, double = map(column, REAL)
    return [["", *REAL], *([label, single[label], double[label]] for label in single)]


def fallbacks(suites: Suites, name: str) -> list[Result]:
    exact = find(suites["accuracy"], "exact", type=name, data=None)
    return [result for result in exact if result.path == "fallback" and result.speedup]


def worst_fallback(results: Sequence[Result]) -> str:
    if not results:
        return NOT_MEASURED
    slowdown, n = max((1 / speedups([result])[0], result.case.n) for result in results)
    return f"{slowdown:.2f}× at {_text.size(n)}"


def headline(suites: Suites) -> Rows:
    def column(name: str) -> dict[str, str]:
        tuned, shuffle, exact = (
            find(suites["default"], variant, type=name) for variant in ("tuned", "shuffle", "exact")
        )
        queued = find(suites["in_use"], "tuned", type=name, cache="hot", timing="stream")
        short = powers(10, 20)
        return {
            "`tuned`: speed-up over cuBLAS, 2¹⁰ to 2²⁰ elements": mean_speedup(tuned, short),
            "The same for `shuffle`, a textbook kernel": mean_speedup(shuffle, short),
            "The same for `tuned`, with calls back to back and a hot cache": mean_speedup(
                queued, short
            ),
            "`tuned`: time beyond that of only reading the inputs, at 2²⁸": worst_over_floor(
                at(tuned, [2**28])
            ),
            "`exact`: speed-up over cuBLAS, 2¹⁰ to 2²⁸": mean_speedup(exact, powers(10, 28)),
            "`exact` under heavy cancellation: time ÷ cuBLAS's, at the worst length measured": (
                worst_fallback(fallbacks(suites, name))
            ),
        }

    return by_type(column)


def machine(suites: Suites) -> Rows:
    fact = suites["default"].fact
    return [
        ["GPU", "CUDA", "cuBLAS", "CCCL", "CPU", "CPU library", "Commit"],
        [
            *map(fact, ("device", "cuda", "cublas", "cccl")),
            f"{fact('cpu')}, {fact('threads')} threads",
            fact("cpu_blas"),
            ", ".join(dict.fromkeys(run.fact("commit") for run in suites.values() if run.files)),
        ],
    ]


def durations(suites: Suites) -> Rows:
    def row(run: Run) -> list[str]:
        context = run.files[0].context
        seconds, memory = context.get("wall_seconds"), context.get("peak_host_bytes")
        return [
            f"`{run.fact('suite')}`",
            run.fact("rounds"),
            f"{seconds:.0f} s" if seconds else NOT_MEASURED,
            f"{memory / 2**30:.1f} GiB" if memory else NOT_MEASURED,
        ]

    return [["Suite", "Rounds", "Duration", "Host memory"], *map(row, suites.values())]


def times(suites: Suites) -> Rows:
    variants = ("read", "cublas", "cub", "tuned", "exact")
    columns = [(name, variant) for name in REAL for variant in variants]
    results = find(suites["default"], None)
    cells = {(r.case.type, r.variant.name, r.case.n): f"{r.time:.1f}" for r in results}
    return [
        ["n", *(f"{name} `{variant}`" for name, variant in columns)],
        *(
            [_text.size(n), *(cells.get((*column, n), NOT_MEASURED) for column in columns)]
            for n in powers(10, 28)
        ),
    ]


def losses(suites: Suites) -> Rows:
    def work(race: tuple[Result, Result]) -> str:
        case = race[0].case
        along = " along an axis" * ("axis" in case.params)
        return f"`{case.op}`{along}" + ", many calls in a row" * ("timing" in case.params)

    def loss(race: tuple[Result, Result]) -> float:
        return race[0].time / race[1].time - 1

    races = [
        (tuned, min((r for r in rivals if not r.variant.is_floor), key=lambda r: r.time))
        for run in suites.values()
        for rivals in group_by(run.timed, lambda r: (r.case, r.variant.device)).values()
        for tuned in rivals
        if tuned.variant.name == "tuned"
    ]
    rows = [["Work", "Cases", "Lost", "The largest loss", "To", "On"]]
    for name, own in sorted(group_by(races, work).items(), key=lambda g: -max(map(loss, g[1]))):
        if lost := [race for race in own if loss(race) > 0]:
            tuned, best = worst = max(lost, key=loss)
            largest = f"{loss(worst):.1%} ({tuned.time - best.time:.2f} µs)"
            winner, case = f"`{best.variant.name}`", f"`{tuned.case.id}`"
            rows.append([name, str(len(own)), str(len(lost)), largest, winner, case])
    return rows if races else [*rows, [NOT_MEASURED]]


def in_a_row(suites: Suites) -> Rows:
    return by_type(
        lambda name: {
            f"`{variant}`, `--timing {timing}`": mean_speedup(
                find(suites["in_use"], variant, type=name, cache="hot", timing=timing),
                powers(10, 20),
            )
            for variant in ("tuned", "exact")
            for timing in ("call", "stream", "graph")
        }
    )


def reductions(suites: Suites) -> Rows:
    return by_type(
        lambda name: {
            f"`{op}`: `{variant}` over {peer}": mean_speedup(
                find(suites["reductions"], variant, op=op, type=name), powers(12, 28, 4)
            )
            for op, peer in (("sum", "CUB"), ("asum", "cuBLAS"), ("nrm2", "cuBLAS"))
            for variant in ("tuned", "exact")
        }
    )


def matrices(suites: Suites) -> Rows:
    def column(name: str) -> dict[str, str]:
        def rows(variant: str, op: str) -> list[Result]:
            return find(suites["matrix"], variant, op=op, type=name, layout=None)

        return {
            f"Matrix times vector: speed-up of `{variant}` over cuBLAS": span(
                speedups(rows(variant, "batched"))
            )
            for variant in ("tuned", "exact")
        } | {
            "Sums along an axis: `tuned`'s time beyond the floor, at worst": worst_over_floor(
                rows("tuned", "sum")
            )
        }

    return by_type(column)


def operations(suites: Suites) -> Rows:
    def tuned(**params: Parameter | None) -> list[Result]:
        return find(suites["ops"], "tuned", **params)

    def gathers(n: int, order: str | None) -> list[Result]:
        return tuned(op="gather", n=n, index_order=order, layout=None)

    def batches(n: int) -> list[Result]:
        return tuned(op="batched", n=n, batch=2**24 // n)

    work = [
        ("The interior of 4096 × 4096", "A copy, then cuBLAS", tuned(layout="view", n=4094**2)),
        ("`gather`, 400,000 indices", "cuSPARSE", gathers(400_000, None)),
        ("`gather`, 2²⁴ ascending indices", "cuSPARSE", gathers(2**24, "ascending")),
        ("`gather`, 2²⁴ random indices", "cuSPARSE", gathers(2**24, "random")),
        *(
            (f"`batched`, 2²⁴ elements in rows of {n:,}", "cuBLAS", batches(n))
            for n in (16, 128, 1024, 16384)
        ),
        ("`iamax` and `iamin`", "cuBLAS", tuned(op="iamax") + tuned(op="iamin")),
        ("`dot` in f16 and bf16", "cuBLAS", tuned(type="f16") + tuned(type="bf16")),
        ("`dot` in c64 and c128", "cuBLAS", tuned(type="c64") + tuned(type="c128")),
    ]
    return [
        ["Work", "Baseline", "Speed-up of `tuned`"],
        *([label, peer, span(speedups(results))] for label, peer, results in work),
    ]


def cpu(suites: Suites) -> Rows:
    def column(name: str) -> dict[str, str]:
        tuned, exact = (find(suites["default"], v, type=name) for v in ("cpu_tuned", "cpu_exact"))
        sizes = powers(10, 24)
        return {
            "`cpu_tuned`, mean of 2¹⁰ to 2²⁴": mean_speedup(tuned, sizes),
            "`cpu_tuned`, at its worst length": factor(speedups(at(tuned, sizes)), min),
            "`cpu_exact` at 2²⁴": mean_speedup(exact, [2**24]),
        }

    return by_type(column)


def exact(suites: Suites) -> Rows:
    lengths = sorted({result.case.n for name in REAL for result in fallbacks(suites, name)})

    def column(name: str) -> dict[str, str]:
        usual = at(find(suites["default"], "exact", type=name), powers(10, 28))
        slow = fallbacks(suites, name)
        cells = {"Uniform data, at the worst length": [1 / each for each in speedups(usual)]}
        for n in lengths:
            cells[f"The fallback at {_text.size(n)}"] = [1 / s for s in speedups(at(slow, [n]))]
        return {label: factor(values, max) if values else "" for label, values in cells.items()}

    return by_type(column)


def ratios(run: Run, ours: str, peer: str, wanted: Callable[[Result], bool]) -> list[float]:
    """Our time divided by the peer's, on each wanted case that both ran."""
    theirs = {r.case: r.time for r in run.timed if r.variant.name == peer}
    own = [r for r in run.timed if r.variant.name == ours and r.case in theirs and wanted(r)]
    return [result.time / theirs[result.case] for result in own]


def ragged(suites: Suites) -> Rows:
    def usual(rows: bool = False) -> Callable[[Result], bool]:
        return lambda r: r.case.params["data"] == "uniform" and ("shape" in r.case.params) == rows

    def hostile(result: Result) -> bool:
        return result.case.params["data"] != "uniform"

    work = [
        ("Scatters of numbers", "scatter_atomic", usual()),
        ("Scatters of rows", "scatter_atomic", usual(rows=True)),
        ("Segments", "cub_segmented", usual()),
        ("Sparse products", "cusparse_spmv", usual()),
        ("Scatters that all need the fallback", "scatter_atomic", hostile),
    ]
    return [
        ["Work", "Peer", "`tuned`", "`exact`"],
        *(
            [label, f"`{peer}`"]
            + [span(ratios(suites["ragged"], ours, peer, wanted)) for ours in ("tuned", "exact")]
            for label, peer, wanted in work
        ),
    ]


TABLES: dict[str, Callable[[Suites], Rows]] = {
    table.__name__: table
    for table in (
        *(headline, machine, durations, times, losses, in_a_row),
        *(reductions, matrices, operations, ragged, cpu, exact),
    )
}
