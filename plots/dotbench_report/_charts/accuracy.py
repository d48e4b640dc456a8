"""Plots of error, of the declared bounds, and of how results vary between runs and launches."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median_high

from .. import _built_in, _text
from .._model import Result, Variant, group_by
from .._sweeps import TIMING_ONLY, by_type, describe, one_per_input
from .chart import Axis, Chart, Panel, Point, Rule, Series, Style
from .series import LENGTH, TIME, Measure, Plotter, brought_forward, is_forward

_ERROR = Axis("relative error (0: correctly rounded)", "error")
_CONDITION = Axis("condition number", "log")
_REFERENCE = Style("#000000", "x", ":")
_GUIDE = Style("#000000", line=":", forward=False)
_SCALED, _RELATIVE = "seed_scaled_error", "seed_rel_error"
_TYPE_LINES = ("-", "--", "-.")
_SCATTER_PANELS = 6
_SCATTER_RANGE = 10  # times the median: anything slower would squeeze the rest into one column

Position = Callable[[Result], float | None]


def error_against_size(plotter: Plotter) -> Iterator[Chart]:
    for sweep in one_per_input(plotter.main_sweeps):
        name = plotter.file_name("error", sweep, *TIMING_ONLY)
        if seeded := [result for result in sweep.results if _SCALED in result.over_seeds]:
            title = f"How the error grows with the length: {_over_seeds(seeded)}"
            panel = partial(_growth_panel, plotter)
            yield from plotter.charts(name, title, replace(sweep, results=seeded), panel)
        elif not plotter.summary:
            title = "Error against length, on one input each (--suite accuracy takes many)"
            yield from plotter.charts(name, title, sweep, partial(_error_panel, plotter))


def error_against_condition(plotter: Plotter) -> Iterator[Chart]:
    for sweep in one_per_input(plotter.condition_sweeps):
        name = plotter.file_name("condition", sweep, *TIMING_ONLY, "data")
        title = "Error against condition number"
        if seeded := [result for result in sweep.results if _RELATIVE in result.over_seeds]:
            title += f": {_over_seeds(seeded)}"
        yield from plotter.charts(name, title, sweep, partial(_condition_panel, plotter))


def error_against_time(plotter: Plotter) -> Iterator[Chart]:
    def panel(title: str, results: list[Result]) -> Panel:
        # At the longest lengths all are equally fast, and at the shortest equally accurate.
        n = median_high({result.case.n for result in results})
        at_size = [result for result in results if result.case.n == n]
        limit = _SCATTER_RANGE * median_high(result.time for result in at_size)
        shown = [r for r in at_size if r.time <= limit or r.variant.name in plotter.named]
        title += f", {describe([('n', n)])}"
        if slow := sorted({result.variant.label for result in at_size if result not in shown}):
            title += f" (too slow to show: {', '.join(slow)})"
        return _scatter(plotter, title, shown)

    title = "Error against time (lower left is better)"
    sweeps = [s for s in one_per_input(plotter.main_sweeps) if s.device in plotter.devices]
    for sweep in sweeps:
        name = plotter.file_name("error_time", sweep, *TIMING_ONLY)
        yield from plotter.charts(name, title, sweep, panel)
    if not sweeps:
        on_device = (r for r in plotter.unswept if r.variant.device in plotter.devices)
        cases = sorted(group_by(on_device, lambda r: r.case).items(), key=lambda c: -len(c[1]))
        panels = [
            _scatter(plotter, plotter.conditions(case.setting()), results)
            for case, results in cases[:_SCATTER_PANELS]
        ]
        yield Chart("error_time", title, plotter.device_name(plotter.main_device), panels)


def bounds(plotter: Plotter) -> Iterator[Chart]:
    """A small panel for each variant, since a dozen errors and their bounds would be a tangle."""
    for stem, axis, position, sweeps in (
        ("bounds", LENGTH, _length, plotter.main_sweeps),
        ("bounds-condition", _CONDITION, _condition, plotter.condition_sweeps),
    ):
        for sweep in one_per_input(sweeps):
            types = list(by_type(sweep.results))
            judged = [result for result in sweep.results if not result.variant.is_floor]
            judged.sort(key=lambda result: (not is_forward(result.variant), result.variant.name))
            panels = [
                _bound_panel(plotter, axis, position, types, own)
                for own in group_by(judged, plotter.label).values()
            ]
            name = plotter.file_name(stem, sweep, *TIMING_ONLY)
            title = "Each variant's error (in colour) under its declared bound (grey)"
            yield plotter.chart(name, title, sweep, panels, columns=4)


def repeats(plotter: Plotter) -> Iterator[Chart]:
    return _variation(plotter, "repeats", "repeat", "repeat_runs", "runs of the same call")


def launches(plotter: Plotter) -> Iterator[Chart]:
    return _variation(plotter, "launches", "launch", "launch_shapes", "launch shapes")


def _variation(
    plotter: Plotter, name: str, prefix: str, tries_key: str, tried: str
) -> Iterator[Chart]:
    studied = [r for r in plotter.results if r.worst(tries_key) and not r.variant.is_floor]
    if plotter.summary:
        studied = [r for r in studied if r.variant.device in plotter.devices]
    if not studied:
        return
    tries = max(result.worst(tries_key) or 0 for result in studied)

    def panel(title: str, results: list[Result], key: str, axis: Axis) -> Panel:
        names = sorted(
            {(r.variant.device != plotter.main_device, r.variant.label) for r in results}
        )
        rows = [name for _, name in names]

        def measure(result: Result) -> Point | None:
            value = result.worst(key)
            return None if value is None else Point(value, rows.index(result.variant.label))

        series = plotter.series(results, measure, joined=False)
        return Panel(title, axis, Axis("", "category", tuple(rows)), series, type=title)

    measures = [
        ("distinct", Axis("different results", "log" if tries > 10 else "linear")),
        ("spread_ulps", Axis("largest minus smallest result (ulp)", "error")),
    ]
    panels = [
        panel(type_name, results, f"{prefix}_{key}", axis)
        for type_name, results in by_type(studied).items()
        for key, axis in (measures[:1] if plotter.summary else measures)
    ]
    subtitle = f"{plotter.device_name(plotter.main_device)}: one mark for each case"
    yield Chart(name, f"How results differ over {tries:g} {tried}", subtitle, panels)


def _length(result: Result) -> float | None:
    return result.case.n


def _condition(result: Result) -> float | None:
    return result.worst("condition")


def _point(position: Position, key: str, result: Result) -> Point | None:
    x, y = position(result), result.worst(key)
    return None if x is None or y is None else Point(x, y)


def _points(position: Position, key: str, results: list[Result]) -> list[Point]:
    found = {point for result in results if (point := _point(position, key, result))}
    return sorted(found, key=lambda point: point.x)


def _over_seeds(results: list[Result]) -> str:
    most = max(result.worst("seeds") or 0 for result in results)
    return f"median and quartiles of up to {most:g} inputs"


def _tells_of_error(variant: Variant) -> bool:
    """One for each way of adding, the vendor's, and those that dotbench does not know."""
    theirs = variant.name not in _built_in.VARIANTS and variant.featured
    return theirs or variant.is_baseline or bool(_built_in.about(variant.name).error_law)


