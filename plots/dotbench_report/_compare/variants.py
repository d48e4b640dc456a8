"""The verdict on a variant's cases taken together, which shows what no one row can.

The rows of a round share their noise, so a group of them gives one number for each round.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from .._model import Result, Run, Variant, group_by
from .._statistics import ALPHA, ENOUGH_ROUNDS, GROSS_CHANGE, Array, Shift, holm, ratios, shift
from .drift import SHORT, Drift, least_shift, regime
from .timing import Timing, verdict_on

_NEARLY_ALL = 0.8
_REGIMES = {
    "short": f"short {{}}cases (up to 2^{SHORT.bit_length() - 1} terms)",
    "long": f"long {{}}cases (over 2^{SHORT.bit_length() - 1} terms)",
    "host": "{}cases with the result on the host",
}


@dataclass(frozen=True)
class VariantVerdict:
    variant: Variant
    cases: str  # in words
    count: int
    verdict: str
    ratio: float
    interval: tuple[float, float] | None
    p: float  # corrected for the number of groups
    within_drift: bool  # undecided, because the machine's drift may have caused its change
    over_control: float  # its measured ratio, over that of the steadier control on the same cases

    @property
    def changed(self) -> bool:
        return self.verdict in ("slower", "faster", "drift")

    @property
    def size(self) -> float:
        return abs(math.log(self.ratio)) if self.ratio else math.inf


@dataclass(frozen=True)
class _Row:
    result: Result
    old: Array  # the logarithms of its rounds' times
    new: Array


@dataclass(frozen=True)
class _Group:
    cases: str
    rows: list[_Row]
    rounds: int
    measured: float  # the logarithm of new time over old
    control: float  # the same for the floor or the baseline on those cases, whichever moved less
    corrected: Shift  # without the noise that it shares with the floor or the baseline


def judge_variants(
    old: Run, new: Run, timings: Sequence[Timing], drift: Drift, threshold: float
) -> list[VariantVerdict]:
    """For each variant with several cases: all of them first, and then each natural group."""
    rows = [
        _Row(timing.new, _logs(old, timing.old, timing.new), _logs(new, timing.new, timing.old))
        for timing in timings
        if timing.new.variant.name
    ]
    # A suite of few rounds would cut the other suites in its folder down to as few.
    rows = [row for row in rows if min(len(row.old), len(row.new)) >= ENOUGH_ROUNDS] or rows
    controls = group_by((r for r in rows if r.result.variant.is_control), _place)
    groups = [
        _measure(cases, members, controls)
        for of_variant in group_by(rows, lambda row: row.result.variant.label).values()
        for cases, members in _natural_groups(of_variant)
    ]
    families = group_by(groups, lambda group: _family(group.rows[0].result.variant))
    return [v for _, family in sorted(families.items()) for v in _judge(family, drift, threshold)]


def summarise_variants(groups: Sequence[VariantVerdict]) -> list[VariantVerdict]:
    """For each variant, where it got slower and where faster, or else the verdict on all its cases.

    Of the groups that changed, it takes the widest that shows nearly the whole change.
    """
    summary = []
    for own in group_by(groups, lambda group: group.variant.label).values():
        changed = group_by((g for g in own if g.changed), lambda group: group.verdict)
        for alike in changed.values():
            least = _NEARLY_ALL * max(group.size for group in alike)
            summary.append(max((g for g in alike if g.size >= least), key=lambda g: g.count))
        if not changed:
            summary.append(own[0])
    return sorted(summary, key=lambda group: (not group.variant.featured, -group.size))


def _logs(run: Run, result: Result, other_side: Result) -> Array:
    """Without the rounds that `--against` added for some rows, and with wild ones pulled in."""
    first_look = sum(file.look == 1 for file in run.files) if result.turns else 0
    count = sum(turn < first_look for turn in result.turns) or len(result.round_times)
    # A row can have two speeds. Pulling each side to its own median would fake a change.
    low, high = sorted((result.time, other_side.time))
    low, high = low / GROSS_CHANGE, high * GROSS_CHANGE
    return np.array([math.log(min(max(t, low), high)) for t in result.round_times[:count]])


def _place(row: _Row) -> tuple[str, str]:
    return row.result.case.id, row.result.variant.device


def _family(variant: Variant) -> int:
    """Each is corrected apart, so that a dozen textbook variants do not blunt the leading ones."""
    return 2 if variant.is_control else 0 if variant.featured else 1


def _natural_groups(rows: list[_Row]) -> Iterator[tuple[str, list[_Row]]]:
    groups: dict[str, list[_Row]] = {}
    for row in rows:
        for words in _groups_of(row.result):
            groups.setdefault(words, []).append(row)
    seen = set()
    for words, members in groups.items():
        if len(members) > 1 and (identity := tuple(map(id, members))) not in seen:
            seen.add(identity)
            yield f"{'all ' * (len(members) == len(rows))}{len(members):,} {words}", members


def _groups_of(result: Result) -> Iterator[str]:
    case, words = result.case, _REGIMES[regime(result)]
    yield from ("cases", words.format(""), f"{case.op} cases", f"{case.type} cases")
    if regime(result) != "host":
        yield words.format(f"{case.type} ")
        if (layout := case.params.get("layout", "contiguous")) != "contiguous":
            yield f"{layout} cases"
            yield words.format(f"{layout} ")


def _measure(cases: str, rows: list[_Row], controls: dict[tuple[str, str], list[_Row]]) -> _Group:
    beside = [control for row in rows for control in controls.get(_place(row), ())]
    if rows[0].result.variant.is_control:
        beside = []
    counts = min(len(r.old) for r in rows), min(len(r.new) for r in rows)
    beside = [row for row in beside if len(row.old) >= counts[0] and len(row.new) >= counts[1]]

    def by_round(members: list[_Row]) -> tuple[Array, Array]:
        old = sum(row.old[: counts[0]] for row in members)
        new = sum(row.new[: counts[1]] for row in members)
        return np.divide(old, len(members)), np.divide(new, len(members))

    own = by_round(rows)
    references = map(by_round, group_by(beside, lambda row: row.result.variant.role).values())
    # A commit can slow the floor along with our variants, and a new library can move the baseline.
    steadiest = min(references, key=lambda logs: abs(_difference(logs)), default=None)
    control = _difference(steadiest) if steadiest else 0
    return _Group(cases, rows, min(counts), _difference(own), control, shift(own, steadiest))


def _difference(logs: tuple[Array, Array]) -> float:
    return fmean(logs[1]) - fmean(logs[0])


def _judge(groups: list[_Group], drift: Drift, threshold: float) -> Iterator[VariantVerdict]:
    test = ratios([group.corrected for group in groups])
    for i, (group, p) in enumerate(zip(groups, holm(test.p).tolist(), strict=True)):
        results = [row.result for row in group.rows]
        variant, ratio, interval = results[0].variant, float(test.ratio[i]), test.interval(i)
        verdict = verdict_on(ratio, interval, p < ALPHA, group.rounds, 1 + threshold)
        within_drift = False
        if variant.is_control and verdict in ("slower", "faster"):
            verdict = "drift"
        elif interval and verdict in ("slower", "faster"):
            # The correction may uncover a change, but the times themselves must show it too.
            corrected = group.corrected.size
            least = group.measured + least_shift(interval) - corrected
            within_drift = drift.explains(least, results)
            if within_drift or least * corrected <= 0:
                verdict = "undecided"
        over = math.exp(group.measured - max(group.control, 0))
        yield VariantVerdict(
            variant, group.cases, len(results), verdict, ratio, interval, p, within_drift, over
        )
