"""Doubts a single row's change where its variant's other rows jump as far from round to round.

Some textbook kernels run at one of two speeds for the life of a process. Among hundreds of rows,
one then draws the fast speed in all of a few rounds, and the slow one in all of the other side's.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._model import group_by
from .drift import regime
from .timing import USUAL_ROUNDS, Timing, usual_jump


def allowing_for_two_speeds(timings: Sequence[Timing]) -> Iterator[Timing]:
    alike = group_by(timings, _key)
    for timing in timings:
        variant = timing.new.variant
        # A plain Google Benchmark file names no variant, so its rows have nothing in common.
        textbook = variant.name and not variant.featured
        if textbook and timing.verdict != "same" and timing.rounds < USUAL_ROUNDS:
            jump = usual_jump(other for other in alike[_key(timing)] if other is not timing)
            times = timing.old.time, timing.new.time
            if not timing.changed:
                timing = replace(timing, two_speeds=jump >= timing.ratio)
            elif jump >= max(times) / min(times):
                timing = replace(
                    timing, verdict="undecided", rounds_needed=USUAL_ROUNDS, two_speeds=True
                )
        if timing.verdict == "undecided" and _shows_both_speeds(timing):
            timing = replace(timing, two_speeds=True)
        yield timing


def _shows_both_speeds(timing: Timing) -> bool:
    """Whether each side has a round that is nearer to the other side's time than to its own."""
    middle = math.sqrt(timing.old.time * timing.new.time)
    return min(timing.new.round_times) < middle < max(timing.old.round_times)


def _key(timing: Timing) -> tuple[str, str, str]:
    return timing.new.variant.label, timing.new.case.type, regime(timing.new)