def _error_series(plotter: Plotter, results: list[Result], measure: Measure) -> list[Series]:
    laws = {plotter.label(r): _built_in.about(r.variant.name).error_law for r in results}
    return [
        replace(
            brought_forward(one),
            label=": ".join(filter(None, (one.label, laws[one.label]))),
            band=True,
        )
        for one in plotter.series(results, measure, matters=_tells_of_error)
    ]


def _growth_panel(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    """In units in which rounding the result alone gives a level line."""
    signed = results[0].case.params.get("data") != "positive"
    bits = 53 if results[0].case.type in ("f64", "c128") else 24

    def measure(result: Result) -> Point:
        # Terms of either sign add up to about Σ|xy| ÷ √n.
        scale = 2**bits * (math.sqrt(result.case.n) if signed else 1)
        error = result.over_seeds[_SCALED]
        return Point(
            result.case.n, error.median * scale, (error.lower * scale, error.upper * scale)
        )

    series = _error_series(plotter, results, measure)
    shown = [point for one in series if one.shown for point in one.points]
    start = max((p for p in shown if p.x == min(q.x for q in shown)), key=lambda point: point.y)
    if start.x and start.y:
        end = max(point.x for point in shown)
        guide = [Point(n, start.y * math.sqrt(n / start.x)) for n in (start.x, end)]
        series.append(Series("growth as √n", _GUIDE, guide))
    unit = f"{_text.power(2, -bits)} Σ|xy|" + " ÷ √n" * signed
    return Panel(title, LENGTH, Axis(f"error, in units of {unit}", "error"), series)


def _error_panel(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    series = _error_series(plotter, results, partial(_point, _length, "rel_error"))
    return Panel(title, LENGTH, _ERROR, series, _no_digit_rule(series))


def _condition_panel(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    def measure(result: Result) -> Point | None:
        condition, error = _condition(result), result.over_seeds.get(_RELATIVE)
        if condition is None or error is None:
            return _point(_condition, "rel_error", result)
        return Point(condition, error.median, (error.lower, error.upper))

    series = _error_series(plotter, results, measure)
    if reference := _points(_condition, "reference_rel_error", results):
        series.append(Series("Kahan in long double", _REFERENCE, reference))
    return Panel(title, _CONDITION, _ERROR, series, _no_digit_rule(series))


def _no_digit_rule(series: list[Series]) -> list[Rule]:
    lost = any(point.y > 1 for line in series for point in line.points)
    return [Rule("y", 1.0, "no digit right")] if lost else []


def _bound_panel(
    plotter: Plotter, axis: Axis, position: Position, types: list[str], results: list[Result]
) -> Panel:
    series = []
    for type_name, own in by_type(results).items():
        index = types.index(type_name)
        line = _TYPE_LINES[index % len(_TYPE_LINES)]
        style = replace(plotter.style(own[0]), line=line, forward=True, hollow=index % 2 == 1)
        bound = Style("#999999", line=line)
        series.append(Series(type_name, bound, _points(position, "rel_bound", own)))
        series.append(Series("", style, _points(position, "rel_error", own)))
    return Panel(plotter.label(results[0]), axis, Axis("relative error", "error"), series)


def _scatter(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    series = plotter.series(results, partial(_point, lambda r: r.time, "rel_error"), joined=False)
    floors = [Rule("x", r.time, plotter.label(r)) for r in results if r.variant.is_floor]
    return Panel(title, TIME, _ERROR, series, floors)
