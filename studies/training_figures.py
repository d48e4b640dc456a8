"""Times the step of examples/reproducible_training.py in three modes, and compares its bits.

Usage: build/dotbench-python studies/training_figures.py

The modes are PyTorch's default, its deterministic one, and `dotbench.torch.exact()`. They take
turns on the GPU, or without one on the CPU, and a time is the median over rounds. The bits are
compared in two orders of the samples, on each device. Status 1 means that the exact mode's bits
differ, that it left something unserved, or that on the GPU's largest input it is not faster than
the deterministic mode.
"""

import contextlib
import runpy
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

import dotbench.torch

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/reproducible_training.py"))
ROUNDS = 7
# Powers of two, of the number of tokens.
COMPARED = 17
TIMED = {"cpu": [14, 16], "cuda": [16, 18, 20, 22]}


@contextlib.contextmanager
def deterministic() -> Iterator[None]:
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


MODES: dict[str, Callable[[], Any]] = {
    "default": contextlib.nullcontext,
    "deterministic": deterministic,
    "exact": dotbench.torch.exact,
}


def problem_of(power: int) -> Any:
    return EXAMPLE["Problem"].random(2**power // 64, 2**power, words=2**15, width=64)


def compare_bits(devices: list[str]) -> bool:
    """Prints a hash for each run, and returns whether the exact mode's are all one."""
    problem = problem_of(COMPARED)
    runs = [each.to(device) for device in devices for each in (problem, problem.shuffled())]
    print(f"\nThe loss and gradients of 2^{COMPARED} tokens, in two orders on each of {devices}")
    for name, mode in MODES.items():
        with mode() as report:
            steps = [EXAMPLE["step"](each) for each in runs]
        digests = [EXAMPLE["digest"](each) for each in steps]
        print(f"{name:<14}", *digests, "same" if len(set(digests)) == 1 else "differ")
    print(report)
    return len(set(digests)) == 1 and not report.unserved and not report.elementwise


def milliseconds(mode: Callable[[], Any], problem: Any) -> float:
    with mode():
        start = time.perf_counter()
        EXAMPLE["step"](problem)
        if problem.table.is_cuda:
            torch.cuda.synchronize()
        return 1000 * (time.perf_counter() - start)


def compare_times(device: str) -> bool:
    """Prints a row for each size, and returns whether the last meets its goal."""
    print(f"\nA step on {device}, in ms\ntokens", *(f"{name:>13}" for name in MODES))
    for power in TIMED[device]:
        problem = problem_of(power).to(device)
        rounds = [[milliseconds(each, problem) for each in MODES.values()] for _ in range(ROUNDS)]
        # The first round loads the kernels, and takes the memory.
        times = dict(zip(MODES, map(statistics.median, zip(*rounds[1:], strict=True)), strict=True))
        print(f"2^{power:<4}", *(f"{each:13.2f}" for each in times.values()))
    return device == "cpu" or bool(times["exact"] < times["deterministic"])


def main() -> int:
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    place = torch.cuda.get_device_name() if "cuda" in devices else "No GPU"
    print(f"{place}, PyTorch {torch.__version__}")
    met = [compare_bits(devices), compare_times(devices[-1])]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
