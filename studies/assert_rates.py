#!/usr/bin/env python3
"""Gives `assert_correct` and `explain` the results of NumPy, PyTorch and OpenBLAS, and sums that
lost a share of their value. Prints how often each is misjudged. Run it with build/dotbench-python.
PyTorch, and OpenBLAS through SciPy, take part if they are installed.

Status 0 means that both targets are met on varied data.
"""

import argparse
import importlib
import importlib.util
import itertools
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dotbench._explain import Question
from dotbench.testing import _passes

Array = NDArray[Any]
Results = Iterator[tuple[str, Any]]

# For each greatest length: the inputs, and the losses that each positive one gets.
PLAN = {2**6: (240, 8), 2**10: (400, 8), 2**14: (400, 8), 2**17: (120, 4), 2**20: (40, 2)}
PLAN |= {2**23: (10, 2), 2**24: (3, 2)}
LONGEST_VARIED = 2**23
LEAST_LOSS = 0.005
MOST_FAILED = 1 / 1000
VARIED = "Varied data"
GROUPS = [VARIED, "Constant data", "Over 2²³ terms", "16-bit results"]

DATA: dict[str, Callable[[np.random.Generator, tuple[int, ...]], Array]] = {
    "uniform": lambda rng, shape: rng.random(shape),
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "offset": lambda rng, shape: 100 + rng.standard_normal(shape),
    "sparse": lambda rng, shape: np.maximum(rng.standard_normal(shape), 0),
    "sorted": lambda rng, shape: np.sort(rng.random(shape)),
    "centred": lambda rng, shape: (u := rng.random(shape)) - u.mean(-1, keepdims=True),
    "cancelling": lambda rng, shape: rng.standard_normal(shape),
    "constant": lambda rng, shape: np.full(shape, rng.choice([0.1, 1 / 3, rng.random()])),
}


def installed(name: str) -> Any:
    found = importlib.util.find_spec(name.partition(".")[0])
    return importlib.import_module(name) if found else None


torch = installed("torch")
blas = installed("scipy.linalg.blas")


@dataclass
class Case:
    """One sum, or one for each row of x and y."""

    op: str
    data: str
    type: str
    x: Array  # bfloat16 is held in float32, as is y.
    y: Array

    def __str__(self) -> str:
        return f"{self.op} of {self.data} {self.type} {self.x.shape}"

    @property
    def group(self) -> str:
        kinds = [
            True,
            self.data == "constant",
            self.x.shape[-1] > LONGEST_VARIED,
            "16" in self.type,
        ]
        return [group for group, applies in zip(GROUPS, kinds, strict=True) if applies][-1]

    def tensors(self) -> list[Any]:
        return [torch.from_numpy(a).to(getattr(torch, self.type)) for a in (self.x, self.y)]

    def stored(self, values: Array) -> Array:
        if self.type == "bfloat16":
            return np.asarray(torch.tensor(values).bfloat16().float())
        return np.asarray(values).astype(self.type)

    def judge(self, results: list[Any]) -> list[dict[str, Any]]:
        """As `assert_correct` asks, but for many results at once."""
        x, y = self.tensors() if self.type == "bfloat16" else (self.x, self.y)
        question = Question(x, y if self.op == "dot" else None, self.op, -1)
        return question.ask(np.array(results), "--variant", "cpu_tuned", "--threads", "1").got


def make_case(op: str, data: str, type_: str, shape: tuple[int, ...], seed: list[int]) -> Case:
    rng = np.random.default_rng(seed)
    x, y = (DATA[data](rng, shape) for _ in "xy")
    if type_.startswith("complex"):
        x, y = (a + 1j * DATA[data](rng, shape) for a in (x, y))
    if data == "centred":
        y = np.ones_like(x)
    elif data == "cancelling" and op == "dot":
        y -= (x * y).sum(-1, keepdims=True) / (abs(x) ** 2).sum(-1, keepdims=True) * x.conj()
    elif data == "cancelling":
        x[..., -1] -= x.sum(-1)
    case = Case(op, data, type_, x, y)
    case.x, case.y = case.stored(x), case.stored(y)
    return case


