"""Joins two runs, lists what changed, and weighs the evidence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .. import _text
from .._model import WRONG, InputError, Result, Run
from .._statistics import ENOUGH_ROUNDS
from .accuracy import AccuracyJudge, changed_bits
from .budget import rows_near_budget
from .drift import Drift
from .suspicions import weigh_longer_times
from .timing import Timing, judge_times
from .two_speeds import allowing_for_two_speeds
from .variants import VariantVerdict, judge_variants

# The kinds of change, in the order in which they are listed.
REGRESSIONS = ("fails", "gone", "less accurate", "slower")
GAPS = ("not reached", "skipped", "other clock")
NEWS = ("bits changed", "faster", "drift", "near budget", "still fails", "fixed", "new")

_CONDITIONS = {
    "device": "device",
    "cpu": "CPU",
    "threads": "number of CPU threads",
    "driver": "driver",
    "cuda": "CUDA version",
    "cublas": "cuBLAS version",
    "cccl": "CCCL version",
    "cpu_blas": "CPU BLAS",
    "compiler": "compiler",
    "cuda_compiler": "CUDA compiler",
    "flags": "set of compiler flags",
    "suite": "suite",
    "seed": "seed",
    "num_cpus": "number of CPUs",
    "library_build_type": "build of Google Benchmark",
}


@dataclass(frozen=True)
class Options:
    threshold: float = 0.03
    strict: bool = False
    ignore: Sequence[str] = ()
    allow_different_devices: bool = False


@dataclass(frozen=True)
class Change:
    kind: str
    result: Result
    detail: str = ""
    timing: Timing | None = None


@dataclass
class Comparison:
    old: Run
    new: Run
    options: Options
    timings: list[Timing] = field(default_factory=list)
    variants: list[VariantVerdict] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # why the evidence is too thin to pass
    notes: list[str] = field(default_factory=list)

    @property
    def status(self) -> int:
        if any(change.kind in REGRESSIONS for change in self.changes):
            return 1
        if any(group.verdict == "slower" for group in self.variants):
            return 1
        return 3 if self.doubts else 0

    @property
    def undecided(self) -> list[Timing]:
        return [timing for timing in self.timings if timing.verdict == "undecided"]


def compare(old: Run, new: Run, options: Options) -> Comparison:
    _check_comparable(old, new, options)
    before, after = (
        {r.name: r for r in run.results if not matches(r.name, options.ignore)}
        for run in (old, new)
    )
    if not before.keys() & after.keys() and not (old.flag("partial") or new.flag("partial")):
        left = " that --ignore leaves" if options.ignore else ""
        raise InputError(f"{old.label} and {new.label} have no case in common{left}.")

    comparison = Comparison(old, new, options)
    both = [(r, after[name]) for name, r in before.items() if name in after]
    pairs = [(a, b) for a, b in both if a.timed and b.timed]
    one_clock = []
    for a, b in pairs:
        if _clock(a) == _clock(b) and not a.mixed_clocks:
            one_clock.append((a, b))
        else:
            comparison.changes.append(Change("other clock", b, f"{_clock(a)} → {_clock(b)}"))
    # Controls cannot raise an alarm, so they do not count toward the correction of those that can.
    for control in (False, True):
        family = [pair for pair in one_clock if pair[1].variant.is_control == control]
        comparison.timings += judge_times(family, options.threshold)
    # Under --against the builds take turns, so drift falls on both alike.
    drift = Drift([] if new.flag("dotbench_look") else comparison.timings)
    comparison.timings = list(map(drift.allowed_for, allowing_for_two_speeds(comparison.timings)))
    comparison.variants = judge_variants(old, new, comparison.timings, drift, options.threshold)
    comparison.changes += _changes_in_time(comparison.timings)
    comparison.changes += _changes_in_accuracy(old, pairs)
    near_budget = rows_near_budget(old, new, comparison.timings, drift)
    for name in before | after:
        if change := _change_in_status(before.get(name), after.get(name), new.flag("partial")):
            by_luck = change.kind == "skipped" and name in near_budget and not options.strict
            comparison.changes.append(replace(change, kind="near budget") if by_luck else change)
    comparison.changes.sort(key=_importance)
    doubts, notes = weigh_longer_times(
        comparison.undecided, comparison.variants, drift, options.threshold
    )
    comparison.doubts = [*_doubts(comparison, near_budget), *doubts]
    comparison.notes = [*notes, *_notes(comparison)]
    return comparison


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern occurs in the name. Only * and ? are special: names hold ^, [ and <."""
    return any(
        re.search(
            ".*".join(re.escape(p).replace(r"\?", ".") for p in pattern.split("*") if p), name
        )
        for pattern in patterns
    )


def _check_comparable(old: Run, new: Run, options: Options) -> None:
    if old.files[0].plain != new.files[0].plain:
        plain, other = (old, new) if old.files[0].plain else (new, old)
        raise InputError(
            f"{plain.label} is a plain Google Benchmark file and {other.label} is dotbench's, "
            "so they have no case in common."
        )
    if old.fact("device") != new.fact("device") and not options.allow_different_devices:
        raise InputError(
            f"{old.label} ran on {old.fact('device')} and {new.label} on {new.fact('device')}. "
            "Add --allow-different-devices to compare them anyway."
        )


