"""A training step whose loss and gradients have the same bits on any device, in any order.

Usage: build/dotbench-python examples/reproducible_training.py [TOKENS]

The model adds up the embeddings of each sample's words, and predicts a number from them. It is
plain PyTorch, and has no matrix product, which `exact()` would not serve.
"""

import contextlib
import hashlib
import statistics
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

import dotbench.torch


class Problem(NamedTuple):
    words: Tensor  # Of each token.
    owners: Tensor  # The sample that each token belongs to.
    targets: Tensor
    table: Tensor
    bias: Tensor
    weights: Tensor

    @staticmethod
    def random(samples: int, tokens: int, words: int, width: int) -> "Problem":
        torch.manual_seed(0)
        return Problem(
            (words ** torch.rand(tokens)).long() - 1,  # As in real text, a few words are common.
            torch.randint(samples, [tokens]),
            *(torch.randn(shape) for shape in [(samples,), (words, width), (width,), (width,)]),
        )

    def shuffled(self) -> "Problem":
        """The same samples, and the same tokens, in another order."""
        tokens, samples = torch.randperm(len(self.words)), torch.randperm(len(self.targets))
        owners = samples.argsort()[self.owners[tokens]]
        return self._replace(words=self.words[tokens], owners=owners, targets=self.targets[samples])

    def to(self, device: str) -> "Problem":
        return Problem(*(each.to(device) for each in self))


def step(problem: Problem) -> list[Tensor]:
    """The loss, and its gradients."""
    table, bias, weights = (each.detach().requires_grad_() for each in problem[3:])
    embedded = torch.nn.functional.embedding(problem.words, table)
    bags = table.new_zeros(len(problem.targets), len(bias)).index_add(0, problem.owners, embedded)
    errors = ((bags + bias).relu() * weights).sum(1) - problem.targets
    loss = (errors * errors).mean()
    return [loss, *torch.autograd.grad(loss, [table, bias, weights])]


def digest(tensors: list[Tensor]) -> str:
    values = b"".join(each.detach().cpu().numpy().tobytes() for each in tensors)
    return hashlib.sha256(values).hexdigest()[:12]


@contextlib.contextmanager
def deterministic() -> Iterator[None]:
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def milliseconds(problem: Problem) -> float:
    """The median of several steps, after a first one."""
    on_gpu, times = problem.table.is_cuda, []
    for _ in range(12 if on_gpu else 2):
        start = time.perf_counter()
        step(problem)
        if on_gpu:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def main() -> None:
    has_gpu = torch.cuda.is_available()
    tokens = int(sys.argv[1]) if sys.argv[1:] else 2**22 if has_gpu else 2**16
    problem = Problem.random(tokens // 64, tokens, words=2**15, width=64)
    orders = [problem, problem.shuffled()]
    modes = {
        "default": contextlib.nullcontext,
        "deterministic": deterministic,
        "exact": dotbench.torch.exact,
    }
    print(f"{tokens:,} tokens: a hash of the loss and gradients in two orders, and a step's time")
    for device in ["cpu", "cuda"] if has_gpu else ["cpu"]:
        placed = [each.to(device) for each in orders]
        for name, mode in modes.items():
            with mode():
                results, duration = [step(each) for each in placed], milliseconds(placed[0])
            print(f"{device:<5} {name:<14}", *map(digest, results), f"{duration:9.2f} ms")
    with dotbench.torch.exact() as report:
        step(placed[0])
    print(report)


if __name__ == "__main__":
    main()
