"""How far the machine itself moved between two runs, and which changes that can explain."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, median

from .._model import Result, group_by
from .timing import Timing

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


class Drift:
    """The machine moved only as far as the floor, the baseline and most candidates all did."""

    def __init__(self, timings: Iterable[Timing]) -> None:
        finite = (timing for timing in timings if 0 < timing.ratio < math.inf)
        alike = group_by(finite, lambda timing: _key(timing.new))
        self._shifts = {key: _shared_shift(group) for key, group in alike.items()}

    def explains(self, shift: float, results: Sequence[Result]) -> bool:
        """Whether it could give these rows this logarithm of new time ÷ old."""
        most = _MOST_RESPONSE * fmean(self._shifts.get(_key(result), 0) for result in results)
        return min(0, most) <= shift <= max(0, most)

    def allowed_for(self, timing: Timing) -> Timing:
        """Undecided, if the machine may have caused the change."""
        if timing.new.variant.is_control or not timing.interval or not timing.changed:
            return timing
        if self.explains(least_shift(timing.interval), [timing.new]):
            return replace(timing, verdict="undecided", within_drift=True)
        return timing


def _key(result: Result) -> tuple[str, str]:
    return result.variant.device, regime(result)


def _shared_shift(timings: list[Timing]) -> float:
    shifts: dict[str, list[float]] = {}
    for variant, rows in group_by(timings, lambda timing: timing.new.variant).items():
        shifts.setdefault(variant.role, []).append(fmean(math.log(row.ratio) for row in rows))
    if not any(timing.new.variant.is_control for timing in timings):
        return 0
    by_role = [median(of_role) for of_role in shifts.values()]
    return min(by_role, key=abs) if min(by_role) * max(by_role) > 0 else 0
