"""Times the Python package beside PyTorch on the GPU, and prints each figure beside its goal.

Usage: build/dotbench-python studies/python_figures.py

The inputs are float32, uniform in [-1, 1) and hot. The functions take turns, and a time is the
median over rounds. Status 1 means that a goal was missed.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

import dotbench

ROUNDS = 21
# Few enough that the queue of launches never fills, which would make the host wait for the GPU.
CALLS = 50

Function = Callable[..., Any]

# Ours, PyTorch's, the number of operands, and the most that our time may be over PyTorch's.
ENQUEUE: list[tuple[Function, Function, int, float]] = [
    (dotbench.dot, torch.dot, 2, 0.62),
    (dotbench.exact_dot, torch.dot, 2, 0.62),
]
TO_THE_VALUE: list[tuple[Function, Function, int, float]] = [
    (dotbench.exact_dot, torch.dot, 2, 1.0),
    (dotbench.exact_sum, torch.sum, 1, 1.15),
    (dotbench.exact_nrm2, torch.linalg.vector_norm, 1, 1.15),
]


def microseconds(function: Function, operands: list[Any], read_value: bool) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        result = function(*operands)
        if read_value:
            result.item()
    return (time.perf_counter() - start) / CALLS * 1e6


def compare(case: tuple[Function, Function, int, float], power: int, read_value: bool) -> bool:
    """Prints a row, and returns whether it meets its goal."""
    ours, theirs, count, goal = case
    operands = [torch.rand(2**power, device="cuda") * 2 - 1 for _ in range(count)]
    times: dict[Function, list[float]] = {ours: [], theirs: []}
    for turn in range(ROUNDS + 1):
        for function in (ours, theirs) if turn % 2 else (theirs, ours):
            times[function].append(microseconds(function, operands, read_value))
    # The first round loads the kernels.
    our_time, their_time = (statistics.median(each[1:]) for each in times.values())
    ratio = our_time / their_time
    row = f"{ours.__name__:<11} 2^{power} {our_time:9.1f} {their_time:9.1f} {ratio:7.3f}"
    print(f"{row} {goal:6.2f}" + ("  missed" if ratio > goal else ""))
    return ratio <= goal


def main() -> int:
    if not torch.cuda.is_available():
        print("PyTorch sees no GPU.", file=sys.stderr)
        return 2
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in µs")
    heading = f"{'':<11} size  dotbench   PyTorch   ratio   goal"
    print(f"\nThe host's time to enqueue\n{heading}")
    met = [compare(case, 10, read_value=False) for case in ENQUEUE]
    print(f"\nTo the value on the host\n{heading}")
    met += [compare(case, power, True) for case in TO_THE_VALUE for power in range(10, 27)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
