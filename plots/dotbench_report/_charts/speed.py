"""Plots of time and bandwidth along a sweep."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

from .. import _built_in
from .._answer import device_pairs, fastest_by_size
from .._model import Result, Variant, group_by
from .._sweeps import Sweep, strides
from .chart import Axis, Chart, Panel, Point, Rule, Series, Style
from .series import LENGTH, TIME, Plotter, brought_forward, is_forward, time_span

_BANDWIDTH = Axis("bandwidth (GB/s)")
_DEVICE_COLORS = {"gpu": "#5b2a86", "cpu": "#8c6d31"}
_FAR_BEHIND = 3  # times the fastest, on average: such a line would take most of the axis
_SHORT = 3  # times the time of the shortest length
_LINEAR_RANGE = 10  # times the least time: beyond it, a linear axis would flatten the fast lines


def time_against_size(plotter: Plotter) -> Iterator[Chart]:
    for sweep in plotter.main_sweeps:
        name = plotter.file_name("time", sweep)
        panels = partial(time_panel, plotter), partial(_short_panel, plotter)
        yield from plotter.charts(name, "Time against length", sweep, *panels)


def added_kernels(plotter: Plotter) -> Iterator[Chart]:
    def matters(variant: Variant) -> bool:
        leading = variant.is_control or variant.name in steps[-1:]
        return leading or variant.name in plotter.added

    def panel(title: str, results: list[Result]) -> Panel:
        sizes = {r.case.n for r in results if r.variant.name in plotter.added}
        there = [result for result in results if result.case.n in sizes]
        series = plotter.series(there, _time, matters=matters)
        return Panel(title, LENGTH, TIME, [brought_forward(s) for s in series if s.shown])

    for sweep in plotter.size_sweeps:
        steps = _built_in.LADDERS.get(sweep.device, [])
        name = plotter.file_name(f"added-{sweep.op}", sweep)
        yield from plotter.charts(name, "The added kernels: time against length", sweep, panel)


def bandwidth_against_size(plotter: Plotter) -> Iterator[Chart]:
    def measure(result: Result) -> Point | None:
        rate = result.gigabytes_per_second
        return None if rate is None else Point(result.case.n, rate)

    def panel(title: str, results: list[Result]) -> Panel:
        series = plotter.series(results, measure)
        return Panel(title, LENGTH, _BANDWIDTH, series, _peak(plotter, results))

    for sweep in _on_chosen_devices(plotter):
        name = plotter.file_name("bandwidth", sweep)
        yield from plotter.charts(name, "Bandwidth against length", sweep, panel)


def speedup_against_size(plotter: Plotter) -> Iterator[Chart]:
    for sweep in _on_chosen_devices(plotter):
        name = plotter.file_name("speedup", sweep)
        title = f"Speed-up over {baseline_name(sweep.results)} (higher is faster)"
        yield from plotter.charts(name, title, sweep, partial(speedup_panel, plotter))


def bandwidth_against_stride(plotter: Plotter) -> Iterator[Chart]:
    def panel(title: str, results: list[Result]) -> Panel:
        steps = sorted(
            {strides(result.case) for result in results},
            key=lambda pair: [(0, s) if isinstance(s, str) else (s, "") for s in pair],
        )
        labels = tuple(str(x) if x == y else f"x {x}, y {y}" for x, y in steps)

        def measure(result: Result) -> Point | None:
            rate = result.gigabytes_per_second
            return Point(steps.index(strides(result.case)), rate) if rate else None

        x = Axis("stride (elements)", "category", labels)
        y = Axis("bandwidth of the elements used (GB/s)", "log")
        return Panel(title, x, y, plotter.series(results, measure))

    def length(sweep: Sweep) -> tuple[int]:
        return (sweep.results[0].case.n,)

    for name, sweep in plotter.best_length_first("stride", plotter.stride_sweeps, length):
        for chart in plotter.charts(name, "Bandwidth against stride", sweep, panel):
            yield plotter.with_length_menu(chart, sweep)


def gpu_against_cpu(plotter: Plotter) -> Iterator[Chart]:
    def panel(title: str, results: list[Result]) -> Panel:
        series = []
        for (run, device), own in group_by(results, lambda r: (r.run, r.variant.device)).items():
            points = [Point(n, r.time, time_span(r)) for n, r in fastest_by_size(own).items()]
            label = f"fastest on the {device.upper()}"
            label += f", {run}" if len(plotter.runs) > 1 else ""
            line = "-" if run == plotter.runs[0].label else "--"
            series.append(Series(label, Style(_DEVICE_COLORS[device], "o", line), points))
        return Panel(title, LENGTH, TIME, series)

    for gpu, cpu in device_pairs(plotter):
        both = Sweep("gpu", gpu.setting, gpu.results + cpu.results)
        title = f"GPU against CPU ({plotter.runs[0].device_name('cpu')}), without copying inputs"
        yield from plotter.charts(plotter.file_name("crossover", both), title, both, panel)


def time_panel(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    """Without the variants that are far behind, unless they are featured."""
    fastest = _fastest_times(results)
    behind = {
        variant: geometric_mean(result.time / fastest[result.case.n] for result in own)
        for variant, own in group_by(results, lambda result: result.variant).items()
    }

    def matters(variant: Variant) -> bool:
        return is_forward(variant) or (not plotter.summary and behind[variant] <= _FAR_BEHIND)

    series = plotter.series(results, _time, matters=matters)
    if not plotter.summary and (slow := [one.label for one in series if not one.shown]):
        title += f" (far behind, and left out: {', '.join(slow)})"
    return Panel(title, LENGTH, TIME, series)


def _short_panel(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    """The lengths at which a call's fixed cost decides, which the whole range squeezes together."""
    fastest = _fastest_times(results)
    short = {n for n, time in fastest.items() if time <= _SHORT * min(fastest.values())}
    if not 3 <= len(short) < len(fastest):
        short = set()
    series = plotter.series([r for r in results if r.case.n in short], _time, matters=is_forward)
    times = [point.y for one in series if one.shown for point in one.points]
    y = TIME if times and max(times) > _LINEAR_RANGE * min(times) else Axis(TIME.label)
    return Panel(f"{title}, the short lengths", LENGTH, y, series)


def _time(result: Result) -> Point:
    return Point(result.case.n, result.time, time_span(result))


def _fastest_times(results: list[Result]) -> dict[int, float]:
    sizes = group_by(results, lambda result: result.case.n)
    return {n: min(result.time for result in own) for n, own in sizes.items()}


def speedup_panel(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    series = plotter.series(
        results, lambda r: Point(r.case.n, r.speedup) if r.speedup else None, matters=is_forward
    )
    y = Axis(f"time of {baseline_name(results)} ÷ time", "log")
    return Panel(title, LENGTH, y, series, [Rule("y", 1.0)])


def baseline_name(results: list[Result]) -> str:
    names = {result.baseline.variant.label for result in results if result.baseline}
    return names.pop() if len(names) == 1 else "the best vendor call"


def _on_chosen_devices(plotter: Plotter) -> list[Sweep]:
    return [sweep for sweep in plotter.main_sweeps if sweep.device in plotter.devices]


def _peak(plotter: Plotter, results: list[Result]) -> list[Rule]:
    """The memory's peak, unless it is so far off that it would flatten every line."""
    peak = plotter.runs[0].files[0].context.get("peak_bytes_per_second")
    if len(plotter.runs) > 1 or not isinstance(peak, int | float):
        return []
    best = max(result.gigabytes_per_second or 0 for result in results)
    return [Rule("y", peak / 1e9, "peak of the memory")] if 0 < peak / 1e9 < 2 * best else []
