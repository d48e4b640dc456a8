import random

import numpy as np
import pytest
from scipy import stats

from dotbench_report._compare.timing import judge_times
from dotbench_report._model import Case, Result, Variant
from dotbench_report._statistics import holm, summarise, welch


def pair(old, new):
    return tuple(Result(Case("a", {}), Variant("v"), round_times=times) for times in (old, new))


def noisy(rng, rounds, noise, level=1.0):
    return [level * rng.lognormvariate(0, noise) for _ in range(rounds)]


def verdict(old, new):
    return judge_times([pair(old, new)], 0.03)[0].verdict


def test_the_interval_ends_where_scipys_test_reaches_one_percent():
    old, new = [10, 11, 10.5, 9.7, 10.1], [12, 15, 11, 13, 14, 12.2, 16]
    test = welch(*summarise([(old, new)]))

    def p_against(ratio):
        return stats.ttest_ind(np.log(new), np.log(old) + np.log(ratio), equal_var=False).pvalue

    assert test.ratio[0] == pytest.approx(stats.gmean(new) / stats.gmean(old))
    assert test.p[0] == pytest.approx(p_against(1))
    assert [p_against(test.low[0]), p_against(test.high[0])] == pytest.approx([0.01, 0.01])


def test_holm_steps_down_and_stays_monotonic():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005])) == pytest.approx([0.06, 0.03, 0.06, 0.02])


@pytest.mark.parametrize(
    ("ratio", "expected"),
    [(1, "same"), (1.02, "same"), (1.0295, "undecided"), (1.04, "slower"), (0.96, "faster")],
)
def test_a_change_counts_only_past_the_threshold(ratio, expected):
    assert verdict([8.0] * 10, [8.0 * ratio] * 10) == expected


def test_a_large_estimate_in_larger_noise_is_undecided():
    assert verdict([1, 1.3, 0.8, 1.1, 0.9], [1.1, 1.5, 0.9, 1.2, 1]) == "undecided"


@pytest.mark.parametrize(
    ("rounds", "ratio", "expected"),
    [
        (1, 9, "undecided"),
        (2, 9, "undecided"),
        (3, 1, "undecided"),
        (4, 1.14, "undecided"),
        (3, 2, "slower"),
        (5, 1.14, "slower"),
    ],
)
def test_few_rounds_show_only_a_gross_change(rounds, ratio, expected):
    assert verdict([1.0] * rounds, [ratio] * rounds) == expected


def test_many_noisy_cases_raise_few_false_alarms():
    rng = random.Random(1)

    def side():
        return [time * rng.choice([1, 1.14]) for time in noisy(rng, 10, 0.02)]

    comparisons = [judge_times([pair(side(), side()) for _ in range(200)], 0.03) for _ in range(40)]
    assert sum(any(t.verdict == "slower" for t in timings) for timings in comparisons) <= 2
    # Without the correction, the same data would have raised alarms in most comparisons.
    assert sum(any(t.interval[0] > 1 for t in timings) for timings in comparisons) > 20


def test_the_advised_rounds_settle_most_cases():
    rng = random.Random(2)

    def judged(rounds):
        pairs = [pair(noisy(rng, rounds, 0.02), noisy(rng, rounds, 0.02)) for _ in range(200)]
        return judge_times(pairs, 0.03)

    advice = sorted(t.rounds_needed for t in judged(5) if t.rounds_needed)
    assert len(advice) > 100
    assert sum(t.verdict == "same" for t in judged(advice[len(advice) // 2])) > 160


QUIET = [10, 10.1, 9.9, 10.05, 9.95]


@pytest.mark.parametrize("side", [0, 1], ids=["old", "new"])
@pytest.mark.parametrize("outlier", [0.01, 0.5, 3, 1000])
@pytest.mark.parametrize(("ratio", "expected"), [(1, "same"), (1.08, "slower"), (10, "slower")])
def test_one_wild_round_in_five_changes_no_verdict(side, outlier, ratio, expected):
    sides = [list(QUIET), [ratio * time for time in QUIET]]
    sides[side][0] *= outlier
    others = [pair(QUIET, QUIET)] * 20
    timing = judge_times([pair(*sides), *others], 0.03)[0]
    assert (timing.verdict, timing.outliers) == (expected, 1)
    assert timing.ratio == pytest.approx(ratio, rel=0.005)


def test_too_many_slow_rounds_to_drop_do_not_hide_what_every_round_shows():
    timings = judge_times([pair(QUIET, [100, 101, 99, 1e3, 1e5]), *[pair(QUIET, QUIET)] * 20], 0.03)
    assert timings[0].verdict == "slower"


def test_a_slowdown_in_a_third_of_the_rounds_is_not_trimmed_away():
    assert verdict(QUIET * 12, QUIET * 8 + [2 * time for time in QUIET] * 4) == "slower"


def test_two_speeds_that_both_sides_show_are_not_a_change():
    slow = [1.14 * time for time in QUIET]
    # Eight of ten rounds at one speed is common luck, and a fixed trim would leave only those.
    lucky = pair(QUIET + QUIET[:3] + slow[:2], QUIET[:2] + slow[:3] + slow)
    timing = judge_times([lucky, *[pair(QUIET, QUIET)] * 20], 0.03)[0]
    assert (timing.verdict, timing.outliers) == ("undecided", 0)
