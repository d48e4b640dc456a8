"""The report's opening: which variant to use, what correct rounding costs, when the GPU pays."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from statistics import geometric_mean

from . import _text
from ._model import Case, Result, Run, group_by
from ._recommending import (
    ACCURACY,
    PRIORITIES,
    ROUNDED_ULPS,
    Entrant,
    ranking,
    recommendable,
    ties,
    trusted,
)
from ._sweeps import Study, Sweep, by_type

HEADER = ("Type", "Length", "Fastest", "Fastest with repeatable bits", "Most accurate")

_RANGE_ENDS = (2**14, 2**20, 2**24)
_TYPES_IN_HEADLINE = 2


@dataclass(frozen=True)
class Pick:
    names: tuple[str, ...] = ()
    detail: str = ""

    @property
    def tie(self) -> bool:
        return len(self.names) > 1

    def __str__(self) -> str:
        names = ("tie: " if self.tie else "") + (", ".join(self.names) or "none")
        return f"{names} ({self.detail})" if self.detail else names


@dataclass(frozen=True)
class Advice:
    type: str
    sizes: str
    picks: list[Pick]  # in the order of HEADER
    fastest: list[Entrant]  # the winner, and those that tie with it


@dataclass(frozen=True)
class AdviceTable:
    title: str
    rows: list[Advice]
    header: tuple[str, ...] = HEADER


@dataclass(frozen=True)
class Answer:
    label: str
    headlines: list[str]  # the fastest variant of each main type, in the first table's case
    warnings: list[str]
    findings: list[str]
    judged: str
    tables: list[AdviceTable]  # the first is the main one


def answer(run: Run) -> Answer:
    study = Study([run])
    tables = list(_tables(study))
    headlines = list(_headlines(tables[0].rows)) if tables else []
    findings = [*_cost_of_correct_rounding(study), *_where_the_gpu_pays(study), *_known_faults(run)]
    return Answer(run.label, headlines, list(_warnings(run)), findings, _judged(run), tables)


def _headlines(rows: list[Advice]) -> Iterator[str]:
    by_types = group_by((row for row in rows if row.fastest), lambda row: row.type)
    for type_name, own in list(by_types.items())[:_TYPES_IN_HEADLINE]:
        phrases = []
        while own:
            # Of the first range's winners, the one that stays among them for longest.
            stays = max((_stay(entrant, own) for entrant in own[0].fastest), key=len)
            whole = Entrant([result for entrant in stays for result in entrant.results])
            tied = " or tied" * any(len(row.fastest) > 1 for row in own[: len(stays)])
            sizes = _sizes(cases := [result.case for result in whole.results])
            measure = "rows × width" if cases[0].is_row_wise else "n"
            speed = _speed(whole, " on average" * (len(whole.results) > 1))
            phrases.append(f"{whole.label} is fastest{tied} at {measure} = {sizes} ({speed})")
            own = own[len(stays) :]
        yield f"In {type_name}, {_text.listing(phrases)}."


def _stay(first: Entrant, rows: list[Advice]) -> list[Entrant]:
    same = (next((e for e in row.fastest if e.variant == first.variant), None) for row in rows)
    return list(filter(None, takewhile(bool, same)))


def _known_faults(run: Run) -> Iterator[str]:
    known = (result for result in run.results if result.known_fault)
    for name, own in group_by(known, lambda result: result.variant.label).items():
        ops = _text.listing(sorted({result.case.op for result in own}))
        yield f"{name} is not ranked for {ops}, where it has a known fault."


def _judged(run: Run) -> str:
    calls = sum(result.checked_calls or 0 for result in run.timed)
    sentences = [f"The results of {_text.count(calls, 'timed call')} were judged."] if calls else []
    if run.has_unjudged_calls:
        whose = "Some of the timed calls" if calls else "The timed calls"
        sentences.append(
            f"{whose} were not judged: the dotbench that made them judged only a few calls "
            "beforehand."
        )
    return " ".join(sentences)


def _warnings(run: Run) -> Iterator[str]:
    if reason := run.fact("gpu_unavailable"):
        yield f"These are CPU results only. {reason}"
    if failed := [result for result in run.results if result.failed and not result.known_fault]:
        names = _text.listing(sorted({result.variant.label for result in failed}))
        yield f"{_text.count(len(failed), 'result')} failed and cannot be ranked, from {names}."
    if too_fast := [result for result in run.timed if result.too_fast]:
        names = _text.listing(sorted({result.variant.label for result in too_fast}))
        yield (
            f"In {_text.count(len(too_fast), 'cold result')}, {names} took less than half the time "
            "of just reading the inputs. That is too fast to be true, and is never recommended."
        )
    if run.flag("partial"):
        yield "This run is partial: it was stopped before its end."
    if run.flag("cpu_busy"):
        yield "Other programs kept the CPU busy during this run, so its times may be too long."
    if run.flag("gpu_busy"):
        yield "Another process used the GPU during this run, so its times may be too long."
    if run.flag("gpu_throttled"):
        yield "The GPU was throttled during this run, so its times may be too long."
    if run.timed and all(len(result.round_times) == 1 for result in run.timed):
        yield "This run has one round, so the noise between processes is unknown."


def _tables(study: Study) -> Iterator[AdviceTable]:
    eligible = {result.name for result in trusted(study.runs[0])}
    sweeps = study.sweeps(["n", "batch", "target_condition"], lambda case: case.n, at_least=1)
    sweeps = [sweep for sweep in sweeps if not sweep.results[0].case.is_row_wise]
    for sweep in sorted([*sweeps, *study.sweeps_of_shapes()], key=study.prominence):
        ranked = [result for result in sweep.results if result.name in eligible]
        rows = []
        for type_name, results in by_type(ranked).items():
            ranges = group_by(results, lambda result: _range_of(result.case))
            rows += [_advise(type_name, ranges[index]) for index in sorted(ranges)]
        if rows:
            title = f"{study.device_name(sweep.device)}: {study.conditions(sweep.setting)}"
            sizes = "Rows × width" if sweep.results[0].case.is_row_wise else HEADER[1]
            yield AdviceTable(title, rows, (HEADER[0], sizes, *HEADER[2:]))


def _range_of(case: Case) -> tuple[int, int]:
    """Each shape of a row-wise result stands alone."""
    return (case.n, case.rows) if case.is_row_wise else (bisect_left(_RANGE_ENDS, case.n), 0)


def _sizes(cases: Iterable[Case]) -> str:
    ordered = sorted(cases, key=_range_of)
    if not ordered[0].is_row_wise:
        return _text.size_range(case.n for case in ordered)
    ends = (_text.rows_by_width(case.rows, case.n) for case in (ordered[0], ordered[-1]))
    return " to ".join(dict.fromkeys(ends))


def _advise(type_name: str, results: list[Result]) -> Advice:
    """Ranks the variants that ran every case of the range, so that their means can be compared."""
    sound = {result.name for result in recommendable(results)}
    everyone = group_by(results, lambda result: result.variant)
    variants = {v: own for v, own in everyone.items() if all(r.name in sound for r in own)}
    cases = {result.case for result in max(variants.values(), key=len, default=results)}
    entrants = [
        Entrant([result for result in own if result.case in cases])
        for own in variants.values()
        if cases <= {result.case for result in own}
    ]
    winners = [_winners(entrants, priority) for priority in PRIORITIES]
    picks = [_pick(best, priority) for best, priority in zip(winners, PRIORITIES, strict=True)]
    return Advice(type_name, _sizes(cases), picks, winners[0])


def _winners(entrants: list[Entrant], priority: str) -> list[Entrant]:
    order = ranking(entrants, priority)
    return [entrant for entrant in order if ties(order[0], entrant, priority)]


def _pick(winners: list[Entrant], priority: str) -> Pick:
    if not winners:
        return Pick()
    best, *tied = winners
    if priority != ACCURACY:
        detail = f"{best.label} takes " * bool(tied) + _speed(best)
    elif best.ulps > ROUNDED_ULPS:
        detail = f"at most {_text.number(best.ulps)} ulp off"
    elif not best.variant.correctly_rounded:
        detail = "correctly rounded on this data"
    elif tied:
        detail = f"correctly rounded here; {best.variant.label} guarantees it"
    else:
        detail = "correctly rounded on any data"
    return Pick(tuple(entrant.label for entrant in winners), detail)


def _speed(entrant: Entrant, after_ratio: str = "") -> str:
    results = list(entrant.results)
    ratio = _against_baseline(results)
    return _time_range(results) + (f", {ratio}{after_ratio}" if ratio else "")


def _time_range(results: list[Result]) -> str:
    times = [result.time for result in results]
    return " to ".join(dict.fromkeys(map(_text.number, (min(times), max(times))))) + " µs"


def _against_baseline(results: list[Result]) -> str:
    speedups = [result.speedup for result in results if result.speedup]
    if len(speedups) < len(results) or results[0].variant.is_baseline:
        return ""
    return f"{geometric_mean(speedups):.2f}× as fast as {_baseline_name(results)}"


def _baseline_name(results: list[Result]) -> str:
    return " or ".join(sorted({r.baseline.variant.label for r in results if r.baseline}))


def _cost_of_correct_rounding(study: Study) -> Iterator[str]:
    def priced(sweep: Sweep) -> list[Result]:
        return [
            r
            for r in recommendable(sweep.results)
            if r.variant.correctly_rounded and not r.variant.is_control
        ]

    sweep = next(filter(priced, study.sweeps(["n"], lambda case: case.n, at_least=1)), None)
    if sweep is None:
        return
    featured = [result for result in priced(sweep) if result.variant.featured]
    for name, own in group_by(featured or priced(sweep), lambda r: r.variant.label).items():
        peers = {result.case: peer for result in own if (peer := _price_peer(result, sweep))}
        costs = []
        for type_name, results in by_type(r for r in own if r.case in peers).items():
            ratios = [result.time / peers[result.case].time for result in results]
            worst = f" (at worst {max(ratios):.2f}×)" if len(ratios) > 1 else ""
            costs.append(f"{geometric_mean(ratios):.2f}× in {type_name}{worst}")
        if costs:
            peer_names = " or ".join(sorted({peer.variant.label for peer in peers.values()}))
            sizes = {case.n for case in peers}
            where = "as a geometric mean over" if len(sizes) > 1 else "at"
            yield (
                f"{name} is always correctly rounded. Against {peer_names}, its time is "
                f"{_text.listing(costs)}, {where} n = {_text.size_range(sizes)} "
                f"({study.conditions(sweep.setting)}).{_cost_of_fallback(study, own[0])}"
            )


def _price_peer(result: Result, sweep: Sweep) -> Result | None:
    """The vendor's variant, or without one the fastest that is not correctly rounded."""
    rivals = (
        other
        for other in sweep.results
        if other.case == result.case
        and not (other.variant.is_floor or other.variant.correctly_rounded)
        and not (other.variant.lower_precision or other.too_fast)
    )
    return result.baseline or min(rivals, key=lambda other: other.time, default=None)


