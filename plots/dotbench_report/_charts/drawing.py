"""Draws a chart with matplotlib.

The layout is worked out in inches here, because automatic layout draws every figure twice.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from .chart import Cell, Chart, Panel, Rule, Series, Style
from .scales import Ruler, ruler

_SETTINGS: Any = {
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.usetex": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "dotbench",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_WIDTH = 11.0
_CHARACTER = 0.074  # the width of an average one
_LONGEST_LABEL = 60


def draw(chart: Chart, formats: Iterable[str]) -> dict[str, bytes]:
    return images_of(lambda: _figure(chart), formats)


def images_of(make_figure: Callable[[], Figure], formats: Iterable[str]) -> dict[str, bytes]:
    with mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # drawn as a box, and kept in SVG
        figure = make_figure()
        images = {}
        for ending in formats:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=ending, dpi=120, metadata=_UNDATED.get(ending))
            images[ending] = buffer.getvalue()
        return images


@dataclass(frozen=True)
class _Grid:
    columns: int
    rows: int
    shares_rows: bool  # side by side, with the same categories: they are named once
    left: float
    gap: float
    width: float
    height: float

    @staticmethod
    def of(chart: Chart) -> "_Grid":
        panels = chart.panels
        columns = min(chart.columns, len(panels))
        names = [_shorten(name) for panel in panels for name in panel.y.categories]
        left = max(
            1.0 if chart.columns <= 2 else 0.85, 0.3 + _CHARACTER * max(map(len, names), default=0)
        )
        shared = bool(names) and all(p.y == panels[i - i % columns].y for i, p in enumerate(panels))
        gap = 0.3 if shared else left
        width = (_WIDTH - left - gap * (columns - 1) - 0.3) / columns
        height = 3.3 if chart.columns <= 2 else 1.6
        if names:
            height = 0.3 + 0.28 * max(len(panel.y.categories) for panel in panels)
        return _Grid(columns, math.ceil(len(panels) / columns), shared, left, gap, width, height)


def _figure(chart: Chart) -> Figure:
    grid = _Grid.of(chart)
    legend = {s.label: s.style for panel in chart.panels for s in panel.series if s.label}
    if all(label in panel.y.categories for panel in chart.panels[:1] for label in legend):
        legend = {}
    entry_width = 0.75 + _CHARACTER * max((len(_shorten(label)) for label in legend), default=0)
    legend_columns = max(1, min(len(legend), int((_WIDTH - 0.4) / entry_width)))
    top, row_height = 0.65, grid.height + 0.95
    height = top + grid.rows * row_height + 0.1 + 0.21 * math.ceil(len(legend) / legend_columns)

    figure = Figure(figsize=(_WIDTH, height), facecolor="white")
    figure.text(0.015, 1 - 0.28 / height, _shorten(chart.title, 105), size=12, weight="bold")
    figure.text(0.015, 1 - 0.51 / height, _shorten(chart.subtitle, 140), size=10, color="#444444")
    for index, panel in enumerate(chart.panels):
        row, column = divmod(index, grid.columns)
        left = grid.left + column * (grid.width + grid.gap)
        bottom = height - top - (row + 1) * row_height + 0.55
        axes = figure.add_axes(
            (left / _WIDTH, bottom / height, grid.width / _WIDTH, grid.height / height)
        )
        # Small multiples are only comparable on one scale.
        _draw_panel(axes, panel, chart.panels if chart.columns > 2 else [panel], grid)
        if grid.shares_rows and column:
            axes.tick_params(labelleft=False)
    if legend:
        handles = [Line2D([], [], **_line_options(style)) for style in legend.values()]
        box = figure.legend(
            handles, ["-"] * len(legend), loc="lower center", ncols=legend_columns, frameon=False
        )
        # Set afterwards, because a legend drops any label that starts with an underscore.
        for text, label in zip(box.get_texts(), legend, strict=True):
            text.set_text(_shorten(label))
    return figure


def _draw_panel(axes: Axes, panel: Panel, same_scale: list[Panel], grid: _Grid) -> None:
    sideways = panel.y.scale == "category"
    points = [point for p in same_scale for series in p.series for point in series.points]
    values = {"x": [point.x for point in points], "y": [point.y for point in points]}
    values["x" if sideways else "y"] += [end for point in points for end in point.span or ()]
    for rule in panel.rules:
        values[rule.axis].append(rule.at)
    x = ruler(panel.x, values["x"], max(4, int(grid.width * 1.6)))
    y = ruler(panel.y, values["y"], max(5, int(grid.height * 2.8)))
    for axis, scale in ((axes.xaxis, x), (axes.yaxis, y)):
        if scale.ticks is not None:
            axis.set_ticks(list(scale.ticks), list(map(_shorten, scale.ticks.values())))
    axes.set(xlim=x.limits, ylim=y.limits, xlabel=panel.x.label, ylabel=panel.y.label)
    columns = int(grid.width / _CHARACTER)
    title = textwrap.wrap(_shorten(panel.title, 2 * columns - 10), columns)
    axes.set_title("\n".join(title), size=9.5, loc="left", pad=4)
    if sideways:
        axes.invert_yaxis()
    # Where variants share a row, each takes a lane of it, so that equal times stay visible.
    share_rows = sideways and any(s.label not in panel.y.categories for s in panel.series)
    lanes = share_rows and any(len(series.points) > 1 for series in panel.series)
    if lanes:
        axes.yaxis.grid(False)
        for row in range(0, len(panel.y.categories), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
    for index, series in enumerate(panel.series):
        shift = 0.6 * ((index + 0.5) / len(panel.series) - 0.5) if lanes else 0.0
        _draw_series(axes, series, x, y, sideways, shift)
    for rule in panel.rules:
        _draw_rule(axes, rule, x if rule.axis == "x" else y)
    for cell in panel.cells:
        _draw_cell(axes, cell)


def _draw_cell(axes: Axes, cell: Cell) -> None:
    slowness = min(math.log2(cell.ratio) / 2, 1)  # four times the best time is the darkest
    color = mpl.colormaps["YlOrBr"](0.85 * slowness)
    axes.add_patch(Rectangle((cell.column - 0.5, cell.row - 0.5), 1, 1, fc=color, ec="white"))
    axes.text(
        cell.column,
        cell.row,
        f"{cell.ratio:.2f}" if cell.ratio < 10 else f"{cell.ratio:.0f}",
        ha="center",
        va="center",
        size=7,
        color="white" if slowness > 0.7 else "black",
        weight="bold" if cell.ratio == 1 else "normal",
    )


def _draw_series(
    axes: Axes, series: Series, x: Ruler, y: Ruler, sideways: bool, shift: float
) -> None:
    style, points = series.style, series.points
    options = _line_options(style)
    # No line joins an error of zero to one that is not: there is no scale between them.
    line: list[tuple[float, float]] = []
    for _, stretch in groupby(points, lambda p: y.logarithmic and p.y == 0):
        line += [*((x.place(p.x), y.place(p.y) + shift) for p in stretch), (math.nan, math.nan)]
    axes.plot([across for across, _ in line], [up for _, up in line], **options)
    across, along = (y, x) if sideways else (x, y)
    spans = [
        (across.place(p.y if sideways else p.x) + shift, *map(along.place, p.span))
        for p in points
        if p.span and style.forward
    ]
    if spans:
        draw_spans = axes.hlines if sideways else axes.vlines
        draw_spans(*zip(*spans, strict=True), color=style.color, linewidth=1)


def _draw_rule(axes: Axes, rule: Rule, scale: Ruler) -> None:
    at = scale.place(rule.at)
    look: dict[str, Any] = {"color": "#555555", "linewidth": 0.8, "linestyle": ":"}
    text: dict[str, Any] = {"color": "#555555", "size": 8, "clip_on": True}
    if rule.axis == "y":
        axes.axhline(at, **look)
        axes.text(0.01, at, rule.label, va="bottom", transform=axes.get_yaxis_transform(), **text)
    else:
        axes.axvline(at, **look)
        place = axes.get_xaxis_transform()
        axes.text(at, 0.99, rule.label, va="top", ha="right", rotation=90, transform=place, **text)


def _line_options(style: Style) -> dict[str, Any]:
    prominent = style.forward or not style.line
    return {
        "color": style.color,
        "marker": style.marker,
        "linestyle": style.line or "none",
        "linewidth": 1.7 if style.forward else 0.8,
        "markersize": (4.5 if style.forward else 3.5) if style.line else 6.5,
        "markerfacecolor": "white" if style.hollow else style.color,
        "alpha": 1.0 if prominent else 0.55,
        "zorder": 3 if style.forward else 2,
    }


def _shorten(text: str, limit: int = _LONGEST_LABEL) -> str:
    half = limit // 2
    return text if len(text) <= limit else f"{text[: half - 1]}…{text[-half:]}"
