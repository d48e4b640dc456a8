"""Times the Python package beside NumPy on short arrays, where the call itself takes the time.

Usage: OPENBLAS_NUM_THREADS=1 build/dotbench-python studies/short_call_figures.py

The inputs are float32, uniform in [-1, 1) and hot. The calls take turns, and a time is the least
over rounds. Status 1 means that a goal was missed.
"""

import sys
import timeit

import numpy as np

import dotbench

ROUNDS = 200
CALLS = 200
GOAL = 1.5

# x and y are vectors of 64, and a is 8 by 8.
CALLS_AND_PEERS = [
    ("dot(x, y)", "np.dot(x, y)"),
    ("exact_dot(x, y)", "np.dot(x, y)"),
    ("sum(x)", "x.sum()"),
    ("exact_sum(x)", "x.sum()"),
    ("sum(a, 0)", "a.sum(0)"),
    ("sum(a, 1)", "a.sum(1)"),
    ("nrm2(x)", "np.linalg.norm(x)"),
    ("mean(x)", "x.mean()"),
    ("var(x)", "x.var()"),
]


def main() -> int:
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 64)).astype(np.float32)
    names = {"np": np, "dotbench": dotbench, "x": x, "y": y, "a": x.reshape(8, 8)}
    print(f"NumPy {np.__version__}, Python {sys.version.split()[0]}; times in ns")
    print(f"{'':<36}dotbench   NumPy   ratio   goal")
    met = []
    for call, peer in CALLS_AND_PEERS:
        timers = [timeit.Timer(each, globals=names) for each in (f"dotbench.{call}", peer)]
        rounds = [[timer.timeit(CALLS) for timer in timers] for _ in range(ROUNDS)]
        ours, theirs = (min(each) / CALLS * 1e9 for each in zip(*rounds, strict=True))
        met.append(ours <= GOAL * theirs)
        row = f"{call:<17}{peer:<19}{ours:8.0f}{theirs:8.0f}{ours / theirs:8.2f}{GOAL:7.2f}"
        print(row + ("" if met[-1] else "  missed"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
