"""Plots with a row for each variant: the textbook ladder, and how long a call holds the host."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .. import _built_in, _text
from .._limits import limit
from .._model import Result, group_by
from .._sweeps import Sweep, by_type
from .chart import Axis, Chart, Panel, Point, Rule, Series
from .series import TIME, Plotter, is_forward

_LEAST_STEPS = 3


def ladder(plotter: Plotter) -> Iterator[Chart]:
    """The usual steps from one thread to a tuned kernel, then users' kernels, at one length."""
    for device in plotter.devices:
        yield from _ladders(plotter, device)


def _ladders(plotter: Plotter, device: str) -> Iterator[Chart]:
    steps = _built_in.LADDERS.get(device, [])

    def worth(results: list[Result]) -> tuple[int, ...]:
        on_ladder = [result for result in results if result.variant.name in steps]
        case = results[0].case
        explained = any(map(limit, on_ladder))
        return len(on_ladder), explained, -len(plotter.unusual(case.setting())), case.n

    first_run = plotter.runs[0].label
    there = [r for r in plotter.results if r.variant.device == device and r.run == first_run]
    for index, (type_name, typed) in enumerate(by_type(there).items()):
        cases = group_by(typed, lambda result: result.case).values()
        full = [own for own in cases if sum(r.variant.name in steps for r in own) >= _LEAST_STEPS]
        if full:
            results = max(full, key=worth)
            sweep = Sweep(device, results[0].case.setting(), results)
            panel = replace(_ladder_panel(plotter, steps, results), type=type_name)
            name = "ladder" + f"-{device}" * (device != plotter.main_device)
            name += f"-{type_name}" * (index > 0)
            yield plotter.chart(name, "The ladder: what each step gains", sweep, [panel])


def _ladder_panel(plotter: Plotter, steps: list[str], results: list[Result]) -> Panel:
    rungs = [result for name in steps for result in results if result.variant.name == name]
    theirs = [
        r
        for r in results
        if r not in rungs and r.variant.featured and not r.variant.is_floor
        if r.variant.name in plotter.named or r.variant.name not in _built_in.VARIANTS
    ]
    before = dict(zip((r.name for r in rungs[1:]), rungs, strict=False))

    def text(result: Result) -> str:
        other = before.get(result.name) if result in rungs else rungs[-1]
        if other is None:
            return _text.duration(result.time)
        ratio = other.time / result.time
        change = f"{_text.number(max(ratio, 1 / ratio))}× {'faster' if ratio >= 1 else 'slower'}"
        than = "" if result in rungs else f" than {other.variant.name}"
        return f"{_text.duration(result.time)}, {change}{than}"

    def note(result: Result) -> str:
        method = _built_in.about(result.variant.name).method
        return "\n".join(filter(None, (method[:1].upper() + method[1:], limit(result))))

    rows = rungs + theirs
    panel = _rows(plotter, "each step against the one above", TIME, rows, lambda r: r.time, text)
    floors = [Rule("x", r.time, "only reading") for r in results if r.variant.is_floor]
    return replace(panel, rules=floors, notes=tuple(map(note, rows)))


def host_time(plotter: Plotter) -> Iterator[Chart]:
    def panel(title: str, results: list[Result]) -> Panel:
        cases = group_by(results, lambda result: result.case).values()
        rows = max(cases, key=lambda own: (len(own), -own[0].case.n))
        rows.sort(key=lambda result: result.host_time or 0)
        title += f", n = {_text.size(rows[0].case.n)}"
        axis = Axis("the host's time for one call (µs)", "log")
        return _rows(plotter, title, axis, rows, held, lambda r: _text.duration(held(r)))

    def held(result: Result) -> float:
        return result.host_time or 0

    for sweep in plotter.sweeps(["n"], lambda case: case.n, at_least=1):
        measured = [
            r
            for r in sweep.results
            if r.host_time and not r.variant.is_floor
            if is_forward(r.variant) or r.variant.name in plotter.added
        ]
        plain = dict(plotter.unusual(sweep.setting)).keys() <= {"op", "cache", "timing"}
        if measured and plain and sweep.op == plotter.main_op:
            name, title = plotter.file_name("host", sweep), "How long a call holds the host"
            yield from plotter.charts(name, title, replace(sweep, results=measured), panel)


def _rows(
    plotter: Plotter,
    title: str,
    axis: Axis,
    results: list[Result],
    value: Callable[[Result], float],
    text: Callable[[Result], str],
) -> Panel:
    """The rows name the variants, so no legend has to."""
    series = [
        Series(
            "", plotter.style(result, joined=False), [Point(value(result), row, text=text(result))]
        )
        for row, result in enumerate(results)
    ]
    return Panel(title, axis, Axis("", "category", tuple(map(plotter.label, results))), series)
