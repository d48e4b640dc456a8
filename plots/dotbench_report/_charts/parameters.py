"""A heat map for each kernel that sweeps its parameters."""

from collections.abc import Iterator

from .. import _text
from .._model import Result, group_by
from .._sweeps import Sweep
from .chart import Axis, Cell, Chart, Panel
from .series import LENGTH, Plotter


def heat_maps(plotter: Plotter) -> Iterator[Chart]:
    groups = group_by(
        plotter.swept,
        lambda r: (r.run, r.variant.swept_kernel, r.case.setting("type", "n", "batch")),
    )
    for (run, kernel, setting), results in groups.items():
        sweep = Sweep(results[0].variant.device, setting, results)
        name = plotter.file_name(f"parameters-{kernel}-{sweep.op}", sweep)
        where = f", {run}" if len(plotter.runs) > 1 else ""
        title = f"{kernel}{where}: time ÷ that of the best parameters at each length"
        yield from plotter.charts(name, title, sweep, _panel)


def _panel(title: str, results: list[Result]) -> Panel:
    by_case = group_by(results, lambda result: result.case)
    cases = sorted(by_case, key=lambda case: (case.n, case.id))
    names = list(dict.fromkeys(result.variant.name for result in results))
    names.sort(key=lambda name: [part.zfill(20) for part in name.replace("=", ".").split(".")])
    cells = [
        Cell(column, names.index(r.variant.name), r.time / min(o.time for o in by_case[case]))
        for column, case in enumerate(cases)
        for r in by_case[case]
    ]
    prefix = results[0].variant.swept_kernel + "."
    rows = tuple(name.removeprefix(prefix).replace(".", ", ") for name in names)
    lengths = Axis(LENGTH.label, "category", tuple(_text.size(case.n) for case in cases))
    return Panel(title, lengths, Axis("", "category", rows), [], cells=cells)
