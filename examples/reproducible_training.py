"""A training step whose loss and gradients have the same bits on any device, in any order.

Usage: build/dotbench-python examples/reproducible_training.py [TOKENS]

The model adds up the embeddings of each sample's words, and predicts a number from them. It is
plain PyTorch, and has no matrix product, which `exact()` would not serve.
studies/training_figures.py times it.
"""

import hashlib
import sys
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


def main() -> None:
    tokens = int(sys.argv[1]) if sys.argv[1:] else 2**16
    problem = Problem.random(tokens // 64 + 1, tokens, words=2**15, width=64)
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    print(f"{tokens:,} tokens: a hash of the loss and gradients, in two orders")
    for device in devices:
        orders = [each.to(device) for each in (problem, problem.shuffled())]
        print(f"{device:<5} default", *(digest(step(each)) for each in orders))
        with dotbench.torch.exact() as report:
            steps = [step(each) for each in orders]
        print(f"{device:<5} exact  ", *map(digest, steps))
    print(report)


if __name__ == "__main__":
    main()
