"""The plots that show every variant, with each line named at its end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from statistics import median

from .. import _built_in
from .._model import Parameter, Result, group_by
from .._sweeps import TIMING_ONLY, Sweep, one_per_input, strides
from .chart import Axis, Chart, Panel, Point, Series
from .series import LENGTH, TIME, Measure, Plotter, is_forward, time_span

_ERROR = Axis("relative error against the Kahan reference", "error")
_LEVEL = 3  # times the least time of all: up to there, the fastest line is about level
_CLOSE = 3  # times the fastest

Position = Callable[[Result], float]
Strides = tuple[Parameter, Parameter]
MakePanel = Callable[[str, list[Result]], Panel]


def time_against_size(plotter: Plotter) -> Iterator[Chart]:
    for sweep in _size_sweeps(plotter):
        name, title = plotter.file_name("all_time", sweep), "Every variant: time against length"
        yield from _time_charts(plotter, name, title, sweep, LENGTH, lambda result: result.case.n)


def time_against_stride(plotter: Plotter) -> Iterator[Chart]:
    def take_strides(sweep: Sweep) -> set[str]:
        return {r.variant.name for r in sweep.results if strides(r.case) != (1, 1)}

    def fullness(sweep: Sweep) -> tuple[int, int]:
        return len(take_strides(sweep)), sweep.results[0].case.n

    sweeps = plotter.stride_sweeps or plotter.sweeps_of_strides(at_least=2)
    for name, whole in plotter.best_length_first("all_stride", sweeps, fullness):
        wanted = take_strides(whole) | plotter.named
        sweep = replace(whole, results=[r for r in whole.results if r.variant.name in wanted])
        axis, position = _stride_axis(sweep.results)
        title = "Every variant: time against stride"
        for chart in _time_charts(plotter, name, title, sweep, axis, position):
            yield plotter.with_length_menu(chart, sweep)


def error_against_size(plotter: Plotter) -> Iterator[Chart]:
    def measure(result: Result) -> Point | None:
        if not (errors := result.numbers.get("kahan_rel_error")):
            return None
        span = (min(errors), max(errors)) if len(set(errors)) > 1 else None
        return Point(result.case.n, median(errors), span)

    def panel(title: str, results: list[Result]) -> Panel:
        return Panel(title, LENGTH, _ERROR, _lines(plotter, results, measure), end_labels=True)

    def worst_so_far(title: str, results: list[Result]) -> Panel:
        """One input's error is partly luck, so those lines cross too often to be ranked by eye."""
        each = panel(f"{title}, the largest error up to each length", results)
        return replace(each, series=list(map(_running_maximum, each.series)))

    title = "Every variant: error against the Kahan reference, on one input of each length"
    for sweep in one_per_input(_size_sweeps(plotter)):
        name = plotter.file_name("all_error", sweep, *TIMING_ONLY)
        yield from plotter.charts(name, title, sweep, *_rows(plotter, panel, worst_so_far))


def _running_maximum(series: Series) -> Series:
    worst = accumulate((max(point.span or [point.y]) for point in series.points), max)
    return replace(series, points=list(map(Point, (point.x for point in series.points), worst)))


def _size_sweeps(plotter: Plotter) -> list[Sweep]:
    sweeps = plotter.main_sweeps or plotter.sweeps(["n"], lambda case: case.n, at_least=2)
    return [sweep for sweep in sweeps if sweep.op == plotter.main_op]


def _time_charts(
    plotter: Plotter, name: str, title: str, sweep: Sweep, x: Axis, position: Position
) -> Iterator[Chart]:
    def whole(title: str, results: list[Result]) -> Panel:
        lines = _lines(plotter, results, lambda r: Point(position(r), r.time, time_span(r)))
        return Panel(title, x, TIME, lines, end_labels=True)

    def enlarged(title: str, results: list[Result]) -> Panel:
        return whole(f"{title}, the fast variants enlarged", _crowded(results, position))

    title += " (median and range of the rounds)"
    return plotter.charts(name, title, sweep, *_rows(plotter, whole, enlarged))


def _rows(plotter: Plotter, panel: MakePanel, detail: MakePanel) -> list[MakePanel]:
    """One panel cannot hold every variant of several runs, so each run then gets a row."""

    def of_run(label: str, title: str, results: list[Result]) -> Panel:
        return panel(f"{title}, {label}", [result for result in results if result.run == label])

    if len(plotter.runs) == 1:
        return [panel, detail]
    return [partial(of_run, run.label) for run in plotter.runs]


def _lines(plotter: Plotter, results: list[Result], measure: Measure) -> list[Series]:
    """The textbook steps and the featured variants are bold, and the others thin."""
    found = []
    for own in group_by(results, lambda result: result.variant.label).values():
        variant = own[0].variant
        bold = is_forward(variant) or variant.name in _built_in.LADDERS.get(variant.device, ())
        line = "--" if variant.is_floor else "-"
        style = replace(plotter.style(own[0]), line=line, forward=bold, hollow=False)
        label = variant.label + " (floor)" * variant.is_floor
        if points := sorted(filter(None, map(measure, own)), key=lambda point: point.x):
            found.append(Series(label, style, points))
    return sorted(found, key=lambda series: (not series.style.forward, series.label))


def _crowded(results: list[Result], position: Position) -> list[Result]:
    """Those that the slow variants and the long calls squeeze together, if several."""
    fastest = {x: min(r.time for r in own) for x, own in group_by(results, position).items()}
    level = [r for r in results if fastest[position(r)] <= _LEVEL * min(fastest.values())]
    close = [
        own
        for own in group_by(level, lambda result: result.variant.label).values()
        if median(result.time / fastest[position(result)] for result in own) <= _CLOSE
    ]
    kept = [result for own in close for result in own]
    squeezed = len(kept) < len(results) and len(set(map(position, kept))) > 2
    return kept if squeezed and len(close) > 2 else []


def _stride_axis(results: Sequence[Result]) -> tuple[Axis, Position]:
    """Logarithmic in the larger stride. Those with no place there, such as -1, go to the left."""
    pairs = sorted({strides(r.case) for r in results}, key=lambda p: (p[0] != p[1], str(p)))
    places: dict[Strides, float] = {}
    for pair in pairs:
        steps = [step for step in pair if not isinstance(step, str) and step > 0]
        if len(steps) == 2 and max(steps) not in places.values():
            places[pair] = max(steps)
    for pair in pairs:
        places.setdefault(pair, min(places.values(), default=2) / 2)
    ticks = sorted((at, str(x) if x == y else f"{x}, {y}") for (x, y), at in places.items())
    label = "stride (elements)" + "; x, y where they differ" * any(x != y for x, y in pairs)
    return Axis(label, "log", ticks=tuple(ticks)), lambda result: places[strides(result.case)]
