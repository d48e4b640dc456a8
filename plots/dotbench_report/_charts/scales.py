"""Limits and ticks of an axis.

Logarithmic axes are drawn as linear ones over exponents. That gives zero a place on an axis of
errors, spans 600 decades without overflow, and is much quicker than matplotlib's minor ticks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

from .. import _text
from .chart import Axis

_MANTISSAS = (
    (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8),
    (1, 1.5, 2, 3, 5, 7),
    (1, 2, 5),
    (1, 3),
)


@dataclass(frozen=True)
class Ruler:
    logarithmic: bool
    limits: tuple[float, float] | None = None
    ticks: dict[float, str] | None = None
    zero: float = math.nan  # where zero goes on a logarithmic axis

    def place(self, value: float) -> float:
        if not self.logarithmic:
            return value
        return math.log10(value) if value > 0 else self.zero


def ruler(axis: Axis, values: Sequence[float], most_ticks: int) -> Ruler:
    if axis.scale == "category":
        return Ruler(False, (-0.5, len(axis.categories) - 0.5), dict(enumerate(axis.categories)))
    if axis.scale == "linear":
        return Ruler(False, (0, 1.08 * max(values) or 1))
    exponents = [math.log10(value) for value in values if value > 0]
    has_zero = axis.scale == "error" and len(exponents) < len(values)
    if not exponents:
        return Ruler(True, (-1, 1), {0: "0"}, zero=0)
    low, high = min(exponents), max(exponents)
    margin = max(0.05 * (high - low), 0.3 if axis.scale == "error" else 0.01)
    low, high = low - margin, high + margin
    if axis.ticks:
        return Ruler(True, (low, high), _given_ticks(axis, low, high, most_ticks))
    ticks = (_binary_ticks if axis.scale == "size" else _decimal_ticks)(low, high, most_ticks)
    if not has_zero:
        return Ruler(True, (low, high), ticks)
    gap = 0.1 * (high - low)
    return Ruler(True, (low - 1.5 * gap, high), {low - gap: "0"} | ticks, zero=low - gap)


def _given_ticks(axis: Axis, low: float, high: float, most: int) -> dict[float, str]:
    """Without those that would run into the one before."""
    ticks: dict[float, str] = {}
    for value, label in axis.ticks:
        place = math.log10(value)
        room = (high - low) / most * max(len(label), 2) / 9
        if low <= place <= high and place - max(ticks, default=-math.inf) >= room:
            ticks[place] = label
    return ticks


def _multiples(low: float, high: float, most: int) -> range:
    step = next(s for s in (1, 2, 4, 5, 10, 20, 50, 100, 500) if (high - low) / s <= most)
    return range(math.ceil(low / step) * step, math.floor(high) + 1, step)


def _binary_ticks(low: float, high: float, most: int) -> dict[float, str]:
    octave = math.log10(2)
    powers = _multiples(low / octave, high / octave, round(1.7 * most))
    return {k * octave: _text.power(2, k) for k in powers} or _decimal_ticks(low, high, most)


def _decimal_ticks(low: float, high: float, most: int) -> dict[float, str]:
    plain = low > -3 and high < 6
    if plain and high - low < 0.45:  # nearly linear, so evenly spaced numbers read best
        even = MaxNLocator(most - 1, steps=[1, 2, 5, 10]).tick_values(10**low, 10**high)
        return {math.log10(v): f"{v:,g}" for v in even if 10**low <= v <= 10**high}
    decades = range(math.floor(low), math.floor(high) + 1)
    for mantissas in _MANTISSAS:
        ticks = {
            k + math.log10(m): _label(m, k, plain)
            for k in decades
            for m in mantissas
            if low <= k + math.log10(m) <= high
        }
        if len(ticks) <= most:
            return ticks
    return {k: _label(1, k, plain) for k in _multiples(low, high, most)}


def _label(mantissa: float, exponent: int, plain: bool) -> str:
    if plain:
        return f"{mantissa * 10.0**exponent:,g}"
    if exponent == 0:
        return f"{mantissa:g}"
    return ("" if mantissa == 1 else f"{mantissa:g}×") + _text.power(10, exponent)
