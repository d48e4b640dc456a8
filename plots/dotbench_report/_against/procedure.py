"""Decides which rounds to time, and how much of the error rate each look at them may spend.

Testing after every batch until a test succeeds would find a change in pure noise. So each look
has a share of the error rate, and the shares add up to at most 1. The last look gets most of it,
since the noisy rows that are left by then need it most.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from .._compare.comparison import Comparison, Options, compare
from .._model import ResultFile
from .._pooling import pool_one_build

FIRST_ROUNDS = 10
TIME_BUDGET = 180.0
# Starting the program costs as much as several rounds, but drift wants the builds to alternate.
_LONGEST_TURN = 20
_LAST_SHARE = 0.8
_MOST_ROWS = 200  # in one look: their names must fit one regular expression

# (side, rounds, rows) -> the results and the seconds they took. No rows stands for all of them.
Timer = Callable[[str, int, Sequence[str]], tuple[ResultFile, float]]


@dataclass
class Rounds:
    """What was timed so far. Each file's context gains the number and the share of its look."""

    timer: Timer
    time_budget: float
    files: dict[str, list[ResultFile]] = field(default_factory=lambda: {"old": [], "new": []})
    seconds: float = 0.0
    _count: int = 0
    _looks: int = 0
    _one_round: float = 0.0  # seconds for both sides, with the start of their programs
    _further_round: float = 0.0

    def record(self, first_rounds: int, options: Options) -> None:
        """Times all rows, then doubles the rounds of the undecided ones while time is left."""
        for _ in range(first_rounds):
            self._take_turns(1, ())
        self._one_round = self.seconds / first_rounds
        self._close_look()
        while self._affordable() and (rows := _undecided_rows(self.compare(options))):
            goal, turn = 2 * self._count, min(math.ceil(self._count / 2), _LONGEST_TURN)
            while rounds := min(turn, goal - self._count, self._affordable()):
                self._take_turns(rounds, rows)
            self._close_look()

    def compare(self, options: Options) -> Comparison:
        old, new = (pool_one_build(self.files[side], f"the {side} build") for side in self.files)
        return compare(old, new, options)

    def _take_turns(self, rounds: int, rows: Sequence[str]) -> None:
        before = self.seconds
        # Old, new, new, old: a steady drift of the machine then favours neither.
        for side in ("new", "old") if len(self.files["old"]) % 2 else ("old", "new"):
            file, seconds = self.timer(side, rounds, rows)
            self.files[side].append(file)
            self.seconds += seconds
        self._count += rounds
        self._further_round = (self.seconds - before) / rounds

    def _affordable(self) -> int:
        """How many rounds a side one more turn can hold within the budget."""
        left = self.time_budget - self.seconds - self._one_round
        return 0 if left < 0 else 1 + int(left / self._further_round)

    def _close_look(self) -> None:
        """Fixes the look's share by the clock alone, before anything is known of its results."""
        self._looks += 1
        if self._affordable():
            share = (1 - _LAST_SHARE) / (self._looks * (self._looks + 1))
        else:
            share = 1.0 if self._looks == 1 else _LAST_SHARE
        facts = {"dotbench_look": self._looks, "dotbench_alpha_share": share}
        for files in self.files.values():
            files[:] = [
                file
                if "dotbench_look" in file.context
                else replace(file, context={**file.context, **facts})
                for file in files
            ]


def _undecided_rows(comparison: Comparison) -> list[str]:
    undecided = sorted(comparison.undecided, key=lambda t: (t.new.variant.is_control, -t.ratio))
    rows = [timing.new for timing in undecided[:_MOST_ROWS]]
    on_gpu = [timing.new for timing in comparison.timings if timing.new.variant.device == "gpu"]
    # Without a row on the GPU, the files would name the CPU as their device, and not be pooled.
    if rows and on_gpu and all(row.variant.device != "gpu" for row in rows):
        rows.append(min(on_gpu, key=lambda row: row.time))
    return [row.name for row in rows]
