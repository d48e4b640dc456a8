"""Looks for slow corners: times the functions beside NumPy and PyTorch, on many layouts and data.

Usage: OMP_NUM_THREADS=1 build/dotbench-python studies/sweep.py [--gpu] [--only REGEX]

A plain function is held to the faster peer, and on the GPU to PyTorch alone. An exact one is held
to its own time on normal data. Each time is the least of several turns, with a hot cache. Each row
gives our time over that of the peer, for each function. Status 1 means that a plain function took
over 1.5 times as long. On the GPU the inputs are 16 times as long, and each time is that of a few
calls replayed from a CUDA graph, so that the host's time hides no slow kernel.
"""

import argparse
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

import dotbench

MOST_OVER_PEER = 1.5
TURNS = 5
LONGER_ON_GPU = 16
CALLS_IN_A_GRAPH = 4
TYPES = {
    "f32": torch.float32,
    "f64": torch.float64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "c64": torch.complex64,
    "c128": torch.complex128,
}
Call = Callable[[], Any]
Axis = int | tuple[int, ...] | None

# The shape of the buffer, the part of it that is reduced, and the axis.
LAYOUTS: dict[str, tuple[tuple[int, ...], Any, Axis]] = {
    "2^16": ((1 << 16,), ..., None),
    "2^20": ((1 << 20,), ..., None),
    "stride 2": ((1 << 20,), np.s_[::2], None),
    "stride 16": ((1 << 22,), np.s_[::16], None),
    "interior": ((1026, 1026), np.s_[1:-1, 1:-1], None),
    "3 of 4 columns": ((1 << 18, 4), np.s_[:, :3], None),
    "4096x1024 axis 0": ((4096, 1024), ..., 0),
    "128^3 axis 0": ((128, 128, 128), ..., 0),
    "128^3 axis 1": ((128, 128, 128), ..., 1),
    "3x2^18 axis 0": ((3, 1 << 18), ..., 0),
    "2^18x3 axis 0": ((1 << 18, 3), ..., 0),
    "2^16x16 axis 0": ((1 << 16, 16), ..., 0),
    "10^4x100 axis 0": ((10_000, 100), ..., 0),
    "2^18x3 axis 1": ((1 << 18, 3), ..., 1),
    "2^16x16 axis 1": ((1 << 16, 16), ..., 1),
    "2^14x50 axis 1": ((1 << 14, 50), ..., 1),
    "2^13x128 axis 1": ((1 << 13, 128), ..., 1),
    "1024^2 axis 1": ((1024, 1024), ..., 1),
    "64^2x14^2 axes 0,2,3": ((64, 64, 14, 14), ..., (0, 2, 3)),
}
# Of x and y, from normal numbers.
DATA: dict[str, Callable[[Any, Any], tuple[Any, Any]]] = {
    "zeros": lambda x, y: (x * 0, y * 0),
    "sparse": lambda x, y: (x * (x.abs() > 2.5), y),
    "centred": lambda x, y: (x - x.mean(), y * 0 + 1),
    "itself": lambda x, _: (x, x),
    "cancelling": lambda x, y: (torch.cat([x[::2] ** 5, -(x[::2] ** 5)]), y[::2].repeat(2)),
    "offset": lambda x, y: (x + 1000, y + 1000),
    "one NaN": lambda x, y: (torch.cat([x[:1] * torch.nan, x[1:]]), y),
}


def numpy_dot(x: Any, y: Any, axis: Axis) -> Any:
    if x.ndim == 1:
        return np.dot(x, y)
    reduced = range(x.ndim) if axis is None else np.atleast_1d(axis)
    every = list(range(x.ndim))
    return np.einsum(x, every, y, every, [d for d in every if d not in reduced])


def numpy_norm(x: Any, axis: Any) -> Any:
    return np.linalg.norm(x) if x.ndim == 1 else np.linalg.vector_norm(x, axis=axis)


def numpy_cosine(x: Any, y: Any, axis: Axis) -> Any:
    return numpy_dot(x, y, axis) / np.sqrt(numpy_dot(x, x, axis) * numpy_dot(y, y, axis))


def torch_dot(x: Any, y: Any, axis: Axis) -> Any:
    return torch.dot(x, y) if x.ndim == 1 else (x * y).sum(axis)


def torch_norm(x: Any, axis: Axis, order: int = 2) -> Any:
    return torch.linalg.vector_norm(x, order, axis)


def torch_cosine(x: Any, y: Any, axis: Axis) -> Any:
    if isinstance(axis, int):
        return torch.cosine_similarity(x, y, axis)
    return torch_dot(x, y, axis) / (torch_norm(x, axis) * torch_norm(y, axis))


