"""The table of plots. A new plot is one function and one entry here."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from .. import _text
from .._model import Run
from . import accuracy, operations, parameters, speed
from .chart import Chart
from .series import Plotter

PLOTS: dict[str, Callable[[Plotter], Iterable[Chart]]] = {
    "time": speed.time_against_size,
    "bandwidth": speed.bandwidth_against_size,
    "speedup": speed.speedup_against_size,
    "stride": speed.bandwidth_against_stride,
    "crossover": speed.gpu_against_cpu,
    "operations": operations.operations,
    "parameters": parameters.heat_maps,
    "error": accuracy.error_against_size,
    "error_time": accuracy.error_against_time,
    "condition": accuracy.error_against_condition,
    "bounds": accuracy.bounds,
    "repeats": accuracy.repeats,
    "launches": accuracy.launches,
}


def charts(runs: Sequence[Run], plots: Iterable[str]) -> list[Chart]:
    """The charts that have something to show, each under a name of its own."""
    plotter = Plotter(runs)
    uses: Counter[str] = Counter()
    found = []
    for plot in plots:
        for chart in PLOTS[plot](plotter):
            if panels := [panel for panel in chart.panels if not panel.empty]:
                name = _text.slug(chart.name) or plot
                uses[name] += 1
                name += f"-part{uses[name]}" if uses[name] > 1 else ""
                found.append(replace(chart, name=name, panels=panels))
    return found