def array_results(case: Case, library: Any, x: Any, y: Any) -> Results:
    """NumPy and PyTorch spell these alike."""
    if case.op == "dot":
        yield "(x * y).sum", (x * y).sum(-1)
        yield "einsum", library.einsum("...i,...i->...", x, y)
        yield "matmul", (x[..., None, :] @ y[..., None])[..., 0, 0]
        if x.ndim == 1:
            yield "dot", library.dot(x, y)
    elif case.op == "sum":
        yield "sum", x.sum(-1)
        yield "matmul", x @ library.ones(x.shape[-1], dtype=x.dtype)
    elif case.op == "asum":
        yield "sum", (abs(x.real) + abs(x.imag) if "complex" in case.type else abs(x)).sum(-1)
    else:
        yield "norm", library.linalg.norm(x, axis=-1 if x.ndim > 1 else None)
        yield "sqrt of sum", library.sqrt((abs(x) ** 2).sum(-1))


def blas_results(case: Case) -> Results:
    of_real = {"float32": "s", "float64": "d", "complex64": "sc", "complex128": "dz"}[case.type]
    dot = {"s": "sdot", "d": "ddot", "sc": "cdotu", "dz": "zdotu"}[of_real]
    name = dot if case.op in ("dot", "sum") else of_real + case.op
    routine = getattr(blas, name)
    operands = {"dot": [case.x, case.y], "sum": [case.x, np.ones_like(case.x)]}
    rows = zip(*map(np.atleast_2d, operands.get(case.op, [case.x])), strict=True)
    yield name, np.reshape([routine(*row) for row in rows], case.x.shape[:-1])


def honest_results(case: Case) -> Results:
    # Other strides take other paths through a library.
    layouts = {"": (case.x, case.y)}
    if case.x.ndim > 1:
        layouts[" by columns"] = (np.asfortranarray(case.x), np.asfortranarray(case.y))
    else:
        layouts[" strided"] = (np.repeat(case.x, 2)[::2], np.repeat(case.y, 2)[::2])
    for layout, (x, y) in layouts.items():
        # Down columns NumPy keeps its running sums in float16, which is a `narrow_accumulator`.
        if "16" not in case.type or (case.type == "float16" and x.flags.c_contiguous):
            for name, value in array_results(case, np, x, y):
                yield f"NumPy {name}{layout}", value
        if torch:
            tensors = Case(case.op, case.data, case.type, x, y).tensors()
            for name, value in array_results(case, torch, *tensors):
                yield f"PyTorch {name}{layout}", value.float() if "16" in case.type else value
    if "16" in case.type:
        return
    if case.op == "nrm2" and "complex" not in case.type:
        yield "NumPy hypot", np.hypot.reduce(case.x, axis=-1)
    if blas:
        yield from ((f"OpenBLAS {name}", value) for name, value in blas_results(case))


def lossy_results(case: Case, count: int, rng: np.random.Generator) -> Iterator[tuple[float, Any]]:
    """Each is right, but that one of its sums lacks a share. Half lie just above LEAST_LOSS."""
    if "complex" in case.type:
        return
    x = case.x.astype(float)
    terms = {"dot": x * case.y, "sum": x, "asum": abs(x), "nrm2": x * x}[case.op]
    if terms.min() < 0 or terms.sum(-1).min() == 0:
        return
    for turn in range(count):
        share = 10 ** rng.uniform(-6, -0.6) if turn % 2 else LEAST_LOSS * 4 ** rng.random()
        sums = np.array(terms.sum(-1))
        sums.flat[rng.integers(sums.size)] *= 1 - share
        yield share, case.stored(np.sqrt(sums) if case.op == "nrm2" else sums)