def as_distance(dot: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, y, axis: dot(difference := x - y, difference, axis)


# The number of operands, NumPy's way and PyTorch's.
PEERS: dict[str, tuple[int, Callable[..., Any], Callable[..., Any]]] = {
    "sum": (1, np.sum, torch.sum),
    "mean": (1, np.mean, torch.mean),
    "asum": (1, lambda x, axis: np.abs(x).sum(axis), partial(torch_norm, order=1)),
    "nrm2": (1, numpy_norm, torch_norm),
    "dot": (2, numpy_dot, torch_dot),
    "var": (1, np.var, torch.var),
    "cosine": (2, numpy_cosine, torch_cosine),
    "sqdist": (2, as_distance(numpy_dot), as_distance(torch_dot)),
}
REAL_ONLY = {"var", "cosine", "sqdist"}
EXACT = {"exact_sum": 1, "exact_mean": 1, "exact_nrm2": 1, "exact_dot": 2, "exact_dotc": 2}


def seconds_of(call: Call, on_gpu: bool) -> float:
    start = time.perf_counter()
    call()
    if on_gpu:
        torch.cuda.synchronize()
    return time.perf_counter() - start


def captured(call: Call) -> Call:
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS_IN_A_GRAPH):
            call()
    replay: Call = graph.replay
    return replay


def time_over_fastest(ours: Call, peers: list[Call], on_gpu: bool) -> float:
    if on_gpu:
        ours, *peers = map(captured, [ours, *peers])
    least = [seconds_of(call, on_gpu) for call in [ours, *peers]]
    for _ in range(TURNS):
        for i, call in enumerate([ours, *peers]):
            # A peer far behind the other cannot matter, and would take most of the time.
            if i == 0 or on_gpu or least[i] < 3 * min(least[1:]):
                least[i] = min(least[i], seconds_of(call, on_gpu))
    return least[0] / min(least[1:])


def plain_ratios(x: Any, y: Any, axis: Axis) -> Iterator[tuple[str, float]]:
    for name, (count, of_numpy, of_torch) in PEERS.items():
        if x.is_complex() and name in REAL_ONLY:
            continue
        tensors = [x, y][:count]
        peers: list[Call] = [partial(of_torch, *tensors, axis)]
        if not x.is_cuda and x.element_size() > 2:  # NumPy is very slow with 16 bits.
            peers.append(partial(of_numpy, *(each.numpy() for each in tensors), axis))
        ours = partial(getattr(dotbench, name), *tensors, axis)
        yield name, time_over_fastest(ours, peers, x.is_cuda)


def exact_ratios(operands: tuple[Any, Any], normal: list[Any]) -> Iterator[tuple[str, float]]:
    for name, count in EXACT.items():
        ours, usual = (partial(getattr(dotbench, name), *xy[:count]) for xy in (operands, normal))
        yield name, time_over_fastest(ours, [usual], normal[0].is_cuda)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--only", default="", help="a pattern for the names of the rows")
    flags = parser.parse_args()
    torch.manual_seed(0)
    np.seterr(all="ignore")

    def normal(shape: tuple[int, ...], dtype: Any) -> list[Any]:
        sizes = list(shape)
        sizes[sizes.index(max(sizes))] *= LONGER_ON_GPU if flags.gpu else 1
        return [
            torch.randn(sizes, dtype=dtype, device="cuda" if flags.gpu else "cpu") for _ in "xy"
        ]

    def show(row: str, ratios: Iterator[tuple[str, float]]) -> float:
        found = dict(ratios)
        print(f"{row:<26}", *(f"{name} {ratio:5.2f} " for name, ratio in found.items()), flush=True)
        return max(found.values())

    worst = []
    for type_name, dtype in TYPES.items():
        for name, (shape, part, axis) in LAYOUTS.items():
            if re.search(flags.only, row := f"{type_name} {name}"):
                x, y = (each[part] for each in normal(shape, dtype))
                worst.append(show(row, plain_ratios(x, y, axis)))
        for name, make in DATA.items():
            if re.search(flags.only, row := f"{type_name} {name}"):
                usual = normal((1 << 18,), dtype)
                worst.append(show(row, plain_ratios(*make(*usual), None)))
                show("", exact_ratios(make(*usual), usual))
    missed = sum(ratio > MOST_OVER_PEER for ratio in worst)
    print(f"{missed} of {len(worst)} rows have a plain function over {MOST_OVER_PEER}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
