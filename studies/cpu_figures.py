"""Times the Python package on one CPU thread beside its peers, and prints each figure and its goal.

Usage: OMP_NUM_THREADS=1 build/dotbench-python studies/cpu_figures.py

It needs the package xsum, which holds Radford Neal's exact sum. The inputs are hot. The calls take
turns, and a time is the least over rounds. Status 1 means that a goal was missed.
"""

import sys
import timeit
from typing import Any

import numpy as np
import xsum

import dotbench

ROUNDS = 60
SECONDS_A_TURN = 1e-3

# Our call, its peer, and the most that our time may be over the peer's.
GOALS = [
    ("dot(x64, y64)", "np.dot(x64, y64)", 1.5),
    ("exact_dot(x64, y64)", "np.dot(x64, y64)", 1.5),
    ("sum(x64)", "x64.sum()", 1.5),
    ("nrm2(x64)", "np.linalg.norm(x64)", 1.5),
    *(
        (f"{function}({array}, {axis})", f"{array}.sum({axis})", goal)
        for function, goal in [("sum", 1.1), ("exact_sum", 2.0)]
        for bits in (32, 64)
        for array, axis in [(f"matrix{bits}", 0), (f"cube{bits}", 0), (f"cube{bits}", 1)]
    ),
    *((f"exact_sum(cancelling[{n}])", f"neal(cancelling[{n}])", 1.5) for n in (14, 18, 22)),
    ("exact_dotc(z, z)", "dotbench.exact_dotc(z, w)", 1.3),
    ("exact_dotc(z, copy)", "dotbench.exact_dotc(z, w)", 1.3),
]


def neal(values: Any) -> Any:
    total = xsum.xsum_large_accumulator()
    xsum.xsum_add(total, values)
    return xsum.xsum_round(total)


def operands() -> dict[str, Any]:
    random = np.random.default_rng(0)

    def cancelling(size: int) -> Any:
        """Doubles of 200 exponents, each with its negative."""
        half = np.ldexp(random.normal(size=size // 2), random.integers(-100, 100, size // 2))
        return random.permutation(np.concatenate([half, -half]))

    made: dict[str, Any] = {"cancelling": {n: cancelling(1 << n) for n in (14, 18, 22)}}
    made["x64"], made["y64"] = random.uniform(-1, 1, (2, 64)).astype(np.float32)
    for bits, dtype in [(32, np.float32), (64, np.float64)]:
        made[f"matrix{bits}"] = random.normal(size=(4096, 1024)).astype(dtype)
        made[f"cube{bits}"] = random.normal(size=(128, 128, 128)).astype(dtype)
    made["z"], made["w"] = random.normal(size=(2, 1 << 19)).view(np.complex128)
    return made | {"copy": made["z"].copy()}


def main() -> int:
    names = operands() | {"np": np, "dotbench": dotbench, "neal": neal}
    print(f"NumPy {np.__version__}, Python {sys.version.split()[0]}; times in µs")
    print(f"{'':<53}dotbench      peer   ratio   goal")
    met = []
    for call, peer, goal in GOALS:
        timers = [timeit.Timer(each, globals=names) for each in (f"dotbench.{call}", peer)]
        calls = 1 + int(SECONDS_A_TURN / min(timers[0].repeat(3, 1)))
        rounds = [[timer.timeit(calls) for timer in timers] for _ in range(ROUNDS)]
        ours, theirs = (min(each) / calls * 1e6 for each in zip(*rounds, strict=True))
        met.append(ours <= goal * theirs)
        row = f"{call:<26}{peer:<26}{ours:9.2f}{theirs:10.2f}{ours / theirs:8.2f}{goal:7.2f}"
        print(row + ("" if met[-1] else "  missed"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
