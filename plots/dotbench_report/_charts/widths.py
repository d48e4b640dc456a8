"""Plots of row-wise results against the width of a row."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .. import _text
from .._model import Result, group_by
from .._sweeps import Sweep
from .chart import Axis, Chart, Panel, Point, Rule
from .series import TIME, Plotter, is_forward, time_span
from .speed import baseline_name

_WIDTH = Axis("width of a row (elements)", "size")
_BANDWIDTH = Axis("bandwidth (GB/s)")


def against_width(plotter: Plotter) -> Iterator[Chart]:
    for sweep in plotter.sweeps_of_shapes():
        for rows, results in _lines(sweep).items():
            own = Sweep(sweep.device, sweep.setting, results)
            name = plotter.file_name(f"width-{sweep.op}", own)
            title = f"{sweep.op} against the width, on {rows}"
            panels = [partial(panel, plotter) for panel in (_time, _bandwidth, _speedup)]
            for chart in plotter.charts(name, title, own, *panels):
                yield replace(chart, choices=chart.choices | {"Rows": rows})


def _lines(sweep: Sweep) -> dict[str, list[Result]]:
    """Sets of cases with one count of rows for each width, by what those counts are."""
    cases = {(result.case.rows, result.case.n) for result in sweep.results}
    if len(cases) == len({n for _, n in cases}) > 1:
        return {_rows_in_words(cases): sweep.results}
    lines = {}
    for key in (lambda r: r.case.rows, lambda r: r.case.rows * r.case.n):
        for _, own in sorted(group_by(sweep.results, key).items(), reverse=True):
            shapes = {(result.case.rows, result.case.n) for result in own}
            if len(shapes) > 1:
                lines[_rows_in_words(shapes)] = own
    return lines


def _rows_in_words(shapes: set[tuple[int, int]]) -> str:
    counts = sorted({rows for rows, _ in shapes})
    if len(counts) == 1:
        return f"{counts[0]:,} row{'s' * (counts[0] > 1)}"
    if len(elements := {rows * n for rows, n in shapes}) == 1:
        return f"{_text.size(elements.pop())} elements"
    return f"{counts[0]:,} to {counts[-1]:,} rows"


def _time(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    series = plotter.series(
        results, lambda r: Point(r.case.n, r.time, time_span(r)), matters=is_forward
    )
    return Panel(title, _WIDTH, TIME, series)


def _bandwidth(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    def measure(result: Result) -> Point | None:
        rate = result.gigabytes_per_second
        return None if rate is None else Point(result.case.n, rate)

    return Panel(title, _WIDTH, _BANDWIDTH, plotter.series(results, measure, matters=is_forward))


def _speedup(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    series = plotter.series(
        results, lambda r: Point(r.case.n, r.speedup) if r.speedup else None, matters=is_forward
    )
    y = Axis(f"time of {baseline_name(results)} ÷ time", "log")
    return Panel(title, _WIDTH, y, series, [Rule("y", 1.0)])
