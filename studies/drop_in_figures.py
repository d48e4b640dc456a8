#!/usr/bin/env python3
"""Times torch.dot and CuPy's conjugate gradients alone and under `dotbench with`.

Prints a table of docs/figures.md. It needs a GPU, PyTorch and CuPy.
"""

import argparse
import functools
import importlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROUNDS = 9
ITERATIONS = 100


def microseconds(work: Callable[[], object], wait: Callable[[], object], repeats: int) -> float:
    """The median over the rounds of the wall time for one `work`. The first round is dropped."""
    times = []
    for _ in range(ROUNDS + 1):
        wait()
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        wait()
        times.append((time.perf_counter() - start) / repeats * 1e6)
    return statistics.median(times[1:])


def measure() -> dict[str, float]:
    torch, cupy = importlib.import_module("torch"), importlib.import_module("cupy")
    sparse = importlib.import_module("cupyx.scipy.sparse")
    cg = importlib.import_module("cupyx.scipy.sparse.linalg").cg
    wait = torch.cuda.synchronize
    times = {}
    torch.manual_seed(1)
    for exponent in (10, 20, 26):
        x, y = torch.randn(2, 2**exponent, device="cuda")
        dot = functools.partial(torch.dot, x, y)
        times[f"`torch.dot`, f32, n = 2^{exponent}"] = microseconds(dot, wait, 200)
    for side in (100, 1000):
        n, offsets = side * side, [-side, -1, 0, 1, side]
        matrix = sparse.diags([-1.0, -1.0, 4.0, -1.0, -1.0], offsets, shape=(n, n), format="csr")
        solve = functools.partial(cg, matrix, cupy.ones(n), maxiter=ITERATIONS)
        if solve()[1] != ITERATIONS:
            sys.exit("The solver stopped early, so the time of an iteration is not known.")
        name = f"An iteration of `cupyx`'s `cg`, f64, n = {n:,}"
        times[name] = microseconds(solve, wait, 1) / ITERATIONS
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=Path(__file__).parents[1] / "build/dotbench")
    parser.add_argument("--measure", action="store_true", help="print one column, as JSON")
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure()))
        return
    prefixes = [[], [arguments.binary, "with", "--"], [arguments.binary, "with", "--exact", "--"]]
    command = [sys.executable, __file__, "--measure"]
    columns = [json.loads(subprocess.check_output([*prefix, *command])) for prefix in prefixes]
    print("| µs | Alone | `with` | `with --exact` |\n|---|---|---|---|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1f}" for column in columns), "|")


if __name__ == "__main__":
    main()
