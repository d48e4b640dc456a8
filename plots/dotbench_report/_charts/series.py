"""Turns results into series, with one colour and marker for each variant throughout a report."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from .._model import Result, Run, Variant, group_by
from .._sweeps import TIMING_ONLY, Study, Sweep, by_type
from .chart import Axis, Chart, Panel, Point, Series, Style

LENGTH = Axis("length n (elements)", "size")
TIME = Axis("time (µs)", "log")

# The strong colours are Okabe and Ito's, which colour-blind readers can tell apart.
_FLOOR = [("#000000", "")]
_BASELINES = [("#009e73", "s"), ("#00664b", "P"), ("#7a9a01", "X"), ("#3fbfa0", "p")]
_ROUNDED = [("#d55e00", "D"), ("#8c2d04", "d")]
_FEATURED = [("#e69f00", "^"), ("#0072b2", "o"), ("#cc79a7", "v"), ("#56b4e9", "h")]
_OTHERS = [
    *(("#8c6d31", "<"), ("#9467bd", ">"), ("#7f7f7f", "x"), ("#bcbd22", "+"), ("#17becf", "1")),
    *(("#e377c2", "2"), ("#ad494a", "*"), ("#6b6ecf", "3"), ("#637939", "4"), ("#f08f7e", "p")),
    *(("#393b79", "d"), ("#7b4173", "H")),
]
_RUN_LINES = ("-", "--", "-.", ":")

Measure = Callable[[Result], Point | None]


class Plotter(Study):
    """A study, and the look of its variants."""

    def __init__(self, runs: Sequence[Run]) -> None:
        super().__init__(runs)
        self.swept = [result for result in self.results if result.variant.swept_kernel]
        plain = [result for result in self.results if not result.variant.swept_kernel]
        self.results = [*plain, *_best_of_each_sweep(self.swept)]
        self._looks = _choose_looks(result.variant for result in self.results)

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
        self, results: Iterable[Result], measure: Measure, joined: bool = True
    ) -> list[Series]:
        """One series per run and variant. Several runs leave room for the featured ones only."""
        results = list(results) if len(self.runs) == 1 else forward(results)
        results.sort(key=lambda r: (not is_forward(r.variant), r.variant.role, r.variant.name))
        found = []
        for own in group_by(results, lambda result: (result.run, result.variant.label)).values():
            points = sorted(filter(None, map(measure, own)), key=lambda point: point.x)
            if points:
                found.append(Series(self.label(own[0]), self.style(own[0], joined), points))
        if not any(series.style.forward and series.style.color != _FLOOR[0][0] for series in found):
            return [replace(s, style=replace(s.style, forward=True)) for s in found]
        return found

    def charts(
        self, name: str, title: str, sweep: Sweep, *panels: Callable[[str, list[Result]], Panel]
    ) -> Iterator[Chart]:
        """A chart for each two types of a sweep, with a row for each kind of panel."""
        types = list(by_type(sweep.results).items())
        subtitle = f"{self.device_name(sweep.device)}: {self.conditions(sweep.setting)}"
        for start in range(0, len(types), 2):
            pair = types[start : start + 2]
            suffix = "".join(f"-{type_name}" for type_name, _ in pair) if start else ""
            drawn = [panel(type_name, results) for panel in panels for type_name, results in pair]
            yield Chart(name + suffix, title, subtitle, drawn, aside=self.is_aside(sweep))

    def is_aside(self, sweep: Sweep) -> bool:
        """Whether it repeats the main sweep on another device, or with other timing."""
        retimed = any(key in TIMING_ONLY for key, _ in self.unusual(sweep.setting))
        first = any(sweep is main for main in self.main_sweeps[:1])
        return sweep.device != self.main_device or (retimed and not first)


def _best_of_each_sweep(swept: list[Result]) -> Iterator[Result]:
    """So that a kernel is one line, however many parameters it has."""
    for own in group_by(swept, lambda r: (r.run, r.case, r.variant.swept_kernel)).values():
        best = min(own, key=lambda result: (result.too_fast, result.time))
        name = f"{best.variant.swept_kernel}, best parameters"
        yield replace(best, variant=replace(best.variant, name=name))


def is_forward(variant: Variant) -> bool:
    return variant.featured or variant.is_control


def forward(results: Iterable[Result]) -> list[Result]:
    """The few that matter, or all of them where no candidate is marked so."""
    results = list(results)
    if any(result.variant.featured and not result.variant.is_control for result in results):
        return [result for result in results if is_forward(result.variant)]
    return results


def time_span(result: Result) -> tuple[float, float]:
    return min(result.round_times), max(result.round_times)


def _choose_looks(variants: Iterable[Variant]) -> dict[str, tuple[str, str]]:
    """Starts each name at a place of its own in its palette, so that reports mostly agree."""
    looks: dict[str, tuple[str, str]] = {}
    taken: set[tuple[str, str]] = set()
    for variant in sorted(set(variants), key=lambda v: (not v.featured, len(v.name), v.name)):
        if variant.name in looks:
            continue
        palette = _palette(variant)
        start = zlib.crc32(variant.name.encode()) % len(palette)
        if variant.is_control or variant.correctly_rounded:
            start = 0
        choices = palette[start:] + palette[:start] + _OTHERS
        look = next((c for c in choices if (variant.device, c[0]) not in taken), choices[0])
        looks[variant.name] = look
        taken.add((variant.device, look[0]))
    return looks


def _palette(variant: Variant) -> list[tuple[str, str]]:
    if variant.is_control:
        return _FLOOR if variant.is_floor else _BASELINES
    if not variant.featured:
        return _OTHERS
    return _ROUNDED if variant.correctly_rounded else _FEATURED
