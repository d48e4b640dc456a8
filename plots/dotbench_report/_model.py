"""What a result file says, with the rounds of each case and variant gathered in one place."""

import math
import statistics
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from . import _built_in

Parameter = int | float | str
Setting = tuple[tuple[str, Parameter], ...]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

TIMED = "timed"
SKIPPED = "skipped"
WRONG = "wrong"


class InputError(Exception):
    """The call or its input cannot be used. The message names the cause."""


@dataclass(frozen=True)
class Case:
    """One workload. A plain Google Benchmark row is a case without parameters."""

    id: str
    params: Mapping[str, Parameter] = field(compare=False)

    @property
    def n(self) -> int:
        return int(self.params.get("n", 0))

    @property
    def type(self) -> str:
        return str(self.params.get("type", ""))

    @property
    def op(self) -> str:
        return str(self.params.get("op", ""))

    @property
    def rows(self) -> int:
        return int(self.params.get("batch", 1))

    @property
    def has_many_sums(self) -> bool:
        return (
            int(self.params.get("outputs", self.params.get("batch", 1))) > 1
            or "matrix" in self.params
        )

    @property
    def is_row_wise(self) -> bool:
        """It works on each row of a matrix, whose width is then n."""
        last_axis = str(self.params.get("shape", "")).partition(",")[0].count("x")
        return self.op in _built_in.ROW_WISE_OPS or self.params.get("axis") == last_axis > 0

    def setting(self, *apart_from: str) -> Setting:
        """The parameters that two cases must share to differ only in `apart_from`."""
        return tuple(item for item in self.params.items() if item[0] not in apart_from)


@dataclass(frozen=True)
class Variant:
    name: str
    device: str = "cpu"
    role: str = "candidate"
    featured: bool = False
    repeatable: bool = False
    correctly_rounded: bool = False
    precision_bits: int | None = None  # only where it declares less than its type's precision
    swept_kernel: str = ""  # the name that the variants of one parameter sweep share
    host_clock: bool = False  # it waits for the GPU, so its time includes that wait
    ignores_stream: bool = field(default=False, compare=False)  # it uses the default stream

    @property
    def lower_precision(self) -> bool:
        return self.precision_bits is not None

    @property
    def mark(self) -> str:
        bits = f" ({self.precision_bits} bits)" * self.lower_precision
        return bits + " (host clock)" * self.host_clock

    @property
    def label(self) -> str:
        """The name as tables and plots show it."""
        return self.name + self.mark

    @property
    def is_floor(self) -> bool:
        return self.role == "floor"

    @property
    def is_baseline(self) -> bool:
        return self.role == "baseline"

    @property
    def is_control(self) -> bool:
        """No commit changes it, so a change in its time is the machine's."""
        return self.is_floor or self.is_baseline


@dataclass(frozen=True)
class Summary:
    """The logarithms of a row's times in µs, by their mean, standard deviation and number."""

    mean: float
    deviation: float
    count: float


@dataclass(frozen=True)
class Quartiles:
    """Of one kind of error, over the inputs from many seeds."""

    lower: float
    median: float
    upper: float