def _cost_of_fallback(study: Study, priced: Result) -> str:
    """Other operations have other baselines than the one that the sentence before names."""
    ratios = [
        1 / r.speedup
        for r in study.results
        if r.path == "fallback" and r.speedup
        if (r.variant.label, r.case.op) == (priced.variant.label, priced.case.op)
    ]
    if not ratios:
        return ""
    cases = _text.count(len(ratios), "case")
    return f" In the {cases} that needed its fallback, it took up to {max(ratios):.1f}×."


def fastest_by_size(results: list[Result]) -> dict[int, Result]:
    """One device's best, at full precision only so that it can be held against another's."""
    ranked = (result for result in recommendable(results) if not result.variant.lower_precision)
    sizes = group_by(ranked, lambda result: result.case.n)
    return {n: min(sizes[n], key=lambda result: result.time) for n in sorted(sizes)}


def device_pairs(study: Study) -> list[tuple[Sweep, Sweep]]:
    """The size sweeps that ran on both devices, as (GPU, CPU)."""
    on_cpu = {sweep.setting: sweep for sweep in study.main_sweeps if sweep.device == "cpu"}
    on_gpu = [sweep for sweep in study.main_sweeps if sweep.device == "gpu"]
    return [(sweep, on_cpu[sweep.setting]) for sweep in on_gpu if sweep.setting in on_cpu]


def _where_the_gpu_pays(study: Study) -> Iterator[str]:
    # The data hardly changes a time, so one sentence for each state of the cache will do.
    by_cache = group_by(device_pairs(study), lambda pair: dict(pair[0].setting).get("cache"))
    for (gpu_sweep, cpu_sweep), *_ in by_cache.values():
        phrases = []
        for type_name, results in by_type(gpu_sweep.results).items():
            gpu = fastest_by_size(results)
            cpu = fastest_by_size([r for r in cpu_sweep.results if r.case.type == type_name])
            sizes = [n for n in gpu if n in cpu]
            if not sizes:
                continue
            last_loss = max((n for n in sizes if gpu[n].time >= cpu[n].time), default=-1)
            wins = [n for n in sizes if n > last_loss]
            if not wins:
                phrases.append(f"at no size up to {_text.size(sizes[-1])} in {type_name}")
            else:
                smallest = " (the smallest tried)" if wins == sizes else ""
                phrases.append(f"from n = {_text.size(wins[0])}{smallest} in {type_name}")
        if phrases:
            yield (
                f"With the inputs already in its memory, the GPU beats the CPU "
                f"{_text.listing(phrases)} ({study.conditions(gpu_sweep.setting)})."
            )
