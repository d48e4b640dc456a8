"""Turns results into series, with one colour and marker for each variant throughout a report."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from .. import _built_in, _text
from .._model import Result, Run, Variant, group_by
from .._naming import named_variants
from .._sweeps import Study, Sweep, by_type
from .chart import Axis, Chart, Panel, Point, Series, Style

LENGTH = Axis("length n (elements)", "size")
TIME = Axis("time (µs)", "log")

# For variants without a look in built_in.json. The lengths share no factor, so all pairs occur.
_COLORS = ("#e6194b", "#2d3ae0", "#00777a", "#f032e6", "#8c510a", "#7b2cbf", "#6d7a00")
_MARKERS = "o^sDvP*<X>hd"
_RUN_LINES = ("-", "--", "-.", ":")
FEW = 5  # variants, which a plot shows whatever they are

Measure = Callable[[Result], Point | None]


class Plotter(Study):
    """A study, and the look of its variants."""

    def __init__(self, runs: Sequence[Run], summary: bool = False) -> None:
        super().__init__(runs)
        self.summary = summary
        self.swept = [result for result in self.results if result.variant.swept_kernel]
        self.named = named_variants(runs)
        # Kernels from a smaller run of their own would crowd every plot of a summary.
        self.added = _added_kernels(runs) if summary else set()
        own_lines, merged = [], []
        for result in self.results:
            name, kernel = result.variant.name, result.variant.swept_kernel
            if kernel and (kernel in self.named or name not in self.named):
                merged.append(result)
            elif name in self.named or name in self.added:
                featured = replace(result.variant, featured=name in self.named)
                own_lines.append(replace(result, variant=featured))
            else:
                own_lines.append(result)
        self.results = [*own_lines, *_best_of_each_sweep(merged)]
        self.named |= {_best_of(name) for name in self.named}
        # Some plots keep to the main device, unless the variants of the other were chosen by name.
        self.devices = [self.main_device] + [
            device
            for device, own in group_by(self.results, lambda r: r.variant.device).items()
            if device != self.main_device and self.named & {r.variant.name for r in own}
            if all(r.variant.name in self.named or r.variant.is_control for r in own)
        ]
        self._looks = _choose_looks({result.variant.name for result in self.results})

    def style(self, result: Result, joined: bool = True) -> Style:
        color, marker = self._looks[result.variant.name]
        run = [run.label for run in self.runs].index(result.run)
        line = _RUN_LINES[run % len(_RUN_LINES)]
        if result.variant.is_floor and len(self.runs) == 1:
            line = "--"
        if not joined:
            line, marker = "", marker or "|"
        return Style(color, marker, line, is_forward(result.variant), hollow=run % 2 == 1)

    def label(self, result: Result) -> str:
        name = result.variant.label + (" (floor)" if result.variant.is_floor else "")
        return name if len(self.runs) == 1 else f"{name}, {result.run}"

    def series(
        self,
        results: Iterable[Result],
        measure: Measure,
        joined: bool = True,
        matters: Callable[[Variant], bool] | None = None,
    ) -> list[Series]:
        """One series per run and variant. Several runs leave room for the featured ones only.

        With `matters`, only those variants and the named ones are shown, unless there are few in
        all. A summary's lines keep to the featured ones in this way.
        """
        results = list(results) if len(self.runs) == 1 else forward(results)
        results.sort(key=lambda r: (not is_forward(r.variant), r.variant.role, r.variant.name))
        if matters is None and self.summary and joined:
            matters = is_forward
        found: list[tuple[Variant, Series]] = []
        for own in group_by(results, lambda result: (result.run, result.variant.label)).values():
            if points := sorted(filter(None, map(measure, own)), key=lambda point: point.x):
                series = Series(self.label(own[0]), self.style(own[0], joined), points)
                found.append((own[0].variant, series))
        ranked = [variant for variant, _ in found if not variant.is_floor]
        if matters and len(ranked) > FEW and any(map(matters, ranked)):
            return [replace(one, shown=matters(v) or v.name in self.named) for v, one in found]
        if not any(map(is_forward, ranked)):
            return [brought_forward(series) for _, series in found]
        return [series for _, series in found]

    def charts(
        self, name: str, title: str, sweep: Sweep, *panels: Callable[[str, list[Result]], Panel]
    ) -> Iterator[Chart]:
        """A chart for each two types of a sweep, with a row for each kind of panel."""
        types = list(by_type(sweep.results).items())
        for start in range(0, len(types), 2):
            pair = types[start : start + 2]
            suffix = "".join(f"-{type_name}" for type_name, _ in pair) if start else ""
            drawn = [replace(panel(t, own), type=t) for panel in panels for t, own in pair]
            yield self.chart(name + suffix, title, sweep, drawn, columns=len(pair))

    def chart(
        self, name: str, title: str, sweep: Sweep, panels: list[Panel], columns: int = 2
    ) -> Chart:
        subtitle = ": ".join(
            filter(None, (self.device_name(sweep.device), self.conditions(sweep.setting)))
        )
        choices = self.choices(sweep.device, sweep.setting)
        return Chart(name, title, subtitle, panels, columns, choices)

    def best_length_first(
        self, stem: str, sweeps: list[Sweep], worth: Callable[[Sweep], tuple[int, ...]]
    ) -> Iterator[tuple[str, Sweep]]:
        """Each with a name. Of sweeps that differ only in length, the best has the plain name."""

        def name(sweep: Sweep) -> str:
            return self.file_name(stem if sweep.op == self.main_op else f"{stem}-{sweep.op}", sweep)

        for plain, alike in group_by(sweeps, name).items():
            for index, sweep in enumerate(sorted(alike, key=worth, reverse=True)):
                yield f"{plain}-n{sweep.results[0].case.n}" if index else plain, sweep

    @staticmethod
    def with_length_menu(chart: Chart, sweep: Sweep) -> Chart:
        length = {"Length": _text.size(sweep.results[0].case.n)}
        return replace(chart, choices=chart.choices | length)


def _added_kernels(runs: Sequence[Run]) -> set[str]:
    """Users' kernels that are missing from the largest file of their run."""
    added = set()
    for run in runs:
        usual = {row.variant.name for row in max(run.files, key=lambda f: len(f.rows)).rows}
        added |= {result.variant.name for result in run.timed} - usual
    return added - _built_in.VARIANTS.keys()


