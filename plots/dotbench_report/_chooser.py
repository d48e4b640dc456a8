"""The chooser's answer at every length. The page only looks it up."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

from ._model import Result, Run, group_by
from ._recommending import Entrant, ranking, recommendable, ties, trusted
from ._sweeps import Study, case_order


@dataclass(frozen=True)
class Choice:
    """It holds from the length `start` up to that of the next choice."""

    start: int
    places: tuple[int, ...]  # the winner and the runner-up, if any, among the contest's variants
    tie: bool


@dataclass(frozen=True)
class Contest:
    """The results that differ only in their length and variant."""

    menus: dict[str, str]
    variants: list[list[Result]]  # the results of each, by length
    sound: set[str]  # the names of the results that may be recommended

    @cached_property
    def usable(self) -> list[Result]:
        return [result for own in self.variants for result in own if result.name in self.sound]

    def choices(self, priority: str) -> list[Choice]:
        place = {own[0].variant.name: index for index, own in enumerate(self.variants)}

        @cache
        def leaders(n: int) -> list[Entrant]:
            entrants = (self._entrant(own, n) for own in self.variants)
            return ranking(filter(None, entrants), priority)[:2]

        def places(n: int) -> tuple[int, ...]:
            return tuple(place[entrant.variant.name] for entrant in leaders(n))

        @cache
        def tie(n: int) -> bool:
            return len(leaders(n)) == 2 and ties(leaders(n)[0], leaders(n)[1], priority)

        lengths = sorted({result.case.n for result in self.usable})
        stretches = [(n, n) for n in lengths]
        for below, above in pairwise(lengths):
            stretches += _stretches(below + 1, above - 1, places)
        found: list[Choice] = []
        for first, last in sorted(stretches):
            choice = Choice(first, places(first), tie(first) and tie(last))
            if not found or (found[-1].places, found[-1].tie) != (choice.places, choice.tie):
                found.append(choice)
        return found

    def _entrant(self, own: Sequence[Result], n: int) -> Entrant | None:
        """A call takes a fixed time and a time for each element, so times interpolate linearly."""
        lengths = [result.case.n for result in own]
        below, above = bisect_right(lengths, n) - 1, bisect_left(lengths, n)
        if below < 0 or above == len(own) or not {own[below].name, own[above].name} <= self.sound:
            return None
        share = (n - lengths[below]) / (lengths[above] - lengths[below] or 1)
        return Entrant((own[below], own[above]), lambda t: t[0] + share * (t[1] - t[0]))


def _stretches(first: int, last: int, places: Callable[[int], object]) -> Iterator[tuple[int, int]]:
    """The lengths, cut where the places change. Straight lines cross only once, so they bisect."""
    while first <= last:
        low, high = (last, last) if places(first) == places(last) else (first, last - 1)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if places(middle) == places(first) else (low, middle - 1)
        yield first, low
        first = low + 1


def contests(study: Study, run: Run) -> Iterator[Contest]:
    """The plainest cases first."""

    def plainness(result: Result) -> tuple[object, ...]:
        setting = result.case.setting("op", "type", "n")
        elsewhere = result.variant.device != study.main_device, result.case.op != study.main_op
        return *elsewhere, len(study.unusual(setting)), case_order(result.case)

    def menus(result: Result) -> tuple[tuple[str, str], ...]:
        chosen = study.choices(result.variant.device, result.case.setting(), result.case.type)
        return tuple({"Run": run.label, **chosen}.items())

    results = trusted(run)
    sound = {result.name for result in recommendable(r for r in results if r.timed)}
    for chosen, rivals in group_by(sorted(results, key=plainness), menus).items():
        by_variant = group_by(rivals, lambda result: result.variant.name).values()
        variants = [
            sorted(own, key=lambda result: result.case.n)
            for own in by_variant
            if any(result.name in sound for result in own)
        ]
        if variants:
            yield Contest(dict(chosen), variants, sound)
