"""How far the machine itself moved between two runs, and which changes that can explain."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from .._model import Result, group_by
from .timing import Timing, usual_jump

SHORT = 2**18  # terms; up to here, a GPU call costs little more than its launch
# On a slower host, some variants lost 1.6 times as much as the floor did.
_MOST_RESPONSE = 2


def regime(result: Result) -> str:
    """What bounds a call's time. The host, a launch and memory each drift on their own."""
    if result.case.params.get("result_on") == "host":
        return "host"
    return "short" if result.case.n * int(result.case.params.get("batch", 1)) <= SHORT else "long"


def least_shift(interval: tuple[float, float]) -> float:
    """The logarithm of the end that is nearer to no change."""
    return min(map(math.log, interval), key=abs)


@dataclass(frozen=True)
class _Movement:
    """Of the machine, as logarithms of new time ÷ old."""

    low: float = 0
    high: float = 0
    of_one_row: float = 0  # how much further a single row of a control strayed
    slowest_row: float = 0  # that each control had
    jump: float = 0  # that each control made between the rounds of one run


class Drift:
    """The changes that the machine may have caused, by device and regime. No timings, no drift."""

    def __init__(self, timings: Iterable[Timing]) -> None:
        finite = (timing for timing in timings if 0 < timing.ratio < math.inf)
        alike = group_by(finite, lambda timing: _key(timing.new))
        self._movements = {key: _movement(group) for key, group in alike.items()}

    def explains(self, shift: float, results: Sequence[Result]) -> bool:
        """Whether it could give these rows this logarithm of new time ÷ old."""
        moved = [self._movements.get(_key(result), _Movement()) for result in results]
        low, high = fmean(m.low for m in moved), fmean(m.high for m in moved)
        stray = moved[0].of_one_row if len(moved) == 1 else 0
        return low - stray <= shift / _MOST_RESPONSE <= high + stray

    def slowest_control(self, result: Result) -> float:
        """New time ÷ old, which every control reached in some row like this one. At least 1."""
        return math.exp(self._movements.get(_key(result), _Movement()).slowest_row)

    def jump_of_controls(self, result: Result) -> float:
        """By what factor the rounds of every control differed, in rows like this one."""
        return math.exp(self._movements.get(_key(result), _Movement()).jump)

    def allowed_for(self, timing: Timing) -> Timing:
        """Undecided, if the machine may have caused the change."""
        if timing.new.variant.is_control or not timing.interval or not timing.changed:
            return timing
        if self.explains(least_shift(timing.interval), [timing.new]):
            return replace(timing, verdict="undecided", within_drift=True)
        return timing


def _key(result: Result) -> tuple[str, str]:
    return result.variant.device, regime(result)


def _movement(timings: list[Timing]) -> _Movement:
    by_variant = group_by(timings, lambda timing: timing.new.variant)
    shifts = {v: np.log([row.ratio for row in rows]) for v, rows in by_variant.items()}
    controls = [rows for variant, rows in shifts.items() if variant.is_control]
    if not controls:
        return _Movement()
    # The machine moved only as far as the floor, the baseline and most candidates all did.
    roles = group_by(shifts, lambda variant: variant.role).values()
    moved = [median(fmean(shifts[variant]) for variant in role) for role in roles]
    # A CPU's clock and neighbours change between runs, and move its rows in both directions.
    on_cpu = timings[0].new.variant.device == "cpu"
    scatter = min(math.sqrt(fmean(rows**2)) for rows in controls) if on_cpu else 0
    stray = min(float(np.abs(rows - rows.mean()).max()) for rows in controls)
    slowest = min(float(rows.max(initial=0)) for rows in controls)
    jump = min(usual_jump(rows) for variant, rows in by_variant.items() if variant.is_control)
    low, high = min(max(moved), -scatter), max(min(moved), scatter)
    return _Movement(low, high, stray, slowest, math.log(jump))
