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


@dataclass(frozen=True)
class Series:
    label: str  # empty for no entry in the legend
    style: Style
    points: list[Point]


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
    aside: bool = False  # another view of what an earlier chart shows: the page folds it away