def _best_of_each_sweep(swept: list[Result]) -> Iterator[Result]:
    """So that a kernel is one line, however many parameters it has."""
    for own in group_by(swept, lambda r: (r.run, r.case, r.variant.swept_kernel)).values():
        best = min(own, key=lambda result: (result.too_fast, result.time))
        yield replace(best, variant=replace(best.variant, name=_best_of(best.variant.swept_kernel)))


def _best_of(kernel: str) -> str:
    return f"{kernel}, best parameters"


def is_forward(variant: Variant) -> bool:
    return variant.featured or variant.is_control or _built_in.about(variant.name).forward


def brought_forward(series: Series) -> Series:
    return replace(series, style=replace(series.style, forward=True))


def forward(results: Iterable[Result]) -> list[Result]:
    """The few that matter, or all of them where no candidate is marked so."""
    results = list(results)
    if any(result.variant.featured and not result.variant.is_control for result in results):
        return [result for result in results if is_forward(result.variant)]
    return results


def time_span(result: Result) -> tuple[float, float]:
    return min(result.round_times), max(result.round_times)


def _choose_looks(names: set[str]) -> dict[str, tuple[str, str]]:
    """A colour and a marker for each name, and never the same pair for two."""
    looks = {name: (known.color, known.marker) for name, known in _built_in.VARIANTS.items()}
    pairs = len(_COLORS) * len(_MARKERS)
    for name, index in zip(sorted(names - looks.keys()), count()):
        # Once every pair is taken, the colours are a shade lighter.
        color = int(_COLORS[index % len(_COLORS)][1:], 16) + 0x000808 * (index // pairs)
        looks[name] = f"#{color:06x}", _MARKERS[index % len(_MARKERS)]
    return looks
