"""Tells a change in time from noise. The unit is the round, since each has its own process."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ._model import Summary, group_by

Array = NDArray[np.float64]
Times = Sequence[float] | Summary
Logs = dict[int, float]  # by the index of the round

ALPHA = 0.01
ENOUGH_ROUNDS = 5
# A call can run 14% slower for the whole life of a process. This is well beyond that.
GROSS_CHANGE = 1.25
_OUTLIER_FACTOR = 5  # times the distance within which four fifths of the rounds lie
_LEAST_OUTLIER = 0.02  # on the shortest calls, one tick of a GPU's timer is almost 1%
# A timer's ticks can make every round's median the same number, which is not certainty.
_LEAST_DEVIATION = 1e-3
_CLEAR_DRIFT = 1.5
_ROUND_COUNTS = (5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200)


@dataclass(frozen=True)
class LogTimes:
    """The summaries of many cases, side by side."""

    mean: Array
    deviation: Array
    rounds: Array

    @staticmethod
    def of(cases: Sequence[Summary]) -> "LogTimes":
        return LogTimes(
            np.array([case.mean for case in cases]),
            np.maximum([case.deviation for case in cases], _LEAST_DEVIATION),
            np.array([case.count for case in cases], dtype=np.float64),
        )


def summarise(
    pairs: Iterable[tuple[Times, Times]], turns: Iterable[tuple[Sequence[int], Sequence[int]]] = ()
) -> tuple[LogTimes, LogTimes]:
    """The old and the new side of each pair, without their outliers.

    With `turns`, which names each round's turn, the unit is the turn and no longer the round.
    """
    summaries = []
    for (old, new), units in zip(pairs, chain(turns, repeat(((), ()))), strict=False):
        if isinstance(old, Summary) or isinstance(new, Summary):
            sides = [s if isinstance(s, Summary) else _summary(_logs(s)) for s in (old, new)]
        else:
            sides = list(map(_summary, _trimmed(_logs(old), _logs(new)), units))
        summaries.append(sides)
    return LogTimes.of([old for old, _ in summaries]), LogTimes.of([new for _, new in summaries])


def _logs(times: Sequence[float]) -> Logs:
    return dict(enumerate(map(math.log, times)))


def _summary(logs: Logs, turns: Sequence[int] = ()) -> Summary:
    """The cluster-robust estimate, which is the usual one where each round is a turn of its own."""
    mean = fmean(logs.values())
    units = group_by(logs, lambda index: turns[index] if turns else index).values()
    count = len(logs) ** 2 / sum(len(unit) ** 2 for unit in units)
    squares = sum(sum(logs[index] - mean for index in unit) ** 2 for unit in units)
    return Summary(mean, math.sqrt(squares / max(count - 1, 1)) * count / len(logs), count)


def _trimmed(*sides: Logs) -> list[Logs]:
    """Drops the rounds that are far from the medians of both sides: at most a fifth of a side.

    Trimming a fixed share would not do. cuBLAS runs at one of two speeds for the life of a process,
    and trimming each side down to the speed that it drew more often shows a sure change in nothing.
    A round that lies near the other side's median is evidence of just that, so it stays.
    """
    low, high = sorted(median(side.values()) for side in sides)

    def distance(value: float) -> float:
        return min(abs(value - low), abs(value - high))

    usual = max(sorted(map(distance, side.values()))[-1 - len(side) // 5] for side in sides)
    reach = max(_OUTLIER_FACTOR * usual, _LEAST_OUTLIER)
    # Slow rounds can be too many to drop. Pulled in, they no longer hide a change that all show.
    ceiling = high + max(math.log(GROSS_CHANGE), (high - low) / 4)
    return [{i: min(v, ceiling) for i, v in side.items() if distance(v) <= reach} for side in sides]


@dataclass(frozen=True)
class Ratios:
    """New time over old. With one round on a side there is no interval (NaN), and p is 1."""

    ratio: Array
    low: Array
    high: Array
    p: Array
    error: Array  # the standard error of the ratio's logarithm

    def interval(self, index: int) -> tuple[float, float] | None:
        low, high = float(self.low[index]), float(self.high[index])
        return (low, high) if low > 0 and math.isfinite(high) else None


def welch(old: LogTimes, new: LogTimes, share: Array | float = 1.0) -> Ratios:
    """Welch's t-test for each case, with its interval at the level 1 - ALPHA.

    A test that is one of several on growing data may spend only a `share` of the error rate.
    """
    testable = np.minimum(old.rounds, new.rounds) >= 2
    old_rounds, new_rounds = np.maximum(old.rounds, 2), np.maximum(new.rounds, 2)
    test = stats.ttest_ind_from_stats(
        new.mean, new.deviation, new_rounds, old.mean, old.deviation, old_rounds, equal_var=False
    )
    # SciPy gives no interval for a test from summaries, so this is Welch-Satterthwaite again.
    old_part, new_part = old.deviation**2 / old_rounds, new.deviation**2 / new_rounds
    variance = old_part + new_part
    freedom = variance**2 / (old_part**2 / (old_rounds - 1) + new_part**2 / (new_rounds - 1))
    critical = stats.t.isf(share * ALPHA / 2, freedom)
    margin = np.where(testable, critical * np.sqrt(variance), np.nan)
    shift = new.mean - old.mean
    with np.errstate(over="ignore"):
        return Ratios(
            ratio=np.exp(shift),
            low=np.exp(shift - margin),
            high=np.exp(shift + margin),
            p=np.where(testable, np.minimum(test.pvalue / share, 1), 1.0),
            error=np.sqrt(variance),
        )


@dataclass(frozen=True)
class Shift:
    """The logarithm of new time over old, with its standard error and degrees of freedom."""

    size: float
    error: float
    freedom: int


def shift(logs: tuple[Array, Array], reference: tuple[Array, Array] | None = None) -> Shift:
    """From the old rounds to the new, less what follows a reference in the same rounds.

    This is an analysis of covariance. How closely the rounds follow the reference is fitted within
    each side, since a slow launch matters to a short call and not to a long one.
    """

    def split(old: Array, new: Array) -> tuple[float, Array]:
        before, after = fmean(old), fmean(new)
        return after - before, np.concatenate([old - before, new - after])

    size, scatter = split(*logs)
    weight, freedom = sum(1 / len(side) for side in logs), len(scatter) - 2
    if reference is not None and freedom > 1:
        moved, shared = split(*reference)
        if (squares := float(shared @ shared)) > _LEAST_DEVIATION**2:
            slope = float(shared @ scatter) / squares
            size, scatter = size - slope * moved, scatter - slope * shared
            weight, freedom = weight + moved**2 / squares, freedom - 1
    deviation = max(math.sqrt(scatter @ scatter / max(freedom, 1)), _LEAST_DEVIATION)
    return Shift(size, deviation * math.sqrt(weight), freedom if min(map(len, logs)) > 1 else 0)


def ratios(shifts: Sequence[Shift]) -> Ratios:
    """Student's t-test for each shift, with its interval at the level 1 - ALPHA."""
    size, error, freedom = np.array([(s.size, s.error, s.freedom) for s in shifts]).T
    margin = stats.t.isf(ALPHA / 2, freedom) * error
    p = np.where(freedom > 0, 2 * stats.t.sf(np.abs(size) / error, freedom), 1.0)
    with np.errstate(over="ignore"):
        return Ratios(np.exp(size), np.exp(size - margin), np.exp(size + margin), p, error)


