"""The verdict on each case's time: same, faster, slower or undecided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .._model import Result
from .._statistics import (
    ALPHA,
    ENOUGH_ROUNDS,
    GROSS_CHANGE,
    allow_for_drift,
    holm,
    rounds_needed,
    summarise,
    welch,
)

USUAL_ROUNDS = 10
# Three or four rounds may all draw a slow process and look very sure, so they only count for a
# gross change.
_FEWEST_ROUNDS = 3


@dataclass(frozen=True)
class Timing:
    old: Result
    new: Result
    verdict: str
    ratio: float
    interval: tuple[float, float] | None
    p: float  # corrected for the number of cases, and of looks
    rounds_needed: int | None  # a side, for an undecided case that more rounds can settle
    outliers: int  # rounds that the test left out
    within_drift: bool = False  # undecided, because the machine's drift may have caused its change
    two_speeds: bool = False  # undecided, and the jumps between rounds may have caused its change

    @property
    def changed(self) -> bool:
        return self.verdict in ("slower", "faster")

    @property
    def rounds(self) -> int:
        return min(self.old.rounds, self.new.rounds)

    @property
    def jump(self) -> float:
        """The slowest round over the fastest, on the side where that is more."""
        sides = (self.old.round_times, self.new.round_times)
        return max((max(times) / min(times) for times in sides if times), default=1)


def usual_jump(timings: Iterable[Timing]) -> float:
    """How far two of these rows jump from round to round. One may only have met a busy moment."""
    return sorted([1, 1, *(timing.jump for timing in timings)])[-2]


def judge_times(pairs: Sequence[tuple[Result, Result]], threshold: float) -> list[Timing]:
    """Judges the (old, new) pairs as one family of tests."""
    if not pairs:
        return []
    times = [(old.summary or old.round_times, new.summary or new.round_times) for old, new in pairs]
    shares = np.array([min(old.alpha_share, new.alpha_share) for old, new in pairs])
    before, after = summarise(times)
    test = welch(before, after, shares)
    if any(old.turns or new.turns for old, new in pairs):
        by_turn = summarise(times, ((old.turns, new.turns) for old, new in pairs))
        test = allow_for_drift(test, welch(*by_turn, shares))
    adjusted = holm(test.p).tolist()
    needed = rounds_needed(before, after, threshold)
    timings = []
    for i, (old, new) in enumerate(pairs):
        ratio, interval = float(test.ratio[i]), test.interval(i)
        rounds = min(old.rounds, new.rounds)
        verdict = verdict_on(ratio, interval, adjusted[i] < ALPHA, rounds, 1 + threshold)
        # One round says nothing about the noise.
        more = None if verdict != "undecided" else needed[i] if interval else USUAL_ROUNDS
        outliers = old.rounds + new.rounds - int(before.rounds[i] + after.rounds[i])
        timings.append(Timing(old, new, verdict, ratio, interval, adjusted[i], more, outliers))
    return timings


def verdict_on(
    ratio: float, interval: tuple[float, float] | None, significant: bool, rounds: int, limit: float
) -> str:
    if interval is None or rounds < _FEWEST_ROUNDS:
        return "undecided"
    least_change = limit if rounds >= ENOUGH_ROUNDS else max(limit, GROSS_CHANGE)
    if significant and ratio > least_change:
        return "slower"
    if significant and ratio < 1 / least_change:
        return "faster"
    if rounds >= ENOUGH_ROUNDS and 1 / limit <= interval[0] and interval[1] <= limit:
        return "same"
    return "undecided"