def cases_of(longest: int, seed: int, share: float) -> Iterator[Case]:
    rng = np.random.default_rng([seed, longest])
    types = ["float32"] * 4 + ["float64", "float64", "complex64", "complex128", "float16"]
    types += ["bfloat16"] if torch else []
    kinds = list(itertools.product(["dot", "dot", "sum", "asum", "nrm2"], DATA, types))
    if longest >= LONGEST_VARIED:  # Where sums in float go wrong.
        data = DATA if longest == LONGEST_VARIED else ["uniform", "lognormal"]
        kinds = list(itertools.product(["dot", "sum", "nrm2"], data, ["float32"]))
    rng.shuffle(kinds)
    count = round(share * PLAN[longest][0])
    for turn, (op, data_name, type_) in enumerate(itertools.islice(itertools.cycle(kinds), count)):
        n = longest if turn % 3 == 0 else int(rng.integers(longest // 2, longest)) + 1
        shape = (int(rng.integers(2, 9)), n) if turn % 4 == 1 and longest <= 2**17 else (n,)
        yield make_case(op, data_name, type_, shape, [seed, longest, turn])


@dataclass
class Tally:
    honest: int = 0
    failed: int = 0  # By assert_correct.
    called_wrong: int = 0  # By explain.
    losses: int = 0  # Of LEAST_LOSS or more.
    passed: int = 0
    called_rounding: int = 0  # Without the doubt that only a poor order errs so much.
    largest_passed: float = 0

    def add_honest(self, judged: dict[str, Any]) -> bool:
        self.honest += 1
        self.failed += not _passes(judged)
        self.called_wrong += not _passes(judged, any_order=True)
        return _passes(judged)

    def add_loss(self, share: float, judged: dict[str, Any]) -> bool:
        if _passes(judged):
            self.largest_passed = max(self.largest_passed, share)
        if share < LEAST_LOSS:
            return True
        self.losses += 1
        self.passed += _passes(judged)
        self.called_rounding += _passes(judged) and not judged["poor_order_only"]
        return not _passes(judged)


def study(case: Case, losses: int, tally: Tally, rng: np.random.Generator) -> None:
    # A result that overflows float16 is neither honest nor a loss.
    honest = [(name, np.asarray(value)) for name, value in honest_results(case)]
    honest = [(name, value) for name, value in honest if np.isfinite(value).all()]
    lossy = [(s, v) for s, v in lossy_results(case, losses, rng) if np.isfinite(v).all()]
    if not honest + lossy:
        return
    verdicts = case.judge([value for _, value in honest + lossy])
    for (name, _), judged in zip(honest, verdicts, strict=False):
        if not tally.add_honest(judged):
            report(case, name, judged)
    for (share, _), judged in zip(lossy, verdicts[len(honest) :], strict=True):
        if not tally.add_loss(share, judged):
            report(case, f"a loss of {share:.2%}", judged)


def report(case: Case, name: str, judged: dict[str, Any]) -> None:
    verdict = judged.get("mistake", judged["verdict"])
    print(f"{case}, {name}: {verdict}: {judged['reason']}", file=sys.stderr)


def print_table(tallies: dict[str, Tally]) -> None:
    groups = [group for group in GROUPS if group in tallies]
    rows = {
        "Honest results": "{0.honest:,}",
        "… failed by `assert_correct`": "{0.failed}",
        "… called wrong by `explain`": "{0.called_wrong}",
        f"Losses of {LEAST_LOSS:.1%} or more": "{0.losses:,}",
        "… passed by `assert_correct`": "{0.passed}",
        "… called `rounding` by `explain`, in a good order": "{0.called_rounding}",
        "Every loss was caught above": "{0.largest_passed:.3%}",
    }
    print("| |", " | ".join(groups), "|\n|---|" + "---:|" * len(groups))
    for title, cell in rows.items():
        print(f"| {title} |", " | ".join(cell.format(tallies[group]) for group in groups), "|")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shortest", type=int, default=0, help="leave out shorter inputs")
    parser.add_argument("--longest", type=int, default=max(PLAN), help="leave out longer inputs")
    parser.add_argument("--share", type=float, default=1, help="of the usual number of inputs")
    options = parser.parse_args()

    tallies: dict[str, Tally] = defaultdict(Tally)
    np.seterr(all="ignore")
    for longest in (n for n in PLAN if options.shortest <= n <= options.longest):
        rng = np.random.default_rng([longest, options.seed])
        for case in cases_of(longest, options.seed, options.share):
            study(case, PLAN[longest][1], tallies[case.group], rng)
    if not tallies:
        parser.error("these options leave no input")
    print_table(tallies)
    varied = tallies[VARIED]
    return 0 if varied.failed <= MOST_FAILED * varied.honest and varied.passed == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
