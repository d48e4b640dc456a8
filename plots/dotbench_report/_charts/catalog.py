"""The table of plots. A new plot is one function and one entry here."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from .. import _text
from .._model import Run, group_by
from . import accuracy, costs, every_variant, operations, parameters, ragged, speed, widths
from .chart import Chart
from .series import Plotter

SUMMARY = "summary"


@dataclass(frozen=True)
class Plot:
    charts: Callable[[Plotter], Iterable[Chart]]
    question: str
    in_summary: bool = True
    second_to: str = ""  # a summary that has this other plot keeps this one to the page


PLOTS = {
    "all_time": Plot(every_variant.time_against_size, "How long does each variant take?"),
    "all_stride": Plot(every_variant.time_against_stride, "What does a stride cost each variant?"),
    "all_error": Plot(every_variant.error_against_size, "How far off is each variant?"),
    "time": Plot(speed.time_against_size, "How long do the leading variants take?"),
    "bandwidth": Plot(speed.bandwidth_against_size, "When does memory become the limit?"),
    "speedup": Plot(speed.speedup_against_size, "Which variants beat the vendor's call?"),
    "ladder": Plot(costs.ladder, "What does each textbook step gain?"),
    "overview": Plot(operations.overview, "Does the lead hold in other kinds of case?"),
    "stride": Plot(speed.bandwidth_against_stride, "How much bandwidth does a stride leave?"),
    "crossover": Plot(speed.gpu_against_cpu, "From what length does the GPU pay?"),
    "host": Plot(costs.host_time, "How long does a call hold the host?"),
    "added": Plot(speed.added_kernels, "How do the added kernels compare?"),
    "width": Plot(
        widths.against_width, "How does the width of a row matter?", second_to="overview"
    ),
    "operations": Plot(
        operations.operations, "How fast is each other operation and layout?", second_to="overview"
    ),
    "terms": Plot(ragged.time_against_terms, "What does the number of terms for each output cost?"),
    "parameters": Plot(parameters.heat_maps, "Which parameters suit each length?"),
    "error": Plot(accuracy.error_against_size, "How does the error grow with the length?"),
    "error_time": Plot(accuracy.error_against_time, "What does accuracy cost?", second_to="error"),
    "condition": Plot(accuracy.error_against_condition, "What happens when terms cancel?"),
    "bounds": Plot(accuracy.bounds, "How close does each error come to its bound?", False),
    "repeats": Plot(accuracy.repeats, "Which variants give the same bits on every run?"),
    "launches": Plot(accuracy.launches, "Do the bits depend on the launch shape?", False),
}


@dataclass(frozen=True)
class Section:
    """One plot of the report: the page offers all its charts, and `saved` become files."""

    name: str
    question: str
    charts: list[Chart]
    saved: list[Chart]


def sections(runs: Sequence[Run], plots: Iterable[str]) -> list[Section]:
    """The plots that have something to show, with each chart under a name of its own."""
    asked = list(plots)
    summary, plotter = Plotter(runs, summary=True), Plotter(runs)
    in_summary = [name for name, plot in PLOTS.items() if plot.in_summary and SUMMARY in asked]
    uses: Counter[str] = Counter()
    found: list[Section] = []
    for name in dict.fromkeys(name for name in (*in_summary, *asked) if name != SUMMARY):
        in_full = name in asked
        charts: list[Chart] = []
        for chart in PLOTS[name].charts(plotter if in_full else summary):
            if panels := [panel for panel in chart.panels if not panel.empty]:
                # A summary's file is its plot's first chart, whatever is unusual about that.
                stem = (_text.slug(chart.name) if in_full or charts else "") or name
                uses[stem] += 1
                stem += f"-part{uses[stem]}" if uses[stem] > 1 else ""
                charts.append(replace(chart, name=stem, panels=panels))
        second = any(section.name == PLOTS[name].second_to for section in found)
        saved = charts if in_full else [] if second else _first_of_each(summary.devices, charts)
        if charts:
            found.append(Section(name, PLOTS[name].question, charts, saved))
    return found


def _first_of_each(devices: Sequence[str], charts: list[Chart]) -> list[Chart]:
    groups = group_by(charts, lambda chart: chart.choices.get("Device", "").lower())
    return [own[0] for device, own in groups.items() if device in devices or own[0] is charts[0]]
