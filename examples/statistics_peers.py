"""PyTorch's statistics of each row, to rank beside the library's.

dotbench run --suite statistics --kernel examples/statistics_peers.py
"""

from functools import partial

import torch

import dotbench

peer = partial(dotbench.kernel, name="torch", arrays="torch", types=["f32", "bf16"], row_wise=True)


@peer(op="mean")
def mean(x: torch.Tensor) -> torch.Tensor:
    return x.mean(1)


@peer(op="var")
def var(x: torch.Tensor, ddof: int) -> torch.Tensor:
    return torch.var_mean(x, 1, correction=ddof)[0]


@peer(op="cosine")
def cosine(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return torch.cosine_similarity(x, y, 1)


@peer(op="sqdist")
def sqdist(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return (x - y).square().sum(1)