def allow_for_drift(by_round: Ratios, by_turn: Ratios) -> Ratios:
    """A turn's rounds follow each other, so a busy moment slows them all and looks like a change.

    A change must thus show between turns too. Turns are too few to estimate the noise well, so the
    interval rests on them only where they clearly differ more than their rounds explain.
    """
    drifted = by_turn.error > _CLEAR_DRIFT * by_round.error
    return replace(
        by_round,
        low=np.where(drifted, by_turn.low, by_round.low),
        high=np.where(drifted, by_turn.high, by_round.high),
        p=np.maximum(by_round.p, by_turn.p),
    )


def holm(p: Array) -> Array:
    """Adjusted p-values: the chance that any of them falls under ALPHA by luck is ALPHA."""
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted


def rounds_needed(old: LogTimes, new: LogTimes, threshold: float) -> list[int | None]:
    """Rounds a side that should settle each case if its noise stays; None if 200 would not.

    A case within the threshold needs an interval that fits inside it. One beyond it needs to be
    significant among all the cases. Both are planned to succeed four times in five.
    """
    limit, shift = np.log1p(threshold), np.abs(new.mean - old.mean)
    beyond = shift > limit
    room = np.where(beyond, shift, np.maximum(limit - shift, limit / 4))
    counts = np.array(_ROUND_COUNTS)
    freedom = 2 * counts - 2
    critical = np.where(
        beyond[:, None],
        stats.t.isf(ALPHA / 2 / len(shift), freedom),
        stats.t.isf(ALPHA / 2, freedom),
    )
    error = np.hypot(old.deviation, new.deviation)[:, None] / np.sqrt(counts)
    enough = (critical + stats.t.ppf(0.8, freedom)) * error <= room[:, None]
    enough &= counts > np.minimum(old.rounds, new.rounds)[:, None]
    return [int(counts[row.argmax()]) if row.any() else None for row in enough]
