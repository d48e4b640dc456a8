"""Draws a chart with matplotlib.

The layout is worked out in inches here, because automatic layout draws every figure twice.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from .._model import InputError
from .._ownership import IMAGE_MAKER
from . import end_labels
from .chart import Cell, Chart, Panel, Point, Rule, Series, Style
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
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": IMAGE_MAKER},
    "svg": {"Date": None},
    "pdf": {"Creator": IMAGE_MAKER, "CreationDate": None},
}
_WIDTH = 11.0
_FONT_SIZE = 9.0
_CHARACTER = 0.074  # the width of an average one
_LINE = 0.17  # and its height
_LONGEST_LABEL = 60
_END_CHARACTER, _LONGEST_END_LABEL = 0.072, 40
_NARROWEST_PANEL = 2.4  # with its labels
_NOTES_SHARE, _NOTES_FROM = 0.46, 7.0  # of a figure's width, in one that is at least this wide


@dataclass(frozen=True)
class FigureOptions:
    """Layouts are worked out for the usual font, and then scaled as a whole to the chosen one."""

    width: float | None = None  # inches
    font_size: float | None = None  # points
    title: str | None = None  # in place of a figure's own; empty for no heading at all

    def __post_init__(self) -> None:
        if not _NARROWEST_PANEL <= self.layout_width() <= 3 * _WIDTH:
            least, most = (
                round(w * self.scale, 1) for w in (_NARROWEST_PANEL + 0.05, 3 * _WIDTH - 0.1)
            )
            raise InputError(
                f"a font of {self.scale * _FONT_SIZE:g} points needs a figure {least:g} to "
                f"{most:g} inches wide. Change --width or --font-size."
            )

    @property
    def scale(self) -> float:
        return (self.font_size or _FONT_SIZE) / _FONT_SIZE

    def layout_width(self, usual: float = _WIDTH) -> float:
        return (self.width or usual) / self.scale

    def heading(self, title: str, subtitle: str, width: float) -> list[tuple[str, bool]]:
        """Its lines, and whether each is of the title."""
        if self.title == "":
            return []
        columns = int((width - 0.3) / _CHARACTER)
        titles = textwrap.wrap(_shorten(self.title or title, 160), int(columns / 1.42))
        subtitles = textwrap.wrap(_shorten(subtitle, 350), int(columns / 1.05))
        return [(line, True) for line in titles] + [(line, False) for line in subtitles]

    def figure(self, width: float, height: float, heading: list[tuple[str, bool]]) -> Figure:
        """A figure of that layout size, whose heading takes `heading_height` of it."""
        figure = Figure(figsize=(width * self.scale, height * self.scale), facecolor="white")
        for index, (line, is_title) in enumerate(heading):
            look: dict[str, Any] = {"size": 10 * self.scale, "color": "#444444"}
            if is_title:
                look = {"size": 12 * self.scale, "weight": "bold"}
            figure.text(
                0.16 / width, 1 - heading_height(heading[: index + 1]) / height, line, **look
            )
        return figure


USUAL = FigureOptions()


def heading_height(heading: list[tuple[str, bool]]) -> float:
    return 0.05 + 0.23 * len(heading)


def draw(chart: Chart, formats: Iterable[str], options: FigureOptions = USUAL) -> dict[str, bytes]:
    return images_of(lambda: figure_of(chart, options), formats, options)


def images_of(
    make_figure: Callable[[], Figure], formats: Iterable[str], options: FigureOptions
) -> dict[str, bytes]:
    settings = _SETTINGS | {"font.size": _FONT_SIZE * options.scale}
    for key in ("axes.labelpad", "xtick.major.pad", "ytick.major.pad"):
        settings[key] = 3.5 * options.scale
    dpi = 300 if options.width else 120  # a figure with a set width is meant for print
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # drawn as a box, and kept in SVG
        figure = make_figure()
        images = {}
        for ending in formats:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=ending, dpi=dpi, metadata=_METADATA[ending])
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
    notes: float  # the width of those beside the rows
    longest_name: int

    @staticmethod
    def of(chart: Chart, whole: float) -> "_Grid":
        panels = chart.panels
        longest = min(_LONGEST_LABEL, int(0.45 * whole / _CHARACTER))
        names = [_shorten(name, longest) for panel in panels for name in panel.y.categories]
        left = max(
            1.0 if chart.columns <= 2 else 0.85, 0.3 + _CHARACTER * max(map(len, names), default=0)
        )
        columns = min(chart.columns, len(panels))
        shared = bool(names) and all(p.y == panels[i - i % columns].y for i, p in enumerate(panels))
        if lines := [panel.series for panel in panels if panel.end_labels]:
            left, longest = 0.9, min(_LONGEST_END_LABEL, int(0.32 * whole / _END_CHARACTER))
        labels = [_end_label_width(series.label, longest) for own in lines for series in own]
        beside = max(labels) + end_labels.LEAD - 0.15 if labels else 0.0
        gap = (0.3 if shared else left) + beside
        room, narrowest = whole - left - beside, _NARROWEST_PANEL - (0 if lines else 1)
        columns = max(1, min(columns, int((room + gap) / (narrowest + gap))))
        has_notes = whole >= _NOTES_FROM and any(panel.notes for panel in panels)
        notes = _NOTES_SHARE * whole * has_notes
        width = (room - gap * (columns - 1) - 0.2 - notes) / columns
        height = min(3.3, max(2.3, 0.8 * width)) if chart.columns <= 2 else 1.6
        if lines:
            height = max(min(3.6, max(2.3, width)), end_labels.HEIGHT * (1 + max(map(len, lines))))
        if names:
            wrapped = [len(_wrap_note(note, notes)) for p in panels for note in p.notes if notes]
            row = max(0.28, 0.1 + _LINE * max(wrapped, default=0))
            height = 0.3 + row * max(len(panel.y.categories) for panel in panels)
        rows = math.ceil(len(panels) / columns)
        return _Grid(columns, rows, shared, left, gap, width, height, notes, longest)


def _end_label_width(label: str, longest: int) -> float:
    return _END_CHARACTER * len(_shorten(label, longest))


def _wrap_note(note: str, width: float) -> list[str]:
    columns = int((width - 0.1) / (0.86 * _CHARACTER))
    return [line for part in note.splitlines() for line in textwrap.wrap(part, columns)]


def figure_of(chart: Chart, options: FigureOptions) -> Figure:
    panels = [replace(p, series=[s for s in p.series if s.shown]) for p in chart.panels]
    chart = replace(chart, panels=[panel for panel in panels if not panel.empty] or chart.panels)
    width = options.layout_width()
    grid = _Grid.of(chart, width)
    legend = {
        s.label: s.style for p in chart.panels if not p.end_labels for s in p.series if s.label
    }
    if all(label in panel.y.categories for panel in chart.panels[:1] for label in legend):
        legend = {}
    entry_width = 0.55 + _CHARACTER * max((len(_shorten(label)) for label in legend), default=0)
    legend_columns = max(1, min(len(legend), int((width - 0.1) / entry_width)))
    heading = options.heading(chart.title, chart.subtitle, width)
    top, row_height = heading_height(heading), grid.height + 0.95
    height = top + grid.rows * row_height + 0.1 + 0.21 * math.ceil(len(legend) / legend_columns)

    figure = options.figure(width, height, heading)
    for index, panel in enumerate(chart.panels):
        row, column = divmod(index, grid.columns)
        left = grid.left + column * (grid.width + grid.gap)
        bottom = height - top - (row + 1) * row_height + 0.52
        axes = figure.add_axes(
            (left / width, bottom / height, grid.width / width, grid.height / height)
        )
        # Small multiples are only comparable on one scale.
        _draw_panel(axes, panel, chart.panels if chart.columns > 2 else [panel], grid)
        if grid.shares_rows and column:
            axes.tick_params(labelleft=False)
    if legend:
        handles = [Line2D([], [], **_line_options(style)) for style in legend.values()]
        box = figure.legend(
            handles,
            ["-"] * len(legend),
            loc="lower center",
            ncols=legend_columns,
            columnspacing=1.2,
            frameon=False,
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
    x = ruler(panel.x, values["x"], max(3, int(grid.width * 1.6)))
    y = ruler(panel.y, values["y"], max(5, int(grid.height * 2.8)))
    for axis, scale in ((axes.xaxis, x), (axes.yaxis, y)):
        if scale.ticks is not None:
            labels = [_shorten(label, grid.longest_name) for label in scale.ticks.values()]
            axis.set_ticks(list(scale.ticks), labels)
    columns = int(grid.width / _CHARACTER)
    axes.set(xlim=x.limits, ylim=y.limits)
    axes.set_xlabel(textwrap.fill(panel.x.label, columns + 6))
    axes.set_ylabel(textwrap.fill(panel.y.label, int(grid.height / _CHARACTER) + 6))
    title = textwrap.wrap(_shorten(panel.title, max(2 * columns - 10, 20)), columns)
    axes.set_title("\n".join(title), size="medium", loc="left", pad=4)
    if sideways:
        axes.invert_yaxis()
    if panel.lanes:
        axes.yaxis.grid(False)
        for row in range(0, len(panel.y.categories), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
    for index, series in enumerate(panel.series):
        shift = 0.6 * ((index + 0.5) / len(panel.series) - 0.5) if panel.lanes else 0.0
        _draw_series(axes, series, x, y, sideways, shift)
    if panel.end_labels:
        _draw_end_labels(axes, panel.series, x, y, grid)
    for rule in panel.rules:
        _draw_rule(axes, rule, x if rule.axis == "x" else y)
    for cell in panel.cells:
        _draw_cell(axes, cell)
    for row, note in enumerate(panel.notes if grid.notes else ()):
        text = "\n".join(_wrap_note(note, grid.notes))
        place = axes.get_yaxis_transform()
        axes.text(1 + 0.15 / grid.width, row, text, transform=place, va="center", size=_small())


def _small() -> float:
    return 0.9 * float(mpl.rcParams["font.size"])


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
        size=0.86 * _small(),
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
        if p.span
    ]
    for point in points:
        if point.text:
            _draw_text(axes, point.text, x.place(point.x), y.place(point.y))
    if spans and series.band:
        places, lows, highs = zip(*spans, strict=True)
        axes.fill_between(places, lows, highs, color=style.color, alpha=0.15, linewidth=0)
    elif spans:
        draw_spans = axes.hlines if sideways else axes.vlines
        draw_spans(
            *zip(*spans, strict=True), color=style.color, linewidth=1, alpha=options["alpha"]
        )


def _draw_end_labels(axes: Axes, series: list[Series], x: Ruler, y: Ruler, grid: _Grid) -> None:
    """Names are dark, so that pale lines have legible ones, and a leader ties each to its line."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()

    def inches(point: Point) -> end_labels.Spot:
        across = (x.place(point.x) - left) / (right - left)
        return across * grid.width, (y.place(point.y) - bottom) / (top - bottom) * grid.height

    lines = [
        end_labels.Line(list(map(inches, s.points)), _end_label_width(s.label, grid.longest_name))
        for s in series
    ]
    spots = end_labels.label_spots(lines, grid.width, grid.height)
    in_inches = Affine2D().scale(1 / grid.width, 1 / grid.height) + axes.transAxes
    free: dict[str, Any] = {"transform": in_inches, "clip_on": False}
    for one, line, (across, up) in zip(series, lines, spots, strict=True):
        if across > grid.width:
            (end, level), sign = line.spots[-1], across - 0.08
            edge = max(end, grid.width - 0.1)
            # Grey across the panel, where it must not look like a measurement.
            for xs, ys, color in (
                ((end, edge), (level, level), "#aaaaaa"),
                ((edge, sign), (level, up), one.style.color),
            ):
                axes.plot(xs, ys, ":", color=color, linewidth=0.7, zorder=1, **free)
            style = replace(one.style, marker=one.style.marker or "_")
            axes.plot([sign], [up], **_line_options(style), **free)
        shade = "black" if one.style.forward else "#666666"
        label = _shorten(one.label, grid.longest_name)
        axes.text(across, up, label, va="center", size=_small(), color=shade, **free)


def _draw_text(axes: Axes, text: str, x: float, y: float) -> None:
    """On the side of its mark that has more room."""
    side = 1 if 2 * x < sum(axes.get_xlim()) else -1
    axes.annotate(
        text,
        (x, y),
        (8 * side, 0),
        textcoords="offset points",
        ha="left" if side > 0 else "right",
        va="center",
        size=_small(),
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
    )


def _draw_rule(axes: Axes, rule: Rule, scale: Ruler) -> None:
    at = scale.place(rule.at)
    look: dict[str, Any] = {"color": "#555555", "linewidth": 0.8, "linestyle": ":"}
    text: dict[str, Any] = {"color": "#555555", "size": _small(), "clip_on": True}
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
        "alpha": 1.0 if prominent else 0.75,
        "zorder": 3 if style.forward else 2,
    }


def _shorten(text: str, limit: int = _LONGEST_LABEL) -> str:
    half = limit // 2
    return text if len(text) <= limit else f"{text[: half - 1]}…{text[-half:]}"
