"""Doubts a single row's change where its variant's other rows jump as far from round to round.

Some textbook kernels run at one of two speeds for the life of a process. Among hundreds of rows,
one then draws the fast speed in all of a few rounds, and the slow one in all of the other side's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._model import group_by
from .drift import regime
from .timing import USUAL_ROUNDS, Timing

# Fewer rows may only have met a busy moment.
_WITNESSES = 2


def allowing_for_two_speeds(timings: Sequence[Timing]) -> Iterator[Timing]:
    alike = group_by(timings, _key)
    for timing in timings:
        variant = timing.new.variant
        # A plain Google Benchmark file names no variant, so its rows have nothing in common.
        textbook = variant.name and not variant.featured
        if textbook and timing.changed and timing.rounds < USUAL_ROUNDS:
            change = max(timing.old.time, timing.new.time) / min(timing.old.time, timing.new.time)
            others = (other for other in alike[_key(timing)] if other is not timing)
            if sum(_jump(other) >= change for other in others) >= _WITNESSES:
                yield replace(timing, verdict="undecided", rounds_needed=USUAL_ROUNDS)
                continue
        yield timing


def _key(timing: Timing) -> tuple[str, str, str]:
    return timing.new.variant.label, timing.new.case.type, regime(timing.new)


def _jump(timing: Timing) -> float:
    """The slowest round over the fastest, on the side where that is more."""
    sides = (timing.old.round_times, timing.new.round_times)
    return max((max(times) / min(times) for times in sides if times), default=1)
