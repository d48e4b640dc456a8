"""The data behind the page's chooser and plots, and the library that draws those."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from . import _built_in
from ._charts.catalog import Section
from ._charts.chart import Chart, Panel, Point, Series
from ._chooser import Contest, contests
from ._model import Result, group_by
from ._recommending import PRIORITIES
from ._sweeps import Study

Json = dict[str, object]
Descriptions = dict[tuple[tuple[str, object], ...], int]  # each with its place in the page's list

_BOKEH_SCRIPTS = ("bokeh.min.js", "bokeh-api.min.js")


def plotting_library() -> list[str]:
    """The scripts of Bokeh, or none if it is not installed. Its Python half is never imported."""
    package = find_spec("bokeh")
    if package is None or package.origin is None:
        return []
    folder = Path(package.origin).parent / "server/static/js"
    paths = [folder / name for name in _BOKEH_SCRIPTS]
    return [path.read_text("utf-8") for path in paths] if all(map(Path.exists, paths)) else []


def data(study: Study, sections: Sequence[Section]) -> Json:
    descriptions: Descriptions = {}
    every_contest = (one for run in study.runs for one in contests(study, run))
    return {
        "contests": [_contest(one, descriptions) for one in every_contest],
        "plots": {section.name: _views(section.charts, descriptions) for section in sections},
        "descriptions": list(map(dict, descriptions)),
    }


def _shortened(whole: Json, descriptions: Descriptions) -> Json:
    """Thousands of series and entrants differ only in their points. controls.js restores them."""
    description = tuple(item for item in whole.items() if item[0] != "points")
    number = descriptions.setdefault(description, len(descriptions))
    return {"like": number, "points": whole["points"]}


def _contest(contest: Contest, descriptions: Descriptions) -> Json:
    baselines = {r.case.n: r.baseline for r in contest.usable if r.baseline}
    entrants = (_entrant(own, contest.sound) for own in contest.variants)
    return {
        "choices": contest.menus,
        "entrants": [_shortened(entrant, descriptions) for entrant in entrants],
        "picks": {
            priority: [[one.start, int(one.tie), *one.places] for one in contest.choices(priority)]
            for priority in PRIORITIES
        },
        "baseline": [[n, _short(r.time), r.variant.label] for n, r in sorted(baselines.items())],
    }


def _entrant(results: list[Result], sound: set[str]) -> Json:
    usable = [result for result in results if result.name in sound]
    variant = max((result.variant for result in usable), key=lambda v: v.host_clock)
    return {
        "name": variant.label,
        "repeatable": all(result.variant.repeatable for result in usable),
        "rounded": all(result.variant.correctly_rounded for result in usable),
        "many": usable[0].case.has_many_sums,
        "code": _built_in.line_of_code(usable[0]),
        "points": [[result.case.n, *_measured(result)] for result in usable],
    }


def _measured(result: Result) -> list[float | None]:
    """In the order in which chooser.js unpacks them."""
    errors = result.worst("ulp_error"), result.worst("rel_error")
    values = result.time, *errors, result.host_time, int(result.no_correct_digit)
    return [None if value is None else _short(value) for value in values]


def _views(charts: Sequence[Chart], descriptions: Descriptions) -> list[Json]:
    """What a plot can show at one time: the panels of one type in one chart."""
    views = [
        (chart.choices | {"Type": type_name}, chart, panels)
        for chart in charts
        for type_name, panels in group_by(chart.panels, lambda panel: panel.type).items()
    ]
    alike = group_by(views, lambda view: tuple(view[0].items())).values()
    ambiguous = any(len(group) > 1 for group in alike)
    return [
        {
            "choices": choices | ({"Plot": chart.name} if ambiguous else {}),
            "title": chart.title,
            "subtitle": chart.subtitle,
            "panels": [_panel(panel, descriptions) for panel in panels],
        }
        for choices, chart, panels in views
    ]


def _panel(panel: Panel, descriptions: Descriptions) -> Json:
    return {
        "title": panel.title,
        "x": asdict(panel.x),
        "y": asdict(panel.y),
        "lanes": panel.lanes,
        "endLabels": panel.end_labels,
        "series": [_shortened(_series(one), descriptions) for one in panel.series if one.points],
        "rules": list(map(asdict, panel.rules)),
        "cells": [[cell.column, cell.row, _short(cell.ratio)] for cell in panel.cells],
        "notes": panel.notes,
    }


def _series(series: Series) -> Json:
    """Without what is false or empty."""
    keys = vars(series.style) | vars(series) | {"style": None}
    keys["points"] = list(map(_point, series.points))
    return {key: value for key, value in keys.items() if value}


def _point(point: Point) -> list[object]:
    fields: list[object] = [_short(point.x), _short(point.y)]
    fields += [point.span and list(map(_short, point.span)), point.text]
    return fields[: 4 if point.text else 3 if point.span else 2]


def _short(value: float) -> float:
    if isinstance(value, int):
        return value
    rounded = float(f"{value:.6g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded
