"""`regression_rates.py runs`: compares runs of the same kernels, as they are and slowed."""

import argparse
import itertools
import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from dotbench_report import _terminal, _text
from dotbench_report._compare.comparison import Options, compare
from dotbench_report._compare.drift import SHORT
from dotbench_report._model import InputError, Run
from dotbench_report._pooling import pool
from dotbench_report._reading import read_file

SLOWDOWN = 1.05
SLOWED_ALONE = ("tuned", "exact")

Pair = tuple[Run, Run]


def with_rounds(run: Run, source: Run, rounds: Sequence[int]) -> Run:
    """The run with the times of these whole rounds of `source`, whose rows share their noise."""
    times = {result.name: result.round_times for result in source.timed}
    results = [replace(r, round_times=[times[r.name][i] for i in rounds]) for r in run.timed]
    return replace(run, results=results)


def slowed(run: Run, variants: Collection[str]) -> Run:
    results = [
        replace(result, round_times=[SLOWDOWN * time for time in result.round_times])
        if result.variant.name in variants and result.case.n <= SHORT
        else result
        for result in run.results
    ]
    return replace(run, results=results)


def within_runs(runs: Sequence[Run], rounds: int, rng: random.Random) -> Iterator[Pair]:
    """Keeps what differs between two runs. A round drawn twice makes the noise look too small."""
    for old, new in itertools.cycle(itertools.permutations(runs, 2)):
        yield (
            with_rounds(old, old, rng.choices(range(rounds), k=rounds)),
            with_rounds(new, new, rng.choices(range(rounds), k=rounds)),
        )


def across_runs(runs: Sequence[Run], rounds: int, rng: random.Random) -> Iterator[Pair]:
    """No round occurs twice, but what differs between two runs becomes noise between rounds."""
    whole = pool([run.files[0] for run in runs])
    for old, new in itertools.cycle(itertools.permutations(runs, 2)):
        drawn = rng.sample(range(rounds * len(runs)), 2 * rounds)
        yield with_rounds(old, whole, drawn[:rounds]), with_rounds(new, whole, drawn[rounds:])


def slower_variants(old: Run, new: Run) -> set[str]:
    comparison = compare(old, new, Options())
    by_row = {c.result.variant.name for c in comparison.changes if c.kind == "slower"}
    return by_row | {g.variant.name for g in comparison.variants if g.verdict == "slower"}


def outcomes(pairs: Sequence[Pair]) -> dict[str, str]:
    variants = (result.variant for result in pairs[0][0].timed)
    ours = sorted({v.name for v in variants if v.device == "gpu" and not v.is_control})
    alone = [name for name in SLOWED_ALONE if name in ours]
    statuses, caught_alone, caught_together = Counter[int](), Counter[str](), Counter[str]()
    for old, new in pairs:
        statuses[compare(old, new, Options()).status] += 1
        caught_alone.update(n for n in alone if n in slower_variants(old, slowed(new, [n])))
        caught_together.update(slower_variants(old, slowed(new, ours)))
    counts = {f"No change: status {status}": statuses[status] for status in (1, 3)}
    counts |= {f"Slowed alone: {name}": caught_alone[name] for name in alone}
    counts |= {f"All slowed at once: {name}": caught_together[name] for name in ours}
    return {title: f"{count} of {len(pairs)}" for title, count in counts.items()}


def read_runs(arguments: argparse.Namespace) -> list[Run]:
    """Each with only the rows that every round of every run timed."""
    files = [read_file(path) for path in arguments.files]
    runs = [pool([file]) for file in files]
    rounds = {max((result.rounds for result in run.timed), default=0) for run in runs}
    if len(runs) < 2 or len(rounds) > 1 or 0 in rounds:
        raise InputError("give at least two result files, with the same number of rounds.")
    whole = pool(files)
    always = {result.name for result in whole.timed if result.rounds == max(rounds) * len(runs)}
    return [replace(run, results=[r for r in run.timed if r.name in always]) for run in runs]


def analyse(arguments: argparse.Namespace) -> None:
    runs, rng = read_runs(arguments), random.Random(arguments.seed)
    rounds = runs[0].timed[0].rounds
    columns = {"The runs themselves": outcomes(list(itertools.permutations(runs, 2)))}
    for title, draw in (("Drawn within runs", within_runs), ("Dealt across runs", across_runs)):
        pairs = itertools.islice(draw(runs, rounds, rng), arguments.comparisons)
        columns[title] = outcomes(list(pairs))
    first = next(iter(columns.values()))
    rows = [(title, *(column[title] for column in columns.values())) for title in first]
    _terminal.show(
        f"{_text.markdown(runs[0].fact('device'))}, {len(runs[0].timed):,} rows: the comparisons "
        f"overlap, since all come from {len(runs)} runs of {rounds} rounds. A slowed variant takes "
        f"{SLOWDOWN - 1:.0%} longer up to {_text.size(SHORT)} elements.\n\n"
        + _text.markdown_table(["", *columns], rows)
    )
