"""A figure as plain data."""

from dataclasses import dataclass, field
from typing import Literal

# "size" is logarithmic in base 2. "error" is logarithmic, with a place for zero below the rest.
Scale = Literal["linear", "log", "size", "error", "category"]


@dataclass(frozen=True)
class Axis:
    label: str
    scale: Scale = "linear"
    categories: tuple[str, ...] = ()
    ticks: tuple[tuple[float, str], ...] = ()  # ascending, in place of a logarithmic axis's own


@dataclass(frozen=True)
class Style:
    color: str
    marker: str = ""
    line: str = "-"
    forward: bool = True
    hollow: bool = False


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    span: tuple[float, float] | None = None  # along the axis that is measured
    text: str = ""  # written beside it


@dataclass(frozen=True)
class Series:
    label: str  # empty for no entry in the legend
    style: Style
    points: list[Point]
    shown: bool = True  # if not, files leave it out, and the page draws it on request
    band: bool = False  # its spans are joined into an area


@dataclass(frozen=True)
class Rule:
    """A reference line across the panel."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""


@dataclass(frozen=True)
class Cell:
    """Of a heat map, by its categories on both axes."""

    column: int
    row: int
    ratio: float  # from 1, which is the best


@dataclass(frozen=True)
class Panel:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    rules: list[Rule] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    notes: tuple[str, ...] = ()  # one beside each row
    type: str = ""  # of its results, if they share one: the page shows one type at a time
    end_labels: bool = False  # each line is named at its end, so no legend is needed

    @property
    def lanes(self) -> bool:
        """Where variants share a row, each takes a lane of it, so that equal times stay visible."""
        share_rows = any(series.label not in self.y.categories for series in self.series)
        several = any(len(series.points) > 1 for series in self.series)
        return self.y.scale == "category" and share_rows and several

    @property
    def empty(self) -> bool:
        return not self.cells and not any(series.points for series in self.series)


@dataclass(frozen=True)
class Chart:
    name: str  # of its files, without the ending
    title: str
    subtitle: str
    panels: list[Panel]
    columns: int = 2
    choices: dict[str, str] = field(default_factory=dict)  # what selects it in the page's menus