def _clock(result: Result) -> str:
    if result.mixed_clocks:
        return "both clocks"
    return "the host's clock" if result.variant.host_clock else "the GPU's events"


def _changes_in_time(timings: list[Timing]) -> Iterator[Change]:
    for timing in timings:
        if timing.changed:
            kind = "drift" if timing.new.variant.is_control else timing.verdict
            detail = f"{_text.duration(timing.old.time)} → {_text.duration(timing.new.time)}"
            yield Change(kind, timing.new, detail, timing)


def _changes_in_accuracy(old_run: Run, pairs: list[tuple[Result, Result]]) -> Iterator[Change]:
    judge = AccuracyJudge(old_run.results)
    for old, new in pairs:
        if detail := judge.loss(old, new):
            yield Change("less accurate", new, detail)
        elif detail := changed_bits(old, new):
            yield Change("bits changed", new, detail)


def _change_in_status(old: Result | None, new: Result | None, partial: bool) -> Change | None:
    was_timed, had_failed = bool(old and old.timed), bool(old and old.failed)
    if new is None:
        if old is None or not (was_timed or had_failed):
            return None
        return Change("not reached" if partial else "gone", old)
    if new.failed:
        known = old is not None and had_failed and (new.status != WRONG or old.status == WRONG)
        return Change("still fails" if known else "fails", new, f"{new.status}: {new.reason}")
    if not new.timed:
        return Change("skipped", new, new.reason) if was_timed or had_failed else None
    return None if was_timed else Change("fixed" if had_failed else "new", new)


def _importance(change: Change) -> tuple[int, float]:
    ratio = change.timing.ratio if change.timing else 1
    return (*REGRESSIONS, *GAPS, *NEWS).index(change.kind), -max(ratio, 1 / ratio)


def _doubts(comparison: Comparison, near_budget: set[str]) -> Iterator[str]:
    for side, run in (("old", comparison.old), ("new", comparison.new)):
        if run.flag("partial"):
            yield f"The {side} run is partial."
        if run.flag("gpu_busy"):
            yield f"Another process used the GPU during the {side} run."
        if run.flag("gpu_throttled"):
            yield f"The GPU was throttled during the {side} run."
    if skipped := sum(change.kind == "skipped" for change in comparison.changes):
        yield f"The new run skipped {_text.count(skipped, 'case')} that the old one ran."
    if clocks := sum(change.kind == "other clock" for change in comparison.changes):
        yield (
            f"The times of {_text.count(clocks, 'case')} are from different clocks, and were not "
            "compared. A kernel that waits for the GPU is timed by the host's clock."
        )
    if not comparison.timings:
        yield "No case was timed on both sides."
    always_run = (timing for timing in comparison.timings if timing.new.name not in near_budget)
    if short := [timing for timing in always_run if timing.rounds < ENOUGH_ROUNDS]:
        plain = comparison.new.files[0].plain
        yield (
            f"Too few rounds in {_text.count(len(short), 'case')}: "
            f"{min(timing.rounds for timing in short)} on a side, and a verdict takes at least "
            f"{ENOUGH_ROUNDS} ({'--benchmark_repetitions' if plain else '--rounds'})."
        )
    if comparison.options.strict and comparison.undecided:
        yield f"--strict allows no undecided case, and {len(comparison.undecided)} remained."


def _notes(comparison: Comparison) -> Iterator[str]:
    old, new = comparison.old, comparison.new
    for key, noun in _CONDITIONS.items():
        if old.fact(key) != new.fact(key):
            yield f"The {noun} differs: {old.fact(key) or 'none'} → {new.fact(key) or 'none'}."
    if drifted := Counter(c.result.variant.label for c in comparison.changes if c.kind == "drift"):
        yield (
            f"{_text.listing(drifted)} moved in {_text.count(drifted.total(), 'case')}, though no "
            "commit changes them. The machine drifted, so other changes may be drift too."
        )
    for side, run in (("old", old), ("new", new)):
        if run.flag("cpu_busy"):
            yield f"Other programs kept the CPU busy during the {side} run."
        if run.has_unjudged_calls and not run.files[0].plain:
            yield f"The timed calls of the {side} run were not judged."
    if (looks := max(file.look for file in new.files)) > 1:
        yield f"Undecided cases got more rounds, and the test is corrected for its {looks} looks."
    if outliers := sum(timing.outliers for timing in comparison.timings):
        total = sum(timing.old.rounds + timing.new.rounds for timing in comparison.timings)
        yield f"The test left out {_text.count(outliers, 'outlier')} among {total:,} round times."
    if other_input := sum(t.old.exact != t.new.exact for t in comparison.timings):
        cases = _text.count(other_input, "case")
        yield f"The inputs differ in {cases}, whose errors and bits were not compared."
    if any(run.files[0].plain and len(run.files) == 1 for run in (old, new)):
        yield (
            "The repetitions in one Google Benchmark file share a process, so the intervals may "
            "be too narrow. For sound ones, compare two folders with a file for each process."
        )
    for pattern in comparison.options.ignore:
        ignored = {r.name for r in (*old.results, *new.results) if matches(r.name, [pattern])}
        yield f"--ignore {pattern} left out {_text.count(len(ignored), 'case')}."
