"""The verdict on each case's time: same, faster, slower or undecided."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .._model import Result
from .._statistics import ALPHA, LogTimes, holm, rounds_needed, welch

ENOUGH_ROUNDS = 5
_USUAL_ROUNDS = 10
# A call can run 14% slower for the whole life of a process. Three or four rounds may all fall on
# one side of that and look very sure, so they only count for a change that is well beyond it.
_FEWEST_ROUNDS = 3
_GROSS_CHANGE = 1.25


@dataclass(frozen=True)
class Timing:
    old: Result
    new: Result
    verdict: str
    ratio: float
    interval: tuple[float, float] | None
    p: float  # corrected for the number of cases
    rounds_needed: int | None  # a side, for an undecided case that more rounds can settle

    @property
    def rounds(self) -> int:
        return min(len(self.old.round_times), len(self.new.round_times))


def judge_times(pairs: Sequence[tuple[Result, Result]], threshold: float) -> list[Timing]:
    """Judges the (old, new) pairs as one family of tests."""
    if not pairs:
        return []
    before = LogTimes.of([old.round_times for old, _ in pairs])
    after = LogTimes.of([new.round_times for _, new in pairs])
    test = welch(before, after)
    adjusted = holm(test.p).tolist()
    needed = rounds_needed(before, after, threshold)
    timings = []
    for i, (old, new) in enumerate(pairs):
        ratio, low, high = float(test.ratio[i]), float(test.low[i]), float(test.high[i])
        interval = (low, high) if low > 0 and math.isfinite(high) else None
        rounds = min(len(old.round_times), len(new.round_times))
        verdict = _verdict(ratio, interval, adjusted[i] < ALPHA, rounds, 1 + threshold)
        # One round says nothing about the noise.
        more = None if verdict != "undecided" else needed[i] if interval else _USUAL_ROUNDS
        timings.append(Timing(old, new, verdict, ratio, interval, adjusted[i], more))
    return timings


def _verdict(
    ratio: float, interval: tuple[float, float] | None, significant: bool, rounds: int, limit: float
) -> str:
    if interval is None or rounds < _FEWEST_ROUNDS:
        return "undecided"
    least_change = limit if rounds >= ENOUGH_ROUNDS else max(limit, _GROSS_CHANGE)
    if significant and ratio > least_change:
        return "slower"
    if significant and ratio < 1 / least_change:
        return "faster"
    if rounds >= ENOUGH_ROUNDS and 1 / limit <= interval[0] and interval[1] <= limit:
        return "same"
    return "undecided"