@dataclass
class Result:
    """One variant on one case: timed, or else the reason why not."""

    case: Case
    variant: Variant
    status: str = TIMED
    reason: str = ""
    run: str = ""
    round_times: list[float] = field(default_factory=list)  # µs, one median per round
    turns: list[int] = field(default_factory=list)  # under --against, the file of each round
    summary: Summary | None = None  # of the repetitions, where a file holds only aggregates
    alpha_share: float = 1.0  # that of the last look that timed it
    numbers: dict[str, list[float]] = field(default_factory=dict)  # errors and so on, per row
    bits: set[str] = field(default_factory=set)
    exact: str = ""
    path: str = ""
    no_correct_digit: bool = False
    checked_calls: int | None = None  # None in a file from before timed calls were judged
    mixed_clocks: bool = False  # only some of its rounds were timed by the host's clock
    over_seeds: dict[str, Quartiles] = field(default_factory=dict)
    counters: dict[str, float] = field(default_factory=dict)  # the profiler's
    floor: "Result | None" = field(default=None, repr=False, compare=False)
    baseline: "Result | None" = field(default=None, repr=False, compare=False)

    @property
    def name(self) -> str:
        return f"{self.case.id}/{self.variant.name}" if self.variant.name else self.case.id

    @property
    def label(self) -> str:
        return self.name + self.variant.mark

    @property
    def timed(self) -> bool:
        return self.status == TIMED

    @property
    def failed(self) -> bool:
        return self.status not in (TIMED, SKIPPED)

    @property
    def known_fault(self) -> bool:
        """A vendor's call failed in a way that dotbench knows of and names in the reason."""
        return self.failed and self.variant.is_baseline and " (a known fault: " in self.reason

    @property
    def rounds(self) -> int:
        return int(self.summary.count) if self.summary else len(self.round_times)

    @cached_property
    def time(self) -> float:
        """The median over rounds, in µs."""
        return statistics.median(self.round_times)

    @property
    def spread(self) -> float | None:
        """Half the range of the rounds, as a share of the time."""
        if len(self.round_times) < 2:
            return None
        return (max(self.round_times) - min(self.round_times)) / 2 / self.time

    @property
    def gigabytes_per_second(self) -> float | None:
        size = self.worst("bytes")
        return None if size is None else size / self.time / 1e3

    @property
    def share_of_floor(self) -> float | None:
        return self.floor.time / self.time if self.floor else None

    @property
    def too_fast(self) -> bool:
        """From a cold cache, nothing can read its inputs in half the time of the floor.

        On a busy host the floor's threads can be slow, so it must outrun their best round, and the
        baseline as well.
        """
        floor = min(self.floor.round_times) if self.floor else 0
        lead = min(floor / self.time, self.speedup or math.inf)
        return self.case.params.get("cache") == "cold" and lead > 2

    @property
    def speedup(self) -> float | None:
        return self.baseline.time / self.time if self.baseline else None

    def worst(self, key: str) -> float | None:
        """The largest finite value that any row gave for `key`."""
        return max(self.numbers.get(key, ()), default=None)

    @property
    def host_time(self) -> float | None:
        """For how many µs a call holds the host."""
        times = self.numbers.get("host_us")
        return statistics.median(times) if times else None


@dataclass(frozen=True)
class ResultFile:
    path: Path
    context: Mapping[str, Any]
    rows: list[Result]  # one per row of the file, not yet gathered
    round_of_row: list[int]

    @property
    def look(self) -> int:
        """Which batch of rounds it belongs to, where `--against` tested after each."""
        return int(self.context.get("dotbench_look", 1))

    @property
    def alpha_share(self) -> float:
        """The share of the error rate that the test after its batch may spend."""
        return float(self.context.get("dotbench_alpha_share", 1))

    @property
    def plain(self) -> bool:
        """Written by Google Benchmark alone, so it holds nothing but times."""
        return "dotbench_format" not in self.context

    def fact(self, key: str) -> str:
        value = self.context.get(key)
        return "" if value is None else str(value)


@dataclass
class Run:
    """The pooled rounds of one or more files from one machine."""

    label: str
    files: list[ResultFile]
    results: list[Result]
    named: frozenset[str] = frozenset()  # the variants that were selected from its files by name

    def fact(self, key: str) -> str:
        """What the files' contexts say for `key`, each different value once."""
        return ", ".join(dict.fromkeys(filter(None, (file.fact(key) for file in self.files))))

    def flag(self, key: str) -> bool:
        return any(file.context.get(key) for file in self.files)

    @property
    def timed(self) -> list[Result]:
        return [result for result in self.results if result.timed]

    @property
    def has_unjudged_calls(self) -> bool:
        return any(r.checked_calls is None for r in self.timed if not r.variant.is_floor)

    def device_name(self, device: str) -> str:
        return (self.fact("cpu") if device == "cpu" else "") or self.fact("device") or device


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
