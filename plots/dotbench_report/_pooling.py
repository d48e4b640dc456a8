"""Gathers the rows of result files into runs, with one time for each round."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from ._model import WRONG, InputError, Result, ResultFile, Run, group_by
from ._paths import short_names


def pool(files: Sequence[ResultFile], label: str = "") -> Run:
    """Every file brings rounds of its own, whatever their numbers."""
    rows: dict[str, list[Result]] = {}
    times: dict[str, dict[tuple[int, int], list[float]]] = {}
    shares: dict[str, float] = {}
    for index, file in enumerate(sorted(files, key=lambda file: file.look)):
        # A lone Google Benchmark file is one process: its repetitions must stand in for rounds.
        lone = file.plain and len(files) == 1
        rounds = range(len(file.rows)) if lone else file.round_of_row
        for row, number in zip(file.rows, rounds, strict=True):
            rows.setdefault(row.name, []).append(row)
            if row.timed:
                shares[row.name] = file.alpha_share
                by_round = times.setdefault(row.name, {})
                by_round.setdefault((index, number), []).extend(row.round_times)
    results = []
    in_turns = any(file.look > 1 for file in files)
    for name, group in rows.items():
        result = _gather(group, label)
        if result.timed:
            result.round_times = [statistics.median(t) for _, t in sorted(times[name].items())]
            result.alpha_share = shares[name]
            if in_turns:
                result.turns = [index for index, _ in sorted(times[name])]
        results.append(result)
    _link_peers(results)
    return Run(label, list(files), results)


def pool_one_build(files: Sequence[ResultFile], label: str) -> Run:
    """Pools files that must all come from one commit on one device."""
    for key in ("dotbench_format", "device", "commit"):
        for file in files:
            if file.fact(key) != files[0].fact(key):
                raise InputError(
                    f"{files[0].path} and {file.path} cannot be pooled: their `{key}` differs "
                    f"({files[0].fact(key) or 'none'} and {file.fact(key) or 'none'})."
                )
    return pool(files, label)


def labelled_runs(files: Sequence[ResultFile], labels: Sequence[str] = ()) -> list[Run]:
    """One run per label. Unlabelled, the different suites of one build share a run."""
    if len(labels) == 1:
        return [pool(files, labels[0])]
    if labels and len(labels) != len(files):
        raise InputError(f"--label gives {len(labels)} labels for {len(files)} result files.")
    named = zip(labels or _default_labels(files), files, strict=True)
    groups = group_by(named, lambda pair: pair[0])
    return [pool([file for _, file in group], label) for label, group in groups.items()]


def _default_labels(files: Sequence[ResultFile]) -> list[str]:
    labels, names = [], short_names(file.path for file in files)
    for file in files:
        device = file.fact("device") or "unknown device"
        others = [f for f in files if f is not file and f.fact("device") == file.fact("device")]
        same_build = [f for f in others if f.fact("commit") == file.fact("commit")]
        if any(_same_suite(file, other) for other in same_build):
            labels.append(f"{device} ({names[file.path]})")
        elif len(same_build) < len(others):
            labels.append(f"{device} ({file.fact('commit')[:12]})")
        else:
            labels.append(device)
    return labels


def _same_suite(first: ResultFile, second: ResultFile) -> bool:
    """Every suite that flags describe is called `custom`, so only its cases tell it apart."""
    if first.fact("suite") == second.fact("suite") == "custom":
        return {row.case for row in first.rows} == {row.case for row in second.rows}
    return first.fact("suite") == second.fact("suite")


def _gather(rows: list[Result], label: str) -> Result:
    """A failure in any round counts for all: it must never look like a time."""
    timed = [row for row in rows if row.timed]
    failed = sorted((row for row in rows if row.failed), key=lambda row: row.status != WRONG)
    if failed or not timed:
        return replace((failed or rows)[0], run=label)
    first = max(timed, key=lambda row: row.variant.host_clock)
    result = replace(first, run=label, numbers={}, bits=set(), over_seeds={})
    result.mixed_clocks = any(row.variant.host_clock != first.variant.host_clock for row in timed)
    if len(timed) > 1:  # each row is a round then, and the spread within one says little
        result.summary = None
    result.no_correct_digit = any(row.no_correct_digit for row in timed)
    calls = [row.checked_calls for row in timed]
    result.checked_calls = None if None in calls else sum(filter(None, calls))
    for row in timed:
        result.bits |= row.bits
        result.over_seeds |= row.over_seeds
        result.counters = result.counters or row.counters
        for key, values in row.numbers.items():
            result.numbers.setdefault(key, []).extend(values)
    return result


def _link_peers(results: list[Result]) -> None:
    timed = (result for result in results if result.timed)
    for peers in group_by(timed, lambda r: (r.case.id, r.variant.device)).values():
        peers.sort(key=lambda result: result.time)
        floor = next((r for r in peers if r.variant.is_floor), None)
        baseline = next((r for r in peers if r.variant.is_baseline), None)
        for result in peers:
            result.floor, result.baseline = floor, baseline
