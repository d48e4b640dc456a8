"""Scatters, segmented sums and sparse products against the terms for each output."""

from collections.abc import Iterator
from dataclasses import replace

from .._model import Result, group_by
from .._sweeps import Sweep, by_type, describe
from .chart import Axis, Chart, Panel, Point
from .series import Plotter, brought_forward, time_span

_TIME = Axis("time for each term (ps)", "log")
_SIZE = ("type", "n", "outputs", "matrix")
_SPREAD = ("index_order", "lengths")


def time_against_terms(plotter: Plotter) -> Iterator[Chart]:
    """A row of panels for each way to spread the terms. Whole rows are left to `operations`."""
    results = [r for r in plotter.results if _mean(r) and "shape" not in r.case.params]
    groups = group_by(results, lambda r: (r.variant.device, r.case.setting(*_SIZE, *_SPREAD)))
    sweeps = [Sweep(*key, own) for key, own in groups.items() if len(set(map(_mean, own))) > 1]
    for sweep in sorted(sweeps, key=lambda sweep: sweep.device != plotter.main_device):
        spreads = group_by(sweep.results, _spread)
        types = list(by_type(sweep.results))
        panels = [
            replace(_panel(plotter, ", ".join(filter(None, (name, spread))), own), type=name)
            for spread, alike in spreads.items()
            for name, own in by_type(alike).items()
        ]
        name = plotter.file_name(f"terms-{sweep.op}", sweep)
        title = f"{sweep.op}: time against the terms for each output"
        yield plotter.chart(name, title, sweep, panels, columns=min(len(types), 2))


def _mean(result: Result) -> float:
    return result.worst("terms_per_output") or 0


def _terms(result: Result) -> float:
    return result.case.n * (_mean(result) if "matrix" in result.case.params else 1)


def _spread(result: Result) -> str:
    return describe(item for item in result.case.setting() if item[0] in _SPREAD)


def _panel(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    # Of two cases at one place, the larger hides its launches best.
    largest = {mean: max(own, key=_terms).case for mean, own in group_by(results, _mean).items()}
    shown = [result for result in results if result.case == largest[_mean(result)]]

    def measure(result: Result) -> Point:
        scale = 1e6 / _terms(result)
        least, most = time_span(result)
        return Point(_mean(result), result.time * scale, (least * scale, most * scale))

    ticks = tuple(
        (mean, f"{case.params['matrix']} ({mean:.0f})")
        for mean, case in sorted(largest.items())
        if "matrix" in case.params
    )
    x = Axis("terms for each output, on average", "size", ticks=ticks)
    series = plotter.series(shown, measure, joined=not ticks, matters=lambda _: True)
    return Panel(title, x, _TIME, [brought_forward(one) for one in series])
