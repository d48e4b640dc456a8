"""Tells a change in time from noise. The unit is the round, since each has its own process."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[np.float64]

ALPHA = 0.01
# A timer's ticks can make every round's median the same number, which is not certainty.
_LEAST_DEVIATION = 1e-3
_ROUND_COUNTS = (5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200)


@dataclass(frozen=True)
class LogTimes:
    """Mean, standard deviation and count of the logarithms of each case's round times."""

    mean: Array
    deviation: Array
    rounds: Array

    @staticmethod
    def of(cases: Sequence[Sequence[float]]) -> "LogTimes":
        rounds = np.array([len(times) for times in cases], dtype=np.intp)
        owner = np.repeat(np.arange(len(cases)), rounds)
        logs = np.log([time for times in cases for time in times])
        mean = np.bincount(owner, logs) / rounds
        variance = np.bincount(owner, (logs - mean[owner]) ** 2) / np.maximum(rounds - 1, 1)
        deviation = np.maximum(np.sqrt(variance), _LEAST_DEVIATION)
        return LogTimes(mean, deviation, rounds.astype(np.float64))


@dataclass(frozen=True)
class Ratios:
    """New time over old. With one round on a side there is no interval (NaN), and p is 1."""

    ratio: Array
    low: Array
    high: Array
    p: Array


def welch(old: LogTimes, new: LogTimes) -> Ratios:
    """Welch's t-test for each case, with its interval at the level 1 - ALPHA."""
    testable = np.minimum(old.rounds, new.rounds) >= 2
    old_rounds, new_rounds = np.maximum(old.rounds, 2), np.maximum(new.rounds, 2)
    test = stats.ttest_ind_from_stats(
        new.mean, new.deviation, new_rounds, old.mean, old.deviation, old_rounds, equal_var=False
    )
    # SciPy gives no interval for a test from summaries, so this is Welch-Satterthwaite again.
    old_part, new_part = old.deviation**2 / old_rounds, new.deviation**2 / new_rounds
    variance = old_part + new_part
    freedom = variance**2 / (old_part**2 / (old_rounds - 1) + new_part**2 / (new_rounds - 1))
    margin = np.where(testable, stats.t.isf(ALPHA / 2, freedom) * np.sqrt(variance), np.nan)
    shift = new.mean - old.mean
    with np.errstate(over="ignore"):
        return Ratios(
            ratio=np.exp(shift),
            low=np.exp(shift - margin),
            high=np.exp(shift + margin),
            p=np.where(testable, test.pvalue, 1.0),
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
