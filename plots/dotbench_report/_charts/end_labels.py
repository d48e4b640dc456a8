"""Finds a place for the name at the end of each line. All lengths are in inches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

HEIGHT = 0.135  # of a label
LEAD = 0.3  # from the panel's edge to the labels beside it
GAP = 0.08  # from a line's end to a label inside the panel

Spot = tuple[float, float]


@dataclass(frozen=True)
class Line:
    spots: Sequence[Spot]  # from left to right
    label_width: float


def label_spots(lines: Sequence[Line], width: float, height: float) -> list[Spot]:
    """Where each label starts: right after its line if that has room, or else beside the panel."""
    inside: dict[int, Spot] = {}
    for index, line in enumerate(lines):
        x, y = line.spots[-1]
        left, right = x + GAP, x + GAP + line.label_width
        others = [other for other in lines if other is not line]
        if right < width and not any(_in_the_way(other, left, right, y) for other in others):
            inside[index] = left, y
    beside = [index for index in range(len(lines)) if index not in inside]
    beside.sort(key=lambda index: lines[index].spots[-1][1])
    heights = _spread([lines[index].spots[-1][1] for index in beside], height)
    spots = inside | {index: (width + LEAD, y) for index, y in zip(beside, heights, strict=True)}
    return [spots[index] for index in range(len(lines))]


def _in_the_way(line: Line, left: float, right: float, y: float) -> bool:
    """The line counts as going on level after its end, since its own label or leader does."""
    xs, ys = zip(*line.spots, strict=True)
    return bool((abs(np.interp(np.linspace(left, right, 40), xs, ys) - y) < HEIGHT).any())


def _spread(wanted: Sequence[float], height: float) -> list[float]:
    """As near to these ascending heights as labels can be without touching."""
    steps = HEIGHT * np.arange(len(wanted))
    top = height - HEIGHT * (len(wanted) - 0.5)
    # Less its step, no label may lie below the one before: pool those that would, at their mean.
    pools: list[list[float]] = []
    for base in wanted - steps:
        pools.append([base])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    bases = [min(max(float(np.mean(pool)), HEIGHT / 2), top) for pool in pools for _ in pool]
    return list(bases + steps)
