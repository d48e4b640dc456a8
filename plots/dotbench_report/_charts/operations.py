"""A plot for each operation and layout that the main sweeps leave out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median

from .._model import Case, Result, group_by
from .._sweeps import Sweep, by_type, case_order, describe, shared_setting
from .chart import Axis, Chart, Panel, Point, Rule
from .series import TIME, Plotter, forward, time_span
from .speed import baseline_name, speedup_panel, time_panel

_CASES_PER_CHART = 24
_VARIANTS_PER_ROW = 7
_PANELS_PER_CHART = 6
_KIND = ("op", "layout", "cache", "result_on", "timing")


def operations(plotter: Plotter) -> Iterator[Chart]:
    for sweep in plotter.size_sweeps:
        if sweep.op != plotter.main_op:
            yield from plotter.charts(
                plotter.file_name(sweep.op, sweep),
                f"{sweep.op}: time and speed-up against length",
                sweep,
                partial(time_panel, plotter),
                partial(speedup_panel, plotter),
            )
    families = group_by(
        plotter.unswept,
        lambda r: (r.variant.device, r.case.op, str(r.case.params.get("layout", ""))),
    )
    for key in sorted(families, key=lambda key: (key[0] != plotter.main_device, key)):
        device, op, layout = key
        name = plotter.file_name(op, Sweep(device, (("layout", layout),), families[key]))
        title = f"{op}, {layout} layout" if name != op else op
        for chart in _family(plotter, name, title, families[key]):
            yield replace(chart, choices=plotter.choices(device, (("op", op), ("layout", layout))))


def overview(plotter: Plotter) -> Iterator[Chart]:
    """Every kind of case in one picture, by its median speed-up and the range of those."""
    for device in plotter.devices:
        yield from _overview(plotter, device)


def _overview(plotter: Plotter, device: str) -> Iterator[Chart]:
    def kind(result: Result) -> str:
        setting = plotter.unusual(result.case.setting())
        along = " along an axis" * ("axis" in result.case.params)
        return describe(item for item in setting if item[0] in _KIND) + along

    def panel(title: str, results: list[Result]) -> Panel:
        kinds = sorted({kind(result) for result in compared if result.case.type in shared[title]})
        kinds.sort(key=lambda name: name.partition(",")[0] != plotter.main_op)
        groups = group_by(results, lambda r: (r.run, r.variant.label, kind(r)))

        def measure(result: Result) -> Point:
            own = groups[result.run, result.variant.label, kind(result)]
            ratios = [other.speedup for other in own if other.speedup]
            span = min(ratios), max(ratios)
            return Point(median(ratios), kinds.index(kind(result)), span)

        series = plotter.series((own[0] for own in groups.values()), measure, joined=False)
        ratio = Axis("time of the baseline ÷ time", "log")
        return Panel(title, ratio, Axis("", "category", tuple(kinds)), series, [Rule("x", 1.0)])

    compared = [
        r
        for r in plotter.results
        if r.speedup and r.variant.featured and not r.variant.is_control
        if r.variant.device == device and "data" not in dict(plotter.unusual(r.case.setting()))
    ]
    # A variant that takes few of the kinds has no place in a picture of them all.
    reach = {v: len(set(map(kind, own))) for v, own in group_by(compared, _name).items()}
    wide = {name for name in reach if 3 * reach[name] > 2 * max(reach.values())} | plotter.named
    compared = [result for result in compared if _name(result) in wide]
    types = list(by_type(compared))
    shared = {name: types[i - i % 2 : i - i % 2 + 2] for i, name in enumerate(types)}
    if len(set(map(kind, compared))) > 2:
        title = "Speed-up over the vendor's baseline in each kind of case: median and range"
        sweep = Sweep(device, (), compared)
        yield from plotter.charts(plotter.file_name("overview", sweep), title, sweep, panel)


def _name(result: Result) -> str:
    return result.variant.name


def _family(plotter: Plotter, name: str, title: str, results: list[Result]) -> Iterator[Chart]:
    by_case = group_by(results, lambda result: result.case)
    cases = sorted(by_case, key=case_order)
    shared = shared_setting(cases)
    subtitle = f"{plotter.device_name(results[0].variant.device)}: {plotter.conditions(shared)}"

    def label(case: Case) -> str:
        return describe(plotter.unusual(case.setting(*dict(shared))))

    crowded = max(map(len, by_case.values())) > _VARIANTS_PER_ROW
    if crowded and len(cases) <= _PANELS_PER_CHART:
        panels = [_ranking(plotter, label(case), by_case[case]) for case in cases]
        yield Chart(name, f"{title}: time of each variant", subtitle, panels)
        return
    for start in range(0, len(cases), _CASES_PER_CHART):
        page = cases[start : start + _CASES_PER_CHART]
        shown = [r for case in page for r in (forward(by_case[case]) if crowded else by_case[case])]
        rows = Axis("", "category", tuple(map(label, page)))
        in_rows = partial(_in_rows, page)
        times = plotter.series(shown, in_rows(lambda r: r.time), joined=False)
        speedups = plotter.series(shown, in_rows(lambda r: r.speedup), joined=False)
        ratio = Axis(f"time of {baseline_name(shown)} ÷ time", "log")
        panels = [
            Panel("time", TIME, rows, times),
            Panel("speed-up (right is faster)", ratio, rows, speedups, [Rule("x", 1.0)]),
        ]
        yield Chart(name, f"{title}: time of each case", subtitle, panels)


def _in_rows(
    cases: list[Case], value: Callable[[Result], float | None]
) -> Callable[[Result], Point | None]:
    return lambda result: Point(x, cases.index(result.case)) if (x := value(result)) else None


def _ranking(plotter: Plotter, title: str, results: list[Result]) -> Panel:
    shown = results if len(plotter.runs) == 1 else forward(results)
    names = list(dict.fromkeys(r.variant.label for r in sorted(shown, key=lambda r: r.time)))
    series = plotter.series(
        shown, lambda r: Point(r.time, names.index(r.variant.label), time_span(r)), joined=False
    )
    if len(plotter.runs) == 1:  # the rows name the variants, so no legend has to
        series = [replace(one, label="") for one in series]
    return Panel(title, TIME, Axis("", "category", tuple(names)), series)
