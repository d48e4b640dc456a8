"""The one rule by which a report recommends variants: who may enter, who wins, and who ties."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

from ._model import Result, Run, Variant, group_by
from ._statistics import ENOUGH_ROUNDS, summarise, welch

SPEED, REPEATABLE_BITS, ACCURACY = PRIORITIES = ("speed", "repeatable bits", "accuracy")
ROUNDED_ULPS = 0.5  # as close as a rounded result can be

_TIE_GAP = 1.01
# Noise explains only so much: past these gaps, the shorter time wins even without proof.
_TIE_GAP_IN_FEW_ROUNDS = 1.05
_TIE_GAP_IN_NOISE = 1.10
_TIE_P = 0.05


@dataclass(frozen=True)
class Entrant:
    """One variant's results at some lengths, and how their times make one."""

    results: Sequence[Result]
    mean: Callable[[Sequence[float]], float] = geometric_mean

    @property
    def variant(self) -> Variant:
        return self.results[0].variant

    @property
    def label(self) -> str:
        return self.variant.label + "*" * any(result.no_correct_digit for result in self.results)

    @cached_property
    def time(self) -> float:
        return self.mean([result.time for result in self.results])

    @property
    def round_times(self) -> list[float]:
        return list(map(self.mean, zip(*(r.round_times for r in self.results), strict=False)))

    @cached_property
    def ulps(self) -> float:
        """Its worst error."""
        errors = (result.worst("ulp_error") for result in self.results)
        return max(ROUNDED_ULPS, *(math.inf if error is None else error for error in errors))


def ranking(entrants: Iterable[Entrant], priority: str) -> list[Entrant]:
    """Those that meet the priority, the best first."""
    if priority == ACCURACY:
        # One input's error is partly luck, so among equals a guarantee goes first.
        return sorted(
            (entrant for entrant in entrants if math.isfinite(entrant.ulps)),
            key=lambda e: (e.ulps, not e.variant.correctly_rounded, not e.variant.featured, e.time),
        )
    admitted = (e for e in entrants if priority == SPEED or e.variant.repeatable)
    return sorted(admitted, key=lambda entrant: entrant.time)


def ties(best: Entrant, other: Entrant, priority: str) -> bool:
    if priority == ACCURACY:
        return other.ulps == best.ulps
    gap = other.time / best.time
    if gap <= _TIE_GAP:
        return True
    rounds = best.round_times, other.round_times
    enough = min(map(len, rounds)) >= ENOUGH_ROUNDS
    if gap > (_TIE_GAP_IN_NOISE if enough else _TIE_GAP_IN_FEW_ROUNDS):
        return False
    return bool(welch(*summarise([rounds])).p[0] > _TIE_P)


def trusted(run: Run) -> list[Result]:
    """Without the floor, and variants that failed any case of the same operation and type."""
    failed = {(r.variant.name, r.case.op, r.case.type) for r in run.results if r.failed}
    return [
        r
        for r in run.results
        if not r.variant.is_floor and (r.variant.name, r.case.op, r.case.type) not in failed
    ]


def recommendable(results: Iterable[Result]) -> list[Result]:
    """Without the floor, times too short to be true, and results that a sounder rival rules out."""
    ranked = (r for r in results if not (r.variant.is_floor or r.too_fast))
    kept = []
    for rivals in group_by(ranked, lambda r: (r.run, r.case, r.variant.device)).values():
        full_precision = any(not r.variant.lower_precision for r in rivals)
        correct_digits = any(not r.no_correct_digit for r in rivals)
        kept += [
            r
            for r in rivals
            if not (r.variant.lower_precision and full_precision)
            and not (r.no_correct_digit and correct_digits and not _by_chance(r))
        ]
    return kept


def _by_chance(result: Result) -> bool:
    """Among many sums of random signs some cancel, and which variant misses one is luck."""
    random_sums = result.case.has_many_sums and result.case.params.get("data") == "uniform"
    return random_sums and result.worst("rel_error") is not None
