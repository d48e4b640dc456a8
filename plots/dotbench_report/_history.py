"""`history`: follows cases across commits, and finds where their time stepped."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from . import _files, _text
from ._charts.chart import Axis, Chart, Panel, Point, Rule, Series, Style
from ._charts.drawing import draw
from ._charts.series import TIME, time_span
from ._compare.comparison import matches
from ._model import InputError, Result, ResultFile, Run, group_by
from ._pooling import pool
from ._reading import read_files
from ._statistics import ALPHA, summarise, welch

_PANELS = 12
_ROUNDS_PER_LEVEL = 3


@dataclass(frozen=True)
class Step:
    run: int  # the place of the first commit at the new level
    ratio: float


@dataclass(frozen=True)
class Track:
    """One case and variant on one device, by the place of the commit."""

    title: str
    results: dict[int, Result]
    steps: list[Step]


def load(directory: Path) -> list[Run]:
    """One run for each commit and device, with all its suites and rounds, by its first date."""
    if not directory.is_dir():
        raise InputError(f"{directory} is not a folder. `history` takes a folder of result files.")
    files = sorted(read_files(directory), key=_when)
    commits = group_by(files, _commit).values()
    return [
        pool(on_device, _label(of_commit[0]))
        for of_commit in commits
        for on_device in group_by(of_commit, lambda file: file.fact("device")).values()
    ]


def _commit(file: ResultFile) -> str | Path:
    """A file that names no commit stands for one of its own."""
    return file.path if file.fact("commit") in ("", "unknown") else file.fact("commit")


def _by_commit(runs: Sequence[Run]) -> list[list[Run]]:
    return list(group_by(runs, lambda run: _commit(run.files[0])).values())


def _when(file: ResultFile) -> float:
    try:
        return datetime.fromisoformat(file.fact("date").replace("Z", "+00:00")).timestamp()
    except ValueError as error:
        raise InputError(f"{file.path} has no readable `date` to order it by.") from error


def _label(file: ResultFile) -> str:
    commit = _commit(file)
    if isinstance(commit, Path):
        return file.fact("date")[:10]
    return commit[:7] + ("+" if commit.endswith("-dirty") else "")


def follow(runs: Sequence[Run], patterns: Sequence[str], threshold: float) -> list[Track]:
    """The chosen tracks: the largest steps first, then the featured and the longest cases."""
    chosen: dict[tuple[str, str], dict[int, Result]] = {}
    for index, of_commit in enumerate(_by_commit(runs)):
        for run in of_commit:
            for result in run.timed:
                if not patterns or matches(result.name, patterns):
                    chosen.setdefault((_hardware(run, result), result.label), {})[index] = result
    if not chosen:
        raise InputError("no timed case matches the selection.")
    # Any boundary between two commits of any track could have been picked as a step.
    alpha = ALPHA / max(1, sum(len(results) - 1 for results in chosen.values()))
    several = len({(run.fact("device"), run.fact("cpu")) for run in runs}) > 1
    tracks = [
        Track(name + f" on {hardware}" * several, results, _steps(results, threshold, alpha))
        for (hardware, name), results in chosen.items()
    ]
    return sorted(tracks, key=_interest, reverse=True)


def _hardware(run: Run, result: Result) -> str:
    """Hosts with one model of GPU may differ in their CPU, so a CPU's results name both."""
    names = run.device_name(result.variant.device), run.fact("device")
    return " with ".join(dict.fromkeys(filter(None, names)))


def _interest(track: Track) -> tuple[float, bool, bool, int]:
    first = next(iter(track.results.values()))
    step = max((abs(math.log(step.ratio)) for step in track.steps), default=0)
    return step, not first.variant.is_control, first.variant.featured, first.case.n


def _steps(results: dict[int, Result], threshold: float, alpha: float) -> list[Step]:
    """Merges the closest neighbouring levels until every boundary that is left is a real step."""
    starts = list(results)
    levels = [list(result.round_times) for result in results.values()]
    while len(levels) > 1:
        before, after = summarise(pairwise(levels))
        test, gap = welch(before, after), np.abs(after.mean - before.mean)
        real = (test.p < alpha) & (gap > math.log1p(threshold))
        real &= np.minimum(before.rounds, after.rounds) >= _ROUNDS_PER_LEVEL
        if real.all():
            return [Step(run, float(r)) for run, r in zip(starts[1:], test.ratio, strict=True)]
        closest = int(np.where(real, np.inf, gap).argmin())
        levels[closest] += levels.pop(closest + 1)
        del starts[closest + 1]
    return []


def report(runs: Sequence[Run], tracks: list[Track], out: Path, formats: Sequence[str]) -> str:
    """Writes the plot, and returns what to tell the user."""
    shown = tracks[:_PANELS]
    devices = _text.listing(dict.fromkeys(run.fact("device") or "one machine" for run in runs))
    commits = _by_commit(runs)
    labels = [of_commit[0].label for of_commit in commits]
    cases = _text.count(len(tracks), "case")
    extent = f"{len(shown)} of {cases} in {_text.count(len(commits), 'commit')}"
    panels = [_panel(labels, track) for track in shown]
    chart = Chart("history", "Time across commits", f"{devices}: {extent}", panels)
    images = {f"history.{ending}": image for ending, image in draw(chart, formats).items()}
    _files.save(out, images, runs)
    lines = [
        f"{track.title}: {step.ratio - 1:+.1%} at {labels[step.run]} "
        f"({_first_file(commits[step.run], track.results[step.run])})"
        for track in tracks
        for step in track.steps
    ]
    plot = out / f"history.{formats[0]}"
    return "\n".join([*lines, f"{_text.count(len(lines), 'step')}. {plot} shows {extent}."])


def _first_file(runs: Sequence[Run], result: Result) -> Path:
    files = next(run.files for run in runs if any(own is result for own in run.results))
    return next(file.path for file in files if any(row.case == result.case for row in file.rows))


def _panel(labels: Sequence[str], track: Track) -> Panel:
    points = [Point(run, r.time, time_span(r)) for run, r in track.results.items()]
    series = [Series("median and range of the rounds", Style("#0072b2", "o"), points)]
    edges = [0, *(step.run for step in track.steps), len(labels)]
    for start, end in pairwise(edges):
        level = geometric_mean(point.y for point in points if start <= point.x < end)
        line = [Point(start - 0.5, level), Point(end - 0.5, level)]
        series.append(Series("level", Style("#d55e00", forward=False), line))
    rules = [Rule("x", s.run - 0.5, f"{s.ratio - 1:+.1%} at {labels[s.run]}") for s in track.steps]
    every = math.ceil(len(labels) / 6)
    shown = tuple(label if index % every == 0 else "" for index, label in enumerate(labels))
    return Panel(track.title, Axis("commit, oldest first", "category", shown), TIME, series, rules)
